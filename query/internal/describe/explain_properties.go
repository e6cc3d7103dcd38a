package describe

import (
	"cmp"
	"fmt"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/explain"
	"github.com/stackhist/hist/query/internal/flap"
	"github.com/stackhist/hist/query/internal/safe"
)

var noiseReasons = map[explain.Reason]string{
	explain.OtherOrder:    "same items, other order",
	explain.OtherSpelling: "same value, other spelling",
	explain.NotManaged:    "Pulumi does not manage this resource",
	explain.OldDefault:    "a default that the cloud had all along",
	explain.EmptyValue:    "an empty value",
	explain.Ungoverned:    "an output that no input governs, so not drift",
	explain.AsInOutputs:   "probably the cloud's own spelling or defaults, as in its outputs",
}

// printed puts a change into a sentence, whose values the text may lack.
func (w *Writer) printed(s *explain.Step, change transcript.Change) string {
	c := w.Mask.Printed(s.Before, change)
	lacks := func(v safe.Value) bool { return v.IsZero() || v.String() == safe.NotShown.String() }
	switch {
	case !lacks(c.Old) || !lacks(c.New):
		return phrase(c)
	case c.Old.IsZero():
		return c.Path + " added"
	case c.New.IsZero():
		return c.Path + " removed"
	}
	return c.Path
}

// effect says what the text's run does about a difference.
func effect(r *explain.Run, d *explain.Difference) string {
	if d.Effect() == flap.Harmless {
		return "only the refresh sees it; it causes no update"
	}
	return tense(r, "it would "+string(d.Effect()), "it "+string(d.Effect())+"d") + " the resource"
}

func (w *Writer) flapInText(c *explain.Cause, f explain.Flap) Explanation {
	e := Explanation{Text: w.flap(f.Verdict), Effect: f.Effect(), Reason: cmp.Or(noiseReasons[f.Reason], FlapReason(f.Verdict))}
	e.Summary = fmt.Sprintf("%s of %s flaps (%s); %s", w.Mask.Text(c.Path), c.URN.Short(), e.Reason, effect(f.Run, f.Difference))
	if f.Verdict.Cause == flap.Unseen {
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
	if len(d.Found) > 0 {
		was, becomes := d.Found[0].Old, d.Made[0].New
		if was.Kind == transcript.Shown && becomes.Kind == transcript.Shown && was != becomes {
			verb = tense(d.Run, "would overwrite", "overwrote")
		}
	}
	if d.Effect() == flap.Replaces {
		return "; this update " + verb + " it by a replacement"
	}
	return "; this update " + verb + " it"
}

func (w *Writer) driftInText(c *explain.Cause, d explain.Drift) Explanation {
	e := Explanation{Effect: d.Effect()}
	if len(d.Found) > 0 && d.Found[0].HasValue() {
		e.cite("refresh", w.printed(d.Step, d.Found[0]))
	}
	if len(d.Made) > 0 && d.Made[0].HasValue() {
		e.cite("update", w.printed(d.Step, d.Made[0]))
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
		e.Next = []Step{{Text: "If the value from outside was wanted, put it in the program.", Command: w.blame(d.Step.Identity, d.Path)}}
	default:
		e.Next = []Step{{Text: "To keep the value from outside, put it in the program before you update.", Command: w.blame(d.Step.Identity, c.Path)}}
	}
	return e
}

func (w *Writer) driftOnlyInText(t *Text, d explain.Drift) {
	was := "was"
	if d.IsCoarse() {
		was = "was probably"
	}
	t.Summary = fmt.Sprintf("%s of %s %s changed outside Pulumi", w.Mask.Text(d.Path), d.Step.Subject.Short(), was)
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
	e := Explanation{Effect: n.Effect(), Reason: noiseReasons[n.Reason]}
	e.Summary = fmt.Sprintf("%s of %s: %s; %s", w.Mask.Text(n.Path), n.Step.Subject.Short(), e.Reason, effect(n.Run, n.Difference))
	if len(n.Found)+len(n.Made) <= 2 && !n.IsCoarse() {
		e.cite("the text", w.printed(n.Step, n.First()))
	}
	if e.Effect == flap.Harmless {
		e.advise("Nothing needs doing.", "")
	} else {
		e.advise("To be rid of the update, write the value as the cloud returns it.", w.blame(n.Step.Identity, n.Path, "--all"))
	}
	return e
}

func (w *Writer) change(c explain.Change) Explanation {
	e := Explanation{Effect: c.Effect(), Reason: w.reasonOfChange(c)}
	if c.First().HasValue() {
		e.Change = new(w.Mask.Printed(c.Step.Before, c.First()))
	}
	e.Summary = fmt.Sprintf("%s %s: %s (%s)", c.Step.Subject.Short(), passive(c.Run, 1, "updated"), w.printed(c.Step, c.First()), e.Reason)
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
	e.cite("history", "no flap or open drift accounts for it, so it probably comes from "+source)
	e.advise("See every value that it has had.", w.blame(c.Step.Identity, c.Path))
	return e
}

func (w *Writer) reasonOfChange(c explain.Change) string {
	switch {
	case c.Ordinal != index.Never:
		return "changed in " + w.Label(c.Ordinal)
	case c.MadeIn != nil:
		return "already made in " + w.Label(c.MadeIn.Ordinal)
	case c.Follows != "":
		return "may follow " + c.Follows.Short()
	case c.Set != nil:
		u := w.Update(c.Set.Ordinal)
		return "last set in " + u.Version + words.After(" by ", cmp.Or(u.Author, u.RequestedBy))
	}
	return "no earlier value"
}
