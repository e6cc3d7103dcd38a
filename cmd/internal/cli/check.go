package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/stackhist/hist/cmd/internal/render"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/words"
)

func (a *app) checkCommand() *cobra.Command {
	var allStacks, rebuild bool
	cmd := &cobra.Command{
		Use:   "check [stack]",
		Short: "Whether the index is whole",
		Long: `Read all of a stack's index, and verify its structure, its checksums and that
its derived tables follow from the stored history. No backend is read.

With --rebuild, it saves what survives in a new file, names what is lost, and
keeps the damaged file. An ingest then fetches what the backend still has.

Exit status: 0 if the index is whole; 1 if it is damaged, or a rebuild leaves
something lost; 3 if it is sound, and lacks what earlier damage has cost.`,
		Example: `  hist check --all-stacks
  hist check shop/prod --rebuild    # mend it`,
		Args:              takes(0, 1),
		ValidArgsFunction: inOrder(a.completeStacks),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := a.stackArgument(args); err != nil {
				return err
			}
			if allStacks && a.stack != "" {
				return errAllAndOne
			}
			return a.check(cmd.Context(), allStacks, rebuild)
		},
	}
	a.stackFlags(cmd)
	a.outputFlags(cmd)
	cmd.Flags().BoolVar(&allStacks, "all-stacks", false, "check every file of the index")
	cmd.Flags().BoolVar(&rebuild, "rebuild", false, "save the history to a new file, and derive the tables anew")
	return cmd
}

func (a *app) check(ctx context.Context, allStacks, rebuild bool) error {
	c, err := a.catalog(ctx)
	if err != nil {
		return err
	}
	stacks := c.inBackend()
	if !allStacks {
		stack, err := c.find(a.stack)
		if err != nil {
			return err
		}
		stacks = []index.Stack{stack}
	} else if a.backend == "" {
		stacks = append(stacks, index.Unlisted(c.Dir, c.stacks)...)
	}
	if len(stacks) == 0 {
		return c.errEmpty()
	}

	var result struct {
		Checks []render.Check `json:"checks"`
	}
	var failures []error
	for _, stack := range stacks {
		checked, err := a.checkStack(ctx, c, stack, rebuild)
		switch {
		case err != nil && (!allStacks || ctx.Err() != nil):
			return err
		case err != nil:
			failures = append(failures, err)
			continue
		case len(checked.Problems) > 0:
			failures = append(failures, fmt.Errorf("the index of %s is damaged", stack))
		case !checked.Whole && rebuild:
			failures = append(failures, fmt.Errorf("the index of %s is rebuilt, but part of its history is lost", stack))
		case !checked.Whole:
			a.foundDamage = true
		}
		result.Checks = append(result.Checks, checked)
	}
	var about render.About
	if !allStacks {
		about = render.AboutStack(stacks[0])
	}
	if len(result.Checks) > 0 {
		failures = append(failures, show(a, about, result, func(p *render.Printer) { p.Checks(result.Checks) }))
	}
	return errors.Join(failures...)
}

// checkStack checks a stack, after rebuilding it if asked to.
func (a *app) checkStack(ctx context.Context, c *catalog, stack index.Stack, rebuild bool) (checked render.Check, err error) {
	checked = render.Check{About: render.AboutStack(stack), File: stack.Path}
	if rebuild {
		checked.Rebuilt, err = c.Rebuild(ctx, stack)
		if _, refused := errors.AsType[*index.DamageError](err); err != nil && !refused { // the check tells why
			return checked, err
		}
	}
	if checked.Health, err = c.Check(ctx, stack); err != nil {
		return checked, err
	}
	checked.Whole = checked.Health.Whole()
	switch {
	case checked.Whole || checked.Foreign:
	case len(checked.Problems) > 0:
		selector := c.selector(stack)
		if stack.ID == "" { // it has no name until it is rebuilt
			selector = append([]string{"--all-stacks"}, c.flags...)
		}
		checked.Next = words.Command(slices.Concat([]string{"hist", "check", "--rebuild"}, selector)...)
	case stack.ID != "" && !stack.NoBackend && !stack.Superseded:
		command := append([]string{"hist", "ingest"}, a.wording(c, stack).BackendSelector...)
		if checked.Lost.Secrets {
			command = append(command, "--decrypt")
		}
		checked.Next = words.Command(command...)
	}
	return checked, nil
}
