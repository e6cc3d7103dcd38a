package repair

import (
	"iter"
	"slices"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/history"
)

// Relic is an entry as the last version to hold it had it.
type Relic struct {
	*state.Resource
	Ordinal int
	// Argument is how --restore takes it.
	Argument string
	// Left is the first version without it, or index.Never if the last still has it.
	Left int
	Sign history.EditSign
	// Hindrance says why it cannot be put back, and TakenBy is the resource that now has its cloud id.
	Hindrance Hindrance
	TakenBy   state.URN
}

// Hindrance is a reason why an entry cannot be put back.
type Hindrance int

// The hindrances.
const (
	NoHindrance Hindrance = iota
	SecretsNotKept
	KeyChanged
	IDTaken
)

// InCloud reports whether the entry stands for something outside the state.
func (r *Relic) InCloud() bool { return isCloudResource(r.Resource) }

// isHarmless reports whether it can be put back with no effect on the cloud.
func (r *Relic) isHarmless() bool { return !r.InCloud() && r.Hindrance == NoHindrance }

func isCloudResource(r *state.Resource) bool { return r.Custom && !state.IsProviderType(r.Type) }

// spelled returns a URN of the history as the state to mend would spell it.
func (m *mender) spelled(urn state.URN) state.URN {
	if to, renamed := m.renamed[urn]; renamed {
		return to
	}
	if urn.Stack() == m.stack || m.stack.Stack == "" {
		return urn
	}
	return urn.InStack(m.stack)
}

// identify returns the resource that a URN last meant, or nil. A stack rename rewrites references
// to a resource that has already left, so the history may know it only under an earlier stack name.
func (m *mender) identify(urn state.URN) *index.Identity {
	if id := m.Holder(urn, m.Latest()); id != nil {
		return id
	}
	for _, id := range slices.Backward(m.Reader.Identities()) {
		if history.HadURN(id, func(had state.URN) bool { return m.spelled(had) == urn }) {
			return id
		}
	}
	return nil
}

// entryOf returns the entry that a resource of the history has in the state to mend, or nil.
func (m *mender) entryOf(id *index.Identity) *draftEntry {
	if id == nil {
		return nil
	}
	return m.withURN(m.spelled(id.URN()))
}

// stateAt returns a version's state.
func (m *mender) stateAt(ordinal int) *state.Snapshot {
	if m.loaded[ordinal] == nil {
		m.loaded[ordinal] = m.Reader.Snapshot(ordinal)
	}
	return m.loaded[ordinal]
}

func (m *mender) lastState() *state.Snapshot {
	if last := m.LastBefore(index.Never); last != index.Never {
		return m.stateAt(last)
	}
	return &state.Snapshot{}
}

// relicOf returns a resource as it was when it was last live, or nil.
func (m *mender) relicOf(id *index.Identity) *Relic {
	if id == nil {
		return nil
	}
	old := m.relicAt(m.LastBefore(id.Gone), func(r *state.Resource) bool { return r.URN == id.URN() && !r.Delete })
	if old != nil {
		old.Argument = m.Argument(id)
	}
	return old
}

func (m *mender) relicAt(ordinal int, is func(*state.Resource) bool) *Relic {
	if ordinal == index.Never {
		return nil
	}
	r := lists.Find(m.stateAt(ordinal).Resources, is)
	if r == nil {
		return nil
	}
	old := &Relic{Resource: r, Ordinal: ordinal, Left: m.Next(ordinal)}
	old.Sign = m.signOfEdit(old)
	old.Hindrance, old.TakenBy = m.hindrance(old)
	return old
}

func (m *mender) signOfEdit(old *Relic) history.EditSign {
	switch {
	case old.Left == index.Never:
	case m.IsRefresh(old.Left) && !old.InCloud():
		return history.RefreshRemovesOnlyCloudResources
	case m.CountsNoDeletion(old.Left, old.URN):
		return history.NoDeletionCounted
	}
	return history.NoSign
}

func (m *mender) hindrance(old *Relic) (Hindrance, state.URN) {
	if lacksSecrets(old.AppendJSON(nil)) {
		return SecretsNotKept, ""
	}
	if len(old.Secrets) > 0 && !state.SameKey(m.stateAt(old.Ordinal).SecretsProvider(), m.original.SecretsProvider()) {
		return KeyChanged, ""
	}
	if twin := m.liveWithID(old.Resource); twin != nil && old.InCloud() && !old.External && old.ID != "" {
		return IDTaken, twin.URN
	}
	return NoHindrance, ""
}

// leftByRun reports whether the version that lacks an entry is a run that could have deleted it.
func (m *mender) leftByRun(old *Relic) bool {
	if old.Left == index.Never {
		return false
	}
	kind := m.Versions[old.Left].Kind
	couldDelete := kind == state.KindUpdate || kind == state.KindDestroy || kind == state.KindRefresh && old.InCloud()
	return couldDelete && !m.Uncounted(old.Left, "delete", "discard")
}

// pastRecord is a resource as it stood from one version until before another.
type pastRecord struct {
	*history.Record
	from, until int
}

// pastOf yields the earlier records of an entry's own incarnation, newest first: what another
// incarnation referred to says nothing about this one. It yields none if one of the entries with
// its URN cannot be told from it.
func (m *mender) pastOf(e *draftEntry, namesakes []*draftEntry) iter.Seq[pastRecord] {
	same := func(r *state.Resource) bool { return r.ID == e.ID && r.Created == e.Created }
	return func(yield func(pastRecord) bool) {
		id := m.identify(e.URN)
		if id == nil || slices.ContainsFunc(namesakes, func(twin *draftEntry) bool { return twin != e && same(twin.Resource) }) {
			return
		}
		until := len(m.Versions)
		for _, event := range slices.Backward(m.Timeline(id)) {
			if r := m.Record(event.After); !event.Deleted() && same(r.Resource) {
				more := yield(pastRecord{r, event.Ordinal, until})
				if !more || event.Replaced || event.Created() {
					return
				}
			}
			until = event.Ordinal
		}
	}
}
