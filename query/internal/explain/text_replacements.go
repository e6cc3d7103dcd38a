package explain

import (
	"fmt"
	"slices"

	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/describe"
	"github.com/stackhist/hist/query/internal/remedy"
)

func (w Writer) replacements(p Replacements) describe.Text {
	root, first, n := p.Root, p.Replaced[0], len(p.Replaced)
	fate := passive(p.Run, n, "replaced")
	if p.Doubtful {
		fate = "may be replaced"
	}
	t := describe.Text{Summary: fmt.Sprintf("%s %s: %s", describe.OneOrCount(first.Subject, n), fate, w.PlannedRoot(p))}
	t.Cite("before", w.precedents(p))
	borneOut := len(p.Precedents) == 0 || slices.ContainsFunc(p.Precedents, func(p Precedent) bool { return p.CameTrue })
	switch {
	case p.Doubtful:
		t.Cite("not certain", fmt.Sprintf("%s is only updated, so this may not happen. "+
			"A preview cannot know its outputs and assumes that %s of %s changes; the update decides.",
			root.Subject.Short(), first.Through, first.Subject.Short()))
	case p.Preview && n > 1 && borneOut:
		below := lists.Count(p.Replaced, func(n *Node) bool { return n != root })
		t.Cite("expect it", fmt.Sprintf("%s gets a new id and new outputs, so the %d below it %s likely to follow",
			root.Subject.Short(), below, words.Choose(below, "is", "are")))
	}
	for _, d := range p.Generated {
		t.Cite("an effect", "the new "+d.Path+" is made up for the replacement, and not its cause")
	}
	if len(p.Causes) > 1 && root.IsReplaced() && !p.Causes[0].Forces() {
		t.Cite(describe.Guess, "the text does not say which changed input forces it; the likeliest is first")
	}
	if len(p.OwnCauses) > 0 {
		own := lists.Map(p.OwnCauses, func(d *Difference) string { return w.Mask.Text(d.Path) + " of " + d.Step.Subject.Short() })
		t.Cite(describe.Guess, words.List(own, 3)+" may force a replacement too; the text does not say which changed input does")
	}
	w.citeCauses(&t, p)
	w.adviseOnPlan(&t, p)
	return t
}

func (w Writer) PlannedRoot(p Replacements) string {
	root, name := p.Root, p.Root.Subject.Short()
	switch {
	case root.Op == transcript.OpCreate:
		return name + tense(p.Run, " is", " was") + " created again"
	case slices.Contains(root.Options, transcript.OptionTaint) || root.Before.Option("taint") == true:
		return name + " is tainted"
	case len(p.Causes) > 0:
		paths := words.List(lists.Map(p.Paths(), w.Mask.Text), 2)
		if len(p.Replaced) > 1 || !root.IsReplaced() {
			paths += " of " + name
		}
		return paths + tense(p.Run, " would change", " changed")
	case slices.Contains(root.Options, transcript.OptionProvider):
		return name + " moves to another provider"
	case root.Before.PendingReplacement:
		return "an earlier run deleted " + name + " and did not create it again"
	}
	return "the text shows no changed input of " + name + "; the run may have had --replace"
}

// precedents says what followed when the root changed likewise before.
func (w Writer) precedents(p Replacements) string {
	var cameTrue, didNot []string
	for _, precedent := range slices.Backward(p.Precedents) {
		label := w.Label(precedent.Ordinal)
		if p.Root.Op == transcript.OpUpdate {
			label += " (" + words.List(precedent.Properties, 2) + ")"
		}
		if precedent.CameTrue {
			cameTrue = append(cameTrue, label)
		} else {
			didNot = append(didNot, label)
		}
	}
	fates := func(otherwise string) string {
		return words.Join(", and ", words.After("replaced in ", words.List(cameTrue, 3)), words.After(otherwise+" in ", words.List(didNot, 3)))
	}
	switch {
	case len(p.Precedents) == 0:
		return "the history has no like change of " + p.Root.Subject.Short()
	case p.Outcome == p.Root && len(p.Causes) > 0:
		return "on a change there, it was " + fates("updated in place")
	case p.Outcome == p.Root:
		return "it was " + fates("updated in place")
	case p.Root.IsReplaced():
		return "when it was replaced, " + p.Outcome.Subject.Short() + " was " + fates("kept")
	}
	return "when it was updated in place, " + p.Outcome.Subject.Short() + " was " + fates("kept")
}

func (w Writer) citeCauses(t *describe.Text, p Replacements) {
	for i, d := range lists.Head(p.Causes, MostCauses) {
		switch {
		case d.Topic == AboutFlap:
			flapping := d.Flap.Describe(w.Writer)
			t.Cite("it flaps", flapping.Summary)
			t.Next = append(t.Next, flapping.Next[0])
		case d.Topic == AboutDrift:
			t.Cite("drift", d.Path+" was changed outside Pulumi, and this "+putsBack(d)+" it back")
		case d.Topic == AboutNoise:
			t.Cite("spelling", d.Path+": "+w.NoiseReason(d))
		case p.MadeIn[i] != nil && p.Preview:
			t.Cite("done since", "this very change is in "+w.OriginLine(p.MadeIn[i].Ordinal))
		}
	}
}

func putsBack(d *Difference) string {
	if d.IsCoarse() {
		return "may put"
	}
	return "puts"
}

func (w Writer) adviseOnPlan(t *describe.Text, p Replacements) {
	switch id := p.Root.Identity; {
	case len(p.Causes) == 0:
		w.adviseLog(t, id)
	case p.Causes[0].Path == providers.Code:
		t.Cite("cause", providers.Code+" is a dynamic provider's serialised code")
		t.Prescribe(remedy.DiffRealInputs, w.BlameCommand(id, providers.Code))
	case p.Causes[0].Topic == AboutDrift:
		t.Prescribe(remedy.KeepDrift, w.BlameIfKnown(id, p.Causes[0].Place()))
	case p.Causes[0].Topic != AboutFlap: // whose own remedy is given
		t.Advise(tense(p.Run, "If the change is not meant, undo it in the program. ", "")+"See every value that it has had.", w.BlameIfKnown(id, p.Causes[0].Path))
	}
	if p.ThroughKubeconfig() {
		t.Prescribe(remedy.IdentifyCluster, "")
	}
}
