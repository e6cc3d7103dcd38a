package transcript

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/engine"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
)

// jsonRetries bounds, in multiples of the input's size, the work lost on what is not Pulumi's
// JSON. A document that was cut off fails whole, and its steps are then read one by one.
const jsonRetries = 4

// document is any object that Pulumi prints: a preview, one of its steps, or an engine event.
type document struct {
	engine.Event
	Events []engine.Event // a reply of Pulumi Cloud

	jsonStep
	Steps         []jsonStep
	Diagnostics   []engine.Diagnostic
	ChangeSummary map[string]int
	Config        map[string]string

	// A diagnostic, of a preview that was cut off.
	Message, Severity string

	// What --output json prints.
	Result    string
	Duration  *int64
	Summary   map[string]int
	Resources []jsonStep
}

// jsonStep is a step, also with the names that --json gives to some of its fields.
type jsonStep struct {
	engine.Step
	OldState, NewState          *engine.State
	DiffReasons, ReplaceReasons []string
}

func (s jsonStep) asEvent() engine.Step {
	s.Old, s.New = cmp.Or(s.Old, s.OldState), cmp.Or(s.New, s.NewState)
	s.Diffs, s.Keys = append(s.Diffs, s.DiffReasons...), append(s.Keys, s.ReplaceReasons...)
	return s.Step
}

func isStep(s engine.Step) bool {
	return s.Op != "" && strings.HasPrefix(string(s.URN), urnPrefix) && resourceOf(string(s.URN)).Name != ""
}

// readJSON reads the object or the list that text starts with, and returns its length, or 0 if it is
// none of Pulumi's.
func (p *parser) readJSON(text string) int {
	body := strings.TrimLeft(text, " \t")
	if members, isList := strings.CutPrefix(body, "["); isList {
		if opensObject(members) {
			if n := decodeJSON(p, text, p.readStepList); n > 0 {
				return n
			}
		}
		body = strings.TrimLeft(members, " \t")
	}
	if strings.HasPrefix(body, "{") && opensObject(body) {
		if n := decodeJSON(p, body, p.readDocument); n > 0 {
			return len(text) - len(strings.TrimPrefix(body[n:], ","))
		}
	}
	return 0
}

func opensObject(text string) bool {
	members, opens := strings.CutPrefix(strings.TrimLeft(text, " \t\n"), "{")
	return opens && strings.HasPrefix(strings.TrimLeft(members, " \t\n"), `"`)
}

// decodeJSON gives the value that text starts with to read. It returns its length if that takes it, or else 0.
func decodeJSON[T any](p *parser, text string, read func(T) bool) int {
	if p.jsonBudget < 0 {
		return 0
	}
	var value T
	var syntax *json.SyntaxError
	decoder := json.NewDecoder(strings.NewReader(text))
	switch err := decoder.Decode(&value); {
	case errors.As(err, &syntax):
		p.jsonBudget -= int(syntax.Offset)
	case err != nil && !errors.As(err, new(*json.UnmarshalTypeError)):
		p.jsonBudget -= len(text)
	case read(value):
		return int(decoder.InputOffset())
	default:
		p.jsonBudget -= int(decoder.InputOffset())
	}
	return 0
}

// isBrokenJSON reports whether a line that readJSON did not take has a step of Pulumi's JSON.
func (p *parser) isBrokenJSON(text string) bool {
	op, hasOp := strings.CutPrefix(text, `"op": "`)
	_, known := engineStatus(strings.TrimSuffix(op, `",`))
	isDocument := hasAnyPrefix(text, `{"steps":`, `{"config":`, `{"result":`, `{"op":`, `[{"op":`, `{"urn":`) && strings.Contains(text, urnPrefix)
	return hasOp && known && !p.continuing || isDocument || strings.HasPrefix(text, `{"sequence":`)
}

// readStepList reads what sst diff --json prints: the closing event of each step that changes something.
func (p *parser) readStepList(steps []jsonStep) bool {
	if slices.ContainsFunc(steps, func(s jsonStep) bool { return !isStep(s.Step) || cmp.Or(s.Old, s.New) == nil }) {
		return false
	}
	r := p.startRun(predicted)
	for _, s := range steps {
		p.readStep(r, s.Step, true)
	}
	r.Form, r.Ended = StepList, true
	return true
}

func (p *parser) readDocument(doc document) bool {
	switch {
	case doc.ChangeSummary != nil, len(doc.Steps) > 0 && isStep(doc.Steps[0].Step), len(doc.Diagnostics) > 0 && doc.Diagnostics[0].Message != "":
		p.readPreview(&doc)
	case doc.Duration != nil && slices.Contains([]string{"succeeded", "failed", "canceled"}, doc.Result):
		// This form does not say whether the run was a preview.
		r := p.unusedRun()
		for _, s := range doc.Resources {
			p.readStep(r, s.asEvent(), false)
		}
		r.Failed, r.Form = doc.Result != "succeeded", Result
		r.countAll(doc.Summary)
	case isStep(doc.Step):
		p.inCutJSON = true
		p.readStep(p.runIn(predicted), doc.asEvent(), false)
	case doc.Message != "" && doc.Severity != "" && (p.inCutJSON || strings.HasPrefix(string(doc.URN), urnPrefix)):
		p.readJSONDiagnostic(engine.Diagnostic{URN: doc.URN, Message: doc.Message, Severity: doc.Severity})
	default:
		return lists.Count(append(doc.Events, doc.Event), p.readEvent) > 0
	}
	return true
}

func (p *parser) readPreview(doc *document) {
	if doc.ChangeSummary != nil || len(doc.Steps) > 0 {
		r := p.startRun(predicted)
		r.Form, r.Config = JSON, doc.Config
		// A refresh of its own has no other step for the stack.
		roots := lists.Where(doc.Steps, func(s jsonStep) bool { return s.URN.Type() == state.RootType })
		if len(roots) == 1 && roots[0].Op == "refresh" {
			r.Kind = state.KindRefresh
		}
		for _, s := range doc.Steps {
			p.readStep(r, s.asEvent(), false)
		}
	}
	for _, d := range doc.Diagnostics {
		p.readJSONDiagnostic(d)
	}
	if doc.ChangeSummary != nil {
		p.current().countAll(doc.ChangeSummary)
	}
}

// unusedRun returns the run of a header that nothing has followed, or a new one.
func (p *parser) unusedRun() *run {
	if len(p.runs) == 0 || len(p.current().steps) > 0 || p.current().Ended {
		return p.startRun(unsure)
	}
	return p.current()
}

func (p *parser) readEvent(e engine.Event) bool {
	switch {
	case e.PreludeEvent != nil:
		r := p.unusedRun()
		r.Form, r.Config = Events, e.PreludeEvent.Config
	case e.PolicyEvent != nil:
		if e.PolicyEvent.StopsRun() {
			p.runIn(unsure).Failed = true
		}
	case e.ResourcePreEvent != nil:
		p.readStep(p.runIn(tenseOf(e.ResourcePreEvent.Planning)), e.ResourcePreEvent.Metadata, false)
	case e.ResOutputsEvent != nil:
		p.readStep(p.runIn(tenseOf(e.ResOutputsEvent.Planning)), e.ResOutputsEvent.Metadata, true)
	case e.ResOpFailedEvent != nil:
		if s := p.readStep(p.runIn(unsure), e.ResOpFailedEvent.Metadata, false); s != nil {
			s.Failed, s.begun = !e.ResOpFailedEvent.Awaited, false
		}
	case e.DiagnosticEvent != nil:
		p.readJSONDiagnostic(*e.DiagnosticEvent)
	case e.SummaryEvent != nil:
		r := p.runIn(unsure)
		r.tense, r.Form = cmp.Or(r.tense, tenseOf(e.SummaryEvent.IsPreview)), Events
		r.Failed = r.Failed || e.SummaryEvent.Result == "failed" || e.SummaryEvent.Result == "canceled"
		r.countAll(e.SummaryEvent.ResourceChanges)
	case e.CancelEvent != nil && len(p.runs) > 0:
		// This event closes every log, and comes without a summary only if the run failed early.
		r := p.current()
		r.Failed, r.Ended = r.Failed || !r.Ended, true
	default:
		return e.Sequence != nil
	}
	return true
}

func (p *parser) readJSONDiagnostic(d engine.Diagnostic) {
	lines := nonBlankLines(d.Message)
	p.prose.WriteString(strings.Join(lines, "\n") + "\n\n")
	if len(lines) == 0 {
		return
	}
	lines[0] = strings.TrimPrefix(lines[0], "error: ")
	if d.Severity == "error" {
		p.addDiagnostic(resourceOf(string(d.URN)), lists.Head(lines, maxMessageLines)...)
		p.continuing = false
	}
}
