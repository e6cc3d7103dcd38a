package facts

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/stackhist/hist/internal/index/internal/store"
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
	if !r.meta.Has(store.Runs) {
		return nil
	}
	return store.All(r.store, store.Runs, r.meta.Runs, func(key, record []byte) (storedRun, error) {
		run := storedRun{Run: Run{ID: string(key)}}
		err := json.Unmarshal(record, &run)
		return run, err
	})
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
	return runs, w.readAfter(w.batch.Len(store.Runs) > 0, func() {
		for _, run := range w.r.loadRuns() {
			at, found := w.Find(run.Entry)
			run.Detached = run.Entry != "" && (!found || w.entries[at].UpdatePart != run.Update)
			runs[run.ID] = run.Run
		}
	})
}

// PutRun stores a run instead of any with its ID. Its Entry must have its events already.
func (w *Writer) PutRun(run Run) error {
	return w.Do(func() error {
		stored := storedRun{Run: run}
		if at, found := w.Find(run.Entry); found {
			stored.Update = w.entries[at].UpdatePart
		}
		record, err := json.Marshal(stored)
		if err != nil {
			return err
		}
		key := []byte(run.ID)
		if w.batch.Get(store.Runs, key) == nil && (!w.meta.Has(store.Runs) || w.r.store.Get(store.Runs, key) == nil) {
			w.meta.Runs++
		}
		w.batch.Put(store.Runs, key, record)
		return w.owner.CommitIfDue()
	})
}

// Annotate gives a version the engine's events, and reports whether that changed it.
func (w *Writer) Annotate(e Entry, events *state.Events) (changed bool, err error) {
	update, err := w.UpdateOf(e)
	if err != nil {
		return false, err
	}
	update.Events = events
	err = w.Do(func() error {
		record, err := json.Marshal(update)
		if err != nil {
			return err
		}
		at, _ := w.Find(e.Key)
		entry, part := &w.entries[at], w.putPart(record)
		changed = entry.UpdatePart != part
		if !changed {
			return nil
		}
		entry.UpdatePart = part
		w.changed(at)
		w.save(entry)
		return w.owner.CommitIfDue()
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
