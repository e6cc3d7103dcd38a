package record

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/util/ciutil"

	"github.com/stackhist/hist/internal/ingest"
)

// shortFlag is a flag such as -s, perhaps after others that take no value, and perhaps with its value attached.
var shortFlag = regexp.MustCompile(`^-[deQjr]*([sC])=?(.*)$`)

// flagValue returns the last value that a command line gives to a flag under any of its names.
func flagValue(args []string, names ...string) (value string) {
	for i, arg := range args {
		name, attached, hasValue := strings.Cut(arg, "=")
		if short := shortFlag.FindStringSubmatch(arg); short != nil {
			name, attached, hasValue = "-"+short[1], short[2], short[2] != ""
		}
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

// IsPulumi reports whether a word of a command line is Pulumi's CLI.
func IsPulumi(word string) bool { return strings.TrimSuffix(filepath.Base(word), ".exe") == "pulumi" }

// IsPreview reports whether a command line is sure to be pulumi preview. A flag that is not known
// here may stand only after the subcommand, since the next word might be its value.
func IsPreview(args []string) bool {
	for i := 1; i < len(args) && IsPulumi(args[0]); i++ {
		switch arg := args[i]; {
		case slices.Contains([]string{"--cwd", "-C", "--stack", "-s", "--color", "--verbose", "-v"}, arg):
			i++
		case arg == "--non-interactive", strings.HasPrefix(arg, "--") && strings.Contains(arg, "="):
		default:
			return arg == "preview" || arg == "pre"
		}
	}
	return false
}

// WorkingFolder returns the folder that a Pulumi command line works in.
func WorkingFolder(args []string) string {
	return cmp.Or(flagValue(args, "--cwd", "-C"), os.Getenv("PULUMI_OPTION_CWD"), ".")
}

// NamedStack returns the stack as a Pulumi command line spells it, or "" if it leaves that to the selection.
func NamedStack(args []string) string {
	return cmp.Or(flagValue(args, "--stack", "-s"), os.Getenv("PULUMI_OPTION_STACK"))
}

// SelectedStack returns the stack that a Pulumi command line is about, as far as that can be told.
func SelectedStack(args []string) ingest.StackName {
	here := ingest.Here(WorkingFolder(args))
	parts := strings.Split(cmp.Or(NamedStack(args), here.Stack), "/")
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
		out, err := exec.CommandContext(ctx, "git", append([]string{"--no-optional-locks", "-C", WorkingFolder(args)}, arguments...)...).Output()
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
