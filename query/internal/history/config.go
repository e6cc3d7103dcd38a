package history

import (
	"bytes"
	"maps"
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
)

// ConfigChanges returns how a version's config differs from the last one known before it.
func (h *History) ConfigChanges(ordinal int) []Change {
	if h.Versions[ordinal].Config == 0 {
		return nil
	}
	return CompareConfig(h.ConfigAt(ordinal-1), h.Recorded(ordinal))
}

// ConfigAt returns the update whose config was in force at a version, or nil.
func (h *History) ConfigAt(ordinal int) *state.Update {
	for ; ordinal >= 0; ordinal-- {
		if h.Versions[ordinal].Config != 0 {
			return h.Recorded(ordinal)
		}
	}
	return nil
}

// lastConfigs returns, for each config key, the last update that had it.
func (h *History) lastConfigs() map[string]*state.Update {
	return Keep(h, func() map[string]*state.Update {
		last := map[string]*state.Update{}
		for ordinal, v := range h.Versions {
			if v.Config != 0 && (ordinal == 0 || v.Config != h.Versions[ordinal-1].Config) {
				for key := range h.Recorded(ordinal).Config {
					last[key] = h.Recorded(ordinal)
				}
			}
		}
		return last
	})
}

// CompareConfig compares each config key as if it were a resource's only input. It finds nothing
// if either update is nil.
func CompareConfig(before, after *state.Update) []Change {
	if before == nil || after == nil {
		return nil
	}
	keys := slices.AppendSeq(slices.Collect(maps.Keys(before.Config)), maps.Keys(after.Config))
	slices.Sort(keys)
	var changes []Change
	for _, key := range slices.Compact(keys) {
		if bytes.Equal(before.Config[key], after.Config[key]) {
			continue
		}
		was, is := configRecord(before, key), configRecord(after, key)
		for _, c := range diff.Properties(diff.Inputs, was.Side(diff.Inputs), is.Side(diff.Inputs)) {
			changes = append(changes, Change{was, is, c})
		}
	}
	return changes
}

// ConfigPath spells a path as `pulumi config set --path` takes it, with the key unquoted.
func ConfigPath(path state.Path) string {
	key, _ := path[0].(string)
	return key + append(state.Path{"k"}, path[1:]...).String()[1:]
}

func configRecord(u *state.Update, key string) *Record {
	r := RecordOf(nil)
	r.configKey = key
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
