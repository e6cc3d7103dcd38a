package render

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stackhist/hist/cmd/internal/layout"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query"
)

func styleOf(f *query.Finding) Style { return statusStyles[string(f.Severity)] }

// finding prints a finding of a kind in full.
func (p *Printer) finding(kind string, found query.AnyFinding) {
	rows, fields := p.particulars(found)
	p.inFull(kind, found.Common(), rows, fields)
}

func (p *Printer) inFull(kind string, f *query.Finding, rows []Row, fields []Field) {
	p.Heading(styleOf(f), layout.Tag(kind, f), f.Summary)
	p.Block(rows)
	p.Fields(slices.Concat(fields, p.steps(f))...)
}

// particulars returns what stands between a finding's summary and its advice: a drawing, if its kind has
// one, and its evidence.
func (p *Printer) particulars(found query.AnyFinding) (rows []Row, fields []Field) {
	fields = evidenceOf(found.Common())
	switch f := found.(type) {
	case *query.Cascade:
		rows = p.tree(f.Root, "  ", "  ")
	case *query.Drift:
		rows = p.statementRows(query.Change{Old: f.Old, New: f.New}.Statements(), Row{Lead: pad("", labelWidth+gutter)})
		if len(rows) > 0 {
			rows[0].Lead = pad("  policy", labelWidth+2*gutter)
			fields = slices.DeleteFunc(fields, func(f Field) bool { return f.Label == "access" }) // each statement says it
		}
	case *query.Ref:
		if p.All {
			fields = append(fields, lists.Map(f.Referrers, func(urn query.URN) Field { return Field{Label: "referrer", Text: string(urn)} })...)
		}
		fields = append(fields, Field{Label: "target", Text: f.Target})
	}
	return rows, fields
}

func evidenceOf(f *query.Finding) []Field {
	return lists.Map(f.Evidence, func(e query.Evidence) Field { return Field{Label: e.Label, Text: e.Text} })
}

// evidence prints a finding's evidence, some more fields, and what to do next.
func (p *Printer) evidence(f *query.Finding, more ...Field) {
	p.Fields(slices.Concat(evidenceOf(f), more, p.steps(f))...)
}

// steps leaves out the advice on getting more evidence that the answer has already given. It is the same for
// every finding, and never a finding's first step.
func (p *Printer) steps(f *query.Finding) []Field {
	var fields []Field
	for i, step := range f.Next {
		isAboutEvidence := i > 0 && step.Remedy == "" && (strings.Contains(step.Text, "hist record") || strings.HasPrefix(step.Command, "hist ingest"))
		if isAboutEvidence && slices.Contains(p.said, step) {
			continue
		}
		if isAboutEvidence {
			p.said = append(slices.Clip(p.said), step)
		}
		fields = append(fields, Field{"next", step.Text, step.Command})
	}
	return fields
}

// Notes prints what the history cannot show.
func (p *Printer) Notes(notes []string) {
	for _, note := range notes {
		p.Break()
		p.Line(Faint, note)
	}
}

// Refs prints broken references.
func (p *Printer) Refs(refs []*query.Ref) {
	if len(refs) == 0 {
		p.Line(Plain, p.within("No reference is or was broken"))
	}
	for _, ref := range refs {
		if !slices.ContainsFunc(refs, func(other *query.Ref) bool { return other.ID == ref.EchoOf }) {
			p.finding("refs", ref)
		}
	}
}

// mostInFull is how many findings of one kind are printed whole before the rest get a line each.
const mostInFull = 3

func seenAt(d *query.Drift) string {
	if d.SeenBy != nil {
		return "after " + d.DetectedAt
	}
	return d.DetectedAt
}

func outcomeOf(d *query.Drift) string {
	switch {
	case d.SettledBy != nil:
		return string(d.Outcome) + " after " + *d.SettledAt
	case d.SettledAt != nil:
		return string(d.Outcome) + " in " + *d.SettledAt
	case d.Unmanaged:
		return "open, unmanaged"
	}
	return string(d.Outcome)
}

// Drift prints the drift ledger.
func (p *Printer) Drift(ledger *query.Ledger) {
	switch {
	case len(ledger.Drift) > 0:
	case ledger.Refreshes == 0:
		p.Line(Plain, p.within("Only a refresh can see drift, and none is recorded"))
	default:
		p.Line(Plain, p.within(words.Join(", but ", "No drift in "+words.Count(ledger.Refreshes, "refresh", "refreshes"),
			layout.Some(len(ledger.Unexplained), "unexplained change"))))
	}
	own := lists.Where(ledger.Drift, func(d *query.Drift) bool { return d.EchoOf == "" || p.All })
	var rows [][]string
	for _, d := range own {
		rows = append(rows, []string{d.URN.Short(), cmp.Or(d.NamedPath, d.Path, "(all of it)"), seenAt(d), outcomeOf(d), d.What})
	}
	if len(rows) > 1 {
		p.Table([]Column{
			{Title: "RESOURCE", Groups: true},
			{Title: "PROPERTY", Least: 20},
			{Title: "SEEN"},
			{Title: "OUTCOME", Fit: Wrap, Least: 14},
			{Title: "CHANGE", Fit: Wrap, Least: 24},
		}, rows)
	}
	for _, vanished := range ledger.Vanished {
		p.finding("vanished", vanished)
	}
	for i, d := range own {
		if i < mostInFull && (d.Open || len(rows) <= mostInFull) || d.Open && d.Access || p.All {
			p.finding("drift", d)
		}
	}
	p.notDrift("Unexplained: a refresh changed these, and they may or may not be drift", "CHANGE", ledger.Unexplained, func(n query.NotDrift) string {
		return words.Join("; ", p.values(n.Change), n.Reason)
	})
	p.notDrift("Changed by a refresh, but not drift", "WHY NOT", ledger.Ignored, func(n query.NotDrift) string { return n.Reason })
	p.Notes(ledger.Notes)
}

func (p *Printer) notDrift(title, lastColumn string, changes []query.NotDrift, say func(query.NotDrift) string) {
	if len(changes) == 0 {
		return
	}
	p.Heading(Plain, "", title)
	p.Table([]Column{
		{Title: "RESOURCE", Groups: true}, {Title: "PROPERTY", Least: 20}, {Title: "SEEN"}, {Title: lastColumn, Fit: Wrap, Least: 32},
	}, lists.Map(changes, func(n query.NotDrift) []string {
		return []string{n.URN.Short(), cmp.Or(n.Place(), "(all of it)"), n.DetectedAt, say(n)}
	}))
}

// values shows a change without its path, or returns "" if it has no values.
func (p *Printer) values(c query.Change) string {
	switch {
	case c.Old.IsZero() && c.New.IsZero():
		return ""
	case len(c.Inside) > 0:
		return c.Inner + ": " + c.Inside[0].Gist(p.Width/2)
	}
	return c.Gist(p.Width / 2)
}
