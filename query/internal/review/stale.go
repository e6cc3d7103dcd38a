package review

import (
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/history"
)

// Checkout is the git checkout that the preview's program comes from.
type Checkout interface {
	// Contains reports whether a commit is among the ancestors of what is checked out, or was merged as a copy.
	Contains(commit string) bool
	// Knows reports whether the repository has the commit at all.
	Knows(commit string) bool
	// IsShallow reports whether the clone lacks older history.
	IsShallow() bool
	// Config returns the texts in a stack's config file, or nil if the checkout is not of that project.
	Config(stack state.StackName) map[string]string
}

// weighStaleness finds a step that takes a resource back to how it was before an update that the checkout
// knows nothing of. It takes both the values and git's ancestry: a deliberate revert has the commit, and
// a squash merge has the values.
func (r *reviewer) weighStaleness(s *Step) {
	if r.options.Checkout == nil || s.IsStranger || s.OldCopy != nil {
		return
	}
	for _, ordinal := range r.undoneUpdates(s) {
		commit := r.commitOf(ordinal)
		switch {
		case commit == "" || r.wasSeenSince(ordinal):
			continue
		case r.options.Checkout.IsShallow():
			s.add(Unverified, "this undoes v%s, and a shallow clone cannot tell whether its commit %s is in your checkout; fetch the whole history",
				r.Label(ordinal), words.ShortCommit(commit))
		case r.isCheckoutOfStack():
			s.add(Stale, "this undoes v%s, whose commit %s is not in your checkout", r.Label(ordinal), words.ShortCommit(commit))
		}
		return
	}
}

// undoneUpdates returns the updates whose work on a resource the step takes back, the newest first.
func (r *reviewer) undoneUpdates(s *Step) []int {
	switch last := r.LastEvent(s.Identity, r.Base); {
	case last == nil:
		return nil
	case s.Op == state.OpCreate && last.Deleted() && r.Versions[last.Ordinal].Kind == state.KindUpdate:
		return []int{last.Ordinal}
	case s.Op == state.OpDelete && s.Before.Managed():
		return []int{r.CreatedIn(s.Identity, r.Base)}
	}
	var undone []int
	for _, w := range s.Writes {
		if w.Meaning != Asks && w.Meaning != Unclear || w.Repeats || w.Follows != "" {
			continue
		}
		if set := r.lastSetFrom(s, w); set != index.Never {
			undone = append(undone, set)
		}
	}
	slices.Sort(undone)
	slices.Reverse(undone)
	return undone
}

// lookedBack is how many of an input's earlier values a change is compared with.
const lookedBack = 16

// lastSetFrom returns the last update whose work on an input a change takes back, or index.Never.
func (r *reviewer) lastSetFrom(s *Step, w *Write) int {
	path, upTo := w.Path, r.Base
	if x, ofList := w.Exchange(); ofList {
		path = x.List
	}
	askedAt := func(ordinal int) any { return path.Get(r.Desired(s.Identity, ordinal).Side(diff.Inputs)) }
	next := path.Get(s.After.Side(diff.Inputs))
	planned := editOf(path, askedAt(r.Base), next)
	for range lookedBack {
		set := r.LastAsked(s.Identity, path, upTo)
		if set == nil || set.Created() {
			break
		}
		upTo = set.Ordinal - 1
		isAllBack := history.IsKnown(next) && diff.Equivalent(askedAt(upTo), next)
		if isAllBack || planned.takesBack(editOf(path, askedAt(upTo), askedAt(set.Ordinal))) {
			return set.Ordinal
		}
	}
	return index.Never
}

func (r *reviewer) commitOf(ordinal int) string { return r.Recorded(ordinal).Environment["git.head"] }

// wasSeenSince reports whether the checkout has the commit of an update, or of a later one that kept its
// work. The later one matters where a branch was deployed and then squashed.
func (r *reviewer) wasSeenSince(ordinal int) bool {
	for later := ordinal; later <= r.Base; later++ {
		if (later == ordinal || r.IsFull(later, state.KindUpdate)) && r.options.Checkout.Contains(r.commitOf(later)) {
			return true
		}
	}
	return false
}

// isCheckoutOfStack reports whether the stack has ever been deployed from this repository.
func (r *reviewer) isCheckoutOfStack() bool {
	for ordinal := r.Base; ordinal >= 0; ordinal-- {
		if r.Versions[ordinal].Kind == state.KindUpdate && r.options.Checkout.Knows(r.commitOf(ordinal)) {
			return true
		}
	}
	return false
}
