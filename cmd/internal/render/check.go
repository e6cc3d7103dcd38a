package render

import (
	"fmt"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/words"
)

// Check is the state of one index file.
type Check struct {
	About
	File  string `json:"file"`
	Whole bool   `json:"whole"`
	*index.Health
	Rebuilt *index.Rebuilt `json:"rebuilt,omitempty"`
	// Next is the command that mends the damage, if there is one.
	Next string `json:"next,omitempty"`
}

// Checks prints a line for each whole index, and what to do about each damaged one.
func (p *Printer) Checks(checks []Check) {
	for _, c := range checks {
		summary := fmt.Sprintf("%s: %s, %s, %s", *c.Stack,
			words.Count(c.Versions, "version"), words.Count(c.Resources, "resource"), words.Count(c.Records, "record"))
		switch {
		case !c.Whole:
			p.damagedIndex(c)
		case c.Rebuilt != nil:
			p.Heading(Green, "REBUILT", summary)
			var fields []Field
			for _, problem := range c.Rebuilt.Mended {
				fields = append(fields, Field{Label: "mended", Text: problem.Detail})
			}
			if c.Rebuilt.Kept != "" {
				fields = append(fields, Field{Label: "old file", Text: c.Rebuilt.Kept},
					Field{Label: "next", Text: "ingest the stack again, since its last commit may be lost"})
			}
			p.Fields(fields...)
		default:
			p.Heading(Green, "WHOLE", summary)
			if c.Behind {
				p.Fields(Field{Label: "tables", Text: "behind the history; the next query completes them"})
			}
		}
	}
}

func (p *Printer) damagedIndex(c Check) {
	const shown = 10
	p.Heading(Red, "DAMAGED", *c.Stack)
	fields := []Field{{Label: "file", Text: c.File}}
	for _, problem := range lists.Head(c.Problems, shown) {
		fields = append(fields, Field{Label: string(problem.Layer), Text: problem.Detail})
	}
	if more := len(c.Problems) - shown; more > 0 {
		fields = append(fields, Field{Text: fmt.Sprintf("and %d more, which --json lists", more)})
	}
	if len(c.Unreadable) > 0 {
		versions := words.Choose(len(c.Unreadable), "version ", "versions ") + words.List(c.Unreadable, shown)
		fields = append(fields, Field{Label: "unreadable", Text: versions})
	}
	next := "the stored history is whole, and a rebuild mends the rest"
	if c.Next == "" {
		next = "a rebuild cannot mend this. Restore the file from a backup; or move it out of the folder, " +
			"keep it, and ingest what the backend still has"
	}
	p.Fields(append(fields, Field{Label: "next", Text: next, Command: c.Next})...)
}
