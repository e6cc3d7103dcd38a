package flap

import (
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/history"
)

// A trial is an update or a preview whose events say where providers saw a difference.
type trial struct {
	// ordinal is the update's version, or the base of the preview.
	ordinal int
	preview *history.Preview
	events  *state.Events
	steps   map[state.URN]*state.StepEvent
}

func (t *trial) stepOf(id *index.Identity) *state.StepEvent { return t.steps[id.URNAt(t.ordinal)] }

// trials are those of one history.
type trials struct {
	all      []*trial
	updates  map[int]*trial
	previews map[int][]*trial
	// naming has, by resource, those in which its provider named a path.
	naming map[state.URN][]*trial
}

func findTrials(h *history.History) *trials {
	found := &trials{updates: map[int]*trial{}, previews: map[int][]*trial{}, naming: map[state.URN][]*trial{}}
	for ordinal, v := range h.Versions {
		if events := h.Logged(ordinal); events != nil && events.Whole && v.Kind == state.KindUpdate && v.Gap == "" && !v.AfterGap {
			found.updates[ordinal] = found.add(&trial{ordinal: ordinal, events: events})
		}
	}
	for _, p := range h.Previews() {
		if p.Kind == state.KindUpdate {
			found.previews[p.Base] = append(found.previews[p.Base], found.add(&trial{ordinal: p.Base, preview: p, events: &p.Events}))
		}
	}
	return found
}

func (ts *trials) add(t *trial) *trial {
	t.steps = make(map[state.URN]*state.StepEvent, len(t.events.Steps))
	for i := range t.events.Steps {
		step := &t.events.Steps[i]
		urn := state.URN(step.URN)
		if t.steps[urn] = step; isDiff(step) {
			ts.naming[urn] = append(ts.naming[urn], t)
		}
	}
	ts.all = append(ts.all, t)
	return t
}

func isDiff(step *state.StepEvent) bool {
	return step != nil && (step.Op == "update" || step.Op == "replace") && len(step.Paths) > 0 && !step.Failed && !step.Awaited
}

// suspectPaths returns those that a resource's provider named in a run that is not known to have edited it.
func (ts *trials) suspectPaths(h *history.History, id *index.Identity) []string {
	var paths []string
	for _, name := range id.URNs {
		for _, t := range ts.naming[name.Value] {
			if step := t.stepOf(id); isDiff(step) && (t.preview != nil || !editsInput(h, h.EventAt(id, t.ordinal))) {
				paths = append(paths, step.Paths...)
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// editsInput goes by any input, since a provider may name another path than the one that was edited.
func editsInput(h *history.History, e *index.Event) bool {
	return e != nil && (e.Created() || h.HasReadableInput(e))
}

// outcome is what one run says of one path.
type outcome int

const (
	// silent: nothing, as when it did not reach the resource.
	silent outcome = iota
	// hit: the provider saw a difference that nobody had made.
	hit
	// miss: it saw none.
	miss
	// written: an update wrote the resource for a reason.
	written
)

// A sighting is one path of one resource in one run.
type sighting struct {
	outcome outcome
	// event is made up where no checkpoint has one. Its ordinal is, for a preview, the base.
	event   *index.Event
	preview *history.Preview
	// step is nil where the hit is inferred. held is the resource that the provider compared with.
	step *state.StepEvent
	held *history.Record
	// read is set if the run had a refresh phase, and unsure if a secret may have differed.
	read, unsure bool
	// found is the digest of a new value that a refresh had read at the path, or 0.
	found uint64
}

func (s sighting) isUpdate() bool { return s.preview == nil }
func (s sighting) isNamed() bool  { return s.step != nil }

// sightings follows a path through the history. idle are the writes that checkpoints show no reason for.
func (f *Finder) sightings(id *index.Identity, path string, idle Flips) []sighting {
	var all []sighting
	times := map[uint64]int{}
	for ordinal := id.URNs[0].Ordinal; ordinal < len(f.Versions); ordinal++ {
		if !f.Holds(id, ordinal) {
			continue
		}
		if f.Versions[ordinal].Kind == state.KindUpdate {
			s := f.inUpdate(id, path, ordinal, idle)
			all = append(all, s)
			times[s.found]++
		}
		for _, t := range f.trials().previews[ordinal] {
			all = append(all, f.inPreview(id, path, t))
		}
	}
	// An update that undoes someone's edit is no flap, unless the cloud comes back with the same value each time.
	for i, s := range all {
		if s.found != 0 && times[s.found] < minFlips {
			all[i].outcome = written
		}
	}
	return lists.Where(all, func(s sighting) bool { return s.outcome != silent })
}

func (f *Finder) inUpdate(id *index.Identity, path string, ordinal int, idle Flips) sighting {
	e, t := f.EventAt(id, ordinal), f.trials().updates[ordinal]
	s := sighting{event: e, read: f.Versions[ordinal].Refreshing}
	var step *state.StepEvent
	if t != nil {
		step = t.stepOf(id)
	}
	named := isDiff(step) && slices.Contains(step.Paths, path)
	switch {
	case named && !editsInput(f.History, e):
		s.outcome, s.step, s.unsure = hit, step, slices.Contains(step.Unsure, path)
		s.event = orUntouched(e, id, ordinal, f.RowAt(id, ordinal))
		s.held, s.found = f.heldAt(id, path, f.Previous(ordinal), f.ReadingIn(id, ordinal))
	case idle.At(ordinal) && !f.refutes(id, ordinal):
		s.outcome = hit
	case named, t == nil && e != nil && (e.Created() || history.Wrote(e)), step != nil && !isDiff(step):
		s.outcome = written
	case f.IsFull(ordinal, state.KindUpdate):
		s.outcome = miss
	}
	return s
}

func (f *Finder) inPreview(id *index.Identity, path string, t *trial) sighting {
	s, step := sighting{preview: t.preview, read: t.events.Read}, t.stepOf(id)
	if !isDiff(step) || !slices.Contains(step.Paths, path) {
		if t.preview.IsFull() && (step == nil || isDiff(step)) {
			s.outcome = miss
		}
		return s
	}
	held, found := f.heldAt(id, path, t.ordinal, history.ReadingOf(f.ReadingsOf(t.preview), id))
	// Drift shows in every preview too, and so does an edit that awaits its update.
	if found == 0 && (len(step.Asked) == 0 || slices.Contains(step.Asked, path) && f.ranWithout(id, path, t.preview)) {
		s.outcome, s.step, s.held = hit, step, held
		s.event = orUntouched(nil, id, t.ordinal, f.RowAt(id, t.ordinal))
	}
	return s
}

func orUntouched(e *index.Event, id *index.Identity, ordinal int, row uint64) *index.Event {
	if e != nil {
		return e
	}
	return &index.Event{Identity: id.Number, Ordinal: ordinal, Before: row, After: row}
}

// heldAt returns a resource as a run's provider got it, and the digest of its value at a path if a
// refresh since the last update had found that changed.
func (f *Finder) heldAt(id *index.Identity, path string, base int, reading *history.Reading) (held *history.Record, found uint64) {
	held = f.RecordAt(id, base)
	if reading != nil && reading.HasValues() {
		held = reading.After
	}
	// A new order or letter case is a change too, until something shows that the cloud pays no heed to it.
	changed := reading != nil && slices.ContainsFunc(reading.Changes, func(c diff.Change) bool {
		return c.Side == diff.Outputs && !c.Unknown && state.Overlap(c.Path.String(), path) && !f.IsFormatOnly(id, c)
	})
	matters := func(c index.Change) bool {
		return c.Real() || c.Cosmetic&(diff.Order|diff.Case) != 0 && !f.IgnoresFormat(id, c.Path, c.Cosmetic)
	}
	events, _ := f.Split(id, base)
	for i := len(events) - 1; i >= 0 && f.IsRefresh(events[i].Ordinal) && f.CountFull(state.KindUpdate, events[i].Ordinal, base+1) == 0; i-- {
		changed = changed || events[i].ChangedAt(path, matters)
	}
	if changed {
		found = diff.Digest(held.At(diff.Outputs, path)) | 1
	}
	return held, found
}

// ranWithout reports whether the code of a preview was also run as an update, which did not set a path.
func (f *Finder) ranWithout(id *index.Identity, path string, p *history.Preview) bool {
	leaves := func(ordinal int) bool {
		e := f.EventAt(id, ordinal)
		return f.IsFull(ordinal, state.KindUpdate) && (e == nil || !e.ChangedAt(path, func(c index.Change) bool { return c.Side == diff.Inputs }))
	}
	commit, next := p.Run().CleanCommit(), p.Base+1
	for next < len(f.Versions) && f.Versions[next].Kind != state.KindUpdate {
		next++
	}
	if next < len(f.Versions) {
		// Where neither names a commit, an update is taken to run what was previewed before it.
		ran := f.Recorded(next)
		unnamed := p.Environment["git.head"] == "" && ran.Environment["git.head"] == ""
		return leaves(next) && (unnamed || commit != "" && ran.CleanCommit() == commit)
	}
	last := f.LastUpdate(next)
	return commit != "" && last != index.Never && f.Recorded(last).CleanCommit() == commit && leaves(last)
}
