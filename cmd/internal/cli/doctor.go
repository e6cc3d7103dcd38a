package cli

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/stackhist/hist/cmd/internal/render"
	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/ingest"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query"
)

type doctorOptions struct {
	filter             query.Filter
	ingest             ingest.Options
	offline, allStacks bool
	gate               gate
}

func (a *app) doctorCommand() *cobra.Command {
	var o doctorOptions
	cmd := &cobra.Command{
		Use:   "doctor [stack]",
		Short: "Ingest, then show every finding, worst first",
		Example: `  hist doctor
  hist doctor shop/prod --backend s3://my-state
  hist doctor --all-stacks
  hist doctor --fail-on refs,drift --baseline known.json --format markdown`,
		Args:              takes(0, 1),
		ValidArgsFunction: inOrder(a.completeStacks),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := errors.Join(a.stackArgument(args), o.gate.load()); err != nil {
				return err
			}
			if o.allStacks {
				return a.doctorAll(cmd.Context(), o)
			}
			return a.doctor(cmd.Context(), o)
		},
	}
	a.queryFlags(cmd)
	a.filterFlags(cmd, &o.filter, "show what is over whole too, and what is normally left out")
	ingestFlags(cmd, &o.ingest)
	o.gate.flags(cmd)
	cmd.Flags().BoolVar(&o.offline, "offline", false, "answer from the index as it is")
	cmd.Flags().BoolVar(&o.allStacks, "all-stacks", false, "a line for each stack of the backend or, with --offline, of the index")
	excludeOffline(cmd)
	return cmd
}

func (a *app) doctor(ctx context.Context, o doctorOptions) error {
	c, stack, err := a.fresh(ctx, o.offline, o.ingest)
	if err != nil {
		return err
	}
	return a.readStack(ctx, c, stack, withNeighbours, func(s subject) error {
		d, err := s.Doctor(o.filter)
		if err != nil {
			return err
		}
		defer a.enforce(&o.gate, stack.String(), d)
		return show(a, render.AboutStack(s.Stack()), d, func(p *render.Printer) {
			s.prepare(p, o.filter.All)
			p.Doctor(s.Stack(), d)
		})
	})
}

func (a *app) doctorAll(ctx context.Context, o doctorOptions) error {
	if a.stack != "" {
		return errAllAndOne
	}
	c, stacks, failed, err := a.freshFleet(ctx, o)
	if err != nil {
		return err
	}
	checkups := make([]render.Checkup, len(stacks))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, stack := range stacks {
		group.Go(func() error {
			checkups[i].About = render.AboutStack(stack)
			// Each stack has its own line, so none needs to look into the others.
			err := a.readStack(ctx, c, stack, isolated, func(s subject) (err error) {
				checkups[i].Diagnosis, err = s.Doctor(o.filter)
				return err
			})
			if err != nil {
				checkups[i].Error = err.Error()
			}
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	checkups = append(checkups, failed...)
	result := struct {
		Stacks []render.Checkup `json:"stacks"`
	}{checkups}
	if err := show(a, render.About{}, result, func(p *render.Printer) { p.Fleet(checkups) }); err != nil {
		return err
	}
	for _, checkup := range checkups {
		if checkup.Error != "" {
			a.warn(*checkup.Stack + ": " + checkup.Error)
		} else {
			a.enforce(&o.gate, *checkup.Stack, checkup.Diagnosis)
		}
	}
	if failed = slices.DeleteFunc(checkups, func(c render.Checkup) bool { return c.Error == "" }); len(failed) > 0 {
		return fmt.Errorf("%s could not be examined", words.Count(len(failed), "stack"))
	}
	return nil
}

// freshFleet returns the stacks to examine, and those that could not be ingested.
func (a *app) freshFleet(ctx context.Context, o doctorOptions) (c *catalog, stacks []index.Stack, failed []render.Checkup, err error) {
	if o.offline {
		if c, err = a.catalog(ctx); err != nil {
			return nil, nil, nil, err
		}
		if stacks = c.current(); len(stacks) == 0 {
			err = c.errEmpty()
		}
		return c, stacks, nil, err
	}
	backend, err := a.connect(ctx)
	if err != nil {
		return nil, nil, nil, err
	}
	defer backend.Close()
	outcomes, err := a.catchUpAll(ctx, backend, o.ingest)
	if err != nil {
		return nil, nil, nil, err
	}
	for _, outcome := range outcomes {
		if name := outcome.Name.String(); outcome.Err != nil {
			about := render.About{Stack: &name, Backend: backend.Location()}
			failed = append(failed, render.Checkup{About: about, Error: outcome.Err.Error()})
		} else {
			stacks = append(stacks, outcome.Result.Stack)
		}
	}
	c, err = a.catalog(ctx)
	return c, stacks, failed, err
}
