package drift

import (
	"cmp"
	"slices"

	"github.com/stackhist/hist/internal/access"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/facts"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/analysis/relatives"
	"github.com/stackhist/hist/query/internal/history"
)

// Outcome is what became of a drift, in a word.
type Outcome string

// The outcomes.
const (
	Reverted Outcome = "reverted"
	Adopted  Outcome = "adopted"
	Open     Outcome = "open"
)

// Ending is how a drift ended.
type Ending int

// The endings. Those from TakenIn on adopt the drift.
const (
	NotEnded Ending = iota
	PutBack
	FoundPutBack
	SetToThirdValue
	CreatedAgain
	ResourceDeleted
	ResourceReplaced
	RevertedInRun
	// TakenIn means that the program, or another resource of it, now asks for the drifted value.
	TakenIn
	Disregarded
	LeftState
	LeftGone
	KeptInRun
)

// Resolution is how and in which version a drift ended. If it has not, Ordinal is index.Never.
type Resolution struct {
	Ending  Ending
	Ordinal int
	// Survived is the first full update that left it in the cloud without asking for it, or index.Never.
	Survived int
	// Left is what later refreshes found of the edit, if someone has changed that again; or nil.
	Left *Edit
}

func ended(how Ending, ordinal int) Resolution {
	return Resolution{Ending: how, Ordinal: ordinal, Survived: index.Never}
}

// Outcome sums the resolution up.
func (f Resolution) Outcome() Outcome {
	switch {
	case f.Ending == NotEnded:
		return Open
	case f.Ending >= TakenIn:
		return Adopted
	}
	return Reverted
}

// follower follows the edits of one observation through the later versions.
type follower struct {
	*history.History
	history.Step
	// tracers find the edits' places in later rows.
	tracers map[tracerKey]*diff.Tracer
	// undeclared is the last version at which no relative accounted for the edit that is being followed.
	undeclared int
}

type tracerKey struct {
	row  uint64
	side diff.Side
}

func newFollower(h *history.History, o history.Step) *follower {
	return &follower{History: h, Step: o, tracers: map[tracerKey]*diff.Tracer{}}
}

func (f *follower) valueIn(row uint64, side diff.Side, e *Edit) any {
	key := tracerKey{row, side}
	if f.tracers[key] == nil {
		f.tracers[key] = diff.NewTracer(f.Record(row).Side(side), f.Before.Side(diff.Outputs), false)
	}
	return f.tracers[key].Counterpart(e.place())
}

func (f *follower) follow(e *Edit) Resolution {
	resolution, row := ended(NotEnded, index.Never), uint64(0)
	f.undeclared = index.Never
	// An update can settle what its own refresh found.
	for later := f.Ordinal; later < len(f.Versions); later++ {
		event := f.EventAt(f.Identity, later)
		isClean := f.IsClean(later)
		if event == nil && !isClean {
			continue
		}
		now := f.RowAt(f.Identity, later)
		if event == nil && now == row && resolution.Survived != index.Never && !f.mayGainRelative(later) {
			continue
		}
		row = now
		if later > f.Ordinal && event != nil && row != 0 && f.IsRefresh(later) {
			resolution.Left = cmp.Or(f.leftOf(cmp.Or(resolution.Left, e), event), resolution.Left)
		}
		followed := e // one value ends by what it was, and a list by the members that it still has
		if e.Members != nil {
			followed = cmp.Or(resolution.Left, e)
		}
		if how := f.ending(followed, event, row, later); how != NotEnded {
			resolution.Ending, resolution.Ordinal, resolution.Left = how, later, nil
			return resolution
		}
		if isClean && resolution.Survived == index.Never {
			resolution.Survived = later
		}
	}
	if unfollowed := e.unresolved(f.Ordinal); resolution.Survived == index.Never && unfollowed.Ending != NotEnded {
		return unfollowed
	}
	return resolution
}

// leftOf returns what a later refresh has made of an edit, or nil if it found all of it or none. A new
// member of a list is still there if it was only edited, as a rule is that gets a description.
func (f *follower) leftOf(e *Edit, refresh *index.Event) *Edit {
	now := f.valueIn(refresh.After, diff.Outputs, e)
	if e.isAllIn(now) {
		return nil
	}
	left := *e
	left.After, left.access = f.Record(refresh.After), nil
	if e.Members == nil {
		left.New = now
		return &left
	}
	list, _ := now.([]any)
	before, _ := f.valueIn(refresh.Before, diff.Outputs, e).([]any)
	original, _ := e.place().Get(e.Before.Side(diff.Outputs)).([]any)
	missing, added := diff.Without(e.Members.Came, list), diff.Without(diff.Without(list, before), original)
	came := diff.Without(e.Members.Came, missing)
	edited := lists.Where(diff.Values(missing, added), func(c diff.Change) bool { return len(c.Path) > 1 })
	for _, changes := range lists.Group(edited, func(c diff.Change) int { return c.Path[0].(int) }) {
		came = append(came, added[changes[0].Path[0].(int)])
	}
	left.Members = &diff.Exchange{List: e.Members.List, Came: came, Went: diff.Without(e.Members.Went, list)}
	if len(came)+len(left.Members.Went) == 0 {
		return nil
	}
	return &left
}

// unresolved is the resolution of an edit that no update has followed. Under ignoreChanges none need
// follow to show that it will be left alone, but access stays in sight until one has.
func (e *Edit) unresolved(seen int) Resolution {
	if e.After.OptionCovers("ignoreChanges", e.Path) && e.Access() == access.None {
		return ended(Disregarded, seen)
	}
	return ended(NotEnded, index.Never)
}

func (f *follower) mayGainRelative(ordinal int) bool { return f.Versions[ordinal].Tally.Created > 0 }

// ending says how a version did away with a drift. row is the resource there, and event may be nil.
func (f *follower) ending(e *Edit, event *index.Event, row uint64, ordinal int) Ending {
	switch {
	case row == 0 && event != nil && f.Record(event.Before).Option("retainOnDelete") == true:
		return LeftState
	case row == 0:
		return ResourceDeleted
	}
	now := f.valueIn(row, diff.Outputs, e)
	// An update that writes a list may keep some of the new members, if the program has taken them in.
	wasWritten := e.Members != nil && event != nil && !f.IsRefresh(ordinal) && history.Wrote(event)
	switch {
	case wasWritten && e.isIn(now) && !e.isAllIn(now) && diff.Equivalent(now, f.valueIn(row, diff.Inputs, e)):
		return SetToThirdValue
	case e.isIn(now) && f.IsClean(ordinal):
		return f.adoption(e, row, ordinal)
	case e.isIn(now):
		return NotEnded
	case event != nil && event.Replaced:
		return ResourceReplaced
	case f.IsRefresh(ordinal) && (e.isUndoneIn(now) || e.isMootIn(now)):
		return FoundPutBack
	case f.IsRefresh(ordinal): // one edit upon another: the cloud is still not as it was
		return NotEnded
	case e.isUndoneIn(now):
		return PutBack
	}
	return SetToThirdValue
}

// adoption says how a full update came to ask for a drift that it left in the cloud, if it does.
func (f *follower) adoption(e *Edit, row uint64, ordinal int) Ending {
	r, desired := f.Record(row), f.valueIn(row, diff.Inputs, e)
	// An option that was there before the drift is nobody's decision to leave access open.
	staysInSight := e.Access() == access.Opens && e.Before.OptionCovers("ignoreChanges", e.Path)
	if ignored := r.OptionCovers("ignoreChanges", e.Path); ignored && staysInSight {
		return NotEnded // Pulumi copies the drifted value into the inputs
	} else if ignored {
		return Disregarded
	}
	if e.isAskedBy(desired) {
		return TakenIn
	}
	came := []any{e.New}
	if e.Members != nil {
		came = e.Members.Came
	}
	if len(came) == 0 || e.Asked || f.undeclared != index.Never && !f.familyChanged(f.undeclared, ordinal) {
		return NotEnded
	}
	o := history.Step{Identity: f.Identity, Comparison: history.Comparison{Before: r}, Base: ordinal, Ordinal: ordinal}
	family := relatives.Of(f.History, o)
	undeclared := func(value any) bool {
		return family.Brought(relatives.Part{Value: value, Path: e.place(), Whole: true}) == nil
	}
	if !slices.ContainsFunc(came, undeclared) {
		return TakenIn
	}
	f.undeclared = ordinal
	return NotEnded
}

// familyChanged reports whether the resource or a dependent has an event after one version, up to another.
func (f *follower) familyChanged(since, until int) bool {
	changed := func(id *index.Identity) bool { return f.LastEvent(id, since) != f.LastEvent(id, until) }
	return changed(f.Identity) || slices.ContainsFunc(f.EverDependents(f.Identity), changed)
}

// same compares two values for the edit's place. If the edit is one of order or letter case, those count.
func (e *Edit) same(a, b any) bool {
	if e.Cosmetic != 0 {
		return diff.LikenessOf(a, b) == diff.Identical
	}
	return diff.Equivalent(a, b)
}

// isAllIn reports whether a value in the edit's place has the whole edit.
func (e *Edit) isAllIn(now any) bool {
	if e.Members == nil {
		return e.same(now, e.New)
	}
	list, _ := now.([]any)
	return len(diff.Without(e.Members.Came, list)) == 0 && len(diff.Without(e.Members.Went, list)) == len(e.Members.Went)
}

// isIn reports whether a value in the edit's place still has any of the edit.
func (e *Edit) isIn(now any) bool {
	if e.Members != nil {
		list, _ := now.([]any)
		return len(diff.Without(e.Members.Came, list)) < len(e.Members.Came) || len(diff.Without(e.Members.Went, list)) > 0
	}
	if e.same(now, e.New) {
		return true
	}
	// A document may have changed elsewhere since.
	edited, _ := diff.Inside(e.Old, e.New)
	since, _ := diff.Inside(e.Old, now)
	return slices.ContainsFunc(edited, func(c diff.Change) bool {
		return c.Real() && slices.ContainsFunc(since, func(other diff.Change) bool {
			return slices.Equal(other.OldPath, c.OldPath) && diff.Equivalent(other.New, c.New)
		})
	})
}

func (e *Edit) isUndoneIn(now any) bool { return e.Members != nil || e.same(now, e.Old) }

// isMootIn reports whether an edit no longer matters: the list member that it was in is gone, or the object is back in service.
func (e *Edit) isMootIn(now any) bool {
	return e.Path.InList() && state.IsAbsent(now) || e.outage() != "" && e.facts.RowFor(facts.Down, now) == nil
}

// isAskedBy reports whether the program's value in the edit's place agrees with the edit.
func (e *Edit) isAskedBy(desired any) bool {
	if e.Members == nil {
		return (!state.IsEmpty(desired) || e.Asked) && e.isIn(desired)
	}
	list, _ := desired.([]any)
	came, went := e.Members.Came, e.Members.Went
	return (len(list) > 0 || e.Asked) && len(Unasked(came, list, nil)) == 0 && len(Unasked(went, list, nil)) == len(went)
}
