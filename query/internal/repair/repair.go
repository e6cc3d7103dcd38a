// Package repair mends a state from its history. It says which edits it made and on what grounds,
// and lays out the choices that only the user can make.
package repair

import (
	"errors"
	"fmt"
	"slices"

	"github.com/stackhist/hist/internal/checkpoint"
	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/integrity"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/rawjson"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/analysis/lost"
	"github.com/stackhist/hist/query/internal/history"
)

// Request is the state to mend, and the choices that the user has made.
type Request struct {
	// Live is the state that the backend has now, and Given one to start from in its place. With
	// neither, Undo, Restore and Revive start from the last indexed version.
	Live, Given *File
	// LiveGone says that the backend has no live state. Restore then starts from an empty one.
	LiveGone bool
	// Locked says that the stack is locked. AllowStale goes on despite that, or an outdated Given.
	Locked, AllowStale bool

	// Undo names versions whose losses to put back.
	Undo []string
	// Restore names resources to put back, where * stands for any text. Detach names missing parents to do without.
	Restore, Detach []string
	// Revive has the cloud ids of old copies that are to be the live resources again.
	Revive []string
	// Repoint takes a missing provider's successor even if it cannot be shown to match.
	Repoint bool
	// UseProviders name the provider to take a missing one's place, as NEW or OLD=NEW.
	UseProviders []string
	// Keep names the copy of a duplicate that stays, as RESOURCE:N.
	Keep []string
	// DropCopies names old copies that share a live resource's id, or is "all".
	DropCopies []string
	// DropPending removes the pending operations.
	DropPending bool

	// Command is the command line of this request, to which suggestions add a flag.
	Command []string
	// Output and Backup are the files that the steps name for the mended state and the present one.
	Output, Backup string
}

// Recovers reports whether the request brings something back, and so can do without a live state.
func (r Request) Recovers() bool { return len(r.Undo)+len(r.Restore)+len(r.Revive) > 0 }

// File is the JSON of an export or a checkpoint, and its name for messages.
type File struct {
	Name string
	JSON []byte
}

// Result is a mended state, or the reasons why there is none.
type Result struct {
	Edits   []*Edit
	Choices []*Choice
	Expect  []Expectation
	// Unchecked is set if the state to mend could not be held against the live one.
	Unchecked bool
	// Missing is set if the stack has no live state.
	Missing bool
	// Key is the secrets provider of the mended state, and EarlierKey is set if that takes the place of another.
	Key        []byte
	EarlierKey bool
	// Unindexed counts what an undone refresh dropped that the version before it lacks, since an edit had added it.
	Unindexed int
	// Unseen is set if it has cloud resources that the state lacked, and that may since have gone.
	Unseen bool
	// Mismatch is set if a given state is not the newest that is known.
	Mismatch *Mismatch
	// Locked is set if the repair went on despite the stack's lock.
	Locked bool
	// State is nil if there is no edit to make, or if a choice blocks the repair.
	State []byte
}

func (r *Result) blocked() bool {
	return slices.ContainsFunc(r.Choices, func(c *Choice) bool { return c.Blocks })
}

// flagValue is one use of a flag.
type flagValue struct{ flag, value string }

// mender is one repair in the making.
type mender struct {
	*history.History
	*draft
	request Request
	result  *Result
	finder  *lost.Finder
	target  *lost.Target
	// stack is how the URNs of the state name it, and renamed what it renames since the last version.
	stack   state.StackName
	renamed map[state.URN]state.URN
	// stuck holds the targets for which a choice stands, and heeded the flag values that applied.
	stuck    map[string]bool
	heeded   map[flagValue]bool
	detached map[state.URN]bool
	choseFor map[string]state.ProviderRef
	// absent are the resources that were referred to, and stay out of the state.
	absent []state.URN
	// readersOfAbsent have inputs that came from one of those.
	readersOfAbsent []state.URN
	loaded          map[int]*state.Snapshot
}

// Mend mends a state. An error means that the state or the request is unfit.
func Mend(h *history.History, request Request) (*Result, error) {
	m := &mender{
		History: h, request: request, result: &Result{}, finder: lost.FinderOf(h), stuck: map[string]bool{}, heeded: map[flagValue]bool{},
		detached: map[state.URN]bool{}, choseFor: map[string]state.ProviderRef{}, loaded: map[int]*state.Snapshot{},
	}
	for _, step := range []func() error{
		m.start, m.claimOtherStacks, m.settleDuplicates, m.dropOldCopies, m.aim, m.revive, m.restoreAsked, m.undo,
		m.mendReferences, m.mendOrder, m.offerOldCopies, m.settlePending, m.checkFlags, m.checkLock, m.finish,
	} {
		if err := errors.Join(step(), h.Context.Err()); err != nil {
			return nil, err
		}
	}
	return m.result, nil
}

// mendReferences goes on until no target is missing, since a restored entry has references too.
// Providers and parents come first: what they bring back may satisfy the other kinds.
func (m *mender) mendReferences() error {
	for m.Context.Err() == nil {
		m.dropEmptyDependencies()
		faults := integrity.Check(m.asSnapshot())
		m.refuseMalformed(faults)
		faults = lists.Where(faults, func(f integrity.Fault) bool { return f.Problem == integrity.Missing && !m.stuck[f.Target] })
		if len(faults) == 0 {
			break
		}
		faults = lists.Prefer(faults, func(f integrity.Fault) bool { return f.Kind == integrity.Provider || f.Kind == integrity.Parent })
		steps := len(m.result.Edits) + len(m.result.Choices)
		for _, sameTarget := range lists.Group(faults, func(f integrity.Fault) string { return f.Target }) {
			if err := m.mendMissing(sameTarget[0]); err != nil {
				return err
			}
		}
		if m.failure != nil || steps == len(m.result.Edits)+len(m.result.Choices) {
			return errors.Join(fmt.Errorf("cannot mend the references to %s, so nothing is written", faults[0].Target), m.failure)
		}
	}
	return nil
}

func (m *mender) refuseMalformed(faults []integrity.Fault) {
	for _, fault := range faults {
		if fault.Kind == integrity.Malformed && !m.stuck[fault.Target+fault.Problem] {
			m.stuck[fault.Target+fault.Problem] = true
			m.block(fault.Kind, fault.Referrers, Malformed{fault})
		}
	}
}

func (m *mender) mendMissing(fault integrity.Fault) error {
	switch target := state.URN(fault.Target); {
	case fault.Kind == integrity.Provider:
		return m.mendProvider(state.ProviderRef(fault.Target))
	case fault.Kind == integrity.ExtensionRef:
		m.mendExtension(fault)
	case m.withURN(target) != nil: // put back for another fault of this round
	case fault.Kind == integrity.Parent:
		m.mendParent(target)
	default:
		m.mendDependency(target)
	}
	return nil
}

// checkFlags refuses a choice that settled nothing, since the user would believe it made.
func (m *mender) checkFlags() error {
	for _, flag := range []struct {
		name, wants string
		values      []string
	}{
		{"--use-provider", "provider that can take a missing one's place", m.request.UseProviders},
		{"--detach", "missing parent", m.request.Detach},
		{"--keep", "copy of a duplicate", m.request.Keep},
		{"--drop-copy", "old copy that has the id of a live resource", m.request.DropCopies},
	} {
		for _, value := range flag.values {
			if !m.heeded[flagValue{flag.name, value}] {
				return errs.Errorf("%s: %q names no %s", flag.name, value, flag.wants).
					Hint("leave the flag out to see the choices")
			}
		}
	}
	return nil
}

func (m *mender) checkLock() error {
	m.result.Locked = m.request.Locked
	if !m.request.Locked || m.request.AllowStale || len(m.result.Edits)+len(m.result.Choices) == 0 {
		return nil
	}
	return errs.Errorf("%s is locked, and importing a state that was read during a run would lose the rest of that run", m.Stack()).
		Hint("wait for it to end or, if it was killed, release the lock: %s\n--allow-stale goes on regardless", m.Commands.Pulumi(m.Stack(), "cancel"))
}

// finish reads the mended state back from its bytes, and hands it out only if it is sound.
func (m *mender) finish() error {
	if m.result.blocked() || len(m.result.Edits) == 0 {
		return nil
	}
	m.expectOfRestored()
	m.expectUnfinished()
	text, err := m.export(m.Stack())
	if err == nil {
		err = m.verify(text)
	}
	if err != nil {
		return errs.Errorf("the mended state fails hist's own check, so nothing is written: %w", err).
			Hint("this is a bug in hist; please report it")
	}
	m.result.State, m.result.Key = text, rawjson.Member(m.deployment, "secrets_providers")
	return nil
}

func (m *mender) verify(text []byte) error {
	mended, err := checkpoint.Parse(text)
	if err != nil {
		return err
	}
	if faults := integrity.Check(mended); len(faults) > 0 {
		return fmt.Errorf("%s %s: %s", faults[0].Kind, faults[0].Target, faults[0].Problem)
	}
	if lost.LacksSecrets(mended.Export()) {
		return errors.New("a marker stands for a secret")
	}
	kept := mended.Live()
	for urn := range m.original.Live() {
		if kept[urn] == nil {
			return fmt.Errorf("%s is lost", urn)
		}
	}
	return nil
}
