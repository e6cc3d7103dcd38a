package history

import (
	"bytes"
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
)

// Logged returns what the engine said in the run of a version, or nil if no log was read.
func (h *History) Logged(ordinal int) *state.Events {
	if !h.Versions[ordinal].Logged {
		return nil
	}
	return h.Recorded(ordinal).Events
}

// Preview is a run that only planned, in its place in the history.
type Preview struct {
	state.Preview
	// Base is the last version with a state before it.
	Base int
}

// IsFull reports whether the preview reached every resource, so that what it lacks was not there to see.
func (p *Preview) IsFull() bool {
	narrowed := p.Run().Flag("target", "target-replace", "exclude", "exclude-protected")
	return p.Events.Whole && len(p.Events.Errors) == 0 && !narrowed
}

// Run returns what is known of the preview's command and commit.
func (p *Preview) Run() *state.Update { return &state.Update{Kind: p.Kind, Environment: p.Environment} }

// Previews returns those that began from a state of the index, oldest first.
func (h *History) Previews() []*Preview {
	if h.previews != nil {
		return h.previews
	}
	h.previews = []*Preview{}
	next := 0
	for _, p := range h.Reader.Previews() {
		for next < len(h.Versions) && h.endedBefore(next, &p) {
			next++
		}
		if base := h.Previous(next); base != index.Never {
			h.maskErrors(&p.Events, base)
			h.previews = append(h.previews, &Preview{p, base})
		}
	}
	return h.previews
}

func (h *History) endedBefore(ordinal int, p *state.Preview) bool {
	v := &h.Versions[ordinal]
	if v.End != p.Time || p.Launched == 0 || v.Gap != "" {
		return v.End <= p.Time
	}
	return h.Reader.Frame(ordinal).Written().UnixNano() < p.Launched
}

// Reading is one resource as the refresh phase of a run found it.
type Reading struct {
	Step
	Logged *state.RefreshEvent
}

// HasValues is false for a resource that is gone, and for events that the first release stored.
func (r Reading) HasValues() bool { return len(r.Logged.After) > 0 }

// ReadingsIn returns what the refresh phase of an update found changed.
func (h *History) ReadingsIn(ordinal int) []Reading {
	if h.IsPlanned(ordinal) {
		return lists.Map(h.plan.Readings, func(s *Step) Reading { return Reading{Step: *s} })
	}
	if h.Logged(ordinal) == nil {
		return nil
	}
	return h.readings(h.Logged(ordinal), Step{Base: h.Previous(ordinal), Ordinal: ordinal})
}

// ReadingsOf returns what the refresh phase of a preview found changed.
func (h *History) ReadingsOf(p *Preview) []Reading {
	return h.readings(&p.Events, Step{Base: p.Base, Ordinal: p.Base, Preview: p})
}

func (h *History) readings(events *state.Events, run Step) []Reading {
	if known, has := h.read[events]; has || len(events.Refreshed) == 0 {
		return known
	}
	var all []Reading
	run.Peers = map[int]*Record{}
	for i := range events.Refreshed {
		r := Reading{run, &events.Refreshed[i]}
		r.Identity = h.Holder(URN(r.Logged.URN), run.Base)
		if r.Identity == nil {
			continue
		}
		if !h.Holds(r.Identity, r.Base) { // it came in a run whose state is missing
			r.Base = r.Ordinal
		}
		held := h.RecordUpTo(r.Identity, r.Base)
		r.Op, r.Comparison = state.OpUpdate, Comparison{Before: held, After: h.Record(0)}
		if r.HasValues() {
			h.compareReading(&r, held)
			run.Peers[r.Identity.Number] = r.After
		} else if r.Logged.Gone {
			r.Op, run.Peers[r.Identity.Number] = state.OpDelete, nil
		}
		all = append(all, r)
	}
	h.read[events] = all
	return all
}

// compareReading fills in a reading's values. Scheduled previews find the same again and again, so it
// shares what it can with the resource's last one.
func (h *History) compareReading(r *Reading, held *Record) {
	last, logged := h.lastRead[r.Identity.Number], r.Logged
	sameBefore := last.Logged != nil && last.Base == r.Base && bytes.Equal(last.Logged.Before, logged.Before)
	switch {
	case !sameBefore:
		r.Comparison = CompareRecords(held.withSides(logged.Before), held.withSides(logged.After))
	case bytes.Equal(last.Logged.After, logged.After) && len(logged.Masked)+len(last.Logged.Masked) == 0:
		r.Comparison = last.Comparison
	default:
		r.Comparison = CompareRecords(last.Before, held.withSides(logged.After))
	}
	h.unmask(r, held)
	h.lastRead[r.Identity.Number] = *r
}

func (r *Record) withSides(text []byte) *Record {
	sides := state.Decode(text, nil)
	inputs, _ := state.Step(sides, "inputs").(map[string]any)
	outputs, _ := state.Step(sides, "outputs").(map[string]any)
	return r.With(inputs, outputs)
}

// unmask makes real changes of those that the events hide as likely credentials. The checkpoints
// have the old value, and the new one if the run left it in place.
func (h *History) unmask(r *Reading, held *Record) {
	for i := range r.Changes {
		c := &r.Changes[i]
		if c.Side != diff.Outputs || !c.Unknown || !slices.Contains(r.Logged.Masked, c.Path.String()) {
			continue
		}
		c.Unknown, c.Old = false, c.OldPath.Get(held.Side(diff.Outputs))
		if !state.IsSecret(c.New) {
			continue
		}
		c.New = state.Special{Kind: state.HiddenKind}
		if e := h.EventAt(r.Identity, r.Ordinal); r.Preview == nil && e != nil && !Touches(e, diff.Inputs, c.Path.String()) {
			if left := c.Path.Get(h.Record(e.After).Side(diff.Outputs)); !state.IsAbsent(left) && !diff.Equivalent(left, c.Old) {
				c.New = left
			}
		}
	}
}

// ReadingIn returns what the refresh phase of an update found changed of one resource, or nil.
func (h *History) ReadingIn(id *index.Identity, ordinal int) *Reading {
	return ReadingOf(h.ReadingsIn(ordinal), id)
}

// ReadingOf picks the reading of one resource, or returns nil.
func ReadingOf(readings []Reading, id *index.Identity) *Reading {
	if at := slices.IndexFunc(readings, func(r Reading) bool { return r.Identity.Number == id.Number }); at >= 0 {
		return &readings[at]
	}
	return nil
}

// OutputChanges returns how the reading really changed the outputs at, above or below a path.
// A reading that is nil changed none.
func (r *Reading) OutputChanges(path string) []diff.Change {
	if r == nil {
		return nil
	}
	return RealOutputChanges(r.Changes, path)
}

// RealOutputChanges keeps the changes in meaning of the outputs at, above or below a path.
func RealOutputChanges(changes []diff.Change, path string) []diff.Change {
	var kept []diff.Change
	for _, c := range changes {
		if c.Side == diff.Outputs && c.Real() && state.Overlap(c.Path.String(), path) {
			kept = append(kept, c)
		}
	}
	return kept
}

// FoundGone reports whether the events of an update show that its refresh phase found a resource gone.
func (h *History) FoundGone(urn URN, ordinal int) bool {
	events := h.Logged(ordinal)
	return events != nil && slices.ContainsFunc(events.Refreshed, func(r state.RefreshEvent) bool { return r.Gone && URN(r.URN) == urn })
}

// loggedReplacement returns what the engine said of a resource's replacement in a version, if anything.
func (h *History) loggedReplacement(urn URN, ordinal int) state.ReplaceEvent {
	if events := h.Logged(ordinal); events != nil && h.replaced[ordinal] == nil {
		h.replaced[ordinal] = map[URN]state.ReplaceEvent{}
		for _, replacement := range slices.Backward(events.Replacements) { // the first counts
			h.replaced[ordinal][URN(replacement.URN)] = replacement
		}
	}
	return h.replaced[ordinal][urn]
}
