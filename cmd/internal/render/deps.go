package render

import (
	"maps"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query"
)

// Deps prints each stack that is read, as a tree of its outputs and their readers.
func (p *Printer) Deps(edges []query.Edge) {
	if len(edges) == 0 {
		p.Line(Plain, p.within("No indexed stack reads another"))
	}
	edges = slices.Clone(edges)
	slices.SortStableFunc(edges, func(a, b query.Edge) int { return strings.Compare(a.To, b.To) })
	for _, readers := range lists.Group(edges, func(e query.Edge) string { return e.To }) {
		head := Row{Text: readers[0].To, Style: Bold}
		if !readers[0].Indexed {
			head.Text += "  (not indexed, so stale reads do not show)"
		}
		p.Break()
		p.Block(append([]Row{head}, p.outputRows(readers)...))
	}
	if stale := lists.Where(edges, func(e query.Edge) bool { return e.Stale }); len(stale) > 0 {
		names := lists.Distinct(lists.Map(stale, func(e query.Edge) string { return e.From }))
		p.Break()
		p.Line(Yellow, "The next update of "+words.List(names, 5)+" takes in values that have changed upstream.")
	}
}

// noOutput stands for the outputs of a reference from which no input visibly takes a value.
const noOutput = "(no output shows in an input)"

func (p *Printer) outputRows(edges []query.Edge) []Row {
	readers := map[string][]Row{}
	for _, e := range edges {
		if len(e.Reads) == 0 {
			readers[noOutput] = append(readers[noOutput], Row{Text: e.From})
		}
		for _, read := range e.Reads {
			readers[read.Output] = append(readers[read.Output], p.readerRow(e.From, read))
		}
	}
	var rows []Row
	for i, output := range slices.Sorted(maps.Keys(readers)) {
		lead, below := branch("", i == len(readers)-1)
		rows = append(rows, Row{Lead: lead, Text: output})
		for j, row := range readers[output] {
			row.Lead, row.Hang = branch(below, j == len(readers[output])-1)
			rows = append(rows, row)
		}
	}
	return rows
}

// branch returns the lead of a tree's node, and that of the lines below it.
func branch(above string, last bool) (lead, below string) {
	if last {
		return above + "└─ ", above + "   "
	}
	return above + "├─ ", above + "│  "
}

func (p *Printer) readerRow(stack string, read query.OutputRead) Row {
	limit := 2
	if p.All {
		limit = len(read.Readers)
	}
	row := Row{Text: stack + "  " + words.List(lists.Map(read.Readers, query.URN.Short), limit)}
	if remarks := remarksOn(read); remarks != "" {
		row.Text += "  (" + remarks + ")"
	}
	if read.Stale {
		row.Style = Yellow
	}
	return row
}

func remarksOn(read query.OutputRead) string {
	var remarks []string
	if read.Guess {
		remarks = append(remarks, "perhaps")
	}
	if read.Gone {
		remarks = append(remarks, "stale: the output is gone")
	} else if read.Stale {
		remarks = append(remarks, "stale")
	}
	return strings.Join(remarks, "; ")
}
