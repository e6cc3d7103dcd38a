package cli

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/stackhist/hist/cmd/internal/render"
	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/internal/work"
	"github.com/stackhist/hist/query"
)

func (a *app) doctorAll(ctx context.Context, o doctorOptions) error {
	if a.stack != "" {
		return errAllAndOne
	}
	c, stacks, failed, err := a.freshFleet(ctx, o)
	if err != nil {
		return err
	}
	checkups, err := a.examine(ctx, c, stacks, o.filter)
	if err != nil {
		return err
	}
	checkups = append(checkups, failed...)
	result := struct {
		Stacks []render.Checkup `json:"stacks"`
	}{checkups}
	if err := show(a, render.About{}, result, func(p *render.Printer) {
		p.All, p.Filter = o.filter.All, o.filter.String()
		p.Fleet(checkups)
	}); err != nil {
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

// examine diagnoses stacks side by side. It leaves out those in which nothing fits the filter.
func (a *app) examine(ctx context.Context, c *catalog, stacks []index.Stack, filter query.Filter) ([]render.Checkup, error) {
	checkups, failures := make([]render.Checkup, len(stacks)), make([]error, len(stacks))
	diagnose := func(i int, alone bool) {
		checkups[i].About = render.AboutStack(stacks[i])
		failures[i] = a.readStack(ctx, c, stacks[i], alone, func(s subject) (err error) {
			checkups[i].Diagnosis, err = s.Doctor(filter)
			return err
		})
	}
	group, _ := work.NewGroup(ctx, runtime.GOMAXPROCS(0))
	for i := range stacks {
		group.Go(func() error {
			diagnose(i, isolated)
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	// Were each stack to look into all others, a fleet would take quadratic time. Only the two ends
	// of a broken reference between stacks have anything to learn there.
	for i, linked := range linkedByBreaks(stacks, checkups) {
		if linked {
			diagnose(i, withNeighbours)
		}
	}
	var fitting []render.Checkup
	for i, checkup := range checkups {
		if _, noMatch := errors.AsType[*query.NoMatchError](failures[i]); noMatch {
			continue
		}
		if failures[i] != nil {
			checkup.Error = failures[i].Error()
		}
		fitting = append(fitting, checkup)
	}
	if len(fitting) == 0 && len(stacks) > 0 {
		return nil, failures[0]
	}
	return fitting, ctx.Err()
}

// linkedByBreaks tells, for each stack, whether another's output broke or replaced something in it,
// or another misses one of its own.
func linkedByBreaks(stacks []index.Stack, checkups []render.Checkup) []bool {
	linked := make([]bool, len(stacks))
	for reader, checkup := range checkups {
		if checkup.Diagnosis == nil {
			continue
		}
		linked[reader] = linked[reader] || slices.ContainsFunc(checkup.Cascades, func(c *query.Cascade) bool { return c.Upstream != "" })
		for _, ref := range lists.Where(checkup.Refs, func(ref *query.Ref) bool { return ref.Upstream != nil }) {
			linked[reader] = true
			for i, stack := range stacks {
				linked[i] = linked[i] || stack.Backend == checkup.Backend && isUpstream(stack, ref)
			}
		}
	}
	return linked
}

func isUpstream(stack index.Stack, ref *query.Ref) bool {
	named := query.URN(ref.Target).Stack()
	return stack.Name.Stack == named.Stack && (stack.Name.Project == named.Project || stack.Legacy)
}

// freshFleet returns the stacks to examine, and those that could not be ingested.
func (a *app) freshFleet(ctx context.Context, o doctorOptions) (c *catalog, stacks []index.Stack, failed []render.Checkup, err error) {
	if o.offline {
		if c, err = a.catalog(ctx); err != nil {
			return nil, nil, nil, err
		}
		stacks = c.current()
		if len(stacks) == 0 {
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
			failed = append(failed, render.Checkup{About: about, Error: errs.Text(outcome.Err)})
		} else {
			stacks = append(stacks, outcome.Result.Stack)
		}
	}
	c, err = a.catalog(ctx)
	return c, stacks, failed, err
}
