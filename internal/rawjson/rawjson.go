// Package rawjson walks compact JSON without decoding it.
//
// The text must have passed the checkpoint scanner: valid, with no white space between tokens.
// Anything else gives meaningless results, but no panic.
package rawjson

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"iter"
	"math/bits"
	"strconv"
	"unicode/utf8"
)

// End returns the offset just past the value that starts at data[start].
func End(data []byte, start int) int {
	depth := 0
	for i := start; i < len(data); i++ {
		switch data[i] {
		case '"':
			i = StringEnd(data, i) - 1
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
			i = StringEnd(data, i) - 1
		case '{', '[':
			depth++
			deepest = max(deepest, depth)
		case '}', ']':
			depth--
		}
	}
	return deepest
}

// StringEnd returns the offset just past the string that starts at data[start].
func StringEnd(data []byte, start int) int {
	for i := NextSpecial(data, start+1); i < len(data); i = NextSpecial(data, i+1) {
		switch data[i] {
		case '"':
			return i + 1
		case '\\':
			i++
		}
	}
	return len(data)
}

// NextSpecial returns the offset of the first quote, backslash or control character at or after
// from, or else len(data). Most strings are too short for bytes.IndexByte to pay, so it looks at
// eight bytes at a time.
func NextSpecial(data []byte, from int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; from+8 <= len(data); from += 8 {
		word := binary.LittleEndian.Uint64(data[from:])
		// Subtracting n from a byte below n sets its high bit, and XOR makes a wanted byte zero.
		quotes, backslashes := word^ones*'"', word^ones*'\\'
		if found := ((quotes - ones) | (backslashes - ones) | (word - ones*' ')) &^ word & highs; found != 0 {
			return from + bits.TrailingZeros64(found)/8
		}
	}
	for from < len(data) && data[from] >= ' ' && data[from] != '"' && data[from] != '\\' {
		from++
	}
	return from
}

// Members yields the unquoted key and the text of each member of an object.
// Any other value has none.
func Members(object []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func([]byte, []byte) bool) {
		if len(object) == 0 || object[0] != '{' {
			return
		}
		for i := 1; i < len(object) && object[i] == '"'; {
			colon := StringEnd(object, i)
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

// Pair is a member of an object, as Members yields it.
type Pair struct{ Key, Value []byte }

// AppendMembers appends the members of an object to a list.
func AppendMembers(list []Pair, object []byte) []Pair {
	for key, value := range Members(object) {
		list = append(list, Pair{key, value})
	}
	return list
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
	if content := token[1 : len(token)-1]; utf8.Valid(content) {
		if bytes.IndexByte(content, '\\') < 0 {
			return content
		}
		if plain, ok := unescape(content); ok {
			return plain
		}
	}
	var content string
	if json.Unmarshal(token, &content) != nil {
		return nil
	}
	return []byte(content)
}

var escaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// unescape is several times as quick as encoding/json, to which it leaves surrogates.
func unescape(content []byte) (plain []byte, ok bool) {
	plain = make([]byte, 0, len(content))
	for {
		at := NextSpecial(content, 0)
		plain, content = append(plain, content[:at]...), content[at:]
		switch {
		case len(content) < 2 || content[0] != '\\':
			return plain, len(content) == 0
		case escaped[content[1]] != 0:
			plain, content = append(plain, escaped[content[1]]), content[2:]
		case content[1] != 'u' || len(content) < 6:
			return nil, false
		default:
			code, err := strconv.ParseUint(string(content[2:6]), 16, 16)
			if err != nil || !utf8.ValidRune(rune(code)) {
				return nil, false
			}
			plain, content = utf8.AppendRune(plain, rune(code)), content[6:]
		}
	}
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
