package derived

import (
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/identity"
	"github.com/stackhist/hist/internal/index/internal/codec"
	"github.com/stackhist/hist/internal/index/internal/store"
	"github.com/stackhist/hist/internal/state"
)

// step is the work on one version.
type step struct {
	*Deriver
	version  *Version
	snapshot *state.Snapshot
	renames  diff.Renames
	// oldCopies and troubled are collected on the way, for the unfinished work.
	oldCopies, troubled []*state.Resource
	newOldCopy          map[state.URN]bool
}

// arrival is a resource of the state being derived, and the holder of its URN if there is one.
type arrival struct {
	*state.Resource
	holder *holder
}

// follow records an event for each resource that changed, and returns their numbers.
func (s *step) follow(update *state.Update) []int {
	differing, left := s.sort()
	s.findRenames(differing, left, update)
	s.findNewOldCopies()

	// First take every holder off its old URN, since another resource may now have that URN.
	moved := map[state.URN]*holder{}
	for from, to := range s.renames {
		moved[to] = s.live[from]
		delete(s.live, from)
	}
	var gone []*holder
	for _, r := range left {
		if h := s.live[r.URN]; h != nil && moved[r.URN] == nil {
			gone = append(gone, h)
			delete(s.live, r.URN)
		}
	}
	for i, r := range differing {
		if h := moved[r.URN]; h != nil {
			if displaced := s.live[r.URN]; displaced != nil {
				gone = append(gone, displaced)
			}
			s.live[r.URN] = h
		}
		if len(moved) > 0 {
			differing[i].holder = s.live[r.URN]
		}
	}

	var changed []int
	record := func(h *holder, after *state.Resource) {
		if event, happened := s.event(h.resource, after); happened {
			s.record(h, after, event)
			changed = append(changed, h.identity.Number)
		}
		s.hold(h, after)
	}
	for _, r := range differing {
		if r.holder == nil {
			r.holder = &holder{identity: s.identityFor(r.URN)}
			s.live[r.URN] = r.holder
		}
		record(r.holder, r.Resource)
	}
	for _, h := range gone {
		record(h, nil)
	}
	return changed
}

// sort returns the live resources that are not those of the last state, and those of the last
// state whose URN is gone.
func (s *step) sort() (differing []arrival, left []*state.Resource) {
	s.round++
	stayed, arrived := 0, map[state.URN]bool{}
	// A new old copy can be the only sign of a replacement, so its live twin is always compared.
	twinned := map[state.URN]bool{}
	for _, r := range s.snapshot.Resources {
		if r.Delete {
			s.oldCopies, twinned[r.URN] = append(s.oldCopies, r), true
		}
	}
	for _, r := range s.snapshot.Resources {
		if r.Delete {
			continue
		}
		if r.PendingReplacement || len(r.InitErrors) > 0 {
			s.troubled = append(s.troubled, r)
		}
		h := s.holderOf(r)
		if h != nil && h.round != s.round {
			h.next, h.round = nil, s.round
			stayed++
		}
		switch {
		case h == nil && !arrived[r.URN]:
			arrived[r.URN] = true
			differing = append(differing, arrival{r, nil})
		case h != nil && preferred(h.identity, r, h.next):
			h.next = r
			if r != h.resource || len(twinned) > 0 && twinned[r.URN] {
				differing = append(differing, arrival{r, h})
			}
		}
	}
	differing = slices.DeleteFunc(differing, func(a arrival) bool { return a.holder != nil && a.holder.next != a.Resource })
	if stayed < len(s.live) {
		for _, r := range s.previous.Resources {
			if h := s.holderOf(r); h != nil && h.round != s.round {
				h.round = s.round
				left = append(left, h.resource)
			}
		}
	}
	return differing, left
}

func (s *step) findRenames(differing []arrival, left []*state.Resource, update *state.Update) {
	candidates := identity.Step{Left: slices.Clone(left), From: s.previous.Stack(), To: s.snapshot.Stack(), Counts: update.Counts}
	for _, r := range differing {
		h := r.holder
		if h != nil && h.resource.Created == r.Created {
			continue
		}
		candidates.Arrived = append(candidates.Arrived, r.Resource)
		if h != nil {
			candidates.Left = append(candidates.Left, h.resource)
		}
	}
	s.renames = identity.Renames(candidates)
}

func (s *step) findNewOldCopies() {
	if len(s.oldCopies) == 0 {
		return
	}
	count := map[state.URN]int{}
	for _, r := range s.previous.Resources {
		if r.Delete {
			count[s.renames.Apply(r.URN)]--
		}
	}
	s.newOldCopy = map[state.URN]bool{}
	for _, r := range s.oldCopies {
		count[r.URN]++
		s.newOldCopy[r.URN] = count[r.URN] > 0
	}
}

func (s *step) identityFor(urn state.URN) *Identity {
	if last := len(s.retired[urn]) - 1; last >= 0 {
		known := s.retired[urn][last]
		s.retired[urn] = s.retired[urn][:last]
		return known
	}
	s.meta.Identities++
	return &Identity{Number: s.meta.Identities - 1}
}

// record writes an event, and what follows from it for the identity and the providers' users.
func (s *step) record(h *holder, after *state.Resource, event Event) {
	known, ordinal := h.identity, s.version.Ordinal
	s.batch.Put(store.Events, codec.NumberKey(known.Number, ordinal), event.encode())
	s.version.Tally.Count(&event)
	s.version.Unasked = s.version.Unasked || s.version.Kind == state.KindUpdate && event.Has(event.Unasked)
	s.unsaved[known] = true
	known.Events++

	if after == nil {
		known.Gone = ordinal
		s.retired[known.URN()] = append(s.retired[known.URN()], known)
	} else {
		known.Gone = Never
		if len(known.URNs) == 0 || known.URN() != after.URN {
			known.URNs = append(known.URNs, Since[state.URN]{after.URN, ordinal})
			s.batch.Put(store.URNs, append(urnPrefix(after.URN), codec.NumberKey(known.Number)...), nil)
		}
		if last := len(known.IDs) - 1; after.ID != "" && (last < 0 || known.IDs[last].Value != after.ID) {
			known.IDs = append(known.IDs, Since[string]{after.ID, ordinal})
		}
	}

	if was, is := providerID(h.resource), providerID(after); was != is {
		suffix := codec.NumberKey(known.Number, ordinal)
		if was != "" {
			s.batch.Put(store.Users, append(usersPrefix(was), suffix...), nil)
		}
		if is != "" {
			s.batch.Put(store.Users, append(usersPrefix(is), suffix...), []byte{1})
		}
	}
}

func providerID(r *state.Resource) string {
	if r == nil {
		return ""
	}
	_, id := r.Provider.Split()
	return id
}

// respelling returns how this version spells a URN or provider reference of the last one.
// A stack rename also rewrites references to what is not there.
func (s *step) respelling() func(string) string {
	from, to := s.previous.Stack(), s.snapshot.Stack()
	return func(target string) string {
		if len(s.renames) == 0 {
			return target
		}
		if urn := state.URN(target); from != to && urn.Stack() == from {
			return string(urn.InStack(to))
		}
		return string(s.renames.ApplyToRef(state.ProviderRef(s.renames.Apply(state.URN(target)))))
	}
}
