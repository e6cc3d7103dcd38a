package match

import (
	"maps"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/redact"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/query/internal/analysis/runs"
)

// The errors in a text are compared and never repeated: they may quote a credential of any shape.

// VersionsWithError returns the versions that recorded one of the text's errors, on the same resource.
func (m *Matcher) VersionsWithError() map[int]bool {
	found := map[int]bool{}
	for _, d := range m.Said.Diagnostics {
		if id := m.Culprit(d); id != nil {
			maps.Copy(found, m.SameErrors(id, d.Message))
		}
	}
	return found
}

func (m *Matcher) SameErrors(id *index.Identity, message string) map[int]bool {
	same := func(known string) bool { return sameMessage(message, known) }
	found := map[int]bool{}
	for _, e := range m.UnfinishedWork() {
		if e.Kind == index.InitErrors && state.URN(e.First.Target) == id.URNAt(e.From) && slices.ContainsFunc(e.First.Messages, same) {
			found[e.From] = true
		}
	}
	for _, f := range runs.FailureAnalyzer.On(m.Pass) {
		for _, ordinal := range f.Ordinals {
			fits := func(e state.ErrorEvent) bool { return state.URN(e.URN) == id.URNAt(ordinal) && same(e.Message) }
			if events := m.Recorded(ordinal).Events; events != nil && slices.ContainsFunc(events.Errors, fits) {
				found[ordinal] = true
			}
		}
	}
	return found
}

// sameMessage reports whether one error holds the other, however each is wrapped. b may be masked.
func sameMessage(a, b string) bool {
	a, b = strings.Join(strings.Fields(a), " "), strings.Join(strings.Fields(b), " ")
	return redact.Fits(b, a)
}

// LeftPending returns the operations that a run whose text has no end was killed in.
func (m *Matcher) LeftPending(r *Run) []*runs.Unfinished {
	if r.Ended || r.Preview {
		return nil
	}
	found := lists.Where(runs.UnfinishedAnalyzer.On(m.Pass), func(u *runs.Unfinished) bool {
		return u.Kind == index.PendingOperation && slices.ContainsFunc(r.Steps, func(s transcript.Step) bool {
			return s.Unfinished && s.Matches(string(u.URN))
		})
	})
	return lists.Where(found, func(u *runs.Unfinished) bool { return u.From == found[0].From })
}
