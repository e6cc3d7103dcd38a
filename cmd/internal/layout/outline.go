// Package layout groups, ranks and folds findings. Text, Markdown and HTML all show what it arranges,
// so they agree on what is worst and on what is left out. Its texts are raw: a renderer must clean them.
package layout

import (
	"cmp"
	"slices"

	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query"
)

// Item is a finding that stands for itself, and the findings that only follow from it.
type Item struct {
	query.Entry
	Echoes []query.Entry
}

// Outline is a diagnosis in the order in which it is read.
type Outline struct {
	// Urgent and Harmless are open, and the worst is first. Of the Resolved, the newest is first.
	Urgent, Harmless, Resolved []Item
	// Accepted are the open ones that the team lets pass.
	Accepted []Item
}

// Of arranges a diagnosis.
func Of(d *query.Diagnosis) Outline {
	entries := d.Entries()
	byID := map[string]query.Entry{}
	for _, e := range entries {
		byID[e.ID] = e
	}
	echoes := map[string][]query.Entry{}
	var causes []query.Entry
	for _, e := range entries {
		if cause := causeOf(e, byID); cause.ID == e.ID {
			causes = append(causes, e)
		} else {
			echoes[cause.ID] = append(echoes[cause.ID], e)
		}
	}
	var o Outline
	for _, e := range causes {
		switch item := (Item{e, echoes[e.ID]}); {
		case !e.Open:
			o.Resolved = append(o.Resolved, item)
		case e.Accepted != nil:
			o.Accepted = append(o.Accepted, item)
		case e.Severity == query.Info:
			o.Harmless = append(o.Harmless, item)
		default:
			o.Urgent = append(o.Urgent, item)
		}
	}
	slices.SortStableFunc(o.Resolved, func(a, b Item) int { return a.Age - b.Age })
	return o
}

// causeOf follows a finding back to the one under which it is shown. That is never one that matters
// less, or the fold would hide it, nor one of which only either is accepted. Findings that follow from
// each other stand for themselves.
func causeOf(e query.Entry, byID map[string]query.Entry) query.Entry {
	at := e
	for range len(byID) {
		cause, known := byID[at.EchoOf]
		if !known || WorseFirst(at.Finding, cause.Finding) < 0 || at.Open && (at.Accepted == nil) != (cause.Accepted == nil) {
			return at
		}
		at = cause
	}
	return e
}

// All returns every item, the worst first.
func (o Outline) All() []Item { return slices.Concat(o.Urgent, o.Accepted, o.Harmless, o.Resolved) }

// Find returns the item of a finding, even of one that follows from another.
func (o Outline) Find(e query.Entry) Item {
	all := o.All()
	if at := slices.IndexFunc(all, func(item Item) bool { return item.ID == e.ID }); at >= 0 {
		return all[at]
	}
	return Item{Entry: e}
}

// NewestMissing stands in place of an all-clear where hist could not see how things stand.
const NewestMissing = "The newest state could not be read, so the stack may have faults that do not show."

// Unexplained counts the changes that are probably no drift, though nothing proves it. It may be "".
func Unexplained(d *query.Diagnosis) string {
	n := len(d.Unexplained)
	if n == 0 {
		return ""
	}
	return "Refreshes found " + words.Count(n, "unexplained change") + ", probably not drift."
}

// Severities counts findings that need attention, as in "3 critical, 2 warnings".
func Severities(urgent []Item) string {
	critical := lists.Count(urgent, func(item Item) bool { return item.Severity == query.Critical })
	return words.Join(", ", Some(critical, "critical", "critical"), Some(len(urgent)-critical, "warning"))
}

// Some is words.Count, but empty for none.
func Some(n int, noun string, plural ...string) string {
	if n == 0 {
		return ""
	}
	return words.Count(n, noun, plural...)
}

// ByKind groups findings by kind, in the order given.
func ByKind(items []Item) [][]Item {
	return lists.Group(items, func(item Item) string { return item.Kind })
}

// Census counts findings by kind, in the order given.
func Census(items []Item) string {
	counts := lists.Map(ByKind(items), func(group []Item) string {
		kind := query.WordsFor(group[0].Kind)
		return words.Count(len(group), kind.One, kind.Many)
	})
	return words.List(counts, len(counts))
}

// Fold divides findings, worst first, into those that get a line and the rest. Within a severity the
// kinds take turns, so that many of one kind cannot bury another.
func Fold(items []Item, room int) (shown, rest []Item) {
	turns, seen := map[string]int{}, map[[2]string]int{}
	for _, item := range items {
		group := [2]string{string(item.Severity), item.Kind}
		turns[item.ID] = seen[group]
		seen[group]++
	}
	inTurn := slices.SortedStableFunc(slices.Values(items), func(a, b Item) int {
		return cmp.Or(WorseFirst(a.Finding, b.Finding), turns[a.ID]-turns[b.ID])
	})
	kept := map[string]bool{}
	for _, item := range lists.Head(inTurn, room) {
		kept[item.ID] = true
	}
	return lists.Where(items, func(item Item) bool { return kept[item.ID] }), lists.Where(items, func(item Item) bool { return !kept[item.ID] })
}

// WorseFirst orders findings by whether they are open, and then by severity.
func WorseFirst(a, b *query.Finding) int {
	return cmp.Or(lists.TrueFirst(a.Open, b.Open), a.Severity.Rank()-b.Severity.Rank())
}

// Tag returns the word that heads a finding of a kind.
func Tag(kind string, f *query.Finding) string {
	if f.Open {
		return query.WordsFor(kind).Open
	}
	return query.WordsFor(kind).Resolved
}

// Resolved is the Status of a finding that no longer holds.
const Resolved = "resolved"

// Headline is a finding on one line.
type Headline struct {
	// Status is its severity, or Resolved.
	Status, ID, Tag, Title, Version string
}

// Headline returns the item's line.
func (item Item) Headline() Headline {
	h := Headline{string(item.Severity), item.ID, Tag(item.Kind, item.Finding), item.Title, words.After("v", item.Version)}
	if !item.Open {
		h.Status = Resolved
	}
	return h
}
