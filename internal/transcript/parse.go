package transcript

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/input"
)

// Parse reads a log, which may be gzipped, in UTF-8 or in UTF-16 with a byte order mark. Text that is
// not Pulumi's is skipped; the only errors are a damaged gzip stream, a text over MaxBytes,
// and data that is not text.
func Parse(data []byte) (*Transcript, error) {
	data, err := decode(data)
	if err != nil {
		return nil, err
	}
	foreign := input.Recognise(data[:min(len(data), 512)])
	text := clean(data)
	p := &parser{jsonBudget: jsonRetries * len(text)}
	if strings.TrimSpace(text) == "[]" { // what sst diff --json prints if nothing would change
		p.readStepList(nil)
	}
	for text != "" {
		text = p.readNext(text)
	}
	result := p.finish()
	if result.Empty() && errors.Is(foreign, input.ErrNotText) {
		return nil, errs.Errorf("%w", input.ErrNotText).Hint("save it as UTF-8, or pipe Pulumi's output in")
	}
	return result, nil
}

// readNext reads a line or some JSON, and returns the rest of the text.
func (p *parser) readNext(text string) string {
	line, rest, _ := strings.Cut(text, "\n")
	if p.diff != nil && p.diff.readValueLine(line, rest) {
		return rest
	}
	if n := p.readJSON(text); n > 0 {
		return text[n:]
	}
	if isDeep(line) {
		line = stripFences(plain(line))
	}
	p.readLine(line)
	return rest
}

// section is the part of a run's output that a line is in.
type section int

const (
	inSteps section = iota
	inDiagnostics
	inOutputs
	inSummary
	inPolicies
)

type parser struct {
	result Transcript
	runs   []*run
	roots  set[string]

	section     section
	diff        *diffBlock
	subject     Resource // of the diagnostics being read
	diagnostics []diagnostic
	continuing  bool // the next line may belong to the last diagnostic
	paused      bool // a blank line has followed it
	errorIndent int
	inCutJSON   bool // steps have come without their document

	// prose gathers the text that may hold error messages. These can be wrapped over lines, so
	// they are read at the end.
	prose      strings.Builder
	jsonBudget int
}

func (p *parser) readLine(line string) {
	for p.diff != nil {
		first, rest, joined := cutJoinedLines(line)
		if !joined || !p.readDiffLine(first) {
			break
		}
		line = rest
	}
	if p.diff != nil && p.readDiffLine(line) {
		return
	}
	text := strings.TrimSpace(line)
	if p.isBrokenJSON(text) {
		p.unreadStep("JSON that is cut short")
		return
	}
	p.prose.WriteString(text)
	p.prose.WriteByte('\n')
	if len(p.runs) > 0 && (strings.HasPrefix(text, "^C received") || p.section == inPolicies && hasAnyPrefix(text, "- [mandatory]", "[mandatory]")) {
		p.current().Failed = true
	}
	if p.readPolicy(text) || p.readHeading(line) || p.readDiffHeader(line) || p.readRow(text) || p.readCount(text) {
		p.continuing = false
		return
	}
	if !p.readDiagnostic(line) {
		p.noteUnread(line)
	}
}

type header struct {
	prefix, kind, stack string
	preview             bool
}

var (
	headerLine = lazy(`^(?:Previewing (update|refresh|destroy|import|stack import)|(Updating|Refreshing|Destroying|Importing))` +
		`(?: +\(([\w./*<>\[\]-]+)\)|(?: of)? stack '([\w./-]+)'):?$`)
	headerVerbs = []string{"Previewing ", "Updating ", "Refreshing ", "Destroying ", "Importing "}
	kindOfVerb  = map[string]string{"Updating": "update", "Refreshing": "refresh", "Destroying": "destroy", "Importing": "import"}

	consoleLink = lazy(`https?://[^/\s]+/([\w.-]+)/([\w.-]+)/([\w.-]+)/(?:updates/(\d+)|previews/[0-9a-f-]{36})`)
	tableHead   = lazy(`^(?:Type\s+Name|URN)\s+(Plan|Status)\b`)
	oldSummary  = lazy(`^info: (?:\d+|no) changes? (?:previewed|performed|required)`)
)

func parseHeader(line string) (header, bool) {
	line = strings.TrimRight(line, " \t")
	if line == "" || strings.IndexByte(":)'", line[len(line)-1]) < 0 {
		return header{}, false
	}
	for _, verb := range headerVerbs {
		if at := strings.LastIndex(line, verb); at >= 0 {
			if m := headerLine().FindStringSubmatch(line[at:]); m != nil {
				kind := cmp.Or(strings.TrimPrefix(m[1], "stack "), kindOfVerb[m[2]])
				return header{prefix: line[:at], kind: kind, stack: m[3] + m[4], preview: m[1] != ""}, true
			}
		}
	}
	return header{}, false
}

// readHeading reads the lines that start a run or a section of one.
func (p *parser) readHeading(line string) bool {
	text := strings.TrimSpace(line)
	switch h, isHeader := parseHeader(text); {
	case isHeader:
		r := p.startRun(tenseOf(h.preview))
		r.Kind, r.Stack = h.kind, parseStackName(h.stack)
		p.enter(inSteps)
	case text == "Diagnostics:":
		p.enter(inDiagnostics)
	case text == "Policies:", text == "Policy Violations:", text == "Policy Remediations:":
		p.enter(inPolicies)
	case text == "Outputs:":
		p.enter(inOutputs)
		p.startStackOutputs(strings.Index(line, text))
	case text == "Resources:", strings.HasPrefix(text, "info: ") && oldSummary().MatchString(text):
		p.enter(inSummary)
		if len(p.runs) > 0 {
			p.current().Ended = true
		}
	case strings.HasPrefix(text, "Duration: ") && p.section == inSummary && len(p.runs) > 0:
		if r := p.current(); r.tense == unsure {
			r.tense = happened // a preview prints no duration
		}
	case hasAnyPrefix(text, "Type", "URN") && tableHead().MatchString(text):
		p.runIn(tenseOf(tableHead().FindStringSubmatch(text)[1] == "Plan"))
		p.enter(inSteps)
	case containsAny(text, "/updates/", "/previews/") && p.section != inOutputs && p.diff == nil:
		return p.readLink(text)
	default:
		return false
	}
	return true
}

func (p *parser) enter(s section) {
	p.endDiff()
	p.section, p.subject = s, Resource{}
}

func (p *parser) readLink(text string) bool {
	m := consoleLink().FindStringSubmatch(text)
	if m == nil || !containsAny(text, "View ", "Permalink", "pulumi") {
		return false
	}
	name := parseStackName(m[1] + "/" + m[2] + "/" + m[3])
	r := p.runIn(unsure)
	if merged, ok := mergeNames(r.Stack, name); ok {
		r.Stack, r.Version = merged, cmp.Or(r.Version, m[4])
		r.tense = cmp.Or(r.tense, tenseOf(m[4] == ""))
	} else {
		p.hint(name)
	}
	return true
}

func (p *parser) finish() *Transcript {
	p.endDiff()
	t := &p.result
	p.finishDiagnostics()
	for _, r := range p.runs {
		if done := r.finish(); !repeats(t.Runs, done) {
			t.Runs = append(t.Runs, done)
		}
	}
	// Stacks that ran come before those that were only mentioned.
	mentioned := slices.Clone(t.Stacks)
	t.Stacks = nil
	for _, r := range t.Runs {
		p.hint(r.Stack)
	}
	for _, name := range mentioned {
		p.hint(name)
	}
	t.RootNames = p.roots.items
	p.readProse(p.prose.String())
	p.readBareError(p.prose.String())
	result := *t // a copy, which lets the parser's memory go
	return &result
}

// set keeps distinct items in the order of their first appearance.
type set[T comparable] struct {
	items []T
	seen  map[T]bool
}

func (s *set[T]) add(item T) {
	if s.seen == nil {
		s.seen = map[T]bool{}
	}
	if !s.seen[item] {
		s.seen[item] = true
		s.items = append(s.items, item)
	}
}
