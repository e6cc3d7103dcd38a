package transcript

import (
	"slices"
	"strconv"
	"strings"
)

const (
	// indentation is one level of --diff. A block with less has had its runs of spaces collapsed,
	// and only brackets show the nesting.
	indentation = 4
	// maxDepth bounds the nesting. Whatever lies deeper is hidden.
	maxDepth = 100
	// maxKeyColons bounds the search for the end of a key, which may hold ": ".
	maxKeyColons = 4
)

// properties reads the lines of one picture into a tree.
type properties struct {
	root *node
	// column is where the top-level keys start. Lines with less are other output.
	column int
	open   []level
	body   *body
	// closed is the string that the last line ended, whose new value may follow.
	closed *level
}

// level is an open object or list.
type level struct {
	*node
	column       int // of its key
	memberColumn int // 0 until it has a member
}

// body is the lines below a property that are no properties: a string's, or an asset's.
type body struct {
	lines  *node // nil if they are skipped
	column int   // where a string's lines start; else that of the key
	depth  int   // of brackets
}

func newProperties(column int) *properties {
	r := &properties{root: &node{shape: object}, column: column}
	r.open = []level{{node: r.root, column: -1}}
	return r
}

func (r *properties) flat() bool    { return r.column < indentation }
func (r *properties) inner() *level { return &r.open[len(r.open)-1] }
func (r *properties) nested() bool  { return len(r.open) > 1 }

// property is one line, taken apart.
type property struct {
	sign      byte
	column    int    // of text
	text      string // all after the sign
	key       string
	value     string
	hasKey    bool
	wellKnown bool // the value is one that Pulumi prints
}

// isOmission reports whether someone put the line in the place of others.
func (p property) isOmission() bool { return slices.Contains(dots, p.text) }

func parseProperty(line string) property {
	var p property
	p.text = strings.TrimLeft(line, " ")
	// Comments in Markdown's diff syntax have "!" for "~".
	if len(p.text) > 1 && p.text[1] == ' ' && strings.IndexByte("+-~!", p.text[0]) >= 0 {
		p.sign, p.text = p.text[0], strings.TrimLeft(p.text[1:], " ")
	}
	if p.sign == '!' {
		p.sign = '~'
	}
	p.column = len(line) - len(p.text)
	if key, ok := strings.CutSuffix(p.text, ":"); ok && p.sign == '~' {
		p.key, p.hasKey, p.wellKnown = readKey(key), true, true
		return p
	}
	start := 0
	for range maxKeyColons {
		at := strings.Index(p.text[start:], ": ")
		if at < 0 {
			break
		}
		start += at + len(": ")
		value := strings.TrimLeft(p.text[start:], " ")
		if known := isValue(value); known || !p.hasKey {
			p.key, p.value, p.hasKey, p.wellKnown = readKey(p.text[:start-len(": ")]), value, true, known
		}
		// The value that follows a quote is a string, even if it was cut.
		if p.wellKnown || strings.HasPrefix(value, `"`) {
			break
		}
	}
	return p
}

func readKey(key string) string {
	key = strings.TrimRight(key, " ")
	if strings.HasPrefix(key, `"`) {
		if unquoted, err := strconv.Unquote(key); err == nil {
			return unquoted
		}
	}
	return key
}

func isValue(text string) bool {
	if _, _, opens := parseOpening(text); opens {
		return true
	}
	old, next, changes := cutArrow(text)
	if _, understood := readScalar(old); !understood || !changes {
		return understood
	}
	_, _, opens := parseOpening(next)
	_, understood := readScalar(next)
	return opens || understood
}

// parseOpening reads "{", "[" or the like of "(json) {".
func parseOpening(text string) (s shape, format string, ok bool) {
	prefix, isObject := strings.CutSuffix(text, "{")
	prefix, isList := strings.CutSuffix(prefix, "[")
	switch prefix {
	case "", "(json) ", "(yaml) ", "(json => yaml) ", "(yaml => json) ":
		s = object
		if isList {
			s = list
		}
		return s, strings.Trim(prefix, "() "), isObject != isList
	}
	return scalar, "", false
}

// readBody takes the line if it belongs to the open string or asset.
func (r *properties) readBody(line string) bool {
	b := r.body
	switch {
	case line == "":
		return true
	case b.lines != nil:
		margin, text := line[:min(len(line), b.column)], line[min(len(line), b.column):]
		if sign := strings.TrimSpace(margin); sign == "" || sign == "+" || sign == "-" {
			b.lines.members = append(b.lines.members, &node{sign: firstByte(sign), text: text})
			return true
		}
	case r.flat():
		if strings.HasSuffix(line, "{") || strings.HasSuffix(line, "[") {
			b.depth++
		} else if isCloser(strings.TrimSpace(line)) {
			b.depth--
		}
		if b.depth == 0 {
			r.body = nil
		}
		return true
	default:
		p := parseProperty(line)
		if p.column > b.column {
			return true
		}
		if p.column == b.column && isCloser(p.text) {
			r.body = nil
			return true
		}
	}
	r.body = nil
	return false
}

func firstByte(text string) byte {
	if text == "" {
		return 0
	}
	return text[0]
}

func isCloser(text string) bool { return text == "}" || text == "]" }

// readSecondHalf takes the new value of a property whose old one was a (json) or (yaml) block. It
// comes at the start of a line: after an arrow or, if it is such a block too, bare.
func (r *properties) readSecondHalf(text string) bool {
	old := r.closed
	if old == nil || text == "" {
		return false
	}
	r.closed = nil
	value, afterArrow := strings.CutPrefix(text, arrow[1:])
	if !afterArrow && text != "{" && text != "[" {
		return false
	}
	if oldFormat, newFormat, differ := strings.Cut(old.text, arrow); !afterArrow && differ {
		old.text, value = oldFormat, "("+newFormat+") "+text
	} else if !afterArrow {
		value = "(" + old.text + ") " + text
	}
	old.sign = '-'
	r.add(property{sign: '+', column: old.column, key: old.key, value: value})
	return true
}

// read takes a line, and reports whether it was understood.
func (r *properties) read(p property) bool {
	if isCloser(p.text) && p.sign == 0 {
		return r.close(p)
	}
	for !r.flat() && !p.isOmission() && r.inner().column >= p.column {
		r.cut()
	}
	parent := r.inner()
	if path, ok := strings.CutSuffix(p.text, " (hidden)"); ok && p.sign != 0 && !r.nested() {
		parent.members = append(parent.members, &node{sign: '~', shape: hiddenPath, key: path})
		return true
	}
	_, isIndex := (&node{key: p.key}).index()
	aligned := r.flat() || parent.memberColumn == 0 || parent.memberColumn == p.column
	if !p.hasKey || !aligned || parent.shape == list && !isIndex {
		r.lose()
		return false
	}
	parent.memberColumn = p.column
	r.add(p)
	return p.wellKnown
}

func (r *properties) add(p property) {
	parent := r.inner()
	old, next, changes := cutArrow(p.value)
	if _, _, opens := parseOpening(next); opens && changes {
		parent.members = append(parent.members, &node{sign: '-', key: p.key, text: old})
		p.sign, p.value, changes = '+', next, false
	}
	n := &node{sign: p.sign, key: p.key, text: p.value}
	parent.members = append(parent.members, n)
	switch s, format, opens := parseOpening(p.value); {
	case opens && len(r.open) < maxDepth:
		n.shape, n.text = s, format
		r.open = append(r.open, level{node: n, column: p.column})
	case opens, isAsset(p.value) && !strings.HasSuffix(p.value, "}"):
		r.body = &body{column: p.column, depth: 1}
	case p.value == "" && !r.flat():
		n.shape = textLines
		r.body = &body{lines: n, column: p.column + indentation}
		if parent.shape == list {
			r.body.column += indentation
		}
	case changes && p.sign == 0:
		n.sign = '~'
	case p.sign == '~' && strings.HasPrefix(p.value, "(") && !changes:
		r.closed = &level{node: n, column: p.column}
	}
}

func (r *properties) close(p property) bool {
	for !r.flat() && r.inner().column > p.column {
		r.cut()
	}
	if !r.nested() {
		r.lose()
		return false
	}
	inner := *r.inner()
	if (inner.shape == list) != (p.text == "]") {
		r.lose()
	}
	r.open = r.open[:len(r.open)-1]
	if inner.text != "" && inner.sign == '~' {
		r.closed = &inner
	}
	return true
}

// lose notes that the open object or list has more than was read.
func (r *properties) lose() {
	parent := r.inner()
	if last := len(parent.members) - 1; last < 0 || parent.members[last].shape != unreadLines {
		parent.members = append(parent.members, &node{sign: '~', shape: unreadLines, key: UnreadKey})
	}
}

// cut ends an object or list that lacks its bracket.
func (r *properties) cut() {
	r.lose()
	r.open = r.open[:len(r.open)-1]
}

// finish returns the picture, or nil if there were no properties.
func (r *properties) finish() *Picture {
	for r.nested() {
		r.cut()
	}
	if len(r.root.members) == 0 {
		return nil
	}
	return &Picture{printed: r.root}
}
