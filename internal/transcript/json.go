package transcript

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
)

// jsonRetries bounds, in multiples of the input's size, the work lost on what is not Pulumi's
// JSON. A document that was cut off fails whole, and its steps are then read one by one.
const jsonRetries = 4

// document is any object that Pulumi prints: a preview, one of its steps, or an engine event.
type document struct {
	jsonStep
	Steps         []jsonStep
	Diagnostics   []jsonDiagnostic
	ChangeSummary map[string]int
	Config        map[string]string

	// A diagnostic, of a preview that was cut off.
	Message, Severity string

	// What --output json prints.
	Result    string
	Duration  *int64
	Summary   map[string]int
	Resources []jsonStep

	Sequence         *int
	CancelEvent      *struct{}
	Events           []document
	PreludeEvent     *struct{}
	ResourcePreEvent *stepEvent
	ResOutputsEvent  *stepEvent
	ResOpFailedEvent *stepEvent
	DiagnosticEvent  *jsonDiagnostic
	PolicyEvent      *struct{ EnforcementLevel string }
	SummaryEvent     *struct {
		ResourceChanges map[string]int
		IsPreview       bool
		Result          string
	}
}

type stepEvent struct {
	Metadata jsonStep
	Planning bool
	Awaited  bool
}

// jsonStep has the field names of both a preview's step and an event's.
type jsonStep struct {
	Op, URN                     string
	Old, New                    *jsonState
	OldState, NewState          *jsonState
	Diffs, Keys                 []string
	DiffReasons, ReplaceReasons []string
	DetailedDiff                map[string]jsonDiff
}

type jsonDiff struct {
	Kind, DiffKind string
	InputDiff      bool
}

type jsonState struct {
	Inputs, Outputs            compactJSON
	ID, Provider               string
	ReplacementTrigger         compactJSON
	Protect, RetainOnDelete    bool
	Custom, PendingReplacement bool
}

// compactJSON is a value that is not decoded yet, less its indentation, which is most of a preview.
type compactJSON []byte

func (c *compactJSON) UnmarshalJSON(text []byte) error {
	var compact bytes.Buffer
	err := json.Compact(&compact, text)
	*c = bytes.Clone(compact.Bytes())
	return err
}

type jsonDiagnostic struct{ URN, Message, Severity string }

// refreshed is a resource as it was before its refresh.
type refreshed struct {
	before *jsonState
	step   *step
	open   int // refreshes that have begun and not ended; old copies share the URN
}

// readJSON reads the object that text starts with, and returns its length, or 0 if it is none
// of Pulumi's.
func (p *parser) readJSON(text string) int {
	body, opens := strings.CutPrefix(strings.TrimLeft(text, " \t["), "{")
	if !opens || p.jsonBudget < 0 || !strings.HasPrefix(strings.TrimLeft(body, " \t\n"), `"`) {
		return 0
	}
	start := len(text) - len(body) - 1
	decoder := json.NewDecoder(strings.NewReader(text[start:]))
	var doc document
	err := decoder.Decode(&doc)
	var syntax *json.SyntaxError
	switch length := int(decoder.InputOffset()); {
	case errors.As(err, &syntax):
		p.jsonBudget -= int(syntax.Offset)
	case err != nil && !errors.As(err, new(*json.UnmarshalTypeError)):
		p.jsonBudget -= len(text)
	case !p.readDocument(&doc):
		p.jsonBudget -= length
	default:
		rest := text[start+length:]
		return len(text) - len(strings.TrimPrefix(rest, ","))
	}
	return 0
}

// skipBrokenJSON takes a line of JSON that was cut short, and returns the length of the part
// before its first step, or 0. A preview on one line is then read step by step.
func (p *parser) skipBrokenJSON(line string) int {
	text := strings.TrimSpace(line)
	op, isStep := strings.CutPrefix(text, `"op": "`)
	_, known := engineStatus(strings.TrimSuffix(op, `",`))
	if isStep && known && !p.continuing || hasAnyPrefix(text, `{"sequence":`, `{"urn":"urn:`) || p.inCutJSON && strings.HasPrefix(text, `{"op":`) {
		p.unreadStep(text, "JSON that is cut short")
		return len(line)
	}
	if !hasAnyPrefix(text, `{"steps":`, `{"config":`, `{"result":`) {
		return 0
	}
	for _, start := range []string{`"steps":[{"op":`, `"resources":[{"urn":`} {
		if at := strings.Index(line, start); at >= 0 && strings.Contains(line[at:], urnPrefix) {
			return at + strings.IndexByte(start, '{')
		}
	}
	return 0
}

func (p *parser) readDocument(doc *document) bool {
	switch {
	case doc.ChangeSummary != nil, len(doc.Steps) > 0 && doc.Steps[0].valid(), len(doc.Diagnostics) > 0 && doc.Diagnostics[0].Message != "":
		p.readPreview(doc)
	case doc.Duration != nil && slices.Contains([]string{"succeeded", "failed", "canceled"}, doc.Result):
		p.readResult(doc)
	case doc.valid():
		p.inCutJSON = true
		p.readStep(p.runIn(predicted), doc.jsonStep, false)
	case doc.Message != "" && doc.Severity != "" && (p.inCutJSON || strings.HasPrefix(doc.URN, urnPrefix)):
		p.readJSONDiagnostic(jsonDiagnostic{doc.URN, doc.Message, doc.Severity})
	case len(doc.Events) > 0:
		known := false
		for i := range doc.Events {
			known = p.readDocument(&doc.Events[i]) || known
		}
		return known
	default:
		return p.readEvent(doc)
	}
	return true
}

func (s jsonStep) valid() bool {
	return s.Op != "" && strings.HasPrefix(s.URN, urnPrefix) && resourceOf(s.URN).Name != ""
}

func (p *parser) readPreview(doc *document) {
	if doc.ChangeSummary != nil || len(doc.Steps) > 0 {
		r := p.startRun(predicted)
		r.Form, r.Config = JSON, doc.Config
		if isRefresh(doc.Steps) {
			r.Kind = "refresh"
		}
		for _, s := range doc.Steps {
			p.readStep(r, s, false)
		}
	}
	for _, d := range doc.Diagnostics {
		p.readJSONDiagnostic(d)
	}
	if doc.ChangeSummary != nil {
		p.current().countAll(doc.ChangeSummary)
	}
}

// isRefresh reports whether a preview's steps are a refresh's alone, which has no other step for the stack.
func isRefresh(steps []jsonStep) bool {
	roots := lists.Where(steps, func(s jsonStep) bool { return resourceOf(s.URN).Type == state.RootType })
	return len(roots) == 1 && roots[0].Op == "refresh"
}

// readResult reads what --output json prints, which does not say whether the run was a preview.
func (p *parser) readResult(doc *document) {
	if len(p.runs) == 0 || len(p.current().steps) > 0 || p.current().Ended {
		p.startRun(unsure)
	}
	r := p.current()
	for _, s := range doc.Resources {
		p.readStep(r, s, false)
	}
	r.Failed, r.Form = doc.Result != "succeeded", Result
	r.countAll(doc.Summary)
}

func (p *parser) readEvent(doc *document) bool {
	switch {
	case doc.PreludeEvent != nil:
		if len(p.runs) == 0 || len(p.current().steps) > 0 || p.current().Ended {
			p.startRun(unsure)
		}
		p.current().Form = Events
	case doc.PolicyEvent != nil:
		if doc.PolicyEvent.EnforcementLevel == "mandatory" {
			p.runIn(unsure).Failed = true
		}
	case doc.ResourcePreEvent != nil:
		p.readStep(p.runIn(tenseOf(doc.ResourcePreEvent.Planning)), doc.ResourcePreEvent.Metadata, false)
	case doc.ResOutputsEvent != nil:
		p.readStep(p.runIn(tenseOf(doc.ResOutputsEvent.Planning)), doc.ResOutputsEvent.Metadata, true)
	case doc.ResOpFailedEvent != nil:
		if s := p.readStep(p.runIn(unsure), doc.ResOpFailedEvent.Metadata, false); s != nil {
			s.Failed, s.Awaiting = !doc.ResOpFailedEvent.Awaited, doc.ResOpFailedEvent.Awaited
		}
	case doc.DiagnosticEvent != nil:
		p.readJSONDiagnostic(*doc.DiagnosticEvent)
	case doc.SummaryEvent != nil:
		r := p.runIn(unsure)
		r.tense, r.Form = cmp.Or(r.tense, tenseOf(doc.SummaryEvent.IsPreview)), Events
		r.Failed = r.Failed || doc.SummaryEvent.Result == "failed" || doc.SummaryEvent.Result == "canceled"
		r.countAll(doc.SummaryEvent.ResourceChanges)
	case doc.CancelEvent != nil && len(p.runs) > 0:
		// This event closes every log, and comes without a summary only if the run failed early.
		r := p.current()
		r.Failed, r.Ended = r.Failed || !r.Ended, true
	default:
		return doc.Sequence != nil
	}
	return true
}

func (p *parser) readJSONDiagnostic(d jsonDiagnostic) {
	lines := nonBlankLines(d.Message)
	p.prose.WriteString(strings.Join(lines, "\n") + "\n\n")
	if len(lines) == 0 {
		return
	}
	lines[0] = strings.TrimPrefix(lines[0], "error: ")
	if d.Severity == "error" {
		p.addDiagnostic(resourceOf(d.URN), lists.Head(lines, maxMessageLines)...)
		p.continuing = false
	}
}
