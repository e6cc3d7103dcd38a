package query

import (
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/browse"
	"github.com/stackhist/hist/query/internal/describe"
	"github.com/stackhist/hist/query/internal/history"
)

// Diff is what differs between two versions.
type Diff struct {
	// From is nil when To is the first version.
	From *Update `json:"from"`
	To   Update  `json:"to"`
	// ToStack is set when To is a version of another stack.
	ToStack   string         `json:"to_stack,omitempty"`
	Config    []Change       `json:"config"`
	Resources []ResourceDiff `json:"resources"`
	// KeyChange says how the key of the state's secrets differs, if it does.
	KeyChange string `json:"key_change,omitempty"`
	// Reencrypted counts the resources that differ in nothing but ciphertext. They are not listed.
	Reencrypted int `json:"reencrypted"`
}

// Action is what happened to a resource.
type Action = browse.Action

// The actions. A resource that was renamed and also changed has the action of the change.
const (
	Created  = browse.Created
	Deleted  = browse.Deleted
	Replaced = browse.Replaced
	Changed  = browse.Changed
	Renamed  = browse.Renamed
	// Respelled means that all changes were cosmetic.
	Respelled = browse.Respelled
	// Touched means that the engine wrote the resource, and nothing readable changed.
	Touched = browse.Touched
)

// ResourceDiff is how one resource differs.
type ResourceDiff struct {
	URN         URN      `json:"urn"`
	RenamedFrom URN      `json:"renamed_from,omitempty"`
	ID          string   `json:"id,omitempty"`
	Action      Action   `json:"action"`
	Changes     []Change `json:"changes"`
	// OldCopy is set for what a replacement left behind to be deleted.
	OldCopy bool `json:"old_copy,omitempty"`
	// Note says why the difference may not be the work of the version that shows it.
	Note string `json:"note,omitempty"`
}

// Diff compares two versions. If from is empty, it shows what the version or commit to changed.
func (h *History) Diff(from, to string, f Filter) (*Diff, error) {
	later, err := h.history.StateVersion(to)
	if err != nil {
		return nil, err
	}
	first, _, err := h.history.Span(to)
	if err != nil {
		return nil, err
	}
	earlier := h.history.Previous(first)
	if from != "" {
		if earlier, err = h.history.StateVersion(from); err != nil {
			return nil, err
		}
	}
	return h.diff(earlier, h, later, f)
}

// DiffStacks compares a version of this stack with one of another. Resources are paired by type and
// name, and only their inputs are compared unless the filter asks for all.
func (h *History) DiffStacks(from string, other *History, to string, f Filter) (*Diff, error) {
	earlier, err := h.history.StateVersion(from)
	if err != nil {
		return nil, err
	}
	later, err := other.history.StateVersion(to)
	if err != nil {
		return nil, err
	}
	return h.diff(earlier, other, later, f)
}

func (h *History) diff(earlier int, other *History, later int, f Filter) (*Diff, error) {
	s, err := h.scope(f)
	if err != nil {
		return nil, err
	}
	found := browse.Compare(browse.State{History: h.history, Ordinal: earlier}, browse.State{History: other.history, Ordinal: later}, s)
	d := &Diff{
		To: other.words.Update(later), Resources: lists.Map(found.Resources, h.resourceDiff), Reencrypted: found.Reencrypted,
		Config: h.mask.Config(history.CompareConfig(h.history.ConfigAt(earlier), other.history.ConfigAt(later))),
	}
	if earlier != index.Never {
		d.From = new(h.words.Update(earlier))
	}
	if !found.SameStack() {
		d.ToStack = other.Stack().String()
	} else if change, differs := h.history.KeyChangeBetween(earlier, later); differs {
		d.KeyChange = describe.KeyChange(change)
	}
	for i, r := range d.Resources {
		if r.OldCopy && r.Action == Deleted && found.OfOneVersion() {
			d.Resources[i].Note = h.words.DoubtOfOldCopy(later)
		}
	}
	return d, nil
}

func (h *History) resourceDiff(d browse.Difference) ResourceDiff {
	r := ResourceDiff{URN: d.Record().URN, ID: d.Record().ID, Action: d.Action, Changes: h.mask.Changes(d.Comparison), OldCopy: d.OldCopy()}
	if d.Renamed {
		r.RenamedFrom = d.Before.URN
	}
	if d.Event != nil {
		r.Note = h.words.Doubt(d.Event)
	}
	return r
}

// Export returns a version as `pulumi stack export` would have given it, as compact JSON. Nothing
// in it is masked.
func (h *History) Export(version string) ([]byte, error) {
	ordinal, err := h.history.StateVersion(version)
	if err != nil {
		return nil, err
	}
	return h.history.Snapshot(ordinal).Export(), nil
}

// Checkpoint is Export in the layout of a backend's own file, which is what `sst state edit` takes.
func (h *History) Checkpoint(version string) ([]byte, error) {
	export, err := h.Export(version)
	if err != nil {
		return nil, err
	}
	return state.AsCheckpoint(export, h.history.Stack().SourceName().Qualified()), nil
}
