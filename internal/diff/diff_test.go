package diff

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"

	"github.com/stackhist/hist/internal/checkpoint"
	"github.com/stackhist/hist/internal/state"
)

func properties(t *testing.T, text string) map[string]any {
	t.Helper()
	var compact bytes.Buffer
	if err := json.Compact(&compact, []byte(text)); err != nil {
		t.Fatal(err)
	}
	return state.Decode(compact.Bytes(), nil).(map[string]any)
}

// summary gives "path" for a real change, and "path:labels" or "path:unknown" for the others.
func summary(changes []Change) string {
	var words []string
	for _, c := range changes {
		word := c.Path.String()
		if c.Unknown {
			word += ":unknown"
		} else if c.Cosmetic != 0 {
			word += ":" + strings.Join(c.Cosmetic.Names(), "+")
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func TestWhatIsCosmetic(t *testing.T) {
	asset := func(path, hash string) string {
		return fmt.Sprintf(`{"a":{%q:%q,"path":%q,"hash":%q}}`, sig.Key, sig.AssetSig, path, hash)
	}
	for _, c := range []struct{ before, after, want string }{
		{`{"a":1}`, `{"a":1.0}`, ""},
		{`{"a":{"b":1,"c":2}}`, `{"a":{"b":1,"c":3}}`, "a.c"},
		{`{"a":["x","y"]}`, `{"a":["y","x"]}`, "a:order"},
		{`{"a":["x","y"]}`, `{"a":["y","x","z"]}`, "a"},
		{`{"a":["x","x","y"]}`, `{"a":["y","y","x"]}`, "a"},
		{`{"a":["x","y"]}`, `{"a":["x","z"]}`, "a[1]"},
		{`{"a":["x","y"]}`, `{"a":["Y","x"]}`, "a:order a[0]:case"},
		{`{"a":[{"p":1},{"p":2}]}`, `{"a":[{"p":2,"d":""},{"p":1,"d":[]}]}`, "a:order a[0].d:empty a[1].d:empty"},
		{`{"a":[{"p":1},{"p":2}]}`, `{"a":[{"p":2,"d":5},{"p":1}]}`, "a:order a[0].d"},
		{`{"a":[{"p":1},{"p":2}]}`, `{"a":[{"p":0},{"p":1},{"p":2}]}`, "a[0]"},
		{`{"a":"{\"x\":1,\"y\":[2]}"}`, `{"a":"{ \"y\": [2],\n \"x\": 1 }"}`, "a:json-format"},
		{`{"a":"{\"x\":1}"}`, `{"a":"{\"x\":2}"}`, "a"},
		{`{"a":"{\"x\":12345678901234567890}"}`, `{"a":"{\"x\":12345678901234567891}"}`, "a"},
		{`{"a":"{\"x\":1}"}`, `{"a":"{\"x\":1} trailing"}`, "a"},
		{`{}`, `{"a":null,"b":"","c":[],"d":{}}`, "a:empty b:empty c:empty d:empty"},
		{`{}`, `{"a":0,"b":false}`, "a b"},
		{`{"a":"x\r\ny"}`, `{"a":"x\ny\n"}`, "a:line-endings"},
		{`{"a":"TCP"}`, `{"a":"tcp"}`, "a:case"},
		{`{"a":"1","b":true}`, `{"a":1,"b":"true"}`, "a:type b:type"},
		{`{"a":"01"}`, `{"a":1}`, "a"},
		{`{"__defaults":[],"a":{"__defaults":["b"]}}`, `{"__defaults":["a"],"__meta":"{}","a":{}}`, ""},
		{`{"__provider":"old"}`, `{"__provider":"new"}`, "__provider"},
		{`{"a":{"__mine":1}}`, `{"a":{"__mine":2}}`, "a.__mine"},
		{asset("/home/x", "h"), asset("/ci/x", "h"), ""},
		{asset("x", "h"), asset("x", "i"), "a"},
	} {
		if got := summary(Properties(Inputs, properties(t, c.before), properties(t, c.after))); got != c.want {
			t.Errorf("%s to %s: got %q, want %q", c.before, c.after, got, c.want)
		}
	}
}

func TestSecrets(t *testing.T) {
	secret := func(ciphertext string, family, number uint32) state.Secret {
		return state.Secret{Ciphertext: ciphertext, Class: state.SecretClass{Family: family, Number: number}}
	}
	const short, other, long = "v1:AAAA:AAAAAAAA", "v1:BBBB:BBBBBBBB", "v1:CCCC:CCCCCCCCCCCC"
	for _, c := range []struct {
		before, after any
		want          string
	}{
		{secret(short, 0, 0), secret(short, 0, 0), ""},
		{secret(short, 0, 0), secret(other, 0, 0), "a:unknown"},
		{secret(short, 0, 0), secret(long, 0, 0), "a"},
		{secret("opaque", 0, 0), secret("longer and opaque", 0, 0), "a:unknown"},
		{secret(short, 1, 1), secret(other, 1, 1), ""},
		{secret(short, 1, 1), secret(other, 1, 2), "a"},
		{secret(short, 1, 1), secret(other, 2, 2), "a:unknown"},
		{state.Secret{}, state.Secret{}, "a:unknown"},
		{"plain", secret(short, 0, 0), "a:unknown"},
		{state.Absent, secret(short, 0, 0), "a"},
		{[]any{secret(short, 0, 0), "x"}, []any{secret(other, 0, 0), "x"}, "a[0]:unknown"},
	} {
		if got := summary(Properties(Inputs, map[string]any{"a": c.before}, map[string]any{"a": c.after})); got != c.want {
			t.Errorf("%v to %v: got %q, want %q", c.before, c.after, got, c.want)
		}
	}
}

func TestOptions(t *testing.T) {
	for _, c := range []struct{ before, after, want string }{
		{`"dependencies":["a","b"]`, `"dependencies":["b","a","a"]`, ""},
		{`"dependencies":["a"]`, `"dependencies":["a","b"]`, "dependencies"},
		{`"propertyDependencies":{"p":["a"],"q":null}`, `"propertyDependencies":{"p":["b"]}`, "propertyDependencies.p"},
		{`"parent":"old","provider":"old::1","dependencies":["old"]`, `"parent":"new","provider":"new::1","dependencies":["new"]`, ""},
		{`"parent":"old","provider":"old::1","dependencies":["old"]`, `"parent":"old","provider":"old::1","dependencies":["old"]`, ""},
		{`"provider":"old::1"`, `"provider":"new::2"`, "provider"},
		{`"protect":false,"sourcePosition":"a#1","modified":"then"`, `"sourcePosition":"a#2","modified":"now"`, ""},
		{`"id":"1"`, `"id":"2","protect":true`, "id protect"},
	} {
		snapshot, err := checkpoint.Parse(fmt.Appendf(nil, `{"deployment":{"resources":[{"urn":"x",%s},{"urn":"y",%s}]}}`, c.before, c.after))
		if err != nil {
			t.Fatal(err)
		}
		if got := summary(Resources(snapshot.Resources[0], snapshot.Resources[1], Renames{"old": "new"})); got != c.want {
			t.Errorf("%s to %s: got %q, want %q", c.before, c.after, got, c.want)
		}
	}
}

func TestDeepJSONInAStringIsText(t *testing.T) {
	deep := strings.Repeat("[", 200_000) + strings.Repeat("]", 200_000)
	if got := summary(Properties(Inputs, map[string]any{"a": []any{deep}}, map[string]any{"a": []any{deep + " "}})); got != "a[0]" {
		t.Errorf("got %q", got)
	}
}
