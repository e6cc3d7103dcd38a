package query

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/words"
)

// Unfinished is work that a run left undone.
type Unfinished struct {
	URN URN `json:"urn"`
	// Kind is pendingOperation, initErrors, pendingReplacement, or pendingDelete for an old copy.
	Kind  string  `json:"kind"`
	Since string  `json:"since"`
	Until *string `json:"until"`
	// SameID is set for an old copy that has the type and cloud id of a live resource.
	SameID  bool   `json:"same_id"`
	CloudID string `json:"cloud_id,omitempty"`
	// Operation is what a pending operation was doing: creating, updating, deleting or reading.
	Operation string `json:"operation,omitempty"`
	Finding

	from, until int
}

func (h *History) unfinished(s *scope) []*Unfinished {
	found := []*Unfinished{}
	for _, e := range h.unfinishedWork() {
		if s.meets(e.From, e.Until) && h.admitsURN(s, URN(e.First.Target), e.From) {
			found = append(found, h.newUnfinished(e))
		}
	}
	rank := func(u *Unfinished) int {
		if u.SameID {
			return -1
		}
		return slices.Index([]string{index.PendingOperation, index.InitErrors, index.PendingReplacement, index.PendingDelete}, u.Kind)
	}
	slices.SortStableFunc(found, func(a, b *Unfinished) int {
		return cmp.Or(worseFirst(&a.Finding, &b.Finding), rank(a)-rank(b), b.from-a.from)
	})
	return found
}

func (h *History) newUnfinished(e *index.Episode) *Unfinished {
	open := e.Until == index.Never
	u := &Unfinished{
		URN: URN(e.First.Target), Kind: e.Kind, Since: h.label(e.From), Until: h.labelOrNil(e.Until), CloudID: e.Last.ID,
		SameID: e.Last.SameID || !open && e.First.SameID, from: e.From, until: e.Until,
		Finding: newFinding("unfinished", open, Warning, e.Kind, e.Instance, e.First.Target, h.onset(e.From)),
	}
	name, is := u.URN.Short(), either(open, "is", "was")
	u.cite("since", h.describeOrigin(e.From))
	// A provisional state is the middle of a run, in which all of this is normal.
	running := h.versions[e.From].Provisional
	u.cite("note", when(running, "the stack was locked when this was read, so a run may still be at work on it"))
	preview := h.pulumi("preview", "--diff")
	switch e.Kind {
	case index.PendingOperation:
		u.Operation = e.Instance
		u.Summary = fmt.Sprintf("%s %s %s pending: whether it took effect cannot be known", e.Instance, name, is)
		if before := h.previous(e.From); before != index.Never && !running {
			u.cite("cause", fmt.Sprintf("a run after %s was interrupted", h.label(before)))
		}
		h.adviseRepair(&u.Finding, "Look for it in the cloud. Repair then shows how to adopt it, or drops the operation.")
	case index.InitErrors:
		u.Summary = fmt.Sprintf("%s %s created but unhealthy", name, either(open, "is", "was"))
		for _, message := range lists.Head(e.Last.Messages, 3) {
			u.cite("error", words.Shorten(h.text(words.FirstLine(message)), 300))
		}
		u.advise("Mend what the error names. The next update tries again, even with equal inputs.", preview)
	case index.PendingReplacement:
		u.Summary = fmt.Sprintf("%s %s deleted for a replacement, and not yet created again", name, is)
		u.advise("The next update that reaches it creates it.", preview)
	case index.PendingDelete:
		u.Summary = fmt.Sprintf("an old copy of %s %s awaiting deletion", name, is)
		if !u.SameID {
			u.advise("The next update deletes it.", preview)
			break
		}
		u.Summary += ", with the same cloud id as the live one"
		u.cite("id", u.CloudID)
		h.adviseRepair(&u.Finding, "The next update may delete the live resource along with it. "+
			"If both are the same object, take the copy marked delete out of the state first.")
	}
	switch {
	case !open:
		u.cite("ended in", h.describeOrigin(e.Until))
		u.Next = []Step{{"Nothing is left to do.", h.command("diff", *u.Until)}}
	case running:
		u.Severity = Info
	case u.SameID:
		u.Severity = Critical
	}
	return u
}
