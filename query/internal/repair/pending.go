package repair

import (
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/analysis"
)

// Pending are the operations that an interrupted run left. They are no fault, but no import keeps them.
type Pending struct {
	Operations []state.PendingOperation
	// Creations are those that may have made something in the cloud.
	Creations []Creation
	// Importing is set if the user is to import a state anyway.
	Importing bool
}

// Creation is a pending create. InState is set if it was to replace a resource that the state still has.
type Creation struct {
	*state.Resource
	InState bool
}

func (Pending) grounds() {}

func (m *mender) settlePending() error {
	pending := Pending{Operations: m.original.PendingOperations(), Importing: len(m.result.Edits) > 0 || m.result.blocked()}
	var urns []state.URN
	for _, p := range pending.Operations {
		urns = append(urns, p.URN)
		if p.Type == "creating" && !p.URN.IsProvider() {
			live := m.withURN(p.URN)
			pending.Creations = append(pending.Creations, Creation{p.Resource(), live != nil && !live.Delete})
		}
	}
	switch {
	case len(urns) == 0:
	case m.request.DropPending:
		m.deployment = withMember(m.deployment, "pending_operations", nil)
		m.edit(PendingDropped, urns, pending)
		m.expect(PlannedAgain, urns)
	default:
		m.offer(index.PendingOperation, analysis.Warning, urns, pending)
	}
	return nil
}
