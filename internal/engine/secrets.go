package engine

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strconv"

	"github.com/stackhist/hist/internal/document"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/redact"
	"github.com/stackhist/hist/internal/state"
)

// A shorter text is not looked for in properties, where it would hide much that is no secret.
const (
	shortestSecret = 4
	// shortestGuess is for what is only named like a credential.
	shortestGuess = 8
)

// secrets knows the plaintexts that a run's events give away, and keeps them out of the digest.
type secrets struct {
	digest *Digest
	// studied is set once the events were searched, which most runs can do without.
	studied bool
	// shown are the values of the secrets that the events show, and guessed the likely credentials.
	shown   []any
	guessed []string
	known   redact.Secrets
	// blind is set if the events have a secret that they do not show.
	blind bool
}

func (s *secrets) study() {
	if s.studied {
		return
	}
	s.studied = true
	for _, text := range slices.Concat(s.digest.Secrets, s.digest.messages.leaked) {
		s.guess(text, shortestSecret)
	}
	for key, text := range s.digest.config {
		s.visit(parsed([]byte(text)), place{credential: redact.Sensitive(key)})
	}
	for _, r := range s.digest.order {
		for _, step := range lists.Distinct([]*Step{r.read, r.action, r.last}) {
			if step == nil {
				continue
			}
			before, after := step.Old.sides(), step.New.sides()
			eachProperty(r.urn, before, after, s.visit)
			eachProperty(r.urn, after, before, s.visit)
		}
	}
	for _, value := range s.shown {
		eachText(value, func(string) {}, func(text string) {
			if len(text) >= shortestSecret {
				s.known.Add(text)
			}
		})
	}
}

func (s *secrets) guess(text string, shortest int) {
	if len(text) >= shortest {
		s.guessed = append(s.guessed, text)
		s.known.Add(text)
	}
}

// place is where a value lies.
type place struct {
	// key is that of the nearest member.
	key string
	// twins are the values at the same path on the resource's other side, and in its other state.
	twins []any
	// credential is set under a name that credentials have.
	credential bool
}

func (p place) hasSecretTwin() bool { return slices.ContainsFunc(p.twins, isMarked) }

// below returns the place of a member or an element.
func (p place) below(parent, step any) place {
	p.twins = lists.Map(p.twins, func(twin any) any { return state.Step(twin, step) })
	switch step := step.(type) {
	case string:
		object, _ := parent.(map[string]any)
		p.key, p.credential = step, providers.IsSecretsData(object, step) || redact.Member(object, step, p.credential)
	case int:
		list, _ := parent.([]any)
		p.credential = redact.Element(list, step, p.credential)
	}
	return p
}

// eachProperty returns own with what change makes of each property.
func eachProperty(urn state.URN, own, other sides, change func(any, place) any) sides {
	whole := place{twins: []any{own.Inputs, own.Outputs, other.Inputs, other.Outputs}}
	each := func(properties map[string]any) map[string]any {
		changed := make(map[string]any, len(properties))
		for key, value := range properties {
			at := whole.below(properties, key)
			at.credential = at.credential || providers.HoldsCredentials(urn.Type(), key)
			changed[key] = change(value, at)
		}
		return changed
	}
	return sides{each(own.Inputs), each(own.Outputs)}
}

// visit learns what is secret in a value. It returns the value.
func (s *secrets) visit(value any, at place) any {
	walk(value, at, func(secret any) {
		s.shown, s.blind = append(s.shown, secret), s.blind || isBlind(secret)
	}, func(text string, at place) {
		if at.credential {
			s.guess(text, shortestGuess)
		}
	})
	return value
}

// walk visits the secrets in a value, and the texts outside them.
func walk(value any, at place, secret func(any), plain func(string, place)) {
	if isMarked(value) || at.hasSecretTwin() {
		secret(value)
		return
	}
	switch value := value.(type) {
	case string:
		plain(value, at)
	case []any:
		for i, element := range value {
			walk(element, at.below(value, i), secret, plain)
		}
	case map[string]any:
		for key, member := range value {
			walk(member, at.below(value, key), secret, plain)
		}
	}
}

// isBlind reports whether a value has a secret in it that it does not show.
func isBlind(value any) bool {
	switch value := value.(type) {
	case []any:
		return slices.ContainsFunc(value, isBlind)
	case map[string]any:
		if isMarked(value) {
			return value["plaintext"] == nil && value["value"] == nil
		}
		return slices.ContainsFunc(slices.Collect(maps.Values(value)), isBlind)
	}
	return isMarked(value)
}

// eachText visits the keys and the texts of a secret's value, also those in a document that it holds.
func eachText(value any, key, text func(string)) {
	switch value := value.(type) {
	case string:
		if value == redact.Secret {
			return
		}
		text(value)
		if tree, format := document.Open(value); format != document.Text {
			eachText(tree, key, text)
		}
	case float64:
		text(strconv.FormatFloat(value, 'f', -1, 64))
		text(strconv.FormatFloat(value, 'g', -1, 64)) // as Go prints it
	case []any:
		for _, element := range value {
			eachText(element, key, text)
		}
	case map[string]any:
		if isMarked(value) {
			// Within a secret that was decrypted, another has its plaintext for a ciphertext.
			for _, field := range []string{"plaintext", "ciphertext"} {
				if plain, shown := value[field].(string); shown {
					eachText(parsed([]byte(plain)), key, text)
				}
			}
			eachText(value["value"], key, text)
			return
		}
		for name, member := range value {
			key(name)
			eachText(member, key, text)
		}
	}
}

// parsed returns the value of a JSON text, and any other text as it is.
func parsed(text []byte) (value any) {
	if json.Unmarshal(text, &value) != nil {
		return string(text)
	}
	return value
}

// mask replaces the known secrets and the likely credentials in a text.
func (s *secrets) mask(text string) string { return redact.Text(s.known.Mask(text)) }

// hide returns a resource's properties, fit to store. A value with anything to mask in it becomes
// the marker as a whole: masked in part, it would differ from the same value in a checkpoint.
func (s *secrets) hide(urn state.URN, own, other sides) sides {
	s.study()
	hidden := eachProperty(urn, own, other, s.hideValue)
	isSecretName := func(name string, _ any) bool { return s.mask(name) != name }
	maps.DeleteFunc(hidden.Inputs, isSecretName)
	maps.DeleteFunc(hidden.Outputs, isSecretName)
	return hidden
}

func (s *secrets) hideValue(value any, at place) any {
	if isMarked(value) || at.hasSecretTwin() {
		return marker
	}
	switch value := value.(type) {
	case string:
		if value != "" && at.credential || s.mask(value) != value || s.opensToCredential(value) {
			return marker
		}
	case float64:
		if at.credential {
			return marker
		}
	case []any:
		list := make([]any, len(value))
		for i, element := range value {
			list[i] = s.hideValue(element, at.below(value, i))
		}
		return list
	case map[string]any:
		object := make(map[string]any, len(value))
		for key, member := range value {
			if s.mask(key) != key {
				return marker
			}
			object[key] = s.hideValue(member, at.below(value, key))
		}
		return object
	}
	return value
}

// opensToCredential reports whether a string holds JSON or YAML with something to hide in it.
func (s *secrets) opensToCredential(text string) bool {
	tree, format := document.Open(text)
	return format != document.Text && !reflect.DeepEqual(s.hideValue(tree, place{}), tree)
}
