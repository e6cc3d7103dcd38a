package drift

import (
	"slices"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/relatives"
)

// excuseMembers takes out of a list's edit the members that are no drift, and excuses the edit if
// none is left. One rule of the stack's own does not excuse the one that came beside it.
func (j *judge) excuseMembers(e *Edit) {
	if e.Members == nil || j.isBookkeeping(e) || j.isStatus(e) {
		return
	}
	wished, _ := e.wished.([]any)
	left := diff.Exchange{List: e.Members.List}
	for _, member := range e.Members.Came {
		if isAmong(wished, member) {
			continue
		}
		if by := j.relativeOf(e, (*relatives.Family).Brought, relatives.Part{Value: member, Path: left.List, Whole: true}); by != nil {
			e.Relative, e.Contested = by, e.Asked && e.Settable
		} else {
			left.Came = append(left.Came, member)
		}
	}
	for _, member := range e.Members.Went {
		if isAmong(wished, member) {
			left.Went = append(left.Went, member)
		} else if by := j.relativeOf(e, (*relatives.Family).Took, relatives.Part{Value: member, Path: left.List, Whole: true}); by != nil {
			e.Relative = by
		} else if !e.Asked && j.hadFromTheStart(left.List, member) {
			left.Went = append(left.Went, member)
		}
	}
	switch {
	case len(left.Came)+len(left.Went) > 0:
		e.Members = &left
	case e.Relative != nil:
		e.Excuse = AnotherResource
	case len(e.Members.Came)+len(e.Members.Went) > 0:
		e.Excuse = EndsDrift
	}
}

// isAmong reports whether the program asks for a member, to which the cloud may have added defaults.
func isAmong(wished []any, member any) bool {
	return slices.ContainsFunc(wished, func(asked any) bool { return diff.Covers(member, asked) })
}

// hadFromTheStart reports whether a list had a member when the resource was made. One that came later,
// and that nothing in the stack asked for, was drift, which its removal ends.
func (j *judge) hadFromTheStart(list state.Path, member any) bool {
	born := j.RecordAt(j.Identity, j.Born(j.Identity, j.Base))
	first, _ := diff.NewTracer(born.Side(diff.Outputs), j.Before.Side(diff.Outputs), false).Counterpart(list).([]any)
	return len(diff.Without([]any{member}, first)) == 0
}

// relativeOf asks the resource's relatives about a part of an edit.
func (j *judge) relativeOf(e *Edit, ask func(*relatives.Family, relatives.Part) *index.Identity, p relatives.Part) *index.Identity {
	if at := slices.IndexFunc(e.place(), isIndex); at >= 0 && at < len(e.Path)-1 {
		p.Member = e.Path[:at+1].Get(j.After.Side(diff.Outputs))
		if state.IsAbsent(e.New) {
			p.Member = e.OldPath[:at+1].Get(j.Before.Side(diff.Outputs))
		}
	}
	if found := ask(j.family(), p); found != nil || e.Asked || e.Settable || providers.InUsersMap(p.Path) {
		return found
	}
	return ask(j.byName(), p)
}

func isIndex(step any) bool {
	_, is := step.(int)
	return is
}
