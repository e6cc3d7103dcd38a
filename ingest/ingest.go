package ingest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/ingest/internal/source"
	"github.com/stackhist/hist/internal/checkpoint"
	"github.com/stackhist/hist/internal/state"
)

// Options adjust an ingest. The zero value takes the whole history.
type Options struct {
	// Last, if positive, limits the fetching to that many of the newest versions. The others keep
	// their numbers, and a later ingest fills them in.
	Last int
	// Progress, if set, is called as versions arrive.
	Progress func(done, total int)
}

// Result says what an ingest did.
type Result struct {
	Stack index.Stack
	// Added counts the states that are new to the index, mended ones included.
	Added int
	// Unrecorded is the label of the live checkpoint, if it was added as a version of its own.
	Unrecorded string
	// Damage lists the files that were found unusable for the first time.
	Damage []Damage
	// Warnings are about what is missing; Notes are other things worth telling.
	Warnings, Notes []string
}

// Damage is a file that was skipped.
type Damage struct {
	Version string `json:"version"`
	Problem string `json:"problem"`
}

// run is one ingest of one stack.
type run struct {
	*Backend
	Options
	dir     index.Dir
	name    StackName
	listing *source.Listing
	writer  *index.Writer
	result  Result
	// predecessorKey is the last key of an earlier stack of this name, whose backups outlive it.
	predecessorKey string

	scanner checkpoint.Scanner
	seeded  bool
	// scanned is the last state that was stored, and scannedKey its entry.
	scanned    *state.Snapshot
	scannedKey string
}

// Ingest brings one stack's index up to date. After an error the index keeps what was fetched,
// and the next ingest goes on from there.
func (b *Backend) Ingest(ctx context.Context, dir index.Dir, name StackName, options Options) (*Result, error) {
	release, err := dir.Claim(ctx, b.Location(), name)
	if err != nil {
		return nil, err
	}
	defer release()
	r := &run{Backend: b, Options: options, dir: dir, name: name}
	if r.listing, err = b.source.List(ctx, name); err != nil {
		return nil, err
	}
	if err := r.openLineage(ctx); err != nil {
		return nil, err
	}
	err = r.update(ctx)
	if finishing := r.writer.Finish(ctx); err == nil {
		err = finishing
	}
	r.result.Stack = r.writer.Stack()
	if err := errors.Join(err, r.writer.Close()); err != nil {
		return nil, err
	}
	return &r.result, nil
}

// maxRounds bounds how often a stack is listed again because it moved on while it was read.
const maxRounds = 3

func (r *run) update(ctx context.Context) error {
	for round := 1; ; round++ {
		if err := r.fetchEntries(ctx); err != nil {
			return err
		}
		settled, err := r.fetchLive(ctx, round == maxRounds)
		if err != nil {
			return err
		}
		if settled {
			break
		}
	}
	r.result.Notes = append(r.result.Notes, r.listing.Notes...)
	r.warnOfGaps()
	r.writer.Relabel(func(stack *index.Stack) { stack.IngestedAt = time.Now().UTC() })
	return nil
}

// put stores a version, and keeps a legacy stack's project that of the newest URNs.
func (r *run) put(e index.Entry, update *state.Update, snapshot *state.Snapshot) error {
	entries := r.writer.Entries()
	if snapshot != nil {
		r.scanned, r.scannedKey = snapshot, e.Key
		if project := snapshot.Stack().Project; project != "" && r.name.Project == "" {
			newest := len(entries) == 0 || entries[len(entries)-1].Key <= e.Key
			r.writer.Relabel(func(stack *index.Stack) {
				if newest || stack.Name.Project == "" {
					stack.Name.Project = project
				}
			})
		}
	}
	return r.writer.Put(e, update, snapshot)
}

// lastState returns the newest state among entries, or nil.
func (r *run) lastState(entries []index.Entry) (*state.Snapshot, error) {
	for _, e := range slices.Backward(entries) {
		if e.Gap != "" {
			continue
		}
		if r.scanned != nil && e.Key == r.scannedKey {
			return r.scanned, nil
		}
		_, snapshot, err := r.writer.Load(e)
		return snapshot, err
	}
	return nil, nil
}

// seed lets the first checkpoint of this run share the resources that the index has already.
func (r *run) seed() error {
	if r.seeded {
		return nil
	}
	r.seeded = true
	last, err := r.lastState(r.writer.Entries())
	if last != nil {
		r.scanner.Seed(last)
	}
	return err
}

func (r *run) warnOfGaps() {
	var pruned, unfetched, undescribed []string
	for _, e := range r.writer.Entries() {
		switch {
		case e.Flaw != "":
			if !slices.ContainsFunc(r.result.Damage, func(d Damage) bool { return d.Version == e.Label }) {
				r.warn("version %s is still damaged: %s", e.Label, e.Flaw)
			}
		case e.Gap == index.Pruned:
			pruned = append(pruned, e.Label)
		case e.Gap == index.NotFetched:
			unfetched = append(unfetched, e.Label)
		case !e.Described && !e.Backup && !isLiveKey(e.Key) && !r.oneLineage:
			undescribed = append(undescribed, e.Label)
		}
	}
	if len(pruned) > 0 {
		r.warn("the backend has no checkpoint for %s", listVersions(pruned))
	}
	if len(undescribed) > 0 {
		r.warn("the backend has no history file for %s, so kind, author and commit are unknown there", listVersions(undescribed))
	}
	if len(unfetched) > 0 {
		r.warn("--last left out %s; an ingest without it fills in the rest", listVersions(unfetched))
	}
}

func (r *run) warn(format string, args ...any) {
	r.result.Warnings = append(r.result.Warnings, fmt.Sprintf(format, args...))
}

func (r *run) note(format string, args ...any) {
	r.result.Notes = append(r.result.Notes, fmt.Sprintf(format, args...))
}

func listVersions(labels []string) string {
	switch n := len(labels); {
	case n == 1:
		return "version " + labels[0]
	case n <= 5:
		text := "versions " + labels[0]
		for _, label := range labels[1 : n-1] {
			text += ", " + label
		}
		return text + " and " + labels[n-1]
	default:
		return fmt.Sprintf("%d versions from %s to %s", n, labels[0], labels[n-1])
	}
}
