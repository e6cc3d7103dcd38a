package facts

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/stackhist/hist/internal/index/internal/store"
	"github.com/stackhist/hist/internal/state"
)

// SST is the Tool of a stack in that framework's store.
const SST = "sst"

// Stack labels one lineage in the index: one stack, from its creation to its removal.
type Stack struct {
	// ID is the lineage's own. Backend and Name can change.
	ID      string          `json:"id"`
	Backend string          `json:"backend"`
	Name    state.StackName `json:"name"`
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

	// Path is the index file, and Superseded is set if a namesake came later. A listing of the folder sets both.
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

// NewID returns the ID of a new lineage.
func NewID() string { return strings.ToLower(rand.Text()[:12]) }

// String returns the name by which commands take the stack.
func (s Stack) String() string {
	if s.Superseded {
		return s.Name.String() + "@" + strconv.Itoa(s.Generation)
	}
	return s.Name.String()
}

// SourceName returns the name by which the backend knows the stack.
func (s Stack) SourceName() state.StackName {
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

// SetEntries counts the entries, and puts the last of them in the label.
func (m *Meta) SetEntries(entries []Entry) {
	s := &m.Stack
	m.Entries = len(entries)
	s.Versions, s.Latest, s.LastKey = len(entries), "", ""
	s.LastCounts = irregularCounts(entries)
	if len(entries) > 0 {
		last := entries[len(entries)-1]
		s.Latest = last.Label
		s.LastKey, _, _ = strings.Cut(last.Key, "+")
	}
}

// IsAhead reports whether s is the label of a later ingest of other's lineage, with other versions.
func IsAhead(s, other Stack) bool {
	return s.ID == other.ID && s.IngestedAt.After(other.IngestedAt) && (s.Versions != other.Versions || s.Latest != other.Latest)
}

// AnotherHistory is the damage of a file that holds found, in the place of another stack's.
func AnotherHistory(path string, found Stack) error {
	return &store.DamageError{Path: path, Cause: fmt.Errorf("it holds another history, that of %q", found)}
}
