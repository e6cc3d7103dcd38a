package repair

import (
	"fmt"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/history"
)

// Need is why an entry is put back.
type Need int

// The needs.
const (
	Asked Need = iota
	AsParent
	AsDependency
	AsProvider
)

// Restoration is an entry that is copied from an earlier version.
type Restoration struct {
	Old      *Relic
	Need     Need
	NeededBy []state.URN
	// MarkedDelete is set if it is an old copy now, as it must be if a live entry has its URN.
	MarkedDelete bool
	// PassedOver are the providers that might have taken its place.
	PassedOver []*Candidate
}

func (*Restoration) grounds() {}

// CannotRestoreError says that the user asked for a resource that cannot be put back.
type CannotRestoreError struct {
	URN state.URN
	Old *Relic
}

func (e *CannotRestoreError) Error() string { return "cannot restore " + string(e.URN) }

// restore puts an entry back under a URN.
func (m *mender) restore(urn state.URN, r *Restoration) (*draftEntry, *Edit) {
	e := &draftEntry{Resource: r.Old.Resource, text: r.Old.AppendJSON(nil), restored: true}
	if urn != e.URN {
		m.set(e, "urn", jsonText(urn))
	}
	if taken := m.withURN(urn); taken != nil && !taken.Delete && !e.Delete {
		m.set(e, "delete", []byte("true"))
	}
	m.insert(e)
	m.declareFeatures(featuresOf(e.Resource, m.stateAt(r.Old.Ordinal)))
	r.MarkedDelete = e.Delete
	edit := m.edit(Restored, []state.URN{urn}, r, e.ID)
	edit.CloudID = e.ID
	return e, edit
}

// restoreAsked puts back the resources that the user named.
func (m *mender) restoreAsked() error {
	for _, text := range m.request.Restore {
		id, err := m.Resource(text, m.Latest())
		if err != nil {
			return fmt.Errorf("--restore: %w", err)
		}
		urn, old := m.spelled(id.URN()), m.relicOf(id)
		there := m.withURN(urn)
		switch {
		case !namesURN(text, urn) && !history.HadURN(id, func(had state.URN) bool { return namesURN(text, had) }):
			return errs.Errorf("--restore: %q is not a resource's whole name", text).
				Hint("if you mean %s, give %s", urn.Short(), words.Command(m.Argument(id)))
		case there != nil && there.restored:
			continue
		case there != nil || old == nil:
			return errs.Errorf("--restore: %s is in the state", urn.Short()).
				Hint("only a resource that has left it can be put back")
		case old.Hindrance != NoHindrance:
			return &CannotRestoreError{urn, old}
		}
		_, edit := m.restore(urn, &Restoration{Old: old, Need: Asked})
		if old.InCloud() {
			edit.doubt()
		}
	}
	return nil
}
