package state

import "encoding/json"

// Events is what the engine's own log adds to a checkpoint. It holds no secret.
type Events struct {
	// Whole is set if the log ran to its end, and Read if the run had a refresh phase. Events that
	// the first release stored have neither.
	Whole bool `json:"whole,omitempty"`
	Read  bool `json:"read,omitempty"`
	// SkippedCreate is set if the program declared a resource that the engine did not try to create.
	// In an update that succeeded, only a target or an exclusion does that.
	SkippedCreate bool `json:"skippedCreate,omitempty"`

	Steps        []StepEvent    `json:"steps,omitempty"`
	Replacements []ReplaceEvent `json:"replacements,omitempty"`
	// Refreshed is empty for a version of kind refresh, whose checkpoint shows what it found.
	Refreshed []RefreshEvent `json:"refreshed,omitempty"`
	// Errors of a run that succeeded are the engine's own, as of a snapshot that it repaired.
	Errors []ErrorEvent `json:"errors,omitempty"`
	// MaskErrors returns Errors anew, masked with what the stack can tell beyond the log. Only events
	// that have errors, and were just read from their log, have it.
	MaskErrors func(Surroundings) []ErrorEvent `json:"-"`
}

// Surroundings is what is known of a stack around the time of a run.
type Surroundings struct {
	// States are those before and after the run, and Configs are as in [Update].
	States  []*Snapshot
	Configs []map[string]json.RawMessage
	// Incomplete is set if a state that matters could not be read.
	Incomplete bool
	// Decrypt returns nil for each ciphertext that it cannot read. It is itself nil where there is no key.
	Decrypt func(provider []byte, ciphertexts []string) [][]byte
}

// StepEvent is what the engine did, or planned to do, to a resource that it did not leave alone.
type StepEvent struct {
	URN string `json:"urn"`
	// Op is the engine's word. The three steps of a replacement are one "replace".
	Op string `json:"op"`
	// Paths are where the provider saw a difference. Each ends where it would enter a secret.
	Paths []string `json:"paths,omitempty"`
	// Asked are those of Paths at which the old and new inputs differ in meaning, or may. After a
	// refresh phase, the old inputs are those that it read.
	Asked []string `json:"asked,omitempty"`
	// Unsure are those of Asked at which only a secret may differ.
	Unsure []string `json:"unsure,omitempty"`
	Failed bool     `json:"failed,omitempty"`
	// Awaited is set if the provider began the step and could not wait for its end. That is no failure.
	Awaited bool `json:"awaited,omitempty"`
}

// ReplaceEvent names the properties for which the engine replaced a resource.
type ReplaceEvent struct {
	URN   string   `json:"urn"`
	Keys  []string `json:"keys"`
	Order Order    `json:"order,omitempty"`
}

// RefreshEvent is a managed resource whose outputs a refresh phase changed in any way.
type RefreshEvent struct {
	URN string `json:"urn"`
	// Paths are the real changes to outputs that an input governs.
	Paths []string `json:"paths,omitempty"`
	Gone  bool     `json:"gone,omitempty"`
	// Before and After are objects of "inputs" and "outputs", which [Decode] reads. Each secret and
	// each likely credential is an unreadable secret. After is empty if the resource is gone, and
	// both are in events that the first release stored.
	Before json.RawMessage `json:"before,omitempty"`
	After  json.RawMessage `json:"after,omitempty"`
	// Masked are the outputs that really changed, but are hidden in Before or After as likely credentials.
	Masked []string `json:"masked,omitempty"`
}

// ErrorEvent is an error's text, with what could be a secret masked. It may have several lines.
type ErrorEvent struct {
	URN     string `json:"urn,omitempty"`
	Message string `json:"message"`
	// Checked is set if the text is known to hold no secret of its stack. Any other is masked again when shown.
	Checked bool `json:"checked,omitempty"`
}

// Preview is a run that only planned: a recorded preview, or a drift run of Pulumi Cloud.
type Preview struct {
	Time int64 `json:"time"` // Unix seconds
	// Launched is in Unix nanoseconds, and known only of a command that hist watched.
	Launched int64 `json:"launched,omitempty"`
	// Kind is KindUpdate, KindRefresh or KindDestroy.
	Kind string `json:"kind"`
	// Environment has the keys of an update's, as far as they are known.
	Environment map[string]string `json:"environment,omitempty"`
	URL         string            `json:"url,omitempty"`
	Events      Events            `json:"events"`
}

// Run is the digest of one event log, with what it takes to find the version that it made.
type Run struct {
	// Stack has no Org, and is empty if the run ended before it named a resource.
	Stack StackName `json:"stack"`
	// Kind is told from the steps: KindUpdate, KindRefresh or KindDestroy.
	Kind    string `json:"kind"`
	Preview bool   `json:"preview,omitempty"`
	// Start and End are the times of the first and last event, in Unix seconds.
	Start int64 `json:"start"`
	End   int64 `json:"end"`
	// Result is empty where the log does not tell.
	Result string         `json:"result,omitempty"`
	Counts map[string]int `json:"counts,omitempty"`
	// Providers are the ids of providers that the state held. They are random, so they tell a stack
	// from its namesakes.
	Providers []string `json:"providers,omitempty"`
	Events    Events   `json:"events"`

	// The rest is known only of a run that hist watched. Launched and Exited are Unix nanoseconds.
	Launched    int64             `json:"launched,omitempty"`
	Exited      int64             `json:"exited,omitempty"`
	Environment map[string]string `json:"environment,omitempty"`
}
