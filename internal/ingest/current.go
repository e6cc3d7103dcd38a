package ingest

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/ingest/files"
	"github.com/stackhist/hist/internal/ingest/source"
	"github.com/stackhist/hist/internal/work"
)

// LiveState is a stack's state as the backend has it now.
type LiveState struct {
	// JSON is an export or a checkpoint as it was stored, but in UTF-8 and not compressed. It is not validated.
	JSON []byte
	// Name says where it was read, for messages.
	Name string
	// Locked is set while an operation is running, or a killed one has left its lock.
	Locked bool
}

// ErrNoLiveState means that the backend knows of a stack, and lacks its present state.
var ErrNoLiveState = errors.New("there is no live state")

// Live reads a stack's state from the backend, past the index.
func (b *Backend) Live(ctx context.Context, name StackName) (*LiveState, error) {
	if exporter, ok := b.source.(source.Exporter); ok {
		text, locked, err := exporter.Export(ctx, name)
		if errors.Is(err, source.ErrGone) {
			return nil, fmt.Errorf("%w: %w", ErrNoLiveState, err)
		} else if err != nil {
			return nil, err
		}
		return &LiveState{JSON: text, Name: name.String() + " in " + b.Location(), Locked: locked}, nil
	}
	const remedy = "save one with `pulumi stack export --file FILE`, and give that with --state"
	for range maxRounds {
		listing, err := b.source.List(ctx, name)
		if err != nil {
			return nil, err
		}
		if listing.Live == nil {
			return nil, errs.Errorf("%w of %s in %s", ErrNoLiveState, name, b.Location()).Hint("%s", remedy)
		}
		var stored bytes.Buffer
		if err := listing.Live.State(ctx, &stored); errors.Is(err, source.ErrGone) {
			continue
		} else if err != nil {
			return nil, err
		}
		text, err := source.Unpack(stored.Bytes(), new(bytes.Buffer))
		if err != nil {
			return nil, errs.Errorf("cannot read %s: %w", listing.Live.Name, err).Hint("%s", remedy)
		}
		return &LiveState{JSON: text, Name: listing.Live.Name, Locked: listing.Locked}, nil
	}
	return nil, errs.Errorf("the state of %s keeps changing", name).Hint("try again when the running update has ended")
}

// ReadExport returns the JSON of the export or checkpoint in a file, a pipe, or "-" for standard
// input. It may be compressed, UTF-16, or among lines that the shell captured with it.
func ReadExport(ctx context.Context, path string) ([]byte, error) {
	return work.UnlessCancelled(ctx, func() ([]byte, error) { return files.ReadOne(path) })
}
