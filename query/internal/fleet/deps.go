package fleet

import (
	"maps"
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/analysis/refs"
	"github.com/stackhist/hist/query/internal/history"
)

// Links are the two ends that one stack has of references between stacks.
type Links struct {
	Stack      index.Stack
	references []reference
	exports    map[string]export
}

// export is one of a stack's own outputs.
type export struct {
	fingerprint
	// changed is when it last did, in Unix seconds.
	changed int64
}

// fingerprint tells values apart. That of a secret which was not decrypted goes by its length alone.
type fingerprint struct {
	digest uint64
	secret bool
}

func fingerprintOf(value any) fingerprint {
	return fingerprint{diff.Digest(value), slices.ContainsFunc(state.LeafValues(value), state.IsSecret)}
}

// reference is a StackReference as the last update saw it.
type reference struct {
	link history.StackLink
	// ran is when that update began.
	ran   int64
	reads []Read
	// untraced are the outputs that no input shows, while some input is computed from the reference in another way.
	untraced []Read
	seen     map[string]fingerprint
}

// Edge is one stack's reading of another.
type Edge struct {
	From, To string
	// Indexed is set if To is. Only then can a read be known to be stale.
	Indexed bool
	Reads   []Read
}

// Read is an output whose value is in inputs of the reader.
type Read struct {
	Output  string
	Readers []state.URN
	// Guess is set if the inputs are secrets or switches, which may as well come from a like output.
	Guess bool
	// Untraced is set if no input shows the value, and the readers may only have computed theirs from it.
	Untraced bool
	// Stale is set if the upstream value is another by now, and Gone if there is none.
	Stale, Gone bool
}

// LinksOf returns what a stack reads and exports.
func LinksOf(h *history.History) *Links {
	l := exportsOf(h)
	for _, via := range h.OfType(state.StackReferenceType) {
		if h.Holds(via, h.Latest()) {
			l.references = append(l.references, referenceOf(h, via))
		}
	}
	return l
}

// exportsOf returns a stack's links without what it reads.
func exportsOf(h *history.History) *Links {
	l := &Links{Stack: h.Stack(), exports: map[string]export{}}
	for _, root := range h.OfType(state.RootType) {
		for name, value := range h.RecordAt(root, h.Latest()).Side(diff.Outputs) {
			e := export{fingerprint: fingerprintOf(value)}
			if set := h.LastSet(root, diff.Outputs, state.Path{name}.String(), h.Latest()); set != nil {
				e.changed = h.Versions[set.Ordinal].End
			}
			l.exports[name] = e
		}
	}
	return l
}

// referenceOf goes by the last full update. A refresh reads the new outputs, but hands them to no input.
func referenceOf(h *history.History, via *index.Identity) reference {
	ran := h.Latest()
	for ran > via.URNs[0].Ordinal && !h.IsFull(ran, state.KindUpdate) {
		ran--
	}
	r := h.RecordUpTo(via, ran)
	found := reference{link: h.LinkOf(r), ran: h.Versions[ran].Start, seen: map[string]fingerprint{}}
	outputs, fed := r.StackOutputs(), inputsFedBy(h.Snapshot(h.LastBefore(ran+1)), r.URN)
	traced, unread := make([]bool, len(fed)), []string(nil)
	for _, name := range slices.Sorted(maps.Keys(outputs)) {
		read := Read{Output: name, Guess: hasLookAlike(outputs, name)}
		for i, input := range fed {
			if slices.ContainsFunc(input.leaves, func(leaf any) bool { return refs.Feeds(outputs[name], leaf) }) {
				traced[i], read.Readers = true, append(read.Readers, input.urn)
			}
		}
		if read.Readers = lists.Distinct(read.Readers); len(read.Readers) > 0 {
			found.reads, found.seen[name] = append(found.reads, read), fingerprintOf(outputs[name])
		} else {
			unread = append(unread, name)
		}
	}
	if at := slices.Index(traced, false); at >= 0 {
		found.untraced = lists.Map(unread, func(name string) Read {
			return Read{Output: name, Readers: []state.URN{fed[at].urn}, Guess: true, Untraced: true}
		})
	}
	return found
}

type fedInput struct {
	urn    state.URN
	leaves []any
}

func inputsFedBy(snapshot *state.Snapshot, via state.URN) []fedInput {
	var fed []fedInput
	for _, resource := range snapshot.Resources {
		if resource.Delete || !slices.Contains(resource.Dependencies, via) {
			continue
		}
		r := history.RecordOf(resource)
		for property, value := range r.Side(diff.Inputs) {
			if sources, _ := r.SourcesOf(property); slices.Contains(sources, via) {
				fed = append(fed, fedInput{r.URN, state.LeafValues(value)})
			}
		}
	}
	return fed
}

// hasLookAlike reports whether an input that holds an output could as well hold another.
func hasLookAlike(outputs map[string]any, name string) bool {
	for other, value := range outputs {
		bothSecret := state.IsSecret(value) && state.IsSecret(outputs[name])
		if other != name && (bothSecret || diff.Digest(value) == diff.Digest(outputs[name])) {
			return true
		}
	}
	return false
}

// Edges joins the ends of many stacks.
func Edges(all []*Links) []Edge {
	namesakes := map[string][]*Links{}
	for _, l := range all {
		namesakes[l.Stack.Name.Stack] = append(namesakes[l.Stack.Name.Stack], l)
	}
	var edges []Edge
	for _, reader := range all {
		first := len(edges)
		for _, r := range reader.references {
			upstream := lists.Find(namesakes[r.link.Name.Stack], func(l *Links) bool {
				return l.Stack.Backend == reader.Stack.Backend && r.link.Means(l.Stack)
			})
			edge := r.edge(reader, upstream)
			if at := slices.IndexFunc(edges[first:], func(e Edge) bool { return e.To == edge.To }); at >= 0 {
				edges[first+at].merge(edge.Reads)
			} else {
				edges = append(edges, edge)
			}
		}
	}
	return edges
}

// EdgesFrom returns the edges of one reader.
func EdgesFrom(h *history.History) []Edge {
	own := LinksOf(h)
	if len(own.references) == 0 {
		return nil
	}
	all := []*Links{own}
	for _, stack := range h.Neighbours() {
		if slices.ContainsFunc(own.references, func(r reference) bool { return r.link.Means(stack) }) {
			h.Visit(stack, func(upstream *history.History) { all = append(all, exportsOf(upstream)) })
		}
	}
	return Edges(all)
}

func (r reference) edge(reader, upstream *Links) Edge {
	e := Edge{From: reader.Stack.String(), To: r.link.Name.String(), Reads: slices.Clone(r.reads)}
	if upstream == nil {
		return e
	}
	e.To, e.Indexed = upstream.Stack.String(), true
	for i, read := range e.Reads {
		now, exists := upstream.exports[read.Output]
		// An upstream index from before the reader's run has the older value.
		outdated := upstream.Stack.IngestedAt.Unix() < r.ran
		e.Reads[i].Gone = !exists && !outdated
		if seen := r.seen[read.Output]; seen.secret || now.secret {
			e.Reads[i].Stale = e.Reads[i].Gone || now.changed > r.ran
		} else {
			e.Reads[i].Stale = !outdated && (!exists || now.digest != seen.digest)
		}
	}
	return e
}

// merge adds the reads of a second StackReference to the same stack.
func (e *Edge) merge(reads []Read) {
	for _, read := range reads {
		if at := slices.IndexFunc(e.Reads, func(known Read) bool { return known.Output == read.Output }); at >= 0 {
			e.Reads[at].Readers = lists.Distinct(slices.Concat(e.Reads[at].Readers, read.Readers))
		} else {
			e.Reads = append(e.Reads, read)
		}
	}
}
