package query

import (
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/suggest"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/browse"
	"github.com/stackhist/hist/query/internal/describe"
	"github.com/stackhist/hist/query/internal/history"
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
	// Note is set if the resource was asked for by a cloud id that it no longer has, or the path
	// leads into a string or a secret.
	Note string `json:"note,omitempty"`
}

// Deletion is the update in which a resource left the state.
type Deletion struct {
	Update
	Note string `json:"note,omitempty"`
}

// Property is a value and the update that set it.
type Property struct {
	Side string `json:"side"`
	Path string `json:"path"`
	// NamedPath is as in a Change.
	NamedPath string `json:"named_path,omitempty"`
	Value     Value  `json:"value"`
	// Inside is what the update changed within a string of JSON, YAML or several lines.
	Inside []Inner `json:"inside,omitempty"`
	Update
	// Age counts the versions that have come since.
	Age int `json:"age"`
	// Removed is set, among the values of a path, where there ceased to be one.
	Removed  bool     `json:"removed,omitempty"`
	Cosmetic []string `json:"cosmetic,omitempty"`
	// EchoesInput is set for an output that has the value of the input of the same path.
	EchoesInput bool `json:"echoes_input,omitempty"`
	// Bookkeeping is set for an output that the provider or the server keeps for itself.
	Bookkeeping bool `json:"bookkeeping,omitempty"`
	// LastSet is, for a value that a refresh read, the update in which the program last set it.
	LastSet *Update `json:"last_set,omitempty"`
	// Source is where the program declared the resource in that update.
	Source string `json:"source,omitempty"`
	// Config is the stack config that changed in the same update.
	Config []Change `json:"config,omitempty"`
	// Note says what the history cannot show about this change.
	Note string `json:"note,omitempty"`

	// former is the value before the update, if that is known and may be shown.
	former Value
}

// Change returns what the update did to the property.
func (p Property) Change() Change {
	return Change{Side: p.Side, Path: p.Path, NamedPath: p.NamedPath, Old: p.former, New: p.Value, Inside: p.Inside, Cosmetic: p.Cosmetic}
}

// Blame answers for the filter's resource, as of its Until. With a path, it lists every value that
// the path has had, newest first. Cosmetic changes that the provider did not act on are skipped,
// unless the filter asks for all.
func (h *History) Blame(f Filter, path string) (*Blame, error) {
	if f.Resource == "" {
		return nil, errs.Errorf("blame needs a resource").Hint("give its name, URN or cloud id")
	}
	s, err := h.scope(f)
	if err != nil {
		return nil, err
	}
	if events, later := h.history.Split(s.Resource, s.To); len(events) == 0 {
		return nil, errs.Errorf("%s was not yet in the state at %s", s.Resource.URN().Short(), f.Until).
			Hint("it came in version %s", h.label(later[0].Ordinal))
	}
	b := h.newBlamer(s)
	if next := browse.FormerID(s.Resource, f.Resource, b.ID, s.To); next > 0 {
		b.Note = h.words.FormerID(s.Resource, next)
	}
	if path != "" {
		return b.Blame, b.listValues(path)
	}
	b.listProperties()
	return b.Blame, nil
}

// Paths returns every path into the last known properties of a resource.
func (h *History) Paths(resource string) ([]string, error) {
	id, err := h.history.Resource(resource, h.history.Latest())
	if err != nil {
		return nil, err
	}
	return browse.PathsOf(h.history.RecordUpTo(id, h.history.Latest())), nil
}

// blamer fills a Blame of the scope's resource, which must have been in the state by the scope's end.
type blamer struct {
	*Blame
	h     *History
	scope history.Scope
	// living are the resource's events without a last deletion, and current is its record after them.
	living  []index.Event
	current *history.Record
	// described holds what the properties of one version have in common.
	described map[int]Property
}

func (h *History) newBlamer(s history.Scope) *blamer {
	b := &blamer{h: h, scope: s, current: h.history.RecordUpTo(s.Resource, s.To), described: map[int]Property{}}
	b.Blame = &Blame{URN: s.Resource.URNAt(s.To), ID: b.current.ID, At: h.label(s.To), Source: b.current.Source(), Properties: []Property{}}
	b.living, _ = h.history.Split(s.Resource, s.To)
	if last := &b.living[len(b.living)-1]; last.Deleted() {
		b.Deleted, b.living = &Deletion{h.words.Update(last.Ordinal), h.words.Doubt(last)}, b.living[:len(b.living)-1]
	}
	return b
}

func (b *blamer) property(e *index.Event, side diff.Side, path state.Path) Property {
	p, known := b.described[e.Ordinal]
	if t := b.h.history; !known {
		p = Property{
			Update: b.h.words.Update(e.Ordinal), Age: t.Latest() - e.Ordinal, Source: t.Record(e.After).Source(),
			Config: b.h.mask.Config(t.ConfigChanges(e.Ordinal)), Note: b.h.words.Doubt(e),
		}
		b.described[e.Ordinal] = p
	}
	p.Side, p.Path = side.String(), path.String()
	p.Bookkeeping = side == diff.Outputs && providers.IsBookkeeping(b.current.Type, p.Path)
	return p
}

func (b *blamer) listProperties() {
	t := b.h.history
	b.Properties = lists.Map(browse.Blame(t, b.living, b.scope.All), func(l *browse.Leaf) Property {
		p := b.property(l.Event, l.Side, l.Path)
		p.Value, p.Cosmetic = b.h.mask.At(b.current, l.Side, l.Path, l.Value), l.Cosmetic.Names()
		p.NamedPath = b.h.mask.Named(b.current, l.Side, l.Path)
		p.EchoesInput = l.Side == diff.Outputs && diff.Digest(l.Path.Get(b.current.Side(diff.Inputs))) == diff.Digest(l.Value)
		if l.Former != nil && !b.h.mask.HoldsCredential(b.current, l.Side, l.Path) {
			p.Inside, p.former = b.h.mask.Inside(l.Former, l.Value, diff.Change.Real), b.h.mask.At(b.current, l.Side, l.Path, l.Former)
		}
		if l.LastSet != nil {
			p.LastSet = new(b.h.words.Update(l.LastSet.Ordinal))
		}
		if state.IsSecret(l.Value) && (l.Reencrypted || !t.Reader.Decrypted()) && l.Event.Ordinal < b.scope.To {
			p.Note = b.h.words.SecretDoubt(l)
		}
		return p
	})
}

func (b *blamer) listValues(text string) error {
	b.Path = text
	path, err := state.ParseNamedPath(text)
	if err != nil || len(path) == 0 {
		return errs.Errorf("%q is not a property path", text).
			Hint("write it as Pulumi does: tags.owner, rules[0].port, parameters[work_mem] or labels[\"app.io/name\"]")
	}
	values := browse.ValuesOf(b.h.history, b.scope, path)
	if values != nil && len(values.Path) < len(path) {
		b.Path = values.Path.String()
		b.Note = words.Join("; ", b.Note, b.Path+" is one value to Pulumi, and "+text+" lies within it")
	}
	if values == nil {
		return errs.Errorf("%s has never had a property %s", b.URN.Short(), text).
			Hint("%s", suggest.Hint(text, browse.PathsOf(b.current)))
	}
	b.Skipped = values.Skipped
	for _, set := range values.Settings {
		p := b.property(set.Event, set.Side, set.Path)
		// A value that was ever a secret is masked in the versions where it was none.
		if p.Value = b.h.mask.At(set.After, set.Side, set.Path, set.New); set.EverSecret {
			p.Value = b.h.mask.Value(set.New, true)
		}
		p.Removed, p.Cosmetic, p.EchoesInput = p.Value.IsZero(), set.Cosmetic.Names(), set.EchoesInput()
		if !set.EverSecret {
			c := b.h.mask.Change(set.Change)
			p.Inside, p.former, p.NamedPath = c.Inside, c.Old, c.NamedPath
		}
		if t := b.h.history; set.Unknown {
			p.Note = describe.ProbablyChanged
		} else if set.Side == diff.Inputs && !t.IsRefresh(set.Event.Ordinal) && t.OnlyRead(set.Event, set.Path) {
			p.Note = "the run's refresh read this from the cloud; the program did not set it"
		}
		b.Properties = append(b.Properties, p)
	}
	return nil
}
