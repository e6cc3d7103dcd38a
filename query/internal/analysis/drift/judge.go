package drift

import (
	"sync"

	"github.com/stackhist/hist/internal/access"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/analysis/flap"
	"github.com/stackhist/hist/query/internal/analysis/relatives"
	"github.com/stackhist/hist/query/internal/history"
)

// Edit is one change in what the cloud holds, and the judgement on it.
type Edit struct {
	history.Change
	// Members is set if a list gained or lost members as a whole. It has only those that no rule excused.
	Members *diff.Exchange
	// Excuse is None for drift.
	Excuse Excuse
	// Repeats is the property whose change a copy repeats, and Relative the resource that shows here.
	Repeats  string
	Relative *index.Identity
	// Asked is set if the program sets this value, or the list that it is in.
	Asked bool
	// Settable is set if an input changed along with it, which shows that it is a setting.
	Settable bool
	// Manager is who wrote it, if the resource says.
	Manager *providers.Manager
	// Contested is set if a relative shows in a list that the program sets in full.
	Contested bool
	// FirstRead is set for a value that the first read of the resource added.
	FirstRead bool

	// wished is what the program has in its place.
	wished any
}

// Access says what the edit has to do with who can reach or do what.
func (e *Edit) Access() access.Effect {
	c := e.Change
	if e.Members != nil {
		c.Path, c.OldPath, c.Old, c.New = e.Members.List, e.Members.List, e.Members.Went, e.Members.Came
	}
	return c.Access(e.After.Type)
}

// place is the path, in the outputs before the edit, of its list or else of its value.
func (e *Edit) place() state.Path {
	if e.Members != nil {
		return e.Members.List
	}
	return e.OldPath
}

// judge decides about one observation.
type judge struct {
	*history.History
	history.Observation
	flaps *flap.Finder
	// byUpdate is set if the observation is an update's, which also writes.
	byUpdate bool

	wish           *diff.Tracer
	family, byName func() *relatives.Family
	// One refresh can change thousands of paths, so what each is held against is indexed.
	inputs      state.PathIndex[bool]
	byInnerPath map[string][]diff.Change
	flapsAt     func() *state.PathIndex[*flap.Verdict]
	readsOf     func() map[string]int
	firstRead   func() bool
}

// Judge returns each change of a resource's outputs in an observation, with why it is no drift if it is none.
// Checkpoints, the engine's events and pasted texts all come here.
func Judge(flaps *flap.Finder, o history.Observation) []*Edit {
	j := newJudge(flaps, o)
	var edits []*Edit
	for _, c := range o.Changes {
		if c.Side == diff.Outputs && !c.Unknown {
			edits = append(edits, j.judge(c))
		}
	}
	return edits
}

func newJudge(flaps *flap.Finder, o history.Observation) *judge {
	h := flaps.History
	j := &judge{History: h, Observation: o, flaps: flaps, byInnerPath: map[string][]diff.Change{}}
	j.byUpdate = o.Event != nil && !h.IsRefresh(o.Ordinal)
	wish := h.Wish(o.Identity, o.Base)
	if j.byUpdate {
		wish = o.After
	}
	j.wish = diff.NewTracer(wish.Side(diff.Inputs), o.Before.Side(diff.Outputs), false)
	for _, c := range o.Changes {
		if c.Side == diff.Inputs && c.Real() {
			j.inputs.Add(state.WithoutIndexes(c.Path.String()), true)
		}
		if c.Side == diff.Outputs && len(c.Path) > 1 {
			j.byInnerPath[c.Path[1:].String()] = append(j.byInnerPath[c.Path[1:].String()], c)
		}
	}
	j.family = sync.OnceValue(func() *relatives.Family { return relatives.Of(h, o) })
	j.byName = sync.OnceValue(func() *relatives.Family { return relatives.ByName(h, o) })
	j.flapsAt = sync.OnceValue(j.indexFlaps)
	j.readsOf = sync.OnceValue(j.countReads)
	j.firstRead = sync.OnceValue(func() bool { return !j.wasReadSince(h.Born(o.Identity, o.Base)) })
	return j
}

func (j *judge) judge(c diff.Change) *Edit {
	e := &Edit{Change: j.With(c)}
	if c.Cosmetic != 0 {
		e.Excuse = Cosmetic
		return e
	}
	if x, ofList := c.Exchange(); ofList {
		e.Members = &x
	}
	e.wished = j.wish.Counterpart(e.place())
	e.Asked = !state.IsEmpty(e.wished)
	e.Settable = len(j.inputs.Around(state.WithoutIndexes(c.Path.String()))) > 0
	e.FirstRead = c.Added() && j.firstRead()
	if manager, found, _ := providers.ManagerOf(j.After.Side(diff.Outputs), c.Path); found && !state.IsAbsent(c.New) {
		e.Manager = &manager
	}
	j.excuseMembers(e)
	for _, r := range rules {
		if e.Excuse == None && r.applies(j, e) {
			e.Excuse = r.excuse
		}
	}
	if e.Excuse == Repeat {
		e.Repeats = j.repeated(e)
	}
	return e
}

// wasReadSince reports whether a refresh has read the resource after a version and before this
// observation, with the plugin that it has now.
func (j *judge) wasReadSince(ordinal int) bool {
	for read := j.Base; read > ordinal; read-- {
		if j.IsRefresh(read) || j.Versions[read].Refreshing {
			_, _, upgraded := j.Upgraded(j.Identity, read, j.Ordinal)
			return !upgraded
		}
	}
	return j.wasPreviewedSince(ordinal)
}

func (j *judge) indexFlaps() *state.PathIndex[*flap.Verdict] {
	var paths state.PathIndex[*flap.Verdict]
	for _, f := range j.flaps.Of(j.Identity) {
		if f.Cause != flap.Reorder && f.Cause != flap.JSONFormat && !f.Hidden() {
			paths.Add(state.WithoutIndexes(f.Path), f)
		}
	}
	return &paths
}

// countReads counts, by path, the refreshes that really changed an output.
func (j *judge) countReads() map[string]int {
	counts := map[string]int{}
	for _, e := range j.Timeline(j.Identity) {
		for _, c := range e.Changes {
			if c.Side == diff.Outputs && c.Real() && (j.IsRefresh(e.Ordinal) || j.Versions[e.Ordinal].Refreshing) {
				counts[c.Path]++
			}
		}
	}
	j.countPreviews(counts)
	return counts
}
