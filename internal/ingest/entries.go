package ingest

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/ingest/source"
	"github.com/stackhist/hist/internal/state"
)

// job is a listed entry that the index lacks, in whole or in part.
type job struct {
	source.Entry
	// known is the entry as the index has it, or else only its key and label.
	known   index.Entry
	indexed bool
	skip    bool
}

// plan numbers the new entries, and adds those that the source may now have more of.
func (r *run) plan() []job {
	entries := r.writer.Entries()
	known, lastNumber := make(map[string]index.Entry, len(entries)), 0
	for _, e := range entries {
		known[e.Key] = e
		if n, err := strconv.Atoi(e.Label); err == nil {
			lastNumber = max(lastNumber, n)
		}
	}
	listed := r.listing.Entries
	if r.listing.Backups {
		listed = backupsAfter(listed, r.lastHistoryKey())
	} else {
		for key, backup := range backupsOf(listed, entries) {
			known[key] = backup
		}
	}

	var jobs []job
	newest := r.writer.Stack().LastKey
	for i, entry := range listed {
		j := job{Entry: entry, skip: r.Last > 0 && i < len(listed)-r.Last}
		if entry.Mends != "" {
			entry.Label = known[entry.Mends].Label
		}
		j.known, j.indexed = known[entry.Key]
		if !j.indexed {
			j.known = index.Entry{Key: entry.Key, Label: entry.Label}
			if entry.Label == "" {
				lastNumber++
				j.known.Label = strconv.Itoa(lastNumber)
			}
			if entry.Key < newest {
				r.late = append(r.late, j.known.Label)
			}
		} else if entry.Mends != "" {
			r.writer.Withdraw(entry.Mends)
		}
		incomplete := j.known.Gap != "" && entry.State != nil || !j.known.Described && entry.Update != nil
		if !j.indexed || incomplete && !j.skip {
			jobs = append(jobs, j)
		}
	}
	return jobs
}

// lastHistoryKey returns the key of the newest history entry that any stack of this name has had.
func (r *run) lastHistoryKey() string {
	for _, e := range slices.Backward(r.writer.Entries()) {
		if !e.Backup && !isLiveKey(e.Key) {
			return e.Key
		}
	}
	return r.predecessorKey
}

// backupsAfter drops the backups that copy history entries up to key. A backup is stamped just
// after its entry.
func backupsAfter(backups []source.Entry, key string) []source.Entry {
	if key == "" {
		return backups
	}
	backups = slices.DeleteFunc(slices.Clone(backups), func(backup source.Entry) bool { return backup.Key <= key })
	if len(backups) > 0 && justAfter(backups[0].Key, key) {
		return backups[1:]
	}
	return backups
}

// backupsOf finds, for history entries that have come back, the indexed backups that stood in.
func backupsOf(listed []source.Entry, entries []index.Entry) map[string]index.Entry {
	found := map[string]index.Entry{}
	for _, e := range entries {
		if !e.Backup {
			continue
		}
		at, _ := slices.BinarySearchFunc(listed, e.Key, func(entry source.Entry, key string) int { return strings.Compare(entry.Key, key) })
		if at > 0 && justAfter(e.Key, listed[at-1].Key) {
			if _, taken := found[listed[at-1].Key]; !taken {
				found[listed[at-1].Key] = e
			}
		}
	}
	return found
}

// justAfter compares two keys that are Unix nanoseconds.
func justAfter(later, earlier string) bool {
	a, errA := strconv.ParseInt(later, 10, 64)
	b, errB := strconv.ParseInt(earlier, 10, 64)
	return errA == nil && errB == nil && a > b && time.Duration(a-b) < time.Minute
}

func (r *run) fetchEntries(ctx context.Context) error {
	jobs := r.plan()
	if len(jobs) == 0 {
		return nil
	}
	if err := r.seed(); err != nil {
		return err
	}
	done := 0
	return pipeline(ctx, jobs, r.source.Parallelism(), &r.scanner, func(j job, got fetched) error {
		if done++; r.Progress != nil {
			r.Progress(done, len(jobs))
		}
		return r.store(ctx, j, got)
	})
}

// store puts what was fetched for an entry together with what the index had of it.
func (r *run) store(ctx context.Context, j job, got fetched) error {
	flaw, err := flawOf(got.stateErr, got.updateErr)
	if err != nil {
		return err
	}
	e, update, snapshot := j.known, got.update, got.snapshot
	r.unread.add(e.Label, got.stateErr, got.updateErr)
	gained := snapshot != nil && (!j.indexed || e.Gap != "")
	if flaw != "" && e.Flaw == "" {
		r.result.Damage = append(r.result.Damage, Damage{Version: e.Label, Problem: flaw})
	}
	if j.indexed {
		if !gained && (update == nil || e.Described) && flaw == e.Flaw && e.Gap != index.NotFetched {
			return nil
		}
		oldUpdate, oldSnapshot, err := r.writer.Load(e)
		if err != nil {
			return err
		}
		if e.Described {
			update = oldUpdate
		}
		if oldSnapshot != nil {
			snapshot = oldSnapshot
		}
	}

	e.Flaw, e.Described, e.ReadAt = flaw, update != nil, time.Now().Unix()
	e.Backup = e.Backup || r.listing.Backups
	var damage *source.DamageError
	switch {
	case snapshot != nil:
		e.Gap = ""
	case j.skip:
		e.Gap = index.NotFetched
	case errors.As(got.stateErr, &damage):
		e.Gap = index.Damaged
	default:
		e.Gap = index.Pruned
	}
	if update == nil {
		update = undescribed(state.KindUnknown, j.Time, snapshot)
	}
	if gained {
		r.result.Added++
	}
	if j.Mends != "" {
		r.writer.Withdraw(j.Mends)
	}
	if err := r.maskErrors(ctx, update.Events, e.Key, update, snapshot); err != nil {
		return err
	}
	if err := r.settleProvisional(e, update); err != nil {
		return err
	}
	return r.put(e, update, snapshot)
}

// flawOf sorts the errors of a fetch: it describes damage, passes over what is gone, and returns
// anything else.
func flawOf(errs ...error) (string, error) {
	var flaws []string
	for _, err := range errs {
		var damage *source.DamageError
		switch {
		case errors.As(err, &damage):
			flaws = append(flaws, damage.Error())
		case err != nil && !errors.Is(err, source.ErrGone):
			return "", err
		}
	}
	return strings.Join(flaws, "; "), nil
}

// undescribed makes the update record of a state that came without one.
func undescribed(kind string, written time.Time, snapshot *state.Snapshot) *state.Update {
	if written.IsZero() && snapshot != nil {
		written, _ = time.Parse(time.RFC3339Nano, snapshot.Manifest("time")) // or else it stays unknown
	}
	return &state.Update{Kind: kind, End: max(written.Unix(), 0)}
}
