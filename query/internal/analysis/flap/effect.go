package flap

import (
	"cmp"
	"slices"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/history"
)

// effectOf returns what most of the updates did about a flip. It goes by those that had no other
// reason to act, since an update for another reason writes every input.
func (f *Finder) effectOf(path string, cause Cause, flips Flips) Effect {
	if cause != Volatile {
		flips = flips.withoutEdits()
	}
	byUpdate := flips.ByUpdate()
	alone := byUpdate.where(func(x Flip) bool {
		// An edit within a list is a reason of its own, beside the list's order.
		isOtherReason := func(edited string) bool { return x.Cosmetic != 0 || !state.Overlap(edited, path) }
		return !slices.ContainsFunc(f.editedBy(x.Event), isOtherReason)
	})
	reruns := byUpdate.where(func(x Flip) bool { return f.IsRerun(x.Ordinal) })
	isSpelling := byUpdate.Count(func(x Flip) bool { return x.Cosmetic != 0 }) == len(byUpdate)
	switch {
	case len(alone) > 0:
		byUpdate = alone
	case isSpelling && len(reruns) > 0: // it always comes with another flap
		return UnknownEffect
	case isSpelling:
		return Harmless
	case len(reruns) > 0:
		byUpdate = reruns
	}
	acted := byUpdate.where(func(x Flip) bool {
		return f.ActedOn(x.Event, path) || cause == Volatile && history.Wrote(x.Event)
	})
	switch {
	case !most(len(acted), len(byUpdate)):
		return Harmless
	case most(acted.Count(func(x Flip) bool { return x.Replaced }), len(acted)):
		return Replaces
	}
	return Updates
}

// editedBy returns the inputs that an event gave a new value. The members of a list count as one,
// since each of thousands may flap and ask.
func (f *Finder) editedBy(e *index.Event) []string {
	paths, known := f.edited[e]
	if !known {
		for _, c := range e.Changes {
			if f.isEdit(e, c) && !c.Removed {
				paths = append(paths, state.WithoutIndexes(c.Path))
			}
		}
		paths = lists.Distinct(paths)
		f.edited[e] = paths
	}
	return paths
}

// sampledFlips is how many of the latest flips are traced, so that a long history costs no more than a short one.
const sampledFlips = 8

// upstreamOf looks at what a changed value was computed from. If it followed a dependency that
// flaps, it is an echo of origin. If it followed one that does not, it was meant, and is no flap.
func (f *Finder) upstreamOf(cause Cause, flips Flips) (origin *Verdict, meant bool) {
	if cause != Volatile && cause != Oscillation {
		return nil, false
	}
	sample := flips.ByUpdate()
	sample = sample[max(len(sample)-sampledFlips, 0):]
	echoes, followed := 0, 0
	for _, x := range sample {
		source := f.sourceOf(x)
		if source == nil {
			continue
		}
		if theirs := lists.Find(f.Of(source), func(other *Verdict) bool { return other.Flips.At(x.Ordinal) }); theirs != nil {
			echoes++
			origin = cmp.Or(theirs.Origin, theirs)
		} else if !x.Clock {
			followed++
		}
	}
	if most(echoes, len(sample)) {
		return origin, false
	}
	return nil, most(followed, len(sample))
}

func (f *Finder) sourceOf(x Flip) *index.Identity {
	compared := f.CompareInput(x.Event, x.Path)
	for _, c := range compared.Changes {
		if source := f.Feeder(compared.With(c), x.Ordinal); source != nil {
			return f.Numbered(source.Identity)
		}
	}
	return nil
}
