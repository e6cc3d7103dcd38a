package review

import (
	"fmt"
	"slices"

	"github.com/stackhist/hist/internal/access"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/query/internal/analysis"
	"github.com/stackhist/hist/query/internal/history"
	"github.com/stackhist/hist/query/internal/safe"
)

// Risk is a reason why a person should look at a step before it runs.
type Risk string

// The risks.
const (
	DataLoss    Risk = "data-loss"
	Unintended  Risk = "unintended"
	MayRevert   Risk = "reverts"
	Stale       Risk = "stale"
	OpensAccess Risk = "opens-access"
	Unverified  Risk = "unverified"
)

// Risks are listed worst first.
var Risks = []Risk{DataLoss, Unintended, MayRevert, Stale, OpensAccess, Unverified}

// Finding is a risk of one step. Its sentence is empty where the step's other words say it all.
// It may quote the state, and is not yet masked.
type Finding struct {
	Risk     Risk
	Sentence string
}

// Has reports whether the step has a risk.
func (s *Step) Has(risk Risk) bool {
	return slices.ContainsFunc(s.Risks, func(f Finding) bool { return f.Risk == risk })
}

func (s *Step) add(risk Risk, format string, arguments ...any) {
	s.Risks = append(s.Risks, Finding{risk, fmt.Sprintf(format, arguments...)})
}

// weigh finds a step's risks, and from them its severity.
func (r *reviewer) weigh(s *Step) {
	if s.Subject.Type() != state.RootType {
		for _, find := range []func(*Step){r.weighDeletion, r.weighSafeguards, r.weighIntent, r.weighMove, r.weighCreation, r.weighReverts, r.weighStaleness, r.weighAccess, r.weighHidden, r.weighUnread} {
			find(s)
		}
	}
	s.Risks = lists.Distinct(s.Risks)
	slices.SortStableFunc(s.Risks, func(a, b Finding) int { return slices.Index(Risks, a.Risk) - slices.Index(Risks, b.Risk) })
	switch {
	case s.Has(DataLoss) || s.Has(Unintended) || s.Has(OpensAccess):
		s.Severity = analysis.Critical
	case s.Verdict == Destructive || len(s.Risks) > 0:
		s.Severity = analysis.Warning
	}
}

func (r *reviewer) weighReverts(s *Step) {
	if s.Verdict == Reverts || s.undoesDrift() || len(s.MayUndo) > 0 {
		s.add(MayRevert, "")
	}
}

// weighHidden finds the updates whose hidden values could carry a risk.
func (r *reviewer) weighHidden(s *Step) {
	if s.Op != state.OpUpdate || s.Verdict == Reverts {
		return
	}
	if s.IsStranger && s.Verdict == Unknown {
		s.add(Unverified, "")
		return
	}
	if len(s.Writes) == 0 && s.Verdict == Unknown && history.IsHidden(s.Before.Side(diff.Inputs)) && r.mayBeFoundChanged(s) {
		s.add(Unverified, "a secret may change, and may have been set outside Pulumi")
	}
	for _, w := range s.Writes {
		if w.Meaning != Unclear || slices.Contains(s.Alike, w.Path.String()) {
			continue
		}
		held, path := w.OldPath.Get(s.Before.Side(diff.Inputs)), w.Path.String()
		switch {
		case state.IsSecret(held) || state.IsSecret(w.New):
			if r.mayBeFoundChanged(s) {
				s.add(Unverified, "the secret %s changes, and may have been set outside Pulumi", path)
			}
		case w.MayBeDrift:
			s.add(Unverified, "a refresh found %s changed, and the text does not show whether the update undoes that", path)
		case w.Access.Effect != access.None:
			s.add(Unverified, "%s decides who has access, and the text does not show its new value", path)
		case r.guardsData(s, w.Path, held):
			s.add(Unverified, "%s protects data, and the text does not show its new value", path)
		}
	}
}

// weighUnread finds a creation whose values were damaged in the text, and may hold any risk.
func (r *reviewer) weighUnread(s *Step) {
	if s.Op != state.OpCreate {
		return
	}
	state.Leaves(s.After.Side(diff.Inputs), nil, func(path state.Path, _ any) {
		if slices.Contains(path, any(transcript.UnreadKey)) {
			s.add(Unverified, "hist could not read all of its values, so the text may have lost some lines")
		}
	})
}

// mayBeFoundChanged reports whether a refresh since the resource's last write, or the run's own, has found
// anything changed. Printed text does not show a secret that its refresh finds changed. Otherwise a secret
// that differs is one that the program has changed.
func (r *reviewer) mayBeFoundChanged(s *Step) bool {
	_, since := r.Split(s.Identity, r.LastWrite(s.Identity, r.Base))
	isPrinted := r.Form == transcript.Diff || r.Form == transcript.Table
	return isPrinted && r.hasRefreshPhase || r.readings[s.Identity] != nil || slices.ContainsFunc(since, func(e index.Event) bool { return e.Modified || e.Has(index.Change.Real) })
}

// ID identifies the steps of one resource by their values and their risks, so that to accept one
// change is not to accept the next.
func ID(h *history.History, steps []*Step) string {
	var parts []string
	for _, s := range steps {
		parts = append(parts, s.identify(h)...)
	}
	return analysis.New("step", true, analysis.Info, parts...).ID
}

func (s *Step) identify(h *history.History) []string {
	mask := safe.Mask{Facts: h.Facts}
	parts := []string{string(s.Subject), string(s.Op), s.Before.ID}
	if s.Op.Destroys() { // an object that is made again may get the same id
		parts = append(parts, s.Before.Created)
	}
	for _, w := range s.Writes {
		switch {
		case w.Meaning == Idle: // a time of the run would give every preview another id
		case w.IsHidden() || mask.HoldsCredential(w.Before, diff.Inputs, w.OldPath) || mask.HoldsCredential(w.After, diff.Inputs, w.Path):
			// With no values to go by, the id holds until the resource is next written.
			if parts = append(parts, w.Path.String()); !s.IsStranger {
				parts = append(parts, h.Versions[h.LastWrite(s.Identity, s.Base)].Key)
			}
		default:
			parts = append(parts, fmt.Sprint(w.Path, diff.Digest(w.Old), diff.Digest(w.New)))
		}
	}
	for _, f := range s.Risks {
		parts = append(parts, string(f.Risk), f.Sentence)
	}
	parts = append(parts, lists.Map(s.Outputs, func(o Output) string { return o.Name })...)
	for _, v := range slices.Concat(s.Undone, s.MayUndo) {
		parts = append(parts, v.Path)
	}
	return parts
}
