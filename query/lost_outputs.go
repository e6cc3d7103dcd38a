package query

import (
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/analysis/outputs"
	"github.com/stackhist/hist/query/internal/describe"
)

// LostOutputs are top-level outputs that vanished while their resource stayed.
type LostOutputs struct {
	URN     URN      `json:"urn"`
	Version string   `json:"version"`
	Paths   []string `json:"paths"`
	// Values are the last that they had, by path.
	Values     map[string]Value `json:"values"`
	RestoredAt *string          `json:"restored_at"`
	Finding
}

func (h *History) lostOutputs(l *outputs.Loss) *LostOutputs {
	lost := &LostOutputs{
		URN: l.URN(), Version: h.label(l.Event.Ordinal), Paths: describe.KeyPaths(l.Keys), Values: map[string]Value{},
		RestoredAt: h.labelOrNil(l.Restored), Finding: h.finding(l),
	}
	for i, key := range l.Keys {
		lost.Values[lost.Paths[i]] = h.mask.Property(h.history.Record(l.Event.Before), diff.Outputs, state.Path{key})
	}
	return lost
}

func (l *LostOutputs) subject() (string, URN) { return l.Version, l.URN }
