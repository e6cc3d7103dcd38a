package explain

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/stackhist/hist/internal/access"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/analysis"
	"github.com/stackhist/hist/query/internal/analysis/drift"
	"github.com/stackhist/hist/query/internal/analysis/flap"
	"github.com/stackhist/hist/query/internal/analysis/replace"
	"github.com/stackhist/hist/query/internal/describe"
	"github.com/stackhist/hist/query/internal/history"
	"github.com/stackhist/hist/query/internal/match"
	"github.com/stackhist/hist/query/internal/remedy"
	"github.com/stackhist/hist/query/internal/review"
)

// explainWrites tells of each property that an update changes. Of a replacement it tells only the
// drift, since its cascade has the rest.
func (x *explainer) explainWrites(r *review.Review, s *review.Step, failed bool) {
	for _, v := range s.Drift() {
		x.explainDrift(r, s, v)
	}
	if len(s.Writes)+len(s.Drift()) == 0 && s.Op == state.OpUpdate && !failed {
		x.explainBareUpdate(r, s)
	}
	for _, write := range s.Writes {
		story := Property{r, s, write}
		cause := Cause{URN: s.Subject, Path: write.Path.String(), Predicted: r.Preview, Story: story}
		isUnseenDrift := write.Meaning == review.Undoes && !write.Repeats
		switch {
		case len(write.Drift) > 0 || write.Contest != nil:
		case isUnseenDrift:
			cause.Topic = AboutDrift
			x.add(cause, analysis.Warning)
		case s.Op == state.OpReplace:
		case write.Repeats:
			cause.Topic, cause.Path = AboutFlap, cmp.Or(write.Flap.Path, cause.Path)
			restOn(x.add(cause, analysis.Warning), write.Flap)
		case write.Meaning == review.Idle:
			cause.Topic = AboutNoise
			x.add(cause, analysis.Info)
		case !failed && !isFollower(r, s):
			cause.Topic = AboutChange
			x.add(cause, s.Severity)
		}
	}
}

// isFollower reports whether an update is in the tree of a cascade.
func isFollower(r *review.Review, s *review.Step) bool {
	return slices.ContainsFunc(r.Cascades, func(c *replace.Cascade) bool { return c.Includes(s.Subject) })
}

// Property is one change of an update, for which the history has no drift.
type Property struct {
	*review.Review
	Step  *review.Step
	Write *review.Write
}

func (s Property) describe(w Writer) Explanation {
	told, write, name := review.Writer{Writer: w.Writer, Review: s.Review}, s.Write, s.Step.Title()
	e, place := Explanation{Effect: effectOf(s.Step)}, w.Place(write.Change)
	effect := tense(s.Run, "it would "+string(e.Effect), "it "+string(e.Effect)+"d") + " the resource"
	values := w.BlameIfKnown(s.Step.Identity, write.Path.String())
	switch {
	case write.Repeats:
		e.Text, e.Reason = write.Flap.Describe(w.Writer), write.Flap.Reason()
		e.Summary = fmt.Sprintf("%s of %s flaps (%s); %s", w.Mask.Text(cmp.Or(write.Flap.Path, place)), name, e.Reason, effect)
		if write.IsHidden() {
			e.Cite(describe.Guess, "the text shows no values there, so a real change could hide behind the flap")
		}
	case write.Meaning == review.Undoes:
		e.Summary = fmt.Sprintf("%s of %s was probably changed outside Pulumi; this update %s it", place, name, tense(s.Run, "would revert", "reverted"))
		e.Cite("update", told.Made(s.Step, write))
		e.Cite("happened", "after "+w.VersionLine(w.LastSeen(s.Step.Identity, s.Base+1)))
		e.Prescribe(remedy.KeepDrift, values)
	case write.Meaning == review.Idle:
		e.Reason = told.ProofOfNoise(write)
		e.Summary = fmt.Sprintf("%s of %s: %s; %s", place, name, e.Reason, effect)
		e.Cite("the text", told.Made(s.Step, write))
		e.Advise("To be rid of the update, write the value as the cloud returns it.", w.BlameIfKnown(s.Step.Identity, write.Path.String(), "--all"))
	default:
		s.describeChange(w, &e)
		e.Summary = fmt.Sprintf("%s %s updated: %s (%s)", name, tense(s.Run, "would be", "was"), told.Made(s.Step, write), e.Reason)
		if s.Step.HasValues() {
			e.Change = new(told.Printed(s.Step.Step, write.Change))
		}
		e.Advise("See every value that the property has had.", values)
	}
	return e
}

func (s Property) describeChange(w Writer, e *Explanation) {
	write := s.Write
	set := w.LastSet(s.Step.Identity, diff.Inputs, write.Path.String(), s.Base)
	if set != nil && set.Created() && write.Added() {
		set = nil
	}
	switch made := match.MadeIn(w.History, s.Step.Step, write.Change.Change); {
	case s.Ordinal != index.Never:
		e.Reason = "changed in " + w.VersionName(s.Ordinal)
		e.Cite("match", w.fit(s.Run))
		e.Cite(describe.Guess, words.After("the new value probably comes from ", write.Follows.Short()))
	case made != nil:
		e.Reason = "already made in " + w.VersionName(made.Ordinal)
	case write.Follows != "":
		e.Reason = "it follows " + write.Follows.Short()
	case write.MayBeDrift:
		e.Reason = "from the program, or drift"
	case write.Mends != nil:
		e.Reason = "it was " + write.Mends.Why(w.Writer)
	case set != nil:
		u := w.Update(set.Ordinal)
		e.Reason = "last set in " + u.Version + words.After(" by ", cmp.Or(u.Author, u.RequestedBy))
	default:
		e.Reason = "no earlier value"
	}
	if set != nil {
		e.Cite("last set", w.OriginLine(set.Ordinal))
	}
	if write.Flap != nil {
		e.Cite("a flap", w.Mask.Text(write.Flap.Path)+" flaps ("+write.Flap.Reason()+"), but that does not account for this change")
	}
}

func effectOf(s *review.Step) flap.Effect {
	switch {
	case s == nil:
		return flap.Harmless
	case s.Op == state.OpReplace:
		return flap.Replaces
	}
	return flap.Updates
}

// Drift is a change made outside Pulumi. Step is the one that undoes it or may, or nil.
type Drift struct {
	*review.Review
	Step    *review.Step
	Verdict *drift.Verdict
}

func (x *explainer) explainDrift(r *review.Review, s *review.Step, v *drift.Verdict) {
	severity := analysis.Warning
	if v.Access == access.Opens {
		severity = analysis.Critical
	}
	c := x.add(Cause{Topic: AboutDrift, URN: v.URN(), Path: v.Path, Predicted: r.Preview && s != nil, Story: Drift{r, s, v}}, severity)
	if !v.Planned {
		restOn(c, v)
	}
	if !v.Open && (r.Ordinal != index.Never || s == nil) {
		c.Settle()
	}
}

func (s Drift) describe(w Writer) Explanation {
	e := Explanation{Text: s.Verdict.Describe(w.Writer), Effect: effectOf(s.Step)}
	if s.Step == nil {
		if s.Verdict.Open && !s.Verdict.Gone() && s.Kind != state.KindRefresh && s.Ended && !s.Failed {
			e.Next = nil
			drift.AdviseLeftInPlace(w.Writer, &e.Text, s.Verdict)
		}
		return e
	}
	verb := tense(s.Run, "would revert", "reverted")
	if slices.Contains(s.Step.MayUndo, s.Verdict) {
		verb = tense(s.Run, "may revert", "may have reverted")
	}
	e.Summary += "; this update " + verb + " it"
	if s.Step.Op == state.OpReplace {
		e.Summary += " by a replacement"
	}
	for _, write := range s.Step.Writes {
		if slices.Contains(write.Drift, s.Verdict) && !write.IsHidden() && len(e.Evidence) < 2*describe.MostPlaces {
			e.Cite("update", review.Writer{Writer: w.Writer}.Made(s.Step, write))
		}
	}
	if !s.Preview && s.Verdict.Open {
		e.Next = []describe.Advice{{Text: "If the value from outside was wanted, put it in the program.", Command: w.BlameIfKnown(s.Step.Identity, s.Verdict.Path)}}
	}
	return e
}

// Reading is a difference that only the run's refresh sees, and that is no drift.
type Reading struct {
	drift.Ignored
	// Flap accounts for it, or is nil.
	Flap *flap.Verdict
}

// explainRefresh tells of what the run's refresh found and no step acts on.
func (x *explainer) explainRefresh(r *review.Review) {
	for _, v := range r.Left {
		if vanished := lists.Find(r.Read.Vanished, func(all *drift.Vanished) bool { return all.ID == v.EchoOf }); vanished != nil {
			x.add(Cause{Topic: AboutDrift, URN: vanished.URNs[0], Story: Told{vanished}}, vanished.Severity)
		} else {
			x.explainDrift(r, nil, v)
		}
	}
	acted := map[state.URN][]string{}
	for _, s := range r.Steps {
		acted[s.Before.URN] = s.Paths()
	}
	for _, v := range r.Left {
		acted[v.URN()] = append(acted[v.URN()], v.Path)
	}
	found := lists.Where(slices.Concat(r.Read.Unexplained, r.Read.Ignored), func(i drift.Ignored) bool { return i.Edit != nil })
	for _, group := range lists.Group(found, func(i drift.Ignored) state.URN { return i.URN }) {
		// What only repeats or records another change is worth a word if there is no other.
		major := lists.Where(group, func(i drift.Ignored) bool {
			return i.Reason != drift.Bookkeeping && i.Reason != drift.Repeat && !providers.IsBookkeeping(i.URN.Type(), i.Edit.Path.String())
		})
		if len(major)+len(acted[group[0].URN]) == 0 {
			major = group[:1]
		}
		for _, i := range major {
			path := i.Edit.Path.String()
			if !slices.ContainsFunc(acted[i.URN], func(other string) bool { return state.Overlap(other, path) }) {
				x.explainReading(r, i)
			}
		}
	}
}

func (x *explainer) explainReading(r *review.Review, i drift.Ignored) {
	cause := Cause{Topic: AboutNoise, URN: i.URN, Path: i.Edit.Path.String(), Predicted: r.Preview, Story: Reading{Ignored: i}}
	f := review.FlapAt(flap.FinderOf(x.Pass), i.Identity, cause.Path, r.Ordinal)
	if f == nil || !flap.NeedsRefresh(x.History, f) {
		x.add(cause, analysis.Info)
		return
	}
	cause.Topic, cause.Path, cause.Story = AboutFlap, f.Path, Reading{i, f}
	if _, isTold := x.places[idOf(cause)]; !isTold {
		restOn(x.add(cause, analysis.Info), f)
	}
}

func (s Reading) describe(w Writer) Explanation {
	const effect = "only the refresh sees it; it causes no update"
	e := Explanation{Effect: flap.Harmless, Reason: s.Why(w.Writer)}
	if s.Flap != nil {
		e.Text, e.Reason = s.Flap.Describe(w.Writer), s.Flap.Reason()
		e.Summary = fmt.Sprintf("%s of %s flaps (%s); %s", w.Mask.Text(s.Flap.Path), s.URN.Short(), e.Reason, effect)
		return e
	}
	e.Summary = fmt.Sprintf("%s of %s: %s; %s", w.Place(s.Edit.Change), s.URN.Short(), e.Reason, effect)
	if !history.HidesValue(s.Edit.Change.Change) {
		e.Cite("the text", drift.Phrase(w.Writer, s.Edit))
	}
	e.Advise("Nothing needs doing.", "")
	return e
}

// Told is a verdict that needs no further words.
type Told struct{ analysis.Verdict }

func (s Told) describe(w Writer) Explanation { return Explanation{Text: s.Describe(w.Writer)} }

// BareUpdate is an update for which the text shows no changed property.
type BareUpdate struct {
	*review.Review
	Step *review.Step
	// Behind is the verdict that may account for it, or nil.
	Behind analysis.Verdict
}

func (x *explainer) explainBareUpdate(r *review.Review, s *review.Step) {
	var behind []analysis.Verdict
	for _, u := range x.unfinishedOn(s.Subject, index.InitErrors) {
		if u.From <= r.Base && (u.Open || r.Base < u.Until) {
			behind = append(behind, u)
		}
	}
	behind = append(behind, openOnes(flap.FinderOf(x.Pass).Of(s.Identity), func(f *flap.Verdict) bool { return f.Effect != flap.Harmless })...)
	story := BareUpdate{Review: r, Step: s}
	if len(s.Said.Options) > 0 {
		behind = nil
	} else if len(behind) > 0 {
		story.Behind = behind[0]
	}
	restOn(x.add(Cause{Topic: AboutChange, URN: s.Subject, Predicted: r.Preview, Story: story}, s.Severity), behind...)
}

func (s BareUpdate) describe(w Writer) Explanation {
	e := Explanation{Effect: flap.Updates, Reason: "the text names no property"}
	if options := s.Step.Said.Options; len(options) > 0 {
		e.Reason = "its option " + words.List(options, 3) + " changes"
	}
	if s.Behind != nil {
		e.Text = s.Behind.Describe(w.Writer)
		e.Reason = "perhaps because " + e.Summary
	}
	e.Summary = s.Step.Title() + " " + tense(s.Run, "would be", "was") + " updated: " + e.Reason
	w.adviseLog(&e.Text, s.Step.Identity)
	return e
}
