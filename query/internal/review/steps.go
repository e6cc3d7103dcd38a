package review

import (
	"cmp"
	"slices"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/query/internal/analysis"
	"github.com/stackhist/hist/query/internal/analysis/drift"
	"github.com/stackhist/hist/query/internal/analysis/hazard"
	"github.com/stackhist/hist/query/internal/analysis/replace"
	"github.com/stackhist/hist/query/internal/analysis/runs"
	"github.com/stackhist/hist/query/internal/history"
	"github.com/stackhist/hist/query/internal/match"
)

// judgeStep gives a step its verdict.
func (r *reviewer) judgeStep(s *Step) {
	if s.Op == state.OpUpdate || s.Op == state.OpReplace {
		r.judgeWrites(s)
	}
	if s.Op == state.OpReplace {
		s.KeptName = r.KeepsName(s.Step)
	}
	switch {
	case s.Op.Destroys() && s.SparesCloud() && (s.Said.Retained || s.Before.Custom && !s.Subject.IsProvider()): // nothing is destroyed
		if len(s.MayUndo) > 0 || s.undoesDrift() {
			s.Verdict = Reverts
		} else if s.Op == state.OpReplace && !s.HasValues() && r.hasRefreshPhase { // it may lose an edit that the table does not show
			s.Verdict = Unknown
		}
	case s.Op.Destroys():
		s.Verdict = Destructive
	case s.Op == state.OpUpdate:
		s.Verdict = s.verdictOfUpdate()
	case s.Op == state.OpCreate && !s.IsStranger && s.Before.URN != "":
		if s.Absence = r.absenceOf(s.Step); len(s.Absence.lostDrift()) > 0 {
			s.Verdict = Reverts
		}
	}
}

// verdictOfUpdate is the first that fits any of its changes. Noise is a claim, and needs every value.
func (s *Step) verdictOfUpdate() Verdict {
	has := func(m Meaning) bool {
		return slices.ContainsFunc(s.Writes, func(w *Write) bool { return w.Meaning == m })
	}
	switch {
	case slices.ContainsFunc(s.Writes, func(w *Write) bool { return w.Contest != nil }): // it takes out a resource of the stack
		return Destructive
	case s.undoesDrift():
		return Reverts
	case s.IsStranger && !has(Asks):
		return Unknown
	case len(s.MayUndo) > 0:
		return Reverts
	case has(Asks) || len(s.Said.Options) > 0:
		return Change
	case has(Unclear), len(s.Writes) == 0, s.Said.Inputs.MayHideChanges:
		return Unknown
	}
	return Noise
}

func (s *Step) undoesDrift() bool {
	return len(s.Undone) > 0 || slices.ContainsFunc(s.Writes, func(w *Write) bool { return w.Meaning == Undoes && w.Contest == nil })
}

// Absence says why the stack or the cloud lacks a resource that it has had.
type Absence struct {
	// Verdict accounts for it, or is nil.
	Verdict analysis.Verdict
	// Dismissed is set if a refresh found it gone, and that is no drift.
	Dismissed *drift.Ignored
	// Left is the version in which it left the state, or index.Never if the state still has it.
	Left int

	drift *drift.Verdict
}

// lostDrift returns the drift, if the resource was deleted outside Pulumi.
func (a *Absence) lostDrift() []*drift.Verdict {
	if a.drift == nil {
		return nil
	}
	return []*drift.Verdict{a.drift}
}

func (r *reviewer) absenceOf(s *match.Step) *Absence {
	a, goneIn := &Absence{Left: index.Never}, r.Ordinal
	ledgers := []*drift.Ledger{r.readOf(s.Identity)}
	if e := r.LastEvent(s.Identity, r.Base); e != nil && e.Deleted() {
		a.Left, goneIn = e.Ordinal, e.Ordinal
	}
	if goneIn != index.Never {
		ledgers = slices.Insert(ledgers, 0, drift.Find(r.flaps, history.Scope{Resource: s.Identity, From: goneIn, To: goneIn, All: true}))
	}
	for _, l := range slices.Backward(ledgers) {
		if v := lists.Find(l.Drift, (*drift.Verdict).Gone); v != nil {
			a.Verdict, a.drift = v, v
		}
		if at := slices.IndexFunc(l.Ignored, func(i drift.Ignored) bool { return i.Edit == nil }); at >= 0 {
			a.Dismissed = &l.Ignored[at]
		}
	}
	a.Verdict = cmp.Or(r.causeOfAbsence(s, goneIn), a.Verdict)
	return a
}

// causeOfAbsence returns the verdict that says more of a resource's absence than that it is gone, or nil.
func (r *reviewer) causeOfAbsence(s *match.Step, ordinal int) analysis.Verdict {
	urn := s.Identity.URNAt(max(ordinal, r.Base))
	for _, u := range runs.UnfinishedAnalyzer.On(r.Pass) {
		if u.Open && u.Kind == index.PendingReplacement && u.URN == urn {
			return u
		}
	}
	for _, v := range r.Read.Vanished {
		if slices.Contains(v.URNs, urn) {
			return v
		}
	}
	if ordinal == index.Never {
		return nil
	}
	for _, v := range hazard.Analyzer.On(r.Pass) {
		if v.Deletion != nil && v.Deletion.FoundGone == ordinal && slices.Contains(v.URNs, urn) {
			return v
		}
	}
	for _, v := range drift.VanishedAnalyzer.On(r.Pass) {
		if v.Ordinal == ordinal && slices.Contains(v.URNs, urn) {
			return v
		}
	}
	for _, v := range runs.DroppedAnalyzer.On(r.Pass) {
		if v.Ordinal == ordinal && slices.Contains(v.URNs, urn) {
			return v
		}
	}
	return nil
}

// traceReplacements has the analysis of replacements find the cause of each.
func (r *reviewer) traceReplacements() {
	for _, cascade := range replace.Find(r.Later, history.Scope{From: r.At, To: r.At}).Cascades {
		r.Cascades = append(r.Cascades, cascade)
		for _, l := range cascade.Members {
			if s := r.byURN[l.URN]; s != nil {
				s.Cascade, s.Link = cascade, l
			}
		}
	}
}

// findHazards has the analysis of hazards look at a preview, and gives each to the steps that bring it about.
func (r *reviewer) findHazards() {
	if !r.Preview {
		return
	}
	for _, v := range hazard.OfPlan(r.Later) {
		culprits := v.URNs
		if v.Move != nil {
			culprits = []state.URN{v.Move.Provider}
		} else if len(v.Deletion.Former) > 0 {
			culprits = lists.Distinct(v.Deletion.Former)
		}
		for _, urn := range culprits {
			if s := r.byURN[urn]; s != nil {
				s.Hazards = append(s.Hazards, v)
			}
		}
	}
}

// judgeProtection looks at all steps, since Pulumi counts a resource as unchanged if only that option changes.
func (r *reviewer) judgeProtection() {
	for _, said := range r.Run.Steps {
		if !slices.Contains(said.Options, transcript.OptionProtect) {
			continue
		}
		id := r.Identify(said.Resource)
		if id == nil || r.RecordAt(id, r.Base).Option("protect") != true {
			continue
		}
		r.Unprotected = append(r.Unprotected, id.URN())
		if held := r.RecordAt(id, r.Base); r.byURN[held.URN] == nil && r.Facts.Type(held.Type).HoldsData() {
			step := history.Step{Identity: id, Op: state.OpUpdate, Base: r.Base, Comparison: history.Comparison{Before: held, After: held}}
			r.Steps = append(r.Steps, &Step{Step: &match.Step{Step: step, Said: said, Subject: held.URN}, Verdict: Change, Severity: analysis.Info})
		}
	}
}
