package flap

import (
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/query/internal/history"
)

// Flip is one change of one input. In a hidden flap it has no Change.
type Flip struct {
	*index.Event
	*index.Change
	ByRefresh bool
}

// Flips are changes of one input, oldest first.
type Flips []Flip

// Last returns the newest.
func (flips Flips) Last() Flip { return flips[len(flips)-1] }

// At reports whether one of them is of a version.
func (flips Flips) At(ordinal int) bool {
	return slices.ContainsFunc(flips, func(f Flip) bool { return f.Ordinal == ordinal })
}

// Count returns how many pass a test.
func (flips Flips) Count(test func(Flip) bool) int { return lists.Count(flips, test) }

func (flips Flips) where(test func(Flip) bool) Flips { return lists.Where(flips, test) }

// ByRefresh returns those that a refresh made.
func (flips Flips) ByRefresh() Flips { return flips.where(func(f Flip) bool { return f.ByRefresh }) }

// ByUpdate returns those that no refresh made.
func (flips Flips) ByUpdate() Flips { return flips.where(func(f Flip) bool { return !f.ByRefresh }) }

// Clocks counts the values that hold a time from within their run.
func (flips Flips) Clocks() int { return flips.Count(func(f Flip) bool { return f.Clock }) }

// Reruns counts those that came with the clean commit and config of the update before.
func (flips Flips) Reruns(h *history.History) int {
	return flips.Count(func(f Flip) bool { return h.IsRerun(f.Ordinal) })
}

// Returns counts those that bring back an earlier value.
func (flips Flips) Returns() int {
	n, seen := 0, map[uint64]bool{}
	for _, f := range flips {
		seen[f.Old] = true
		if seen[f.New] && f.New != f.Old {
			n++
		}
	}
	return n
}

// withoutEdits drops those that bring a value with a new meaning, as a release does.
func (flips Flips) withoutEdits() Flips {
	seen := map[uint64]bool{}
	return flips.where(func(x Flip) bool {
		seen[x.Old] = true
		return x.Cosmetic != 0 || seen[x.New]
	})
}

// restates reports whether a refresh changed the input while the cloud's value held still.
func (x Flip) restates() bool {
	return x.ByRefresh && !x.ChangedAt(x.Path, func(c index.Change) bool { return c.Side == diff.Outputs && c.Real() })
}

// AreRestatements reports whether most refreshes found nothing new in the cloud, and only gave the
// program's value in the cloud's own form.
func (flips Flips) AreRestatements() bool {
	return most(flips.Count(Flip.restates), len(flips.ByRefresh()))
}

// most reports whether part is more than half of whole.
func most(part, whole int) bool { return 2*part > whole }
