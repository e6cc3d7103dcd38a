package fleet

import (
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/history"
)

// Reader is another stack whose inputs hold an output.
type Reader struct {
	Stack string
	Read
}

// ReadersOf returns the indexed stacks that read each of a stack's outputs.
func ReadersOf(h *history.History) map[string][]Reader {
	readers := map[string][]Reader{}
	for _, stack := range h.Neighbours() {
		h.Visit(stack, func(other *history.History) {
			for _, via := range other.OfType(state.StackReferenceType) {
				if !other.Holds(via, other.Latest()) || !other.LinkOf(other.RecordAt(via, other.Latest())).Means(h.Stack()) {
					continue
				}
				for _, read := range referenceOf(other, via).reads {
					readers[read.Output] = append(readers[read.Output], Reader{stack.String(), read})
				}
			}
		})
	}
	return readers
}
