package engine

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/stackhist/hist/internal/document"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/redact"
	"github.com/stackhist/hist/internal/state"
)

// A shorter text is not looked for: masking it would garble others, and so give it away.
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
	known   map[string]bool
	// masker replaces all that is known. It is nil while out of date.
	masker *strings.Replacer
	// holders are the resources that have a secret.
	holders map[state.URN]bool
	// public has the words of all plain values, and suspects those of errors that may be secret.
	public, suspects map[string]bool
}

func newSecrets(d *Digest) *secrets {
	return &secrets{
		digest: d, known: map[string]bool{}, holders: map[state.URN]bool{},
		public: map[string]bool{}, suspects: map[string]bool{},
	}
}

func (s *secrets) study() {
	if s.studied {
		return
	}
	s.studied = true
	for _, text := range slices.Concat(s.digest.Secrets, s.digest.messages.leaked) {
		s.learn(text, shortestSecret)
	}
	for key, text := range s.digest.config {
		var value any
		if json.Unmarshal([]byte(text), &value) != nil {
			value = text
		}
		s.visit(value, place{credential: redact.Sensitive(key)})
	}
	for _, r := range s.digest.order {
		s.addPublic(string(r.urn))
		for _, step := range lists.Distinct([]*step{r.read, r.action, r.last}) {
			if step == nil {
				continue
			}
			before, after := step.Old.sides(), step.New.sides()
			s.eachProperty(r.urn, before, after, s.visit)
			s.eachProperty(r.urn, after, before, s.visit)
			if step.Old != nil {
				s.addPublic(step.Old.ID)
			}
		}
	}
}

// place is where a value lies.
type place struct {
	urn state.URN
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
		p.credential = providers.IsSecretsData(object, step) || redact.Member(object, step, p.credential)
	case int:
		list, _ := parent.([]any)
		p.credential = redact.Element(list, step, p.credential)
	}
	return p
}

// eachProperty returns own with what change makes of each property.
func (s *secrets) eachProperty(urn state.URN, own, other sides, change func(any, place) any) sides {
	whole := place{urn: urn, twins: []any{own.Inputs, own.Outputs, other.Inputs, other.Outputs}}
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

// visit learns what is secret in a value, and what is not. It returns the value.
func (s *secrets) visit(value any, at place) any {
	if isMarked(value) || at.hasSecretTwin() {
		s.holders[at.urn] = true
		s.learnAll(value)
		return value
	}
	switch value := value.(type) {
	case string:
		if at.credential {
			s.learn(value, shortestGuess)
		} else {
			s.addPublic(value)
		}
	case []any:
		for i, element := range value {
			s.visit(element, at.below(value, i))
		}
	case map[string]any:
		for key, member := range value {
			s.addPublic(key)
			s.visit(member, at.below(value, key))
		}
	}
	return value
}

// learnAll takes each text in a value for a secret.
func (s *secrets) learnAll(value any) {
	if object, isObject := value.(map[string]any); isObject && isMarked(object) {
		var plain any
		if text, shown := object["plaintext"].(string); shown && json.Unmarshal([]byte(text), &plain) != nil {
			plain = text
		}
		s.learnAll(plain)
		s.learnAll(object["value"])
		return
	}
	switch value := value.(type) {
	case string:
		if !isMarked(value) {
			s.learn(value, shortestSecret)
		}
	case float64:
		s.learn(strconv.FormatFloat(value, 'f', -1, 64), shortestSecret)
	case []any:
		for _, element := range value {
			s.learnAll(element)
		}
	case map[string]any:
		for _, member := range value {
			s.learnAll(member)
		}
	}
}

// learn takes a text for a secret, also as programs commonly encode it.
func (s *secrets) learn(text string, shortest int) {
	if len(text) < shortest || s.known[text] {
		return
	}
	quoted := string(encode(text))
	for _, form := range []string{text, quoted[1 : len(quoted)-1], url.QueryEscape(text), base64.RawStdEncoding.EncodeToString([]byte(text))} {
		s.known[form] = true
	}
	s.masker = nil
}

// mask replaces the known secrets and the likely credentials in a text.
func (s *secrets) mask(text string) string {
	if s.masker == nil {
		var pairs []string
		longestFirst := func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }
		for _, secret := range slices.SortedFunc(maps.Keys(s.known), longestFirst) {
			pairs = append(pairs, secret, blinded)
		}
		s.masker = strings.NewReplacer(pairs...)
	}
	return redact.Text(s.masker.Replace(text))
}

// hide returns a resource's properties, fit to store. A value with anything to mask in it becomes
// the marker as a whole: masked in part, it would differ from the same value in a checkpoint.
func (s *secrets) hide(urn state.URN, own, other sides) sides {
	s.study()
	hidden := s.eachProperty(urn, own, other, s.hideValue)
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
