package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/stackhist/hist/cmd/internal/render"
	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/words"
)

func (a *app) checkCommand() *cobra.Command {
	var allStacks, rebuild bool
	cmd := &cobra.Command{
		Use:   "check [stack]",
		Short: "Whether the index is whole",
		Long: `Read all of a stack's index, and verify its structure, its checksums and that
its derived tables follow from the stored history. No backend is read.

Exit status: 0 if the index is whole, 1 if it is damaged.`,
		Example: `  hist check --all-stacks
  hist check shop/prod --rebuild    # derive the tables anew`,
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
	cmd.Flags().BoolVar(&rebuild, "rebuild", false, "derive the tables anew, in a new file")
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
		stacks = append(stacks, c.Unlisted(c.stacks)...)
	}
	if len(stacks) == 0 {
		return c.errEmpty()
	}

	var result struct {
		Checks []render.Check `json:"checks"`
	}
	var failures []error
	for _, stack := range stacks {
		checked, err := c.check(ctx, stack, rebuild)
		switch {
		case err != nil && (!allStacks || ctx.Err() != nil):
			return err
		case err != nil:
			failures = append(failures, err)
			continue
		case !checked.Whole:
			failures = append(failures, fmt.Errorf("the index of %s is damaged", stack))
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

func (c *catalog) check(ctx context.Context, stack index.Stack, rebuild bool) (checked render.Check, err error) {
	checked = render.Check{About: render.AboutStack(stack), File: stack.Path}
	if checked.Health, err = c.Check(ctx, stack); err == nil && rebuild && checked.Rebuildable() {
		if checked.Rebuilt, err = c.Rebuild(ctx, stack); err == nil {
			checked.Health, err = c.Check(ctx, stack)
		}
	}
	if err != nil {
		return checked, err
	}
	if checked.Whole = checked.Health.Whole(); !checked.Whole && checked.Rebuildable() {
		selector := c.selector(stack)
		if stack.ID == "" { // it has no name until it is rebuilt
			selector = append([]string{"--all-stacks"}, c.flags...)
		}
		checked.Next = words.Command(slices.Concat([]string{"hist", "check", "--rebuild"}, selector)...)
	}
	return checked, nil
}
