package transcript

import "strings"

const maxUnreadLength = 200

// unreadStep notes a line that is or may hide a step. Its name must hold no value of a property.
func (p *parser) unreadStep(name string) {
	p.result.UnreadCount++
	if name = strings.TrimSpace(name); p.result.UnreadStep == "" {
		p.result.UnreadStep = strings.ToValidUTF8(name[:min(len(name), maxUnreadLength)], "")
	}
}

var plannedCount = lazy(`[-+~] ?\d+ to (?:create|update|delete|replace)\b`)

// noteUnread takes a line that nothing else did, and notes it if it has the look of a part of a plan.
func (p *parser) noteUnread(line string) {
	inRun := len(p.runs) > 0 && p.section == inSteps
	marker, rest := cutMarker(line)
	_, signed := markerStatus[marker]
	typ, _ := cutWord(rest)
	switch prop := parseProperty(line); {
	case prop.sign != 0 && prop.wellKnown:
		// Any list in YAML has dashes.
		if inRun || prop.sign == '~' && p.section != inPolicies && p.section != inDiagnostics {
			p.result.UnreadCount++
		}
	case strings.HasPrefix(prop.text, "[urn="),
		inRun && signed && strings.Contains(strings.TrimSuffix(typ, ":"), ":") && !strings.Contains(typ, "://"),
		!p.hasSummary() && strings.Contains(line, " to ") && plannedCount().MatchString(line):
		p.result.UnreadCount++
	}
}

func (p *parser) hasSummary() bool { return len(p.runs) > 0 && p.current().Ended }
