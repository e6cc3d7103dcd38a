package query

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
)

// suspicion says how likely a changed input is to have forced a replacement, likeliest first.
type suspicion int

const (
	underReplaceOnChanges suspicion = iota
	plainChange
	plainRemoval
	mayBeDerivedName
	addedDefault
	undoesRefresh
	seenUpdatedInPlace
	mereMetadata
)

// seldomReplaces are names of properties that nearly every provider updates in place.
var seldomReplaces = []string{"tags", "tagsAll", "labels", "annotations", "description"}

func isMetadata(c diff.Change) bool {
	return slices.ContainsFunc(c.Path, func(step any) bool {
		return slices.ContainsFunc(seldomReplaces, func(name string) bool { return step == name })
	})
}

func (t *tracer) suspicionOf(l *link, c diff.Change) suspicion {
	path := c.Path.String()
	switch {
	case l.after != nil && l.after.optionCovers("replaceOnChanges", c.Path):
		return underReplaceOnChanges
	case isMetadata(c):
		return mereMetadata
	case slices.ContainsFunc(t.timeline(l.identity), func(e index.Event) bool {
		return !e.Replaced && !t.isRefresh(e.Ordinal) && e.Has(func(other index.Change) bool {
			return other.Side == diff.Inputs && other.Real() && other.Path == path
		})
	}):
		return seenUpdatedInPlace
	case t.undoesRefresh(l, c):
		return undoesRefresh
	case c.Added() && (c.New == false || c.New == 0.0 || l.after != nil && state.IsDefault(l.after.side(diff.Inputs), c.Path)):
		return addedDefault
	case strings.EqualFold(path, "name") || path == "metadata.name":
		return mayBeDerivedName
	case c.Removed():
		return plainRemoval
	}
	return plainChange
}

// undoesRefresh reports whether a change puts back what an input was before the refresh that last changed it.
func (t *tracer) undoesRefresh(l *link, c diff.Change) bool {
	if l.event == nil { // a preview
		return false
	}
	path := c.Path.String()
	earlier, _ := t.split(l.identity, l.event.Ordinal-1)
	for _, e := range slices.Backward(earlier) {
		for _, last := range e.Changes {
			if last.Side == diff.Inputs && last.Path == path {
				return t.isRefresh(e.Ordinal) && last.Old == diff.Digest(c.New)
			}
		}
	}
	return false
}

// rank orders changes by suspicion. The suspects are those at the front, beside which the rest
// explain nothing; metadata is never among them.
func (t *tracer) rank(l *link, changes []diff.Change) (ranked, suspects []diff.Change) {
	if len(changes) == 0 || len(changes) == 1 && !isMetadata(changes[0]) {
		return changes, changes
	}
	suspicions := make(map[string]suspicion, len(changes))
	for _, c := range changes {
		suspicions[c.Path.String()] = t.suspicionOf(l, c)
	}
	of := func(c diff.Change) suspicion { return suspicions[c.Path.String()] }
	slices.SortStableFunc(changes, func(a, b diff.Change) int { return cmp.Compare(of(a), of(b)) })
	limit := seenUpdatedInPlace
	switch {
	case l.certain:
		return changes, changes
	case of(changes[0]) == underReplaceOnChanges:
		limit = underReplaceOnChanges
	case of(changes[0]) < mayBeDerivedName:
		limit = mayBeDerivedName
	}
	return changes, lists.Where(changes, func(c diff.Change) bool { return of(c) <= limit })
}

// putFirst moves to the front the changes whose new value a dependent's input now holds.
func (l *link) putFirst(fed any) {
	feeds := func(c diff.Change) bool { return holds(fed, c.New) }
	l.changes = append(lists.Where(l.changes, feeds), lists.Where(l.changes, func(c diff.Change) bool { return !feeds(c) })...)
}

// optionCovers reports whether an option that lists paths, such as ignoreChanges, applies to one.
func (r *record) optionCovers(option string, path state.Path) bool {
	patterns, _ := r.Option(option).([]any)
	return slices.ContainsFunc(patterns, func(pattern any) bool {
		text, _ := pattern.(string)
		parsed, err := state.ParsePath(text)
		return err == nil && parsed.Matches(path)
	})
}
