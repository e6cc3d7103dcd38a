package render

import (
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query"
)

// Diff prints what differs between two versions.
func (p *Printer) Diff(d *query.Diff) {
	var from string
	if d.From != nil {
		from = d.From.Version + "  " + headline(*d.From)
	}
	p.Fields(Field{Label: "from", Text: from}, Field{Label: "to", Text: words.Join(" ", d.ToStack, d.To.Version) + "  " + headline(d.To)})
	p.Break()
	p.Block(p.configRows(d.Config, ""))
	p.Break()
	var rows []Row
	// Real changes come first, so that a refresh's noise does not bury them.
	for _, respelled := range []bool{false, true} {
		for _, r := range d.Resources {
			if (r.Action == query.Respelled) == respelled {
				rows = append(rows, p.resourceRows(r, true)...)
			}
		}
	}
	if p.Block(rows); len(rows) == 0 {
		p.Line(Plain, p.within("No resource differs"))
	}
	if d.Reencrypted > 0 {
		p.Break()
		p.Line(Faint, "Secrets of "+words.Count(d.Reencrypted, "other resource")+" have new ciphertext. "+
			"Whether they changed shows after hist ingest --decrypt.")
	}
}

var actionSigns = map[query.Action]struct {
	sign  string
	style Style
}{
	query.Created: {"+", Green}, query.Deleted: {"-", Red}, query.Replaced: {"±", Yellow}, query.Changed: {"~", Bold},
	query.Renamed: {"→", Bold}, query.Respelled: {"≈", Plain}, query.Touched: {"·", Plain},
}

// mostChanges is how many lines a resource gets before the rest is folded.
const mostChanges = 12

func (p *Printer) resourceRows(r query.ResourceDiff, named bool) []Row {
	what := string(r.Action)
	switch {
	case r.OldCopy && r.Action == query.Created:
		what = "an old copy now awaits deletion"
	case r.OldCopy && r.Action == query.Deleted:
		what = "old copy gone"
	case r.Action == query.Deleted && r.Note != "":
		what = "gone"
	case r.OldCopy:
		what = "old copy " + what
	case r.Action == query.Touched:
		what = "written, with no readable change"
	}
	if r.ID != "" && (r.Action == query.Created || r.Action == query.Deleted) {
		what += ", id " + r.ID
	}
	head := Row{Lead: "  ", Text: what, Style: actionSigns[r.Action].style}
	if named {
		head.Lead, head.Text = actionSigns[r.Action].sign+" ", r.URN.Short()+"  "+what
	}
	rows := []Row{head}
	add := func(style Style, text string) {
		if text != "" {
			rows = append(rows, Row{Lead: "    ", Text: text, Style: style})
		}
	}
	add(Faint, r.Note)
	if r.RenamedFrom != "" {
		add(Plain, renaming(r.RenamedFrom, r.URN))
	}
	changes := r.Changes
	if !p.All {
		changes = Telling(changes)
	}
	for i, c := range changes {
		switch {
		case i == mostChanges && !p.All && len(changes) > i+1:
			add(Faint, "and "+words.Count(len(changes)-i, "more change")+"; --all lists them")
			return rows
		case len(c.Cosmetic) > 0 || c.Unknown:
			add(Faint, p.change(c, 4))
		default:
			add(Plain, p.change(c, 4))
		}
	}
	return rows
}

// Telling leaves out the changes that only repeat others, and puts the real ones first.
func Telling(changes []query.Change) []query.Change {
	changes = slices.DeleteFunc(slices.Clone(changes), func(c query.Change) bool {
		return c.EchoesInput || c.Unknown && c.Side == "outputs" || c.Side == "options" && state.Within(c.Path, "propertyDependencies")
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

// change puts a change on a line of which indent columns are taken.
func (p *Printer) change(c query.Change, indent int) string {
	name, remark := c.Path, ""
	switch c.Side {
	case "outputs":
		name = "output " + name
	case "options":
		if name != "id" {
			name = "option " + name
		}
	}
	switch {
	case c.Unknown && c.Side == "config":
		return name + "  [secret] was set again"
	case c.Unknown:
		return name + "  [secret] may have changed"
	case len(c.Cosmetic) > 0:
		remark = "  (cosmetic: " + strings.Join(c.Cosmetic, ", ") + ")"
	case c.Old.String() == c.New.String():
		return name + "  " + c.New.String() + " changed"
	}
	room := p.Width - indent - width(name) - width(remark) - 2
	if room < 36 { // the values get a line of their own
		room = p.Width - indent
	}
	if p.All {
		room = 2 * p.Width
	}
	// Two spellings that are both cut short show nothing.
	if remark != "" && !p.All && width(c.Old.String()+" → "+c.New.String()) > room {
		return name + remark
	}
	return name + "  " + query.Contrast(c.Old, c.New, room) + remark
}
