package render

import (
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query"
)

// concern is a heading of a review: a root cause with its steps, or one step.
type concern struct {
	rank    rank
	tag     string
	urn     query.URN
	finding query.Finding
	tree    *query.Node
	// resources are those of a root cause's steps.
	resources []string
}

// concerns returns those of the steps that have a risk or destroy something, worst first.
func (v *Preview) concerns(withRoutine bool) []*concern {
	causes := map[string]*query.Explanation{}
	for _, e := range v.Causes {
		causes[e.ID] = e
	}
	var all []*concern
	byCause := map[string]*concern{}
	for _, s := range slices.SortedStableFunc(slices.Values(v.steps()), worseStepFirst) {
		if rankOf(s) > rankDestructive && (!s.Routine || !withRoutine) {
			continue
		}
		head := concern{rank: rankOf(s), urn: s.URN, tag: strings.ToUpper(string(s.Verdict))}
		if len(s.Risks) > 0 {
			head.tag = strings.ToUpper(strings.ReplaceAll(string(s.Risks[0]), "-", " "))
		}
		head.finding = query.Finding{Open: true, Severity: s.Severity, Summary: s.Summary, Evidence: s.Evidence, Next: s.Next}
		if len(s.Causes) == 0 {
			all = append(all, &head)
			continue
		}
		for _, id := range s.Causes {
			if byCause[id] == nil {
				c := head
				c.finding, c.tree, c.urn = causes[id].Finding, causes[id].Tree, causes[id].URN
				c.finding.Open, c.finding.Severity, c.finding.Evidence = true, s.Severity, slices.Clone(c.finding.Evidence)
				byCause[id], all = &c, append(all, &c)
			}
			byCause[id].resources = append(byCause[id].resources, s.Resource)
		}
		byCause[s.Causes[len(s.Causes)-1]].cite(s.Evidence)
	}
	var folded []*concern
	for _, alike := range lists.Group(all, (*concern).story) {
		for group := range slices.Chunk(alike, mostRows) {
			folded = append(folded, likewise(group))
		}
	}
	return folded
}

// story is the same for concerns that tell the same of resources of one type.
func (c *concern) story() string {
	parts := []string{c.tag, c.urn.Type(), c.finding.Summary}
	for _, e := range c.finding.Evidence {
		parts = append(parts, e.Text)
	}
	if c.tree != nil {
		for _, change := range c.tree.Changes {
			parts = append(parts, change.Old.Short(longestLine), change.New.Short(longestLine))
		}
		if len(c.tree.Children) > 0 { // what follows from each is its own
			parts = append(parts, c.finding.ID)
		}
	}
	return strings.ReplaceAll(strings.Join(parts, "\n"), c.urn.Short(), "")
}

// likewise lets the first of some concerns stand for all.
func likewise(group []*concern) *concern {
	names := lists.Map(group[1:], func(c *concern) string { return c.urn.Name() })
	group[0].finding.Summary += words.After("; likewise ", words.List(names, mostRows))
	return group[0]
}

// mostEvidence keeps the steps of one cause from burying it.
const mostEvidence = 14

func (c *concern) cite(evidence []query.Evidence) {
	for _, e := range evidence {
		if len(c.finding.Evidence) < mostEvidence && !slices.Contains(c.finding.Evidence, e) {
			c.finding.Evidence = append(c.finding.Evidence, e)
		}
	}
}
