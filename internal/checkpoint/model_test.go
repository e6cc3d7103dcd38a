package checkpoint

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"
	"pgregory.net/rapid"

	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/testing/testseed"
)

type object = map[string]any

type fataler interface {
	Helper()
	Fatalf(format string, args ...any)
}

// fullDecode is the model: encoding/json on the whole text, with plaintext secrets removed.
func fullDecode(t fataler, text []byte) any {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return withoutPlaintext(value)
}

func withoutPlaintext(value any) any {
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			withoutPlaintext(element)
		}
	case object:
		for _, key := range []string{"plaintext", "value"} {
			if value[sig.Key] == sig.Secret && value[key] != nil {
				delete(value, key)
				value[state.RedactedKey] = true
			}
		}
		for _, member := range value {
			withoutPlaintext(member)
		}
	}
	return value
}

// whole puts the resources back into the frame.
func whole(snapshot *state.Snapshot) []byte {
	list := make([][]byte, len(snapshot.Resources))
	for i, r := range snapshot.Resources {
		list[i] = r.AppendJSON(nil)
	}
	return bytes.Replace(snapshot.Frame, []byte{state.ResourcesHole}, fmt.Appendf(nil, "[%s]", bytes.Join(list, []byte(","))), 1)
}

// scanLikeNew scans text with a scanner that has seen others, and requires what a new one gives.
func scanLikeNew(t fataler, used *Scanner, text []byte) (*state.Snapshot, error) {
	t.Helper()
	scratch := bytes.Clone(text)
	got, err := used.Scan(scratch)
	clear(scratch) // the pipeline uses its buffers again
	want, wantErr := new(Scanner).Scan(text)
	if fmt.Sprint(err) != fmt.Sprint(wantErr) {
		t.Fatalf("got error %v, and from a new scanner %v, in %s", err, wantErr, text)
	}
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got %s\nand from a new scanner %s", whole(got), whole(want))
	}
	if err == nil && !json.Valid(text) {
		t.Fatalf("accepted invalid JSON: %s", text)
	}
	return got, err
}

var texts = rapid.SampledFrom([]string{"", "a", "b", "é😀", `q"\`, "<\n\x00\x01>", "}],", "ciphertext", "urn", "provider", "modified"})

func drawValue(t *rapid.T, depth int) any {
	switch kind := rapid.IntRange(0, 7).Draw(t, "kind"); {
	case kind == 0:
		return rapid.SampledFrom([]any{nil, true, false}).Draw(t, "word")
	case kind == 1:
		return rapid.SampledFrom([]json.Number{"0", "-1.50", "1e400", "12345678901234567890", "2E-3"}).Draw(t, "number")
	case kind == 2:
		return object{sig.Key: sig.Secret, "ciphertext": texts.Draw(t, "ciphertext")}
	case kind == 3 && depth > 0:
		return object{sig.Key: sig.Secret, rapid.SampledFrom([]string{"plaintext", "value"}).Draw(t, "form"): drawValue(t, depth-1)}
	case kind == 4 && depth > 0:
		return drawObject(t, depth-1)
	case kind == 5 && depth > 0:
		list := []any{}
		for range rapid.IntRange(0, 3).Draw(t, "length") {
			list = append(list, drawValue(t, depth-1))
		}
		return list
	}
	return texts.Draw(t, "text")
}

func drawObject(t *rapid.T, depth int) object {
	members := object{}
	for range rapid.IntRange(0, 3).Draw(t, "size") {
		members[texts.Draw(t, "key")] = drawValue(t, depth)
	}
	return members
}

func mutateResource(t *rapid.T, r object) {
	names := func() any { return []any{texts.Draw(t, "name"), "x"}[:rapid.IntRange(0, 2).Draw(t, "names")] }
	keys := []string{"inputs", "outputs", "id", "provider", "modified", "dependencies", "propertyDependencies", "stackTrace", "future", "-", "encrypt"}
	switch key := rapid.SampledFrom(keys).Draw(t, "member"); key {
	case "inputs", "outputs":
		r[key] = drawObject(t, 2)
	case "id", "provider", "modified":
		r[key] = texts.Draw(t, key)
	case "dependencies":
		r[key] = names()
	case "propertyDependencies":
		r[key] = object{texts.Draw(t, "property"): names()}
	case "stackTrace", "future":
		r[key] = drawValue(t, 2)
	case "-":
		delete(r, rapid.SampledFrom(keys).Draw(t, "removed"))
	case "encrypt":
		reencrypt(r, texts.Draw(t, "ciphertext"))
	}
}

func reencrypt(value any, suffix string) {
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			reencrypt(element, suffix)
		}
	case object:
		if old, ok := value["ciphertext"].(string); ok {
			value["ciphertext"] = old + suffix
		}
		for _, member := range value {
			reencrypt(member, suffix)
		}
	}
}

// layout is one way to write JSON.
type layout struct {
	Space             string
	Reversed, URNLast bool
}

func (l layout) write(value any) string {
	var items []string
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			items = append(items, l.write(element))
		}
		return "[" + l.Space + strings.Join(items, ","+l.Space) + l.Space + "]"
	case object:
		keys := slices.Sorted(maps.Keys(value))
		if l.Reversed {
			slices.Reverse(keys)
		}
		if at := slices.Index(keys, "urn"); at > 0 && !l.URNLast {
			keys[0], keys[at] = keys[at], keys[0]
		}
		for _, key := range keys {
			items = append(items, l.write(key)+":"+l.Space+l.write(value[key]))
		}
		return "{" + l.Space + strings.Join(items, ","+l.Space) + l.Space + "}"
	}
	text, _ := json.Marshal(value)
	return string(text)
}

// eachVersion draws a history, and calls visit with the text of each version.
func eachVersion(t *rapid.T, visit func(text []byte)) {
	resources := []any{}
	for range rapid.IntRange(1, 5).Draw(t, "resources") {
		resources = append(resources, object{
			"urn": rapid.SampledFrom([]string{"urn:a", "urn:b", "urn:c", "urn:<d>"}).Draw(t, "urn"), "type": "t", "modified": "then",
			"inputs": object{"password": object{sig.Key: sig.Secret, "ciphertext": "v1:a:b"}}, "dependencies": []any{"x"},
		})
	}
	var style layout
	for version := range rapid.IntRange(2, 8).Draw(t, "versions") {
		if version == 0 || rapid.IntRange(0, 5).Draw(t, "restyle") == 5 {
			style = layout{
				rapid.SampledFrom([]string{"", "\n    ", "\r\n\t"}).Draw(t, "space"),
				rapid.Bool().Draw(t, "reversed"), rapid.IntRange(0, 4).Draw(t, "urn last") == 4,
			}
		}
		for range rapid.IntRange(0, 4).Draw(t, "mutations") {
			mutateResource(t, rapid.SampledFrom(resources).Draw(t, "resource").(object))
		}
		deployment := object{"resources": rapid.Permutation(resources).Draw(t, "order"), "pending_operations": drawValue(t, 2)}
		envelope := object{"version": 3, "checkpoint": object{"stack": "dev", "latest": deployment}}
		if rapid.Bool().Draw(t, "export") {
			envelope = object{"version": 3, "deployment": deployment}
		}
		visit([]byte(style.write(envelope)))
	}
}

func TestFastPathEqualsFullDecode(t *testing.T) {
	testseed.Check(t, func(t *rapid.T) {
		var scanner Scanner
		var snapshots []*state.Snapshot
		var wanted []any
		eachVersion(t, func(text []byte) {
			if len(snapshots) > 0 && rapid.IntRange(0, 5).Draw(t, "resume") == 5 {
				scanner = Scanner{}
				scanner.Seed(snapshots[len(snapshots)-1])
			}
			snapshot, err := scanLikeNew(t, &scanner, text)
			if err != nil {
				t.Fatalf("%v in %s", err, text)
			}
			snapshots, wanted = append(snapshots, snapshot), append(wanted, fullDecode(t, text))
		})
		for i, snapshot := range snapshots { // at the end, since a later scan must not alter an earlier result
			var got any
			decoder := json.NewDecoder(bytes.NewReader(whole(snapshot)))
			decoder.UseNumber()
			if err := decoder.Decode(&got); err != nil || !reflect.DeepEqual(got, wanted[i]) {
				t.Fatalf("version %d: %v\n got %v\nwant %v", i, err, got, wanted[i])
			}
		}
	})
}

func TestDamageIsSeenWhereBytesAreSkipped(t *testing.T) {
	testseed.Check(t, func(t *rapid.T) {
		var scanner Scanner
		eachVersion(t, func(text []byte) {
			for range 8 {
				if _, err := scanLikeNew(t, &scanner, text); err != nil {
					t.Fatal(err)
				}
				at := int(rapid.Uint64().Draw(t, "at") * 0x9e3779b97f4a7c15 >> 32 % uint64(len(text)))
				inserted := rapid.SampledFrom([]string{"", `"`, `\`, ",", "}", "]", "{", "0", " ", "\x00", "\x01", "\xff", "null"}).Draw(t, "inserted")
				damaged := slices.Concat(text[:at], []byte(inserted), text[at+rapid.IntRange(0, 1).Draw(t, "removed"):])
				_, _ = scanLikeNew(t, &scanner, damaged)
			}
		})
	})
}
