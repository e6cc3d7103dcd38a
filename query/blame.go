package query

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
)

// Blame says which update last changed each property of a resource, or lists one property's values.
type Blame struct {
	URN URN    `json:"urn"`
	ID  string `json:"id,omitempty"`
	At  string `json:"at"`
	// Source is where the program declared the resource, if that is recorded.
	Source string `json:"source,omitempty"`
	// Path is the property that was asked about, if any.
	Path string `json:"path,omitempty"`
	// Deleted is the update that removed the resource. The properties are then its last ones.
	Deleted    *Deletion  `json:"deleted,omitempty"`
	Properties []Property `json:"properties"`
	// Skipped counts the cosmetic changes that are left out of a property's values.
	Skipped int `json:"skipped,omitempty"`
	// Note is set if the resource was asked for by a cloud id that it no longer has.
	Note string `json:"note,omitempty"`
}

// Deletion is the update in which a resource left the state.
type Deletion struct {
	Update
	Note string `json:"note,omitempty"`
}

// Property is a value and the update that set it.
type Property struct {
	Side  string `json:"side"`
	Path  string `json:"path"`
	Value Value  `json:"value"`
	Update
	// Age counts the versions that have come since.
	Age int `json:"age"`
	// Removed is set, among the values of a path, where there ceased to be one.
	Removed  bool     `json:"removed,omitempty"`
	Cosmetic []string `json:"cosmetic,omitempty"`
	// EchoesInput is set for an output that has the value of the input of the same path.
	EchoesInput bool `json:"echoes_input,omitempty"`
	// Source is where the program declared the resource in that update.
	Source string `json:"source,omitempty"`
	// Config is the stack config that changed in the same update.
	Config []Change `json:"config,omitempty"`
	// Note says what the history cannot show about this change.
	Note string `json:"note,omitempty"`
}

// Blame answers for the filter's resource, as of its Until. With a path, it lists every value that
// the path has had, newest first. Cosmetic changes that the provider did not act on are skipped,
// unless the filter asks for all.
func (h *History) Blame(f Filter, path string) (*Blame, error) {
	if f.Resource == "" {
		return nil, errors.New("blame needs a resource\ngive its name, URN or cloud id")
	}
	s, err := h.scope(f)
	if err != nil {
		return nil, err
	}
	if events, later := h.split(s.resource, s.to); len(events) == 0 {
		return nil, fmt.Errorf("%s was not yet in the state at %s\nit came in version %s", s.resource.URN().Short(), f.Until, h.label(later[0].Ordinal))
	}
	b, err := h.blame(s, path)
	if err == nil {
		b.Note = h.formerID(s, f.Resource, b.ID)
	}
	return b, err
}

// formerID says when a resource lost the cloud id by which it was named, or returns "".
func (h *History) formerID(s *scope, text, current string) string {
	names := func(name string) bool {
		return strings.Contains(strings.ToLower(name), strings.ToLower(text)) || strings.HasSuffix(text, "::"+name)
	}
	if names(current) || byURN(func(urn URN) bool { return names(string(urn)) })(s.resource) {
		return ""
	}
	for i, next := range slices.Backward(s.resource.IDs) {
		if i > 0 && next.Ordinal <= s.to && names(s.resource.IDs[i-1].Value) {
			return fmt.Sprintf("its id was %s until version %s; --at %s shows it as it was then",
				s.resource.IDs[i-1].Value, h.label(next.Ordinal), h.label(h.previous(next.Ordinal)))
		}
	}
	return ""
}

// blame answers for the scope's resource, which must have been in the state by the scope's end.
func (h *History) blame(s *scope, path string) (*Blame, error) {
	id := s.resource
	events, _ := h.split(id, s.to)
	b := &Blame{URN: id.URNAt(s.to), At: h.label(s.to), Path: path, Properties: []Property{}}
	living := events
	if last := &events[len(events)-1]; last.Deleted() {
		b.Deleted, living = &Deletion{h.update(last.Ordinal), h.doubt(last)}, events[:len(events)-1]
	}
	current := h.record(living[len(living)-1].After)
	b.ID, b.Source = current.ID, sourceOf(current)
	blamer := blamer{History: h, all: s.all, described: map[int]Property{}}
	if path != "" {
		return b, blamer.listValues(b, s, events, current)
	}
	for _, side := range []diff.Side{diff.Inputs, diff.Outputs} {
		leaves := blamer.trace(side, nil, living)
		b.Properties = slices.Grow(b.Properties, len(leaves))
		for _, l := range leaves {
			p := blamer.property(l.event, side, l.path)
			p.Value, p.Cosmetic = h.show(current, side, l.path, l.value), l.cosmetic.Names()
			p.EchoesInput = side == diff.Outputs && diff.Digest(l.path.Get(current.side(diff.Inputs))) == diff.Digest(l.value)
			if isSecret(l.value) && (l.unreadable || !h.reader.Decrypted()) && l.event.Ordinal < s.to {
				p.Note = h.secretDoubt(l)
			}
			b.Properties = append(b.Properties, p)
		}
	}
	return b, nil
}

type blamer struct {
	*History
	all bool
	// described holds what the properties of one version have in common.
	described map[int]Property
}

func (b *blamer) property(e *index.Event, side diff.Side, path state.Path) Property {
	p, known := b.described[e.Ordinal]
	if !known {
		p = Property{
			Update: b.update(e.Ordinal), Age: b.latest() - e.Ordinal, Source: sourceOf(b.record(e.After)),
			Config: b.configChanges(e.Ordinal), Note: b.doubt(e),
		}
		b.described[e.Ordinal] = p
	}
	p.Side, p.Path = side.String(), path.String()
	return p
}

// leaf is a value on its way back through a timeline.
type leaf struct {
	path  state.Path
	value any
	// earlier is its path in the version reached, which differs in a list member that moved.
	earlier  state.Path
	event    *index.Event
	cosmetic diff.Labels
	// unreadable is set for a secret that was re-encrypted since event; suspect is the last update
	// since then that wrote the resource and changed no readable input.
	unreadable bool
	suspect    *index.Event
	// concealed is the update that made a secret of a plain value. No key can compare those two.
	concealed   *index.Event
	respellings []respelled
}

// trace finds the event that set each leaf at or below a path. It reads only the rows of events
// that touch a leaf which is still open.
func (b *blamer) trace(side diff.Side, path state.Path, events []index.Event) []*leaf {
	var leaves []*leaf
	open := map[string][]*leaf{}
	state.Leaves(path.Get(b.record(events[len(events)-1].After).side(side)), path, func(path state.Path, value any) {
		l := &leaf{path: path, value: value, earlier: path}
		property, _ := path[0].(string)
		leaves, open[property] = append(leaves, l), append(open[property], l)
	})
	for i := len(events) - 1; i >= 0 && len(open) > 0; i-- {
		e := &events[i]
		var tracer *diff.Tracer
		trace := func(path state.Path) diff.Origin {
			if tracer == nil {
				tracer = diff.NewTracer(b.record(e.Before).side(side), b.record(e.After).side(side), b.all)
			}
			return tracer.Trace(path)
		}
		for property, waiting := range open {
			changes := lists.Where(e.Changes, func(c index.Change) bool { return c.Side == side && state.Property(c.Path) == property })
			if !e.Created() && len(changes) == 0 {
				continue
			}
			settled := func(l *leaf) bool { return b.settle(l, side, e, l.origin(changes, trace)) }
			if open[property] = slices.DeleteFunc(waiting, settled); len(open[property]) == 0 {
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

// origin traces a leaf through the changes of its property. A flap makes the same few cosmetic
// changes hundreds of times, and their digests tell so without the rows.
func (l *leaf) origin(changes []index.Change, trace func(state.Path) diff.Origin) diff.Origin {
	const remembered, mostChanges = 4, 32
	for _, known := range l.respellings {
		if slices.Equal(known.changes, changes) && slices.Equal(known.path, l.earlier) {
			return known.origin
		}
	}
	origin := trace(l.earlier)
	if len(changes) > 0 && len(changes) <= mostChanges && !slices.ContainsFunc(changes, func(c index.Change) bool { return c.Cosmetic == 0 }) {
		l.respellings = append(l.respellings[max(len(l.respellings)-remembered+1, 0):], respelled{changes, l.earlier, origin})
	}
	return origin
}

// settle reports whether an event set a leaf, and otherwise moves the leaf to before it.
func (b *blamer) settle(l *leaf, side diff.Side, e *index.Event, origin diff.Origin) bool {
	switch {
	case e.Created(), origin.Changed:
	case origin.Cosmetic != 0 && (b.all || b.actedOn(e, l.earlier.String())):
		l.cosmetic = origin.Cosmetic
	default:
		if origin.Unknown {
			l.unreadable = true
			if l.suspect == nil && b.hidesCause(e) {
				l.suspect = e
			}
			if l.concealed == nil && !isSecret(origin.Path.Get(b.record(e.Before).sideWith(side, state.Property(origin.Path.String())))) {
				l.concealed = e
			}
		}
		l.earlier = origin.Path
		return false
	}
	l.event = e
	return true
}

// actedOn reports whether a provider did something about the respelling of a path.
func (h *History) actedOn(e *index.Event, path string) bool {
	if h.isRefresh(e.Ordinal) || !touches(e, diff.Inputs, path) {
		return false
	}
	if touches(e, diff.Outputs, path) {
		return true
	}
	// The write is put down to this path unless another change accounts for it.
	other := e.Has(func(c index.Change) bool {
		return c.Side == diff.Inputs && !c.Unknown && !c.Generated && !state.Overlap(c.Path, path) &&
			(c.Real() && !c.Removed || touches(e, diff.Outputs, c.Path))
	})
	return !other && (e.Replaced || wrote(e) && !h.versions[e.Ordinal].Refreshing)
}

// wrote reports whether a provider wrote or read a resource. Early releases kept no modification time.
func wrote(e *index.Event) bool { return e.Modified || e.Replaced || touches(e, diff.Outputs, "") }

// hidesCause reports whether an update wrote a resource although no readable input changed.
func (h *History) hidesCause(e *index.Event) bool {
	return (e.Modified || e.Replaced) && !h.isRefresh(e.Ordinal) &&
		!e.Has(func(c index.Change) bool { return c.Side == diff.Inputs && !c.Unknown && !c.Generated })
}

func (h *History) secretDoubt(l *leaf) string {
	switch {
	case l.concealed != nil && l.concealed == l.suspect:
		return fmt.Sprintf("%s became a secret in %s, and probably changed there: that update wrote the resource with no other change",
			l.path, h.label(l.concealed.Ordinal))
	case l.suspect != nil:
		return fmt.Sprintf("the secret %s probably changed in %s, which wrote the resource with no other change; hist ingest --decrypt can tell",
			l.path, h.label(l.suspect.Ordinal))
	case l.concealed != nil:
		return fmt.Sprintf("%s became a secret in %s, and may have changed then or since", l.path, h.label(l.concealed.Ordinal))
	}
	return "a secret: without --decrypt, a change to one of the same length does not show"
}

// lastSet returns the last event up to a version that really changed anything at or below a path.
func (h *History) lastSet(id *index.Identity, side diff.Side, path string, ordinal int) *index.Event {
	events, _ := h.split(id, ordinal)
	for i := len(events) - 1; i >= 0; i-- {
		e := &events[i]
		if e.Created() || !h.isRefresh(e.Ordinal) && e.ChangedAt(path, func(c index.Change) bool { return c.Side == side && c.Real() }) {
			return e
		}
	}
	return nil
}

// sourceOf turns "project:///infra/db.ts#12,3" into "infra/db.ts:12".
func sourceOf(r *record) string {
	position, err := url.Parse(r.SourcePosition())
	if err != nil || position.Path == "" {
		return ""
	}
	file := position.Path
	if position.Scheme == "project" {
		file = strings.TrimPrefix(file, "/")
	}
	if line, _, _ := strings.Cut(position.Fragment, ","); line != "" {
		return file + ":" + line
	}
	return file
}
