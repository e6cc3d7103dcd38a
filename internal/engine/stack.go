package engine

import (
	"slices"

	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
)

// stackSecrets are those of a stack's states and configs.
type stackSecrets struct {
	values []any
	// exist is set if there is any, and unread if values lacks any.
	exist, unread bool
	// configKeys and holders are the keys and the resources that have any.
	holders    map[state.URN]bool
	configKeys map[string]bool
}

func readSecrets(around state.Surroundings) stackSecrets {
	found := stackSecrets{configKeys: map[string]bool{}, holders: map[state.URN]bool{}}
	decrypt := func(provider []byte, ciphertexts []string) (plaintexts [][]byte) {
		if len(ciphertexts) == 0 {
			return nil
		}
		// An export that showed its secrets has left markers, with no ciphertext.
		if around.Decrypt != nil && !slices.Contains(ciphertexts, "") {
			plaintexts = around.Decrypt(provider, ciphertexts)
		}
		found.exist = true
		found.unread = found.unread || plaintexts == nil || slices.ContainsFunc(plaintexts, func(text []byte) bool { return text == nil })
		return plaintexts
	}
	var provider []byte
	for _, snapshot := range around.States {
		provider = snapshot.SecretsProvider()
		var ciphertexts []string
		for _, r := range holdersIn(snapshot) {
			found.holders[r.URN], ciphertexts = true, appendCiphertexts(ciphertexts, r)
		}
		for _, plaintext := range decrypt(provider, ciphertexts) {
			found.values = append(found.values, parsed(plaintext))
		}
	}
	for _, config := range around.Configs {
		var ciphertexts []string
		for key, value := range config {
			before := len(ciphertexts)
			if ciphertexts = appendSecure(ciphertexts, parsed(value)); len(ciphertexts) > before {
				found.configKeys[key] = true
			}
		}
		for _, plaintext := range decrypt(provider, ciphertexts) {
			found.values = append(found.values, string(plaintext))
		}
	}
	return found
}

// HasSecrets reports whether any of the states or configs has one.
func HasSecrets(around state.Surroundings) bool {
	return slices.ContainsFunc(around.States, func(s *state.Snapshot) bool { return len(holdersIn(s)) > 0 }) ||
		readSecrets(state.Surroundings{Configs: around.Configs}).exist
}

func holdersIn(snapshot *state.Snapshot) []*state.Resource {
	pending := lists.Map(snapshot.PendingOperations(), state.PendingOperation.Resource)
	return lists.Where(slices.Concat(snapshot.Resources, pending), (*state.Resource).HasSecret)
}

func appendCiphertexts(ciphertexts []string, r *state.Resource) []string {
	for _, leaf := range state.LeafValues(state.Decode(r.Text, r.Secrets)) {
		if secret, isSecret := leaf.(state.Secret); isSecret {
			ciphertexts = append(ciphertexts, secret.Ciphertext)
		}
	}
	return ciphertexts
}

// appendSecure adds the ciphertexts in a value of the config.
func appendSecure(ciphertexts []string, value any) []string {
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			ciphertexts = appendSecure(ciphertexts, element)
		}
	case map[string]any:
		if ciphertext, isSecret := value["secure"].(string); isSecret && len(value) == 1 {
			return append(ciphertexts, ciphertext)
		}
		for _, member := range value {
			ciphertexts = appendSecure(ciphertexts, member)
		}
	}
	return ciphertexts
}
