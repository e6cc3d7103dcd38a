package render

import (
	"fmt"
	"slices"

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

// statuses are those of a stack, the worst first. The last two need no attention.
var statuses = []string{"error", string(query.Critical), "unknown", string(query.Warning), string(query.Info), "ok"}

// standing is a stack's status, and what lies behind it.
type standing struct {
	Checkup
	status string
	// reasons are why it needs attention, and harmless is what is open besides.
	reasons  []Field
	harmless []query.Entry
}

func standingOf(c Checkup) standing {
	s := standing{Checkup: c, status: "ok"}
	if c.Error != "" {
		s.status, s.reasons = "error", []Field{{Label: "error", Text: words.FirstLine(c.Error)}}
		return s
	}
	open, _ := splitOpen(Causes(c.Diagnosis))
	urgent, harmless := splitHarmless(open)
	if len(open) > 0 {
		s.status, s.harmless = string(open[0].Severity), harmless
	}
	if c.NewestMissing {
		s.reasons = []Field{{Label: "unknown", Text: NewestMissing}}
	}
	if c.NewestMissing && s.status != string(query.Critical) {
		s.status = "unknown"
	}
	for _, e := range urgent {
		s.reasons = append(s.reasons, Field{Label: Tag(e.Kind, e.Finding), Text: e.Summary})
	}
	return s
}

// Status is a stack's standing in a word.
func (c Checkup) Status() string { return standingOf(c).status }

// WorseStatus orders statuses, and the severities among them, the worst first.
func WorseStatus(a, b string) int { return slices.Index(statuses, a) - slices.Index(statuses, b) }

// How many summaries a stack gets, and how many stacks that need no attention get a row each.
const (
	mostSummaries = 5
	mostQuiet     = 20
)

// Fleet prints the stacks that need attention, the worst first, and then the rest.
func (p *Printer) Fleet(checkups []Checkup) {
	standings := lists.Map(checkups, standingOf)
	slices.SortStableFunc(standings, func(a, b standing) int { return WorseStatus(a.status, b.status) })
	troubled, stacks := lists.Count(standings, func(s standing) bool { return len(s.reasons) > 0 }), words.Count(len(standings), "stack")
	if troubled == 0 {
		p.Line(Green, p.within("Of "+stacks+", none needs attention"))
	} else {
		p.Line(Bold, p.within(fmt.Sprintf("%d of %s %s attention", troubled, stacks, words.Choose(troubled, "needs", "need"))))
	}
	for _, s := range standings[:troubled] {
		p.troubled(s)
	}
	quiet := standings[troubled:]
	p.Break()
	if len(quiet) > mostQuiet && !p.All {
		p.Line(Faint, "No attention is needed in "+words.List(lists.Map(quiet, func(s standing) string { return *s.Stack }), 3)+"; --all lists them.")
		return
	}
	p.Table([]Column{{Title: "STACK", Style: Bold}, {Title: "STATUS"}, {Title: "INDEXED"}, {Title: "HARMLESS", Fit: Wrap, Least: 20}},
		lists.Map(quiet, func(s standing) []string { return []string{*s.Stack, s.status, age(s.IndexedAt), Census(s.harmless)} }))
}

func (p *Printer) troubled(s standing) {
	style, text := Red, s.status
	if s.status == string(query.Warning) {
		style = Yellow
	}
	if s.Diagnosis != nil {
		text += ", indexed " + age(s.IndexedAt)
	}
	p.Heading(style, *s.Stack, text)
	if more := len(s.reasons) - mostSummaries; more > 1 && !p.All {
		s.reasons = append(s.reasons[:mostSummaries], Field{Label: "and", Text: words.Count(more, "more finding") + "; --all lists them"})
	}
	p.Fields(s.reasons...)
}
