package transcript

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/state"
)

// Picture is what a text shows of the inputs or the outputs of one step.
//
// --diff does not say which old values it compares. In a step's Inputs they are:
//
//   - where the provider names the changed paths, the old outputs or the old inputs, as it chooses;
//   - else, for a replacement that creates first, the old outputs, and the new values are the
//     planned outputs (under old CLIs, the new inputs);
//   - else the old inputs.
//
// [Picture.Misfits] tells which of the two a text is closer to.
type Picture struct {
	// Whole is set for JSON, which has all values. In Inputs, the old value at a path that the
	// provider names is the one that it compared, which may be the old output, as in --diff.
	Whole bool
	// MayHideChanges means that values which come out equal may have changed. Pulumi masks secrets
	// before it compares, so it is set for an unmarked secret, and for an update that marks nothing.
	MayHideChanges bool

	creates, deletes bool
	printed          *node
	// listed is set if the text is known to print the unchanged members of what changed.
	listed bool
	states *states
}

// The values that stand for what a text does not show. Any Special of the kind "hidden" is a value
// that changed, or may have.
var (
	unknown       = state.Special{Kind: "unknown"}
	printedSecret = state.Secret{Ciphertext: "printed"}
)

// side is one of a change's two values.
type side string

const (
	oldSide side = "old"
	newSide side = "new"
)

func (s side) secret() state.Secret  { return state.Secret{Ciphertext: string(s)} }
func (s side) hidden() state.Special { return state.Special{Kind: "hidden", Identity: string(s)} }

// alike marks the two hidden values of a place that the provider takes for changed, though it shows one value on both sides.
const alike = " alike"

// hiddenPair returns what stands for a value that is marked as changed, and came out equal.
func hiddenPair(value any) (before, after state.Special) {
	before, after = oldSide.hidden(), newSide.hidden()
	if !hasLeaf(value, func(leaf any) bool { return isStandIn(leaf) || isMaskedText(leaf) }) {
		before.Identity, after.Identity = before.Identity+alike, after.Identity+alike
	}
	return before, after
}

// IsAlike reports whether a new value from [Picture.Complete] is marked as changed, though the text shows it unchanged.
func IsAlike(value any) bool {
	special, _ := value.(state.Special)
	return special.Kind == state.HiddenKind && strings.HasSuffix(special.Identity, alike)
}

// UnreadKey is the member, with hidden values, of an object whose text was cut short or had lines
// that were not understood. A list gets one more hidden member.
const UnreadKey = "…"

// Complete returns the values before and after the step. What the text leaves out is filled in
// from base, the values in the state, which may be nil or out of date. The results may share
// parts with base and with each other. A creation has no before, and a deletion no after.
//
// Values that the text marks as changed never come out equal, nor equal in meaning for lack of
// what the text left out. These stand for what it does not show:
//
//	Special{"unknown"}                       not known until the update runs
//	Secret{"old"}, Secret{"new"}             a changed secret
//	base's own secret, or Secret{"printed"}  a secret that is not marked
//	Special{"hidden", "old" or "new"}        changed, but masked, truncated or printed alike
//	nil                                      a list's member that neither text nor base has
//
// What base has as a secret stays one, even if the run had --show-secrets.
func (p *Picture) Complete(base map[string]any) (before, after map[string]any) {
	if p.Whole {
		before, after = p.states.complete(p.creates)
	} else {
		before, after = p.complete(&completion{}, base)
	}
	switch {
	case p.creates:
		return nil, after
	case p.deletes:
		return before, nil
	}
	return before, after
}

// Misfits counts the places where base is not as the text says that it was. It is 0 for JSON.
func (p *Picture) Misfits(base map[string]any) int {
	var c completion
	if !p.Whole {
		p.complete(&c, base)
	}
	return c.misfits
}

func (p *Picture) complete(c *completion, base map[string]any) (before, after map[string]any) {
	// The top level is never known to be whole, since Pulumi may print only the keys that changed.
	in := scope{listed: p.listed || p.printed.hasUnmarkedMember()}
	if p.creates {
		in.sign = '+'
	}
	before, after = c.members(p.printed, base, in, false)
	if !slices.ContainsFunc(p.printed.members, func(n *node) bool { return n.shape == hiddenPath }) {
		return before, after
	}
	before, after = clone(before).(map[string]any), clone(after).(map[string]any)
	for _, n := range p.printed.members {
		if n.shape == hiddenPath {
			hide(before, after, state.PathOf(n.key))
		}
	}
	return before, after
}

// completion fills in one picture.
type completion struct {
	misfits int
	// doubts counts the places where something unchanged is missing, or was taken from a base
	// that does not fit.
	doubts int
	// holes counts the list members that were made up.
	holes int
}

// scope is what a value inherits from those around it.
type scope struct {
	sign   byte // '+' or '-' within something that was added or deleted whole
	listed bool
}

// entry completes one member of an object or list. A side that it lacks is state.Absent.
func (c *completion) entry(e entry, base any, in scope) (before, after any) {
	before, after = c.value(e.node, base, in)
	if e.becomes != nil {
		_, after = c.value(e.becomes, base, in)
	}
	// A change from a blank value is printed as an addition.
	if in.sign == 0 && state.IsAbsent(before) && !state.IsAbsent(base) {
		if !isBlank(base) {
			c.misfits++
		} else if !isBlank(after) {
			before = base
		}
	}
	equal := reflect.DeepEqual(before, after)
	switch {
	case equal && e.isMarked():
		return hiddenPair(before)
	case equal && state.IsSecret(base):
		return base, base
	case state.IsSecret(base):
		return oldSide.conceal(before), newSide.conceal(after)
	}
	return before, after
}

func (s side) conceal(value any) any {
	if state.IsAbsent(value) || value == any(unknown) {
		return value
	}
	return s.secret()
}

func (c *completion) value(n *node, base any, in scope) (before, after any) {
	if n.sign == '+' || n.sign == '-' {
		in.sign = cmp.Or(in.sign, n.sign)
	}
	switch {
	case n.shape == scalar:
		before, after = c.scalar(n, base, in)
	case n.shape == textLines:
		before, after = c.text(n, base)
	case n.shape == unreadLines:
		before, after = oldSide.hidden(), newSide.hidden()
	case n.text != "":
		before, after = c.document(n, base, in)
	default:
		before, after = c.container(n, base, in)
	}
	switch in.sign {
	case '+':
		return state.Absent, after
	case '-':
		return before, state.Absent
	}
	return before, after
}

func (c *completion) container(n *node, base any, in scope) (before, after any) {
	in.listed = in.listed || n.hasUnmarkedMember()
	listed, misfits := in.listed && !n.isCut(), c.misfits
	var fits bool
	if n.shape == list {
		var held []any
		held, fits = base.([]any)
		before, after = c.list(n, held, in, listed)
	} else {
		var held map[string]any
		held, fits = base.(map[string]any)
		old, next := c.members(n, held, in, listed)
		before, after = asReference(old), asReference(next)
	}
	if state.IsSecret(base) { // nothing is known of what is in it
		c.misfits = misfits
	}
	if in.sign == 0 && !listed && (!fits || c.misfits > misfits) {
		c.doubts++
	}
	return before, after
}

// members completes an object. If it is listed, the text leaves out only what Pulumi never prints.
func (c *completion) members(n *node, base map[string]any, in scope, listed bool) (before, after map[string]any) {
	before, after = map[string]any{}, map[string]any{}
	for key, value := range base {
		if in.sign == 0 && (!listed || isBlank(value) || isInternal(key)) {
			before[key], after[key] = value, value
		}
	}
	seen := map[string]int{}
	for e := range n.entries() {
		old, next := c.entry(e, state.Step(base, e.key), in)
		// Masked keys may read alike, and one must not take the place of another.
		key := numbered(e.key, seen[e.key])
		seen[e.key]++
		put(before, state.Path{key}, old)
		put(after, state.Path{key}, next)
	}
	return before, after
}

// asReference turns the three fields that Pulumi prints for a resource into a reference to it.
func asReference(object map[string]any) any {
	urn, isText := object["URN"].(string)
	_, versioned := object["PackageVersion"]
	if !isText || !versioned || len(object) != 3 || !state.URN(urn).Valid() {
		return object
	}
	if id, _ := object["ID"].(string); id != "" {
		urn += "::" + id
	}
	return state.Special{Kind: "resource", Identity: urn}
}
