// Package ingest copies the history of Pulumi stacks into an index.
//
// It only ever reads a backend. A second ingest fetches what is new and what was missing, and
// nothing leaves the index because the backend has lost it.
package ingest

import (
	"context"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/ingest"
)

// StackName names a stack within a backend, by its fields Org, Project and Stack.
type StackName = ingest.StackName

// Backend is a place where histories live.
type Backend struct{ opened *ingest.Backend }

func wrap(opened *ingest.Backend, err error) (*Backend, error) {
	if err != nil {
		return nil, err
	}
	return &Backend{opened}, nil
}

// Open connects to a backend, given as in `pulumi login`. It uses the credentials that Pulumi would.
func Open(ctx context.Context, url string) (*Backend, error) { return wrap(ingest.Open(ctx, url)) }

// Discover connects to the backend that Pulumi would use in the folder dir, or to url if that is not empty.
func Discover(ctx context.Context, dir, url string) (*Backend, error) {
	return wrap(ingest.Discover(ctx, dir, url))
}

// OpenFiles reads files and folders of exports or checkpoints; "-" is standard input. They are
// grouped by the project and stack in their URNs, unless oneStack names the stack of them all.
func OpenFiles(ctx context.Context, paths []string, oneStack string) (*Backend, error) {
	return wrap(ingest.OpenFiles(ctx, paths, oneStack))
}

// Close releases the backend's connections.
func (b *Backend) Close() error { return b.opened.Close() }

// Find returns the one stack that text names: as stack, project/stack, org/stack or
// org/project/stack, or as "" if there is only one. Of several, one in project is preferred.
func (b *Backend) Find(ctx context.Context, text, project string) (StackName, error) {
	return b.opened.Find(ctx, text, project)
}

// Options adjust an ingest. The zero value takes the whole history.
type Options struct {
	// Last, if positive, limits the fetching to that many of the newest versions.
	Last int
	// Decrypt records which secrets are equal, with the keys that Pulumi would use. No plaintext is stored.
	Decrypt bool
	// Writes adds the state edits and killed runs that a self-managed backend has kept, as versions.
	Writes bool
}

// Result says what an ingest did.
type Result struct {
	Stack index.Stack
	// Added counts the states that are new to the index.
	Added int
	// Warnings say what was damaged or missing.
	Warnings []string
}

// Ingest brings one stack's index up to date. After an error the index keeps what was fetched,
// and the next ingest goes on from there; the result then says how far it came, or is nil.
func (b *Backend) Ingest(ctx context.Context, dir index.Dir, name StackName, options Options) (*Result, error) {
	done, err := b.opened.Ingest(ctx, dir, name, ingest.Options{Last: options.Last, Decrypt: options.Decrypt, Writes: options.Writes})
	if done == nil {
		return nil, err
	}
	result := &Result{Stack: done.Stack, Added: done.Added, Warnings: done.Warnings}
	for _, damage := range done.Damage {
		result.Warnings = append(result.Warnings, damage.Problem)
	}
	return result, err
}
