package explain

import (
	"fmt"
	"slices"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/analysis"
	"github.com/stackhist/hist/query/internal/analysis/flap"
	"github.com/stackhist/hist/query/internal/analysis/hazard"
	"github.com/stackhist/hist/query/internal/analysis/replace"
	"github.com/stackhist/hist/query/internal/analysis/runs"
	"github.com/stackhist/hist/query/internal/describe"
	"github.com/stackhist/hist/query/internal/match"
	"github.com/stackhist/hist/query/internal/review"
)

// explainSteps makes causes of what the review of a run found. If the run became a failed version,
// that failure stands for its replacements and changes.
func (x *explainer) explainSteps(r *review.Review, failed bool) {
	x.explainHazards(r)
	x.explainOldCopies(r)
	x.explainAbsences(r)
	x.explainDeletions(r)
	if !failed {
		x.explainCascades(r)
	}
	if x.bySteps {
		return
	}
	x.explainRefresh(r)
	for _, s := range r.Steps {
		if !s.IsStranger && (s.Op == state.OpUpdate || s.Op == state.OpReplace) && !x.conflicts(s) {
			x.explainWrites(r, s, failed)
		}
	}
}

// conflicts reports whether a step fails on another manager's field, which has a cause of its own.
func (x *explainer) conflicts(s *review.Step) bool {
	return slices.ContainsFunc(x.Said.Diagnostics, func(d transcript.Diagnostic) bool {
		return d.Problem != nil && d.Problem.Kind == transcript.ApplyConflict && x.Culprit(d) == s.Identity
	})
}

// addFor adds a cause that some steps share. It is as severe as the worst of them.
func (x *explainer) addFor(steps []*review.Step, c Cause, severity analysis.Severity, parts ...string) *Cause {
	for _, s := range steps {
		if s.Severity.Rank() < severity.Rank() {
			severity = s.Severity
		}
	}
	added := x.add(c, severity, parts...)
	for _, s := range steps {
		x.result.OfStep[s] = append(x.result.OfStep[s], added)
	}
	return added
}

func subjects(steps []*review.Step) []state.URN {
	return lists.Map(steps, func(s *review.Step) state.URN { return s.Subject })
}

// Hazard is one that a preview would bring about.
type Hazard struct {
	*review.Review
	Verdict *hazard.Verdict
}

func (s Hazard) describe(w Writer) Explanation {
	return Explanation{Text: s.Verdict.Describe(w.On(s.Later))}
}

func (x *explainer) explainHazards(r *review.Review) {
	stepsOf := map[string][]*review.Step{}
	var hazards []*hazard.Verdict
	for _, s := range r.Steps {
		for _, v := range s.Hazards {
			if stepsOf[v.ID] = append(stepsOf[v.ID], s); len(stepsOf[v.ID]) == 1 {
				hazards = append(hazards, v)
			}
		}
	}
	for _, v := range hazards {
		cause := Cause{Topic: AboutDeletion, URN: stepsOf[v.ID][0].Subject, Predicted: true, Story: Hazard{r, v}, Hazard: v.Kind}
		if v.Move != nil {
			cause.Topic, cause.Path = AboutChange, v.Move.Setting
		}
		c := x.addFor(stepsOf[v.ID], cause, v.Severity, string(v.Kind))
		if v.Kind == hazard.SharedID {
			restOn(c, openOnes(hazard.Analyzer.On(x.Pass), func(known *hazard.Verdict) bool { return known.Kind == v.Kind && slices.Contains(known.URNs, c.URN) })...)
		}
	}
}

// Replacements is the replacements of a run that have one root.
type Replacements struct {
	*review.Review
	Cascade *replace.Cascade
	// Root is the step of the root, or nil if the root is of an earlier run.
	Root *review.Step
}

func (x *explainer) explainCascades(r *review.Review) {
	stepsOf, byURN := map[*replace.Cascade][]*review.Step{}, map[state.URN]*review.Step{}
	for _, s := range r.Steps {
		if stepsOf[s.Cascade] = append(stepsOf[s.Cascade], s); s.OldCopy == nil {
			byURN[s.Subject] = s
		}
	}
	for _, cascade := range r.Cascades {
		story := Replacements{r, cascade, byURN[cascade.Root.URN]}
		cause := Cause{Topic: AboutReplacement, URN: cascade.Root.URN, Predicted: r.Preview, Story: story, size: len(cascade.Members)}
		if paths := cascade.Root.Paths(); len(paths) > 0 {
			cause.Path = paths[0]
		}
		severity := cascade.Severity
		if r.Ordinal != index.Never && !cascade.Open {
			severity = analysis.Info
		}
		c := x.addFor(stepsOf[cascade], cause, severity)
		if r.Ordinal != index.Never {
			restOn(c, cascade)
		}
		restOn(c, story.flaps()...)
		for _, p := range lists.Head(lists.Where(cascade.Precedents, func(p replace.Precedent) bool { return p.CameTrue }), mostSuspects) {
			if !x.bySteps {
				restOn(c, lists.Where(x.cascadesAt(p.Ordinal), func(earlier *replace.Cascade) bool { return earlier.Root.Identity == cascade.Root.Identity })...)
			}
		}
	}
}

// flaps returns those of which the root's changes are one more flip.
func (s Replacements) flaps() (flaps []*flap.Verdict) {
	if s.Root == nil {
		return nil
	}
	for _, write := range s.Root.Writes {
		if write.Repeats && slices.Contains(s.Cascade.Root.Paths(), write.Path.String()) {
			flaps = append(flaps, write.Flap)
		}
	}
	return lists.Head(lists.Distinct(flaps), mostSuspects)
}

func (s Replacements) describe(w Writer) Explanation {
	t := s.Cascade.Describe(w.On(s.Later))
	if s.Ordinal != index.Never {
		return Explanation{Text: w.matched(s.Run, t)}
	}
	if root := s.Root; root != nil && len(root.Writes) > 0 {
		if made := match.MadeIn(w.History, root.Step, root.Writes[0].Change.Change); made != nil {
			t.Cite("done since", w.OriginLine(made.Ordinal))
		}
	}
	for _, f := range s.flaps() {
		told := f.Describe(w.Writer)
		t.Cite("it flaps", told.Summary)
		t.Next = slices.Insert(t.Next, 0, told.Next[0])
	}
	return Explanation{Text: t}
}

// OldCopies are the deletions with which a run finishes earlier replacements.
type OldCopies struct {
	*review.Review
	Deleted []*review.Step
	// First is the copy that stands for all.
	First *runs.Unfinished
}

func (x *explainer) explainOldCopies(r *review.Review) {
	var copies []*runs.Unfinished
	var steps []*review.Step
	for _, s := range r.Steps {
		if s.Op != state.OpDeleteReplaced || s.IsStranger {
			continue
		}
		if s.OldCopy != nil {
			steps = append(steps, s)
			copies = append(copies, lists.Find(runs.UnfinishedAnalyzer.On(x.Pass), func(u *runs.Unfinished) bool { return u.Episode == s.OldCopy }))
		} else if !x.RecordUpTo(s.Identity, r.Ordinal).PendingReplacement { // a replacement that deletes first, and is cut short, prints the same
			x.unmatched(UnknownOldCopy, s.Subject.Short())
		}
	}
	if len(steps) == 0 {
		return
	}
	first := lists.Prefer(copies, func(u *runs.Unfinished) bool { return u.SameID })[0]
	severity := analysis.Info
	if first.SameID {
		severity = analysis.Critical
	}
	c := x.addFor(steps, Cause{Topic: AboutOldCopies, URN: first.URN, Predicted: r.Preview, Story: OldCopies{r, steps, first}}, severity)
	restOn(c, copies...)
	c.Open = r.Preview || first.SameID
}

func (s OldCopies) describe(w Writer) Explanation {
	t := describe.Text{Summary: fmt.Sprintf("the update %s %s of replaced resources", tense(s.Run, "would delete", "deleted"), words.Count(len(s.Deleted), "old copy", "old copies"))}
	if len(s.Deleted) == 1 {
		t.Summary = fmt.Sprintf("the update %s the old copy of %s", tense(s.Run, "would delete", "deleted"), s.Deleted[0].Title())
	}
	if shared := lists.Count(s.Deleted, func(step *review.Step) bool { return step.OldCopy.Last.SameID }); shared > 0 {
		t.Summary += fmt.Sprintf("; %d %s the same cloud id as a live resource", shared, words.Choose(shared, "has", "have"))
	}
	for _, step := range lists.Head(s.Deleted, describe.MostPlaces) {
		t.Cite("old copy", fmt.Sprintf("%s, id %s, left by update %s", step.Title(), step.OldCopy.Last.ID, w.Label(step.OldCopy.From)))
	}
	if more := len(s.Deleted) - describe.MostPlaces; more > 0 {
		t.Cite("old copy", fmt.Sprintf("and %d more", more))
	}
	if s.Counts != nil && s.Counts[state.OpDelete] == 0 {
		t.Cite("the text", "counts no deletion, since Pulumi's summary leaves old copies out")
	}
	switch {
	case s.Preview:
		t.Next = s.First.Describe(w.Writer).Next
	case s.First.SameID:
		w.AdviseLooking(&t, "Deleting such a copy may have deleted the live resource. Check that those still exist.")
	default:
		t.Advise("Nothing is left to do: that finished the replacement.", "")
	}
	return Explanation{Text: t}
}

// Absence is resources that the stack has had, and that a run creates again.
type Absence struct {
	*review.Review
	Created []*review.Step
}

func (x *explainer) explainAbsences(r *review.Review) {
	type why struct {
		verdict analysis.Verdict
		left    int
	}
	created := lists.Where(r.Steps, func(s *review.Step) bool { return s.Absence != nil })
	for _, group := range lists.Group(created, func(s *review.Step) why { return why{s.Absence.Verdict, s.Absence.Left} }) {
		a := group[0].Absence
		if a.Verdict == nil && a.Dismissed == nil && a.Left == index.Never {
			x.unmatched(AlreadyThere, lists.Map(subjects(group), state.URN.Short)...)
			continue
		}
		cause := Cause{Topic: AboutCreation, URN: group[0].Subject, Predicted: r.Preview, Story: Absence{r, group}}
		if group[0].Verdict == review.Reverts {
			cause.Topic = AboutDrift
		}
		if a.Verdict == nil {
			x.add(cause, analysis.Info)
			continue
		}
		c := x.add(cause, a.Verdict.Common().Severity)
		restOn(c, a.Verdict)
		if c.Open = r.Preview || a.Verdict.Common().Open; c.Open && c.Severity == analysis.Info {
			c.Severity = analysis.Warning
		}
	}
}

func (s Absence) describe(w Writer) Explanation {
	var t describe.Text
	first, n := s.Created[0], len(s.Created)
	switch a := first.Absence; {
	case a.Verdict != nil:
		t = a.Verdict.Describe(w.Writer)
	case a.Dismissed != nil:
		t.Summary = describe.OneOrCount(first.Subject, n) + " is gone, " + a.Dismissed.Why(w.Writer)
		w.adviseLog(&t, first.Identity)
	default:
		t.Summary = describe.OneOrCount(first.Subject, n) + " left the state in " + w.VersionName(a.Left)
		t.Cite("left in", w.OriginLine(a.Left))
		t.Advise("If that is not meant, check that the program is not older than that version.", w.DiffCommand(a.Left))
	}
	t.Summary += fmt.Sprintf("; this update %s %s again", tense(s.Run, "would create", "created"), words.Choose(n, "it", "them"))
	if n > 1 {
		t.Cite("in the text", describe.Names(subjects(s.Created), 5))
	}
	return Explanation{Text: t}
}

// Deletion is resources that a run deletes.
type Deletion struct {
	*review.Review
	Deleted []*review.Step
	// DoneSince is set if they have all left the state, though no version fits the run.
	DoneSince bool
}

// explainDeletions groups the deletions by what is at stake, so that a database does not stand among grants.
func (x *explainer) explainDeletions(r *review.Review) {
	deleted := lists.Where(r.Steps, func(s *review.Step) bool { return s.Op == state.OpDelete && !s.IsStranger && len(s.Hazards) == 0 })
	stake := func(s *review.Step) [3]bool {
		return [3]bool{s.Has(review.DataLoss), s.Rename != nil, s.Verdict == review.Destructive}
	}
	for _, group := range lists.Group(deleted, stake) {
		stillThere := slices.ContainsFunc(group, func(s *review.Step) bool { return s.Identity.Gone == index.Never })
		story := Deletion{r, group, r.Ordinal == index.Never && !stillThere}
		severity := analysis.Warning
		if group[0].Verdict != review.Destructive {
			severity = analysis.Info
		}
		if c := x.addFor(group, Cause{Topic: AboutDeletion, URN: group[0].Subject, Predicted: r.Preview, Story: story}, severity); story.DoneSince {
			c.Settle()
		}
	}
}

func (s Deletion) describe(w Writer) Explanation {
	first, n := s.Deleted[0], len(s.Deleted)
	t := describe.Text{Summary: describe.OneOrCount(first.Subject, n) + " " + tense(s.Run, "would be", words.Choose(n, "was", "were")) + " deleted"}
	switch {
	case first.Verdict != review.Destructive:
		t.Summary += " from the state, and retained in the cloud"
	case s.Kind == state.KindDestroy:
		t.Summary += " by a destroy"
	}
	if n > 1 {
		t.Cite("resources", describe.Names(subjects(s.Deleted), 12))
	}
	births := lists.Group(s.Deleted, func(step *review.Step) int { return w.CreatedIn(step.Identity, s.Base) })
	for _, born := range lists.Head(births, 2) {
		t.Cite("created", words.Choose(len(births), "", describe.Names(subjects(born), 1)+" in ")+w.OriginLine(w.CreatedIn(born[0].Identity, s.Base)))
	}
	if s.Ordinal != index.Never {
		t.Cite("match", w.fit(s.Run))
	}
	if s.DoneSince {
		t.Cite("done since", "gone in "+w.OriginLine(first.Identity.Gone))
	}
	for _, step := range lists.Head(s.Deleted, describe.MostPlaces) {
		if step.Rename != nil {
			describe.AdviseAlias(&t, step.Rename.To.Said.Name, step.Subject, step.Rename.Ambiguous)
		}
	}
	if first.Rename == nil {
		t.Advise("See where it came from, and what has changed it.", w.LogCommand(first.Identity))
	}
	return Explanation{Text: t}
}
