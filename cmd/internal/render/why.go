package render

import (
	"slices"

	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query"
)

// mostCascades is how many are printed whole before the older ones get a line each.
const mostCascades = 6

// Why prints each cascade as a tree under its root.
func (p *Printer) Why(found *query.Replacements) {
	if len(found.Cascades)+len(found.Resets) == 0 {
		p.Line(Plain, p.within("Nothing was replaced"))
	}
	var rows [][]string
	for i, c := range found.Cascades {
		if i < mostCascades || p.All {
			p.Cascade(c)
		} else {
			rows = append(rows, []string{c.Version, c.Summary})
		}
	}
	if len(rows) > 0 {
		p.Heading(Plain, "", "More; --at VERSION or --all shows them whole")
		p.Table([]Column{{Title: "VER", Style: Bold}, {Title: "WHAT", Fit: Wrap, Least: 30}}, rows)
	}
	for _, reset := range found.Resets {
		p.Finding("resets", &reset.Finding)
	}
}

// Cascade prints one root cause and all that followed from it.
func (p *Printer) Cascade(c *query.Cascade) {
	p.Heading(styleOf(&c.Finding), Tag("cascades", &c.Finding), c.Summary)
	p.Block(p.tree(c.Root, "  ", "  "))
	p.evidence(&c.Finding)
}

// mostLeaves is how many like resources under one node get a line each.
const mostLeaves = 12

func (p *Printer) tree(node *query.Node, lead, below string) []Row {
	text := node.URN.Short()
	if node.Action != "" {
		text += "  " + words.Join(" in ", string(node.Action), node.Version)
	}
	if node.Through != "" {
		text += ", through " + node.Through
	}
	if node.Follows != "" {
		text += " from " + node.Follows.Short()
	}
	stem := below + "   "
	if len(node.Children) > 0 {
		stem = below + "│  "
	}
	rows := []Row{{Lead: lead, Text: text, Hang: below}}
	rows = append(rows, p.causeRows(node, Row{Lead: stem, Hang: stem, Style: Bold})...)
	children := slices.Clone(node.Children)
	slices.SortStableFunc(children, func(a, b *query.Node) int { return min(len(b.Children), 1) - min(len(a.Children), 1) })
	for i, child := range children {
		switch {
		case i == len(children)-1:
			rows = append(rows, p.tree(child, below+"└─ ", below+"   ")...)
		case i >= mostLeaves && len(child.Children) == 0 && !p.All:
			return append(rows, Row{Lead: below + "└─ ", Text: "and " + words.Count(len(children)-i, "more resource") + "; --all lists them", Style: Faint})
		default:
			rows = append(rows, p.tree(child, below+"├─ ", below+"│  ")...)
		}
	}
	return rows
}

// mostCauses is how many of a root's changed inputs are shown.
const mostCauses = 4

// causeRows words a root's changes; below it they are only effects. A root that took another's
// place has none of its own, so it gets those of the resources that moved to it.
func (p *Printer) causeRows(node *query.Node, row Row) []Row {
	if node.Through != "" && !p.All {
		return nil
	}
	var rows []Row
	for i, c := range node.Changes {
		if i == mostCauses && len(node.Changes) > i+1 && !p.All {
			return append(rows, Row{Lead: row.Lead, Text: "and " + words.Count(len(node.Changes)-i, "more input"), Style: Faint})
		}
		rows = append(rows, p.changeRows(c, row)...)
	}
	if len(node.Changes) > 0 || node.Action == query.Replaced || p.All {
		return rows
	}
	for _, child := range node.Children {
		if len(child.Changes) == 0 || len(rows) == mostCauses {
			continue
		}
		row.Text = "their " + p.change(child.Changes[0], width(row.Lead)+len("their "))
		if !slices.Contains(rows, row) {
			rows = append(rows, row)
		}
	}
	return rows
}
