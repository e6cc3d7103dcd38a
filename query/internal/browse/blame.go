package browse

import (
	"slices"
	"strings"
	"sync"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/history"
)

// Leaf is a value, and the event that set it.
type Leaf struct {
	Side  diff.Side
	Path  state.Path
	Value any
	Event *index.Event
	// Former is the string that the event changed into this one, or nil.
	Former any
	// LastSet is, if a refresh read the value, the event in which the program last set it.
	LastSet *index.Event
	// Cosmetic is set if the event only respelled it.
	Cosmetic diff.Labels
	// Reencrypted is set for a secret that has had new ciphertext since Event. Suspect is then the last
	// update that wrote the resource and changed no readable input, if there is one.
	Reencrypted bool
	Suspect     *index.Event
	// Concealed is the update that made a secret of a plain value. No key can compare those two.
	Concealed *index.Event

	// earlier is its path in the version reached, which differs in a list member that moved.
	earlier     state.Path
	respellings []respelled
}

// Blame finds the event that set each leaf of a resource's last record. The events end with that
// record's. With all, a respelling counts even if the provider did not act on it.
func Blame(h *history.History, events []index.Event, all bool) []*Leaf {
	b := blamer{h, all}
	return slices.Concat(b.trace(diff.Inputs, events), b.trace(diff.Outputs, events))
}

type blamer struct {
	*history.History
	all bool
}

// trace reads only the rows of events that touch a leaf which is still open.
func (b blamer) trace(side diff.Side, events []index.Event) []*Leaf {
	var leaves []*Leaf
	open := map[string][]*Leaf{}
	state.Leaves(b.Record(events[len(events)-1].After).Side(side), nil, func(path state.Path, value any) {
		l := &Leaf{Side: side, Path: path, Value: value, earlier: path}
		leaves = append(leaves, l)
		open[path.Property()] = append(open[path.Property()], l)
	})
	for i := len(events) - 1; i >= 0 && len(open) > 0; i-- {
		e := &events[i]
		tracer := sync.OnceValue(func() *diff.Tracer {
			return diff.NewTracer(b.Record(e.Before).Side(side), b.Record(e.After).Side(side), b.all)
		})
		for property, waiting := range open {
			changes := lists.Where(e.Changes, func(c index.Change) bool { return c.Side == side && state.Property(c.Path) == property })
			if !e.Created() && len(changes) == 0 {
				continue
			}
			for _, l := range waiting {
				b.stepBack(l, e, l.origin(changes, tracer))
			}
			open[property] = slices.DeleteFunc(waiting, func(l *Leaf) bool { return l.Event != nil })
			if len(open[property]) == 0 {
				delete(open, property)
			}
		}
	}
	return leaves
}

// respelled is where a leaf was before some cosmetic changes of its property.
type respelled struct {
	changes []index.Change
	path    state.Path
	origin  diff.Origin
}

// A flap makes the same few cosmetic changes hundreds of times, and their digests tell so without
// the rows. These bound what is remembered of them.
const (
	rememberedRespellings = 4
	mostRememberedChanges = 32
)

// origin traces a leaf through the changes of its property.
func (l *Leaf) origin(changes []index.Change, tracer func() *diff.Tracer) diff.Origin {
	for _, known := range l.respellings {
		if slices.Equal(known.changes, changes) && slices.Equal(known.path, l.earlier) {
			return known.origin
		}
	}
	origin := tracer().Trace(l.earlier)
	onlyCosmetic := !slices.ContainsFunc(changes, func(c index.Change) bool { return c.Cosmetic == 0 })
	if onlyCosmetic && len(changes) > 0 && len(changes) <= mostRememberedChanges {
		kept := l.respellings[max(len(l.respellings)-rememberedRespellings+1, 0):]
		l.respellings = append(slices.Clip(kept), respelled{changes, l.earlier, origin})
	}
	return origin
}

// stepBack gives a leaf the event that set it, or else moves it to before that event.
func (b blamer) stepBack(l *Leaf, e *index.Event, origin diff.Origin) {
	if e.Created() || origin.Changed {
		b.settle(l, e)
		return
	}
	if origin.Cosmetic != 0 && (b.all || b.ActedOn(e, l.earlier.String())) {
		b.settle(l, e)
		l.Cosmetic = origin.Cosmetic
		return
	}
	l.earlier = origin.Path
	if !origin.Unknown {
		return
	}
	l.Reencrypted = true
	if l.Suspect == nil && b.HidesCause(e) {
		l.Suspect = e
	}
	if l.Concealed == nil && !state.IsSecret(origin.Path.Get(b.Record(e.Before).SideWith(l.Side, origin.Path.Property()))) {
		l.Concealed = e
	}
}

func (b blamer) settle(l *Leaf, e *index.Event) {
	l.Event = e
	if e.Created() {
		return
	}
	property, id := l.earlier.Property(), b.Numbered(e.Identity)
	if text, _ := l.Value.(string); strings.ContainsAny(text, "{[\n") {
		if former, wasText := l.earlier.Get(b.Record(e.Before).SideWith(l.Side, property)).(string); wasText {
			l.Former = former
		}
	}
	if l.Side == diff.Inputs && b.OnlyRead(e, l.earlier) && !state.IsAbsent(l.earlier.Get(b.Desired(id, e.Ordinal).SideWith(diff.Inputs, property))) {
		l.LastSet = b.LastAsked(id, l.earlier, e.Ordinal)
	}
}

// FormerID returns the position among a resource's ids of the one that took the place of the id
// that a text names. It is 0 if the text names the resource as it is at a version.
func FormerID(id *index.Identity, text, current string, ordinal int) int {
	names := func(name string) bool {
		return strings.Contains(strings.ToLower(name), strings.ToLower(text)) || strings.HasSuffix(text, "::"+name)
	}
	if names(current) || history.HadURN(id, func(urn state.URN) bool { return names(string(urn)) }) {
		return 0
	}
	for i := len(id.IDs) - 1; i > 0; i-- {
		if id.IDs[i].Ordinal <= ordinal && names(id.IDs[i-1].Value) {
			return i
		}
	}
	return 0
}

// PathsOf returns every path into a record's properties, sorted.
func PathsOf(r *history.Record) []string {
	var paths []string
	for _, side := range []diff.Side{diff.Inputs, diff.Outputs} {
		state.Leaves(r.Side(side), nil, func(path state.Path, _ any) {
			for end := range path {
				paths = append(paths, path[:end+1].String())
			}
		})
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
