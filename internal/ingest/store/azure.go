package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
)

const azureDomain = "blob.core.windows.net"

var azureAccount = regexp.MustCompile(`^[A-Za-z0-9-]+$`)

var azureService = service{
	signIn:        "sign in as for Pulumi: `az login`, AZURE_STORAGE_KEY, AZURE_STORAGE_SAS_TOKEN or AZURE_STORAGE_CONNECTION_STRING",
	rights:        "the role Storage Blob Data Reader, or a SAS token with read and list",
	versionRights: "the role Storage Blob Data Reader, or a SAS token with read and list for the container",
	errorCode: func(err error) string {
		if response, ok := errors.AsType[*azcore.ResponseError](err); ok {
			return response.ErrorCode
		}
		return ""
	},
	escaped: "\\\"#%?\x7f", hasSDK: true,
}

type azurePlace struct {
	address
	accountURL string
}

// azureSettings say where an account is.
type azureSettings struct {
	account, domain, protocol string
	isCDN, isEmulator         bool
}

func azureConnectionString() string {
	return cmp.Or(os.Getenv("AZURE_STORAGE_CONNECTION_STRING"), os.Getenv("AZURE_STORAGEBLOB_CONNECTIONSTRING"))
}

func azureSettingsOfEnvironment() azureSettings {
	connection := map[string]string{}
	for part := range strings.SplitSeq(azureConnectionString(), ";") {
		name, value, _ := strings.Cut(part, "=")
		connection[name] = value
	}
	settings := azureSettings{
		account:  cmp.Or(os.Getenv("AZURE_STORAGE_ACCOUNT"), connection["AccountName"]),
		protocol: cmp.Or(os.Getenv("AZURE_STORAGE_PROTOCOL"), connection["DefaultEndpointsProtocol"]),
		domain:   os.Getenv("AZURE_STORAGE_DOMAIN"),
	}
	// As for Pulumi, what is not true is false.
	settings.isCDN, _ = strconv.ParseBool(os.Getenv("AZURE_STORAGE_IS_CDN"))
	settings.isEmulator, _ = strconv.ParseBool(os.Getenv("AZURE_STORAGE_IS_LOCAL_EMULATOR"))
	return settings
}

// locateAzure builds the account's URL by Pulumi's rules.
func locateAzure(u *url.URL) (place, error) {
	p := azurePlace{address: newAddress(u)}
	settings := azureSettingsOfEnvironment()
	for name, values := range u.Query() {
		var err error
		switch value := values[0]; name {
		case prefixParameter: // the address has it
		case "storage_account":
			settings.account = value
		case "domain":
			settings.domain = value
		case "protocol":
			settings.protocol = value
		case "cdn":
			settings.isCDN, err = strconv.ParseBool(value)
		case "localemu":
			settings.isEmulator, err = strconv.ParseBool(value)
		default:
			err = fmt.Errorf("unknown query parameter %q", name)
		}
		if err != nil {
			return nil, p.setupError(err, "the URL takes prefix, storage_account, domain, protocol, cdn and localemu")
		}
	}
	account, domain := settings.account, cmp.Or(settings.domain, azureDomain)
	if !azureAccount.MatchString(account) {
		return nil, p.setupError(errors.New("no valid storage account is set"),
			"add storage_account= to the URL, or set AZURE_STORAGE_ACCOUNT")
	}
	p.identity.Set("storage_account", account)
	if domain != azureDomain {
		p.identity.Set("domain", domain)
	}
	p.accountURL = cmp.Or(settings.protocol, "https") + "://"
	switch {
	case settings.isEmulator || strings.HasPrefix(domain, "127.0.0.1") || strings.HasPrefix(domain, "localhost"):
		p.accountURL += domain + "/" + account
	case settings.isCDN:
		p.accountURL += domain
	default:
		p.accountURL += account + "." + domain
	}
	return p, nil
}

func (p azurePlace) open(context.Context) (Store, error) {
	client, err := p.newClient()
	if err != nil {
		return nil, p.setupError(err, azureService.signIn)
	}
	return newBucket(p.address, azureService, azureObjects{client}), nil
}

// newClient chooses credentials in Pulumi's order.
func (p azurePlace) newClient() (*container.Client, error) {
	options := &container.ClientOptions{}
	options.Transport, options.PerCallPolicies = plainClient(), []policy.Policy{olderAPI{}}
	options.Retry.MaxRetryDelay = longestSDKPause
	containerURL := p.accountURL + "/" + p.host
	key := os.Getenv("AZURE_STORAGE_KEY")
	// The portal shows a SAS token with its question mark.
	sas := strings.TrimPrefix(os.Getenv("AZURE_STORAGE_SAS_TOKEN"), "?")
	connection := azureConnectionString()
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

// olderAPI asks for a version of the API that has all which hist needs. The SDK asks for its newest,
// which a server that is new enough for Pulumi may not know yet.
type olderAPI struct{}

func (olderAPI) Do(request *policy.Request) (*http.Response, error) {
	request.Raw().Header["x-ms-version"] = []string{"2023-11-03"}
	return request.Next()
}

type azureObjects struct{ client *container.Client }

func (a azureObjects) list(ctx context.Context, prefix, token string) (page, error) {
	options := &container.ListBlobsHierarchyOptions{Prefix: &prefix, MaxResults: new(int32(pageSize))}
	if token != "" {
		options.Marker = &token
	}
	answer, err := a.client.NewListBlobsHierarchyPager("/", options).NextPage(ctx)
	if err != nil {
		return page{}, err
	}
	if answer.Segment == nil {
		return page{}, errors.New("the answer is no listing")
	}
	found := page{next: orZero(answer.NextMarker)}
	for _, item := range answer.Segment.BlobItems {
		about := orZero(item.Properties)
		found.files = append(found.files,
			listedFile{orZero(item.Name), orZero(about.ContentLength), orZero(about.LastModified), string(orZero(about.ETag))})
	}
	for _, dir := range answer.Segment.BlobPrefixes {
		found.dirs = append(found.dirs, orZero(dir.Name))
	}
	return found, nil
}

func (a azureObjects) listVersions(ctx context.Context, prefix, token string) (versionPage, error) {
	options := &container.ListBlobsFlatOptions{Prefix: &prefix, Marker: orNil(token), MaxResults: new(int32(pageSize))}
	options.Include.Versions = true
	answer, err := a.client.NewListBlobsFlatPager(options).NextPage(ctx)
	if err != nil {
		return versionPage{}, err
	}
	if answer.Segment == nil {
		return versionPage{}, errors.New("the answer is no listing")
	}
	found := versionPage{next: orZero(answer.NextMarker)}
	for _, item := range answer.Segment.BlobItems {
		name, about := orZero(item.Name), orZero(item.Properties)
		if strings.Contains(strings.TrimPrefix(name, prefix), "/") {
			continue
		}
		found.versions = append(found.versions, Version{
			Name: name, ID: orZero(item.VersionID), Written: orZero(about.LastModified),
			Size: orZero(about.ContentLength), Digest: string(about.ContentMD5), Unprotected: item.VersionID == nil,
		})
	}
	return found, nil
}

func (a azureObjects) download(ctx context.Context, key, version string) (_ io.ReadCloser, _ int64, err error) {
	blob := a.client.NewBlobClient(key)
	if version != "" {
		if blob, err = blob.WithVersionID(version); err != nil {
			return nil, 0, err
		}
	}
	answer, err := blob.DownloadStream(ctx, nil)
	if err != nil {
		return nil, 0, err
	}
	return answer.Body, orZero(answer.ContentLength), nil
}
