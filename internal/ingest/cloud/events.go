package cloud

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/stackhist/hist/internal/engine"
	"github.com/stackhist/hist/internal/state"
)

const (
	maxEventPages = 10_000
	// recentUpdates is how many of a stack's newest updates are worth every request. A log has
	// pages of events for the resources that did not change.
	recentUpdates = 20
)

// needsEvents reports whether the engine's log can show something that the states cannot. The paths
// of a plain update matter only to a flap, which recent ones show.
func needsEvents(u *state.Update, recent bool) bool {
	if u.Result == state.Failed || u.Counts["replace"] > 0 || u.Counts["create-replacement"] > 0 {
		return true
	}
	return u.Kind != state.KindRefresh && (u.Flag("refresh") || recent && u.Counts["update"] > 0)
}

// Events asks for the log of an update, if that is worth it. It warns of a log that is not there.
func (s *Source) Events(ctx context.Context, stack state.StackName, u *state.Update, later int) (events *state.Events, final bool) {
	var original struct{ UpdateID string }
	if json.Unmarshal(u.Original, &original) != nil || original.UpdateID == "" || !needsEvents(u, later < recentUpdates) {
		return nil, true
	}
	digest := engine.Digest{Kind: u.Kind, Result: u.Result}
	events, err := s.readEvents(ctx, stackPath(stack)+"/update/"+url.PathEscape(original.UpdateID), &digest)
	switch {
	case err == nil:
		return events, true
	case ctx.Err() != nil:
		return nil, false
	case hasStatus(err, http.StatusForbidden):
		s.warn(fmt.Sprintf("the token may not read the engine events of %s; causes are inferred from its states", stack))
		return nil, true
	case hasStatus(err, http.StatusNotFound, http.StatusGone):
		s.warn(fmt.Sprintf("the backend no longer has some engine events of %s; causes are inferred from its states", stack))
		return nil, true
	}
	s.warn(fmt.Sprintf("some engine events of %s could not be read; the next ingest asks for them again", stack))
	return nil, false
}

// readEvents digests the log of the update or preview at path. It returns nil for one that has no
// events, which is no clean one. Part of a log is not used.
func (s *Source) readEvents(ctx context.Context, path string, digest *engine.Digest) (*state.Events, error) {
	digest.Secrets = s.sentSecrets()
	token := ""
	for range maxEventPages {
		var page struct {
			Events            []engine.Event
			ContinuationToken string
		}
		if err := s.get(ctx, continued(path+"/events", token), &page); err != nil {
			return nil, err
		}
		for _, e := range page.Events {
			digest.Add(e)
		}
		switch {
		case page.ContinuationToken != "" && page.ContinuationToken != token:
			token = page.ContinuationToken
		case digest.Empty():
			return nil, nil
		default:
			return new(digest.Run().Events), nil
		}
	}
	return nil, errors.New("the events do not end")
}
