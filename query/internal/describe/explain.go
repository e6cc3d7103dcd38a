package describe

import (
	"cmp"
	"fmt"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/explain"
	"github.com/stackhist/hist/query/internal/finding"
	"github.com/stackhist/hist/query/internal/flap"
	"github.com/stackhist/hist/query/internal/safe"
)

// Explanation is the wording of one cause of something in a text.
type Explanation struct {
	Text
	// Reason is the cause of a flap, a change or noise in a few words.
	Reason string
	// Effect is what the text's run does to a resource whose property differs.
	Effect flap.Effect
	// Change holds the text's values for a plain change, if it shows them.
	Change *safe.Change
}

// Cause words one cause.
func (w *Writer) Cause(c *explain.Cause) Explanation {
	var e Explanation
	switch story := c.Story.(type) {
	case explain.BrokenState:
		e.Text = w.brokenState(story)
	case explain.LostUpstreamOutput:
		e.Text = w.ref(story.Ref)
	case explain.MissingUpstream:
		e.Text = w.missingUpstream(c.URN, story)
	case explain.Lock:
		e.Text = w.lock(story)
	case explain.Taken:
		e.Text = w.taken(story)
	case explain.Refusal:
		e.Text = w.refusal(story)
	case explain.MissingPlugin:
		e.Text = w.missingPlugin(story)
	case explain.LostKey:
		e.Text = w.lostKey(story)
	case explain.Conflict:
		e.Text = w.conflict(story)
	case explain.Danger:
		e.Text = w.danger(story)
	case explain.Protection:
		e.Text = w.protection(story)
	case explain.Pending:
		e.Text = w.pending(story)
	case explain.OldCopies:
		e.Text = w.oldCopies(story)
	case explain.FailedRun:
		e.Text = w.failedRun(story)
	case explain.Error:
		e.Text = w.errorInText(story)
	case explain.RecordedCascade:
		e.Text = w.matched(story.Run, w.cascade(story.Cascade))
	case explain.Replacements:
		e.Text = w.replacements(story)
	case explain.Absence:
		e.Text = w.absence(story)
	case explain.Deletion:
		e.Text = w.deletion(story)
	case explain.BareUpdate:
		e = w.bareUpdate(story)
	case explain.Flap:
		e = w.flapInText(c, story)
	case explain.Drift:
		e = w.driftInText(c, story)
	case explain.Noise:
		e = w.noise(story)
	case explain.Change:
		e = w.change(story)
	}
	return e
}

var likenesses = map[explain.Likeness]string{
	explain.Linked:     "the text links to it",
	explain.SameSteps:  "the same steps",
	explain.MostSteps:  "most of the steps",
	explain.SameValues: "the same values",
	explain.SameCounts: "the same counts",
	explain.SameError:  "the same error",
}

// fit says why a run is taken for its version.
func (w *Writer) fit(r *explain.Run) string {
	reasons := words.List(lists.Map(r.Fit, func(l explain.Likeness) string { return likenesses[l] }), 4)
	text := w.Label(r.Ordinal) + ": " + cmp.Or(reasons, "it is the latest version, and nothing in the text speaks against it")
	if len(r.Rivals) > 0 {
		text += "; " + words.List(w.Labels(r.Rivals), 4) + words.Choose(len(r.Rivals), " fits", " fit") + " as well"
	}
	return text
}

// matched puts before a version's story why the text's run is taken for it.
func (w *Writer) matched(r *explain.Run, story Text) Text {
	t := Text{Summary: story.Summary}
	t.cite("match", w.fit(r))
	t.retell(story)
	return t
}

// tense picks the wording for a preview or for a run that took place.
func tense(r *explain.Run, predicted, past string) string {
	if r.Preview {
		return predicted
	}
	return past
}

// passive words what a run does to n resources, such as "would be deleted".
func passive(r *explain.Run, n int, done string) string {
	return tense(r, "would be", words.Choose(n, "was", "were")) + " " + done
}

func (w *Writer) adviseLog(t *Text, id *index.Identity) {
	t.advise("See what has happened to it.", w.log(id))
}

// mostUnmatched is how many things that the history lacks are worth a line each.
const mostUnmatched = 20

// Unmatched says what in a text the history does not account for.
func (w *Writer) Unmatched(all []explain.Unmatched) []string {
	return lists.Head(lists.Distinct(lists.Map(all, w.unmatched)), mostUnmatched)
}

// NothingRecognised is what is unmatched in a text that holds nothing of Pulumi's.
const NothingRecognised = "Nothing in the text looks like a Pulumi error, log or preview. Pulumi prints errors to stderr, so pipe it with 2>&1."

func (w *Writer) unmatched(u explain.Unmatched) string {
	names := words.List(u.Names, 3)
	switch u.Lack {
	case explain.OtherStack:
		return fmt.Sprintf("The text is about %s, not %s.", names, w.Stack())
	case explain.RunOfOtherStack:
		return fmt.Sprintf("The text also has a run of %s, which is left out; -s selects it.", names)
	case explain.Namesakes:
		return names + ": several resources have this type and name. With --diff, Pulumi prints their URNs."
	case explain.UnknownResources:
		return fmt.Sprintf("The history does not have %s.", names)
	case explain.UnknownFault:
		text := "No indexed version has the integrity error in the text" + words.After(", about ", names) +
			". It may be in a file that was being imported, or in a state that was mended before hist read it."
		if u.LastHeld != index.Never {
			text += fmt.Sprintf(" The last version that has %s is %s.", names, w.Label(u.LastHeld))
		}
		return text
	case explain.UnknownError:
		return "The error names no resource that has a history, and no failed version fits it."
	case explain.UnknownOperation:
		return fmt.Sprintf("No indexed version has the pending operation on %s; it may have been cleared before hist read the state.", names)
	case explain.UnknownOldCopy:
		return fmt.Sprintf("No indexed version has an old copy of %s.", names)
	case explain.UnknownUpstream:
		return fmt.Sprintf("No indexed version has read %s.", upstreamName(u.Names[0], u.Names[1]))
	case explain.AlreadyThere:
		return fmt.Sprintf("The text creates %s, which the latest version has: the text is older, or the run's refresh found that gone.", names)
	case explain.UnknownProvider:
		return "A provider could not get in, and the error does not tell which. A refresh or a destroy uses the credentials that the state keeps."
	case explain.UnreadLines:
		return words.Count(u.Count, "line was", "lines were") + " not understood" + words.After(", among them: ", w.Mask.Text(names)) + "."
	case explain.MissingSteps:
		return missingSteps(u.Count)
	case explain.DeclaredTwice:
		return fmt.Sprintf("The program declares %s twice. That is a fault of the program, which the history does not show.", names)
	}
	return "The text shows no error, and no change to a resource that has a history."
}

func missingSteps(n int) string {
	return "Pulumi's summary counts " + words.Count(n, "more step") + " than the text shows. " +
		"A table has one row for resources that differ only in their parents; --diff shows each."
}

// Untold is the note on critical verdicts that a text does not touch.
func (w *Writer) Untold(verdicts []finding.Verdict) string {
	summary := w.Verdict(verdicts[0]).Summary
	if len(verdicts) > 1 {
		summary += fmt.Sprintf("; and %d more", len(verdicts)-1)
	}
	return fmt.Sprintf("Not in the text, but open and critical: %s. See %s", summary, w.hist("doctor"))
}
