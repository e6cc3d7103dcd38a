package safe

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stackhist/hist/internal/diff"
)

func numberedLines(n int) []string {
	lines := make([]string, n)
	for i := range lines {
		lines[i] = fmt.Sprintf("%070d\n", i)
	}
	return lines
}

func TestLongTextsDifferInTheSameLinesAsIfComparedWhole(t *testing.T) {
	random, original := rand.New(rand.NewPCG(1, 2)), numberedLines(10_000)
	before := strings.Join(original, "")
	for range 25 {
		edited := slices.Clone(original)
		for i := range 1 + random.IntN(5) {
			at := random.IntN(len(edited) - 2)
			edited = slices.Replace(edited, at, at+random.IntN(3), slices.Repeat([]string{fmt.Sprintln("new", i)}, random.IntN(3))...)
		}
		after := strings.Join(edited, "")
		if got, want := (Mask{Reveal: true}).maskedLines(before, after), diff.Lines(before, after); !reflect.DeepEqual(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}

func TestAKeyInALongTextStaysMasked(t *testing.T) {
	lines := numberedLines(5000)
	withKey := func(at int, body string) string {
		key := "-----BEGIN PRIVATE KEY-----\n" + strings.Repeat("MIIplanted\n", 100) + body + "\n-----END PRIVATE KEY-----\n"
		return body[:1] + strings.Join(slices.Insert(slices.Clone(lines), at, key), "") + body[:1]
	}
	for _, at := range []int{1, 1250, 2490, 2500, 2720, 4999} {
		shown := fmt.Sprint(Mask{}.maskedLines(withKey(at, "Aplanted"), withKey(at, "Bplanted")))
		if strings.Contains(shown, "planted") || !strings.Contains(shown, "B0000") {
			t.Errorf("a key after line %d gives %s", at, shown)
		}
	}
}
