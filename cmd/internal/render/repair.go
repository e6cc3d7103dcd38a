package render

import (
	"slices"
	"strconv"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query"
)

// Mended is a repair, and what became of it.
type Mended struct {
	// File is null if nothing was written.
	File *string `json:"file"`
	*query.Repair
}

// mostEditsInFull is how many edits are printed whole before the safe ones get a line each.
const mostEditsInFull = 5

// Repair prints the edits, then what is left to choose, then the steps.
func (p *Printer) Repair(stack index.Stack, m Mended) {
	if len(m.Edits)+len(m.Choices) == 0 {
		p.Line(Plain, stack.String()+": the state is valid, so there is nothing to repair.")
		return
	}
	p.Title(stack)
	switch {
	case m.File != nil:
		p.Line(Plain, "Wrote "+*m.File+" with "+words.Count(len(m.Edits), "edit")+". Nothing changes until you import it.")
		var rest []*query.Edit
		for i, edit := range m.Edits {
			if i < mostEditsInFull || p.All || edit.Severity != query.Info {
				p.edit(edit)
			} else {
				rest = append(rest, edit)
			}
		}
		p.editLines("And, with the evidence under --all", rest)
	case m.Blocked():
		p.Line(Plain, "There is no safe repair without your help, so nothing was written.")
	case !slices.ContainsFunc(m.Choices, func(c *query.Choice) bool { return c.Kind != query.LeftOut }):
		p.Line(Plain, "Nothing can be put back, so nothing was written.")
	default:
		p.Line(Plain, "Pulumi accepts this state, so nothing was written. What is left is for you to choose.")
	}
	for _, choice := range m.Choices {
		switch {
		case choice.Blocks:
			p.Heading(Red, "BLOCKED", choice.Summary)
		case choice.Kind == query.LeftOut:
			p.Heading(styleOf(&choice.Finding), "LEFT OUT", choice.Summary)
		default:
			p.Heading(styleOf(&choice.Finding), "CHOOSE", choice.Summary)
		}
		p.options(&choice.Finding, "option", choice.URNs)
	}
	if m.File == nil {
		p.editLines("Once that is settled, hist will also", m.Edits)
		return
	}
	p.Heading(Plain, "", "Next, before anything else writes to the stack")
	var fields []Field
	for i, step := range m.Steps {
		fields = append(fields, Field{"step " + strconv.Itoa(i+1), step.Text, step.Command})
	}
	for _, expected := range m.Expect {
		fields = append(fields, Field{Label: "expect", Text: expected})
	}
	p.Fields(fields...)
}

func (p *Printer) edit(edit *query.Edit) {
	p.Heading(styleOf(&edit.Finding), "EDIT", edit.Summary)
	label := "or"
	if edit.Unverified || edit.Action == query.PendingDropped { // their steps are no alternatives
		label = "then"
	}
	p.options(&edit.Finding, label, edit.URNs)
}

// options prints a finding whose next steps are alternatives.
func (p *Printer) options(f *query.Finding, label string, urns []query.URN) {
	var fields []Field
	for _, evidence := range f.Evidence {
		fields = append(fields, Field{Label: evidence.Label, Text: evidence.Text})
	}
	if p.All {
		for _, urn := range urns {
			fields = append(fields, Field{Label: "entry", Text: string(urn)})
		}
	}
	for _, step := range f.Next {
		fields = append(fields, Field{label, step.Text, step.Command})
	}
	p.Fields(fields...)
}

func (p *Printer) editLines(heading string, edits []*query.Edit) {
	if len(edits) == 0 {
		return
	}
	p.Heading(Plain, "", heading)
	var rows []Row
	for _, edit := range edits {
		rows = append(rows, Row{Lead: "  - ", Text: edit.Summary})
	}
	p.Block(rows)
}
