package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/stackhist/hist/cmd/internal/render"
	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query"
)

func (a *app) doctorAll(ctx context.Context, o doctorOptions) error {
	if a.stack != "" {
		return errAllAndOne
	}
	o.filter.Loose = true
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
		Notes  []string         `json:"notes,omitempty"`
	}{checkups, a.lapsedIn(o.filter, checkups...)}
	if err := show(a, render.About{}, result, func(p *render.Printer) {
		p.All, p.Filter, p.CommandOn = o.filter.All, o.filter.String(), a.commandOn
		p.Fleet(checkups)
		p.Notes(result.Notes)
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
	diagnose := func(s subject) (*query.Diagnosis, error) { return s.Doctor(filter) }
	replies, err := askEach(ctx, a, c, stacks, isolated, diagnose)
	if err != nil {
		return nil, err
	}
	// Were each stack to look into all others, a fleet would take quadratic time. Only the two ends
	// of a broken reference between stacks have anything to learn there.
	linked := linkedByBreaks(replies)
	again, err := askEach(ctx, a, c, lists.Map(linked, func(i int) index.Stack { return stacks[i] }), withNeighbours, diagnose)
	if err != nil {
		return nil, err
	}
	for n, i := range linked {
		replies[i] = again[n]
	}
	var checkups []render.Checkup
	for _, r := range replies {
		checkup := render.Checkup{About: render.AboutStack(r.stack), Diagnosis: r.answer}
		if r.err != nil {
			checkup.Error = errs.Text(r.err)
		}
		if !isBeside(r.err) {
			checkups = append(checkups, checkup)
		}
	}
	if len(checkups) == 0 && len(replies) > 0 {
		return nil, replies[0].err
	}
	return checkups, nil
}

// linkedByBreaks returns the positions of the stacks in which another's output broke or replaced
// something, and of those whose output another misses.
func linkedByBreaks(replies []reply[*query.Diagnosis]) []int {
	var linked []int
	for reader, r := range replies {
		if r.answer == nil {
			continue
		}
		if slices.ContainsFunc(r.answer.Cascades, func(c *query.Cascade) bool { return c.Upstream != "" }) {
			linked = append(linked, reader)
		}
		for _, ref := range lists.Where(r.answer.Refs, func(ref *query.Ref) bool { return ref.Upstream != nil }) {
			linked = append(linked, reader)
			for i, other := range replies {
				if other.stack.Backend == r.stack.Backend && isUpstream(other.stack, ref) {
					linked = append(linked, i)
				}
			}
		}
	}
	return lists.Distinct(linked)
}

func isUpstream(stack index.Stack, ref *query.Ref) bool {
	named := query.URN(ref.Target).Stack()
	return stack.Name.Stack == named.Stack && (stack.Name.Project == named.Project || stack.Legacy)
}

// freshFleet returns the stacks to examine, and those that could not be ingested or listed. After an
// ingest, an unreadable file of the index hides no stack of the backend.
func (a *app) freshFleet(ctx context.Context, o doctorOptions) (c *catalog, stacks []index.Stack, failed []render.Checkup, err error) {
	if o.offline {
		if c, err = a.catalog(ctx); err != nil {
			return nil, nil, nil, err
		}
		stacks = c.current()
		if len(stacks) == 0 {
			err = c.errEmpty()
		}
		for _, file := range c.unlisted() {
			failed = append(failed, render.Checkup{About: render.About{Stack: &file.Stack}, Error: file.Error})
		}
		return c, stacks, failed, err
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
