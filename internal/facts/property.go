package facts

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/stackhist/hist/internal/state"
)

// Property is the facts of one path of one type. All members of a list have the same.
type Property struct {
	table *Table
	// key is the last step in lower case, and empty for a list's member or a whole type.
	key string
	field
	// rows hold here, the weakest first. pending may hold further down.
	rows    []*Row
	pending []match
	// roles are the answer, and builtin what it would be without the team's rows.
	roles, builtin roles

	keys   cache[*Property]
	member atomic.Pointer[Property]
}

// Has reports whether a role holds, by a row for this path or, where the role passes down, for a parent.
func (p *Property) Has(role Role) bool {
	p.table.use(p.decidedBy(role))
	return p.roles.has(role)
}

// InSchema reports whether a schema has the path. It has every key of a map.
func (p *Property) InSchema() bool { return p.known }

// decidedBy returns the team's row without which Has would answer otherwise, or nil.
func (p *Property) decidedBy(role Role) *Row {
	if p.roles.has(role) == p.builtin.has(role) {
		return nil
	}
	var decisive *Row
	held := p.inSchema
	for _, row := range p.rows {
		if held.after(row).has(role) != held.has(role) {
			decisive = row
		}
		held = held.after(row)
	}
	return decisive
}

// ListKey returns the keys that together tell the members of a list apart, or nil.
func (p *Property) ListKey() []string {
	if row := p.Row(ListKey); row != nil {
		return strings.Split(row.Value, ",")
	}
	return nil
}

// Row returns the strongest row that gives the property a role, or nil. Schemas have no such rows.
func (p *Property) Row(role Role) *Row { return p.strongest(role, func(*Row) bool { return true }) }

// RowFor returns the strongest row that gives the property a role and lists a value, or nil.
func (p *Property) RowFor(role Role, value any) *Row {
	return p.strongest(role, func(row *Row) bool { return row.Fits(value) })
}

func (p *Property) strongest(role Role, fits func(*Row) bool) *Row {
	if !p.Has(role) {
		return nil
	}
	for _, row := range slices.Backward(p.rows) {
		if row.Role == role && row.Not {
			break
		}
		if row.Role == role && fits(row) {
			p.table.use(row)
			return row
		}
	}
	return nil
}

// Child returns the facts of a key, or of a list's member if the step is an index.
func (p *Property) Child(step any) *Property {
	if key, isKey := step.(string); isKey {
		return p.keys.get(key, func() *Property { return p.newKey(key) })
	}
	if p.member.Load() == nil {
		member := &Property{table: p.table, field: p.field, pending: p.pending}
		member.inSchema &= passToMembers
		member.settle(p.passing(passToMembers))
		p.member.CompareAndSwap(nil, member)
	}
	return p.member.Load()
}

func (p *Property) newKey(key string) *Property {
	child := &Property{table: p.table, key: cmp.Or(strings.ToLower(key), `""`)}
	child.field = p.below(child.key)
	pending, whole := advance(p.pending, p, child)
	child.pending = pending
	child.settle(append(p.passing(passToKeys), whole...))
	return child
}

func (p *Property) passing(which roles) []*Row {
	return slices.DeleteFunc(slices.Clone(p.rows), func(row *Row) bool { return !which.has(row.Role) })
}

// settle works out the roles from the schema's and from rows, of which the parents' come first.
func (p *Property) settle(rows []*Row) {
	p.rows = slices.DeleteFunc(rows, func(row *Row) bool { return !p.meets(row.Value) })
	slices.SortStableFunc(p.rows, func(a, b *Row) int { return cmp.Compare(a.team, b.team) })
	p.roles, p.builtin = p.inSchema, p.inSchema
	for _, row := range p.rows {
		if p.roles = p.roles.after(row); row.team == 0 {
			p.builtin = p.roles
		}
	}
}

func (p *Property) meets(condition string) bool {
	switch condition {
	case ifSetting:
		return p.inSchema.has(Setting)
	case ifReadOnly:
		return p.inSchema.has(ReadOnly)
	case ifNoSchema:
		return !p.known
	}
	return true
}

// isCalled reports whether a key of a pattern names this property, as it is spelled here or in the schema.
func (p *Property) isCalled(pattern string) bool {
	if p.known {
		return Glob(pattern, p.key) || p.name != "" && Glob(pattern, p.name)
	}
	return Glob(pattern, p.key) || samePlural(pattern, p.key)
}

// Walk visits a value that is at this property's path and, where visit returns true, what is in it.
// It also visits, as state.Absent, the keys that an object lacks and for which a row lists "absent".
func (p *Property) Walk(value any, visit func(*Property, any) bool) {
	if !visit(p, value) {
		return
	}
	switch value := value.(type) {
	case []any:
		for i, member := range value {
			p.Child(i).Walk(member, visit)
		}
	case map[string]any:
		for _, key := range p.Keys(value) {
			p.Child(key).Walk(state.Step(value, key), visit)
		}
	}
}

// Keys returns an object's keys in order, and then those that it lacks and for which a row lists "absent".
func (p *Property) Keys(object map[string]any) []string {
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(object)), func(key string) bool { return strings.HasPrefix(key, "__") })
	for _, m := range p.pending {
		lacked := m.keys[0]
		if len(m.keys) > 1 || !m.row.IsDefault() || strings.Contains(lacked, "*") || p.known && !p.Child(lacked).known {
			continue
		}
		if !slices.ContainsFunc(keys, func(key string) bool { return p.Child(key).isCalled(lacked) }) {
			keys = append(keys, lacked)
		}
	}
	return keys
}
