package repair

import (
	"slices"

	"github.com/stackhist/hist/internal/integrity"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/analysis"
)

// Action is a kind of edit.
type Action string

// The actions.
const (
	Repointed         Action = "repoint"
	Unlinked          Action = "unlink"
	Restored          Action = "restore"
	Revived           Action = "revive"
	ExtensionRestored Action = "restoreExtension"
	Moved             Action = "move"
	Removed           Action = "remove"
	MarkedDelete      Action = "markDelete"
	PendingDropped    Action = "dropPending"
	StackRenamed      Action = "renameStack"
)

// Grounds are the facts behind an edit or a choice. Each kind is declared beside the rule that gives it.
type Grounds interface{ grounds() }

// Edit is one change to a state.
type Edit struct {
	analysis.Head
	Action Action
	URNs   []state.URN
	// Entries counts the entries that it changes, of which several may have one URN.
	Entries int
	// Fields are the kinds of reference that it changes, and From and To what they named and name.
	Fields   []string
	From, To string
	CloudID  string
	// Unverified is set where only the user's word says that the edit is right.
	Unverified bool
	Grounds    Grounds
}

// Choice is something that the history cannot decide.
type Choice struct {
	Kind     string
	URNs     []state.URN
	Severity analysis.Severity
	Blocks   bool
	Grounds  Grounds
}

// Malformed is an entry that no history can mend.
type Malformed struct{ integrity.Fault }

func (Malformed) grounds() {}

// edit notes an edit. The parts tell it from others of the same action and resource.
func (m *mender) edit(action Action, urns []state.URN, grounds Grounds, parts ...string) *Edit {
	parts = append(parts, string(action), string(urns[0]))
	e := &Edit{Head: analysis.New("edit", true, analysis.Info, parts...), Action: action, URNs: urns, Grounds: grounds}
	m.result.Edits = append(m.result.Edits, e)
	return e
}

// linkEdit notes that references named from, and now name to or nothing.
func (m *mender) linkEdit(changed []*draftEntry, kinds []string, from, to string, grounds Grounds) *Edit {
	action := Repointed
	if to == "" {
		action = Unlinked
	}
	e := m.edit(action, urnsOf(changed), grounds, from, to)
	e.Entries, e.Fields, e.From, e.To = len(changed), kinds, from, to
	return e
}

func (e *Edit) doubt() { e.Unverified, e.Severity = true, analysis.Warning }

func (m *mender) offer(kind string, severity analysis.Severity, urns []state.URN, grounds Grounds) {
	m.result.Choices = append(m.result.Choices, &Choice{Kind: kind, URNs: urns, Severity: severity, Grounds: grounds})
}

func (m *mender) block(kind string, urns []state.URN, grounds Grounds) {
	m.result.Choices = append(m.result.Choices, &Choice{Kind: kind, URNs: urns, Severity: analysis.Critical, Blocks: true, Grounds: grounds})
}

// Prospect is a kind of thing that the next preview may show.
type Prospect int

// The prospects.
const (
	CreatedIfDeclared Prospect = iota
	UpdatedByNewOutputs
	OldCopiesDeleted
	WorkTakenUp
	PlannedAgain
	// DeletedUnlessDeclared and DroppedUnlessDeclared are about what an update has since run without.
	DeletedUnlessDeclared
	DroppedUnlessDeclared
	FollowsAnotherCopy
	// ReplacementResumes is about one provider, and Users counts its resources.
	ReplacementResumes
)

// Expectation is what the next preview may show of some resources, even after the repair.
type Expectation struct {
	Prospect Prospect
	URNs     []state.URN
	Users    int
	// IDs are those of old copies in the cloud.
	IDs []string
}

func (m *mender) expect(prospect Prospect, urns []state.URN) {
	if len(urns) > 0 {
		m.result.Expect = append(m.result.Expect, Expectation{Prospect: prospect, URNs: urns})
	}
}

// expectUnfinished tells of the work that is left for the next update.
func (m *mender) expectUnfinished() {
	var old, redone []*draftEntry
	for _, e := range m.entries {
		if e.Delete {
			old = append(old, e)
		} else if e.PendingReplacement || len(e.InitErrors) > 0 {
			redone = append(redone, e)
		}
	}
	m.expect(CreatedIfDeclared, slices.Compact(slices.Sorted(slices.Values(m.absent))))
	m.expect(UpdatedByNewOutputs, lists.Distinct(m.readersOfAbsent))
	if len(old) > 0 {
		ids := lists.Map(lists.Where(old, func(e *draftEntry) bool { return isCloudResource(e.Resource) }), func(e *draftEntry) string { return e.ID })
		m.result.Expect = append(m.result.Expect, Expectation{Prospect: OldCopiesDeleted, URNs: urnsOf(old), IDs: ids})
	}
	m.expect(WorkTakenUp, urnsOf(redone))
}
