package engine

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"

	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
)

const (
	mostErrors = 100
	// Of a long message, the start says what was tried and the end why it failed.
	keptHead, keptTail = 400, 1200
	// mostStderr is how many of a program's last messages are considered.
	mostStderr = 200
)

// What hist says of a step that ended a run without an error.
const (
	noReason     = "the step failed, and the log does not say why"
	stillAwaited = "the step is awaiting: the provider began it, and could not wait for it to finish"
)

func pattern(text string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(text) })
}

var (
	colours = pattern(`<\{%[^%]*%\}>|\x1b\[[0-9;]*[A-Za-z]`)
	// laterFrames are the lines of a JavaScript, Java or .NET stack trace after its first.
	laterFrames = pattern(`(\n[ \t]+at [^\n]*)(?:\n[ \t]+at [^\n]*)+`)
	debugLine   = pattern(`(?m)^(?:I\d{4} \d\d:|[^\n]{0,40}\b(?:DEBUG|TRACE)\b|\s*debug:)[^\n]*\n?`)
	// secretOnTheWire is a secret as SDKs print it in their debug messages: in JSON, or as Node prints a protobuf.
	secretOnTheWire = pattern(sig.Secret + `(?:"\s*,\s*"value"\s*:\s*("(?:[^"\\]|\\.)*")|,value,,,([^,\n]+))`)
	// onlyThatItFailed matches the errors that give no cause.
	onlyThatItFailed = pattern(`^(?:update|preview|refresh|destroy|import) failed$|^an unhandled error occurred: [^\n]*exit(?:ed| status)[^\n]*$`)
)

// messages are a run's free text, as far as it may explain a failure.
type messages struct {
	errors []Diagnostic
	// engine has the faults that the engine found in itself. They do not fail a run.
	engine []Diagnostic
	stderr []string
	// leaked are the secrets that debug messages showed.
	leaked []string
}

func (m *messages) add(d Diagnostic) {
	if strings.Contains(d.Message, sig.Secret) {
		for _, match := range secretOnTheWire().FindAllStringSubmatch(d.Message, -1) {
			if secret, err := strconv.Unquote(match[1]); err == nil {
				m.leaked = append(m.leaked, secret)
			} else {
				m.leaked = append(m.leaked, match[2])
			}
		}
	}
	switch d.Severity {
	case "error":
		if d.Message = strings.TrimSpace(colours().ReplaceAllString(d.Message, "")); !d.URN.Valid() {
			d.URN = ""
		}
		if len(m.errors) < mostErrors && !slices.Contains(m.errors, d) {
			m.errors = append(m.errors, d)
		}
	case "info#err":
		m.stderr = append(m.stderr[max(0, len(m.stderr)-mostStderr):], d.Message)
	}
}

// printed returns the end of what the program wrote to its standard error.
func (m *messages) printed() string {
	lines := lists.Map(m.stderr, func(text string) string { return strings.TrimRight(colours().ReplaceAllString(text, ""), "\r\n") })
	return strings.TrimSpace(debugLine().ReplaceAllString(strings.Join(lines, "\n"), ""))
}

// causes returns what went wrong in a run, resources first. They are not yet masked.
func (d *Digest) causes(result string) []Diagnostic {
	var causes []Diagnostic
	if result != state.Succeeded {
		causes = lists.Where(d.messages.errors, func(e Diagnostic) bool { return !onlyThatItFailed().MatchString(e.Message) })
		for _, r := range d.order {
			switch {
			case r.awaited:
				causes = append(causes, Diagnostic{URN: r.urn, Message: stillAwaited})
			case r.failed && !slices.ContainsFunc(causes, func(e Diagnostic) bool { return e.URN == r.urn }):
				causes = append(causes, Diagnostic{URN: r.urn, Message: noReason})
			}
		}
		slices.SortStableFunc(causes, func(a, b Diagnostic) int { return lists.TrueFirst(a.isOfResource(), b.isOfResource()) })
	}
	if result == state.Failed && len(causes) == 0 {
		causes = d.messages.errors
		if text := d.messages.printed(); text != "" {
			causes = []Diagnostic{{Message: text, printed: true}}
		}
	}
	return lists.Head(slices.Concat(causes, d.messages.engine), mostErrors)
}

func (d Diagnostic) isOfResource() bool { return d.URN != "" && d.URN.Type() != state.RootType }

func bounded(text string) string {
	if len(text) > keptHead+keptTail {
		text = text[:keptHead] + " … " + text[len(text)-keptTail:]
	}
	return strings.ToValidUTF8(text, "")
}

// withoutMiddle leaves out, between two words, what is far too much to be kept. That spares masking it.
func withoutMiddle(text string) string {
	const margin, spaces = 16 << 10, " \t\n"
	if len(text) <= 3*margin {
		return text
	}
	head, tail := text[:margin], text[len(text)-margin:]
	return head[:max(strings.LastIndexAny(head, spaces), 0)] + " …" + strings.TrimLeftFunc(tail, func(c rune) bool { return !strings.ContainsRune(spaces, c) })
}
