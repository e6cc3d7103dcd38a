package fleet

import (
	"cmp"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/analysis/objects"
	"github.com/stackhist/hist/query/internal/history"
)

// Reader is another stack whose inputs hold an output.
type Reader struct {
	Stack string
	Read
}

// Neighbours remembers what the stacks of an index read and hold, so that many reviews open each only
// once. The zero value is ready, and nil remembers nothing.
type Neighbours struct{ byID map[string]*neighbour }

type neighbour struct {
	err   error
	reads []linkedReads
	// objects has the live resources by their type and cloud id.
	objects map[[2]string]*index.Identity
}

type linkedReads struct {
	link  history.StackLink
	reads []Read
}

func (n *Neighbours) of(h *history.History, stack index.Stack) *neighbour {
	if n != nil && n.byID[stack.ID] != nil {
		return n.byID[stack.ID]
	}
	found := &neighbour{objects: map[[2]string]*index.Identity{}}
	found.err = h.TryVisit(stack, func(other *history.History) {
		for _, via := range other.OfType(state.StackReferenceType) {
			if other.Holds(via, other.Latest()) {
				found.reads = append(found.reads, linkedReads{other.LinkOf(other.RecordAt(via, other.Latest())), referenceOf(other, via).reads})
			}
		}
		for _, id := range other.AllIdentities() {
			if id.Gone == index.Never && len(id.IDs) > 0 {
				found.objects[[2]string{id.URN().Type(), id.IDs[len(id.IDs)-1].Value}] = id
			}
		}
	})
	if n != nil {
		if n.byID == nil {
			n.byID = map[string]*neighbour{}
		}
		n.byID[stack.ID] = found
	}
	return found
}

// ReadersOf returns the indexed stacks that read each of a stack's outputs, and the error of any that
// could not be read.
func (n *Neighbours) ReadersOf(h *history.History) (readers map[string][]Reader, err error) {
	readers = map[string][]Reader{}
	for _, stack := range h.Neighbours() {
		other := n.of(h, stack)
		err = cmp.Or(err, other.err)
		for _, linked := range other.reads {
			for _, read := range linked.reads {
				if linked.link.Means(h.Stack()) {
					readers[read.Output] = append(readers[read.Output], Reader{stack.String(), read})
				}
			}
		}
	}
	return readers, err
}

// Holder is a resource of another stack.
type Holder struct {
	Stack string
	URN   state.URN
}

// HoldersOf returns the resources of other indexed stacks that stand for the same object as a record.
func (n *Neighbours) HoldersOf(h *history.History, r *history.Record) []Holder {
	if !providers.IDNamesObject(r.Type, r.ID) {
		return nil
	}
	var holders []Holder
	for _, stack := range h.Neighbours() {
		id := n.of(h, stack).objects[[2]string{r.Type, r.ID}]
		if id == nil {
			continue
		}
		h.Visit(stack, func(other *history.History) {
			if objects.SameAcrossStacks(r, other.RecordAt(id, other.Latest())) {
				holders = append(holders, Holder{stack.String(), id.URN()})
			}
		})
	}
	return holders
}
