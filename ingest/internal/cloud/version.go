package cloud

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/stackhist/hist/ingest/internal/source"
	"github.com/stackhist/hist/internal/state"
)

// version is one listed update, with its record compressed until it is asked for.
type version struct {
	*history
	number    int
	id        string
	result    string
	ended     time.Time
	resources int
	destroyed bool // a destroy that succeeded
	deleted   bool // it counts at least one deletion
	packed    []byte
}

var unfinishedResults = []string{"", "not-started", "in-progress", "requested", "accepted", "running"}

func (v *version) unfinished(stack stackInfo) bool {
	if v.result == state.Succeeded || v.result == state.Failed {
		return false
	}
	return slices.Contains(unfinishedResults, v.result) || stack.CurrentOperation != nil && v.number == stack.Version
}

func (v *version) update(ctx context.Context) (*state.Update, error) {
	unpacker, err := zstd.NewReader(nil, zstd.WithDecoderDictRaw(1, v.sample), zstd.WithDecoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	defer unpacker.Close()
	raw, err := unpacker.DecodeAll(v.packed, nil)
	if err != nil {
		return nil, err
	}
	update, err := convert(raw)
	if err != nil {
		return nil, &source.DamageError{Name: fmt.Sprintf("update %d of %s", v.number, v.stack), Cause: err}
	}
	if console := v.source.consoleURL(); console != "" {
		update.URL = fmt.Sprintf("%s%s/updates/%d", console, escapeName(v.stack), v.number)
	}
	if v.id == "" || !needsEvents(update) {
		return update, nil
	}
	update.Events, err = v.events(ctx, update)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case hasStatus(err, http.StatusForbidden):
		v.source.warn(fmt.Sprintf("the token may not read the engine events of %s; causes are inferred from its states", v.stack))
	case err != nil:
		v.source.warn(fmt.Sprintf("some engine events of %s are not available; causes are inferred from its states", v.stack))
	}
	return update, nil
}

func (v *version) exportPath() string {
	return fmt.Sprintf("%s/export/%d", stackPath(v.stack), v.number)
}

func (v *version) export(ctx context.Context, buf *bytes.Buffer) error {
	name, start := v.source.Location()+v.exportPath(), buf.Len()
	err := v.source.fetch(ctx, v.exportPath(), nil, buf)
	switch {
	case hasStatus(err, http.StatusNotFound, http.StatusGone):
		return fmt.Errorf("%s: %w", name, source.ErrGone)
	case errors.Is(err, source.ErrTooLarge):
		return &source.DamageError{Name: name, Cause: err}
	case err != nil:
		return fmt.Errorf("version %d of %s: %w", v.number, v.stack, err)
	case v.isHollow(buf.Bytes()[start:]):
		buf.Truncate(start)
		return fmt.Errorf("%s: the update saved no state: %w", name, source.ErrGone)
	}
	return nil
}

// isHollow reports whether an export has no resources although nothing shows that the stack had
// none. An update that wrote no checkpoint may export that, and it would read as deleting everything.
func (v *version) isHollow(export []byte) bool {
	const largestEmptyExport = 16 << 10
	var parsed struct {
		Deployment struct {
			Manifest  struct{ Time time.Time }
			Resources []struct{}
		}
	}
	if len(export) > largestEmptyExport || json.Unmarshal(export, &parsed) != nil || len(parsed.Deployment.Resources) > 0 {
		return false
	}
	written := !parsed.Deployment.Manifest.Time.IsZero()
	emptied := v.destroyed || written && (v.result == state.Succeeded || v.deleted)
	return v.resources > 0 || v.number > 1 && !emptied
}
