package diff

import (
	"bytes"
	"slices"

	"github.com/stackhist/hist/internal/rawjson"
	"github.com/stackhist/hist/internal/state"
)

// Renames maps earlier URNs to later ones.
type Renames map[state.URN]state.URN

// Apply returns the later spelling of a URN.
func (r Renames) Apply(urn state.URN) state.URN {
	if renamed, ok := r[urn]; ok {
		return renamed
	}
	return urn
}

// ApplyToRef returns the later spelling of a provider reference.
func (r Renames) ApplyToRef(ref state.ProviderRef) state.ProviderRef {
	provider, id := ref.Split()
	if renamed, ok := r[provider]; ok {
		return state.NewProviderRef(renamed, id)
	}
	return ref
}

// Resources compares two records of one resource: inputs, then outputs, then options.
// A reference that only follows a rename is no change.
func Resources(before, after *state.Resource, renames Renames) []Change {
	var changes []Change
	if before.Body != after.Body || len(after.Secrets) > 0 {
		changes = append(changes, members(Inputs, before, after, before.InputsText, after.InputsText)...)
		changes = append(changes, members(Outputs, before, after, before.OutputsText, after.OutputsText)...)
		changes = append(changes, members(Options, before, after, before.Text, after.Text)...)
	}
	if before.Body != after.Body || before.Links != after.Links {
		changes = append(changes, references(before, after, renames)...)
	}
	return changes
}

// MayDiffer is a quick test that is false when Resources would find nothing but unknown changes.
func MayDiffer(before, after *state.Resource) bool {
	if before.Body != after.Body || len(before.Secrets) != len(after.Secrets) {
		return true
	}
	for i, secret := range after.Secrets {
		if compareSecrets(before.Secrets[i], secret) == different {
			return true
		}
	}
	return before.Links != after.Links && len(references(before, after, nil)) > 0
}

// notOptions are members of a body that are compared elsewhere, or that tell nothing.
var notOptions = map[string]bool{
	"urn": true, "type": true, "inputs": true, "outputs": true, "created": true, "aliases": true,
	"parent": true, "deletedWith": true, "replaceWith": true, "viewOf": true, "sequenceNumber": true,
}

type member struct{ key, text []byte }

// provenEqual is false where the text has holes, since their ciphertexts may differ.
func provenEqual(a, b []byte) bool {
	return bytes.Equal(a, b) && bytes.IndexByte(a, state.SecretHole) < 0
}

// members compares two objects, and decodes only the members whose text does not prove them equal.
func members(side Side, before, after *state.Resource, oldText, newText []byte) []Change {
	if provenEqual(oldText, newText) {
		return nil
	}
	list := func(members []member, text []byte) []member {
		for key, value := range rawjson.Members(text) {
			if side != Options || !notOptions[string(key)] {
				members = append(members, member{key, value})
			}
		}
		return members
	}
	earlier, later := list(make([]member, 0, 32), oldText), list(make([]member, 0, 32), newText)
	suspects := suspectKeys(earlier, later)
	if len(suspects) == 0 {
		return nil
	}
	// Of equal keys the last counts.
	for which, members := range [][]member{earlier, later} {
		for _, m := range members {
			if texts := suspects[string(m.key)]; texts != nil {
				texts[which] = m.text
			}
		}
	}
	was, is := map[string]any{}, map[string]any{}
	for key, texts := range suspects {
		if provenEqual(texts[0], texts[1]) || state.IsBookkeeping(key, true) {
			continue
		}
		decode := func(values map[string]any, text []byte, r *state.Resource) {
			if text != nil && (side != Options || string(text) != "false") {
				values[key] = state.Decode(text, r.Secrets)
			}
		}
		decode(was, texts[0], before)
		decode(is, texts[1], after)
	}
	changes := Properties(side, was, is)
	if side == Options { // CLI releases differ in how they spell an option that is not set
		return slices.DeleteFunc(changes, func(c Change) bool { return c.Cosmetic&(Empty|Order) != 0 })
	}
	return changes
}

// suspectKeys returns, with room for their old and new text, the keys of all members but those
// that are equal and as far from the start, or else from the end, in both lists.
func suspectKeys(earlier, later []member) map[string]*[2][]byte {
	same := func(a, b member) bool { return bytes.Equal(a.key, b.key) && provenEqual(a.text, b.text) }
	for len(earlier) > 0 && len(later) > 0 && same(earlier[len(earlier)-1], later[len(later)-1]) {
		earlier, later = earlier[:len(earlier)-1], later[:len(later)-1]
	}
	suspects := map[string]*[2][]byte{}
	for i := range max(len(earlier), len(later)) {
		if i < min(len(earlier), len(later)) && same(earlier[i], later[i]) {
			continue
		}
		for _, members := range [][]member{earlier, later} {
			if i < len(members) && suspects[string(members[i].key)] == nil {
				suspects[string(members[i].key)] = new([2][]byte)
			}
		}
	}
	return suspects
}

// references compares what two records point at. Order and repeats mean nothing in these lists.
func references(before, after *state.Resource, renames Renames) []Change {
	var changes []Change
	compare := func(was, is []state.URN, single bool, path ...any) {
		if was, is = asSet(was), asSet(is); slices.Equal(was, is) {
			return
		}
		for i, urn := range was {
			was[i] = renames.Apply(urn)
		}
		if was = asSet(was); !slices.Equal(was, is) {
			changes = append(changes, Change{
				Side: Options, Path: path, OldPath: path, Old: referenceValue(was, single), New: referenceValue(is, single),
			})
		}
	}
	compareOne := func(was, is state.URN, key string) {
		if was != is {
			compare([]state.URN{was}, []state.URN{is}, true, key)
		}
	}
	compareOne(before.Parent, after.Parent, "parent")
	if before.Provider != after.Provider {
		compareOne(state.URN(renames.ApplyToRef(before.Provider)), state.URN(after.Provider), "provider")
	}
	compareOne(before.DeletedWith, after.DeletedWith, "deletedWith")
	compare(before.ReplaceWith, after.ReplaceWith, false, "replaceWith")
	if before.Links == after.Links {
		return changes
	}
	compare(before.Dependencies, after.Dependencies, false, "dependencies")
	was, is := byProperty(before.PropertyDependencies), byProperty(after.PropertyDependencies)
	var properties []string
	for _, dependency := range slices.Concat(before.PropertyDependencies, after.PropertyDependencies) {
		properties = append(properties, dependency.Property)
	}
	slices.Sort(properties)
	for _, property := range slices.Compact(properties) {
		compare(was[property], is[property], false, "propertyDependencies", property)
	}
	return changes
}

func asSet(urns []state.URN) []state.URN {
	set := slices.Clone(urns)
	slices.Sort(set)
	return slices.Compact(set)
}

func byProperty(dependencies []state.PropertyDependency) map[string][]state.URN {
	grouped := map[string][]state.URN{}
	for _, dependency := range dependencies {
		grouped[dependency.Property] = append(grouped[dependency.Property], dependency.On)
	}
	return grouped
}

func referenceValue(urns []state.URN, single bool) any {
	switch {
	case len(urns) == 0, single && urns[0] == "":
		return state.Absent
	case single:
		return string(urns[0])
	}
	list := make([]any, len(urns))
	for i, urn := range urns {
		list[i] = string(urn)
	}
	return list
}
