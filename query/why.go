package query

import (
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/analysis/replace"
	"github.com/stackhist/hist/query/internal/history"
)

// Replacements are a stack's replacements, one by one and grouped under their causes, newest first.
type Replacements struct {
	Replacements []*Replacement `json:"replacements"`
	Cascades     []*Cascade     `json:"cascades"`
	// Resets are versions in which resources got new ids without being replaced.
	Resets []*Reset `json:"resets"`
}

// RootCause is the kind of thing at the start of a chain of replacements.
type RootCause = replace.Cause

// The root causes.
const (
	// ChangedInput means that an input of the root changed.
	ChangedInput = replace.ChangedInput
	// ChangedSpelling means that inputs changed, but only cosmetically.
	ChangedSpelling = replace.ChangedSpelling
	// PossibleSecret means that nothing readable changed, and that a secret may have.
	PossibleSecret = replace.PossibleSecret
	// NewDependency means that the root took the place of another resource or provider.
	NewDependency = replace.NewDependency
	// Recreated means that the root had been lost, and was created again.
	Recreated = replace.Recreated
	// Resumed means that an earlier run had deleted the root to replace it, and got no further.
	Resumed = replace.Resumed
	// Drifted means that the run's refresh found the property changed outside Pulumi, and only a
	// replacement could put it back.
	Drifted = replace.Drifted
	// ProviderSawDiff means that the engine names a property whose input did not change.
	ProviderSawDiff = replace.ProviderDiff
	Forced          = replace.Forced
	Tainted         = replace.Tainted
	Triggered       = replace.Triggered
	UnknownCause    = replace.UnknownCause
)

// Replacement is a new incarnation of a resource. Its EchoOf is the id of its Cascade.
type Replacement struct {
	URN     URN    `json:"urn"`
	Version string `json:"version"`
	RootURN URN    `json:"root_urn"`
	// RootPaths are the root's inputs that may have begun it, likeliest first.
	RootPaths []string  `json:"root_paths"`
	Cause     RootCause `json:"cause"`
	Finding
}

// Cascade is all the replacements of one version that have one root.
type Cascade struct {
	Version string    `json:"version"`
	Cause   RootCause `json:"cause"`
	// Certain is set where the cause is recorded, and not inferred.
	Certain bool `json:"certain"`
	// Replaced counts the resources that were replaced.
	Replaced int   `json:"replaced"`
	Root     *Node `json:"root"`
	// Upstream is the stack from whose output the root's new value came, if it did.
	Upstream string `json:"upstream,omitempty"`
	Finding
}

// Node is a resource in a Cascade.
type Node struct {
	URN URN `json:"urn"`
	// Action is empty for a resource to which nothing happened but that it was newly depended on.
	Action Action `json:"action,omitempty"`
	// Version is set where that happened in an earlier version than the Cascade's.
	Version string `json:"version,omitempty"`
	// Through is the input or option by which it follows the node above it.
	Through string `json:"through,omitempty"`
	// Follows is set where a chain is too long to nest: it follows this sibling, not the node above.
	Follows  URN      `json:"follows,omitempty"`
	Changes  []Change `json:"changes"`
	Children []*Node  `json:"children"`
}

// Reset is a version in which resources have new ids although the run replaced none: they were
// created again, because the state or the cloud had lost them.
type Reset struct {
	Version string `json:"version"`
	// Whole is set when the state was started anew, providers and all.
	Whole bool  `json:"whole"`
	URNs  []URN `json:"urns"`
	Finding
}

// Why traces replacements to their root causes. With a resource, it keeps the cascades in which
// that resource has a part.
func (h *History) Why(f Filter) (*Replacements, error) {
	s, err := h.scope(f)
	if err != nil {
		return nil, err
	}
	found := replace.Find(h.history, s)
	return &Replacements{lists.Map(found.Replacements, h.replacement), lists.Map(found.Cascades, h.cascade), lists.Map(found.Resets, h.reset)}, nil
}

func (h *History) replacement(r *replace.Replacement) *Replacement {
	root, ordinal := r.Root(), r.Cascade.Ordinal
	return &Replacement{
		URN: r.URN, Version: h.label(ordinal), RootURN: root.Identity.URNAt(ordinal), RootPaths: root.Paths(),
		Cause: root.Cause, Finding: h.finding(r),
	}
}

func (h *History) cascade(c *replace.Cascade) *Cascade {
	var upstream string
	if c.Fed != nil {
		upstream = c.Fed.Stack.String()
	}
	return &Cascade{
		Version: h.label(c.Ordinal), Cause: c.Root.Cause, Certain: c.Certain(), Replaced: len(c.Members),
		Root: h.node(h.history, c.Root, c.Ordinal), Upstream: upstream, Finding: h.finding(c),
	}
}

// node takes the history that has the cascade, which for a preview is not the stack's own.
func (h *History) node(later *history.History, n *replace.Node, ordinal int) *Node {
	node := &Node{URN: n.URN, Action: Changed, Through: h.mask.Text(n.Through), Follows: n.Follows}
	compared := n.Compared(later)
	if later.IsPlanned(n.Event.Ordinal) {
		// Below the root, a change without a value of its own is only an effect.
		shown := lists.Where(compared.Changes, func(c diff.Change) bool {
			return !history.HidesValue(c) && (n.Upstream == nil || !state.IsAbsent(c.New) && history.IsKnown(c.New))
		})
		node.Changes = lists.Map(shown, func(c diff.Change) Change { return h.mask.Printed(compared.With(c), compared.Before, false) })
	} else {
		node.Changes = h.mask.Changes(compared)
	}
	switch {
	case n.OnlyDependedOn():
		node.Action = ""
	case n.Event.Created(), n.Cause == replace.Recreated:
		node.Action = Created
	case n.Event.Replaced:
		node.Action = Replaced
	}
	if later.IsPreview(n.Event.Ordinal) {
		node.Action = map[Action]Action{Replaced: ToReplace, Changed: ToUpdate, Created: ToCreate}[node.Action]
	}
	if n.Event.Ordinal != ordinal && !n.OnlyDependedOn() {
		node.Version = h.label(n.Event.Ordinal)
	}
	node.Children = lists.Map(n.Children, func(child *replace.Node) *Node { return h.node(later, child, ordinal) })
	return node
}

func (h *History) reset(r *replace.Reset) *Reset {
	return &Reset{Version: h.label(r.Ordinal), Whole: r.Whole, URNs: r.URNs, Finding: h.finding(r)}
}

func (r *Replacement) subject() (string, URN) { return r.Version, r.URN }
func (c *Cascade) subject() (string, URN)     { return c.Version, c.Root.URN }
func (r *Reset) subject() (string, URN)       { return r.Version, "" }
