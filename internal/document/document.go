// Package document opens the strings that hold JSON or YAML into trees of property values, so that
// the diff, search and the credential mask can walk them like any other value.
package document

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/stackhist/hist/internal/rawjson"
	"github.com/stackhist/hist/internal/state"
)

// Format is the notation of a string.
type Format int

// The formats.
const (
	Text Format = iota
	JSON
	YAML
)

// maxDepth keeps a walk of the tree within a small stack. Deeper documents stay text.
const maxDepth = 200

// Open returns the tree in a string, or the format Text if it holds none. A number that a float64
// would round is a json.Number.
func Open(text string) (any, Format) {
	if compact := compactJSON(text); compact != nil {
		return decode(compact), JSON
	}
	if tree, ok := openYAML(text); ok {
		return tree, YAML
	}
	return nil, Text
}

// Close writes a tree in a format.
func Close(tree any, format Format) string {
	var text strings.Builder
	if format == YAML {
		encoder := yaml.NewEncoder(&text)
		encoder.SetIndent(2)
		_ = encoder.Encode(forYAML(tree)) // a tree of plain values always encodes
		return text.String()
	}
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(tree)
	return strings.TrimSuffix(text.String(), "\n")
}

// MayOpen is a quick test that is false when Open would find no tree.
func MayOpen(text string) bool { return StartsAsJSON(text) || startsAsYAML(text) }

// StartsAsJSON reports whether a string begins as an object or an array does.
func StartsAsJSON(text string) bool {
	text = strings.TrimLeft(text, " \t\r\n")
	return text != "" && (text[0] == '{' || text[0] == '[')
}

// compactJSON returns nil unless text is an object or an array.
func compactJSON(text string) []byte {
	var compact bytes.Buffer
	if !StartsAsJSON(text) || json.Compact(&compact, []byte(text)) != nil || rawjson.Depth(compact.Bytes()) > maxDepth {
		return nil
	}
	return compact.Bytes()
}

func decode(text []byte) any {
	switch text[0] {
	case '{':
		object := map[string]any{}
		for key, value := range rawjson.Members(text) {
			object[string(key)] = decode(value)
		}
		return object
	case '[':
		list := []any{}
		for element := range rawjson.Elements(text) {
			list = append(list, decode(element))
		}
		return list
	case '"', 't', 'f', 'n':
		return state.Decode(text, nil)
	}
	return number(string(text))
}

// exactDigits is how many a float64 always keeps.
const exactDigits = 15

func number(text string) any {
	if n, err := strconv.ParseFloat(text, 64); err == nil && len(text) <= exactDigits {
		return n
	}
	return json.Number(text)
}
