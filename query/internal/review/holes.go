package review

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/match"
)

// findHoles holds a preview against the state. One that is of another state, or that lacks steps, can
// hide any danger.
func (r *reviewer) findHoles() {
	var strangers, otherIDs, otherValues []string
	isLive := func(id *index.Identity) bool { return r.Holds(id, r.Base) }
	for _, s := range slices.Concat(r.Known, r.Strangers) {
		switch {
		case s.IsStranger && s.Op != state.OpCreate && !r.IsImported(s) && s.Said.URN != "" && !s.Said.Shortened():
			strangers = append(strangers, title(s))
		case s.IsStranger:
		case r.hasOtherID(s):
			otherIDs = append(otherIDs, title(s))
		case s.Misfit && !r.refreshMayExplain(s):
			otherValues = append(otherValues, title(s))
		}
	}
	for _, said := range r.Run.Steps {
		// An alias gives an unchanged resource a new URN, but leaves it its id.
		isUnchanged := said.Op == state.OpSame && !said.Refresh && said.URN != "" && !said.Shortened() && isWholeID(said.ID)
		if isUnchanged && !r.Holds(r.Identify(said.Resource), r.Base) && !slices.ContainsFunc(r.WithID(said.ID), isLive) {
			strangers = append(strangers, said.Short())
		}
	}
	for _, misfit := range []struct {
		names []string
		what  string
	}{{strangers, "the state does not have"}, {otherIDs, "the state has another cloud id for"}, {otherValues, "the state has other values for"}} {
		if len(misfit.names) > 0 {
			r.hole("The preview does not fit the state: %s %s. It may be of another backend, or older than the last run.", misfit.what, words.List(lists.Distinct(misfit.names), 3))
		}
	}
	if missing := r.unaccounted(); missing > 0 {
		r.hole("The preview does not account for %s in the state. The program may have stopped halfway, or the preview is older than the last run.",
			words.Count(missing, "resource"))
	}
}

func (r *reviewer) hole(format string, arguments ...any) {
	r.Holes = append(r.Holes, fmt.Sprintf(format, arguments...))
}

// isWholeID reports whether a text shows a cloud id, and has neither cut nor masked it.
func isWholeID(id string) bool {
	return id != "" && id != state.UnknownMarker && !strings.Contains(id, "...") && !strings.ContainsAny(id, "[*")
}

func (r *reviewer) hasOtherID(s *match.Step) bool {
	said := s.Said.ID
	if !isWholeID(said) || s.OldCopy != nil {
		return false
	}
	// A refresh reads the old copies too.
	isCopy := slices.ContainsFunc(r.UnfinishedWork(), func(e *index.Episode) bool { return e.Kind == index.PendingDelete && e.Last.ID == said })
	return !isCopy && s.Op != state.OpCreate && s.Op != state.OpImport && !strings.EqualFold(said, r.RecordUpTo(s.Identity, r.Base).ID)
}

// refreshMayExplain reports whether the run's refresh can have given a resource the old values of its
// step. --diff does not print the inputs that a refresh changes.
func (r *reviewer) refreshMayExplain(s *match.Step) bool {
	return r.Form == transcript.Diff && r.hasRefreshPhase && !s.Said.Refresh
}

// unaccounted returns by how many the resources of the state exceed those that Pulumi's summary counts.
func (r *reviewer) unaccounted() int {
	if r.Counts == nil || r.Kind == state.KindRefresh || r.Failed {
		return 0
	}
	missing := -r.Counts[state.OpSame] - r.Counts[state.OpUpdate] - r.Counts[state.OpReplace] - r.Counts[state.OpDelete]
	for _, held := range r.LiveAt(r.Base) {
		if held != nil && !held.External && !held.PendingReplacement && !held.Delete && !held.URN.IsDefaultProvider() {
			missing++
		}
	}
	for _, s := range r.Known {
		foundGone := s.Said.Refresh && s.Op == state.OpDelete
		if foundGone || s.Op == state.OpDelete && s.Said.Op == state.OpDeleteReplaced {
			missing--
		}
	}
	for _, said := range r.reads { // a resource that the program now only reads is not counted
		if id := r.Identify(said.Resource); r.Holds(id, r.Base) && !r.RecordAt(id, r.Base).External {
			missing--
		}
	}
	for _, s := range r.Strangers { // nor is one of the state's, if it is imported and then updated
		if s.Op == state.OpUpdate && r.IsImported(s) {
			missing++
		}
	}
	return missing
}
