package refs

import (
	"maps"
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/analysis"
	"github.com/stackhist/hist/query/internal/history"
)

// Upstream is the other end of a reference between stacks.
type Upstream struct {
	Stack  state.StackName
	Output string
	// Via is the StackReference, and Row its last record that has the output.
	Via state.URN
	Row uint64
	// Readers are the inputs that the output had fed.
	Readers []Reader
	// RenamedTo are the outputs that came at the same time, with the same value.
	RenamedTo []string
	// DroppedIn is the upstream run that dropped the output, if that stack is indexed.
	DroppedIn *history.Run
}

// Reader is an input that held an upstream output.
type Reader struct {
	Identity *index.Identity
	Path     state.Path
	// Lost is the version in which it lost the value, or index.Never if no update has reached it.
	Lost int
}

// BetweenStacks finds the outputs that a StackReference lost while they fed an input.
func BetweenStacks(h *history.History) []*Verdict {
	var found []*Verdict
	for _, via := range h.OfType(state.StackReferenceType) {
		for _, e := range h.Timeline(via) {
			for _, output := range outputsLostIn(h, &e) {
				loss := outputLoss{h, via, &e, output}
				if readers := loss.readers(); len(readers) > 0 {
					found = append(found, loss.verdict(readers))
				}
			}
		}
	}
	return found
}

// outputsLostIn returns the outputs that a StackReference no longer has of the same stack.
func outputsLostIn(h *history.History, e *index.Event) []string {
	if !e.Has(func(c index.Change) bool { return c.Removed && c.Side == diff.Outputs }) {
		return nil
	}
	before, after := h.Record(e.Before), h.Record(e.After)
	var lost []string
	for _, output := range slices.Sorted(maps.Keys(before.StackOutputs())) {
		if _, kept := after.StackOutputs()[output]; !kept && before.ID == after.ID {
			lost = append(lost, output)
		}
	}
	return lost
}

// outputLoss is one output that one event of a StackReference lost.
type outputLoss struct {
	*history.History
	via    *index.Identity
	event  *index.Event
	output string
}

func (l outputLoss) verdict(readers []Reader) *Verdict {
	broke, before := l.event.Ordinal, l.Record(l.event.Before)
	name, indexed := l.Upstream(before)
	healed := l.healedAt(readers)
	v := &Verdict{
		Head: analysis.New("ref", healed == index.Never, analysis.Critical, history.FirstURN(l.via), l.output, l.Onset(broke)),
		Kind: StackReference, Problem: "output missing", From: broke, Until: healed,
		Target: string(state.URN("urn:pulumi:s::p::" + state.RootType + "::p-s").InStack(name)),
		Upstream: &Upstream{
			Stack: name, Output: l.output, Via: l.via.URNAt(broke), Row: l.event.Before, Readers: readers, RenamedTo: l.renamedTo(),
		},
	}
	v.Referrers = lists.Distinct(lists.Map(readers, func(r Reader) state.URN { return r.Identity.URNAt(broke) }))
	if indexed != nil {
		l.Visit(*indexed, func(upstream *history.History) {
			v.Upstream.DroppedIn = droppedIn(upstream, l.output, l.Versions[broke].End)
		})
	}
	return v
}

func (l outputLoss) renamedTo() []string {
	before, after := l.Record(l.event.Before).StackOutputs(), l.Record(l.event.After).StackOutputs()
	var names []string
	for _, other := range slices.Sorted(maps.Keys(after)) {
		if _, had := before[other]; !had && diff.Digest(after[other]) == diff.Digest(before[l.output]) {
			names = append(names, other)
		}
	}
	return names
}

// readers returns the inputs that held the output's value, and did not move on to another of the
// reference's outputs or to another source.
func (l outputLoss) readers() []Reader {
	reference, valid := l.Record(l.event.Before), l.Previous(l.event.Ordinal)
	value := reference.StackOutputs()[l.output]
	var readers []Reader
	for _, r := range l.Reader.Outline(valid).Resources {
		for _, dependency := range r.PropertyDependencies {
			if dependency.On != reference.URN || r.Delete {
				continue
			}
			state.Leaves(l.Record(r.Row).Side(diff.Inputs)[dependency.Property], state.Path{dependency.Property}, func(path state.Path, leaf any) {
				if !Feeds(value, leaf) {
					return
				}
				id := l.Holder(r.URN, valid)
				if lost, loses := l.follow(id, path, leaf); loses {
					readers = append(readers, Reader{id, path, lost})
				}
			})
		}
	}
	return readers
}

// Feeds reports whether an input's leaf may come from an upstream output's value.
func Feeds(value, leaf any) bool {
	if _, isSwitch := value.(bool); isSwitch {
		return leaf == value
	}
	if state.IsSecret(value) {
		return state.IsSecret(leaf)
	}
	return slices.ContainsFunc(state.LeafValues(value), func(part any) bool { return history.Contains(leaf, part) })
}

// follow follows an input to the first update that reached it after the loss. It returns when the
// input lost the value that it held, and whether it did or still may.
func (l outputLoss) follow(id *index.Identity, path state.Path, held any) (lost int, loses bool) {
	for ordinal := l.event.Ordinal; ordinal < len(l.Versions); ordinal++ {
		r := l.RecordAt(id, ordinal)
		switch {
		case r.Row == 0:
			return index.Never, false
		case !diff.Equivalent(path.Get(r.Side(diff.Inputs)), held):
			return ordinal, !l.movedOn(r, path, held, ordinal)
		case l.IsFull(ordinal, state.KindUpdate):
			return index.Never, false
		}
	}
	return index.Never, !state.IsSecret(held) // which secret feeds which cannot be told until one goes
}

// movedOn reports whether an input's new value is from another source or another output.
func (l outputLoss) movedOn(r *history.Record, path state.Path, held any, ordinal int) bool {
	now := path.Get(r.Side(diff.Inputs))
	stillReads := slices.Contains(r.DependenciesOf(state.Property(path.String())), l.via.URNAt(ordinal))
	if state.IsSecret(now) || !state.IsEmpty(now) && !stillReads {
		return true
	}
	remaining := state.LeafValues(l.RecordAt(l.via, ordinal).StackOutputs())
	return slices.ContainsFunc(remaining, func(other any) bool { return history.Gained(diff.Change{Old: held, New: now}, other) })
}

// healedAt returns the first version in which each reader has been set again or is gone.
func (l outputLoss) healedAt(readers []Reader) int {
	healed := l.event.Ordinal
	for _, r := range readers {
		at := l.outputBackAt()
		if r.Lost != index.Never {
			at = l.setAgainAt(r)
		}
		if at == index.Never {
			return index.Never
		}
		healed = max(healed, at)
	}
	return healed
}

func (l outputLoss) outputBackAt() int {
	_, later := l.Split(l.via, l.event.Ordinal)
	for _, e := range later {
		if e.Deleted() || l.Record(e.After).StackOutputs()[l.output] != nil {
			return e.Ordinal
		}
	}
	return index.Never
}

func (l outputLoss) setAgainAt(r Reader) int {
	value := func(row uint64) any { return r.Path.Get(l.Record(row).Side(diff.Inputs)) }
	_, later := l.Split(r.Identity, r.Lost)
	for _, e := range later {
		if e.Deleted() {
			return e.Ordinal
		}
		if !l.IsRefresh(e.Ordinal) && history.Touches(&e, diff.Inputs, r.Path.String()) && !diff.Equivalent(value(e.Before), value(e.After)) {
			return e.Ordinal
		}
	}
	return index.Never
}

// droppedIn returns the last run of a stack, begun by a time, that dropped one of its outputs, or nil.
func droppedIn(upstream *history.History, output string, by int64) *history.Run {
	has := func(row uint64) bool { return upstream.Record(row).Side(diff.Outputs)[output] != nil }
	var dropped *history.Run
	for _, root := range upstream.OfType(state.RootType) {
		for _, e := range upstream.Timeline(root) {
			touched := e.Deleted() || history.Touches(&e, diff.Outputs, state.Path{output}.String())
			if touched && upstream.Versions[e.Ordinal].Start <= by && has(e.Before) && !has(e.After) {
				dropped = new(upstream.Run(e.Ordinal))
			}
		}
	}
	return dropped
}
