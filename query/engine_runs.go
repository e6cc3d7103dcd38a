package query

import (
	"slices"
	"time"

	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/history"
)

// EngineRun is what the engine's events say of an update or a preview.
type EngineRun struct {
	// Update has the version that the run made or, for a preview, the one that it began from.
	Update
	// Ordinal is that version's place in the history, from 0.
	Ordinal int
	// Preview counts the stack's previews from 1. It is 0 for a run that made a version.
	Preview int
	// Whole is set if the log ran to its end.
	Whole  bool
	Steps  []EngineStep
	Errors []EngineError
}

// EngineStep is what the engine did, or planned to do, to one resource.
type EngineStep struct {
	URN URN
	// Op is the engine's word. What a refresh phase found is "refresh", or "gone".
	Op     string
	Failed bool
	Paths  []EnginePath
}

// EnginePath is a property in which the provider saw a difference.
type EnginePath struct {
	Path string
	// Asked is set if the old and new inputs differ there, or may.
	Asked bool
	// Replaces is set if the property forced a replacement.
	Replaces bool
}

// EngineError is an error that the engine reported. URN is empty if it named no resource.
type EngineError struct {
	URN     URN
	Message string
}

// EachEngineRun calls visit with each update that has events, oldest first, and then likewise with
// each preview, until visit fails. Of the filter, only the versions count.
func (h *History) EachEngineRun(f Filter, visit func(*EngineRun) error) error {
	s, err := h.scope(f)
	if err != nil {
		return err
	}
	for ordinal := s.From; ordinal <= s.To; ordinal++ {
		if events := h.history.Logged(ordinal); events != nil {
			if err := visit(h.engineRun(h.words.Update(ordinal), ordinal, events)); err != nil {
				return err
			}
		}
	}
	for i, p := range h.history.Previews() {
		if !s.Covers(p.Base) {
			continue
		}
		run := h.engineRun(h.updateOfPreview(p), p.Base, &p.Events)
		run.Preview = i + 1
		if err := visit(run); err != nil {
			return err
		}
	}
	return nil
}

func (h *History) updateOfPreview(p *history.Preview) Update {
	u := h.words.UpdateOf(history.Run{Update: p.Run()})
	u.Version, u.Kind, u.Time, u.URL = h.label(p.Base), p.Kind, time.Unix(p.Time, 0).UTC(), p.URL
	return u
}

func (h *History) engineRun(u Update, ordinal int, events *state.Events) *EngineRun {
	run := &EngineRun{Update: u, Ordinal: ordinal, Whole: events.Whole}
	for _, seen := range events.Refreshed {
		step := EngineStep{URN: URN(seen.URN), Op: "refresh"}
		if seen.Gone {
			step.Op = "gone"
		}
		step.Paths = lists.Map(seen.Paths, func(path string) EnginePath { return EnginePath{Path: path} })
		run.Steps = append(run.Steps, step)
	}
	forcing := map[string][]string{}
	for _, replaced := range events.Replacements {
		forcing[replaced.URN] = replaced.Keys
	}
	for _, step := range events.Steps {
		run.Steps = append(run.Steps, engineStep(step, forcing[step.URN]))
		delete(forcing, step.URN)
	}
	// The first release kept the replacements alone.
	for _, replaced := range events.Replacements {
		if keys, stepless := forcing[replaced.URN]; stepless {
			run.Steps = append(run.Steps, engineStep(state.StepEvent{URN: replaced.URN, Op: "replace"}, keys))
		}
	}
	for _, e := range events.Errors {
		run.Errors = append(run.Errors, EngineError{URN(e.URN), h.mask.Text(e.Message)})
	}
	return run
}

// engineStep joins a step with the top-level properties that forced it to be a replacement.
func engineStep(step state.StepEvent, forcing []string) EngineStep {
	paths := slices.Clone(step.Paths)
	for _, key := range forcing {
		if !slices.ContainsFunc(paths, func(path string) bool { return state.Overlap(key, path) }) {
			paths = append(paths, key)
		}
	}
	return EngineStep{URN: URN(step.URN), Op: step.Op, Failed: step.Failed, Paths: lists.Map(paths, func(path string) EnginePath {
		forces := func(key string) bool { return state.Overlap(key, path) }
		return EnginePath{Path: path, Asked: slices.Contains(step.Asked, path), Replaces: slices.ContainsFunc(forcing, forces)}
	})}
}
