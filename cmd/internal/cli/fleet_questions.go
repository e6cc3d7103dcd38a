package cli

import (
	"cmp"
	"context"
	"slices"

	"github.com/stackhist/hist/cmd/internal/render"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/query"
)

func (a *app) fleetFlapping(ctx context.Context, q fleetQuestion) error {
	f, err := q.ofResources()
	if err != nil {
		return err
	}
	replies, coverage, err := askAll(ctx, a, func(s subject) (*query.Survey, error) { return s.Survey(f) })
	if err != nil {
		return err
	}
	type row struct {
		Stack string `json:"stack"`
		*query.Flap
	}
	rows, patterns := []row{}, query.Patterns(lists.Map(replies, func(r reply[*query.Survey]) *query.Survey { return r.answer }))
	for _, r := range replies {
		for _, flap := range r.answer.Flapping {
			rows = append(rows, row{r.stack, flap})
		}
	}
	result := struct {
		render.Coverage
		Patterns []query.Pattern `json:"patterns"`
		Flapping []row           `json:"flapping"`
	}{coverage, patterns, rows}
	return showAll(a, coverage, f, result, func(p *render.Printer) { p.Patterns(patterns) })
}

func (a *app) fleetDrift(ctx context.Context, q fleetQuestion) error {
	f, err := q.ofResources()
	if err != nil {
		return err
	}
	unignored := f
	unignored.All = false
	replies, coverage, err := askAll(ctx, a, func(s subject) (*query.Ledger, error) { return s.Drift(unignored) })
	if err != nil {
		return err
	}
	result := render.FleetLedger{Coverage: coverage, Drift: []render.StackDrift{}, Vanished: []render.StackVanished{}, Unrefreshed: []string{}}
	for _, r := range replies {
		for _, d := range r.answer.Drift {
			result.Drift = append(result.Drift, render.StackDrift{Stack: r.stack, Drift: d})
		}
		for _, v := range r.answer.Vanished {
			result.Vanished = append(result.Vanished, render.StackVanished{Stack: r.stack, Vanished: v})
		}
		if r.answer.Refreshes == 0 {
			result.Unrefreshed = append(result.Unrefreshed, r.stack)
		}
	}
	slices.SortStableFunc(result.Drift, func(a, b render.StackDrift) int {
		return cmp.Or(render.WorseFirst(&a.Finding, &b.Finding), lists.TrueFirst(a.Access, b.Access))
	})
	return showAll(a, coverage, f, result, func(p *render.Printer) { p.FleetDrift(result) })
}

func (a *app) fleetRefs(ctx context.Context, q fleetQuestion) error {
	f, err := q.ofResources()
	if err != nil {
		return err
	}
	replies, coverage, err := askAll(ctx, a, func(s subject) ([]*query.Ref, error) { return s.Refs(f) })
	if err != nil {
		return err
	}
	rows := []render.StackRef{}
	for _, r := range replies {
		for _, ref := range r.answer {
			rows = append(rows, render.StackRef{Stack: r.stack, Ref: ref})
		}
	}
	slices.SortStableFunc(rows, func(a, b render.StackRef) int { return render.WorseFirst(&a.Finding, &b.Finding) })
	result := struct {
		render.Coverage
		Refs []render.StackRef `json:"refs"`
	}{coverage, rows}
	return showAll(a, coverage, f, result, func(p *render.Printer) { p.FleetRefs(rows) })
}

func (a *app) fleetSearch(ctx context.Context, q fleetQuestion) error {
	replies, coverage, err := askAll(ctx, a, func(s subject) ([]query.Match, error) { return s.Search(q.text, q.filter) })
	if err != nil {
		return err
	}
	rows := []render.StackMatch{}
	for _, r := range replies {
		for i := range r.answer {
			rows = append(rows, render.StackMatch{Stack: r.stack, Match: &r.answer[i]})
		}
	}
	result := struct {
		render.Coverage
		Matches []render.StackMatch `json:"matches"`
	}{coverage, rows}
	return showAll(a, coverage, q.filter, result, func(p *render.Printer) { p.FleetSearch(rows) })
}

func (a *app) fleetProviders(ctx context.Context, q fleetQuestion) error {
	f, err := q.ofResources()
	if err != nil {
		return err
	}
	replies, coverage, err := askAll(ctx, a, func(s subject) ([]query.Provider, error) { return s.Providers(f) })
	if err != nil {
		return err
	}
	rows := []render.StackProvider{}
	for _, r := range replies {
		for i := range r.answer {
			rows = append(rows, render.StackProvider{Stack: r.stack, Provider: &r.answer[i]})
		}
	}
	result := struct {
		render.Coverage
		Plugins   []render.Plugin        `json:"plugins"`
		Providers []render.StackProvider `json:"providers"`
	}{coverage, render.PluginsOf(rows), rows}
	return showAll(a, coverage, f, result, func(p *render.Printer) { p.Plugins(result.Plugins) })
}
