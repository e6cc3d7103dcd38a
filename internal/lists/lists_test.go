package lists

import (
	"encoding/json"
	"testing"
)

func TestResults(t *testing.T) {
	items := []int{3, 2, 3, 5, 4}
	even, negative := func(n int) bool { return n%2 == 0 }, func(n int) bool { return n < 0 }
	results := [][]int{
		Where(items, even), Where(nil, even), Map(nil, func(n int) int { return n }),
		Prefer(items, even), Prefer(items, negative), Distinct(items), Head(items, 2), Head(items, 9),
	}
	got, err := json.Marshal(append(results, Group(items, even)...))
	const want = "[[2,4],[],[],[2,4],[3,2,3,5,4],[3,2,5,4],[3,2],[3,2,3,5,4],[3,3,5],[2,4]]"
	if err != nil || string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}
