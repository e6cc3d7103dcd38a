package safe

import (
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/facts"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/redact"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/history"
)

// HoldsCredential reports whether a path into a record leads to a credential, going by the names
// along it and by the facts.
func (m Mask) HoldsCredential(r *history.Record, side diff.Side, path state.Path) bool {
	if side == diff.Options || len(path) == 0 {
		return false
	}
	property := path.Property()
	if providers.HoldsCredentials(r.Type, property) || m.property(r, path).Has(facts.Secret) {
		return true
	}
	// What is a secret on the other side, or has become one since, is one here too.
	if state.IsSecret(valueOrSecret(r, diff.Outputs-side, path)) || state.IsSecret(m.lastValue(r, side, path)) {
		return true
	}
	if redact.IsValueKey(property) { // its siblings decide
		return leadsToCredential(r.Side(side), path)
	}
	return leadsToCredential(r.SideWith(side, property), path)
}

// lastValue is valueOrSecret in the resource's last record, on whichever side has a secret there.
func (m Mask) lastValue(r *history.Record, side diff.Side, path state.Path) any {
	if m.lastOf == nil || len(path) == 0 {
		return state.Absent
	}
	last := m.lastOf(r)
	if last.Row != 0 && len(last.Secrets) == 0 {
		return state.Absent
	}
	if other := valueOrSecret(last, diff.Outputs-side, path); state.IsSecret(other) {
		return other
	}
	return valueOrSecret(last, side, path)
}

// valueOrSecret returns what a record holds at a path, or the secret that the path leads into.
func valueOrSecret(r *history.Record, side diff.Side, path state.Path) any {
	var value any = r.SideWith(side, path.Property())
	for _, step := range path {
		value = stepOrSecret(value, step)
	}
	return value
}

func stepOrSecret(value, step any) any {
	if state.IsSecret(value) {
		return value
	}
	return state.Step(value, step)
}

// leadsToCredential reports whether the names along a path into a tree mark its end as a credential.
func leadsToCredential(tree any, path state.Path) bool {
	credential := false
	for _, step := range path {
		switch step := step.(type) {
		case string:
			object, _ := tree.(map[string]any)
			if providers.IsSecretsData(object, step) {
				return true
			}
			credential = redact.Member(object, step, credential)
		case int:
			list, isList := tree.([]any)
			if !isList { // in a document, a value alone is compared as a list of one
				continue
			}
			credential = redact.Element(list, step, credential)
		}
		tree = state.Step(tree, step)
	}
	return credential
}

// allMasked is for the data of a Kubernetes Secret, where no key's name and no value's form shows that it is harmless.
func allMasked(value any) any {
	return withoutSecrets(value, facts.Builtin().Type("").Property(nil), state.Secret{})
}

// namesScheme is for a value that its record may lack, as before it was first set.
func namesScheme(path state.Path, value any) bool {
	if len(path) == 0 {
		return false
	}
	key, _ := path[len(path)-1].(string)
	return redact.NamesScheme(key, value)
}
