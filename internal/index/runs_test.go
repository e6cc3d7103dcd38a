package index_test

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/ingest"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/testing/testbackend"
)

// recordPreview leaves a preview of shop/dev where an ingest into dir finds it.
func recordPreview(t *testing.T, dir index.Dir) {
	log := filepath.Join(t.TempDir(), "events")
	must(t, os.WriteFile(log, []byte(`{"timestamp":1735700000,"summaryEvent":{"isPreview":true}}`), 0o600))
	logs, err := ingest.ReadEventLogs(t.Context(), []string{log})
	must(t, err)
	recorder := ingest.Recorder{To: filepath.Join(dir.Path, "runs"), Stack: ingest.StackName{Project: "shop", Stack: "dev"}}
	_, err = recorder.SaveLogs(t.Context(), logs)
	must(t, err)
}

func TestAReleasedIndexTakesRuns(t *testing.T) {
	dir := newDir(t)
	must(t, os.WriteFile(filepath.Join(dir.Path, "dev.db"), readDecompressed(t, samplePath(1)), 0o600))
	stack := onlyStack(t, dir)
	facts := factsOf(t, dir, stack)
	events := &state.Events{Whole: true, Errors: []state.ErrorEvent{{Message: "denied"}}}
	alter(t, dir, stack, func(w *index.Writer) error {
		_, err := w.Annotate(w.Entries()[2], events)
		must(t, err)
		must(t, w.PutRun(index.Run{ID: "a", Preview: &state.Preview{Time: 2}}))
		must(t, w.PutRun(index.Run{ID: "b", Preview: &state.Preview{Time: 9}}))
		must(t, w.PutRun(index.Run{ID: "b", Preview: &state.Preview{Time: 1}}))
		return w.Finish(t.Context())
	})
	for range 2 {
		wantWhole(t, dir, stack)
		view(t, dir, stack, func(r *index.Reader) {
			if got := r.Previews(); !reflect.DeepEqual(got, []state.Preview{{Time: 1}, {Time: 2}}) || !reflect.DeepEqual(r.Update(2).Events, events) {
				t.Errorf("previews %+v, events %+v", got, r.Update(2).Events)
			}
		})
		if !reflect.DeepEqual(factsOf(t, dir, stack), facts) {
			t.Error("the versions have changed")
		}
		_, err := dir.Rebuild(t.Context(), stack)
		must(t, err)
	}
}

func TestEventsThatComeLaterAreDerivedFrom(t *testing.T) {
	f := newFixture(t, sampleHistory(t))
	alter(t, f.dir, f.stack, func(w *index.Writer) error {
		_, err := w.Annotate(w.Entries()[0], &state.Events{Whole: true})
		must(t, err)
		return w.ShiftFormats(0, 0) // commits, without deriving
	})
	if health, err := f.dir.Check(t.Context(), f.stack); err != nil || !health.Behind || !health.Whole() {
		t.Errorf("got %+v, %v", health, err)
	}
}

func TestDamageToVersionsWithEventsIsMadeGood(t *testing.T) {
	folder := testbackend.Recorded(t, "with-runs")
	t.Setenv("HIST_RUNS", filepath.Join(folder, "runs"))
	f := newFixture(t, folder)
	evidence := func() (all []any) {
		view(t, f.dir, f.stack, func(r *index.Reader) {
			for i := range r.Versions() {
				all = append(all, r.Update(i).Events)
			}
			all = append(all, r.Previews())
		})
		return all
	}
	want, s := evidence(), newSubject(t, f)
	for bucket, costsNothing := range map[string]bool{"entries": true, "parts": false, "runs": false} {
		got := s.tryDamaged(t, bucket, s.destroyed(t, bucket, ""))
		if got.lost.None() != costsNothing || !got.stillLost.None() || !reflect.DeepEqual(evidence(), want) {
			t.Errorf("%s: %+v", bucket, got)
		}
	}
}
