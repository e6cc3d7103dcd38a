package repair

import (
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/redact"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/analysis/lost"
	"github.com/stackhist/hist/query/internal/history"
)

// Revival is an old copy that is the live resource again.
type Revival struct {
	// Written is the last version in which an update wrote it, or index.Never.
	Written int
	// Newer is the copy that it takes the place of, or nil.
	Newer *state.Resource
	// Provider is the old copy's.
	Provider state.ProviderRef
	// With is the resource that the user named, if this one only belongs with that.
	With state.URN
	// Inputs lead from what the program last asked for to what the old copy has.
	Inputs []history.Change
}

func (Revival) grounds() {}

// revive makes old copies live again, with those of the same replacement that they belong with.
func (m *mender) revive() error {
	for _, cloudID := range m.request.Revive {
		named, err := m.copiesWithID(m.unmasked(cloudID))
		if err != nil {
			return err
		}
		family := m.familyOf(named)
		for _, e := range family {
			revival := Revival{Written: m.lastWritten(e), Provider: e.Provider, Inputs: m.inputsToRevert(e, family)}
			if !slices.Contains(named, e) {
				revival.With = named[0].URN
			}
			m.makeLive(e, revival)
		}
	}
	if len(m.request.Revive) == 0 {
		return nil
	}
	return m.aim()
}

// unmasked returns the cloud id that hist printed with a credential masked, if only one fits.
func (m *mender) unmasked(printed string) string {
	if !strings.Contains(printed, redact.Mask) {
		return printed
	}
	ids := lists.Map(m.entries, func(e *draftEntry) string { return e.ID })
	for _, id := range m.AllIdentities() {
		ids = append(ids, lists.Map(id.IDs, func(had index.Since[string]) string { return had.Value })...)
	}
	if fitting := lists.Distinct(lists.Where(ids, func(id string) bool { return redact.Text(id) == printed })); len(fitting) == 1 {
		return fitting[0]
	}
	return printed
}

// copiesWithID returns the old copies that have a cloud id. If the state has lost that copy, it is put back as one.
func (m *mender) copiesWithID(cloudID string) ([]*draftEntry, error) {
	holders := lists.Where(m.entries, func(e *draftEntry) bool { return e.ID == cloudID && cloudID != "" })
	copies := lists.Where(holders, func(e *draftEntry) bool {
		return e.Delete && (m.liveWithID(e.Resource) == nil || !m.twinOf(e).SameObject())
	})
	switch {
	case len(copies) > 0:
		return m.newestOfEach(copies), nil
	case slices.ContainsFunc(holders, func(e *draftEntry) bool { return e.revived || e.restored != nil }):
		return nil, nil
	case slices.ContainsFunc(holders, func(e *draftEntry) bool { return e.Delete }):
		return nil, errs.Errorf("--revive: the old copy of %s is the same object as the live one", holders[0].URN.Short()).
			Hint("to keep the next update from deleting it, use --drop-copy %s", words.Command(nameAmong(holders[0].URN, urnsOf(m.sharedIDCopies()))))
	case len(holders) > 0:
		return nil, errs.Errorf("--revive: %s is the id of the live %s", cloudID, holders[0].URN.Short()).Hint("%s", m.whatToRevive())
	}
	past := lists.Prefer(m.finder.WithID(cloudID), func(e *lost.Entry) bool { return e.Cause != lost.Deleted })
	if len(past) == 0 && strings.Contains(cloudID, redact.Mask) {
		return nil, errs.Errorf("--revive: a part of the cloud id %q is masked", cloudID).Hint("hist doctor --reveal shows it whole")
	}
	if len(past) == 0 || cloudID == "" {
		return nil, errs.Errorf("--revive: no copy of a resource has the cloud id %q", cloudID).Hint("%s", m.whatToRevive())
	}
	old := m.relic(past[len(past)-1])
	if old.Cause == lost.Deleted || old.isHindered() && old.Hindrance != lost.MadeAgain {
		return nil, &CannotRestoreError{"--revive", old}
	}
	e := m.putBack(old.URN, old)
	m.set(e, "delete", []byte("true"))
	e.bringsAll = true
	return []*draftEntry{e}, nil
}

func (m *mender) whatToRevive() string {
	copies := lists.Where(m.entries, func(e *draftEntry) bool { return e.Delete && isCloudResource(e.Resource) })
	if len(copies) == 0 {
		return "no old copy awaits deletion; hist blame RESOURCE id lists the ids that a resource has had"
	}
	return "these old copies await deletion: " + words.List(lists.Map(copies, func(e *draftEntry) string { return e.ID + " (" + e.URN.Short() + ")" }), 10)
}

// newestOfEach keeps one old copy of each resource: the last that was live.
func (m *mender) newestOfEach(copies []*draftEntry) []*draftEntry {
	return lists.Map(lists.Group(copies, func(e *draftEntry) state.URN { return e.URN }), func(group []*draftEntry) *draftEntry {
		return slices.MaxFunc(group, func(a, b *draftEntry) int { return m.lastWritten(a) - m.lastWritten(b) })
	})
}

// familyOf adds to some old copies those that were made from them, and those that they were made
// from. Otherwise the next update would delete these, and replace their newer copies once more.
func (m *mender) familyOf(named []*draftEntry) []*draftEntry {
	family := slices.Clone(named)
	for i := 0; i < len(family); i++ {
		family = append(family, m.newestOfEach(lists.Where(m.entries, func(e *draftEntry) bool {
			return e.Delete && (m.isMadeFrom(e, family[i]) || m.isMadeFrom(family[i], e)) &&
				!slices.ContainsFunc(family, func(member *draftEntry) bool { return member.URN == e.URN })
		}))...)
	}
	return family
}

// isMadeFrom reports whether an entry has just this copy of another as its provider, or took an input from it.
func (m *mender) isMadeFrom(e, source *draftEntry) bool {
	if state.IsProviderType(source.Type) && e.Provider == source.Ref() {
		return true
	}
	reads := slices.ContainsFunc(e.PropertyDependencies, func(d state.PropertyDependency) bool { return d.On == source.URN })
	return reads && m.idThen(source, e) == source.ID
}

// idThen returns the cloud id that a resource had when an update last wrote an entry, or "".
func (m *mender) idThen(source, e *draftEntry) string {
	if id := m.identify(source.URN); id != nil {
		return m.RecordUpTo(id, m.lastWritten(e)).ID
	}
	return ""
}

// lastWritten returns the last version in which an update changed an entry while it was live, or index.Never.
func (m *mender) lastWritten(e *draftEntry) int {
	last := index.Never
	for past := range m.pastOf(e, nil) {
		if last = past.from; m.Versions[last].Kind == state.KindUpdate {
			break
		}
	}
	return last
}

// inputsToRevert compares what the program last asked of a resource with what it asked of an old
// copy. A name that the provider made up, and a value from another revived copy, follow by themselves.
func (m *mender) inputsToRevert(e *draftEntry, family []*draftEntry) []history.Change {
	newer := m.withURN(e.URN)
	if newer.Delete {
		return nil
	}
	asked := func(e *draftEntry) *history.Record {
		if id, written := m.identify(e.URN), m.lastWritten(e); written != index.Never {
			return m.RecordAt(id, written)
		}
		return history.RecordOf(e.Resource)
	}
	compared := history.CompareRecords(asked(newer), asked(e))
	return lists.Map(lists.Where(compared.Changes, func(c diff.Change) bool {
		if c.Side != diff.Inputs || !c.Real() || providers.Regenerated(compared.Before.Resource, c) {
			return false
		}
		property, _ := c.Path[0].(string)
		follows := func(member *draftEntry) bool { return slices.Contains(newer.DependenciesOf(property), member.URN) }
		return !slices.ContainsFunc(family, follows)
	}), compared.With)
}

// makeLive takes the newer copy out of the state, since one that is marked delete would be deleted.
// A provider stays, marked so: other entries may use it, and its deletion does nothing.
func (m *mender) makeLive(e *draftEntry, r Revival) {
	newer := m.withURN(e.URN)
	edit := m.edit(Revived, []state.URN{e.URN}, nil, e.ID)
	if !newer.Delete {
		r.Newer, edit.From = newer.Resource, newer.ID
		m.supplant(newer, e)
		if state.IsProviderType(newer.Type) {
			m.set(newer, "delete", []byte("true"))
			m.entries = append(m.entries, newer)
		}
	}
	m.set(e, "delete", nil)
	e.revived, m.result.Unseen = true, true
	edit.Grounds, edit.CloudID = r, e.ID
	edit.doubt()
}
