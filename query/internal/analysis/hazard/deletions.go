package hazard

import (
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/analysis"
	"github.com/stackhist/hist/query/internal/analysis/objects"
	"github.com/stackhist/hist/query/internal/history"
)

// Deletion is an update that made a resource under the id of one that it then deleted. If both were
// one object in the cloud, that object is gone, though the state has it.
type Deletion struct {
	// Former has, for each resource, the other entry that was deleted. It is empty for those that were replaced.
	Former []state.URN
	// FoundGone is the version whose refresh found them gone, or index.Never if none has looked.
	FoundGone int
	// Restored is the version in which all are back, or index.Never.
	Restored int
}

// victim is a live resource whose object an update may have deleted.
type victim struct {
	kind     Kind
	identity *index.Identity
	// former is the other entry whose deletion did it, if it was another.
	former state.URN
	// likely is set if the order of the steps, or the object's own identity, says that it was.
	likely bool
}

func ownDeletions(h *history.History, s history.Scope) []*Verdict {
	var found []*Verdict
	first := 0 // what an earlier update did may still be open
	if h.IsPlanned(s.From) {
		first = s.From
	}
	for ordinal := s.To; ordinal >= first; ordinal-- {
		v := &h.Versions[ordinal]
		if v.Kind != state.KindUpdate || v.AfterGap {
			continue
		}
		victims := victimsOfOldCopies(h, ordinal)
		if v.Tally.Replaced+v.Tally.Deleted > 0 {
			victims = append(victims, victimsOf(h, ordinal, h.AllEvents(ordinal))...)
		}
		for _, group := range lists.Group(victims, func(v victim) Kind { return v.kind }) {
			if verdict := judgeDeletion(h, ordinal, group); verdict != nil {
				found = append(found, verdict)
			}
		}
	}
	return found
}

// victimsOfOldCopies finds the resources whose old copy an update deleted, although it had their own id.
func victimsOfOldCopies(h *history.History, ordinal int) (victims []victim) {
	for _, old := range h.UnfinishedWork() {
		if old.Kind != index.PendingDelete || old.Until != ordinal || !old.Last.SameID {
			continue
		}
		id := h.Holder(state.URN(old.Last.Target), h.Previous(ordinal))
		if !h.Holds(id, ordinal) || h.Born(id, ordinal) == ordinal {
			continue
		}
		if live := h.RecordAt(id, ordinal); live.ID == old.Last.ID && objects.DeletesObject(live) {
			victims = append(victims, victim{kind: SameIDReplaced, identity: id, likely: true})
		}
	}
	return victims
}

// victimsOf finds the resources that an update replaced under their id, made under the id of one that
// it deleted, or left in the state while it deleted another entry for their object.
func victimsOf(h *history.History, ordinal int, events []index.Event) []victim {
	victims := detached(h, ordinal, events)
	deleted := map[string][]*index.Event{}
	for _, e := range events {
		if e.Deleted() && h.Uncounted(ordinal, "delete") || !e.Deleted() && !e.Replaced || !mayShareID(h, &e) {
			continue
		}
		r := h.Record(e.Before)
		if !objects.DeletesObject(r) {
			continue
		}
		deleted[r.ID] = append(deleted[r.ID], &e)
		for _, twin := range objects.Twins(h, h.Numbered(e.Identity), h.Previous(ordinal)) {
			own := h.EventAt(twin, ordinal)
			// Deletions come last, so a new copy under the same id goes too.
			if own == nil || !own.Deleted() && (!own.Replaced || e.Deleted() && !history.Touches(own, diff.Options, "id")) {
				victims = append(victims, victim{SharedID, twin, r.URN, true})
			}
		}
	}
	for _, e := range events {
		switch {
		case e.Replaced && !history.Touches(&e, diff.Options, "id"):
			if likely, possible := objects.ReplacedItself(h, &e); possible {
				victims = append(victims, victim{kind: SameIDReplaced, identity: h.Numbered(e.Identity), likely: likely})
			}
		case (e.Created() || e.Replaced) && len(deleted) > 0:
			r := h.Record(e.After)
			old := lists.Find(deleted[r.ID], func(old *index.Event) bool {
				return old.Identity != e.Identity && objects.Same(h, h.Record(old.Before), r, ordinal) && (old.Deleted() || deletesOriginalLast(h, old))
			})
			if old == nil {
				continue
			}
			kind := TakenOver
			if e.Created() && old.Deleted() {
				kind = RenamedUnaliased
			}
			victims = append(victims, victim{kind, h.Numbered(e.Identity), h.Record(old.Before).URN, true})
		}
	}
	return victims
}

// detached finds the attachments that an update undid by deleting another just like them.
func detached(h *history.History, ordinal int, events []index.Event) (victims []victim) {
	for _, e := range events {
		if !e.Deleted() || !objects.IsGrantByAttachment(h, h.Numbered(e.Identity).URN()) || h.Uncounted(ordinal, "delete") {
			continue
		}
		r := h.Record(e.Before)
		for _, twin := range objects.AttachedAlike(h, r, ordinal) {
			kind := SharedID
			if own := h.EventAt(twin, ordinal); own != nil && own.Created() {
				kind = RenamedUnaliased
			} else if own != nil && own.Replaced {
				kind = TakenOver
			}
			if objects.DeletesObject(r) {
				victims = append(victims, victim{kind, twin, r.URN, true})
			}
		}
	}
	return victims
}

// mayShareID tells without its record whether another resource has ever had the id that an event found a
// resource with. The index does not have the ids that a plan predicts.
func mayShareID(h *history.History, e *index.Event) bool {
	ids := h.Numbered(e.Identity).IDs
	before, _ := slices.BinarySearchFunc(ids, e.Ordinal, func(had index.Since[string], ordinal int) int { return had.Ordinal - ordinal })
	return h.IsPlanned(e.Ordinal) || before > 0 && len(h.WithID(ids[before-1].Value)) > 1
}

// deletesOriginalLast reports whether a replacement gave a resource another object, and may have deleted
// the original at the end of its run.
func deletesOriginalLast(h *history.History, e *index.Event) bool {
	return history.Touches(e, diff.Options, "id") && !h.LeftOldCopy(h.Record(e.Before).URN, e.Ordinal) &&
		!h.Uncounted(e.Ordinal, "replace", "create-replacement") && h.StepOf(e).Order != state.DeletesFirst
}

// judgeDeletion goes by the first refresh after the update. Those that it finds are no victims.
func judgeDeletion(h *history.History, ordinal int, victims []victim) *Verdict {
	d := &Deletion{FoundGone: h.NextRead(ordinal), Restored: index.Never}
	v := &Verdict{Kind: victims[0].kind, Ordinal: ordinal, Deletion: d}
	open := false
	for _, victim := range victims {
		affected, restored := outcomeFor(h, victim, ordinal, d.FoundGone)
		if !affected {
			continue
		}
		v.URNs = append(v.URNs, victim.identity.URNAt(ordinal))
		if victim.former != "" {
			d.Former = append(d.Former, victim.former)
		}
		open, d.Restored = open || restored == index.Never, max(d.Restored, restored)
	}
	if len(v.URNs) == 0 {
		return nil
	}
	if open {
		d.Restored = index.Never
	}
	v.Head = analysis.New("hazard", open, analysis.Critical, string(v.Kind), h.Onset(ordinal))
	return v
}

// outcomeFor reports whether a victim's object was, or may have been, deleted, and when that stopped
// mattering: when it was made again, or the program did without it.
func outcomeFor(h *history.History, v victim, ordinal, read int) (affected bool, restored int) {
	_, later := h.Split(v.identity, ordinal)
	if e := h.EventAt(v.identity, read); e != nil && h.IsRefresh(read) && e.Has(isEmptied) && e == &later[0] {
		return true, h.NextClean(read)
	}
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
	return true, h.NextClean(read)
}

// isEmptied reports whether a value that the program sets is gone. An object such as a grant reads so once it is deleted.
func isEmptied(c index.Change) bool { return c.Side == diff.Outputs && c.Governed && c.Removed }
