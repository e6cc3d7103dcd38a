package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/testing/testbackend"
)

var update = flag.Bool("update", false, "rewrite the expected output in scripts and docs")

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"hist": main}) }

// TestScripts runs testdata/*.txtar. In a script, $TESTDATA is the repository's testdata folder.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		ContinueOnError: true,
		Dir:             "testdata", UpdateScripts: *update, RequireUniqueNames: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOME", filepath.Join(env.WorkDir, "home"))
			env.Setenv("PULUMI_HOME", filepath.Join(env.WorkDir, "home", ".pulumi"))
			env.Setenv("HIST_INDEX", filepath.Join(env.WorkDir, "index"))
			env.Setenv("PULUMI_BACKEND_URL", testbackend.URL(filepath.Join(env.WorkDir, "backend")))
			env.Setenv("TESTDATA", filepath.Join(testbackend.Root(), "testdata"))
			env.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(env.WorkDir)) // nor is a .hist.yaml looked for above it
			env.Setenv("COLUMNS", "100")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"recorded": unpacker(testbackend.RecordedArchive),
			"public":   unpacker(testbackend.PublicArchive),
			"exits":    exits,
			"spoil":    spoil,
			"flip":     flip,
			"destroy":  destroy,
			"json":     checkJSON,
			"cut":      cut,
		},
		Condition: func(name string) (bool, error) {
			if name == "race" {
				info, _ := debug.ReadBuildInfo()
				return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}), nil
			}
			if name != "public" {
				return false, fmt.Errorf("unknown condition %q", name)
			}
			_, err := os.Stat(filepath.Dir(testbackend.PublicArchive("")))
			return err == nil, nil
		},
	})
}

// unpacker makes the command `recorded NAME [DIR]`. DIR defaults to the backend of the script.
func unpacker(archive func(name string) string) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, _ bool, args []string) {
		ts.Check(testbackend.Unpack(archive(args[0]), ts.MkAbs(append(args, "backend")[1])))
	}
}

// cut is the command `cut PROJECT/STACK RUNS`. It leaves the script's backend as it stood after those runs.
func cut(ts *testscript.TestScript, _ bool, args []string) {
	runs, err := strconv.Atoi(args[1])
	ts.Check(err)
	ts.Check(testbackend.Cut(ts.MkAbs("backend"), args[0], runs))
}

// exits is the command `exits STATUS PROGRAM ARGS...`.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	status := "0"
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		status = strings.TrimPrefix(errs.Text(err), "exit status ")
	}
	if status != args[0] {
		ts.Fatalf("exit status %s, want %s", status, args[0])
	}
}

// spoil is the command `spoil PATTERN TEXT`. It alters TEXT wherever the matching files hold it.
func spoil(ts *testscript.TestScript, _ bool, args []string) {
	paths, err := filepath.Glob(ts.MkAbs(args[0]))
	ts.Check(err)
	for _, path := range paths {
		spoiled := strings.ReplaceAll(ts.ReadFile(path), args[1], "~"+args[1][1:])
		ts.Check(os.WriteFile(path, []byte(spoiled), 0o600))
	}
}

// checkJSON is the command `json PATH WANT`, about the JSON on stdout. The steps of PATH are keys,
// indexes, * for each member of a list, and length. WANT is JSON, or a bare string.
func checkJSON(ts *testscript.TestScript, negated bool, args []string) {
	var document any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &document))
	value := follow(document, strings.Split(args[0], "."))
	got, err := json.Marshal(value)
	ts.Check(err)
	if equal := string(got) == args[1] || value == args[1]; equal == negated {
		ts.Fatalf("%s is %s", args[0], got)
	}
}

func follow(value any, steps []string) any {
	if len(steps) == 0 {
		return value
	}
	list, isList := value.([]any)
	object, _ := value.(map[string]any)
	member, found := object[steps[0]]
	switch index, err := strconv.Atoi(steps[0]); {
	case found:
		return follow(member, steps[1:])
	case isList && steps[0] == "length":
		return len(list)
	case isList && steps[0] == "*":
		members := []any{}
		for _, member := range list {
			members = append(members, follow(member, steps[1:]))
		}
		return members
	case err == nil && index < len(list):
		return follow(list[index], steps[1:])
	}
	return "(missing)"
}
