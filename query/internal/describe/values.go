package describe

import (
	"cmp"
	"fmt"
	"strings"
	"time"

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
	place := c.Place()
	switch policy := Policy(c); {
	case c.Unknown:
		return place + " (" + c.Doubt() + ")"
	case policy != "":
		return place + " at " + policy
	case len(c.Inside) > 0:
		return place + " at " + Places(c.Inside)
	case c.Old.IsZero() && c.New.Object() == nil:
		return place + " added as " + Brief(c.New)
	case c.New.IsZero() && c.Old.Object() == nil:
		return place + " removed, was " + Brief(c.Old)
	case c.Old.Equal(c.New):
		return place + " changed " + Brief(c.New)
	}
	return place + " " + c.Gist(EvidenceWidth)
}

// Policy says what changed in a policy's statements. It returns "" for any other change.
func Policy(c safe.Change) string {
	statements := c.Statements()
	if len(statements) == 0 || !c.IsPolicy() {
		return ""
	}
	places := append(lists.Map(statements, safe.Statement.Gist), lists.Map(c.BesideStatements(), Place)...)
	return firstPlaces(places, len(places))
}

// PlacesInSentence is how many changes within one string a sentence has room for.
const PlacesInSentence = 2

// Places puts the first differences within a string into a sentence.
func Places(inside []safe.Inner) string {
	return firstPlaces(lists.Map(lists.Head(inside, PlacesInSentence), Place), len(inside))
}

func firstPlaces(places []string, total int) string {
	text := strings.Join(lists.Head(places, PlacesInSentence), "; ")
	if more := total - PlacesInSentence; more > 0 {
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
func (w *Writer) Phrase(c history.Change) string { return Phrase(w.Mask.Change(c)) }

// Place spells the path of a change with each member of a list under its name, where it has one.
func (w *Writer) Place(c history.Change) string {
	return w.Mask.Text(cmp.Or(w.Mask.NamedPath(c), c.Path.String()))
}

// ShortPath is for a title. Of a long path it keeps the end, which says most: the last keys that fit, but at
// least the last one that can start a path.
func ShortPath(text string) string {
	const longest = 20
	path, err := state.ParseNamedPath(text)
	for i := 1; err == nil && i < len(path) && len(text) > longest; i++ {
		if _, isMember := path[i].(state.Member); isMember { // its name tells it from its like
			break
		}
		if end := path[i:].String(); !strings.HasPrefix(end, "[") {
			text = end
		}
	}
	return text
}
