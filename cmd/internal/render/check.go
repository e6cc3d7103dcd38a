package render

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/stackhist/hist/internal/index"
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
	// Next is the command that mends the damage or fetches what is lost, if there is one.
	Next string `json:"next,omitempty"`
}

// Checks prints a line for each whole index, and what to do about each other one.
func (p *Printer) Checks(checks []Check) {
	for _, c := range checks {
		summary := fmt.Sprintf("%s: %s, %s, %s", *c.Stack,
			words.Count(c.Versions, "version"), words.Count(c.Resources, "resource"), words.Count(c.Records, "record"))
		switch {
		case len(c.Problems) > 0:
			p.damagedIndex(c)
		case !c.Whole:
			p.Heading(Red, "INCOMPLETE", summary)
			next := Field{Label: "next", Text: "an ingest fetches again what its source still has; the rest is only in a backup", Command: c.Next}
			p.Fields(slices.Concat(rebuiltFields(c.Rebuilt), lossFields(c.Lost), []Field{next})...)
		case c.Rebuilt != nil:
			p.Heading(Green, "REBUILT", summary)
			p.Fields(rebuiltFields(c.Rebuilt)...)
		default:
			p.Heading(Green, "WHOLE", summary)
			if c.Behind {
				p.Fields(Field{Label: "tables", Text: "behind the history; the next query completes them"})
			}
		}
	}
}

func (p *Printer) damagedIndex(c Check) {
	p.Heading(Red, "DAMAGED", *c.Stack)
	fields := append([]Field{{Label: "file", Text: c.File}}, problemFields(c.Problems, "")...)
	if len(c.Unreadable) > 0 {
		fields = append(fields, Field{Label: "unreadable", Text: versionRanges(c.Unreadable)})
	}
	var next string
	switch {
	case c.Foreign:
		next = "a rebuild cannot mend this. Restore the file from a backup; or move it out of the folder, " +
			"keep it, and ingest what the backend still has"
	case c.Rebuildable():
		next = "a rebuild saves all of the history, and needs no backend"
	default:
		next = "restore the file from a backup, if there is one. Or else a rebuild saves the rest and keeps this file, " +
			"and an ingest then fetches what the backend still has"
	}
	p.Fields(slices.Concat(fields, lossFields(c.Lost), []Field{{Label: "next", Text: next, Command: c.Next}})...)
}

func rebuiltFields(rebuilt *index.Rebuilt) []Field {
	if rebuilt == nil {
		return nil
	}
	label := "mended"
	if !rebuilt.Lost.None() {
		label = "damage"
	}
	fields := problemFields(rebuilt.Mended, label)
	if rebuilt.Kept != "" {
		fields = append(fields, Field{Label: "old file", Text: rebuilt.Kept})
	}
	return fields
}

// problemFields labels each problem with its layer, unless a label is given.
func problemFields(problems []index.Problem, label string) []Field {
	const shown = 10
	var fields []Field
	for _, problem := range lists.Head(problems, shown) {
		fields = append(fields, Field{Label: cmp.Or(label, string(problem.Layer)), Text: problem.Detail})
	}
	if more := len(problems) - shown; more > 0 {
		fields = append(fields, Field{Text: fmt.Sprintf("and %d more, which --json lists", more)})
	}
	return fields
}

func lossFields(loss index.Loss) []Field {
	var fields []Field
	add := func(text string) { fields = append(fields, Field{Label: "lost", Text: text}) }
	if len(loss.States) > 0 {
		add("the state of " + versionRanges(loss.States))
	}
	if len(loss.Updates) > 0 {
		add("the kind, author and commit of " + versionRanges(loss.Updates))
	}
	if loss.Unnamed {
		add("perhaps further versions, of which not even a number is left")
	}
	if loss.Runs > 0 {
		add(words.Count(loss.Runs, "recorded run"))
	}
	if loss.Secrets {
		add("which secrets are equal, as --decrypt had found")
	}
	return fields
}

// versionRanges names every version, and a long run of numbers by its ends.
func versionRanges(labels []string) string {
	var ranges []string
	for start := 0; start < len(labels); {
		end := start + 1
		first, err := strconv.Atoi(labels[start])
		for err == nil && end < len(labels) && labels[end] == strconv.Itoa(first+end-start) {
			end++
		}
		if end-start > 2 {
			ranges = append(ranges, labels[start]+" to "+labels[end-1])
		} else {
			ranges = append(ranges, labels[start:end]...)
		}
		start = end
	}
	return words.Choose(len(labels), "version ", "versions ") + words.List(ranges, len(ranges))
}
