package describe

import (
	"fmt"
	"slices"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/drift"
	"github.com/stackhist/hist/query/internal/flap"
	"github.com/stackhist/hist/query/internal/timeline"
)

// This file words what the engine's events show, and how to get the evidence that a history lacks.

// record returns a Pulumi command under hist record, or "" for SST, which keeps its own logs.
func (w *Writer) record(arguments ...string) string {
	return w.Commands.Record(w.Stack(), arguments...)
}

// adviseRecording says how to have the events that a version lacks, next time. gain is what they would give.
func (w *Writer) adviseRecording(t *Text, ordinal int, gain string) {
	if !w.Versions[ordinal].Logged && !w.isSST() {
		// It gives no command to paste, since an update may be the last thing that this stack needs now.
		t.advise("Run Pulumi through hist record, and next time hist "+gain+".", "")
	}
}

// adviseWrites suggests reading the writes before a version, whose change may have been a state edit's.
func (w *Writer) adviseWrites(t *Text, ordinal int) {
	if w.Reader.WritesMayTell(ordinal) {
		t.advise("If the backend has kept the state's earlier writes, they show whether and when it was edited.", w.hist("ingest", "--writes"))
	}
}

// adviseWritesOn is adviseWrites for an event, if that may not be its version's work.
func (w *Writer) adviseWritesOn(t *Text, e *index.Event) {
	if w.History.Doubt(e) != timeline.NoDoubt {
		w.adviseWrites(t, e.Ordinal)
	}
}

// HiddenDrift returns the notes on what drift the history cannot show.
func (w *Writer) HiddenDrift(ledger *drift.Ledger) []string {
	notes := []string{}
	if hiding := w.Labels(ledger.Hiding); len(hiding) > 0 {
		which := words.List(hiding, 4)
		if len(hiding) > 4 {
			which = "the last was " + hiding[len(hiding)-1]
		}
		notes = append(notes, fmt.Sprintf("%s ran with --refresh (%s), or with --refresh=false, which Pulumi records alike. "+
			"That hides drift: what such a run finds and reverts is in no checkpoint. Run Pulumi through hist record to keep it.",
			words.Count(len(hiding), "update"), which))
	}
	if unread := ledger.Unread; len(unread) > 0 {
		last := unread[len(unread)-1]
		notes = append(notes, fmt.Sprintf("The drift run of %s may have found more than hist shows: its events are missing or cut short.%s",
			words.Time(last.Time), words.After(" See ", last.URL)))
	}
	return notes
}

// EngineFaults returns a note on the last run that succeeded although the engine found a fault in itself.
func (w *Writer) EngineFaults(s timeline.Scope) []string {
	for ordinal := s.To; ordinal >= s.From && !s.Narrowed(); ordinal-- {
		if w.Versions[ordinal].Result != state.Succeeded {
			continue
		}
		if events := w.Logged(ordinal); events != nil && len(events.Errors) > 0 {
			return []string{fmt.Sprintf("In %s, which succeeded, Pulumi's engine reported a fault of its own: %s",
				w.Label(ordinal), w.errorLine(events.Errors[0].Message))}
		}
	}
	return nil
}

func previewAt(p *timeline.Preview) string { return "the preview of " + words.Time(p.Time) }

// driftSpan says between which two runs a drift came about.
func (w *Writer) driftSpan(v *drift.Verdict) string {
	run := func(ordinal int) string { return fmt.Sprintf("%s (%s)", w.Label(ordinal), w.timeOf(ordinal)) }
	from, until := run(v.LastSeen), run(v.Ordinal)
	if p := v.Previewed; p != nil {
		until = previewAt(p.First)
		if p.Clean != nil {
			from = previewAt(p.Clean)
		}
	}
	return "between " + from + " and " + until + ", which saw it"
}

func (w *Writer) citePreviews(t *Text, p *drift.Previewed) {
	if p == nil {
		return
	}
	if p.Count > 1 {
		t.cite("seen by", fmt.Sprintf("%d previews with a refresh, the last at %s", p.Count, words.Time(p.Last.Time)))
	}
	t.cite("link", p.Last.URL)
}

// fateInEvents words the fates that only events show, and returns "" for the others.
func (w *Writer) fateInEvents(v *drift.Verdict) string {
	switch p := v.Previewed; {
	case p != nil && p.Ended != nil && v.Fate.Ending == drift.FoundPutBack:
		return "found put back by " + previewAt(p.Ended)
	case p.Unknown() && v.Open:
		return "only previews have seen it, so the state does not have it"
	case !v.FromEvents || p != nil || v.Fate.Ordinal != v.Ordinal:
	case v.Fate.Ending == drift.PutBack:
		return "put back by the same run, as the engine's events show"
	case v.Fate.Ending == drift.CreatedAgain:
		return "created again by the same run, as the engine's events show"
	}
	return ""
}

// adviseOnPreviewed is for drift that the state does not have.
func (w *Writer) adviseOnPreviewed(t *Text, v *drift.Verdict) {
	if v.Gone() {
		t.advise("First make sure that it is gone: to a refresh, credentials for another account, region or cluster look the same.", "")
		t.prescribe(refreshThenUpdate, w.pulumi("refresh"))
		return
	}
	t.advise("An update without a refresh does not see this. To keep the new value, put it in the program. "+
		"This shows whether an update with --refresh would undo it:", w.pulumi("preview", "--refresh", "--diff"))
}

func (w *Writer) namedFlap(v *flap.Verdict) Text {
	n, name := v.Named, v.Identity.URN().Short()
	var updates, previews string
	if count := len(v.Flips) - len(n.Previews); count > 0 {
		updates = words.Count(count, "update")
	}
	if len(n.Previews) > 0 {
		previews = words.Count(len(n.Previews), "preview")
	}
	t := Text{Summary: fmt.Sprintf("%s of %s showed as a diff in %s: %s", v.Path, name, words.Join(" and ", updates, previews), FlapReason(v))}
	where := words.After("in ", words.List(w.Labels(n.Updates), 6))
	if len(n.Previews) > 0 {
		where = words.Join(", and ", where, "last in "+previewAt(n.Previews[len(n.Previews)-1]))
	}
	t.cite("certain", "the engine's events name this path as the provider's diff, "+where)
	if inferred := len(v.Flips) - len(n.Updates) - len(n.Previews); inferred > 0 {
		t.cite("inferred", fmt.Sprintf("%d of the updates %s not recorded, and wrote the resource with no change of its inputs",
			inferred, words.Choose(inferred, "was", "were")))
	}
	t.cite("at", w.Mask.Text(v.Inner))
	if v.Lasting != nil {
		t.cite("input, output", w.flipped(*v.Lasting, v.Inner))
	}
	if updates == "" {
		t.cite("effect", "each preview plans to "+string(v.Effect)+" the resource; no update is known to have done so")
	} else {
		t.cite("effect", flapEffects[v.Effect])
	}
	t.cite("began", w.onset(v))
	w.adviseOnNamedFlap(&t, v)
	return t
}

func (w *Writer) adviseOnNamedFlap(t *Text, v *flap.Verdict) {
	preview := []string{"preview", "--diff"}
	if v.Named.NeedsRefresh {
		preview = []string{"preview", "--refresh", "--diff"}
	}
	switch {
	case v.Lasting != nil:
		w.adviseOnFlap(t, v)
		return
	case !v.Open:
		t.advise(nothingLeft, w.log(v.Identity))
		return
	case v.Cause == flap.Unapplied:
		t.advise("The program gives a preview another value than an update: one that is unknown until then, "+
			"or that depends on where or when it runs. See which:", w.pulumi(preview...))
	default:
		t.advise("The state does not show why. See the two values that the provider compares:", w.pulumi(preview...))
	}
	switch {
	case v.Ignored:
	case v.Cause == flap.Unapplied:
		t.prescribe(ignorePath, "", v.Path)
	default:
		t.prescribe(ignoreDiff, "", v.Path)
	}
}

// The input is the same already, so all depends on whether the provider heeds the option.
var ignoreDiff = newRemedy("ignore-provider-diff", untried,
	"ignoreChanges: [%q] ends it if the provider heeds that option. It also hides real drift and your own edits there.")

// allFoundGone reports whether the events of a version show that its refresh found some resources gone.
func (w *Writer) allFoundGone(urns []state.URN, ordinal int) bool {
	return !slices.Contains(lists.Map(urns, func(urn state.URN) bool { return w.FoundGone(urn, ordinal) }), false)
}
