package runs

import (
	"maps"
	"slices"
	"time"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
)

// An event log has no version number. It is known by its times, its counts, and the random ids of
// the providers that it used.

// Seconds by which a log's times may lie outside those of its version.
const (
	// displayLag: the last events are stamped when they are shown, just after the run's end.
	displayLag = 1
	// clockSkew: a server's clock is not the machine's.
	clockSkew = 30
	// savingLag: a run that was killed may have gone on for this long after its log was last saved.
	savingLag = 30
	// disorder bounds how far the versions' own times may be out of order.
	disorder = 3600
)

// Version is what a log is compared with.
type Version struct {
	index.Entry
	kind, result string
	start, end   int64
	counts       map[string]int
	hasWholeLog  bool

	// These come from its state, once that is read.
	read      bool
	written   time.Time
	providers map[string]bool
}

// Matcher reads the versions from the newest back, as far as the runs need.
type Matcher struct {
	Writer *index.Writer
	// OwnClock is set where versions have the times of the machine that ran them.
	OwnClock bool
	versions []*Version // newest first
}

// Fits returns the versions that a run may have made, newest first. For a preview it returns the
// one that it started from.
func (m *Matcher) Fits(run *state.Run) ([]*Version, error) {
	if err := m.reach(run.Start - disorder); err != nil {
		return nil, err
	}
	if run.Preview {
		return m.baseOf(run)
	}
	entries, err := m.entriesOf(run)
	if err != nil || len(entries) > 0 && run.Events.Whole {
		return entries, err
	}
	// Part of a log has no counts to go by, so a killed run may fit the entry just before it too.
	left, err := m.leftBy(run)
	return append(left, entries...), err
}

// entriesOf returns the history entries that fit a run, by the narrowest margin that any does.
func (m *Matcher) entriesOf(run *state.Run) ([]*Version, error) {
	margins := [][2]int64{{0, 0}}
	if run.Events.Whole {
		margins = append(margins, [2]int64{0, displayLag})
	}
	if !m.OwnClock {
		margins = append(margins, [2]int64{clockSkew, clockSkew})
	}
	for _, margin := range margins {
		fits, err := m.ofItsStack(run, lists.Where(m.versions, func(v *Version) bool {
			return v.Described && v.start-margin[0] <= run.Start && run.End <= v.end+margin[1] && v.endedAs(run)
		}))
		fits = slices.DeleteFunc(fits, func(v *Version) bool { return m.isOutside(v, run) })
		if err != nil || len(fits) > 0 {
			return fits, err
		}
	}
	return nil, nil
}

// isOutside reports whether a version's own state was written before a command that hist watched, or
// after it. Both times are exact, where a log and an entry have only seconds.
func (m *Matcher) isOutside(v *Version, run *state.Run) bool {
	if !m.OwnClock || run.Launched == 0 || v.written.IsZero() || m.isCarriedOver(v) {
		return false
	}
	return v.written.UnixNano() < run.Launched || run.Exited != 0 && v.written.UnixNano() > run.Exited
}

// isCarriedOver reports whether a version has the time of the state before it, as after an edit.
// Both must have been read.
func (m *Matcher) isCarriedOver(v *Version) bool {
	previous := m.before(v)
	return previous != nil && previous.written.Equal(v.written)
}

// reach reads the versions back to the first that ended before a time.
func (m *Matcher) reach(since int64) error {
	entries := m.Writer.Entries()
	for n := len(m.versions); n < len(entries); n++ {
		if n > 0 && m.versions[n-1].Described && m.versions[n-1].end < since {
			break
		}
		e := entries[len(entries)-1-n]
		u, err := m.Writer.UpdateOf(e)
		if err != nil {
			return err
		}
		m.versions = append(m.versions, &Version{
			Entry: e, kind: u.Kind, result: u.Result, start: u.Start, end: u.End, counts: u.Counts,
			hasWholeLog: u.Events != nil && u.Events.Whole,
		})
	}
	return nil
}

func (m *Matcher) readState(v *Version) error {
	if v.read || v.Gap != "" {
		return nil
	}
	_, snapshot, err := m.Writer.Load(v.Entry)
	if err != nil {
		return err
	}
	v.read, v.written, v.providers = true, snapshot.Written(), map[string]bool{}
	for _, resource := range snapshot.Resources {
		if state.IsProviderType(resource.Type) {
			v.providers[resource.ID] = true
		}
	}
	return nil
}

// before returns the version before one, or nil.
func (m *Matcher) before(v *Version) *Version {
	if at := slices.Index(m.versions, v) + 1; at < len(m.versions) {
		return m.versions[at]
	}
	return nil
}

// ofItsStack keeps the versions in which, or before which, the state had a provider of the run.
func (m *Matcher) ofItsStack(run *state.Run, versions []*Version) (kept []*Version, err error) {
	for _, v := range versions {
		shared := len(run.Providers) == 0
		for _, near := range []*Version{v, m.before(v)} {
			if near == nil {
				continue
			}
			if err := m.readState(near); err != nil {
				return nil, err
			}
			shared = shared || slices.ContainsFunc(run.Providers, func(id string) bool { return near.providers[id] })
		}
		if shared || v.Gap != "" { // a gap cannot say otherwise
			kept = append(kept, v)
		}
	}
	return kept, nil
}

func (v *Version) endedAs(run *state.Run) bool {
	if v.kind == state.KindImport || run.Result != "" && v.result != "" && run.Result != v.result {
		return false
	}
	counted := func(counts map[string]int) map[string]int {
		counts = maps.Clone(counts)
		maps.DeleteFunc(counts, func(_ string, n int) bool { return n == 0 })
		return counts
	}
	return run.Counts == nil || v.counts == nil || maps.Equal(counted(run.Counts), counted(v.counts))
}

func (v *Version) writtenDuring(run *state.Run) bool {
	from, until := time.Unix(run.Start, 0), time.Unix(run.End+1+displayLag, 0)
	switch {
	case run.Exited != 0:
		from, until = time.Unix(0, run.Launched), time.Unix(0, run.Exited)
	case !run.Events.Whole:
		until = until.Add(savingLag * time.Second)
	}
	return !v.written.Before(from) && !v.written.After(until)
}

// leftBy finds the state of a run that has no history entry: what a killed one left, a backup or
// an export.
func (m *Matcher) leftBy(run *state.Run) ([]*Version, error) {
	var fits []*Version
	for _, v := range m.versions {
		if v.Described || v.Gap != "" {
			continue
		}
		if err := m.readState(v); err != nil {
			return nil, err
		}
		if v.writtenDuring(run) {
			fits = append(fits, v)
		}
	}
	fits, err := m.ofItsStack(run, fits)
	return slices.DeleteFunc(fits, m.isCarriedOver), err
}

// baseOf returns a version beside a preview that shows it to be of this stack.
func (m *Matcher) baseOf(run *state.Run) ([]*Version, error) {
	if len(m.versions) == 0 {
		return nil, nil
	}
	// The first version after the preview, or else the last. ofItsStack adds the one before it.
	next := m.versions[0]
	for _, v := range m.versions {
		if v.end >= run.Start {
			next = v
		}
	}
	return m.ofItsStack(run, []*Version{next})
}

// Annotate gives a version events, unless it has those of a whole log. It reports whether that changed it.
func (m *Matcher) Annotate(v *Version, events state.Events) (changed bool, err error) {
	if v.hasWholeLog {
		return false, nil
	}
	if v.kind == state.KindRefresh {
		events.Refreshed = nil
	}
	v.hasWholeLog = events.Whole
	return m.Writer.Annotate(v.Entry, &events)
}
