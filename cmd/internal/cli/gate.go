package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stackhist/hist/internal/input"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query"
)

// gate decides whether a diagnosis fails a CI job.
type gate struct {
	kinds    []string
	baseline string
	least    string
	known    map[string]bool
}

const anyKind = "any"

// severities are listed from the mildest.
var severities = []string{string(query.Info), string(query.Warning), string(query.Critical)}

func (g *gate) flags(cmd *cobra.Command) {
	cmd.Flags().StringSliceVar(&g.kinds, "fail-on", nil,
		"exit 2 on open findings of these `kinds`: any, or keys of the JSON such as refs,drift")
	cmd.Flags().StringVar(&g.baseline, "baseline", "", "`file` of findings that --fail-on lets pass: earlier --json output, or ids")
	cmd.Flags().StringVar(&g.least, "min-severity", string(query.Info), "let findings below this `severity` pass --fail-on: info, warning or critical")
	completeFlag(cmd, "min-severity", cobra.FixedCompletions(severities, cobra.ShellCompDirectiveNoFileComp))
	completeFlag(cmd, "fail-on", cobra.FixedCompletions(append(query.Kinds(), anyKind), cobra.ShellCompDirectiveNoFileComp))
}

// load checks the flags and reads the baseline, before any work is done.
func (g *gate) load(cmd *cobra.Command) error {
	switch {
	case cmd.Flags().Changed("fail-on") && len(g.kinds) == 0:
		return errors.New("--fail-on is empty, so nothing could fail\ngive any or some kinds, or leave the flag out")
	case !slices.Contains(severities, g.least):
		return fmt.Errorf("--min-severity: there is no severity %q\ngive one of %s", g.least, strings.Join(severities, ", "))
	case cmd.Flags().Changed("min-severity") && len(g.kinds) == 0:
		return errors.New("--min-severity does nothing without --fail-on\nadd --fail-on any")
	}
	for _, kind := range g.kinds {
		if kind != anyKind && !slices.Contains(query.Kinds(), kind) {
			return fmt.Errorf("--fail-on: there is no kind %q\ngive any, or some of %s", kind, strings.Join(query.Kinds(), ","))
		}
	}
	if g.baseline == "" {
		return nil
	}
	if len(g.kinds) == 0 {
		return errors.New("--baseline does nothing without --fail-on\nadd --fail-on any")
	}
	data, err := input.ReadFile(g.baseline)
	if err == nil {
		g.known, err = parseBaseline(string(input.Text(data)))
	}
	if err != nil {
		return fmt.Errorf("--baseline %s: %w\nmake one with: hist doctor --json > %s", g.baseline, err, words.Command(g.baseline))
	}
	return nil
}

// parseBaseline returns the ids of the findings that were open in doctor's JSON, or those of a list
// that has one on each line, with # before a comment. What the gate writes to stderr is such a
// list, among other messages.
func parseBaseline(text string) (map[string]bool, error) {
	known := map[string]bool{}
	if strings.HasPrefix(strings.TrimSpace(text), "{") {
		return known, collectOpen([]byte(text), known)
	}
	isID := regexp.MustCompile(`^[a-z]+-[0-9a-f]{10}$`).MatchString
	isStderr := strings.HasPrefix(text, "hist: ") || strings.Contains(text, "\nhist: ")
	for i, line := range strings.Split(text, "\n") {
		line, _, _ = strings.Cut(line, "#")
		if line = strings.TrimSpace(line); isID(line) {
			known[line] = true
		} else if line != "" && !isStderr {
			return nil, fmt.Errorf("line %d is not the id of a finding", i+1)
		}
	}
	return known, nil
}

func collectOpen(text []byte, known map[string]bool) error {
	var report map[string]json.RawMessage
	if err := json.Unmarshal(text, &report); err != nil {
		return fmt.Errorf("it is not valid JSON: %w", err)
	}
	if report["stack"] == nil {
		return errors.New("it is not the output of hist doctor --json")
	}
	var stacks []json.RawMessage
	if json.Unmarshal(report["stacks"], &stacks) == nil {
		for _, stack := range stacks {
			if err := collectOpen(stack, known); err != nil {
				return err
			}
		}
	}
	for _, kind := range query.Kinds() {
		var findings []query.Finding
		if err := json.Unmarshal(report[kind], &findings); err != nil && report[kind] != nil {
			return fmt.Errorf("%q is not a list of findings", kind)
		}
		for _, f := range findings {
			known[f.ID] = f.Open && f.ID != ""
		}
	}
	return nil
}

func (g *gate) stops(e query.Entry) bool {
	asked := slices.Contains(g.kinds, anyKind) || slices.Contains(g.kinds, e.Kind)
	severe := slices.Index(severities, string(e.Severity)) >= slices.Index(severities, g.least)
	return e.Open && asked && severe && !g.known[e.ID] && !g.known[e.EchoOf]
}

// enforce names the findings that fail the gate, and makes the exit status say so.
func (a *app) enforce(g *gate, stack string, d *query.Diagnosis) {
	a.failClosed(len(g.kinds) > 0, stack, d.NewestMissing)
	var lines []string
	for _, e := range d.Entries() {
		if g.stops(e) {
			lines = append(lines, e.ID+"  # "+strings.ReplaceAll(e.Summary, "\n", " "))
		}
	}
	if len(lines) > 0 {
		a.foundOpen = true
		a.say(fmt.Sprintf("%s fails on %s:\n%s", stack, words.Count(len(lines), "open finding"), strings.Join(lines, "\n")))
	}
}

// failClosed keeps a gate from passing a stack whose newest state hist has not seen.
func (a *app) failClosed(gated bool, stack string, newestMissing bool) {
	if gated && newestMissing {
		a.foundDamage = true
		a.say(stack + " cannot pass: its newest state is not in the index")
	}
}
