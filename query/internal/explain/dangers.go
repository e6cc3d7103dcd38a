package explain

import (
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/query/internal/analysis"
	"github.com/stackhist/hist/query/internal/analysis/hazard"
	"github.com/stackhist/hist/query/internal/analysis/objects"
	"github.com/stackhist/hist/query/internal/analysis/replace"
)

// Danger is a step that takes a live object with it or loses track of one, which Pulumi does not know.
type Danger struct {
	*Run
	Kind  hazard.Kind
	Steps []*Step
	// Others are the resources that would be left without their object, where those are not the steps' own.
	Others []string
	// Move is set for a provider that would point elsewhere. Its To is not known.
	Move hazard.Move
	// Contest is set for an update that takes another resource's member out of a list.
	Contest *Difference
}

func (Danger) story() {}

// explainDangers warns of the hazards that a preview would bring about.
func (x *explainer) explainDangers(r *Run) {
	if !r.Preview {
		return
	}
	dangers := []*Danger{{Run: r, Kind: hazard.SameIDReplaced}, {Run: r, Kind: hazard.SharedID}, {Run: r, Kind: hazard.RenamedUnaliased}}
	note := func(d *Danger, s *Step, others ...string) {
		d.Steps, d.Others = append(d.Steps, s), append(d.Others, others...)
	}
	for _, s := range r.Known {
		if d := x.providerMove(r, s); d != nil {
			dangers = append(dangers, d)
		}
		if d := lists.Find(s.Differences, func(d *Difference) bool { return d.Contested != nil }); d != nil {
			dangers = append(dangers, &Danger{Run: r, Kind: hazard.TwoOwners, Steps: []*Step{s}, Contest: d})
		}
		removes := s.Op == transcript.OpDelete || s.Op == transcript.OpReplace
		if s.Refresh || !removes || s.SparesCloud() {
			continue
		}
		if twins := x.survivingTwins(r, s); len(twins) > 0 {
			note(dangers[1], s, twins...)
		} else if successor := namesakeCreated(r, s); successor != "" {
			note(dangers[2], s, successor)
		} else if keepsItsName(r, s) {
			note(dangers[0], s)
		}
	}
	for _, d := range dangers {
		if len(d.Steps) == 0 {
			continue
		}
		cause := Cause{Topic: AboutDeletion, URN: d.Steps[0].Subject, Predicted: true, Story: *d}
		if d.Kind == hazard.ProviderMoved {
			cause.Topic, cause.Path = AboutChange, d.Move.Setting
		}
		c := x.add(cause, analysis.Critical, string(d.Kind))
		if d.Kind == hazard.SharedID {
			restOn(c, openOnes(hazard.Analyzer.On(x.Pass), func(v *hazard.Verdict) bool { return v.Kind == d.Kind && slices.Contains(v.URNs, c.URN) })...)
		}
		for _, s := range d.Steps {
			if s.Danger = c; s.Op == transcript.OpReplace && s.Cause != nil {
				s.Cause.Severity = analysis.Critical
			}
		}
	}
}

// providerMove returns the danger of an update that points a provider away from its resources, or nil.
func (x *explainer) providerMove(r *Run, s *Step) *Danger {
	if s.Op != transcript.OpUpdate || !s.Subject.IsProvider() {
		return nil
	}
	for _, d := range s.Differences {
		from, _ := s.Before.Side(diff.Inputs)[d.Path].(string)
		if !providers.IsPlace(d.Path) || from == "" || d.Bearing == Idle {
			continue
		}
		move := hazard.Move{Provider: s.Subject, Setting: d.Path, From: from}
		staying := slices.DeleteFunc(hazard.WouldStay(x.History, s.Identity, r.Base, move), r.removes)
		if len(staying) > 0 {
			return &Danger{Run: r, Kind: hazard.ProviderMoved, Steps: []*Step{s}, Others: lists.Map(staying, state.URN.Short), Move: move}
		}
	}
	return nil
}

// removes reports whether a run deletes or replaces a resource.
func (r *Run) removes(urn state.URN) bool {
	return slices.ContainsFunc(r.Known, func(s *Step) bool {
		return s.Subject == urn && !s.Refresh && (s.Op == transcript.OpDelete || s.Op == transcript.OpReplace)
	})
}

// survivingTwins names the other resources that stand for a step's object, and that the run keeps.
func (x *explainer) survivingTwins(r *Run, s *Step) []string {
	var names []string
	for _, twin := range objects.Twins(x.History, s.Identity, r.Base) {
		if !slices.ContainsFunc(r.Known, func(other *Step) bool { return other.Identity == twin && other.Op == transcript.OpDelete }) {
			names = append(names, twin.URN().Short())
		}
	}
	return names
}

// fixedName returns the physical name that the program gives a resource, or "" if a provider makes it up.
func fixedName(s *Step) string {
	name := providers.PhysicalName(s.Before.Side(diff.Inputs))
	if strings.EqualFold(providers.NameStem(name), s.Subject.Name()) || !providers.IDNamesObject(s.Before.Type, s.Before.ID) {
		return ""
	}
	return name
}

// namesakeCreated names the resource that the run creates under the physical name of one that it deletes, or "".
func namesakeCreated(r *Run, s *Step) string {
	name := fixedName(s)
	if s.Op != transcript.OpDelete || name == "" {
		return ""
	}
	for _, other := range r.Steps {
		if other.Op != transcript.OpCreate || other.Inputs == nil || other.TypeName() != s.Subject.TypeName() {
			continue
		}
		_, inputs := other.Inputs.Complete(nil)
		if providers.PhysicalName(inputs) == name && !providers.ScopesDiffer(s.Before.Side(diff.Inputs), inputs) {
			return other.Short()
		}
	}
	return ""
}

// keepsItsName reports whether a replacement makes its new object where the old one is. A provider
// that is asked has the old one deleted first. It is not asked when it is itself what is replaced.
func keepsItsName(r *Run, s *Step) bool {
	n := s.Node
	if s.Op != transcript.OpReplace || s.DeletesFirst || n == nil || n.Through != replace.ThroughProvider || fixedName(s) == "" {
		return false
	}
	if above := n.Above.Above; above != nil && above.isNew() { // a new cluster
		return false
	}
	for _, d := range n.Above.Differences {
		if providers.IsPlace(state.Property(d.Path)) {
			return false
		}
	}
	// Its namespace, say, may be made anew under another name.
	movesWith := func(urn state.URN) bool {
		return slices.ContainsFunc(r.Known, func(other *Step) bool {
			return other.Before.URN == urn && other.Op == transcript.OpReplace && other.Before.Managed() && fixedName(other) == ""
		})
	}
	return !slices.ContainsFunc(s.Before.DependenciesOf("metadata"), movesWith)
}
