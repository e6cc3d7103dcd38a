package repair

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/facts"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/analysis/lost"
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
	Flag string
	Old  *Relic
}

func (e *CannotRestoreError) Error() string { return "cannot restore " + string(e.Old.URN) }

// aim readies the state to take entries back.
func (m *mender) aim() error {
	snapshot := m.asSnapshot()
	m.target = m.finder.Into(snapshot)
	if own := snapshot.SecretsProvider(); !state.SameKey(own, m.target.Key) {
		m.deployment, m.result.EarlierKey = withMember(m.deployment, "secrets_providers", m.target.Key), own != nil
	}
	return nil
}

// putBack adds an entry at the end of the state. mendOrder then moves it before what needs it.
func (m *mender) putBack(urn state.URN, old *Relic) *draftEntry {
	e := &draftEntry{Resource: old.Resource, text: old.AppendJSON(nil), restored: old}
	if urn != e.URN {
		m.set(e, "urn", jsonText(urn))
	}
	if !old.Managed() && !e.Delete {
		if taken := m.withURN(urn); taken != nil && !taken.Delete {
			m.set(e, "delete", []byte("true"))
		}
	}
	m.entries = append(m.entries, e)
	m.target.Add(e.Resource)
	m.declareFeatures(featuresOf(e.Resource, m.stateAt(old.Held)))
	m.result.Unseen = m.result.Unseen || old.Managed()
	return e
}

// restore puts one entry back under a URN, as an edit of its own.
func (m *mender) restore(urn state.URN, r *Restoration) (*draftEntry, *Edit) {
	e := m.putBack(urn, r.Old)
	r.MarkedDelete = e.Delete
	e.bringsAll = r.Need != Asked && r.Old.InCloud()
	edit := m.edit(Restored, []state.URN{urn}, r, e.ID)
	if edit.CloudID = e.ID; r.Old.InCloud() {
		edit.doubt()
	}
	return e, edit
}

// restoreAsked puts back the resources that the user named, and then those that fit a pattern.
func (m *mender) restoreAsked() error {
	var patterns []string
	for _, text := range m.request.Restore {
		// A wildcard DNS record may have a * in its name.
		if strings.Contains(text, "*") && len(m.Named(text)) == 0 && m.Holder(state.URN(text), m.Latest()) == nil {
			patterns = append(patterns, text)
		} else if err := m.restoreNamed(text); err != nil {
			return err
		}
	}
	for _, pattern := range patterns {
		if err := m.restoreMatching(pattern); err != nil {
			return err
		}
	}
	if len(m.request.Restore) > 0 {
		m.noteAbsent(lists.Where(m.finder.All(), m.isRecent()))
	}
	return nil
}

// restoreNamed takes the user's word that a resource exists, whatever the history says.
func (m *mender) restoreNamed(text string) error {
	id, err := m.Resource(text, m.Latest())
	if err != nil {
		return fmt.Errorf("--restore: %w", err)
	}
	urn, old := m.spelled(id.URN()), cmp.Or(m.undoneRelicOf(id), m.relicOf(id))
	there := m.withURN(urn)
	switch {
	case !namesURN(text, urn) && !history.HadURN(id, func(had state.URN) bool { return namesURN(text, had) }):
		return errs.Errorf("--restore: %q is not a resource's whole name", text).
			Hint("if you mean %s, give %s", urn.Short(), words.Command(m.Argument(id)))
	case there != nil && there.restored != nil: // named twice
	case old != nil && m.isOnlyInIndex(old):
		m.putBackAll([]*lost.Entry{old.Entry}, Recovery{Pattern: text})
	case there != nil || old == nil:
		return errs.Errorf("--restore: %s is in the state", urn.Short()).
			Hint("only a resource that has left it can be put back; --revive CLOUD_ID brings back an earlier copy")
	case old.isHindered():
		return &CannotRestoreError{"--restore", old}
	default:
		m.restore(urn, &Restoration{Old: old, Need: Asked})
	}
	return nil
}

// undoneRelicOf returns the live entry of a resource that an undone version dropped, or nil. Beside
// --undo, a name means that entry, and not one that the resource has had since.
func (m *mender) undoneRelicOf(id *index.Identity) *Relic {
	for _, text := range m.request.Undo {
		ordinal, err := m.StateVersion(text)
		if err != nil { // undo reports it
			continue
		}
		if e := lists.Find(m.finder.In(ordinal), func(e *lost.Entry) bool { return e.Identity == id && !e.Delete }); e != nil {
			return m.relic(e)
		}
	}
	return nil
}

// restoreMatching puts back what fits a pattern and may still exist. What the program has since
// done without comes back only if nothing else fits.
func (m *mender) restoreMatching(pattern string) error {
	fits := func(urn state.URN) bool {
		return facts.Glob(pattern, urn.Name()) || strings.Contains(pattern, "::") &&
			(facts.Glob(pattern, history.TypedName(urn)) || facts.Glob(pattern, string(urn)))
	}
	matches := lists.Where(m.finder.All(), func(e *lost.Entry) bool { return fits(e.URN) })
	if len(matches) == 0 {
		return errs.Errorf("--restore: %q fits no resource that %s has had", pattern, m.Stack()).
			Hint("a pattern is held against whole names; with :: in it, also against Type::name and URNs")
	}
	matches = lists.Where(matches, func(e *lost.Entry) bool {
		old := m.relic(e)
		return old.Hindrance != lost.IsBack || m.isOnlyInIndex(old)
	})
	isRecent := m.isRecent()
	if slices.ContainsFunc(matches, isRecent) {
		undeclared := lists.Where(matches, func(e *lost.Entry) bool { return !isRecent(e) && e.Managed() && e.Cause.MayExist() })
		m.leaveOut(lists.Map(undeclared, m.relic))
		matches = lists.Where(matches, isRecent)
	}
	m.putBackAll(matches, Recovery{Pattern: pattern})
	return nil
}

// isRecent returns the test of whether an entry outlasted the last full update, whose program so declared it.
func (m *mender) isRecent() func(*lost.Entry) bool {
	last := m.lastFullUpdate()
	return func(e *lost.Entry) bool { return e.Held >= last }
}

func (m *mender) lastFullUpdate() int {
	last := m.LastUpdate(len(m.Versions))
	for last != index.Never && !m.IsFull(last, state.KindUpdate) {
		last = m.LastUpdate(last)
	}
	return last
}

// isOnlyInIndex reports whether an entry is in the state to mend just because that was taken from the index.
func (m *mender) isOnlyInIndex(old *Relic) bool {
	return m.result.Unchecked && m.request.Given == nil && old.Left == index.Never && old.Hindrance == lost.IsBack
}
