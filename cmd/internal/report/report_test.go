package report

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/stackhist/hist/query"
)

func TestContrastMarksWholeWords(t *testing.T) {
	was, is := contrast(`"sp-2025 é"`, `"sp-2026 é"`)
	if *was != (excerpt{`"sp-`, "2025", ` é"`}) || *is != (excerpt{`"sp-`, "2026", ` é"`}) {
		t.Errorf("got %q and %q", *was, *is)
	}
}

func TestContrastKeepsWhatDiffers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		piece := func(name string) string {
			return strings.Repeat(rapid.StringOfN(rapid.RuneFrom([]rune("ab é")), 0, 6, -1).Draw(t, name), rapid.SampledFrom([]int{1, 500}).Draw(t, "times"))
		}
		head, tail := piece("head"), piece("tail")
		texts := []string{head + "X" + piece("old") + tail, head + "Y" + piece("new") + tail}
		was, is := contrast(texts[0], texts[1])
		for i, e := range []*excerpt{was, is} {
			shown := strings.Join(e[:], "")
			switch {
			case !strings.Contains(e[1], "XY"[i:i+1]):
				t.Fatalf("%q lacks the first difference", *e)
			case !utf8.ValidString(shown) || utf8.RuneCountInString(shown) > longestValue+2*sharedContext+1:
				t.Fatalf("%q is cut badly", shown)
			case shown != texts[i] && !strings.Contains(shown, "…"):
				t.Fatalf("%q does not say that it is cut", shown)
			}
		}
	})
}

func TestTheOldestDiffsGiveWay(t *testing.T) {
	busy := versionDiff{OldCopies: make([]oldCopy, entriesPerPack)}
	one, err := pack([]versionDiff{busy})
	if err != nil {
		t.Fatal(err)
	}
	store, p := diffStore{room: 2 * len(one)}, picture{}
	for i := range 5 {
		p.Columns = append(p.Columns, column{run: run{Version: fmt.Sprint(i + 1)}})
		if err := store.add(busy); err != nil {
			t.Fatal(err)
		}
	}
	p.diffs = store.packs
	if !slices.Equal(p.diffs, []diffPack{{3, one}, {4, one}}) || !strings.Contains(p.leftOut(), "not the diffs up to version 3.") {
		t.Errorf("%d packs, and the page says %q", len(p.diffs), p.leftOut())
	}
}

func TestRealChangesComeBeforeTheCut(t *testing.T) {
	var all []query.Change
	for i := range mostChanges + 5 {
		all = append(all, query.Change{Side: "inputs", Path: fmt.Sprint("p", i), Cosmetic: []string{"order"}})
	}
	shown, omitted := text{}.changes(append(all, query.Change{Side: "inputs", Path: "real"}), mostChanges)
	if shown[0].Name != "real" || omitted != 6 {
		t.Errorf("first %q, omitted %d", shown[0].Name, omitted)
	}
}
