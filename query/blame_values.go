package query

import (
	"fmt"
	"slices"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/suggest"
)

// listValues fills a Blame with every value that its path has had.
func (b *blamer) listValues(blame *Blame, s *scope, events []index.Event, current *record) error {
	path, err := state.ParsePath(blame.Path)
	if err != nil || len(path) == 0 {
		return fmt.Errorf("%q is not a property path\nwrite it as Pulumi does: tags.owner, rules[0].port or labels[\"app.io/name\"]", blame.Path)
	}
	type step struct {
		event  *index.Event
		after  *record
		change diff.Change
	}
	var steps []step
	// Where a provider acts on a spelling, all changes of it are shown, or the values would make no sense.
	secret, acted, isProperty := map[string]bool{}, map[string]bool{}, false
	for i := len(events) - 1; i >= 0; i-- {
		e := &events[i]
		if e.Deleted() || !e.Created() && !e.Has(func(c index.Change) bool { return path[0] == "*" || state.Property(c.Path) == path[0] }) {
			continue
		}
		_, after, changes := b.changesOf(e)
		for _, c := range changes {
			for _, c := range narrow(c, path) {
				steps = append(steps, step{e, after, c})
				acted[c.Path.String()] = acted[c.Path.String()] || c.Cosmetic != 0 && !e.Created() && b.actedOn(e, c.Path.String())
				isProperty = isProperty || c.Side != diff.Options
				// A value that was ever a secret is masked in the versions where it was none.
				secret[c.Path.String()] = secret[c.Path.String()] || isSecret(c.New)
			}
		}
	}
	if len(steps) == 0 {
		return fmt.Errorf("%s has never had a property %s\n%s", blame.URN.Short(), blame.Path,
			suggest.Hint(blame.Path, pathsOf(current)))
	}
	for _, step := range steps {
		c, e := step.change, step.event
		p := b.property(e, c.Side, c.Path)
		switch {
		case !s.covers(e.Ordinal), isProperty && c.Side == diff.Options, c.Unknown && !b.hidesCause(e):
			continue
		case c.Unknown:
			p.Note = "a secret that probably changed: the update wrote the resource with no other change"
		case c.Cosmetic != 0 && !e.Created() && !b.all && !acted[p.Path]:
			if c.Side == diff.Inputs || !touches(e, diff.Inputs, p.Path) {
				blame.Skipped++
			}
			continue
		}
		p.Value = b.masked(c.New, secret[p.Path] || step.after.holdsCredential(c.Side, c.Path))
		p.Removed, p.Cosmetic = p.Value.IsZero(), c.Cosmetic.Names()
		p.EchoesInput = c.Side == diff.Outputs && touchesOrCreates(e, p.Path) &&
			diff.Digest(c.Path.Get(step.after.side(diff.Inputs))) == diff.Digest(c.New)
		blame.Properties = append(blame.Properties, p)
	}
	return nil
}

func touchesOrCreates(e *index.Event, path string) bool {
	return e.Created() || touches(e, diff.Inputs, path)
}

// narrow returns the parts of a change that lie at or below a path.
func narrow(c diff.Change, path state.Path) []diff.Change {
	if path.Matches(c.Path) {
		return []diff.Change{c}
	}
	if len(c.Path) >= len(path) || !path[:len(c.Path)].Matches(c.Path) {
		return nil
	}
	// The change is of a whole list or member, and the path leads into it.
	steps := []any{path[len(c.Path)]}
	if steps[0] == "*" {
		steps = stepsInto(c.New, c.Old)
	}
	var parts []diff.Change
	for _, step := range steps {
		part := c
		part.Path, part.OldPath = c.Path.Child(step), c.OldPath.Child(step)
		if part.Old, part.New = state.Step(c.Old, step), state.Step(c.New, step); diff.Digest(part.Old) != diff.Digest(part.New) {
			parts = append(parts, narrow(part, path)...)
		}
	}
	return parts
}

// stepsInto returns the first step of each path in the values, once.
func stepsInto(values ...any) []any {
	var steps []any
	seen := map[any]bool{}
	for _, value := range values {
		state.Leaves(value, state.Path{""}, func(path state.Path, _ any) {
			if len(path) > 1 && !seen[path[1]] {
				seen[path[1]], steps = true, append(steps, path[1])
			}
		})
	}
	return steps
}

// pathsOf returns every path into a record's properties, sorted.
func pathsOf(r *record) []string {
	var paths []string
	for _, side := range []diff.Side{diff.Inputs, diff.Outputs} {
		state.Leaves(r.side(side), nil, func(path state.Path, _ any) {
			for end := range path {
				paths = append(paths, path[:end+1].String())
			}
		})
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// Paths returns every path into the last known properties of a resource.
func (h *History) Paths(resource string) ([]string, error) {
	id, err := h.resource(resource, h.latest())
	if err != nil {
		return nil, err
	}
	return pathsOf(h.lastRecord(id)), nil
}

// lastRecord returns a resource as it is now or, if it is gone, as it was last.
func (h *History) lastRecord(id *index.Identity) *record {
	events := h.timeline(id)
	last := events[len(events)-1]
	if last.Deleted() {
		return h.record(last.Before)
	}
	return h.record(last.After)
}
