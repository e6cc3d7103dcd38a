package report

import (
	"html/template"
	"slices"

	"github.com/stackhist/hist/cmd/internal/layout"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/query"
)

const (
	// roomForDiffs is how many bytes of a page its diffs may take. The oldest give way.
	roomForDiffs = 6_000_000
	// entriesPerPack is about how many diffs and changes the browser unpacks at a time.
	entriesPerPack = 4000
)

// versionDiff is what one version did. assets/data.js declares the same types.
type versionDiff struct {
	// Resources is by row.
	Resources map[int]cellDiff `json:"resources"`
	OldCopies []oldCopy        `json:"oldCopies,omitempty"`
}

type cellDiff struct {
	Notes   []string `json:"notes,omitempty"`
	Changes []change `json:"changes,omitempty"`
	// Omitted and Bookkeeping count the changes that are left out: as too many, and as the provider's own.
	Omitted     int `json:"omitted,omitempty"`
	Bookkeeping int `json:"bookkeeping,omitempty"`
}

// oldCopy is what a replacement had left to be deleted, and a version no longer has.
type oldCopy struct {
	URN  string `json:"urn"`
	Name string `json:"name"`
	Type string `json:"type"`
	ID   string `json:"id,omitempty"`
	Note string `json:"note,omitempty"`
}

func (t text) diff(d query.ResourceDiff) cellDiff {
	var shown cellDiff
	note := func(applies bool, text string) {
		if applies {
			shown.Notes = append(shown.Notes, t.clean(text))
		}
	}
	note(d.Note != "", d.Note)
	note(d.RenamedFrom != "", "was "+string(d.RenamedFrom))
	note(d.ID != "" && (d.Action == query.Created || d.Action == query.Deleted), "id "+d.ID)
	note(d.Action == query.Touched, "written, with no readable change")
	shown.Changes, shown.Omitted = t.changes(d.Changes, mostChanges)
	shown.Bookkeeping = lists.Count(d.Changes, func(c query.Change) bool { return c.Bookkeeping })
	return shown
}

// actionOf returns the mark for a diff: its action, or a fainter one where that would say too much.
func actionOf(d query.ResourceDiff) query.Action {
	if layout.OnlyBookkeeping(d) {
		return "bookkeeping"
	}
	return d.Action
}

// oldCopiesGone compares two whole states, since an old copy has no events of its own.
func (t text) oldCopiesGone(h *query.History, r *query.Revision, f query.Filter) ([]oldCopy, error) {
	if r.OldCopiesGone == 0 {
		return nil, nil
	}
	d, err := h.Diff("", r.Version, f)
	if err != nil {
		return nil, err
	}
	gone := lists.Where(d.Resources, func(r query.ResourceDiff) bool { return r.OldCopy && r.Action == query.Deleted })
	return lists.Map(gone, func(r query.ResourceDiff) oldCopy {
		return oldCopy{t.clean(string(r.URN)), t.clean(r.URN.Name()), t.typeOf(r.URN), t.clean(r.ID), t.clean(r.Note)}
	}), nil
}

// diffStore packs the diffs of one version after another, and keeps the newest that fit its room.
type diffStore struct {
	room  int
	packs []diffPack
	// waiting are not packed yet. They begin at the column next, and entries counts what they hold.
	waiting       []versionDiff
	next, entries int
}

// diffPack holds the versions from the column First on.
type diffPack struct {
	First int
	Text  template.HTML
}

func (s *diffStore) add(v versionDiff) error {
	s.waiting = append(s.waiting, v)
	s.entries += len(v.OldCopies)
	for _, d := range v.Resources {
		s.entries += 1 + len(d.Changes)
	}
	if s.entries < entriesPerPack {
		return nil
	}
	return s.flush()
}

func (s *diffStore) flush() error {
	if len(s.waiting) == 0 {
		return nil
	}
	packed, err := pack(s.waiting)
	s.packs, s.room = append(s.packs, diffPack{s.next, packed}), s.room-len(packed)
	s.waiting, s.next, s.entries = nil, s.next+len(s.waiting), 0
	for s.room < 0 && len(s.packs) > 1 {
		s.room += len(s.packs[0].Text)
		s.packs = slices.Delete(s.packs, 0, 1)
	}
	return err
}
