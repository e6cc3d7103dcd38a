package layout

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query"
)

// Name says which property a change is of. An input and the id need no word before them.
func Name(c query.Change) string {
	if c.Side == "inputs" || c.Side == "options" && c.Path == "id" {
		return c.Place()
	}
	return strings.TrimSuffix(c.Side, "s") + " " + c.Place()
}

// FormatOnly says in which ways two values differ that mean the same, or returns "".
func FormatOnly(labels []string) string {
	return words.After("format only: ", strings.Join(labels, ", "))
}

// Telling leaves out the changes that only repeat others or keep the provider's books, and puts the
// real ones first.
func Telling(changes []query.Change) []query.Change {
	changes = slices.DeleteFunc(slices.Clone(changes), func(c query.Change) bool {
		return c.EchoesInput || c.Bookkeeping || c.Unknown && c.Secrecy == "" && c.Side == "outputs" || c.Side == "options" && state.Within(c.Path, "propertyDependencies")
	})
	doubt := func(c query.Change) int {
		if c.Unknown {
			return 2
		}
		return min(len(c.Cosmetic), 1)
	}
	slices.SortStableFunc(changes, func(a, b query.Change) int { return doubt(a) - doubt(b) })
	return changes
}

// OnlyBookkeeping reports whether nothing changed but what the provider or the server keeps for itself.
func OnlyBookkeeping(r query.ResourceDiff) bool {
	return r.Action == query.Changed && r.RenamedFrom == "" && len(Telling(r.Changes)) == 0 &&
		slices.ContainsFunc(r.Changes, func(c query.Change) bool { return c.Bookkeeping })
}

// NewestFirst orders properties by the update that set them, without the outputs that repeat an input.
func NewestFirst(properties []query.Property) []query.Property {
	// A property is large, and a resource can have very many, so their positions are sorted instead.
	var order []int
	for i := range properties {
		if !properties[i].EchoesInput {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return properties[a].Age - properties[b].Age })
	sorted := make([]query.Property, len(order))
	for i, at := range order {
		sorted[i] = properties[at]
	}
	return sorted
}

// Line is a line of a policy's statement. Its Sign is "+", "-" or empty.
type Line struct {
	Sign string `json:"sign,omitempty"`
	Text string `json:"text"`
}

// mostUnchanged is how many unchanged values of one key, such as actions, stand beside the changed ones.
const mostUnchanged = 3

// StatementLines lines up a statement's values. Unless all are asked for, long runs of unchanged ones are counted.
func StatementLines(s query.Statement, all bool) []Line {
	var lines []Line
	for _, values := range lists.Group(s.Lines, func(l query.StatementLine) string { return l.Key }) {
		unchanged, key := 0, fmt.Sprintf("%-9s  ", values[0].Key)
		for _, l := range values {
			if l.Sign == "" && !all {
				unchanged++
			}
			if l.Sign != "" || unchanged <= mostUnchanged {
				lines = append(lines, Line{l.Sign, key + l.Value})
			}
		}
		if unchanged > mostUnchanged {
			lines = append(lines, Line{Text: fmt.Sprintf("%sand %d more, unchanged", key, unchanged-mostUnchanged)})
		}
	}
	return lines
}
