package repair

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/stackhist/hist/internal/checkpoint"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/input"
	"github.com/stackhist/hist/internal/integrity"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/rawjson"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/command"
)

// draft is a state that is being edited. Edits are made in its own text, so that all else stays as
// it was, down to the order of keys, and a text diff against an export shows only them.
type draft struct {
	original *state.Snapshot
	// envelope is the state as a compact export, and deployment the part of it that is edited.
	envelope, deployment []byte
	entries              []*draftEntry
	// failure is the first edit that left an entry unreadable.
	failure error
}

type draftEntry struct {
	*state.Resource
	text []byte
	// restored is set for an entry that was put back, and bringsAll if the cloud resources that it needs come too.
	restored  *Relic
	bringsAll bool
	// revived is set for an old copy that was made live.
	revived bool
}

func newDraft(text []byte) (*draft, error) {
	snapshot, err := checkpoint.Parse(text)
	if err != nil {
		return nil, err
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, input.Text(text)); err != nil {
		return nil, err
	}
	whole := &state.Snapshot{Frame: compact.Bytes()}
	d := &draft{original: snapshot, envelope: whole.Export(), deployment: whole.Deployment()}
	for text := range rawjson.Elements(rawjson.Member(d.deployment, "resources")) {
		d.entries = append(d.entries, &draftEntry{Resource: snapshot.Resources[len(d.entries)], text: text})
	}
	return d, nil
}

func (d *draft) asSnapshot() *state.Snapshot {
	resources := lists.Map(d.entries, func(e *draftEntry) *state.Resource { return e.Resource })
	var frame rawjson.Object
	frame.Add("deployment", withMember(d.deployment, "resources", nil))
	return &state.Snapshot{Frame: frame.Bytes(), Resources: resources}
}

// export returns the state as `pulumi stack export` lays it out or, for SST, as the file that it edits.
func (d *draft) export(stack index.Stack) ([]byte, error) {
	entries := bytes.Join(lists.Map(d.entries, func(e *draftEntry) []byte { return e.text }), []byte(","))
	deployment := withMember(d.deployment, "resources", slices.Concat([]byte("["), entries, []byte("]")))
	text := withMember(d.envelope, "deployment", deployment)
	if command.IsSST(stack) {
		text = state.AsCheckpoint(text, stack.SourceName().Qualified())
	}
	var out bytes.Buffer
	if err := json.Indent(&out, text, "", "    "); err != nil {
		return nil, err
	}
	return append(out.Bytes(), '\n'), d.failure
}

// withMember returns an object with a member set in its place, or left out if value is nil.
func withMember(object []byte, key string, value []byte) []byte {
	var out rawjson.Object
	for name, old := range rawjson.Members(object) {
		if string(name) != key {
			out.Add(string(name), old)
		} else if value != nil {
			out.Add(key, value)
			value = nil
		}
	}
	if value != nil {
		out.Add(key, value)
	}
	return out.Bytes()
}

func jsonText[T state.URN | state.ProviderRef | []state.URN | []string](value T) []byte {
	text, _ := json.Marshal(value) // strings always encode
	return text
}

// set changes one member of an entry, or leaves it out if value is nil.
func (d *draft) set(e *draftEntry, key string, value []byte) {
	e.text = withMember(e.text, key, value)
	parsed, err := checkpoint.Parse(slices.Concat([]byte(`{"deployment":{"resources":[`), e.text, []byte(`]}}`)))
	if err != nil {
		d.failure = err
		return
	}
	e.Resource = parsed.Resources[0]
}

// withURN returns the entry that has a URN, a live one if possible, or nil.
func (d *draft) withURN(urn state.URN) *draftEntry {
	return preferLive(lists.Where(d.entries, func(e *draftEntry) bool { return e.URN == urn }))
}

func preferLive(entries []*draftEntry) *draftEntry {
	if len(entries) == 0 {
		return nil
	}
	return entries[max(slices.IndexFunc(entries, func(e *draftEntry) bool { return !e.Delete }), 0)]
}

func (d *draft) remove(gone *draftEntry) {
	d.entries = lists.Where(d.entries, func(e *draftEntry) bool { return e != gone })
}

// supplant puts an entry in the place of another with its URN, which leaves the state.
func (d *draft) supplant(gone, e *draftEntry) {
	d.remove(e)
	d.entries[slices.Index(d.entries, gone)] = e
}

// need is a reference that an earlier entry must satisfy.
type need struct{ kind, target string }

func (e *draftEntry) needs() []need {
	var needs []need
	add := func(kind string, targets ...state.URN) {
		for _, target := range targets {
			if target != "" {
				needs = append(needs, need{kind, string(target)})
			}
		}
	}
	if !e.PendingReplacement {
		add(integrity.Provider, state.URN(e.Provider))
	}
	add(integrity.Parent, e.Parent)
	add(integrity.Dependency, e.Dependencies...)
	for _, dependency := range e.PropertyDependencies {
		add(integrity.PropertyDependency, dependency.On)
	}
	add(integrity.DeletedWith, e.DeletedWith)
	add(integrity.ReplaceWith, e.ReplaceWith...)
	return needs
}

// supplies returns the targets that an entry satisfies.
func (e *draftEntry) supplies() []string {
	if state.IsProviderType(e.Type) {
		return []string{string(e.URN), string(integrity.ProviderRef(e.Resource))}
	}
	return []string{string(e.URN)}
}

// relink makes every reference to a URN name another or, if that is empty, takes it out.
// It returns the entries that it changed, and the kinds of reference.
func (d *draft) relink(from, to state.URN) (changed []*draftEntry, kinds []string) {
	swap := func(list []state.URN) []state.URN {
		if to == "" || slices.Contains(list, to) {
			return lists.Where(list, func(urn state.URN) bool { return urn != from })
		}
		return lists.Map(list, func(urn state.URN) state.URN {
			if urn == from {
				return to
			}
			return urn
		})
	}
	for _, e := range d.entries {
		found := lists.Where(e.needs(), func(n need) bool { return n.target == string(from) && n.kind != integrity.Provider })
		for _, n := range slices.Compact(found) {
			switch n.kind {
			case integrity.Parent, integrity.DeletedWith:
				d.set(e, n.kind, unlessEmpty(to))
			case integrity.Dependency:
				d.set(e, "dependencies", unlessEmpty(swap(e.Dependencies)))
			case integrity.ReplaceWith:
				d.set(e, n.kind, unlessEmpty(swap(e.ReplaceWith)))
			case integrity.PropertyDependency:
				d.editPropertyDependencies(e, from, swap)
			}
			if !slices.Contains(kinds, n.kind) {
				kinds = append(kinds, n.kind)
			}
		}
		if len(found) > 0 {
			changed = append(changed, e)
		}
	}
	return changed, kinds
}

// editPropertyDependencies edits the list of each property that depends on a URN.
func (d *draft) editPropertyDependencies(e *draftEntry, urn state.URN, edit func([]state.URN) []state.URN) {
	var byProperty rawjson.Object
	for property, list := range rawjson.Members(rawjson.Member(e.text, "propertyDependencies")) {
		if on := e.DependenciesOf(string(property)); slices.Contains(on, urn) {
			list = jsonText(edit(on))
		}
		byProperty.Add(string(property), list)
	}
	d.set(e, "propertyDependencies", byProperty.Bytes())
}

func unlessEmpty[T state.URN | []state.URN](value T) []byte {
	if len(value) == 0 {
		return nil
	}
	return jsonText(value)
}

// urnsOf returns the entries' URNs, each once.
func urnsOf(entries []*draftEntry) []state.URN {
	return lists.Distinct(lists.Map(entries, func(e *draftEntry) state.URN { return e.URN }))
}

func (d *draft) byURN() map[state.URN][]*draftEntry {
	entries := map[state.URN][]*draftEntry{}
	for _, e := range d.entries {
		entries[e.URN] = append(entries[e.URN], e)
	}
	return entries
}

// liveWithID returns the live entry that manages an object of the same type and id, or nil.
func (d *draft) liveWithID(r *state.Resource) *draftEntry {
	return lists.Find(d.entries, func(e *draftEntry) bool {
		return e.ID == r.ID && e.Type == r.Type && !e.Delete && !e.External && !e.PendingReplacement
	})
}
