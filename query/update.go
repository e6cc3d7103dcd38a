package query

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
)

// Update is a version and the run that made it. What the backend did not record is empty.
type Update struct {
	Version string `json:"version"`
	// Kind is Pulumi's own word, or "unrecorded" for a live checkpoint that no entry accounts for,
	// or "unknown" for a state that came without its record.
	Kind   string    `json:"kind"`
	Result string    `json:"result"`
	Time   time.Time `json:"time,omitzero"`
	// Author is that of the commit. RequestedBy, who ran the update, is known only on Pulumi Cloud.
	Author      string `json:"author,omitempty"`
	RequestedBy string `json:"requested_by,omitempty"`
	Commit      string `json:"commit,omitempty"`
	Dirty       bool   `json:"dirty,omitempty"`
	Branch      string `json:"branch,omitempty"`
	Message     string `json:"message,omitempty"`
	CIRun       string `json:"ci_run,omitempty"`
	URL         string `json:"url,omitempty"`
	// Flags are those of the command's flags that bear on what it did.
	Flags []string `json:"flags,omitempty"`
	// AfterGap is set if the version before has no state in the index. What shows here may be its work.
	AfterGap bool `json:"after_gap,omitempty"`
}

var tellingFlags = []string{
	"refresh", "target", "target-dependents", "exclude", "replace", "target-replace", "continue-on-error",
	"clear-pending-creates", "disable-integrity-checking",
}

func (h *History) update(ordinal int) Update {
	v, u := &h.versions[ordinal], h.recorded(ordinal)
	env := u.Environment
	shown := Update{
		Version: v.Label, Kind: v.Kind, Result: v.Result, Author: env["git.author"], RequestedBy: u.RequestedBy,
		Commit: env["git.head"], Dirty: env["git.dirty"] == "true", Branch: strings.TrimPrefix(env["git.headName"], "refs/heads/"),
		Message: h.text(u.Message), URL: u.URL, AfterGap: v.AfterGap,
		CIRun: h.text(cmp.Or(env["ci.build.url"], words.Join(" ", env["ci.system"], cmp.Or(env["ci.build.number"], env["ci.build.id"])))),
	}
	if v.End != 0 {
		shown.Time = time.Unix(v.End, 0).UTC()
	}
	for _, flag := range tellingFlags {
		if u.Flag(flag) {
			shown.Flags = append(shown.Flags, "--"+flag)
		}
	}
	return shown
}

// Operation says what was run, such as "update --target, failed".
func (u Update) Operation() string {
	switch u.Kind {
	case state.KindUnrecorded:
		entry, _, _ := strings.Cut(u.Version, "+")
		if entry == "0" {
			return "the live state"
		}
		return "after " + entry + ", unrecorded"
	case state.KindUnknown:
		return "state without a record"
	}
	text := words.Join(" ", append([]string{u.Kind}, u.Flags...)...)
	if u.Result != state.Succeeded {
		return words.Join(", ", text, u.Result)
	}
	return text
}

// ShortCommit returns the commit as git abbreviates it, and "*" after it if there were local edits.
func (u Update) ShortCommit() string {
	commit := u.Commit[:min(len(u.Commit), 7)]
	if u.Dirty && commit != "" {
		commit += "*"
	}
	return commit
}

// RanProgram reports whether the commit and its author bear on what the run changed. They do not
// for a refresh, which only saw what had happened.
func (u Update) RanProgram() bool { return u.Kind != state.KindRefresh }

func (h *History) timeOf(ordinal int) string {
	if h.versions[ordinal].End == 0 {
		return ""
	}
	return time.Unix(h.versions[ordinal].End, 0).UTC().Format("2006-01-02 15:04 UTC")
}

// describe puts a version into a sentence: its label, what was run, when, and from which commit.
func (h *History) describe(ordinal int) string {
	u := h.update(ordinal)
	text := fmt.Sprintf("%s  %s", u.Version, words.Join(", ", u.Operation(), h.timeOf(ordinal)))
	if !u.RanProgram() {
		return text
	}
	var message string
	if u.Message != "" {
		message = `"` + words.Shorten(words.FirstLine(u.Message), 60) + `"`
	}
	return words.Join(", ", text, words.Join(" ", u.ShortCommit(), cmp.Or(u.Author, u.RequestedBy), message))
}

// describeOrigin is describe for the version in which a change first shows. After a gap it names no
// commit or author, since the change may be that of any version in the gap.
func (h *History) describeOrigin(ordinal int) string {
	if h.versions[ordinal].AfterGap {
		return strings.TrimPrefix(h.gapBefore(ordinal), "in ")
	}
	return h.describe(ordinal)
}

// recordsEdits reports whether state edits are versions of their own, as on Pulumi Cloud.
func (h *History) recordsEdits() bool { return strings.HasPrefix(h.Stack().Backend, "http") }

// doubt says why an event may not be the work of its version, or returns "".
func (h *History) doubt(e *index.Event) string {
	v, before := &h.versions[e.Ordinal], h.previous(e.Ordinal)
	switch {
	case v.AfterGap:
		return h.gapBefore(e.Ordinal)
	case e.Deleted() && v.Kind == state.KindUnrecorded:
		return "it left the state; nothing records a deletion in the cloud"
	case before == index.Never || v.Kind == state.KindUnrecorded || v.Kind == state.KindUnknown:
		return ""
	case e.Early:
		return fmt.Sprintf("done before %s began, by a run after %s that left no entry", v.Label, h.label(before))
	case h.recordsEdits():
		return ""
	case e.Deleted() && h.uncounted(e.Ordinal, "delete", "discard", "replace") && !h.record(e.Before).URN.IsDefaultProvider():
		return fmt.Sprintf("%s counts no deletion, so probably removed by a state edit after %s", v.Label, h.label(before))
	case e.Created() && h.uncounted(e.Ordinal, "create", "import", "replace") && v.Result == state.Succeeded && h.record(e.After).managed():
		return fmt.Sprintf("%s counts no creation, so probably added by a state edit or a killed run after %s", v.Label, h.label(before))
	case !e.Modified && !e.Replaced && touches(e, diff.Outputs, "") && h.record(e.After).managed() && h.record(e.After).Modified() != "":
		return fmt.Sprintf("in %s, or in an unrecorded edit after %s: the resource's modification time did not move", v.Label, h.label(before))
	case e.Renamed && v.Kind != state.KindUpdate:
		return "probably renamed by a state edit after " + h.label(before)
	}
	return ""
}

// doubtOfOldCopy says why an old copy that a version lacks may not have been deleted, or returns "".
func (h *History) doubtOfOldCopy(ordinal int) string {
	if kind := h.versions[ordinal].Kind; kind == state.KindUpdate || kind == state.KindDestroy {
		return ""
	}
	return "only an update or a destroy deletes it in the cloud; " + h.whoEdited("removed from the state", ordinal, "")
}

func (h *History) gapBefore(ordinal int) string {
	first := h.previous(ordinal) + 1
	if first == ordinal-1 {
		return fmt.Sprintf("in %s or in %s, whose state is missing (%s)", h.label(first+1), h.label(first), h.versions[first].Gap)
	}
	return fmt.Sprintf("in %s or in %s to %s, whose states are missing", h.label(ordinal), h.label(first), h.label(ordinal-1))
}

// uncounted reports whether a run kept counts, and has none of the given kinds of step.
func (h *History) uncounted(ordinal int, kinds ...string) bool {
	counts := h.recorded(ordinal).Counts
	return counts != nil && !slices.ContainsFunc(kinds, func(kind string) bool { return counts[kind] > 0 })
}
