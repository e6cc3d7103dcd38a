package relatives

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/access"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/history"
)

// standsFor returns the one of some relatives that a part is the reflection of, or nil.
func (f *Family) standsFor(relatives []relative, p Part) *index.Identity {
	var declaring []relative
	for _, r := range relatives {
		switch {
		case !p.Whole && !r.recent: // a value cannot follow what has not changed
		case providers.InUsersMap(p.Path):
			if setsEntry(r, p) {
				return r.identity
			}
		case f.isItself(r, p), f.setsProperty(r, p):
			return r.identity
		case f.mayDeclare(r, p):
			declaring = append(declaring, r)
		}
	}
	return declarer(declaring, p)
}

// setsEntry reports whether a relative is one tag or the like, with the part's key and value.
func setsEntry(r relative, p Part) bool {
	inputs := r.Side(diff.Inputs)
	return inputs["key"] == p.Path[len(p.Path)-1] && diff.Equivalent(inputs["value"], p.Value)
}

// isItself reports whether a part is a relative's id, or an object that goes by it.
func (f *Family) isItself(r relative, p Part) bool {
	candidates := []any{p.Value}
	if object, isObject := p.Value.(map[string]any); isObject {
		candidates = []any{object["id"], object["arn"]}
	}
	return r.ID != f.owner.ID && slices.ContainsFunc(candidates, func(value any) bool {
		text, _ := value.(string)
		return text != "" && (strings.EqualFold(text, r.ID) || text == providers.Address(r.Side(diff.Outputs)))
	})
}

// setsProperty reports whether a relative exists to set the whole of the part's property, as a
// BucketVersioning sets versioning. A hand edit of that shows on the relative itself.
func (f *Family) setsProperty(r relative, p Part) bool {
	if !providers.IsCompanion(r.URN, f.owner.URN) || !providers.IsNamedAfter(r.URN, f.owner.URN, p.Path.Property()) {
		return false
	}
	isSwitch := len(tellingLeaves(p.Value)) == 0 && p.Member == nil
	return isSwitch && r.recent || r.ID == f.owner.ID && r.ID != ""
}

// mayDeclare reports whether a relative is of a kind that can show at the part's place, and has
// nothing that speaks against it.
func (f *Family) mayDeclare(r relative, p Part) bool {
	if r.Type == f.owner.Type || contradicts(r, p.Value) || contradicts(r, p.Member) ||
		providers.OppositeDirection(r.URN, r.Side(diff.Inputs), p.Path.Property()) {
		return false
	}
	if f.table.Type(r.Type).ShowsIn(f.table.Type(f.owner.Type), p.Path) {
		return true
	}
	// This only picks the relatives whose values are compared. The values are the evidence.
	return providers.IsCompanion(r.URN, f.owner.URN) || providers.IsNamedAfter(r.URN, f.owner.URN, p.Path.Property()) ||
		providers.IsIdentifier(p.Value)
}

// contradicts reports whether a relative has another number than an object has under the same name,
// such as a rule's port, or another protocol. Other texts prove less, since clouds respell them.
func contradicts(r relative, value any) bool {
	object, _ := value.(map[string]any)
	for key, member := range object {
		seen, isNumber := member.(float64)
		if own, hasNumber := r.Side(diff.Inputs)[key].(float64); isNumber && hasNumber && max(own, 0) != max(seen, 0) {
			return true
		}
	}
	return providers.OtherProtocol(r.Side(diff.Inputs), object)
}

// leaf is a string or number in a part. A decisive one, such as an address, a port or a policy, must
// be some relative's for the part to be theirs.
type leaf struct {
	value    any
	decisive bool
}

func tellingLeaves(value any) []leaf {
	var leaves []leaf
	state.Leaves(value, state.Path{""}, func(path state.Path, value any) {
		switch value.(type) {
		case string, float64:
			if value != "" && value != 0.0 {
				leaves = append(leaves, leaf{value, providers.Decides(path, value)})
			}
		}
	})
	return leaves
}

// declarer returns the relative that has most of a part, if together they have all of its decisive
// leaves and most of the rest. A cloud merges rules that differ only in their addresses. A secret
// input may be one decisive leaf, if the relative is known to have others of the part.
func declarer(relatives []relative, p Part) *index.Identity {
	leaves := tellingLeaves(p.Value)
	covered, shares := 0, make([]int, len(relatives))
	attached, mayBeSecret := false, 0
	for _, l := range leaves {
		found := false
		for i, r := range relatives {
			if r.has(l) {
				found = true
				shares[i]++
				attached = attached || providers.IsIdentifier(l.value) && providers.IsAttachment(r.URN)
			}
		}
		switch {
		case found:
			covered++
		case !l.decisive:
		case access.IsEveryone(fmt.Sprint(l.value)): // nobody keeps that secret
			return nil
		default:
			mayBeSecret++
		}
	}
	if covered == 0 {
		return nil
	}
	best := relatives[slices.Index(shares, slices.Max(shares))]
	if mayBeSecret > lists.Count(state.LeafValues(best.Side(diff.Inputs)), state.IsSecret) {
		return nil
	}
	// What is attached shows with settings of its own, which the attachment does not have.
	if 2*(covered+mayBeSecret) < len(leaves) && !attached {
		return nil
	}
	return best.identity
}

// has reports whether one of a relative's inputs or outputs is a leaf, in any spelling. A secret
// could be anything, and so shows nothing.
func (r relative) has(l leaf) bool {
	for _, side := range []diff.Side{diff.Inputs, diff.Outputs} {
		for _, own := range state.LeafValues(r.Side(side)) {
			if !state.IsSecret(own) && (diff.Equivalent(own, l.value) || isLinkTo(l.value, own)) || !l.decisive && history.Contains(own, l.value) {
				return true
			}
		}
	}
	return false
}

// isLinkTo reports whether a value is a URL that ends in an id of several parts, as Google Cloud's self links do.
func isLinkTo(value, id any) bool {
	link, _ := value.(string)
	path, _ := id.(string)
	return strings.HasPrefix(link, "https://") && strings.Contains(path, "/") && strings.HasSuffix(link, "/"+path)
}
