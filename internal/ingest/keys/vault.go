package keys

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"os"
	"path"
	"strings"

	vault "github.com/hashicorp/vault/api"

	"github.com/stackhist/hist/internal/redact"
)

var hashiVault = keyService{
	unwrap:     unwrapVault,
	parameters: []string{"engine"},
	remedy:     "check VAULT_ADDR, VAULT_TOKEN and that the token may use the key's decrypt path",
}

func unwrapVault(ctx context.Context, key keyURL, wrapped []byte) ([]byte, error) {
	engine := cmp.Or(key.query.Get("engine"), "transit")
	if strings.Contains(key.name, "..") || strings.Contains(engine, "..") {
		return nil, errors.New("its path leads out of the transit engine")
	}
	// Pulumi starts from an empty config too. The default one would go to VAULT_AGENT_ADDR.
	config := &vault.Config{Address: cmp.Or(os.Getenv("VAULT_SERVER_URL"), os.Getenv("VAULT_ADDR"))}
	if config.Address == "" {
		return nil, errors.New("VAULT_ADDR is not set")
	}
	client, err := vault.NewClient(config)
	if err != nil {
		return nil, errors.New("the VAULT_ variables do not describe a server")
	}
	token := cmp.Or(os.Getenv("VAULT_SERVER_TOKEN"), os.Getenv("VAULT_TOKEN"))
	client.SetToken(token)
	answer, err := client.Logical().WriteWithContext(ctx, path.Join(engine, "decrypt", key.name), map[string]any{"ciphertext": string(wrapped)})
	switch {
	case err != nil && token != "":
		return nil, errors.New(strings.ReplaceAll(err.Error(), token, redact.Mask))
	case err != nil:
		return nil, err
	case answer == nil:
		return nil, errNoKeyInAnswer
	}
	encoded, found := answer.Data["plaintext"].(string)
	if !found {
		return nil, errNoKeyInAnswer
	}
	return base64.StdEncoding.DecodeString(encoded)
}
