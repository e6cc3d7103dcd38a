package report

import (
	"slices"

	"github.com/stackhist/hist/cmd/internal/layout"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query"
)

const (
	mostProperties = 1000
	// mostPlaces is how many of the changes within a string stand under its value.
	mostPlaces = 8
)

// blame is what the panel shows of one resource. assets/data.js declares the same types.
type blame struct {
	At     string `json:"at"`
	Source string `json:"source,omitempty"`
	// Removed is set for a resource that is gone.
	Removed    bool       `json:"removed,omitempty"`
	Properties []property `json:"properties"`
	// Omitted and Bookkeeping count the properties that are left out: as too many, and as the provider's own.
	Omitted     int `json:"omitted,omitempty"`
	Bookkeeping int `json:"bookkeeping,omitempty"`
	// Older holds the runs that set a property, but come before the picture.
	Older map[string]run `json:"older,omitempty"`
}

type property struct {
	Version string `json:"version"`
	Name    string `json:"name"`
	Value   string `json:"value"`
	Note    string `json:"note,omitempty"`
	// Inside is what that version changed within the value, and Omitted counts the rest of it.
	Inside  []change `json:"inside,omitempty"`
	Omitted int      `json:"omitted,omitempty"`
	// LastSet is, for a value that a refresh read, the version in which the program last set it.
	LastSet string `json:"lastSet,omitempty"`
}

// blame lists the properties under the updates that set them, newest first. drawn has the versions of the picture.
func (t text) blame(b *query.Blame, drawn map[string]bool) blame {
	shown := blame{At: t.clean(b.At), Source: t.clean(b.Source), Removed: b.Deleted != nil, Older: map[string]run{}}
	cite := func(u query.Update) string {
		version := t.clean(u.Version)
		if !drawn[version] {
			shown.Older[version] = t.run(u)
		}
		return version
	}
	isBookkeeping := func(p query.Property) bool { return p.Bookkeeping }
	properties := layout.NewestFirst(b.Properties)
	shown.Bookkeeping = lists.Count(properties, isBookkeeping)
	properties = slices.DeleteFunc(properties, isBookkeeping)
	shown.Omitted = max(len(properties)-mostProperties, 0)
	shown.Properties = lists.Map(lists.Head(properties, mostProperties), func(p query.Property) property {
		line := property{
			Version: cite(p.Update), Name: t.clean(layout.Name(p.Change())), Value: t.value(p.Value),
			Note: t.clean(words.Join("; ", layout.FormatOnly(p.Cosmetic), p.Note)),
		}
		line.Inside, line.Omitted = t.parts("", p.Change(), mostPlaces)
		if p.LastSet != nil {
			line.LastSet = cite(*p.LastSet)
		}
		return line
	})
	return shown
}
