package render

import (
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query"
)

// leastRoomForValues is the width below which two values get a line of their own.
const leastRoomForValues = 36

// Telling leaves out the changes that only repeat others or keep the provider's books, and puts the
// real ones first.
func Telling(changes []query.Change) []query.Change {
	changes = slices.DeleteFunc(slices.Clone(changes), func(c query.Change) bool {
		return c.EchoesInput || c.Bookkeeping || c.Unknown && c.Side == "outputs" || c.Side == "options" && state.Within(c.Path, "propertyDependencies")
	})
	doubt := func(c query.Change) int {
		if c.Unknown {
			return 2
		}
		return min(len(c.Cosmetic), 1)
	}
	slices.SortStableFunc(changes, func(a, b query.Change) int { return doubt(a) - doubt(b) })
	return changes
}

func (p *Printer) configRows(changes []query.Change, lead string) []Row {
	var rows []Row
	for _, c := range changes {
		rows = append(rows, Row{Lead: lead, Text: "config " + p.change(c, len(lead)+7)})
	}
	return rows
}

func changeName(c query.Change) string {
	switch {
	case c.Side == "outputs":
		return "output " + c.Path
	case c.Side == "options" && c.Path != "id":
		return "option " + c.Path
	}
	return c.Path
}

// changeRows is change with a row for each place that differs within a string.
func (p *Printer) changeRows(c query.Change, row Row) []Row {
	if len(c.Inside) == 0 {
		row.Text = p.change(c, width(row.Lead))
		return []Row{row}
	}
	row.Text = changeName(c)
	return append([]Row{row}, p.insideRows(c.Inside, row)...)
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
	name, remark := changeName(c), ""
	switch {
	case c.Unknown && c.Side == "config":
		return name + "  [secret] was set again"
	case c.Unknown:
		return name + "  [secret] may have changed"
	case len(c.Cosmetic) > 0:
		remark = "  (cosmetic: " + strings.Join(c.Cosmetic, ", ") + ")"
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
