package query

import (
	"slices"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/query/internal/analysis/runs"
	"github.com/stackhist/hist/query/internal/history"
)

// Unfinished is work that a run left undone.
type Unfinished struct {
	URN URN `json:"urn"`
	// Kind is pendingOperation, initErrors, pendingReplacement, or pendingDelete for an old copy.
	Kind  string  `json:"kind"`
	Since string  `json:"since"`
	Until *string `json:"until"`
	// SameID is set for an old copy that has the type and cloud id of a live resource.
	SameID  bool   `json:"same_id"`
	CloudID string `json:"cloud_id,omitempty"`
	// Operation is what a pending operation was doing: creating, updating, deleting or reading.
	Operation string `json:"operation,omitempty"`
	Finding
}

// Failure is a series of failed runs, with no success between them.
type Failure struct {
	Versions []string `json:"versions"`
	// LastClean is the last version before it that a full update or destroy left.
	LastClean  *string `json:"last_clean"`
	CleanAgain *string `json:"clean_again"`
	// Changes are the first inputs that the runs changed, of the troubled resources first.
	Changes []InputChange `json:"changes"`
	// Errors has the first of each resource that is known to have failed.
	Errors []RunError `json:"errors"`
	// Providers are those under which a resource is known to have failed.
	Providers []URN `json:"providers"`
	// LeftBehind holds the ids of the unfinished work that began in these runs.
	LeftBehind []string `json:"left_behind"`
	Finding
}

// RunError is an error of a run. URN is empty for one of the program or the engine.
type RunError struct {
	URN     URN    `json:"urn"`
	Message string `json:"message"`
}

// InputChange is a change of one resource's input.
type InputChange struct {
	URN URN `json:"urn"`
	Change
}

// Dropped are resources that left the state without a run deleting them.
type Dropped struct {
	Version string `json:"version"`
	URNs    []URN  `json:"urns"`
	// Emptied is set if the state lost all that it had. LiveGone is set if the backend has no live
	// state at all, and Version is then the last that has the resources.
	Emptied  bool `json:"emptied"`
	LiveGone bool `json:"live_gone"`
	Finding
}

func (h *History) unfinished(v *runs.Unfinished) *Unfinished {
	u := &Unfinished{
		URN: v.URN, Kind: v.Kind, Since: h.label(v.From), Until: h.labelOrNil(v.Until), SameID: v.SameID, CloudID: v.Last.ID,
		Finding: h.finding(v),
	}
	if v.Kind == index.PendingOperation {
		u.Operation = v.Instance
	}
	return u
}

func (h *History) failure(f *runs.Failure) *Failure {
	return &Failure{
		Versions: h.history.Labels(f.Ordinals), LastClean: h.labelOrNil(f.LastClean), CleanAgain: h.labelOrNil(f.Until),
		Changes:    lists.Map(f.Changes, func(c history.Change) InputChange { return InputChange{c.After.URN, h.mask.Change(c)} }),
		Errors:     lists.Map(f.Troubles, func(t runs.Trouble) RunError { return RunError{t.URN, h.mask.Text(t.Message)} }),
		LeftBehind: lists.Map(f.Left, func(u *runs.Unfinished) string { return u.ID }),
		Providers:  f.Providers(), Finding: h.finding(f),
	}
}

func (h *History) dropped(d *runs.Dropped) *Dropped {
	return &Dropped{Version: h.label(d.Ordinal), URNs: d.URNs, Emptied: d.Emptied, LiveGone: d.LiveGone, Finding: h.finding(d)}
}

func (u *Unfinished) subject() (string, URN) { return u.Since, u.URN }
func (f *Failure) subject() (string, URN)    { return f.Versions[0], "" }
func (d *Dropped) subject() (string, URN)    { return d.Version, append(slices.Clip(d.URNs), "")[0] }
