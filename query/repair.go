package query

import (
	"slices"

	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/query/internal/analysis"
	"github.com/stackhist/hist/query/internal/describe"
	"github.com/stackhist/hist/query/internal/repair"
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
type EditAction = repair.Action

// The actions.
const (
	// Repointed references named From, and now name To.
	Repointed = repair.Repointed
	// Unlinked references named From, and were taken out.
	Unlinked = repair.Unlinked
	// Restored entries were copied from Version.
	Restored = repair.Restored
	// ExtensionRestored means that the entry To of the state's extensions, which URNs need, was copied from Version.
	ExtensionRestored = repair.ExtensionRestored
	Moved             = repair.Moved
	// Removed entries were one of several with their URN or cloud id.
	Removed        = repair.Removed
	MarkedDelete   = repair.MarkedDelete
	PendingDropped = repair.PendingDropped
	// StackRenamed entries had URNs in the stack From, and now in To.
	StackRenamed = repair.StackRenamed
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

// Repair mends a state from the history. An error means that the state or the request is unfit.
func (h *History) Repair(request RepairRequest) (*Repair, error) {
	w := repair.Writer{Writer: h.words, Command: request.Command}
	if request.Given != nil {
		w.Given = request.Given.Name
	}
	mended, err := repair.Mend(h.history, repair.Request{
		Live: (*repair.File)(request.Live), Given: (*repair.File)(request.Given), Locked: request.Locked, AllowStale: request.AllowStale,
		Repoint: request.Repoint, UseProviders: request.UseProviders, Restore: request.Restore, Detach: request.Detach,
		Keep: request.Keep, DropCopies: request.DropCopies, DropPending: request.DropPending,
	})
	if err != nil {
		return nil, w.Refusal(err)
	}
	return &Repair{
		Edits:   lists.Map(mended.Edits, func(e *repair.Edit) *Edit { return h.edit(e, w.Edit(e)) }),
		Choices: lists.Map(mended.Choices, func(c *repair.Choice) *Choice { return choiceOf(c, w.Choice(c)) }),
		Expect:  lists.Map(mended.Expect, repair.Expectation.String), Warnings: w.Warnings(mended), State: mended.State,
	}, nil
}

func (h *History) edit(e *repair.Edit, text describe.Text) *Edit {
	edit := &Edit{
		Action: e.Action, URNs: e.URNs, Fields: e.Fields, From: e.From, To: e.To, CloudID: e.CloudID,
		Unverified: e.Unverified, Finding: findingOf(&e.Head, text),
	}
	switch grounds := e.Grounds.(type) {
	case *repair.Restoration:
		edit.Version = h.label(grounds.Old.Ordinal)
	case repair.Extension:
		edit.Version = h.label(grounds.Ordinal)
	}
	return edit
}

func choiceOf(c *repair.Choice, text describe.Text) *Choice {
	head := analysis.New("choice", true, c.Severity, c.Kind, text.Summary)
	return &Choice{Kind: c.Kind, URNs: listOf(c.URNs), Blocks: c.Blocks, Finding: findingOf(&head, text)}
}
