package render

import (
	"bytes"
	"encoding/json"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/rawjson"
	"github.com/stackhist/hist/internal/redact"
)

// Schema changes only if a key's meaning does. Keys may be added without that.
const Schema = 1

// About says which stack an answer is about, and how fresh it is.
type About struct {
	// Stack is null in an answer about several.
	Stack     *string   `json:"stack"`
	Backend   string    `json:"backend,omitempty"`
	IndexedAt time.Time `json:"indexed_at,omitzero"`
	// Incomplete adds "newest_missing" to an answer that has no such key of its own.
	Incomplete bool `json:"-"`
}

// AboutStack describes an indexed stack.
func AboutStack(stack index.Stack) About {
	name := stack.String()
	return About{Stack: &name, Backend: stack.Backend, IndexedAt: stack.IngestedAt.Truncate(time.Second)}
}

// JSON returns one indented object: the schema, about, and the keys of result, which is a struct.
func JSON[T any](about About, result T, reveal bool) ([]byte, error) {
	head, err := Line(about, reveal)
	if err != nil {
		return nil, err
	}
	body, err := Line(result, reveal)
	if err != nil {
		return nil, err
	}
	var object rawjson.Object
	object.Add("schema", fmt.Append(nil, Schema))
	for _, part := range [][]byte{head, body} {
		for key, value := range rawjson.Members(bytes.TrimSpace(part)) {
			object.Add(string(key), value)
		}
	}
	if about.Incomplete && rawjson.Member(bytes.TrimSpace(body), "newest_missing") == nil {
		object.Add("newest_missing", []byte("true"))
	}
	var out bytes.Buffer
	err = json.Indent(&out, object.Bytes(), "", "  ")
	return append(out.Bytes(), '\n'), err
}

// Line returns a value as one line of JSON, in which every string is masked and escaped as by Clean.
func Line[T any](value T, reveal bool) ([]byte, error) {
	text, err := encode(value)
	if err != nil {
		return nil, fmt.Errorf("cannot write the answer as JSON: %w", err)
	}
	out := make([]byte, 0, len(text)+1)
	for {
		start := bytes.IndexByte(text, '"')
		if start < 0 {
			return append(append(out, text...), '\n'), nil
		}
		end := start + 1
		for ; text[end] != '"'; end++ {
			if text[end] == '\\' {
				end++
			}
		}
		out, text = appendString(append(out, text[:start]...), text[start:end+1], reveal), text[end+1:]
	}
}

func encode[T any](value T) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(text.Bytes()), err
}

func appendString(out, quoted []byte, reveal bool) []byte {
	if !reveal {
		text := rawjson.String(quoted)
		if masked := redact.Text(text); masked != text {
			quoted, _ = encode(masked) // a string always encodes
		}
	}
	return AppendInert(out, quoted)
}

// AppendInert appends JSON text, with the characters escaped that JSON allows and a terminal acts on.
func AppendInert(out, text []byte) []byte {
	for {
		at := bytes.IndexFunc(text, func(c rune) bool { return c >= 0x7f && isActive(c) })
		if at < 0 {
			return append(out, text...)
		}
		c, size := utf8.DecodeRune(text[at:])
		out, text = fmt.Appendf(append(out, text[:at]...), `\u%04x`, c), text[at+size:]
	}
}
