package query

import (
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/query/internal/describe"
	"github.com/stackhist/hist/query/internal/flap"
)

// FlapCause is why an input keeps changing.
type FlapCause string

// The causes of flapping.
const (
	Reorder          FlapCause = "reorder"
	JSONFormat       FlapCause = "json-format"
	DefaultInjection FlapCause = "default-injection"
	Volatile         FlapCause = "volatile"
	Oscillation      FlapCause = "oscillation"
	Unseen           FlapCause = "unseen"
	// ProviderDiff means that the engine's events name the path, and that the values give no reason.
	ProviderDiff FlapCause = "provider-diff"
	// Unapplied means that previews show a new input which the updates of the same code do not have.
	Unapplied FlapCause = "unapplied"
)

// Effect is what Pulumi did to a resource because of a flap.
type Effect string

// The effects, worst first.
const (
	Replaces Effect = "replace"
	Updates  Effect = "update"
	// UnknownEffect means that another flap, or the run's own refresh, may be what wrote the resource.
	UnknownEffect Effect = "unknown"
	Harmless      Effect = "none"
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
	return lists.Map(flap.NewFinder(h.timeline).Find(s), h.flap), nil
}

func (h *History) flap(v *flap.Verdict) *Flap {
	f := &Flap{
		URN: v.Identity.URN(), Path: v.Path, Inner: h.mask.Text(v.Inner), Cause: FlapCause(v.Cause), Effect: Effect(v.Effect), Hidden: v.Hidden(),
		Flips: len(v.Flips), First: h.label(v.Flips[0].Ordinal), Last: h.label(v.Flips.Last().Ordinal),
		Pattern: h.words.Pattern(v), Reason: describe.FlapReason(v), Source: "checkpoints", Finding: h.finding(v),
	}
	if v.Named != nil {
		f.Source, f.Previews = "events", len(v.Named.Previews)
	}
	last := v.Flips.Last()
	f.ProviderVersion = h.timeline.PluginVersionAt(h.timeline.Record(last.After).Provider, last.Ordinal)
	if began := flap.BeganWith(h.timeline, v); began != nil {
		f.Upgrade = &Upgrade{began.From, began.To}
	}
	return f
}

func (f *Flap) subject() (string, URN) { return f.First, f.URN }
