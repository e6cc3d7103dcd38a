package report

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stackhist/hist/cmd/internal/layout"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/words"
)

// OverviewFile is the name of the overview in its folder.
const OverviewFile = "index.html"

const (
	// mostOfStack is how many findings of one stack the overview names.
	mostOfStack = 10
	longestSlug = 80
)

// FileOf returns the name of a stack's report beside the overview. It is the same in every run. The
// digest tells apart the stacks whose names differ only in what a file system would lose or refuse.
func FileOf(stack index.Stack) string {
	isOdd := func(c rune) bool { return (c < 'a' || c > 'z') && (c < '0' || c > '9') }
	slug := strings.Join(strings.FieldsFunc(strings.ToLower(stack.String()), isOdd), "-")
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q", stack.Backend, stack.SourceName()))
	return words.Join("-", slug[:min(len(slug), longestSlug)], fmt.Sprintf("%x.html", sum[:6]))
}

// overview is what its template shows.
type overview struct {
	frame
	layout.Fleet
	Extent, Narrowed string
	Revealed         bool
	// Backend is that of all stacks, or empty if they have several.
	Backend string
	// Indexed is when the stack was indexed that has waited longest since.
	Indexed time.Time
}

// Overview returns the page that links to the reports of many stacks, the worst first.
func Overview(standings []layout.Standing, o Options) ([]byte, error) {
	t := text{o.Reveal}
	standings = lists.Map(standings, func(s layout.Standing) layout.Standing {
		s.Stack, s.Backend, s.Doubt = t.clean(s.Stack), t.clean(s.Backend), t.clean(s.Doubt)
		s.Findings = lists.Map(s.Findings, func(h layout.Headline) layout.Headline {
			h.Title = t.clean(h.Title)
			return h
		})
		return s
	})
	v := overview{
		frame: overviewFrame(), Fleet: layout.Rank(standings), Extent: words.Count(len(standings), "stack"),
		Narrowed: t.clean(o.Filter.String()), Revealed: o.Reveal,
	}
	written := lists.Where(standings, func(s layout.Standing) bool { return s.File != "" })
	if backends := lists.Distinct(lists.Map(written, func(s layout.Standing) string { return s.Backend })); len(backends) == 1 {
		v.Backend = backends[0]
	}
	if len(written) > 0 {
		v.Indexed = slices.MinFunc(written, func(a, b layout.Standing) int { return a.Indexed.Compare(b.Indexed) }).Indexed
	}
	return fill("fleet.html", v)
}
