package refs

import (
	"fmt"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/integrity"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/describe"
	"github.com/stackhist/hist/query/internal/history"
)

// ofOtherStacks finds the resources of the present state whose URNs name another stack.
func ofOtherStacks(h *history.History) []*Verdict {
	// The name of exported files is whatever the user gave, and an earlier state may be from before a rename.
	if h.Stack().NoBackend || h.NewestMissing() {
		return nil
	}
	var urns []state.URN
	since := map[state.URN]int{}
	for _, id := range h.Reader.Identities() {
		if last := id.URNs[len(id.URNs)-1]; id.Gone == index.Never && last.Value.Stack().Stack != h.Stack().Name.Stack {
			urns, since[last.Value] = append(urns, last.Value), last.Ordinal
		}
	}
	var found []*Verdict
	for _, fault := range integrity.OfOtherStacks(h.Stack().Name.Stack, urns) {
		from := h.Latest()
		for _, urn := range fault.Referrers {
			from = min(from, since[urn])
		}
		// Where every edit is a version, URNs that no import brought are from before a rename.
		if h.RecordsEdits() && h.Versions[from].Kind != state.KindImport {
			continue
		}
		now := index.Condition{Target: fault.Target, Problem: fault.Problem, Referrers: fault.Referrers}
		found = append(found, judgeFault(h, &index.Episode{Kind: fault.Kind, From: from, Until: index.Never, First: now, Last: now}))
	}
	return found
}

func describeOtherStack(w *describe.Writer, t *describe.Text, v *Verdict) {
	t.Summary = fmt.Sprintf("the next update deletes %s whose URN names another stack, %s", words.Count(len(v.Referrers), "resource"), v.Target)
	t.Cite("resources", describe.Names(v.Referrers, 3))
	t.Cite("cause", "a state of that stack was copied in, as by an import with --force")
	w.AdviseRepair(t, "Do not update the stack yet. Write a mended state; nothing changes until you import it.")
}
