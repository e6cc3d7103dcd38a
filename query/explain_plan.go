package query

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/internal/words"
)

// The actions of a Node that a preview predicts.
const (
	ToReplace Action = "to replace"
	ToUpdate  Action = "to update"
	ToCreate  Action = "to create"
)

// planNode is a step among the steps that lead to it and follow from it.
type planNode struct {
	*textStep
	above   *planNode
	through string
	below   []*planNode
}

func (n *planNode) root() *planNode {
	for n.above != nil {
		n = n.above
	}
	return n
}

// members appends the node and all below it, those above first.
func (n *planNode) members(list []*planNode) []*planNode {
	list = append(list, n)
	for _, child := range n.below {
		list = child.members(list)
	}
	return list
}

func (n *planNode) isReplaced() bool { return n.Op == transcript.OpReplace }

// explainPlan puts a run's replacements under their root causes, along the providers and
// dependencies that the state records, and tells of the remaining changes.
func (x *explainer) explainPlan(r *textRun) {
	var nodes []*planNode
	byURN := map[URN]*planNode{}
	for _, s := range r.effective() {
		if !s.Refresh && (s.Op == transcript.OpUpdate || s.Op == transcript.OpReplace || s.Op == transcript.OpCreate) {
			nodes = append(nodes, &planNode{textStep: s})
			byURN[cmp.Or(s.before.URN, s.urn)] = nodes[len(nodes)-1]
		}
	}
	for _, n := range nodes {
		if n.above, n.through = upstreamOf(n, byURN); n.above != nil {
			n.above.below = append(n.above.below, n)
		}
	}
	recorded := x.explainCascades(r)
	for _, root := range lists.Where(nodes, func(n *planNode) bool { return n.above == nil }) {
		members := root.members(nil)
		if replaced := lists.Where(members, (*planNode).isReplaced); len(replaced) > 0 && !recorded {
			x.tellReplacements(r, root, replaced)
			continue
		}
		for _, n := range lists.Where(members, func(n *planNode) bool { return n.Op == transcript.OpUpdate }) {
			for _, d := range lists.Where(n.differences, func(d *difference) bool { return d.topic == AboutChange }) {
				var follows *textStep
				if n.above != nil && n.through == state.Property(d.path) {
					follows = n.above.textStep
				}
				x.tellChange(r, d, follows)
			}
			if len(n.Changes) == 0 {
				x.tellBareUpdate(r, n.textStep)
			}
		}
	}
}

// upstreamOf returns the step that a step follows from, and the input or option that ties them.
func upstreamOf(n *planNode, steps map[URN]*planNode) (*planNode, string) {
	find := func(urns []URN, fits func(*planNode) bool) *planNode {
		for _, urn := range urns {
			if other := steps[urn]; other != nil && other.root() != n && fits(other) {
				return other
			}
		}
		return nil
	}
	isNew := func(other *planNode) bool { return other.Op != transcript.OpUpdate }
	if provider := find([]URN{n.before.Provider.URN()}, isNew); provider != nil && n.isReplaced() {
		return provider, "provider"
	}
	changes := lists.Where(n.differences, func(d *difference) bool {
		return d.topic == AboutChange || d.topic == AboutFlap && d.flaps[0].EchoOf != ""
	})
	// Where the engine names what forces a replacement, other changes are beside the point.
	if forcing := lists.Where(changes, func(d *difference) bool { return d.first().Replace }); len(forcing) > 0 {
		changes = forcing
	}
	for _, sure := range []bool{true, false} {
		for _, d := range changes {
			c, property := d.first(), state.Property(d.path)
			dependencies := n.before.DependenciesOf(property)
			if len(n.before.PropertyDependencies) == 0 { // early releases recorded them only per resource
				dependencies = n.before.Dependencies
			}
			if other := find(dependencies, func(other *planNode) bool {
				if c.New.Kind == transcript.Shown {
					return feedsValue(other, c, isNew(other))
				}
				return isNew(other) || !sure
			}); other != nil {
				return other, property
			}
		}
	}
	if n.isReplaced() && len(n.differences) == 0 {
		if other := find(n.before.ReplaceWith, isNew); other != nil {
			return other, "replaceWith"
		}
		if other := find([]URN{n.before.DeletedWith}, isNew); other != nil {
			return other, "deletedWith"
		}
		for _, tie := range n.before.PropertyDependencies { // one that is deleted first takes its dependents along
			if other := find([]URN{tie.On}, isNew); other != nil {
				return other, tie.Property
			}
		}
	}
	return nil, ""
}

// feedsValue reports whether a value that the text shows comes from a dependency's step.
func feedsValue(source *planNode, c transcript.Change, isNew bool) bool {
	return isNew && holds(c.Old.Text, source.before.ID) || slices.ContainsFunc(source.Changes, func(theirs transcript.Change) bool {
		return theirs.New.Kind == transcript.Shown && holds(c.New.Text, theirs.New.Text) && !holds(c.Old.Text, theirs.New.Text)
	})
}

// explainCascades tells of the replacements of a run that is in the history, and reports whether it did.
func (x *explainer) explainCascades(r *textRun) bool {
	cascades := lists.Where(x.diagnosis.Cascades, func(c *Cascade) bool { return c.ordinal == r.ordinal })
	for _, c := range cascades {
		var path string
		if len(c.Root.Changes) > 0 {
			path = c.Root.Changes[0].Path
		}
		e := x.add(AboutReplacement, c.Root.URN, path, false, Warning)
		e.Summary, e.Tree, e.size = c.Summary, c.Root, c.Replaced
		e.cite("match", x.phraseFit(r))
		e.retell(c)
	}
	return len(cascades) > 0
}

var generatedSuffix = regexp.MustCompile(`^(.+?)-?[0-9a-f]{7,8}$`)

// isRegenerated reports whether a change only gives a new random suffix to a name made from the logical one.
func isRegenerated(s *textStep, c transcript.Change) bool {
	old, _ := s.before.at(diff.Inputs, c.Path).(string)
	was, is := generatedSuffix.FindStringSubmatch(old), generatedSuffix.FindStringSubmatch(c.New.Text)
	return was != nil && strings.EqualFold(was[1], s.urn.Name()) && (c.New.Kind != transcript.Shown || is != nil && is[1] == was[1])
}

// causesOf returns the differences that may have begun a chain, likeliest first, and the names
// that were only made up anew.
func (x *explainer) causesOf(s *textStep) (causes, generated []*difference) {
	byPath := map[string]*difference{}
	var changes []diff.Change
	forcing := slices.ContainsFunc(s.differences, func(d *difference) bool { return len(d.made) > 0 && d.made[0].Replace })
	for _, d := range s.differences {
		switch {
		case len(d.made) == 0:
		case s.Op == transcript.OpReplace && isRegenerated(s, d.made[0]) && (len(s.differences) > 1 || d.made[0].New.Kind == transcript.Shown):
			generated = append(generated, d)
		case d.made[0].Replace || !forcing:
			path := pathOf(d.path)
			byPath[path.String()], changes = d, append(changes, diff.Change{Path: path, Old: true, New: true})
		}
	}
	ranked := (&tracer{History: x.History}).rank(&link{identity: s.identity, after: s.before}, changes)
	return lists.Map(ranked, func(c diff.Change) *difference { return byPath[c.Path.String()] }), generated
}

func (x *explainer) tellReplacements(r *textRun, root *planNode, replaced []*planNode) {
	causes, generated := x.causesOf(root.textStep)
	paths := lists.Map(causes, func(d *difference) string { return x.text(d.path) })
	e := x.add(AboutReplacement, root.urn, append(slices.Clone(paths), "")[0], r.Preview, Warning)
	e.Tree, e.size = x.planTree(r, root), len(replaced)
	e.Tree.Changes = lists.Map(lists.Where(causes, func(d *difference) bool { return !d.isCoarse() }), func(d *difference) Change { return x.shown(root.before, d.made[0]) })

	// Until an update in place has run, its outputs are unknown, and a preview assumes the worst.
	doubtful := r.Preview && root.Op == transcript.OpUpdate && !slices.ContainsFunc(root.below, func(n *planNode) bool {
		return n.isReplaced() && slices.ContainsFunc(n.Changes, func(c transcript.Change) bool {
			return c.New.Kind == transcript.Shown && state.Property(c.Path) == n.through
		})
	})
	what, verb := words.Count(len(replaced), "resource"), either(r.Preview, either(doubtful, "may be", "would be"), words.Choose(len(replaced), "was", "were"))
	if len(replaced) == 1 {
		what = replaced[0].urn.Short()
	}
	e.Summary = fmt.Sprintf("%s %s replaced: %s", what, verb, phrasePlanRoot(r, root, paths, len(replaced) == 1 && root.isReplaced()))
	x.citePrecedents(e, r, root, replaced, paths)
	borneOut := len(e.Precedents) == 0 || slices.ContainsFunc(e.Precedents, func(p Precedent) bool { return p.CameTrue })
	switch {
	case doubtful:
		e.cite("not certain", fmt.Sprintf("%s is only updated, so this may not happen. A preview cannot know its outputs and assumes that %s of %s changes; the update decides.",
			root.urn.Short(), replaced[0].through, replaced[0].urn.Short()))
	case r.Preview && len(replaced) > 1 && borneOut:
		e.cite("expect it", fmt.Sprintf("%s gets a new id and new outputs, so the %d below it are likely to follow", root.urn.Short(), len(replaced)-rankOf(root.isReplaced())))
	}
	for _, d := range generated {
		e.cite("an effect", "the new "+d.path+" is made up for the replacement, and not its cause")
	}
	if len(causes) > 1 && root.isReplaced() && !causes[0].made[0].Replace {
		e.cite("a guess", "the text does not say which changed input forces it; the likeliest is first")
	}
	x.adviseOnPlan(e, r, root, causes, replaced)
}

func phrasePlanRoot(r *textRun, root *planNode, paths []string, alone bool) string {
	name := root.urn.Short()
	switch {
	case root.Op == transcript.OpCreate:
		return name + either(r.Preview, " is", " was") + " created again"
	case slices.Contains(root.Options, transcript.OptionTaint) || root.before.Option("taint") == true:
		return name + " is tainted"
	case len(paths) > 0:
		return words.List(paths, 2) + when(!alone, " of "+name) + either(r.Preview, " would change", " changed")
	case slices.Contains(root.Options, transcript.OptionProvider):
		return name + " moves to another provider"
	case root.before.PendingReplacement:
		return "an earlier run deleted " + name + " and did not create it again"
	}
	return "the text shows no changed input of " + name + "; the run may have had --replace"
}

func (x *explainer) planTree(r *textRun, n *planNode) *Node {
	actions := map[transcript.Op]Action{transcript.OpReplace: Replaced, transcript.OpUpdate: Changed, transcript.OpCreate: Created}
	if r.Preview {
		actions = map[transcript.Op]Action{transcript.OpReplace: ToReplace, transcript.OpUpdate: ToUpdate, transcript.OpCreate: ToCreate}
	}
	// Below the root, only what shows a value of its own is more than an effect.
	own := lists.Where(inputChanges(n.textStep), func(c transcript.Change) bool {
		return c.New.Kind == transcript.Shown && state.Property(c.Path) != n.through && !isRegenerated(n.textStep, c)
	})
	return &Node{
		URN: n.urn, Action: actions[n.Op], Through: x.text(n.through),
		Changes:  lists.Map(own, func(c transcript.Change) Change { return x.shown(n.before, c) }),
		Children: lists.Map(n.below, func(child *planNode) *Node { return x.planTree(r, child) }),
	}
}

// citePrecedents says what followed when the root changed likewise before. If the root is all that
// is replaced, that is whether a change at the same paths replaced it.
func (x *explainer) citePrecedents(e *Explanation, r *textRun, root *planNode, replaced []*planNode, paths []string) {
	outcome := replaced[0]
	if outcome == root && len(replaced) > 1 {
		outcome = replaced[1]
	}
	events, _ := x.split(root.identity, r.base)
	for _, event := range events {
		var changed []string
		for _, c := range event.Changes {
			if c.Side == diff.Inputs && !c.Generated && (c.Real() || event.Replaced) && !slices.Contains(changed, state.Property(c.Path)) {
				changed = append(changed, state.Property(c.Path))
			}
		}
		alike := event.Replaced == root.isReplaced() && (event.Replaced || len(changed) > 0) && x.rowAt(outcome.identity, x.previous(event.Ordinal)) != 0
		if outcome == root {
			alike = len(paths) == 0 && event.Replaced || slices.ContainsFunc(event.Changes, func(c index.Change) bool {
				return c.Side == diff.Inputs && (c.Real() || event.Replaced) && slices.ContainsFunc(paths, func(path string) bool { return state.Overlap(path, c.Path) })
			})
		}
		if !alike || event.Created() || event.Deleted() || x.isRefresh(event.Ordinal) {
			continue
		}
		// A failed or targeted run may leave the rest to the next one.
		end := event.Ordinal
		for outcome != root && end < r.base && !x.isFull(end, state.KindUpdate) {
			end++
		}
		later, _ := x.split(outcome.identity, end)
		followed := slices.ContainsFunc(later, func(other index.Event) bool { return other.Replaced && other.Ordinal >= event.Ordinal })
		if followed || outcome == root || x.isFull(end, state.KindUpdate) {
			e.Precedents = append(e.Precedents, Precedent{x.label(event.Ordinal), append([]string{}, changed...), followed})
		}
	}
	versions := func(verb string, cameTrue bool) string {
		alike := lists.Where(e.Precedents, func(p Precedent) bool { return p.CameTrue == cameTrue })
		slices.Reverse(alike)
		return when(len(alike) > 0, verb+" in "+words.List(lists.Map(alike, func(p Precedent) string {
			return p.Version + when(root.Op == transcript.OpUpdate, " ("+words.List(p.Paths, 2)+")")
		}), 3))
	}
	switch {
	case len(e.Precedents) == 0:
		e.cite("before", "the history has no like change of "+root.urn.Short())
	case outcome == root:
		e.cite("before", when(len(paths) > 0, "on a change there, ")+"it was "+words.Join(", and ", versions("replaced", true), versions("updated in place", false)))
	default:
		e.cite("before", fmt.Sprintf("when it was %s, %s was %s", either(root.isReplaced(), "replaced", "updated in place"), outcome.urn.Short(),
			words.Join(", and ", versions("replaced", true), versions("kept", false))))
	}
	cascades := lists.Where(x.diagnosis.Cascades, func(c *Cascade) bool {
		return c.Root.URN == root.identity.URNAt(c.ordinal) && slices.ContainsFunc(e.Precedents, func(p Precedent) bool { return p.CameTrue && p.Version == c.Version })
	})
	restOn(e, lists.Head(cascades, 3)...)
}

func (x *explainer) adviseOnPlan(e *Explanation, r *textRun, root *planNode, causes []*difference, replaced []*planNode) {
	for _, d := range lists.Head(causes, 3) {
		switch made := x.madeIn(root.textStep, d.made[0]); {
		case d.topic == AboutFlap:
			e.cite("it flaps", d.flaps[0].Summary)
			e.Next = append(e.Next, d.flaps[0].Next[0])
			restOn(e, d.flaps...)
		case d.topic == AboutDrift:
			e.cite("drift", d.path+" was changed outside Pulumi, and this puts it back")
		case d.topic == AboutNoise:
			e.cite("spelling", d.path+": "+d.reason)
		case made != nil && r.Preview:
			e.cite("done since", "this very change is in "+x.describe(made.Ordinal))
		}
	}
	switch {
	case e.Path == "__provider":
		e.advise("__provider is a dynamic provider's serialised code. Give the provider a diff method that looks only at its real inputs.", x.blameCommand(root.identity, e.Path))
	case len(causes) > 0:
		e.advise(either(r.Preview, "If the change is not meant, undo it in the program. See every value that it has had.", "See every value that it has had."),
			x.blameCommand(root.identity, causes[0].path))
	default:
		e.advise("See what has happened to it.", x.command("log", x.argument(root.identity)))
	}
	if slices.ContainsFunc(replaced, func(n *planNode) bool {
		return n.through == "provider" && packageOf(n.above.urn) == "kubernetes" && (n.above == root || root.Op == transcript.OpUpdate)
	}) {
		e.advise("If the cluster stays the same, set clusterIdentifier on the Kubernetes provider: a new kubeconfig then replaces nothing.", "")
	}
}
