package query

import (
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/query/internal/browse"
	"github.com/stackhist/hist/query/internal/history"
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
	entries, omitted := browse.NewLog(h.history, s).Newest(limit)
	log := &Log{Versions: lists.Map(entries, func(e browse.Entry) LogEntry { return h.logEntry(s, e) }), Omitted: omitted}
	if s.Resource != nil {
		log.URN = s.Resource.URN()
	}
	return log, nil
}

func (h *History) logEntry(s history.Scope, e browse.Entry) LogEntry {
	v := &h.history.Versions[e.Ordinal]
	entry := LogEntry{
		Update: h.words.Update(e.Ordinal), Gap: string(v.Gap), Provisional: v.Provisional, Resources: v.Resources,
		Tally: Tally(e.Tally), Counts: h.history.Recorded(e.Ordinal).Counts, Renames: []Rename{},
		Config: h.mask.Config(h.history.ConfigChanges(e.Ordinal)), OldCopiesGone: len(e.CopiesGone),
	}
	for _, event := range e.Events {
		if event.Renamed {
			id := h.history.Numbered(event.Identity)
			entry.Renames = append(entry.Renames, Rename{id.URNAt(e.Ordinal - 1), id.URNAt(e.Ordinal)})
		}
	}
	switch {
	case s.Resource == nil:
	case len(e.Events) > 0:
		entry.Resource = new(h.resourceDiff(browse.OfEvent(h.history, &e.Events[0])))
	default:
		old := e.CopiesGone[0].Last
		entry.Resource = &ResourceDiff{
			URN: URN(old.Target), ID: old.ID, Action: Deleted, Changes: []Change{}, OldCopy: true, Note: h.words.DoubtOfOldCopy(e.Ordinal),
		}
	}
	return entry
}
