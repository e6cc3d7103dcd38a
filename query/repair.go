package query

import (
	"errors"
	"fmt"
	"slices"

	"github.com/stackhist/hist/internal/checkpoint"
	"github.com/stackhist/hist/internal/integrity"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
)

// RepairRequest is the state to mend, and the choices that the user has made.
type RepairRequest struct {
	// Live is the state that the backend has now, and Given one to start from in its place.
	// Either may be nil.
	Live, Given *StateFile
	// Locked says that the stack is locked. AllowStale goes on despite that, or an outdated Given.
	Locked, AllowStale bool

	// Repoint takes a missing provider's successor even if it cannot be shown to match.
	Repoint bool
	// UseProviders name the provider to take a missing one's place, as NEW or OLD=NEW.
	UseProviders []string
	// Restore names resources to put back, and Detach missing parents to do without.
	Restore, Detach []string
	// Keep names the copy of a duplicate that stays, as RESOURCE:N.
	Keep []string
	// DropCopies names old copies that share a live resource's id, or is "all".
	DropCopies []string
	// DropPending removes the pending operations.
	DropPending bool

	// Command is the command line of this request, to which suggestions add a flag.
	Command []string
}

// StateFile is the JSON of an export or a checkpoint, and its name for messages.
type StateFile struct {
	Name string
	JSON []byte
}

// Repair is a mended state, or the reasons why there is none.
type Repair struct {
	// Edits are all that sets State apart from the state that it was made from. If a choice
	// blocks the repair, they are those that wait for it.
	Edits   []*Edit   `json:"edits"`
	Choices []*Choice `json:"choices"`
	// Expect says what the next preview may show even so.
	Expect   []string `json:"expect"`
	Warnings []string `json:"warnings"`
	// State is an export that passes the integrity check. It is nil if there is no edit to make,
	// or if a choice blocks the repair.
	State []byte `json:"-"`
}

// Blocked reports whether a fault is left that Pulumi would refuse.
func (r *Repair) Blocked() bool {
	return slices.ContainsFunc(r.Choices, func(c *Choice) bool { return c.Blocks })
}

// EditAction is a kind of edit.
type EditAction string

// The actions.
const (
	// Repointed references named From, and now name To.
	Repointed EditAction = "repoint"
	// Unlinked references named From, and were taken out.
	Unlinked EditAction = "unlink"
	// Restored entries were copied from Version.
	Restored EditAction = "restore"
	Moved    EditAction = "move"
	// Removed entries were one of several with their URN or cloud id.
	Removed        EditAction = "remove"
	MarkedDelete   EditAction = "markDelete"
	PendingDropped EditAction = "dropPending"
)

// Edit is one change to a state.
type Edit struct {
	Action EditAction `json:"action"`
	// URNs are the entries that it changes, adds, moves or removes.
	URNs []URN `json:"urns"`
	// Fields are the kinds of reference that it changes, named as in a Ref.
	Fields  []string `json:"fields,omitempty"`
	From    string   `json:"from,omitempty"`
	To      string   `json:"to,omitempty"`
	Version string   `json:"version,omitempty"`
	// CloudID tells a restored, removed or marked entry from others of its URN.
	CloudID string `json:"cloud_id,omitempty"`
	// Unverified is set where only the user's word says that the edit is right.
	Unverified bool `json:"unverified"`
	Finding
}

// Choice is something that the history cannot decide. Its next steps are the options, if any.
type Choice struct {
	// Kind is that of a Ref or of unfinished work, or cycle.
	Kind string `json:"kind"`
	URNs []URN  `json:"urns"`
	// Blocks is set if there is no valid state until it is settled.
	Blocks bool `json:"blocks"`
	Finding
}

// flagValue is one use of a flag.
type flagValue struct{ flag, value string }

// mender is one repair in the making.
type mender struct {
	*History
	*draft
	request RepairRequest
	result  *Repair
	// stack is how the URNs of the state name it, and renamed what it renames since the last version.
	stack   state.StackName
	renamed map[URN]URN
	// stuck holds the targets for which a choice stands, and heeded the flag values that applied.
	stuck    map[string]bool
	heeded   map[flagValue]bool
	detached map[URN]bool
	choseFor map[string]state.ProviderRef
	// absent are the resources that were referred to, and stay out of the state.
	absent []URN
	// readersOfAbsent have inputs that came from one of those.
	readersOfAbsent []URN
	loaded          map[int]*state.Snapshot
}

// Repair mends a state from the history. An error means that the state or the request is unfit.
func (h *History) Repair(request RepairRequest) (*Repair, error) {
	m := &mender{
		History: h, request: request, stuck: map[string]bool{}, heeded: map[flagValue]bool{},
		detached: map[URN]bool{}, choseFor: map[string]state.ProviderRef{}, loaded: map[int]*state.Snapshot{},
		result: &Repair{Edits: []*Edit{}, Choices: []*Choice{}, Expect: []string{}, Warnings: []string{}},
	}
	for _, step := range []func() error{
		m.start, m.settleDuplicates, m.dropOldCopies, m.restoreAsked, m.mendReferences, m.mendOrder,
		m.offerOldCopies, m.settlePending, m.checkFlags, m.checkLock, m.finish,
	} {
		if err := errors.Join(step(), h.ctx.Err()); err != nil {
			return nil, err
		}
	}
	return m.result, nil
}

// mendReferences goes on until no target is missing, since a restored entry has references too.
// Providers and parents come first: what they bring back may satisfy the other kinds.
func (m *mender) mendReferences() error {
	for m.ctx.Err() == nil {
		faults := integrity.Check(m.asSnapshot())
		for _, fault := range faults {
			if fault.Kind == integrity.Malformed && !m.stuck[fault.Target+fault.Problem] {
				m.stuck[fault.Target+fault.Problem] = true
				c := m.block(fault.Kind, fault.Referrers,
					fmt.Sprintf("the state is malformed: %s %s", URN(fault.Target).Short(), fault.Problem))
				c.advise("The history cannot say what was meant. Correct it in an export, and give that with --state.",
					m.exportTo("edited.json"))
			}
		}
		faults = lists.Where(faults, func(f integrity.Fault) bool { return f.Problem == integrity.Missing && !m.stuck[f.Target] })
		if len(faults) == 0 {
			break
		}
		faults = lists.Prefer(faults, func(f integrity.Fault) bool { return f.Kind == integrity.Provider || f.Kind == integrity.Parent })
		done, steps := map[string]bool{}, len(m.result.Edits)+len(m.result.Choices)
		for _, fault := range faults {
			switch {
			case done[fault.Target]:
			case fault.Kind == integrity.Provider:
				if err := m.mendProvider(state.ProviderRef(fault.Target)); err != nil {
					return err
				}
			case m.withURN(URN(fault.Target)) != nil:
			case fault.Kind == integrity.Parent:
				m.mendParent(URN(fault.Target))
			default:
				m.mendDependency(URN(fault.Target))
			}
			done[fault.Target] = true
		}
		if m.failure != nil || steps == len(m.result.Edits)+len(m.result.Choices) {
			return errors.Join(fmt.Errorf("cannot mend the references to %s, so nothing is written", faults[0].Target), m.failure)
		}
	}
	return nil
}

func (m *mender) edit(action EditAction, urns []URN, summary string, marks ...string) *Edit {
	marks = append(marks, string(action), string(urns[0]))
	e := &Edit{Action: action, URNs: urns, Finding: newFinding("edit", true, Info, marks...)}
	e.Summary = summary
	m.result.Edits = append(m.result.Edits, e)
	return e
}

func (m *mender) offer(kind string, severity Severity, urns []URN, summary string) *Choice {
	c := &Choice{Kind: kind, URNs: append([]URN{}, urns...), Finding: newFinding("choice", true, severity, kind, summary)}
	c.Summary = summary
	m.result.Choices = append(m.result.Choices, c)
	return c
}

func (m *mender) block(kind string, urns []URN, summary string) *Choice {
	c := m.offer(kind, Critical, urns, summary)
	c.Blocks = true
	return c
}

func (m *mender) expect(format string, arguments ...any) {
	m.result.Expect = append(m.result.Expect, fmt.Sprintf(format, arguments...))
}

// again returns this request's command with more flags.
func (m *mender) again(flags ...string) string {
	return words.Command(slices.Concat(m.request.Command, flags)...)
}

// exportTo returns the command that saves the live state in a file.
func (m *mender) exportTo(file string) string {
	return m.pulumi("stack", "export", "--file", file)
}

func (m *mender) warn(format string, arguments ...any) {
	m.result.Warnings = append(m.result.Warnings, fmt.Sprintf(format, arguments...))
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
				return fmt.Errorf("%s: %q names no %s\nleave the flag out to see the choices", flag.name, value, flag.wants)
			}
		}
	}
	return nil
}

func (m *mender) checkLock() error {
	switch {
	case !m.request.Locked:
	case m.request.AllowStale || len(m.result.Edits)+len(m.result.Choices) == 0:
		m.warn("the stack is locked, so a run may still be changing its state")
	default:
		return fmt.Errorf("%s is locked, and importing a state that was read during a run would lose the rest of that run\n"+
			"wait for it to end or, if it was killed, release the lock: %s\n--allow-stale goes on regardless",
			m.Stack(), m.pulumi("cancel"))
	}
	return nil
}

// finish reads the mended state back from its bytes, and hands it out only if it is sound.
func (m *mender) finish() error {
	if m.result.Blocked() || len(m.result.Edits) == 0 {
		return nil
	}
	m.expectUnfinished()
	text, err := m.export()
	var mended *state.Snapshot
	if err == nil {
		mended, err = checkpoint.Parse(text)
	}
	if err == nil {
		err = m.verify(mended)
	}
	if err != nil {
		return fmt.Errorf("the mended state fails hist's own check, so nothing is written: %w\nthis is a bug in hist; please report it", err)
	}
	m.result.State = text
	return nil
}

func (m *mender) verify(mended *state.Snapshot) error {
	if faults := integrity.Check(mended); len(faults) > 0 {
		return fmt.Errorf("%s %s: %s", faults[0].Kind, faults[0].Target, faults[0].Problem)
	}
	if lacksSecrets(mended.Export()) {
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
