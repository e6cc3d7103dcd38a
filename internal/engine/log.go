package engine

import (
	"bytes"
	"encoding/json"
	"errors"
	"iter"
	"slices"
)

var (
	// ErrNoEvents is the error for a text that is no event log.
	ErrNoEvents = errors.New("it holds no engine event")
	// ErrMixed means that a log has the events of two runs in one jumble.
	ErrMixed = errors.New("two Pulumi commands wrote to it at the same time, and their events cannot be told apart")
)

// ReadLog digests an event log, or Pulumi Cloud's reply with the same events. It gives a digest for
// each run where logs were joined. A preview that was then applied is left out. With ErrMixed, it
// still returns the other runs.
func ReadLog(text []byte) ([]*Digest, error) {
	var digests []*Digest
	current := new(Digest)
	var begun, ended bool
	last := 0 // the last event's number
	for e, readable := range eventsOf(text) {
		if !readable {
			current.torn = current.torn || !ended
			continue
		}
		// Pulumi numbers the events of each run from 0. Pulumi Cloud leaves the numbers out.
		isFirst := e.Sequence != nil && *e.Sequence == 0 && last > 0
		if ended || isFirst || begun && e.PreludeEvent != nil {
			digests, current, begun, last = appendRun(digests, current), new(Digest), false, 0
		}
		if e.Sequence != nil && *e.Sequence > 0 {
			lacksStart := e.SummaryEvent != nil && !begun
			current.torn, current.mixed = current.torn || lacksStart, current.mixed || *e.Sequence <= last
			last = *e.Sequence
		}
		current.Add(e)
		begun, ended = begun || e.PreludeEvent != nil, e.CancelEvent != nil
	}
	if digests = appendRun(digests, current); len(digests) == 0 {
		return nil, ErrNoEvents
	}
	if isMixed := func(d *Digest) bool { return d.mixed }; slices.ContainsFunc(digests, isMixed) {
		return slices.DeleteFunc(digests, isMixed), ErrMixed
	}
	return digests, nil
}

// eventsOf yields the events of a text, and false for each that is cut short. A log has one on each
// line, perhaps among other lines. Pulumi Cloud replies with pages, each of which has a list of them.
func eventsOf(text []byte) iter.Seq2[Event, bool] {
	return func(yield func(Event, bool) bool) {
		pages := json.NewDecoder(bytes.NewReader(text))
		var paged int64
		for {
			var page struct{ Events []Event }
			if pages.Decode(&page) != nil || page.Events == nil {
				break
			}
			paged = pages.InputOffset()
			for _, e := range page.Events {
				if !yield(e, true) {
					return
				}
			}
		}
		for line := range bytes.Lines(text[paged:]) {
			if line = bytes.TrimSpace(line); !bytes.HasPrefix(line, []byte("{")) {
				continue
			}
			var e Event
			if err := json.Unmarshal(line, &e); !yield(e, err == nil) {
				return
			}
		}
	}
}

// appendRun adds a run, in place of the preview that was its first phase.
func appendRun(digests []*Digest, next *Digest) []*Digest {
	if next.Empty() {
		return digests
	}
	for i, earlier := range slices.Backward(digests) {
		if earlier.run.Stack != next.run.Stack {
			continue
		}
		// Only the preview knows what its refresh found, unless the update refreshed too.
		if earlier.run.Preview && !next.run.Preview && (next.run.Events.Read || !earlier.run.Events.Read) {
			digests = slices.Delete(digests, i, i+1)
		}
		break
	}
	return append(digests, next)
}
