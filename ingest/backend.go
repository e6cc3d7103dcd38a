// Package ingest copies the history of Pulumi stacks into an index.
//
// It only ever reads a backend. A second ingest fetches what is new and what was missing, and
// nothing leaves the index because the backend has lost it.
package ingest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stackhist/hist/ingest/internal/diy"
	"github.com/stackhist/hist/ingest/internal/source"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/suggest"
)

// StackName names a stack within a backend.
type StackName = state.StackName

// Backend is a place where histories live.
type Backend struct {
	source source.Source
	// oneLineage is set where the user has said what belongs together.
	oneLineage bool
}

// Open connects to a backend, given as in `pulumi login`.
func Open(ctx context.Context, url string) (*Backend, error) {
	src, err := diy.Open(ctx, url)
	if err != nil {
		return nil, err
	}
	return &Backend{source: src}, nil
}

// Location identifies the backend. It holds no credential.
func (b *Backend) Location() string { return b.source.Location() }

// Close releases the backend's connections.
func (b *Backend) Close() error { return b.source.Close() }

// Stacks lists the backend's stacks by name.
func (b *Backend) Stacks(ctx context.Context) ([]StackName, error) { return b.source.Stacks(ctx) }

// Find returns the one stack that text names: as stack, project/stack, org/stack or
// org/project/stack, or as "" if there is only one. Of several, one in project is preferred.
func (b *Backend) Find(ctx context.Context, text, project string) (StackName, error) {
	all, err := b.Stacks(ctx)
	if err != nil {
		return StackName{}, err
	}
	where := func(names []StackName, keep func(StackName) bool) []StackName {
		return slices.DeleteFunc(slices.Clone(names), func(name StackName) bool { return !keep(name) })
	}
	parts := strings.Split(text, "/")
	asked := StackName{Stack: parts[len(parts)-1]}
	fits := where(all, func(name StackName) bool { return text == "" || name.Matches(text) })
	if len(fits) == 0 { // the legacy layout does not show the project
		fits = where(all, func(name StackName) bool { return name == asked })
	}
	if local := where(fits, func(name StackName) bool { return name.Project == project }); len(local) > 0 && project != "" {
		fits = local
	}
	switch {
	case len(fits) == 1:
		return fits[0], nil
	case len(fits) > 1:
		return StackName{}, fmt.Errorf("%d stacks in %s fit: %s\nname one, or give --all-stacks",
			len(fits), b.Location(), strings.Join(suggest.Nearest(text, names(fits), 10), ", "))
	case text == "":
		return StackName{}, fmt.Errorf("%s holds no stack", b.Location())
	}

	// A removed stack is not listed, but may have left its backups.
	if len(parts) > 1 {
		project = parts[len(parts)-2]
	}
	for _, asked.Project = range slices.Compact([]string{project, ""}) {
		if _, err := b.source.List(ctx, asked); err == nil {
			return asked, nil
		} else if errors.Is(err, context.Canceled) {
			return asked, err
		}
	}
	if len(all) == 0 {
		return StackName{}, fmt.Errorf("no stack %q in %s, which holds none", text, b.Location())
	}
	return StackName{}, fmt.Errorf("no stack %q in %s\nthe nearest: %s", text, b.Location(), strings.Join(suggest.Nearest(text, names(all), 5), ", "))
}

func names(stacks []StackName) []string {
	list := make([]string, len(stacks))
	for i, name := range stacks {
		list[i] = name.String()
	}
	return list
}
