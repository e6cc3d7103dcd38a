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
	lines := p.changeLines(node, width(stem))
	for i, line := range lines {
		if i == 4 && len(lines) > 5 && !p.All {
			rows = append(rows, Row{Lead: stem, Text: "and " + words.Count(len(lines)-i, "more input"), Style: Faint})
			break
		}
		rows = append(rows, Row{Lead: stem, Hang: stem, Text: line, Style: Bold})
	}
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

// changeLines words a root's changes; below it they are only effects. A root that took another's
// place has none of its own, so it gets those of the resources that moved to it.
func (p *Printer) changeLines(node *query.Node, indent int) []string {
	var lines []string
	if node.Through != "" && !p.All {
		return nil
	}
	for _, c := range node.Changes {
		lines = append(lines, p.change(c, indent))
	}
	for _, child := range node.Children {
		if len(node.Changes) == 0 && node.Action != query.Replaced && len(child.Changes) > 0 && !p.All {
			if line := "their " + p.change(child.Changes[0], indent+6); !slices.Contains(lines, line) {
				lines = append(lines, line)
			}
		}
	}
	return lines
}
