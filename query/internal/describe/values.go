package describe

import (
	"fmt"
	"strings"
	"time"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/history"
	"github.com/stackhist/hist/query/internal/safe"
)

// EvidenceWidth is how much of a pair of values goes into a sentence.
const EvidenceWidth = 72

// Names lists resources for a sentence.
func Names(urns []state.URN, limit int) string {
	return words.List(lists.Map(urns, state.URN.Short), limit)
}

// Brief cuts one value for a sentence.
func Brief(v safe.Value) string { return v.Short(EvidenceWidth * 2 / 3) }

// Phrase puts a change into a sentence.
func Phrase(c safe.Change) string {
	switch {
	case c.Unknown:
		return c.Path + " (a secret, which may have changed)"
	case len(c.Inside) > 0:
		return c.Path + " at " + Places(c.Inside)
	case c.Old.IsZero() && c.New.Object() == nil:
		return c.Path + " added as " + Brief(c.New)
	case c.New.IsZero() && c.Old.Object() == nil:
		return c.Path + " removed, was " + Brief(c.Old)
	case c.Old.Equal(c.New):
		return c.Path + " changed " + Brief(c.New)
	}
	return c.Path + " " + c.Gist(EvidenceWidth)
}

// PlacesInSentence is how many changes within one string a sentence has room for.
const PlacesInSentence = 2

func Places(inside []safe.Inner) string {
	text := strings.Join(lists.Map(lists.Head(inside, PlacesInSentence), Place), "; ")
	if more := len(inside) - PlacesInSentence; more > 0 {
		text += "; and " + words.Count(more, "more place")
	}
	return text
}

func Place(inner safe.Inner) string {
	return inner.Place + ": " + inner.Gist(EvidenceWidth)
}

// ConfigLine lists how a version's config differs from the one before.
func (w *Writer) ConfigLine(ordinal int) string {
	return words.List(lists.Map(w.Mask.Config(w.ConfigChanges(ordinal)), Phrase), 3)
}

// OneOrCount names one resource, and counts several.
func OneOrCount(first state.URN, n int) string {
	return words.Choose(n, first.Short(), words.Count(n, "resource"))
}

// KeyPaths spells top-level properties as paths.
func KeyPaths(keys []string) []string {
	return lists.Map(keys, func(key string) string { return state.Path{key}.String() })
}

// MostPlaces is how many further changes within one string get a line of evidence.
const MostPlaces = 8

// Manager names a writer of a Kubernetes object, and the time of its last write.
func Manager(m providers.Manager) string {
	if m.Time.IsZero() {
		return m.Name + ", as managedFields records"
	}
	return fmt.Sprintf("%s at %s, as managedFields records", m.Name, m.Time.UTC().Format(time.DateTime+" UTC"))
}

// KeyChange says how the key of a state's secrets changed.
func KeyChange(c history.KeyChange) string {
	switch {
	case c.From != c.To:
		return "the secrets provider changed from " + c.From + " to " + c.To
	case c.To == "passphrase":
		return "the passphrase's salt changed"
	}
	return "the secrets provider's key changed"
}

// Phrase puts a change into a sentence, with each member of a list under its name.
func (w *Writer) Phrase(c history.Change) string {
	shown := w.Mask.Change(c)
	shown.Path = w.Place(c)
	return Phrase(shown)
}

// Place spells the path of a change with each member of a list under its name, where it has one, as in
// parameters[work_mem].value. A position says little, since a cloud may return the members in any order.
func (w *Writer) Place(c history.Change) string {
	r, path := c.After, c.Path
	if state.IsAbsent(c.New) {
		r, path = c.Before, c.OldPath
	}
	text := ""
	for i, step := range path {
		spelled := path[:i+1].String()[len(path[:i].String()):]
		if _, isIndex := step.(int); isIndex && i < len(path)-1 {
			member := path[:i+1].Get(r.Side(c.Side))
			if name := diff.NameOf(member, w.FactsOf(r, path[:i]).ListKey()); name != "" && name != c.New && name != c.Old {
				spelled = "[" + name + "]"
			}
		}
		text += spelled
	}
	return w.Mask.Text(text)
}
