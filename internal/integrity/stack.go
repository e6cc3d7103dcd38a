package integrity

import "github.com/stackhist/hist/internal/state"

// OtherStack is the kind of fault whose Target is the name of another stack, in the URNs of its Referrers.
const OtherStack = "otherStack"

// OfOtherStacks finds the URNs that do not name the stack which holds them. Pulumi imports those only
// with --force, and its next update takes them for resources that left the program.
//
// Unlike the rules of [Check], this one is for a stack's present state alone: a rename leaves the old
// name in every earlier one.
func OfOtherStacks(stack string, urns []state.URN) []Fault {
	var found faults
	for _, urn := range urns {
		if named := urn.Stack(); urn.Valid() && named.Stack != stack {
			found.add(OtherStack, named.String(), "is another stack", urn)
		}
	}
	return found.list
}
