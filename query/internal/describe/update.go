package describe

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/history"
)

// Update is a version and the run that made it. What the backend did not record is empty.
type Update struct {
	Version string `json:"version"`
	// Kind is Pulumi's own word, or "unrecorded" for a live checkpoint that no entry accounts for,
	// or "unknown" for a state that came without its record.
	Kind   string    `json:"kind"`
	Result string    `json:"result"`
	Time   time.Time `json:"time,omitzero"`
	// TimeOfFile is set if Time is only when a file was last modified, which a copy or a checkout changes.
	TimeOfFile bool `json:"time_of_file,omitempty"`
	// Author is that of the commit. RequestedBy, who ran the update, is known only on Pulumi Cloud.
	Author      string `json:"author,omitempty"`
	RequestedBy string `json:"requested_by,omitempty"`
	Commit      string `json:"commit,omitempty"`
	Dirty       bool   `json:"dirty,omitempty"`
	Branch      string `json:"branch,omitempty"`
	Message     string `json:"message,omitempty"`
	CIRun       string `json:"ci_run,omitempty"`
	URL         string `json:"url,omitempty"`
	// PullRequest is a link, or "#" and a number.
	PullRequest string `json:"pull_request,omitempty"`
	// Flags are those of the command's flags that bear on what it did.
	Flags []string `json:"flags,omitempty"`
	// AfterGap is set if the version before has no state in the index. What shows here may be its work.
	AfterGap bool `json:"after_gap,omitempty"`
}

// tellingFlags are those of Pulumi's flags that bear on what a run did.
var tellingFlags = []string{
	"refresh", "target", "target-dependents", "exclude", "replace", "target-replace", "continue-on-error",
	"clear-pending-creates", "disable-integrity-checking",
}

// Update returns what may be shown of a version's run.
func (w *Writer) Update(ordinal int) Update {
	return w.UpdateOf(history.Run{Version: w.Versions[ordinal], Update: w.Recorded(ordinal), TimeOfFile: w.IsDatedByFile(ordinal)})
}

// UpdateOf is like Update, for any run.
func (w *Writer) UpdateOf(run history.Run) Update {
	env := run.Update.Environment
	build := words.Join(" ", env["ci.system"], cmp.Or(env["ci.build.number"], env["ci.build.id"]))
	u := Update{
		Version: run.Label, Kind: run.Kind, Result: run.Result, AfterGap: run.AfterGap,
		Author: env["git.author"], RequestedBy: run.Update.RequestedBy,
		Commit: env["git.head"], Dirty: env["git.dirty"] == "true", Branch: strings.TrimPrefix(env["git.headName"], "refs/heads/"),
		Message: w.Mask.Text(run.Update.Message), URL: run.Update.URL, CIRun: w.Mask.Text(cmp.Or(env["ci.build.url"], build)),
	}
	u.PullRequest = w.Mask.Text(pullRequest(run.Update))
	if run.End != 0 {
		u.Time, u.TimeOfFile = time.Unix(run.End, 0).UTC(), run.TimeOfFile
	}
	for _, flag := range tellingFlags {
		if run.Update.Flag(flag) && (flag != "refresh" || run.Refreshing) {
			u.Flags = append(u.Flags, "--"+flag)
		}
	}
	return u
}

// pullRequest returns a link where the forge's form of one is known, and else "#" and a number.
func pullRequest(u *state.Update) string {
	env := u.Environment
	number := cmp.Or(u.PullRequest, env["ci.pr.number"])
	if n, err := strconv.Atoi(number); err != nil || n <= 0 { // Travis says "false" outside of one
		if strings.HasPrefix(number, "https://") {
			return number
		}
		return ""
	}
	if env["vcs.kind"] == "github.com" && env["vcs.owner"] != "" && env["vcs.repo"] != "" {
		return "https://github.com/" + env["vcs.owner"] + "/" + env["vcs.repo"] + "/pull/" + number
	}
	return "#" + number
}

// PullRequestNote names the pull request in a few words, or returns "".
func (u Update) PullRequestNote() string { return words.After("pull request ", u.PullRequest) }

// Operation says what was run, such as "update --target, failed".
func (u Update) Operation() string {
	switch u.Kind {
	case state.KindUnrecorded:
		if strings.HasPrefix(u.Version, "0+") {
			return "the live state"
		}
		return "state edit or interrupted run"
	case state.KindUnknown:
		return "saved state"
	}
	text := words.Join(" ", append([]string{u.Kind}, u.Flags...)...)
	if u.Result != state.Succeeded {
		return words.Join(", ", text, u.Result)
	}
	return text
}

// ShortCommit returns the commit as git abbreviates it, and "*" after it if there were local edits.
func (u Update) ShortCommit() string {
	commit := words.ShortCommit(u.Commit)
	if u.Dirty && commit != "" {
		commit += "*"
	}
	return commit
}

// ByFileTime follows a time that is only a file's.
const ByFileTime = "by the file's time"

// TimeOf says when a version was made.
func (w *Writer) TimeOf(ordinal int) string { return timeOf(w.Run(ordinal)) }

func timeOf(run history.Run) string {
	if run.TimeOfFile {
		return words.Time(run.End) + " " + ByFileTime
	}
	return words.Time(run.End)
}

// VersionName names a version in a sentence, where a bare number would be a riddle.
func (w *Writer) VersionName(ordinal int) string { return "version " + w.Label(ordinal) }

// VersionNames is VersionName for the first of several.
func (w *Writer) VersionNames(ordinals []int, limit int) string {
	return words.After(words.Choose(len(ordinals), "version ", "versions "), words.List(w.Labels(ordinals), limit))
}

// VersionLine puts a version into a sentence: its label, what was run, when, and from which commit.
func (w *Writer) VersionLine(ordinal int) string { return w.run(w.Run(ordinal)) }

func (w *Writer) run(run history.Run) string {
	u := w.UpdateOf(run)
	operation := u.Operation()
	if entry, _, _ := strings.Cut(u.Version, "+"); u.Kind == state.KindUnrecorded && entry != "0" {
		operation = "a state edit or an interrupted run after v" + entry
	}
	text := words.Join(", ", "v"+u.Version, operation, timeOf(run))
	if u.Kind == state.KindRefresh { // it only saw what had happened, whatever the commit
		return text
	}
	var message string
	if u.Message != "" {
		message = `"` + words.Shorten(words.FirstLine(u.Message), 60) + `"`
	}
	return words.Join(", ", text, words.Join(" ", u.ShortCommit(), cmp.Or(u.Author, u.RequestedBy), message), u.PullRequestNote())
}

// OriginLine is VersionLine for the one in which a change first shows. After a gap it names no commit or
// author, since the change may be that of any version in the gap.
func (w *Writer) OriginLine(ordinal int) string { return w.OriginOf(w.Run(ordinal)) }

func (w *Writer) OriginOf(run history.Run) string {
	if run.AfterGap {
		return orInGap(run)
	}
	return w.run(run)
}

func orInGap(run history.Run) string {
	first, last := run.Missing[0], run.Missing[len(run.Missing)-1]
	if len(run.Missing) == 1 {
		return fmt.Sprintf("v%s or in v%s, whose state is missing (%s)", run.Label, first.Label, first.Gap)
	}
	return fmt.Sprintf("v%s or in v%s to v%s, whose states are missing", run.Label, first.Label, last.Label)
}

// RanProgram reports whether the commit and its author bear on what the run changed. They do not
// for a refresh, which only saw what had happened.
func (u Update) RanProgram() bool { return u.Kind != state.KindRefresh }
