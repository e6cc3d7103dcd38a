package cli

import (
	"cmp"
	"context"
	"slices"

	"github.com/stackhist/hist/cmd/internal/layout"
	"github.com/stackhist/hist/cmd/internal/render"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/query"
)

func (a *app) fleetFlapping(ctx context.Context, q fleetQuestion) error {
	replies, coverage, err := askAllOfResources(ctx, a, q, (*query.History).Survey)
	if err != nil {
		return err
	}
	type row struct {
		Stack string `json:"stack"`
		*query.Flap
	}
	patterns := query.Patterns(lists.Map(replies, func(r reply[*query.Survey]) *query.Survey { return r.answer }))
	rows := rowsOf(replies, func(s *query.Survey) []*query.Flap { return s.Flapping }, func(stack string, f *query.Flap) row { return row{stack, f} })
	result := struct {
		render.Coverage
		Patterns []query.Pattern `json:"patterns"`
		Flapping []row           `json:"flapping"`
	}{coverage, patterns, rows}
	return showAll(a, coverage, q.filter, result, func(p *render.Printer) { p.Patterns(patterns) })
}

func (a *app) fleetDrift(ctx context.Context, q fleetQuestion) error {
	unignored := q
	unignored.filter.All = false
	replies, coverage, err := askAllOfResources(ctx, a, unignored, (*query.History).Drift)
	if err != nil {
		return err
	}
	result := render.FleetLedger{Coverage: coverage, Drift: []render.StackDrift{}, Vanished: []render.StackVanished{}, Unrefreshed: []string{}}
	result.Unexplained = rowsOf(replies, func(l *query.Ledger) []query.NotDrift { return l.Unexplained },
		func(stack string, n query.NotDrift) render.StackUnexplained {
			return render.StackUnexplained{Stack: stack, NotDrift: n}
		})
	for _, r := range replies {
		for _, d := range r.answer.Drift {
			result.Drift = append(result.Drift, render.StackDrift{Stack: r.stack.String(), Drift: d})
		}
		for _, v := range r.answer.Vanished {
			result.Vanished = append(result.Vanished, render.StackVanished{Stack: r.stack.String(), Vanished: v})
		}
		if r.answer.Refreshes == 0 {
			result.Unrefreshed = append(result.Unrefreshed, r.stack.String())
		}
	}
	slices.SortStableFunc(result.Drift, func(a, b render.StackDrift) int {
		return cmp.Or(layout.WorseFirst(&a.Finding, &b.Finding), lists.TrueFirst(a.Access, b.Access))
	})
	return showAll(a, coverage, q.filter, result, func(p *render.Printer) { p.FleetDrift(result) })
}

func (a *app) fleetRefs(ctx context.Context, q fleetQuestion) error {
	replies, coverage, err := askAllOfResources(ctx, a, q, (*query.History).Refs)
	if err != nil {
		return err
	}
	rows := rowsOf(replies, whole, func(stack string, r *query.Ref) render.StackRef { return render.StackRef{Stack: stack, Ref: r} })
	slices.SortStableFunc(rows, func(a, b render.StackRef) int { return layout.WorseFirst(&a.Finding, &b.Finding) })
	result := struct {
		render.Coverage
		Refs []render.StackRef `json:"refs"`
	}{coverage, rows}
	return showAll(a, coverage, q.filter, result, func(p *render.Printer) { p.FleetRefs(rows) })
}

func (a *app) fleetSearch(ctx context.Context, q fleetQuestion, search func(subject, string, query.Filter) ([]query.Match, error)) error {
	replies, coverage, err := askAll(ctx, a, func(s subject) ([]query.Match, error) { return search(s, q.text, q.filter) })
	if err != nil {
		return err
	}
	rows := rowsOf(replies, whole, func(stack string, m query.Match) render.StackMatch { return render.StackMatch{Stack: stack, Match: &m} })
	result := struct {
		render.Coverage
		Matches []render.StackMatch `json:"matches"`
	}{coverage, rows}
	return showAll(a, coverage, q.filter, result, func(p *render.Printer) { p.FleetSearch(rows) })
}

func (a *app) fleetProviders(ctx context.Context, q fleetQuestion) error {
	replies, coverage, err := askAllOfResources(ctx, a, q, (*query.History).Providers)
	if err != nil {
		return err
	}
	rows := rowsOf(replies, whole, func(stack string, p query.Provider) render.StackProvider {
		return render.StackProvider{Stack: stack, Provider: &p}
	})
	result := struct {
		render.Coverage
		Plugins   []render.Plugin        `json:"plugins"`
		Providers []render.StackProvider `json:"providers"`
	}{coverage, render.PluginsOf(rows), rows}
	return showAll(a, coverage, q.filter, result, func(p *render.Printer) { p.Plugins(result.Plugins) })
}
