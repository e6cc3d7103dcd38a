// Package rawjson walks compact JSON without decoding it.
//
// The text must have passed the checkpoint scanner: valid, with no white space between tokens.
// Anything else gives meaningless results, but no panic.
package rawjson

import (
	"bytes"
	"encoding/json"
	"iter"
	"unicode/utf8"
)

// End returns the offset just past the value that starts at data[start].
func End(data []byte, start int) int {
	depth := 0
	for i := start; i < len(data); i++ {
		switch data[i] {
		case '"':
			i = stringEnd(data, i) - 1
			if depth == 0 {
				return i + 1
			}
		case '{', '[':
			depth++
		case '}', ']':
			if depth == 0 {
				return i
			}
			if depth--; depth == 0 {
				return i + 1
			}
		case ',':
			if depth == 0 {
				return i
			}
		}
	}
	return len(data)
}

// Depth returns how deeply objects and arrays are nested. The text may hold white space.
func Depth(data []byte) int {
	depth, deepest := 0, 0
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '"':
			i = stringEnd(data, i) - 1
		case '{', '[':
			depth++
			deepest = max(deepest, depth)
		case '}', ']':
			depth--
		}
	}
	return deepest
}

func stringEnd(data []byte, start int) int {
	for i := start + 1; i < len(data); {
		n := bytes.IndexByte(data[i:], '"')
		if n < 0 {
			break
		}
		quote := i + n
		escapes := 0
		for data[quote-1-escapes] == '\\' {
			escapes++
		}
		if escapes%2 == 0 {
			return quote + 1
		}
		i = quote + 1
	}
	return len(data)
}

// Members yields the unquoted key and the text of each member of an object.
// Any other value has none.
func Members(object []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func([]byte, []byte) bool) {
		if len(object) == 0 || object[0] != '{' {
			return
		}
		for i := 1; i < len(object) && object[i] == '"'; {
			colon := stringEnd(object, i)
			if colon >= len(object) {
				return
			}
			end := End(object, colon+1)
			if !yield(Unquote(object[i:colon]), object[colon+1:end]) {
				return
			}
			i = end + 1
		}
	}
}

// Member returns the text of an object's member, or nil. Of equal keys the last counts.
func Member(object []byte, key string) []byte {
	var found []byte
	for name, value := range Members(object) {
		if string(name) == key {
			found = value
		}
	}
	return found
}

// Elements yields the text of each element of an array. Any other value has none.
func Elements(array []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		if len(array) == 0 || array[0] != '[' {
			return
		}
		for i := 1; i < len(array)-1; {
			end := End(array, i)
			if !yield(array[i:end]) {
				return
			}
			i = end + 1
		}
	}
}

// Unquote returns the content of a string, or nil for any other value. It may alias token.
func Unquote(token []byte) []byte {
	if len(token) < 2 || token[0] != '"' {
		return nil
	}
	if content := token[1 : len(token)-1]; bytes.IndexByte(content, '\\') < 0 && utf8.Valid(content) {
		return content
	}
	var content string
	if json.Unmarshal(token, &content) != nil {
		return nil
	}
	return []byte(content)
}

// String returns the content of a string, or "" for any other value.
func String(token []byte) string { return string(Unquote(token)) }

// IsNull reports whether a value is null or missing.
func IsNull(value []byte) bool { return len(value) == 0 || value[0] == 'n' }

// Object builds an object's text, one member at a time. The zero value is an empty object.
type Object struct{ text []byte }

// Add appends a member whose value is already JSON text.
func (o *Object) Add(key string, value []byte) {
	separator := byte(',')
	if len(o.text) == 0 {
		separator = '{'
	}
	quoted, _ := json.Marshal(key) // a string always encodes
	o.text = append(append(append(append(o.text, separator), quoted...), ':'), value...)
}

// Bytes returns the object's text.
func (o *Object) Bytes() []byte {
	if len(o.text) == 0 {
		return []byte("{}")
	}
	return append(o.text[:len(o.text):len(o.text)], '}')
}
