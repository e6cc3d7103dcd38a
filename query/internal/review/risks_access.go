package review

import (
	"fmt"
	"slices"

	"github.com/stackhist/hist/internal/access"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/facts"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/history"
)

// weighAccess notes what a step does to access, and finds one that opens it.
func (r *reviewer) weighAccess(s *Step) {
	known := r.Facts.Type(s.Before.Type)
	switch {
	case s.Op == state.OpCreate && s.Absence == nil && s.Rename == nil: // otherwise it was as open before
		s.Access = access.OfCreation(known, s.After.Side(diff.Inputs))
	case s.Op == state.OpDelete && s.Rename == nil && !s.SparesCloud() && !r.deletesWhatItNeeds(s):
		s.Access = access.OfDeletion(known, s.Before.Side(diff.Inputs))
	}
	weight := func(e access.Effect) int {
		return slices.Index([]access.Effect{access.Touches, access.Closes, access.Opens}, e)
	}
	for _, w := range s.Writes {
		if service := r.movedService(s, w); service != nil {
			w.Access = access.Verdict{Effect: access.Touches, Sentence: fmt.Sprintf("follows %s to port %v", service.Title(), w.New)}
		}
		if w.Meaning != Idle && !w.IsHidden() && weight(w.Access.Effect) > weight(s.Access.Effect) {
			s.Access = w.Access
		}
	}
	if s.Access.Effect == access.Opens {
		s.add(OpensAccess, "%s %s", s.Title(), s.Access.Sentence)
	} else if r.deletesLastPolicy(s) {
		s.add(Unverified, "it is the stack's last network policy in its namespace, so the pods that stay may then take traffic from anywhere")
	}
}

// deletesLastPolicy reports whether a step leaves workloads of the stack in a namespace with none of its network policies.
func (r *reviewer) deletesLastPolicy(s *Step) bool {
	if s.Op != state.OpDelete || s.SparesCloud() || !providers.IsNetworkPolicy(s.Before.Type) {
		return false
	}
	namespaceOf := func(object *history.Record) any { return object.At(diff.Outputs, "metadata.namespace") }
	staying := lists.Where(r.LiveAt(r.Base), func(held *state.Resource) bool {
		return held != nil && providers.IsKubernetes(held.Type) && (r.byURN[held.URN] == nil || r.byURN[held.URN].Op != state.OpDelete) &&
			diff.Equivalent(namespaceOf(history.RecordOf(held)), namespaceOf(s.Before))
	})
	runsPods := func(held *state.Resource) bool { return history.RecordOf(held).Has(diff.Inputs, "spec.template") }
	mayShareNamespace := func(other *Step) bool {
		namespace, isKnown := other.After.At(diff.Inputs, "metadata.namespace").(string)
		return !isKnown || namespace == namespaceOf(s.Before)
	}
	isPolicy := func(held *state.Resource) bool { return providers.IsNetworkPolicy(held.Type) }
	isNewPolicy := func(other *Step) bool {
		return other.Op == state.OpCreate && providers.IsNetworkPolicy(other.Subject.Type()) && mayShareNamespace(other)
	}
	return slices.ContainsFunc(staying, runsPods) && !slices.ContainsFunc(staying, isPolicy) && !slices.ContainsFunc(r.Steps, isNewPolicy)
}

// movedService returns the step that moves a listener or the like between the same two ports as a change
// moves an open rule, or nil. The rule then lets in no more than it did.
func (r *reviewer) movedService(s *Step, w *Write) *Step {
	movesPort := func(s *Step, other *Write) bool {
		return r.FactsOf(s.Before, other.Path).Has(facts.Port) && diff.Equivalent(other.Old, w.Old) && diff.Equivalent(other.New, w.New)
	}
	if _, isNumber := w.New.(float64); w.Access.Effect != access.Opens || !isNumber || !movesPort(s, w) {
		return nil
	}
	place := w.Path[:len(w.Path)-1]
	rule, _ := place.Get(s.After.Side(diff.Inputs)).(map[string]any)
	for key, port := range rule {
		if r.FactsOf(s.Before, place.Child(key)).Has(facts.Port) && !diff.Equivalent(port, w.New) { // it has become a range
			return nil
		}
	}
	return lists.Find(r.Steps, func(other *Step) bool {
		isRule := r.Facts.Type(other.Before.Type).Property(nil).Has(facts.Access)
		return other != s && !isRule && slices.ContainsFunc(other.Writes, func(moved *Write) bool { return movesPort(other, moved) })
	})
}
