package diff

import "github.com/stackhist/hist/internal/state"

// An empty object is nearly always a way to write nothing. These are the places where it is not.

// choosesOther reports whether two objects only name a choice, as {"allow":{}} and {"block":{}} do, and differ in it.
func choosesOther(before, after map[string]any) bool {
	hasOwn := func(these, those map[string]any) bool {
		for key, member := range these {
			if isObject(member) && those[key] == nil {
				return true
			}
		}
		return false
	}
	return state.IsEmpty(before) && state.IsEmpty(after) && hasOwn(before, after) && hasOwn(after, before)
}

// selectsAll reports whether an empty label selector came or went. It matches everything, and none nothing.
func selectsAll(key string, before, after any) bool {
	isSelector := key == "namespaceSelector" || key == "podSelector"
	return isSelector && isObject(before) != isObject(after) && state.IsEmpty(before) && state.IsEmpty(after)
}

func isObject(value any) bool {
	_, is := value.(map[string]any)
	return is
}
