package query

import (
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/query/internal/analysis/refs"
)

// Ref is one episode of a broken reference, or of another fault that makes Pulumi refuse a state.
type Ref struct {
	// Kind is the field that holds the reference (provider, parent, dependency, propertyDependency,
	// deletedWith, replaceWith, extensionRef), or duplicate, malformed or stackReference.
	Kind string `json:"kind"`
	// Target is a URN or, for a provider, its URN, "::" and its id. For an extensionRef it is that key.
	Target    string  `json:"target"`
	Problem   string  `json:"problem"`
	LastValid *string `json:"last_valid"`
	BrokeAt   string  `json:"broke_at"`
	HealedAt  *string `json:"healed_at"`
	// Referrers are the resources that held the reference at BrokeAt.
	Referrers []URN `json:"referrers"`
	// Successors are the providers that could take a missing one's place.
	Successors []string `json:"successors,omitempty"`
	// Upstream is set for a stackReference.
	*Upstream
	Finding
}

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

// Refs lists the broken references: the open ones first, and then the newest.
func (h *History) Refs(f Filter) ([]*Ref, error) {
	s, err := h.scope(f)
	if err != nil {
		return nil, err
	}
	return lists.Map(refs.Find(h.history, s), h.ref), nil
}

func (h *History) ref(v *refs.Verdict) *Ref {
	ref := &Ref{
		Kind: v.Kind, Target: v.Target, Problem: v.Problem, Referrers: listOf(v.Referrers), Finding: h.finding(v),
		LastValid: h.labelOrNil(h.history.Previous(v.From)), BrokeAt: h.label(v.From), HealedAt: h.labelOrNil(v.Until),
	}
	if up := v.Upstream; up != nil {
		ref.Upstream = &Upstream{Stack: up.Stack.String(), Output: up.Output, Via: up.Via}
		for _, r := range up.Readers {
			ref.Inputs = append(ref.Inputs, Input{r.Identity.URNAt(v.From), r.Path.String()})
		}
		if up.DroppedIn != nil {
			ref.Version = &up.DroppedIn.Label
		}
	} else if v.Fault.Loss != nil {
		for _, successor := range v.Fault.Loss.Successors {
			ref.Successors = append(ref.Successors, string(successor.Ref))
		}
	}
	return ref
}

func (r *Ref) subject() (string, URN) { return r.BrokeAt, refs.TargetURN(r.Kind, r.Target) }
