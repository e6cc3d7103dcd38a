package state

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestPathIndexAgreesWithOverlap(t *testing.T) {
	step := rapid.SampledFrom([]any{"a", "ab", "a.b", "a[0]", "", 0, 1})
	path := rapid.Map(rapid.SliceOfN(step, 0, 3), func(steps []any) string { return Path(steps).String() })
	rapid.Check(t, func(t *rapid.T) {
		var index PathIndex[int]
		var want []int
		asked := path.Draw(t, "asked")
		for i, filed := range rapid.SliceOf(path).Draw(t, "filed") {
			if index.Add(WithoutIndexes(filed), i); Overlap(filed, asked) {
				want = append(want, i)
			}
		}
		if got := slices.Sorted(slices.Values(index.Around(WithoutIndexes(asked)))); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
