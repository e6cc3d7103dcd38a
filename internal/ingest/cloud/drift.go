package cloud

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/stackhist/hist/internal/engine"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/work"
)

// driftRun is a refresh that was only previewed, mostly on a schedule. It makes no version.
type driftRun struct {
	ID, Created   string
	DriftDetected bool
	DetectUpdate  struct{ UpdateID, Status string }
}

// time is zero if the API, which states no format, used an unknown one.
func (r driftRun) time() time.Time {
	for _, layout := range []string{time.RFC3339, time.DateTime} {
		if t, err := time.Parse(layout, r.Created); err == nil {
			return t
		}
	}
	return time.Time{}
}

// Previews returns, by id, those of a stack's recent drift runs that are not known.
func (s *Source) Previews(ctx context.Context, stack state.StackName, known func(id string) bool) (map[string]state.Preview, error) {
	runs, err := s.driftRuns(ctx, stack)
	if hasStatus(err, http.StatusNotFound, http.StatusForbidden, http.StatusPaymentRequired) {
		return nil, nil // not every edition detects drift
	} else if err != nil {
		return nil, err
	}
	runs = lists.Where(runs, func(r driftRun) bool { return r.DetectUpdate.Status == state.Succeeded && !r.time().IsZero() })
	slices.SortFunc(runs, func(a, b driftRun) int { return b.time().Compare(a.time()) })
	runs = lists.Where(lists.Head(runs, recentUpdates), func(r driftRun) bool { return !known(r.ID) })

	previews, failures := make([]state.Preview, len(runs)), make([]error, len(runs))
	group, _ := work.NewGroup(ctx, parallelism/2)
	for i, run := range runs {
		group.Go(func() error {
			previews[i], failures[i] = s.preview(ctx, stack, run)
			return failures[i]
		})
	}
	err = group.Wait()
	found := map[string]state.Preview{}
	for i, run := range runs {
		if failures[i] == nil {
			found[run.ID] = previews[i]
		}
	}
	return found, err
}

// driftRuns returns a page or two with the newest runs. The API does not say at which end those are.
func (s *Source) driftRuns(ctx context.Context, stack state.StackName) ([]driftRun, error) {
	read := func(number int) (runs []driftRun, total int, err error) {
		var page struct {
			DriftRuns []driftRun
			Total     int
		}
		err = s.get(ctx, fmt.Sprintf("%s/drift/runs?page=%d&pageSize=%d", stackPath(stack), number, pageSize), &page)
		return page.DriftRuns, page.Total, err
	}
	runs, total, err := read(1)
	size := len(runs)
	if err != nil || size == 0 || total <= size || !runs[0].time().Before(runs[size-1].time()) {
		return runs, err
	}
	last := (total + size - 1) / size
	if last > 2 { // the last page may be short
		if runs, _, err = read(last - 1); err != nil {
			return nil, err
		}
	}
	newest, _, err := read(last)
	return append(runs, newest...), err
}

func (s *Source) preview(ctx context.Context, stack state.StackName, run driftRun) (state.Preview, error) {
	found := state.Preview{Time: run.time().Unix(), Kind: state.KindRefresh}
	id := url.PathEscape(run.DetectUpdate.UpdateID)
	if console := s.consoleURL(); console != "" {
		found.URL = console + escapeName(stack) + "/previews/" + id
	}
	if !run.DriftDetected {
		found.Events = state.Events{Whole: true, Read: true}
		return found, nil
	}
	digest := engine.Digest{Kind: state.KindRefresh, Result: state.Succeeded, Preview: true}
	events, err := s.readEvents(ctx, stackPath(stack)+"/preview/"+id, &digest)
	if events != nil {
		found.Events = *events
	}
	// Without its events the run is not whole, and so does not pass for a clean one.
	if hasStatus(err, http.StatusNotFound, http.StatusGone, http.StatusForbidden) {
		return found, nil
	}
	return found, err
}
