package simulation

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stackhist/hist/integration/internal/harness/toy"
)

// recordingFormat must go up when a story would be recorded differently, as after a change to toy.Lab.
// A changed story is noticed without it.
const recordingFormat = 1

// The forms of a preview that Pulumi writes.
const (
	tableForm  = "table"
	diffForm   = "diff"
	jsonForm   = "json"
	eventsForm = "events"
)

// Recording is what happened in a story.
type Recording struct {
	Format int
	Story  Story
	Runs   []RecordedRun
}

// RecordedRun is what happened in one of its runs.
type RecordedRun struct {
	Edits []MadeEdit
	// Checkout has the files that changed before the command.
	Checkout Files
	// Outcomes begins with the run as the story has it. For an update, a second one is what would have
	// happened with the opposite choice of --refresh, so that each preview is held to its own update.
	Outcomes []Outcome
}

// MadeEdit is an edit, and the object that it was made to.
type MadeEdit struct {
	Edit
	ID, Type string
}

// Outcome is one execution of a run.
type Outcome struct {
	// Previews has the text of each form, for an update.
	Previews map[string]string
	// Ran is false if the preview failed, so that no update followed.
	Ran, Failed     bool
	Printed, Events string
	// Calls are all that Pulumi did to the cloud, and Cloud is what that held afterwards.
	Calls []toy.Call
	Cloud toy.Objects
	// Wrote has the files that the command changed.
	Wrote Files
}

// variant returns a run as one of its outcomes had it.
func (r Run) variant(outcome int) Run {
	if outcome > 0 {
		r.Refresh, r.ReaderFollows = !r.Refresh, false
	}
	return r
}

// Record plays a story with the real Pulumi CLI.
func Record(t testing.TB, story Story) *Recording {
	t.Helper()
	w := NewWorld(t, &story)
	recording := Recording{Format: recordingFormat, Story: story}
	var files Files
	for i := range story.Runs {
		run, edits := w.lead()
		before := w.files()
		play := func(run Run) (outcome Outcome) {
			var previews map[string]string
			hasFailed := false
			if run.Command == Up {
				previews, hasFailed = w.previews(run)
			}
			if outcome.Cloud = w.Lab.Objects(); !hasFailed {
				outcome = w.execute(run)
			}
			outcome.Previews, outcome.Wrote = previews, w.files().since(before)
			return outcome
		}
		var other []Outcome
		if run.Command == Up && i > 0 { // before the first run, there is nothing to refresh
			w.aside(func() { other = append(other, play(run.variant(1))) })
		}
		outcome := play(run)
		recording.Runs = append(recording.Runs, RecordedRun{edits, before.since(files), append([]Outcome{outcome}, other...)})
		files = before.with(outcome.Wrote)
	}
	return clone(&recording) // as if it had been saved
}

// Recorded returns the recording of a seed from a folder, and first makes it if that has none that is current.
func Recorded(t testing.TB, dir string, seed int) *Recording {
	t.Helper()
	story, name := Generate(seed), filepath.Join(dir, fmt.Sprintf("seed-%d.json.gz", seed))
	if saved, err := load(name); err == nil && saved.Format == recordingFormat && compact(saved.Story) == compact(story) {
		return saved
	}
	recording := Record(t, story)
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	must(t, json.NewEncoder(zipper).Encode(recording))
	must(t, zipper.Close())
	must(t, os.MkdirAll(dir, 0o700))
	must(t, os.WriteFile(name, packed.Bytes(), 0o600))
	return recording
}

func load(name string) (recording *Recording, err error) {
	packed, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	text, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	err = json.NewDecoder(text).Decode(&recording)
	return recording, err
}

// before returns the backend and the checkout as the command of a run found them. Runs count from 0 here.
func (r *Recording) before(run int) Files {
	files := r.Runs[run].Checkout
	if run > 0 {
		files = r.after(run-1, 0).with(files)
	}
	return files
}

func (r *Recording) after(run, outcome int) Files {
	return r.before(run).with(r.Runs[run].Outcomes[outcome].Wrote)
}
