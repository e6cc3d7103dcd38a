// Package access says what a change has to do with who can reach or do what.
//
// It lists what a resource grants before the change and after it, and compares the two. The table of
// facts says which properties are about access, and which values open it. A policy is recognised by
// its own syntax, whatever its provider.
package access

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/facts"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
)

// Effect is what a change does to access.
type Effect int

// The effects, the mildest first.
const (
	None Effect = iota
	// Closes ends what an earlier Opens began, and opens nothing.
	Closes
	// Touches changes principals, actions, addresses or ports, in either direction.
	Touches
	// Opens lets in everyone, or allows everything.
	Opens
)

// Verdict is an effect and, unless that is None, a sentence that follows the resource's name, such as
// "now allows tcp/5432 from 0.0.0.0/0". The sentence may quote the state, so it is to be printed as such.
type Verdict struct {
	Effect   Effect
	Sentence string
}

// OfChange judges one change. Before and after are the resource's properties on the change's side,
// which say what the rest of a rule is. They may be empty or partial, and then less is found. The
// change's own values outrank them, so a change of a list may name only the members to be judged.
func OfChange(t *facts.Type, before, after *Properties, c diff.Change) Verdict {
	if c.Side == diff.Options || len(c.Path) == 0 {
		return Verdict{}
	}
	p, oldPath := t.Property(c.Path), c.OldPath
	if len(oldPath) == 0 {
		oldPath = c.Path
	}
	isAboutAccess := isAccess(p) || holdsAccess(t, oldPath, c.Old) || holdsAccess(t, c.Path, c.New)
	if !isAboutAccess || p.Has(facts.Bookkeeping) {
		return Verdict{}
	}
	was, is := before.scanWith(t, oldPath, c.Old), after.scanWith(t, c.Path, c.New)
	gained, lost := beyond(is.at(c.Path), was.byKind), beyond(was.at(oldPath), is.byKind)
	if slices.ContainsFunc(state.LeafValues(c.New), facts.IsUnread) { // it may grant all that it did
		lost = nil
	}
	if g := widest(gained); g != nil && g.wide {
		return Verdict{Opens, g.begun()}
	}
	if limit := limitIn(lost); limit != nil {
		return Verdict{Opens, limit.ended()}
	}
	if g := widest(lost); g != nil && g.wide {
		return Verdict{Closes, g.ended()}
	}
	if limit := limitIn(gained); limit != nil {
		return Verdict{Closes, limit.begun()}
	}
	switch {
	case len(gained) > 0:
		return Verdict{Touches, gained[0].begun()}
	case len(lost) > 0:
		return Verdict{Touches, lost[0].ended()}
	}
	if g := chosenWide(is.grants); g != nil && retargets(t, c) {
		return Verdict{Opens, g.phrase + ", and now with another " + c.Path.String()}
	}
	return Verdict{Touches, "changes who can reach or do what"}
}

// retargets reports whether the program names something else in a resource that is all about access,
// such as another role, bucket or group. What was open on the one is then open on the other.
func retargets(t *facts.Type, c diff.Change) bool {
	_, wasText := c.Old.(string)
	_, isText := c.New.(string)
	isSetting := c.Side == diff.Inputs && len(c.Path) == 1 && !t.Property(c.Path).Has(facts.Name)
	_, isPolicy := policyGrants(c.New)
	return t.Property(nil).Has(facts.Access) && isSetting && wasText && isText && !isPolicy && c.Real() && !facts.IsUnread(c.New)
}

// chosenWide returns a grant that is wide because the program says so, or nil.
func chosenWide(grants []grant) *grant {
	return firstGrant(grants, func(g grant) bool { return g.wide && !g.byDefault && !g.onlyIfWidened })
}

func limitIn(grants []grant) *grant {
	return firstGrant(grants, func(g grant) bool { return g.limits })
}

func firstGrant(grants []grant, holds func(grant) bool) *grant {
	if i := slices.IndexFunc(grants, holds); i >= 0 {
		return &grants[i]
	}
	return nil
}

// holdsAccess reports whether a value at a path is about access, whatever is around it.
func holdsAccess(t *facts.Type, path state.Path, value any) bool {
	first := slices.Clone(path) // so that no empty members come before it in a list
	for i, step := range first {
		if _, isIndex := step.(int); isIndex {
			first[i] = 0
		}
	}
	return scan(t, with(nil, first, value)).marks(first)
}

// OfCreation judges a new resource by its inputs. What is open unless the program says otherwise, such
// as a route with no authorizer, only touches access: so it is with every such resource.
func OfCreation(t *facts.Type, inputs map[string]any) Verdict {
	if row := t.Property(nil).RowFor(facts.Opens, state.Absent); row != nil {
		return Verdict{Closes, grant{phrase: row.Text(nil)}.ended()}
	}
	s := scan(t, inputs)
	if g := chosenWide(s.grants); g != nil {
		return Verdict{Opens, g.phrase}
	}
	return s.whole(t, func(g grant) string { return g.phrase })
}

// OfDeletion judges the deletion of a resource by its last inputs.
func OfDeletion(t *facts.Type, inputs map[string]any) Verdict {
	if row := t.Property(nil).RowFor(facts.Opens, state.Absent); row != nil {
		return Verdict{Opens, grant{phrase: row.Text(nil)}.begun()}
	}
	s := scan(t, inputs)
	if g := chosenWide(s.grants); g != nil {
		return Verdict{Closes, g.ended()}
	}
	isStated := func(g grant) bool { return g.limits || !g.implied }
	// A resource with no grant of its own is there only to keep people out of something that stays.
	if limit := limitIn(s.grants); limit != nil && lists.Count(s.grants, isStated) == 1 && t.Property(nil).Has(facts.Access) {
		return Verdict{Opens, limit.ended()}
	}
	return s.whole(t, grant.ended)
}

// whole judges a resource that comes or goes, and neither opens nor closes. Most resources have some
// setting that is about access, so that alone does not count.
func (s *scanner) whole(t *facts.Type, say func(grant) string) Verdict {
	said := slices.DeleteFunc(slices.Clone(s.grants), func(g grant) bool { return g.implied || g.limits })
	switch {
	case len(said) > 0:
		return Verdict{Touches, say(*widest(said))}
	case t.Property(nil).Has(facts.Access):
		return Verdict{Touches, "changes who can reach or do what"}
	}
	return Verdict{}
}

// isAccess leaves out what the cloud only reports of a type that is all about access, such as a role's id.
func isAccess(p *facts.Property) bool {
	return p.Has(facts.Access) && !p.Has(facts.ReadOnly) || p.Has(facts.Opens) || p.Has(facts.Source) || p.Has(facts.Grantee) || p.Has(facts.Restricts)
}

// with returns a tree that has a value at a path, unless the value is absent. It leaves the given tree as it is.
func with(tree any, path state.Path, value any) any {
	if state.IsAbsent(value) {
		return tree
	}
	if len(path) == 0 {
		return value
	}
	inner := with(state.Step(tree, path[0]), path[1:], value)
	if key, isKey := path[0].(string); isKey {
		object, _ := tree.(map[string]any)
		copied := map[string]any{}
		maps.Copy(copied, object)
		copied[key] = inner
		return copied
	}
	list, _ := tree.([]any)
	index, _ := path[0].(int)
	if index < 0 || index > len(list)+mostMissingMembers {
		return tree
	}
	copied := make([]any, max(len(list), index+1))
	copy(copied, list)
	copied[index] = inner
	return copied
}

// mostMissingMembers bounds the list that an index from a printed text can ask for.
const mostMissingMembers = 1 << 16

// grant is one thing that a resource allows.
type grant struct {
	// phrase says it in the present, such as "is public" or "does not need an authorizer".
	phrase string
	// wide is set if it lets in everyone or allows everything.
	wide bool
	// limits is set for the opposite of a grant: it keeps people out, and to lose it opens access.
	limits bool
	// onlyIfWidened is set for what is usual in a new policy, and wide only where a narrow grant was.
	onlyIfWidened bool
	// byDefault is set if it also holds where the program says nothing, and implied if the program did say nothing.
	byDefault, implied bool
	// scope is the value or the rule that makes it.
	scope state.Path

	// A grant covers another of its kind whose action and target fit its own, and whose ports are among its own.
	kind           string
	action, target string
	ports          [2]int
}

func (g grant) covers(other grant) bool {
	return g.ports[0] <= other.ports[0] && other.ports[1] <= g.ports[1] && facts.Glob(g.action, other.action) && facts.Glob(g.target, other.target)
}

func byKind(grants []grant) map[string][]grant {
	kinds := map[string][]grant{}
	for _, g := range grants {
		kinds[g.kind] = append(kinds[g.kind], g)
	}
	return kinds
}

// beyond returns the grants that none of some others covers.
func beyond(grants []grant, byKind map[string][]grant) (rest []grant) {
	for _, g := range grants {
		if slices.ContainsFunc(byKind[g.kind], func(other grant) bool { return other.covers(g) }) {
			continue
		}
		if g.onlyIfWidened {
			g.wide = slices.ContainsFunc(byKind[g.kind], g.covers)
		}
		rest = append(rest, g)
	}
	return rest
}

// widest returns the first grant that is wide in itself, or else the first that is wide, or else the first.
func widest(grants []grant) *grant {
	return cmp.Or(
		firstGrant(grants, func(g grant) bool { return g.wide && !g.onlyIfWidened }),
		firstGrant(grants, func(g grant) bool { return g.wide }),
		firstGrant(grants, func(grant) bool { return true }),
	)
}

func (g grant) begun() string { return reword(g.phrase, "now", "no longer", "was given") }
func (g grant) ended() string { return reword(g.phrase, "no longer", "now", "no longer has") }

// reword turns a phrase in the present into one that says that it has begun or ended.
func reword(phrase, adverb, opposite, has string) string {
	verb, rest, _ := strings.Cut(phrase, " ")
	switch denied, isDenial := strings.CutPrefix(phrase, "does not "); {
	case isDenial:
		verb, rest, _ = strings.Cut(denied, " ")
		verb = cmp.Or(map[string]string{"have": "has", "pass": "passes"}[verb], verb+"s")
		return strings.TrimSpace(opposite + " " + verb + " " + rest)
	case verb == "is":
		return "is " + adverb + " " + rest
	case verb == "has" && !strings.HasPrefix(rest, "a "):
		return has + " " + rest
	}
	return adverb + " " + phrase
}
