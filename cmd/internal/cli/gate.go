package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/input"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query"
)

// unexplainedKind names the changes that are probably no drift. They are no findings, so "any" leaves them out.
const unexplainedKind = "unexplained"

// gate decides whether a diagnosis fails a CI job.
type gate struct {
	failOn
	baseline string
	known    map[string]bool
}

func (g *gate) flags(cmd *cobra.Command) {
	g.failOn.flags(cmd, append(query.Kinds(), unexplainedKind), "exit 2 on open findings of these `kinds`: any, or keys of the JSON such as refs,drift")
	cmd.Flags().StringVar(&g.baseline, "baseline", "", "`file` of findings that --fail-on lets pass: earlier --json output, or ids")
}

// load checks the flags and reads the baseline, before any work is done.
func (g *gate) load(cmd *cobra.Command) error {
	if err := g.check(cmd); err != nil {
		return err
	}
	if g.baseline == "" {
		return nil
	}
	if !g.isSet() {
		return errs.Errorf("--baseline does nothing without --fail-on").Hint("add --fail-on any")
	}
	data, err := input.ReadFile(g.baseline)
	if err == nil {
		g.known, err = parseBaseline(string(input.Text(data)))
	}
	if err != nil {
		return errs.Errorf("--baseline %s: %w", g.baseline, err).
			Hint("make one with: hist doctor --json > %s", words.Command(g.baseline))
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
		line = strings.TrimSpace(line)
		if isID(line) {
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

func (g *gate) stopsAt(e query.Entry) bool {
	return e.Open && g.stops(e.Severity, true, e.Kind) && !g.known[e.ID] && !g.known[e.EchoOf]
}

// enforce names the findings that fail the gate, and makes the exit status say so.
func (a *app) enforce(g *gate, stack string, d *query.Diagnosis) {
	a.failClosed(g.isSet(), stack, d.NewestMissing)
	var lines []string
	for _, e := range d.Entries() {
		if g.stopsAt(e) {
			lines = append(lines, e.ID+"  # "+strings.ReplaceAll(e.Summary, "\n", " "))
		}
	}
	if len(lines) > 0 {
		a.foundOpen = true
		a.say(fmt.Sprintf("%s fails on %s:\n%s", stack, words.Count(len(lines), "open finding"), strings.Join(lines, "\n")))
	}
	if n := len(d.Unexplained); n > 0 && g.stops(query.Info, false, unexplainedKind) {
		a.foundOpen = true
		a.say(fmt.Sprintf("%s fails on %s, which hist drift lists", stack, words.Count(n, "unexplained change")))
	}
}

// failClosed keeps a gate from passing a stack whose newest state hist has not seen.
func (a *app) failClosed(gated bool, stack string, newestMissing bool) {
	if gated && newestMissing {
		a.foundDamage = true
		a.say(stack + " cannot pass: its newest state is not in the index")
	}
}
