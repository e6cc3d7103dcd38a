package derived

import (
	"slices"
	"time"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/identity"
	"github.com/stackhist/hist/internal/state"
)

// event compares two records of a resource, of which one may be nil.
func (s *step) event(before, after *state.Resource) (event Event, happened bool) {
	switch {
	case before == nil:
		return Event{After: after.Row}, true
	case after == nil:
		return Event{Before: before.Row}, true
	}
	if onlyReencrypted(before, after) && !s.newOldCopy[after.URN] {
		return event, false
	}
	refresh := s.version.Kind == state.KindRefresh
	event = Event{
		Before: before.Row, After: after.Row,
		Renamed:  before.URN != after.URN,
		Replaced: identity.Replaced(before, after, s.newOldCopy[after.URN], refresh),
	}
	if before.Stamps != after.Stamps {
		if modified := after.Modified(); modified != "" && modified != before.Modified() {
			event.Modified = true
			event.Early = s.precedesRun(modified)
		}
	}
	happened = event.Renamed || event.Replaced || event.Modified
	if !happened && !diff.MayDiffer(before, after) {
		return event, false
	}

	var oldInputs map[string]any
	for _, found := range diff.Resources(before, after, s.renames) {
		c := Change{
			Side: found.Side, Path: found.Path.String(), Cosmetic: found.Cosmetic, Unknown: found.Unknown,
			Added: found.Added(), Removed: found.Removed(),
		}
		if c.digested() {
			c.Old, c.New = diff.Digest(found.Old), diff.Digest(found.New)
		}
		switch {
		case c.Side == diff.Inputs:
			c.Clock = c.Real() && holdsTime(found.New, s.version.Start, s.version.End)
		case c.Side == diff.Outputs && refresh && c.Real():
			if oldInputs == nil {
				oldInputs = before.Inputs()
			}
			c.Governed = governed(found, oldInputs)
		}
		// Without an event for a value that became a secret, its plain text would stand as the current one.
		happened = happened || !c.Unknown || found.ChangesSecrecy()
		event.Changes = append(event.Changes, c)
	}
	return event, happened
}

// onlyReencrypted is a quick test for the most common difference, which makes no event.
func onlyReencrypted(before, after *state.Resource) bool {
	return before.Body == after.Body && before.Links == after.Links && before.Stamps == after.Stamps &&
		slices.EqualFunc(before.Secrets, after.Secrets, state.Secret.LooksLike)
}

// precedesRun reports whether a time lies between the last state's writing and this run's start.
func (s *step) precedesRun(stamp string) bool {
	at, err := time.Parse(time.RFC3339Nano, stamp)
	if err != nil || at.Unix() >= s.version.Start {
		return false
	}
	written, err := time.Parse(time.RFC3339Nano, s.previous.Manifest("time"))
	return err == nil && at.After(written)
}

// governed reports whether the inputs had asked for what a changed output used to hold.
func governed(c diff.Change, inputs map[string]any) bool {
	if _, isMember := c.OldPath[len(c.OldPath)-1].(int); isMember && state.IsAbsent(c.Old) {
		return !state.IsEmpty(c.OldPath[:len(c.OldPath)-1].Get(inputs))
	}
	asked := c.OldPath.Get(inputs)
	return !state.IsEmpty(asked) && diff.Covers(c.Old, asked)
}

// Count adds an event.
func (t *Tally) Count(e *Event) {
	if e.Renamed {
		t.Renamed++
	}
	switch {
	case e.Created():
		t.Created++
	case e.Deleted():
		t.Deleted++
	case e.Replaced:
		t.Replaced++
	case e.Has(Change.Real):
		t.Changed++
	case e.Has(func(c Change) bool { return c.Cosmetic != 0 }):
		t.Respelled++
	}
}
