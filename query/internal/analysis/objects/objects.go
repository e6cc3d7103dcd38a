// Package objects tells which entries of a state stand for one object in the cloud, so that to delete
// one of them is to delete the object of all.
package objects

import (
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/facts"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/history"
)

// Same reports whether two records with one id stand for one object in the cloud, as far as
// anything tells. Many ids are unique only within a bucket, a function or a region.
func Same(h *history.History, a, b *history.Record, ordinal int) bool {
	if !ShareID(h, a, b) || !providers.IDNamesObject(a.Type, a.ID) || !providers.IDNamesObject(b.Type, b.ID) {
		return false
	}
	if same, known := providers.SameObject(a.Side(diff.Outputs), b.Side(diff.Outputs)); known {
		return same
	}
	if a.URN != b.URN && inOtherScopes(h, a, b, ordinal) {
		return false
	}
	was, is := h.ProviderOf(a.Provider, ordinal), h.ProviderOf(b.Provider, ordinal)
	if was == is || was == nil || is == nil {
		return was == is
	}
	// Two providers side by side are there because they reach different places.
	if was.Identity != is.Identity && was.LiveAt(ordinal) && is.LiveAt(ordinal) {
		return len(history.SettingsThatDiffer(h.Record(was.Row), h.Record(is.Row))) == 0
	}
	_, _, moved := providers.Moved(providers.Realms, h.Record(was.Row).Side(diff.Inputs), h.Record(is.Row).Side(diff.Inputs))
	return !moved && !newHost(h, b, ordinal)
}

// ShareID reports whether two managed resources have one id and are of one kind, as a Bucket and a BucketV2 are.
func ShareID(h *history.History, a, b *history.Record) bool {
	return a.ID == b.ID && a.Managed() && b.Managed() && (a.Type == b.Type || h.Facts.Type(a.Type).IsSameKind(h.Facts.Type(b.Type)))
}

// inOtherScopes reports whether an input may put two resources with one id into different places. One that has
// changed without a replacement cannot. If one resource goes just as the other comes, that is more likely
// a rename with an edit, so on a type without facts the input must be known to name something.
func inOtherScopes(h *history.History, a, b *history.Record, ordinal int) bool {
	first, second := h.Holder(a.URN, ordinal), h.Holder(b.URN, ordinal)
	takeTurns := h.Holds(first, ordinal) != h.Holds(second, ordinal) && !h.Facts.Type(a.Type).Property(nil).InSchema()
	return slices.ContainsFunc(providers.DifferingScopes(a.Side(diff.Inputs), b.Side(diff.Inputs)), func(key string) bool {
		if changedInPlace(h, first, key) || changedInPlace(h, second, key) {
			return false
		}
		return !takeTurns || namesPlace(h, a, key) || namesPlace(h, b, key)
	})
}

func changedInPlace(h *history.History, id *index.Identity, key string) bool {
	return id != nil && key != providers.Code && slices.ContainsFunc(h.Timeline(id), func(e index.Event) bool {
		return !e.Replaced && history.Touches(&e, diff.Inputs, state.Path{key}.String())
	})
}

// namesPlace reports whether an input is known to refer to something: a place, another resource or an id.
func namesPlace(h *history.History, r *history.Record, key string) bool {
	value := r.Side(diff.Inputs)[key]
	text, isText := value.(string)
	return !isText || key == providers.Code || len(r.DependenciesOf(key)) > 0 || len(h.WithID(text)) > 0 || providers.IsIdentifier(value) ||
		h.FactsOf(r, state.Path{key}).Has(facts.Place)
}

// Twins returns the other live resources that stand for the same object as one at a version.
func Twins(h *history.History, id *index.Identity, ordinal int) []*index.Identity {
	r := h.RecordAt(id, ordinal)
	if !providers.IDNamesObject(r.Type, r.ID) { // thousands may have the id "none"
		return nil
	}
	return lists.Where(h.WithID(r.ID), func(other *index.Identity) bool {
		return other.Number != id.Number && Same(h, r, h.RecordAt(other, ordinal), ordinal)
	})
}

// AttachedAlike returns the other resources of a version that attach the same thing to the same place as a
// record does. A provider makes up the ids of attachments, but the cloud has only one of each.
func AttachedAlike(h *history.History, r *history.Record, ordinal int) []*index.Identity {
	inputs := r.Side(diff.Inputs)
	if len(inputs) == 0 || !history.IsKnown(inputs) {
		return nil
	}
	return lists.Where(h.MayAgree(r.Type, inputs), func(id *index.Identity) bool {
		other := h.RecordAt(id, ordinal)
		return other.Managed() && other.URN != r.URN && other.ID != r.ID && other.Provider == r.Provider && diff.Equivalent(inputs, other.Side(diff.Inputs))
	})
}

// IsGrantByAttachment reports whether a resource gives access by attaching one thing to another.
func IsGrantByAttachment(h *history.History, urn state.URN) bool {
	return providers.IsAttachment(urn) && h.Facts.Type(urn.Type()).Property(nil).Has(facts.Access)
}

// DeletesObject reports whether Pulumi deletes something in the cloud when it deletes a resource.
func DeletesObject(r *history.Record) bool {
	return r.Managed() && !r.PendingReplacement && r.Option("retainOnDelete") != true
}

// ReplacedItself judges a replacement that kept its id. A checkpoint does not say whether the old
// copy was deleted first, which is harmless. Providers ask for that themselves where a name is
// fixed, but are not asked when the engine decides on the replacement.
func ReplacedItself(h *history.History, e *index.Event) (likely, possible bool) {
	before, after := h.Record(e.Before), h.Record(e.After)
	if !DeletesObject(before) || h.Uncounted(e.Ordinal, "replace", "create-replacement") || !Same(h, before, after, e.Ordinal) {
		return false, false
	}
	if h.FoundGone(before.URN, e.Ordinal) { // the run only made it again
		return false, false
	}
	if h.LeftOldCopy(after.URN, e.Ordinal) { // nothing is deleted yet; that is unfinished work
		return false, false
	}
	if order := h.StepOf(e).Order; order != state.UnknownOrder {
		return order == state.CreatesFirst, order == state.CreatesFirst
	}
	_, proven := providers.SameObject(before.Side(diff.Outputs), after.Side(diff.Outputs))
	keptItsUID := proven && providers.IsKubernetes(after.Type)
	engineDecided := hasOtherProvider(h, before, after, e.Ordinal) && !newHost(h, after, e.Ordinal)
	wasForced := h.ToldToReplace(e.Ordinal) && !h.HasReadableInput(e)
	return keptItsUID || engineDecided || wasForced, true
}

// hasOtherProvider is false for a mere upgrade, which gives a default provider a new name and replaces nothing.
func hasOtherProvider(h *history.History, before, after *history.Record, ordinal int) bool {
	was, is := h.ProviderOf(before.Provider, ordinal), h.ProviderOf(after.Provider, ordinal)
	if was == nil || is == nil || was.Identity == is.Identity || !is.Identity.URN().IsDefaultProvider() {
		return before.Provider != after.Provider
	}
	return slices.ContainsFunc(history.SettingsThatDiffer(h.Record(was.Row), h.Record(is.Row)), diff.Change.Real)
}

// newHost reports whether a resource's provider depends on something new, such as a cluster.
func newHost(h *history.History, r *history.Record, ordinal int) bool {
	p := h.ProviderOf(r.Provider, ordinal)
	if p == nil {
		return false
	}
	for _, urn := range h.Record(p.Row).Dependencies {
		for _, e := range h.SinceLastFullUpdate(h.Holder(urn, ordinal), ordinal) {
			if e.Created() || e.Replaced {
				return true
			}
		}
	}
	return false
}

// DeletedBy returns the update, since a resource was last read and up to a version, that may have
// deleted its object by deleting another entry for it; or index.Never.
func DeletedBy(h *history.History, id *index.Identity, upTo int) int {
	r := h.RecordAt(id, upTo)
	for ordinal := upTo; ordinal >= h.Born(id, upTo); ordinal-- {
		if h.Versions[ordinal].Kind == state.KindUpdate && deletedTwin(h, id, r, ordinal) {
			return ordinal
		}
		if h.Reads(ordinal) {
			break
		}
	}
	return index.Never
}

func deletedTwin(h *history.History, id *index.Identity, r *history.Record, ordinal int) bool {
	if e := h.EventAt(id, ordinal); e != nil && e.Replaced && !history.Touches(e, diff.Options, "id") {
		if _, possible := ReplacedItself(h, e); possible {
			return true
		}
	}
	for _, old := range h.UnfinishedWork() {
		if old.Kind == index.PendingDelete && old.Until == ordinal && old.Last.SameID && old.Last.ID == r.ID {
			return true
		}
	}
	if h.Versions[ordinal].Tally.Deleted > 0 && IsGrantByAttachment(h, r.URN) {
		for _, other := range AttachedAlike(h, r, h.Previous(ordinal)) {
			if e := h.EventAt(other, ordinal); e != nil && e.Deleted() && DeletesObject(h.Record(e.Before)) {
				return true
			}
		}
	}
	for _, other := range h.WithID(r.ID) {
		if e := h.EventAt(other, ordinal); other.Number != id.Number && e != nil && e.Deleted() {
			if twin := h.Record(e.Before); DeletesObject(twin) && Same(h, twin, r, ordinal) {
				return true
			}
		}
	}
	return false
}

// AskAlike reports whether other inputs ask for the same as a resource's own, but for what a rename changes.
func AskAlike(urn state.URN, own, other map[string]any) bool {
	return !slices.ContainsFunc(diff.Properties(diff.Inputs, own, other), func(c diff.Change) bool {
		return c.Real() && history.IsKnown(c.New) && !providers.FollowsName(urn, c.Path, c.Old)
	})
}
