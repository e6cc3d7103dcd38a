package render

import (
	"slices"
	"strconv"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query"
)

// Causes returns the findings that stand for themselves: those that follow from no other, or only
// from one that matters less.
func Causes(d *query.Diagnosis) []query.Entry {
	entries := d.Entries()
	byID := map[string]*query.Finding{}
	for _, e := range entries {
		byID[e.ID] = e.Finding
	}
	return slices.DeleteFunc(entries, func(e query.Entry) bool {
		cause := byID[e.EchoOf]
		return cause != nil && (cause.Open || !e.Open) && (cause.Severity == query.Critical || e.Severity != query.Critical)
	})
}

func splitOpen(entries []query.Entry) (open, over []query.Entry) {
	at := slices.IndexFunc(entries, func(e query.Entry) bool { return !e.Open })
	if at < 0 {
		return entries, nil
	}
	return entries[:at], entries[at:]
}

// splitHarmless divides open findings, worst first, into those that need attention and the rest.
func splitHarmless(open []query.Entry) (urgent, harmless []query.Entry) {
	count := lists.Count(open, func(e query.Entry) bool { return e.Severity != query.Info })
	return open[:count], open[count:]
}

// ByKind groups findings by kind, in the order given.
func ByKind(entries []query.Entry) [][]query.Entry {
	return lists.Group(entries, func(e query.Entry) string { return e.Kind })
}

// Census counts findings by kind, in the order given.
func Census(entries []query.Entry) string {
	counts := lists.Map(ByKind(entries), func(group []query.Entry) string {
		kind := query.WordsFor(group[0].Kind)
		return words.Count(len(group), kind.One, kind.Many)
	})
	return words.List(counts, len(counts))
}

// NewestMissing is the verdict in place of a healthy one, where hist could not see how things stand.
const NewestMissing = "The newest state could not be read, so the stack may have faults that do not show."

// Doctor prints what is open whole, worst first, and then a line for each thing that is over.
func (p *Printer) Doctor(stack index.Stack, d *query.Diagnosis) {
	open, over := splitOpen(Causes(d))
	if len(open)+len(over) == 0 && !p.Markdown && !d.NewestMissing {
		p.Line(Plain, title(stack)+". "+p.within("No fault found"))
		p.Notes(d.Notes)
		return
	}
	p.Title(stack)
	urgent, harmless := splitHarmless(open)
	switch {
	case d.NewestMissing:
		p.Line(Yellow, NewestMissing)
	case len(urgent) == 0:
		p.Line(Green, p.within("Nothing needs attention"))
	}
	if len(urgent) > 1 {
		p.Line(Bold, p.within("Open: "+Census(urgent)))
	}
	p.Findings(d, urgent)
	if p.All {
		p.Findings(d, harmless)
		p.Findings(d, over)
	} else {
		p.harmless(harmless)
		p.past(over, d.Untraced)
	}
	if len(harmless)+len(over) > 0 && !p.All {
		p.Fields(Field{Label: "in full", Command: p.Command("doctor", "--offline", "--all")})
	}
	p.Notes(d.Notes)
}

// Findings prints some of a diagnosis's findings whole. Like ones of one version share a paragraph.
func (p *Printer) Findings(d *query.Diagnosis, entries []query.Entry) {
	type likeness struct {
		kind, version, advice string
		severity              query.Severity
	}
	access := map[string]bool{}
	for _, drift := range d.Drift {
		access[drift.ID] = drift.Access
	}
	groups := lists.Group(entries, func(e query.Entry) likeness {
		switch {
		case e.Kind == "flapping":
			return likeness{kind: e.Kind}
		case e.Kind == "refs", e.Kind == "cascades", e.Kind == "hazards", access[e.ID]: // each stands alone
			return likeness{kind: e.Kind, advice: e.ID}
		}
		return likeness{e.Kind, e.Version, e.Next[0].Text, e.Severity}
	})
	told := map[string]int{}
	var rest []query.Entry
	for _, group := range groups {
		told[group[0].Kind]++
		if told[group[0].Kind] > mostInFull && !access[group[0].ID] && !p.All {
			rest = append(rest, group...)
		} else {
			p.group(d, group)
		}
	}
	if len(rest) > 0 {
		p.Heading(Plain, "", "Also open: "+Census(rest))
		p.briefly(rest, 2*mostPast)
	}
}

func (p *Printer) group(d *query.Diagnosis, group []query.Entry) {
	first := group[0]
	switch {
	case first.Kind == "refs":
		p.ref(lists.Find(d.Refs, func(ref *query.Ref) bool { return ref.ID == first.ID }))
	case first.Kind == "cascades":
		p.Cascade(lists.Find(d.Cascades, func(c *query.Cascade) bool { return c.ID == first.ID }))
	case first.Kind == "flapping" && len(group) > 1:
		ids := map[string]bool{}
		for _, e := range group {
			ids[e.ID] = true
		}
		flaps := lists.Where(d.Flapping, func(f *query.Flap) bool { return ids[f.ID] })
		what := " keep changing with nobody meaning them to"
		if !first.Open {
			what = " used to flap"
		}
		p.Heading(styleOf(first.Finding), Tag(first.Kind, first.Finding), words.Count(len(flaps), "input")+what)
		p.flapTable(flaps, mostInFull)
		p.Fields(Field{"next", "See the evidence and the remedy for each cause.", p.Command("flapping")})
	default:
		p.Finding(first.Kind, first.Finding, p.likewise(group[1:])...)
	}
}

// mostAlike is how many lines a finding gives to those like it.
const mostAlike = 5

func (p *Printer) likewise(others []query.Entry) []Field {
	fields := lists.Map(others, func(e query.Entry) Field { return Field{Label: "likewise", Text: e.Summary} })
	if p.All || len(fields) <= mostAlike {
		return fields
	}
	shown := fields[:mostAlike-1]
	return append(shown, Field{Label: "likewise", Text: "and " + strconv.Itoa(len(fields)-len(shown)) + " more; --all lists them"})
}

// mostPast is how many findings that are over, or harmless, get a line.
const mostPast = 8

// harmless names the resources with harmless flaps, and gives each other finding a line.
func (p *Printer) harmless(entries []query.Entry) {
	isFlap := func(e query.Entry) bool { return e.Kind == "flapping" }
	if flaps := lists.Where(entries, isFlap); len(flaps) > 0 {
		names := lists.Distinct(lists.Map(flaps, func(e query.Entry) string { return e.URN.Short() }))
		p.Heading(Plain, "", "Harmless: "+Census(flaps))
		p.Fields(Field{Label: "flaps on", Text: words.List(names, 3)})
	}
	// A replacement that was meant is no fault, but nothing shows that it did no harm.
	if others := slices.DeleteFunc(slices.Clone(entries), isFlap); len(others) > 0 {
		p.Heading(Plain, "", "For the record: "+Census(others))
		p.briefly(others, mostPast)
	}
}

func (p *Printer) past(over []query.Entry, untraced int) {
	if len(over) == 0 {
		return
	}
	census := Census(over)
	if untraced > 0 {
		census += ", and " + words.Count(untraced, "older replacement")
	}
	p.Heading(Plain, "", "Over: "+census)
	over = slices.Clone(over)
	slices.SortStableFunc(over, func(a, b query.Entry) int { return a.Age - b.Age })
	p.briefly(over, mostPast)
}

func (p *Printer) briefly(entries []query.Entry, limit int) {
	var rows [][]string
	for _, e := range lists.Head(entries, limit) {
		rows = append(rows, []string{e.Version, Tag(e.Kind, e.Finding), e.Summary})
	}
	p.Table([]Column{{Title: "VER"}, {Title: "KIND"}, {Title: "WHAT", Fit: Wrap, Least: 30}}, rows)
	if len(entries) > limit {
		p.Line(Faint, "and "+strconv.Itoa(len(entries)-limit)+" more")
	}
}
