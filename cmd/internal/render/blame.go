package render

import (
	"slices"

	"github.com/stackhist/hist/cmd/internal/layout"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query"
)

// Blame prints a resource's properties under the updates that set them, newest first.
func (p *Printer) Blame(b *query.Blame) {
	p.blameHead(b)
	p.blameBody(b)
}

func (p *Printer) blameHead(b *query.Blame) {
	p.Line(Bold, string(b.URN))
	fields := []Field{{Label: "id", Text: b.ID}, {Label: "declared", Text: b.Source}}
	if b.Deleted != nil {
		fields[0].Label = "last id"
		fields = append(fields, Field{Label: "removed in", Text: b.Deleted.Version + "  " + headline(b.Deleted.Update)},
			Field{Label: "removed in", Text: b.Deleted.Note})
	}
	p.Fields(append(fields, Field{Label: "note", Text: b.Note})...)
}

func (p *Printer) blameBody(b *query.Blame) {
	shown := layout.NewestFirst(b.Properties)
	listed := len(shown)
	if !p.All && b.Path == "" {
		shown = slices.DeleteFunc(shown, func(property query.Property) bool { return property.Bookkeeping })
	}
	columns := 0
	for _, property := range shown {
		if size := width(layout.Name(property.Change())); size <= p.Width/2 {
			columns = max(columns, size)
		}
	}
	for start := 0; start < len(shown); {
		end := start + 1
		for end < len(shown) && shown[end].Version == shown[start].Version {
			end++
		}
		p.blameGroup(b, shown[start:end], columns)
		start = end
	}
	p.Break()
	if len(shown) == 0 {
		p.Line(Plain, "It has no property to show.")
	}
	if listed > len(shown) {
		p.Line(Faint, words.Count(listed-len(shown), "output")+" of the provider's bookkeeping left out; --all shows them.")
	}
	if b.Skipped > 0 {
		p.Line(Faint, "Not shown: "+words.Count(b.Skipped, "format-only change")+". Add --all to see every change.")
	}
}

func (p *Printer) blameGroup(b *query.Blame, group []query.Property, columns int) {
	first := group[0]
	p.origin(first.Update)
	var rows []Row
	note := func(text string) {
		if text != "" && !slices.ContainsFunc(rows, func(row Row) bool { return row.Text == text }) {
			rows = append(rows, Row{Lead: "    ", Text: text, Style: Faint})
		}
	}
	switch {
	case first.AfterGap:
	case first.RanProgram():
		source := first.Source
		if source == b.Source {
			source = ""
		}
		note(words.Join("  ", source, first.CIRun, first.URL))
		note(words.After("pull request ", first.PullRequest))
	default:
		note("as read from the cloud")
	}
	for _, row := range p.configRows(first.Config, "    ") {
		note(row.Text)
	}
	for _, property := range group {
		rows = append(rows, p.propertyRows(b, property, columns)...)
		if property.Note != first.Note || len(group) == 1 {
			note(property.Note)
		}
	}
	note(first.Note)
	p.Block(append(rows, lastSetRows(group)...))
}

// propertyRows show a value or, in the history of a string, what changed within it.
func (p *Printer) propertyRows(b *query.Blame, property query.Property, columns int) []Row {
	row := Row{Lead: "    ", Text: pad(layout.Name(property.Change()), columns)}
	remark := formatRemark(property.Cosmetic)
	// In a policy's history, the first version has all its statements and each later one those that changed.
	c, showsChange := property.Change(), len(property.Inside) > 0 || b.Path != "" && !property.Removed
	if showsChange && !p.All && len(c.Statements()) > 0 && c.IsPolicy() {
		return slices.Concat([]Row{row}, p.statementRows(c.Statements(), row), p.insideRows(c.BesideStatements(), row))
	}
	switch {
	case property.Removed:
		row.Text += "  (removed)"
	case b.Path == "":
		row.Text += "  " + property.Value.Short(max(p.Width-6-width(row.Text)-width(remark), 24))
	case p.All:
		row.Text += "  " + property.Value.String()
	case len(property.Inside) == 0:
		row.Text += "  " + property.Value.Short(4*p.Width)
	}
	row.Text += remark
	return append([]Row{row}, p.insideRows(property.Inside, row)...)
}

// lastSetRows name the updates that had last set the values which a refresh read.
func lastSetRows(group []query.Property) []Row {
	var rows []Row
	read := lists.Where(group, func(property query.Property) bool { return property.LastSet != nil })
	for _, same := range lists.Group(read, func(property query.Property) string { return property.LastSet.Version }) {
		set, paths := same[0].LastSet, lists.Distinct(lists.Map(same, func(property query.Property) string { return property.Change().Place() }))
		origin := headline(*set)
		if set.AfterGap {
			origin = orEarlier
		}
		rows = append(rows, Row{Lead: "    ", Text: words.List(paths, 2) + " last set in " + set.Version + "  " + origin, Style: Faint})
	}
	return rows
}
