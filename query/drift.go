package query

import (
	"time"

	"github.com/stackhist/hist/internal/access"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/query/internal/analysis/drift"
	"github.com/stackhist/hist/query/internal/analysis/flap"
	"github.com/stackhist/hist/query/internal/history"
)

// Outcome is what became of a drift.
type Outcome = drift.Outcome

// The outcomes.
const (
	// Reverted means that a later run put the value or resource back, or did away with the drifted state.
	Reverted = drift.Reverted
	// Adopted means that the program now asks for the drifted state, or has given up its say in it.
	Adopted = drift.Adopted
	Open    = drift.Open
)

// Drift is a change that a refresh found, made outside Pulumi.
type Drift struct {
	URN URN `json:"urn"`
	// Path is empty if the resource was gone.
	Path string `json:"path"`
	// NamedPath is as in a Change.
	NamedPath string `json:"named_path,omitempty"`
	// Kind is Changed or Deleted.
	Kind Action `json:"kind"`
	Old  Value  `json:"old,omitzero"`
	New  Value  `json:"new,omitzero"`
	// Inner and Inside are as in a Change.
	Inner  string  `json:"inner,omitempty"`
	Inside []Inner `json:"inside,omitempty"`
	// What is the change in a few words.
	What string `json:"what"`
	// Access is set if it changes who can reach or do what.
	Access bool `json:"access"`
	// Unmanaged is set while it is in the cloud and no update will revert it.
	Unmanaged bool `json:"unmanaged"`
	// Manager is the client that wrote it, if a Kubernetes object records that.
	Manager string `json:"manager,omitempty"`
	// Source is "checkpoints", or "events" if only the engine's events show it.
	Source string `json:"source"`
	// It happened after LastSeen, the last version to write or read the resource, and before DetectedAt.
	LastSeen   string  `json:"last_seen"`
	DetectedAt string  `json:"detected_at"`
	Outcome    Outcome `json:"outcome"`
	SettledAt  *string `json:"settled_at"`
	// SeenBy is the preview that saw it first, and SettledBy the one that found it put back, if any.
	// DetectedAt and SettledAt are then the version before that preview.
	SeenBy    *Preview `json:"seen_by,omitempty"`
	SettledBy *Preview `json:"settled_by,omitempty"`
	// LastSet is the update that last set the value that drifted.
	LastSet *Update `json:"last_set,omitempty"`
	Finding
}

// Preview is a run that only planned: one that was recorded, or a drift run of Pulumi Cloud.
type Preview struct {
	Time time.Time `json:"time"`
	URL  string    `json:"url,omitempty"`
}

func previewOf(p *history.Preview) *Preview {
	if p == nil {
		return nil
	}
	return &Preview{time.Unix(p.Time, 0).UTC(), p.URL}
}

// NotDrift is a change by a refresh that is no drift, and why.
type NotDrift struct {
	URN        URN    `json:"urn"`
	DetectedAt string `json:"detected_at"`
	Change
	Reason string `json:"reason"`
	// Accepted is as in a Finding.
	Accepted *Acceptance `json:"accepted,omitempty"`
}

// Vanished is most resources of one provider, found gone by one refresh.
type Vanished struct {
	Provider URN    `json:"provider"`
	Version  string `json:"version"`
	// LastHeld is the last version that has them.
	LastHeld string `json:"last_held"`
	URNs     []URN  `json:"urns"`
	Finding
}

// Ledger is the drift of a stack: what is open first, and then the newest.
type Ledger struct {
	Drift []*Drift `json:"drift"`
	// Vanished groups the deletions that took most resources of a provider.
	Vanished []*Vanished `json:"vanished"`
	// Unexplained are the changes that are probably no drift, with no evidence for that. The newest is first.
	Unexplained []NotDrift `json:"unexplained"`
	// Ignored are those that evidence dismisses. It is filled only if the filter asks for all.
	Ignored []NotDrift `json:"ignored"`
	// Refreshes counts the refreshes that were looked at, with those of recorded updates and previews.
	Refreshes int `json:"refreshes"`
	// Notes say what drift the history cannot show.
	Notes []string `json:"notes"`
}

// Drift lists what refreshes found changed or gone.
func (h *History) Drift(f Filter) (*Ledger, error) {
	s, err := h.scope(f)
	if err != nil {
		return nil, err
	}
	found := drift.Find(flap.NewFinder(h.history), s)
	return &Ledger{
		Drift: lists.Map(found.Drift, h.drift), Vanished: lists.Map(found.Vanished, h.vanished), Ignored: lists.Map(found.Ignored, h.notDrift),
		Unexplained: lists.Map(found.Unexplained, h.notDrift), Refreshes: found.Refreshes, Notes: drift.HiddenDrift(h.words, found),
	}, nil
}

func (h *History) drift(v *drift.Verdict) *Drift {
	d := &Drift{
		URN: v.URN(), Path: v.Path, Kind: Changed, LastSeen: h.label(v.LastSeen), DetectedAt: h.label(v.Ordinal),
		Access: v.Access != access.None, Unmanaged: v.Unmanaged(), Source: "checkpoints", What: "changed",
		Outcome: v.Resolution.Outcome(), SettledAt: h.labelOrNil(v.Resolution.Ordinal), Finding: h.finding(v),
	}
	if v.Gone() {
		d.Kind, d.What = Deleted, "gone"
	}
	if v.FromEvents {
		d.Source = "events"
	}
	if v.Previewed != nil {
		d.SeenBy, d.SettledBy = previewOf(v.Previewed.First), previewOf(v.Previewed.Ended)
	}
	if v.Edit != nil {
		c := h.mask.Change(v.Edit.Change)
		d.Old, d.New, d.Inner, d.Inside, d.What = c.Old, c.New, c.Inner, c.Inside, drift.EditedValues(h.words, v.Edit)
		if v.Edit.Members == nil {
			d.NamedPath = c.NamedPath
		}
	}
	if v.Edit != nil && v.Edit.Manager != nil {
		d.Manager = v.Edit.Manager.Name
	}
	if v.LastSet != nil {
		d.LastSet = new(h.words.Update(v.LastSet.Ordinal))
	}
	return d
}

func (h *History) notDrift(ignored drift.Ignored) NotDrift {
	n := NotDrift{URN: ignored.URN, DetectedAt: h.label(ignored.Ordinal), Reason: ignored.Why(h.words)}
	if ignored.Edit != nil {
		n.Change = h.mask.Change(ignored.Edit.Change)
	}
	return n
}

func (h *History) vanished(v *drift.Vanished) *Vanished {
	return &Vanished{
		Provider: v.Provider, Version: h.label(v.Ordinal), LastHeld: h.label(h.history.Previous(v.Ordinal)), URNs: v.URNs, Finding: h.finding(v),
	}
}

func (d *Drift) subject() (string, URN)    { return d.DetectedAt, d.URN }
func (v *Vanished) subject() (string, URN) { return v.Version, v.Provider }
