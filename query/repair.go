package query

import (
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/query/internal/analysis"
	"github.com/stackhist/hist/query/internal/describe"
	"github.com/stackhist/hist/query/internal/repair"
)

// RepairRequest is the state to mend, and the choices that the user has made: a field for each flag of hist repair.
type RepairRequest = repair.Request

// StateFile is the JSON of an export or a checkpoint, and its Name for messages.
type StateFile = repair.File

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
	// Steps put State to use, once it is in the request's Output.
	Steps []Step `json:"steps"`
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
	// Revived entries were old copies. The one with CloudID took the place of that with the id From.
	Revived = repair.Revived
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

// LeftOut is the Kind of a Choice that lists what could not be put back.
const LeftOut = repair.LeftOutKind

// Choice is something that the history cannot decide. Its next steps are the options, if any.
type Choice struct {
	// Kind is that of a Ref, of unfinished work or of a finding, or cycle or LeftOut.
	Kind string `json:"kind"`
	URNs []URN  `json:"urns"`
	// Blocks is set if there is no valid state until it is settled.
	Blocks bool `json:"blocks"`
	Finding
}

// Repair mends a state from the history. An error means that the state or the request is unfit.
func (h *History) Repair(request RepairRequest) (*Repair, error) {
	w := repair.Writer{Writer: h.words, Request: request}
	mended, err := repair.Mend(h.history, request)
	if err != nil {
		return nil, w.Refusal(err)
	}
	r := &Repair{
		Edits:   lists.Map(mended.Edits, func(e *repair.Edit) *Edit { return h.edit(e, w.Edit(e)) }),
		Choices: lists.Map(mended.Choices, func(c *repair.Choice) *Choice { return choiceOf(c, w.Choice(c)) }),
		Expect:  lists.Map(mended.Expect, repair.Expectation.String), Warnings: w.Warnings(mended),
		State: mended.State, Steps: listOf(w.Steps(mended)),
	}
	if len(r.Edits)+len(r.Choices) == 0 && mended.Mismatch == nil {
		r.Choices, err = h.repairsAdvised()
	}
	return r, err
}

// repairsAdvised returns the findings that advise a repair. They are about a state that Pulumi
// accepts, so only the user can say whether to mend it.
func (h *History) repairsAdvised() ([]*Choice, error) {
	d, err := h.Doctor(Filter{Brief: true})
	if err != nil {
		return nil, err
	}
	choices := []*Choice{}
	for _, e := range d.Entries() {
		if e.Open && e.Accepted == nil && slices.ContainsFunc(e.Next, func(s Step) bool { return strings.HasPrefix(s.Command, "hist repair ") }) {
			choices = append(choices, &Choice{Kind: e.Kind, URNs: lists.Where([]URN{e.URN}, func(urn URN) bool { return urn != "" }), Finding: *e.Finding})
		}
	}
	return lists.Where(choices, func(c *Choice) bool {
		return !slices.ContainsFunc(choices, func(cause *Choice) bool { return cause.ID == c.EchoOf })
	}), nil
}

func (h *History) edit(e *repair.Edit, text describe.Text) *Edit {
	edit := &Edit{
		Action: e.Action, URNs: e.URNs, Fields: e.Fields, From: e.From, To: e.To, CloudID: e.CloudID,
		Unverified: e.Unverified, Finding: findingOf(&e.Head, text),
	}
	switch grounds := e.Grounds.(type) {
	case *repair.Restoration:
		edit.Version = h.label(grounds.Old.Held)
	case repair.Recovery:
		edit.Version = h.label(grounds.Entries[0].Held)
	case repair.Extension:
		edit.Version = h.label(grounds.Ordinal)
	}
	return edit
}

func choiceOf(c *repair.Choice, text describe.Text) *Choice {
	head := analysis.New("choice", true, c.Severity, c.Kind, text.Summary)
	return &Choice{Kind: c.Kind, URNs: listOf(c.URNs), Blocks: c.Blocks, Finding: findingOf(&head, text)}
}
