package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/stackhist/hist/cmd/internal/render"
	"github.com/stackhist/hist/internal/checkpoint"
	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/ingest"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query"
)

type repairOptions struct {
	query.RepairRequest
	ingest              ingest.Options
	state               string
	force, offline, all bool
}

func (a *app) repairCommand() *cobra.Command {
	var o repairOptions
	cmd := &cobra.Command{
		Use:   "repair [stack] -o FILE",
		Short: "Write the live state, mended from history, to a file",
		Long: `Write the live state, mended from history, to a file for pulumi stack import.
It mends what Pulumi refuses, and changes nothing in the backend. Resources that
the state has lost come back with --undo, --restore or --revive. Where the
history cannot decide, it lays out the choice, with the flag for each option.

Exit status: 0 if the file was written or nothing is wrong, else 1.`,
		Example: `  hist repair -o fixed.json
  hist repair -o fixed.json --undo 12          # put back what version 12 dropped
  hist repair -o fixed.json --restore '*'      # the state is empty or gone
  hist repair -o fixed.json --revive CLOUD_ID  # take back a failed replacement
  hist repair -o fixed.json --state edited.json`,
		Args:              takes(0, 1),
		ValidArgsFunction: inOrder(a.completeStacks),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := errors.Join(a.stackArgument(args), o.check()); err != nil {
				return err
			}
			o.Command, o.Backup = commandLine(cmd, args), backupName(o.Output)
			return a.repair(cmd.Context(), o)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVarP(&o.Output, "output", "o", "", "`file` to write")
	flags.BoolVar(&o.force, "force", false, "overwrite that file")
	flags.StringArrayVar(&o.Undo, "undo", nil, "put back what this `version` dropped, and keep all later work")
	flags.StringArrayVar(&o.Restore, "restore", nil, "put this `resource` back; * stands for any text")
	flags.StringArrayVar(&o.Revive, "revive", nil, "make the old copy with this cloud `id` the live resource again")
	flags.StringVar(&o.state, "state", "", "start from this `export` in place of the live state; - is standard input")
	flags.BoolVar(&o.offline, "offline", false, "read no backend: start from --state, or else from the last indexed version")
	flags.BoolVar(&o.AllowStale, "allow-stale", false, "go on though the stack is locked or --state is out of date")
	flags.BoolVar(&o.Repoint, "repoint", false, "use a missing provider's successor even if it cannot be verified")
	flags.StringArrayVar(&o.UseProviders, "use-provider", nil, "use this provider for a missing one, as `[OLD=]NEW`, by name or id")
	flags.StringArrayVar(&o.Detach, "detach", nil, "do without this missing `parent`; its children keep their URNs")
	flags.StringArrayVar(&o.Keep, "keep", nil, "of a duplicate, keep this copy, as `RESOURCE:N`")
	flags.StringArrayVar(&o.DropCopies, "drop-copy", nil, "remove the old copy of this `resource` that has a live one's id, or all")
	flags.BoolVar(&o.DropPending, "drop-pending", false, "remove the pending operations")
	flags.BoolVar(&o.all, "all", false, "show every edit whole, with each entry that it changes")
	ingestFlags(cmd, &o.ingest)
	a.queryFlags(cmd)
	completeFlag(cmd, "undo", a.completeVersions)
	excludeOffline(cmd)
	return cmd
}

func (o *repairOptions) check() error {
	inBackend := checkOutsideBackend(o.Output)
	existing, _ := os.Lstat(o.Output)
	given, _ := os.Stat(o.state)
	switch {
	case o.Output == "" || o.Output == "-":
		return errs.Errorf("repair needs a file to write").Hint("give one, as in: hist repair -o fixed.json")
	case o.offline && o.state == "" && !o.Recovers():
		return errs.Errorf("--offline needs --state: the index's copy of the state may be stale").
			Hint("save the current one with pulumi stack export --file state.json\nif the stack is lost, add --restore '*'")
	case inBackend != nil:
		return fmt.Errorf("%w, and use pulumi stack import", inBackend)
	case existing != nil && !existing.Mode().IsRegular():
		return errs.Errorf("-o: %s is not a plain file", o.Output).Hint("give another name")
	case existing != nil && given != nil && os.SameFile(existing, given):
		return errs.Errorf("-o: %s is also the --state, which is your way back", o.Output).Hint("give another name")
	}
	return nil
}

func (a *app) repair(ctx context.Context, o repairOptions) error {
	if o.state != "" {
		text, err := ingest.ReadExport(ctx, o.state)
		if err != nil {
			return fmt.Errorf("--state: %w", err)
		}
		o.Given = &query.StateFile{Name: o.state, JSON: text}
		if o.state == "-" {
			o.Given.Name = "standard input"
		}
		if given, err := checkpoint.Parse(text); err == nil && a.stack == "" && ingest.Here(".").Stack == "" {
			a.stack = given.Stack().String()
		}
	}
	stack, err := a.stackToRepair(ctx, &o)
	if err != nil {
		return err
	}
	c, err := a.catalog(ctx)
	if err != nil {
		return err
	}
	var mended render.Mended
	if err := a.readStack(ctx, c, stack, withNeighbours, func(s subject) (err error) {
		mended.Repair, err = s.Repair(o.RepairRequest)
		return err
	}); err != nil {
		return err
	}
	return a.deliver(stack, mended, o)
}

// stackToRepair ingests the stack and reads its live state. With --state it can do without a
// backend, as for a history that was ingested from files.
func (a *app) stackToRepair(ctx context.Context, o *repairOptions) (index.Stack, error) {
	var unreachable error
	if !o.offline {
		stack, err := a.readLive(ctx, o)
		if err != nil && o.state == "" && o.Recovers() && ctx.Err() == nil {
			err = a.offerOffline(ctx, err)
		}
		if err == nil || o.state == "" || ctx.Err() != nil {
			return stack, err
		}
		unreachable = err
		if stack.ID != "" {
			a.warn(words.FirstLine(err.Error()))
			return stack, nil
		}
	}
	_, stack, err := a.fresh(ctx, true, o.ingest)
	if unreachable != nil && (err != nil || !stack.NoBackend) {
		if err == nil {
			unreachable = errs.Errorf("%w", unreachable).Hint("--offline goes by the index alone")
		}
		return stack, unreachable
	}
	return stack, err
}

// readLive returns the stack if it was ingested, even if its live state could then not be read.
func (a *app) readLive(ctx context.Context, o *repairOptions) (index.Stack, error) {
	backend, err := a.connect(ctx)
	if err != nil {
		return index.Stack{}, err
	}
	defer backend.Close()
	result, err := a.catchUp(ctx, backend, o.ingest)
	if err != nil {
		return index.Stack{}, err
	}
	live, err := backend.Live(ctx, result.Stack.SourceName())
	if o.LiveGone = errors.Is(err, ingest.ErrNoLiveState); o.LiveGone {
		return result.Stack, nil
	}
	if err == nil {
		o.Live, o.Locked = &query.StateFile{Name: live.Name, JSON: live.JSON}, live.Locked
	}
	return result.Stack, err
}
