package report

import (
	"slices"
	"strings"

	"github.com/stackhist/hist/cmd/internal/render"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query"
)

// group holds the findings of one kind that need attention, or are harmless, or are over.
type group struct {
	Kind, Tag, Tone, Title string
	Findings               []*finding
	// Folded is set where the findings stand behind one line, and Expanded if that starts out open.
	Folded, Expanded bool
	// Omitted counts those that are left out.
	Omitted int
}

type finding struct {
	ID, Tag, Tone, Summary, Version string
	Evidence                        []query.Evidence
	Next                            []query.Step
	Tree                            *branch
	// Path is the property that flaps or drifted.
	Path string
	// Access and Unmanaged are those of a drift.
	Access, Unmanaged bool
	// Listed are the findings that only follow from this one, and Omitted counts more of them. Anchors
	// has the ids of those without a line, which includes all that Tree shows.
	Listed          []echo
	Omitted         int
	Anchors         []string
	Expanded, Drawn bool
}

type echo struct{ ID, Summary string }

const (
	// mostUnfolded is how many findings of a kind stand on lines of their own.
	mostUnfolded = 3
	// mostExpanded is how many open findings start out with their evidence in view.
	mostExpanded = 2
	// A group lists its first findings: so many that need attention, or so many others. Unless they
	// are critical, it also stops once they have brought mostEchoes with them.
	mostUrgent, mostQuiet = 1000, 200
	mostEchoes            = 5000
	// mostListed is how many echoes of one finding get a line.
	mostListed = 50
)

func tone(f *query.Finding) string {
	if !f.Open {
		return "over"
	}
	return string(f.Severity)
}

func isUrgent(e query.Entry) bool { return e.Open && e.Severity != query.Info }

func (p *page) setFindings(t text, d *query.Diagnosis) {
	causes := render.Causes(d)
	urgent := lists.Where(causes, isUrgent)
	harmless := lists.Where(causes, func(e query.Entry) bool { return e.Open && !isUrgent(e) })
	over := lists.Where(causes, func(e query.Entry) bool { return !e.Open })
	l := lister{t, echoesOf(d.Entries(), causes), map[string]*finding{}}
	p.Open, p.Harmless, p.Over = l.groups(urgent, mostUrgent), l.groups(harmless, mostQuiet), l.groups(over, mostQuiet)
	l.addParticulars(d)
	expandWorst(p.Open)

	switch {
	case len(urgent) > 0:
		p.Verdict, p.Tone = "Open: "+render.Census(urgent)+".", tone(urgent[0].Finding)
		if d.NewestMissing {
			p.Caution = render.NewestMissing
		}
	case d.NewestMissing:
		p.Verdict, p.Tone = render.NewestMissing, string(query.Warning)
	case p.Narrowed != "":
		p.Verdict, p.Tone = "Nothing in this part of the history needs attention.", "well"
	case len(causes) > 0:
		p.Verdict, p.Tone = "Nothing needs attention.", "well"
	default:
		p.Verdict, p.Tone = "No fault found.", "well"
	}
}

// echoesOf files each other finding under the id of the cause that it leads back to.
func echoesOf(entries, causes []query.Entry) map[string][]query.Entry {
	follows := map[string]string{}
	for _, e := range entries {
		follows[e.ID] = e.EchoOf
	}
	for _, e := range causes {
		delete(follows, e.ID)
	}
	echoes := map[string][]query.Entry{}
	for _, e := range entries {
		id := e.ID
		for steps := 0; follows[id] != "" && steps < len(entries); steps++ {
			id = follows[id]
		}
		if id != e.ID {
			echoes[id] = append(echoes[id], e)
		}
	}
	return echoes
}

// lister words the findings that a page has room for, and keeps them by id.
type lister struct {
	text
	echoes map[string][]query.Entry
	listed map[string]*finding
}

func (l lister) groups(entries []query.Entry, limit int) []group {
	return lists.Map(render.ByKind(entries), func(members []query.Entry) group { return l.group(members, limit) })
}

func (l lister) group(members []query.Entry, limit int) group {
	if !members[0].Open {
		slices.SortStableFunc(members, func(a, b query.Entry) int { return a.Age - b.Age })
	}
	g := group{Kind: members[0].Kind, Folded: len(members) > mostUnfolded}
	echoes := 0
	for _, e := range lists.Head(members, limit) {
		if g.Folded && echoes > mostEchoes && e.Severity != query.Critical {
			break
		}
		l.listed[e.ID] = l.finding(e, l.echoes[e.ID])
		g.Findings = append(g.Findings, l.listed[e.ID])
		echoes += len(l.echoes[e.ID])
	}
	first := g.Findings[0]
	g.Tag, g.Tone, g.Title, g.Omitted = first.Tag, first.Tone, first.Summary, len(members)-len(g.Findings)
	if len(members) > 1 {
		g.Title = words.Join(", on ", render.Census(members), l.clean(subjects(members)))
	}
	return g
}

// addParticulars adds what only some kinds of finding have.
func (l lister) addParticulars(d *query.Diagnosis) {
	for _, c := range d.Cascades {
		if f := l.listed[c.ID]; f != nil {
			f.Tree = new(l.branch(c.Root))
		}
	}
	for _, flap := range d.Flapping {
		if f := l.listed[flap.ID]; f != nil {
			f.Path = l.clean(flap.Path)
		}
	}
	for _, drift := range d.Drift {
		if f := l.listed[drift.ID]; f != nil {
			f.Path, f.Access, f.Unmanaged = l.clean(drift.Path), drift.Access, drift.Unmanaged
		}
	}
}

func (t text) finding(e query.Entry, echoes []query.Entry) *finding {
	f := &finding{
		ID: e.ID, Tag: render.Tag(e.Kind, e.Finding), Tone: tone(e.Finding), Summary: t.clean(e.Summary), Version: t.clean(e.Version),
	}
	last := ""
	for _, item := range e.Evidence {
		shown := query.Evidence{Text: t.clean(item.Text)}
		if item.Label != last {
			shown.Label, last = t.clean(item.Label), item.Label
		}
		f.Evidence = append(f.Evidence, shown)
	}
	for _, step := range e.Next {
		f.Next = append(f.Next, query.Step{Text: t.clean(step.Text), Command: t.whole(step.Command)})
	}
	for _, follower := range echoes {
		switch {
		case e.Kind == "cascades" && follower.Kind == "replacements":
			f.Anchors = append(f.Anchors, follower.ID)
		case len(f.Listed) == mostListed:
			f.Anchors, f.Omitted = append(f.Anchors, follower.ID), f.Omitted+1
		default:
			f.Listed = append(f.Listed, echo{follower.ID, t.clean(follower.Summary)})
		}
	}
	return f
}

// leftOut counts the findings that found no room, and the replacements that were not even traced.
func leftOut(groups []group, untraced int) string {
	omitted := 0
	for _, g := range groups {
		omitted += g.Omitted
	}
	var counts []string
	if omitted > 0 {
		counts = append(counts, words.Count(omitted, "finding"))
	}
	if untraced > 0 {
		counts = append(counts, "the causes of "+words.Count(untraced, "older replacement"))
	}
	return strings.Join(counts, " and ")
}

// subjects names the first few resources that findings are about.
func subjects(entries []query.Entry) string {
	var names []string
	seen := map[query.URN]bool{"": true}
	for _, e := range entries {
		if !seen[e.URN] {
			names, seen[e.URN] = append(names, e.URN.Short()), true
		}
	}
	return words.List(names, 3)
}

// expandWorst shows the evidence of the first findings, and unfolds each group that holds a grave one.
func expandWorst(open []group) {
	isGrave := func(f *finding) bool { return f.Access || f.Tone == string(query.Critical) }
	for i := range open {
		g := &open[i]
		g.Expanded = i == 0 || slices.ContainsFunc(g.Findings, isGrave)
		g.Findings[0].Expanded = i < mostExpanded && (g.Expanded || !g.Folded)
	}
}
