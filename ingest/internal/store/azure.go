package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"gocloud.dev/blob"
	"gocloud.dev/blob/azureblob"

	"github.com/stackhist/hist/ingest/internal/remote"
)

const azureDomain = "blob.core.windows.net"

var azureAccount = regexp.MustCompile(`^[A-Za-z0-9-]+$`)

var azureService = service{
	signIn: "sign in as for Pulumi: `az login`, AZURE_STORAGE_KEY, AZURE_STORAGE_SAS_TOKEN or AZURE_STORAGE_CONNECTION_STRING",
	rights: "the role Storage Blob Data Reader, or a SAS token with read and list",
	errorCode: func(err error) string {
		if response, ok := errors.AsType[*azcore.ResponseError](err); ok {
			return response.ErrorCode
		}
		return ""
	},
	etag: func(item *blob.ListObject) string {
		var listed container.BlobItem
		if !item.As(&listed) || listed.Properties == nil || listed.Properties.ETag == nil {
			return ""
		}
		return string(*listed.Properties.ETag)
	},
}

type azurePlace struct {
	address
	accountURL string
}

// locateAzure builds the account's URL by Pulumi's rules. gocloud's are now stricter, and refuse
// URLs that Pulumi writes to, such as a private domain or an emulator without localemu=true.
func locateAzure(u *url.URL) (place, error) {
	p := azurePlace{address: newAddress(u)}
	settings := azureblob.NewDefaultServiceURLOptions()
	for name, values := range u.Query() {
		var err error
		switch value := values[0]; name {
		case "storage_account":
			settings.AccountName = value
		case "domain":
			settings.StorageDomain = value
		case "protocol":
			settings.Protocol = value
		case "cdn":
			settings.IsCDN, err = strconv.ParseBool(value)
		case "localemu":
			settings.IsLocalEmulator, err = strconv.ParseBool(value)
		default:
			err = fmt.Errorf("unknown query parameter %q", name)
		}
		if err != nil {
			return nil, p.setupError(err, "the URL takes storage_account, domain, protocol, cdn and localemu")
		}
	}
	account, domain := settings.AccountName, cmp.Or(settings.StorageDomain, azureDomain)
	if !azureAccount.MatchString(account) {
		return nil, p.setupError(errors.New("no valid storage account is set"),
			"add storage_account= to the URL, or set AZURE_STORAGE_ACCOUNT")
	}
	p.identity.Set("storage_account", account)
	if domain != azureDomain {
		p.identity.Set("domain", domain)
	}
	p.accountURL = cmp.Or(settings.Protocol, "https") + "://"
	switch {
	case settings.IsLocalEmulator || strings.HasPrefix(domain, "127.0.0.1") || strings.HasPrefix(domain, "localhost"):
		p.accountURL += domain + "/" + account
	case settings.IsCDN:
		p.accountURL += domain
	default:
		p.accountURL += account + "." + domain
	}
	return p, nil
}

func (p azurePlace) open(ctx context.Context) (Store, error) {
	client, err := p.newClient()
	if err != nil {
		return nil, p.setupError(err, azureService.signIn)
	}
	blobs, err := azureblob.OpenBucket(ctx, client, nil)
	if err != nil {
		return nil, p.setupError(err, "check the URL")
	}
	return &bucket{address: p.address, blobs: blobs, service: azureService}, nil
}

// newClient chooses credentials in gocloud's order. gocloud's own function takes no transport.
func (p azurePlace) newClient() (*container.Client, error) {
	options := &container.ClientOptions{}
	options.Transport = newHTTPClient(remote.NewTransport())
	options.Retry.MaxRetries = -1
	containerURL := p.accountURL + "/" + p.host
	key := os.Getenv("AZURE_STORAGE_KEY")
	// The portal shows a SAS token with its question mark.
	sas := strings.TrimPrefix(os.Getenv("AZURE_STORAGE_SAS_TOKEN"), "?")
	connection := cmp.Or(os.Getenv("AZURE_STORAGE_CONNECTION_STRING"), os.Getenv("AZURE_STORAGEBLOB_CONNECTIONSTRING"))
	switch keyOwner := os.Getenv("AZURE_STORAGE_ACCOUNT"); {
	case key != "" && keyOwner != "":
		credential, err := container.NewSharedKeyCredential(keyOwner, key)
		if err != nil {
			return nil, errors.New("AZURE_STORAGE_KEY is not base64")
		}
		return container.NewClientWithSharedKeyCredential(containerURL, credential, options)
	case sas != "":
		return container.NewClientWithNoCredential(containerURL+"?"+sas, options)
	case connection != "":
		client, err := container.NewClientFromConnectionString(connection, p.host, options)
		if err != nil {
			return nil, errors.New("the connection string is not valid")
		}
		return client, nil
	}
	credential, err := azidentity.NewDefaultAzureCredential(nil)
	if err != nil {
		return nil, err
	}
	return container.NewClient(containerURL, credential, options)
}
