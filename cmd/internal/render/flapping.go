package render

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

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

func patternKey(flaps []*query.Flap) string {
	key := "HISTORY reads from old to new: a letter is a value, and · is a run with no change."
	if slices.ContainsFunc(flaps, func(f *query.Flap) bool { return strings.Contains(f.Pattern, "~") }) {
		key += " ~ is an update whose values are not recorded."
	}
	return key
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
		rows = append(rows, []string{name, cmp.Or(f.Path, "(unknown)"), strconv.Itoa(f.Flips), f.Pattern, effect, f.Reason})
	}
	p.Table([]Column{
		{Title: "RESOURCE", Groups: true},
		{Title: "INPUT", Least: 20},
		{Title: "FLIPS", Right: true},
		{Title: "HISTORY", Optional: true},
		{Title: "EFFECT"},
		{Title: "CAUSE", Fit: Wrap, Least: 25},
	}, rows)
	// A narrow table has no room for the history.
	if strings.Contains(p.out.String(), " HISTORY ") {
		p.Line(Faint, patternKey(shown))
	}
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
