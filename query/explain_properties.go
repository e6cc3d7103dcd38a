package query

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/internal/words"
)

// phraseEffect says what the text's run does about a difference.
func phraseEffect(r *textRun, d *difference) string {
	if d.effect() == Harmless {
		return "only the refresh sees it; it causes no update"
	}
	return either(r.Preview, "it would "+string(d.effect()), "it "+string(d.effect())+"d") + " the resource"
}

func (x *explainer) tellFlaps(r *textRun, d *difference) {
	for _, f := range d.flaps {
		// The text may show one flap at several places; those that the run acts on come first.
		if d.step.Refresh && r.updatedFor[f] {
			continue
		}
		r.updatedFor[f] = len(d.made) > 0
		e := x.add(AboutFlap, d.step.urn, cmp.Or(f.Path, d.path), r.Preview, Warning)
		e.Effect, e.Reason = d.effect(), cmp.Or(d.reason, f.Reason)
		if e.Effect == Harmless {
			e.Severity = Info
		}
		e.Summary = fmt.Sprintf("%s of %s flaps (%s); %s", e.Path, e.URN.Short(), e.Reason, phraseEffect(r, d))
		e.retell(f)
		if f.Cause == Unseen {
			e.cite(GuessLabel, "the history shows only that the resource is rewritten on every run; "+
				"the path is from the text, and could also be a real change")
		} else if d.isCoarse() {
			e.cite(GuessLabel, "the text shows no values, so a real change could hide behind a flap; --diff shows them")
		}
	}
}

// phraseUndoing says, as the end of a sentence, what the text's run does about a drift, or returns "".
func phraseUndoing(r *textRun, d *difference) string {
	if len(d.made) == 0 {
		return ""
	}
	verb := either(r.Preview, "would revert", "reverted")
	if len(d.found) > 0 {
		was, becomes := d.found[0].Old, d.made[0].New
		if was.Kind == transcript.Shown && becomes.Kind == transcript.Shown && was != becomes {
			verb = either(r.Preview, "would overwrite", "overwrote")
		}
	}
	return "; this update " + verb + " it" + when(d.effect() == Replaces, " by a replacement")
}

func (x *explainer) tellDrift(r *textRun, d *difference) {
	path := d.path
	if d.drift != nil {
		path = d.drift.Path
	}
	e := x.add(AboutDrift, d.step.urn, path, r.Preview && len(d.made) > 0, Warning)
	e.Effect = d.effect()
	fate := phraseUndoing(r, d)
	show := func(changes []transcript.Change) string {
		if len(changes) == 0 || !hasValue(changes[0]) {
			return ""
		}
		return phraseShown(x.shown(d.step.before, changes[0]))
	}
	e.cite("refresh", show(d.found))
	e.cite("update", show(d.made))
	if d.drift != nil {
		e.Summary = d.drift.Summary + fate
		e.retell(d.drift)
		if !d.drift.Open && (r.ordinal != index.Never || len(d.made) == 0) {
			e.settle()
		} else if !d.drift.Open {
			e.Next = nil
		}
	} else {
		e.Summary = fmt.Sprintf("%s of %s was %schanged outside Pulumi%s", e.Path, e.URN.Short(), when(d.isCoarse(), "probably "), fate)
		e.cite("seen", "only in this text: no recorded refresh has found it, and it is no flap")
		if slices.ContainsFunc(x.flapsOn[d.step.identity.Number], func(f *Flap) bool { return f.Open && f.Hidden }) {
			e.cite(GuessLabel, "this resource is rewritten on every run with --refresh, so the cloud itself may be what sets the value")
		}
		e.cite("happened", "after "+x.describe(x.lastSeen(d.step.identity, r.base+1)))
		if set := x.lastSet(d.step.identity, diff.Inputs, d.path, r.base); set != nil {
			e.cite("last set", x.describeOrigin(set.Ordinal))
		}
	}
	switch {
	case d.drift != nil && len(e.Next) > 0 && (!d.drift.Open || len(d.made) == 0):
	case len(d.made) > 0 && !r.Preview:
		e.Next = []Step{{"If the value from outside was wanted, put it in the program.", x.blameCommand(d.step.identity, d.path)}}
	default:
		e.Next = []Step{{"To keep the value from outside, put it in the program before you update.", x.blameCommand(d.step.identity, path)}}
	}
}

func (x *explainer) tellNoise(r *textRun, d *difference) {
	e := x.add(AboutNoise, d.step.urn, d.path, r.Preview, Info)
	e.Effect, e.Reason = d.effect(), d.reason
	e.Summary = fmt.Sprintf("%s of %s: %s; %s", e.Path, e.URN.Short(), e.Reason, phraseEffect(r, d))
	if len(d.found)+len(d.made) <= 2 && !d.isCoarse() {
		e.cite("the text", phraseShown(x.shown(d.step.before, d.first())))
	}
	if e.Effect == Harmless {
		e.advise("Nothing needs doing.", "")
	} else {
		e.advise("To be rid of the update, write the value as the cloud returns it.", x.blameCommand(d.step.identity, d.path, "--all"))
	}
}

// tellChange tells of a difference that is none of the above. It may follow another resource's.
func (x *explainer) tellChange(r *textRun, d *difference, follows *textStep) {
	s := d.step
	e := x.add(AboutChange, s.urn, d.path, r.Preview, Info)
	e.Effect = d.effect()
	shown := x.shown(s.before, d.first())
	if hasValue(d.first()) {
		e.Change = &shown
	}
	e.Summary = fmt.Sprintf("%s %s: %s", s.urn.Short(), r.tense(1, "updated"), phraseShown(shown))
	set := x.lastSet(s.identity, diff.Inputs, d.path, r.base)
	if set != nil && set.Created() && d.first().Kind == transcript.Added {
		set = nil
	}
	switch made := x.madeIn(s, d.first()); {
	case r.ordinal != index.Never:
		e.Reason = "changed in " + x.label(r.ordinal)
		e.cite("match", x.phraseFit(r))
	case made != nil:
		e.Reason = "already made in " + x.label(made.Ordinal)
	case follows != nil:
		e.Reason = "may follow " + follows.urn.Short()
	case set != nil:
		u := x.update(set.Ordinal)
		e.Reason = words.Join(" by ", "last set in "+u.Version, cmp.Or(u.Author, u.RequestedBy))
	default:
		e.Reason = "no earlier value"
	}
	e.Summary += " (" + e.Reason + ")"
	if set != nil {
		e.cite("last set", x.describeOrigin(set.Ordinal))
	}
	source := "the program or its config"
	if follows != nil {
		source = follows.urn.Short() + ", which it reads and the run also changes"
	}
	e.cite("history", "no flap or open drift accounts for it, so it probably comes from "+source)
	e.advise("See every value that it has had.", x.blameCommand(s.identity, d.path))
}
