package history

import (
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/rawjson"
	"github.com/stackhist/hist/internal/state"
)

// KeyChange is a change of the key under which a state's secrets are encrypted.
type KeyChange struct {
	// From and To are the kinds of secrets provider, such as "passphrase" or "cloud".
	From, To string
}

// KeyChangeBetween returns how the key differs between two versions, and whether it does.
func (h *History) KeyChangeBetween(earlier, later int) (KeyChange, bool) {
	if earlier == index.Never {
		return KeyChange{}, false
	}
	was, is := h.Reader.Frame(earlier).SecretsProvider(), h.Reader.Frame(later).SecretsProvider()
	kind := func(provider []byte) string { return rawjson.String(rawjson.Member(provider, "type")) }
	return KeyChange{kind(was), kind(is)}, kind(was) != "" && kind(is) != "" && !state.SameKey(was, is)
}

// LastKeyChange returns the last version with another key than the one before, or index.Never.
func (h *History) LastKeyChange() int {
	for ordinal := h.LastBefore(index.Never); ordinal != index.Never; ordinal = h.Previous(ordinal) {
		if _, changed := h.KeyChangeBetween(h.Previous(ordinal), ordinal); changed {
			return ordinal
		}
	}
	return index.Never
}
