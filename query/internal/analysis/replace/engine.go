package replace

import (
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/history"
)

// The causes that only the engine's events show.
const (
	Drifted      Cause = "drift"
	ProviderDiff Cause = "provider-diff"
)

// differsSaysEngine applies if the engine names properties whose inputs did not change. Whatever else
// changed is then no cause: the provider compared them with the cloud, or with a value not yet known.
func (q *inquiry) differsSaysEngine() *answer {
	keys := lists.Where(q.keys, func(key string) bool {
		return key != "" && key != "id" && (q.After.Has(diff.Inputs, key) || q.Before.Has(diff.Outputs, key))
	})
	if !q.unexplained() || len(keys) == 0 || q.Before.PendingReplacement {
		return nil
	}
	ties := lists.Where(q.After.PropertyDependencies, func(tie state.PropertyDependency) bool { return slices.Contains(keys, tie.Property) })
	if found := q.followReplaced(ties); found != nil {
		found.namedByEngine, found.changes = true, []diff.Change{}
		return found
	}
	q.link.Keys = keys
	found := &answer{cause: ProviderDiff, namedByEngine: true, changes: []diff.Change{}}
	reading := q.ReadingIn(q.link.Identity, q.event.Ordinal)
	for _, key := range keys {
		for _, c := range reading.OutputChanges(key) {
			undoing := diff.Change{Side: diff.Inputs, Path: c.OldPath, OldPath: c.Path, Old: c.New, New: c.Old}
			found.cause, found.changes = Drifted, append(found.changes, undoing)
		}
	}
	return found
}

// Paths returns the inputs that may have led to the event, likeliest first.
func (l *Link) Paths() []string {
	if len(l.Changes) == 0 {
		return append([]string{}, l.Keys...)
	}
	return history.Paths(l.Changes)
}
