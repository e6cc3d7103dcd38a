package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/access"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/analysis/drift"
	"github.com/stackhist/hist/query/internal/analysis/flap"
	"github.com/stackhist/hist/query/internal/analysis/lost"
	"github.com/stackhist/hist/query/internal/describe"
	"github.com/stackhist/hist/query/internal/fleet"
	"github.com/stackhist/hist/query/internal/history"
	"github.com/stackhist/hist/query/internal/match"
	"github.com/stackhist/hist/query/internal/remedy"
	"github.com/stackhist/hist/query/internal/safe"
)

// Writer words a review.
type Writer struct {
	*describe.Writer
	*Review
}

// Wording is the text of a step. Reason is the part of its summary that follows the resource and the operation.
type Wording struct {
	describe.Text
	Reason string
}

var opsDone = map[state.Op]string{
	state.OpCreate: "created", state.OpUpdate: "updated", state.OpDelete: "deleted", state.OpReplace: "replaced", state.OpImport: "imported",
}

// later returns the writer for verdicts on the run itself.
func (w Writer) later() *describe.Writer { return w.On(w.Later) }

// Step words a reviewed step.
func (w Writer) Step(s *Step) Wording {
	var t Wording
	for _, f := range s.Risks {
		t.Cite(strings.ReplaceAll(string(f.Risk), "-", " "), w.Mask.Text(f.Sentence))
	}
	switch {
	case s.Subject.Type() == state.RootType:
		w.outputs(&t, s)
	case s.IsStranger && s.Op != state.OpCreate && !w.IsImported(s.Step):
		t.Reason = "the history does not have it, or the text does not tell it from another of that name"
	case s.OldCopy != nil:
		t.Reason = "update " + w.Label(s.OldCopy.From) + " left it behind"
		t.Summary = fmt.Sprintf("the old copy %s of %s would be deleted: %s", s.Before.ID, s.Title(), t.Reason)
	case s.Op.Destroys():
		w.destruction(&t, s)
	case s.Absence != nil:
		w.creation(&t, s)
	case len(s.Hazards) > 0:
		t.Summary = s.Hazards[0].Describe(w.later()).Summary
		t.Reason = t.Summary
	case s.Verdict == Reverts:
		w.revert(&t, s)
	case s.Op == state.OpUpdate:
		t.Reason = w.whatUpdates(s)
		w.citeDrift(&t.Text, s)
	}
	if t.Summary == "" {
		t.Summary = s.Title() + " would be " + cmp.Or(opsDone[s.Op], "deleted") + words.After(": ", t.Reason)
	}
	if s.Has(Stale) {
		t.Advise("Merge or rebase onto the branch that was deployed, and preview again.", "")
	}
	if s.Access.Effect == access.Closes {
		t.Cite("closes access", "it "+w.Mask.Text(s.Access.Sentence))
	}
	for _, output := range s.Outputs {
		t.Cite("read by", readers(output))
	}
	t.Cite("failed", words.After("on this resource in ", words.List(w.Labels(s.FailedIn), 4)))
	return t
}

func (w Writer) outputs(t *Wording, s *Step) {
	names := words.Choose(len(s.Outputs), "the output ", "the outputs ") + w.Mask.Text(words.List(s.Paths(), 3))
	switch {
	case s.Verdict == Destructive:
		t.Reason = "would lose " + names + ", which another stack reads"
		t.Advise("Change the readers first, and deploy them.", w.Hist("deps"))
	case s.Outputs[0].Removed:
		t.Reason = "would lose all or part of " + names + ", which another stack may read"
	default:
		t.Reason = "may lose " + names + ", which another stack reads; this form of a preview does not show outputs"
		t.Advise("Let hist run the preview.", w.Hist("review")+" -- pulumi preview")
	}
	t.Summary, t.Reason = "the stack "+t.Reason, "it "+t.Reason
}

func readers(output Output) string {
	if len(output.Readers) == 0 {
		return ""
	}
	names := lists.Map(output.Readers, func(r fleet.Reader) string {
		if r.Guess {
			return r.Stack + " (perhaps in " + describe.Names(r.Readers, 2) + ")"
		}
		return r.Stack + " (in " + describe.Names(r.Readers, 2) + ")"
	})
	return fmt.Sprintf("%s %s the output %s", words.List(names, 4), words.Choose(len(names), "holds", "hold"), output.Name)
}

func (w Writer) destruction(t *Wording, s *Step) {
	switch {
	case s.Verdict != Destructive && s.Op == state.OpDelete:
		t.Reason = "it only leaves the state, and stays in the cloud"
	case s.Rename != nil:
		t.Reason = "it is " + renaming(s.Rename)
	case s.Cascade != nil && s.Cascade.Doubtful:
		t.Reason = "perhaps, as " + s.Cascade.Reason(w.later(), s.Link)
	case s.Cascade != nil:
		t.Reason = s.Cascade.Reason(w.later(), s.Link)
	}
	if s.Verdict != Destructive && s.Op == state.OpReplace {
		t.Reason = words.Join("; ", t.Reason, "the original stays in the cloud")
		if w.Facts.Type(s.Before.Type).HoldsData() {
			t.Reason += " with its data, and the new copy starts empty"
		}
	}
	if s.Rename != nil {
		describe.AdviseAlias(&t.Text, s.Rename.To.Said.Name, s.Subject, s.Rename.Ambiguous)
	}
	// Under another provider, the new copy is usually in another place.
	if s.Op == state.OpReplace && s.Order != state.DeletesFirst && s.After.ID != s.Before.ID && s.After.Provider == s.Before.Provider && !s.Routine {
		t.Cite("same name", words.After("unless the original is deleted first, the update fails with \"already exists\" on the name ", w.Mask.Text(s.KeptName)))
	}
	w.citeDrift(&t.Text, s)
}

func renaming(r *match.Rename) string {
	if r.Ambiguous {
		return "renamed"
	}
	if r.From.Said.Name == r.To.Said.Name {
		return "moved to another parent"
	}
	return "renamed to " + r.To.Said.Name
}

func (w Writer) creation(t *Wording, s *Step) {
	switch a := s.Absence; {
	case s.Verdict == Reverts:
		told := a.Verdict.Describe(w.Writer)
		t.Retell(told)
		t.Reason = "a refresh found it gone"
	case a.Verdict != nil:
		t.Reason = a.Verdict.Describe(w.Writer).Summary
	case a.Dismissed != nil:
		t.Reason = "it is gone, " + a.Dismissed.Why(w.Writer)
	case a.Left != index.Never:
		t.Reason = "it left the state in " + w.VersionName(a.Left)
	}
	if s.Verdict != Reverts && s.Has(Unverified) && s.Absence.Left != index.Never {
		lost.Advise(w.Writer, &t.Text, s.Absence.Left, []state.URN{s.Before.URN}, "If it still exists")
	}
	t.Summary = s.Title() + " would be created again" + words.After(": ", t.Reason)
}

func (w Writer) revert(t *Wording, s *Step) {
	var places []string
	undoing := lists.Where(s.Writes, func(write *Write) bool { return write.Meaning == Undoes })
	for _, write := range undoing {
		if len(write.Drift) == 0 {
			places = append(places, w.Place(write.Change))
		}
		places = append(places, lists.Map(write.Drift, func(v *drift.Verdict) string { return v.NamedPlace(w.Writer) })...)
	}
	for _, v := range slices.Concat(s.Undone, lists.Where(s.MayUndo, func(*drift.Verdict) bool { return len(undoing)+len(s.Undone) == 0 })) {
		places = append(places, v.NamedPlace(w.Writer))
	}
	would := "would probably"
	if slices.ContainsFunc(undoing, func(write *Write) bool { return !write.IsHidden() }) {
		would = "would"
	} else if len(undoing)+len(s.Undone) == 0 && len(s.Writes) > 0 {
		would = "may"
	}
	t.Reason = fmt.Sprintf("%s %s lose a change made outside Pulumi", words.List(lists.Distinct(places), 3), would)
	t.Summary = s.Title() + ": " + t.Reason
	w.citeDrift(&t.Text, s)
	asked := lists.Where(s.Writes, func(write *Write) bool { return write.Meaning == Asks || write.Meaning == Unclear })
	t.Cite("and changes", words.List(lists.Map(asked, func(write *Write) string { return w.Made(s, write) }), 4))
	var place string
	var opened bool
	if all := s.Drift(); len(all) > 0 {
		drift.CiteWriter(w.Writer, &t.Text, all[0])
		place, opened = all[0].NamedPlace(w.Writer), slices.ContainsFunc(all, func(v *drift.Verdict) bool { return v.Access == access.Opens })
	} else if place = undoing[0].Path.String(); undoing[0].Repeats {
		t.Cite("history", undoing[0].Flap.Describe(w.Writer).Summary)
	} else {
		t.Cite("happened", "after "+w.VersionLine(w.LastSeen(s.Identity, w.Base+1)))
	}
	if opened {
		t.Advise("Find out who opened it and why, before you let the update close it or put it in the program.", w.BlameIfKnown(s.Identity, place))
		return
	}
	t.Prescribe(remedy.KeepDrift, w.BlameIfKnown(s.Identity, place))
}

// citeDrift shows what a step undoes or may undo: from the text or, if that has no values, from the history.
func (w Writer) citeDrift(t *describe.Text, s *Step) {
	var lines []describe.Evidence
	cite := func(label, text string) { lines = append(lines, describe.Evidence{Label: label, Text: text}) }
	for _, write := range s.Writes {
		known := lists.Where(write.Drift, hasValues)
		switch {
		case write.Meaning != Undoes:
		case len(known) > 0 && (write.IsHidden() || known[0].Edit.Members != nil): // Pulumi shows a list's members by their places
			for _, v := range known {
				cite("undoes", drift.Phrase(w.Writer, v.Edit))
			}
		case write.IsHidden():
			cite("update", w.Made(s, write)+"; the text has no value there")
		default:
			cite("update", w.Made(s, write))
		}
	}
	for _, v := range s.Undone {
		cite("undoes", phraseOf(w.Writer, v)+", though the diff does not show it")
	}
	for _, v := range s.MayUndo {
		cite("may undo", phraseOf(w.Writer, v)+", which was set outside Pulumi")
	}
	lines = lists.Distinct(lines)
	t.Evidence = append(t.Evidence, lists.Head(lines, describe.MostPlaces)...)
	if more := len(lines) - describe.MostPlaces; more > 0 {
		t.Cite("update", "and "+words.Count(more, "more place"))
	}
	for _, v := range lists.Head(s.Drift(), describe.MostPlaces) {
		if v.Access == access.Opens && !slices.Contains(s.MayUndo, v) && s.Access.Effect != access.Closes {
			t.Cite("closes access", "it was opened to everyone outside Pulumi")
		}
		t.Cite("doubt", v.Doubt())
	}
	t.Evidence = lists.Distinct(t.Evidence)
}

func hasValues(v *drift.Verdict) bool {
	return v.Edit != nil && (!v.Planned || history.IsKnown(v.Edit.New))
}

func phraseOf(w *describe.Writer, v *drift.Verdict) string {
	if hasValues(v) {
		return drift.Phrase(w, v.Edit)
	}
	return w.Mask.Text(v.Path)
}

// Printed makes a change safe that a text shows.
func (w Writer) Printed(s *match.Step, c history.Change) safe.Change {
	held := s.Before
	if !s.IsStranger {
		held = w.RecordUpTo(s.Identity, s.Base)
	}
	return w.Mask.Printed(c, held, s.Misfit || s.IsStranger)
}

// Made puts a change into a sentence, whose values the text may lack.
func (w Writer) Made(s *Step, write *Write) string { return w.Phrase(s.Step, write.Change) }

// Phrase is Made for any change that a text shows.
func (w Writer) Phrase(s *match.Step, change history.Change) string {
	c := w.Printed(s, change)
	c.Path = w.Place(change)
	lacks := func(v safe.Value) bool { return v.IsZero() || v.Equal(safe.NotShown) }
	switch {
	case slices.Contains(change.Path, any(transcript.UnreadKey)):
		return "a part that hist could not read"
	case change.Cosmetic&diff.Order != 0:
		return c.Path + " in another order"
	case change.Cosmetic&(diff.JSONFormat|diff.YAMLFormat) != 0 && len(c.Inside) == 0:
		return c.Path + " in another order or format"
	case !lacks(c.Old) || !lacks(c.New):
		return describe.Phrase(c)
	case c.Old.IsZero():
		return c.Path + " added"
	case c.New.IsZero():
		return c.Path + " removed"
	}
	return c.Path
}

// whatUpdates says what an update changes that is no revert.
func (w Writer) whatUpdates(s *Step) string {
	var parts []string
	const shown = 4
	for _, write := range lists.Where(s.Writes, func(write *Write) bool { return write.Meaning != Idle || s.Verdict == Noise }) {
		if len(parts) > shown { // the rest is only counted
			parts = append(parts, write.Path.String())
			continue
		}
		switch made := w.Made(s, write); {
		case write.Meaning == Idle:
			parts = append(parts, w.Place(write.Change)+" ("+w.ProofOfNoise(write)+")")
		case write.Mends != nil:
			parts = append(parts, made+" (it was "+write.Mends.Why(w.Writer)+")")
		case write.Follows != "":
			parts = append(parts, w.Place(write.Change)+" (it follows "+write.Follows.Short()+")")
		case write.Repeats && write.Meaning == Unclear:
			parts = append(parts, made+" (may be its flap: "+write.Flap.Reason()+")")
		case write.Repeats:
			parts = append(parts, made+" (it flaps, "+write.Flap.Reason()+", but may mean something)")
		default:
			parts = append(parts, made)
		}
		parts = lists.Distinct(parts)
	}
	for _, option := range s.Said.Options {
		parts = append(parts, "its option "+string(option))
	}
	switch {
	case len(parts) > 0:
		return words.List(lists.Distinct(parts), shown)
	case len(s.Writes) > 0:
		return "what the text shows is noise, but a secret may change too"
	}
	return "the text shows no changed value"
}

// ProofOfNoise says why a change means nothing.
func (w Writer) ProofOfNoise(write *Write) string {
	switch {
	case write.Repeats:
		return fmt.Sprintf("%s; %s %s", write.Flap.Reason(), words.Count(len(write.Flap.Flips), "time"), flap.Span(w.Writer, write.Flap.Flips))
	case write.Cosmetic == diff.Order:
		return "same items, other order"
	case write.Cosmetic != 0:
		return "format only"
	}
	return "the cloud's own form of what the program asks for"
}

// Notes returns what the history adds to a review as a whole.
func (w Writer) Notes() []string {
	notes := []string{}
	if n := len(w.FailedUpdates); n > 0 && len(w.Steps) > 0 {
		notes = append(notes, fmt.Sprintf("The last %s failed (%s), and none has succeeded since. See %s",
			words.Choose(n, "update", words.Count(n, "update")), words.List(w.Labels(w.FailedUpdates), 4), w.Hist("doctor")))
	}
	if w.Form == transcript.Table && slices.ContainsFunc(w.Steps, func(s *Step) bool { return s.Verdict == Unknown }) {
		notes = append(notes, "A table has no values to judge. Let hist run the preview: "+w.Hist("review")+" -- pulumi preview")
	}
	if w.Form == transcript.StepList {
		notes = append(notes, "sst diff --json prints its list even if the preview failed halfway, so check its exit status too.")
	}
	if len(w.Unprotected) > 0 {
		notes = append(notes, "The option protect would be taken off "+describe.Names(w.Unprotected, 4)+".")
	}
	var unread []string
	for _, output := range w.Outputs {
		if len(output.Readers) == 0 {
			unread = append(unread, w.Mask.Text(output.Name))
		} else {
			notes = append(notes, readers(output)+", which would change. Update there afterwards.")
		}
	}
	if len(unread) > 0 {
		notes = append(notes, "The stack's "+words.Choose(len(unread), "output ", "outputs ")+words.List(unread, 4)+" would change.")
	}
	if len(w.Unread) > 0 {
		notes = append(notes, fmt.Sprintf("The stack would lose %s %s, which no indexed stack reads.",
			words.Choose(len(w.Unread), "the output", "the outputs"), w.Mask.Text(words.List(w.Unread, 4))))
	}
	for _, v := range lists.Head(w.Left, describe.MostPlaces) {
		notes = append(notes, "No step undoes this: "+v.Describe(w.Writer).Summary+".")
	}
	if more := len(w.Left) - describe.MostPlaces; more > 0 {
		notes = append(notes, "The refresh finds "+words.Count(more, "more change")+" that no step undoes; hist explain lists them.")
	}
	return notes
}
