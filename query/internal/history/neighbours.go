package history

import (
	"cmp"
	"strings"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
)

// Neighbours returns the other indexed stacks of the same backend.
func (h *History) Neighbours() []index.Stack {
	if h.options.Isolated {
		return nil
	}
	if h.options.Indexed == nil {
		h.options.Indexed, _ = h.dir.Stacks(h.Context) // without them an answer only says less
	}
	own := h.Stack()
	return lists.Where(h.options.Indexed, func(stack index.Stack) bool {
		return stack.Backend == own.Backend && stack.ID != own.ID && !stack.Superseded
	})
}

// Visit reads another stack. If that fails, the answer goes without it, and the user is told.
func (h *History) Visit(stack index.Stack, look func(*History)) {
	if err := h.TryVisit(stack, look); err != nil && h.dir.Notify != nil {
		h.dir.Notify(errs.Text(err))
	}
}

// TryVisit is Visit for an answer that cannot go without the stack.
func (h *History) TryVisit(stack index.Stack, look func(*History)) error {
	return Read(h.Context, h.dir, stack, Options{Isolated: true, Facts: h.Facts}, func(other *History) error {
		look(other)
		return nil
	})
}

// StackLink is the stack that a StackReference names.
type StackLink struct {
	Name state.StackName
	// org is as it was written, and is empty if the reference gave only a stack's own name.
	org string
}

// LinkOf returns the stack that a StackReference names.
func (h *History) LinkOf(reference *Record) StackLink {
	text, _ := reference.Side(diff.Inputs)["name"].(string)
	parts := strings.Split(cmp.Or(text, reference.URN.Name()), "/")
	link := StackLink{Name: state.StackName{Project: reference.URN.Stack().Project, Stack: parts[len(parts)-1]}}
	if len(parts) > 1 {
		link.org = parts[0]
	}
	if len(parts) == 3 {
		link.Name.Project = parts[1]
	}
	if h.Stack().Name.Org != "" {
		link.Name.Org = link.org
	}
	return link
}

// Means reports whether a stack of the same backend is the one that is named.
func (l StackLink) Means(stack index.Stack) bool {
	isBare := l.org == ""
	sameProject := stack.Name.Project == l.Name.Project || stack.Legacy && isBare
	return stack.Name.Stack == l.Name.Stack && sameProject && (stack.Name.Org == "" || isBare || stack.Name.Org == l.org)
}

// Upstream returns the stack that a StackReference names, and its label if it is indexed.
func (h *History) Upstream(reference *Record) (state.StackName, *index.Stack) {
	link := h.LinkOf(reference)
	for _, stack := range h.Neighbours() {
		if link.Means(stack) {
			return stack.Name, &stack
		}
	}
	return link.Name, nil
}

// StackOutputs returns what a StackReference has read.
func (r *Record) StackOutputs() map[string]any {
	outputs, _ := r.Side(diff.Outputs)["outputs"].(map[string]any)
	return outputs
}

// OutputChangedIn returns the last run, begun by a time, that changed or dropped one of the stack's
// own outputs, or nil.
func (h *History) OutputChangedIn(output string, by int64) *Run {
	changes := func(c index.Change) bool { return c.Side == diff.Outputs && c.Real() }
	var found *Run
	for _, root := range h.OfType(state.RootType) {
		for _, e := range h.Timeline(root) {
			if h.Versions[e.Ordinal].Start <= by && (e.Created() || e.Deleted() || e.ChangedAt(state.Path{output}.String(), changes)) {
				found = new(h.Run(e.Ordinal))
			}
		}
	}
	return found
}

// Run is a version with its update record. Unlike an ordinal, it outlasts the reading of its stack.
type Run struct {
	index.Version
	Update *state.Update
	// Missing are the versions just before it that have no state.
	Missing []index.Version
	// TimeOfFile is as IsDatedByFile reports.
	TimeOfFile bool
}

// Run returns what is known of the run that made a version.
func (h *History) Run(ordinal int) Run {
	return Run{h.Versions[ordinal], h.Recorded(ordinal), h.Versions[h.Previous(ordinal)+1 : ordinal], h.IsDatedByFile(ordinal)}
}

// IsDatedByFile reports whether a version's time is only when its file was last modified. A state edit keeps
// the time of the engine's last write, so nothing in the state dates it.
func (h *History) IsDatedByFile(ordinal int) bool {
	v := &h.Versions[ordinal]
	if v.Kind != state.KindUnrecorded || v.Gap != "" || h.IsPlanned(ordinal) {
		return false
	}
	return v.End != h.Reader.Frame(ordinal).Written().Unix() && !h.Recorded(ordinal).Stamped
}
