package drift

import (
	"strings"
	"sync"

	"github.com/stackhist/hist/internal/access"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/facts"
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
	// Members is set if a list gained or lost members as a whole. It has only those that no rule dismissed.
	Members *diff.Exchange
	// Reason is None for drift.
	Reason Reason
	// Repeats is the property whose change a copy repeats, and Relative the resource that shows here.
	Repeats  string
	Relative *index.Identity
	// Asked is set if the program sets this value, or the list that it is in.
	Asked bool
	// Settable is set if an input changed along with it, which shows that it is a setting.
	Settable bool
	// Manager is who wrote it, if the resource says.
	Manager *providers.Manager
	// Shown are the resources of the stack that came into the list.
	Shown []*index.Identity
	// FirstRead is set for a value that the first read of the resource added.
	FirstRead bool

	// By is the update of the stack that brought it about, if the reason is OwnDeletion.
	By int

	// desired is what the program has in its place.
	desired  any
	facts    *facts.Property
	resource *facts.Type
	access   *access.Verdict
}

// Access says what the edit has to do with who can reach or do what.
func (e *Edit) Access() access.Effect { return e.AccessVerdict().Effect }

// AccessVerdict also says it in words, which may quote the state.
func (e *Edit) AccessVerdict() access.Verdict {
	if e.access == nil {
		c := e.Change
		if e.Members != nil {
			c.Path, c.OldPath, c.Old, c.New = e.Members.List, e.Members.List, e.Members.Went, e.Members.Came
		}
		e.access = new(c.Access(e.resource))
	}
	return *e.access
}

// isSetting reports whether the property is known to be one that a program can set.
func (e *Edit) isSetting() bool {
	return e.Asked || e.Settable || e.inUsersMap() || e.facts.Has(facts.Setting)
}

// IsReadOnly reports whether the property is known to be one that no program can set.
func (e *Edit) IsReadOnly() bool {
	return !e.Asked && !providers.InUsersMap(e.Path) && (e.facts.Has(facts.ReadOnly) || e.facts.Has(facts.Watched))
}

// isWatched reports whether it is a read-only output that matters.
func (e *Edit) isWatched() bool { return e.IsReadOnly() && e.facts.Has(facts.Watched) }

// outage says how the new value takes the object out of service, as in "is stopped", or returns "".
func (e *Edit) outage() string {
	if row := e.facts.RowFor(facts.Down, e.New); row != nil && !row.Fits(e.Old) {
		return strings.ToLower(row.Text(e.New))
	}
	return ""
}

// inUsersMap reports whether the keys at the edit are the user's own, as those of tags are.
func (e *Edit) inUsersMap() bool { return e.facts.Has(facts.Map) || providers.InUsersMap(e.Path) }

// place is the path, in the outputs before the edit, of its list or else of its value.
func (e *Edit) place() state.Path {
	if e.Members != nil {
		return e.Members.List
	}
	return e.OldPath
}

// judge decides about one step.
type judge struct {
	*history.History
	history.Step
	flaps *flap.Finder
	// byUpdate is set if the step is an update's, which also writes.
	byUpdate bool

	desiredInputs  map[string]any
	desired        *diff.Tracer
	tracers        map[uint64]*diff.Tracer
	family, byName func() *relatives.Family
	// One refresh can change thousands of paths, so what each is held against is indexed.
	inputs      state.PathIndex[bool]
	byInnerPath map[string][]diff.Change
	flapsAt     func() *state.PathIndex[*flap.Verdict]
	moves       func(path string) bool
	firstRead   func() bool
}

// judge returns each change of a resource's outputs in a step, with why it is no drift if it is none.
// Checkpoints, the engine's events and previews all come here.
func (l *Ledger) judge(s history.Step) []*Edit {
	j := l.newJudge(s)
	var edits []*Edit
	for _, c := range s.Changes {
		if c.Side == diff.Outputs && !c.Unknown {
			edits = append(edits, j.judge(c))
		}
	}
	return edits
}

func (l *Ledger) newJudge(s history.Step) *judge {
	h := l.flaps.History
	j := &judge{History: h, Step: s, flaps: l.flaps, byInnerPath: map[string][]diff.Change{}, tracers: map[uint64]*diff.Tracer{}}
	j.byUpdate = s.Event != nil && !h.IsRefresh(s.Ordinal)
	if j.byUpdate {
		j.desiredInputs = s.After.Side(diff.Inputs)
	} else {
		j.desiredInputs = h.Desired(s.Identity, s.Base).Side(diff.Inputs)
	}
	j.desired = diff.NewTracer(j.desiredInputs, s.Before.Side(diff.Outputs), false)
	for _, c := range s.Changes {
		if c.Side == diff.Inputs && c.Real() {
			j.inputs.Add(state.WithoutIndexes(c.Path.String()), true)
		}
		if c.Side == diff.Outputs && len(c.Path) > 1 {
			j.byInnerPath[c.Path[1:].String()] = append(j.byInnerPath[c.Path[1:].String()], c)
		}
	}
	j.family = sync.OnceValue(func() *relatives.Family { return relatives.Of(h, s) })
	j.byName = sync.OnceValue(func() *relatives.Family { return relatives.ByName(h, s) })
	j.flapsAt = sync.OnceValue(j.indexFlaps)
	j.moves = func(path string) bool { return l.isGauge(s.Identity, path) }
	j.firstRead = sync.OnceValue(func() bool { return !j.wasReadSince(h.Born(s.Identity, s.Base)) })
	return j
}

func (j *judge) judge(c diff.Change) *Edit {
	e := &Edit{Change: j.With(c), facts: j.FactsOf(j.Before, c.Path), resource: j.Facts.Type(j.Before.Type)}
	if j.IsFormatOnly(j.Identity, c) && !j.addsEmptyEntry(e) || c.Cosmetic != 0 && j.flipsInFormat(c) {
		e.Reason = FormatOnly
		return e
	}
	if x, ofList := c.Exchange(); ofList && c.Cosmetic == 0 {
		e.Members = &x
	}
	e.desired = j.desired.Counterpart(e.place())
	e.Asked = !state.IsEmpty(e.desired)
	e.Settable = len(j.inputs.Around(state.WithoutIndexes(c.Path.String()))) > 0
	e.FirstRead = c.Added() && j.firstRead()
	if manager, found, _ := providers.ManagerOf(j.After.Side(diff.Outputs), c.Path); found && !state.IsAbsent(c.New) {
		e.Manager = &manager
	}
	j.dismissMembers(e)
	j.apply(rules, e)
	if !e.Asked && !j.tookDown(e) {
		j.apply(rulesIfUnset, e)
	}
	return e
}

func (j *judge) apply(rules []rule, e *Edit) {
	for _, r := range rules {
		if e.Reason == None && r.applies(j, e) {
			e.Reason = r.reason
		}
	}
}

// addsEmptyEntry reports whether a tag, a label or a variable came that has no text, and that the program
// does not have. Its key is all that it needs to mean something.
func (j *judge) addsEmptyEntry(e *Edit) bool {
	return state.IsAbsent(e.Old) && e.New == "" && providers.InUsersMap(e.Path[:len(e.Path)-1]) && state.IsAbsent(e.Path.Get(j.desiredInputs))
}

// flipsInFormat reports whether the format at a change's place is known to flap. Where only modification
// times show a flap, its place is a guess.
func (j *judge) flipsInFormat(c diff.Change) bool {
	return j.flapsAt().AnyAround(state.WithoutIndexes(c.Path.String()), func(f *flap.Verdict) bool {
		return f.Format()&c.Cosmetic != 0 && (!f.Hidden() || f.Named != nil)
	})
}

// wasReadSince reports whether a refresh has read the resource after a version and before this step.
func (j *judge) wasReadSince(ordinal int) bool {
	return j.lastRead() > ordinal || j.wasPreviewedSince(ordinal)
}

// lastRead returns the last version before this step that read the resource or, if none has, created it.
func (j *judge) lastRead() int {
	born := j.Born(j.Identity, j.Base)
	for read := j.Base; read > born; read-- {
		if j.Looks(read) && (!j.Versions[read].Targeted || j.EventAt(j.Identity, read) != nil) {
			return read
		}
	}
	return born
}

func (j *judge) indexFlaps() *state.PathIndex[*flap.Verdict] {
	var paths state.PathIndex[*flap.Verdict]
	for _, f := range j.flaps.Of(j.Identity) {
		if f.Path != "" {
			paths.Add(state.WithoutIndexes(f.Path), f)
		}
	}
	return &paths
}
