package describe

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
	"github.com/stackhist/hist/query/internal/drift"
	"github.com/stackhist/hist/query/internal/explain"
	"github.com/stackhist/hist/query/internal/flap"
	"github.com/stackhist/hist/query/internal/safe"
	"github.com/stackhist/hist/query/internal/timeline"
)

// Printed makes a change safe that a text shows.
func (w *Writer) Printed(d *explain.Difference, c timeline.Change) safe.Change {
	return w.Mask.Printed(c, d.Step.Before, d.Misfit)
}

// printed puts a change into a sentence, whose values the text may lack.
func (w *Writer) printed(d *explain.Difference, change timeline.Change) string {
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
		return phrase(c)
	case !lacks(c.Old) || !lacks(c.New):
		return phrase(c)
	case c.Old.IsZero():
		return c.Path + " added"
	case c.New.IsZero():
		return c.Path + " removed"
	}
	return c.Path
}

// made puts all that a run changes at a difference into a sentence.
func (w *Writer) made(d *explain.Difference) string {
	return words.List(lists.Map(d.Made, func(c timeline.Change) string { return w.printed(d, c) }), 3)
}

// noiseReason says why a difference changes nothing in meaning.
func (w *Writer) noiseReason(d *explain.Difference) string {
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
	return w.Excuse(drift.Ignored{Edit: d.Found, Excuse: d.Found.Excuse})
}

func respelling(how diff.Labels) string {
	if how == diff.Order {
		return flapReasons[flap.Reorder]
	}
	return "same value, other spelling"
}

// effect says what the text's run does about a difference.
func effect(r *explain.Run, d *explain.Difference) string {
	if d.Effect() == flap.Harmless {
		return "only the refresh sees it; it causes no update"
	}
	return tense(r, "it would "+string(d.Effect()), "it "+string(d.Effect())+"d") + " the resource"
}

func (w *Writer) flapInText(c *explain.Cause, f explain.Flap) Explanation {
	e := Explanation{Text: w.flap(f.Flap), Effect: f.Effect(), Reason: FlapReason(f.Flap)}
	if f.Flap.Cause == flap.Unseen && !f.IsCoarse() {
		e.Reason = w.noiseReason(f.Difference)
	}
	e.Summary = fmt.Sprintf("%s of %s flaps (%s); %s", w.Mask.Text(c.Path), c.URN.Short(), e.Reason, effect(f.Run, f.Difference))
	if f.Flap.Cause == flap.Unseen {
		e.cite(Guess, "the history shows only that the resource is rewritten on every run; the path is from the text, and could also be a real change")
	} else if f.IsCoarse() {
		e.cite(Guess, "the text shows no values, so a real change could hide behind a flap; --diff shows them")
	}
	return e
}

// undoing says, as the end of a sentence, what the text's run does about a drift, or returns "".
func undoing(d explain.Drift) string {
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

func (w *Writer) driftInText(c *explain.Cause, d explain.Drift) Explanation {
	e := Explanation{Effect: d.Effect()}
	if d.Found != nil && d.Drift == nil && !d.IsCoarse() {
		e.cite("refresh", w.found(d.Difference))
	}
	if len(d.Made) > 0 && !d.IsCoarse() {
		e.cite("update", w.made(d.Difference))
	}
	undone, known := len(d.Made) > 0, d.Drift
	if known != nil {
		told := w.drift(known)
		e.Summary = told.Summary
		e.retell(told)
	} else {
		w.driftOnlyInText(&e.Text, d)
	}
	e.Summary += undoing(d)
	switch {
	case known != nil && (!undone || !c.Open): // its own advice holds
	case undone && !d.Preview:
		e.Next = []Step{{Text: "If the value from outside was wanted, put it in the program.", Command: w.blameIfKnown(d.Step.Identity, c.Path)}}
	case !undone && d.Kind != state.KindRefresh && d.Ended && !d.Failed:
		e.Next = nil
		e.prescribe(undoByHand, w.pulumi("refresh"), "This update leaves it in place.")
	default:
		e.Next = []Step{{Text: "To keep the value from outside, put it in the program before you update.", Command: w.blameIfKnown(d.Step.Identity, c.Path)}}
	}
	return e
}

// found puts what a run's refresh found into a sentence.
func (w *Writer) found(d *explain.Difference) string {
	if d.Found.Members != nil {
		return w.Edit(d.Found)
	}
	return w.printed(d, d.Found.Change)
}

func (w *Writer) driftOnlyInText(t *Text, d explain.Drift) {
	was := "was"
	if d.IsCoarse() {
		was = "was probably"
	}
	t.Summary = fmt.Sprintf("%s of %s %s changed outside Pulumi", w.Mask.Text(d.Path), d.Step.Subject.Short(), was)
	t.cite("access", accessWords[d.Access()])
	if d.Found != nil && d.Found.Manager != nil {
		t.cite("written by", Manager(*d.Found.Manager))
	}
	t.cite("seen", "only in this text: no recorded refresh has found it, and it is no flap")
	if d.Rewritten {
		t.cite(Guess, "this resource is rewritten on every run with --refresh, so the cloud itself may be what sets the value")
	}
	t.cite("happened", "after "+w.version(w.LastSeen(d.Step.Identity, d.Base+1)))
	if set := w.LastSet(d.Step.Identity, diff.Inputs, d.Path, d.Base); set != nil {
		t.cite("last set", w.origin(set.Ordinal))
	}
}

func (w *Writer) noise(n explain.Noise) Explanation {
	e := Explanation{Effect: n.Effect(), Reason: w.noiseReason(n.Difference)}
	e.Summary = fmt.Sprintf("%s of %s: %s; %s", w.Mask.Text(n.Path), n.Step.Subject.Short(), e.Reason, effect(n.Run, n.Difference))
	if !n.IsCoarse() {
		e.cite("the text", w.printed(n.Difference, n.First()))
	}
	if e.Effect == flap.Harmless {
		e.advise("Nothing needs doing.", "")
	} else {
		e.advise("To be rid of the update, write the value as the cloud returns it.", w.blameIfKnown(n.Step.Identity, n.Path, "--all"))
	}
	return e
}

func (w *Writer) change(c explain.Change) Explanation {
	e := Explanation{Effect: c.Effect(), Reason: w.reasonOfChange(c)}
	if !c.OnlyNamed() {
		e.Change = new(w.Printed(c.Difference, c.Made[0]))
	}
	e.Summary = fmt.Sprintf("%s %s: %s (%s)", c.Step.Subject.Short(), passive(c.Run, 1, "updated"), w.made(c.Difference), e.Reason)
	if c.Ordinal != index.Never {
		e.cite("match", w.fit(c.Run))
	}
	if c.Set != nil {
		e.cite("last set", w.origin(c.Set.Ordinal))
	}
	source := "the program or its config"
	if c.Follows != "" {
		source = c.Follows.Short() + ", which it reads and the run also changes"
	}
	if c.Found == nil || !c.IsCoarse() {
		e.cite("history", "no flap or open drift accounts for it, so it probably comes from "+source)
	}
	if c.Flap != nil {
		e.cite("a flap", w.unlikeFlap(c.Difference))
	}
	e.advise("See every value that it has had.", w.blameIfKnown(c.Step.Identity, c.Path))
	return e
}

// unlikeFlap says why the flap at the place of a change does not account for it.
func (w *Writer) unlikeFlap(d *explain.Difference) string {
	flaps := w.Mask.Text(d.Flap.Path) + " flaps (" + FlapReason(d.Flap) + ")"
	if d.IsCoarse() {
		return flaps + ", but that has not been seen to cause such a step"
	}
	return flaps + ", but these values are no flip of it"
}

func (w *Writer) reasonOfChange(c explain.Change) string {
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
