// Package cli is the hist command line. A command parses its flags, asks one question of package
// ingest or query, and hands the result to package render.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/stackhist/hist/cmd/internal/render"
	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/team"
	"github.com/stackhist/hist/internal/work"
)

// The exit statuses.
const (
	exitOK          = 0
	exitError       = 1
	exitFindings    = 2
	exitDamage      = 3
	exitInterrupted = 130 // as shells report Ctrl-C
)

// app is what every command works with.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	// messages keeps lines on stderr whole while stacks are worked on side by side.
	messages sync.Mutex
	// readingPipe holds off the exit after Ctrl-C, while Pulumi may still be writing to hist or is being recorded,
	// or the pager has the terminal.
	readingPipe sync.Mutex
	// barWidth is that of the progress bar on stderr, if one is shown.
	barWidth int
	// paged is an answer that waits for the pager.
	paged   []byte
	noPager bool

	// The flags that mean the same in every command that has them.
	indexPath, stack, backend, format string
	json, reveal                      bool
	// folder is where Pulumi works, if a command of the user's has moved it from the working folder.
	folder string
	// team returns the team's file, as seen from the project's folder.
	team func() (*team.File, error)
	// forOthers is set where the answer is read on other machines, which have their own index and stacks.
	forOthers bool

	// foundOpen and foundDamage decide the exit status of a command that did its work.
	foundOpen, foundDamage bool
	around                 surroundings
	// passedOn is the exit status of a program that hist ran in the user's place.
	passedOn int
}

// Main runs one command and returns its exit status.
func Main(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	return (&app{stdin: stdin, stdout: stdout, stderr: stderr}).run(ctx, args)
}

func (a *app) run(ctx context.Context, args []string) (status int) {
	defer func() {
		if value := recover(); value != nil {
			a.reportBug(work.Recovered(value))
			status = exitError
		}
	}()
	a.team = sync.OnceValues(func() (*team.File, error) { return team.Load(a.projectFolder()) })
	root := a.rootCommand()
	root.SetArgs(append([]string{}, args...))
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	switch err := errors.Join(root.ExecuteContext(ctx), a.page(ctx)); {
	case err != nil && ctx.Err() != nil:
		a.say("interrupted")
		return exitInterrupted
	case err != nil && !isClosedPipe(err): // a reader that stops early, as head does, opens no gate
		a.say("error: " + errs.Text(err))
		return exitError
	case a.passedOn != 0:
		return a.passedOn
	case a.foundOpen:
		return exitFindings
	case a.foundDamage:
		return exitDamage
	}
	return exitOK
}

// Groups of commands in the help.
const (
	diagnosing = "diagnosing"
	browsing   = "browsing"
	sharing    = "sharing"
	keeping    = "keeping"
)

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "hist",
		Short: "git blame for Pulumi state",
		Long: `hist copies a Pulumi stack's history into a local index, and tells when a
reference broke, which inputs flip, which refresh saw drift, and why something
was replaced. It never writes to a backend.

Exit status: 0 done, 1 error, 2 something that --fail-on names was found,
3 damage was newly found and skipped, or a gate could not see the newest state.`,
		Example: `  hist doctor                      # in a Pulumi project: what is wrong?
  pulumi up 2>&1 | hist explain    # the history behind an error
  hist review -- pulumi preview    # what would this update destroy or undo?
  hist show drift-0ae0cef          # open a finding, version, commit or resource
  hist blame my-bucket             # who last changed each property`,
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.PersistentFlags().StringVar(&a.indexPath, "index", "", "`folder` of the index (default: HIST_INDEX, else your data folder)")
	root.PersistentFlags().BoolVar(&a.noPager, "no-pager", false, "print a long answer without HIST_PAGER or PAGER")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return errs.Errorf("%w", err).Hint("see %s --help", cmd.CommandPath())
	})
	group := func(id, title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: id, Title: title})
		for _, command := range commands {
			command.GroupID = id
			root.AddCommand(command)
		}
	}
	group(diagnosing, "Find out what is wrong:",
		a.doctorCommand(),
		a.reviewCommand(),
		a.acceptCommand(),
		a.explainCommand(),
		a.refsCommand(),
		a.flappingCommand(),
		a.driftCommand(),
		a.whyCommand(),
		a.repairCommand(),
	)
	group(browsing, "Look into the history:",
		a.showCommand(),
		a.logCommand(),
		a.blameCommand(),
		a.diffCommand(),
		a.searchCommand(),
		a.providersCommand(),
		a.depsCommand(),
		a.exportCommand(),
	)
	group(sharing, "Take the history elsewhere:",
		a.reportCommand(),
		a.dumpCommand(),
	)
	group(keeping, "Keep the index:",
		a.ingestCommand(),
		a.recordCommand(),
		a.stacksCommand(),
		a.checkCommand(),
		a.forgetCommand(),
	)
	root.AddCommand(a.versionCommand())
	return root
}

func init() { cobra.EnableCommandSorting = false }

// takes checks the number of a command's arguments.
func takes(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return errs.Errorf("an argument is missing").Hint("usage: %s", cmd.UseLine())
		case len(args) > most:
			return errs.Errorf("%q is one argument too many", args[most]).Hint("usage: %s", cmd.UseLine())
		}
		return nil
	}
}

// exclude makes a command refuse a flag beside any of some others, in plainer words than cobra's.
func exclude(cmd *cobra.Command, flag string, others ...string) {
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		for _, other := range others {
			if cmd.Flags().Changed(flag) && cmd.Flags().Changed(other) {
				return errs.Errorf("--%s and --%s ask for different things", flag, other).Hint("give one of them")
			}
		}
		return run(cmd, args)
	}
}

// argument returns an optional argument, or "".
func argument(args []string, at int) string {
	if at < len(args) {
		return args[at]
	}
	return ""
}

// say writes a message to stderr. Its later lines, which say what to try, are indented, so that
// text from a state cannot pose as a message of its own.
func (a *app) say(message string) {
	lines := strings.Split(strings.TrimRight(message, "\n"), "\n")
	for i, line := range lines {
		lines[i] = render.ForLog(render.Clean(strings.ReplaceAll(line, "\t", "  "), a.reveal))
	}
	a.messages.Lock()
	defer a.messages.Unlock()
	a.eraseBar()
	fmt.Fprintln(a.stderr, "hist: "+strings.Join(lines, "\n  "))
}

func (a *app) warn(message string) { a.say("warning: " + message) }

// dir returns the index folder.
func (a *app) dir() (index.Dir, error) {
	dir := index.Dir{Path: a.indexPath, Notify: a.say}
	if dir.Path != "" {
		return dir, nil
	}
	var err error
	dir.Path, err = index.DefaultPath()
	return dir, err
}

// stackArgument takes the stack from a command's argument, if it has one.
func (a *app) stackArgument(args []string) error {
	if len(args) > 0 && a.stack != "" && a.stack != args[0] {
		return errs.Errorf("the stack is named twice, as an argument and by --stack").Hint("give one of them")
	}
	if len(args) > 0 {
		a.stack = args[0]
	}
	return nil
}
