package render

import (
	"strconv"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/ingest"
	"github.com/stackhist/hist/internal/words"
)

// Ingested sums up the ingest of one stack.
type Ingested struct {
	Stack      string          `json:"stack"`
	Versions   int             `json:"versions"`
	Latest     string          `json:"latest"`
	Added      int             `json:"added"`
	Runs       int             `json:"runs"`
	Unrecorded string          `json:"unrecorded,omitempty"`
	Decrypted  int             `json:"decrypted"`
	Damage     []ingest.Damage `json:"damage"`
	Warnings   []string        `json:"warnings"`
	Notes      []string        `json:"notes"`
	Error      string          `json:"error,omitempty"`
}

// NewIngested sums up an outcome, which may be a failure that came part of the way.
func NewIngested(outcome ingest.Outcome) Ingested {
	s := Ingested{Stack: outcome.Name.String(), Damage: []ingest.Damage{}, Warnings: []string{}, Notes: []string{}}
	if outcome.Err != nil {
		s.Error = errs.Text(outcome.Err)
	}
	if r := outcome.Result; r != nil {
		s.Stack, s.Versions, s.Latest = r.Stack.String(), r.Stack.Versions, r.Stack.Latest
		s.Added, s.Runs, s.Unrecorded, s.Decrypted = r.Added, r.Runs, r.Unrecorded, r.Decrypted
		s.Damage, s.Warnings, s.Notes = append(s.Damage, r.Damage...), append(s.Warnings, r.Warnings...), append(s.Notes, r.Notes...)
	}
	return s
}

func (s Ingested) remarks() string {
	var remarks []string
	if s.Error != "" {
		remarks = append(remarks, "failed")
	}
	if len(s.Damage) > 0 {
		remarks = append(remarks, words.Count(len(s.Damage), "damaged file")+" skipped")
	}
	if s.Unrecorded != "" {
		remarks = append(remarks, s.Unrecorded+" is the live state, which no history entry has")
	}
	if s.Runs > 0 {
		remarks = append(remarks, "engine events of "+words.Count(s.Runs, "run"))
	}
	if s.Decrypted > 0 {
		remarks = append(remarks, "secrets compared in "+words.Count(s.Decrypted, "version"))
	}
	return words.Join("; ", remarks...)
}

// Ingested prints a line for each stack.
func (p *Printer) Ingested(stacks []Ingested) {
	if len(stacks) == 1 {
		s := stacks[0]
		p.Line(Plain, words.Join("; ", s.Stack+": "+words.Count(s.Versions, "version")+", "+strconv.Itoa(s.Added)+" new", s.remarks()))
		return
	}
	var rows [][]string
	for _, s := range stacks {
		row := []string{s.Stack, strconv.Itoa(s.Versions), strconv.Itoa(s.Added), s.remarks()}
		if s.Error != "" && s.Versions == 0 { // the index was not reached
			row[1], row[2] = "", ""
		}
		rows = append(rows, row)
	}
	p.Table([]Column{{Title: "STACK"}, {Title: "VERSIONS", Right: true}, {Title: "NEW", Right: true}, {Title: "REMARKS", Least: 12}}, rows)
}
