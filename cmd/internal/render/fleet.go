package render

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/stackhist/hist/cmd/internal/layout"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query"
)

// Coverage says which stacks an answer about many is about.
type Coverage struct {
	Answered int `json:"answered"`
	// Behind are those whose newest state the index lacks.
	Behind []string     `json:"stacks_behind"`
	Errors []StackError `json:"errors"`
}

// StackError is a stack that could not be read.
type StackError struct {
	Stack string `json:"stack"`
	Error string `json:"error"`
}

// The rows of answers about many stacks.
type (
	// StackDrift is a drift and its stack.
	StackDrift struct {
		Stack string `json:"stack"`
		*query.Drift
	}
	// StackVanished is a provider whose resources vanished, and its stack.
	StackVanished struct {
		Stack string `json:"stack"`
		*query.Vanished
	}
	// StackUnexplained is a change that may be drift, and its stack.
	StackUnexplained struct {
		Stack string `json:"stack"`
		query.NotDrift
	}
	// StackRef is a broken reference and its stack.
	StackRef struct {
		Stack string `json:"stack"`
		*query.Ref
	}
	// StackMatch is a match and its stack.
	StackMatch struct {
		Stack string `json:"stack"`
		*query.Match
	}
	// StackProvider is a provider and its stack.
	StackProvider struct {
		Stack string `json:"stack"`
		*query.Provider
	}
)

// FleetLedger is the drift of many stacks.
type FleetLedger struct {
	Coverage
	Drift       []StackDrift       `json:"drift"`
	Vanished    []StackVanished    `json:"vanished"`
	Unexplained []StackUnexplained `json:"unexplained"`
	// Unrefreshed are the stacks in which no refresh has looked.
	Unrefreshed []string `json:"unrefreshed"`
}

// FleetTitle starts an answer about many stacks.
func (p *Printer) FleetTitle(c Coverage) {
	p.Behind = len(c.Behind)+len(c.Errors) > 0
	text := words.Count(c.Answered, "stack")
	if len(c.Errors) > 0 {
		text += ", and " + strconv.Itoa(len(c.Errors)) + " that could not be read"
	}
	p.Line(Faint, text)
	p.Break()
}

// FleetDrift prints the open drift of many stacks, the worst first.
func (p *Printer) FleetDrift(ledger FleetLedger) {
	var rows [][]string
	for _, v := range ledger.Vanished {
		if v.Open || p.All {
			rows = append(rows, []string{v.Stack, v.Version, strings.ToLower(layout.Tag("vanished", &v.Finding)), v.Summary})
		}
	}
	over := 0
	for _, d := range ledger.Drift {
		switch {
		case !d.Open && !p.All:
			over++
		case d.EchoOf == "" || p.All:
			rows = append(rows, []string{d.Stack, d.DetectedAt, outcomeOf(d.Drift), words.Join("  ", d.URN.Short(), cmp.Or(d.NamedPath, d.Path), d.What)})
		}
	}
	if len(rows) == 0 {
		p.Line(Plain, p.within("No drift is open"))
	}
	p.Table([]Column{{Title: "STACK", Style: Bold}, {Title: "SEEN"}, {Title: "OUTCOME"}, {Title: "WHAT", Fit: Wrap, Least: 40}}, rows)
	p.Break()
	p.tellOver(over, "drift")
	if stacks := lists.Distinct(lists.Map(ledger.Unexplained, func(u StackUnexplained) string { return u.Stack })); len(stacks) > 0 {
		p.Line(Plain, "Refreshes found "+words.Count(len(ledger.Unexplained), "unexplained change")+" in "+p.names(stacks)+
			". See them with: "+p.CommandOn(stacks[0], "drift"))
	}
	if len(ledger.Unrefreshed) > 0 {
		p.Line(Faint, "Only a refresh can see drift, and none is recorded for "+p.names(ledger.Unrefreshed)+".")
	}
}

func (p *Printer) tellOver(count int, noun string) {
	if count > 0 {
		p.Line(Faint, words.Count(count, noun)+words.Choose(count, " is", " are")+" resolved; --all lists them.")
	}
}

// FleetRefs prints the broken references of many stacks.
func (p *Printer) FleetRefs(refs []StackRef) {
	var rows [][]string
	over := 0
	for _, ref := range refs {
		switch {
		case ref.EchoOf != "":
		case ref.Open || p.All:
			rows = append(rows, []string{ref.Stack, ref.BrokeAt, layout.Tag("refs", &ref.Finding), ref.Summary})
		default:
			over++
		}
	}
	if len(rows) == 0 {
		p.Line(Plain, p.within("No reference is broken"))
	}
	p.Table([]Column{{Title: "STACK", Style: Bold}, {Title: "SINCE"}, {Title: "STATE"}, {Title: "WHAT", Fit: Wrap, Least: 40}}, rows)
	p.Break()
	p.tellOver(over, "break")
}

// FleetSearch prints where a text came and went in many stacks, the newest first.
func (p *Printer) FleetSearch(matches []StackMatch) {
	matches = lists.Where(matches, func(m StackMatch) bool { return !m.EchoesInput })
	if !p.All {
		matches = lists.Prefer(matches, func(m StackMatch) bool { return !m.Bookkeeping })
	}
	if len(matches) == 0 {
		p.Line(Plain, p.within("No value matches"))
		return
	}
	stacks := lists.Distinct(lists.Map(matches, func(m StackMatch) string { return m.Stack }))
	p.Line(Bold, "It has been in "+words.Count(len(stacks), "stack")+": "+p.names(stacks)+".")
	p.Break()
	slices.SortStableFunc(matches, func(a, b StackMatch) int { return b.Time.Compare(a.Time) })
	shown := matches
	if !p.All {
		shown = lists.Head(matches, mostMatches)
	}
	p.Table([]Column{
		{Title: "STACK", Style: Bold},
		{Title: "VER"},
		{Title: "TIME (UTC)", Optional: true},
		{Title: "BY", Fit: Cut, Least: 12, Optional: true},
		{Title: "WHAT", Fit: Wrap, Least: 40},
	}, lists.Map(shown, func(m StackMatch) []string {
		var author string
		if m.RanProgram() && !m.AfterGap {
			author = who(m.Update)
		}
		row := p.matchRow(*m.Match)
		return []string{m.Stack, m.Version, moment(m.Time), author, strings.TrimLeft(row.Lead, " ") + row.Text}
	}))
	if len(matches) > len(shown) {
		p.Line(Faint, "and "+words.Count(len(matches)-len(shown), "more match", "more matches")+"; --all lists them")
	}
}

// Plugin is one version of a provider's plugin, and the stacks that are on it.
type Plugin struct {
	Package string   `json:"package"`
	Version string   `json:"version"`
	Stacks  []string `json:"stacks"`
}

// builtIn is the engine's own provider, which is no plugin.
const builtIn = "pulumi"

// PluginsOf groups the providers that are live or in use: by package, the newest version first.
func PluginsOf(all []StackProvider) []Plugin {
	current := lists.Where(all, func(p StackProvider) bool { return (p.Until == nil || p.InUse) && p.Package != builtIn })
	groups := lists.Group(current, func(p StackProvider) [2]string { return [2]string{p.Package, p.PluginVersion} })
	plugins := lists.Map(groups, func(group []StackProvider) Plugin {
		return Plugin{group[0].Package, group[0].PluginVersion, lists.Distinct(lists.Map(group, func(p StackProvider) string { return p.Stack }))}
	})
	slices.SortFunc(plugins, func(a, b Plugin) int {
		return cmp.Or(strings.Compare(a.Package, b.Package), providers.CompareVersions(b.Version, a.Version))
	})
	return plugins
}

// Plugins prints which stacks are on which plugin version.
func (p *Printer) Plugins(plugins []Plugin) {
	if len(plugins) == 0 {
		p.Line(Plain, "No provider fits.")
	}
	p.Table([]Column{
		{Title: "PACKAGE", Groups: true}, {Title: "VERSION"}, {Title: "STACKS", Right: true}, {Title: "WHICH", Fit: Wrap, Least: 30},
	}, lists.Map(plugins, func(plugin Plugin) []string {
		return []string{plugin.Package, cmp.Or(plugin.Version, "(none)"), strconv.Itoa(len(plugin.Stacks)), p.names(plugin.Stacks)}
	}))
}
