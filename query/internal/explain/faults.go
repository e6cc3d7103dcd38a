package explain

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/integrity"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/query/internal/analysis"
	"github.com/stackhist/hist/query/internal/analysis/refs"
)

// BrokenState is an integrity error, and the broken reference behind it.
type BrokenState struct {
	Ref *refs.Verdict
	// OnlyNamed is the one referrer, of several, that the error names.
	OnlyNamed state.URN
	// OnlyLive is set if every recorded version is valid.
	OnlyLive bool
	// OnlyNoticed is set if the state was broken before the run read it.
	OnlyNoticed bool
	// LostComponent is set if the target is a component that can be put back.
	LostComponent bool
	// Others are the open faults that the text does not show.
	Others []*refs.Verdict
	// MentionsForce is set if Pulumi suggests --force.
	MentionsForce bool
}

func (s BrokenState) describe(w Writer) Explanation { return Explanation{Text: w.brokenState(s)} }

// explainFaults matches integrity errors with broken references.
func (x *explainer) explainFaults() {
	for _, fault := range x.Said.Faults {
		if !(transcript.Resource{URN: fault.URN}).Shortened() && !x.Owns(state.URN(fault.URN).Stack()) {
			continue
		}
		// The open ones come first, and then the newest.
		ref := lists.Find(refs.Analyzer.On(x.Pass), func(ref *refs.Verdict) bool { return isFault(ref, fault) })
		if ref == nil {
			x.unknownFault(fault)
			continue
		}
		cause := lists.Find(refs.Analyzer.On(x.Pass), func(other *refs.Verdict) bool { return other.ID == ref.EchoOf })
		x.explainRef(cmp.Or(cause, ref), fault)
	}
}

func isFault(ref *refs.Verdict, fault transcript.Fault) bool {
	switch {
	case fault.Kind == transcript.FaultDuplicate:
		return ref.Kind == integrity.Duplicate && fault.Matches(ref.Target)
	case fault.Kind == transcript.FaultMagic:
		return ref.Kind == integrity.Malformed && ref.Target == "manifest"
	case fault.Kind == transcript.FaultSnippet:
		return ref.Kind == integrity.Malformed && ref.Target == "snippets"
	case fault.Kind == transcript.FaultExtension:
		return ref.Kind == integrity.ExtensionRef && strings.HasPrefix(ref.Target, fault.Target)
	case fault.Target == "":
		return ref.Kind == integrity.Malformed && (fault.Matches(ref.Target) || fault.URN == "" && slices.Contains(ref.Referrers, ""))
	case fault.Kind == transcript.FaultProvider:
		cutShort := strings.HasPrefix(ref.Target, fault.Target) && slices.Contains(ref.Referrers, state.URN(fault.URN))
		return ref.Kind == integrity.Provider && (fault.MatchesTarget(ref.Target) || cutShort)
	}
	return ref.Kind == string(fault.Kind) && fault.MatchesTarget(ref.Target)
}

func (x *explainer) explainRef(ref *refs.Verdict, fault transcript.Fault) {
	story := BrokenState{Ref: ref}
	if len(ref.Referrers) > 1 && len(x.Said.Faults) == 1 {
		story.OnlyNamed = state.URN(fault.URN)
	}
	if ref.Open {
		story.OnlyLive, story.OnlyNoticed = x.onlyLiveIsBroken(ref), x.Said.FaultOnRead
		story.LostComponent, story.Others = x.lostComponent(ref), x.faultsNotInText(ref)
		story.MentionsForce = slices.ContainsFunc(x.Said.Diagnostics, func(d transcript.Diagnostic) bool {
			return strings.Contains(d.Message, "--force")
		})
	}
	cause := Cause{Topic: AboutBrokenState, Story: story}
	if ref.URN().Valid() { // the manifest or an extension is no resource
		cause.URN = ref.URN()
	}
	c := x.add(cause, analysis.Critical, ref.ID)
	restOn(c, ref)
	restOn(c, ref.Echoes...)
	restOn(c, story.Others...)
	if !ref.Open {
		c.Settle()
	}
}

func (x *explainer) onlyLiveIsBroken(ref *refs.Verdict) bool {
	if ref.From == 0 || ref.From != x.Latest() || x.Versions[ref.From].Kind != state.KindUnrecorded {
		return false
	}
	return !slices.ContainsFunc(refs.Analyzer.On(x.Pass), func(other *refs.Verdict) bool { return other.From < ref.From })
}

// lostComponent reports whether a missing target was a component, and is still gone.
func (x *explainer) lostComponent(ref *refs.Verdict) bool {
	if ref.Fault.Loss == nil || ref.Kind == integrity.Provider {
		return false
	}
	valid := x.Previous(ref.From)
	id := x.Holder(ref.URN(), valid)
	return x.Holds(id, valid) && !x.Holds(id, x.Latest()) && !x.RecordAt(id, valid).Custom
}

func (x *explainer) faultsNotInText(told *refs.Verdict) []*refs.Verdict {
	return lists.Where(refs.Analyzer.On(x.Pass), func(ref *refs.Verdict) bool {
		inText := slices.ContainsFunc(x.Said.Faults, func(f transcript.Fault) bool { return isFault(ref, f) })
		return ref.Open && ref != told && ref.EchoOf == "" && ref.Fault != nil && !inText
	})
}

// unknownFault notes what the history knows of a fault that none of its versions has.
func (x *explainer) unknownFault(fault transcript.Fault) {
	urn := refs.TargetURN(string(fault.Kind), cmp.Or(fault.Target, fault.URN))
	last, name := index.Never, urn.Short()
	if p := x.ProviderOf(state.ProviderRef(fault.Target), x.Latest()); p != nil {
		last, name = x.LastBefore(p.Until), p.Ref().Short()
	} else if id := x.Holder(urn, x.Latest()); id != nil && fault.Kind != transcript.FaultProvider && fault.Target != "" {
		last = x.LastBefore(id.Gone)
	}
	x.result.Unmatched = append(x.result.Unmatched, Unmatched{Lack: UnknownFault, Names: []string{name}, LastHeld: last})
}
