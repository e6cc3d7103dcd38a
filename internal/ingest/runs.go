package ingest

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stackhist/hist/internal/checkpoint"
	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/ingest/runs"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
)

// Recorded runs and event logs are read before the versions, so that each new version is derived
// once, and are given to them after.

// runFolders opens each place for recorded runs once, for all the stacks of a backend.
type runFolders struct {
	mu         sync.Mutex
	byLocation map[string]*runs.Folder
}

func (f *runFolders) open(ctx context.Context, location string) (*runs.Folder, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if folder := f.byLocation[location]; folder != nil {
		return folder, nil
	}
	folder, err := runs.Open(ctx, location)
	if f.byLocation == nil {
		f.byLocation = map[string]*runs.Folder{}
	}
	f.byLocation[location] = folder
	return folder, err
}

// candidate is a run that the index may lack.
type candidate struct {
	runs.File
	// given is set for one of Options.Events, and fresh for one that the index has not seen like this.
	given, fresh bool
}

// readRuns returns the runs that are new in the folders, and those that were given.
func (r *run) readRuns(ctx context.Context) (map[string]candidate, error) {
	known, err := r.writer.Runs()
	if err != nil {
		return nil, err
	}
	found := map[string]candidate{}
	for _, location := range r.runLocations() {
		for _, file := range r.readFolder(ctx, location, known) {
			if earlier, twice := found[file.ID]; !twice || file.Exited > earlier.Exited {
				found[file.ID] = candidate{File: file, fresh: true}
			}
		}
	}
	if r.Events != nil {
		for _, file := range r.Events.files {
			file.Tag = cmp.Or(found[file.ID].Tag, known[file.ID].Tag)
			found[file.ID] = candidate{File: file, given: true, fresh: true}
		}
	}
	waits := func(run index.Run) bool { return run.Log != nil }
	if len(found) > 0 || slices.ContainsFunc(slices.Collect(maps.Values(known)), waits) {
		r.writer.ExpectEvents()
	}
	return found, ctx.Err()
}

func (r *run) runLocations() (locations []string) {
	if _, err := os.Stat(ownRuns(r.dir)); err == nil {
		locations = append(locations, ownRuns(r.dir))
	}
	if shared := os.Getenv(runsVariable); shared != "" {
		locations = append(locations, shared)
	}
	return locations
}

// readFolder only warns of what it cannot read, since the history is worth having without it.
func (r *run) readFolder(ctx context.Context, location string, known map[string]index.Run) []runs.File {
	var since time.Time
	if left := len(r.listing.Entries) - r.Last; r.Last > 0 && left > 0 {
		since = r.listing.Entries[left-1].Time
	}
	isKnown := func(id, tag string) bool {
		run, seen := known[id]
		return seen && (run.Tag == tag || run.Tag == finalTag) && (run.Log != nil || !run.Detached)
	}
	folder, err := r.runFolders.open(ctx, location)
	var found []runs.File
	var damaged []error
	if err == nil {
		found, damaged, err = folder.Read(ctx, r.nameInRuns(ctx), since, isKnown)
	}
	if err != nil && ctx.Err() == nil {
		r.warn("recorded runs were not read: %s", errs.Text(err))
	}
	for _, damage := range damaged {
		r.warn("skipped %s", damage)
	}
	return found
}

// finalTag stands for every copy of a run whose command had ended, since that is not written again.
const finalTag = "final"

// nameInRuns is the stack's name as URNs have it. The legacy layout shows the project only there.
func (r *run) nameInRuns(ctx context.Context) StackName {
	name := StackName{Project: cmp.Or(r.name.Project, r.writer.Stack().Name.Project), Stack: r.name.Stack}
	if name.Project == "" && r.listing.Live != nil {
		if live, _ := fetchState(ctx, *r.listing.Live, new(checkpoint.Scanner)); live != nil { // fetchLive tells of a failure
			name.Project = live.Stack().Project
		}
	}
	return name
}

// placeRuns gives each run to its version, or keeps it as a preview. One that fits nothing is kept
// too, since its version may yet come.
func (r *run) placeRuns(ctx context.Context, found map[string]candidate) error {
	known, err := r.writer.Runs()
	if err != nil {
		return err
	}
	for id, run := range known {
		if _, renewed := found[id]; !renewed && run.Log != nil && (run.Detached || r.result.Added > 0) {
			found[id] = candidate{File: runs.File{ID: id, Tag: run.Tag, Run: *run.Log}}
		}
	}
	candidates := slices.SortedFunc(maps.Values(found), func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), strings.Compare(a.ID, b.ID))
	})
	// All are matched before any is stored, since a read after a write costs a commit.
	m := &runs.Matcher{Writer: r.writer, OwnClock: r.can.OrdersByClock}
	fits := make([][]*runs.Version, len(candidates))
	for i, c := range candidates {
		if r.isOwn(c) || len(c.Providers) > 0 { // the providers know a stack under an earlier name
			if fits[i], err = m.Fits(&c.Run); err != nil {
				return err
			}
		}
	}
	var unplaced []string
	for i, c := range candidates {
		if !r.isOwn(c) && len(fits[i]) == 0 {
			continue
		}
		if c.given {
			r.Events.claim(c.ID)
		}
		if len(fits[i]) == 1 {
			err = r.maskErrorsAt(ctx, &c.Events, fits[i][0].Entry, c.Preview)
		} else {
			err = r.maskUnplaced(&c.Events)
		}
		if err != nil {
			return err
		}
		if err := r.placeRun(m, c, fits[i], known); err != nil {
			return err
		}
		if len(fits[i]) != 1 && (c.given || c.fresh && !r.mayBeRunning(c)) {
			unplaced = append(unplaced, whyUnplaced(c, fits[i]))
		}
	}
	r.warnOfUnplaced(unplaced)
	return nil
}

// isOwn reports whether a run has this stack's name.
func (r *run) isOwn(c candidate) bool {
	if !c.given {
		return true
	}
	if c.Stack.Stack == "" {
		return r.Events.OfOneStack
	}
	return c.Stack.Agrees(r.writer.Stack().Name)
}

func (r *run) mayBeRunning(c candidate) bool {
	return c.Launched != 0 && c.Exited == 0 && r.listing.Locked
}

func (r *run) placeRun(m *runs.Matcher, c candidate, fits []*runs.Version, known map[string]index.Run) error {
	stored := index.Run{ID: c.ID, Tag: c.Tag, Log: &c.Run}
	if c.Exited != 0 || c.Launched == 0 {
		stored.Tag = finalTag
	}
	switch {
	case len(fits) != 1:
	case c.Preview:
		stored.Log = nil
		preview := &state.Preview{Time: c.Start, Launched: c.Launched, Kind: c.Kind, Environment: c.Environment, Events: c.Events}
		if known[c.ID].Preview != nil {
			return nil
		}
		if !isCopy(preview, known) {
			stored.Preview = preview
			r.result.Runs++
		}
	default:
		v := fits[0]
		changed, err := m.Annotate(v, c.Events)
		if err != nil {
			return err
		}
		if changed {
			r.result.Runs++
		}
		stored.Entry = v.Key
		if v.Described {
			stored.Log = nil
		}
	}
	known[c.ID] = stored
	return r.writer.PutRun(stored)
}

// isCopy reports whether a preview is known already, as when a command was recorded and its own log
// is given too. Only a recorded one has an environment.
func isCopy(preview *state.Preview, known map[string]index.Run) bool {
	plan := func(p *state.Preview) string {
		text, _ := json.Marshal(state.Events{Steps: p.Events.Steps, Refreshed: p.Events.Refreshed}) // it was decoded from JSON
		return string(text)
	}
	for _, run := range known {
		other := run.Preview
		if other != nil && other.Time == preview.Time && (other.Environment == nil || preview.Environment == nil) && plan(other) == plan(preview) {
			return true
		}
	}
	return false
}

func whyUnplaced(c candidate, fits []*runs.Version) string {
	what := c.Name + ", a run of " + words.Time(c.Start) + ","
	switch {
	case c.Preview:
		return what + " previews a state that the index does not have"
	case len(fits) == 0:
		return what + " fits no version"
	}
	var labels []string
	for _, v := range slices.Backward(fits) {
		labels = append(labels, v.Label)
	}
	return what + " fits " + listVersions(labels) + " alike"
}

func (r *run) warnOfUnplaced(reasons []string) {
	const most = 5
	for _, reason := range reasons[:min(len(reasons), most)] {
		r.warn("%s, and was attached to none", reason)
	}
	if len(reasons) > most {
		r.warn("%s could not be attached either", words.Count(len(reasons)-most, "more run"))
	}
}
