package query

import (
	"fmt"
	"slices"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/internal/words"
)

func stepNames(steps []*textStep, limit int) string {
	return shortNames(lists.Map(steps, func(s *textStep) URN { return s.urn }), limit)
}

// subjectOf names one resource, and counts several.
func subjectOf(steps []*textStep) string {
	return either(len(steps) == 1, steps[0].urn.Short(), words.Count(len(steps), "resource"))
}

// tense words what a run does to n resources, such as "would be deleted".
func (r *textRun) tense(n int, done string) string {
	return either(r.Preview, "would be", words.Choose(n, "was", "were")) + " " + done
}

// explainCreations tells why resources that the stack has had before are created, and of those
// that the text's refresh found gone.
func (x *explainer) explainCreations(r *textRun) {
	created, gone := map[int]bool{}, map[int]bool{}
	for _, s := range r.steps {
		created[s.identity.Number] = created[s.identity.Number] || s.Op == transcript.OpCreate && (r.Preview || !s.Failed)
		gone[s.identity.Number] = gone[s.identity.Number] || s.Op == transcript.OpDelete && s.Refresh
	}
	steps := lists.Where(r.steps, func(s *textStep) bool {
		if gone[s.identity.Number] {
			return s.Refresh
		}
		return created[s.identity.Number] && s.Op == transcript.OpCreate && s.before.URN != ""
	})
	type cause struct {
		finding  AnyFinding
		provider state.ProviderRef
		left     int
	}
	causeOf := func(s *textStep) cause {
		events, _ := x.split(s.identity, r.base)
		left := index.Never
		if len(events) > 0 && events[len(events)-1].Deleted() {
			left = events[len(events)-1].Ordinal
		}
		goneIn := r.ordinal
		if left > 0 {
			goneIn = left
		}
		switch f := x.whyMissing(s, goneIn); {
		case f != nil:
			return cause{finding: f}
		case left == index.Never:
			return cause{provider: s.before.Provider, left: left}
		}
		return cause{left: left}
	}
	for _, group := range lists.Group(steps, causeOf) {
		first, c := group[0], causeOf(group[0])
		var again string
		if created[first.identity.Number] {
			verb := either(r.Preview, "would create", "created")
			again = fmt.Sprintf("; this update %s %s again", verb, words.Choose(len(group), "it", "them"))
		}
		var e *Explanation
		switch {
		case c.finding != nil:
			topic := AboutCreation
			switch c.finding.(type) {
			case *Drift, *Vanished:
				topic = AboutDrift
			}
			e = x.add(topic, first.urn, "", r.Preview && again != "", c.finding.Common().Severity)
			e.Summary, e.Open = c.finding.Common().Summary+again, c.finding.Common().Open
			if e.Predicted && !e.Open {
				e.Open, e.Severity = true, Warning
			}
			e.retell(c.finding)
		case c.left != index.Never:
			e = x.add(AboutCreation, first.urn, "", r.Preview, Info)
			e.Summary = fmt.Sprintf("%s left the state in %s%s", subjectOf(group), x.label(c.left), again)
			e.cite("left in", x.describeOrigin(c.left))
			e.advise("If that is not meant, check that the program is not older than that version.", x.command("diff", x.label(c.left)))
		case gone[first.identity.Number]:
			e = x.tellGone(r, group, again)
		default:
			x.unmatched("The text creates %s, which the latest version has: the text is older, or the run's refresh found that gone.",
				stepNames(group, 3))
			continue
		}
		e.cite("in the text", when(len(group) > 1, stepNames(group, 5)))
	}
}

// whyMissing returns the finding about a resource's leaving the state in a version, or nil.
func (x *explainer) whyMissing(s *textStep, ordinal int) AnyFinding {
	if pending := x.unfinishedOn(s.urn, index.PendingReplacement); len(pending) > 0 && pending[0].Open {
		return pending[0]
	}
	if ordinal == index.Never {
		return nil
	}
	urn, version := s.identity.URNAt(ordinal), x.label(ordinal)
	for _, f := range x.diagnosis.Vanished {
		if f.Version == version && slices.Contains(f.URNs, urn) {
			return f
		}
	}
	for _, f := range x.diagnosis.Dropped {
		if f.Version == version && slices.Contains(f.URNs, urn) {
			return f
		}
	}
	for _, d := range x.driftOn[s.identity.Number] {
		if d.Kind == Deleted && d.ordinal == ordinal {
			return d
		}
	}
	return nil
}

// tellGone tells of resources of one provider that only the text's refresh found gone.
func (x *explainer) tellGone(r *textRun, group []*textStep, again string) *Explanation {
	first := group[0]
	e := x.add(AboutDrift, first.urn, "", r.Preview && again != "", Warning)
	e.Summary = fmt.Sprintf("the refresh found %s gone%s", subjectOf(group), again)
	e.cite("seen", "only in this text: no recorded refresh has found that")
	e.cite("happened", "after "+x.describe(x.lastSeen(first.identity, r.base+1)))
	p := x.instanceOf(first.before.Provider, r.base)
	managed := func(id *index.Identity) bool { return x.recordUpTo(id, r.base).managed() }
	if p != nil && len(group) > 1 && len(group) >= lists.Count(x.usersAt(p, r.base), managed) {
		e.Severity = Critical
		e.cite(GuessLabel, "these are all that "+p.identity.URN().Short()+" manages, so its credentials or region may point at the wrong place")
		e.advise("Check which account and region the run uses before you let it go on.", "")
		return e
	}
	e.advise("If it was deleted on purpose, take it out of the program; otherwise an update creates it again.",
		x.command("log", x.argument(first.identity)))
	return e
}

// explainDeletions tells of the resources that a run deletes, and of those that may only be renamed.
func (x *explainer) explainDeletions(r *textRun) {
	deleted := lists.Where(r.steps, func(s *textStep) bool {
		return s.Op == transcript.OpDelete && !s.Refresh && !s.Failed && !s.urn.IsDefaultProvider()
	})
	if len(deleted) == 0 {
		return
	}
	e := x.add(AboutDeletion, deleted[0].urn, "", r.Preview, Warning)
	e.Summary = subjectOf(deleted) + " " + r.tense(len(deleted), "deleted") + when(r.Kind == state.KindDestroy, " by a destroy")
	e.cite("resources", when(len(deleted) > 1, stepNames(deleted, 5)))
	born := func(s *textStep) int {
		events, _ := x.split(s.identity, r.base)
		for _, event := range slices.Backward(events) {
			if event.Created() {
				return event.Ordinal
			}
		}
		return 0
	}
	births := lists.Group(deleted, born)
	for _, group := range lists.Head(births, 2) {
		e.cite("created", when(len(births) > 1, stepNames(group, 1)+" in ")+x.describeOrigin(born(group[0])))
	}
	if r.ordinal != index.Never {
		e.cite("match", x.phraseFit(r))
	} else if !slices.ContainsFunc(deleted, func(s *textStep) bool { return s.identity.Gone == index.Never }) {
		e.cite("done since", "gone in "+x.describeOrigin(deleted[0].identity.Gone))
		e.settle()
	}
	if r.Kind != state.KindDestroy {
		x.citeRenames(e, r, deleted)
	}
	advice := "See what it held."
	if r.Preview && r.Kind != state.KindDestroy {
		advice = "If that is not meant, check that the program is the latest, and on the right branch."
	}
	e.advise(advice, x.command("log", x.argument(deleted[0].identity)))
}

// citeRenames pairs deletions with creations of the same type: by name, or where there is one of each.
func (x *explainer) citeRenames(e *Explanation, r *textRun, deleted []*textStep) {
	created := map[string][]transcript.Resource{}
	for _, s := range r.Steps {
		if s.Op == transcript.OpCreate {
			kind := shortName(transcript.Resource{Type: s.Type, Name: "-"})
			created[kind] = append(created[kind], s.Resource)
		}
	}
	var pairs []string
	for _, group := range lists.Group(deleted, func(s *textStep) string { return s.Type }) {
		news := created[shortName(transcript.Resource{Type: group[0].Type, Name: "-"})]
		for _, s := range group {
			if slices.ContainsFunc(news, func(other transcript.Resource) bool { return other.Name == s.Name }) {
				pairs = append(pairs, s.urn.Short()+" only gets another parent")
			} else if len(group) == 1 && len(news) == 1 {
				pairs = append(pairs, s.urn.Short()+" is only renamed to "+news[0].Name)
			}
		}
	}
	if len(pairs) > 0 {
		e.cite(GuessLabel, "the run also creates one of the same type, so perhaps "+words.List(pairs, 3))
		e.advise("To Pulumi a new name or parent makes another resource. If it is meant to be the same, give it an alias.", "")
	}
}

// tellBareUpdate tells of an update for which the text shows no changed property.
func (x *explainer) tellBareUpdate(r *textRun, s *textStep) {
	behind := slices.Concat(
		lists.Map(lists.Where(x.unfinishedOn(s.urn, index.InitErrors), func(u *Unfinished) bool {
			return u.from <= r.base && (u.Open || r.base < u.until)
		}), func(u *Unfinished) AnyFinding { return u }),
		openOnes(x.driftOn[s.identity.Number], func(*Drift) bool { return true }),
		openOnes(x.flapsOn[s.identity.Number], func(f *Flap) bool { return f.Effect != Harmless }),
	)
	e := x.add(AboutChange, s.urn, "", r.Preview, Info)
	e.Effect, e.Reason = Updates, "the text names no property"
	if len(s.Options) > 0 {
		e.Reason = "its option " + words.List(s.Options, 3) + " changes"
	} else if len(behind) > 0 {
		e.Reason = "perhaps because " + behind[0].Common().Summary
		e.retell(behind[0])
		restOn(e, behind...)
	}
	e.Summary = s.urn.Short() + " " + r.tense(1, "updated") + ": " + e.Reason
	x.adviseLog(e, s.identity)
}
