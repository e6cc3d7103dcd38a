package safe

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/access"
	"github.com/stackhist/hist/internal/document"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
)

// Statement is one statement of a policy that a change adds, removes or alters.
type Statement struct {
	// Name is its Sid or its place, and Sentence follows that, as in "now allows s3:GetObject on logs/*".
	Name, Sentence string
	Lines          []StatementLine
}

// Gist says on one line which values came and went. Unlike Sentence it has no tense, so it suits a change
// that is long undone, or only planned.
func (s Statement) Gist() string {
	const mostValues, longestValue = 4, 100
	values := func(lines []StatementLine, sign string) string {
		signed := lists.Where(lines, func(l StatementLine) bool { return l.Sign == sign })
		return words.List(lists.Map(signed, func(l StatementLine) string { return words.Shorten(l.Value, longestValue) }), mostValues)
	}
	isAdded, isRemoved := values(s.Lines, "")+values(s.Lines, "-") == "", values(s.Lines, "")+values(s.Lines, "+") == ""
	var parts []string
	for _, lines := range lists.Group(s.Lines, func(l StatementLine) string { return l.Key }) {
		key, came, went := lines[0].Key, values(lines, "+"), values(lines, "-")
		switch {
		case came+went == "", key == "Sid" && (isAdded || isRemoved):
		case isAdded || isRemoved:
			parts = append(parts, key+" "+came+went)
		case came != "" && went != "" && values(lines, "") == "":
			parts = append(parts, key+" "+went+Arrow+came)
		default:
			parts = append(parts, key+" "+words.Join(" and ", words.After("gained ", came), words.After("lost ", went)))
		}
	}
	switch text := strings.Join(parts, ", "); {
	case isAdded:
		return s.Name + ": added with " + text
	case isRemoved:
		return s.Name + ": removed, had " + text
	default:
		return s.Name + ": " + text
	}
}

// StatementLine is one value of a statement, such as one of its actions.
type StatementLine struct {
	// Sign is "+" if the value came, "-" if it went, and empty if it stayed.
	Sign, Key, Value string
}

// statement is one that a value holds. Its lines leave out what means nothing: the order of a list, and
// whether a single value stands in a list.
type statement struct {
	name  string
	tree  map[string]any
	lines []StatementLine
}

// Statements returns the statements that differ, if the values hold AWS policies. It reads only
// what has been masked.
func (c Change) Statements() []Statement {
	if len(c.Cosmetic) > 0 || c.Old.isStandIn() || c.New.isStandIn() {
		return nil
	}
	was, is := statementsIn(c.Old.plain, nil), statementsIn(c.New.plain, nil)
	was, is = notAmong(was, is), notAmong(is, was)
	if len(was)+len(is) > mostStatements {
		return nil
	}
	earlier := pairUp(was, is)
	var changed []Statement
	for _, s := range is {
		changed = append(changed, compareStatements(cmp.Or(earlier[s], &statement{}), s))
		was = slices.DeleteFunc(was, func(old *statement) bool { return old == earlier[s] })
	}
	for _, s := range was {
		changed = append(changed, compareStatements(s, &statement{}))
	}
	return changed
}

// mostStatements bounds the work of pairing. No cloud takes a policy that is so long.
const mostStatements = 400

func (v Value) isStandIn() bool {
	_, is := v.plain.(standIn)
	return is
}

// IsPolicy reports whether the values are policies and no more, so that Statements says all that matters.
func (c Change) IsPolicy() bool {
	isPolicy := func(v Value) bool {
		tree := v.plain
		if text, isText := tree.(string); isText && text != "" {
			tree, _ = document.Open(text)
		}
		object, _ := tree.(map[string]any)
		return state.IsEmpty(tree) || object["Statement"] != nil || object["Effect"] != nil
	}
	return isPolicy(c.Old) && isPolicy(c.New)
}

// BesideStatements returns the differences within a string that lie in no statement.
func (c Change) BesideStatements() []Inner {
	return lists.Where(c.Inside, func(inner Inner) bool { return !strings.Contains(inner.Place, "Statement") })
}

// statementsIn also looks into the strings that hold JSON.
func statementsIn(value any, path state.Path) (found []*statement) {
	switch value := value.(type) {
	case string:
		if document.StartsAsJSON(value) && strings.Contains(value, `"Effect"`) {
			if tree, format := document.Open(value); format == document.JSON {
				return statementsIn(tree, path)
			}
		}
	case []any:
		for i, member := range value {
			found = append(found, statementsIn(member, path.Child(i))...)
		}
	case map[string]any:
		if hasAction := value["Action"] != nil || value["NotAction"] != nil; hasAction && value["Effect"] != nil {
			return []*statement{newStatement(value, path)}
		}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			found = append(found, statementsIn(value[key], path.Child(key))...)
		}
	}
	return found
}

// statementKeys are in the order in which people write them.
var statementKeys = []string{"Sid", "Effect", "Principal", "NotPrincipal", "Action", "NotAction", "Resource", "NotResource", "Condition"}

func newStatement(tree map[string]any, path state.Path) *statement {
	s := &statement{name: cmp.Or(path.String(), "the statement"), tree: tree}
	if sid, _ := tree["Sid"].(string); sid != "" {
		s.name = `statement "` + sid + `"`
	}
	for key, member := range tree {
		state.Leaves(member, state.Path{key}, func(path state.Path, leaf any) {
			var parts []string
			for _, step := range path[1:] {
				if name, isKey := step.(string); isKey {
					parts = append(parts, name)
				}
			}
			if text := (Value{leaf, true}).String(); key != "Sid" || leaf != "" {
				s.lines = append(s.lines, StatementLine{Key: key, Value: strings.Join(append(parts, text), " ")})
			}
		})
	}
	slices.SortFunc(s.lines, func(a, b StatementLine) int { return cmp.Or(inKeyOrder(a, b), strings.Compare(a.Value, b.Value)) })
	s.lines = slices.Compact(s.lines)
	return s
}

func inKeyOrder(a, b StatementLine) int {
	return cmp.Or(slices.Index(statementKeys, a.Key)-slices.Index(statementKeys, b.Key), strings.Compare(a.Key, b.Key))
}

func notAmong(these, those []*statement) []*statement {
	return lists.Where(these, func(s *statement) bool {
		return !slices.ContainsFunc(those, func(other *statement) bool { return slices.Equal(s.lines, other.lines) })
	})
}

// pairUp finds the earlier form of each statement: the one with the same Sid, or else the most alike.
// Two that share nothing but their effect are different statements.
func pairUp(was, is []*statement) map[*statement]*statement {
	type pair struct {
		old, now *statement
		sameSid  bool
		shared   int
	}
	var pairs []pair
	for _, now := range is {
		for _, old := range was {
			shared := lists.Where(now.lines, func(l StatementLine) bool { return l.Key != "Effect" && slices.Contains(old.lines, l) })
			if len(shared) > 0 {
				pairs = append(pairs, pair{old, now, shared[0].Key == "Sid", len(shared)})
			}
		}
	}
	slices.SortStableFunc(pairs, func(a, b pair) int { return cmp.Or(lists.TrueFirst(a.sameSid, b.sameSid), b.shared-a.shared) })
	earlier, taken := map[*statement]*statement{}, map[*statement]bool{}
	for _, p := range pairs {
		if earlier[p.now] == nil && !taken[p.old] {
			earlier[p.now], taken[p.old] = p.old, true
		}
	}
	return earlier
}

func compareStatements(was, is *statement) Statement {
	s := Statement{Name: cmp.Or(is.name, was.name), Sentence: access.OfStatement(was.tree, is.tree)}
	switch {
	case was.tree == nil:
		s.Sentence = words.Join(" and ", "was added", strings.TrimPrefix(s.Sentence, "now "))
	case is.tree == nil:
		s.Sentence = "was removed" // another statement may still allow what it did
	case s.Sentence == "":
		s.Sentence = "changed"
	}
	for _, l := range was.lines {
		if !slices.Contains(is.lines, l) {
			l.Sign = "-"
			s.Lines = append(s.Lines, l)
		}
	}
	for _, l := range is.lines {
		if !slices.Contains(was.lines, l) {
			l.Sign = "+"
		}
		s.Lines = append(s.Lines, l)
	}
	slices.SortStableFunc(s.Lines, inKeyOrder)
	return s
}
