package cli

import (
	"bufio"
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/stackhist/hist/cmd/internal/dump"
	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/words"
)

func (a *app) dumpCommand() *cobra.Command {
	var o dump.Options
	var allStacks bool
	cmd := &cobra.Command{
		Use:   "dump",
		Short: "Print updates, changes and findings as rows for SQL engines",
		Long: `Print the history as NDJSON: one flat object on each line. Its row_type is
updates, changes, findings, providers, reads, previews, steps or errors.`,
		Example: `  hist dump --rows changes > changes.ndjson
  hist dump --all-stacks --rows findings | duckdb -c "FROM read_json('/dev/stdin')"
  hist dump --all-stacks --since 30d | gzip > month.ndjson.gz`,
		Args:              takes(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if len(o.Kinds) == 0 {
				o.Kinds = []string{""}
			}
			for _, kind := range o.Kinds {
				if !slices.Contains(dump.Kinds(), kind) {
					return errs.Errorf("--rows: there are no rows of kind %q", kind).
						Hint("give one or more of %s", words.List(dump.Kinds(), len(dump.Kinds())))
				}
			}
			o.Reveal, o.Filter.Loose = a.reveal, allStacks
			return a.dump(cmd.Context(), o, allStacks)
		},
	}
	a.stackFlags(cmd)
	a.versionFlags(cmd, &o.Filter)
	a.revealFlag(cmd)
	cmd.Flags().StringSliceVar(&o.Kinds, "rows", dump.Kinds(), "the `kinds` of row to print")
	cmd.Flags().BoolVar(&o.Filter.All, "all", false, "add the findings that are normally left out")
	cmd.Flags().BoolVar(&allStacks, "all-stacks", false, "every stack of the index or, with --backend, of that backend")
	completeFlag(cmd, "rows", cobra.FixedCompletions(dump.Kinds(), cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func (a *app) dump(ctx context.Context, o dump.Options, allStacks bool) error {
	out := bufio.NewWriterSize(a.stdout, 64<<10)
	write := func(s subject) error {
		for _, gap := range s.Gaps() {
			a.warn(s.Stack().String() + ": " + gap)
		}
		err := dump.Write(out, s.History, o)
		if allStacks && isBeside(err) {
			return nil
		}
		return err
	}
	var err error
	if allStacks {
		err = a.readEach(ctx, write, func() bool { return out.Flush() != nil })
	} else {
		err = a.read(ctx, write)
	}
	// Flushing after an error too ends the output with a whole row.
	if err := out.Flush(); err != nil {
		return fmt.Errorf("cannot write the rows: %w", err)
	}
	return err
}

// readEach asks of every current stack in turn, until told to stop. It goes on past one that fails.
func (a *app) readEach(ctx context.Context, ask func(subject) error, stop func() bool) error {
	if a.stack != "" {
		return errAllAndOne
	}
	c, err := a.catalog(ctx)
	if err != nil {
		return err
	}
	stacks := c.current()
	if len(stacks) == 0 {
		return c.errEmpty()
	}
	failed := len(c.unlisted())
	for _, stack := range stacks {
		err := a.readStack(ctx, c, stack, withNeighbours, ask)
		if stop() || ctx.Err() != nil {
			return err
		}
		if err != nil {
			failed++
			a.warn(stack.String() + ": " + errs.Text(err))
		}
	}
	if failed > 0 {
		return fmt.Errorf("the rows of %s are missing or incomplete", words.Count(failed, "stack"))
	}
	return nil
}
