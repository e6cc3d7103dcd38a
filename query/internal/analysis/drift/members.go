package drift

import (
	"cmp"
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/analysis/relatives"
)

// dismissMembers takes out of a list's edit the members that are no drift, and reasons the edit if
// none is left. One rule of the stack's own does not reason the one that came beside it.
func (j *judge) dismissMembers(e *Edit) {
	if e.Members == nil || j.isBookkeeping(e) {
		return
	}
	desired, _ := e.desired.([]any)
	list := e.Members.List
	held, _ := list.Get(j.Before.Side(diff.Outputs)).([]any)
	left := diff.Exchange{List: list}
	for _, member := range Unasked(e.Members.Came, desired, held) {
		if by := j.relativeOf(e, (*relatives.Family).Brought, relatives.Part{Value: member, Path: list, Whole: true}); by != nil {
			e.Relative, e.Shown = by, append(e.Shown, by)
		} else {
			left.Came = append(left.Came, member)
		}
	}
	var strays []any
	others := Unasked(e.Members.Went, desired, nil)
	for _, member := range others {
		if by := j.relativeOf(e, (*relatives.Family).Took, relatives.Part{Value: member, Path: list, Whole: true}); by != nil {
			e.Relative = by
		} else if !e.Asked {
			strays = append(strays, member)
		}
	}
	left.Went = append(diff.Without(e.Members.Went, others), j.hadFromTheStart(list, strays)...)
	switch {
	case len(left.Came)+len(left.Went) > 0:
		e.Members = &left
	case e.Relative != nil:
		e.Reason = AnotherResource
	case len(e.Members.Came)+len(e.Members.Went) > 0:
		e.Reason = BackAsSet
	}
}

// Unasked returns the members that the program does not ask for. The cloud may add defaults to an
// object that it does ask for, but has only one for each: another beside those that are held is not it.
func Unasked(members, desired, held []any) []any {
	return lists.Where(diff.Without(members, desired), func(member any) bool {
		_, isObject := member.(map[string]any)
		return !isObject || !slices.ContainsFunc(desired, func(asked any) bool {
			covers := func(value any) bool { return diff.Covers(value, asked) }
			return covers(member) && !slices.ContainsFunc(held, covers)
		})
	})
}

// hadFromTheStart returns those of some members that a list had when the resource was made. One that came
// later, and that nothing in the stack asked for, was drift, which its removal ends.
func (j *judge) hadFromTheStart(list state.Path, members []any) []any {
	if len(members) == 0 {
		return nil
	}
	born := j.RecordAt(j.Identity, j.Born(j.Identity, j.Base))
	first, _ := diff.NewTracer(born.Side(diff.Outputs), j.Before.Side(diff.Outputs), false).Counterpart(list).([]any)
	return diff.Without(members, diff.Without(members, first))
}

// relativeOf asks the resource's relatives about a part of an edit.
func (j *judge) relativeOf(e *Edit, ask func(*relatives.Family, relatives.Part) *index.Identity, p relatives.Part) *index.Identity {
	if at := e.place().FirstIndex(); at >= 0 && at < len(e.Path)-1 {
		p.Member = e.Path[:at+1].Get(j.After.Side(diff.Outputs))
		if state.IsAbsent(e.New) {
			p.Member = e.OldPath[:at+1].Get(j.Before.Side(diff.Outputs))
		}
	}
	if found := cmp.Or(ask(j.family(), p), ask(relatives.ByFacts(j.History, j.Step, p.Path), p)); found != nil {
		return found
	}
	// Without a dependency or a fact to go by, a resource is recognised only where no person can have put it.
	if e.Asked || e.Settable || e.inUsersMap() {
		return nil
	}
	if found := relatives.Pictured(j.History, j.Step, p); found != nil {
		return found
	}
	if found := relatives.WithID(j.History, j.Step, p); found != nil && !e.isSetting() {
		return found
	}
	return ask(j.byName(), p)
}
