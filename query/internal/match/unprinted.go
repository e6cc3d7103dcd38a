package match

import (
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/query/internal/history"
)

// addUnprinted adds the steps that an update takes although the text does not print them, and ties the
// deletion of an old copy to that copy.
func (m *Matcher) addUnprinted(r *Run) {
	copies := lists.Where(m.UnfinishedWork(), func(e *index.Episode) bool {
		isUndated := !r.Preview && r.Ordinal == index.Never // as the log of a killed run is
		return e.Kind == index.PendingDelete && (isUndated || e.From <= r.Base && (e.Until == index.Never || r.Base < e.Until))
	})
	taken, printed := map[*index.Episode]bool{}, map[state.URN]bool{}
	for _, s := range r.Known {
		if s.Said.Refresh {
			continue
		}
		urn := s.Identity.URNAt(r.Base)
		printed[urn] = true
		if s.Op != state.OpDeleteReplaced {
			continue
		}
		isThis := func(e *index.Episode) bool {
			return !taken[e] && state.URN(e.Last.Target) == urn && (s.Said.ID == "" || s.Said.ID == e.Last.ID)
		}
		if old := lists.Find(copies, isThis); old != nil {
			m.deletesCopy(s, old, r.Base)
			taken[old] = true
		} else if live := m.RecordAt(s.Identity, r.Base); r.Preview && !live.PendingReplacement && (s.Said.ID == "" || s.Said.ID == live.ID) {
			// A resource that leaves the program is deleted so, if something that it needs is replaced delete-first.
			s.Op = state.OpDelete
		}
	}
	if !r.Preview || r.Kind == state.KindRefresh || r.Form == transcript.Events {
		return
	}
	// Every full update deletes all old copies. A table has at most one row for a resource, and the other forms have none.
	for _, old := range copies {
		urn := state.URN(old.Last.Target)
		if !taken[old] && (r.Form != transcript.Table || printed[urn]) {
			said := transcript.Step{Resource: transcript.Resource{URN: string(urn), Type: urn.Type(), Name: urn.Name()}, Op: state.OpDeleteReplaced}
			m.deletesCopy(r.add(m.Holder(urn, r.Base), said), old, r.Base)
		}
	}
	m.addDefaultProviders(r)
}

func (m *Matcher) deletesCopy(s *Step, old *index.Episode, base int) {
	isIt := func(r *state.Resource) bool {
		return r.Delete && r.ID == old.Last.ID && string(r.URN) == old.Last.Target
	}
	s.OldCopy, s.Before = old, history.RecordOf(lists.Find(m.Snapshot(min(base, m.LastBefore(old.Until))).Resources, isIt))
}

// addDefaultProviders adds a step for each default provider that the run's config points elsewhere. Only
// engine events have that step, but --json and the checkout have the config.
func (m *Matcher) addDefaultProviders(r *Run) {
	for _, p := range m.Providers() {
		urn := p.Identity.URN()
		if p.Until != index.Never || !urn.IsDefaultProvider() || slices.ContainsFunc(r.Known, func(s *Step) bool { return s.Identity == p.Identity && !s.Said.Refresh }) {
			continue
		}
		said := transcript.Step{Resource: transcript.Resource{URN: string(urn), Type: urn.Type(), Name: urn.Name()}, Op: state.OpUpdate}
		for _, setting := range m.PlacesOf(m.Record(p.Row)) {
			held := m.Record(p.Row).Side(diff.Inputs)[setting]
			if value, isSet := r.Config[urn.TypeName()+":"+setting]; isSet && isPlain(held) && value != held {
				said.Changes = append(said.Changes, transcript.Change{Path: setting, Kind: transcript.Updated})
			}
		}
		if len(said.Changes) > 0 {
			r.add(p.Identity, said)
		}
	}
}

// joinAliasedReplacements makes one step of a replacement that deletes first and has an alias. The engine
// gives its deletion under the old URN, and the rest under the new one.
func (m *Matcher) joinAliasedReplacements(r *Run) {
	replacements := map[*index.Identity]*Step{}
	for _, s := range r.Known {
		if s.Op == state.OpReplace {
			replacements[s.Identity] = s
		}
	}
	r.Known = lists.Where(r.Known, func(s *Step) bool {
		whole := replacements[s.Identity]
		isPart := s.Op == state.OpDeleteReplaced && whole != nil && whole.Said.URN != s.Said.URN && s.Said.ID == m.RecordAt(s.Identity, r.Base).ID
		if isPart {
			whole.Order = state.DeletesFirst
		}
		return !isPart
	})
}
