package query

import (
	"slices"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/diff"
)

// Log is a stack's updates, or those that did something to one resource, newest first.
type Log struct {
	// URN is the resource that was asked about, if any.
	URN      URN        `json:"urn,omitempty"`
	Versions []LogEntry `json:"versions"`
	// Omitted counts the older versions that the limit left out.
	Omitted int `json:"omitted"`
}

// LogEntry is one version.
type LogEntry struct {
	Update
	// Gap says why the version's state is not in the index; it is empty if it is.
	Gap string `json:"gap,omitempty"`
	// Provisional is set for a live state that was read while an update held the stack's lock.
	Provisional bool `json:"provisional,omitempty"`
	// Resources is how many the state holds.
	Resources int   `json:"resources"`
	Tally     Tally `json:"tally"`
	// Counts are Pulumi's own, by kind of step, where it recorded them.
	Counts  map[string]int `json:"counts,omitempty"`
	Renames []Rename       `json:"renames"`
	Config  []Change       `json:"config"`
	// OldCopiesGone counts the copies that had awaited deletion, and that this version no longer has.
	OldCopiesGone int `json:"old_copies_gone,omitempty"`
	// Resource is what happened to the resource that was asked about.
	Resource *ResourceDiff `json:"resource,omitempty"`
}

// Tally counts resources by what happened to them. Changed counts real changes, and Respelled
// those that were only cosmetic.
type Tally struct {
	Created   int `json:"created"`
	Changed   int `json:"changed"`
	Respelled int `json:"respelled"`
	Replaced  int `json:"replaced"`
	Deleted   int `json:"deleted"`
	Renamed   int `json:"renamed"`
}

// Rename is a new URN for the same resource.
type Rename struct {
	From URN `json:"from"`
	To   URN `json:"to"`
}

// Log lists the versions. A positive limit keeps only that many of the newest.
func (h *History) Log(f Filter, limit int) (*Log, error) {
	s, err := h.scope(f)
	if err != nil {
		return nil, err
	}
	log := &Log{Versions: []LogEntry{}}
	if s.resource != nil {
		log.URN = s.resource.URN()
	}
	copiesGone := h.oldCopiesByEnd(s)
	for _, v := range slices.Backward(h.versions) {
		if !s.covers(v.Ordinal) {
			continue
		}
		var events []index.Event
		if s.narrowed() || v.Tally.Renamed > 0 {
			events = h.events(s, v.Ordinal)
		}
		switch {
		case s.narrowed() && len(events)+len(copiesGone[v.Ordinal]) == 0:
		case limit > 0 && len(log.Versions) == limit:
			log.Omitted++
		default:
			log.Versions = append(log.Versions, h.logEntry(s, v, events, copiesGone[v.Ordinal]))
		}
	}
	return log, nil
}

// oldCopiesByEnd groups the old copies in a scope by the first version that lacks them.
func (h *History) oldCopiesByEnd(s *scope) map[int][]*index.Episode {
	byEnd := map[int][]*index.Episode{}
	for _, e := range h.unfinishedWork() {
		if e.Kind == index.PendingDelete && h.admitsURN(s, URN(e.First.Target), e.From) {
			byEnd[e.Until] = append(byEnd[e.Until], e)
		}
	}
	return byEnd
}

func (h *History) logEntry(s *scope, v index.Version, events []index.Event, copiesGone []*index.Episode) LogEntry {
	entry := LogEntry{
		Update: h.update(v.Ordinal), Gap: string(v.Gap), Provisional: v.Provisional, Resources: v.Resources,
		Tally: Tally(v.Tally), Counts: h.recorded(v.Ordinal).Counts, Renames: []Rename{}, Config: h.configChanges(v.Ordinal),
		OldCopiesGone: len(copiesGone),
	}
	var tally index.Tally
	for _, e := range events {
		tally.Count(&e)
		if e.Renamed {
			id := h.reader.Identity(e.Identity)
			entry.Renames = append(entry.Renames, Rename{id.URNAt(v.Ordinal - 1), id.URNAt(v.Ordinal)})
		}
	}
	if s.narrowed() {
		entry.Tally = Tally(tally)
	}
	switch {
	case s.resource == nil:
	case len(events) > 0:
		entry.Resource = new(h.describeEvent(&events[0]))
	default:
		old := copiesGone[0].Last
		entry.Resource = &ResourceDiff{
			URN: URN(old.Target), ID: old.ID, Action: Deleted, Changes: []Change{}, OldCopy: true, Note: h.doubtOfOldCopy(v.Ordinal),
		}
	}
	return entry
}

func (h *History) describeEvent(e *index.Event) ResourceDiff {
	before, after := h.record(e.Before), h.record(e.After)
	var changes []diff.Change
	if !e.Created() && !e.Deleted() {
		before, after, changes = h.changesOf(e)
	}
	d := h.resourceDiff(before, after, changes, e.Replaced, e.Renamed)
	d.Note = h.doubt(e)
	return d
}
