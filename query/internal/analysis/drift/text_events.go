package drift

import (
	"fmt"

	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/describe"
)

// HiddenDrift returns the notes on what drift the history cannot show.
func HiddenDrift(w *describe.Writer, ledger *Ledger) []string {
	notes := []string{}
	if hiding := w.Labels(ledger.Hiding); len(hiding) > 0 {
		which := words.Choose(len(hiding), "Update ", "Updates ") + words.List(hiding, 4)
		if len(hiding) > 4 {
			which = words.Count(len(hiding), "update") + ", the last being version " + hiding[len(hiding)-1] + ","
		}
		notes = append(notes, which+" had a --refresh flag, and may have reverted drift that the history does not show. "+
			"Run Pulumi through hist record to see such drift.")
	}
	if unread := ledger.Unread; len(unread) > 0 {
		last := unread[len(unread)-1]
		notes = append(notes, fmt.Sprintf("The drift run of %s may have found more than hist shows: its events are missing or cut short.%s",
			words.Time(last.Time), words.After(" See ", last.URL)))
	}
	return notes
}

// driftSpan says between which two runs a drift came about.
func driftSpan(w *describe.Writer, v *Verdict) string {
	run := func(ordinal int) string { return fmt.Sprintf("v%s (%s)", w.Label(ordinal), w.TimeOf(ordinal)) }
	from, until := run(v.LastSeen), run(v.Ordinal)
	if v.Planned {
		until = "this run's refresh"
	}
	if p := v.Previewed; p != nil {
		until = describe.PreviewAt(p.First)
		if p.Clean != nil {
			from = describe.PreviewAt(p.Clean)
		}
	}
	return "between " + from + " and " + until
}

func citePreviews(t *describe.Text, p *Previewed) {
	if p == nil {
		return
	}
	if p.Count > 1 {
		t.Cite("seen by", fmt.Sprintf("%d previews with a refresh, the last at %s", p.Count, words.Time(p.Last.Time)))
	}
	t.Cite("link", p.Last.URL)
}

// resolutionInEvents words the resolutions that only events show, and returns "" for the others.
func resolutionInEvents(v *Verdict) string {
	switch p := v.Previewed; {
	case p != nil && p.Ended != nil && v.Resolution.Ending == FoundPutBack:
		return "found put back by " + describe.PreviewAt(p.Ended)
	case p.Unknown() && v.Open:
		return "only previews have seen it, so the state does not have it"
	case !v.FromEvents || p != nil || v.Resolution.Ordinal != v.Ordinal:
	case v.Resolution.Ending == PutBack:
		return "put back by the same run, as the engine's events show"
	case v.Resolution.Ending == CreatedAgain:
		return "created again by the same run, as the engine's events show"
	}
	return ""
}
