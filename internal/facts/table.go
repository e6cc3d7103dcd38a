// Package facts is the one table of what hist knows about providers' types and properties.
//
// A row is a type pattern, a path pattern and a role. Rows come from three places, and the last
// wins: providers' schemas (in generated/), the text files in rows/, and a team's .hist.yaml. Among
// the rows of one place, one for a property outranks one for its parent, and a later one an earlier.
// docs/development/facts.md describes the rows.
//
// A type has the same facts under Pulumi's token and under that of the dynamic Terraform bridge.
// Nothing is loaded until it is asked for, every answer is cached, and all is safe for concurrent
// use. Facts change with every release and every team, so nothing that is stored may depend on them.
package facts

import (
	"cmp"
	"embed"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode"

	"github.com/stackhist/hist/internal/state"
)

// Table answers questions about types.
type Table struct {
	team []*Row
	// used is set for each of the team's rows that has changed an answer.
	used  []atomic.Bool
	types cache[*Type]
}

var builtin Table

// Builtin returns the table without any team's rows.
func Builtin() *Table { return &builtin }

// With returns a table that also has a team's rows, which outrank all others.
func (t *Table) With(rows []Row) *Table {
	if len(rows) == 0 {
		return t
	}
	team := slices.Clone(t.team)
	for _, row := range rows {
		row.team = len(team) + 1
		team = append(team, &row)
	}
	return &Table{team: team, used: make([]atomic.Bool, len(team))}
}

// Used returns the team's rows without which this table would have given another answer to some
// question so far.
func (t *Table) Used() []*Row {
	var rows []*Row
	for i, row := range t.team {
		if t.used[i].Load() {
			rows = append(rows, row)
		}
	}
	return rows
}

func (t *Table) use(row *Row) {
	if row != nil && row.team > 0 {
		t.used[row.team-1].Store(true)
	}
}

// Type is the facts of one type of resource.
type Type struct {
	table *Table
	// kind is the last of its names in a schema, which is Terraform's if it has one.
	kind string
	// names are all its spellings, in lower case.
	names   []string
	root    *Property
	showsIn []*Row
}

// Type returns the facts of the type with a token. It is never nil.
func (t *Table) Type(token string) *Type {
	return t.types.get(token, func() *Type { return t.load(token) })
}

func (t *Table) load(token string) *Type {
	provider, module, name := splitToken(token)
	schema, names := findSchema(provider, module, name)
	given := []string{strings.ToLower(token), strings.ToLower(provider + ":" + module + ":" + name)}
	if schema == nil {
		names = append(slices.Clone(given), terraformName(provider, module, name))
	}
	typ := &Type{table: t, names: slices.Concat(names, given)}
	if schema != nil {
		typ.kind = names[len(names)-1]
	} else if provider == "kubernetes" { // a custom resource is one object in every version of its API
		typ.kind = given[1]
	}
	typ.root = &Property{table: t, field: field{shape: schema, known: schema != nil}}
	var whole []*Row
	for _, row := range slices.Concat(keptRows("all"), keptRows(provider), t.team) {
		switch {
		// The spelling at hand counts only for a team, so that the table itself says the same of all.
		case row.team == 0 && !row.types.matchesAny(names), row.team > 0 && !row.types.Matches(typ):
		case row.Role == ShowsIn:
			typ.showsIn = append(typ.showsIn, row)
		case row.Path == "":
			whole = append(whole, row)
		default:
			for _, keys := range row.paths {
				typ.root.pending = append(typ.root.pending, match{row, keys})
			}
		}
	}
	typ.root.settle(whole)
	return typ
}

// IsSameKind reports whether two tokens name one type, as those of two versions of a provider may.
func (t *Type) IsSameKind(other *Type) bool { return t.kind != "" && t.kind == other.kind }

// HoldsData reports whether deleting such a resource loses what the program cannot make again.
func (t *Type) HoldsData() bool { return t.root.Has(HoldsData) }

// Stateless reports whether the program can make such a resource again, whole.
func (t *Type) Stateless() bool { return t.root.Has(Stateless) }

// Property returns the facts of a path into the inputs or outputs, or of the whole type for an empty
// path. It is never nil.
func (t *Type) Property(path state.Path) *Property {
	at := t.root
	for _, step := range path {
		at = at.Child(step)
	}
	return at
}

// ShowsIn reports whether resources of this type show at or below a path of another type, as a rule
// does in its security group.
func (t *Type) ShowsIn(owner *Type, path state.Path) bool {
	for _, row := range slices.Backward(t.showsIn) {
		if row.Not {
			t.table.use(row)
			break
		}
		if row.owner.Matches(owner) && row.inside.Covers(owner, path) {
			t.table.use(row)
			return true
		}
	}
	return false
}

// Find returns the outermost values that have a role, such as Name, and are not empty.
func (t *Type) Find(role Role, properties map[string]any) []any {
	var found []any
	t.root.Walk(properties, func(p *Property, value any) bool {
		if p.Has(role) && !state.IsEmpty(value) {
			found = append(found, value)
			return false
		}
		return true
	})
	return found
}

// bridgedAs has the providers that Terraform and Pulumi call by different names.
var bridgedAs = map[string]string{"google": "gcp", "google-beta": "gcp", "azurerm": "azure"}

// splitToken drops what varies between spellings: aws:s3/bucket:Bucket is aws, s3 and Bucket, and
// kubernetes:apps/v1:Deployment is kubernetes, apps and Deployment.
func splitToken(token string) (provider, module, name string) {
	provider, rest, _ := strings.Cut(token, ":")
	module, name, _ = strings.Cut(rest, ":")
	module, _, _ = strings.Cut(module, "/")
	return cmp.Or(bridgedAs[provider], provider), module, name
}

// terraformName is what Terraform most likely calls a type that is in no schema.
func terraformName(provider, module, name string) string {
	if module != "index" {
		name = module + name
	}
	var text strings.Builder
	text.WriteString(cmp.Or(map[string]string{"gcp": "google", "azure": "azurerm"}[provider], provider))
	for i, c := range name {
		if i == 0 || unicode.IsUpper(c) && !unicode.IsUpper(rune(name[i-1])) {
			text.WriteByte('_')
		}
		text.WriteRune(unicode.ToLower(c))
	}
	return text.String()
}

//go:embed rows/*.txt
var rowFiles embed.FS

var rowsByFile cache[[]*Row]

// keptRows returns the rows of a provider's file, if it has one.
func keptRows(provider string) []*Row {
	return rowsByFile.get(provider, func() []*Row {
		file := "rows/" + provider + ".txt"
		text, _ := rowFiles.ReadFile(file)
		rows, err := parseRows(file, string(text))
		if err != nil {
			panic(err) // a test parses every file
		}
		return rows
	})
}

// cache keeps the first value that was made for each key.
type cache[V any] struct{ values sync.Map }

func (c *cache[V]) get(key string, create func() V) V {
	value, found := c.values.Load(key)
	if !found {
		value, _ = c.values.LoadOrStore(key, create())
	}
	return value.(V)
}
