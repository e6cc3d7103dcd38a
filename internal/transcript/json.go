package transcript

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"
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

	Events           []document
	PreludeEvent     *struct{}
	ResourcePreEvent *stepEvent
	ResOutputsEvent  *stepEvent
	ResOpFailedEvent *stepEvent
	DiagnosticEvent  *jsonDiagnostic
	SummaryEvent     *struct {
		ResourceChanges map[string]int
		IsPreview       bool
		Result          string
	}
}

type stepEvent struct {
	Metadata jsonStep
	Planning bool
}

// jsonStep has the field names of both a preview's step and an event's.
type jsonStep struct {
	Op, URN                     string
	Old, New                    *jsonState
	OldState, NewState          *jsonState
	Diffs, Keys                 []string
	DiffReasons, ReplaceReasons []string
	DetailedDiff                map[string]struct{ Kind, DiffKind string }
}

type jsonState struct {
	Inputs, Outputs map[string]any
	ID, Provider    string
	Protect         bool
}

type jsonDiagnostic struct{ URN, Message, Severity string }

// refreshed is a resource as it was before its refresh.
type refreshed struct {
	before *jsonState
	step   *step
	done   bool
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
	decoder.UseNumber()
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

func (p *parser) readDocument(doc *document) bool {
	switch {
	case doc.ChangeSummary != nil, len(doc.Steps) > 0 && doc.Steps[0].valid(), len(doc.Diagnostics) > 0 && doc.Diagnostics[0].Message != "":
		p.readPreview(doc)
	case doc.valid():
		p.readStep(p.runIn(predicted), doc.jsonStep, false)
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
	_, known := engineStatus(s.Op)
	return known && strings.HasPrefix(s.URN, urnPrefix) && resourceOf(s.URN).Name != ""
}

func (p *parser) readPreview(doc *document) {
	if doc.ChangeSummary != nil || len(doc.Steps) > 0 {
		r := p.startRun(predicted)
		for _, s := range doc.Steps {
			p.readStep(r, s, false)
		}
		r.countAll(doc.ChangeSummary)
	}
	for _, d := range doc.Diagnostics {
		p.readJSONDiagnostic(d)
	}
}

func (p *parser) readEvent(doc *document) bool {
	switch {
	case doc.PreludeEvent != nil:
		if len(p.runs) == 0 || len(p.current().steps) > 0 || p.current().Counts != nil {
			p.startRun(unsure)
		}
	case doc.ResourcePreEvent != nil:
		p.readStep(p.runIn(tenseOf(doc.ResourcePreEvent.Planning)), doc.ResourcePreEvent.Metadata, false)
	case doc.ResOutputsEvent != nil:
		p.readStep(p.runIn(tenseOf(doc.ResOutputsEvent.Planning)), doc.ResOutputsEvent.Metadata, true)
	case doc.ResOpFailedEvent != nil:
		if s := p.readStep(p.runIn(unsure), doc.ResOpFailedEvent.Metadata, false); s != nil {
			s.Failed = true
		}
	case doc.DiagnosticEvent != nil:
		p.readJSONDiagnostic(*doc.DiagnosticEvent)
	case doc.SummaryEvent != nil:
		r := p.runIn(unsure)
		r.tense = cmp.Or(r.tense, tenseOf(doc.SummaryEvent.IsPreview))
		r.Failed = r.Failed || doc.SummaryEvent.Result == "failed"
		r.countAll(doc.SummaryEvent.ResourceChanges)
	default:
		return false
	}
	return true
}

func (r *run) countAll(counts map[string]int) {
	for name, n := range counts {
		// The other steps of a replacement are already counted in "replace".
		if s, ok := engineStatus(name); ok && s.op == Op(name) {
			r.count(s.op, n)
		}
	}
}

func (p *parser) readJSONDiagnostic(d jsonDiagnostic) {
	var lines []string
	for line := range strings.Lines(d.Message) {
		if line = strings.TrimSpace(plain(line)); line != "" {
			lines = append(lines, line)
			p.prose.WriteString(line + "\n")
		}
	}
	p.prose.WriteByte('\n')
	if d.Severity == "error" && len(lines) > 0 {
		message := strings.Join(lines[:min(len(lines), maxMessageLines)], "\n")
		p.addDiagnostic(resourceOf(d.URN), strings.TrimPrefix(message, "error: "))
		p.continuing = false
	}
}

// readStep reads a step as it starts or, if finished is set, as it ends.
func (p *parser) readStep(r *run, js jsonStep, finished bool) *step {
	if !js.valid() {
		return nil
	}
	status, _ := engineStatus(js.Op)
	before, after := cmp.Or(js.Old, js.OldState), cmp.Or(js.New, js.NewState)
	earlier := r.refresh[js.URN]
	// The end of a refresh may be named for what it found: same, update or delete.
	endsRefresh := finished && earlier != nil && !earlier.done
	s := p.record(r, resourceOf(js.URN), status.op, status.refresh || endsRefresh)
	if before != nil {
		s.ID = cmp.Or(s.ID, before.ID)
	}
	switch {
	case s.Refresh && finished:
		if earlier != nil {
			earlier.done = true
		}
		if before != nil && after == nil {
			s.Op = OpDelete
		}
		s.compareRefresh(before, after)
	case s.Refresh:
		r.refresh[js.URN] = &refreshed{before: before, step: s}
		s.compareRefresh(before, after)
	case !finished || len(s.Changes) == 0:
		// A preview does not show what its refresh read, but the next step starts from it.
		if earlier != nil && !earlier.done {
			earlier.done = true
			earlier.step.compareRefresh(earlier.before, before)
		}
		if status.op == OpUpdate || status.op == OpReplace || status.op == OpImport {
			s.compareInputs(js, before, after)
		}
	}
	return s
}
