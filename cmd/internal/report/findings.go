package report

import (
	"slices"

	"github.com/stackhist/hist/cmd/internal/render"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query"
)

// group holds the findings of one kind that are open, or those that are over.
type group struct {
	Kind, Tag, Tone, Title string
	Findings               []*finding
	// Folded is set where the findings stand behind one line, and Expanded if that starts out open.
	Folded, Expanded bool
}

type finding struct {
	ID, Tag, Tone, Summary, Version string
	Evidence                        []query.Evidence
	Next                            []query.Step
	Tree                            *branch
	// Path is the property that flaps or drifted.
	Path string
	// Listed and InTree are the findings that only follow from this one: those that get a line, and
	// the ids of those that Tree shows.
	Listed          []echo
	InTree          []string
	Expanded, Drawn bool
}

type echo struct{ ID, Summary string }

// branch is a resource in a cascade.
type branch struct {
	Name, What string
	Changes    []change
	Children   []branch
	// More stands for the children that are left out.
	More string
}

const (
	// mostUnfolded is how many findings of a kind stand on lines of their own.
	mostUnfolded = 3
	// mostExpanded is how many open findings start out with their evidence in view.
	mostExpanded = 2
	mostLeaves   = 20
)

func tone(f *query.Finding) string {
	if !f.Open {
		return "over"
	}
	return string(f.Severity)
}

func (p *page) setFindings(t text, d *query.Diagnosis) {
	var open, over []query.Entry
	byID := map[string]*finding{}
	for _, e := range render.Causes(d) {
		if byID[e.ID] = t.finding(e); e.Open {
			open = append(open, e)
		} else {
			over = append(over, e)
		}
	}
	for _, c := range d.Cascades {
		if f := byID[c.ID]; f != nil {
			tree := t.branch(c.Root)
			f.Tree = &tree
		}
	}
	setPath := func(id, path string) {
		if f := byID[id]; f != nil {
			f.Path = t.clean(path)
		}
	}
	for _, flap := range d.Flapping {
		setPath(flap.ID, flap.Path)
	}
	for _, drift := range d.Drift {
		setPath(drift.ID, drift.Path)
	}
	attachEchoes(t, d.Entries(), byID)
	p.Open, p.Over = t.groups(open, byID), t.groups(over, byID)
	switch {
	case len(open) > 0:
		p.Verdict, p.Tone = "Open: "+render.Census(open)+".", tone(open[0].Finding)
		expandFirst(p.Open)
	case d.NewestMissing:
		p.Verdict, p.Tone = render.NewestMissing, string(query.Warning)
	case p.Narrowed != "":
		p.Verdict, p.Tone = "No finding about this part of the history is open.", "well"
	case len(over) > 0:
		p.Verdict, p.Tone = "No finding is open.", "well"
	default:
		p.Verdict, p.Tone = "No fault found.", "well"
	}
}

func (t text) finding(e query.Entry) *finding {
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
	return f
}

// attachEchoes files each other finding under the cause that it leads back to.
func attachEchoes(t text, entries []query.Entry, causes map[string]*finding) {
	follows := map[string]string{}
	for _, e := range entries {
		follows[e.ID] = e.EchoOf
	}
	for _, e := range entries {
		id := e.ID
		for steps := 0; causes[id] == nil && id != "" && steps < len(entries); steps++ {
			id = follows[id]
		}
		switch cause := causes[id]; {
		case cause == nil || id == e.ID:
		case cause.Tree != nil && e.Kind == "replacements":
			cause.InTree = append(cause.InTree, e.ID)
		default:
			cause.Listed = append(cause.Listed, echo{e.ID, t.clean(e.Summary)})
		}
	}
}

func (t text) groups(entries []query.Entry, byID map[string]*finding) []group {
	return lists.Map(render.ByKind(entries), func(members []query.Entry) group {
		if !members[0].Open {
			slices.SortStableFunc(members, func(a, b query.Entry) int { return a.Age - b.Age })
		}
		findings := lists.Map(members, func(e query.Entry) *finding { return byID[e.ID] })
		g := group{
			Kind: members[0].Kind, Tag: findings[0].Tag, Tone: findings[0].Tone, Title: findings[0].Summary,
			Findings: findings, Folded: len(members) > mostUnfolded,
		}
		if len(members) > 1 {
			g.Title = words.Join(", on ", render.Census(members), t.clean(subjects(members)))
		}
		return g
	})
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

func expandFirst(open []group) {
	for i := range min(len(open), mostExpanded) {
		if g := &open[i]; !g.Folded || i == 0 {
			g.Expanded, g.Findings[0].Expanded = true, true
		}
	}
}

func (t text) branch(node *query.Node) branch {
	b := branch{Name: t.clean(node.URN.Short())}
	if node.Action != "" {
		b.What = words.Join(" in ", string(node.Action), node.Version)
	}
	if node.Through != "" {
		b.What = words.Join(", ", b.What, words.Join(" from ", "through "+node.Through, t.clean(node.Follows.Short())))
	} else { // below the root, a resource's changes are only the effects
		var omitted int
		if b.Changes, omitted = t.changes(node.Changes); omitted > 0 {
			b.Changes = append(b.Changes, change{Remark: "and " + words.Count(omitted, "more input")})
		}
	}
	b.What = t.clean(b.What)
	children := slices.Clone(node.Children)
	slices.SortStableFunc(children, func(a, b *query.Node) int { return min(len(b.Children), 1) - min(len(a.Children), 1) })
	for i, child := range children {
		if i >= mostLeaves && len(child.Children) == 0 {
			b.More = "and " + words.Count(len(children)-i, "more resource")
			break
		}
		b.Children = append(b.Children, t.branch(child))
	}
	return b
}
