package cli

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/stackhist/hist/cmd/internal/render"
	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/ingest"
	"github.com/stackhist/hist/internal/words"
)

// ingestFlags adds the flags of every command that ingests.
func ingestFlags(cmd *cobra.Command, options *ingest.Options) {
	cmd.Flags().BoolVar(&options.Decrypt, "decrypt", false, "compare secrets with their key; no plaintext is stored or shown")
	cmd.Flags().BoolVar(&options.Writes, "writes", false, "also read earlier writes of the state, to find edits and killed runs")
	cmd.Flags().Func("last", "fetch only this `number` of the newest versions", func(text string) (err error) {
		if options.Last, err = strconv.Atoi(text); err != nil || options.Last < 1 {
			return errors.New("it is not a number from 1 up")
		}
		return nil
	})
}

// excludeOffline refuses the flags of an ingest beside --offline.
func excludeOffline(cmd *cobra.Command) { exclude(cmd, "offline", "decrypt", "last", "writes") }

type ingestOptions struct {
	ingest.Options
	allStacks bool
	paths     pathFlags
	from      []string
	events    []string
}

func (a *app) ingestCommand() *cobra.Command {
	var o ingestOptions
	cmd := &cobra.Command{
		Use:   "ingest [stack]",
		Short: "Bring the index up to date",
		Long: `Copy what is new in a stack's history into the index. Without a name or
--backend, hist takes the stack and the backend that Pulumi would use here.

With --from, it reads saved exports or checkpoints instead, and groups them by
the stack in their URNs. A stack's name makes them all versions of that one.

With --events, it matches Pulumi's event logs to their versions. It finds the
runs of hist record by itself.`,
		Example: `  hist ingest
  hist ingest shop/prod --backend s3://my-state
  hist ingest --all-stacks --last 20
  hist ingest --from exports/*.json
  hist ingest --events events.jsonl`,
		ValidArgsFunction: func(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
			if len(o.from)+len(o.events) > 0 {
				return nil, cobra.ShellCompDirectiveDefault
			}
			return inOrder(a.completeStacks)(cmd, args, prefix)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			args = o.paths.take(args)
			if err := errors.Join(takes(0, 1)(cmd, args), a.stackArgument(args)); err != nil {
				return err
			}
			return a.ingest(cmd.Context(), o)
		},
	}
	a.queryFlags(cmd)
	ingestFlags(cmd, &o.Options)
	cmd.Flags().BoolVar(&o.allStacks, "all-stacks", false, "every stack of the backend")
	o.paths.add(cmd, &o.from, "from", "read these `paths`: exports, folders of them, or - for standard input")
	o.paths.add(cmd, &o.events, "events", "also read these `paths`: event logs, recorded runs, or folders of them")
	return cmd
}

func (a *app) ingest(ctx context.Context, o ingestOptions) (err error) {
	var backend *ingest.Backend
	switch {
	case o.allStacks && a.stack != "":
		return errAllAndOne
	case len(o.from) > 0 && a.backend != "":
		return errs.Errorf("--from and --backend name two sources").Hint("give one of them")
	case len(o.from) > 0:
		backend, err = ingest.OpenFiles(ctx, o.from, a.stack)
	default:
		backend, err = a.connect(ctx)
	}
	if err != nil {
		return err
	}
	defer backend.Close()
	backend.Warn = a.warn

	several := o.allStacks || len(o.from) > 0 && !holdsOneStack(ctx, backend)
	if len(o.events) > 0 {
		if o.Events, err = ingest.ReadEventLogs(ctx, o.events); err != nil {
			return fmt.Errorf("--events: %w", err)
		}
		o.Events.OfOneStack = !several
		defer func() {
			if err == nil {
				a.warnOfUnclaimed(o.Events)
			}
		}()
	}
	if several {
		outcomes, err := a.catchUpAll(ctx, backend, o.Options)
		if err != nil {
			return err
		}
		return a.showIngested(render.About{Backend: backend.Location()}, outcomes)
	}
	var name ingest.StackName
	if len(o.from) > 0 { // the user chose, so there is no choice to announce
		name, err = backend.Find(ctx, a.stack, "")
	} else {
		name, err = a.choose(ctx, backend)
	}
	if err != nil {
		return err
	}
	result, err := a.catchUpOn(ctx, backend, name, o.Options)
	if err != nil {
		return err
	}
	return a.showIngested(render.AboutStack(result.Stack), []ingest.Outcome{{Result: result}})
}

func (a *app) warnOfUnclaimed(logs *ingest.EventLogs) {
	for _, warning := range append(logs.Cut(), logs.Unclaimed()...) {
		a.warn(warning)
	}
}

func holdsOneStack(ctx context.Context, backend *ingest.Backend) bool {
	names, err := backend.Stacks(ctx)
	return err == nil && len(names) == 1
}

// showIngested prints the summary, and fails if any stack did.
func (a *app) showIngested(about render.About, outcomes []ingest.Outcome) error {
	var summary struct {
		Added  int               `json:"added"`
		Stacks []render.Ingested `json:"stacks"`
	}
	failed := 0
	for _, outcome := range outcomes {
		stack := render.NewIngested(outcome)
		summary.Added, summary.Stacks = summary.Added+stack.Added, append(summary.Stacks, stack)
		if outcome.Err != nil {
			failed++
			a.say("error: " + stack.Stack + ": " + stack.Error)
		}
	}
	if err := show(a, about, summary, func(p *render.Printer) { p.Ingested(summary.Stacks) }); err != nil || failed == 0 {
		return err
	}
	return errs.Errorf("%d of %s failed", failed, words.Count(len(outcomes), "stack")).
		Hint("what was fetched is kept, and the next ingest goes on from there")
}
