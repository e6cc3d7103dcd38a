package transcript

import (
	"cmp"
	"strconv"
	"strings"
)

const (
	// minIndent is the least indentation of a property. With less, runs of spaces have been
	// collapsed and only brackets show the nesting.
	minIndent = 4
	// These bound the work on one line. Whatever lies beyond is reported at its ancestor.
	maxPathLength = 1024
	maxURNLength  = 2048
)

// diffBlock is one resource in the output of --diff.
type diffBlock struct {
	status
	run     *run
	step    *step  // nil until the URN has been read
	id      string // comes before the URN
	wrapped string // the start of a URN whose line was wrapped
	indent  int    // of the URN's line
	outputs bool
	nesting []level
}

// level is an open object or list. Within an opaque one nothing is a property of its own: it is
// text, an asset, JSON inside a string, or part of something added or deleted whole.
type level struct {
	path   string
	column int
	opaque bool
}

// parseDiffHeader reads a line such as "+-aws:s3/bucket:Bucket: (replace)".
func parseDiffHeader(text string) (status, bool) {
	_, text = cutMarker(text)
	typ, rest := cutWord(text)
	op, _ := cutWord(rest)
	if !strings.HasSuffix(typ, ":") || !strings.HasPrefix(op, "(") || !isType(typ[:len(typ)-1]) {
		return status{}, false
	}
	return engineStatus(strings.Trim(op, "()"))
}

func (p *parser) readDiffHeader(text string) bool {
	s, ok := parseDiffHeader(text)
	if ok {
		p.enter(inSteps)
		r := p.runIn(unsure)
		p.diff = &diffBlock{status: s, run: r}
	}
	return ok
}

func (p *parser) endDiff() { p.diff = nil }

// readDiffDetail takes the lines of a block that must not be read as anything else.
func (p *parser) readDiffDetail(line string) bool {
	d := p.diff
	text := strings.TrimSpace(line)
	indent := len(line) - len(strings.TrimLeft(line, " "))
	switch {
	case d.withinOpaque(line):
	case d.wrapped != "" || strings.HasPrefix(text, "[urn=") && d.step == nil:
		if d.wrapped == "" {
			d.indent = indent
		}
		d.wrapped += text
		if urn, whole := strings.CutSuffix(d.wrapped, "]"); whole {
			if res := resourceOf(urn[len("[urn="):]); res.Name != "" {
				d.step = p.record(d.run, res, d.op, d.refresh)
				d.step.ID = cmp.Or(d.step.ID, d.id)
			}
			d.wrapped = ""
		} else if len(d.wrapped) > maxURNLength || text == "" {
			d.wrapped = ""
		}
	case strings.HasPrefix(text, "[provider: ") && d.step != nil:
		d.step.option(OptionProvider)
	case strings.HasPrefix(text, "[id="):
		d.id = strings.TrimSuffix(text[len("[id="):], "]")
	case strings.HasPrefix(text, "[provider="):
	case text == "--outputs:--":
		d.outputs, d.nesting = true, nil
		// The stack's outputs follow the last resource with no header, only less indented.
		if indent < d.indent {
			d.step = nil
		}
	default:
		return false
	}
	return true
}

// cutSign splits a line into its sign, if any, and the rest, which starts at column.
func cutSign(line string) (sign byte, rest string, column int) {
	rest = strings.TrimLeft(line, " ")
	if len(rest) > 1 && rest[1] == ' ' && strings.IndexByte("+-~", rest[0]) >= 0 {
		sign, rest = rest[0], strings.TrimLeft(rest[1:], " ")
	}
	return sign, rest, len(line) - len(rest)
}

func (d *diffBlock) innermost() level {
	if len(d.nesting) == 0 {
		return level{}
	}
	return d.nesting[len(d.nesting)-1]
}

func (d *diffBlock) withinOpaque(line string) bool {
	open := d.innermost()
	_, _, column := cutSign(line)
	if !open.opaque || open.column < minIndent || column <= open.column {
		return false
	}
	// A child resource is indented further than the last property of its parent.
	_, isChild := parseDiffHeader(line)
	return !isChild
}

var changeOfSign = map[byte]ChangeKind{'+': Added, '-': Deleted, '~': Updated}

func (d *diffBlock) readProperty(line string) {
	sign, text, column := cutSign(line)
	if d.step == nil || text == "" {
		return
	}
	if column >= minIndent {
		for len(d.nesting) > 0 && d.innermost().column >= column {
			d.nesting = d.nesting[:len(d.nesting)-1]
		}
	} else if (text == "}" || text == "]") && len(d.nesting) > 0 {
		d.nesting = d.nesting[:len(d.nesting)-1]
	}
	key, value, ok := cutKey(text)
	if !ok {
		return
	}
	parent := d.innermost()
	here := level{path: parent.path, column: column, opaque: true}
	opens := strings.HasSuffix(value, "{") || strings.HasSuffix(value, "[")
	if !parent.opaque && !isBookkeeping(key) {
		here.path = diffPath(parent.path, key)
		here.opaque = value != "{" && value != "[" || sign == '+' || sign == '-' || len(here.path) > maxPathLength
		// All that a new or deleted resource has is listed, and none of it is a change.
		listed := d.op == OpCreate || d.op == OpDelete || d.op == OpDeleteReplaced
		if sign != 0 && here.opaque && !listed {
			c := Change{Path: here.path, Kind: changeOfSign[sign], Output: d.outputs}
			if !opens {
				c.Old, c.New = diffValues(c.Kind, value)
			}
			d.step.change(c)
		}
	}
	// Text of several lines has no closing bracket; only its indentation ends it.
	if opens || column >= minIndent {
		d.nesting = append(d.nesting, here)
	}
}

func cutKey(text string) (key, value string, ok bool) {
	if quoted, err := strconv.QuotedPrefix(text); err == nil && text[0] == '"' {
		key, _ = strconv.Unquote(quoted)
		value, ok = strings.CutPrefix(strings.TrimLeft(text[len(quoted):], " "), ":")
	} else {
		key, value, ok = strings.Cut(text+" ", ": ")
		key = strings.TrimRight(key, " ")
	}
	return key, strings.TrimSpace(value), ok && key != ""
}

func diffPath(parent, key string) string {
	if i, err := strconv.Atoi(strings.Trim(key, "[]")); err == nil && key[0] == '[' {
		return childPath(parent, i)
	}
	return childPath(parent, key)
}

func diffValues(kind ChangeKind, text string) (before, after Value) {
	switch kind {
	case Added:
		return Value{}, diffValue(text)
	case Deleted:
		return diffValue(text), Value{}
	}
	// An arrow may also stand within the old string.
	quoted, _ := strconv.QuotedPrefix(text)
	if rest, next, ok := strings.Cut(text[len(quoted):], " => "); ok {
		return diffValue(quoted + rest), diffValue(next)
	}
	if only := diffValue(text); only.Kind == Secret {
		return only, only
	}
	return Value{}, Value{}
}

func diffValue(text string) Value {
	switch {
	case text == "", text == "{}", text == "[]", text == "<null>":
		return Value{}
	case text == "[unknown]", text == "undefined", strings.HasPrefix(text, "output<"), strings.HasPrefix(text, "computed<"):
		return Value{Kind: Unknown}
	}
	if unquoted, err := strconv.Unquote(text); err == nil {
		text = unquoted
	}
	return stringValue(text)
}

const (
	secretMask      = "[secret]"
	unknownSentinel = "04da6b54-80e4-46f7-96ec-b56ff0331ba9"
)

func stringValue(text string) Value {
	switch text {
	case secretMask:
		return Value{Kind: Secret}
	case unknownSentinel:
		return Value{Kind: Unknown}
	}
	return Value{Kind: Shown, Text: text}
}
