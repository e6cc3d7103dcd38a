package refs

import (
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/integrity"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/analysis"
	"github.com/stackhist/hist/query/internal/history"
)

// Fault is what the history shows of a breach of Pulumi's integrity rules.
type Fault struct {
	*index.Episode
	// Loss is set for a missing target, if the index has a state from before the fault.
	Loss *Loss
	// Copies are the live entries of a duplicate URN.
	Copies []Copy
	// RewrittenBy is a later run that Pulumi's error names though it only saved the fault again, or index.Never.
	RewrittenBy int
	// SavedBy is the command that the engine noted when it saved the fault, if it began from a sound state.
	SavedBy string
	// Properties are the inputs whose dependency is broken.
	Properties []string
	// TargetIsBack is set if the fault healed by the target's return.
	TargetIsBack bool
}

// Fate is what became of a missing target.
type Fate int

// The fates.
const (
	Removed Fate = iota
	// RenamedAlone means that it has a new URN, which its referrers do not follow.
	RenamedAlone
	// NeverThere means that the reference is what is new.
	NeverThere
)

// Loss is how a target came to be missing.
type Loss struct {
	Fate Fate
	// NewURN is set if it was renamed.
	NewURN state.URN
	Sign   history.EditSign
	// OldCopy is set if it had been awaiting deletion.
	OldCopy *index.Episode
	// Successors are the providers that could take a missing one's place.
	Successors []Successor
}

// Copy is one live entry of a duplicate URN.
type Copy struct {
	ID string
	// Since is when its id came into the state, or index.Never if that was with the fault.
	Since int
	// HeldAs is the URN under which it was there, if that was another.
	HeldAs state.URN
	// Replaced is when it was replaced, or index.Never.
	Replaced int
}

func judgeFault(h *history.History, episode *index.Episode) *Verdict {
	first := episode.First
	v := &Verdict{
		Head: analysis.New("ref", episode.Until == index.Never, analysis.Critical, episode.Kind, first.Target, h.Onset(episode.From)),
		Kind: episode.Kind, Target: first.Target, Problem: first.Problem, Referrers: first.Referrers,
		From: episode.From, Until: episode.Until,
		Fault: &Fault{Episode: episode, RewrittenBy: rewrittenBy(h, episode), TargetIsBack: targetIsBack(h, episode)},
	}
	v.Fault.SavedBy = savedBy(h, v.From)
	if v.Kind == integrity.PropertyDependency {
		v.Fault.Properties = propertiesOn(h.Snapshot(v.From), v.URN())
	}
	switch {
	case v.Kind == integrity.Duplicate:
		v.Fault.Copies = copiesOf(h, v)
	case v.Kind == integrity.ExtensionRef: // its target is no resource
	case v.Problem == integrity.Missing && h.Previous(v.From) != index.Never:
		v.Fault.Loss = lossOf(h, v)
	}
	return v
}

// savedBy believes a new integrity_error. Pulumi does not start from a broken state unless it is told to.
func savedBy(h *history.History, ordinal int) string {
	const checkOff = "disable-integrity-checking"
	command, message := h.Reader.Frame(ordinal).IntegrityError()
	if command == "" || strings.Contains(command, checkOff) || h.Recorded(ordinal).Flag(checkOff) {
		return ""
	}
	if valid := h.Previous(ordinal); valid != index.Never {
		if earlierCommand, earlierMessage := h.Reader.Frame(valid).IntegrityError(); earlierCommand == command && earlierMessage == message {
			return ""
		}
	}
	return command
}

func propertiesOn(snapshot *state.Snapshot, target state.URN) []string {
	var properties []string
	for _, r := range snapshot.Resources {
		for _, d := range r.PropertyDependencies {
			if d.On == target && !slices.Contains(properties, d.Property) {
				properties = append(properties, d.Property)
			}
		}
	}
	return properties
}

func lossOf(h *history.History, v *Verdict) *Loss {
	loss, urn, valid := &Loss{}, v.URN(), h.Previous(v.From)
	id := h.Holder(urn, valid)
	wasThere := h.Holds(id, valid) && id.URNAt(valid) == urn
	if v.Kind == integrity.Provider {
		old := h.ProviderOf(state.ProviderRef(v.Target), v.From)
		wasThere = old != nil && old.LiveAt(valid)
		loss.Successors = successorsOf(h, v, old)
	}
	if !wasThere {
		loss.OldCopy = oldCopyAt(h, v, valid)
		wasThere = loss.OldCopy != nil
	}
	loss.Sign = signOfEdit(h, v, wasThere)
	switch {
	case !wasThere:
		loss.Fate = NeverThere
	case id != nil && id.URNAt(v.From) != urn:
		loss.Fate, loss.NewURN = RenamedAlone, id.URNAt(v.From)
	}
	return loss
}

// signOfEdit looks for a reason why the run that first shows a fault cannot have made it.
func signOfEdit(h *history.History, v *Verdict, wasThere bool) history.EditSign {
	switch {
	case h.IsRefresh(v.From) && v.URN().IsProvider():
		return history.RefreshKeepsProviders
	case h.Recorded(v.From).Flag("disable-integrity-checking"):
		return history.IntegrityCheckOff
	case wasThere && h.CountsNoDeletion(v.From, v.URN()):
		return history.NoDeletionCounted
	}
	return history.NoSign
}

// oldCopyAt returns the episode in which a target was an old copy at a version, or nil.
func oldCopyAt(h *history.History, v *Verdict, ordinal int) *index.Episode {
	for _, e := range h.UnfinishedWork() {
		if e.Kind != index.PendingDelete || state.URN(e.Last.Target) != v.URN() {
			continue
		}
		sameInstance := v.Kind != integrity.Provider || e.Last.ID == state.ProviderRef(v.Target).ID()
		if sameInstance && e.From <= ordinal && ordinal <= h.LastBefore(e.Until) {
			return e
		}
	}
	return nil
}

func copiesOf(h *history.History, v *Verdict) []Copy {
	var copies []Copy
	for _, r := range h.Snapshot(v.From).Resources {
		if r.URN == v.URN() && !r.Delete {
			copies = append(copies, originOf(h, r, v.From))
		}
	}
	return copies
}

// originOf looks for a copy's cloud id in the versions before a fault.
func originOf(h *history.History, r *state.Resource, fault int) Copy {
	c := Copy{ID: r.ID, Since: index.Never, Replaced: index.Never}
	for _, id := range h.OfType(r.Type) {
		at := slices.IndexFunc(id.IDs, func(had index.Since[string]) bool { return had.Value == r.ID && had.Ordinal < fault })
		if at < 0 {
			continue
		}
		c = Copy{ID: r.ID, Since: id.IDs[at].Ordinal, Replaced: index.Never}
		if urn := id.URNAt(h.Previous(fault)); urn != r.URN {
			c.HeldAs = urn
		}
		if at+1 < len(id.IDs) && id.IDs[at+1].Ordinal < fault {
			c.Replaced = id.IDs[at+1].Ordinal
		}
	}
	return c
}

func rewrittenBy(h *history.History, fault *index.Episode) int {
	last := h.LastBefore(fault.Until)
	if command, _ := h.Reader.Frame(last).IntegrityError(); last > fault.From && command != "" {
		return last
	}
	return index.Never
}

func targetIsBack(h *history.History, fault *index.Episode) bool {
	if fault.Until == index.Never {
		return false
	}
	if fault.Kind == integrity.ExtensionRef {
		return h.Reader.Frame(fault.Until).Extension(fault.Last.Target) != nil
	}
	id := h.Holder(TargetURN(fault.Kind, fault.Last.Target), fault.Until)
	if !h.Holds(id, fault.Until) {
		return false
	}
	return fault.Kind != integrity.Provider || string(h.RecordAt(id, fault.Until).Ref()) == fault.Last.Target
}
