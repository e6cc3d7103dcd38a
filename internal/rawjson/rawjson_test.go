package rawjson

import (
	"bytes"
	"encoding/json"
	"reflect"
	"testing"
)

// walk decodes compact JSON with this package alone, and builds each object again on the way.
func walk(t *testing.T, text []byte) any {
	switch text[0] {
	case '{':
		members := map[string]any{}
		var rebuilt Object
		for key, value := range Members(text) {
			members[string(key)] = walk(t, value)
			rebuilt.Add(string(key), Member(text, string(key)))
		}
		if got := decode(t, rebuilt.Bytes()); !reflect.DeepEqual(got, members) {
			t.Fatalf("built %s from %s", rebuilt.Bytes(), text)
		}
		return members
	case '[':
		elements := []any{}
		for element := range Elements(text) {
			elements = append(elements, walk(t, element))
		}
		return elements
	case '"':
		return String(text)
	}
	if IsNull(text) {
		return nil
	}
	return decode(t, text)
}

func decode(t *testing.T, text []byte) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return value
}

func TestDepth(t *testing.T) {
	for text, want := range map[string]int{`1`: 0, `[[], {"a": [1]}, []]`: 3, `["[[\"["]`: 1} {
		if got := Depth([]byte(text)); got != want {
			t.Errorf("%s: got %d, want %d", text, got, want)
		}
	}
}

func TestNextSpecial(t *testing.T) {
	for _, filler := range []byte{' ', '!', '#', '[', ']', 0x7f, 0x80, 0xa2, 0xdc, 0xff} {
		for c := range 256 {
			for at := range 19 {
				data, want := bytes.Repeat([]byte{filler}, 19), 19
				if data[at] = byte(c); c < ' ' || c == '"' || c == '\\' {
					want = at
				}
				if got := NextSpecial(data, 0); got != want {
					t.Fatalf("%q: got %d, want %d", data, got, want)
				}
			}
		}
	}
}

func FuzzWalk(f *testing.F) {
	for _, seed := range []string{
		`{"a":[1,{"b":"}]\\"},[]],"\"":null,"a":{}}`, `["\\\"",true,-1e3,"\ud83d\ude00"]`, "{\"\xff\":\"\xfe\"}",
		`["a longer text, é \u003c\u00E9\u2028 \/\b\f\n\r\t \ud800 and its end\\"]`, `"\u+123"`,
		`{"a"`, `{"a":`, `{"a":,}`, `[,`, `["`, `"\`, `[]]`, ``,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		Member(text, "a")
		String(text)
		Depth(text)
		for element := range Elements(text) {
			End(element, 0)
		}
		var compact bytes.Buffer
		if json.Compact(&compact, text) != nil {
			return // it must only not panic
		}
		text = compact.Bytes()
		if got, want := walk(t, text), decode(t, text); !reflect.DeepEqual(got, want) || End(text, 0) != len(text) {
			t.Fatalf("got %v, want %v, ending at %d", got, want, End(text, 0))
		}
	})
}
