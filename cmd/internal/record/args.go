package record

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/util/ciutil"

	"github.com/stackhist/hist/internal/ingest"
)

// flagValue returns the last value that a command line gives to a flag under any of its names.
func flagValue(args []string, names ...string) (value string) {
	for i, arg := range args {
		name, attached, hasValue := strings.Cut(arg, "=")
		switch {
		case !slices.Contains(names, name):
		case hasValue:
			value = attached
		case i+1 < len(args):
			value = args[i+1]
		}
	}
	return value
}

func workingFolder(args []string) string {
	return cmp.Or(flagValue(args, "--cwd", "-C"), os.Getenv("PULUMI_OPTION_CWD"), ".")
}

// SelectedStack returns the stack that a Pulumi command line is about, as far as that can be told.
func SelectedStack(args []string) ingest.StackName {
	here := ingest.Here(workingFolder(args))
	parts := strings.Split(cmp.Or(flagValue(args, "--stack", "-s"), os.Getenv("PULUMI_OPTION_STACK"), here.Stack), "/")
	name := ingest.StackName{Project: here.Project, Stack: parts[len(parts)-1]}
	if len(parts) == 3 {
		name.Project = parts[1]
	}
	return name
}

// narrowing are the flags that change what a preview shows, by each of their spellings.
var narrowing = map[string]string{
	"--target": "target", "-t": "target", "--target-replace": "target-replace", "--replace": "replace",
	"--exclude": "exclude", "-x": "exclude", "--exclude-protected": "exclude-protected", "--refresh": "refresh", "-r": "refresh",
}

// environment says of a run what Pulumi would of an update, which it does not keep of a preview.
// Like Pulumi, it keeps no flag's value.
func environment(args []string) map[string]string {
	found := map[string]string{"exec.kind": "cli"}
	set := func(key, value string) {
		if value != "" {
			found[key] = value
		}
	}
	for _, name := range narrowing {
		if value := os.Getenv("PULUMI_OPTION_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))); value != "" && value != "false" {
			set("pulumi.flag."+name, "set")
		}
	}
	for _, arg := range args {
		if spelling, value, _ := strings.Cut(arg, "="); narrowing[spelling] != "" && value != "false" {
			set("pulumi.flag."+narrowing[spelling], "set")
		}
	}
	if ci := ciutil.DetectVars(); ci.Name != "" {
		set("ci.system", string(ci.Name))
		set("ci.build.url", ci.BuildURL)
		set("ci.pr.number", ci.PRNumber)
	}

	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	git := func(arguments ...string) (string, bool) {
		out, err := exec.CommandContext(ctx, "git", append([]string{"--no-optional-locks", "-C", workingFolder(args)}, arguments...)...).Output()
		return strings.TrimSpace(string(out)), err == nil
	}
	if head, ok := git("rev-parse", "HEAD"); ok {
		set("git.head", head)
		if changes, ok := git("status", "--porcelain"); ok {
			set("git.dirty", strconv.FormatBool(changes != ""))
		}
	}
	return found
}
