package ingest

import (
	"slices"
	"time"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/ingest/source"
	"github.com/stackhist/hist/internal/state"
)

// stretch is the time from one run to the next, or to the present. Its writes are told apart by the
// time in their manifest, which the engine sets at each write and a state edit leaves as it was.
type stretch struct {
	source.Stretch
	// to is the zero Entry after the last run, and between holds the writes that are versions.
	from, to  index.Entry
	between   []index.Entry
	nextStart time.Time

	*reading // only while its writes arrive
	taken    int
}

type reading struct {
	before, after write // the two runs
	held          []write
	// found are the states worth a version, in order.
	found []write
	// running is the latest write of a run without an entry, until it proves to be the last.
	running *write
	// newest is the latest time in any manifest so far.
	newest time.Time
	// metEnd is set by the last write of the earlier run, and metRun if the latest was the next run's.
	metEnd, metRun bool
}

// write is a state and its date in Unix seconds.
type write struct {
	snapshot *state.Snapshot
	date     int64
	// stamped is as in a source.Entry.
	stamped bool
}

func (s *stretch) isLast() bool { return s.to.Key == "" }

// needed is how many writes are sure to be read: up to the first that may be the next run's.
func (s *stretch) needed() int {
	if s.isLast() {
		return len(s.Writes)
	}
	return min(max(s.Early, s.Unsure)+1, len(s.Writes))
}

// take considers the next write, which is nil if it could not be read.
func (s *stretch) take(snapshot *state.Snapshot) {
	position := s.taken
	s.taken++
	if snapshot == nil {
		s.Whole = false
		return
	}
	if position < s.Unsure && !s.metEnd {
		s.metEnd = snapshot.Written().Equal(s.before.snapshot.Written()) && sameState(snapshot, s.before.snapshot)
		return
	}
	written := snapshot.Written()
	s.metRun = s.isOfNextRun(written)
	switch {
	case s.metRun:
		// A killed run on a machine whose clock is ahead looks the same.
		s.Whole = s.Whole && position >= s.Early
	case s.Guessed && written.Before(s.before.snapshot.Written()):
	case written.After(s.newest):
		s.newest, s.running = written, &write{snapshot: snapshot, date: written.Unix()}
		if slices.ContainsFunc(s.held, func(w write) bool { return w.snapshot != nil && w.snapshot.Written().Equal(written) }) {
			s.endRun()
		}
	default:
		s.endRun()
		s.keep(write{snapshot, s.Writes[position].Time.Unix(), s.Writes[position].Stamped})
	}
}

func (s *stretch) isOfNextRun(written time.Time) bool {
	if s.isLast() || written.Before(s.nextStart) || written.Equal(s.before.snapshot.Written()) {
		return false
	}
	// Only a whole stretch is sure to hold nothing from after the run.
	return !s.Whole || !written.After(s.after.snapshot.Written())
}

// endRun keeps the last write of a run that left no entry.
func (s *stretch) endRun() {
	if s.running != nil {
		s.keep(*s.running)
		s.running = nil
	}
}

// keep adds a write if it changed the state. Its date stays between its neighbours', whose clocks may differ.
func (s *stretch) keep(w write) {
	last := s.before
	if len(s.found) > 0 {
		last = s.found[len(s.found)-1]
	}
	if sameState(last.snapshot, w.snapshot) {
		return
	}
	if !s.isLast() {
		w.date = min(w.date, s.nextStart.Unix())
	}
	w.date = max(w.date, last.date)
	s.found = append(s.found, w)
}

// finish is called after the last write that is needed.
func (s *stretch) finish() {
	s.endRun()
	s.Whole = s.Whole && (s.Unsure == 0 || s.metEnd)
}
