package keys

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"regexp"

	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/security/keyvault/azkeys"
)

var azureKeyVault = keyService{
	unwrap:     unwrapAzure,
	parameters: []string{"algorithm"},
	remedy:     "check the Azure credentials and the permission to decrypt with the key",
}

// azureKeyName finds the vault, the key and its version. It admits only Azure's own domains.
var azureKeyName = regexp.MustCompile(
	`^(?i)([\w.-]+\.vault\.(?:azure\.net|azure\.cn|usgovcloudapi\.net|microsoftazure\.de)(?::443)?)/keys/([\w-]+)(?:/(\w+))?$`)

// newAzureClient is replaced by tests.
var newAzureClient = func(vaultURL string) (*azkeys.Client, error) {
	credential, err := azidentity.NewDefaultAzureCredential(nil)
	if err != nil {
		return nil, err
	}
	return azkeys.NewClient(vaultURL, credential, nil)
}

func unwrapAzure(ctx context.Context, key keyURL, wrapped []byte) ([]byte, error) {
	match := azureKeyName.FindStringSubmatch(key.name)
	if match == nil {
		return nil, errors.New("it is not the address of a key in an Azure key vault")
	}
	vault, name, version := match[1], match[2], match[3]
	client, err := newAzureClient("https://" + vault + "/")
	if err != nil {
		return nil, err
	}
	algorithm := cmp.Or(azkeys.EncryptionAlgorithm(key.query.Get("algorithm")), azkeys.EncryptionAlgorithmRSAOAEP256)
	answer, err := client.Decrypt(ctx, name, version, azkeys.KeyOperationParameters{Algorithm: &algorithm, Value: azureCiphertext(wrapped)}, nil)
	return answer.Result, err
}

// azureCiphertext removes the layer of base64 that all but a few Pulumi releases add.
func azureCiphertext(wrapped []byte) []byte {
	if inner, err := base64.RawURLEncoding.DecodeString(string(wrapped)); err == nil {
		return inner
	}
	return wrapped
}
