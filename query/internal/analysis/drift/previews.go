package drift

import (
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/history"
)

// Previewed is how previews, which leave the state as it is, saw a drift.
type Previewed struct {
	First, Last *history.Preview
	Count       int
	// Clean is the full preview before First, if no version has read or written the resource since.
	Clean *history.Preview
	// Ended is the one that no longer saw it, if one did.
	Ended *history.Preview
	// Read is the version whose own refresh then found it, or index.Never.
	Read int
}

// Unknown reports whether the state has never had the drift, so that a plain update does not see it.
func (p *Previewed) Unknown() bool { return p != nil && p.Read == index.Never }

// A streak is one difference between the state and the cloud, for as long as previews show it.
type streak struct {
	Previewed
	// seen and edit are the latest. edit is nil, and path empty, for a resource that is gone.
	seen       history.Step
	path       string
	edit       *Edit
	reason     Reason
	by         int
	resolution Resolution
}

type streakKey struct {
	identity int
	path     string
}

// watch follows the previews of a history, and the versions between them, in the order of time.
type watch struct {
	*Ledger
	*history.History
	scope   history.Scope
	streaks []*streak
	ongoing map[streakKey]*streak
	// lastFull is the last preview that read every resource.
	lastFull *history.Preview
}

// enterPreviews enters what previews with a refresh phase found, once however many show it. Where a
// version then finds the same, the preview's verdict stands for both.
func (l *Ledger) enterPreviews(s history.Scope) {
	h := l.flaps.History
	w := &watch{Ledger: l, History: h, scope: s, ongoing: map[streakKey]*streak{}}
	previews := h.Previews()
	for ordinal := 0; ordinal < len(h.Versions) && len(previews)+len(w.ongoing) > 0; ordinal++ {
		w.passVersion(ordinal)
		for ; len(previews) > 0 && previews[0].Base == ordinal; previews = previews[1:] {
			w.passPreview(previews[0])
		}
	}
	var found []*Verdict
	for _, sp := range slices.Backward(w.streaks) {
		switch {
		case !s.Meets(sp.First.Base, sp.Last.Base):
		case sp.reason == None:
			found = append(found, w.verdictOf(sp))
		default:
			l.ignore(Ignored{Identity: sp.seen.Identity, URN: sp.seen.Before.URN, Ordinal: sp.First.Base, Reason: sp.reason, Edit: sp.edit, By: sp.by}, l.all)
		}
	}
	if len(found) == 0 {
		return
	}
	l.Drift = slices.Concat(found, slices.DeleteFunc(l.Drift, func(v *Verdict) bool {
		return slices.ContainsFunc(found, func(first *Verdict) bool {
			return first.Previewed.Read == v.Ordinal && first.Identity.Number == v.Identity.Number && first.Path == v.Path && sameValue(first.Edit, v.Edit)
		})
	}))
	slices.SortStableFunc(l.Drift, func(a, b *Verdict) int { return b.Ordinal - a.Ordinal })
}

func sameValue(a, b *Edit) bool { return a == nil || b == nil || a.same(a.New, b.New) }

func (w *watch) verdictOf(sp *streak) *Verdict {
	first := sp.seen
	first.Preview, first.Base, first.Ordinal = sp.First, sp.First.Base, sp.First.Base
	v := w.newVerdict(first, sp.path, sp.edit, sp.resolution)
	if v.Previewed = &sp.Previewed; sp.Clean != nil && sp.Clean.Base < v.LastSeen {
		sp.Clean = nil
	}
	return v
}

func (w *watch) passPreview(p *history.Preview) {
	inScope := w.scope.Covers(p.Base)
	if p.Kind == state.KindRefresh && !p.Events.Whole && inScope {
		w.Unread = append(w.Unread, p)
	}
	if !p.Events.Read {
		return
	}
	for _, r := range w.ReadingsOf(p) {
		if w.scope.Admits(r.Identity) {
			w.see(r)
		}
	}
	if !p.IsFull() {
		return
	}
	for key, sp := range w.ongoing {
		if sp.Last != p {
			sp.Ended = p
			w.end(key, ended(FoundPutBack, p.Base))
		}
	}
	if w.lastFull = p; inScope {
		w.Refreshes, w.Unread = w.Refreshes+1, nil
	}
}

func (w *watch) see(r history.Reading) {
	if r.Logged.Gone {
		sp := w.streakAt(r.Step, "")
		sp.reason, sp.by = w.judgeGone(r.Step)
		return
	}
	for _, e := range w.judge(r.Step) {
		path := e.Path.String()
		// What the first read found stays as it was judged then, until the value changes again.
		known := w.ongoing[streakKey{r.Identity.Number, path}]
		if known != nil && e.same(known.edit.New, e.New) {
			w.streakAt(r.Step, path)
			continue
		}
		if known != nil && known.reason != None && e.Reason == None {
			delete(w.ongoing, streakKey{r.Identity.Number, path})
		}
		sp := w.streakAt(r.Step, path)
		sp.edit, sp.reason = e, e.Reason
		if e.Reason == None {
			sp.resolution = e.unresolved(sp.First.Base)
		}
	}
}

// streakAt notes that a preview shows a path, and returns its streak.
func (w *watch) streakAt(o history.Step, path string) *streak {
	key := streakKey{o.Identity.Number, path}
	sp := w.ongoing[key]
	if sp == nil {
		sp = &streak{Previewed: Previewed{First: o.Preview, Clean: w.lastFull, Read: index.Never}, path: path, resolution: ended(NotEnded, index.Never)}
		w.ongoing[key], w.streaks = sp, append(w.streaks, sp)
	}
	if sp.Last != o.Preview {
		sp.Count++
	}
	sp.Last, sp.seen = o.Preview, o
	return sp
}

func (w *watch) end(key streakKey, resolution Resolution) {
	if sp := w.ongoing[key]; sp.resolution.Ending == NotEnded {
		sp.resolution = resolution
	}
	delete(w.ongoing, key)
}

// passVersion ends the streaks that a version has taken into the state, or done away with.
func (w *watch) passVersion(ordinal int) {
	if w.Versions[ordinal].Gap != "" {
		return
	}
	if w.Reads(ordinal) && w.scope.Covers(ordinal) {
		w.Unread = nil
	}
	for key, sp := range w.ongoing {
		after := w.afterEdit
		if sp.edit == nil {
			after = w.afterGone
		}
		if resolution, over := after(sp, ordinal); over {
			w.end(key, resolution)
		}
	}
}

func (w *watch) afterGone(sp *streak, ordinal int) (resolution Resolution, over bool) {
	id := sp.seen.Identity
	e := w.EventAt(id, ordinal)
	switch {
	case e != nil && (e.Deleted() || e.Replaced):
		sp.Read = ordinal
		return resolutionOfGone(w.History, id, ordinal), true
	case w.surelyReads(ordinal):
		return ended(FoundPutBack, ordinal), true
	}
	return resolution, false
}

func (w *watch) afterEdit(sp *streak, ordinal int) (resolution Resolution, over bool) {
	o, e := sp.seen, sp.edit
	o.Ordinal = ordinal
	f, event, row := newFollower(w.History, o), w.EventAt(o.Identity, ordinal), w.RowAt(o.Identity, ordinal)
	changed := event != nil && (event.Deleted() || event.Replaced || event.ChangedAt(sp.path, isRealOutput))
	wasRead := len(w.ReadingIn(o.Identity, ordinal).OutputChanges(sp.path)) > 0
	switch {
	case changed || wasRead:
		sp.Read = ordinal
		return f.follow(e), true
	case w.surelyReads(ordinal):
		return ended(FoundPutBack, ordinal), true
	// With no events, that is how `up --refresh` looks when it puts a value back.
	case w.Reads(ordinal) && event != nil && event.Modified && !e.isIn(f.valueIn(row, diff.Outputs, e)):
		return ended(PutBack, ordinal), true
	}
	return resolution, false
}

func isRealOutput(c index.Change) bool { return c.Side == diff.Outputs && c.Real() }

// surelyReads leaves out an update that only its flag calls refreshing: that may have been --refresh=false.
func (w *watch) surelyReads(ordinal int) bool {
	return w.Reads(ordinal) && (w.IsRefresh(ordinal) || w.Versions[ordinal].Logged)
}
