package replace

import (
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/history"
)

// What lies beyond the ends of a cascade: the cause of its root, and the updates that follow it.

// Fed is the output of another stack from which a root's changed input came.
type Fed struct {
	Stack  state.StackName
	Output string
	// Run is the one that changed the output, if that stack is indexed.
	Run *history.Run
}

// fedFromStack follows a root's changed inputs through a StackReference, or returns nil.
func fedFromStack(h *history.History, root *Link) *Fed {
	compared := root.Compared(h)
	for _, c := range lists.Head(compared.Changes, LongestChain) {
		if c.Side != diff.Inputs || !slices.ContainsFunc(compared.After.DependenciesOf(c.Path.Property()), isStackReference) {
			continue
		}
		source := h.Feeder(compared.With(c), root.Event.Ordinal)
		if source == nil || source.Created() || h.IsPlanned(source.Ordinal) || !isStackReference(h.Record(source.After).URN) {
			continue
		}
		if output := outputFeeding(h.Compare(source), c); output != "" {
			name, indexed := h.Upstream(h.Record(source.After))
			fed := &Fed{Stack: name, Output: output}
			if indexed != nil {
				h.Visit(*indexed, func(upstream *history.History) {
					fed.Run = upstream.OutputChangedIn(output, h.Versions[source.Ordinal].End)
				})
			}
			return fed
		}
	}
	return nil
}

func isStackReference(urn state.URN) bool { return urn.Type() == state.StackReferenceType }

// outputFeeding returns the changed output of a StackReference whose new value an input took, or "".
func outputFeeding(reference history.Comparison, input diff.Change) string {
	for _, c := range reference.Changes {
		if c.Side != diff.Outputs || len(c.Path) < 2 || c.Path[0] != "outputs" {
			continue
		}
		gained := slices.ContainsFunc(state.LeafValues(c.New), func(value any) bool { return history.Gained(input, value) })
		if gained || c.Real() && state.IsSecret(c.New) && state.IsSecret(input.New) {
			return c.Path[1:].Property()
		}
	}
	return ""
}

// Lack is the inputs of a dynamic provider's resource that its outputs did not have. The provider's
// diff is given the outputs as the old values, so to it those inputs look new.
type Lack struct {
	Keys []string
	// LostIn is the version that took them from the outputs, or index.Never if they were never there.
	LostIn int
}

// lackOf returns what a root lacked, if nothing but its provider's code accounts for its replacement.
func lackOf(h *history.History, root *Link) *Lack {
	before := h.Record(root.Before)
	unexplained := root.Cause == UnknownCause || root.Cause == ProviderDiff || root.CodeChanged() && len(root.Changes) == 1
	if !root.Event.Replaced || !unexplained || !providers.IsDynamic(before.Side(diff.Inputs)) {
		return nil
	}
	lack := &Lack{Keys: providers.InputsNotReturned(before.Side(diff.Inputs), before.Side(diff.Outputs)), LostIn: index.Never}
	if len(lack.Keys) == 0 {
		return nil
	}
	lost := func(c index.Change) bool {
		return c.Side == diff.Outputs && c.Removed && slices.Contains(lack.Keys, c.Path)
	}
	events, _ := h.Split(root.Identity, root.Event.Ordinal-1)
	for _, e := range events {
		if e.Has(lost) {
			lack.LostIn = e.Ordinal
		} else if e.Replaced {
			lack.LostIn = index.Never
		}
	}
	return lack
}

// followers returns the updates of a version that do nothing but take new values from replaced resources.
func (t *tracer) followers(events []index.Event, replaced []*Link) []*Link {
	byURN := map[state.URN]*Link{}
	for _, l := range replaced {
		byURN[l.URN] = l
	}
	var found []*Link
	for i := range events {
		e := &events[i]
		if e.Replaced || !t.HasReadableInput(e) || t.links[keyOf(e)] != nil || t.IsRefresh(e.Ordinal) {
			continue
		}
		if slices.ContainsFunc(t.Record(e.After).Dependencies, func(urn state.URN) bool { return byURN[urn] != nil }) {
			if l := t.follower(e); l != nil && byURN[l.Upstream.URN] != nil {
				found = append(found, l)
			}
		}
	}
	return found
}

func (t *tracer) follower(e *index.Event) *Link {
	l, compared := t.linkOf(e), t.Compare(e)
	for _, c := range compared.Changes {
		if c.Side != diff.Inputs || !c.Real() {
			continue
		}
		source := t.Feeder(compared.With(c), e.Ordinal)
		if source == nil || !source.Replaced || t.links[keyOf(source)] == nil {
			return nil
		}
		l.Changes = append(l.Changes, c)
		if l.Upstream == nil {
			l.Upstream, l.Through = t.links[keyOf(source)], c.Path.Property()
		}
	}
	if l.Upstream == nil {
		return nil
	}
	return l
}
