package render

import (
	"slices"

	"github.com/stackhist/hist/cmd/internal/layout"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query"
)

// leastRoomForValues is the width below which two values get a line of their own.
const leastRoomForValues = 36

func (p *Printer) configRows(changes []query.Change, lead string) []Row {
	var rows []Row
	for _, c := range changes {
		rows = append(rows, Row{Lead: lead, Text: p.change(c, len(lead))})
	}
	return rows
}

// changeRows is change with a row for each statement of a policy, or other place within a string, that differs.
func (p *Printer) changeRows(c query.Change, row Row) []Row {
	statements := c.Statements()
	row.Text = layout.Name(c)
	if len(statements) > 0 {
		c.Inside = c.BesideStatements()
	}
	if len(c.Inside) == 0 && (len(statements) == 0 || !c.IsPolicy()) {
		row.Text = p.change(c, width(row.Lead))
	}
	return slices.Concat([]Row{row}, p.statementRows(statements, row), p.insideRows(c.Inside, row))
}

// statementRows are indented under a row.
func (p *Printer) statementRows(statements []query.Statement, under Row) []Row {
	var rows []Row
	lead := under.Lead + "  "
	for _, s := range statements {
		rows = append(rows, Row{Lead: lead, Hang: under.Lead, Text: s.Name + " " + s.Sentence, Style: under.Style})
		for _, line := range layout.StatementLines(s, p.All) {
			style := map[string]Style{"+": Green, "-": Red, "": Faint}[line.Sign]
			rows = append(rows, Row{Lead: lead + "  " + pad(line.Sign, 2), Hang: under.Lead, Text: line.Text, Style: style})
		}
	}
	return rows
}

func formatRemark(labels []string) string {
	if len(labels) == 0 {
		return ""
	}
	return "  (" + layout.FormatOnly(labels) + ")"
}

// insideRows are indented under a row, whose style they take.
func (p *Printer) insideRows(inside []query.Inner, row Row) []Row {
	var rows []Row
	row.Lead, row.Hang = row.Lead+"  ", row.Lead
	for i, inner := range inside {
		if i == mostChanges && !p.All && len(inside) > i+1 {
			row.Text, row.Style = "and "+words.Count(len(inside)-i, "more place")+"; --all lists them", Faint
			return append(rows, row)
		}
		room := max(p.Width-width(row.Lead)-width(inner.Place)-2, p.Width*3/4)
		if p.All {
			room = 4 * p.Width
		}
		row.Text = inner.Place + "  " + inner.Gist(room)
		rows = append(rows, row)
	}
	return rows
}

// change puts a change on a line of which indent columns are taken.
func (p *Printer) change(c query.Change, indent int) string {
	name, remark := layout.Name(c), ""
	switch {
	case c.Secrecy != "":
		return name + "  " + c.Doubt()
	case c.Unknown && c.Side == "config":
		return name + "  [secret] was set again"
	case c.Unknown:
		return name + "  [secret] may have changed"
	case len(c.Cosmetic) > 0:
		remark = formatRemark(c.Cosmetic)
	case len(c.Inside) > 0:
		if len(c.Inside) > 1 {
			remark = ", and " + words.Count(len(c.Inside)-1, "more place")
		}
		name, c.Path, c.Old, c.New = name+" at "+c.Inner, c.Inner, c.Inside[0].Old, c.Inside[0].New
	case c.Old.Equal(c.New):
		return name + "  " + c.New.Short(p.Width) + " changed"
	}
	room := p.Width - indent - width(name) - width(remark) - 2
	if room < leastRoomForValues {
		room = p.Width - indent
	}
	if p.All {
		room = 2 * p.Width
	}
	// Two spellings that are both cut short show nothing, and two orders would read as members gained and lost.
	if len(c.Cosmetic) > 0 && (!p.All || slices.Contains(c.Cosmetic, "order")) && width(c.Old.Short(room)+" → "+c.New.Short(room)) > room {
		return name + remark
	}
	return name + "  " + c.Gist(room) + remark
}
