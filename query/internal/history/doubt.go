package history

import (
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/state"
)

// Doubt says why an event may not be the work of the version that shows it.
type Doubt int

// The doubts.
const (
	NoDoubt Doubt = iota
	// AfterGap means that the version before has no state.
	AfterGap
	// OnlyLeftState means that a resource left a live state that no run accounts for.
	OnlyLeftState
	// EarlierRun means that the resource was written before the run began.
	EarlierRun
	UncountedDeletion
	UncountedCreation
	// Unstamped means that outputs changed while the modification time held still.
	Unstamped
	// RenamedByEdit means that a URN changed in a run that renames nothing.
	RenamedByEdit
)

// Doubt returns why an event may not be the work of its version.
func (h *History) Doubt(e *index.Event) Doubt {
	v := &h.Versions[e.Ordinal]
	switch {
	case h.IsPlanned(e.Ordinal):
		return NoDoubt
	case v.AfterGap:
		return AfterGap
	case e.Deleted() && v.Kind == state.KindUnrecorded:
		return OnlyLeftState
	case h.Previous(e.Ordinal) == index.Never, v.Kind == state.KindUnrecorded, v.Kind == state.KindUnknown:
		return NoDoubt
	case e.Early:
		return EarlierRun
	case h.NoEditBefore(e.Ordinal):
		return NoDoubt
	case e.Deleted() && h.FoundGone(h.Record(e.Before).URN, e.Ordinal):
		return NoDoubt
	case e.Deleted() && h.CountsNoDeletion(e.Ordinal, h.Record(e.Before).URN):
		return UncountedDeletion
	case e.Created() && v.Result == state.Succeeded && h.Uncounted(e.Ordinal, "create", "import", "replace") && h.Record(e.After).Managed():
		return UncountedCreation
	case h.isUnstamped(e):
		return Unstamped
	case e.Renamed && v.Kind != state.KindUpdate:
		return RenamedByEdit
	}
	return NoDoubt
}

func (h *History) isUnstamped(e *index.Event) bool {
	if e.Modified || e.Replaced || !Touches(e, diff.Outputs, "") {
		return false
	}
	after := h.Record(e.After)
	return after.Managed() && after.Modified() != ""
}

// EditSign is a reason to think that a state edit, and not the run of a version, made a change.
type EditSign int

// The signs.
const (
	NoSign EditSign = iota
	// EngineOrders: the engine lists each resource after what it needs.
	EngineOrders
	RefreshKeepsProviders
	RefreshRemovesOnlyCloudResources
	// IntegrityCheckOff: the run had --disable-integrity-checking.
	IntegrityCheckOff
	NoDeletionCounted
	// NotCounted: the run counts fewer deletions than there were.
	NotCounted
)
