package cli

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/stackhist/hist/cmd/internal/render"
	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/team"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query"
)

var (
	wholeID   = regexp.MustCompile(`^[a-z]+-[0-9a-f]{10}$`)
	startOfID = regexp.MustCompile(`^[a-z]+-[0-9a-f]{3,10}$`)
)

func (a *app) acceptCommand() *cobra.Command {
	var reason, until string
	cmd := &cobra.Command{
		Use:   "accept <id>... --reason <text>",
		Short: "Let a step or a finding pass the team's gates",
		Long: `Add an entry to .hist.yaml, which the team commits. Gates then pass that step or
finding, and answers still show it with its reason. A gate that fails prints
the ids. A step's id covers its values, so the next change is not accepted too.`,
		Example: `  hist accept step-3f9c2d41ab -s shop/prod --reason 'the table is empty'
  hist accept drift-8545f65 --reason 'hotfix, to be adopted' --until 14d`,
		RunE: func(cmd *cobra.Command, ids []string) error {
			switch {
			case len(ids) == 0:
				return errs.Errorf("there is no id to accept").Hint("a gate that fails prints the ids, and so does --json")
			case strings.TrimSpace(reason) == "", reason == reasonToFillIn:
				return errs.Errorf("an acceptance needs a reason").Hint("give --reason a few words of your own, for whoever reads the review")
			}
			lastDay, err := parseUntil(until, time.Now())
			if err != nil {
				return err
			}
			return a.accept(cmd.Context(), ids, team.Entry{Reason: strings.TrimSpace(reason), Until: lastDay})
		},
	}
	a.stackFlags(cmd)
	cmd.Flag("stack").Usage = "the `stack` that the id is from (default: any)"
	cmd.Flags().StringVar(&reason, "reason", "", "`text` that says why")
	cmd.Flags().StringVar(&until, "until", "", "last `day` on which it holds, in UTC: a date, or a time from now such as 7d or 2w")
	return cmd
}

func parseUntil(text string, now time.Time) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	today := now.UTC().Truncate(24 * time.Hour)
	count, err := strconv.ParseUint(text[:len(text)-1], 10, 12)
	if days := map[byte]int{'d': 1, 'w': 7}[text[len(text)-1]]; err == nil && days > 0 {
		return today.AddDate(0, 0, int(count)*days), nil
	}
	day, err := time.Parse(time.DateOnly, text)
	if err != nil || day.Before(today) {
		return day, errs.Errorf("--until: %q is not today or a later day", text).
			Hint("give a date such as %s, or a time from now such as 7d or 2w", today.AddDate(0, 1, 0).Format(time.DateOnly))
	}
	return day, nil
}

// accept writes nothing unless every id is good. terms holds what the entries share.
func (a *app) accept(ctx context.Context, ids []string, terms team.Entry) error {
	file, err := a.team()
	if err != nil {
		return err
	}
	known, err := a.acceptable(ctx, slices.ContainsFunc(ids, func(id string) bool { return !strings.HasPrefix(id, team.StepPrefix) }))
	if err != nil {
		return err
	}
	var entries []team.Entry
	for _, id := range ids {
		e, err := a.entryFor(id, known)
		if err != nil {
			return err
		}
		e.Reason, e.Until = terms.Reason, terms.Until
		switch earlier := file.Accepting(time.Now(), team.Subject{Stack: e.Stack, ID: e.ID}); {
		case earlier == nil:
			entries = append(entries, e)
		case earlier.Reason != e.Reason || !earlier.Until.Equal(e.Until):
			return errs.Errorf("%s is accepted already, on other terms", e.ID).Hint("edit its entry at %s:%d", file.Path, earlier.Line)
		}
	}
	for _, same := range lists.Group(entries, func(e team.Entry) string { return e.ID }) {
		if err := file.Append(same[0]); err != nil {
			return err
		}
	}
	here, _ := os.Getwd() // without it, the path stays whole
	path, _ := filepath.Rel(here, file.Path)
	return a.write([]byte(render.Clean("Accepted in "+cmp.Or(path, file.Path)+". Commit that file.", true) + "\n"))
}

// acceptable returns an entry for each open finding in the index. It also spells the stack of -s as
// reviews do, if the index has it.
func (a *app) acceptable(ctx context.Context, needsFindings bool) ([]team.Entry, error) {
	c, err := a.catalog(ctx)
	if err != nil {
		return nil, err
	}
	stacks := lists.Where(c.current(), func(s index.Stack) bool { return a.stack == "" || s.Matches(a.stack) })
	if a.stack != "" && len(stacks) == 1 {
		a.stack = stacks[0].String()
	}
	if !needsFindings {
		return nil, nil
	}
	a.format = markdownFormat // the file is as public as a comment, so its summaries are masked like one
	checkups, err := a.examine(ctx, c, stacks, query.Filter{Brief: true})
	var entries []team.Entry
	for _, checkup := range lists.Where(checkups, func(c render.Checkup) bool { return c.Diagnosis != nil }) {
		for _, e := range lists.Where(checkup.Entries(), func(e query.Entry) bool { return e.Open }) {
			entries = append(entries, team.Entry{ID: e.ID, Stack: *checkup.Stack, Summary: render.Clean(e.Summary, false)})
		}
	}
	return entries, err
}

// entryFor returns the entry for an id, or for the start of a known one.
func (a *app) entryFor(id string, known []team.Entry) (team.Entry, error) {
	fits := lists.Where(known, func(e team.Entry) bool { return strings.HasPrefix(e.ID, id) })
	switch isStep := strings.HasPrefix(id, team.StepPrefix); {
	case !startOfID.MatchString(id), isStep && !wholeID.MatchString(id):
		return team.Entry{}, errs.Errorf("%q is not the id of a step or a finding", id).
			Hint("an id looks like step-3f9c2d41ab; a gate that fails prints them, and so does --json")
	case len(fits) == 1:
		return fits[0], nil
	case len(fits) > 1:
		return team.Entry{}, errs.Errorf("%s fits %d findings", id, len(fits)).
			Hint("give the id and the stack of one: %s", words.List(lists.Map(fits, func(e team.Entry) string { return e.ID + " -s " + e.Stack }), 5))
	case isStep: // steps are in no index
	case a.stack == "" || !wholeID.MatchString(id):
		return team.Entry{}, errs.Errorf("no open finding in the index has the id %s", id).
			Hint("run hist doctor first; for a finding that only CI has seen, give its whole id, and its stack with -s")
	default:
		a.warn("no open finding in this index has the id " + id + ", so it is accepted unseen")
	}
	return team.Entry{ID: id, Stack: a.stack}, nil
}

// acceptCommandFor returns the command that a failed gate offers. It must find the same file as the gate did.
func (a *app) acceptCommandFor(id, stack string) string {
	command := words.Command("hist", "accept", id, "-s", stack, "--reason", reasonToFillIn)
	if folder := a.projectFolder(); folder != "." {
		return "(" + words.Command("cd", folder) + " && " + command + ")"
	}
	return command
}

// reasonToFillIn stands for the reason in a suggested command.
const reasonToFillIn = "WHY"
