package repair

import (
	"fmt"
	"slices"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/integrity"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/rawjson"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/analysis"
	"github.com/stackhist/hist/query/internal/analysis/lost"
)

// Recovery is entries of one version that are put back together.
type Recovery struct {
	Entries []*Relic
	// Pattern is the one that they fit, or empty if a version is undone.
	Pattern string
}

// LeftOut are entries that stay out of the state for one and the same reason.
type LeftOut []*Relic

// LeftOutKind is the kind of the choice that lists them.
const LeftOutKind = "leftOut"

// Relinked says that resources get back the references that a refresh dropped along with their targets.
type Relinked struct{}

func (Recovery) grounds() {}
func (LeftOut) grounds()  {}
func (Relinked) grounds() {}

// undo puts back what each of the named versions dropped.
func (m *mender) undo() error {
	for _, text := range m.request.Undo {
		ordinal, err := m.StateVersion(text)
		if err != nil {
			return fmt.Errorf("--undo: %w", err)
		}
		dropped := m.finder.In(ordinal)
		if len(dropped) == 0 {
			return errs.Errorf("--undo: version %s dropped nothing from the state", m.Label(ordinal)).Hint("%s", m.whatToUndo())
		}
		if m.IsRefresh(ordinal) {
			m.result.Unindexed += max(0, m.Recorded(ordinal).Counts["delete"]-lists.Count(dropped, func(e *lost.Entry) bool { return isCloudResource(e.Resource) }))
		}
		// An update makes again each component and provider that it needs, so those then come back only for what needs them.
		isStale := m.LastUpdate(len(m.Versions)) >= ordinal
		m.putBackAll(lists.Where(dropped, func(e *lost.Entry) bool { return e.Managed() || !isStale }), Recovery{})
		if !isStale {
			m.relinkSurvivors(ordinal)
		}
	}
	return nil
}

func (m *mender) whatToUndo() string {
	const most = 5
	var labels []string
	for ordinal := m.Latest(); ordinal > 0 && len(labels) < most; ordinal-- {
		if m.Versions[ordinal].Tally.Deleted > 0 && m.finder.CanUndo(ordinal) {
			labels = append(labels, m.Label(ordinal))
		}
	}
	if len(labels) == 0 {
		return "no version has dropped a resource that could come back; to take back a change of values, change the program"
	}
	return "name the first version that lacks the resources, such as " + words.List(labels, most)
}

// putBackAll puts back the entries that may still exist, and lists the others.
func (m *mender) putBackAll(entries []*lost.Entry, r Recovery) {
	// Live entries go first, so that an old copy with the id of one is seen to be a danger to it.
	entries = slices.Clone(entries)
	slices.SortStableFunc(entries, func(a, b *lost.Entry) int { return lists.TrueFirst(!a.Delete, !b.Delete) })
	var back, out []*Relic
	for _, entry := range entries {
		switch old := m.relic(entry); {
		case r.Pattern != "" && m.isOnlyInIndex(old):
			back, m.result.Unseen = append(back, old), true
		case old.Hindrance == lost.IsBack:
		case old.isHindered() || !old.Cause.MayExist():
			out = append(out, old)
		case old.Managed() || m.withURN(old.URN) == nil:
			m.putBackInPlace(old)
			back = append(back, old)
		}
	}
	for _, r.Entries = range lists.Group(back, func(old *Relic) [2]int { return [2]int{old.Held, int(old.Cause)} }) {
		edit := m.edit(Restored, urnsOfRelics(r.Entries), r, r.Entries[0].ID)
		if len(r.Entries) == 1 {
			edit.CloudID = r.Entries[0].ID
		}
		if slices.ContainsFunc(r.Entries, (*Relic).InCloud) {
			edit.doubt()
		}
	}
	m.leaveOut(lists.Where(out, func(old *Relic) bool { return old.Managed() }))
	m.noteAbsent(lists.Map(out, func(old *Relic) *lost.Entry { return old.Entry }))
}

// putBackInPlace puts an entry back with all that it needs. If an import had rolled its resource back
// to an earlier copy, that becomes again what it was before: an old copy, or nothing.
func (m *mender) putBackInPlace(old *Relic) {
	var earlier *draftEntry
	if old.InTheWay != nil {
		earlier = m.withURN(old.URN)
	}
	e := m.putBack(old.URN, old)
	e.bringsAll = true
	if earlier == nil {
		return
	}
	m.supplant(earlier, e)
	if slices.ContainsFunc(m.stateAt(old.Held).Resources, func(r *state.Resource) bool { return r.Delete && isIncarnation(r, earlier.Resource) }) {
		m.set(earlier, "delete", []byte("true"))
		m.entries = append(m.entries, earlier)
	}
}

func isIncarnation(a, b *state.Resource) bool {
	return a.Type == b.Type && a.ID == b.ID && a.Created == b.Created
}

func urnsOfRelics(relics []*Relic) []state.URN {
	return lists.Distinct(lists.Map(relics, func(old *Relic) state.URN { return old.URN }))
}

// leaveOut lists cloud resources that stay out of the state, by their reasons.
func (m *mender) leaveOut(relics []*Relic) {
	type reason struct {
		cause     lost.Cause
		by        int
		hindrance lost.Hindrance
	}
	for _, group := range lists.Group(relics, func(old *Relic) reason {
		if old.Cause == lost.Deleted {
			return reason{cause: old.Cause, by: old.By}
		}
		return reason{old.Cause, old.By, old.Hindrance}
	}) {
		severity := analysis.Warning
		if group[0].Cause == lost.Deleted {
			severity = analysis.Info
		}
		m.offer(LeftOutKind, severity, urnsOfRelics(group), LeftOut(group))
	}
}

// noteAbsent expects the creation of those resources that stay out, and that the program last declared.
func (m *mender) noteAbsent(entries []*lost.Entry) {
	isRecent := m.isRecent()
	for _, e := range entries {
		if e.Managed() && !e.Delete && isRecent(e) {
			m.absent = append(m.absent, m.spelled(e.URN))
		}
	}
}

// memberOfNeed has the member of an entry that holds each kind of reference which a refresh prunes.
var memberOfNeed = map[string]string{
	integrity.Parent: "parent", integrity.Dependency: "dependencies", integrity.PropertyDependency: "propertyDependencies",
	integrity.DeletedWith: "deletedWith", integrity.ReplaceWith: "replaceWith",
}

// relinkSurvivors undoes what a refresh did to the resources that it kept: it pruned their references
// to what it dropped. Without them, a destroy would go in the wrong order.
func (m *mender) relinkSurvivors(ordinal int) {
	if !m.IsRefresh(ordinal) {
		return
	}
	before, entries := m.stateAt(m.Previous(ordinal)).Live(), m.byURN()
	var changed []*draftEntry
	var fields []string
	for _, e := range m.entries {
		was := before[e.URN]
		if was == nil || e.restored != nil || e.Delete || !isIncarnation(was, e.Resource) {
			continue
		}
		has := e.needs()
		for _, needs := range lists.Group((&draftEntry{Resource: was}).needs(), func(n need) string { return n.kind }) {
			isMissing := func(n need) bool { return entries[state.URN(n.target)] == nil }
			isBack := func(n need) bool {
				return !slices.Contains(has, n) && preferLive(entries[state.URN(n.target)]).restored != nil
			}
			if member := memberOfNeed[needs[0].kind]; member != "" && !slices.ContainsFunc(needs, isMissing) && slices.ContainsFunc(needs, isBack) {
				m.set(e, member, rawjson.Member(was.AppendJSON(nil), member))
				changed, fields = append(changed, e), append(fields, needs[0].kind)
			}
		}
	}
	if len(changed) > 0 {
		edit := m.edit(Repointed, urnsOf(changed), Relinked{}, m.Label(ordinal))
		edit.Entries, edit.Fields = len(edit.URNs), lists.Distinct(fields)
	}
}

// expectOfRestored tells how the program may have moved on from the cloud resources that were put back.
func (m *mender) expectOfRestored() {
	entries, lastUpdate := m.byURN(), m.lastFullUpdate()
	var deleted, dropped, readers []*draftEntry
	for _, e := range m.entries {
		if e.Delete || !isCloudResource(e.Resource) {
			continue
		}
		if old := e.restored; old != nil && old.Managed() && old.Held < lastUpdate && old.Hindrance != lost.MadeAgain {
			if old.Option("retainOnDelete") == true {
				dropped = append(dropped, e)
			} else {
				deleted = append(deleted, e)
			}
		}
		if slices.ContainsFunc(e.PropertyDependencies, func(d state.PropertyDependency) bool {
			source := preferLive(entries[d.On])
			cameBack := source != nil && (e.restored != nil || e.revived || source.restored != nil || source.revived)
			return cameBack && isCloudResource(source.Resource) && m.lastWritten(e) != index.Never && m.idThen(source, e) != source.ID
		}) {
			readers = append(readers, e)
		}
	}
	m.expect(DeletedUnlessDeclared, urnsOf(deleted))
	m.expect(DroppedUnlessDeclared, urnsOf(dropped))
	m.expect(FollowsAnotherCopy, urnsOf(readers))
	m.absent = lists.Where(m.absent, func(urn state.URN) bool { return entries[urn] == nil })
}
