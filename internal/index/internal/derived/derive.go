package derived

import (
	"context"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index/internal/codec"
	"github.com/stackhist/hist/internal/index/internal/facts"
	"github.com/stackhist/hist/internal/index/internal/store"
	"github.com/stackhist/hist/internal/integrity"
	"github.com/stackhist/hist/internal/state"
)

// Deriver turns entries, in order, into the derived tables. Its work on a version is one lookup
// for each resource, and a diff of those that are not shared with the version before.
type Deriver struct {
	batch *store.Batch
	meta  *facts.Meta

	previous *state.Snapshot // the last state that is not a gap
	afterGap bool
	round    int // counts the states
	live     map[state.URN]*holder
	// byBody finds most of them sooner, since a pointer is quicker to look up than a URN.
	byBody map[*state.Body]*holder
	// retired holds deleted resources by their last URN, the latest last, for when they are created again.
	retired map[state.URN][]*Identity
	unsaved map[*Identity]bool

	checker            integrity.Checker
	faults, unfinished episodeLog
}

// holder is a live resource: as it stood in the last state, and in the one being derived.
type holder struct {
	identity       *Identity
	resource, next *state.Resource
	// round is the deriver's round in which next was set.
	round int
}

// New starts before the first version.
func New(w *store.Batch, m *facts.Meta) *Deriver {
	return &Deriver{
		batch: w, meta: m, previous: &state.Snapshot{},
		live: map[state.URN]*holder{}, byBody: map[*state.Body]*holder{},
		retired: map[state.URN][]*Identity{}, unsaved: map[*Identity]bool{},
		faults:     newEpisodeLog(store.Faults, &m.Faults),
		unfinished: newEpisodeLog(store.Unfinished, &m.Unfinished),
	}
}

// Resume picks up after the last derived version, which must be committed.
func Resume(batch *store.Batch, t *Tables, source *facts.Reader, entries []facts.Entry) *Deriver {
	d := New(batch, t.meta)
	d.faults.resume(t.Faults())
	d.unfinished.resume(t.Unfinished())
	for _, e := range slices.Backward(entries[:t.meta.Derived]) {
		if e.Gap == "" {
			d.previous = source.Snapshot(e)
			break
		}
		d.afterGap = true
	}
	for _, known := range t.Identities() {
		if known.Gone == Never {
			d.live[known.URN()] = &holder{identity: known}
		} else {
			d.retired[known.URN()] = append(d.retired[known.URN()], known)
		}
	}
	for _, namesakes := range d.retired {
		slices.SortFunc(namesakes, func(a, b *Identity) int { return a.Gone - b.Gone })
	}
	for _, r := range d.previous.Resources {
		if h := d.live[r.URN]; h != nil && !r.Delete && preferred(h.identity, r, h.resource) {
			d.hold(h, r)
		}
	}
	for urn, h := range d.live {
		if h.resource == nil {
			t.store.Damaged("its tables hold a resource that its last state lacks: %q", urn)
		}
	}
	return d
}

// Afresh derives the tables of some entries in memory, and counts them in meta. It stops early if
// the context ends.
func Afresh(ctx context.Context, meta *facts.Meta, source *facts.Reader, entries []facts.Entry) *store.Batch {
	meta.Progress = Empty
	d := New(new(store.Batch), meta)
	for _, e := range entries {
		if ctx.Err() != nil {
			break
		}
		d.Derive(e, source.Update(e), source.Snapshot(e))
	}
	d.Flush()
	return d.batch
}

// hold makes r, or nil, what a holder stands for.
func (d *Deriver) hold(h *holder, r *state.Resource) {
	old := h.resource
	if h.resource = r; old != nil && r != nil && r.Body == old.Body {
		return
	}
	if old != nil {
		delete(d.byBody, old.Body)
	}
	if r != nil {
		d.byBody[r.Body] = h
	}
}

// holderOf returns the live resource with r's URN, or nil.
func (d *Deriver) holderOf(r *state.Resource) *holder {
	if h := d.byBody[r.Body]; h != nil {
		return h
	}
	return d.live[r.URN]
}

// preferred decides which of two live entries with one URN, a fault, stands for the resource:
// the one with the cloud id that it had, or else the first.
func preferred(known *Identity, candidate, incumbent *state.Resource) bool {
	if incumbent == nil {
		return true
	}
	last := len(known.IDs) - 1
	return last >= 0 && incumbent.ID != known.IDs[last].Value && candidate.ID == known.IDs[last].Value
}

// Derive adds the next entry. Its snapshot is nil for a gap.
func (d *Deriver) Derive(e facts.Entry, update *state.Update, snapshot *state.Snapshot) {
	v := summarize(e, update)
	v.Ordinal, v.AfterGap = d.meta.Derived, d.afterGap
	var changed []int
	d.afterGap = snapshot == nil
	if snapshot != nil {
		step := &step{Deriver: d, version: &v, snapshot: snapshot}
		changed = step.follow(update)
		v.Resources = len(snapshot.Resources)
		respell := step.respelling()
		d.faults.observe(v.Ordinal, faultEpisodes(d.checker.Check(snapshot)), respell)
		d.unfinished.observe(v.Ordinal, step.unfinishedEpisodes(), respell)
		d.previous = snapshot
	}
	d.batch.Put(store.Versions, codec.NumberKey(v.Ordinal), v.encode())
	var record codec.Encoder
	record.Numbers(changed)
	d.batch.Put(store.Changed, codec.NumberKey(v.Ordinal), record)
	d.meta.Derived++
}

// Flush writes the records that change from version to version, once for each commit.
func (d *Deriver) Flush() {
	for known := range d.unsaved {
		d.batch.Put(store.Identities, codec.NumberKey(known.Number), known.encode())
	}
	clear(d.unsaved)
	d.faults.flush(d.batch)
	d.unfinished.flush(d.batch)
}

func summarize(e facts.Entry, update *state.Update) Version {
	v := Version{
		Key: e.Key, Label: e.Label, Gap: e.Gap, Provisional: e.Provisional,
		Kind: update.Kind, Result: update.Result, Start: update.Start, End: update.End,
		Targeted:   update.Reach() == state.ReachTargeted,
		Refreshing: update.Refreshes(), Logged: update.Events != nil,
	}
	if e.Described {
		config := map[string]any{}
		for key := range update.Config {
			config[key] = update.ConfigValue(key)
		}
		v.Config = diff.Digest(config) | 1
	}
	if commit := update.CleanCommit(); commit != "" {
		v.Code = xxh3.HashStringSeed(commit, v.Config) | 1
	}
	return v
}
