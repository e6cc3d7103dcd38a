package query

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
)

// Replacements are a stack's replacements, one by one and grouped under their causes, newest first.
type Replacements struct {
	Replacements []*Replacement `json:"replacements"`
	Cascades     []*Cascade     `json:"cascades"`
	// Resets are versions in which resources got new ids without being replaced.
	Resets []*Reset `json:"resets"`
}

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
	Finding

	ordinal int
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

	above *Node
	depth int
}

// Why traces replacements to their root causes. With a resource, it keeps the cascades in which
// that resource has a part.
func (h *History) Why(f Filter) (*Replacements, error) {
	s, err := h.scope(f)
	if err != nil {
		return nil, err
	}
	return h.why(s), nil
}

func (h *History) why(s *scope) *Replacements {
	found := &Replacements{Replacements: []*Replacement{}, Cascades: []*Cascade{}, Resets: []*Reset{}}
	for ordinal := s.to; ordinal >= s.from; ordinal-- {
		if h.versions[ordinal].Tally.Replaced == 0 || h.mayBeRecreation(ordinal) {
			continue
		}
		events := h.reader.Events(ordinal)
		replaced := lists.Where(events, func(e index.Event) bool {
			return e.Replaced && !h.reader.Identity(e.Identity).URN().IsDefaultProvider()
		})
		t := &tracer{History: h, links: map[[2]int]*link{}}
		if reset := h.reset(ordinal, events, replaced); reset != nil {
			if slices.ContainsFunc(reset.URNs, func(urn URN) bool { return h.admitsURN(s, urn, ordinal) }) {
				found.Resets = append(found.Resets, reset)
			}
			for i, e := range events {
				if reset.identities[e.Identity] {
					l, _ := t.newLink(&events[i])
					l.cause = Recreated
				}
			}
			replaced = lists.Where(replaced, func(e index.Event) bool { return !reset.identities[e.Identity] })
		}
		var roots []*link
		members := map[*link][]*link{}
		for i := range replaced {
			l := t.trace(&replaced[i])
			if !s.admits(l.identity) && (s.resource == nil || !s.admits(l.root().identity)) {
				continue
			}
			if members[l.root()] == nil {
				roots = append(roots, l.root())
			}
			members[l.root()] = append(members[l.root()], l)
		}
		slices.SortStableFunc(roots, func(a, b *link) int { return len(members[b]) - len(members[a]) })
		for _, root := range roots {
			c := h.cascade(ordinal, root, members[root])
			found.Cascades = append(found.Cascades, c)
			for _, l := range members[root] {
				found.Replacements = append(found.Replacements, h.replacement(l, c))
			}
		}
	}
	return found
}

// longestChain bounds the links that a replacement cites and the depth of a tree, or else the
// answer would grow with the square of a chain's length.
const longestChain = 12

func (h *History) replacement(l *link, c *Cascade) *Replacement {
	r := &Replacement{
		URN: l.after.URN, Version: c.Version, RootURN: l.root().identity.URNAt(c.ordinal), Cause: c.Cause,
		RootPaths: lists.Map(l.root().changes, func(c diff.Change) string { return c.Path.String() }),
		Finding:   newFinding("replacement", c.Open, c.Severity, mark(l.identity), h.onset(c.ordinal)),
	}
	r.Summary, r.Next, r.EchoOf = fmt.Sprintf("%s was replaced in %s", r.URN.Short(), r.Version), c.Next, c.ID
	for ; l.upstream != nil && len(r.Evidence) < longestChain; l = l.upstream {
		r.cite("through", fmt.Sprintf("%s of %s follows %s", l.through, l.after.URN.Short(), l.upstream.after.URN.Short()))
	}
	r.cite("through", when(l.upstream != nil, "more resources, which the cascade lists"))
	r.cite("root", h.phraseRoot(l.root(), false))
	return r
}

func (h *History) cascade(ordinal int, root *link, members []*link) *Cascade {
	open := h.isNews(ordinal)
	c := &Cascade{
		Version: h.label(ordinal), Cause: root.cause, Replaced: len(members), ordinal: ordinal,
		Certain: root.certain || root.cause == Tainted || root.cause == Triggered,
		Finding: newFinding("cascade", open, Info, mark(root.identity), h.onset(ordinal)),
	}
	if open && (len(members) > 1 || root.cause != ChangedInput || root.changes[0].Path[0] == "__provider") {
		c.Severity = Warning
	}
	nodes := map[*link]*Node{}
	var place func(*link) *Node
	place = func(l *link) *Node {
		if nodes[l] == nil {
			nodes[l] = h.node(l, ordinal)
			if l.upstream != nil {
				above := place(l.upstream)
				if above.depth == longestChain {
					nodes[l].Follows, above = above.URN, above.above
				}
				nodes[l].above, nodes[l].depth = above, above.depth+1
				above.Children = append(above.Children, nodes[l])
			}
		}
		return nodes[l]
	}
	for _, l := range members {
		place(l)
	}
	c.Root = nodes[root]

	what := words.Count(len(members), "resource") + " were"
	if len(members) == 1 {
		what = members[0].after.URN.Short() + " was"
	}
	c.Summary = fmt.Sprintf("%s replaced in %s: %s", what, c.Version, h.phraseRoot(root, len(members) == 1 && members[0] == root))
	c.cite("update", h.describe(ordinal))
	c.cite("when", h.doubt(members[0].event))
	c.cite("config", words.List(lists.Map(h.configChanges(ordinal), Change.phrase), 3))
	h.citeCause(c, root)
	for _, l := range members {
		if l.upstream != nil && !l.certain && len(l.changes) > 0 && l.changes[0].Unknown && l.through != "provider" {
			c.cite("inferred", fmt.Sprintf("%s of %s is a secret: the state shows what it depends on, but not that it changed", l.through, l.after.URN.Short()))
			break
		}
	}
	h.citeUpgrades(c, members)
	h.adviseOnCascade(c, root, members)
	return c
}

func (h *History) node(l *link, ordinal int) *Node {
	n := &Node{URN: l.after.URN, Action: Changed, Through: l.through, Changes: h.changes(l.before, l.after, l.changes), Children: []*Node{}}
	switch {
	case l.event.Created(), l.cause == Recreated:
		n.Action = Created
	case l.cause == NewDependency && l.upstream == nil:
		n.Action = ""
	case l.event.Replaced:
		n.Action = Replaced
	}
	if l.event.Ordinal != ordinal && n.Action != "" {
		n.Version = h.label(l.event.Ordinal)
	}
	return n
}

// phraseRoot says what happened at the start of a chain. named is set if the sentence has named the root.
func (h *History) phraseRoot(root *link, named bool) string {
	name := either(named, "it", root.after.URN.Short())
	its := func(what string) string { return either(named, "its "+what, what+" of "+name) }
	changes := root.changes
	if known := lists.Where(changes, diff.Change.Real); len(known) > 0 {
		changes = known
	}
	paths := lists.Map(changes, func(c diff.Change) string { return c.Path.String() })
	if len(paths) > 2 {
		paths = slices.Compact(lists.Map(paths, state.Property))
	}
	switch root.cause {
	case ChangedInput:
		return its(words.List(paths, 2)) + " changed"
	case ChangedSpelling:
		return "only the spelling of " + its(paths[0]) + " changed"
	case PossibleSecret:
		if !slices.ContainsFunc(changes, betweenSecrets) {
			return its(words.List(paths, 2)) + either(isSecret(changes[0].New), " became a secret", " ceased to be a secret") + ", and may have changed"
		}
		return "nothing readable changed, but " + its("secret "+words.List(paths, 2)) + " may have"
	case NewDependency:
		if root.displaced != "" {
			return fmt.Sprintf("%s took the place of %s", name, root.displaced.Short())
		}
		return "a move to " + name
	case Recreated:
		return name + " had been lost, and was created again"
	case Resumed:
		return "an earlier run had deleted " + name + " to replace it, and stopped there"
	case Forced:
		if root.certain {
			return "the run was told to replace " + name
		}
		return "probably forced: the run had --replace, and " + either(named, "its inputs", "the inputs of "+name) + " did not change"
	case Tainted:
		return name + " was tainted"
	case Triggered:
		return its("replacementTrigger") + " changed"
	}
	return either(named, "its inputs", "the inputs of "+name) + " did not change, and the history does not show why"
}

func (h *History) citeCause(c *Cascade, root *link) {
	switch {
	case root.certain:
		c.cite("certain", "the engine's events name this cause")
	case root.cause == ChangedInput && root.changes[0].Path[0] == "__provider":
		c.cite("note", "__provider is a dynamic provider's serialised code: it changes with that code, with what the code captures, and with its libraries")
	case root.cause == ChangedInput && len(root.changes) > 1:
		c.cite(GuessLabel, "checkpoints do not say which changed input did it; the likeliest is first")
	case root.cause == UnknownCause && root.before.External:
		c.cite(GuessLabel, "it had only been read, and is now managed")
	case root.cause == UnknownCause && h.versions[c.ordinal].Refreshing:
		c.cite(GuessLabel, "the run had --refresh, and may have undone a difference that is in no checkpoint")
		for _, d := range disagreements(root.before) {
			c.cite("disagree", fmt.Sprintf("the input and output %s differ in %s", d.OldPath, strings.Join(d.Cosmetic.Names(), " and ")))
		}
	case root.cause == UnknownCause:
		c.cite(GuessLabel, "a taint or --replace that left no trace, or the provider's own decision")
	case root.cause == NewDependency && root.displaced != "" && !root.displaced.IsProvider() && root.event.Created():
		c.cite("note", "to Pulumi a resource with a new name is another resource, unless it has an alias")
	}
	if root.cause != Forced && h.recorded(c.ordinal).Flag("replace", "target-replace") {
		c.cite("also", "the run was told to replace something; the history does not say what")
	}
}

// citeUpgrades names a new CLI or provider version in the same update, which may diff differently.
func (h *History) citeUpgrades(c *Cascade, members []*link) {
	valid := h.previous(c.ordinal)
	var upgrades []string
	if was, is := h.reader.Frame(valid).Manifest("version"), h.reader.Frame(c.ordinal).Manifest("version"); was != is && was != "" && is != "" {
		upgrades = append(upgrades, fmt.Sprintf("Pulumi %s → %s", was, is))
	}
	version := func(ref state.ProviderRef, ordinal int) string {
		if p := h.instanceOf(ref, ordinal); p != nil {
			return pluginVersion(h.record(cmp.Or(h.rowAt(p.identity, ordinal), p.row)))
		}
		return ""
	}
	seen := map[state.ProviderRef]bool{}
	for _, l := range append([]*link{members[0].root()}, members...) {
		if seen[l.after.Provider] {
			continue
		}
		seen[l.after.Provider] = true
		if was, is := version(l.before.Provider, valid), version(l.after.Provider, c.ordinal); was != is && was != "" && is != "" {
			upgrades = append(upgrades, fmt.Sprintf("provider %s %s → %s", packageOf(l.after.Provider.URN()), was, is))
		}
	}
	c.cite("upgraded", words.List(upgrades, 3))
}

func (h *History) adviseOnCascade(c *Cascade, root *link, members []*link) {
	switch {
	case root.cause == PossibleSecret && slices.ContainsFunc(root.changes, betweenSecrets):
		c.advise("With the key, hist can tell which secret changed.", h.command("ingest", "--decrypt"))
	case root.cause == ChangedInput && root.changes[0].Path[0] == "__provider":
		c.advise("Give the dynamic provider a diff method that looks only at its real inputs, and an update method that returns every output.",
			h.blameCommand(root.identity, "__provider"))
	case len(root.changes) > 0 && root.cause != NewDependency:
		c.advise("See every value that it has had.", h.blameCommand(root.identity, root.changes[0].Path.String()))
	default:
		c.advise("See all that the update changed.", h.command("diff", c.Version))
	}
	if slices.ContainsFunc(members, func(l *link) bool {
		return l.through == "provider" && packageOf(l.after.Provider.URN()) == "kubernetes"
	}) {
		c.advise("If the cluster stays the same, set clusterIdentifier on the Kubernetes provider: a new kubeconfig then replaces nothing.", "")
	}
}
