package ingest

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/stackhist/hist/internal/checkpoint"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/ingest/keys"
	"github.com/stackhist/hist/internal/ingest/source"
	"github.com/stackhist/hist/internal/state"
)

// Options adjust an ingest. The zero value takes the whole history.
type Options struct {
	// Last, if positive, limits the fetching to that many of the newest versions. The others keep
	// their numbers, and a later ingest fills them in.
	Last int
	// Decrypt records which secrets are equal, with the keys that Pulumi would use. No plaintext is stored.
	Decrypt bool
	// Events, if set, are matched to the versions. Recorded runs in HIST_RUNS, and in "runs" in the
	// index folder, always are.
	Events *EventLogs
	// Writes also reads the earlier writes of the live checkpoint that a self-managed backend has
	// kept, and adds the state edits and killed runs among them as versions.
	Writes bool
	// Progress, if set, is called as versions arrive.
	Progress func(done, total int)
}

// Result says what an ingest did.
type Result struct {
	Stack index.Stack
	// Added counts the states that are new to the index, mended ones included.
	Added int
	// Runs counts the previews that are new to the index, and the versions that got their events afterwards.
	Runs int
	// Decrypted counts the versions whose secrets were compared in this ingest.
	Decrypted int
	// Unrecorded is the label of the live checkpoint, if it was added as a version of its own.
	Unrecorded string
	// Damage lists the files that were found unusable for the first time.
	Damage []Damage
	// Foreign groups the damaged files, new or known, that share a cause. Each is also a warning.
	Foreign []Foreign
	// Warnings are about what is missing; Notes are other things worth telling.
	Warnings, Notes []string
}

// Damage is a file that was skipped.
type Damage struct {
	// Version is "live" for the live checkpoint, and empty for a file that belongs to no stack.
	Version string `json:"version"`
	Problem string `json:"problem"`
	// InForeign is set if [Result.Foreign] says all that there is to say of it.
	InForeign bool `json:"-"`
}

// run is one ingest of one stack.
type run struct {
	*Backend
	Options
	*catalog
	can     source.Abilities
	name    StackName
	listing *source.Listing
	writer  *index.Writer
	result  Result
	unread  unread
	written writesRead
	ring    *keys.Ring
	// predecessorKey is the last key of an earlier stack of this name, whose backups outlive it.
	predecessorKey string
	// knownLiveFlaw is set if the live checkpoint is as damaged as at the last ingest.
	knownLiveFlaw string
	// leftLiveOut is set if the live checkpoint could not be read for changing.
	leftLiveOut bool
	// late lists the new versions that go before one that was indexed.
	late []string
	// breaks lists the new versions at which another stack of this name seems to begin.
	breaks []string

	scanner checkpoint.Scanner
	seeded  bool
	// scanned is the last state that was stored, or else the first that was loaded, and scannedKey its entry.
	scanned    *state.Snapshot
	scannedKey string
}

// Ingest brings one stack's index up to date. After an error the index keeps what was fetched,
// and the next ingest goes on from there; the result then says how far it came, or is nil.
func (b *Backend) Ingest(ctx context.Context, dir index.Dir, name StackName, options Options) (*Result, error) {
	return b.ingest(ctx, &catalog{dir: dir}, name, options)
}

func (b *Backend) ingest(ctx context.Context, labels *catalog, name StackName, options Options) (*Result, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	listedAs := name
	if b.source.Abilities().NoBackend && name.Project == "" {
		var err error
		if name, err = labels.withProject(ctx, b.Location(), name); err != nil {
			return nil, err
		}
	}
	release, err := index.Claim(ctx, labels.dir, b.Location(), name)
	if err != nil {
		return nil, err
	}
	defer release()
	r := &run{Backend: b, Options: options, catalog: labels, can: b.source.Abilities(), name: name}
	indexed, err := labels.named(ctx, b.Location(), name)
	if err != nil {
		return nil, err
	}
	if r.listing, err = r.list(ctx, listedAs); err != nil {
		return nil, err
	}
	if err := r.openLineage(ctx, indexed); err != nil {
		return nil, err
	}
	err = r.withEvents(ctx, r.update)
	if finishing := r.writer.Finish(ctx); err == nil {
		err = finishing
	}
	result := r.result // a pointer into the run would keep its last state in memory
	result.Stack = r.writer.Stack()
	labels.ingested(result.Stack)
	return &result, errors.Join(err, r.writer.Close())
}

// list spares a source the listing of what the index has, if it can do without.
func (r *run) list(ctx context.Context, name StackName) (*source.Listing, error) {
	resumer, ok := r.source.(source.Resumer)
	if !ok {
		return r.source.List(ctx, name)
	}
	return resumer.ListBeyond(ctx, name, func(id string) (held source.Held, err error) {
		stack, found := r.withID(r.Location(), id)
		if !found {
			return held, nil
		}
		writer, err := index.Resume(ctx, r.dir, stack)
		if err != nil {
			return held, err
		}
		for i, e := range writer.Entries() {
			if e.Label != strconv.Itoa(i+1) || !e.Described || e.Gap != "" && e.Gap != index.Pruned {
				break
			}
			if held.Tried++; e.Gap == "" && held.Whole == i {
				held.Whole++
			}
		}
		return held, writer.Close()
	})
}

// maxRounds bounds how often a stack is listed again because it moved on while it was read.
const maxRounds = 3

func (r *run) update(ctx context.Context) error {
	if r.Decrypt {
		r.writer.ExpectClassify()
	}
	if settler, ok := r.source.(source.Settler); ok {
		var known, damaged []string
		for _, e := range r.writer.Entries() {
			known = append(known, e.Key)
			if e.Gap == index.Damaged {
				damaged = append(damaged, e.Key)
			}
		}
		settler.Settle(r.listing, known, damaged)
	}
	if r.hasNews() {
		if err := r.writer.FallBehind(); err != nil {
			return err
		}
	}
	if err := r.findLost(ctx); err != nil {
		return err
	}
	for round := 1; ; round++ {
		if err := r.fetchEntries(ctx); err != nil {
			return err
		}
		if err := r.fetchWrites(ctx); err != nil {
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
	r.result.Warnings = append(r.result.Warnings, r.listing.Warnings...)
	r.warnOfDamage()
	r.tellOfWrites()
	if err := r.reviveLost(); err != nil {
		return err
	}
	r.warnOfGaps()
	if err := r.noteGoneLive(ctx); err != nil {
		return err
	}
	r.writer.Relabel(func(stack *index.Stack) {
		stack.IngestedAt, stack.Behind = time.Now().UTC(), r.leftLiveOut
		stack.LockedBy, stack.LockedAt = "", 0
		if r.listing.Holder != nil {
			stack.LockedBy, stack.LockedAt = r.listing.Holder(ctx)
		}
	})
	if r.Decrypt {
		return r.compareSecrets(ctx)
	}
	if r.writer.Decrypted() && r.result.Added > 0 {
		r.note("the secrets of the new versions were not compared, as earlier ones were; `hist ingest --decrypt` does that")
	}
	return nil
}

// hasNews reports whether the listing shows a state that is newer than any in the index.
func (r *run) hasNews() bool {
	known, live := r.writer.Stack(), r.listing.Live
	return lastKey(r.listing) > known.LastKey || live != nil && (live.Tag == "" || live.Tag != known.LiveTag)
}

// put stores a version, and keeps a legacy stack's project that of the newest URNs.
func (r *run) put(e index.Entry, update *state.Update, snapshot *state.Snapshot) error {
	entries := r.writer.Entries()
	if snapshot != nil {
		r.noteBreak(e, snapshot)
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
		if r.scanned == nil {
			r.scanned, r.scannedKey = snapshot, e.Key
		}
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
