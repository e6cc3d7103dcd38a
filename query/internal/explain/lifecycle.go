package explain

import (
	"slices"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/query/internal/analysis"
	"github.com/stackhist/hist/query/internal/analysis/drift"
	"github.com/stackhist/hist/query/internal/analysis/flap"
	"github.com/stackhist/hist/query/internal/analysis/hazard"
	"github.com/stackhist/hist/query/internal/analysis/runs"
)

// Absence is resources that the stack has had, and that a run creates again or its refresh finds gone.
type Absence struct {
	*Run
	Missing []*Step
	// CreatedAgain is set if the run creates them.
	CreatedAgain bool
	// Verdict accounts for their absence. Without one, Left is the version that they left the state
	// in, or index.Never if only the text's refresh found them gone.
	Verdict analysis.Verdict
	Left    int
	// WholeProvider is set if they are most of what this provider manages.
	WholeProvider state.URN
	// FoundGone is set if it was a refresh that took them out of the state.
	FoundGone bool
}

// Deletion is the resources that a run deletes.
type Deletion struct {
	*Run
	Deleted []*Step
	// Births groups them by the version that created them.
	Births []Birth
	// DoneSince is set if they have all left the state, though no version fits the run.
	DoneSince bool
	Renames   []Rename
}

// Birth is the resources that one version created.
type Birth struct {
	Ordinal int
	URNs    []state.URN
}

// Rename is a deletion that may be only half of a move. NewName is empty if only the parent changes.
type Rename struct {
	URN     state.URN
	NewName string
}

// BareUpdate is an update for which the text shows no changed property.
type BareUpdate struct {
	*Run
	Step *Step
	// Behind is the verdict that may account for it, or nil.
	Behind analysis.Verdict
}

func (Absence) story()    {}
func (Deletion) story()   {}
func (BareUpdate) story() {}

// whyAbsent is what the resources of one Absence have in common.
type whyAbsent struct {
	verdict  analysis.Verdict
	provider state.ProviderRef
	left     int
}

func (x *explainer) explainCreations(r *Run) {
	created, gone := map[int]bool{}, map[int]bool{}
	for _, s := range r.effective() {
		created[s.Identity.Number] = created[s.Identity.Number] || s.Op == transcript.OpCreate
	}
	for _, s := range r.Known {
		gone[s.Identity.Number] = gone[s.Identity.Number] || s.Op == transcript.OpDelete && s.Refresh
	}
	steps := lists.Where(r.Known, func(s *Step) bool {
		if gone[s.Identity.Number] {
			return s.Refresh
		}
		return created[s.Identity.Number] && s.Op == transcript.OpCreate && s.Before.URN != ""
	})
	causes := map[int]*Cause{}
	for _, group := range lists.Group(steps, func(s *Step) whyAbsent { return x.whyAbsent(r, s) }) {
		number, why := group[0].Identity.Number, x.whyAbsent(r, group[0])
		story := Absence{Run: r, Missing: group, CreatedAgain: created[number], Verdict: why.verdict, Left: why.left}
		last := x.LastEvent(group[0].Identity, r.Base)
		story.FoundGone = gone[number] || last != nil && last.Deleted() && x.IsRefresh(last.Ordinal)
		if why.verdict == nil && why.left == index.Never && !gone[number] {
			x.unmatched(AlreadyThere, lists.Map(Subjects(group), state.URN.Short)...)
		} else {
			cause := x.explainAbsence(story)
			for _, s := range group {
				causes[s.Identity.Number] = cause
			}
		}
	}
	for _, s := range r.Known {
		if s.Op == transcript.OpCreate {
			s.Cause = causes[s.Identity.Number]
		}
	}
}

func (x *explainer) explainAbsence(story Absence) *Cause {
	cause := Cause{Topic: AboutCreation, URN: story.Missing[0].Subject, Predicted: story.Preview && story.CreatedAgain, Story: story}
	switch {
	case story.Verdict != nil:
		switch story.Verdict.(type) {
		case *drift.Verdict, *drift.Vanished:
			cause.Topic = AboutDrift
		}
		head := story.Verdict.Common()
		c := x.add(cause, head.Severity)
		restOn(c, story.Verdict)
		c.Open = head.Open
		if c.Predicted && !c.Open {
			c.Open, c.Severity = true, analysis.Warning
		}
		return c
	case story.Left != index.Never:
		cause.Predicted = story.Preview
		return x.add(cause, analysis.Info)
	}
	severity := analysis.Warning
	if story.WholeProvider = x.wholeProvider(story); story.WholeProvider != "" {
		severity = analysis.Critical
	}
	cause.Topic, cause.Story = AboutDrift, story
	return x.add(cause, severity)
}

func (x *explainer) whyAbsent(r *Run, s *Step) whyAbsent {
	left, goneIn := index.Never, r.Ordinal
	if e := x.LastEvent(s.Identity, r.Base); e != nil && e.Deleted() {
		left, goneIn = e.Ordinal, e.Ordinal
	}
	if v := x.verdictOnAbsence(s, goneIn); v != nil {
		return whyAbsent{verdict: v}
	}
	if left == index.Never {
		return whyAbsent{provider: s.Before.Provider, left: left}
	}
	return whyAbsent{left: left}
}

// verdictOnAbsence returns the verdict about a resource's leaving the state in a version, or nil.
func (x *explainer) verdictOnAbsence(s *Step, ordinal int) analysis.Verdict {
	if pending := x.unfinishedOn(s.Subject, index.PendingReplacement); len(pending) > 0 && pending[0].Open {
		return pending[0]
	}
	urn := s.Identity.URNAt(ordinal)
	for _, v := range hazard.Analyzer.On(x.Pass) {
		if v.Deletion != nil && v.Deletion.FoundGone == ordinal && ordinal != index.Never && slices.Contains(v.URNs, urn) {
			return v
		}
	}
	for _, v := range drift.VanishedAnalyzer.On(x.Pass) {
		if v.Ordinal == ordinal && slices.Contains(v.URNs, urn) {
			return v
		}
	}
	for _, v := range runs.DroppedAnalyzer.On(x.Pass) {
		if v.Ordinal == ordinal && slices.Contains(v.URNs, urn) {
			return v
		}
	}
	for _, v := range x.driftOf(s.Identity) {
		if v.Gone() && v.Ordinal == ordinal {
			return v
		}
	}
	return nil
}

// wholeProvider returns the provider of several missing resources if they are most of what it manages, or "".
func (x *explainer) wholeProvider(a Absence) state.URN {
	p := x.ProviderOf(a.Missing[0].Before.Provider, a.Base)
	if p == nil || len(a.Missing) == 1 {
		return ""
	}
	managed := lists.Count(x.UsersAt(p, a.Base), func(id *index.Identity) bool { return x.RecordUpTo(id, a.Base).Managed() })
	if !drift.IsMost(len(a.Missing), managed-len(a.Missing)) {
		return ""
	}
	return p.Identity.URN()
}

func (x *explainer) explainDeletions(r *Run) {
	deleted := lists.Where(r.Known, func(s *Step) bool {
		return s.Op == transcript.OpDelete && !s.Refresh && !s.Failed && !s.Subject.IsDefaultProvider()
	})
	if len(deleted) == 0 {
		return
	}
	stillThere := slices.ContainsFunc(deleted, func(s *Step) bool { return s.Identity.Gone == index.Never })
	story := Deletion{Run: r, Deleted: deleted, DoneSince: r.Ordinal == index.Never && !stillThere}
	born := func(s *Step) int { return x.lastCreation(s.Identity, r.Base) }
	for _, group := range lists.Group(deleted, born) {
		story.Births = append(story.Births, Birth{born(group[0]), Subjects(group)})
	}
	if r.Kind != state.KindDestroy {
		story.Renames = renamesAmong(r, deleted)
	}
	c := x.add(Cause{Topic: AboutDeletion, URN: deleted[0].Subject, Predicted: r.Preview, Story: story}, analysis.Warning)
	for _, s := range deleted {
		s.Cause = c
	}
	if story.DoneSince {
		c.Settle()
	}
}

func (x *explainer) lastCreation(id *index.Identity, ordinal int) int {
	events, _ := x.Split(id, ordinal)
	for _, e := range slices.Backward(events) {
		if e.Created() {
			return e.Ordinal
		}
	}
	return 0
}

// renamesAmong pairs deletions with creations of the same type: by name, or where there is one of each.
func renamesAmong(r *Run, deleted []*Step) []Rename {
	created := map[string][]string{}
	for _, s := range r.Steps {
		if s.Op == transcript.OpCreate {
			created[s.TypeName()] = append(created[s.TypeName()], s.Name)
		}
	}
	var renames []Rename
	for _, group := range lists.Group(deleted, func(s *Step) string { return s.Type }) {
		names := created[group[0].TypeName()]
		for _, s := range group {
			if slices.Contains(names, s.Name) {
				renames = append(renames, Rename{URN: s.Subject})
			} else if len(group) == 1 && len(names) == 1 {
				renames = append(renames, Rename{s.Subject, names[0]})
			}
		}
	}
	return renames
}

func (x *explainer) explainBareUpdate(r *Run, s *Step) {
	var behind []analysis.Verdict
	for _, u := range x.unfinishedOn(s.Subject, index.InitErrors) {
		if u.From <= r.Base && (u.Open || r.Base < u.Until) {
			behind = append(behind, u)
		}
	}
	behind = append(behind, openOnes(x.driftOf(s.Identity), func(*drift.Verdict) bool { return true })...)
	behind = append(behind, openOnes(x.Flaps.Of(s.Identity), func(f *flap.Verdict) bool { return f.Effect != flap.Harmless })...)
	story := BareUpdate{Run: r, Step: s}
	if len(s.Options) > 0 {
		behind = nil
	} else if len(behind) > 0 {
		story.Behind = behind[0]
	}
	restOn(x.add(Cause{Topic: AboutChange, URN: s.Subject, Predicted: r.Preview, Story: story}, analysis.Info), behind...)
}
