// Package lost tells how entries left the state, and whether they can be put back. The findings that
// suggest a repair and the repair itself both ask it, so they cannot disagree.
package lost

import (
	"slices"
	"sync"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/analysis/objects"
	"github.com/stackhist/hist/query/internal/history"
)

// Entry is a live resource or an old copy, as the last version to hold it had it.
type Entry struct {
	*history.Record
	Identity *index.Identity
	// Held is that version. Left is the next, or index.Never.
	Held, Left int
	Cause      Cause
	// By is the version that Cause is about. It is Left, unless the object went before or after its entry.
	By int
	// Elsewhere is set by [Target.Hindrance] if another stack now has its object.
	Elsewhere *objects.Holder

	// key is the secrets provider of Held, and beside are its entries of the same type and id, if it may have several.
	key    []byte
	beside []*state.Resource
}

// Finder remembers what each version of a history lost.
type Finder struct {
	h    *history.History
	from map[int][]*Entry
	// oldCopyIDs are the cloud ids that old copies have ever had.
	oldCopyIDs map[string]bool
	census     objects.Census
	// latest is the last version, and outlooks say whether what a version lost could go back into it.
	latest   *Target
	outlooks map[int]map[*index.Identity][]outlook
}

// FinderOf returns a history's Finder.
func FinderOf(h *history.History) *Finder {
	return history.Keep(h, func() *Finder {
		f := &Finder{h: h, from: map[int][]*Entry{}, oldCopyIDs: map[string]bool{}, outlooks: map[int]map[*index.Identity][]outlook{}}
		for _, old := range h.UnfinishedWork() {
			if old.Kind == index.PendingDelete {
				f.oldCopyIDs[old.First.ID], f.oldCopyIDs[old.Last.ID] = true, true
			}
		}
		return f
	})
}

// In returns what a version lacks of the one before. Of an object that came back and left again, it
// returns the last entry.
func (f *Finder) In(ordinal int) []*Entry { return lists.Map(f.after(f.h.Previous(ordinal)), f.last) }

// Of returns one entry of a version as one that is lost, or nil if the version has none that fits.
func (f *Finder) Of(held int, fits func(*state.Resource) bool) *Entry {
	if e := lists.Find(f.after(held), func(e *Entry) bool { return fits(e.Resource) }); e != nil || held == index.Never {
		return e
	}
	// No event tells of one of two entries with the same URN.
	return lists.Find(f.entries(held, lists.Where(f.h.Snapshot(held).Resources, fits)), func(*Entry) bool { return true })
}

// All returns the last entry of every resource, newest loss first. Those that the last version holds count as lost after it.
func (f *Finder) All() []*Entry {
	var all []*Entry
	for held := f.h.LastBefore(index.Never); held != index.Never; held = f.h.Previous(held) {
		next := f.h.Next(held)
		if next != index.Never && f.h.Versions[next].Tally.Deleted == 0 {
			continue
		}
		for _, e := range f.after(held) {
			if e.Identity != nil && e.Identity.Gone == next {
				all = append(all, f.last(e))
			}
		}
	}
	return lists.Distinct(all)
}

// WithID returns the last entry of each object that has had a cloud id.
func (f *Finder) WithID(cloudID string) []*Entry {
	return lists.Distinct(lists.Map(f.withID(cloudID, index.Never), f.last))
}

// withID returns the entries with a cloud id that left after a version, in the order in which they did.
func (f *Finder) withID(cloudID string, since int) []*Entry {
	var ordinals []int
	for _, id := range f.h.WithID(cloudID) {
		_, later := f.h.Split(id, since)
		for _, e := range later {
			if e.Deleted() || e.Replaced {
				ordinals = append(ordinals, e.Ordinal)
			}
		}
	}
	for _, old := range f.h.UnfinishedWork() {
		if old.Kind == index.PendingDelete && old.Last.ID == cloudID && old.Until > since {
			ordinals = append(ordinals, old.Until)
		}
	}
	slices.Sort(ordinals)
	var found []*Entry
	for _, ordinal := range slices.Compact(ordinals) {
		found = append(found, lists.Where(f.after(f.h.Previous(ordinal)), func(e *Entry) bool { return e.ID == cloudID })...)
	}
	return found
}

func (f *Finder) last(e *Entry) *Entry {
	if !e.Managed() || e.Left == index.Never {
		return e
	}
	for _, later := range slices.Backward(f.withID(e.ID, e.Left)) {
		// An old copy that is put back gets deleted, so it never stands in for a live entry.
		isLesser := later.Delete && !e.Delete && later.Cause.MayExist()
		if !isLesser && f.sameObject(e, later.Resource) {
			return later
		}
	}
	return e
}

// after returns the entries of a version that the next one lacks. After the last, that is all of them.
func (f *Finder) after(held int) []*Entry {
	found, known := f.from[held]
	if known || held == index.Never {
		return found
	}
	if next := f.h.Next(held); next == index.Never {
		found = f.entries(held, f.h.Snapshot(held).Resources)
	} else {
		found = f.entries(held, lists.Where(f.h.Reader.Apart(held, next), f.lackedBy(next)))
		f.judge(found, next)
	}
	for _, e := range found {
		f.judgeObject(e, found)
	}
	f.from[held] = found
	return found
}

func (f *Finder) entries(held int, resources []*state.Resource) []*Entry {
	next, key := f.h.Next(held), f.h.Reader.Frame(held).SecretsProvider()
	sharers := f.sharersIn(held)
	return lists.Map(resources, func(r *state.Resource) *Entry {
		return &Entry{
			Record: f.h.Record(r.Row), Identity: f.h.Holder(r.URN, held), Held: held, Left: next, By: next,
			key: key, beside: sharers(r),
		}
	})
}

// sharersIn returns a lookup of a version's entries for a resource's object, if more than one entry
// can have its id. That is rare, and only then is the whole state read.
func (f *Finder) sharersIn(ordinal int) func(*state.Resource) []*state.Resource {
	byObject := sync.OnceValue(func() map[object][]*state.Resource {
		all := map[object][]*state.Resource{}
		for _, r := range f.h.Reader.Outline(ordinal).Resources {
			all[objectOf(r)] = append(all[objectOf(r)], r)
		}
		return all
	})
	return func(r *state.Resource) []*state.Resource {
		ofType := func(id *index.Identity) bool {
			return history.HadURN(id, func(urn state.URN) bool { return urn.Type() == r.Type })
		}
		if lists.Count(f.h.WithID(r.ID), ofType) > 1 || f.oldCopyIDs[r.ID] {
			return byObject()[objectOf(r)]
		}
		return nil
	}
}

// lackedBy returns the test of whether a version lacks an entry of the one before.
func (f *Finder) lackedBy(ordinal int) func(*state.Resource) bool {
	held, sharers := f.h.Previous(ordinal), f.sharersIn(ordinal)
	isKept := func(r *state.Resource) bool {
		return slices.ContainsFunc(sharers(r), func(other *state.Resource) bool { return other.Created == r.Created })
	}
	return func(r *state.Resource) bool {
		id := f.h.Holder(r.URN, held)
		if r.Delete || id == nil {
			return !isKept(r)
		}
		e := f.h.EventAt(id, ordinal)
		if e == nil || e.Deleted() {
			return e != nil
		}
		return e.Replaced && f.h.Record(e.After).ID != r.ID && !isKept(r)
	}
}

type object struct{ resourceType, id string }

func objectOf(r *state.Resource) object { return object{r.Type, r.ID} }

type incarnation struct {
	object
	created string
}

func incarnationOf(r *state.Resource) incarnation { return incarnation{objectOf(r), r.Created} }

// isSameEntry reports whether two records are one entry at two times. Before Pulumi kept creation
// times, only the URN tells apart those that share an id.
func isSameEntry(a, b *state.Resource) bool {
	return incarnationOf(a) == incarnationOf(b) && (a.URN == b.URN || a.Created != "" && a.ID != "")
}

// sameObject reports whether another entry may stand for a lost one's object. Equal ids count, as to
// manage an object twice gets it deleted, unless the two have stood side by side and can be told apart.
func (f *Finder) sameObject(e *Entry, r *state.Resource) bool {
	other := history.RecordOf(r)
	switch {
	case !objects.ShareID(f.h, e.Record, other):
		return false
	case isSameEntry(e.Resource, r):
		return true
	case !providers.IDNamesObject(r.Type, r.ID):
		return false
	case e.stoodBeside(r):
		return objects.Same(f.h, e.Record, other, e.Held)
	}
	same, known := providers.SameObject(e.Outputs(), r.Outputs())
	return same || !known
}

func (e *Entry) stoodBeside(r *state.Resource) bool {
	return slices.ContainsFunc(e.beside, func(other *state.Resource) bool { return other.Row != e.Row && isSameEntry(other, r) })
}
