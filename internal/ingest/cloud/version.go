package cloud

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/stackhist/hist/internal/ingest/remote"
	"github.com/stackhist/hist/internal/ingest/source"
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
	return slices.Contains(unfinishedResults, v.result) || stack.isUpdating() && v.number == stack.Version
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
	if update.PullRequest == "" {
		update.PullRequest = v.pullRequest(ctx, update)
	}
	update.Events, _ = v.source.Events(ctx, v.stack, update, v.newest-v.number)
	return update, ctx.Err()
}

// pullRequest asks which one was merged to make a recent update. Pulumi Cloud knows that only of GitHub.
func (v *version) pullRequest(ctx context.Context, u *state.Update) string {
	if u.Kind != state.KindUpdate || v.newest-v.number >= recentUpdates || u.Environment["vcs.kind"] != "github.com" {
		return ""
	}
	var timeline struct {
		CollatedPullRequest struct {
			Number   int
			RepoSlug string
		}
	}
	err := v.source.get(ctx, fmt.Sprintf("%s/updates/%d/timeline", stackPath(v.stack), v.number), &timeline)
	merged := timeline.CollatedPullRequest
	switch {
	case err != nil || merged.Number == 0: // the version's link leads to it
		return ""
	case merged.RepoSlug == "":
		return strconv.Itoa(merged.Number)
	}
	return fmt.Sprintf("https://github.com/%s/pull/%d", merged.RepoSlug, merged.Number)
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
	case isServersFailure(err) && v.failsAlone(ctx):
		return v.skip(name, err)
	case err != nil:
		return fmt.Errorf("version %d of %s: %w", v.number, v.stack, err)
	case v.isHollow(buf.Bytes()[start:]):
		buf.Truncate(start)
		return fmt.Errorf("%s: the update saved no state: %w", name, source.ErrGone)
	}
	return nil
}

func isServersFailure(err error) bool {
	return hasStatus(err, http.StatusInternalServerError, http.StatusBadGateway, http.StatusGatewayTimeout) || errors.Is(err, remote.ErrStalled)
}

// failsAlone reports whether the server can give other states, so that this one's failure is no outage.
func (v *version) failsAlone(ctx context.Context) bool {
	if v.number == v.newest {
		_, err := v.source.stackInfo(ctx, v.stack)
		return err == nil
	}
	v.probe.Do(func() {
		v.exportsWork = v.source.fetch(ctx, stackPath(v.stack)+"/export", nil, new(bytes.Buffer)) == nil
	})
	return v.exportsWork
}

// skip makes a gap of a state that the server cannot give. Every ingest asks for the newest one
// again, since all answers rest on it, and for an older one only when the stack has moved on.
func (v *version) skip(name string, cause error) error {
	if v.number == v.newest {
		return &source.DamageError{Name: name, Cause: cause}
	}
	v.source.warn(fmt.Sprintf("version %d of %s is left out until after the next update: %s", v.number, v.stack, cause))
	return fmt.Errorf("%s: %w", name, source.ErrGone)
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
