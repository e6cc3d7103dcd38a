package render

import (
	"github.com/stackhist/hist/cmd/internal/layout"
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
	p.differences(d)
}

func (p *Printer) differences(d *query.Diff) {
	p.Fields(Field{Label: "secrets", Text: d.KeyChange})
	p.Break()
	p.Block(p.configRows(d.Config, ""))
	p.Break()
	var rows []Row
	var folded []string
	// Real changes come first, so that a refresh's noise does not bury them.
	for _, respelled := range []bool{false, true} {
		for _, r := range d.Resources {
			switch {
			case (r.Action == query.Respelled) != respelled:
			case layout.OnlyBookkeeping(r) && !p.All:
				folded = append(folded, r.URN.Short())
			default:
				rows = append(rows, p.resourceRows(r, true)...)
			}
		}
	}
	if p.Block(rows); len(rows)+len(folded) == 0 {
		p.Line(Plain, p.within("No resource differs"))
	}
	if len(folded) > 0 {
		p.Break()
		p.Line(Faint, "Only the provider's bookkeeping changed in "+words.List(folded, 3)+"; --all shows it.")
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

// action says what happened to a resource.
func (p *Printer) action(r query.ResourceDiff) string {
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
	case r.Action == query.Respelled:
		what = "format only"
	case r.Action == query.Touched:
		what = "written, with no readable change"
	case layout.OnlyBookkeeping(r) && !p.All:
		what = "only the provider's bookkeeping changed"
	}
	if r.ID != "" && (r.Action == query.Created || r.Action == query.Deleted) {
		what += ", id " + r.ID
	}
	return what
}

func (p *Printer) resourceRows(r query.ResourceDiff, named bool) []Row {
	what := p.action(r)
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
		changes = layout.Telling(changes)
	}
	for i, c := range changes {
		switch {
		case i == mostChanges && !p.All && len(changes) > i+1:
			add(Faint, "and "+words.Count(len(changes)-i, "more change")+"; --all lists them")
			return rows
		case len(c.Cosmetic) > 0 || c.Unknown:
			add(Faint, p.change(c, 4))
		default:
			rows = append(rows, p.changeRows(c, Row{Lead: "    "})...)
		}
	}
	return rows
}
