package query

import (
	"time"

	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/describe"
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
	// PullRequest is a link, or "#" and a number.
	PullRequest string `json:"pull_request,omitempty"`
	// Flags are those of the command's flags that bear on what it did.
	Flags []string `json:"flags,omitempty"`
	// AfterGap is set if the version before has no state in the index. What shows here may be its work.
	AfterGap bool `json:"after_gap,omitempty"`
}

func (h *History) update(ordinal int) Update { return Update(h.words.Update(ordinal)) }

// Operation says what was run, such as "update --target, failed".
func (u Update) Operation() string { return describe.Update(u).Operation() }

// ShortCommit returns the commit as git abbreviates it, and "*" after it if there were local edits.
func (u Update) ShortCommit() string { return describe.Update(u).ShortCommit() }

// RanProgram reports whether the commit and its author bear on what the run changed. They do not
// for a refresh, which only saw what had happened.
func (u Update) RanProgram() bool { return u.Kind != state.KindRefresh }
