package facts

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Between two runs, the live checkpoint can be written by state edits and killed runs. Such a write
// is an entry whose key is that of the run before it, "+" and one or more counts with dots between.
// The last count is the one in its label; the others only put it in its place.

// Writes says what is known of the writes of the live checkpoint between a version and the one before.
type Writes uint8

const (
	// WritesUnread means that no ingest has looked for them.
	WritesUnread Writes = iota
	// WritesPartlyRead means that those which the backend had are versions, and that it may have lacked some.
	WritesPartlyRead
	// WritesAllRead means that nothing changed the state in between but what made this version.
	WritesAllRead
)

// KeptWrites says which earlier writes of the live checkpoint a backend may have. It is empty for none.
type KeptWrites string

const (
	// KeepsLastWrite is a backend that has only the write before the live one.
	KeepsLastWrite KeptWrites = "last"
	// KeepsWrites is one that has more, or a bucket that has not been asked.
	KeepsWrites KeptWrites = "any"
)

// MarkWrites records what is known of the writes before an entry.
func (w *Writer) MarkWrites(key string, known Writes) {
	if at, found := w.Find(key); found && w.entries[at].Writes != known {
		w.entries[at].Writes = known
		w.save(&w.entries[at])
	}
}

// NewWrite returns the key and label for a write that goes right after the entry with a key, or
// first if that is empty. The label has the next count that is free since the run before it.
func (w *Writer) NewWrite(after string) Entry {
	run, counts, _ := strings.Cut(after, "+")
	number, highest, next := "0", 0, ""
	first, _ := w.Find(run)
	for _, e := range w.entries[first:] {
		if base, _, _ := strings.Cut(e.Key, "+"); base != run {
			break
		}
		if e.Key > after && next == "" {
			next = e.Key
		}
		if e.Key <= after {
			number, _, _ = strings.Cut(e.Label, "+")
		}
		highest = max(highest, countIn(e.Key))
	}
	count := fmt.Sprintf("%06d", highest+1)
	// The shortest key that fits: as many of the earlier entry's counts as it takes, then zeros.
	stem := run + "+"
	for next != "" && stem+count >= next {
		var step string
		step, counts, _ = strings.Cut(counts, ".")
		stem += cmp.Or(step, "000000") + "."
	}
	return Entry{Key: stem + count, Label: number + "+" + strconv.Itoa(highest+1)}
}

// IsLive reports whether a key is that of a write of the live checkpoint.
func IsLive(key string) bool { return strings.Contains(key, "+") }

// countIn returns the count in the label of the entry with a key, or 0 if that is no write.
func countIn(key string) int {
	if !IsLive(key) {
		return 0
	}
	count, _ := strconv.Atoi(key[strings.LastIndexAny(key, "+.")+1:]) // a placeholder has none
	return count
}

// irregularCounts returns what follows "+" in the keys after the last run, with spaces between,
// unless that is 1, 2 and so on.
func irregularCounts(entries []Entry) string {
	var all []string
	for _, e := range slices.Backward(entries) {
		_, counts, found := strings.Cut(e.Key, "+")
		if !found || e.Placeholder() {
			break
		}
		all = append(all, counts)
	}
	slices.Reverse(all)
	if slices.Equal(all, regularCounts(len(all))) {
		return ""
	}
	return strings.Join(all, " ")
}

func regularCounts(n int) []string {
	var all []string
	for count := 1; count <= n; count++ {
		all = append(all, fmt.Sprintf("%06d", count))
	}
	return all
}

// LastEntries returns those that a label names: the last of the history, and the live ones after it.
// Each is marked as lost.
func LastEntries(label Stack) []Entry {
	number, count, _ := strings.Cut(label.Latest, "+")
	var entries []Entry
	if label.LastKey != "" {
		entries = append(entries, Entry{Key: label.LastKey, Label: number, Gap: Lost, LostUpdate: true})
	}
	live := strings.Fields(label.LastCounts)
	if len(live) == 0 {
		n, _ := strconv.Atoi(count) // 0 if there is none
		live = regularCounts(n)
	}
	for _, counts := range live {
		key := label.LastKey + "+" + counts
		entries = append(entries, Entry{Key: key, Label: fmt.Sprintf("%s+%d", number, countIn(key)), Gap: Lost})
	}
	return entries
}
