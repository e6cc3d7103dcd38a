package review

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/access"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/analysis/drift"
	"github.com/stackhist/hist/query/internal/analysis/flap"
	"github.com/stackhist/hist/query/internal/describe"
	"github.com/stackhist/hist/query/internal/explain"
	"github.com/stackhist/hist/query/internal/fleet"
	"github.com/stackhist/hist/query/internal/remedy"
)

type Writer struct{ explain.Writer }

var flaws = map[Flaw]string{
	NoPreview:    "it holds no Pulumi preview. Pulumi prints errors to stderr, so save both: pulumi preview --diff > preview.txt 2>&1",
	TookPlace:    "it is the log of a run that took place. hist explain reads those",
	Failed:       "the preview failed, so it may lack steps. hist explain gives the history behind its error",
	CutShort:     "it ends before Pulumi's summary, so it may lack steps",
	StepUnread:   "a step in it is cut short, or of a kind that hist does not know",
	StepsMissing: "it shows fewer steps than Pulumi's summary counts. It was cut, or is a table, which has one row for resources that differ only in their parents; --diff shows each",
}

// Text says why a text is no whole preview, or returns "".
func (f Flaw) Text() string { return flaws[f] }

var opsDone = map[transcript.Op]string{
	transcript.OpCreate:         "created",
	transcript.OpUpdate:         "updated",
	transcript.OpDelete:         "deleted",
	transcript.OpReplace:        "replaced",
	transcript.OpImport:         "imported",
	transcript.OpDeleteReplaced: "rid of an old copy",
}

// Step words a reviewed step. Reason is its summary without the resource.
func (w Writer) Step(s *Step) explain.Explanation {
	var e explain.Explanation
	done := opsDone[s.Op]
	switch {
	case s.Type == state.RootType:
		e.Reason = "it would lose " + words.Choose(len(s.Outputs), "the output ", "the outputs ") +
			words.List(lists.Map(s.Outputs, func(o Output) string { return o.Name }), 3) + ", which another stack reads"
		e.Summary = "the stack " + strings.TrimPrefix(e.Reason, "it ")
		e.Advise("Change the readers first, and deploy them.", w.Hist("deps"))
	case s.Known == nil && s.Op != transcript.OpCreate && s.Op != transcript.OpImport:
		e.Reason = "the history does not have it, or the text does not tell it from a namesake"
	case s.Verdict == Destructive:
		e.Reason = w.destruction(s)
	case s.Verdict == Reverts:
		e = w.revert(s)
	case s.Op == transcript.OpUpdate:
		e.Reason = w.whatUpdates(s)
	case len(s.Causes) > 0:
		e.Reason = w.whyAbsent(s.Causes[0])
	}
	if e.Summary == "" {
		e.Summary = s.Title() + " would be " + done + words.After(": ", e.Reason)
	}
	opensAccess := func(d *explain.Difference) bool {
		return d.Bearing == explain.Asks && d.Access() == access.Opens
	}
	if d := lists.Find(s.Differences, opensAccess); d != nil {
		e.Cite("opens", w.Mask.Text(d.Path)+": "+drift.AccessWords[access.Opens])
	}
	if s.Unmeant {
		e.Cite("not meant", "the root of this replacement is no input that the program newly asks for")
	}
	for _, output := range s.Outputs {
		e.Cite("read by", readers(output))
	}
	e.Cite("failed", words.After("on this resource in ", words.List(w.Labels(s.FailedIn), 4)))
	return e
}

// whyAbsent says why the stack lacks a resource that it has had.
func (w Writer) whyAbsent(c *explain.Cause) string {
	absence, _ := c.Story.(explain.Absence)
	if absence.Verdict == nil {
		return "it left the state in " + w.Label(absence.Left)
	}
	return absence.Verdict.Describe(w.Writer.Writer).Summary
}

func readers(output Output) string {
	names := lists.Map(output.Readers, func(r fleet.Reader) string {
		if r.Guess {
			return r.Stack + " (perhaps in " + describe.Names(r.Readers, 2) + ")"
		}
		return r.Stack + " (in " + describe.Names(r.Readers, 2) + ")"
	})
	return fmt.Sprintf("%s %s the output %s", words.List(names, 4), words.Choose(len(names), "holds", "hold"), output.Name)
}

func (w Writer) destruction(s *Step) string {
	switch known := s.Known; {
	case known.Danger != nil, known.OldCopy != nil && known.OldCopy.SameID:
		return "that may delete a live object"
	case s.Op == transcript.OpDelete && s.SparesCloud():
		return "it only leaves the state"
	case known.Cause == nil:
		return ""
	}
	plan, isPlan := s.Known.Cause.Story.(explain.Replacements)
	switch {
	case !isPlan:
		return ""
	case plan.Doubtful:
		return "perhaps, as " + w.PlannedRoot(plan)
	}
	return w.PlannedRoot(plan)
}

func (w Writer) revert(s *Step) explain.Explanation {
	if s.Op == transcript.OpCreate {
		e := w.Cause(s.Causes[0])
		if absence, _ := s.Causes[0].Story.(explain.Absence); absence.Verdict != nil && s.Causes[0].Topic != explain.AboutDrift {
			e.Cite("cause", w.whyAbsent(s.Causes[0]))
		}
		e.Reason = "a refresh found it gone"
		e.Summary = s.Title() + " would be created again: " + e.Reason
		return e
	}
	if s.Known.Danger != nil {
		summary := w.Cause(s.Known.Danger).Summary
		return explain.Explanation{Text: describe.Text{Summary: summary}, Reason: summary}
	}
	var e explain.Explanation
	undone := lists.Where(s.Differences, func(d *explain.Difference) bool { return d.Bearing == explain.Undoes })
	paths := words.List(lists.Distinct(lists.Map(undone, func(d *explain.Difference) string { return w.Mask.Text(d.Place()) })), 3)
	would := "would"
	if lists.Count(undone, (*explain.Difference).IsCoarse) == len(undone) {
		would = "would probably"
	}
	e.Reason = fmt.Sprintf("%s %s lose what was set outside Pulumi", paths, would)
	e.Summary = s.Title() + ": " + e.Reason
	for _, d := range lists.Head(undone, describe.MostPlaces) {
		w.citeUndone(&e.Text, d)
	}
	if more := len(undone) - describe.MostPlaces; more > 0 {
		e.Cite("update", "and "+words.Count(more, "more place"))
	}
	asked := lists.Where(s.Differences, func(d *explain.Difference) bool { return d.Bearing == explain.Asks || d.Bearing == explain.Unclear })
	e.Cite("and changes", words.List(lists.Map(asked, w.Made), 4))
	first := undone[0]
	e.Cite("access", drift.AccessWords[first.Access()])
	switch {
	case first.Drift != nil:
		drift.CiteWriter(w.Writer.Writer, &e.Text, first.Drift)
	case first.Topic == explain.AboutFlap:
		e.Cite("history", first.Flap.Describe(w.Writer.Writer).Summary)
	default:
		e.Cite("happened", "after "+w.VersionLine(w.LastSeen(s.Known.Identity, w.Latest()+1)))
		if first.Found != nil && first.Found.Manager != nil {
			e.Cite("written by", describe.Manager(*first.Found.Manager))
		}
	}
	e.Prescribe(remedy.KeepDrift, w.BlameIfKnown(s.Known.Identity, first.Place()))
	return e
}

// citeUndone shows the value that a revert would lose: from the text or, if that has none, from the history.
func (w Writer) citeUndone(t *describe.Text, d *explain.Difference) {
	edit := d.Edit()
	switch {
	case edit != nil && (edit.Members != nil || d.IsCoarse()): // Pulumi shows a list's members by their places
		t.Cite("undoes", drift.Phrase(w.Writer.Writer, edit))
	case d.IsCoarse():
		t.Cite("update", w.Made(d)+"; the text has no value there")
	default:
		t.Cite("update", w.Made(d))
	}
}

// whatUpdates says what an update changes that is no revert.
func (w Writer) whatUpdates(s *Step) string {
	var parts []string
	for _, d := range s.Differences {
		switch {
		case d.Bearing == explain.Idle && s.Verdict != Noise:
		case d.Bearing == explain.Idle:
			parts = append(parts, w.Mask.Text(d.Path)+" ("+w.proofOfNoise(d)+")")
		case d.Topic == explain.AboutFlap && d.Bearing == explain.Unclear:
			parts = append(parts, w.Made(d)+" (may be its flap: "+d.Flap.Reason()+")")
		case d.Topic == explain.AboutFlap:
			parts = append(parts, w.Made(d)+" (it flaps, "+d.Flap.Reason()+", but may mean something)")
		default:
			parts = append(parts, w.Made(d))
		}
	}
	for _, option := range s.Options {
		parts = append(parts, "its option "+string(option))
	}
	switch {
	case len(parts) > 0:
		return words.List(lists.Distinct(parts), 4)
	case len(s.Differences) > 0:
		return "what the text shows is noise, but a secret may change too"
	}
	return "the text shows no changed value"
}

func (w Writer) proofOfNoise(d *explain.Difference) string {
	if d.Topic != explain.AboutFlap {
		return w.NoiseReason(d)
	}
	return fmt.Sprintf("%s; %s %s", d.Flap.Reason(), words.Count(len(d.Flap.Flips), "time"), flap.Span(w.Writer.Writer, d.Flap.Flips))
}

// Background returns what the history adds to a review as a whole.
func (w Writer) Background(r *Review) []string {
	notes := []string{}
	if n := len(r.Failed); n > 0 && len(r.Steps) > 0 {
		notes = append(notes, fmt.Sprintf("The last %s failed (%s), and none has succeeded since. See %s",
			words.Choose(n, "update", words.Count(n, "update")), words.List(w.Labels(r.Failed), 4), w.Hist("doctor")))
	}
	hasValues := slices.ContainsFunc(r.Steps, func(s *Step) bool { return s.Inputs != nil })
	if !hasValues && slices.ContainsFunc(r.Steps, func(s *Step) bool { return s.Verdict == Unknown }) {
		notes = append(notes, "A table has no values to judge. pulumi preview --diff shows them.")
	}
	if len(r.Unprotected) > 0 {
		notes = append(notes, "The option protect would be taken off "+describe.Names(r.Unprotected, 4)+".")
	}
	var unread []string
	for _, output := range r.Outputs {
		if len(output.Readers) == 0 {
			unread = append(unread, w.Mask.Text(output.Name))
		} else {
			notes = append(notes, readers(output)+", which would change. Update there afterwards.")
		}
	}
	if len(unread) > 0 {
		notes = append(notes, "The stack's "+words.Choose(len(unread), "output ", "outputs ")+words.List(unread, 4)+" would change.")
	}
	if len(r.Unread) > 0 {
		notes = append(notes, fmt.Sprintf("The stack would lose %s %s, which no indexed stack reads. Other stacks are known after hist ingest --all-stacks.",
			words.Choose(len(r.Unread), "the output", "the outputs"), w.Mask.Text(words.List(r.Unread, 4))))
	}
	for _, c := range lists.Head(r.Left, describe.MostPlaces) {
		notes = append(notes, "No step undoes this: "+w.leftInPlace(c)+".")
	}
	if more := len(r.Left) - describe.MostPlaces; more > 0 {
		notes = append(notes, "The refresh finds "+words.Count(more, "more change")+" that no step undoes; hist explain lists them.")
	}
	told := []explain.Lack{explain.UnreadLines, explain.AlreadyThere, explain.UnknownOldCopy}
	return append(notes, w.Unmatched(lists.Where(r.Unmatched, func(u explain.Unmatched) bool { return slices.Contains(told, u.Lack) }))...)
}

func (w Writer) leftInPlace(c *explain.Cause) string {
	if d, isDrift := c.Story.(explain.Drift); isDrift && d.Drift == nil && !d.IsCoarse() {
		return d.Step.Subject.Short() + " was changed outside Pulumi: " + w.Found(d.Difference)
	}
	return w.Cause(c).Summary
}
