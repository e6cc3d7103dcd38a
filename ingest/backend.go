// Package ingest copies the history of Pulumi stacks into an index.
//
// It only ever reads a backend. A second ingest fetches what is new and what was missing, and
// nothing leaves the index because the backend has lost it.
package ingest

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/ingest/internal/cloud"
	"github.com/stackhist/hist/ingest/internal/diy"
	"github.com/stackhist/hist/ingest/internal/files"
	"github.com/stackhist/hist/ingest/internal/source"
	"github.com/stackhist/hist/ingest/internal/workspace"
	"github.com/stackhist/hist/internal/work"
)

// StackName names a stack within a backend.
type StackName = index.StackName

// FilesLocation is the location of every stack that was read from exported files.
const FilesLocation = files.Location

// ErrNoStack is wrapped by the error for a stack of which the backend has no trace.
var ErrNoStack = source.ErrNoStack

// Backend is a place where histories live.
type Backend struct {
	// From says where [Discover] found the backend, as a phrase to follow "from". It is empty
	// for a backend that was given.
	From string
	// Warn, if set, is told at once of what concerns the connection, such as a rate limit.
	Warn func(message string)

	source source.Source
	// cloud is the source again, if that is Pulumi Cloud.
	cloud *cloud.Source
	// url is as the user wrote it, so it may hold a password.
	url string
	// here is the folder whose selected stack counts, if any does.
	here *workspace.Workspace
}

// Open connects to a backend, given as in `pulumi login`. It uses the credentials that Pulumi would.
func Open(ctx context.Context, url string) (*Backend, error) {
	b := &Backend{url: url}
	var err error
	switch {
	case cloud.Handles(url):
		b.cloud, err = openCloud(ctx, url, b.warn)
		b.source = b.cloud
	case strings.TrimSpace(url) == "":
		err = fmt.Errorf("the backend's URL is empty\ngive one as for `pulumi login`, such as %s", workspace.Default.Value)
	default:
		b.source, err = diy.Open(ctx, url)
	}
	if err != nil {
		return nil, err
	}
	return b, nil
}

// Discover connects to the backend that Pulumi would use in the folder dir, or to url if that is
// not empty. Either way, [Backend.Choose] then knows the folder's project and selected stack.
func Discover(ctx context.Context, dir, url string) (*Backend, error) {
	here, chosen := workspace.Find(dir), workspace.Setting{Value: url}
	if url == "" {
		var err error
		if chosen, err = here.Backend(); err != nil {
			return nil, err
		}
		url = relativeTo(dir, chosen.Value)
	}
	b, err := Open(ctx, url)
	switch {
	case err != nil && nobodyChose(chosen):
		return nil, errNoBackend
	case err != nil && chosen.From != "" && ctx.Err() == nil:
		return nil, fmt.Errorf("%w\nthe backend is from %s; --backend names another", err, chosen.From)
	case err != nil:
		return nil, err
	}
	b.From, b.url, b.here = chosen.From, chosen.Value, here
	return b, nil
}

var errNoBackend = errors.New("no backend: Pulumi is not logged in, and PULUMI_BACKEND_URL is not set\n" +
	"run `pulumi login`, or give --backend URL; for saved exports, use `hist ingest --from FILE`")

// OpenFiles reads files and folders of exports or checkpoints; "-" is standard input. They are
// grouped by the project and stack in their URNs, unless oneStack names the stack of them all.
func OpenFiles(ctx context.Context, paths []string, oneStack string) (*Backend, error) {
	src, err := work.UnlessCancelled(ctx, func() (source.Source, error) { return files.Open(paths, oneStack) })
	if err != nil {
		return nil, err
	}
	return &Backend{source: src}, nil
}

func openCloud(ctx context.Context, url string, warn func(string)) (*cloud.Source, error) {
	location, err := cloud.Location(url)
	if err != nil {
		return nil, err
	}
	account, err := workspace.Login(url)
	if err == nil && account.Token.Value == "" && location != url {
		account, err = workspace.Login(location)
	}
	if err != nil {
		return nil, err
	}
	if !account.Expires.IsZero() && account.Expires.Before(time.Now()) {
		return nil, fmt.Errorf("the login to %s expired on %s\nrun `pulumi whoami` to renew it, or `pulumi login`",
			location, account.Expires.UTC().Format("2006-01-02 at 15:04 MST"))
	}
	return cloud.Open(ctx, cloud.Options{URL: url, Token: account.Token.Value, Insecure: account.Insecure, Warn: warn})
}

func (b *Backend) warn(message string) {
	if b.Warn != nil {
		b.Warn(message)
	}
}

// isFiles reports whether the user, and no backend, has said what belongs together.
func (b *Backend) isFiles() bool { return b.Location() == FilesLocation }

// Location identifies the backend. It holds no credential.
func (b *Backend) Location() string { return b.source.Location() }

// Close releases the backend's connections.
func (b *Backend) Close() error { return b.source.Close() }

// Stacks lists the backend's stacks by name.
func (b *Backend) Stacks(ctx context.Context) ([]StackName, error) { return b.source.Stacks(ctx) }
