package query

import (
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/query/internal/analysis/flap"
)

// FlapCause is why an input keeps changing.
type FlapCause = flap.Cause

// The causes of flapping.
const (
	Reorder          = flap.Reorder
	JSONFormat       = flap.JSONFormat
	DefaultInjection = flap.DefaultInjection
	Volatile         = flap.Volatile
	Oscillation      = flap.Oscillation
	Unseen           = flap.Unseen
	// Lost means that every refresh finds the resource gone, and every update makes it again.
	Lost = flap.Lost
	// ProviderDiff means that the engine's events name the path, and that the values give no reason.
	ProviderDiff = flap.ProviderDiff
	// Unapplied means that previews show a new input which the updates of the same code do not have.
	Unapplied = flap.Unapplied
)

// Effect is what Pulumi did to a resource because of a flap.
type Effect = flap.Effect

// The effects, worst first.
const (
	Replaces = flap.Replaces
	Updates  = flap.Updates
	// UnknownEffect means that another flap, or the run's own refresh, may be what wrote the resource.
	UnknownEffect = flap.UnknownEffect
	Harmless      = flap.Harmless
)

// Flap is an input that keeps changing with nobody meaning it to.
type Flap struct {
	URN URN `json:"urn"`
	// Path is empty if the cause is unseen.
	Path string `json:"path"`
	// Inner is the place within the input's JSON or YAML, if one can be named.
	Inner  string    `json:"inner,omitempty"`
	Cause  FlapCause `json:"cause"`
	Effect Effect    `json:"effect"`
	Flips  int       `json:"flips"`
	First  string    `json:"first"`
	Last   string    `json:"last"`
	// Pattern draws the latest flips: a letter for each value, and a dot for a run without a change.
	Pattern string `json:"pattern"`
	// Hidden is set where the flips happen inside each run, so that no checkpoint shows them.
	Hidden bool `json:"hidden"`
	// Source is "checkpoints", or "events" if the engine's events name the path. Previews counts the
	// flips that were only planned; First and Last have the version before such a one.
	Source   string `json:"source"`
	Previews int    `json:"previews,omitempty"`
	// Reason is the cause in a few words.
	Reason string `json:"reason"`
	// ProviderVersion is that of the resource's plugin at the last flip.
	ProviderVersion string `json:"provider_version,omitempty"`
	// Upgrade is set if the flap began with an upgrade of that plugin.
	Upgrade *Upgrade `json:"upgrade,omitempty"`
	Finding
}

// Upgrade is a provider's step from one plugin version to another.
type Upgrade struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// Flapping lists the inputs that flap, worst first.
func (h *History) Flapping(f Filter) ([]*Flap, error) {
	s, err := h.scope(f)
	if err != nil {
		return nil, err
	}
	return lists.Map(flap.NewFinder(h.history).Find(s), h.flap), nil
}

func (h *History) flap(v *flap.Verdict) *Flap {
	f := &Flap{
		URN: v.Identity.URN(), Path: v.Path, Inner: h.mask.Text(v.Inner), Cause: v.Cause, Effect: v.Effect, Hidden: v.Hidden(),
		Flips: len(v.Flips), First: h.label(v.Flips[0].Ordinal), Last: h.label(v.Flips.Last().Ordinal),
		Pattern: flap.Pattern(h.words, v), Reason: v.Reason(), Source: "checkpoints", Finding: h.finding(v),
	}
	if v.Named != nil {
		f.Source, f.Previews = "events", len(v.Named.Previews)
	}
	last := v.Flips.Last()
	f.ProviderVersion = h.history.PluginVersionAt(h.history.Record(last.After).Provider, last.Ordinal)
	if began := flap.BeganWith(h.history, v); began != nil {
		f.Upgrade = &Upgrade{began.From, began.To}
	}
	return f
}

func (f *Flap) subject() (string, URN) { return f.First, f.URN }
