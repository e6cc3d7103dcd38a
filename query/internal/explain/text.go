package explain

import (
	"cmp"
	"fmt"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/analysis"
	"github.com/stackhist/hist/query/internal/analysis/flap"
	"github.com/stackhist/hist/query/internal/describe"
	"github.com/stackhist/hist/query/internal/match"
	"github.com/stackhist/hist/query/internal/review"
	"github.com/stackhist/hist/query/internal/safe"
)

type Writer struct{ *describe.Writer }

// Explanation is the wording of one cause of something in a text.
type Explanation struct {
	describe.Text
	// Reason is the cause of a flap, a change or noise in a few words.
	Reason string
	// Effect is what the text's run does to a resource whose property differs.
	Effect flap.Effect
	// Change holds the text's values for a plain change, if it shows them.
	Change *safe.Change
}

// Cause words one cause.
func (w Writer) Cause(c *Cause) Explanation { return c.Story.describe(w) }

var likenesses = map[match.Likeness]string{
	match.Linked:     "the text links to it",
	match.SameSteps:  "the same steps",
	match.MostSteps:  "most of the steps",
	match.SameValues: "the same values",
	match.SameCounts: "the same counts",
	match.SameError:  "the same error",
}

// fit says why a run is taken for its version.
func (w Writer) fit(r *match.Run) string {
	reasons := words.List(lists.Map(r.Fit, func(l match.Likeness) string { return likenesses[l] }), 4)
	text := w.Label(r.Ordinal) + ": " + cmp.Or(reasons, "it is the latest version, and nothing in the text speaks against it")
	if len(r.Rivals) > 0 {
		text += "; " + words.List(w.Labels(r.Rivals), 4) + words.Choose(len(r.Rivals), " fits", " fit") + " as well"
	}
	return text
}

// matched puts before a version's story why the text's run is taken for it.
func (w Writer) matched(r *match.Run, story describe.Text) describe.Text {
	t := describe.Text{Summary: story.Summary}
	t.Cite("match", w.fit(r))
	t.Retell(story)
	return t
}

// tense picks the wording for a preview or for a run that took place.
func tense(r *match.Run, predicted, past string) string {
	if r.Preview {
		return predicted
	}
	return past
}

func (w Writer) adviseLog(t *describe.Text, id *index.Identity) {
	t.Advise("See what has happened to it.", w.LogCommand(id))
}

// mostUnmatched is how many things that the history lacks are worth a line each.
const mostUnmatched = 20

// Unmatched says what in a text the history does not account for.
func (w Writer) Unmatched(all []Unmatched) []string {
	return lists.Head(lists.Distinct(lists.Map(all, w.unmatched)), mostUnmatched)
}

// NothingRecognised is what is unmatched in a text that holds nothing of Pulumi's.
const NothingRecognised = "The text could not be read as a Pulumi error, log or preview. Pulumi prints errors to stderr, so pipe it with 2>&1. " +
	review.FormsThatWork + "."

func (w Writer) unmatched(u Unmatched) string {
	names := words.List(u.Names, 3)
	switch u.Lack {
	case OtherStack:
		return fmt.Sprintf("The text is about %s, not %s.", names, w.Stack())
	case RunOfOtherStack:
		return fmt.Sprintf("The text also has a run of %s, which is left out; -s selects it.", names)
	case Namesakes:
		return names + ": several resources have this type and name. With --diff, Pulumi prints their URNs."
	case UnknownResources:
		return fmt.Sprintf("The history does not have %s.", names)
	case UnknownFault:
		text := "No indexed version has the integrity error in the text" + words.After(", about ", names) +
			". It may be in a file that was being imported, or in a state that was mended before hist read it."
		if u.LastHeld != index.Never {
			text += fmt.Sprintf(" The last version that has %s is %s.", names, w.Label(u.LastHeld))
		}
		return text
	case UnknownError:
		return "The error names no resource that has a history, and no failed version fits it."
	case UnknownOperation:
		return fmt.Sprintf("No indexed version has the pending operation on %s; it may have been cleared before hist read the state.", names)
	case UnknownOldCopy:
		return fmt.Sprintf("No indexed version has an old copy of %s.", names)
	case UnknownUpstream:
		return fmt.Sprintf("No indexed version has read %s.", upstreamName(u.Names[0], u.Names[1]))
	case AlreadyThere:
		return fmt.Sprintf("The text creates %s, which the latest version has: the text is older, or the run's refresh found that gone.", names)
	case UnknownProvider:
		return "A provider could not get in, and the error does not tell which. A refresh or a destroy uses the credentials that the state keeps."
	case UnreadLines:
		return words.Count(u.Count, "line was", "lines were") + " not understood" + words.After(", among them: ", w.Mask.Text(names)) + ". " + review.FormsThatWork + "."
	case MissingSteps:
		return missingSteps(u.Count)
	case DeclaredTwice:
		return fmt.Sprintf("The program declares %s twice. That is a fault of the program, which the history does not show.", names)
	}
	return "The text shows no error, and no change to a resource that has a history."
}

func missingSteps(n int) string {
	return "Pulumi's summary counts " + words.Count(n, "more step") + " than hist found. A part of the text could not be read, or it is a table, " +
		"which has one row for resources that differ only in their parents. " + review.FormsThatWork + "."
}

// Untold is the note on critical verdicts that a text does not touch.
func (w Writer) Untold(verdicts []analysis.Verdict) string {
	summary := verdicts[0].Describe(w.Writer).Summary
	if len(verdicts) > 1 {
		summary += fmt.Sprintf("; and %d more", len(verdicts)-1)
	}
	return fmt.Sprintf("Not in the text, but open and critical: %s. See %s", summary, w.Hist("doctor"))
}
