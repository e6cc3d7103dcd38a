package query

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/internal/words"
)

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
		case s.Op == transcript.OpReplace && isRegenerated(s, d.made[0]) &&
			(len(s.differences) > 1 || d.made[0].New.Kind == transcript.Shown):
			generated = append(generated, d)
		case d.made[0].Replace || !forcing:
			path := pathOf(d.path)
			byPath[path.String()] = d
			changes = append(changes, diff.Change{Path: path, Old: true, New: true})
		}
	}
	ranked, _ := (&tracer{History: x.History}).rank(&link{identity: s.identity, after: s.before}, changes)
	return lists.Map(ranked, func(c diff.Change) *difference { return byPath[c.Path.String()] }), generated
}

func (x *explainer) tellReplacements(r *textRun, root *planNode, replaced []*planNode) {
	causes, generated := x.causesOf(root.textStep)
	paths := lists.Map(causes, func(d *difference) string { return x.text(d.path) })
	var likeliest string
	if len(paths) > 0 {
		likeliest = paths[0]
	}
	e := x.add(AboutReplacement, root.urn, likeliest, r.Preview, Warning)
	e.Tree, e.size = x.planTree(r, root), len(replaced)
	withValues := lists.Where(causes, func(d *difference) bool { return !d.isCoarse() })
	e.Tree.Changes = lists.Map(withValues, func(d *difference) Change { return x.shown(root.before, d.made[0]) })

	// Until an update in place has run, its outputs are unknown, and a preview assumes the worst.
	doubtful := r.Preview && root.Op == transcript.OpUpdate && !slices.ContainsFunc(root.below, (*planNode).isReplacedForShownValue)
	what := either(len(replaced) == 1, replaced[0].urn.Short(), words.Count(len(replaced), "resource"))
	fate := either(doubtful, "may be replaced", r.tense(len(replaced), "replaced"))
	e.Summary = fmt.Sprintf("%s %s: %s", what, fate, phrasePlanRoot(r, root, paths, len(replaced) == 1 && root.isReplaced()))
	x.citePrecedents(e, r, root, replaced, paths)
	borneOut := len(e.Precedents) == 0 || slices.ContainsFunc(e.Precedents, func(p Precedent) bool { return p.CameTrue })
	switch {
	case doubtful:
		e.cite("not certain", fmt.Sprintf("%s is only updated, so this may not happen. "+
			"A preview cannot know its outputs and assumes that %s of %s changes; the update decides.",
			root.urn.Short(), replaced[0].through, replaced[0].urn.Short()))
	case r.Preview && len(replaced) > 1 && borneOut:
		below := len(replaced) - oneIf(root.isReplaced())
		e.cite("expect it", fmt.Sprintf("%s gets a new id and new outputs, so the %d below it %s likely to follow",
			root.urn.Short(), below, words.Choose(below, "is", "are")))
	}
	for _, d := range generated {
		e.cite("an effect", "the new "+d.path+" is made up for the replacement, and not its cause")
	}
	if len(causes) > 1 && root.isReplaced() && !causes[0].made[0].Replace {
		e.cite(GuessLabel, "the text does not say which changed input forces it; the likeliest is first")
	}
	if own := x.ownCauses(replaced); len(own) > 0 {
		e.cite(GuessLabel, words.List(own, 3)+" may force a replacement too; the text does not say which changed input does")
	}
	x.adviseOnPlan(e, r, root, causes, replaced)
}

// ownCauses names the changed inputs of replaced resources below the root that no resource feeds.
func (x *explainer) ownCauses(replaced []*planNode) (names []string) {
	for _, n := range replaced {
		if n.above == nil || n.through == "provider" {
			continue
		}
		causes, _ := x.causesOf(n.textStep)
		for _, d := range causes {
			c := d.made[0]
			if sources, _ := n.before.sourcesOf(state.Property(d.path)); len(sources) == 0 && !c.Replace && !c.Output && !isOutputOnly(n.before, c.Path) {
				names = append(names, x.text(d.path)+" of "+n.urn.Short())
			}
		}
	}
	return names
}

func isOutputOnly(r *record, path string) bool {
	return r.has(diff.Outputs, path) && !r.has(diff.Inputs, path)
}

// isReplacedForShownValue reports whether the text shows the new value that comes from the step above.
func (n *planNode) isReplacedForShownValue() bool {
	return n.isReplaced() && slices.ContainsFunc(n.Changes, func(c transcript.Change) bool {
		return c.New.Kind == transcript.Shown && state.Property(c.Path) == n.through
	})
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
			e.cite("done since", "this very change is in "+x.describeOrigin(made.Ordinal))
		}
	}
	switch {
	case e.Path == "__provider":
		e.advise("__provider is a dynamic provider's serialised code. Give the provider a diff method that looks only at its real inputs.",
			x.blameCommand(root.identity, e.Path))
	case len(causes) > 0:
		e.advise(when(r.Preview, "If the change is not meant, undo it in the program. ")+"See every value that it has had.",
			x.blameCommand(root.identity, causes[0].path))
	default:
		x.adviseLog(e, root.identity)
	}
	if slices.ContainsFunc(replaced, func(n *planNode) bool {
		return n.through == "provider" && packageOf(n.above.urn) == "kubernetes" && (n.above == root || root.Op == transcript.OpUpdate)
	}) {
		e.advise("If the cluster stays the same, set clusterIdentifier on the Kubernetes provider: a new kubeconfig then replaces nothing.", "")
	}
}
