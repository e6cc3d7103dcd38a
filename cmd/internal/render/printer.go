package render

import (
	"cmp"
	"strings"

	"github.com/stackhist/hist/query"
)

// Printer collects one answer. Its methods take raw text, and clean it.
type Printer struct {
	// Width is in columns. It does not apply to Markdown.
	Width           int
	Color, Markdown bool
	Reveal          bool
	// All is set when the user asked for what is normally folded away.
	All bool
	// Filter spells what narrowed the answer, if anything did.
	Filter string
	// Behind is set if the index lacks the newest state, so that no answer is an all-clear.
	Behind bool
	// Command returns a hist command about the stack that is being shown.
	Command func(name string, arguments ...string) string
	// CommandOn is Command for one stack of many.
	CommandOn func(stack, name string, arguments ...string) string

	out strings.Builder
	// said is the advice that an answer gives only once.
	said []query.Step
}

// Style is how a piece of text stands out on a terminal.
type Style string

// The styles. Their values are SGR parameters.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Faint  Style = "2"
	Red    Style = "1;31"
	Green  Style = "32"
	Yellow Style = "1;33"
	Cyan   Style = "36"
)

// String returns what has been printed.
func (p *Printer) String() string {
	return strings.TrimRight(p.out.String(), "\n") + "\n"
}

func (p *Printer) clean(text string) string { return Clean(text, p.Reveal) }

func (p *Printer) styled(style Style, text string) string {
	if !p.Color || style == Plain || text == "" {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}

func (p *Printer) write(line string) { p.out.WriteString(ForLog(strings.TrimRight(line, " ")) + "\n") }

// Break ends a paragraph.
func (p *Printer) Break() {
	if text := p.out.String(); text != "" && !strings.HasSuffix(text, "\n\n") {
		p.write("")
	}
}

// hang writes cleaned text after a lead of the given width, with later lines indented as far.
func (p *Printer) hang(lead string, indent int, style Style, text string) {
	for _, line := range wrap(text, max(p.Width-indent, 20)) {
		p.write(lead + p.styled(style, line))
		lead = strings.Repeat(" ", indent)
	}
}

// Line prints a sentence or a few.
func (p *Printer) Line(style Style, text string) {
	switch {
	case text == "":
	case p.Markdown:
		p.Break()
		p.write(markdownText(p.clean(text)) + "\n")
	default:
		p.hang("", 0, style, p.clean(text))
	}
}

// within ends a sentence that would be false of the whole stack if a filter narrowed the answer.
func (p *Printer) within(sentence string) string {
	if p.Behind {
		sentence += " as far as the index goes, which lacks the newest state"
	}
	if p.Filter == "" {
		return sentence + "."
	}
	return sentence + " within the filter: " + p.Filter
}

// Heading starts a paragraph with a word that says what kind of thing follows. The word may be empty.
func (p *Printer) Heading(style Style, tag, text string) {
	p.Break()
	switch tag, text = p.clean(tag), p.clean(text); {
	case p.Markdown && tag != "":
		p.write("#### " + markdownText(tag+": "+text) + "\n")
	case p.Markdown:
		p.write("#### " + markdownText(text) + "\n")
	case tag == "":
		p.hang("", 0, cmp.Or(style, Bold), text)
	default:
		p.hang(p.styled(style, tag)+"  ", width(tag)+2, Bold, text)
	}
}

// Field is a labelled line under a heading, and perhaps a command to paste.
type Field struct{ Label, Text, Command string }

// labelWidth lines up the fields of one finding with those of the next.
const labelWidth = 10

// Fields prints the fields that have a text or a command. A label is not repeated.
func (p *Printer) Fields(fields ...Field) {
	columns := labelWidth
	for _, f := range fields {
		columns = max(columns, width(f.Label))
	}
	last := ""
	for _, f := range fields {
		label, text, command := p.clean(f.Label), p.clean(f.Text), p.clean(f.Command)
		if text == "" && command == "" {
			continue
		}
		if p.Markdown {
			p.write("- **" + markdownText(label) + "** " + strings.TrimSpace(markdownText(text)+" "+markdownCode(command)))
			continue
		}
		if label == last {
			label = ""
		}
		lead := "  " + p.styled(Faint, pad(label, columns)) + "  "
		last = f.Label
		if text != "" {
			p.hang(lead, columns+4, Plain, text)
			lead = strings.Repeat(" ", columns+4)
		}
		if command != "" { // never wrapped, so that it can be pasted
			p.write(lead + p.styled(Cyan, command))
		}
	}
}

// Row is a line whose layout matters, as in a tree or a diff. Lead is hist's own text.
type Row struct {
	Lead, Text string
	Style      Style
	// Hang leads the later lines of a text that is wrapped. It defaults to spaces.
	Hang string
}

// Block prints rows as they are laid out.
func (p *Printer) Block(rows []Row) {
	if p.Markdown && len(rows) > 0 {
		var lines []string
		for _, row := range rows {
			lines = append(lines, row.Lead+p.clean(row.Text))
		}
		text := strings.Join(lines, "\n")
		p.Break()
		p.write(fence(text, 3) + "text\n" + text + "\n" + fence(text, 3) + "\n")
		return
	}
	for _, row := range rows {
		lead := row.Lead
		for _, line := range wrap(p.clean(row.Text), max(p.Width-width(row.Lead), 20)) {
			p.write(lead + p.styled(row.Style, line))
			lead = pad(row.Hang, width(row.Lead))
		}
	}
}
