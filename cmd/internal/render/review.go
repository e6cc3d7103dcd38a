package render

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query"
)

// Reviews is the answer of hist review.
type Reviews struct {
	// Steps are those of all previews, worst first.
	Steps    []*query.ReviewedStep `json:"steps"`
	Totals   map[query.Verdict]int `json:"totals"`
	Previews []*Preview            `json:"previews"`
}

// Preview is one of the previews that were reviewed.
type Preview struct {
	File  string `json:"file"`
	Stack string `json:"stack"`
	// Error says why it is no whole preview, or could not be judged.
	Error         string `json:"error,omitempty"`
	NewestMissing bool   `json:"newest_missing"`
	// Review is nil if nothing of it could be judged.
	Review *query.Review        `json:"-"`
	Causes []*query.Explanation `json:"causes"`
	Notes  []string             `json:"notes"`
	// Holes say what could hide a danger from the review.
	Holes     []string `json:"holes"`
	TeamFacts []string `json:"team_facts"`
	// ToAccept has a command for each step that fails the gate.
	ToAccept []Field `json:"-"`
}

func (v *Preview) steps() []*query.ReviewedStep {
	if v.Review == nil {
		return nil
	}
	return v.Review.Steps
}

func (v *Preview) with(r rank) []*query.ReviewedStep {
	return lists.Where(v.steps(), func(s *query.ReviewedStep) bool { return rankOf(s) == r })
}

// NewReviews puts the worst previews and steps first.
func NewReviews(previews []*Preview) *Reviews {
	r := &Reviews{Steps: []*query.ReviewedStep{}, Totals: map[query.Verdict]int{}, Previews: previews}
	slices.SortStableFunc(previews, func(a, b *Preview) int { return cmp.Compare(a.rank(), b.rank()) })
	for _, v := range previews {
		v.Causes, v.Notes, v.Holes, v.TeamFacts = []*query.Explanation{}, []string{}, []string{}, []string{}
		if v.Review != nil {
			r.Steps, v.Causes, v.Notes, v.Holes = append(r.Steps, v.Review.Steps...), v.Review.Causes, v.Review.Notes, v.Review.Holes
			v.TeamFacts = v.Review.TeamFacts
		}
	}
	slices.SortStableFunc(r.Steps, worseStepFirst)
	for _, verdict := range query.Verdicts() {
		r.Totals[verdict] = lists.Count(r.Steps, func(s *query.ReviewedStep) bool { return s.Verdict == verdict })
	}
	return r
}

// rank is how much something matters to a reviewer; less is more.
type rank int

const (
	rankUnjudged rank = iota
	rankDataLoss
	rankCritical
	rankRisk
	rankDestructive
	rankAccepted
	rankNotes
	rankEvidence
	rankRoutine
	rankChange
	rankUnknown
	rankNoise
	rankCalm
)

func rankOf(s *query.ReviewedStep) rank {
	switch {
	case s.Accepted != nil:
		return rankAccepted
	case losesData(s):
		return rankDataLoss
	case s.Severity == query.Critical:
		return rankCritical
	case len(s.Risks) > 0:
		return rankRisk
	case s.Routine:
		return rankRoutine
	}
	return map[query.Verdict]rank{
		query.VerdictDestructive: rankDestructive, query.VerdictReverts: rankRisk, query.VerdictChange: rankChange,
		query.VerdictUnknown: rankUnknown, query.VerdictNoise: rankNoise,
	}[s.Verdict]
}

func worseStepFirst(a, b *query.ReviewedStep) int { return cmp.Compare(rankOf(a), rankOf(b)) }

func losesData(s *query.ReviewedStep) bool { return slices.Contains(s.Risks, query.RiskDataLoss) }

func (v *Preview) rank() rank {
	worst := rankCalm
	switch {
	case v.Error != "" || v.NewestMissing || len(v.Holes) > 0:
		return rankUnjudged
	case len(v.Review.TeamFacts) > 0:
		worst = rankAccepted
	case len(v.Review.Notes) > 0:
		worst = rankNotes
	}
	for _, s := range v.Review.Steps {
		worst = min(worst, rankOf(s))
	}
	return worst
}

// totals counts steps by their risks, and then by their verdicts.
func totals(steps []*query.ReviewedStep) string {
	var parts []string
	for _, verdict := range query.Verdicts() {
		group := lists.Where(steps, func(s *query.ReviewedStep) bool { return s.Verdict == verdict })
		if len(group) == 0 {
			continue
		}
		part := fmt.Sprintf("%d %s", len(group), verdict)
		switch verdict {
		case query.VerdictReverts:
			part = words.Count(len(group), "revert")
		case query.VerdictChange:
			part = words.Count(len(group), "change")
		}
		parts = append(parts, part)
	}
	var risks []string
	if n := lists.Count(steps, losesData); n > 0 {
		risks = append(risks, "data loss in "+words.Count(n, "step"))
	}
	if n := lists.Count(steps, func(s *query.ReviewedStep) bool { return len(s.Risks) > 0 && !losesData(s) }); n > 0 {
		risks = append(risks, words.Count(n, strings.Repeat("other ", len(risks))+"step")+" with a risk")
	}
	counted := strings.Join(parts, ", ")
	if len(risks) > 0 {
		counted = strings.Join(risks, ", ") + " (in all: " + counted + ")"
	}
	if n := lists.Count(steps, func(s *query.ReviewedStep) bool { return s.Accepted != nil }); n > 0 {
		counted += "; " + strconv.Itoa(n) + " accepted"
	}
	return counted
}

// headline is a preview's line of totals. It never calls one calm that was not wholly judged.
func (v *Preview) headline() string {
	name, counted := cmp.Or(v.Stack, v.File), totals(v.steps())
	switch {
	case v.Error != "":
		return name + ": not reviewed" + words.After(" whole; so far ", counted)
	case v.NewestMissing:
		return name + ": " + cmp.Or(counted, "no step") + ", judged without the newest state"
	case len(v.Holes) > 0:
		return name + ": " + cmp.Or(counted, "no step") + ", and there may be more"
	}
	return name + ": " + cmp.Or(counted, "no changes")
}

func (r *Reviews) headline() string {
	unjudged := lists.Count(r.Previews, func(v *Preview) bool { return v.Error != "" })
	counted := totals(r.Steps)
	if unjudged > 0 {
		counted = words.Join(", ", strconv.Itoa(unjudged)+" not reviewed", counted)
	}
	return words.Count(len(r.Previews), "preview") + ": " + cmp.Or(counted, "no changes")
}

// Reviews prints one screen for each preview or, as Markdown, one comment for them all.
func (p *Printer) Reviews(r *Reviews) {
	if p.Markdown {
		p.comment(r)
		return
	}
	if len(r.Previews) > 1 {
		p.Line(Bold, r.headline())
	}
	wasCalm := false
	for _, v := range r.Previews {
		if isCalm := v.rank() == rankCalm; !isCalm || !wasCalm {
			p.Break()
			wasCalm = isCalm
		}
		p.review(v)
	}
}

func (p *Printer) review(v *Preview) {
	p.Line(Bold, v.headline())
	if v.Error != "" && v.Review != nil {
		p.Heading(Red, "INCOMPLETE", v.Error)
	}
	for _, hole := range v.Holes {
		p.Heading(Red, "INCOMPLETE", hole)
	}
	concerns := v.concerns(p.All)
	whole := concerns
	if !p.All {
		whole = lists.Head(concerns, mostInFull+1)
	}
	for _, c := range whole {
		p.Heading(styleOf(&c.finding), c.tag, c.finding.Summary)
		p.concernDetails(c)
	}
	if rest := concerns[len(whole):]; len(rest) > 0 {
		p.Heading(Plain, "", strconv.Itoa(len(rest))+" more; --all shows each whole")
		p.Table([]Column{{Title: "KIND", Style: Bold}, {Title: "WHAT", Fit: Wrap, Least: 30}},
			lists.Map(lists.Head(rest, mostTreeRows), func(c *concern) []string { return []string{c.tag, c.finding.Summary} }))
		p.folded(len(rest) - mostTreeRows)
	}
	p.decisions(decisionsIn(v.Review)...)
	if routine := v.with(rankRoutine); len(routine) > 0 && !p.All {
		p.Heading(Plain, "ROUTINE", routineLine(routine))
	}
	p.stepTable("CHANGES", changesTitle, v.with(rankChange))
	p.stepTable("UNKNOWN", unknownTitle, v.with(rankUnknown))
	if noise := v.with(rankNoise); p.All {
		p.stepTable("NOISE", noiseTitle, noise)
	} else if len(noise) > 0 {
		p.Heading(Green, "NOISE", noiseLine(noise))
	}
	p.Notes(v.Notes)
}

// What follows the count of steps with a verdict.
const (
	changesTitle = "that the program asks for"
	unknownTitle = "that cannot be judged from the text"
	noiseTitle   = "with no change in meaning"
)

func (p *Printer) concernDetails(c *concern) {
	p.plannedTree(c.tree)
	var all Field
	if n := len(c.resources); n > mostLeaves && (p.Markdown || p.All) {
		all = Field{Label: "all " + strconv.Itoa(n), Text: words.List(c.resources, n)}
	}
	if p.Markdown {
		all.Text = words.Shorten(all.Text, 8*longestLine)
	}
	p.evidence(&c.finding, all)
}

var stepColumns = []Column{{Title: "RESOURCE", Fit: Wrap, Least: 21}, {Title: "STEP"}, {Title: "WHAT", Fit: Wrap, Least: 30, Optional: true}}

func stepRow(s *query.ReviewedStep) []string {
	what := s.Reason
	for _, e := range s.Evidence {
		what = words.Join("; ", what, e.Label+" "+e.Text)
	}
	return []string{s.Resource, s.Op, what}
}

func (p *Printer) stepTable(tag, title string, steps []*query.ReviewedStep) {
	if len(steps) == 0 {
		return
	}
	p.Heading(Bold, tag, words.Count(len(steps), "step")+" "+title)
	shown := steps
	if !p.All {
		shown = lists.Head(steps, mostRows)
	}
	p.Table(stepColumns, lists.Map(shown, stepRow))
	p.folded(len(steps) - len(shown))
}

// noiseLine names the first steps, each with the history that proves it.
func noiseLine(steps []*query.ReviewedStep) string {
	proofs := lists.Map(steps, func(s *query.ReviewedStep) string { return s.Resource + ", at " + s.Reason })
	text := words.Count(len(steps), "step") + " " + noiseTitle + ": " + proofs[0]
	if len(steps) > 1 {
		text += fmt.Sprintf("; and %d more, which --all lists", len(steps)-1)
	}
	return text
}

// routineLine names the replacements that lose nothing, each with the earlier ones that show it.
func routineLine(steps []*query.ReviewedStep) string {
	proofs := lists.Map(steps, func(s *query.ReviewedStep) string {
		n := len(s.ReplacedIn)
		return fmt.Sprintf("%s (%s v%s)", s.Resource, words.Choose(n, "also in", strconv.Itoa(n)+" times before, last in"), s.ReplacedIn[n-1])
	})
	return "replaced, as in earlier updates: " + words.List(proofs, 3)
}
