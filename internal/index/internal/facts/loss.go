package facts

import (
	"github.com/stackhist/hist/internal/index/internal/store"
	"github.com/stackhist/hist/internal/state"
)

// Loss is what damage to an index file has cost. An ingest fetches again what the backend still has.
type Loss struct {
	// States lists the versions whose state is lost, and Updates those whose update record is.
	States  []string `json:"states"`
	Updates []string `json:"updates"`
	// Unnamed is set if there may have been further versions, of which not even a label is left.
	Unnamed bool `json:"unnamed"`
	// Secrets is set if it is no longer known which secrets are equal.
	Secrets bool `json:"secrets"`
	// Runs counts the recorded runs and previews that are lost.
	Runs int `json:"runs"`
}

// None reports whether nothing is lost.
func (l Loss) None() bool {
	return len(l.States) == 0 && len(l.Updates) == 0 && !l.Unnamed && !l.Secrets && l.Runs == 0
}

// LossOf returns what a file has lost.
func LossOf(m *Meta, entries []Entry) Loss {
	loss := Loss{States: []string{}, Updates: []string{}, Unnamed: m.LostUnnamed, Secrets: m.LostSecrets, Runs: m.LostRuns}
	for _, e := range entries {
		if e.Gap == Lost {
			loss.States = append(loss.States, e.Label)
		}
		if e.LostUpdate {
			loss.Updates = append(loss.Updates, e.Label)
		}
	}
	return loss
}

// Revive restores the lost states whose missing parts have been stored again since, as parts of
// other versions. It returns their labels.
func (w *Writer) Revive() (labels []string, err error) {
	var lost []Entry
	for _, e := range w.entries {
		if e.Gap == Lost && e.FramePart != 0 {
			lost = append(lost, e)
		}
	}
	if len(lost) == 0 {
		return nil, nil
	}
	err = w.Do(func() error {
		if err := w.owner.Commit(); err != nil {
			return err
		}
		// A Reader of its own, since the resources that it loads get new rows.
		r, lastOldRow := NewReader(w.r.store, &Meta{}), w.meta.Rows
		for _, e := range lost {
			e.Gap = ""
			var update *state.Update
			var snapshot *state.Snapshot
			if store.DamageIn(func() { update, snapshot = r.Update(e), r.Snapshot(e) }) != nil {
				continue
			}
			for _, resource := range snapshot.Resources {
				if rowOf(resource.Row) <= lastOldRow {
					resource.Row, resource.BodyPart, resource.LinksPart = 0, 0, 0
				}
			}
			if _, _, err := w.Add(e, update, snapshot); err != nil {
				return err
			}
			if err := w.owner.CommitIfDue(); err != nil {
				return err
			}
			r.Forget()
			labels = append(labels, e.Label)
		}
		return nil
	})
	return labels, err
}
