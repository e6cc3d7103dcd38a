package lost

import (
	"bytes"
	"slices"
	"time"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/history"
)

// Hindrance is a reason why a state cannot take an entry back.
type Hindrance int

// The hindrances.
const (
	NoHindrance Hindrance = iota
	// IsBack means that the state has the entry.
	IsBack
	// IDTaken means that another resource manages its object.
	IDTaken
	// InOtherStack means that another stack has taken its object over.
	InOtherStack
	SecretsNotKept
	KeyChanged
	// MadeAgain means that another object has its URN.
	MadeAgain
)

// Target is the state that entries are to go back into.
type Target struct {
	// Key is the secrets provider that the state has once entries are back in it.
	Key []byte

	f     *Finder
	live  map[state.URN]*state.Resource
	byID  map[string][]*state.Resource
	added map[*state.Resource]bool
}

// Into returns a state as a Target.
func (f *Finder) Into(s *state.Snapshot) *Target {
	t := &Target{f.keyFor(s), f, s.Live(), map[string][]*state.Resource{}, map[*state.Resource]bool{}}
	for _, r := range s.Resources {
		t.byID[r.ID] = append(t.byID[r.ID], r)
	}
	return t
}

// keyFor returns a state's secrets provider. A state that was started anew has encrypted nothing yet,
// so it takes that of the last version with resources.
func (f *Finder) keyFor(s *state.Snapshot) []byte {
	if len(s.Resources) > 0 && s.SecretsProvider() != nil {
		return s.SecretsProvider()
	}
	for ordinal := f.h.LastBefore(index.Never); ordinal != index.Never; ordinal = f.h.Previous(ordinal) {
		if key := f.h.Reader.Frame(ordinal).SecretsProvider(); key != nil && f.h.Versions[ordinal].Resources > 0 {
			return key
		}
	}
	return s.SecretsProvider()
}

// Add notes an entry that was put back.
func (t *Target) Add(r *state.Resource) {
	t.byID[r.ID], t.added[r] = append(t.byID[r.ID], r), true
	if !r.Delete {
		t.live[r.URN] = r
	}
}

// Hindrance says why an entry cannot go back under a URN, and which entry of the state is in its way.
// With no hindrance, that is an earlier copy which it is to take the place of, or nil.
func (t *Target) Hindrance(e *Entry, urn state.URN) (Hindrance, *state.Resource) {
	holder, namesakes := t.live[urn], t.byID[e.ID]
	if holder != nil && !e.Delete && holder.ID == e.ID {
		return IsBack, holder
	}
	if e.Managed() {
		for _, r := range namesakes {
			// What stood side by side and was lost together comes back together, or the program would create it again.
			together := t.added[r] && !e.Delete && e.stoodBeside(r)
			switch {
			case together || r.PendingReplacement || !t.f.sameObject(e, r):
			case isSameEntry(e.Resource, r):
				return IsBack, r
			default:
				return IDTaken, r
			}
		}
	}
	if mayHaveMoved := e.Managed() && (e.Cause == Edited || e.Cause == Retained) && e.Left != index.Never; mayHaveMoved {
		if holders := t.f.census.HoldersOf(t.f.h, e.Record); len(holders) > 0 {
			e.Elsewhere = &holders[0]
			return InOtherStack, nil
		}
	}
	switch {
	case LacksSecrets(e.AppendJSON(nil)):
		return SecretsNotKept, nil
	case len(e.Secrets) > 0 && !state.SameKey(e.key, t.Key):
		return KeyChanged, nil
	case holder == nil || e.Delete || !e.Managed():
		return NoHindrance, nil
	case e.wasRolledBackTo(holder):
		return NoHindrance, holder
	}
	return MadeAgain, holder
}

// wasRolledBackTo reports whether a state's entry is one that the lost one had replaced, as after
// the import of an old state.
func (e *Entry) wasRolledBackTo(r *state.Resource) bool {
	hadID := func(had index.Since[string]) bool { return had.Value == r.ID && had.Ordinal <= e.Held }
	return e.Cause == Edited && e.Identity != nil && slices.ContainsFunc(e.Identity.IDs, hadID) && !createdAt(r).After(createdAt(e.Resource))
}

// createdAt is zero for the entries of early releases.
func createdAt(r *state.Resource) time.Time {
	at, _ := time.Parse(time.RFC3339Nano, r.Created)
	return at
}

// WentBack reports whether an event gave a resource an earlier copy, which only a state edit does.
func WentBack(h *history.History, e *index.Event) bool {
	if !e.Replaced || h.IsPlanned(e.Ordinal) {
		return false
	}
	after := createdAt(h.Record(e.After).Resource)
	return !after.IsZero() && after.Before(createdAt(h.Record(e.Before).Resource))
}

// IsRevival reports whether an event went back to a copy that the stack had not deleted, as repair --revive does.
func IsRevival(h *history.History, e *index.Event) bool {
	if !WentBack(h, e) {
		return false
	}
	revived := h.Record(e.After).Resource
	return !slices.ContainsFunc(FinderOf(h).withID(revived.ID, index.Never), func(left *Entry) bool {
		return left.Left < e.Ordinal && left.Cause == Deleted && isSameEntry(left.Resource, revived)
	})
}

// LacksSecrets reports whether compact JSON has a marker where a secret's value should be: hist's
// own, or the one in Pulumi's event logs.
func LacksSecrets(text []byte) bool {
	return bytes.Contains(text, []byte(`"`+state.RedactedKey+`":true`)) || bytes.Contains(text, []byte(`"ciphertext":"[secret]"`))
}
