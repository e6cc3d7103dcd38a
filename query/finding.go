package query

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/words"
)

// Severity says how much a finding matters now.
type Severity string

// The severities, worst first.
const (
	// Critical findings block Pulumi, or may make its next run destroy something.
	Critical Severity = "critical"
	// Warning findings cause changes that nobody asked for.
	Warning Severity = "warning"
	// Info findings are harmless or over.
	Info Severity = "info"
)

func (s Severity) rank() int { return slices.Index([]Severity{Critical, Warning, Info}, s) }

// Finding is what every kind of finding has.
type Finding struct {
	// ID stays the same as the history grows, and when the index is built anew.
	ID       string   `json:"id"`
	Severity Severity `json:"severity"`
	// Open is set while the finding still holds in the latest version.
	Open     bool       `json:"open"`
	Summary  string     `json:"summary"`
	Evidence []Evidence `json:"evidence"`
	Next     []Step     `json:"next"`
	// EchoOf is the id of the finding that this one only follows from.
	EchoOf string `json:"echo_of,omitempty"`
}

// AnyFinding is a finding of any kind: a *Ref, a *Flap, a *Drift and so on.
type AnyFinding interface{ Common() *Finding }

// Common returns the part that every kind of finding has.
func (f *Finding) Common() *Finding { return f }

// Evidence is one thing that the history shows, or one inference that is worded as such.
type Evidence struct {
	Label string `json:"label"`
	Text  string `json:"text"`
}

// GuessLabel is the Label of evidence that says why a finding's cause is uncertain.
const GuessLabel = "a guess"

// Step is something to do next. Command, if there is one, can be pasted into a shell.
type Step struct {
	Text    string `json:"text"`
	Command string `json:"command,omitempty"`
}

// newFinding starts a finding that has severity while it is open. The id is made of the kind and
// of marks, which must not depend on labels or on later versions.
func newFinding(kind string, open bool, severity Severity, marks ...string) Finding {
	if !open {
		severity = Info
	}
	sum := sha256.Sum256([]byte(strings.Join(marks, "\x00")))
	id := kind + "-" + hex.EncodeToString(sum[:5])
	return Finding{ID: id, Severity: severity, Open: open, Evidence: []Evidence{}, Next: []Step{}}
}

// cite adds evidence, unless text is empty.
func (f *Finding) cite(label, text string) {
	if text != "" {
		f.Evidence = append(f.Evidence, Evidence{label, text})
	}
}

func (f *Finding) advise(text, command string) { f.Next = append(f.Next, Step{text, command}) }

// worseFirst orders findings by whether they are open, and then by severity.
func worseFirst(a, b *Finding) int {
	if a.Open != b.Open {
		if a.Open {
			return -1
		}
		return 1
	}
	return a.Severity.rank() - b.Severity.rank()
}

// mark identifies a resource in an id, through any later rename.
func mark(id *index.Identity) string { return string(id.URNs[0].Value) }

// onset identifies, in an id, the moment at which something first showed. It goes by the last
// recorded version before it, since an index built later may lack the live state that showed it.
func (h *History) onset(ordinal int) string {
	if ordinal == 0 {
		return ""
	}
	key, _, _ := strings.Cut(h.versions[ordinal-1].Key, "+")
	return key
}

// Command returns a hist command about the stack that the options select, quoted for a shell.
func (o Options) Command(name string, arguments ...string) string {
	selector := o.Selector
	if slices.Contains([]string{"ingest", "repair", "explain", "doctor"}, name) && !slices.Contains(arguments, "--offline") {
		selector = o.BackendSelector
	}
	if o.FromFiles && name == "ingest" {
		selector = slices.Concat(selector, []string{"--from", "FILES"})
	}
	return words.Command(slices.Concat([]string{"hist", name}, arguments, selector)...)
}

func (h *History) command(name string, arguments ...string) string {
	return h.options.Command(name, arguments...)
}

// Pulumi returns a Pulumi command about a stack, quoted for a shell.
func (o Options) Pulumi(stack index.Stack, arguments ...string) string {
	command := words.Command(slices.Concat([]string{"pulumi"}, arguments, []string{"-s", stack.SourceName().Qualified()})...)
	if o.OtherBackend == "" {
		return command
	}
	return "PULUMI_BACKEND_URL=" + words.Command(o.OtherBackend) + " " + command
}

func (h *History) pulumi(arguments ...string) string {
	return h.options.Pulumi(h.Stack(), arguments...)
}

// adviseRepair adds the steps to a mended state.
func (h *History) adviseRepair(f *Finding, text string) {
	if !h.options.FromFiles {
		f.advise(text, h.command("repair", "-o", "fixed.json"))
		return
	}
	f.advise("Save the state as it is now.", h.pulumi("stack", "export", "--file", "state.json"))
	f.advise(text, h.command("repair", "-o", "fixed.json", "--state", "state.json", "--offline"))
}

// blameCommand returns the command that lists a property's values, or all of a resource's.
func (h *History) blameCommand(id *index.Identity, path string, flags ...string) string {
	arguments := []string{h.argument(id)}
	if path != "" && path[0] != '-' {
		arguments = append(arguments, path)
	}
	return h.command("blame", append(arguments, flags...)...)
}
