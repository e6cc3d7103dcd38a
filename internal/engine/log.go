package engine

import (
	"bytes"
	"encoding/json"
	"errors"
)

// ErrNoEvents is the error for a text that is no event log.
var ErrNoEvents = errors.New("it holds no engine event")

// ReadLog digests a log with an event on each line. It passes over other lines, and gives a digest
// for each run where logs were joined. A preview that was then applied is left out.
func ReadLog(text []byte) ([]*Digest, error) {
	var digests []*Digest
	current := new(Digest)
	var begun, ended bool
	for line := range bytes.Lines(text) {
		if line = bytes.TrimSpace(line); !bytes.HasPrefix(line, []byte("{")) {
			continue
		}
		var e Event
		if json.Unmarshal(line, &e) != nil {
			current.torn = current.torn || !ended
			continue
		}
		if ended || begun && e.PreludeEvent != nil {
			digests, current, begun = appendRun(digests, current), new(Digest), false
		}
		current.Add(e)
		begun, ended = begun || e.PreludeEvent != nil, e.CancelEvent != nil
	}
	if digests = appendRun(digests, current); len(digests) == 0 {
		return nil, ErrNoEvents
	}
	return digests, nil
}

func appendRun(digests []*Digest, next *Digest) []*Digest {
	if next.Empty() {
		return digests
	}
	if last := len(digests) - 1; last >= 0 && digests[last].run.Preview && !next.run.Preview && digests[last].run.Stack == next.run.Stack {
		digests = digests[:last]
	}
	return append(digests, next)
}
