package engine

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
)

// Event has the parts of an engine event that are read. Each has one payload.
type Event struct {
	Sequence  *int
	Timestamp int64

	ResourcePreEvent, ResOutputsEvent, ResOpFailedEvent *StepEvent

	PreludeEvent    *struct{ Config map[string]string }
	DiagnosticEvent *Diagnostic
	ErrorEvent      *struct{ Error string }
	PolicyEvent     *Violation
	SummaryEvent    *struct {
		ResourceChanges map[string]int
		IsPreview       bool
		Result          string
	}
	CancelEvent *struct{}
}

// StepEvent announces a step, or gives its outcome.
type StepEvent struct {
	Metadata Step
	Planning bool
	// Awaited turns a failure into a step that the provider has begun, and could not wait for.
	Awaited bool
}

// Diagnostic is a message of the engine, a provider or the program.
type Diagnostic struct {
	URN               state.URN
	Severity, Message string
	// printed is set for a program's output, which may be anything.
	printed bool
}

// Violation is that of a policy.
type Violation struct {
	ResourceURN, Message, PolicyName, EnforcementLevel string
	Exceptions                                         []struct{}
}

// StopsRun is false for a violation that is exempted, although that keeps its level.
func (v *Violation) StopsRun() bool {
	return v.EnforcementLevel == "mandatory" && len(v.Exceptions) == 0
}

// Step is one operation of the engine. A replacement takes three.
type Step struct {
	Op  string
	URN state.URN
	// Keys force a replacement, and Diffs are the top-level properties that differ.
	Keys, Diffs  []string
	DetailedDiff map[string]PathDiff
	Old, New     *State
}

// ForcingPaths returns the paths that force a replacement, and the keys that none of them lies in.
func (s *Step) ForcingPaths() []string {
	var paths []string
	detailed := map[string]bool{}
	for _, path := range slices.Sorted(maps.Keys(s.DetailedDiff)) {
		if _, replaces := s.DetailedDiff[path].Change(); replaces {
			paths, detailed[state.Property(path)] = append(paths, path), true
		}
	}
	return append(paths, lists.Where(s.Keys, func(key string) bool { return !detailed[key] })...)
}

// PathDiff is what a provider says of one path.
type PathDiff struct {
	// Events have DiffKind, and `pulumi preview --json` has Kind.
	DiffKind, Kind string
	// InputDiff is set if the provider compared the old inputs, and not the old outputs.
	InputDiff bool
}

// Change returns "add", "delete" or "update", and whether that forces a replacement.
func (d PathDiff) Change() (kind string, replaces bool) {
	return strings.CutSuffix(cmp.Or(d.DiffKind, d.Kind, "update"), "-replace")
}

// State is a resource before or after a step.
type State struct {
	ID                       string
	Provider                 state.ProviderRef
	Custom, External, Delete bool
	Protect, RetainOnDelete  bool
	Inputs, Outputs          json.RawMessage
	// Only `pulumi preview --json` has these.
	PendingReplacement bool
	ReplacementTrigger json.RawMessage
}
