package team

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/facts"
	"github.com/stackhist/hist/internal/input"
	"github.com/stackhist/hist/internal/words"
)

var (
	fileKeys  = []string{"facts", "accept"}
	factKeys  = []string{"type", "path", "role", "value"}
	entryKeys = []string{"id", "type", "resource", "path", "stack", "summary", "reason", "until"}
)

// mistake is an error at a line of the file.
type mistake struct {
	line int
	error
}

func at(node *yaml.Node, err error) *mistake { return &mistake{node.Line, err} }

// parse also returns the file's top-level mapping, which is nil if the file has only comments.
func parse(path string, data []byte) (*File, *yaml.Node, error) {
	file := &File{Path: path}
	top, wrong := decode(data)
	if wrong == nil && top != nil {
		wrong = file.read(top)
	}
	if wrong != nil {
		return nil, nil, fmt.Errorf("%s:%d: %w", path, wrong.line, wrong.error)
	}
	return file, top, nil
}

func decode(data []byte) (*yaml.Node, *mistake) {
	var top *yaml.Node
	text := input.Text(data)
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		err := decoder.Decode(&document)
		switch {
		case errors.Is(err, io.EOF):
			return top, nil
		case err != nil:
			return nil, syntaxMistake(err, string(text))
		case isNull(document.Content[0]):
		case top != nil:
			return nil, at(&document, errs.Errorf("a second YAML document starts here").Hint("Remove the line with ---, and join the two lists."))
		default:
			top = document.Content[0]
		}
	}
}

// syntaxMistake takes the line out of the library's message. It names none for the first line, nor for an unknown anchor.
func syntaxMistake(err error, text string) *mistake {
	line, cause := 1, strings.TrimPrefix(err.Error(), "yaml: ")
	if _, err := fmt.Sscanf(cause, "line %d:", &line); err == nil {
		_, cause, _ = strings.Cut(cause, ": ")
	} else if anchor, found := strings.CutPrefix(cause, "unknown anchor '"); found {
		anchor, _, _ = strings.Cut(anchor, "'")
		before, _, _ := strings.Cut(text, "*"+anchor)
		line += strings.Count(before, "\n")
	}
	return &mistake{line, errs.Errorf("this is not YAML: %s", cause).
		Hint(`Indent with spaces, and put quotes around a text that starts with * or {, or that has ": " in it.`)}
}

func isNull(node *yaml.Node) bool { return node.Tag == "!!null" }

func (f *File) read(top *yaml.Node) *mistake {
	lists, wrong := members(top, fileKeys)
	if wrong != nil {
		return wrong
	}
	if wrong := each(lists["facts"], factKeys, f.readFact); wrong != nil {
		return wrong
	}
	return each(lists["accept"], entryKeys, f.readEntry)
}

// members returns the values of a mapping, which may have only some keys.
func members(node *yaml.Node, keys []string) (map[string]*yaml.Node, *mistake) {
	known := words.List(keys, len(keys))
	if node = cmp.Or(node.Alias, node); node.Kind != yaml.MappingNode {
		return nil, at(node, errs.Errorf("expected keys and their values here").Hint(`Write "key: value" on each line. The keys are %s.`, known))
	}
	values := map[string]*yaml.Node{}
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := pair[0], pair[1]
		if !slices.Contains(keys, key.Value) {
			return nil, at(key, errs.Errorf("unknown key %q", key.Value).Hint("The keys here are %s.", known))
		}
		if values[key.Value] != nil {
			return nil, at(key, errs.Errorf("the key %s comes twice", key.Value).Hint(`Join the two, or start a new entry with "- ".`))
		}
		values[key.Value] = cmp.Or(value.Alias, value)
	}
	return values, nil
}

// item is one member of a list, all of whose values are texts.
type item struct {
	node   *yaml.Node
	values map[string]*yaml.Node
}

func (i item) text(key string) string {
	if value := i.values[key]; value != nil {
		return strings.TrimSpace(value.Value)
	}
	return ""
}

func each(list *yaml.Node, keys []string, read func(item) *mistake) *mistake {
	if list == nil || isNull(list) {
		return nil
	}
	if list.Kind != yaml.SequenceNode {
		return at(list, errs.Errorf("expected a list here").Hint(`Start each entry with "- ".`))
	}
	for _, node := range list.Content {
		values, wrong := members(node, keys)
		for _, key := range keys {
			// To take an empty pattern for none would accept more than was meant.
			if value := values[key]; value != nil && (value.Kind != yaml.ScalarNode || isNull(value) || strings.TrimSpace(value.Value) == "") {
				return at(value, errs.Errorf("%s is empty, or is not a text", key).Hint("Give it one value, in quotes if it starts with #, { or [."))
			}
		}
		if wrong == nil {
			wrong = read(item{node, values})
		}
		if wrong != nil {
			return wrong
		}
	}
	return nil
}

func (f *File) readFact(i item) *mistake {
	if i.text("type") == "" || i.text("role") == "" {
		return at(i.node, errs.Errorf("a fact needs a type and a role").Hint("Write it as {type: acme:index:Database, role: holds-data}."))
	}
	row, err := facts.NewRow(i.text("type"), i.text("path"), i.text("role"), i.text("value"))
	if err != nil {
		return at(i.node, err)
	}
	row.Line = i.node.Line
	f.Facts = append(f.Facts, row)
	return nil
}

func (f *File) readEntry(i item) *mistake {
	e := Entry{
		ID: i.text("id"), Type: i.text("type"), Resource: i.text("resource"), Path: i.text("path"), Stack: i.text("stack"),
		Summary: i.text("summary"), Reason: i.text("reason"), Line: i.node.Line, Source: fmt.Sprint(FileName, ":", i.node.Line),
	}
	switch hasPattern := e.Type != "" || e.Resource != ""; {
	case e.ID == "" && !hasPattern:
		return at(i.node, errs.Errorf("the entry does not say what it accepts").Hint("Give it an id, or a type or a resource."))
	case e.ID != "" && (hasPattern || e.Path != ""):
		return at(i.node, errs.Errorf("the entry has both an id and a pattern").Hint("Keep either the id, or the type, resource and path."))
	case e.Reason == "":
		return at(i.node, errs.Errorf("the entry has no reason").Hint(`Add "reason:" and a few words on why this is accepted.`))
	}
	var err error
	if e.Type != "" {
		if e.types, err = facts.ParseTypePattern(e.Type); err != nil {
			return at(i.values["type"], facts.BadTypePattern(e.Type, err))
		}
	}
	if e.Path != "" {
		if e.paths, err = facts.ParsePathPattern(e.Path); err != nil {
			return at(i.values["path"], facts.BadPathPattern(e.Path, err))
		}
	}
	if until := i.text("until"); until != "" {
		if e.Until, err = time.Parse(time.DateOnly, until); err != nil || e.Until.IsZero() {
			return at(i.values["until"], errs.Errorf("%q is not a date", until).Hint("Write the year, month and day, as in 2030-01-31."))
		}
	}
	f.Accept = append(f.Accept, e)
	return nil
}
