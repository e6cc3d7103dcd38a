package facts

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
)

// Row is one fact. [NewRow] makes it.
type Row struct {
	// Type and Path are patterns, as they were written. Path is empty for a whole type.
	Type, Path string
	Role       Role
	// Not takes the role away.
	Not   bool
	Value string
	// Line is where the row stands in its file.
	Line int

	types TypePattern
	paths PathPattern
	// values and text are the first word of Value, split at each |, and the rest.
	values []string
	text   string
	// owner and inside are the two parts of the value of shows-in. The value of automatic is one of them.
	owner  TypePattern
	inside PathPattern
	// team counts a team's rows from 1, and is 0 for the others.
	team int
}

// The conditions under which a row holds, by what the schema says.
const (
	ifSetting  = "if-setting"
	ifReadOnly = "if-read-only"
	ifNoSchema = "if-no-schema"
)

// NewRow checks the columns of a row. The path and the value may be empty.
func NewRow(typePattern, pathPattern, role, value string) (Row, error) {
	row := Row{Type: typePattern, Path: pathPattern, Value: value}
	role, row.Not = strings.CutPrefix(role, "not-")
	number := slices.Index(roleNames, role)
	if number < 0 {
		return row, errs.Errorf("%q is not a role", role).Hint("Use one of %s.", strings.Join(roleNames, ", "))
	}
	row.Role = Role(number)

	var err error
	if row.types, err = ParseTypePattern(typePattern); err != nil {
		return row, BadTypePattern(typePattern, err)
	}
	switch {
	case pathPattern == "" && !ofWholeTypes.has(row.Role):
		return row, errs.Errorf("the role %s needs a path", role).Hint("Name the property that it holds for, such as tags or rules[*].port.")
	case pathPattern == "":
	case row.Role == Stateless || row.Role == GuardsData:
		return row, errs.Errorf("the role %s is for a whole type", role).Hint("Leave the path out.")
	default:
		if row.paths, err = ParsePathPattern(pathPattern); err != nil {
			return row, BadPathPattern(pathPattern, err)
		}
	}
	if example := row.readValue(); example != "" {
		return row, errs.Errorf("the role %s cannot have the value %q", role, value).Hint("Give it %s.", example)
	}
	return row, nil
}

var roleNames = func() (names []string) {
	for _, form := range roleForms {
		names = append(names, form.name)
	}
	return names
}()

// BadTypePattern is the error for a user whose pattern [ParseTypePattern] refused.
func BadTypePattern(pattern string, cause error) error {
	return errs.Errorf("%q is not a type pattern: %w", pattern, cause).Hint("Write a type such as aws:s3/bucket:Bucket, with * for any part of it.")
}

// BadPathPattern is the error for a user whose pattern [ParsePathPattern] refused.
func BadPathPattern(pattern string, cause error) error {
	return errs.Errorf("%q is not a path pattern: %w", pattern, cause).Hint(`Write a path such as rules[*].port or tags["app.io/name"], with * for any key.`)
}

// readValue splits the value. If it does not suit the role, it says what would.
func (r *Row) readValue() (example string) {
	first, text, _ := strings.Cut(r.Value, " ")
	r.values, r.text = strings.Split(strings.ToLower(first), "|"), strings.TrimSpace(text)
	switch form := roleForms[r.Role].value; {
	case r.Not || form == optionalCondition:
		if !slices.Contains([]string{"", ifSetting, ifReadOnly, ifNoSchema}, r.Value) {
			return "no value"
		}
	case form == keyNames && (first == "" || r.text != ""):
		return "the key of the list's members, such as name, or several, such as port,protocol"
	case form == valuesAlone && (first == "" || r.text != ""):
		return "the values that it holds for, such as deny|drop"
	case form == valuesAndText && r.text == "":
		return `the values that it holds for and then a few words, such as "true is public"`
	case form == pathOrType:
		var err error
		if strings.ContainsAny(first, "_:") {
			r.owner, err = ParseTypePattern(r.Value)
		} else if first != "-" {
			r.inside, err = ParsePathPattern(r.Value)
		}
		if err != nil {
			return `the property that turns it on, such as autoscaling, the type of a resource that does, or "-" for always`
		}
	case form == ownerAndPath:
		var badOwner, badPath error
		r.owner, badOwner = ParseTypePattern(first)
		if r.inside, badPath = ParsePathPattern(r.text); badOwner != nil || badPath != nil {
			return `the other type and its property, such as "acme:index:Firewall rules"`
		}
	}
	return ""
}

func (r *Row) String() string {
	role := r.Role.String()
	if r.Not {
		role = "not-" + role
	}
	return words.Join(" ", r.Type, r.Path, role, r.Value)
}

// Fits reports whether a value is one of those that the row lists. A value that hist cannot read fits none.
func (r *Row) Fits(value any) bool {
	text, isPlain := Plain(value)
	object, isObject := value.(map[string]any)
	isAbsent := state.IsEmpty(value) && len(object) == 0
	return slices.ContainsFunc(r.values, func(listed string) bool {
		switch listed {
		case "absent":
			return isAbsent
		case "any":
			return !isAbsent
		case "empty":
			return isObject && state.IsEmpty(value)
		case "*":
			return text == "*"
		}
		return isPlain && Glob(listed, strings.Join(strings.Fields(strings.ToLower(text)), "_"))
	})
}

// IsDefault reports whether the row also holds where the property is left out.
func (r *Row) IsDefault() bool { return slices.Contains(r.values, "absent") }

// Text returns the row's words, with a value in the place of $. Of an ARN it takes the last part.
func (r *Row) Text(value any) string {
	text, _ := Plain(value)
	if strings.HasPrefix(text, "arn:") {
		text = text[strings.LastIndexAny(text, ":/")+1:]
	}
	return strings.ReplaceAll(r.text, "$", words.Shorten(text, 60))
}

// Plain spells a string, a number or a boolean.
func Plain(value any) (text string, isPlain bool) {
	switch value := value.(type) {
	case string:
		return value, value != state.UnknownMarker
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64), true
	case bool:
		return strconv.FormatBool(value), true
	}
	return "", false
}

// parseRows reads a file of rows: a type, a path or "-", a role and perhaps a value on each line.
func parseRows(file, text string) ([]*Row, error) {
	var rows []*Row
	for i, line := range strings.Split(text, "\n") {
		columns := strings.Fields(line)
		if len(columns) == 0 || strings.HasPrefix(columns[0], "#") {
			continue
		}
		if len(columns) < 3 {
			return nil, fmt.Errorf("%s:%d: a row needs a type, a path and a role", file, i+1)
		}
		if columns[1] == "-" {
			columns[1] = ""
		}
		row, err := NewRow(columns[0], columns[1], columns[2], strings.Join(columns[3:], " "))
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", file, i+1, err)
		}
		row.Line = i + 1
		rows = append(rows, &row)
	}
	return rows, nil
}

// Automates reports whether the condition of a row with the role Automatic holds for a resource: that one
// of its properties is on, or that a resource of some type depends on it.
func (r *Row) Automates(t *Type, properties map[string]any, dependents func() []*Type) (holds bool) {
	if r.owner != nil {
		return slices.ContainsFunc(dependents(), r.owner.Matches)
	}
	state.Leaves(properties, nil, func(path state.Path, value any) {
		holds = holds || !state.IsEmpty(value) && value != false && value != 0.0 && r.inside.Covers(t, path)
	})
	return holds || r.inside == nil
}
