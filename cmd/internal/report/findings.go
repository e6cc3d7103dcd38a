package report

import (
	"cmp"
	"slices"

	"github.com/stackhist/hist/cmd/internal/layout"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query"
)

// group holds the findings of one kind that need attention, or are harmless, or are resolved.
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
	// Statements are those of a policy that drifted.
	Statements []change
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
	// mostLeaves is how many resources under one other in a cascade get a line.
	mostLeaves = 20
)

func (p *page) setFindings(t text, d *query.Diagnosis) {
	o := layout.Of(d)
	p.Open, p.Harmless, p.Resolved = t.groups(o.Urgent, mostUrgent), t.groups(o.Harmless, mostQuiet), t.groups(o.Resolved, mostQuiet)
	p.Accepted = t.groups(o.Accepted, mostQuiet)
	expandWorst(p.Open)

	switch {
	case len(o.Urgent) > 0:
		p.Verdict, p.Tone = layout.Severities(o.Urgent)+": "+layout.Census(o.Urgent)+".", string(o.Urgent[0].Severity)
		if d.NewestMissing {
			p.Caution = layout.NewestMissing
		}
	case d.NewestMissing:
		p.Verdict, p.Tone = layout.NewestMissing, string(query.Warning)
	case p.Narrowed != "":
		p.Verdict, p.Tone = "Nothing in this part of the history needs attention.", "well"
	case len(o.All())+len(d.Unexplained) > 0:
		p.Verdict, p.Tone = "Nothing needs attention.", "well"
	default:
		p.Verdict, p.Tone = "No fault found.", "well"
	}
}

func (t text) groups(items []layout.Item, limit int) []group {
	return lists.Map(layout.ByKind(items), func(members []layout.Item) group { return t.group(members, limit) })
}

func (t text) group(members []layout.Item, limit int) group {
	g := group{Kind: members[0].Kind, Folded: len(members) > mostUnfolded}
	echoes := 0
	for _, item := range lists.Head(members, limit) {
		if g.Folded && echoes > mostEchoes && item.Severity != query.Critical {
			break
		}
		g.Findings, echoes = append(g.Findings, t.finding(item)), echoes+len(item.Echoes)
	}
	first := g.Findings[0]
	g.Tag, g.Tone, g.Title, g.Omitted = first.Tag, first.Tone, first.Summary, len(members)-len(g.Findings)
	if len(members) > 1 {
		names := lists.Distinct(lists.Map(members, func(item layout.Item) query.URN { return item.URN }))
		names = slices.DeleteFunc(names, func(urn query.URN) bool { return urn == "" })
		g.Title = words.Join(", on ", layout.Census(members), t.clean(words.List(lists.Map(names, query.URN.Short), 3)))
	}
	return g
}

func (t text) finding(e layout.Item) *finding {
	h := e.Headline()
	f := &finding{ID: e.ID, Tag: h.Tag, Tone: h.Status, Summary: t.clean(e.Summary), Version: t.clean(h.Version)}
	switch found := e.Result.(type) {
	case *query.Cascade:
		f.Tree = new(t.branch(layout.Tree(found.Root, mostLeaves, false)))
	case *query.Flap:
		f.Path = t.clean(found.Path)
	case *query.Drift:
		f.Path, f.Access, f.Unmanaged = t.clean(cmp.Or(found.NamedPath, found.Path)), found.Access, found.Unmanaged
		f.Statements = t.statements("", query.Change{Old: found.Old, New: found.New}.Statements())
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
	for _, follower := range e.Echoes {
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
	return words.Join(" and ", layout.Some(omitted, "finding"), words.After("the causes of ", layout.Some(untraced, "older replacement")))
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

// branch is a layout.Branch, ready for the page.
type branch struct {
	Name, What, More string
	Changes          []change
	Children         []branch
}

func (t text) branch(b layout.Branch) branch {
	const mostCauses = 8
	changes, omitted := t.changes(b.Causes, mostCauses)
	for i := range changes {
		if b.Borrowed {
			changes[i].Name = "their " + changes[i].Name
		}
	}
	if omitted > 0 {
		changes = append(changes, change{Remark: "and " + words.Count(omitted, "more change")})
	}
	return branch{t.clean(b.Name), t.clean(b.What), b.More, changes, lists.Map(b.Children, t.branch)}
}
