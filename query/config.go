package query

import (
	"maps"
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
)

// configChanges returns how a version's config differs from the last one known before it.
func (h *History) configChanges(ordinal int) []Change {
	for before := ordinal - 1; before >= 0 && h.versions[ordinal].Config != 0; before-- {
		if h.versions[before].Config != 0 {
			return h.compareConfig(h.recorded(before), h.recorded(ordinal))
		}
	}
	return []Change{}
}

// configAt returns the update whose config was in force at a version, or nil.
func (h *History) configAt(ordinal int) *state.Update {
	for ; ordinal >= 0; ordinal-- {
		if h.versions[ordinal].Config != 0 {
			return h.recorded(ordinal)
		}
	}
	return nil
}

func (h *History) compareConfig(before, after *state.Update) []Change {
	changes := []Change{}
	if before != nil && after != nil {
		eachConfigChange(before, after, func(was, is *record, c diff.Change) {
			shown := h.change(was, is, c)
			shown.Side, shown.Path = "config", configPath(c.Path)
			changes = append(changes, shown)
		})
	}
	return changes
}

// eachConfigChange compares each config key as if it were a resource's only input.
func eachConfigChange(before, after *state.Update, visit func(was, is *record, c diff.Change)) {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(before.Config)), maps.Keys(after.Config))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		if string(before.Config[key]) != string(after.Config[key]) {
			was, is := configRecord(before, key), configRecord(after, key)
			for _, c := range diff.Properties(diff.Inputs, was.side(diff.Inputs), is.side(diff.Inputs)) {
				visit(was, is, c)
			}
		}
	}
}

// configPath spells a path as `pulumi config set --path` takes it, with the key unquoted.
func configPath(path state.Path) string {
	key, _ := path[0].(string)
	return key + append(state.Path{"k"}, path[1:]...).String()[1:]
}

func configRecord(u *state.Update, key string) *record {
	r := recordOf(nil)
	r.decoded[diff.Inputs] = map[string]any{key: withSecrets(u.ConfigValue(key))}
	return r
}

// withSecrets turns each {"secure": ciphertext} of a config value into a secret.
func withSecrets(value any) any {
	switch value := value.(type) {
	case []any:
		return lists.Map(value, withSecrets)
	case map[string]any:
		if ciphertext, secure := value["secure"].(string); secure && len(value) == 1 {
			return state.Secret{Ciphertext: ciphertext}
		}
		for key, member := range value {
			value[key] = withSecrets(member)
		}
	}
	return value
}
