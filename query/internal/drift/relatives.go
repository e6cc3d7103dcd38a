package drift

import (
	"slices"
	"strings"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/timeline"
)

// A cloud often shows one resource inside another: a subnet in its network's list, a rule in its
// security group, a policy on its bucket. What a refresh finds of those is the stack's own work.

// relative is a resource that depends on the one being judged, or is its child.
type relative struct {
	*timeline.Record
	// recent is set if it came, changed or went since a provider last wrote or read the judged one.
	recent bool
}

// isAnotherResource reports whether relatives account for all that came and went in a change.
func (j *judge) isAnotherResource(c diff.Change) bool {
	came, went := membersExchanged(c)
	unexplained := func(relatives func() []relative) func(any) bool {
		return func(part any) bool {
			texts := textsOf(part, c.Path)
			if len(texts) == 0 && !c.Added() {
				return true // a changed number or switch points to nobody
			}
			return !slices.ContainsFunc(relatives(), func(other relative) bool { return j.declares(other, c, part, texts) })
		}
	}
	return len(came)+len(went) > 0 &&
		!slices.ContainsFunc(came, unexplained(j.liveRelatives)) && !slices.ContainsFunc(went, unexplained(j.formerRelatives))
}

// membersExchanged returns what a list gained and lost. Any other value came or went as a whole.
func membersExchanged(c diff.Change) (came, went []any) {
	before, wasList := c.Old.([]any)
	after, isList := c.New.([]any)
	switch {
	case (wasList || c.Added()) && isList, wasList && c.Removed():
		return without(after, before), without(before, after)
	case c.Removed():
		return nil, []any{c.Old}
	}
	return []any{c.New}, nil
}

func without(members, others []any) []any {
	known := map[uint64]bool{}
	for _, other := range others {
		known[diff.Digest(other)] = true
	}
	return lists.Where(members, func(member any) bool { return !known[diff.Digest(member)] })
}

func textsOf(value any, at state.Path) (texts []string) {
	state.Leaves(value, at, func(_ state.Path, leaf any) {
		if text, _ := leaf.(string); text != "" {
			texts = append(texts, text)
		}
	})
	return texts
}

// declares reports whether a relative stands for a part, with its texts, of what a change brought or took.
func (j *judge) declares(other relative, c diff.Change, part any, texts []string) bool {
	_, inList := c.New.([]any)
	appeared := inList || c.Added()
	if other.ID != j.After.ID && (appeared || other.recent) &&
		slices.ContainsFunc(texts, func(text string) bool { return strings.EqualFold(text, other.ID) }) {
		return true
	}
	member, inMember := j.memberAround(c)
	if providers.IsMetadata(c.Path) || contradicts(other.Record, part) || contradicts(other.Record, member) {
		return false
	}
	declared := lists.Count(texts, other.hasInput)
	property := strings.ToLower(strings.TrimSuffix(state.Property(c.Path.String()), "s"))
	named := strings.Contains(strings.ToLower(timeline.TypedName(other.URN)), property)
	switch {
	case appeared && declared > 0 && (named || declared > 1 && 2*declared > len(texts)):
		return true
	case !other.recent:
		return false
	case declared == 0: // a switch, such as the versioning that a BucketVersioning turns on
		return len(texts) == 0 && !inMember && c.Added() && named && providers.IsCompanion(other.URN, j.After.URN)
	}
	return 2*declared > len(texts) && (named || !inMember && (appeared || c.Removed()) && providers.IsCompanion(other.URN, j.After.URN))
}

// memberAround returns the list member inside which a change lies, as it is now.
func (j *judge) memberAround(c diff.Change) (member any, found bool) {
	at := slices.IndexFunc(c.Path[:len(c.Path)-1], func(step any) bool { _, isIndex := step.(int); return isIndex })
	if at < 0 {
		return nil, false
	}
	if state.IsAbsent(c.New) {
		return c.OldPath[:at+1].Get(j.Before.Side(c.Side)), true
	}
	return c.Path[:at+1].Get(j.After.Side(c.Side)), true
}

// contradicts reports whether a resource has another number than an object has under the same name,
// such as a rule's port. Texts prove less, since clouds respell them.
func contradicts(r *timeline.Record, value any) bool {
	object, _ := value.(map[string]any)
	for key, member := range object {
		seen, isNumber := member.(float64)
		if own, hasNumber := r.Side(diff.Inputs)[key].(float64); isNumber && hasNumber && own != seen {
			return true
		}
	}
	return false
}

// hasInput reports whether an input holds a text, or is the same JSON in another format.
func (r relative) hasInput(text string) bool {
	found := timeline.Contains(r.Side(diff.Inputs), text)
	if !found && strings.HasPrefix(text, "{") {
		for _, input := range r.Side(diff.Inputs) {
			found = found || diff.Equivalent(input, text)
		}
	}
	return found
}

func (j *judge) liveRelatives() []relative {
	j.loadRelatives()
	return j.live
}

// formerRelatives are those that were deleted or replaced since the judged resource was last seen.
func (j *judge) formerRelatives() []relative {
	j.loadRelatives()
	return j.former
}

func (j *judge) loadRelatives() {
	if j.live != nil {
		return
	}
	j.live = []relative{}
	seen := j.LastSeen(j.identity, j.event.Ordinal)
	add := func(list *[]relative, e *index.Event, recent bool) {
		if slices.Contains(j.StandsOn(e), j.identity.Number) {
			*list = append(*list, relative{timeline.RecordOf(j.Reader.Resource(e.After)), recent})
		}
	}
	for _, id := range j.EverDependents(j.identity) {
		events, _ := j.Split(id, j.event.Ordinal)
		last := len(events) - 1
		if last >= 0 {
			add(&j.live, &events[last], events[last].Ordinal >= seen)
		}
		for i := last; i > 0 && events[i].Ordinal >= seen; i-- {
			if events[i].Deleted() || events[i].Replaced {
				add(&j.former, &events[i-1], true)
			}
		}
	}
}
