package state

import (
	"encoding/base64"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"

	"github.com/stackhist/hist/internal/rawjson"
)

// A property value is nil, a bool, a float64, a string, a []any, a map[string]any, a Secret,
// a Special, or Absent.

type absent struct{}

// Absent stands for a property that is not there, which differs from null.
var Absent any = absent{}

// IsAbsent reports whether value is Absent.
func IsAbsent(value any) bool {
	_, missing := value.(absent)
	return missing
}

// Secret is a value that hist cannot read.
type Secret struct {
	// Ciphertext is empty where a plaintext secret was removed.
	Ciphertext string
	Class      SecretClass
}

// IsSecret reports whether value is a Secret.
func IsSecret(value any) bool {
	_, secret := value.(Secret)
	return secret
}

// SecretClass says which secrets were found equal while the key was at hand. Within one family,
// secrets are equal exactly if their numbers are. The zero value is in no family.
type SecretClass struct{ Family, Number uint32 }

// Size returns a number that grows with the plaintext's length, or 0 if the cipher hides it.
func (s Secret) Size() int {
	rest, versioned := strings.CutPrefix(s.Ciphertext, "v1:")
	_, sealed, found := strings.Cut(rest, ":")
	if !versioned || !found || strings.Contains(sealed, ":") {
		return 0
	}
	return base64.RawStdEncoding.DecodedLen(len(strings.TrimRight(sealed, "=")))
}

// LooksLike is a quick test that two secrets have one class, and not two different sizes. It can be
// false of two that do.
func (s Secret) LooksLike(other Secret) bool {
	const usualColon = len("v1:") + 16 // after a nonce of 12 bytes
	a, b := s.Ciphertext, other.Ciphertext
	switch {
	case s.Class != other.Class:
		return false
	case !strings.HasPrefix(a, "v1:"): // the cipher hides the size
		return true
	}
	sameNonceSize := len(a) == len(b) && len(a) > usualColon && a[usualColon] == ':' && b[usualColon] == ':'
	return sameNonceSize && len(strings.TrimRight(a, "=")) == len(strings.TrimRight(b, "="))
}

// Special is an asset, an archive, a resource reference or another value with a signature.
type Special struct {
	Kind string
	// Identity is what decides whether two are the same, such as an asset's hash.
	Identity string
}

// The kinds of Special that only Pulumi's output has: a value that is not known until the update
// runs, and one that changes without being shown.
const (
	UnknownKind = "unknown"
	HiddenKind  = "hidden"
)

// UnknownMarker is the string that Pulumi writes for a value that it has not computed.
const UnknownMarker = "04da6b54-80e4-46f7-96ec-b56ff0331ba9"

// SecretHole precedes, in a resource's body, the position of a ciphertext among its secrets.
// The byte cannot occur in JSON.
const SecretHole = 0

// RedactedKey takes the place of "plaintext" in a stored secret. Pulumi refuses such a secret.
const RedactedKey = "redactedByHist"

// Decode returns the value of compact JSON text, whose holes refer to secrets.
func Decode(text []byte, secrets []Secret) any {
	if len(text) == 0 {
		return Absent
	}
	switch text[0] {
	case '{':
		return decodeObject(text, secrets)
	case '[':
		list := []any{}
		for element := range rawjson.Elements(text) {
			list = append(list, Decode(element, secrets))
		}
		return list
	case '"':
		return rawjson.String(text)
	case 't', 'f':
		return text[0] == 't'
	case 'n':
		return nil
	case SecretHole:
		if at, err := strconv.ParseUint(string(text[1:]), 10, 31); err == nil && int(at) < len(secrets) {
			return secrets[at]
		}
		return Secret{}
	}
	number, _ := strconv.ParseFloat(string(text), 64)
	return max(min(number, math.MaxFloat64), -math.MaxFloat64)
}

func decodeObject(text []byte, secrets []Secret) any {
	object := map[string]any{}
	for key, value := range rawjson.Members(text) {
		object[string(key)] = Decode(value, secrets)
	}
	return Unwrap(object)
}

// floatSignature marks a number that JSON cannot hold. Pulumi does not export it.
const floatSignature = "8ad145fe-0d11-4827-bfd7-1abcbf086f5c"

// Unwrap returns the value that an object with one of Pulumi's signatures stands for, and any other
// object as it is.
func Unwrap(object map[string]any) any {
	signature, signed := object[sig.Key].(string)
	if !signed {
		return object
	}
	field := func(key string) string {
		value, _ := object[key].(string)
		return value
	}
	switch signature {
	case sig.Secret:
		if secret, ok := object["ciphertext"].(Secret); ok {
			return secret
		}
		return Secret{Ciphertext: field("ciphertext")}
	case sig.AssetSig, sig.ArchiveSig:
		kind := "asset"
		if signature == sig.ArchiveSig {
			kind = "archive"
		}
		// Paths differ from machine to machine, so the hash decides where there is one.
		if hash := field("hash"); hash != "" {
			return Special{kind, hash}
		}
	case sig.ResourceReference:
		return Special{"resource", strings.TrimSuffix(field("urn")+"::"+field("id"), "::")}
	case sig.ByteString:
		if raw, err := base64.StdEncoding.DecodeString(field("value")); err == nil {
			return spellOut(raw)
		}
	case floatSignature:
		if bits, err := strconv.ParseUint(field("value"), 16, 64); err == nil {
			return Special{"number", fmt.Sprint(math.Float64frombits(bits))}
		}
	}
	return object
}

// spellOut writes each byte that is not UTF-8 as \xff, so that two byte strings never look alike, and
// the mask and a search read the text around them.
func spellOut(raw []byte) string {
	var text strings.Builder
	for len(raw) > 0 {
		r, size := utf8.DecodeRune(raw)
		if r == utf8.RuneError && size == 1 || r == '\\' {
			fmt.Fprintf(&text, `\x%02x`, raw[0])
		} else {
			text.WriteRune(r)
		}
		raw = raw[size:]
	}
	return text.String()
}

// IsBookkeeping reports whether a key is a provider's note to itself, and so no property.
// Below the top level only known names count, since users' own maps may have such keys.
func IsBookkeeping(key string, topLevel bool) bool {
	if topLevel {
		return strings.HasPrefix(key, "__") && key != "__provider"
	}
	return key == "__defaults" || key == "__meta"
}

// IsEmpty reports whether value says nothing: absent, null, "", [], or an object of such values.
func IsEmpty(value any) bool {
	switch value := value.(type) {
	case nil, absent:
		return true
	case string:
		return value == ""
	case []any:
		return len(value) == 0
	case map[string]any:
		for key, member := range value {
			if !IsBookkeeping(key, false) && !IsEmpty(member) {
				return false
			}
		}
		return true
	}
	return false
}

// Leaves visits, in order of path, each value at or below path that has no properties in it.
func Leaves(value any, path Path, visit func(Path, any)) {
	children := 0
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if !IsBookkeeping(key, len(path) == 0) {
				children++
				Leaves(value[key], path.Child(key), visit)
			}
		}
	case []any:
		children = len(value)
		for i, element := range value {
			Leaves(element, path.Child(i), visit)
		}
	}
	if children == 0 && len(path) > 0 && !IsAbsent(value) {
		visit(path, value)
	}
}

// LeafValues returns the values that Leaves would visit below the top level, in no particular order.
func LeafValues(value any) []any { return appendLeaves(nil, value) }

func appendLeaves(leaves []any, value any) []any {
	start := len(leaves)
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			if !IsBookkeeping(key, false) {
				leaves = appendLeaves(leaves, member)
			}
		}
	case []any:
		for _, element := range value {
			leaves = appendLeaves(leaves, element)
		}
	}
	if len(leaves) == start && !IsAbsent(value) {
		return append(leaves, value)
	}
	return leaves
}
