package explain

import (
	"slices"
	"strings"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/query/internal/finding"
	"github.com/stackhist/hist/query/internal/replace"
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
	restOn(x.add(cause, finding.Warning), cascade)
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
	c := x.add(cause, finding.Warning)
	restOn(c, lists.Head(x.cascadesThatFollowed(root, story.Precedents), MostCauses)...)
	for _, d := range lists.Head(story.Causes, MostCauses) {
		if d.Topic == AboutFlap {
			restOn(c, d.Flaps...)
		}
	}
}

// isRegenerated reports whether a change only gives a new random suffix to a name made from the logical one.
func (s *Step) isRegenerated(c transcript.Change) bool {
	old, _ := s.Before.At(diff.Inputs, c.Path).(string)
	stem := providers.NameStem(old)
	if stem == "" || !strings.EqualFold(stem, s.Subject.Name()) {
		return false
	}
	return c.New.Kind != transcript.Shown || providers.NameStem(c.New.Text) == stem
}

// OwnChanges returns the changes that show a value of their own. Below the root, the rest are effects.
func (n *Node) OwnChanges() []transcript.Change {
	return lists.Where(n.InputChanges(), func(c transcript.Change) bool {
		return c.New.Kind == transcript.Shown && state.Property(c.Path) != n.Through && !n.isRegenerated(c)
	})
}

// causesOf returns the differences that may have begun a chain, likeliest first, and the names
// that were only made up anew.
func (x *explainer) causesOf(s *Step) (causes, generated []*Difference) {
	made := lists.Where(s.Differences, func(d *Difference) bool { return len(d.Made) > 0 })
	engineNamed := slices.ContainsFunc(made, func(d *Difference) bool { return d.Made[0].Replace })
	byPath := map[string]*Difference{}
	var changes []diff.Change
	for _, d := range made {
		c := d.Made[0]
		mayBeEffect := len(s.Differences) > 1 || c.New.Kind == transcript.Shown
		if s.Op == transcript.OpReplace && mayBeEffect && s.isRegenerated(c) {
			generated = append(generated, d)
		} else if c.Replace || !engineNamed {
			path := state.PathOf(d.Path)
			byPath[path.String()] = d
			changes = append(changes, diff.Change{Path: path, Old: true, New: true})
		}
	}
	for _, c := range replace.RankPlanned(x.History, s.Identity, s.Before, changes) {
		causes = append(causes, byPath[c.Path.String()])
	}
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
			c := d.Made[0]
			sources, _ := n.Before.SourcesOf(state.Property(d.Path))
			isOutput := c.Output || n.Before.Has(diff.Outputs, c.Path) && !n.Before.Has(diff.Inputs, c.Path)
			if len(sources) == 0 && !c.Replace && !isOutput {
				own = append(own, d)
			}
		}
	}
	return own
}

// isReplacedForShownValue reports whether the text shows the new value that comes from the step above.
func (n *Node) isReplacedForShownValue() bool {
	return n.IsReplaced() && slices.ContainsFunc(n.Changes, func(c transcript.Change) bool {
		return c.New.Kind == transcript.Shown && state.Property(c.Path) == n.Through
	})
}
