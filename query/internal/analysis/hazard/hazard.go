// Package hazard finds the ways in which a stack that Pulumi takes for sound destroys or loses its
// own resources: two entries for one object in the cloud, or a provider that looks in the wrong place.
package hazard

import (
	"cmp"
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/analysis"
	"github.com/stackhist/hist/query/internal/analysis/drift"
	"github.com/stackhist/hist/query/internal/analysis/flap"
	"github.com/stackhist/hist/query/internal/analysis/relatives"
	"github.com/stackhist/hist/query/internal/history"
)

// Analyzer finds what has destroyed resources unasked, or may. A list with two owners flaps, and
// that flap becomes the hazard's echo.
var Analyzer = &analysis.Analyzer[*Verdict]{
	Kind: analysis.Kind{Key: "hazards", Open: "HAZARD", Resolved: "RESOLVED", One: "hazard", Many: "hazards"},
	Run: func(p *analysis.Pass) []*Verdict {
		found := Find(p.History, p.Scope, drift.LedgerOf(p).Contests)
		for _, v := range lists.Where(found, func(v *Verdict) bool { return v.Contest != nil }) {
			for _, f := range flap.FinderOf(p).Of(v.Contest.Owner) {
				if state.Overlap(v.Contest.Path, f.Path) {
					f.EchoOf = v.ID
				}
			}
		}
		return found
	},
}

// Kind is a kind of hazard.
type Kind string

// The kinds.
const (
	SameIDReplaced   Kind = "same-id-replaced"
	RenamedUnaliased Kind = "renamed-without-alias"
	TakenOver        Kind = "taken-over"
	SharedID         Kind = "shared-id"
	ProviderMoved    Kind = "provider-moved"
	TwoOwners        Kind = "two-owners"
)

// Verdict is one hazard.
type Verdict struct {
	analysis.Head
	Kind    Kind
	Ordinal int
	// URNs are the resources at risk.
	URNs []state.URN

	// Deletion is set if an update has deleted the objects or would, Move for ProviderMoved, and Contest for TwoOwners.
	Deletion *Deletion
	Move     *Move
	Contest  *relatives.Contest
	// ID is the cloud id that is shared, and Spare the entry for it that is easiest to do without.
	ID    string
	Spare state.URN
	// SpareIsHeld is set if even that one is protected or depended on.
	SpareIsHeld bool
}

// Kept returns an entry for a shared id that is not the spare one.
func (v *Verdict) Kept() state.URN {
	if v.URNs[0] == v.Spare {
		return v.URNs[1]
	}
	return v.URNs[0]
}

// Places has each resource at the version in which the hazard began.
func (v *Verdict) Places(h *history.History) []analysis.Place {
	return analysis.AtURNs(h, v.Ordinal, v.URNs...)
}

// Find lists the hazards in a scope, the open ones first, and then the newest.
func Find(h *history.History, s history.Scope, contests []relatives.Contest) []*Verdict {
	var found []*Verdict
	for _, v := range slices.Concat(ownDeletions(h, s), sharedIDs(h), movedProviders(h), twoOwners(h, contests)) {
		until := v.Ordinal
		if v.Open {
			until = index.Never
		}
		if s.Meets(v.Ordinal, until) && h.AdmitsAny(s, v.Ordinal, v.URNs...) {
			found = append(found, v)
		}
	}
	slices.SortStableFunc(found, func(a, b *Verdict) int { return cmp.Or(analysis.WorseFirst(&a.Head, &b.Head), b.Ordinal-a.Ordinal) })
	return found
}

// OfPlan returns the hazards that the planned version of a history would bring about.
func OfPlan(h *history.History) []*Verdict {
	found := slices.Concat(ownDeletions(h, history.Scope{From: h.Latest(), To: h.Latest()}), movedProviders(h))
	return lists.Where(found, func(v *Verdict) bool { return h.IsPlanned(v.Ordinal) })
}

// OfContest returns the hazard of a list that has two owners.
func OfContest(h *history.History, c *relatives.Contest) *Verdict {
	return &Verdict{
		Head: analysis.New("hazard", StillContested(h, c), analysis.Critical, string(TwoOwners), history.FirstURN(c.Owner), history.FirstURN(c.Relative)),
		Kind: TwoOwners, Ordinal: c.Ordinal, URNs: []state.URN{c.Relative.URNAt(c.Ordinal), c.Owner.URNAt(c.Ordinal)}, Contest: c,
	}
}

// twoOwners makes one verdict of all the times that one relative showed in one list. The contests are newest first.
func twoOwners(h *history.History, contests []relatives.Contest) []*Verdict {
	var found []*Verdict
	contests = lists.Where(contests, func(c relatives.Contest) bool { return c.Listed || c.TakenOut })
	for _, group := range lists.Group(contests, func(c relatives.Contest) [2]int { return [2]int{c.Owner.Number, c.Relative.Number} }) {
		c := &group[len(group)-1]
		c.TakenOut = slices.ContainsFunc(group, func(other relatives.Contest) bool { return other.TakenOut })
		found = append(found, OfContest(h, c))
	}
	return found
}

// StillContested reports whether the program still has both: the list, without the relative in it,
// and the relative. One that a refresh has just found gone is still in the program.
func StillContested(h *history.History, c *relatives.Contest) bool {
	if c.Owner.Gone != index.Never || c.Relative.Gone != index.Never && (!h.IsRefresh(c.Relative.Gone) || h.CleanRunSince(c.Relative.Gone)) {
		return false
	}
	wish, path := h.Desired(c.Owner, h.Latest()), state.PathOf(c.Path)
	list, _ := path.Get(wish.Side(diff.Inputs)).([]any)
	family := relatives.Only(h, wish, h.RecordUpTo(c.Relative, h.Latest()), c.Relative)
	isRelative := func(member any) bool {
		return family.Brought(relatives.Part{Value: member, Path: path, Whole: true}) != nil
	}
	return (len(list) > 0 || c.TakenOut) && !wish.OptionCovers("ignoreChanges", path) && !slices.ContainsFunc(list, isRelative)
}
