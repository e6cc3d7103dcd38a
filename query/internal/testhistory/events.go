package testhistory

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/state"
)

// Said is something that the engine said in a run. It names resources of the type Thing.
type Said func(*state.Events)

// Logged gives the run a whole log.
func (r Run) Logged(said ...Said) Run {
	r.events = &state.Events{Whole: true}
	for _, say := range said {
		say(r.events)
	}
	return r
}

// Preview returns a recorded preview of an update.
func Preview(said ...Said) Run { return Run{preview: true}.Logged(said...) }

// CutShort takes the end from the run's log.
func (r Run) CutShort() Run {
	events := *r.events
	events.Whole, r.events = false, &events
	return r
}

func urnOf(name string) string { return "urn:pulumi:dev::shop::test:index:Thing::" + name }

// Refreshed is a refresh phase that found nothing.
func Refreshed(e *state.Events) { e.Read = true }

// Saw is a refresh phase that found a resource changed, and Missed one that found it gone.
func Saw(before, after Resource, masked ...string) Said {
	return func(e *state.Events) {
		e.Read = true
		e.Refreshed = append(e.Refreshed, state.RefreshEvent{URN: urnOf(before.Name), Before: before.sides(), After: after.sides(), Masked: masked})
	}
}

func Missed(r Resource) Said {
	return func(e *state.Events) {
		e.Read = true
		e.Refreshed = append(e.Refreshed, state.RefreshEvent{URN: urnOf(r.Name), Before: r.sides(), Gone: true})
	}
}

func (r Resource) sides() json.RawMessage {
	text, _ := json.Marshal(map[string]map[string]any{"inputs": r.Inputs, "outputs": r.Out("").Outputs}) // it was decoded from JSON
	return text
}

// Took is a step.
func Took(name string, step state.StepEvent) Said {
	return func(e *state.Events) {
		step.URN = urnOf(name)
		if step.Op == "replace" {
			e.Replacements = append(e.Replacements, state.ReplaceEvent{URN: step.URN, Keys: step.Paths})
		}
		e.Steps = append(e.Steps, step)
	}
}

// Differs is an update for a path whose input is the same, and Asks one for a path whose input is not.
func Differs(name, path string) Said {
	return Took(name, state.StepEvent{Op: "update", Paths: []string{path}})
}

func Wants(name, path string) Said {
	return Took(name, state.StepEvent{Op: "update", Paths: []string{path}, Asked: []string{path}})
}

// Erred is an error. Its URN is given whole.
func Erred(urn, message string) Said {
	return func(e *state.Events) { e.Errors = append(e.Errors, state.ErrorEvent{URN: urn, Message: message}) }
}

// Times repeats some runs.
func Times(n int, runs ...Run) []Run { return slices.Repeat(runs, n) }

// record saves a run's events, as of a time, where an ingest finds them.
func record(t testing.TB, dir index.Dir, run Run, at time.Time) {
	if run.events == nil {
		return
	}
	id := at.Format("20060102T150405.000Z") + "-aaaaaaaaaa"
	text, err := json.Marshal(state.Run{
		Stack: state.StackName{Project: "shop", Stack: "dev"}, Kind: state.KindUpdate, Preview: run.preview,
		Start: at.Unix(), End: at.Unix(), Environment: run.Environment, Events: *run.events,
	})
	must(t, err)
	folder := filepath.Join(dir.Path, "runs", "shop", "dev")
	must(t, os.MkdirAll(folder, 0o700))
	must(t, os.WriteFile(filepath.Join(folder, id+".json.gz"), fmt.Appendf(nil, `{"histRun":1,"id":%q,%s`, id, text[1:]), 0o600))
}
