package facts

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/state"
)

// Weakens reports whether a change of the value at a path shortens retention, or turns off backups,
// versioning, deletion protection or the like. It returns a sentence without its subject, such as
// "turns off versioning", or "".
//
// With an empty path and state.Absent on one side, it judges the creation or deletion of a resource
// with the role GuardsData. That matters only if what the resource guards is there before and after.
func (t *Type) Weakens(path state.Path, before, after any) string {
	comesOrGoes := len(path) == 0 && (state.IsAbsent(before) || state.IsAbsent(after))
	if (comesOrGoes || t.Stateless()) && !t.root.Has(GuardsData) {
		return ""
	}
	return t.Property(path).weakens(path, before, after)
}

func (p *Property) weakens(path state.Path, before, after any) string {
	if IsUnread(before) || IsUnread(after) {
		return ""
	}
	if row := p.Row(Protects); row != nil && row.Fits(before) != row.Fits(after) {
		if row.Fits(after) { // a safeguard that is new can be no weaker than it was
			return ""
		}
		return "turns off " + row.Text(before)
	}
	if row := p.RowFor(Expires, after); row != nil && !row.Fits(before) {
		return "deletes " + row.Text(after)
	}
	if len(path) > 0 && p.Has(HoldsData) {
		if !state.IsEmpty(before) && state.IsEmpty(after) {
			return "removes " + path.String() + ", which holds data"
		}
		if name := lostMember(before, after); name != "" {
			return fmt.Sprintf("removes %s from %s, and its data with it", name, path)
		}
	}
	steps := append(stepsInto(before), stepsInto(after)...)
	if row := p.Row(Retention); row != nil && len(steps) == 0 {
		return shortening(row, path, before, after)
	}
	for _, step := range steps {
		if sentence := p.Child(step).weakens(path.Child(step), state.Step(before, step), state.Step(after, step)); sentence != "" {
			return sentence
		}
	}
	return ""
}

// lostMember returns the name of a member that a list within a JSON text no longer has, as when a
// table's column is dropped or renamed; or "".
func lostMember(before, after any) string {
	changes, _ := diff.Inside(before, after)
	for _, c := range changes {
		name := c.Old
		if member, isObject := c.Old.(map[string]any); isObject && c.Removed() {
			name = member["name"]
		} else if len(c.Path) == 0 || c.Path[len(c.Path)-1] != "name" {
			continue
		}
		if text, _ := name.(string); text != "" && c.Real() {
			return text
		}
	}
	return ""
}

// MayWeaken is for a change that does not weaken as far as hist can read it. It says why the change
// still may, as a sentence without its subject, or returns "". Properties are the resource's after the change.
func (t *Type) MayWeaken(properties map[string]any, path state.Path, before, after any) string {
	if t.Stateless() && !t.root.Has(GuardsData) {
		return ""
	}
	p := t.Property(path)
	if row := p.Row(Retention); row != nil {
		_, wasSet := period(row, before)
		if wasSet && state.IsAbsent(after) && !row.IsDefault() && !p.Has(Computed) {
			return fmt.Sprintf("no longer sets %s, and the default may keep %s for less time", path, row.text)
		}
		if _, isRead := period(row, after); isRead {
			return ""
		}
	}
	rule := ruleAround(path)
	if state.IsAbsent(after) && len(rule) == len(path) {
		return ""
	}
	changed := rule.Get(properties)
	if list, isList := changed.([]any); isList && len(rule) == len(path) { // only the new members of a list can delete more
		kept, _ := before.([]any)
		changed = diff.Without(list, kept)
	}
	if what := t.Property(rule).deletes(changed); what != "" {
		return fmt.Sprintf("changes %s, a rule that deletes %s, and hist cannot tell whether it then deletes more", rule, what)
	}
	return ""
}

// ruleAround returns the first member of a list on a path, or else the path.
func ruleAround(path state.Path) state.Path {
	if at := path.FirstIndex(); at >= 0 {
		return path[:at+1]
	}
	return path
}

// deletes names the data that a rule deletes, and that would stay without it; or returns "".
func (p *Property) deletes(rule any) (what string) {
	if row := p.Row(Protects); row != nil && row.Fits(rule) { // it deletes only copies that it made
		return ""
	}
	p.Walk(rule, func(p *Property, value any) bool {
		if row := p.RowFor(Expires, value); row != nil {
			what = row.Text(value)
		} else if row := p.Row(Retention); row != nil && row.IsDefault() && !row.Fits(value) {
			what = row.text
		}
		return what == ""
	})
	return what
}

// IsUnread reports whether a value is a secret, is not yet known, or is otherwise hidden from hist.
func IsUnread(value any) bool {
	_, isSpecial := value.(state.Special)
	return isSpecial || state.IsSecret(value) || value == state.UnknownMarker
}

func stepsInto(value any) (steps []any) {
	switch value := value.(type) {
	case []any:
		for i := range value {
			steps = append(steps, i)
		}
	case map[string]any:
		for key := range value {
			steps = append(steps, key)
		}
		slices.SortFunc(steps, func(a, b any) int { return cmp.Compare(a.(string), b.(string)) })
	}
	return steps
}

// shortening compares two values of a retention row, which lists those that mean "forever".
func shortening(row *Row, path state.Path, before, after any) string {
	was, wasRead := period(row, before)
	is, isRead := period(row, after)
	if !wasRead || !isRead || is >= was {
		return ""
	}
	from, _ := Plain(before)
	to, _ := Plain(after)
	if math.IsInf(was, 1) {
		from = "unlimited"
	}
	if is == 0 {
		return fmt.Sprintf("no longer keeps %s (%s %s → %s)", row.text, path, from, to)
	}
	return fmt.Sprintf("shortens the retention of %s (%s %s → %s)", row.text, path, from, to)
}

var isoUnits = map[byte]float64{'D': 1, 'W': 7, 'M': 30, 'Y': 365}

// period reads a number, a duration such as "3600s", "7d" or "PT5M", or one such as "P7D".
func period(row *Row, value any) (length float64, isRead bool) {
	if row.Fits(value) {
		return math.Inf(1), true
	}
	text, _ := Plain(value)
	if number, err := strconv.ParseFloat(text, 64); err == nil {
		return number, true
	}
	if duration, err := time.ParseDuration(strings.ToLower(strings.TrimPrefix(text, "PT"))); err == nil {
		return duration.Seconds(), true
	}
	if days, isDays := strings.CutSuffix(text, "d"); isDays {
		text = "P" + days + "D"
	}
	if len(text) < len("P1D") || text[0] != 'P' {
		return 0, false
	}
	count, err := strconv.ParseFloat(text[1:len(text)-1], 64)
	days := isoUnits[text[len(text)-1]]
	return count * days * 24 * time.Hour.Seconds(), err == nil && days > 0
}

// Term is a setting that bears on the deletion of a resource.
type Term struct {
	// Role is BlocksDelete if the deletion will be refused, Abandons if the object stays in the cloud,
	// KeepsCopy if the data can be brought back, and Wipes if a safeguard has been waived.
	Role Role
	// Sentence is such as "no final snapshot is taken".
	Sentence string
}

// OnDelete returns what bears on deleting a resource, in the order of the roles of a Term. The
// properties are the outputs of its last record, which is what a provider deletes by, or else the inputs.
func (t *Type) OnDelete(properties map[string]any) []Term {
	var terms []Term
	t.root.Walk(properties, func(p *Property, value any) bool {
		for _, role := range []Role{BlocksDelete, KeepsCopy, Abandons, Wipes} {
			if row := p.RowFor(role, value); row != nil && !slices.Contains(terms, Term{role, row.Text(value)}) {
				terms = append(terms, Term{role, row.Text(value)})
			}
		}
		return true
	})
	slices.SortStableFunc(terms, func(a, b Term) int { return cmp.Compare(a.Role, b.Role) })
	return terms
}
