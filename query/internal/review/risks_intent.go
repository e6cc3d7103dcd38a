package review

import (
	"fmt"
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/facts"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/analysis/drift"
	"github.com/stackhist/hist/query/internal/analysis/flap"
	"github.com/stackhist/hist/query/internal/analysis/hazard"
	"github.com/stackhist/hist/query/internal/analysis/objects"
	"github.com/stackhist/hist/query/internal/analysis/replace"
	"github.com/stackhist/hist/query/internal/describe"
	"github.com/stackhist/hist/query/internal/history"
)

// weighIntent finds what a step destroys although the program did not mean to.
func (r *reviewer) weighIntent(s *Step) {
	if len(s.Hazards) > 0 {
		s.add(Unintended, "")
	}
	for _, v := range s.Hazards {
		for _, urn := range v.URNs {
			if v.Kind == hazard.SharedID && r.Facts.Type(urn.Type()).HoldsData() && !s.Has(DataLoss) {
				s.add(DataLoss, "%s holds data", urn.Short())
			}
		}
	}
	switch {
	case s.OldCopy != nil && s.OldCopy.Last.SameID && !s.SparesCloud():
		s.add(Unintended, "the old copy has the cloud id of the live resource, so deleting it may delete that")
	case s.Op == state.OpDelete && s.Rename != nil && s.Before.Custom && len(s.Hazards) == 0:
		if s.Rename.Guessed {
			s.add(Unverified, "it may only be %s", renaming(s.Rename))
		} else {
			s.add(Unintended, "it is only %s, and has no alias", renaming(s.Rename))
		}
	case s.Cascade != nil && s.Verdict == Destructive:
		r.weighReplacement(s)
	}
	if s.Op.Destroys() && !s.SparesCloud() && !s.IsStranger && s.OldCopy == nil {
		for _, said := range r.reads {
			if said.ID == s.Before.ID && said.Type == s.Before.Type && providers.IDNamesObject(said.Type, said.ID) {
				s.add(Unintended, "the program reads the same object as %s. To only stop managing it, set retainOnDelete in an update before this one", said.Short())
			}
		}
		for _, holder := range r.options.Neighbours.HoldersOf(r.History, s.Before) {
			s.add(Unintended, "%s of stack %s is the same object in the cloud, and would lose it", holder.URN.Short(), holder.Stack)
		}
	}
}

func (r *reviewer) weighReplacement(s *Step) {
	if cause := r.unmeantCause(s.Cascade); cause != "" {
		s.add(Unintended, "the program did not ask for this: %s", cause)
	}
	if s.After.ID != s.Before.ID || len(s.Hazards) > 0 {
		return
	}
	// The Kubernetes provider deletes first whenever it asks for a replacement under a fixed name.
	forces := func(w *Write) bool { return r.FactsOf(s.Before, w.Path).Has(facts.ForcesReplacement) }
	if providers.IsKubernetes(s.Before.Type) && s.After.Provider == s.Before.Provider && slices.ContainsFunc(s.Writes, forces) {
		return
	}
	if _, possible := objects.ReplacedItself(r.Later, s.Event); possible {
		s.add(Unverified, "the new copy gets the same cloud id. Unless the original is deleted first (deleteBeforeReplace), "+
			"which this text does not show, the update fails or deletes the live object")
	}
}

// unmeantCause says what is behind a cascade, if that is nothing that the program newly asks for.
func (r *reviewer) unmeantCause(c *replace.Cascade) string {
	link := c.Root.Link
	root := r.byURN[link.URN]
	switch {
	case root == nil:
		return ""
	case root.Absence != nil && len(root.Absence.lostDrift()) > 0:
		return root.Title() + " was deleted outside Pulumi"
	case link.CodeChanged() && len(link.Changes) == 1:
		return "only the code of a dynamic provider changes"
	case link.Cause == replace.Drifted:
		return "it undoes drift"
	case len(link.Changes) == 0 && c.EchoOf == "" && link.Cause != replace.Forced:
		if slices.ContainsFunc(r.flaps.Of(link.Identity), func(f *flap.Verdict) bool { return f.Open && f.Hidden() && f.Effect == flap.Replaces }) {
			return "the provider replaces it on every run"
		}
	}
	var causes []string
	for _, change := range link.Changes {
		w := lists.Find(root.Writes, func(w *Write) bool { return slices.Equal(w.Path, change.Path) })
		// A property that a table only names may hold a real change beside the drift or the flap within it.
		switch path := change.Path.String(); {
		case w == nil:
		case w.Meaning == Undoes && (!w.IsHidden() || slices.ContainsFunc(w.Drift, func(v *drift.Verdict) bool { return v.Place() == path })):
			causes = append(causes, path+" was changed outside Pulumi")
		case w.Repeats && (w.Meaning == Idle || w.Meaning == Unclear && w.Flap.Path == path):
			causes = append(causes, path+" flaps")
		case w.Meaning == Idle:
			causes = append(causes, "only the format of "+path+" differs")
		default:
			return ""
		}
	}
	return words.List(causes, 2)
}

func (r *reviewer) weighMove(s *Step) {
	if doubt := r.doubtOfMove(s); doubt != "" {
		s.add(Unverified, "%s", doubt)
	}
}

// doubtOfMove is for a provider that gets another server, profile or the like, which its resources do not
// name. It may reach the same objects as before, or none of them.
func (r *reviewer) doubtOfMove(s *Step) string {
	if !r.Preview || s.Op != state.OpUpdate || !s.Subject.IsProvider() || s.IsStranger || len(s.Hazards) > 0 {
		return ""
	}
	// A resource that is in a region or a project says so, and a place that flaps is that of a tunnel.
	places := lists.Where(r.PlacesOf(s.Before), func(setting string) bool {
		return !slices.Contains(providers.Realms, setting) && FlapAt(r.flaps, s.Identity, setting, r.Ordinal) == nil &&
			!history.IsAwaited(s.After.At(diff.Inputs, setting))
	})
	setting, _, moved := providers.Moved(places, s.Before.Side(diff.Inputs), s.After.Side(diff.Inputs))
	provider := r.ProviderOf(s.Before.Ref(), r.Base)
	if !moved || provider == nil {
		return ""
	}
	staying := lists.Where(lists.Map(r.UsersAt(provider, r.Base), (*index.Identity).URN), func(urn state.URN) bool {
		return r.byURN[urn] == nil || !r.byURN[urn].Op.Destroys()
	})
	if len(staying) == 0 {
		return ""
	}
	return fmt.Sprintf("with another %s, the provider may no longer reach %s, and a refresh would then drop what it does not find",
		setting, describe.OneOrCount(staying[0], len(staying)))
}
