package harness

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// VaultKey is the secrets provider that Vault serves.
const VaultKey = "hashivault://toy"

// Vault starts a fake of Vault's transit engine, and returns the variables that lead to it. With it, a
// Pulumi command takes less than half the time, since no key is derived from a passphrase. It wraps a
// key by giving it a prefix, so a later one opens what an earlier one has wrapped.
func Vault(t testing.TB) []string {
	const prefix = "vault:v1:"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var asked struct{ Plaintext, Ciphertext string }
		if err := json.NewDecoder(r.Body).Decode(&asked); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		answer := map[string]string{"ciphertext": prefix + asked.Plaintext, "plaintext": strings.TrimPrefix(asked.Ciphertext, prefix)}
		_ = json.NewEncoder(w).Encode(map[string]map[string]string{"data": answer}) // the client tells of a lost answer
	}))
	t.Cleanup(server.Close)
	return []string{"VAULT_ADDR=" + server.URL, "VAULT_TOKEN=toy", "VAULT_SERVER_URL=" + server.URL, "VAULT_SERVER_TOKEN=toy"}
}
