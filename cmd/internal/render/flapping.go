package render

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query"
)

// How many rows are worth a glance, and how many of flaps that do harm are worth scrolling through.
const (
	mostFlaps        = 12
	mostHarmfulFlaps = 48
)

func doesHarm(f *query.Flap) bool { return f.Open && f.Effect != query.Harmless }

// Flapping prints a table of flaps, and then the remedy for each cause.
func (p *Printer) Flapping(flaps []*query.Flap) {
	if len(flaps) == 0 {
		p.Line(Plain, p.within("No input flaps"))
		return
	}
	shown := p.flapTable(flaps)
	told := map[string]bool{}
	for _, f := range shown {
		if p.All || len(shown) <= mostInFull || !told[f.Reason] && f.EchoOf == "" {
			p.finding("flapping", f)
		}
		told[f.Reason] = true
	}
}

// flapTable prints the flaps that matter, by resource, and harmless ones up to a total of mostFlaps.
// It returns those that it printed.
func (p *Printer) flapTable(flaps []*query.Flap) []*query.Flap {
	var shown, folded []*query.Flap
	for _, f := range flaps {
		if p.All || doesHarm(f) && len(shown) < mostHarmfulFlaps || len(shown) < mostFlaps {
			shown = append(shown, f)
		} else {
			folded = append(folded, f)
		}
	}
	grouped := slices.Concat(lists.Group(shown, func(f *query.Flap) query.URN { return f.URN })...)
	var rows [][]string
	for _, f := range grouped {
		name, effect := f.URN.Short(), string(f.Effect)
		if !f.Open {
			effect = "stopped"
		}
		rows = append(rows, []string{name, cmp.Or(f.Path, "(unseen)"), strconv.Itoa(f.Flips), f.Pattern, effect, f.Reason})
	}
	p.Table([]Column{
		{Title: "RESOURCE", Groups: true},
		{Title: "INPUT", Least: 20},
		{Title: "FLIPS", Right: true},
		{Title: "HISTORY", Optional: true},
		{Title: "EFFECT"},
		{Title: "CAUSE", Fit: Wrap, Least: 25},
	}, rows)
	if len(folded) > 0 {
		names := lists.Distinct(lists.Map(folded, func(f *query.Flap) string { return f.URN.Short() }))
		kind := "harmless or stopped flap"
		if slices.ContainsFunc(folded, doesHarm) {
			kind = "flap"
		}
		p.Line(Faint, "and "+words.Count(len(folded), "more "+kind)+", on "+words.List(names, 3)+"; --all lists them")
	}
	return shown
}
