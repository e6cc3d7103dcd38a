package transcript

import (
	"strings"

	"github.com/stackhist/hist/internal/state"
)

const maxMessageLines = 20

type diagnostic struct {
	Diagnostic
	run   *run // nil before any run
	lines int
	// midRun is set if it came before the run summed up, and so is not from whatever ran next.
	midRun bool
	// inline is the first line of a message, from the Info column. It serves only where the
	// Diagnostics section is missing.
	inline bool
}

func (p *parser) addDiagnostic(res Resource, message string) {
	d := diagnostic{Diagnostic: Diagnostic{res, message}, lines: 1}
	if len(p.runs) > 0 {
		d.run = p.current()
		d.midRun = d.run.Counts == nil
	}
	p.diagnostics = append(p.diagnostics, d)
}

// parseSubject reads "aws:s3:Bucket (logs):", which heads the diagnostics of one resource.
func parseSubject(text string) (Resource, bool) {
	typ, rest := cutWord(text)
	name, opened := strings.CutPrefix(rest, " (")
	name, closed := strings.CutSuffix(name, "):")
	return Resource{Type: typ, Name: name}, opened && closed && name != "" && isType(typ)
}

func (p *parser) readDiagnostic(text string) bool {
	if subject, ok := parseSubject(text); ok {
		p.enter(inDiagnostics)
		p.subject, p.continuing = subject, false
		if subject.Type == state.RootType {
			p.roots.add(subject.Name)
		}
		return true
	}
	text = strings.TrimPrefix(text, "stderr: ")
	message, isError := strings.CutPrefix(text, "error: ")
	switch {
	// Within a diff, a quoted or bracketed value shows that "error" is the name of a property.
	case isError && (p.diff == nil || !strings.ContainsAny(message[:1], `"{[`)):
		p.addDiagnostic(p.subject, message)
		// Outside the Diagnostics section, other output may follow at once.
		p.continuing = p.section == inDiagnostics || strings.HasSuffix(message, ":")
	case text == "", strings.HasPrefix(text, "warning: "), strings.HasPrefix(text, "info: "):
		p.continuing = false
	case p.continuing:
		last := &p.diagnostics[len(p.diagnostics)-1]
		last.Message += "\n" + text
		last.lines++
		p.continuing = last.lines < maxMessageLines
	default:
		return false
	}
	return true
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
		if d.run != nil && d.Type != "" {
			d.run.Failed = true
			p.learnStack(d.run, d.Resource)
			for _, refresh := range []bool{false, true} {
				if s := d.run.find(d.Resource, refresh); s != nil {
					s.Failed, d.Resource = true, s.Resource
					break
				}
			}
		} else if d.midRun {
			d.run.Failed = true
		}
		distinct.add(d.Diagnostic)
	}
	p.result.Diagnostics = distinct.items
}
