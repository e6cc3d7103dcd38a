package replace

import (
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/analysis"
	"github.com/stackhist/hist/query/internal/analysis/lost"
	"github.com/stackhist/hist/query/internal/history"
)

// LongestChain bounds the depth of a tree, and the links that a replacement cites. Without it, an
// answer would grow with the square of a chain's length.
const LongestChain = 12

// Cascade is all the replacements of one version that have one root.
type Cascade struct {
	analysis.Head
	Ordinal int
	Root    *Node
	// Members are the resources that were replaced.
	Members []*Link
	// Fed and Lack say more of the root's cause. Either may be nil.
	Fed  *Fed
	Lack *Lack
	// Undated is set if only old copies show the replacements, which may be older than the version.
	Undated bool
	// Upgrades came with the same update, and may diff differently.
	Upgrades []Upgrade
	// Doubtful is set for a preview whose root is only updated. Until it has been, its outputs are
	// unknown, and a preview assumes the worst.
	Doubtful bool
	// Precedents are, for a planned cascade, the earlier versions in which its root changed likewise.
	Precedents []Precedent
	// ThroughKubeconfig is set if a Kubernetes provider took its resources along.
	ThroughKubeconfig bool
}

// Node is a resource in a Cascade's tree.
type Node struct {
	*Link
	// Follows is set where a chain is too long to nest: it follows this sibling, not the node above.
	Follows  state.URN
	Children []*Node

	above *Node
	depth int
}

// Upgrade is a new version of a provider's package or, if Package is empty, of the CLI.
type Upgrade struct{ Package, From, To string }

// Certain reports whether the cause is recorded, and not inferred.
func (c *Cascade) Certain() bool {
	return c.Root.NamedByEngine || c.Root.Cause == Tainted || c.Root.Cause == Triggered
}

func newCascade(h *history.History, ordinal int, members, followers []*Link) *Cascade {
	root := members[0].Root()
	c := &Cascade{
		Head:    analysis.New("cascade", !h.CleanRunSince(ordinal), severityOf(h, root, members), history.FirstURN(root.Identity), h.Onset(ordinal)),
		Ordinal: ordinal, Root: treeOf(slices.Concat(members, followers)), Members: members, Upgrades: upgradesIn(h, ordinal, members),
		Fed: fedFromStack(h, root), Lack: lackOf(h, root), Undated: h.Previous(ordinal) == index.Never,
		ThroughKubeconfig: slices.ContainsFunc(members, func(l *Link) bool {
			return l.Through == ThroughProvider && providers.IsKubernetesProvider(l.Provider.URN())
		}),
	}
	if h.IsPlanned(ordinal) {
		c.Precedents = c.findPrecedents(h)
		c.Doubtful = h.IsPreview(ordinal) && !root.Event.Replaced && !root.Event.Created() && !slices.ContainsFunc(members, followsKnownValue)
	}
	return c
}

// followsKnownValue reports whether a preview shows the new value that replaces a resource.
func followsKnownValue(l *Link) bool {
	return l.Upstream == l.Root() && slices.ContainsFunc(l.Changes, func(c diff.Change) bool {
		return c.Path.Property() == l.Through && !state.IsAbsent(c.New) && history.IsKnown(c.New)
	})
}

// severityOf takes one resource that was replaced for a change of its own input as meant, unless the state only went back.
func severityOf(h *history.History, root *Link, members []*Link) analysis.Severity {
	if root.wasRotated() || len(members) == 1 && root.Cause == ChangedInput && !root.CodeChanged() && !lost.WentBack(h, root.Event) {
		return analysis.Info
	}
	return analysis.Warning
}

// wasRotated reports whether a resource was made again because its time was up, when its provider drops it.
func (l *Link) wasRotated() bool { return l.Cause == Recreated && providers.IsTimer(l.URN.Type()) }

func treeOf(members []*Link) *Node {
	nodes := map[*Link]*Node{}
	var place func(*Link) *Node
	place = func(l *Link) *Node {
		if known := nodes[l]; known != nil {
			return known
		}
		n := &Node{Link: l}
		nodes[l] = n
		if l.Upstream == nil {
			return n
		}
		n.above = place(l.Upstream)
		if n.above.depth == LongestChain {
			n.Follows, n.above = n.above.URN, n.above.above
		}
		n.depth = n.above.depth + 1
		n.above.Children = append(n.above.Children, n)
		return n
	}
	for _, l := range members {
		place(l)
	}
	return nodes[members[0].Root()]
}

func upgradesIn(h *history.History, ordinal int, members []*Link) []Upgrade {
	var upgrades []Upgrade
	add := func(u Upgrade) {
		if u.From != u.To && u.From != "" && u.To != "" {
			upgrades = append(upgrades, u)
		}
	}
	valid := h.Previous(ordinal)
	if valid == index.Never {
		return nil
	}
	if !h.IsPlanned(ordinal) {
		add(Upgrade{From: h.Reader.Frame(valid).Manifest("version"), To: h.Reader.Frame(ordinal).Manifest("version")})
	}
	seen := map[state.ProviderRef]bool{}
	for _, l := range append([]*Link{members[0].Root()}, members...) {
		if !seen[l.Provider] {
			seen[l.Provider] = true
			was := h.PluginVersionAt(h.Record(l.Before).Provider, valid)
			add(Upgrade{l.Provider.URN().TypeName(), was, h.PluginVersionAt(l.Provider, ordinal)})
		}
	}
	return upgrades
}

// Places has each resource of the tree, in the version in which it changed.
func (c *Cascade) Places(h *history.History) []analysis.Place {
	var places []analysis.Place
	var visit func(*Node)
	visit = func(n *Node) {
		at := n.Event.Ordinal
		if n.OnlyDependedOn() {
			at = c.Ordinal
		}
		place := analysis.At(h.Holder(n.URN, at), at)
		place.Origin = n == c.Root && len(n.Children) > 0
		places = append(places, place)
		for _, child := range n.Children {
			visit(child)
		}
	}
	visit(c.Root)
	return places
}

// Includes reports whether a resource is in the cascade's tree.
func (c *Cascade) Includes(urn state.URN) bool {
	var below func(*Node) bool
	below = func(n *Node) bool { return n.URN == urn || slices.ContainsFunc(n.Children, below) }
	return below(c.Root)
}
