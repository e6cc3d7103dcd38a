package render

import (
	"github.com/stackhist/hist/cmd/internal/layout"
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
			p.finding("cascades", c)
		} else {
			rows = append(rows, []string{c.Version, c.Summary})
		}
	}
	if len(rows) > 0 {
		p.Heading(Plain, "", "More; --at VERSION or --all shows them whole")
		p.Table([]Column{{Title: "VER", Style: Bold}, {Title: "WHAT", Fit: Wrap, Least: 30}}, rows)
	}
	for _, reset := range found.Resets {
		p.finding("resets", reset)
	}
}

// mostCauses is how many of a root's changed inputs are shown, and mostLeaves how many resources under one other.
const mostCauses, mostLeaves = 4, 12

func (p *Printer) tree(root *query.Node, lead, below string) []Row {
	return p.branch(layout.Tree(root, mostLeaves, p.All), lead, below)
}

func (p *Printer) branch(b layout.Branch, lead, below string) []Row {
	rows := []Row{{Lead: lead, Text: words.Join("  ", b.Name, b.What), Hang: below}}
	cause := Row{Lead: below + "   ", Style: Bold}
	if len(b.Children) > 0 {
		cause.Lead = below + "│  "
	}
	cause.Hang = cause.Lead
	for i, c := range b.Causes {
		if i == mostCauses && len(b.Causes) > i+1 && !p.All {
			rows = append(rows, Row{Lead: cause.Lead, Text: "and " + words.Count(len(b.Causes)-i, "more input"), Style: Faint})
			break
		}
		if b.Borrowed {
			cause.Text = "their " + p.change(c, width(cause.Lead)+len("their "))
			rows = append(rows, cause)
		} else {
			rows = append(rows, p.changeRows(c, cause)...)
		}
	}
	for i, child := range b.Children {
		if i == len(b.Children)-1 && b.More == "" {
			return append(rows, p.branch(child, below+"└─ ", below+"   ")...)
		}
		rows = append(rows, p.branch(child, below+"├─ ", below+"│  ")...)
	}
	if b.More != "" {
		rows = append(rows, Row{Lead: below + "└─ ", Text: b.More + "; --all lists them", Style: Faint})
	}
	return rows
}
