package ingest

import (
	"bytes"
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/ingest/source"
	"github.com/stackhist/hist/internal/rawjson"
	"github.com/stackhist/hist/internal/state"
)

// liveVersion stands for the live checkpoint in a [Damage].
const liveVersion = "live"

func isLiveKey(key string) bool { return strings.Contains(key, "+") }

// liveDate returns when a live checkpoint was written. The engine puts the time in the manifest,
// which unlike the file's survives a copy. An edit keeps the manifest, so only its file can tell.
func liveDate(live, last *state.Snapshot, modified time.Time) time.Time {
	byEngine := len(live.PendingOperations()) > 0
	if last != nil {
		byEngine = live.Written().After(last.Written())
	}
	if byEngine {
		return live.Written()
	}
	return modified
}

// provisional returns the last entry if it is provisional. No other can be.
func (r *run) provisional() (index.Entry, bool) {
	entries := r.writer.Entries()
	if len(entries) == 0 {
		return index.Entry{}, false
	}
	return entries[len(entries)-1], entries[len(entries)-1].Provisional
}

// settleProvisional decides about a provisional state when an entry arrives after it. If that
// entry's run was under way when the state was read, it replaces it. Otherwise the state is all
// that is left of a killed run.
func (r *run) settleProvisional(next index.Entry, update *state.Update) error {
	held, found := r.provisional()
	if !found || next.Key < held.Key {
		return nil
	}
	if update.Start <= held.ReadAt {
		r.writer.Withdraw(held.Key)
		return nil
	}
	return r.confirm(held)
}

func (r *run) confirm(held index.Entry) error {
	update, snapshot, err := r.writer.Load(held)
	if err != nil {
		return err
	}
	held.Provisional = false
	return r.writer.Put(held, update, snapshot)
}

// fetchLive adds the live checkpoint if no version holds its state. It is not settled if the
// history grew meanwhile, since the state may then be that of an entry not yet seen.
func (r *run) fetchLive(ctx context.Context, lastRound bool) (settled bool, err error) {
	entry := r.listing.Live
	_, hasProvisional := r.provisional()
	if entry == nil {
		r.writer.Relabel(func(stack *index.Stack) { stack.LiveDamaged = false })
		return true, nil
	}
	if known := r.writer.Stack(); entry.Tag != "" && entry.Tag == known.LiveTag && !known.LiveDamaged && !hasProvisional {
		return true, nil
	}
	if err := r.seed(); err != nil {
		return false, err
	}
	readAt := time.Now().Unix()
	live, err := fetchState(ctx, *entry, &r.scanner)
	if errors.Is(err, source.ErrGone) {
		if lastRound {
			r.warn("the live checkpoint kept changing and was left out; ingest again when the running update has ended")
			r.leftLiveOut = true
			return true, nil
		}
		return false, r.listAgain(ctx)
	} else if err != nil {
		return true, r.skipLive(*entry, err)
	}
	last, err := r.lastState(r.writer.Entries())
	if err != nil {
		return false, err
	}
	if last == nil || !sameState(last, live) {
		before := r.listing
		if err := r.listAgain(ctx); err != nil {
			return false, err
		}
		moved := lastKey(r.listing) != lastKey(before)
		if moved && !lastRound {
			return false, nil
		}
		err = r.addLive(live, entry.Tag, liveDate(live, last, entry.Time), readAt, before.Locked || r.listing.Locked || moved)
	} else if hasProvisional {
		err = r.reviewProvisional(live)
	}
	if err == nil {
		r.writer.Relabel(func(stack *index.Stack) { stack.LiveTag, stack.LiveDamaged = entry.Tag, false })
	}
	return true, err
}

// listAgain renews the listing of a stack that may have moved on.
func (r *run) listAgain(ctx context.Context) error {
	listing, err := r.source.List(ctx, r.name)
	if errors.Is(err, source.ErrNoStack) || err == nil && !r.listing.Backups && lastKey(r.listing) != "" && !isListed(listing, lastKey(r.listing)) {
		return errs.Errorf("stack %s was removed or renamed while it was being read", r.name).
			Hint("what was fetched is kept; ingest again")
	} else if err == nil {
		r.listing = listing
	}
	return err
}

func lastKey(listing *source.Listing) string {
	if len(listing.Entries) == 0 {
		return ""
	}
	return listing.Entries[len(listing.Entries)-1].Key
}

// skipLive notes a damaged live checkpoint: as damage the first time, and then for a warning.
func (r *run) skipLive(entry source.Entry, cause error) error {
	flaw, err := flawOf(cause)
	if flaw == "" {
		return err
	}
	r.unread.add(liveVersion, cause)
	if known := r.writer.Stack(); known.LiveDamaged && known.LiveTag == entry.Tag {
		r.knownLiveFlaw = flaw
		return nil
	}
	r.writer.Relabel(func(stack *index.Stack) { stack.LiveTag, stack.LiveDamaged = entry.Tag, true })
	r.result.Damage = append(r.result.Damage, Damage{Version: liveVersion, Problem: flaw})
	return nil
}

func (r *run) addLive(live *state.Snapshot, tag string, written time.Time, readAt int64, locked bool) error {
	if held, found := r.provisional(); found {
		if locked { // a later moment of the same run
			r.writer.Withdraw(held.Key)
		} else if err := r.confirm(held); err != nil {
			return err
		}
	}
	entries := r.writer.Entries()
	var last string
	if len(entries) > 0 {
		last = entries[len(entries)-1].Key
	}
	e := r.writer.NewWrite(last)
	if tag == r.written.liveTag {
		e.Writes = r.written.beforeLive
	}
	e.ReadAt, e.Provisional = readAt, locked || endsInGap(entries)
	if locked {
		r.note("the stack is locked, so %s may be the middle of a running update; that update's entry will replace it", e.Label)
	}
	r.result.Added++
	r.result.Unrecorded = e.Label
	return r.put(e, undescribed(state.KindUnrecorded, written, live), live)
}

// endsInGap reports whether the last entry lacks its state, which the live one may well be.
func endsInGap(entries []index.Entry) bool {
	return len(entries) > 0 && entries[len(entries)-1].Gap != ""
}

// reviewProvisional looks again at a provisional state that is still the live one.
func (r *run) reviewProvisional(live *state.Snapshot) error {
	held, _ := r.provisional()
	earlier := r.writer.Entries()[:len(r.writer.Entries())-1]
	if endsInGap(earlier) {
		return nil
	}
	before, err := r.lastState(earlier)
	switch {
	case err != nil:
		return err
	case before != nil && sameState(before, live): // a gap was mended
		r.writer.Withdraw(held.Key)
	case !r.listing.Locked:
		return r.confirm(held)
	}
	return nil
}

// sameState reports whether two snapshots hold the same resources and pending operations.
func sameState(a, b *state.Snapshot) bool {
	pending := func(s *state.Snapshot) any {
		operations, _ := state.Decode(rawjson.Member(s.Deployment(), "pending_operations"), nil).([]any)
		return append([]any{}, operations...)
	}
	return reflect.DeepEqual(pending(a), pending(b)) && slices.EqualFunc(a.Resources, b.Resources, func(x, y *state.Resource) bool {
		return x == y || sameText(x, y) || reflect.DeepEqual(state.Decode(x.AppendJSON(nil), nil), state.Decode(y.AppendJSON(nil), nil))
	})
}

func sameText(a, b *state.Resource) bool {
	return bytes.Equal(a.Text, b.Text) && bytes.Equal(a.LinksText, b.LinksText) && a.Stamps == b.Stamps &&
		slices.EqualFunc(a.Secrets, b.Secrets, func(x, y state.Secret) bool { return x.Ciphertext == y.Ciphertext })
}
