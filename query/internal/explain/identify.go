package explain

import (
	"slices"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/query/internal/timeline"
)

// namesOf returns a stack's name, and the others that its URNs have had.
func namesOf(h *timeline.History) []state.StackName {
	names := []state.StackName{h.Stack().Name}
	for _, id := range h.Reader.Identities() {
		for _, urn := range id.URNs {
			name := urn.Value.Stack()
			name.Org = names[0].Org
			if name.Stack != "" && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// owns reports whether a name, of which any part may be missing, can be this stack's.
func (x *explainer) owns(name state.StackName) bool { return slices.ContainsFunc(x.names, name.Agrees) }

// identify returns the one resource that the text means, or nil. A table gives no URN, so it
// cannot tell apart resources that differ only in their parents.
func (x *explainer) identify(r transcript.Resource) *index.Identity {
	if r.URN != "" {
		return x.Holder(state.URN(r.URN), x.Latest())
	}
	fits := lists.Where(x.Named(r.Name), func(id *index.Identity) bool {
		return timeline.HadURN(id, func(urn state.URN) bool { return r.Matches(string(urn)) })
	})
	fits = lists.Prefer(fits, func(id *index.Identity) bool { return id.Gone == index.Never })
	if len(fits) > 1 {
		x.twins[fits[0].URN().Short()] = true
	}
	return only(fits)
}

func only(ids []*index.Identity) *index.Identity {
	if len(ids) != 1 {
		return nil
	}
	return ids[0]
}

// identifyStep is identify, and goes by the cloud id where an alias gives a resource a new URN.
func (x *explainer) identifyStep(s transcript.Step) *index.Identity {
	if id := x.identify(s.Resource); id != nil || s.ID == "" || s.Op != transcript.OpUpdate && s.Op != transcript.OpReplace {
		return id
	}
	// A bucket and its policy have the same id.
	return only(lists.Where(x.WithID(s.ID), func(id *index.Identity) bool {
		return id.URN().Type() == state.URN(s.URN).Type() && x.RecordAt(id, x.Latest()).ID == s.ID
	}))
}

// culprit returns the resource that an error is about, or nil if that is unknown or the program.
func (x *explainer) culprit(d transcript.Diagnostic) *index.Identity {
	if d.Type == state.RootType {
		return nil
	}
	return x.identify(d.Resource)
}
