package render

import (
	"cmp"
	"math"
	"slices"

	"github.com/stackhist/hist/cmd/internal/layout"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query"
)

// Checkup is one stack's diagnosis, or the reason why there is none.
type Checkup struct {
	About
	*query.Diagnosis
	Error string `json:"error,omitempty"`
}

// How many findings of a stack get a line, and how many stacks that need no attention get a row each.
const (
	mostOfStack     = 5
	mostQuietStacks = 20
)

func (p *Printer) standing(c Checkup) layout.Standing {
	if c.Error != "" {
		return layout.Unread(*c.Stack, c.Error)
	}
	room := mostOfStack
	if p.All {
		room = math.MaxInt
	}
	s := layout.StandingOf(c.Diagnosis, room)
	s.Stack, s.Indexed = *c.Stack, c.IndexedAt
	return s
}

// Fleet prints the stacks that need attention, the worst first, and then the rest.
func (p *Printer) Fleet(checkups []Checkup) {
	fleet := layout.Rank(lists.Map(checkups, p.standing))
	p.Line(Bold, p.within(fleet.Verdict()))
	for _, s := range fleet.Troubled {
		text := cmp.Or(s.Severities, s.Status)
		if !s.Indexed.IsZero() && age(s.Indexed) != justNow {
			text += " (indexed " + age(s.Indexed) + ")"
		}
		p.Heading(statusStyles[string(s.Severity())], s.Stack, text)
		p.Line(Plain, s.Doubt)
		p.headlines(s.Findings)
		p.folded(s.Omitted)
	}
	var accepted []string
	for _, c := range lists.Where(checkups, func(c Checkup) bool { return c.Diagnosis != nil }) {
		accepted = append(accepted, acceptedFindings(*c.Stack+": ", c.Diagnosis, layout.Of(c.Diagnosis))...)
	}
	p.accepted(accepted)
	p.Break()
	if at := slices.IndexFunc(fleet.Troubled, func(s layout.Standing) bool { return len(s.Findings) > 0 }); at >= 0 {
		p.Fields(Field{Label: "open one", Command: p.CommandOn(fleet.Troubled[at].Stack, "show", fleet.Troubled[at].Findings[0].ID)})
		p.Break()
	}
	if len(fleet.Quiet) > mostQuietStacks && !p.All {
		p.Line(Faint, "No attention is needed in "+words.List(lists.Map(fleet.Quiet, func(s layout.Standing) string { return s.Stack }), 3)+"; --all lists them.")
		return
	}
	p.Table([]Column{{Title: "STACK", Style: Bold}, {Title: "STATUS"}, {Title: "INDEXED"}, {Title: "NOTE", Fit: Wrap, Least: 20}},
		lists.Map(fleet.Quiet, func(s layout.Standing) []string { return []string{s.Stack, s.Status, age(s.Indexed), s.Remark} }))
}
