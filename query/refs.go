package query

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/integrity"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
)

// Ref is one episode of a broken reference, or of another fault that makes Pulumi refuse a state.
type Ref struct {
	// Kind is the field that holds the reference (provider, parent, dependency, propertyDependency,
	// deletedWith, replaceWith), or duplicate, malformed or stackReference.
	Kind string `json:"kind"`
	// Target is a URN or, for a provider, its URN, "::" and its id.
	Target    string  `json:"target"`
	Problem   string  `json:"problem"`
	LastValid *string `json:"last_valid"`
	BrokeAt   string  `json:"broke_at"`
	HealedAt  *string `json:"healed_at"`
	// Referrers are the resources that held the reference at BrokeAt.
	Referrers []URN `json:"referrers"`
	// Successors are the providers that could take a missing one's place.
	Successors []string `json:"successors,omitempty"`
	// Upstream is set for a stackReference.
	*Upstream
	Finding

	from, until int
}

// Refs lists the broken references: the open ones first, and then the newest.
func (h *History) Refs(f Filter) ([]*Ref, error) {
	s, err := h.scope(f)
	if err != nil {
		return nil, err
	}
	return h.refs(s), nil
}

func (h *History) refs(s *scope) []*Ref {
	refs := []*Ref{}
	first := map[[2]string]*Ref{}
	for _, fault := range h.reader.Faults() {
		ref := h.newRef(fault)
		// One lost resource breaks every kind of reference to it.
		if at := [2]string{ref.Target, ref.BrokeAt}; first[at] == nil || first[at].until != ref.until || first[at].Problem != ref.Problem {
			first[at] = ref
		} else {
			ref.EchoOf = first[at].ID
			first[at].cite("also", fmt.Sprintf("as the %s of %s", fieldNames[ref.Kind], shortNames(ref.Referrers, 3)))
		}
		refs = append(refs, ref)
	}
	refs = lists.Where(append(refs, h.stackRefs()...), func(ref *Ref) bool {
		involved := append([]URN{targetURN(ref.Kind, ref.Target)}, ref.Referrers...)
		return s.meets(ref.from, ref.until) && slices.ContainsFunc(involved, func(urn URN) bool { return h.admitsURN(s, urn, ref.from) })
	})
	slices.SortStableFunc(refs, func(a, b *Ref) int { return cmp.Or(worseFirst(&a.Finding, &b.Finding), b.from-a.from) })
	return refs
}

func targetURN(kind, target string) URN {
	if kind == integrity.Provider {
		return state.ProviderRef(target).URN()
	}
	return URN(target)
}

var fieldNames = map[string]string{
	integrity.Provider: "provider", integrity.Parent: "parent", integrity.Dependency: "dependency",
	integrity.PropertyDependency: "property dependency", integrity.DeletedWith: "deletedWith", integrity.ReplaceWith: "replaceWith",
}

func (h *History) newRef(fault *index.Episode) *Ref {
	valid := h.previous(fault.From)
	ref := &Ref{
		Kind: fault.Kind, Target: fault.First.Target, Problem: fault.First.Problem, Referrers: append([]URN{}, fault.First.Referrers...),
		LastValid: h.labelOrNil(valid), BrokeAt: h.label(fault.From), HealedAt: h.labelOrNil(fault.Until),
		from: fault.From, until: fault.Until,
		Finding: newFinding("ref", fault.Until == index.Never, Critical, fault.Kind, fault.First.Target, h.onset(fault.From)),
	}
	ref.Summary = summarizeFault(fault, ref.Open)
	if valid != index.Never {
		ref.cite("last valid", h.describe(valid))
	}
	ref.cite("broken in", h.describeOrigin(fault.From))
	switch {
	case fault.Kind == integrity.Duplicate:
		h.citeCopies(ref)
	case fault.Kind == integrity.Malformed:
	case fault.First.Problem == integrity.OutOfOrder:
		if valid != index.Never {
			ref.cite("cause", h.whoEdited("put out of order", fault.From, "the engine lists what is needed first"))
		}
	default:
		h.citeLoss(ref, valid)
	}
	if fieldNames[ref.Kind] != "" {
		ref.cite("named by", shortNames(ref.Referrers, 3))
	}
	h.citeWriters(ref, fault)
	h.adviseOnRef(ref)
	return ref
}

func summarizeFault(fault *index.Episode, open bool) string {
	now := fault.First
	tense := func(present, past string) string { return either(open, present, past) }
	if open {
		now = fault.Last
	}
	n, is := len(now.Referrers), tense("is", "was")
	name, referrers := URN(now.Target).Short(), words.Count(n, "resource")
	if fault.Kind == integrity.Provider {
		urn, id := state.ProviderRef(now.Target).Split()
		name = fmt.Sprintf("%s (id %s)", urn.Short(), words.ShortID(id))
	}
	verb := func(one, many, past string) string { return tense(words.Choose(n, one, many), past) }
	switch {
	case fault.Kind == integrity.Duplicate:
		return fmt.Sprintf("%s %s in the state more than once", name, is)
	case fault.Kind == integrity.Malformed:
		return fmt.Sprintf("the state %s malformed: %s %s", is, name, now.Problem)
	case now.Problem == integrity.OutOfOrder:
		return fmt.Sprintf("%s %s listed after %s that %s it as %s", name, is, referrers, verb("has", "have", "had"), fieldNames[fault.Kind])
	case fault.Kind == integrity.Provider:
		return fmt.Sprintf("%s %s gone, but %s still %s it", name, is, referrers, verb("uses", "use", "used"))
	}
	return fmt.Sprintf("%s %s gone, but %s still %s it as %s", name, is, referrers, verb("has", "have", "had"), fieldNames[fault.Kind])
}

// whoEdited words an inference about a change that a version shows and that the engine would not
// have made. done is a participle, such as "removed".
func (h *History) whoEdited(done string, ordinal int, because string) string {
	v, before := &h.versions[ordinal], h.label(h.previous(ordinal))
	switch {
	case v.AfterGap:
		return done + " " + h.gapBefore(ordinal)
	case v.Kind == state.KindUnrecorded:
		return fmt.Sprintf("%s after %s, by something that left no entry: a state edit, an import, or a run that was killed or crashed", done, before)
	case v.Kind == state.KindImport:
		return fmt.Sprintf("%s by the state edit or import that is version %s", done, v.Label)
	case h.recordsEdits():
		return done + " in " + v.Label
	case because != "":
		return fmt.Sprintf("probably %s by a state edit between %s and %s: %s", done, before, v.Label, because)
	}
	return fmt.Sprintf("%s in %s, or in an unrecorded edit after %s", done, v.Label, before)
}

// citeLoss says what became of a missing target.
func (h *History) citeLoss(ref *Ref, valid int) {
	if valid == index.Never {
		ref.cite("cause", "unknown: "+either(ref.from == 0, "the history begins with this fault", "the index has no state from before this fault"))
		if h.versions[0].Gap == index.NotFetched {
			ref.advise("Fetch the versions that --last left out.", h.command("ingest"))
		}
		return
	}
	v, urn := &h.versions[ref.from], targetURN(ref.Kind, ref.Target)
	id := h.holder(urn, valid)
	wasThere := id != nil && h.rowAt(id, valid) != 0 && id.URNAt(valid) == urn
	if ref.Kind == integrity.Provider {
		old := h.instanceOf(state.ProviderRef(ref.Target), ref.from)
		wasThere = old != nil && old.liveAt(valid)
		defer h.citeSuccessors(ref, old)
	}
	if copied := h.oldCopyAt(urn, valid, ref); copied != nil && !wasThere {
		wasThere = true
		ref.cite("before", fmt.Sprintf("an unfinished replacement, first seen in %s, had left it awaiting deletion", h.label(copied.From)))
	}
	var because string
	switch {
	case v.Kind == state.KindRefresh && urn.IsProvider():
		because = "a refresh does not remove providers"
	case h.recorded(ref.from).Flag("disable-integrity-checking"):
		because = v.Label + " ran with --disable-integrity-checking, as if the state was already broken"
	case wasThere && h.uncounted(ref.from, "delete", "discard", "replace") && !urn.IsDefaultProvider():
		because = v.Label + " counts no deletion"
	}
	switch {
	case !wasThere:
		ref.cite("cause", "it was not in "+h.label(valid)+" either; the reference was "+h.whoEdited("written", ref.from, because))
	case id != nil && id.URNAt(ref.from) != urn:
		ref.cite("cause", h.whoEdited("renamed without its referrers", ref.from, because))
		ref.cite("new URN", string(id.URNAt(ref.from)))
	default:
		ref.cite("cause", h.whoEdited("removed", ref.from, because))
	}
}

// oldCopyAt returns the episode in which a reference's target was an old copy at a version, or nil.
func (h *History) oldCopyAt(urn URN, ordinal int, ref *Ref) *index.Episode {
	for _, e := range h.unfinishedWork() {
		if e.Kind == index.PendingDelete && URN(e.Last.Target) == urn && e.From <= ordinal && ordinal <= h.lastOf(e) &&
			(ref.Kind != integrity.Provider || string(state.NewProviderRef(urn, e.Last.ID)) == ref.Target) {
			return e
		}
	}
	return nil
}

// citeSuccessors names the live providers of a missing one's name or, if there is none, its package.
func (h *History) citeSuccessors(ref *Ref, old *instance) {
	urn, at := targetURN(ref.Kind, ref.Target), ref.from
	if ref.Open {
		at = h.latest()
	}
	candidates := lists.Where(h.providerInstances(), func(p *instance) bool { return p.liveAt(at) && p.identity.URN().Type() == urn.Type() })
	namesakes := lists.Where(candidates, func(p *instance) bool { return p.identity.URNAt(at).Name() == urn.Name() })
	if len(namesakes) > 0 {
		candidates = namesakes
	}
	for _, p := range candidates {
		ref.Successors = append(ref.Successors, string(state.NewProviderRef(p.identity.URNAt(at), p.id)))
		if len(ref.Successors) <= 3 {
			// One of another name that served beside it from the start took nobody's place.
			succeeds := len(candidates) == 1 && (len(namesakes) > 0 || old == nil || p.from > old.from)
			ref.cite(either(succeeds, "successor", "candidate"),
				words.Join("; ", fmt.Sprintf("%s, in the state since %s", p.name(), h.label(p.from)), h.compareProviders(old, p)))
		}
	}
	if len(candidates) == 0 {
		ref.cite("successor", "none: the state has no other provider of this package")
	}
}

func (h *History) compareProviders(old, next *instance) string {
	if old == nil {
		return ""
	}
	differences := settingsThatDiffer(h.record(old.row).Resource, h.record(next.row).Resource)
	paths := func(changes []diff.Change) string {
		return words.List(lists.Map(changes, func(c diff.Change) string { return c.Path.String() }), 3)
	}
	switch differing := lists.Where(differences, func(c diff.Change) bool { return !c.Unknown }); {
	case len(differing) > 0:
		return "it differs in " + paths(differing)
	case len(differences) > 0:
		return "its " + paths(differences) + " is secret and may differ"
	}
	return "it has the same configuration"
}

// citeCopies says where each copy of a duplicate URN came from.
func (h *History) citeCopies(ref *Ref) {
	urn, valid := URN(ref.Target), h.previous(ref.from)
	for _, r := range h.snapshot(ref.from).Resources {
		if r.URN != urn || r.Delete {
			continue
		}
		origin := "first seen in " + ref.BrokeAt
		for _, id := range h.reader.Identities() {
			at := slices.IndexFunc(id.IDs, func(had index.Since[string]) bool { return had.Value == r.ID && had.Ordinal < ref.from })
			if at >= 0 && id.URN().Type() == r.Type {
				origin = "in the state since " + h.label(id.IDs[at].Ordinal) + when(id.URNAt(valid) != urn, " as "+id.URNAt(valid).Short())
				if at+1 < len(id.IDs) && id.IDs[at+1].Ordinal < ref.from {
					origin += ", and replaced in " + h.label(id.IDs[at+1].Ordinal)
				}
			}
		}
		ref.cite("copy", words.Join(": ", when(r.ID != "", "id "+r.ID), origin))
	}
	if valid != index.Never {
		ref.cite("cause", "the second copy was "+h.whoEdited("added", ref.from, ""))
	}
}

// citeWriters names the runs that only carried the fault along, and the one that ended it.
func (h *History) citeWriters(ref *Ref, fault *index.Episode) {
	last := h.lastOf(fault)
	if command, _ := h.reader.Frame(last).IntegrityError(); last > fault.From && command != "" {
		ref.cite("rewritten", fmt.Sprintf("by %s: that is the command in Pulumi's error, but it only saved the fault again", h.label(last)))
	}
	if ref.Open {
		return
	}
	how := "the references were changed or their holders deleted"
	urn := targetURN(fault.Kind, fault.Last.Target)
	if id := h.holder(urn, fault.Until); id != nil && h.rowAt(id, fault.Until) != 0 {
		back := h.record(h.rowAt(id, fault.Until))
		if fault.Kind != integrity.Provider || string(back.Ref()) == fault.Last.Target {
			how = "it is back"
		}
	}
	ref.cite("healed in", words.Join("; ", h.describeOrigin(fault.Until), when(fault.Last.Problem == integrity.Missing, how)))
}

func (h *History) adviseOnRef(ref *Ref) {
	if !ref.Open {
		ref.advise("Nothing is left to do.", h.command("diff", ref.BrokeAt))
		return
	}
	h.adviseRepair(&ref.Finding, "Write a mended state; nothing changes until you import it.")
	switch {
	case ref.Problem != integrity.Missing:
	case ref.Kind == integrity.Provider:
		ref.advise("pulumi state repair cannot mend this, and an import with --force only saves it again.", "")
	case ref.Kind == integrity.Parent:
		ref.advise("Do not run pulumi state repair: it changes the children's URNs, so the next update deletes and creates them.", "")
	}
}
