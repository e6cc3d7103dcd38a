package repair

import (
	"iter"
	"slices"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/analysis/lost"
	"github.com/stackhist/hist/query/internal/history"
)

// Relic is a lost entry, as the state to mend sees it.
type Relic struct {
	*lost.Entry
	// URN is how that state would spell it, and Argument how --restore takes it.
	URN      state.URN
	Argument string
	Sign     history.EditSign
	// Hindrance says why it cannot be put back, and InTheWay is the entry that has its URN or its object.
	Hindrance lost.Hindrance
	InTheWay  *state.Resource
}

// InCloud reports whether the entry stands for something outside the state.
func (r *Relic) InCloud() bool { return isCloudResource(r.Resource) }

func (r *Relic) isHindered() bool { return r.Hindrance != lost.NoHindrance }

// isHarmless reports whether it can be put back with no effect on the cloud.
func (r *Relic) isHarmless() bool { return !r.InCloud() && !r.isHindered() }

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
	for _, id := range slices.Backward(m.AllIdentities()) {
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
	return m.relicAt(m.LastBefore(id.Gone), func(r *state.Resource) bool { return r.URN == id.URN() && !r.Delete })
}

func (m *mender) relicAt(ordinal int, is func(*state.Resource) bool) *Relic {
	if e := m.finder.Of(ordinal, is); e != nil {
		return m.relic(e)
	}
	return nil
}

func (m *mender) relic(e *lost.Entry) *Relic {
	old := &Relic{Entry: e, URN: m.spelled(e.URN), Argument: string(e.URN)}
	if e.Identity != nil {
		old.URN, old.Argument = m.spelled(e.Identity.URN()), m.Argument(e.Identity)
	}
	old.Sign = m.signOfEdit(old)
	old.Hindrance, old.InTheWay = m.target.Hindrance(e, old.URN)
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
