package harness

import (
	"os"
	"path/filepath"
	"slices"
)

// Form is one of the ways in which Pulumi can print a run.
type Form struct {
	Name string
	// Values is set if it has the values of properties, and URNs if it has each resource's URN.
	Values, URNs bool
	flags        []string
}

// The forms. An event log is written beside any of the others.
var (
	Table      = Form{Name: "table"}
	TableURNs  = Form{Name: "table with URNs", URNs: true, flags: []string{"--urns"}}
	Diff       = Form{Name: "diff", Values: true, URNs: true, flags: []string{"--diff"}}
	DiffInFull = Form{Name: "diff in full", Values: true, URNs: true, flags: []string{
		"--diff", "--urns", "--show-sames", "--show-replacement-steps", "--show-full-output", "--color=always",
	}}
	JSON     = Form{Name: "json", Values: true, URNs: true, flags: []string{"--json"}}
	Summary  = Form{Name: "output json", URNs: true, flags: []string{"--output", "json"}}
	EventLog = Form{Name: "event log", Values: true, URNs: true}

	Forms = []Form{Table, TableURNs, Diff, DiffInFull, JSON, Summary, EventLog}
)

// Printed is what one run printed in one form, with standard error after standard output.
type Printed struct {
	Form
	Text string
}

// Print runs Pulumi in a form, whatever its exit status.
func (p *Project) Print(form Form, args ...string) Printed {
	p.t.Helper()
	if form.Name != EventLog.Name {
		return Printed{form, p.TryPulumi(slices.Concat(args, form.flags)...).Output()}
	}
	_, events := p.PrintAndLog(form, args...)
	return Printed{form, events}
}

// PrintAndLog runs Pulumi in a form, whatever its exit status, and also returns the run's event log.
func (p *Project) PrintAndLog(form Form, args ...string) (Result, string) {
	p.t.Helper()
	log := filepath.Join(p.t.TempDir(), "events.jsonl")
	cmd := p.Command(Tool(p.t, "pulumi"), slices.Concat(args, form.flags, []string{"--event-log", log})...)
	cmd.Env = append(slices.Clip(cmd.Env), "PULUMI_DEBUG_COMMANDS=true")
	result := Run(p.t, cmd)
	events, err := os.ReadFile(log)
	if err != nil {
		p.t.Fatalf("%s wrote no event log: %v\n%s", cmd, err, result.Output())
	}
	return result, string(events)
}

// PreviewInEveryForm previews the program that is set, once for each of Forms.
func (p *Project) PreviewInEveryForm(flags ...string) []Printed {
	p.t.Helper()
	var all []Printed
	for _, form := range Forms {
		all = append(all, p.Print(form, append([]string{"preview"}, flags...)...))
	}
	return all
}
