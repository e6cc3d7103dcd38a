package keys

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/security/keyvault/azkeys"
)

var azureKeyVault = keyService{
	unwrap:     unwrapAzure,
	parameters: []string{"algorithm"},
	remedy:     "check the Azure credentials and the permission to decrypt with the key",
}

// azureKeyName finds the vault, its domain, the key and its version.
var azureKeyName = regexp.MustCompile(`^(?i)([\w.-]+\.(vault\.[a-z\d.-]+)(?::443)?)/keys/([\w-]+)(?:/(\w+))?$`)

var azureDomains = []string{"vault.azure.net", "vault.azure.cn", "vault.usgovcloudapi.net", "vault.microsoftazure.de"}

// azureDomainVariable names one more domain that the user trusts, as that of an Azure Stack Hub.
const azureDomainVariable = "HIST_AZURE_VAULT_DOMAIN"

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
	vault, domain, name, version := match[1], strings.ToLower(match[2]), match[3], match[4]
	if !slices.Contains(azureDomains, domain) && !strings.EqualFold(domain, os.Getenv(azureDomainVariable)) {
		return nil, fmt.Errorf("%s is not one of Azure's own domains; if you trust it, put it in %s", domain, azureDomainVariable)
	}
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
