package report

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stackhist/hist/cmd/internal/render"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query"
)

// OverviewFile is the name of the overview in its folder.
const OverviewFile = "index.html"

const (
	// mostSummaries is how many findings of one stack the overview names.
	mostSummaries = 10
	longestSlug   = 80
)

// FileOf returns the name of a stack's report beside the overview. It is the same in every run. The
// digest tells apart the stacks whose names differ only in what a file system would lose or refuse.
func FileOf(stack index.Stack) string {
	isOdd := func(c rune) bool { return (c < 'a' || c > 'z') && (c < '0' || c > '9') }
	slug := strings.Join(strings.FieldsFunc(strings.ToLower(stack.String()), isOdd), "-")
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q", stack.Backend, stack.SourceName()))
	return words.Join("-", slug[:min(len(slug), longestSlug)], fmt.Sprintf("%x.html", sum[:6]))
}

// Standing is what the overview says of one stack. It is small, so that thousands can be held.
type Standing struct {
	Stack, Backend, Status string
	// File is empty for a stack that has no report.
	File    string
	Indexed time.Time
	// Doubt says why there is no report, or why it may not be the whole truth.
	Doubt string
	// Findings are the worst that need attention, and Omitted counts the rest of those.
	Findings []headline
	Omitted  int
	Harmless int
}

type headline struct{ ID, Tag, Tone, Summary string }

func (p page) standing(stack index.Stack, d *query.Diagnosis) Standing {
	s := Standing{Stack: p.Stack, Backend: p.Backend, Status: render.Checkup{Diagnosis: d}.Status(), File: FileOf(stack), Indexed: p.Indexed}
	if d.NewestMissing {
		s.Doubt = render.NewestMissing
	}
	var urgent []headline
	for _, g := range p.Open {
		for _, f := range g.Findings {
			urgent = append(urgent, headline{f.ID, f.Tag, f.Tone, f.Summary})
		}
		s.Omitted += g.Omitted
	}
	slices.SortStableFunc(urgent, func(a, b headline) int { return render.WorseStatus(a.Tone, b.Tone) })
	s.Findings = slices.Clone(lists.Head(urgent, mostSummaries))
	s.Omitted += len(urgent) - len(s.Findings)
	for _, g := range p.Harmless {
		s.Harmless += len(g.Findings) + g.Omitted
	}
	return s
}

// Unread returns the standing of a stack that has no report.
func Unread(stack, reason string) Standing {
	t := text{}
	return Standing{Stack: t.clean(stack), Status: render.Checkup{Error: reason}.Status(), Doubt: t.clean(words.FirstLine(reason))}
}

// Tone returns the colour of the stack's status.
func (s Standing) Tone() string {
	switch {
	case s.File == "", s.Status == string(query.Critical):
		return string(query.Critical)
	case s.needsAttention():
		return string(query.Warning)
	}
	return "well"
}

func (s Standing) needsAttention() bool { return s.Doubt != "" || len(s.Findings) > 0 }

// overview is what its template shows.
type overview struct {
	frame
	Extent, Narrowed, Verdict, Tone string
	Revealed                        bool
	// Backend is that of all stacks, or empty if they have several.
	Backend string
	// Indexed is when the stack was indexed that has waited longest since.
	Indexed         time.Time
	Troubled, Quiet []Standing
}

// Overview returns the page that links to the reports of many stacks, the worst first.
func Overview(standings []Standing, o Options) ([]byte, error) {
	standings = slices.Clone(standings)
	slices.SortStableFunc(standings, func(a, b Standing) int { return render.WorseStatus(a.Status, b.Status) })
	v := overview{
		frame: overviewFrame(), Extent: words.Count(len(standings), "stack"), Narrowed: text{o.Reveal}.clean(o.Filter.String()), Revealed: o.Reveal,
		Troubled: lists.Where(standings, Standing.needsAttention),
		Quiet:    lists.Where(standings, func(s Standing) bool { return !s.needsAttention() }),
	}
	written := lists.Where(standings, func(s Standing) bool { return s.File != "" })
	if backends := lists.Distinct(lists.Map(written, func(s Standing) string { return s.Backend })); len(backends) == 1 {
		v.Backend = backends[0]
	}
	if len(written) > 0 {
		v.Indexed = slices.MinFunc(written, func(a, b Standing) int { return a.Indexed.Compare(b.Indexed) }).Indexed
	}
	v.Verdict, v.Tone = "Of "+v.Extent+", none needs attention", "well"
	if n := len(v.Troubled); n > 0 {
		v.Verdict, v.Tone = fmt.Sprintf("%d of %s %s attention", n, v.Extent, words.Choose(n, "needs", "need")), v.Troubled[0].Tone()
	}
	if v.Narrowed != "" {
		v.Verdict += " in this part of the history"
	}
	return fill("fleet.html", v)
}
