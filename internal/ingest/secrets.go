package ingest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sort"
	"time"

	"github.com/stackhist/hist/internal/checkpoint"
	"github.com/stackhist/hist/internal/engine"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/ingest/keys"
	"github.com/stackhist/hist/internal/state"
)

// An error may quote any secret that the stack had before or after its run. This file finds those
// states: an ingest in its index, and a recorder in the backend.

// maskErrors masks the errors of events that were just read. Their run is the one that made the
// version at key, which has update and after. events and after may be nil.
func (r *run) maskErrors(ctx context.Context, events *state.Events, key string, update *state.Update, after *state.Snapshot) error {
	if events == nil || events.MaskErrors == nil {
		return nil
	}
	earlier := slices.DeleteFunc(slices.Clone(r.writer.Entries()), func(e index.Entry) bool { return e.Key >= key })
	before, err := r.lastState(earlier)
	if err != nil {
		return err
	}
	events.Errors, events.MaskErrors = events.MaskErrors(state.Surroundings{
		States:     slices.DeleteFunc([]*state.Snapshot{before, after}, func(s *state.Snapshot) bool { return s == nil }),
		Configs:    []map[string]json.RawMessage{update.Config},
		Incomplete: after == nil || len(earlier) > 0 && earlier[len(earlier)-1].Gap != "",
		Decrypt:    r.decrypter(ctx),
	}), nil
	return nil
}

// maskErrorsAt is maskErrors for a version in the index. A preview lies beside it, and has a config of its own.
func (r *run) maskErrorsAt(ctx context.Context, events *state.Events, e index.Entry, preview bool) error {
	if events.MaskErrors == nil {
		return nil
	}
	update, after, err := r.writer.Load(e)
	if err != nil {
		return err
	}
	if preview {
		update = new(state.Update)
	}
	return r.maskErrors(ctx, events, e.Key, update, after)
}

// maskUnplaced is for a run that fits no one version. It may have had any secret, if the stack has them.
func (r *run) maskUnplaced(events *state.Events) error {
	if events.MaskErrors == nil {
		return nil
	}
	last, err := r.lastState(r.writer.Entries())
	if last == nil || engine.HasSecrets(state.Surroundings{States: []*state.Snapshot{last}}) {
		maskBlindly(events)
	}
	return err
}

// maskBlindly masks the errors of a run whose states are not known.
func maskBlindly(events *state.Events) {
	if events.MaskErrors != nil {
		events.Errors, events.MaskErrors = events.MaskErrors(state.Surroundings{Incomplete: true}), nil
	}
}

// decrypter uses a passphrase that is set. A key service, which may log or charge for each request,
// is asked only under Options.Decrypt.
func (r *run) decrypter(ctx context.Context) func([]byte, []string) [][]byte {
	decrypt := decrypterOf(ctx, r.keyRing(ctx))
	return func(provider []byte, ciphertexts []string) [][]byte {
		var key struct{ Type string }
		if json.Unmarshal(provider, &key) != nil || key.Type != "passphrase" && !r.Decrypt {
			return nil
		}
		return decrypt(provider, ciphertexts)
	}
}

func decrypterOf(ctx context.Context, ring *keys.Ring) func([]byte, []string) [][]byte {
	return func(provider []byte, ciphertexts []string) [][]byte {
		plaintexts, _ := ring.Decrypt(ctx, provider, ciphertexts) // without them, less of the error is kept
		return plaintexts
	}
}

// lookLimit leaves a recorder time to save its run, whatever becomes of the backend.
const lookLimit = 15 * time.Second

// maskErrors masks a run's errors with what the backend has of its stack. That is the backend which
// Pulumi uses in Dir. If it has no such stack, the log has to do.
func (r *Recorder) maskErrors(ctx context.Context, run *state.Run) {
	if run.Events.MaskErrors == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, lookLimit)
	defer cancel()
	if r.backend == nil {
		r.backend, _ = Discover(ctx, cmp.Or(r.Dir, "."), "") // there need be none
	}
	around, err := state.Surroundings{}, ctx.Err()
	if r.backend != nil {
		around, err = r.surroundings(ctx, run)
	}
	around.Incomplete = around.Incomplete || err != nil && !errors.Is(err, ErrNoStack)
	run.Events.Errors = run.Events.MaskErrors(around)
}

func (r *Recorder) surroundings(ctx context.Context, run *state.Run) (state.Surroundings, error) {
	name, err := r.backend.Find(ctx, run.Stack.Stack, run.Stack.Project)
	if err != nil {
		return state.Surroundings{}, err
	}
	around, err := r.backend.statesAround(ctx, name, run)
	if err != nil || !name.Agrees(run.Stack) || !usedProviderIn(run, around.States) {
		return state.Surroundings{Incomplete: around.Incomplete}, err
	}
	if run.Preview { // no version has its config
		around.Configs = []map[string]json.RawMessage{r.backend.here.Config(run.Stack.Stack)}
	}
	if r.ring == nil || r.ringOf != name {
		r.ring, r.ringOf = keys.New(r.backend.keyOptions(ctx, name)), name
	}
	around.Decrypt = decrypterOf(ctx, r.ring)
	return around, nil
}

// Close releases the connections to the backend.
func (r *Recorder) Close() {
	if r.backend != nil {
		_ = r.backend.Close() // nothing was written
	}
}

// statesAround reads the last state before a run, those that were written while it went on, and the next.
func (b *Backend) statesAround(ctx context.Context, name StackName, run *state.Run) (around state.Surroundings, err error) {
	listing, err := b.source.List(ctx, name)
	if err != nil {
		return around, err
	}
	// An entry's time may be that of its run's start or end, by another clock.
	const skew = 30
	entries := listing.Entries
	upTo := func(seconds int64) int {
		return sort.Search(len(entries), func(i int) bool { return entries[i].Time.Unix() > seconds })
	}
	from, until := max(upTo(run.Start-skew)-1, 0), upTo(run.End+skew)
	near := slices.Clone(entries[from:min(until+1, len(entries))])
	if until == len(entries) && listing.Live != nil {
		near = append(near, *listing.Live)
	}
	var scanner checkpoint.Scanner
	for _, entry := range near {
		var d download
		d.fetch(ctx, entry)
		got := d.scan(ctx, &scanner, entry)
		if got.snapshot == nil || got.updateErr != nil {
			around.Incomplete = true
			continue
		}
		if around.States = append(around.States, got.snapshot); got.update != nil {
			around.Configs = append(around.Configs, got.update.Config)
		}
	}
	return around, nil
}

// usedProviderIn tells a run's stack from a namesake.
func usedProviderIn(run *state.Run, states []*state.Snapshot) bool {
	used := func(r *state.Resource) bool { return r.URN.IsProvider() && slices.Contains(run.Providers, r.ID) }
	return len(run.Providers) == 0 || slices.ContainsFunc(states, func(s *state.Snapshot) bool { return slices.ContainsFunc(s.Resources, used) })
}
