package safe

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/document"
	"github.com/stackhist/hist/internal/facts"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/testing/testseed"
	"github.com/stackhist/hist/query/internal/history"
)

type object = map[string]any

// planted is in every credential of these tests, and has no shape that gives it away.
const planted = "planted"

func record(inputs object) *history.Record {
	return history.RecordOf(nil).With(inputs, object{})
}

// shown returns all that a mask lets anyone print of two values of one input.
func shown(m Mask, before, after any) string {
	compared := history.CompareRecords(record(object{"p": before}), record(object{"p": after}))
	var all []any
	for _, c := range compared.Changes {
		whole := m.Change(compared.With(c))
		a, b := Focus(whole.Old, whole.New)
		all = append(all, whole, whole.New.Short(1<<20), a, b, whole.Old.Find(holding("")), whole.New.Find(holding("")))
		x, _ := c.Exchange()
		for _, member := range append(x.Came, x.Went...) {
			all = append(all, m.Part(compared.With(c), member))
		}
	}
	text, _ := json.Marshal(all)
	return string(text)
}

// credentials are the ways in which a tree can hold one. Each also has a form without it.
var credentials = []func(text string) (with, without any){
	func(text string) (any, any) { return object{"password": text, "user": "a"}, object{"user": "a"} },
	func(text string) (any, any) { return object{"apiKey": []any{text, "b"}}, object{"apiKey": []any{"b"}} },
	func(text string) (any, any) {
		return object{"name": "STRIPE_KEY", "value": text}, object{"name": "HOST", "value": "db"}
	},
	func(text string) (any, any) { return []any{"serve", "--token", text}, []any{"serve"} },
	func(text string) (any, any) {
		return object{"kind": "Secret", "data": object{"a": text, "dbName": text}}, object{"kind": "Secret"}
	},
	func(text string) (any, any) { return "postgres://app:" + text + "@db/shop", "none" },
	func(text string) (any, any) { return "#!/bin/sh\nexport TOKEN=" + text + "\nrun", "#!/bin/sh\nrun" },
}

// wrap puts a value one level deeper, in one of wrappings ways.
func wrap(how int, value any, beside string) any {
	switch how {
	case 0:
		return object{"spec": value, "note": beside}
	case 1:
		return []any{value}
	case 2:
		return []any{object{"note": beside}, value}
	case 3:
		return document.Close(object{"spec": value, "note": beside}, document.JSON)
	case 4:
		return document.Close(object{"spec": value, "note": beside}, document.YAML)
	}
	return value
}

const wrappings = 6

func TestAPlantedCredentialIsNeverShown(t *testing.T) {
	testseed.Check(t, func(t *rapid.T) {
		for _, credential := range credentials {
			before, without := credential(planted + "-old")
			changed, _ := credential(planted + "-new")
			after := []any{before, changed, without}[rapid.IntRange(0, 2).Draw(t, "fate")]
			for _, how := range rapid.SliceOfN(rapid.IntRange(0, wrappings-1), 0, 5).Draw(t, "depth") {
				other := rapid.SampledFrom([]int{how, how, how, (how + 1) % wrappings, wrappings - 1}).Draw(t, "other")
				before, after = wrap(how, before, "one"), wrap(other, after, rapid.SampledFrom([]string{"one", "two"}).Draw(t, "beside"))
			}
			if text := shown(Mask{}, before, after) + shown(Mask{}, after, before); strings.Contains(text, planted) {
				t.Fatalf("%v\n%v\nis shown as %s", before, after, text)
			}
		}
	})
}

func TestLargeDocumentsAreMaskedByTheirTrees(t *testing.T) {
	for _, format := range []document.Format{document.JSON, document.YAML} {
		manifest := func(text string) string {
			return document.Close(object{"data": object{"a": text}, "kind": "Secret", "note": strings.Repeat("x", longText)}, format)
		}
		if strings.Contains(shown(Mask{}, manifest(planted+"-old"), manifest(planted+"-new")), planted) {
			t.Errorf("format %d shows a Secret's data", format)
		}
	}
}

func TestInside(t *testing.T) {
	for _, c := range []struct {
		mask                Mask
		before, after, want string
	}{
		{Mask{}, `{"a":[1,2],"b":1}`, `{"a":[2,1],"b":2}`, `[{b 1 2}]`},
		{Mask{}, `{"doc":"a: 1\nb: 1"}`, `{"doc":"a: 1\nb: 2"}`, `[{doc, b 1 2}]`},
		{Mask{}, "a\n\nb", "a\nc", `[{line 2 "" "c"} {line 3 "b" (none)}]`},
		{Mask{}, "a", "b", `[]`},
		{Mask{}, `{"token":"a"}`, `{"token":"b"}`, `[{token [masked] [masked]}]`},
		{Mask{Reveal: true}, `{"token":"a"}`, `{"token":"b"}`, `[{token "a" "b"}]`},
	} {
		if got := fmt.Sprint(c.mask.Inside(c.before, c.after, diff.Change.Real)); got != c.want {
			t.Errorf("%q to %q: got %s, want %s", c.before, c.after, got, c.want)
		}
	}
}

func TestLinesOfALongTextKeepTheirNumbersAndTheirMask(t *testing.T) {
	filler := strings.Repeat("some words\n", 20_000)
	text := func(first, key, last string) string {
		return first + "\n" + filler + "-----BEGIN PRIVATE KEY-----\nAAAA\n" + key + "\nAAAA\n-----END PRIVATE KEY-----\n" + filler + last
	}
	for _, c := range []struct{ before, after, want string }{
		{text("a", "k", "z"), text("b", "k", "z"), `[{line 1 "a" "b"}]`},
		{text("a", planted+"1", "z"), text("a", planted+"2", "z"), `[]`},
		{filler + "a\n" + filler, filler + "b\n" + filler, `[{line 20001 "a" "b"}]`},
		{filler + "last", filler + "last\nmore", `[{line 20002 (none) "more"}]`},
		{filler + "a\n" + filler + "c", filler + "b\n" + filler + "d", `[{line 20001 "a" "b"} {line 40002 "c" "d"}]`},
	} {
		if got := fmt.Sprint(Mask{}.Inside(c.before, c.after, diff.Change.Real)); got != c.want {
			t.Errorf("got %.200s, want %s", got, c.want)
		}
	}
}

func holding(part string) func(string) bool {
	return func(text string) bool { return strings.Contains(text, part) }
}

func TestFind(t *testing.T) {
	for text, want := range map[string]string{
		`{"a":{"port":5432},"b":"db:5432","c":1}`: `[{a.port (none) 5432} {b (none) "db:5432"}]`,
		`{"account":543200000000}`:                `[{account (none) 543200000000}]`,
		"run\nlisten 5432":                        `[{line 2 (none) "listen 5432"}]`,
		"listen 5432":                             `[]`,
	} {
		if got := fmt.Sprint(Mask{}.Value(text, false).Find(holding("5432"))); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestWhatIsSecretOnOneSideIsHiddenOnTheOther(t *testing.T) {
	r := history.RecordOf(nil).With(object{"url": state.Secret{}}, object{"url": object{"host": "a"}, "name": "a"})
	for path, want := range map[string]string{"url.host": "[masked]", "name": `"a"`} {
		if got := (Mask{}).Property(r, diff.Outputs, state.PathOf(path)); got.String() != want || got.Is("a") != (path == "name") {
			t.Errorf("%s is %s", path, got)
		}
	}
	if got := (Mask{Reveal: true}).Property(r, diff.Inputs, state.Path{"url"}).String(); got != "[secret]" {
		t.Errorf("a revealed secret is %s", got)
	}
}

func TestTheFactsAddToTheMask(t *testing.T) {
	row, err := facts.NewRow("acme:index:Vault", "login.pin", "secret", "")
	if err != nil {
		t.Fatal(err)
	}
	m := Mask{Facts: facts.Builtin().With([]facts.Row{row})}
	r := history.RecordOf(&state.Resource{Body: &state.Body{Type: "acme:index:Vault"}, Links: &state.Links{}}).
		With(object{"login": object{"pin": planted, "user": "a", "password": planted}}, object{})
	for path, want := range map[string]string{"login.pin": "[masked]", "login": `{"password":"[masked]","pin":"[masked]","user":"a"}`} {
		if got := m.Property(r, diff.Inputs, state.PathOf(path)).String(); got != want {
			t.Errorf("%s is %s", path, got)
		}
	}
	m.Reveal = true
	if got := m.Property(r, diff.Inputs, state.PathOf("login.pin")); !got.Is(planted) {
		t.Errorf("revealed, it is %s", got)
	}
}

func TestTheKindOfAuthorizationIsShown(t *testing.T) {
	for _, c := range []struct {
		before, after object
		want          string
	}{
		{object{"authorization": "AWS_IAM"}, object{"authorization": "NONE"}, `"AWS_IAM" "NONE"`},
		{object{}, object{"authorization": "NONE"}, `(none) "NONE"`},
		{object{"authorization": "NONE"}, object{"authorization": planted}, `"NONE" [masked]`},
		{object{"password": "NONE"}, object{"password": "HUNTER"}, `[masked] [masked]`},
	} {
		got := Mask{}.Changes(history.CompareRecords(record(c.before), record(c.after)))[0]
		if fmt.Sprint(got.Old, " ", got.New) != c.want {
			t.Errorf("%v to %v is %v to %v", c.before, c.after, got.Old, got.New)
		}
	}
}
