package diff

import (
	"slices"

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
	return Decoder(state.Decode).Resources(before, after, renames)
}

// Decoder does what [state.Decode] does. It may return values that it has returned before.
type Decoder func(text []byte, secrets []state.Secret) any

// Resources is [Resources] with the values of this decoder.
func (d Decoder) Resources(before, after *state.Resource, renames Renames) []Change {
	var changes []Change
	if before.Body != after.Body || len(after.Secrets) > 0 {
		c := comparer{decoder: d, before: before, after: after}
		c.properties(Inputs, before.InputsText, after.InputsText)
		c.properties(Outputs, before.OutputsText, after.OutputsText)
		c.members(Options, before.Others, after.Others)
		changes = c.changes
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
