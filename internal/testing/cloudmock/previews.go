package cloudmock

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"
)

// DriftRun is a refresh that was only previewed.
type DriftRun struct {
	Time int64
	// Status defaults to "succeeded".
	Status   string
	Detected bool
	Events   []json.RawMessage
}

// AddDriftRun appends a drift run.
func (s *Stack) AddDriftRun(run DriftRun) {
	s.server.mu.Lock()
	defer s.server.mu.Unlock()
	s.drift = append(s.drift, run)
}

// SetPreviewing shows a preview of a kind as the stack's current operation. "" ends it.
func (s *Stack) SetPreviewing(kind string) {
	s.server.mu.Lock()
	defer s.server.mu.Unlock()
	s.previewing = kind
}

func previewID(index int) string { return fmt.Sprintf("preview-%d", index+1) }

func (s *Stack) listDriftRuns(r *http.Request) response {
	runs := []object{}
	for i, run := range s.drift {
		created, status := time.Unix(run.Time, 0).UTC().Format(time.RFC3339), cmp.Or(run.Status, "succeeded")
		runs = append(runs, object{
			"id": fmt.Sprintf("drift-%d", i+1), "created": created, "status": status, "driftDetected": run.Detected,
			"detectUpdate": object{"updateId": previewID(i), "modified": created, "status": status},
		})
	}
	if !s.server.settings.OldestFirst {
		slices.Reverse(runs)
	}
	size := cmp.Or(number(r, "pageSize"), 10)
	size = min(size, cmp.Or(s.server.settings.PageLimit, size))
	start := min((max(number(r, "page"), 1)-1)*size, len(runs))
	return object{"driftRuns": runs[start:min(start+size, len(runs))], "itemsPerPage": size, "total": len(runs)}
}

func (s *Stack) listPreviewEvents(r *http.Request) response {
	for i, run := range s.drift {
		if previewID(i) == r.PathValue("id") {
			page, next := continuePage(run.Events, r, s.server.settings.PageLimit)
			return object{"events": page, "continuationToken": next}
		}
	}
	return notFound
}
