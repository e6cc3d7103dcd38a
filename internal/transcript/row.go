package transcript

import (
	"cmp"
	"strings"

	"github.com/stackhist/hist/internal/state"
)

type status struct {
	op      state.Op
	tense   tense
	refresh bool
	// newCopy marks the part of a replacement that creates, reads or imports.
	newCopy  bool
	retained bool
}

const retainFlag = "[retain]"

// statusWords start the Plan or Status column, and end a line of the summary.
var statusWords = map[string]status{
	"create": {op: state.OpCreate, tense: predicted}, "creating": {op: state.OpCreate, tense: happened}, "created": {op: state.OpCreate, tense: happened},
	"update": {op: state.OpUpdate, tense: predicted}, "updating": {op: state.OpUpdate, tense: happened}, "updated": {op: state.OpUpdate, tense: happened},
	"delete": {op: state.OpDelete, tense: predicted}, "deleting": {op: state.OpDelete, tense: happened}, "deleted": {op: state.OpDelete, tense: happened},
	"import": {op: state.OpImport, tense: predicted}, "importing": {op: state.OpImport, tense: happened}, "imported": {op: state.OpImport, tense: happened},

	"replace": {op: state.OpReplace, tense: predicted}, "replacing": {op: state.OpReplace, tense: happened}, "replaced": {op: state.OpReplace, tense: happened},
	"discard": {op: state.OpDiscard, tense: predicted}, "discarding": {op: state.OpDiscard, tense: happened}, "discarded": {op: state.OpDiscard, tense: happened},

	"read": {op: state.OpRead}, "reading": {op: state.OpRead},
	"refresh": {op: state.OpSame, refresh: true}, "refreshing": {op: state.OpSame, refresh: true}, "refreshed": {op: state.OpSame, refresh: true},
	"running": {op: state.OpSame}, "failed": {op: state.OpSame}, "awaiting": {op: state.OpSame, tense: happened},
}

// engineStatus reads the name of a step's operation, as --diff and JSON give it.
func engineStatus(name string) (status, bool) {
	switch op := state.Op(name); op {
	case state.OpSame, state.OpCreate, state.OpUpdate, state.OpDelete, state.OpReplace, state.OpDeleteReplaced, state.OpRead, state.OpDiscard, state.OpImport:
		return status{op: op}, true
	case "create-replacement", "read-replacement", "import-replacement":
		return status{op: state.OpReplace, newCopy: true}, true
	case "discard-replaced":
		return status{op: state.OpDeleteReplaced}, true
	case "remove-pending-replace", "extend-parameterize":
		return status{op: state.OpSame}, true
	case "refresh":
		return status{op: state.OpSame, refresh: true}, true
	}
	return status{}, false
}

// maxNameWords bounds the search for the end of a name, which may hold spaces.
const maxNameWords = 12

// row is a line of the table or a progress line; they differ only in spacing.
type row struct {
	Resource
	status
	hasStatus, failed, underWay bool
	marker, info                string
}

// markerStatus is what a row's sign alone says.
var markerStatus = map[string]status{
	"+": {op: state.OpCreate}, "-": {op: state.OpDelete}, "~": {op: state.OpUpdate}, "=": {op: state.OpImport},
	"+-": {op: state.OpReplace}, "++": {op: state.OpReplace, newCopy: true}, "--": {op: state.OpDeleteReplaced},
}

func cutWord(text string) (word, rest string) {
	text = strings.TrimLeft(text, " \t")
	if end := strings.IndexAny(text, " \t"); end >= 0 {
		return text[:end], text[end:]
	}
	return text, ""
}

// cutMarker splits off what stands before a type: the operation's sign and the tree's lines,
// in whatever encoding the latter survived.
func cutMarker(text string) (marker, rest string) {
	start := 0
	for start < len(text) && !isAlphanumeric(text[start]) {
		start++
	}
	if strings.ContainsAny(text[:start], `"'[({/`) {
		return "", ""
	}
	marker, _ = cutWord(text[:start])
	if strings.Trim(marker, "+-~<>=") != "" {
		marker = ""
	}
	return marker, text[start:]
}

func parseRow(text string) (row, bool) {
	var r row
	r.marker, text = cutMarker(text)
	r.Type, text = cutWord(text)
	var name []string
	var urnStart string
	if res := resourceOf(r.Type); strings.HasPrefix(r.Type, "urn:") && res.Name != "" {
		r.Type, name, urnStart = res.Type, []string{res.Name}, strings.TrimSuffix(res.URN, res.Name)
	} else if r.Type == "" || r.marker == "" && !isType(r.Type) {
		return r, false
	}
	for len(name) < maxNameWords {
		word, rest := cutWord(text)
		// Two spaces end the name's column.
		ended := strings.HasPrefix(text, "  ") || strings.HasPrefix(text, "\t")
		if word == "" || len(name) > 0 && (r.readStatus(word, rest, ended) || ended || startsInfo(word, rest)) {
			break
		}
		name, text = append(name, word), rest
	}
	r.Name, r.info = strings.Join(name, " "), text
	if urnStart != "" {
		r.URN = urnStart + r.Name
	}
	if strings.Contains(r.Name, interrupted) {
		return r, false
	}
	r.retained = r.hasStatus && strings.Contains(statusColumn(text), retainFlag)
	// A component's type can be any word, so such a row needs a sign and a status that agree.
	agrees := r.hasStatus && markerStatus[r.marker].op == r.op && !strings.HasSuffix(r.Type, ":")
	return r, r.Name != "" && (r.hasStatus || !strings.HasPrefix(r.Name, "(")) && (isType(r.Type) || urnStart != "" || agrees)
}

// statusColumn returns the start of what follows a name, up to the Info column.
func statusColumn(text string) string {
	if end := strings.IndexAny(text, ":;"); end >= 0 {
		return text[:end]
	}
	return text
}

// bareWord drops what Pulumi puts around a word of the status.
func bareWord(word string) string {
	return strings.Trim(strings.TrimSuffix(strings.TrimRight(word, "."), retainFlag), "*.")
}

// readStatus reads word as the status, unless it seems to be one more word of the name.
func (r *row) readStatus(word, rest string, nameEnded bool) bool {
	word = bareWord(word)
	s, ok := statusWords[word]
	if !ok {
		return false
	}
	next, after := cutWord(rest)
	qualifier := bareWord(next)
	switch {
	case qualifier == "original", r.marker == "<<", s.op == state.OpDelete && r.marker == "--":
		s.op = state.OpDeleteReplaced
	case qualifier == "replacement", qualifier == "for" && s.op == state.OpRead, r.marker == "++", r.marker == "=>", r.marker == ">>":
		s.op, s.newCopy = state.OpReplace, true
	case r.marker == "+-" && s.op != state.OpSame:
		s.op = state.OpReplace
	case next == "", qualifier == "failed", qualifier == "awaiting", next[0] == '(', nameEnded, startsInfo(next, after):
	case r.marker == "" && r.Type != state.RootType:
		return false
	}
	// A step that is awaiting is over: the provider did its part, and gave up waiting for the resource.
	awaiting := word == "awaiting" || qualifier == "awaiting"
	r.failed = word == "failed" || qualifier == "failed"
	r.underWay = strings.HasSuffix(word, "ing") && !r.failed && !awaiting
	if awaiting {
		s.tense = happened
	}
	r.status, r.hasStatus = s, true
	return true
}

func startsInfo(word, rest string) bool {
	if isDigit(word[0]) {
		next, _ := cutWord(rest)
		word = strings.TrimRight(next, "s;") + ":"
	}
	switch word {
	case "[diff:", "error:", "warning:", "message:", "info:", "debug:":
		return true
	}
	return false
}

func (p *parser) readRow(text string) bool {
	parsed, ok := parseRow(text)
	if !ok {
		return false
	}
	// A bare type and name could be anything, except among the rows of a run.
	amongRows := len(p.runs) > 0 && p.section == inSteps && p.diff == nil && (!p.continuing || parsed.hasStatus)
	hasDiff := strings.Contains(parsed.info, "[diff: ")
	acts := parsed.hasStatus && (parsed.marker != "" || (parsed.op != state.OpSame || parsed.refresh) && !p.continuing)
	unmistakable := (acts || hasDiff) && (isType(parsed.Type) || hasDiff) || parsed.Type == state.RootType && p.section != inDiagnostics
	if !amongRows && !unmistakable || strings.HasSuffix(text, ":") && parsed.URN != "" && parsed.info == "" {
		return false
	}
	if !parsed.hasStatus {
		// The status was cut off, or is not known.
		fallback := status{op: state.OpSame}
		if hasDiff {
			fallback.op = state.OpUpdate
		}
		parsed.status = cmp.Or(markerStatus[parsed.marker], fallback)
	}
	p.enter(inSteps)
	r := p.runIn(parsed.tense)
	s := p.record(r, parsed.Resource, "", parsed.status)
	s.Failed, s.begun = s.Failed || parsed.failed, parsed.underWay
	s.Unfinished = s.Unfinished || parsed.underWay && r.tense == happened && strings.Contains(statusColumn(parsed.info), "(interrupted)")
	// With --run-program, the row of a refresh that is under way can carry the program's own change.
	if _, list, ok := strings.Cut(parsed.info, "[diff: "); ok && (!s.Refresh || !parsed.underWay) {
		// Without its bracket the list was cut off by the terminal, perhaps within a name.
		list, _, whole := strings.Cut(list, "]")
		if !whole {
			list = list[:max(0, strings.LastIndexAny(list, ",~"))]
		}
		s.readShortDiff(list)
	}
	if _, message, ok := strings.Cut(parsed.info, " error: "); ok {
		p.diagnostics = append(p.diagnostics, diagnostic{Resource: parsed.Resource, lines: []string{message}, run: r, inline: true})
	}
	return true
}

// readShortDiff reads "+a,b-c~d". The groups come in that order with nothing between them, so
// a dash within the last two is part of a name.
func (s *step) readShortDiff(list string) {
	list, updated, _ := strings.Cut(list, "~")
	added, deleted, _ := strings.Cut(strings.TrimPrefix(list, "+"), "-")
	var changes []Change
	for _, group := range []struct {
		kind ChangeKind
		keys string
	}{{Added, added}, {Deleted, deleted}, {Updated, updated}} {
		for key := range strings.SplitSeq(group.keys, ",") {
			key = strings.TrimSpace(key)
			switch o := Option(key); {
			case group.kind == Updated && (o == OptionProvider || o == OptionProtect || o == OptionTaint):
				s.option(o)
			case key != "":
				changes = append(changes, Change{state.Path{key}.String(), group.kind})
			}
		}
	}
	s.name(changes)
}
