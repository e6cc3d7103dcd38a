package derived

import (
	"encoding/json"
	"slices"

	"github.com/stackhist/hist/internal/index/internal/codec"
	"github.com/stackhist/hist/internal/index/internal/store"
	"github.com/stackhist/hist/internal/integrity"
	"github.com/stackhist/hist/internal/state"
)

// episodeLog opens an episode when a condition first holds, and ends it when it no longer does.
type episodeLog struct {
	bucket  store.Bucket
	count   *int
	open    []*Episode
	unsaved map[*Episode]bool
}

type episodeKey struct{ kind, instance, target string }

func newEpisodeLog(b store.Bucket, count *int) episodeLog {
	return episodeLog{bucket: b, count: count, unsaved: map[*Episode]bool{}}
}

func (l *episodeLog) resume(all []*Episode) {
	l.open = slices.DeleteFunc(all, func(e *Episode) bool { return e.Until != Never })
}

// observe takes what holds at a version, as episodes with only Kind, Instance and First.
// respell gives this version's spelling of an earlier target.
func (l *episodeLog) observe(ordinal int, present []*Episode, respell func(string) string) {
	if len(present) == 0 && len(l.open) == 0 {
		return
	}
	earlier := make(map[episodeKey]*Episode, len(l.open))
	for _, e := range l.open {
		e.Until, l.unsaved[e] = ordinal, true
		earlier[episodeKey{e.Kind, e.Instance, e.Last.Target}] = e
	}
	for _, e := range l.open {
		earlier[episodeKey{e.Kind, e.Instance, respell(e.Last.Target)}] = e
	}
	l.open = l.open[:0]
	for _, now := range present {
		key := episodeKey{now.Kind, now.Instance, now.First.Target}
		e := earlier[key]
		if e == nil {
			e, earlier[key] = now, now
			e.From, e.key = ordinal, codec.NumberKey(*l.count)
			*l.count++
		} else if e.Until == Never {
			continue
		}
		e.Until, e.Last, l.unsaved[e] = Never, now.First, true
		l.open = append(l.open, e)
	}
}

func (l *episodeLog) flush(w *store.Batch) {
	for e := range l.unsaved {
		record, _ := json.Marshal(e) // strings and numbers always encode
		w.Put(l.bucket, e.key, record)
	}
	clear(l.unsaved)
}

func faultEpisodes(faults []integrity.Fault) []*Episode {
	var present []*Episode
	for _, f := range faults {
		present = append(present, &Episode{Kind: f.Kind, First: Condition{Target: f.Target, Problem: f.Problem, Referrers: f.Referrers}})
	}
	return present
}

func (s *step) unfinishedEpisodes() []*Episode {
	var present []*Episode
	add := func(kind, instance string, urn state.URN, condition Condition) {
		condition.Target = string(urn)
		present = append(present, &Episode{Kind: kind, Instance: instance, First: condition})
	}
	for _, operation := range s.snapshot.PendingOperations() {
		add(PendingOperation, operation.Type, operation.URN, Condition{ID: operation.ID})
	}
	for _, r := range s.troubled {
		if len(r.InitErrors) > 0 {
			add(InitErrors, "", r.URN, Condition{ID: r.ID, Messages: r.InitErrors})
		}
		if r.PendingReplacement {
			add(PendingReplacement, "", r.URN, Condition{ID: r.ID})
		}
	}
	if len(s.oldCopies) == 0 {
		return present
	}
	liveIDs := map[[2]string]bool{}
	for _, h := range s.live {
		if r := h.resource; r.ID != "" && !r.External && !r.PendingReplacement {
			liveIDs[[2]string{r.Type, r.ID}] = true
		}
	}
	for _, r := range s.oldCopies {
		add(PendingDelete, r.ID+" "+r.Created, r.URN, Condition{ID: r.ID, SameID: liveIDs[[2]string{r.Type, r.ID}]})
	}
	return present
}
