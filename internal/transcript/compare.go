package transcript

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"
)

var changeOfKind = map[string]ChangeKind{"add": Added, "delete": Deleted, "update": Updated}

type decodedState struct {
	*jsonState
	Inputs, Outputs map[string]any
}

func (s *jsonState) decode() *decodedState {
	if s == nil {
		return nil
	}
	return &decodedState{s, decodeAsPrinted(s.Inputs), decodeAsPrinted(s.Outputs)}
}

// decodeAsPrinted keeps the spelling of numbers. What is no object has no properties.
func decodeAsPrinted(text []byte) (properties map[string]any) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	_ = decoder.Decode(&properties)
	return properties
}

// compareInputs notes what a JSON step changes: the paths that the provider named or, failing
// that, the literal differences under the properties that it named.
func (s *step) compareInputs(js jsonStep, old, next *jsonState) {
	before, after := old.decode(), next.decode()
	var found []Change
	if before != nil && after != nil {
		found = compareObjects("", before.Inputs, after.Inputs)
		if before.Provider != after.Provider {
			s.option(OptionProvider)
		}
		if len(before.ReplacementTrigger) > 0 && len(after.ReplacementTrigger) > 0 && !bytes.Equal(before.ReplacementTrigger, after.ReplacementTrigger) {
			s.option(OptionTrigger)
		}
		if before.Protect != after.Protect {
			s.option(OptionProtect)
		}
	}
	replaces := map[string]bool{}
	for _, key := range slices.Concat(js.Keys, js.ReplaceReasons) {
		replaces[key] = true
	}
	if replaces[string(OptionProvider)] {
		s.option(OptionProvider)
	}
	if len(js.DetailedDiff) > 0 {
		s.readDetailedDiff(js, append(sharedSecrets(before, after), found...))
		return
	}

	named := slices.Concat(js.Diffs, js.DiffReasons)
	isNamed := map[string]bool{}
	for _, key := range named {
		isNamed[childPath("", key)] = true
	}
	explained := map[string]bool{}
	for _, c := range found {
		if top := topLevel(c.Path); len(named) == 0 || isNamed[top] || replaces[top] {
			c.Replace, explained[top] = replaces[top], true
			s.change(c)
		}
	}
	// A change within a secret shows only in the provider's list.
	for _, key := range named {
		if path := childPath("", key); !explained[path] && !isBookkeeping(key) {
			c := Change{Path: path, Kind: Updated, Replace: replaces[key]}
			if before != nil && after != nil {
				c.Old, c.New = jsonValue(before.Inputs[key]), jsonValue(after.Inputs[key])
			}
			s.change(c)
		}
	}
}

func (s *step) readDetailedDiff(js jsonStep, found []Change) {
	values := map[string]Change{}
	for _, c := range found {
		values[c.Path] = c
	}
	for _, path := range slices.Sorted(maps.Keys(js.DetailedDiff)) {
		kind, replace := js.DetailedDiff[path].kind()
		if path != "" && !isBookkeeping(topLevel(path)) {
			shown := values[path]
			s.change(Change{Path: path, Kind: kind, Replace: replace, Old: shown.Old, New: shown.New})
		}
	}
}

// sharedSecrets lists the inputs that are masked on both sides, and so may have changed unseen.
func sharedSecrets(before, after *decodedState) []Change {
	if before == nil || after == nil {
		return nil
	}
	var secrets []Change
	for key, value := range before.Inputs {
		if masked := jsonValue(value); masked.Kind == Secret && jsonValue(after.Inputs[key]) == masked {
			secrets = append(secrets, Change{Path: childPath("", key), Old: masked, New: masked})
		}
	}
	return secrets
}

// compareRefresh notes the inputs that a refresh changed, and the outputs at other paths.
func (s *step) compareRefresh(old, next *jsonState) {
	if old == nil || next == nil || bytes.Equal(old.Inputs, next.Inputs) && bytes.Equal(old.Outputs, next.Outputs) {
		return
	}
	before, after := old.decode(), next.decode()
	for _, c := range compareObjects("", before.Inputs, after.Inputs) {
		s.change(c)
	}
	for _, c := range compareObjects("", before.Outputs, after.Outputs) {
		if _, isInput := s.findChange(changeKey{path: c.Path}); !isInput {
			c.Output = true
			s.change(c)
		}
	}
}

// compareObjects returns the literal differences, as --diff would print them. Which of them
// matter is for the history to say.
func compareObjects(path string, before, after map[string]any) []Change {
	var changes []Change
	keys := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		if !isBookkeeping(key) {
			changes = compareValues(changes, childPath(path, key), before[key], after[key])
		}
	}
	return changes
}

func compareValues(changes []Change, path string, before, after any) []Change {
	c := Change{Path: path, Kind: Updated, Old: jsonValue(before), New: jsonValue(after)}
	objectBefore, wasObject := before.(map[string]any)
	objectAfter, isObject := after.(map[string]any)
	listBefore, wasList := before.([]any)
	listAfter, isList := after.([]any)
	switch {
	case before == nil && after == nil, c.Old.Kind == Secret && c.New.Kind == Secret, len(path) > maxPathLength:
		return changes
	case before == nil:
		c.Kind = Added
	case after == nil:
		c.Kind = Deleted
	case c.Old.Kind == Secret, c.New.Kind == Secret:
	case wasObject && isObject:
		inner := compareObjects(path, objectBefore, objectAfter)
		// An asset or archive has fields, but they are not properties.
		if objectBefore[sig.Key] == nil || len(inner) == 0 {
			return append(changes, inner...)
		}
	case wasList && isList:
		for i := range max(len(listBefore), len(listAfter)) {
			changes = compareValues(changes, childPath(path, i), element(listBefore, i), element(listAfter, i))
		}
		return changes
	case c.Old.Kind != NotShown && c.New.Kind != NotShown && before == after:
		return changes
	}
	return append(changes, c)
}

func element(list []any, i int) any {
	if i < len(list) {
		return list[i]
	}
	return nil
}

func jsonValue(value any) Value {
	switch v := value.(type) {
	case string:
		return stringValue(v)
	case json.Number:
		return Value{Kind: Shown, Text: v.String()}
	case bool:
		return Value{Kind: Shown, Text: strconv.FormatBool(v)}
	case map[string]any:
		if v[sig.Key] == sig.Secret {
			return Value{Kind: Secret}
		}
	}
	return Value{}
}
