package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stackhist/hist/cmd/internal/render"
	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/team"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query"
)

func (a *app) explainCommand() *cobra.Command {
	var o judgeOptions
	cmd := &cobra.Command{
		Use:   "explain [file]",
		Short: "Ingest, then show the history behind a Pulumi error, log or preview",
		Example: `  pulumi up --yes 2>&1 | hist explain
  pulumi preview --refresh --diff 2>&1 | hist explain
  hist explain ci-job.log`,
		Args: takes(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := o.gate.check(cmd); err != nil {
				return err
			}
			return a.explain(cmd.Context(), argument(args, 0), o)
		},
	}
	a.queryFlags(cmd)
	ingestFlags(cmd, &o.ingest)
	o.gate.flags(cmd, lists.Distinct(slices.Concat(explainTopics, stepKinds())), "exit 2 on open causes of these `kinds`: any, topics such as drift,replacement, or the kinds of hist review")
	cmd.Flags().BoolVar(&o.offline, "offline", false, "answer from the index as it is")
	cmd.Flags().BoolVar(&o.all, "all", false, "show every explanation whole")
	excludeOffline(cmd)
	return cmd
}

func (a *app) explain(ctx context.Context, path string, o judgeOptions) error {
	// The text comes first: the run that prints it may still be writing its version.
	message, err := a.readMessage(ctx, path, "explain")
	if err != nil {
		return err
	}
	stack, err := a.stackOfMessage(ctx, message, o)
	if err != nil && message.Empty() && a.stack == "" && ctx.Err() == nil {
		nothing := query.NothingExplained()
		err := show(a, render.About{}, nothing, func(p *render.Printer) {
			subject{}.prepare(p, query.Filter{All: o.all})
			p.Explained(nothing)
		})
		return cmp.Or(a.enforceExplained(&o.gate, nothing, false), err)
	}
	if err != nil {
		return err
	}
	var explained *query.Explained
	var about render.About
	var draw func(*render.Printer)
	err = a.judgeWithNeighbours(ctx, o, func(c *catalog) ([]*query.Review, error) {
		err := a.readStack(ctx, c, stack, withNeighbours, func(s subject) (err error) {
			about, stack = s.about(), s.Stack()
			draw = func(p *render.Printer) {
				p.All, p.Command, p.Behind = o.all, s.options.Command, about.Incomplete
				p.Title(stack)
				p.Explained(explained)
			}
			explained, err = s.Explain(message)
			return err
		})
		if err != nil {
			return nil, err
		}
		return explained.Reviews, nil
	})
	if err != nil {
		return err
	}
	explained.Notes = append(explained.Notes, a.lapsed(team.Survey{Steps: len(explained.Reviews) > 0, Stacks: []string{stack.String()}})...)
	err = show(a, about, explained, draw)
	a.failClosed(o.gate.isSet(), stack.String(), about.Incomplete)
	return cmp.Or(a.enforceExplained(&o.gate, explained, isReviewable(message, explained)), err)
}

// isReviewable reports whether a text is nothing but whole previews of updates, which review takes too.
func isReviewable(m *query.Message, x *query.Explained) bool {
	isOther := func(run query.RunInText) bool { return !run.Predicted || run.Kind == state.KindRefresh }
	isFlawed := func(run *query.Message) bool { return run.WholePreview() != nil }
	return len(x.Reviews) == len(m.Runs()) && !slices.ContainsFunc(x.Runs, isOther) && !slices.ContainsFunc(m.Runs(), isFlawed)
}

// verdictsOfTopics lets review's words name what a run has done, or what a refresh found.
var verdictsOfTopics = map[query.Topic]query.Verdict{
	query.AboutReplacement: query.VerdictDestructive, query.AboutDeletion: query.VerdictDestructive,
	query.AboutOldCopies: query.VerdictDestructive, query.AboutDrift: query.VerdictReverts,
}

var explainTopics = []string{
	"broken", "refusal", "old-copies", "pending", "failure", "replacement", "deletion", "drift", "creation", "flap", "change", "noise",
}

// enforceExplained fails on what the gate names, and on a text that it cannot vouch for. If review could
// take the text, the words that the two gates share mean just what they do there.
func (a *app) enforceExplained(g *failOn, x *query.Explained, isReviewable bool) error {
	hole := a.enforceSteps(g, x.Reviews)
	failing := lists.Where(x.Explanations, func(e *query.Explanation) bool {
		if e.Accepted != nil {
			return false
		}
		if isReviewable {
			return e.Open && !slices.Contains(stepKinds(), string(e.Topic)) && g.stops(e.Severity, false, string(e.Topic))
		}
		return e.Open && g.stops(e.Severity, e.Severity != query.Info, string(e.Topic), string(verdictsOfTopics[e.Topic]))
	})
	switch {
	case len(failing) > 0:
		a.foundOpen = true
		a.say("the text fails on " + words.Count(len(failing), "cause") + ":\n" +
			strings.Join(lists.Map(failing, func(e *query.Explanation) string { return words.FirstLine(e.Summary) }), "\n"))
		return nil
	case g.isSet() && !isReviewable && !x.Complete:
		return errs.Errorf("--fail-on cannot pass a text that the history does not account for").Hint("%s", strings.Join(x.Unmatched, "\n"))
	case len(x.Reviews) == 0 && slices.ContainsFunc(g.chosen, isOnlyOfSteps):
		return errs.Errorf("only the steps of a preview have risks, and the text has no preview").Hint("give --fail-on any, or some topics")
	}
	return hole
}

func isOnlyOfSteps(kind string) bool {
	return kind == anyRisk || kind != string(query.RiskReverts) && slices.Contains(query.Risks(), query.Risk(kind))
}
