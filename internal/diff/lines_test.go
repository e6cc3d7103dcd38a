package diff

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/testing/testseed"
)

func TestLines(t *testing.T) {
	for _, c := range []struct{ before, after, want string }{
		{"a", "b", "[]"},
		{"a\r\nb\r\n", "a\nb", "[]"},
		{"a\nb\nc", "a\nx\nc", "[{2 b x}]"},
		{"a\nc", "a\nb\nc", "[{2 {} b}]"},
		{"a\nb\nc", "a\nc", "[{2 b {}}]"},
		{"a\n}\n}\nb", "x\n}\n}\ny", "[{1 a x} {4 b y}]"},
	} {
		if got := fmt.Sprint(Lines(c.before, c.after)); got != c.want {
			t.Errorf("%q to %q: got %s, want %s", c.before, c.after, got, c.want)
		}
	}
}

// The model: each line that is named stands where it is said to, and the others are the same in both texts.
func TestLinesAccountForEveryDifference(t *testing.T) {
	// Some look like the library's own notation.
	line := rapid.OneOf(rapid.SampledFrom([]string{"", "@@ -1,1 +1,1 @@", "--- a", "+b", `\ c`}), rapid.StringMatching(`[a-z]{2}`))
	testseed.Check(t, func(t *rapid.T) {
		before := append(rapid.SliceOfN(line, 1, 40).Draw(t, "before"), "end")
		after := slices.Clone(before)
		for range rapid.IntRange(0, 4).Draw(t, "edits") {
			from := rapid.IntRange(0, len(after)-1).Draw(t, "from")
			after = slices.Replace(after, from, min(from+rapid.IntRange(0, 2).Draw(t, "cut"), len(after)-1), rapid.SliceOfN(line, 0, 2).Draw(t, "new")...)
		}
		balance := map[any]int{}
		for _, text := range before {
			balance[text]++
		}
		for _, text := range after {
			balance[text]--
		}
		lines := Lines(strings.Join(before, "\n"), strings.Join(after, "\n"))
		for _, l := range lines {
			if state.IsAbsent(l.New) && before[l.Number-1] != l.Old || !state.IsAbsent(l.New) && after[l.Number-1] != l.New {
				t.Fatalf("%v is not at its number", l)
			}
			balance[l.Old]--
			balance[l.New]++
		}
		delete(balance, state.Absent)
		for text, n := range balance {
			if n != 0 {
				t.Fatalf("%v does not account for %q", lines, text)
			}
		}
		if (len(lines) == 0) != slices.Equal(before, after) {
			t.Fatalf("got %v", lines)
		}
	})
}
