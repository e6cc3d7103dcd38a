package checkpoint

import (
	"bytes"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/stackhist/hist/internal/testing/testseed"
)

// drawList returns an export whose resources often recur, and hold what looks like the start of another.
func drawList(t *rapid.T) []byte {
	values := []string{`1`, `22`, `[{"urn":"a"},{"urn":"b"},{"urn":"c"}]`, `"\",{\"urn\":"`, `{"ciphertext":"cc"}`, `{"ciphertext":"dd"}`}
	// Each has two bytes, so that any fits where another was.
	ciphertexts := rapid.SampledFrom([]string{"cc", "cc", "dd", "dd", "é", `\n`, "\xff\xff"})
	drawValue := func() string {
		if rapid.IntRange(0, 2).Draw(t, "secret") == 0 {
			return rapid.SampledFrom(values).Draw(t, "value")
		}
		return secret(`"ciphertext":"` + ciphertexts.Draw(t, "ciphertext") + `"`)
	}
	var resources []string
	for range rapid.IntRange(0, 8).Draw(t, "resources") {
		name := rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "name")
		resources = append(resources, fmt.Sprintf(`{"urn":%q,"inputs":{"p":%s,"q":%s}}`, name, drawValue(), drawValue()))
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
	version := func(ciphertext string) []byte {
		return export(`{"urn":"a"}`, `{"urn":"b","inputs":{"p":`+secret(`"ciphertext": "`+ciphertext+`"`)+`}}`, `{"urn":"c"}`, `{"urn":"d"}`)
	}
	var scanner Scanner
	var outline Outline
	for i, ciphertext := range []string{"one", "one", "two", "one"} {
		text := version(ciphertext)
		if outline.Draw(text); i > 0 {
			text = bytes.Replace(text, []byte(`{"urn":"b"`), []byte("not read.."), 1)
		}
		snapshot, err := scanner.ScanOutlined(text, &outline)
		if err != nil || snapshot.Resources[1].URN != "b" || snapshot.Resources[1].Secrets[0].Ciphertext != ciphertext {
			t.Fatalf("version %d: got %v, %v", i, snapshot, err)
		}
	}
}
