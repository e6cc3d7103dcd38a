package render

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/stackhist/hist/internal/testing/testseed"
)

func BenchmarkTable(b *testing.B) {
	columns := []Column{
		{Title: "RESOURCE", Groups: true},
		{Title: "PROPERTY", Least: 20},
		{Title: "SEEN", Right: true},
		{Title: "WHAT", Fit: Wrap, Least: 20},
		{Title: "BY", Fit: Cut, Least: 8, Style: Faint},
	}
	for b.Loop() {
		rows := make([][]string, 10_000)
		for i := range rows {
			rows[i] = []string{fmt.Sprint("Bucket::assets-", i/4), fmt.Sprint("tags.key", i), fmt.Sprint(i), fmt.Sprint("from 1 to ", i), "Add a cache to the API"}
			if i%10 == 0 {
				rows[i][1] += ".spec.template.spec.containers[0].env[3].value"
			}
		}
		(&Printer{Width: 80}).Table(columns, rows)
	}
}

func TestLongCellPushesTheRestOfItsRowDown(t *testing.T) {
	p := &Printer{Width: 30}
	p.AnnotatedTable([]Column{{Title: "N", Right: true}, {Title: "PATH", Least: 8}, {Title: "WHAT", Fit: Wrap, Least: 12}}, [][]string{
		{"1", "size", "grew from one to two"},
		{"10", "spec.template.spec.containers[0].image", "changed"},
	}, map[int][]string{0: {"a note"}})
	const want = ` N  PATH          WHAT
 1  size          grew from
                  one to two
    a note
10  spec.template.spec.containers[0].image
                  changed
`
	if got := p.String(); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestTableLosesAndBreaksNoWord(t *testing.T) {
	word := rapid.SampledFrom([]string{
		"a", "total", "camelCase", "日本語", "👩‍👩‍👧", "e\u0301", "\u200b", "→", "-", "urn:pulumi:dev::shop::aws:s3/bucket:Bucket::assets",
	})
	testseed.Check(t, func(t *rapid.T) {
		columns := make([]Column, rapid.IntRange(1, 5).Draw(t, "columns"))
		var want []string
		for i := range columns {
			columns[i] = Column{Title: fmt.Sprint("Title", i), Style: Bold, Least: rapid.IntRange(1, 20).Draw(t, "least")}
			columns[i].Fit = rapid.SampledFrom([]Fit{Whole, Wrap}).Draw(t, "fit")
			want = append(want, columns[i].Title)
		}
		rows := make([][]string, rapid.IntRange(1, 4).Draw(t, "rows"))
		for i := range rows {
			for range columns {
				words := rapid.SliceOfN(word, 1-min(i, 1), 3).Draw(t, "cell") // no column is empty
				rows[i], want = append(rows[i], strings.Join(words, " ")), append(want, words...)
			}
		}
		p := &Printer{Width: rapid.IntRange(20, 100).Draw(t, "width"), Color: rapid.Bool().Draw(t, "color")}
		p.Table(columns, rows)
		got := strings.Fields(strings.NewReplacer("\x1b[0m", "", "\x1b[1m", "", "\x1b[2m", "").Replace(p.String()))
		slices.Sort(got)
		if slices.Sort(want); !slices.Equal(got, want) {
			t.Fatalf("got\n%swant the words %q", p, want)
		}
	})
}
