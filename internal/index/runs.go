package index

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/stackhist/hist/internal/state"
)

// Run is what the index knows of a run that it learnt of apart from the history: a preview, or the
// log of an update. The events of an update are themselves in its version's update record.
type Run struct {
	// ID names the run, and Tag the copy of it that was read.
	ID  string `json:"-"`
	Tag string `json:"tag,omitempty"`

	Preview *state.Preview `json:"preview,omitempty"`
	// Log is kept while the run has no version, or one that a history entry may yet replace.
	Log *state.Run `json:"log,omitempty"`
	// Entry is the key of the version that was given its events. Where that version has since been
	// withdrawn or has lost them, Detached is set.
	Entry    string `json:"entry,omitempty"`
	Detached bool   `json:"-"`
}

// storedRun adds the part that the entry's update record was when it got the events.
type storedRun struct {
	Run
	Update uint64 `json:"update,omitempty"`
}

func (r *Reader) loadRuns() []storedRun {
	if !r.meta.has(runsBucket) {
		return nil
	}
	var runs []storedRun
	for key, record := range r.store.scan(runsBucket, nil) {
		run := storedRun{Run: Run{ID: string(key)}}
		r.store.must(runsBucket, key, json.Unmarshal(record, &run))
		runs = append(runs, run)
	}
	if len(runs) != r.meta.Runs {
		r.store.damaged("it holds %d of its %d runs", len(runs), r.meta.Runs)
	}
	return runs
}

// Previews returns the runs that only planned, oldest first.
func (r *Reader) Previews() []state.Preview {
	var previews []state.Preview
	for _, run := range r.loadRuns() {
		if run.Preview != nil {
			previews = append(previews, *run.Preview)
		}
	}
	slices.SortStableFunc(previews, func(a, b state.Preview) int {
		return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Launched, b.Launched))
	})
	return previews
}

// Runs returns the runs by ID.
func (w *Writer) Runs() (runs map[string]Run, err error) {
	runs = map[string]Run{}
	if w.meta.Runs == 0 {
		return runs, nil
	}
	return runs, w.do(func() error {
		if len(w.batch.records[runsBucket]) > 0 {
			if err := w.commit(); err != nil {
				return err
			}
		}
		for _, run := range w.loadRuns() {
			at, found := w.find(run.Entry)
			run.Detached = run.Entry != "" && (!found || w.entries[at].update != run.Update)
			runs[run.ID] = run.Run
		}
		return nil
	})
}

// PutRun stores a run instead of any with its ID. Its Entry must have its events already.
func (w *Writer) PutRun(run Run) error {
	return w.do(func() error {
		stored := storedRun{Run: run}
		if at, found := w.find(run.Entry); found {
			stored.Update = w.entries[at].update
		}
		record, err := json.Marshal(stored)
		if err != nil {
			return err
		}
		if !w.meta.has(runsBucket) { // a commit makes every bucket
			w.meta.FactFormat = factFormat
			if err := w.commit(); err != nil {
				return err
			}
		}
		if w.batch.records[runsBucket][run.ID] == nil && w.store.get(runsBucket, []byte(run.ID)) == nil {
			w.meta.Runs++
		}
		w.batch.put(runsBucket, []byte(run.ID), record)
		return w.commitIfFull()
	})
}

// ExpectEvents announces calls of Annotate, so that new versions are derived once, after them.
func (w *Writer) ExpectEvents() { w.deferred = true }

// UpdateOf returns an entry's update record.
func (w *Writer) UpdateOf(e Entry) (update *state.Update, err error) {
	err = w.do(func() error {
		if len(w.batch.records[entriesBucket][e.Key]) > 0 {
			if err := w.commit(); err != nil {
				return err
			}
		}
		update = w.updateOf(w.entry(e.Key))
		return nil
	})
	return update, err
}

// Annotate gives a version the engine's events, and reports whether that changed it.
func (w *Writer) Annotate(e Entry, events *state.Events) (changed bool, err error) {
	update, err := w.UpdateOf(e)
	if err != nil {
		return false, err
	}
	update.Events = events
	err = w.do(func() error {
		record, err := json.Marshal(update)
		if err != nil {
			return err
		}
		at, _ := w.find(e.Key)
		entry, part := &w.entries[at], w.putPart(record)
		changed = entry.update != part
		if !changed {
			return nil
		}
		entry.update, w.meta.Stale = part, w.meta.Stale || at < w.meta.Derived
		w.batch.put(entriesBucket, []byte(e.Key), entry.encode())
		return w.commitIfFull()
	})
	return changed, err
}

// RunCount returns how many runs there are.
func (w *Writer) RunCount() int { return w.meta.Runs }

// TakeLostRuns returns how many runs damage has cost, and ends that loss.
func (w *Writer) TakeLostRuns() int {
	lost := w.meta.LostRuns
	w.meta.LostRuns = 0
	return lost
}

// countRuns notes the runs that a salvage could not find.
func (s *salvager) countRuns() {
	found := len(s.saved.records[runsBucket])
	s.meta.LostRuns += max(s.meta.Runs-found, 0)
	s.meta.Runs = found
}
