package hazard

import (
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/finding"
	"github.com/stackhist/hist/query/internal/timeline"
)

// Deletion is an update that made a resource under the id of one that it then deleted. If both were
// one object in the cloud, that object is gone, though the state has it.
type Deletion struct {
	// Former are the URNs that were deleted, for resources that were renamed.
	Former []state.URN
	// FoundGone is the version whose refresh found them gone, or index.Never if none has looked.
	FoundGone int
	// Restored is the version in which all are back, or index.Never.
	Restored int
}

// victim is a live resource whose object an update may have deleted.
type victim struct {
	identity *index.Identity
	former   state.URN
	// likely is set if the order of the steps, or the object's own identity, says that it was.
	likely bool
}

func ownDeletions(h *timeline.History, s timeline.Scope) []*Verdict {
	var found []*Verdict
	for ordinal := s.To; ordinal >= 0; ordinal-- {
		v := &h.Versions[ordinal]
		if v.Kind != state.KindUpdate || v.AfterGap || v.Tally.Replaced == 0 && (v.Tally.Created == 0 || v.Tally.Deleted == 0) {
			continue
		}
		for _, group := range lists.Group(victimsOf(h, ordinal, h.Reader.Events(ordinal)), func(v victim) bool { return v.former == "" }) {
			if verdict := judgeDeletion(h, ordinal, group); verdict != nil {
				found = append(found, verdict)
			}
		}
	}
	return found
}

// victimsOf finds the resources that an update replaced under their id, or made under the id of one that it deleted.
func victimsOf(h *timeline.History, ordinal int, events []index.Event) []victim {
	var victims []victim
	deleted := map[string][]*timeline.Record{}
	for _, e := range events {
		if e.Deleted() {
			if r := h.Record(e.Before); deletesObject(r) {
				deleted[r.ID] = append(deleted[r.ID], r)
			}
		}
	}
	for _, e := range events {
		switch {
		case e.Replaced && !timeline.Touches(&e, diff.Options, "id"):
			if likely, possible := replacedItself(h, &e); possible {
				victims = append(victims, victim{identity: h.Reader.Identity(e.Identity), likely: likely})
			}
		case e.Created() && len(deleted) > 0 && !h.Uncounted(ordinal, "delete"):
			r := h.Record(e.After)
			if old := lists.Find(deleted[r.ID], func(old *timeline.Record) bool { return SameObject(h, old, r, ordinal) }); old != nil {
				victims = append(victims, victim{h.Reader.Identity(e.Identity), old.URN, true})
			}
		}
	}
	return victims
}

// deletesObject reports whether Pulumi deletes something in the cloud when it deletes a resource.
func deletesObject(r *timeline.Record) bool {
	return r.Managed() && !r.PendingReplacement && r.Option("retainOnDelete") != true
}

// replacedItself judges a replacement that kept its id. A checkpoint does not say whether the old
// copy was deleted first, which is harmless. Providers ask for that themselves where a name is
// fixed, but are not asked when the engine decides on the replacement.
func replacedItself(h *timeline.History, e *index.Event) (likely, possible bool) {
	before, after := h.Record(e.Before), h.Record(e.After)
	if !deletesObject(before) || h.Uncounted(e.Ordinal, "replace", "create-replacement") || !SameObject(h, before, after, e.Ordinal) {
		return false, false
	}
	if hasOldCopy(h, after.URN, e.Ordinal) { // nothing is deleted yet; that is unfinished work
		return false, false
	}
	_, proven := providers.SameObject(before.Side(diff.Outputs), after.Side(diff.Outputs))
	return proven && providers.IsKubernetes(after.Type) || hasOtherProvider(h, before, after, e.Ordinal) && !newHost(h, after, e.Ordinal), true
}

// hasOtherProvider is false for a mere upgrade, which gives a default provider a new name and replaces nothing.
func hasOtherProvider(h *timeline.History, before, after *timeline.Record, ordinal int) bool {
	was, is := h.ProviderOf(before.Provider, ordinal), h.ProviderOf(after.Provider, ordinal)
	if was == nil || is == nil || was.Identity == is.Identity || !is.Identity.URN().IsDefaultProvider() {
		return before.Provider != after.Provider
	}
	return slices.ContainsFunc(timeline.SettingsThatDiffer(h.Record(was.Row).Resource, h.Record(is.Row).Resource), diff.Change.Real)
}

func hasOldCopy(h *timeline.History, urn state.URN, ordinal int) bool {
	return slices.ContainsFunc(h.UnfinishedWork(), func(old *index.Episode) bool {
		return old.Kind == index.PendingDelete && old.From == ordinal && state.URN(old.First.Target) == urn
	})
}

// newHost reports whether a resource's provider depends on something new, such as a cluster.
func newHost(h *timeline.History, r *timeline.Record, ordinal int) bool {
	p := h.ProviderOf(r.Provider, ordinal)
	if p == nil {
		return false
	}
	for _, urn := range h.Record(p.Row).Dependencies {
		for _, e := range h.SinceLastFullUpdate(h.Holder(urn, ordinal), ordinal) {
			if e.Created() || e.Replaced {
				return true
			}
		}
	}
	return false
}

// judgeDeletion goes by the first refresh after the update. Those that it finds are no victims.
func judgeDeletion(h *timeline.History, ordinal int, victims []victim) *Verdict {
	d := &Deletion{FoundGone: h.NextRead(ordinal), Restored: index.Never}
	v := &Verdict{Kind: SameIDReplaced, Ordinal: ordinal, Deletion: d}
	open := false
	for _, victim := range victims {
		affected, restored := fateOf(h, victim, ordinal, d.FoundGone)
		if !affected {
			continue
		}
		v.URNs = append(v.URNs, victim.identity.URNAt(ordinal))
		if victim.former != "" {
			v.Kind, d.Former = RenamedUnaliased, append(d.Former, victim.former)
		}
		open, d.Restored = open || restored == index.Never, max(d.Restored, restored)
	}
	if len(v.URNs) == 0 {
		return nil
	}
	if open {
		d.Restored = index.Never
	}
	v.Head = finding.New("hazard", open, finding.Critical, string(v.Kind), h.Onset(ordinal))
	return v
}

// fateOf reports whether a victim's object was, or may have been, deleted, and when that stopped
// mattering: when it was made again, or the program did without it.
func fateOf(h *timeline.History, v victim, ordinal, read int) (affected bool, restored int) {
	_, later := h.Split(v.identity, ordinal)
	at := slices.IndexFunc(later, func(e index.Event) bool { return e.Deleted() || e.Replaced })
	switch {
	case read == index.Never && at < 0:
		return v.likely, index.Never
	case at < 0 || read != index.Never && later[at].Ordinal > read:
		return false, index.Never
	case later[at].Ordinal != read: // deleted or replaced again before anything looked
		return false, index.Never
	case later[at].Replaced || !h.IsRefresh(read): // `up --refresh` found it gone
		return v.likely, read
	case at+1 < len(later):
		return true, later[at+1].Ordinal
	}
	for next := read + 1; next < len(h.Versions); next++ {
		if h.IsClean(next) {
			return true, next
		}
	}
	return true, index.Never
}

// DeletedBy returns the update, since a resource was last read and up to a version, that may have
// deleted its object by deleting another entry for it; or index.Never.
func DeletedBy(h *timeline.History, id *index.Identity, upTo int) int {
	r := h.RecordAt(id, upTo)
	for ordinal := upTo; ordinal >= h.Born(id, upTo); ordinal-- {
		if h.Versions[ordinal].Kind == state.KindUpdate && deletedTwin(h, id, r, ordinal) {
			return ordinal
		}
		if h.Reads(ordinal) {
			break
		}
	}
	return index.Never
}

func deletedTwin(h *timeline.History, id *index.Identity, r *timeline.Record, ordinal int) bool {
	if e := h.EventAt(id, ordinal); e != nil && e.Replaced && !timeline.Touches(e, diff.Options, "id") {
		if _, possible := replacedItself(h, e); possible {
			return true
		}
	}
	for _, old := range h.UnfinishedWork() {
		if old.Kind == index.PendingDelete && old.Until == ordinal && old.Last.SameID && old.Last.ID == r.ID {
			return true
		}
	}
	for _, other := range h.WithID(r.ID) {
		if e := h.EventAt(other, ordinal); other.Number != id.Number && e != nil && e.Deleted() {
			if twin := h.Record(e.Before); deletesObject(twin) && SameObject(h, twin, r, ordinal) {
				return true
			}
		}
	}
	return false
}
