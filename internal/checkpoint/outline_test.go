package checkpoint

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/stackhist/hist/internal/testing/testseed"
)

// drawList returns an export whose resources often recur, and hold what looks like the start of another.
func drawList(t *rapid.T) []byte {
	values := []string{`1`, `22`, `[{"urn":"a"},{"urn":"b"},{"urn":"c"}]`, `"\",{\"urn\":"`, secret(`"ciphertext":"c"`), secret(`"ciphertext":"d"`)}
	var resources []string
	for range rapid.IntRange(0, 8).Draw(t, "resources") {
		name := rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "name")
		resources = append(resources, fmt.Sprintf(`{"urn":%q,"inputs":{"p":%s}}`, name, rapid.SampledFrom(values).Draw(t, "value")))
	}
	text := export(strings.Join(resources, rapid.SampledFrom([]string{",", " ,\n  "}).Draw(t, "joint")))
	if rapid.IntRange(0, 5).Draw(t, "damage") == 0 {
		text[rapid.IntRange(0, len(text)-1).Draw(t, "place")] = rapid.SampledFrom([]byte(`,{}]" x`)).Draw(t, "byte")
	}
	return text
}

func TestAnOutlineChangesNoResult(t *testing.T) {
	testseed.Check(t, func(t *rapid.T) {
		var scanner Scanner
		var outline Outline
		for range 12 {
			text, given := drawList(t), &Outline{}
			if rapid.IntRange(0, 3).Draw(t, "outlined") > 0 {
				outline.Draw(text)
				given = &outline
			}
			got, err := scanner.ScanOutlined(text, given)
			want, wantErr := new(Scanner).Scan(text)
			if fmt.Sprint(err) != fmt.Sprint(wantErr) || !reflect.DeepEqual(got, want) {
				t.Fatalf("got %v, %v, and from a new scanner %v, %v, in %s", got, err, want, wantErr, text)
			}
		}
	})
}

func TestAnOutlineSparesReadingWhatIsKnown(t *testing.T) {
	text := export(`{"urn":"a"}`, `{"urn":"b"}`, `{"urn":"c"}`, `{"urn":"d"}`)
	var scanner Scanner
	var outline Outline
	outline.Draw(text)
	if _, err := scanner.ScanOutlined(text, &outline); err != nil {
		t.Fatal(err)
	}
	unread := strings.Replace(string(text), `{"urn":"b"}`, "not read...", 1)
	if snapshot, err := scanner.ScanOutlined([]byte(unread), &outline); err != nil || snapshot.Resources[1].URN != "b" {
		t.Errorf("got %v, %v", snapshot, err)
	}
}
