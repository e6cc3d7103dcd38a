package ingest

import (
	"slices"
	"time"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/state"
)

// loadAround loads what the index has of a stretch.
func (r *run) loadAround(s *stretch) error {
	entries := append([]index.Entry{s.from}, s.between...)
	if !s.isLast() {
		entries = append(entries, s.to)
	}
	loaded := make([]write, len(entries))
	for i, e := range entries {
		update, snapshot, err := r.writer.Load(e)
		if err != nil {
			return err
		}
		loaded[i] = write{snapshot, update.End, update.Stamped}
	}
	s.reading = &reading{before: loaded[0], held: loaded[1 : 1+len(s.between)], after: loaded[len(loaded)-1]}
	s.newest = s.before.snapshot.Written()
	return nil
}

// merge stores the writes of a stretch that are not versions yet, each in its place among those that are.
func (r *run) merge(s *stretch) error {
	s.finish()
	defer func() { s.reading = nil }()
	known, twins := slices.Clone(s.between), pairUp(s.found, s.held)
	previous, next := s.from.Key, 0 // next is the first of known that is not yet passed
	for i, w := range s.found {
		if twin := twins[i]; twin >= 0 {
			previous, next = known[twin].Key, twin+1
			if err := r.completeWrite(known[twin], s.held[twin], w, s.Whole); err != nil {
				return err
			}
			continue
		}
		if s.isLast() && i == len(s.found)-1 {
			break // fetchLive takes it, since a run may still be writing
		}
		for next < len(known) && !slices.Contains(twins, next) && s.held[next].date <= w.date {
			previous, next = known[next].Key, next+1
		}
		e, err := r.addWrite(previous, w)
		if err != nil {
			return err
		}
		previous, s.between = e.Key, append(s.between, e)
	}
	return nil
}

// pairUp returns for each found write the position of the held one that it is, or -1. A state can
// come back, so the nearest in time counts. One that damage has cost is known by its date alone.
func pairUp(found, held []write) []int {
	twins := slices.Repeat([]int{-1}, len(found))
	first := 0
	for position, known := range held {
		distance := func(i int) int64 { return max(found[i].date-known.date, known.date-found[i].date) }
		best := -1
		for i := first; i < len(found); i++ {
			if best >= 0 && distance(i) >= distance(best) {
				continue
			}
			if known.snapshot == nil && distance(i) == 0 || known.snapshot != nil && sameState(known.snapshot, found[i].snapshot) {
				best = i
			}
		}
		if best >= 0 {
			twins[best], first = position, best+1
		}
	}
	return twins
}

// completeWrite gives a version the state that it had lost, or the date that all the writes show.
func (r *run) completeWrite(e index.Entry, held, found write, whole bool) error {
	switch {
	case held.snapshot == nil:
		e.Gap, held = "", found
		r.result.Added++
	case whole && held.date != found.date:
		held.date, held.stamped = found.date, found.stamped
	default:
		return nil
	}
	return r.putWrite(e, held)
}

func (r *run) addWrite(after string, w write) (index.Entry, error) {
	if entries := r.writer.Entries(); after == entries[len(entries)-1].Key {
		// The live checkpoint is no longer the last version, even if it has not changed.
		r.writer.Relabel(func(stack *index.Stack) { stack.LiveTag = "" })
		if held, found := r.provisional(); found {
			if err := r.confirm(held); err != nil {
				return index.Entry{}, err
			}
		}
	}
	e := r.writer.NewWrite(after)
	e.ReadAt = time.Now().Unix()
	r.result.Added++
	r.written.added = append(r.written.added, e.Label)
	return e, r.putWrite(e, w)
}

func (r *run) putWrite(e index.Entry, w write) error {
	return r.put(e, &state.Update{Kind: state.KindUnrecorded, End: w.date, Stamped: w.stamped}, w.snapshot)
}
