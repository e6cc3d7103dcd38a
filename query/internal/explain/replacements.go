package explain

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/query/internal/analysis"
	"github.com/stackhist/hist/query/internal/analysis/replace"
)

// RecordedCascade is the replacements of a run that is in the history.
type RecordedCascade struct {
	*Run
	Cascade *replace.Cascade
}

// Replacements is the replacements, with one root, that only the text shows.
type Replacements struct {
	*Run
	Root     *Node
	Replaced []*Node
	// Causes are the root's differences that may have begun it, likeliest first, and Generated the
	// names that were only made up anew.
	Causes, Generated []*Difference
	// MadeIn has, for each of Causes, the event that has since made that very change, or nil.
	MadeIn []*index.Event
	// OwnCauses are the changed inputs of resources below the root that no resource feeds.
	OwnCauses []*Difference
	// Doubtful is set if the root is only updated. Until it has been, its outputs are unknown, and a
	// preview assumes the worst.
	Doubtful bool
	// Precedents say whether Outcome was replaced when the root changed likewise before.
	Outcome    *Node
	Precedents []Precedent
}

func (RecordedCascade) story() {}
func (Replacements) story()    {}

// Paths returns the path of each cause.
func (r Replacements) Paths() []string {
	return lists.Map(r.Causes, func(d *Difference) string { return d.Path })
}

// ThroughKubeconfig reports whether a Kubernetes provider takes its resources along although the
// cluster may stay the same.
func (r Replacements) ThroughKubeconfig() bool {
	return slices.ContainsFunc(r.Replaced, func(n *Node) bool {
		followsProvider := n.Through == replace.ThroughProvider && providers.IsKubernetesProvider(n.Above.Subject)
		return followsProvider && (n.Above == r.Root || r.Root.Op == transcript.OpUpdate)
	})
}

func (x *explainer) explainCascade(r *Run, cascade *replace.Cascade) {
	cause := Cause{Topic: AboutReplacement, URN: cascade.Root.URN, Story: RecordedCascade{r, cascade}, size: len(cascade.Members)}
	if changes := cascade.Root.Changes; len(changes) > 0 {
		cause.Path = changes[0].Path.String()
	}
	restOn(x.add(cause, analysis.Warning), cascade)
}

// MostCauses is how many of a root's changes are looked into.
const MostCauses = 3

func (x *explainer) explainReplacements(r *Run, root *Node, replaced []*Node) {
	story := Replacements{Run: r, Root: root, Replaced: replaced, OwnCauses: x.ownCauses(replaced), Outcome: replaced[0]}
	story.Causes, story.Generated = x.causesOf(root.Step)
	story.MadeIn = lists.Map(story.Causes, func(d *Difference) *index.Event { return x.madeIn(root.Step, d.Made[0]) })
	story.Doubtful = r.Preview && root.Op == transcript.OpUpdate && !slices.ContainsFunc(root.Below, (*Node).isReplacedForShownValue)
	if story.Outcome == root && len(replaced) > 1 {
		story.Outcome = replaced[1]
	}
	story.Precedents = x.precedents(r, root, story.Outcome, story.Paths())

	cause := Cause{Topic: AboutReplacement, URN: root.Subject, Predicted: r.Preview, Story: story, size: len(replaced)}
	if len(story.Causes) > 0 {
		cause.Path = story.Causes[0].Path
	}
	c := x.add(cause, analysis.Warning)
	for _, n := range replaced {
		n.Cause = c
	}
	restOn(c, x.cascadesThatFollowed(root, story.Precedents)...)
	for _, d := range lists.Head(story.Causes, MostCauses) {
		if d.Topic == AboutFlap {
			restOn(c, d.Flap)
		}
	}
}

// isRegenerated reports whether a change only gives a new random suffix to a name made from the logical one.
func (s *Step) isRegenerated(c diff.Change) bool {
	old, _ := c.OldPath.Get(s.Before.Side(diff.Inputs)).(string)
	stem := providers.NameStem(old)
	if stem == "" || !strings.EqualFold(stem, s.Subject.Name()) {
		return false
	}
	next, _ := c.New.(string)
	return !showsNewValue(c) || providers.NameStem(next) == stem
}

// OwnChanges returns the differences that show a value of their own. Below the root, the rest are effects.
func (n *Node) OwnChanges() []*Difference {
	return lists.Where(n.Differences, func(d *Difference) bool {
		c := d.Made[0].Change
		return showsNewValue(c) && state.Property(d.Path) != n.Through && !n.isRegenerated(c)
	})
}

// causesOf returns the differences that may have begun a chain, likeliest first, and the names
// that were only made up anew.
func (x *explainer) causesOf(s *Step) (causes, generated []*Difference) {
	byPath := map[string]*Difference{}
	var changes []diff.Change
	for _, d := range lists.Prefer(s.Differences, (*Difference).Forces) {
		c := d.Made[0].Change
		mayBeEffect := len(s.Differences) > 1 || showsNewValue(c)
		if s.Op == transcript.OpReplace && mayBeEffect && s.isRegenerated(c) {
			generated = append(generated, d)
		} else if byPath[d.Path] == nil {
			byPath[d.Path], changes = d, append(changes, c)
		}
	}
	for _, c := range replace.RankPlanned(x.History, s.Identity, s.Before, changes) {
		causes = append(causes, byPath[c.Path.String()])
	}
	// A spelling comes last, and before it a value that waits for another step.
	slices.SortStableFunc(causes, func(a, b *Difference) int {
		first, second := a.Made[0].Change, b.Made[0].Change
		return cmp.Or(lists.TrueFirst(first.Cosmetic == 0, second.Cosmetic == 0), lists.TrueFirst(!awaitsValue(first), !awaitsValue(second)))
	})
	return causes, generated
}

func (x *explainer) ownCauses(replaced []*Node) []*Difference {
	var own []*Difference
	for _, n := range replaced {
		if n.Above == nil || n.Through == replace.ThroughProvider {
			continue
		}
		causes, _ := x.causesOf(n.Step)
		for _, d := range causes {
			sources, _ := n.Before.SourcesOf(state.Property(d.Path))
			isOutput := n.Before.Has(diff.Outputs, d.Path) && !n.Before.Has(diff.Inputs, d.Path)
			if len(sources) == 0 && !d.Forces() && !isOutput && d.Bearing != Idle {
				own = append(own, d)
			}
		}
	}
	return own
}

// isReplacedForShownValue reports whether the text shows the new value that comes from the step above.
func (n *Node) isReplacedForShownValue() bool {
	return n.IsReplaced() && slices.ContainsFunc(n.Differences, func(d *Difference) bool {
		return showsNewValue(d.Made[0].Change) && state.Property(d.Path) == n.Through
	})
}
