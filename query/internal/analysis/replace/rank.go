package replace

import (
	"cmp"
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/facts"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/query/internal/history"
)

// suspicion says how likely a changed input is to have forced a replacement, likeliest first.
type suspicion int

const (
	underReplaceOnChanges suspicion = iota
	knownToForce
	plainChange
	plainRemoval
	mayBeDerivedName
	addedDefault
	undoesRefresh
	seenUpdatedInPlace
	mereMetadata
)

// ranking orders the changed inputs of one resource.
type ranking struct {
	*history.History
	identity *index.Identity
	record   *history.Record
	// ordinal is the version that makes the changes.
	ordinal int
}

// rank orders changes by suspicion. The suspects are those at the front, beside which the rest
// explain nothing; metadata is never among them.
func (r ranking) rank(changes []diff.Change) (ranked, suspects []diff.Change) {
	if len(changes) == 0 || len(changes) == 1 && !providers.IsMetadata(changes[0].Path) {
		return changes, changes
	}
	suspicions := make(map[string]suspicion, len(changes))
	for _, c := range changes {
		suspicions[c.Path.String()] = r.suspicionOf(c)
	}
	of := func(c diff.Change) suspicion { return suspicions[c.Path.String()] }
	slices.SortStableFunc(changes, func(a, b diff.Change) int { return cmp.Compare(of(a), of(b)) })
	limit := seenUpdatedInPlace
	switch likeliest := of(changes[0]); {
	case likeliest <= knownToForce:
		limit = likeliest
	case likeliest < mayBeDerivedName:
		limit = mayBeDerivedName
	}
	return changes, lists.Where(changes, func(c diff.Change) bool { return of(c) <= limit })
}

func (r ranking) suspicionOf(c diff.Change) suspicion {
	path := c.Path.String()
	switch {
	case r.record.OptionCovers("replaceOnChanges", c.Path):
		return underReplaceOnChanges
	case r.FactsOf(r.record, c.Path).Has(facts.ForcesReplacement) && !r.isHarmlessAddition(c) && !providers.IsNamePath(path):
		return knownToForce
	case providers.IsMetadata(c.Path):
		return mereMetadata
	case r.wasUpdatedInPlace(path):
		return seenUpdatedInPlace
	case r.undoesRefresh(c):
		return undoesRefresh
	case r.isHarmlessAddition(c):
		return addedDefault
	case providers.IsNamePath(path):
		return mayBeDerivedName
	case c.Removed():
		return plainRemoval
	}
	return plainChange
}

// isHarmlessAddition reports whether a new input is a default, or a provider's new setting.
func (r ranking) isHarmlessAddition(c diff.Change) bool {
	if !c.Added() || r.record.OptionCovers("replaceOnChanges", c.Path) {
		return false
	}
	return c.New == false || c.New == 0.0 || r.record.URN.IsProvider() || providers.FilledIn(r.record.Side(diff.Inputs), c.Path)
}

// wasUpdatedInPlace reports whether any update has changed an input and kept the resource.
func (r ranking) wasUpdatedInPlace(path string) bool {
	atPath := func(c index.Change) bool { return c.Side == diff.Inputs && c.Real() && c.Path == path }
	for _, e := range r.Timeline(r.identity) {
		if !e.Replaced && !r.IsRefresh(e.Ordinal) && e.Has(atPath) {
			return true
		}
	}
	return false
}

// undoesRefresh reports whether a change puts back what an input was before the refresh that last changed it.
func (r ranking) undoesRefresh(c diff.Change) bool {
	path := c.Path.String()
	earlier, _ := r.Split(r.identity, r.ordinal-1)
	for _, e := range slices.Backward(earlier) {
		for _, last := range e.Changes {
			if last.Side == diff.Inputs && last.Path == path {
				return r.IsRefresh(e.Ordinal) && last.Old == diff.Digest(c.New)
			}
		}
	}
	return false
}
