package describe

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
	"github.com/stackhist/hist/query/internal/replace"
	"github.com/stackhist/hist/query/internal/timeline"
)

func (w *Writer) cascade(c *replace.Cascade) Text {
	root := c.Root.Link
	what := words.Count(len(c.Members), "resource") + " were"
	if len(c.Members) == 1 {
		what = c.Members[0].URN.Short() + " was"
	}
	rootIsNamed := len(c.Members) == 1 && c.Members[0] == root
	t := Text{Summary: fmt.Sprintf("%s replaced %s: %s", what, w.whenReplaced(c), rootCause(root, rootIsNamed))}
	if c.Undated {
		t.cite("shown by", "the old copies that await deletion in "+w.Label(c.Ordinal)+"; the index has no earlier state")
	} else {
		t.cite("update", w.version(c.Ordinal))
	}
	w.citeBeyondRoot(&t, c)
	t.cite("when", w.Doubt(c.Members[0].Event))
	t.cite("config", w.configChanges(c.Ordinal))
	w.citeCertainty(&t, c)
	if root.Cause != replace.Forced && w.ToldToReplace(c.Ordinal) {
		t.cite("also", "the run was told to replace something; the history does not say what")
	}
	if l := lists.Find(c.Members, followsUnseen); l != nil {
		t.cite("inferred", fmt.Sprintf("%s of %s is a secret: the state shows what it depends on, but not that it changed", l.Through, l.URN.Short()))
	}
	t.cite("upgraded", words.List(lists.Map(c.Upgrades, upgrade), 3))
	t.Next = w.adviceOnCascade(c)
	w.adviseWritesOn(&t, c.Members[0].Event)
	guessed := slices.ContainsFunc(t.Evidence, func(e Evidence) bool { return e.Label == Guess })
	if !c.Undated && (guessed || root.Cause == replace.PossibleSecret || root.Cause == replace.Forced) {
		w.adviseRecording(&t, c.Ordinal, "is certain of the cause")
	}
	return t
}

func (w *Writer) whenReplaced(c *replace.Cascade) string {
	if c.Undated {
		return "in or before " + w.Label(c.Ordinal)
	}
	return "in " + w.Label(c.Ordinal)
}

// citeBeyondRoot says what brought the root's change about, where the history shows that.
func (w *Writer) citeBeyondRoot(t *Text, c *replace.Cascade) {
	if fed := c.Fed; fed != nil {
		t.cite("upstream", fmt.Sprintf("the new value is the output %s of stack %s", fed.Output, fed.Stack))
		if fed.Run != nil {
			t.cite("changed in", fed.Stack.String()+" "+w.originRun(*fed.Run))
		}
	}
	if c.Lack == nil {
		return
	}
	lacked := "its outputs lacked " + words.List(KeyPaths(c.Lack.Keys), 4)
	if c.Lack.LostIn != index.Never {
		lacked += ", lost in " + w.Label(c.Lack.LostIn)
	}
	t.cite("likely why", lacked+". A dynamic provider's diff gets the outputs as the old values, and takes a missing one for a change")
}

func followsUnseen(l *replace.Link) bool {
	return l.Upstream != nil && !l.NamedByEngine && len(l.Changes) > 0 && l.Changes[0].Unknown && l.Through != replace.ThroughProvider
}

func upgrade(u replace.Upgrade) string {
	return cmp.Or(words.After("provider ", u.Package), "Pulumi") + " " + u.From + arrow + u.To
}

func (w *Writer) replacement(r *replace.Replacement) Text {
	t := Text{Summary: fmt.Sprintf("%s was replaced %s", r.URN.Short(), w.whenReplaced(r.Cascade)), Next: w.adviceOnCascade(r.Cascade)}
	for l := r.Link; l.Upstream != nil; l = l.Upstream {
		if len(t.Evidence) == replace.LongestChain {
			t.cite("through", "more resources, which the cascade lists")
			break
		}
		t.cite("through", fmt.Sprintf("%s of %s follows %s", l.Through, l.URN.Short(), l.Upstream.URN.Short()))
	}
	t.cite("root", rootCause(r.Root(), false))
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
func rootCause(root *replace.Link, named bool) string {
	it, changes := subject{root.URN, named}, lists.Prefer(root.Changes, diff.Change.Real)
	paths := timeline.Paths(changes)
	if len(paths) > 2 {
		paths = slices.Compact(lists.Map(paths, state.Property))
	}
	switch root.Cause {
	case replace.ChangedInput:
		return it.its(words.List(paths, 2)) + " changed"
	case replace.ChangedSpelling:
		return "only the spelling of " + it.its(paths[0]) + " changed"
	case replace.PossibleSecret:
		return possibleSecret(it, words.List(paths, 2), changes)
	case replace.NewDependency:
		if root.Displaced != "" {
			return fmt.Sprintf("%s took the place of %s", it, root.Displaced.Short())
		}
		return fmt.Sprintf("a move to %s", it)
	case replace.Recreated:
		return fmt.Sprintf("%s had been lost, and was created again", it)
	case replace.Resumed:
		return fmt.Sprintf("an earlier run had deleted %s to replace it, and stopped there", it)
	case replace.Forced:
		if root.NamedByEngine {
			return fmt.Sprintf("the run was told to replace %s", it)
		}
		return "probably forced: the run had --replace, and " + it.inputs() + " did not change"
	case replace.Drifted:
		return it.its(words.List(paths, 2)) + " had been changed outside Pulumi"
	case replace.ProviderDiff:
		return "the provider took " + it.its(words.List(root.Keys, 2)) + " for changed, though the input was the same"
	case replace.Tainted:
		return fmt.Sprintf("%s was tainted", it)
	case replace.Triggered:
		return it.its("replacementTrigger") + " changed"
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
	return it.its(paths) + " ceased to be a secret, and may have changed"
}

func (w *Writer) citeCertainty(t *Text, c *replace.Cascade) {
	root := c.Root.Link
	switch unknown := root.Cause == replace.UnknownCause; {
	case root.NamedByEngine:
		t.cite("certain", "the engine's events name this cause")
	case c.Lack != nil:
	case root.CodeChanged():
		t.cite("note", "__provider is a dynamic provider's serialised code: it changes with that code, with what the code captures, and with its libraries")
	case root.Cause == replace.ChangedInput && len(root.Changes) > 1:
		t.cite(Guess, "checkpoints do not say which changed input did it; the likeliest is first")
	case unknown && w.Record(root.Before).External:
		t.cite(Guess, "it had only been read, and is now managed")
	case unknown && w.Versions[c.Ordinal].Refreshing:
		t.cite(Guess, "the run had --refresh, and may have undone a difference that is in no checkpoint")
		for _, d := range w.Record(root.Before).Disagreements() {
			t.cite("disagree", fmt.Sprintf("the input and output %s differ in %s", d.OldPath, strings.Join(d.Cosmetic.Names(), " and ")))
		}
	case unknown:
		t.cite(Guess, "a taint or --replace that left no trace, or the provider's own decision")
	case root.Cause == replace.NewDependency && root.Displaced != "" && !root.Displaced.IsProvider() && root.Event.Created():
		t.cite("note", "to Pulumi a resource with a new name is another resource, unless it has an alias")
	}
}

func (w *Writer) adviceOnCascade(c *replace.Cascade) []Step {
	var t Text
	switch root := c.Root.Link; {
	case root.Cause == replace.PossibleSecret && slices.ContainsFunc(root.Changes, diff.Change.BetweenSecrets):
		t.advise("With the key, hist can tell which secret changed.", w.hist("ingest", "--decrypt"))
	case c.Lack != nil:
		t.prescribe(restoreOutputs, w.blame(root.Identity, providers.Code))
	case root.CodeChanged():
		t.prescribe(diffRealInputs, w.blame(root.Identity, providers.Code))
	case c.Undated:
		t.advise("The next update deletes the old copies.", w.pulumi("preview", "--diff"))
	case root.Cause == replace.Drifted:
		t.advise("See when it was changed.", w.hist("drift", w.Argument(root.Identity)))
	case len(root.Changes) > 0 && root.Cause != replace.NewDependency:
		t.advise("See every value that it has had.", w.blame(root.Identity, root.Changes[0].Path.String()))
	default:
		t.advise("See all that the update changed.", w.diff(c.Ordinal))
	}
	if c.Fed != nil && c.Fed.Run == nil {
		t.advise("An index of the upstream stack adds the update, commit and author that changed the output.", w.Commands.IngestOther(c.Fed.Stack))
	}
	if c.ThroughKubeconfig {
		t.prescribe(identifyCluster, "")
	}
	return t.Next
}

func (w *Writer) reset(r *replace.Reset) Text {
	var t Text
	version, before := w.Label(r.Ordinal), w.Label(w.Previous(r.Ordinal))
	were := shortNames(r.URNs, 2) + words.Choose(len(r.URNs), " was", " were")
	t.cite("update", w.version(r.Ordinal))
	advice := "What " + before + " held may still exist in the cloud; its ids are in that version."
	switch {
	case r.Whole:
		t.Summary = fmt.Sprintf("the state was started anew between %s and %s: %s have new ids, and none was replaced",
			before, version, words.Count(len(r.URNs), "resource"))
		t.cite("cause", "the providers have new ids too, so the state was emptied, or this is another deployment of the same program")
	case r.Imported:
		t.Summary = fmt.Sprintf("%s imported again in %s, not replaced", were, version)
		t.cite("cause", "probably taken out of the state after "+before)
		advice = "The cloud id is the same, so nothing is left to do."
	case w.allFoundGone(r.URNs, r.Ordinal):
		t.Summary = fmt.Sprintf("%s created again in %s, not replaced", were, version)
		t.cite("cause", "found gone by the run's refresh, as the engine's events show")
		t.advise("See what was made.", w.diff(r.Ordinal))
		return t
	default:
		refresh := "a refresh within the run"
		if w.Versions[r.Ordinal].Refreshing {
			refresh = "the run's refresh"
		}
		t.Summary = fmt.Sprintf("%s created again in %s, not replaced", were, version)
		t.cite("cause", "found gone by "+refresh+", or taken out of the state after "+before)
		if r.SameIDs {
			advice = "The cloud id is the same, so nothing is left behind. What a deleted object held is not restored by creating it again."
		}
	}
	t.advise(advice, w.diff(r.Ordinal))
	w.adviseWrites(&t, r.Ordinal)
	return t
}
