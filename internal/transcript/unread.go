package transcript

import (
	"strings"
)

const (
	maxUnread       = 20
	maxUnreadLength = 200
)

func (p *parser) unread(line string) {
	p.result.UnreadCount++
	if len(p.result.Unread) < maxUnread {
		p.result.Unread = append(p.result.Unread, startOf(line))
	}
}

func startOf(line string) string {
	line = strings.TrimSpace(line)
	return strings.ToValidUTF8(line[:min(len(line), maxUnreadLength)], "")
}

// unreadStep notes a line that is or may hide a step. Its name must hold no value of a property.
func (p *parser) unreadStep(line, name string) {
	p.unread(line)
	if p.result.UnreadStep == "" {
		p.result.UnreadStep = startOf(name)
	}
}

// looksLikePlan reports whether a line that nothing took has the look of a step or of a change.
func (p *parser) looksLikePlan(line string) bool {
	text := strings.TrimSpace(line)
	if strings.HasPrefix(text, "[urn=") {
		return true
	}
	inRun := len(p.runs) > 0 && p.section == inSteps
	if prop := parseProperty(line); prop.sign != 0 && prop.wellKnown {
		// Any list in YAML has dashes.
		return inRun || prop.sign == '~' && p.section != inPolicies && p.section != inDiagnostics
	}
	marker, rest := cutMarker(text)
	_, signed := markerStatus[marker]
	typ, _ := cutWord(rest)
	return inRun && signed && strings.Contains(strings.TrimSuffix(typ, ":"), ":") && !strings.Contains(typ, "://")
}
