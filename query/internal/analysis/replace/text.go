package replace

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/analysis/lost"
	"github.com/stackhist/hist/query/internal/describe"
	"github.com/stackhist/hist/query/internal/history"
	"github.com/stackhist/hist/query/internal/remedy"
	"github.com/stackhist/hist/query/internal/safe"
)

func (c *Cascade) Describe(w *describe.Writer) describe.Text {
	root := c.Root.Link
	what := describe.OneOrCount(c.Members[0].URN, len(c.Members)) + " " + w.Tense(c.Ordinal, "would be", words.Choose(len(c.Members), "was", "were"))
	if c.Doubtful {
		what = describe.OneOrCount(c.Members[0].URN, len(c.Members)) + " may be"
	}
	t := describe.Text{Summary: words.Join(" ", what, "replaced", whenReplaced(w, c)) + ": " + c.Reason(w, c.Members[0])}
	if !w.IsPlanned(c.Ordinal) {
		t.Title = c.title(w)
	}
	switch {
	case w.IsPlanned(c.Ordinal):
		t.Cite("before", c.precedentLine(w))
	case c.Undated:
		t.Cite("shown by", "the old copies that await deletion in "+w.VersionName(c.Ordinal)+"; the index has no earlier state")
	default:
		t.Cite("update", w.VersionLine(c.Ordinal))
	}
	citeBeyondRoot(w, &t, c)
	t.Cite("when", w.Doubt(c.Members[0].Event))
	t.Cite("config", w.ConfigLine(c.Ordinal))
	citeCertainty(w, &t, c)
	if root.Cause != Forced && w.ToldToReplace(c.Ordinal) {
		t.Cite("also", "the run was told to replace something; the history does not say what")
	}
	if l := lists.Find(c.Members, followsUnseen); l != nil {
		t.Cite("inferred", fmt.Sprintf("%s of %s is a secret, so hist cannot see whether it changed, only that something it depends on did", l.Through, l.URN.Short()))
	}
	t.Cite("upgraded", words.List(lists.Map(c.Upgrades, upgrade), 3))
	t.Next = adviceOnCascade(w, c)
	w.AdviseWritesOn(&t, c.Members[0].Event)
	guessed := slices.ContainsFunc(t.Evidence, func(e describe.Evidence) bool { return e.Label == describe.Guess })
	if !c.Undated && (guessed || root.Cause == PossibleSecret || root.Cause == Forced) {
		w.AdviseRecording(&t, c.Ordinal, "is certain of the cause")
	}
	return t
}

// title leads with the root, if that was replaced itself.
func (c *Cascade) title(w *describe.Writer) string {
	root := c.Root.Link
	if !slices.Contains(c.Members, root) {
		return describe.OneOrCount(c.Members[0].URN, len(c.Members)) + " replaced: " + c.Reason(w, c.Members[0])
	}
	name := root.URN.Short()
	if len(c.Members) > 1 {
		name += fmt.Sprintf(" and %d more", len(c.Members)-1)
	}
	if lost.WentBack(w.History, root.Event) {
		return name + " went back to an earlier copy in the state"
	}
	return name + " replaced: " + strings.TrimPrefix(w.Mask.Text(rootCause(root, true, "changed")), "its ")
}

// Reason says what happened at the root, in a sentence that has named one of the members.
func (c *Cascade) Reason(w *describe.Writer, named *Link) string {
	root := c.Root.Link
	reason := rootCause(root, named == root && len(c.Members) == 1, w.Tense(c.Ordinal, "would change", "changed"))
	// Equal inputs that begin to differ with another version of the provider are that version's doing.
	upgraded := slices.IndexFunc(c.Upgrades, func(u Upgrade) bool { return u.Package != "" })
	if upgraded >= 0 && (root.Cause == UnknownCause || root.Cause == ProviderDiff) {
		return "the inputs are equal, so the likely cause is the upgrade of " + upgrade(c.Upgrades[upgraded])
	}
	return w.Mask.Text(reason)
}

func whenReplaced(w *describe.Writer, c *Cascade) string {
	if w.IsPlanned(c.Ordinal) {
		return ""
	}
	if c.Undated {
		return "in or before " + w.VersionName(c.Ordinal)
	}
	return "in " + w.VersionName(c.Ordinal)
}

// citeBeyondRoot says what brought the root's change about, where the history shows that.
func citeBeyondRoot(w *describe.Writer, t *describe.Text, c *Cascade) {
	if fed := c.Fed; fed != nil {
		t.Cite("upstream", fmt.Sprintf("the new value is the output %s of stack %s", fed.Output, fed.Stack))
		if fed.Run != nil {
			t.Cite("changed in", fed.Stack.String()+" "+w.OriginOf(*fed.Run))
		}
	}
	if c.Lack == nil {
		return
	}
	lacked := "its outputs lacked " + words.List(describe.KeyPaths(c.Lack.Keys), 4)
	if c.Lack.LostIn != index.Never {
		lacked += ", lost in " + w.VersionName(c.Lack.LostIn)
	}
	t.Cite("likely why", lacked+". A dynamic provider's diff gets the outputs as the old values, and treats a missing one as a change")
}

func followsUnseen(l *Link) bool {
	return l.Upstream != nil && !l.NamedByEngine && len(l.Changes) > 0 && l.Changes[0].Unknown && l.Through != ThroughProvider
}

func upgrade(u Upgrade) string {
	return cmp.Or(words.After("provider ", u.Package), "Pulumi") + " " + u.From + safe.Arrow + u.To
}

func (r *Replacement) Describe(w *describe.Writer) describe.Text {
	t := describe.Text{Summary: fmt.Sprintf("%s was replaced %s", r.URN.Short(), whenReplaced(w, r.Cascade)), Next: adviceOnCascade(w, r.Cascade)}
	for l := r.Link; l.Upstream != nil; l = l.Upstream {
		if len(t.Evidence) == LongestChain {
			t.Cite("through", "more resources, which the cascade lists")
			break
		}
		t.Cite("through", fmt.Sprintf("%s of %s follows %s", l.Through, l.URN.Short(), l.Upstream.URN.Short()))
	}
	t.Cite("root", rootCause(r.Root(), false, "changed"))
	return t
}

// subject is a resource in a sentence, which may have named it already.
type subject struct {
	urn   state.URN
	named bool
}

func (s subject) String() string {
	if s.named {
		return "it"
	}
	return s.urn.Short()
}

func (s subject) its(what string) string {
	if s.named {
		return "its " + what
	}
	return what + " of " + s.urn.Short()
}

func (s subject) inputs() string {
	if s.named {
		return "its inputs"
	}
	return "the inputs of " + s.urn.Short()
}

// rootCause says what happened at the start of a chain.
func rootCause(root *Link, named bool, changed string) string {
	it, changes := subject{root.URN, named}, lists.Prefer(root.Changes, diff.Change.Real)
	paths := history.Paths(changes)
	if len(paths) > 2 {
		paths = slices.Compact(lists.Map(paths, state.Property))
	}
	switch root.Cause {
	case ChangedInput:
		return it.its(words.List(paths, 2)) + " " + changed
	case ChangedSpelling:
		return "only the format of " + it.its(paths[0]) + " " + changed
	case PossibleSecret:
		return possibleSecret(it, words.List(paths, 2), changes)
	case NewDependency:
		if root.Displaced != "" {
			return fmt.Sprintf("%s took the place of %s", it, root.Displaced.Short())
		}
		return fmt.Sprintf("a move to %s", it)
	case Recreated:
		if root.wasRotated() {
			return fmt.Sprintf("%s was made anew, as for a planned rotation", it)
		}
		return fmt.Sprintf("%s had been lost, and was created again", it)
	case Resumed:
		return fmt.Sprintf("an earlier run had deleted %s to replace it, and stopped there", it)
	case Forced:
		if root.NamedByEngine {
			return fmt.Sprintf("the run was told to replace %s", it)
		}
		return "probably forced: the run had --replace, and " + it.inputs() + " did not change"
	case Drifted:
		return it.its(words.List(paths, 2)) + " had been changed outside Pulumi"
	case ProviderDiff:
		return "the provider reported a change to " + it.its(words.List(root.Keys, 2)) + ", though the input was the same"
	case Tainted:
		return fmt.Sprintf("%s was tainted", it)
	case Triggered:
		return it.its("replacementTrigger") + " " + changed
	}
	return it.inputs() + " did not change, and the history does not show why"
}

func possibleSecret(it subject, paths string, changes []diff.Change) string {
	switch {
	case slices.ContainsFunc(changes, diff.Change.BetweenSecrets):
		return "nothing readable changed, but " + it.its("secret "+paths) + " may have"
	case state.IsSecret(changes[0].New):
		return it.its(paths) + " became a secret, and may have changed"
	}
	return it.its(paths) + " is no longer a secret, and may have changed"
}

func citeCertainty(w *describe.Writer, t *describe.Text, c *Cascade) {
	root := c.Root.Link
	switch unknown := root.Cause == UnknownCause; {
	case c.Doubtful:
		first := c.outcome()
		t.Cite("not certain", fmt.Sprintf("%s is only updated, so this may not happen. A preview cannot know its new outputs, and assumes that %s of %s changes.",
			root.URN.Short(), first.Through, first.URN.Short()))
	case root.NamedByEngine:
		t.Cite("certain", "the engine's events name this cause")
	case c.Lack != nil:
	case root.CodeChanged():
		t.Cite("note", "__provider is a dynamic provider's serialised code: it changes with that code, with what the code captures, and with its libraries")
	case root.Cause == ChangedInput && len(root.Changes) > 1:
		t.Cite(describe.Guess, "several inputs change, and hist cannot tell which forces the replacement; the likeliest is listed first")
	case unknown && w.Record(root.Before).External:
		t.Cite(describe.Guess, "it had only been read, and is now managed")
	case unknown && w.Versions[c.Ordinal].Refreshing:
		t.Cite(describe.Guess, "the run had --refresh, and may have undone a difference that is in no checkpoint")
		for _, d := range w.Record(root.Before).Disagreements() {
			t.Cite("disagree", fmt.Sprintf("the input and output %s differ in %s", d.OldPath, strings.Join(d.Cosmetic.Names(), " and ")))
		}
	case unknown && history.Touches(root.Event, diff.Options, "provider"):
		t.Cite(describe.Guess, "it moves to another provider")
	case unknown && w.IsPlanned(c.Ordinal):
		t.Cite(describe.Guess, "the run has --replace, the program now imports or only reads the resource, or the provider decided so itself")
	case unknown:
		t.Cite(describe.Guess, "a taint or --replace that left no trace, or the provider's own decision")
	case root.Cause == NewDependency && root.Displaced != "" && !root.Displaced.IsProvider() && root.Event.Created():
		t.Cite("note", "to Pulumi a resource with a new name is another resource, unless it has an alias")
	}
}

const rolledBack = "The state went back to a copy that had been deleted, as after the import of an old state. If the later copy still exists"

func adviceOnCascade(w *describe.Writer, c *Cascade) []describe.Advice {
	var t describe.Text
	switch root := c.Root.Link; {
	case w.IsPlanned(c.Ordinal) && !root.CodeChanged() && c.Lack == nil:
		adviseOnPlan(w, &t, c)
	case c.Open && lost.WentBack(w.History, root.Event) && lost.Advise(w, &t, c.Ordinal, []state.URN{root.URN}, rolledBack):
	case root.Cause == PossibleSecret && slices.ContainsFunc(root.Changes, diff.Change.BetweenSecrets):
		t.Advise("If you have the stack's passphrase or key, hist can tell which secret changed.", w.Hist("ingest", "--decrypt"))
	case c.Lack != nil:
		t.Prescribe(remedy.RestoreOutputs, w.BlameCommand(root.Identity, providers.Code))
	case root.CodeChanged():
		t.Prescribe(remedy.DiffRealInputs, w.BlameCommand(root.Identity, providers.Code))
	case c.Undated:
		t.Advise("The next update deletes the old copies.", w.Pulumi("preview", "--diff"))
	case root.Cause == Drifted:
		t.Advise("See when it was changed.", w.Hist("drift", w.Argument(root.Identity)))
	case len(root.Changes) > 0 && root.Cause != NewDependency:
		t.Advise("See every value that the property has had.", w.BlameCommand(root.Identity, root.Changes[0].Path.String()))
	default:
		t.Advise("See all that the update changed.", w.DiffCommand(c.Ordinal))
	}
	if c.Fed != nil && c.Fed.Run == nil {
		t.Advise("An index of the upstream stack adds the update, commit and author that changed the output.", w.Commands.IngestOther(c.Fed.Stack))
	}
	if c.ThroughKubeconfig {
		t.Prescribe(remedy.IdentifyCluster, "")
	}
	return t.Next
}

func adviseOnPlan(w *describe.Writer, t *describe.Text, c *Cascade) {
	switch root := c.Root.Link; {
	case w.IsPlanned(root.Identity.URNs[0].Ordinal): // it is new, and has no history
		t.Advise("See what has happened to what it replaces.", w.LogCommand(c.Members[0].Identity))
	case len(root.Changes) == 0:
		t.Advise("See what has happened to it.", w.LogCommand(root.Identity))
	default:
		t.Advise("See every value that the input has had.", w.BlameIfKnown(root.Identity, root.Changes[0].Path.String()))
	}
}

func (r *Reset) Describe(w *describe.Writer) describe.Text {
	var t describe.Text
	version, before := w.VersionName(r.Ordinal), w.VersionName(w.Previous(r.Ordinal))
	were := describe.Names(r.URNs, 2) + words.Choose(len(r.URNs), " was", " were")
	t.Cite("update", w.VersionLine(r.Ordinal))
	advice := "What " + before + " held may still exist in the cloud; its ids are in that version."
	switch {
	case r.Whole:
		t.Summary = fmt.Sprintf("the state was started afresh between %s and %s: %s have new ids, and none was replaced",
			before, version, words.Count(len(r.URNs), "resource"))
		t.Cite("cause", "the providers have new ids too, so the state was emptied, or this is another deployment of the same program")
	case r.Imported:
		t.Summary = fmt.Sprintf("%s imported again in %s, not replaced", were, version)
		t.Cite("cause", "probably taken out of the state after "+before)
		advice = "The cloud id is the same, so nothing is left to do."
	case allFoundGone(w, r.URNs, r.Ordinal):
		t.Summary = fmt.Sprintf("%s created again in %s, not replaced", were, version)
		t.Cite("cause", "found gone by the run's refresh, as the engine's events show")
		if r.Open {
			lost.Advise(w, &t, r.Ordinal, r.URNs, "If they still exist")
		}
		t.Advise("See what was made.", w.DiffCommand(r.Ordinal))
		return t
	default:
		refresh := "a refresh within the run"
		if w.Versions[r.Ordinal].Refreshing {
			refresh = "the run's refresh"
		}
		t.Summary = fmt.Sprintf("%s created again in %s, not replaced", were, version)
		t.Cite("cause", "found gone by "+refresh+", or taken out of the state after "+before)
		if r.SameIDs {
			advice = "The cloud id is the same, so nothing is left behind. If the object had been deleted, creating it again did not restore its data."
		}
	}
	t.Title = strings.Replace(t.Summary, " in "+version+",", ",", 1)
	if r.Open {
		lost.Advise(w, &t, r.Ordinal, r.URNs, "If they still exist")
	}
	t.Advise(advice, w.DiffCommand(r.Ordinal))
	w.AdviseWrites(&t, r.Ordinal)
	return t
}

// allFoundGone reports whether the events of a version show that its refresh found some resources gone.
func allFoundGone(w *describe.Writer, urns []state.URN, ordinal int) bool {
	return !slices.Contains(lists.Map(urns, func(urn state.URN) bool { return w.FoundGone(urn, ordinal) }), false)
}
