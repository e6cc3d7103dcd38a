package query

import (
	"context"
	"slices"
	"sort"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/state"
)

// URN is a resource's name in a state. It is a string with the methods Name, Type and Short.
type URN = state.URN

// Options adjust how answers are worded.
type Options struct {
	// Reveal lifts the mask from credentials that nobody marked as secret.
	Reveal bool
	// Selector holds the arguments that select this stack in the commands that findings suggest, and
	// BackendSelector those for the commands that read its backend.
	Selector, BackendSelector []string
	// OtherBackend is the stack's backend, if Pulumi is logged in to another. Pulumi commands then
	// name it, so that they cannot reach a namesake there.
	OtherBackend string
	// FromFiles is set for a history that no backend holds. Commands then name files in its place.
	FromFiles bool
	// Isolated keeps a history from looking into the other stacks of the index.
	Isolated bool
}

// History is one stack's indexed history. It is valid only during the [Read] that made it, and
// only in that goroutine.
type History struct {
	ctx      context.Context
	dir      index.Dir
	reader   *index.Reader
	options  Options
	versions []index.Version

	updates   map[int]*state.Update
	timelines map[int][]index.Event
	flaps     map[int][]*Flap
	namesakes map[string][]*index.Identity
	instances []*instance
	episodes  []*index.Episode
	// lastSnapshot is the state that was loaded last, and lastOrdinal its version.
	lastSnapshot *state.Snapshot
	lastOrdinal  int
	// dependents is filled by everDependents.
	dependents map[int][]*index.Identity
	// lastRecords and lastCompared hold what was decoded last, the latest first.
	lastRecords  [4]*record
	lastCompared []*comparedInputs
}

// Read calls ask with a stack's history. A damaged index ends the call with an error.
func Read(ctx context.Context, dir index.Dir, stack index.Stack, options Options, ask func(*History) error) error {
	return dir.View(ctx, stack, func(reader *index.Reader) error {
		return ask(&History{
			ctx: ctx, dir: dir, reader: reader, options: options, versions: reader.Versions(),
			updates: map[int]*state.Update{}, timelines: map[int][]index.Event{}, flaps: map[int][]*Flap{},
		})
	})
}

// Stack returns the stack's label.
func (h *History) Stack() index.Stack { return h.reader.Stack() }

func (h *History) latest() int { return len(h.versions) - 1 }

func (h *History) label(ordinal int) string { return h.versions[ordinal].Label }

// labelOrNil is for the end of something that may not have ended.
func (h *History) labelOrNil(ordinal int) *string {
	if ordinal == index.Never {
		return nil
	}
	label := h.label(ordinal)
	return &label
}

// previous returns the last version before ordinal that has a state, or index.Never.
func (h *History) previous(ordinal int) int {
	for ordinal--; ordinal >= 0 && h.versions[ordinal].Gap != ""; {
		ordinal--
	}
	return max(ordinal, index.Never)
}

// lastBefore returns the last version with a state before an end, which may be index.Never.
func (h *History) lastBefore(end int) int {
	if end == index.Never {
		return h.previous(len(h.versions))
	}
	return h.previous(end)
}

// lastOf returns the last version with a state in which an episode held.
func (h *History) lastOf(e *index.Episode) int { return h.lastBefore(e.Until) }

func (h *History) recorded(ordinal int) *state.Update {
	if h.updates[ordinal] == nil {
		h.updates[ordinal] = h.reader.Update(ordinal)
	}
	return h.updates[ordinal]
}

// unfinishedWork returns the episodes of work that a run left undone.
func (h *History) unfinishedWork() []*index.Episode {
	if h.episodes == nil {
		h.episodes = h.reader.Unfinished()
	}
	return h.episodes
}

func (h *History) snapshot(ordinal int) *state.Snapshot {
	if h.lastSnapshot == nil || h.lastOrdinal != ordinal {
		h.lastSnapshot, h.lastOrdinal = h.reader.Snapshot(ordinal), ordinal
	}
	return h.lastSnapshot
}

func (h *History) timeline(id *index.Identity) []index.Event {
	events, known := h.timelines[id.Number]
	if !known {
		events = h.reader.Timeline(id)
		h.timelines[id.Number] = events
	}
	return events
}

// split divides a resource's events into those up to a version and those after it.
func (h *History) split(id *index.Identity, ordinal int) (upTo, after []index.Event) {
	events := h.timeline(id)
	at := sort.Search(len(events), func(i int) bool { return events[i].Ordinal > ordinal })
	return events[:at], events[at:]
}

// eventAt returns what a version did to a resource, or nil.
func (h *History) eventAt(id *index.Identity, ordinal int) *index.Event {
	if events, _ := h.split(id, ordinal); len(events) > 0 && events[len(events)-1].Ordinal == ordinal {
		return &events[len(events)-1]
	}
	return nil
}

// rowAt returns the row of a resource's last change up to a version, or 0 if it is not there.
func (h *History) rowAt(id *index.Identity, ordinal int) uint64 {
	if events, _ := h.split(id, ordinal); len(events) > 0 {
		return events[len(events)-1].After
	}
	return 0
}

// holder returns the resource that had a URN at a version, else the last that had it before, else
// the first to have it later, else nil.
func (h *History) holder(urn URN, ordinal int) *index.Identity {
	named := h.reader.Named(urn)
	if len(named) == 0 {
		return nil
	}
	found := named[0]
	for _, id := range named[1:] {
		had := slices.ContainsFunc(id.URNs, func(name index.Since[URN]) bool { return name.Value == urn && name.Ordinal <= ordinal })
		if had && (found.URNAt(ordinal) != urn || h.rowAt(found, ordinal) == 0) {
			found = id
		}
	}
	return found
}

// isRefresh reports whether a version only read the cloud.
func (h *History) isRefresh(ordinal int) bool { return h.versions[ordinal].Kind == state.KindRefresh }

// isFull reports whether a version is a run of the given kind that reached every resource.
func (h *History) isFull(ordinal int, kind string) bool {
	v := &h.versions[ordinal]
	return v.Kind == kind && v.Result == state.Succeeded && !v.Targeted && v.Gap == ""
}

// isNews reports whether no full update or destroy has gone through since a version. A finding
// about something that happened, and does not last, is open for that long.
func (h *History) isNews(ordinal int) bool {
	for later := ordinal + 1; later < len(h.versions); later++ {
		if h.isFull(later, state.KindUpdate) || h.isFull(later, state.KindDestroy) {
			return false
		}
	}
	return true
}
