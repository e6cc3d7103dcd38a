package render

import (
	"cmp"
	"slices"

	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query"
)

// Tag returns the word that heads a finding of a kind.
func Tag(kind string, f *query.Finding) string {
	if f.Open {
		return query.WordsFor(kind).Open
	}
	return query.WordsFor(kind).Resolved
}

func styleOf(f *query.Finding) Style {
	return map[query.Severity]Style{query.Critical: Red, query.Warning: Yellow, query.Info: Green}[f.Severity]
}

// Finding prints a finding whole, with more fields between its evidence and what to do next.
func (p *Printer) Finding(kind string, f *query.Finding, more ...Field) {
	p.Heading(styleOf(f), Tag(kind, f), f.Summary)
	p.evidence(f, more...)
}

func (p *Printer) evidence(f *query.Finding, more ...Field) {
	var fields []Field
	for _, evidence := range f.Evidence {
		fields = append(fields, Field{Label: evidence.Label, Text: evidence.Text})
	}
	p.Fields(slices.Concat(fields, more, steps(f))...)
}

func steps(f *query.Finding) []Field {
	var fields []Field
	for _, step := range f.Next {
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
			p.ref(ref)
		}
	}
}

func (p *Printer) ref(ref *query.Ref) {
	var more []Field
	if p.All {
		for _, urn := range ref.Referrers {
			more = append(more, Field{Label: "referrer", Text: string(urn)})
		}
	}
	p.Finding("refs", &ref.Finding, append(more, Field{Label: "target", Text: ref.Target})...)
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
		p.Line(Plain, p.within("No drift in "+words.Count(ledger.Refreshes, "refresh", "refreshes")))
	}
	own := lists.Where(ledger.Drift, func(d *query.Drift) bool { return d.EchoOf == "" || p.All })
	var rows [][]string
	for _, d := range own {
		rows = append(rows, []string{d.URN.Short(), cmp.Or(d.Path, "(all of it)"), seenAt(d), outcomeOf(d), d.What})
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
		p.Finding("vanished", &vanished.Finding)
	}
	for i, d := range own {
		if i < mostInFull && (d.Open || len(rows) <= mostInFull) || d.Open && d.Access || p.All {
			p.Finding("drift", &d.Finding)
		}
	}
	if len(ledger.Ignored) > 0 {
		p.Heading(Plain, "", "Changed by a refresh, but not drift")
		rows = nil
		for _, ignored := range ledger.Ignored {
			rows = append(rows, []string{ignored.URN.Short(), cmp.Or(ignored.Path, "(all of it)"), ignored.DetectedAt, ignored.Reason})
		}
		p.Table([]Column{
			{Title: "RESOURCE", Groups: true},
			{Title: "PROPERTY", Least: 20},
			{Title: "SEEN"},
			{Title: "WHY NOT", Fit: Wrap, Least: 32},
		}, rows)
	}
	p.Notes(ledger.Notes)
}
