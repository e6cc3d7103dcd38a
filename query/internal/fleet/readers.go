package fleet

import (
	"cmp"
	"slices"

	"github.com/stackhist/hist/internal/index"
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
type Neighbours struct {
	byID   map[string]*neighbour
	census objects.Census
}

type neighbour struct {
	err   error
	reads []linkedReads
}

type linkedReads struct {
	link  history.StackLink
	reads []Read
}

func (n *Neighbours) of(h *history.History, stack index.Stack) *neighbour {
	if n != nil && n.byID[stack.ID] != nil {
		return n.byID[stack.ID]
	}
	found := new(neighbour)
	found.err = h.TryVisit(stack, func(other *history.History) {
		for _, via := range other.OfType(state.StackReferenceType) {
			if other.Holds(via, other.Latest()) {
				r := referenceOf(other, via)
				found.reads = append(found.reads, linkedReads{other.LinkOf(other.RecordAt(via, other.Latest())), slices.Concat(r.reads, r.untraced)})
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

// HoldersOf returns the resources of other indexed stacks that stand for the same object as a record.
func (n *Neighbours) HoldersOf(h *history.History, r *history.Record) []objects.Holder {
	return cmp.Or(n, new(Neighbours)).census.HoldersOf(h, r)
}
