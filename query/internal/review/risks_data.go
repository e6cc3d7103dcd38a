package review

import (
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/facts"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/analysis/lost"
	"github.com/stackhist/hist/query/internal/analysis/replace"
	"github.com/stackhist/hist/query/internal/history"
)

// routineReplacements is how many updates must have replaced a resource before one more is routine.
const routineReplacements = 2

// weighDeletion asks what is lost with the object that a step deletes.
func (r *reviewer) weighDeletion(s *Step) {
	if !s.Op.Destroys() || s.SparesCloud() {
		return
	}
	known, subject := r.Facts.Type(s.Before.Type), s.Title()
	if s.OldCopy != nil {
		subject = "the old copy " + s.Before.ID + " of " + subject
	}
	if !s.IsStranger {
		for _, e := range r.Timeline(s.Identity) {
			if e.Replaced && r.Versions[e.Ordinal].Result == state.Succeeded {
				s.Replaced = append(s.Replaced, e.Ordinal)
			}
		}
	}
	terms := known.OnDelete(s.Before.Side(diff.Outputs))
	notes := lists.Map(terms, func(t facts.Term) string { return t.Sentence })
	switch {
	case known.HoldsData():
		if s.Op == state.OpReplace {
			notes = append(notes, "the new copy starts empty")
		}
		s.add(DataLoss, "%s holds data, which is deleted with it%s", subject, words.After("; ", strings.Join(notes, "; ")))
	case known.Stateless() || providers.IsLocal(s.Before.Type) && len(terms) == 0:
		s.Routine = s.Op == state.OpReplace && len(s.Replaced) > 0
	case r.hasHappenedBefore(s) && !r.wasProtected(s) && !known.Property(nil).Has(facts.MayHoldData) && !slices.ContainsFunc(terms, blocksDeletion):
		s.Routine = s.Op == state.OpReplace
	default:
		s.add(Unverified, "hist does not know whether %s holds data%s. Say so under facts in .hist.yaml, with the role holds-data or stateless",
			s.Before.Type, words.After(", and ", strings.Join(notes, "; ")))
	}
}

func blocksDeletion(t facts.Term) bool { return t.Role == facts.BlocksDelete }

// weighCreation finds the creation of what may exist already, because the state has lost sight of it.
func (r *reviewer) weighCreation(s *Step) {
	if s.Op != state.OpCreate {
		return
	}
	const outcome = "The update would then fail, or make a second one that starts empty"
	isPending := func(e *index.Episode) bool {
		return e.Kind == index.PendingOperation && e.Until == index.Never && e.Instance == "creating" && state.URN(e.Last.Target) == s.Subject
	}
	if slices.ContainsFunc(r.UnfinishedWork(), isPending) {
		s.add(Unverified, "an interrupted run may have created it already. %s", outcome)
	}
	if s.Absence == nil || s.Absence.Left == index.Never || s.Verdict == Reverts || !s.Before.Managed() || providers.IsLocal(s.Before.Type) {
		return
	}
	wasDropped := func(e *lost.Entry) bool { return e.Identity == s.Identity && !e.Delete && e.Cause == lost.Edited }
	if slices.ContainsFunc(lost.FinderOf(r.History).In(s.Absence.Left), wasDropped) && !r.CleanRunSince(s.Absence.Left) {
		s.add(Unverified, "no run deleted the original, %s, so it may still exist. %s", s.Before.ID, outcome)
	}
}

// hasHappenedBefore reports whether earlier updates have replaced a resource as a step does: often
// enough, and for the same inputs. To delete it for good is never like them.
func (r *reviewer) hasHappenedBefore(s *Step) bool {
	if len(s.Replaced) < routineReplacements || s.Op == state.OpDelete && s.OldCopy == nil {
		return false
	}
	return s.Link == nil || !slices.ContainsFunc(s.Link.Changes, func(c diff.Change) bool {
		changedIt := func(ordinal int) bool {
			return history.Touches(r.EventAt(s.Identity, ordinal), diff.Inputs, state.Path{c.Path.Property()}.String())
		}
		return c.Real() && history.IsKnown(c.New) && !slices.ContainsFunc(s.Replaced, changedIt)
	})
}

// narrowRoutine leaves a replacement routine only if all that have the same cause are.
func (r *reviewer) narrowRoutine() {
	notRoutine := map[*replace.Cascade]bool{}
	for _, s := range r.Steps {
		notRoutine[s.Cascade] = notRoutine[s.Cascade] || s.Op == state.OpReplace && (!s.Routine || len(s.Risks) > 0)
	}
	for _, s := range r.Steps {
		s.Routine = s.Routine && !notRoutine[s.Cascade]
	}
}

// wasProtected reports whether the resource has ever had the option protect, which says that somebody feared for it.
func (r *reviewer) wasProtected(s *Step) bool {
	return s.Before.Option("protect") == true || r.EverChanged(s.Identity, "protect")
}

// weighSafeguards finds the changes that shorten retention, or turn off backups or protection.
func (r *reviewer) weighSafeguards(s *Step) {
	known := r.Facts.Type(s.Before.Type)
	if slices.Contains(r.Unprotected, s.Before.URN) && known.HoldsData() && !s.Op.Destroys() {
		s.add(DataLoss, "the option protect is taken off %s, which holds data", s.Title())
	}
	if s.Op == state.OpDelete && !s.SparesCloud() && !known.HoldsData() && !r.deletesWhatItNeeds(s) {
		if sentence := known.Weakens(nil, s.Before.Side(diff.Inputs), state.Absent); sentence != "" {
			s.add(DataLoss, "it %s", sentence)
		}
	}
	if s.Op == state.OpCreate && s.Rename == nil && s.Absence == nil && r.namesLiveData(s) {
		if sentence := known.Weakens(nil, state.Absent, s.After.Side(diff.Inputs)); sentence != "" {
			s.add(DataLoss, "it %s", sentence)
		}
	}
	for _, w := range s.Writes {
		if w.Meaning == Idle || w.Meaning == Unclear && w.IsHidden() {
			continue
		}
		if sentence := known.Weakens(w.Path, w.Old, w.New); sentence != "" {
			turnsItOn := func(other *Write) bool {
				return strings.HasPrefix(sentence, "turns off") && known.Weakens(other.Path, other.New, other.Old) == sentence
			}
			if w.Removed() && slices.ContainsFunc(s.Writes, turnsItOn) { // the setting has only moved
				continue
			}
			s.add(DataLoss, "it %s", sentence)
		} else if history.IsAwaited(w.New) && r.guardsData(s, w.Path, w.Old) {
			s.add(Unverified, "%s protects data, and its new value is not known before the update", w.Path)
		} else if doubt := known.MayWeaken(s.After.Side(diff.Inputs), w.Path, w.Old, w.New); doubt != "" && w.Real() {
			s.add(Unverified, "it %s", doubt)
		}
	}
}

// namesLiveData reports whether a new resource has among its inputs the id of one that holds data already.
func (r *reviewer) namesLiveData(s *Step) bool {
	for _, value := range s.After.Side(diff.Inputs) {
		text, _ := value.(string)
		if slices.ContainsFunc(r.WithID(text), func(id *index.Identity) bool { return r.Holds(id, r.Base) && r.Facts.Type(id.URN().Type()).HoldsData() }) {
			return true
		}
	}
	return false
}

// deletesWhatItNeeds reports whether the run also deletes or replaces a resource that the step's own depends on.
func (r *reviewer) deletesWhatItNeeds(s *Step) bool {
	return slices.ContainsFunc(s.Before.Dependencies, func(urn state.URN) bool { return r.byURN[urn] != nil && r.byURN[urn].Op.Destroys() })
}

// guardsData reports whether a property, or one within it, is about retention, backups or protection.
func (r *reviewer) guardsData(s *Step, path state.Path, value any) (guards bool) {
	r.FactsOf(s.Before, path).Walk(value, func(p *facts.Property, _ any) bool {
		guards = guards || p.Has(facts.Retention) || p.Has(facts.Protects) || p.Has(facts.BlocksDelete) || p.Has(facts.Expires)
		return !guards
	})
	return guards
}
