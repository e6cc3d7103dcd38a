package transcript

import (
	"slices"

	"github.com/stackhist/hist/internal/state"
)

// NamesStack reports whether the text gives any hint of its stack.
func (t *Transcript) NamesStack() bool { return len(t.Stacks)+len(t.RootNames) > 0 }

// IsAbout reports whether the text may be of a stack: whether one of its runs is or, if no run
// names a stack, whether it mentions this one.
func (t *Transcript) IsAbout(stack state.StackName) bool {
	var names []state.StackName
	for _, r := range t.Runs {
		if r.Stack.Stack != "" {
			names = append(names, r.Stack)
		}
	}
	if len(names) == 0 {
		names = t.Stacks
	}
	if len(names) == 0 {
		return slices.Contains(t.RootNames, stack.Project+"-"+stack.Stack)
	}
	return slices.ContainsFunc(names, stack.Agrees)
}

// urn makes up a URN that has the resource's type and name.
func (r Resource) urn() state.URN { return state.URN("urn:pulumi:s::p::" + r.Type + "::" + r.Name) }

// Short is URN.Short for a resource that the text may name without a URN.
func (r Resource) Short() string { return r.urn().Short() }

// TypeName is the end of the type, which a table and a URN spell alike.
func (r Resource) TypeName() string { return r.urn().TypeName() }

// ShortType is the type as every form of a text can spell it.
func (r Resource) ShortType() string { return shortType(r.Type) }
