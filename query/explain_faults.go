package query

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/integrity"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
)

// explainFaults matches integrity errors with broken references.
func (x *explainer) explainFaults() {
	for _, fault := range x.said.Faults {
		if !x.owns(URN(fault.URN).Stack()) {
			continue
		}
		// The open ones come first, and then the newest.
		ref := lists.Find(x.diagnosis.Refs, func(ref *Ref) bool { return isFault(ref, fault) })
		if ref == nil {
			x.unknownFault(fault)
			continue
		}
		cause := lists.Find(x.diagnosis.Refs, func(other *Ref) bool { return other.ID == ref.EchoOf })
		x.tellRef(cmp.Or(cause, ref), fault)
	}
}

func isFault(ref *Ref, fault transcript.Fault) bool {
	switch {
	case fault.Kind == transcript.FaultDuplicate:
		return ref.Kind == integrity.Duplicate && ref.Target == fault.URN
	case fault.Kind == transcript.FaultMagic:
		return ref.Kind == integrity.Malformed && ref.Target == "manifest"
	case fault.Kind == transcript.FaultSnippet:
		return ref.Kind == integrity.Malformed && ref.Target == "snippets"
	case fault.Target == "":
		return ref.Kind == integrity.Malformed && (ref.Target == fault.URN || fault.URN == "" && slices.Contains(ref.Referrers, ""))
	case fault.Kind == transcript.FaultProvider: // a pasted line may have lost its end
		return ref.Kind == integrity.Provider && (ref.Target == fault.Target ||
			strings.HasPrefix(ref.Target, fault.Target) && slices.Contains(ref.Referrers, URN(fault.URN)))
	}
	return ref.Kind == string(fault.Kind) && ref.Target == fault.Target
}

func (x *explainer) tellRef(ref *Ref, fault transcript.Fault) {
	e := x.add(AboutBrokenState, targetURN(ref.Kind, ref.Target), "", false, Critical, ref.ID)
	e.Summary = ref.Summary
	if len(ref.Referrers) > 1 && fault.URN != "" && len(x.said.Faults) == 1 {
		e.cite("the error", fmt.Sprintf("names only %s, since Pulumi stops at the first fault", URN(fault.URN).Short()))
	}
	e.retell(ref)
	restOn(e, lists.Where(x.diagnosis.Refs, func(echo *Ref) bool { return echo.EchoOf == ref.ID })...)
	if !ref.Open {
		e.settle()
		e.Summary += "; it has healed since, in " + *ref.HealedAt
		return
	}
	if x.versions[ref.from].Kind == state.KindUnrecorded && ref.from == x.latest() && ref.from > 0 &&
		!slices.ContainsFunc(x.diagnosis.Refs, func(other *Ref) bool { return other.from < ref.from }) {
		e.cite("history", "every recorded version is valid; only the live state is broken")
	}
	if x.said.FaultOnRead {
		e.cite("this run", "only noticed it: the state was broken before the run read it")
	}
	valid := x.previous(ref.from)
	if ref.Problem == integrity.Missing && ref.Kind != integrity.Provider && valid != index.Never && x.isLostComponent(e.URN, valid) {
		e.cite("to mend", fmt.Sprintf("put it back from %s; it is a component, so that changes nothing in the cloud", x.label(valid)))
	}
	others := lists.Where(x.diagnosis.Refs, func(other *Ref) bool {
		return other.Open && other != ref && other.EchoOf == "" && other.Upstream == nil &&
			!slices.ContainsFunc(x.said.Faults, func(f transcript.Fault) bool { return isFault(other, f) })
	})
	for _, other := range lists.Head(others, 3) {
		e.cite("also broken", other.Summary)
	}
	restOn(e, others...)
	warns := func(s Step) bool { return strings.Contains(s.Text, "--force") }
	if !slices.ContainsFunc(e.Next, warns) && x.mentions("--force") {
		e.advise("Do not import with --force: that only saves the fault again.", "")
	}
}

// isLostComponent reports whether a URN was a component's at a version, and that is now gone.
func (x *explainer) isLostComponent(urn URN, ordinal int) bool {
	id := x.holder(urn, ordinal)
	if id == nil {
		return false
	}
	row := x.rowAt(id, ordinal)
	return row != 0 && x.rowAt(id, x.latest()) == 0 && !x.record(row).Custom
}

func (x *explainer) mentions(text string) bool {
	return slices.ContainsFunc(x.said.Diagnostics, func(d transcript.Diagnostic) bool { return strings.Contains(d.Message, text) })
}

// unknownFault says what the history knows of a fault that none of its versions has.
func (x *explainer) unknownFault(fault transcript.Fault) {
	urn := targetURN(string(fault.Kind), cmp.Or(fault.Target, fault.URN))
	last, name := index.Never, urn.Short()
	if p := x.instanceOf(state.ProviderRef(fault.Target), x.latest()); p != nil {
		last, name = x.lastBefore(p.until), p.name()
	} else if id := x.holder(urn, x.latest()); id != nil && fault.Kind != transcript.FaultProvider {
		last = x.lastBefore(id.Gone)
	}
	var known string
	if last != index.Never && fault.Target != "" {
		known = fmt.Sprintf(" The last version that has %s is %s.", name, x.label(last))
	}
	x.unmatched("No indexed version has the integrity error in the text%s. "+
		"It may be in a file that was being imported, or in a state that was mended before hist read it.%s",
		when(name != "", ", about "+name), known)
}
