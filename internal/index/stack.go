package index

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/stackhist/hist/internal/state"
)

// StackName names a stack within a backend, by the string fields Org, Project and Stack. Org is empty
// on self-managed backends. Its String method joins them with slashes.
type StackName = state.StackName

// SST is the Tool of a stack in that framework's store.
const SST = "sst"

// Stack labels one lineage in the index: one stack, from its creation to its removal.
type Stack struct {
	// ID is the lineage's own. Backend and Name can change.
	ID      string    `json:"id"`
	Backend string    `json:"backend"`
	Name    StackName `json:"name"`
	// Legacy is set where the backend knows the stack without a project. Name then has the project
	// of the newest URNs.
	Legacy bool `json:"legacy,omitempty"`
	// Generation counts the lineages that have had this name in this backend, from 1.
	Generation int `json:"generation"`
	// SourceID is the backend's own id for the stack, if it has one.
	SourceID string `json:"sourceId,omitempty"`
	// RecordsEdits is set where an edit of the state is a version of its own, as on Pulumi Cloud.
	RecordsEdits bool `json:"recordsEdits"`
	// Tool is "sst" where the stack's users run that, and have no pulumi command. Name.Project is
	// then the app, and Name.Stack the stage.
	Tool string `json:"tool,omitempty"`
	// EventsAsked is the key of the entry up to which the backend has no further events to give.
	EventsAsked string `json:"eventsAsked,omitempty"`
	// NoBackend is set for a history that was handed over, as exported files are, so that there is
	// no backend to ask for more.
	NoBackend bool `json:"noBackend"`
	// LiveTag identifies the live checkpoint that was last read, and LiveDamaged says that it was unusable.
	LiveTag     string `json:"liveTag,omitempty"`
	LiveDamaged bool   `json:"liveDamaged,omitempty"`
	// LiveGone is set if the last ingest found the history in the backend, but no live state. It is not
	// for a stack that was removed or renamed, or whose last state was empty.
	LiveGone bool `json:"liveGone,omitempty"`
	// Behind is set from when an ingest learns of a newer state until it has read it.
	Behind bool `json:"behind,omitempty"`
	// LockedBy held the stack's lock at the last ingest, since LockedAt, in Unix seconds.
	LockedBy string `json:"lockedBy,omitempty"`
	LockedAt int64  `json:"lockedAt,omitempty"`
	// IngestedAt is when an ingest last ran to its end.
	IngestedAt time.Time `json:"ingestedAt"`
	// KeptWrites says which earlier writes of the live checkpoint the backend may have. WritesTag is
	// the LiveTag up to which they were last read.
	KeptWrites KeptWrites `json:"keptWrites,omitempty"`
	WritesTag  string     `json:"writesTag,omitempty"`

	Versions int `json:"versions"`
	// Latest is the label of the last version, and LastKey the key of the last history entry.
	Latest  string `json:"latest"`
	LastKey string `json:"lastKey,omitempty"`
	// LastCounts lets a salvage name the versions after LastKey, where Latest alone does not.
	LastCounts string `json:"lastCounts,omitempty"`

	// Path is the index file, and Superseded is set if a namesake came later. [Dir.Stacks] sets both.
	Path       string `json:"-"`
	Superseded bool   `json:"-"`
}

// UnmarshalJSON reads a label. One of the first release lacks RecordsEdits and NoBackend, which
// then followed from Backend.
func (s *Stack) UnmarshalJSON(text []byte) error {
	var place struct{ Backend string }
	if err := json.Unmarshal(text, &place); err != nil {
		return err
	}
	s.RecordsEdits, s.NoBackend = strings.HasPrefix(place.Backend, "http"), place.Backend == "files"
	type fields Stack // without this method
	return json.Unmarshal(text, (*fields)(s))
}

// String returns the name by which commands take the stack.
func (s Stack) String() string {
	if s.Superseded {
		return s.Name.String() + "@" + strconv.Itoa(s.Generation)
	}
	return s.Name.String()
}

// SourceName returns the name by which the backend knows the stack.
func (s Stack) SourceName() StackName {
	if s.Legacy {
		return state.StackName{Stack: s.Name.Stack}
	}
	return s.Name
}

// Matches reports whether text names the stack. A superseded one needs its "@" and number.
func (s Stack) Matches(text string) bool {
	if name, found := strings.CutSuffix(text, "@"+strconv.Itoa(s.Generation)); found && s.Name.Matches(name) {
		return true
	}
	return !s.Superseded && s.Name.Matches(text)
}

func (s *Stack) describe(entries []Entry) {
	s.Versions, s.Latest, s.LastKey = len(entries), "", ""
	s.LastCounts = irregularCounts(entries)
	if len(entries) > 0 {
		last := entries[len(entries)-1]
		s.Latest = last.Label
		s.LastKey, _, _ = strings.Cut(last.Key, "+")
	}
}

// takeTime takes the time of an ingest that found nothing new, which only the label beside the file has.
func (s *Stack) takeTime(label Stack) {
	if s.ID == label.ID && s.Versions == label.Versions && s.Latest == label.Latest && label.IngestedAt.After(s.IngestedAt) {
		s.IngestedAt = label.IngestedAt
	}
}

// isAheadOf reports whether s is the label of a later ingest of the same lineage, with other versions.
func (s Stack) isAheadOf(other Stack) bool {
	return s.ID == other.ID && s.IngestedAt.After(other.IngestedAt) && (s.Versions != other.Versions || s.Latest != other.Latest)
}

// Beside each index file lies a copy of its label, so that stacks can be listed and named while
// the file itself is locked or damaged.
func labelPath(path string) string { return strings.TrimSuffix(path, fileSuffix) + ".json" }

type label struct {
	Stack    json.RawMessage `json:"stack"`
	Checksum uint32          `json:"checksum"`
}

func encodeLabel(stack Stack) ([]byte, error) {
	text, err := json.Marshal(stack)
	if err != nil {
		return nil, err
	}
	return json.Marshal(label{text, crc32.Checksum(text, castagnoli())})
}

// touchLabel writes a label over one that differs only in its time. That takes a fraction of the
// time of a rename, and whoever reads it half written turns to the file's own.
func touchLabel(path string, stack Stack) error {
	text, err := encodeLabel(stack)
	if err == nil {
		err = beforeWrite()
	}
	if err == nil {
		err = overwrite(labelPath(path), text)
	}
	if err != nil {
		return fmt.Errorf("cannot write to the index: %w", err)
	}
	return nil
}

// overwrite covers all that a file held, with spaces after a shorter text.
func overwrite(path string, text []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	info, err := file.Stat()
	if err == nil {
		_, err = file.Write(append(text, bytes.Repeat([]byte(" "), max(int(info.Size())-len(text), 0))...))
	}
	return errors.Join(err, file.Close())
}

func writeLabel(path string, stack Stack) error {
	text, err := encodeLabel(stack)
	if err == nil {
		err = beforeWrite()
	}
	temporary := labelPath(path) + temporarySuffix
	if err == nil {
		err = os.WriteFile(temporary, text, 0o600)
	}
	if err == nil {
		err = rename(context.Background(), temporary, labelPath(path), nil) // a listing holds it only for a moment
	}
	if err != nil {
		_ = os.Remove(temporary) // the earlier label stays
		return fmt.Errorf("cannot write to the index: %w", err)
	}
	return nil
}

func readLabel(path string) (stack Stack, ok bool) {
	var stored label
	text, err := os.ReadFile(labelPath(path))
	ok = err == nil && json.Unmarshal(text, &stored) == nil && stored.Checksum == crc32.Checksum(stored.Stack, castagnoli()) &&
		json.Unmarshal(stored.Stack, &stack) == nil
	return stack, ok
}
