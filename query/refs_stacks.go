package query

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
)

// Upstream is the other end of a reference between stacks.
type Upstream struct {
	Stack  string `json:"upstream"`
	Output string `json:"output"`
	// Version is the upstream version that dropped the output, if that stack is indexed.
	Version *string `json:"upstream_version"`
	// Via is the StackReference.
	Via URN `json:"via"`
	// Inputs are those that the output had fed.
	Inputs []Input `json:"inputs"`
}

// Input is one input of one resource.
type Input struct {
	URN  URN    `json:"urn"`
	Path string `json:"path"`
}

// stackRefs finds the outputs that a StackReference lost while they fed an input.
func (h *History) stackRefs() []*Ref {
	var refs []*Ref
	for _, id := range h.reader.Identities() {
		if !strings.Contains(string(id.URN()), state.StackReferenceType) || id.URN().Type() != state.StackReferenceType {
			continue
		}
		for _, e := range h.timeline(id) {
			if !e.Has(func(c index.Change) bool { return c.Removed && c.Side == diff.Outputs }) {
				continue
			}
			before, after := h.record(e.Before), h.record(e.After)
			for _, output := range slices.Sorted(maps.Keys(stackOutputs(before))) {
				if _, kept := stackOutputs(after)[output]; !kept && before.ID == after.ID {
					if ref := h.lostStackOutput(id, &e, output); ref != nil {
						refs = append(refs, ref)
					}
				}
			}
		}
	}
	return refs
}

func stackOutputs(reference *record) map[string]any {
	outputs, _ := reference.side(diff.Outputs)["outputs"].(map[string]any)
	return outputs
}

// reader is an input that held an upstream output.
type reader struct {
	identity *index.Identity
	path     state.Path
	// lost is the version in which it lost the value, or index.Never if no update has reached it.
	lost int
}

func (h *History) lostStackOutput(via *index.Identity, e *index.Event, output string) *Ref {
	before, valid := h.record(e.Before), h.previous(e.Ordinal)
	readers := h.readersOf(before, e, stackOutputs(before)[output])
	if len(readers) == 0 {
		return nil
	}
	name, indexed := h.upstreamOf(before)
	healed := h.healedAt(via, e.Ordinal, output, readers)
	ref := &Ref{
		Kind: "stackReference", Problem: "output missing", Referrers: []URN{}, from: e.Ordinal, until: healed,
		Target:    string(URN("urn:pulumi:s::p::" + state.RootType + "::p-s").InStack(name)),
		LastValid: h.labelOrNil(valid), BrokeAt: h.label(e.Ordinal), HealedAt: h.labelOrNil(healed),
		Upstream: &Upstream{Stack: name.String(), Output: output, Via: via.URNAt(e.Ordinal)},
		Finding:  newFinding("ref", healed == index.Never, Critical, mark(via), output, h.onset(e.Ordinal)),
	}
	ref.cite("last valid", h.describe(valid))
	ref.cite("broken in", h.describeOrigin(e.Ordinal))
	for _, r := range readers {
		urn := r.identity.URNAt(e.Ordinal)
		ref.Inputs = append(ref.Inputs, Input{urn, r.path.String()})
		if !slices.Contains(ref.Referrers, urn) {
			ref.Referrers = append(ref.Referrers, urn)
		}
		fate := "still holds it, and may lose it in the next update"
		if r.lost != index.Never {
			fate = "lost it in " + h.label(r.lost)
		}
		ref.cite("input", fmt.Sprintf("%s of %s %s", r.path, urn.Short(), fate))
	}
	ref.Summary = fmt.Sprintf("stack %s dropped its output %s, which fed %s", name, output, shortNames(ref.Referrers, 2))
	ref.cite("last value", brief(h.show(before, diff.Outputs, state.Path{"outputs", output}, stackOutputs(before)[output])))
	for _, other := range slices.Sorted(maps.Keys(stackOutputs(h.record(e.After)))) {
		if _, had := stackOutputs(before)[other]; !had && diff.Digest(stackOutputs(h.record(e.After))[other]) == diff.Digest(stackOutputs(before)[output]) {
			ref.cite("renamed?", fmt.Sprintf("the output %s came at the same time, with what looks like the same value", other))
		}
	}
	if !ref.Open {
		ref.cite("healed in", h.describeOrigin(healed))
	}
	ref.advise(either(ref.Open, "Export it again upstream, or read another output. requireOutput fails where getOutput gives nothing.", "Nothing is left to do."),
		h.blameCommand(readers[0].identity, readers[0].path.String()))
	if indexed == nil || !h.citeUpstream(ref, *indexed) {
		ref.advise("An index of the upstream stack adds the update, commit and author that dropped the output.", h.ingestCommand(name))
	}
	return ref
}

// ingestCommand returns the command that ingests another stack of this backend.
func (h *History) ingestCommand(name state.StackName) string {
	other := h.options
	if at := slices.Index(other.BackendSelector, "-s"); at >= 0 {
		other.BackendSelector = slices.Delete(slices.Clone(other.BackendSelector), at, at+2)
	}
	return other.Command("ingest", name.String())
}

// readersOf returns the inputs that held a value from a StackReference, and did not move on to
// another of its outputs or to another source.
func (h *History) readersOf(reference *record, loss *index.Event, value any) []reader {
	var readers []reader
	valid := h.previous(loss.Ordinal)
	for _, r := range h.snapshot(valid).Resources {
		for _, dependency := range r.PropertyDependencies {
			if dependency.On != reference.URN || r.Delete {
				continue
			}
			state.Leaves(recordOf(r).side(diff.Inputs)[dependency.Property], state.Path{dependency.Property}, func(path state.Path, leaf any) {
				_, isSwitch := value.(bool)
				fed := isSecret(leaf) && isSecret(value) || isSwitch && leaf == value
				state.Leaves(value, path, func(_ state.Path, part any) { fed = fed || holds(leaf, part) })
				if found := (reader{h.holder(r.URN, valid), path, index.Never}); fed && h.loses(&found, leaf, loss) {
					readers = append(readers, found)
				}
			})
		}
	}
	return readers
}

// loses follows a reader to the first update that reached it after the loss.
func (h *History) loses(r *reader, held any, loss *index.Event) bool {
	for ordinal := loss.Ordinal; ordinal < len(h.versions); ordinal++ {
		row := h.rowAt(r.identity, ordinal)
		now := r.path.Get(h.record(row).side(diff.Inputs))
		switch {
		case row == 0:
			return false
		case !diff.Equivalent(now, held):
			r.lost = ordinal
			via, property := h.reader.Identity(loss.Identity), state.Property(r.path.String())
			fedElsewhere := !state.IsEmpty(now) && !slices.Contains(h.record(row).DependenciesOf(property), via.URNAt(ordinal))
			movedOn := isSecret(now) || fedElsewhere
			remaining := stackOutputs(h.record(h.rowAt(via, ordinal)))
			state.Leaves(remaining, r.path, func(_ state.Path, other any) { movedOn = movedOn || holds(now, other) && !holds(held, other) })
			return !movedOn
		case h.isFull(ordinal, state.KindUpdate):
			return false
		}
	}
	return !isSecret(held) // which secret feeds which cannot be told until one goes
}

// healedAt returns the first version in which each reader has been set again or is gone.
func (h *History) healedAt(via *index.Identity, broke int, output string, readers []reader) int {
	healed := broke
	for _, r := range readers {
		watched, from := r.identity, r.lost
		if r.lost == index.Never {
			watched, from = via, broke
		}
		_, later := h.split(watched, from)
		at := slices.IndexFunc(later, func(e index.Event) bool {
			if watched == via {
				return e.Deleted() || stackOutputs(h.record(e.After))[output] != nil
			}
			return e.Deleted() || !h.isRefresh(e.Ordinal) && touches(&e, diff.Inputs, r.path.String()) &&
				!diff.Equivalent(r.path.Get(h.record(e.Before).side(diff.Inputs)), r.path.Get(h.record(e.After).side(diff.Inputs)))
		})
		if at < 0 {
			return index.Never
		}
		healed = max(healed, later[at].Ordinal)
	}
	return healed
}

// upstreamOf returns the stack that a StackReference names, and its label if it is indexed.
func (h *History) upstreamOf(reference *record) (state.StackName, *index.Stack) {
	text, _ := reference.side(diff.Inputs)["name"].(string)
	parts := strings.Split(cmp.Or(text, reference.URN.Name()), "/")
	name := state.StackName{Project: reference.URN.Stack().Project, Stack: parts[len(parts)-1]}
	if len(parts) == 3 {
		name.Project = parts[1]
	}
	if len(parts) > 1 && h.Stack().Name.Org != "" {
		name.Org = parts[0]
	}
	for _, stack := range h.neighbours() {
		if stack.Name.Stack == name.Stack && (stack.Name.Project == name.Project || stack.Legacy && len(parts) == 1) &&
			(stack.Name.Org == "" || len(parts) == 1 || stack.Name.Org == parts[0]) {
			return stack.Name, &stack
		}
	}
	return name, nil
}

// neighbours returns the other indexed stacks of the same backend.
func (h *History) neighbours() []index.Stack {
	if h.options.Isolated {
		return nil
	}
	stacks, _ := h.dir.Stacks(h.ctx) // without them an answer only says less
	return lists.Where(stacks, func(stack index.Stack) bool {
		return stack.Backend == h.Stack().Backend && stack.ID != h.Stack().ID && !stack.Superseded
	})
}

// visit reads another stack. If that fails, the answer goes without it, and the user is told.
func (h *History) visit(stack index.Stack, look func(*History)) {
	err := Read(h.ctx, h.dir, stack, Options{Reveal: h.options.Reveal, Isolated: true}, func(other *History) error {
		look(other)
		return nil
	})
	if err != nil && h.dir.Notify != nil {
		h.dir.Notify(err.Error())
	}
}

// citeUpstream adds the upstream version that dropped the output, and reports whether there is one.
func (h *History) citeUpstream(ref *Ref, stack index.Stack) bool {
	h.visit(stack, func(upstream *History) {
		var dropped *index.Event
		for _, id := range lists.Where(upstream.reader.Identities(), func(id *index.Identity) bool { return id.URN().Type() == state.RootType }) {
			for _, e := range upstream.timeline(id) {
				if (e.Deleted() || touches(&e, diff.Outputs, state.Path{ref.Output}.String())) && upstream.versions[e.Ordinal].Start <= h.versions[ref.from].End &&
					upstream.record(e.Before).side(diff.Outputs)[ref.Output] != nil && upstream.record(e.After).side(diff.Outputs)[ref.Output] == nil {
					dropped = &e
				}
			}
		}
		if dropped != nil {
			ref.Version = upstream.labelOrNil(dropped.Ordinal)
			ref.cite("dropped in", stack.String()+" "+upstream.describeOrigin(dropped.Ordinal))
		}
	})
	return ref.Version != nil
}
