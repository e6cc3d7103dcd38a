package transcript

import "strings"

const (
	maxUnread       = 20
	maxUnreadLength = 200
)

func (p *parser) unread(line string) {
	p.result.UnreadCount++
	if len(p.result.Unread) < maxUnread {
		line = strings.TrimSpace(line)
		p.result.Unread = append(p.result.Unread, strings.ToValidUTF8(line[:min(len(line), maxUnreadLength)], ""))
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
