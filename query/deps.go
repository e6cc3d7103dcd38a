package query

import (
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/query/internal/fleet"
)

// Links are what one stack reads of others, and what it exports. They outlast the History.
type Links struct{ links *fleet.Links }

// Edge is one stack's reading of another through StackReferences.
type Edge struct {
	// From is the reader.
	From string `json:"from"`
	To   string `json:"to"`
	// Outputs are those whose values feed the reader's inputs, and Reads says more of each.
	Outputs []string     `json:"outputs"`
	Reads   []OutputRead `json:"reads"`
	// Indexed is set if To is. Only then can a read be known to be stale.
	Indexed bool `json:"indexed"`
	// Stale is set if any read is.
	Stale bool `json:"stale"`
}

// OutputRead is an output whose value is in inputs of another stack.
type OutputRead struct {
	Output  string `json:"output"`
	Readers []URN  `json:"readers"`
	// Guess is set if the inputs could as well hold another output that looks the same, as secrets do.
	Guess bool `json:"guess"`
	// Stale is set if the value has changed since the reader last ran, and Gone if there is none.
	Stale bool `json:"stale"`
	Gone  bool `json:"gone"`
}

// Links returns the stack's ends of references between stacks.
func (h *History) Links() Links { return Links{fleet.LinksOf(h.history)} }

// Edges joins the links of many stacks.
func Edges(all []Links) []Edge {
	return lists.Map(fleet.Edges(lists.Map(all, func(l Links) *fleet.Links { return l.links })), edgeOf)
}

// Reads returns the edges from this stack. It looks into the indexed stacks that they lead to.
func (h *History) Reads() []Edge { return lists.Map(fleet.EdgesFrom(h.history), edgeOf) }

func edgeOf(found fleet.Edge) Edge {
	e := Edge{From: found.From, To: found.To, Indexed: found.Indexed, Outputs: []string{}, Reads: []OutputRead{}}
	for _, read := range found.Reads {
		e.Outputs, e.Reads, e.Stale = append(e.Outputs, read.Output), append(e.Reads, OutputRead{read.Output, read.Readers, read.Guess, read.Stale, read.Gone}), e.Stale || read.Stale
	}
	return e
}
