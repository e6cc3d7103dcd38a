package drift

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/analysis/flap"
	"github.com/stackhist/hist/query/internal/history"
	. "github.com/stackhist/hist/query/internal/testhistory"
)

// holding returns the members of an object that has a value at a path, as JSON.
func holding(path state.Path, value any) string {
	for _, step := range slices.Backward(path) {
		if key, isKey := step.(string); isKey {
			value = map[string]any{key: value}
		} else {
			value = []any{value}
		}
	}
	text, _ := json.Marshal(value)
	return string(text[1 : len(text)-1])
}

// judged makes a stack of some rows of the sample, and says what becomes of a change of each.
func judged(t *testing.T, rows [][]string) (found []string) {
	values := map[string][2]any{
		"string": {"alpha", "gamma"}, "number": {3, 5}, "boolean": {true, false},
		"list": {[]string{"alpha"}, []string{"alpha", "gamma"}}, "map": {map[string]string{"key": "alpha"}, map[string]string{"key": "gamma"}},
	}
	var before, after []Resource
	for i, row := range rows {
		r, path := Thing(fmt.Sprintf("%s::%d", row[0], i), ``), state.PathOf(row[1])
		before, after = append(before, r.Out(holding(path, values[row[2]][0]))), append(after, r.Out(holding(path, values[row[2]][1])))
	}
	Read(t, []Run{Up(before...), Refresh(before...), Refresh(after...)}, func(h *history.History) {
		ledgers := Find(flap.NewFinder(h), h.Everything()).ByResource()
		for i := range rows {
			switch l := ledgers[Named(h, fmt.Sprint(i)).Number]; {
			case l != nil && len(l.Drift) > 0:
				found = append(found, "drift")
			case l != nil && len(l.Unexplained) > 0:
				found = append(found, "unexplained")
			default:
				found = append(found, "hidden")
			}
		}
	})
	return found
}

// A refresh changes each of a sample of real providers' properties once. The program sets none of them.
func TestPropertiesOfRealSchemas(t *testing.T) {
	text, err := os.ReadFile("../../../../internal/facts/testdata/sample.tsv")
	if err != nil {
		t.Fatal(err)
	}
	var rows [][]string
	for line := range strings.Lines(string(text)) {
		if !strings.HasPrefix(line, "#") {
			rows = append(rows, strings.Split(strings.TrimSpace(line), "	"))
		}
	}
	counts := map[string]int{}
	for stack := range slices.Chunk(rows, 100) {
		for i, found := range judged(t, stack) {
			row := stack[i]
			isSetting, inTable := row[3] == "setting", row[4] == "true"
			// A patch does not own its object, and Terraform calls tagsAll an input but only ever computes it.
			mayBeUnexplained := !inTable || strings.HasSuffix(row[0], "Patch") || row[1] == "tagsAll"
			if isSetting && (found == "hidden" || found == "unexplained" && !mayBeUnexplained) {
				t.Errorf("the setting %s of %s is %s", row[1], row[0], found)
			}
			counts[fmt.Sprintf("%s, in the table %t: %s", row[3], inTable, found)]++
			counts[fmt.Sprintf("%s, in the table %t", row[3], inTable)]++
		}
	}
	if 20*counts["read-only, in the table true: drift"] > counts["read-only, in the table true"] {
		t.Error("more than 1 read-only output in 20 is called drift")
	}
	t.Log(counts)
}
