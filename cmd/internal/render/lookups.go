package render

import (
	"strconv"

	"github.com/stackhist/hist/cmd/internal/layout"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query"
)

// Providers prints each provider instance.
func (p *Printer) Providers(providers []query.Provider) {
	if len(providers) == 0 {
		p.Line(Plain, "No provider fits.")
	}
	var rows [][]string
	notes := map[int][]string{}
	for i, provider := range providers {
		span := "since " + provider.Since
		if provider.Until != nil {
			span = provider.Since + ", until " + *provider.Until
		}
		rows = append(rows, []string{
			provider.URN.Name(), words.ShortID(provider.ID), words.Join(" ", provider.Package, provider.PluginVersion), span,
			strconv.Itoa(len(provider.Users)), provider.Config.String(),
		})
		for _, c := range provider.Changes {
			notes[i] = append(notes[i], "in "+c.Version+": "+p.change(c.Change, 16))
		}
		if urn, id := state.ProviderRef(provider.Successor).Split(); provider.Successor != "" {
			notes[i] = append(notes[i], "succeeded by "+urn.Name()+" "+words.ShortID(id))
		}
		if provider.InUse && provider.Until != nil {
			users := words.Count(len(provider.Users), "resource")
			notes[i] = append(notes[i], "no longer live, but still used by "+users+": see "+p.Command("doctor", "--offline"))
		}
	}
	p.AnnotatedTable([]Column{
		{Title: "PROVIDER", Least: 16, Style: Bold},
		{Title: "ID"},
		{Title: "PACKAGE", Least: 12},
		{Title: "LIVE"},
		{Title: "USERS", Right: true},
		{Title: "CONFIG", Fit: Cut, Least: 16, Optional: true},
	}, rows, notes)
}

// mostMatches is how many matches are printed unless all are asked for.
const mostMatches = 40

// Search prints where a text came and went.
func (p *Printer) Search(matches []query.Match, ignoredCase bool) {
	if len(matches) == 0 {
		p.Line(Plain, p.within("No value matches"))
		if !ignoredCase {
			p.Line(Faint, "Add -i to ignore letter case.")
		}
		p.Line(Faint, "Secrets cannot be searched. To find a resource by its name, use hist show NAME.")
	}
	matches = lists.Where(matches, func(m query.Match) bool { return !m.EchoesInput })
	// Bookkeeping mostly repeats the object. Where it alone has the text, it is the answer.
	if !p.All {
		matches = lists.Prefer(matches, func(m query.Match) bool { return !m.Bookkeeping })
	}
	for i, m := range matches {
		if i == mostMatches && !p.All {
			p.Break()
			more := words.Count(len(matches)-i, "more match", "more matches")
			p.Line(Faint, "and "+more+"; --all lists them, and --since, --until and --type narrow them")
			return
		}
		if i == 0 || matches[i-1].Version != m.Version {
			p.origin(m.Update)
		}
		p.Block([]Row{p.matchRow(m)})
	}
}

func (p *Printer) matchRow(m query.Match) Row {
	row := Row{Lead: "  + ", Style: Green}
	if m.Event == "left" {
		row = Row{Lead: "  - ", Style: Red}
	}
	place := "config " + m.Path
	if m.URN != "" {
		place = m.URN.Short() + "  " + layout.Name(query.Change{Side: m.Side, Path: m.Path, NamedPath: m.NamedPath})
	}
	if m.Inner != "" {
		place, m.Value = place+" at "+m.Inner, m.InnerValue
	}
	row.Text = place + "  " + m.Value.Short(max(p.Width-width(place)-6, p.Width/2))
	return row
}
