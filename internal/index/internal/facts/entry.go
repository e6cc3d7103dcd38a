package facts

import (
	"fmt"
	"strings"

	"github.com/stackhist/hist/internal/index/internal/codec"
)

// Entry is one state of a stack as its source gave it, or a place in the history that has none.
type Entry struct {
	// Key orders the entries. It is the source's own key; that of a write of the live checkpoint
	// is from [Writer.NewWrite].
	Key string
	// Label is the version as users name it. Once given, it stays.
	Label string
	// Gap says why the state is not in the index; it is empty when it is.
	Gap Gap
	// Flaw says what was wrong with the entry's files, if anything.
	Flaw string
	// ReadAt is when the entry was fetched, in Unix seconds.
	ReadAt int64
	// Provisional marks a live checkpoint that was read while the stack was locked.
	Provisional bool
	// Backup marks a backup copy that stands in for a history entry.
	Backup bool
	// Described is set when the update record is the source's own.
	Described bool
	// Writes says whether the writes between the entry before and this one were read.
	Writes Writes

	// The rest is set by the index. Classified is set once the secrets have been compared.
	Classified bool
	// LostUpdate is set while a stand-in takes the place of an update record that damage has cost.
	LostUpdate            bool
	UpdatePart, FramePart uint64
}

// Gap is a reason why an entry has no state.
type Gap string

// The reasons for a gap.
const (
	Damaged    Gap = "damaged"
	Pruned     Gap = "pruned"
	NotFetched Gap = "not fetched"
	// Lost is a state that the index had, and that damage to its file has cost.
	Lost Gap = "lost"
)

func (e *Entry) Encode() []byte {
	var out codec.Encoder
	out.String(e.Label)
	out.String(string(e.Gap))
	out.String(e.Flaw)
	out.Int64(e.ReadAt)
	out.Flags(e.Provisional, e.Backup, e.Described, e.Classified, e.LostUpdate, e.Writes == WritesPartlyRead, e.Writes == WritesAllRead)
	out.Uint(e.UpdatePart)
	out.Uint(e.FramePart)
	return out
}

func DecodeEntry(key, record []byte) (Entry, error) {
	d := codec.NewDecoder(record)
	e := Entry{Key: string(key), Label: d.String(), Gap: Gap(d.String()), Flaw: d.String(), ReadAt: d.Int64()}
	var partlyRead, allRead bool
	d.Flags(&e.Provisional, &e.Backup, &e.Described, &e.Classified, &e.LostUpdate, &partlyRead, &allRead)
	if partlyRead {
		e.Writes = WritesPartlyRead
	} else if allRead {
		e.Writes = WritesAllRead
	}
	e.UpdatePart, e.FramePart = d.Uint(), d.Uint()
	return e, d.Done()
}

// placeholderMark is in the key of a placeholder. It sorts after the live checkpoints.
const placeholderMark = "+lost"

// PlaceholderKey returns a key for a lost version with a number, after the entry with a key.
func PlaceholderKey(after string, number int) string {
	return fmt.Sprintf("%s%s%09d", after, placeholderMark, number)
}

// Placeholder reports whether the entry stands for a lost version whose key is lost too. Its label
// is that version's.
func (e *Entry) Placeholder() bool { return strings.Contains(e.Key, placeholderMark) }
