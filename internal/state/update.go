package state

import (
	"encoding/json"
	"slices"
	"strings"
)

// Kinds of update that hist tells apart. A source may report others, which pass through.
const (
	KindUpdate  = "update"
	KindRefresh = "refresh"
	KindDestroy = "destroy"
	// KindImport is a state edit that Pulumi Cloud recorded, not an import of resources.
	KindImport = "import"
	// KindUnrecorded is a live checkpoint that no history entry accounts for.
	KindUnrecorded = "unrecorded"
	// KindUnknown is a state that came without its metadata, such as a backup or an export.
	KindUnknown = "unknown"
)

// Results of a finished update.
const (
	Succeeded = "succeeded"
	Failed    = "failed"
)

// Update is what a backend recorded about one operation. The JSON keys are those of a
// self-managed backend's history file; other sources convert to them.
type Update struct {
	Kind        string            `json:"kind"`
	Result      string            `json:"result,omitempty"`
	Start       int64             `json:"startTime,omitempty"` // Unix seconds
	End         int64             `json:"endTime,omitempty"`
	Message     string            `json:"message,omitempty"`
	Environment map[string]string `json:"environment,omitempty"`
	// Config holds plain JSON values, with {"secure": ciphertext} at any depth for a secret.
	Config map[string]json.RawMessage `json:"config,omitempty"`
	// Counts is nil when the backend recorded none.
	Counts map[string]int `json:"resourceChanges,omitempty"`

	// Stamped is set for an unrecorded write whose End is from the name of a retained checkpoint.
	Stamped bool `json:"stamped,omitempty"`

	RequestedBy string `json:"requestedBy,omitempty"`
	URL         string `json:"url,omitempty"`
	// PullRequest is a URL or a number, as the source gives it.
	PullRequest string `json:"pullRequest,omitempty"`
	// Events is nil where no log was read. A log that shows nothing gives empty ones.
	Events *Events `json:"events,omitempty"`

	// Original is the source's own record, kept so that unknown fields are not lost.
	Original json.RawMessage `json:"original,omitempty"`
}

// flagKinds has the flags that only one kind of run takes. Pulumi records every variable that it
// finds, also one that the command ignores.
var flagKinds = map[string]string{"replace": KindUpdate, "target-replace": KindUpdate, "exclude-protected": KindDestroy}

// Flag reports whether any of the flags was given, on the command line or as a PULUMI_OPTION_ variable.
func (u *Update) Flag(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		value, given := u.Environment["pulumi.flag."+name]
		if kind, restricted := flagKinds[name]; !given && (!restricted || kind == u.Kind) {
			value, given = u.Environment["pulumi.env.PULUMI_OPTION_"+strings.ToUpper(strings.ReplaceAll(name, "-", "_"))]
		}
		return given && value != "false"
	})
}

// Reach says whether a run was given all the resources of its stack to work on.
type Reach int

const (
	// ReachUnknown is that of a run whose flags nobody recorded. SST never does, and Pulumi did not before 3.64.
	ReachUnknown Reach = iota
	ReachFull
	ReachTargeted
)

// Reach goes by the run's flags or, where those are not recorded, by its events.
func (u *Update) Reach() Reach {
	// Pulumi began to record its version and its flags in the same release.
	_, flagsRecorded := u.Environment["pulumi.version"]
	switch {
	case u.Flag("target", "target-replace", "exclude", "exclude-protected"):
		return ReachTargeted
	case flagsRecorded:
		return ReachFull
	case u.Kind == KindUpdate && u.Result == Succeeded && u.Events != nil && u.Events.SkippedCreate:
		return ReachTargeted
	}
	return ReachUnknown
}

// Refreshes reports whether a run read the cloud before it acted. The flag is a poor witness: Pulumi
// records --refresh=false like --refresh, and nothing of a refresh that Pulumi.yaml turns on.
func (u *Update) Refreshes() bool {
	if e := u.Events; e != nil && u.Kind != KindRefresh && (e.Read || e.Whole) {
		return e.Read
	}
	return u.Flag("refresh")
}

// CleanCommit returns the commit that the update ran, or "" if it is unknown or had local edits.
func (u *Update) CleanCommit() string {
	if !strings.EqualFold(u.Environment["git.dirty"], "false") {
		return ""
	}
	return u.Environment["git.head"]
}

// ConfigValue decodes a config value as plain JSON, or returns Absent.
func (u *Update) ConfigValue(key string) any {
	var value any
	if json.Unmarshal(u.Config[key], &value) != nil {
		return Absent
	}
	return value
}
