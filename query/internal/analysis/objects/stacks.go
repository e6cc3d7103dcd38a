package objects

import (
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/history"
)

// Holder is a resource of another stack.
type Holder struct {
	Stack string
	URN   state.URN
}

// Census remembers which objects the stacks of an index hold, so that each is opened only once. The zero value is ready.
type Census struct {
	// stacks has each one's live resources by their type and cloud id.
	stacks map[string]map[[2]string]*index.Identity
}

// HoldersOf returns the resources of other indexed stacks that stand for the same object as a record.
func (c *Census) HoldersOf(h *history.History, r *history.Record) []Holder {
	if !providers.IDNamesObject(r.Type, r.ID) {
		return nil
	}
	var holders []Holder
	for _, stack := range h.Neighbours() {
		id := c.of(h, stack)[[2]string{r.Type, r.ID}]
		if id == nil {
			continue
		}
		h.Visit(stack, func(other *history.History) {
			if sameAcrossStacks(r, other.RecordAt(id, other.Latest())) {
				holders = append(holders, Holder{stack.String(), id.URN()})
			}
		})
	}
	return holders
}

func (c *Census) of(h *history.History, stack index.Stack) map[[2]string]*index.Identity {
	if live, known := c.stacks[stack.ID]; known {
		return live
	}
	live := map[[2]string]*index.Identity{}
	_ = h.TryVisit(stack, func(other *history.History) { // a stack that cannot be read is no evidence
		for _, id := range other.AllIdentities() {
			if id.Gone == index.Never && len(id.IDs) > 0 {
				live[[2]string{id.URN().Type(), id.IDs[len(id.IDs)-1].Value}] = id
			}
		}
	})
	if c.stacks == nil {
		c.stacks = map[string]map[[2]string]*index.Identity{}
	}
	c.stacks[stack.ID] = live
	return live
}

// sameAcrossStacks is Same for records of two stacks. Those often have equal ids in different accounts
// or clusters, so it takes an output that is unique everywhere, or an input that names the place.
func sameAcrossStacks(a, b *history.Record) bool {
	if same, known := providers.SameObject(a.Side(diff.Outputs), b.Side(diff.Outputs)); known {
		return same
	}
	if a.Created != "" && a.Created == b.Created { // pulumi state move keeps an entry's time, to the nanosecond
		return true
	}
	inputs := a.Side(diff.Inputs)
	sharesPlace := inputs["project"] != nil && inputs["project"] == b.Side(diff.Inputs)["project"] || providers.IsIdentifier(a.ID)
	return sharesPlace && !providers.ScopesDiffer(inputs, b.Side(diff.Inputs))
}
