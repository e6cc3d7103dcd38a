package history

import (
	"bytes"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"

	"github.com/stackhist/hist/internal/engine"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/state"
)

// An error can quote a secret. Those that the index holds unchecked are masked as they are read, so
// that no answer has to remember to, and --reveal does not show them.

// maskErrors masks, in place, those of the run that made a version or came after it. events may be nil.
func (h *History) maskErrors(events *state.Events, ordinal int) {
	if events == nil || !slices.ContainsFunc(events.Errors, func(e state.ErrorEvent) bool { return !e.Checked }) {
		return
	}
	around := h.surroundings(ordinal, ordinal)
	for i, e := range events.Errors {
		if !e.Checked {
			events.Errors[i].Message = engine.MaskStored(URN(e.URN), []string{e.Message}, around)[0]
		}
	}
}

// maskInitErrors masks, in place, the errors that Pulumi has kept in the state.
func (h *History) maskInitErrors(episodes []*index.Episode) {
	for _, e := range episodes {
		if e.Kind != index.InitErrors {
			continue
		}
		last := e.Until - 1
		if e.Until == index.Never {
			last = len(h.Versions) - 1
		}
		around := h.surroundings(e.From, last)
		e.First.Messages = engine.MaskStored(URN(e.First.Target), e.First.Messages, around)
		e.Last.Messages = engine.MaskStored(URN(e.Last.Target), e.Last.Messages, around)
	}
}

// surroundings has the states in which an error of some versions may have met a secret. One that has any is enough.
func (h *History) surroundings(first, last int) state.Surroundings {
	around := state.Surroundings{Incomplete: h.Versions[first].Gap != ""}
	for _, ordinal := range slices.Compact([]int{first, h.Previous(first), last}) {
		if ordinal == index.Never || h.Versions[ordinal].Gap != "" {
			continue
		}
		around.States = append(around.States, h.Snapshot(ordinal))
		around.Configs = append(around.Configs, h.Reader.Update(ordinal).Config)
		if engine.HasSecrets(around) {
			break
		}
	}
	return around
}

// EverHadSecret reports whether any state or config has one. It reads every body in the index.
func (h *History) EverHadSecret() bool {
	if len(h.Reader.RowsWhere(func(body []byte) bool { return bytes.Contains(body, []byte(sig.Secret)) })) > 0 {
		return true
	}
	var all state.Surroundings
	for ordinal, v := range h.Versions {
		if ordinal == 0 || v.Config != h.Versions[ordinal-1].Config {
			all.Configs = append(all.Configs, h.Reader.Update(ordinal).Config)
		}
	}
	return engine.HasSecrets(all)
}
