// Package ingest copies the history of Pulumi stacks into an index.
//
// It only ever reads a backend. A second ingest fetches what is new and what was missing, and
// nothing leaves the index because the backend has lost it.
package ingest

import (
	"context"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/ingest/source"
	"github.com/stackhist/hist/internal/ingest/workspace"
)

// StackName names a stack within a backend.
type StackName = index.StackName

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
	// url is as the user wrote it, so it may hold a password.
	url string
	// here is the folder whose selected stack counts, if any does.
	here *workspace.Workspace

	runFolders runFolders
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
	open := Open
	if chosen == workspace.Default { // the credential helper may choose
		helper, err := workspace.AskHelper(ctx, "")
		if err != nil {
			return nil, err
		}
		if helper != nil && helper.BackendURL != "" {
			chosen, url = workspace.Setting{Value: helper.BackendURL, From: "Pulumi's credential helper"}, helper.BackendURL
			open = func(ctx context.Context, url string) (*Backend, error) { return openWith(ctx, url, helper) }
		}
	}
	b, err := open(ctx, url)
	switch {
	case err != nil && nobodyChose(chosen):
		return nil, errNoBackend
	case err != nil && chosen.From != "" && ctx.Err() == nil:
		return nil, errs.Errorf("%w", err).Hint("the backend is from %s; --backend names another", chosen.From)
	case err != nil:
		return nil, err
	}
	b.From, b.url, b.here = chosen.From, chosen.Value, here
	return b, nil
}

var errNoBackend = errs.Errorf("no backend: Pulumi is not logged in, and PULUMI_BACKEND_URL is not set").
	Hint("run `pulumi login`, or give --backend URL; for saved exports, use `hist ingest --from FILE`")

func (b *Backend) warn(message string) {
	if b.Warn != nil {
		b.Warn(message)
	}
}

// Location identifies the backend. It holds no credential.
func (b *Backend) Location() string { return b.source.Location() }

// Close releases the backend's connections.
func (b *Backend) Close() error { return b.source.Close() }

// Stacks lists the backend's stacks by name.
func (b *Backend) Stacks(ctx context.Context) ([]StackName, error) { return b.source.Stacks(ctx) }
