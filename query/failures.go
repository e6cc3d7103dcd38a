package query

import (
	"fmt"
	"slices"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
)

// Failure is a series of failed runs, with no success between them.
type Failure struct {
	Versions []string `json:"versions"`
	// LastClean is the last version before it that a full update or destroy left.
	LastClean  *string `json:"last_clean"`
	CleanAgain *string `json:"clean_again"`
	// Changes are the first inputs that the runs changed, of the troubled resources first.
	Changes []InputChange `json:"changes"`
	// Providers are those under which a resource is known to have failed.
	Providers []URN `json:"providers"`
	// LeftBehind holds the ids of the unfinished work that began in these runs.
	LeftBehind []string `json:"left_behind"`
	Finding

	ordinals []int
	until    int
}

// InputChange is a change of one resource's input.
type InputChange struct {
	URN URN `json:"urn"`
	Change
}

// failedSeries groups the failed runs. A series ends at a success that is at least as wide as what
// failed: a refresh does not end failed updates, nor does a targeted run end untargeted ones.
func (h *History) failedSeries() []*Failure {
	var all []*Failure
	var current *Failure
	for ordinal, v := range h.versions {
		switch {
		case v.Result == state.Failed:
			if current == nil {
				current = &Failure{until: index.Never}
				all = append(all, current)
			}
			current.ordinals = append(current.ordinals, ordinal)
		case current == nil || v.Result != state.Succeeded:
		case !v.Targeted && (v.Kind == state.KindUpdate || v.Kind == state.KindDestroy),
			!slices.ContainsFunc(current.ordinals, func(failed int) bool {
				return h.versions[failed].Kind != v.Kind || v.Targeted && !h.versions[failed].Targeted
			}):
			current.until, current = ordinal, nil
		}
	}
	return all
}

// failures tells the story of each series, newest first, and makes unfinished work its echo.
func (h *History) failures(s *scope, unfinished []*Unfinished) []*Failure {
	found := []*Failure{}
	for _, f := range slices.Backward(h.failedSeries()) {
		if !s.meets(f.ordinals[0], f.until) {
			continue
		}
		left := lists.Where(unfinished, func(u *Unfinished) bool { return slices.Contains(f.ordinals, u.from) })
		if h.tellFailure(s, f, left); !s.narrowed() || len(f.Changes)+len(left) > 0 {
			found = append(found, f)
		}
	}
	return found
}

func (h *History) tellFailure(s *scope, f *Failure, left []*Unfinished) {
	first, last := f.ordinals[0], f.ordinals[len(f.ordinals)-1]
	clean := first - 1
	for clean >= 0 && !h.isFull(clean, state.KindUpdate) && !h.isFull(clean, state.KindDestroy) {
		clean--
	}
	f.Versions, f.LastClean, f.CleanAgain = lists.Map(f.ordinals, h.label), h.labelOrNil(clean), h.labelOrNil(f.until)
	f.Finding = newFinding("failure", f.until == index.Never, Warning, h.versions[first].Key)
	f.LeftBehind = lists.Map(left, func(u *Unfinished) string { return u.ID })
	for _, u := range left {
		u.EchoOf = f.ID
	}
	if f.Summary = fmt.Sprintf("%s %s failed", h.versions[first].Kind, h.label(first)); first != last {
		f.Summary = fmt.Sprintf("%d runs failed, from %s to %s", len(f.ordinals), h.label(first), h.label(last))
	}
	if clean != index.Never {
		f.cite("last clean", h.describe(clean))
	}
	f.cite("failed in", h.describe(first))
	if first != last {
		f.cite("and again", "in "+words.List(f.Versions[1:], 6))
	}
	f.cite("config", words.List(lists.Map(h.configChanges(first), Change.phrase), 3))
	troubled := h.citeTrouble(f, left)
	h.citeChanges(s, f, troubled)
	f.cite("left behind", describeLeft(left))

	switch {
	case !f.Open:
		f.cite("clean again", h.describe(f.until))
		f.advise("Nothing is left to do.", h.command("diff", h.label(first)))
	case clean != index.Never:
		f.advise("See what has changed since the last clean version. Undo it in the program: importing that old state would lose track of what was made since.",
			h.command("diff", *f.LastClean, "latest"))
	default:
		f.advise("See what the run got done.", h.command("diff", h.label(last)))
	}
}

// citeTrouble names the resources that are known to have failed, and their providers.
func (h *History) citeTrouble(f *Failure, left []*Unfinished) (troubled []URN) {
	f.Providers = []URN{}
	add := func(urn URN, ordinal int, message string) {
		if slices.Contains(troubled, urn) {
			return
		}
		var provider URN
		if id := h.holder(urn, ordinal); id != nil {
			provider = h.record(h.rowAt(id, ordinal)).Provider.URN()
		}
		if provider != "" && !slices.Contains(f.Providers, provider) {
			f.Providers = append(f.Providers, provider)
		}
		if troubled = append(troubled, urn); len(troubled) <= 2 {
			f.cite("failed on", words.Join(", under ", urn.Short(), provider.Short()))
			f.cite("error", words.Shorten(h.text(words.FirstLine(message)), 300))
		}
	}
	for _, ordinal := range f.ordinals {
		if events := h.recorded(ordinal).Events; events != nil {
			for _, failure := range events.Errors {
				add(URN(failure.URN), ordinal, failure.Message)
			}
		}
		for _, u := range left {
			if at := slices.IndexFunc(u.Evidence, func(e Evidence) bool { return e.Label == "error" }); at >= 0 && u.from == ordinal {
				add(u.URN, ordinal, u.Evidence[at].Text)
			}
		}
	}
	if len(troubled) > 0 {
		f.Summary += ", on " + shortNames(troubled, 1)
	}
	return troubled
}

// citeChanges names the inputs that changed in the first run that changed any, each distinct change once.
func (h *History) citeChanges(s *scope, f *Failure, troubled []URN) {
	const most = 50
	f.Changes = []InputChange{}
	var events []index.Event
	var first int
	for _, first = range f.ordinals {
		if events = lists.Where(h.events(s, first), func(e index.Event) bool { return !h.isRefresh(first) && touches(&e, diff.Inputs, "") }); len(events) > 0 {
			break
		}
	}
	isTroubled := func(e index.Event) bool { return slices.Contains(troubled, h.reader.Identity(e.Identity).URNAt(first)) }
	events = append(lists.Where(events, isTroubled), lists.Where(events, func(e index.Event) bool { return !isTroubled(e) })...)
	var phrases []string
	holders := map[string][]URN{}
	for _, e := range lists.Head(events, most) {
		before, after, changes := h.changesOf(&e)
		for _, c := range withoutGenerated(&e, changes) {
			if c.Side != diff.Inputs || !c.Real() {
				continue
			}
			shown := h.change(before, after, c)
			f.Changes = append(f.Changes, InputChange{after.URN, shown})
			phrase := shown.phrase()
			if holders[phrase] == nil {
				phrases = append(phrases, phrase)
			}
			holders[phrase] = append(holders[phrase], after.URN)
		}
	}
	for _, phrase := range lists.Head(phrases, 3) {
		f.cite("changed", phrase+", on "+either(len(holders[phrase]) > 1, words.Count(len(holders[phrase]), "resource"), holders[phrase][0].Short())+
			when(first != f.ordinals[0], ", in "+h.label(first)))
	}
	switch {
	case len(phrases) > 3:
		f.cite("changed", "and "+words.Count(len(phrases)-3, "more input"))
	case len(phrases) == 0 && len(troubled) == 0 && !slices.ContainsFunc(f.ordinals, func(ordinal int) bool { return h.versions[ordinal].Gap != "" }):
		f.cite("changed", "no input in the state. What a run tried in vain, and its error, are in no checkpoint")
	}
}

func describeLeft(left []*Unfinished) string {
	var parts []string
	for _, kind := range []struct{ kind, one, many string }{
		{index.PendingOperation, "pending operation", "pending operations"},
		{index.InitErrors, "resource with init errors", "resources with init errors"},
		{index.PendingReplacement, "resource deleted and not created again", "resources deleted and not created again"},
		{index.PendingDelete, "old copy awaiting deletion", "old copies awaiting deletion"},
	} {
		if n := lists.Count(left, func(u *Unfinished) bool { return u.Kind == kind.kind }); n > 0 {
			parts = append(parts, words.Count(n, kind.one, kind.many))
		}
	}
	open := lists.Count(left, func(u *Unfinished) bool { return u.Open })
	return words.Join("; ", words.List(parts, 4), when(open > 0 && open < len(left), fmt.Sprintf("%d of them still there", open)))
}
