package report

import (
	"slices"
	"strings"
	"unicode"

	"github.com/stackhist/hist/cmd/internal/render"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query"
)

// The limits that keep a page small. The page says where they cut, and which command shows the rest.
const (
	longestValue   = 400
	sharedContext  = 60
	mostChanges    = 100
	mostProperties = 1000
)

// details is what the panel shows of one resource. assets/data.js declares the same types.
type details struct {
	Source string `json:"source,omitempty"`
	// Removed is set if the blame is that of a resource that is gone.
	Removed    bool       `json:"removed,omitempty"`
	Properties []property `json:"properties"`
	Omitted    int        `json:"omitted,omitempty"`
	// Older holds the runs that set a property, but come before the picture.
	Older map[string]run `json:"older,omitempty"`
	// Diffs is by column.
	Diffs map[int]cellDiff `json:"diffs"`
}

type property struct {
	Version string `json:"version"`
	Name    string `json:"name"`
	Value   string `json:"value"`
	Note    string `json:"note,omitempty"`
}

type cellDiff struct {
	Notes   []string `json:"notes,omitempty"`
	Changes []change `json:"changes,omitempty"`
	Omitted int      `json:"omitted,omitempty"`
}

type change struct {
	Name string `json:"name"`
	// Old and New are nil where there is no value to show.
	Old    *excerpt `json:"old,omitempty"`
	New    *excerpt `json:"new,omitempty"`
	Remark string   `json:"remark,omitempty"`
}

// excerpt is one of two values: what both start with, what differs, and what both end with.
type excerpt [3]string

func (t text) diff(d query.ResourceDiff) cellDiff {
	var shown cellDiff
	note := func(applies bool, text string) {
		if applies {
			shown.Notes = append(shown.Notes, t.clean(text))
		}
	}
	note(d.Note != "", d.Note)
	note(d.RenamedFrom != "", "was "+string(d.RenamedFrom))
	note(d.ID != "" && (d.Action == query.Created || d.Action == query.Deleted), "id "+d.ID)
	note(d.Action == query.Touched, "written, with no readable change")
	note(render.OnlyBookkeeping(d), "only the provider's bookkeeping changed")
	shown.Changes, shown.Omitted = t.changes(d.Changes)
	return shown
}

func (t text) changes(all []query.Change) (shown []change, omitted int) {
	var telling []query.Change
	for _, c := range render.Telling(all) {
		if len(c.Inside) == 0 {
			telling = append(telling, c)
		}
		for _, inner := range c.Inside {
			telling = append(telling, query.Change{Side: c.Side, Path: c.Path + " at " + inner.Place, Old: inner.Old, New: inner.New})
		}
	}
	kept := min(len(telling), mostChanges)
	return lists.Map(telling[:kept], t.change), len(telling) - kept
}

func (t text) change(c query.Change) change {
	shown := change{Name: t.name(c.Side, c.Path), Remark: cosmetic(c.Cosmetic)}
	before, after := t.whole(c.Old.String()), t.whole(c.New.String())
	switch {
	case c.Unknown:
		shown.Remark = "a secret, which may have changed"
	case c.Old.IsZero():
		shown.New = &excerpt{1: words.Shorten(after, longestValue)}
	case c.New.IsZero():
		shown.Old = &excerpt{1: words.Shorten(before, longestValue)}
	case before == after:
		shown.Remark = words.Join("; ", words.Shorten(after, sharedContext)+" changed", shown.Remark)
	default:
		shown.Old, shown.New = contrast(before, after)
	}
	return shown
}

func (t text) name(side, path string) string {
	if side == "inputs" || side == "options" && path == "id" {
		return t.clean(path)
	}
	return strings.TrimSuffix(side, "s") + " " + t.clean(path)
}

func cosmetic(labels []string) string {
	if len(labels) == 0 {
		return ""
	}
	return "cosmetic: " + strings.Join(labels, ", ")
}

// contrast cuts two texts around the words in which they differ.
func contrast(before, after string) (was, is *excerpt) {
	a, b := []rune(before), []rune(after)
	inWord := func(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) }
	start, end := 0, 0
	for start < min(len(a), len(b)) && a[start] == b[start] {
		start++
	}
	for back := 0; start > 0 && inWord(a[start-1]) && back < sharedContext; back++ {
		start--
	}
	for end < min(len(a), len(b))-start && a[len(a)-1-end] == b[len(b)-1-end] {
		end++
	}
	for on := 0; end > 0 && inWord(a[len(a)-end]) && on < sharedContext; on++ {
		end--
	}
	head, tail := string(a[:start]), string(a[len(a)-end:])
	if max(len(a), len(b)) > longestValue/2 {
		if tail = words.Shorten(tail, sharedContext); start > sharedContext {
			head = "…" + string(a[start-sharedContext:start])
		}
	}
	cut := func(whole []rune) *excerpt {
		return &excerpt{head, words.Shorten(string(whole[start:len(whole)-end]), longestValue), tail}
	}
	return cut(a), cut(b)
}

// setBlame lists the properties under the updates that set them, newest first.
func (d *details) setBlame(t text, b *query.Blame, drawn func(version string) bool) {
	d.Source, d.Removed = t.clean(b.Source), b.Deleted != nil
	telling := slices.DeleteFunc(render.NewestFirst(b.Properties), func(p query.Property) bool { return p.Bookkeeping })
	kept := min(len(telling), mostProperties)
	d.Omitted, d.Older = len(telling)-kept, map[string]run{}
	d.Properties = lists.Map(telling[:kept], func(p query.Property) property {
		version := t.clean(p.Version)
		if !drawn(version) {
			d.Older[version] = t.run(p.Update)
		}
		return property{
			Version: version, Name: t.name(p.Side, p.Path), Value: words.Shorten(t.whole(p.Value.String()), longestValue),
			Note: t.clean(words.Join("; ", cosmetic(p.Cosmetic), p.Note)),
		}
	})
}
