package explain

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/analysis/drift"
	"github.com/stackhist/hist/query/internal/analysis/flap"
	"github.com/stackhist/hist/query/internal/describe"
	"github.com/stackhist/hist/query/internal/history"
	"github.com/stackhist/hist/query/internal/remedy"
	"github.com/stackhist/hist/query/internal/safe"
)

// Printed makes a change safe that a text shows.
func (w Writer) Printed(d *Difference, c history.Change) safe.Change {
	return w.Mask.Printed(c, d.Step.Before, d.Misfit)
}

// printed puts a change into a sentence, whose values the text may lack.
func (w Writer) printed(d *Difference, change history.Change) string {
	c := w.Printed(d, change)
	lacks := func(v safe.Value) bool { return v.IsZero() || v.Equal(safe.NotShown) }
	switch {
	case slices.Contains(change.Path, any(transcript.UnreadKey)):
		return "a part that hist could not read"
	case change.Cosmetic&diff.Order != 0:
		return c.Path + " in another order"
	case change.Cosmetic&(diff.JSONFormat|diff.YAMLFormat) != 0:
		if len(c.Inside) == 0 {
			return c.Path + " in another order or format"
		}
		return describe.Phrase(c)
	case !lacks(c.Old) || !lacks(c.New):
		return describe.Phrase(c)
	case c.Old.IsZero():
		return c.Path + " added"
	case c.New.IsZero():
		return c.Path + " removed"
	}
	return c.Path
}

// Made puts all that a run changes at a difference into a sentence.
func (w Writer) Made(d *Difference) string {
	return words.List(lists.Map(d.Made, func(c history.Change) string { return w.printed(d, c) }), 3)
}

// NoiseReason says why a difference changes nothing in meaning.
func (w Writer) NoiseReason(d *Difference) string {
	switch c := d.First(); {
	case len(d.Made) > 0 && d.Made[0].Cosmetic != 0:
		return respelling(d.Made[0].Cosmetic)
	case len(d.Made) > 0:
		return "the cloud's own form of what the program asks for"
	case d.IsCoarse() && d.Found.Excuse == drift.OutputUnchanged:
		return "probably the cloud's own spelling or defaults, as in its outputs"
	case c.Cosmetic != 0:
		return respelling(c.Cosmetic)
	case d.Found.Excuse == drift.None:
		return "the checkpoint of this refresh shows no drift there"
	}
	return drift.Reason(w.Writer, drift.Ignored{Edit: d.Found, Excuse: d.Found.Excuse})
}

func respelling(how diff.Labels) string {
	if how == diff.Order {
		return "same items, other order"
	}
	return "same value, other spelling"
}

// effect says what the text's run does about a difference.
func effect(r *Run, d *Difference) string {
	if d.Effect() == flap.Harmless {
		return "only the refresh sees it; it causes no update"
	}
	return tense(r, "it would "+string(d.Effect()), "it "+string(d.Effect())+"d") + " the resource"
}

func (w Writer) flapInText(c *Cause, f Flap) Explanation {
	e := Explanation{Text: f.Flap.Describe(w.Writer), Effect: f.Effect(), Reason: f.Flap.Reason()}
	if f.Flap.Cause == flap.Unseen && !f.IsCoarse() {
		e.Reason = w.NoiseReason(f.Difference)
	}
	e.Summary = fmt.Sprintf("%s of %s flaps (%s); %s", w.Mask.Text(c.Path), c.URN.Short(), e.Reason, effect(f.Run, f.Difference))
	if f.Flap.Cause == flap.Unseen {
		e.Cite(describe.Guess, "the history shows only that the resource is rewritten on every run; the path is from the text, and could also be a real change")
	} else if f.IsCoarse() {
		e.Cite(describe.Guess, "the text shows no values, so a real change could hide behind a flap; --diff shows them")
	}
	return e
}

// undoing says, as the end of a sentence, what the text's run does about a drift, or returns "".
func undoing(d Drift) string {
	if len(d.Made) == 0 {
		return ""
	}
	verb := tense(d.Run, "would revert", "reverted")
	if d.Overwrites() {
		verb = tense(d.Run, "would overwrite", "overwrote")
	}
	if d.Effect() == flap.Replaces {
		return "; this update " + verb + " it by a replacement"
	}
	return "; this update " + verb + " it"
}

func (w Writer) driftInText(c *Cause, d Drift) Explanation {
	e := Explanation{Effect: d.Effect()}
	if d.Found != nil && d.Drift == nil && !d.IsCoarse() {
		e.Cite("refresh", w.Found(d.Difference))
	}
	if len(d.Made) > 0 && !d.IsCoarse() {
		e.Cite("update", w.Made(d.Difference))
	}
	undone, known := len(d.Made) > 0, d.Drift
	if known != nil {
		told := known.Describe(w.Writer)
		e.Summary = told.Summary
		e.Retell(told)
	} else {
		w.driftOnlyInText(&e.Text, d)
	}
	e.Summary += undoing(d)
	switch {
	case known != nil && (!undone || !c.Open): // its own advice holds
	case undone && !d.Preview:
		e.Next = []describe.Advice{{Text: "If the value from outside was wanted, put it in the program.", Command: w.BlameIfKnown(d.Step.Identity, c.Path)}}
	case !undone && d.Kind != state.KindRefresh && d.Ended && !d.Failed:
		e.Next = nil
		e.Prescribe(remedy.UndoByHand, w.Pulumi("refresh"), "This update leaves it in place.")
	default:
		e.Next = []describe.Advice{{Text: "To keep the value from outside, put it in the program before you update.", Command: w.BlameIfKnown(d.Step.Identity, c.Path)}}
	}
	return e
}

// Found puts what a run's refresh found into a sentence.
func (w Writer) Found(d *Difference) string {
	if d.Found.Members != nil {
		return drift.Phrase(w.Writer, d.Found)
	}
	return w.printed(d, d.Found.Change)
}

func (w Writer) driftOnlyInText(t *describe.Text, d Drift) {
	was := "was"
	if d.IsCoarse() {
		was = "was probably"
	}
	t.Summary = fmt.Sprintf("%s of %s %s changed outside Pulumi", w.Mask.Text(d.Path), d.Step.Subject.Short(), was)
	t.Cite("access", drift.AccessWords[d.Access()])
	if d.Found != nil && d.Found.Manager != nil {
		t.Cite("written by", describe.Manager(*d.Found.Manager))
	}
	t.Cite("seen", "only in this text: no recorded refresh has found it, and it is no flap")
	if d.Rewritten {
		t.Cite(describe.Guess, "this resource is rewritten on every run with --refresh, so the cloud itself may be what sets the value")
	}
	t.Cite("happened", "after "+w.VersionLine(w.LastSeen(d.Step.Identity, d.Base+1)))
	if set := w.LastSet(d.Step.Identity, diff.Inputs, d.Path, d.Base); set != nil {
		t.Cite("last set", w.OriginLine(set.Ordinal))
	}
}

func (w Writer) noise(n Noise) Explanation {
	e := Explanation{Effect: n.Effect(), Reason: w.NoiseReason(n.Difference)}
	e.Summary = fmt.Sprintf("%s of %s: %s; %s", w.Mask.Text(n.Path), n.Step.Subject.Short(), e.Reason, effect(n.Run, n.Difference))
	if !n.IsCoarse() {
		e.Cite("the text", w.printed(n.Difference, n.First()))
	}
	if e.Effect == flap.Harmless {
		e.Advise("Nothing needs doing.", "")
	} else {
		e.Advise("To be rid of the update, write the value as the cloud returns it.", w.BlameIfKnown(n.Step.Identity, n.Path, "--all"))
	}
	return e
}

func (w Writer) change(c Change) Explanation {
	e := Explanation{Effect: c.Effect(), Reason: w.reasonOfChange(c)}
	if !c.OnlyNamed() {
		e.Change = new(w.Printed(c.Difference, c.Made[0]))
	}
	e.Summary = fmt.Sprintf("%s %s: %s (%s)", c.Step.Subject.Short(), passive(c.Run, 1, "updated"), w.Made(c.Difference), e.Reason)
	if c.Ordinal != index.Never {
		e.Cite("match", w.fit(c.Run))
	}
	if c.Set != nil {
		e.Cite("last set", w.OriginLine(c.Set.Ordinal))
	}
	source := "the program or its config"
	if c.Follows != "" {
		source = c.Follows.Short() + ", which it reads and the run also changes"
	}
	if c.Found == nil || !c.IsCoarse() {
		e.Cite("history", "no flap or open drift accounts for it, so it probably comes from "+source)
	}
	if c.Flap != nil {
		e.Cite("a flap", w.unlikeFlap(c.Difference))
	}
	e.Advise("See every value that it has had.", w.BlameIfKnown(c.Step.Identity, c.Path))
	return e
}

// unlikeFlap says why the flap at the place of a change does not account for it.
func (w Writer) unlikeFlap(d *Difference) string {
	flaps := w.Mask.Text(d.Flap.Path) + " flaps (" + d.Flap.Reason() + ")"
	if d.IsCoarse() {
		return flaps + ", but that has not been seen to cause such a step"
	}
	return flaps + ", but these values are no flip of it"
}

func (w Writer) reasonOfChange(c Change) string {
	switch {
	case c.Ordinal != index.Never:
		return "changed in " + w.Label(c.Ordinal)
	case c.MadeIn != nil:
		return "already made in " + w.Label(c.MadeIn.Ordinal)
	case c.Follows != "":
		return "may follow " + c.Follows.Short()
	case c.Found != nil && c.IsCoarse():
		return "from the program, or drift: the refresh saw a difference there too"
	case c.Set != nil:
		u := w.Update(c.Set.Ordinal)
		return "last set in " + u.Version + words.After(" by ", cmp.Or(u.Author, u.RequestedBy))
	}
	return "no earlier value"
}
