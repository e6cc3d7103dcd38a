package transcript

import (
	"strings"

	"github.com/stackhist/hist/internal/state"
)

const (
	maxMessageLines = 200
	// maxBareText bounds a paste that is searched for an error that has lost its "error: ".
	maxBareText = 16 << 10
)

type diagnostic struct {
	Resource
	lines []string
	run   *run // nil before any run
	// midRun is set if it came before the run counted any step, and so is not from whatever ran next.
	midRun bool
	// inline is the first line of a message, from the Info column. It serves only where the
	// Diagnostics section is missing.
	inline bool
}

func (p *parser) addDiagnostic(res Resource, lines ...string) *diagnostic {
	d := diagnostic{Resource: res, lines: lines}
	if len(p.runs) > 0 {
		d.run = p.current()
		d.midRun = d.run.Counts == nil
	}
	p.diagnostics = append(p.diagnostics, d)
	return &p.diagnostics[len(p.diagnostics)-1]
}

// parseSubject reads "aws:s3:Bucket (logs):" or "<URN>:", which heads the diagnostics of one resource.
func parseSubject(text string, anyType bool) (Resource, bool) {
	text, closed := strings.CutSuffix(text, ":")
	if closed && strings.HasPrefix(text, "urn:") && !strings.Contains(text, ": ") {
		res := resourceOf(text)
		return res, res.Name != ""
	}
	typ, rest := cutWord(text)
	name, opened := strings.CutPrefix(rest, " (")
	name, named := strings.CutSuffix(name, ")")
	return Resource{Type: typ, Name: name}, closed && opened && named && name != "" && (anyType || isType(typ))
}

// messageEnds start the lines that are no part of an error above them.
var messageEnds = []string{"warning: ", "info: ", "debug: ", "@ ", "stdout:", "stderr:", "err?:", "[Pulumi Neo]", "[Pulumi Copilot]"}

func (p *parser) readDiagnostic(line string) bool {
	text := strings.TrimSpace(line)
	indent := strings.Index(line, text)
	// A component's type can be any word, so only its place tells such a subject from a message.
	if subject, ok := parseSubject(text, p.section == inDiagnostics && indent == 2); ok {
		p.enter(inDiagnostics)
		p.setSubject(subject)
		return true
	}
	if message, ok := cutError(text); ok {
		p.addDiagnostic(p.subject, message)
		p.continuing, p.paused, p.errorIndent = true, false, indent
		return true
	}
	switch {
	case text == "":
		p.paused = true
		return true
	case hasAnyPrefix(text, messageEnds...):
		p.continuing = false
		return !strings.HasPrefix(text, "std") || p.readWrappedError(text)
	// Only an indented line takes a message up again after a blank one.
	case p.continuing && (!p.paused || indent > p.errorIndent || indent > 0 && p.section == inDiagnostics):
		last := &p.diagnostics[len(p.diagnostics)-1]
		last.lines = append(last.lines, text)
		p.continuing, p.paused = len(last.lines) < maxMessageLines, false
		return true
	}
	p.continuing = false
	return p.readWrappedError(text)
}

func (p *parser) setSubject(subject Resource) {
	p.subject, p.continuing = subject, false
	if subject.Type == state.RootType {
		p.addRoot(subject.Name)
	}
}

func cutError(text string) (message string, ok bool) {
	message, ok = strings.CutPrefix(strings.TrimPrefix(text, "stderr: "), "error:")
	return strings.TrimSpace(message), ok && (message == "" || message[0] == ' ')
}

// readWrappedError reads an error that has something before it on its line: its subject, or what a
// tool or a person put there. After a word, as in "rpc error: ", it is another program's.
func (p *parser) readWrappedError(text string) bool {
	before, message, found := strings.Cut(text, "error: ")
	if !found || isAlphanumeric(before[len(before)-1]) {
		return false
	}
	before = strings.TrimSpace(before)
	subject, named := parseSubject(strings.TrimSpace(strings.TrimPrefix(before, "Diagnostics:")), false)
	if isAlphanumeric(before[len(before)-1]) && KindOfError(message) == "" {
		return false
	}
	if named {
		p.setSubject(subject)
		p.addDiagnostic(subject, message)
	} else {
		// It may be from the program's own log, so it does not show that the run failed.
		p.addDiagnostic(Resource{}, message).run = nil
	}
	p.continuing, p.paused = true, false
	return true
}

// readBareError takes a short paste with nothing else in it for an error, if it is a known one.
func (p *parser) readBareError(text string) {
	t := &p.result
	if len(text) > maxBareText || len(t.Runs)+len(t.Faults)+len(t.Pending)+len(t.Diagnostics)+len(t.Problems) > 0 {
		return
	}
	found := []Diagnostic{{Resource: p.subject}}
	for _, line := range nonBlankLines(text) {
		last := &found[len(found)-1]
		switch heading := sstError().FindStringSubmatch(line); {
		case heading != nil:
			found = append(found, Diagnostic{Resource: Resource{Name: heading[1], Type: heading[2]}})
		case KindOfError(line) == AlreadyExists && KindOfError(last.Message) == AlreadyExists: // each is about another object
			found = append(found, Diagnostic{Resource: p.subject, Message: line})
		default:
			last.Message = strings.TrimSpace(last.Message + "\n" + line)
		}
	}
	for _, d := range found {
		if d.Problem = problemOf(d); d.Problem != nil {
			t.Diagnostics = append(t.Diagnostics, d)
		}
	}
}

// sstError matches the line with which SST heads an error: a component, and after an arrow its resource that failed.
var sstError = lazy(`^(?:\|\s*)?Error\s+(?:.*→\s*)?(\S+) (\S+:\S+)$`)

func nonBlankLines(text string) []string {
	var lines []string
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(stripAll(line)); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

// runFailures are the engine's last words, which follow the summary where standard error was kept apart.
var runFailures = []string{
	"preview failed", "update failed", "refresh failed", "destroy failed", "import failed",
	"preview canceled", "update canceled", "refresh canceled", "destroy canceled",
}

func (p *parser) finishDiagnostics() {
	reported := map[string]bool{}
	for _, d := range p.diagnostics {
		reported[d.label()] = reported[d.label()] || !d.inline
	}
	var distinct set[Diagnostic]
	for _, d := range p.diagnostics {
		if d.inline && reported[d.label()] {
			continue
		}
		message := strings.TrimSpace(strings.Join(d.lines, "\n"))
		if d.run != nil && (d.Type != "" || d.midRun || hasAnyPrefix(strings.ToLower(d.lines[0]), runFailures...)) {
			d.run.Failed = true
		}
		if d.run != nil && d.Type != "" {
			p.learnStack(d.run, d.Resource)
			if s := d.run.latest(d.Resource); s != nil {
				s.Failed, d.Resource = true, s.Resource
			}
		}
		distinct.add(Diagnostic{Resource: d.Resource, Message: message})
	}
	for i, d := range distinct.items {
		distinct.items[i].Problem = problemOf(d)
	}
	p.result.Diagnostics = distinct.items
}

var urnInMessage = lazy("urn:(?:pulumi:|\\.\\.\\.|…)[^\\s'\"`]*")

// URNs returns those that the message names. A name is taken to end at its first space.
func (d Diagnostic) URNs() []string {
	var urns set[string]
	for _, urn := range urnInMessage().FindAllString(d.Message, -1) {
		if urn = trimURN(urn); resourceOf(urn).Name != "" {
			urns.add(withoutProviderID(urn))
		}
	}
	return urns.items
}

func withoutProviderID(urn string) string {
	if res := resourceOf(urn); state.IsProviderType(res.Type) && strings.Contains(res.Name, "::") {
		return string(state.ProviderRef(urn).URN())
	}
	return urn
}
