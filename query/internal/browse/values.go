package browse

import (
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/document"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/history"
)

// Setting is one change at or below a path.
type Setting struct {
	history.Change
	Event *index.Event
	// EverSecret is set if the place has held a secret in any version.
	EverSecret bool
}

// EchoesInput reports whether this is an output that only took the input's new value.
func (s Setting) EchoesInput() bool {
	inputChanged := s.Event.Created() || history.Touches(s.Event, diff.Inputs, s.Path.String())
	return s.Side == diff.Outputs && inputChanged && diff.Digest(s.Path.Get(s.After.Side(diff.Inputs))) == diff.Digest(s.New)
}

// Values is the history of one path of one resource.
type Values struct {
	// Path is the one that was asked for or, if that leads into a string or a secret, that value's.
	Path state.Path
	// Settings are newest first.
	Settings []Setting
	// Skipped counts the cosmetic changes that are left out.
	Skipped int
}

// ValuesOf lists every value that a path has had in the scope's resource. It returns nil if there
// has never been such a path.
func ValuesOf(h *history.History, s history.Scope, path state.Path) *Values {
	events, _ := h.Split(s.Resource, s.To)
	settings := settingsOf(h, events, path)
	if len(settings) == 0 {
		path, settings = settingsAround(h, events, path)
	}
	if len(settings) == 0 {
		return nil
	}
	// Where a provider acts on a spelling, all changes of it are shown, or the values would make no sense.
	secret, acted, isProperty := map[string]bool{}, map[string]bool{}, false
	for _, set := range settings {
		at := set.Path.String()
		acted[at] = acted[at] || set.isRespelling() && h.ActedOn(set.Event, at)
		secret[at] = secret[at] || state.IsSecret(set.New)
		isProperty = isProperty || set.Side != diff.Options
	}
	values := &Values{Path: path}
	for _, set := range settings {
		switch at := set.Path.String(); {
		case !s.Covers(set.Event.Ordinal), isProperty && set.Side == diff.Options, set.Unknown && !h.HidesCause(set.Event):
		case set.isRespelling() && !s.All && !acted[at]:
			if set.Side == diff.Inputs || !history.Touches(set.Event, diff.Inputs, at) {
				values.Skipped++
			}
		default:
			set.EverSecret = secret[at]
			values.Settings = append(values.Settings, set)
		}
	}
	return values
}

// HasValues reports whether ValuesOf would find a path in a resource's whole history. It looks no
// further than it must.
func HasValues(h *history.History, id *index.Identity, path state.Path) bool {
	if h.EverChanged(id, path.String()) {
		return true
	}
	events := h.Timeline(id)
	for i := range events {
		if len(settingsOf(h, events[i:i+1], path)) > 0 {
			return true
		}
	}
	_, around := settingsAround(h, events, path)
	return len(around) > 0
}

// isOfMembers reports whether the setting lies in the members that a path names, wherever they stood then.
func (s Setting) isOfMembers(h *history.History, path state.Path) bool {
	r, at := s.After, s.Path
	if state.IsAbsent(s.New) {
		r, at = s.Before, s.OldPath
	}
	for i, step := range path {
		name, isMember := step.(state.Member)
		if isMember && (i >= len(at) || diff.NameOf(at[:i+1].Get(r.Side(s.Side)), h.FactsOf(r, at[:i]).ListKey()) != string(name)) {
			return false
		}
	}
	return true
}

func (s Setting) isRespelling() bool { return s.Cosmetic != 0 && !s.Event.Created() }

func settingsOf(h *history.History, events []index.Event, path state.Path) []Setting {
	mayBeWithin := func(c index.Change) bool { return path[0] == "*" || state.Property(c.Path) == path[0] }
	anyMember, lastMember := slices.Clone(path), -1
	for i, step := range path {
		if _, isMember := step.(state.Member); isMember {
			anyMember[i], lastMember = "*", i
		}
	}
	var settings []Setting
	for i := range slices.Backward(events) {
		e := &events[i]
		if e.Deleted() || !e.Created() && !e.Has(mayBeWithin) {
			continue
		}
		compared := h.Compare(e)
		for _, whole := range compared.Changes {
			if whole.Cosmetic == diff.Order && len(whole.Path) <= lastMember { // a named member that only moves is the same
				continue
			}
			for _, c := range narrow(whole, anyMember) {
				if set := (Setting{Change: compared.With(c), Event: e}); set.isOfMembers(h, path) {
					settings = append(settings, set)
				}
			}
		}
	}
	return settings
}

// settingsAround returns the history of the secret or document into which a path leads. Of a
// document it keeps the changes that reach the path.
func settingsAround(h *history.History, events []index.Event, path state.Path) (state.Path, []Setting) {
	for end := len(path) - 1; end > 0; end-- {
		var reaching []Setting
		for _, set := range settingsOf(h, events, path[:end]) {
			if len(set.Path) == end && (state.IsSecret(set.New) || set.reaches(path[end:])) {
				reaching = append(reaching, set)
			}
		}
		if len(reaching) > 0 {
			return path[:end], reaching
		}
	}
	return nil, nil
}

// reaches reports whether a setting changed what a string's document has at a path.
func (s Setting) reaches(inner state.Path) bool {
	at := func(value any) any {
		text, _ := value.(string)
		tree, _ := document.Open(text)
		return inner.Get(tree)
	}
	return diff.Digest(at(s.Old)) != diff.Digest(at(s.New))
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
	steps := state.Path{path[len(c.Path)]}
	if steps[0] == "*" {
		steps = lists.Distinct(slices.Concat(stepsInto(c.New), stepsInto(c.Old)))
	}
	var parts []diff.Change
	for _, step := range steps {
		part := c
		part.Path, part.OldPath = c.Path.Child(step), c.OldPath.Child(step)
		part.Old, part.New = state.Step(c.Old, step), state.Step(c.New, step)
		if diff.Digest(part.Old) != diff.Digest(part.New) {
			parts = append(parts, narrow(part, path)...)
		}
	}
	return parts
}

// stepsInto returns the first step of the path to each leaf in a value.
func stepsInto(value any) state.Path {
	var steps state.Path
	state.Leaves(value, state.Path{""}, func(path state.Path, _ any) {
		if len(path) > 1 {
			steps = append(steps, path[1])
		}
	})
	return steps
}
