package transcript

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/state"
)

const maxURNLength = 2048

// diffBlock is one resource in the output of --diff, or the stack's outputs.
type diffBlock struct {
	diffHeader
	run     *run
	step    *step // nil until it is named, and for lines that belong to no step
	unnamed bool  // its step is yet to be recorded
	id      string
	wrapped string // the start of a URN whose line was wrapped

	*properties
	measured bool // the column is known from a line below the header
	outputs  bool
	// interrupted is set after other output. Pulumi prints a block in one piece, but a CI system
	// may mix standard error into it.
	interrupted bool
}

type diffHeader struct {
	status
	Resource         // its Type alone, unless the run had --urns
	known, unprotect bool
	indent           int // of the properties
}

// parseDiffHeader reads a line such as "+-aws:s3/bucket:Bucket: (replace[retain]) 🔒".
func parseDiffHeader(line string) (h diffHeader, ok bool) {
	at := strings.LastIndex(line, ": (")
	if at < 0 {
		return h, false
	}
	op, lock, closed := strings.Cut(line[at+len(": ("):], ")")
	_, subject := cutMarker(line[:at])
	if !closed || subject == "" || len(lock) > 16 || strings.ContainsAny(lock, `{["`) {
		return h, false
	}
	op, retained := strings.CutSuffix(op, retainFlag)
	h.status, h.known = engineStatus(op)
	h.retained, h.unprotect = retained, strings.Contains(lock, "🔓")
	h.indent = at - len(subject) + len("+ ")
	if strings.HasPrefix(subject, "urn:") {
		h.Resource = resourceOf(subject)
		return h, h.Name != ""
	}
	// A component's type can be any word.
	h.Type = subject
	return h, h.known && !strings.Contains(subject, " ") || isType(subject) && !containsAny(op, "json", "yaml", " ")
}

func (p *parser) readDiffHeader(line string) bool {
	h, ok := parseDiffHeader(line)
	if !ok {
		return false
	}
	p.enter(inSteps)
	p.diff = &diffBlock{diffHeader: h, run: p.runIn(unsure), unnamed: h.known, properties: newProperties(h.indent)}
	p.diff.run.Form = Diff
	if !h.known {
		p.unreadStep(line)
	}
	return true
}

// nameBlock records the block's step, once its URN is known or is known to be missing.
func (p *parser) nameBlock(urn string) {
	d := p.diff
	if urn == "" && d.wrapped != "" {
		urn = strings.TrimSuffix(d.wrapped[len("[urn="):], gap) + gap
	}
	d.wrapped = ""
	if !d.unnamed {
		return
	}
	res := resourceOf(cmp.Or(urn, d.URN))
	if res.Name == "" {
		res = Resource{Name: gap}
	}
	if res.Type == "" || isShortened(res.Type) {
		res.Type = d.Type
	}
	d.unnamed, d.step = false, p.record(d.run, res, d.id, d.status)
	// This form shows only the start of a step, or for a refresh only its end.
	d.step.begun, d.step.column = !d.step.Refresh, d.column
	if d.unprotect {
		d.step.option(OptionProtect)
	}
}

func (p *parser) endDiff() {
	if p.diff != nil {
		p.nameBlock("")
		p.diff.endPicture()
		p.diff = nil
	}
}

// endPicture gives the properties that were read to their step.
func (d *diffBlock) endPicture() {
	picture, s := d.finish(), d.step
	if picture == nil || s == nil {
		return
	}
	picture.listed = d.outputs
	picture.creates, picture.deletes = d.op == state.OpCreate, d.op == state.OpDelete || d.op == state.OpDeleteReplaced
	s.show(picture, d.outputs || s.Refresh, d.status)
	// All that a new or deleted resource has is listed, and none of it is a change.
	if picture.creates || picture.deletes {
		return
	}
	marked := slices.ContainsFunc(picture.printed.members, (*node).isMarked)
	picture.MayHideChanges = picture.printed.has((*node).isUnmarkedSecret) || !marked && d.op == state.OpUpdate && !d.outputs
	if s.Type != state.RootType {
		s.name(picture.printed.changes())
	}
}

// cutJoinedLines mends the line of a string that changes between "{}" and "[]". Pulumi prints
// neither value, nor a line break.
func cutJoinedLines(line string) (first, rest string, joined bool) {
	key, rest, found := strings.Cut(line, ": (json)  ")
	if !found || strings.Contains(key, `"`) || !strings.HasPrefix(strings.TrimLeft(key, " "), "~ ") {
		return "", "", false
	}
	return key + ": " + masks[0], " " + rest, true
}

// readValueLine takes the line if it is one of an open string or asset. Such a line can look like
// anything, so it goes by its column. Only the header of a resource that is nested deeply enough can
// stand in that column too, and its identity follows it.
func (d *diffBlock) readValueLine(line, rest string) bool {
	if d.body == nil {
		return false
	}
	if h, isHeader := parseDiffHeader(line); isHeader {
		next, _, _ := strings.Cut(rest, "\n")
		identity := strings.TrimLeft(next, " ")
		isNamed := h.URN != "" || len(next)-len(identity) == h.indent && hasAnyPrefix(identity, "[id=", "[urn=")
		isValuesSign := h.indent == d.body.column+len("+ ")
		if d.flat() || d.body.lines != nil && isNamed && !isValuesSign {
			d.body = nil
			return false
		}
	}
	return d.readBody(line)
}

var policyLine = lazy(`^[\w.-]+@v\S* \[(mandatory|advisory|remediate|exempted)[\]:]`)

// policyLevel returns the first tag of a line on which --diff reports what a policy found, or "".
func policyLevel(text string) string {
	if !strings.Contains(text, "@v") {
		return ""
	}
	if m := policyLine().FindStringSubmatch(text); m != nil {
		return m[1]
	}
	return ""
}

// readPolicy takes such a line. What a policy changes follows it, printed like a step's properties.
func (p *parser) readPolicy(text string) bool {
	level := policyLevel(text)
	if level == "" || len(p.runs) == 0 {
		return false
	}
	r := p.current()
	r.Failed = r.Failed || level == "mandatory"
	p.endDiff()
	p.diff = &diffBlock{run: r, properties: newProperties(2 * indentation), measured: true}
	return true
}

// readDiffLine takes the lines of a block, which must not be read as anything else.
func (p *parser) readDiffLine(line string) bool {
	d := p.diff
	text := strings.TrimSpace(line)
	if _, isHeader := parseDiffHeader(line); isHeader || policyLevel(text) != "" {
		return false
	}
	if p.readIdentity(line, text) || d.readSecondHalf(text) {
		return true
	}
	if text == "" {
		return false
	}
	if text == "--outputs:--" {
		p.startOutputs(strings.Index(line, text))
		return true
	}
	prop := parseProperty(line)
	if !d.measured && prop.wellKnown && (prop.column > 0 || prop.sign != 0) {
		d.column, d.measured = min(d.column, prop.column), true
	}
	if !d.owns(prop, p.continuing) {
		d.interrupted = true
		if prop.sign != 0 && prop.wellKnown {
			d.lose()
			// Other output starts at the margin, so this may be a change of an earlier resource.
			if prop.column >= indentation && !p.continuing {
				p.unreadStep("a change that belongs to no step")
				return true
			}
		}
		return false
	}
	p.nameBlock("")
	p.continuing = false
	if d.flat() && prop.wellKnown && prop.value == "" { // nothing shows where its lines end
		p.unreadStep("a value of several lines that has lost its indentation")
	}
	if !d.read(prop) {
		p.result.UnreadCount++
	}
	return true
}

// owns reports whether a line is meant as one of the block's properties, understood or not.
func (d *diffBlock) owns(p property, inMessage bool) bool {
	if p.isOmission() {
		return true
	}
	if p.column < d.column {
		return false
	}
	if !p.wellKnown {
		if r, ok := parseRow(p.text); ok && r.hasStatus {
			return false
		}
	}
	switch {
	case isCloser(p.text):
		return d.nested() || !d.flat() && !d.interrupted
	case p.sign != 0:
		return p.wellKnown || !inMessage
	case d.flat():
		return p.wellKnown && (!inMessage || d.nested())
	case d.nested():
		return p.wellKnown || !inMessage
	case d.op == state.OpSame && !d.outputs:
		return p.wellKnown && !d.interrupted
	}
	return !d.interrupted || p.wellKnown && p.column == d.column
}

// readIdentity takes the lines in brackets below a header.
func (p *parser) readIdentity(line, text string) bool {
	d := p.diff
	switch {
	// A URN that was wrapped goes on at the start of the line. Otherwise it was cut short.
	case d.wrapped != "" && (line == text || d.flat()) && !strings.HasPrefix(text, "[provider") && !parseProperty(line).wellKnown:
		p.readURN(text)
		return true
	case d.outputs, len(d.root.members) > 0:
		return false
	case strings.HasPrefix(text, "[urn="):
		if strings.HasPrefix(line, "\t") { // no width of a tab is sure to give back Pulumi's columns
			p.unreadStep("a step that is indented with tabs")
		}
		p.readURN(text)
	case strings.HasPrefix(text, "[id="):
		d.id = strings.TrimSuffix(text[len("[id="):], "]")
	case strings.HasPrefix(text, "[provider: "):
		if p.nameBlock(""); d.step != nil {
			d.step.option(OptionProvider)
		}
	case !strings.HasPrefix(text, "[provider="):
		return false
	}
	d.column, d.measured = strings.IndexByte(line, '['), true
	return true
}

func (p *parser) readURN(text string) {
	d := p.diff
	d.wrapped += text
	urn, whole := strings.CutSuffix(d.wrapped[len("[urn="):], "]")
	if whole {
		d.wrapped = ""
		p.nameBlock(urn)
	} else if len(d.wrapped) > maxURNLength || text == "" {
		p.nameBlock("")
	}
}

// startOutputs reads "--outputs:--". Pulumi prints it when a step ends, with no header of its
// own, so it may follow another resource. The stack's outputs follow the last of all.
func (p *parser) startOutputs(column int) {
	last := p.diff
	p.endDiff()
	d := &diffBlock{run: last.run, properties: newProperties(column), measured: true, outputs: true}
	p.diff = d
	follows := last.step != nil && !last.outputs && column == last.column
	// A preview has only the outputs that it has read.
	hasOutputs := follows && (d.run.tense == happened || last.step.Refresh || last.op == state.OpRead || last.op == state.OpImport)
	switch root := d.run.root(); {
	case hasOutputs:
		d.step, d.status = last.step, last.status
	case root != nil && (column <= indentation || column < last.column && column <= root.column):
		d.step, d.op = root, root.Op
	case d.run.lastRead != nil && d.run.lastRead.Outputs == nil:
		d.step, d.op = d.run.lastRead, state.OpRead
	case root == nil && d.run.tense != happened: // without its start, the text does not say whose they are
		p.unreadStep("--outputs:--")
	}
}

// startStackOutputs reads the heading "Outputs:", which follows the table.
func (p *parser) startStackOutputs(column int) {
	if len(p.runs) == 0 {
		return
	}
	r := p.current()
	p.diff = &diffBlock{run: r, step: r.root(), properties: newProperties(column + indentation), outputs: true}
	if root := p.diff.step; root != nil {
		p.diff.op = root.Op
	} else if r.tense != happened {
		p.result.UnreadCount++
	}
}
