package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/input"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query"
)

// unexplainedKind names the changes that are probably no drift. They are no findings, so "any" leaves them out.
const unexplainedKind = "unexplained"

// gate decides whether a diagnosis fails a CI job.
type gate struct {
	failOn
	baseline string
}

func (g *gate) flags(cmd *cobra.Command) {
	g.failOn.flags(cmd, append(query.Kinds(), unexplainedKind), "exit 2 on open findings of these `kinds`: any, or keys of the JSON such as refs,drift")
	cmd.Flags().StringVar(&g.baseline, "baseline", "", "`file` of findings that --fail-on lets pass: earlier --json output, or ids")
}

// loadGate checks the flags, and reads the team's file and the baseline, before any work is done.
func (a *app) loadGate(cmd *cobra.Command, g *gate) error {
	file, err := a.team()
	if err = cmp.Or(g.check(cmd), err); err != nil || g.baseline == "" {
		return err
	}
	if !g.isSet() {
		return errs.Errorf("--baseline does nothing without --fail-on").Hint("add --fail-on any")
	}
	data, err := input.ReadFile(g.baseline)
	var ids []string
	if err == nil {
		ids, err = parseBaseline(string(input.Text(data)))
	}
	if err != nil {
		return errs.Errorf("--baseline %s: %w", g.baseline, err).
			Hint("make one with: hist doctor --json > %s", words.Command(g.baseline))
	}
	file.AddBaseline(g.baseline, ids)
	return nil
}

// parseBaseline returns the ids of the findings that were open in doctor's JSON, or those of a list
// that has one on each line, with # before a comment. What the gate writes to stderr is such a
// list, among other messages.
func parseBaseline(text string) (ids []string, err error) {
	if strings.HasPrefix(strings.TrimSpace(text), "{") {
		return openIn([]byte(text))
	}
	isStderr := strings.HasPrefix(text, "hist: ") || strings.Contains(text, "\nhist: ")
	for i, line := range strings.Split(text, "\n") {
		line, _, _ = strings.Cut(line, "#")
		line = strings.TrimSpace(line)
		if wholeID.MatchString(line) {
			ids = append(ids, line)
		} else if line != "" && !isStderr {
			return nil, fmt.Errorf("line %d is not the id of a finding", i+1)
		}
	}
	return ids, nil
}

func openIn(text []byte) (ids []string, err error) {
	var report map[string]json.RawMessage
	if err := json.Unmarshal(text, &report); err != nil {
		return nil, fmt.Errorf("it is not valid JSON: %w", err)
	}
	if report["stack"] == nil {
		return nil, errors.New("it is not the output of hist doctor --json")
	}
	var stacks []json.RawMessage
	if json.Unmarshal(report["stacks"], &stacks) == nil {
		for _, stack := range stacks {
			more, err := openIn(stack)
			if err != nil {
				return nil, err
			}
			ids = append(ids, more...)
		}
	}
	for _, kind := range query.Kinds() {
		var findings []query.Finding
		if err := json.Unmarshal(report[kind], &findings); err != nil && report[kind] != nil {
			return nil, fmt.Errorf("%q is not a list of findings", kind)
		}
		for _, f := range findings {
			if f.Open && f.ID != "" {
				ids = append(ids, f.ID)
			}
		}
	}
	return ids, nil
}

// enforce names the findings that fail the gate, and makes the exit status say so.
func (a *app) enforce(g *gate, stack string, d *query.Diagnosis) {
	a.failClosed(g.isSet(), stack, d.NewestMissing)
	var lines []string
	for _, e := range d.Entries() {
		// Without a live state no other kind can be judged, so that stops every gate.
		isLiveGone := slices.ContainsFunc(d.Dropped, func(gone *query.Dropped) bool { return gone.LiveGone && gone.ID == e.ID })
		if e.Open && e.Accepted == nil && (g.stops(e.Severity, true, e.Kind) || isLiveGone && g.isSet()) {
			lines = append(lines, e.ID+"  # "+strings.ReplaceAll(e.Summary, "\n", " "))
		}
	}
	if len(lines) > 0 {
		a.foundOpen = true
		a.say(fmt.Sprintf("%s fails on %s:\n%s\nto accept one: %s", stack, words.Count(len(lines), "open finding"), strings.Join(lines, "\n"), a.acceptCommandFor("ID", stack)))
	}
	n := lists.Count(d.Unexplained, func(change query.NotDrift) bool { return change.Accepted == nil })
	if n > 0 && g.stops(query.Info, false, unexplainedKind) {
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
