package flap

import (
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/history"
)

// A difference is how the cloud's value of an input can differ from the program's. The likeliest to
// make a provider act come first.
type difference int

const (
	otherSpelling difference = iota
	otherValue
	addedToUsersMap
	addedDefault
	noDifference
)

// mostSuspects is how many differences of one kind can be named before that is mere guessing.
const mostSuspects = 3

// lastingDifferences returns where a resource's outputs differ from its inputs in two of its
// records alike. It keeps those of the likeliest kind.
func lastingDifferences(earlier, now *history.Record) []diff.Change {
	byKind := map[difference][]diff.Change{}
	for _, c := range diff.Properties(diff.Inputs, now.Side(diff.Inputs), now.Side(diff.Outputs)) {
		if kind := differenceOf(now, c); diff.Equivalent(c.Path.Get(earlier.Side(diff.Outputs)), c.New) {
			byKind[kind] = append(byKind[kind], c)
		}
	}
	for kind := range noDifference {
		if found := byKind[kind]; len(found) > mostSuspects && kind != otherSpelling {
			return nil
		} else if len(found) > 0 {
			return found
		}
	}
	return nil
}

func differenceOf(r *history.Record, c diff.Change) difference {
	x, ofList := c.Exchange()
	switch {
	case c.Cosmetic&history.ActionableSpellings != 0:
		return otherSpelling
	case !c.Real(), c.Removed(), state.IsSecret(c.Old), state.IsSecret(c.New), state.IsEmpty(c.New):
		return noDifference // a provider does not return all that it is given
	case providers.IsBookkeeping(r.Type, c.Path.String()), providers.IsDigest(c.New) && !providers.IsDigest(c.Old):
		return noDifference
	case !c.Added() || ofList && len(x.List) < len(c.Path): // or one more member of a list that the program gives
		return otherValue
	case len(c.Path) == 1: // an output of its own
		return noDifference
	case providers.InUsersMap(c.Path):
		return addedToUsersMap
	}
	return addedDefault
}

func causeOfDifference(c diff.Change) Cause {
	inside, _ := diff.Inside(c.Old, c.New)
	onlyAdds := len(inside) > 0 && !slices.ContainsFunc(inside, func(inner diff.Change) bool { return inner.Real() && !inner.Added() })
	switch {
	case c.Cosmetic&diff.Order != 0:
		return Reorder
	case c.Cosmetic&(diff.JSONFormat|diff.YAMLFormat) != 0:
		return JSONFormat
	case c.Added() || c.Real() && onlyAdds:
		return DefaultInjection
	}
	return Oscillation
}

// innerPath returns the place within a document that a change is most about, or "".
func innerPath(c diff.Change) string {
	inside, _ := diff.Inside(c.Old, c.New)
	inside = lists.Prefer(inside, func(inner diff.Change) bool { return inner.Cosmetic&diff.Order != 0 || inner.Real() })
	if inside = lists.Prefer(inside, diff.Change.Real); len(inside) > 0 {
		return inside[0].Path.String()
	}
	return ""
}
