package cli

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stackhist/hist/cmd/internal/render"
	"github.com/stackhist/hist/internal/ingest"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query"
)

type explainOptions struct {
	ingest       ingest.Options
	gate         failOn
	offline, all bool
}

func (a *app) explainCommand() *cobra.Command {
	var o explainOptions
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
	o.gate.flags(cmd, explainKinds, "exit 2 on open causes of these `kinds`: any, or topics such as drift,replacement")
	cmd.Flags().BoolVar(&o.offline, "offline", false, "answer from the index as it is")
	cmd.Flags().BoolVar(&o.all, "all", false, "show every explanation whole")
	excludeOffline(cmd)
	return cmd
}

func (a *app) explain(ctx context.Context, path string, o explainOptions) error {
	// The text comes first: the run that prints it may still be writing its version.
	message, err := a.readMessage(ctx, path, "explain")
	if err != nil {
		return err
	}
	c, stack, err := a.stackOfMessage(ctx, message, o)
	if err != nil && message.Empty() && a.stack == "" && ctx.Err() == nil {
		nothing := query.NothingExplained()
		err := show(a, render.About{}, nothing, func(p *render.Printer) {
			subject{}.prepare(p, query.Filter{All: o.all})
			p.Explained(nothing)
		})
		return cmp.Or(a.enforceExplained(&o.gate, nothing), err)
	}
	if err != nil {
		return err
	}
	return a.readStack(ctx, c, stack, withNeighbours, func(s subject) error {
		explained, err := s.Explain(message)
		if err != nil {
			return err
		}
		err = show(a, s.about(), explained, func(p *render.Printer) {
			s.prepare(p, query.Filter{All: o.all})
			p.Title(s.Stack())
			p.Explained(explained)
		})
		a.failClosed(o.gate.isSet(), s.Stack().String(), s.NewestMissing())
		return cmp.Or(a.enforceExplained(&o.gate, explained), err)
	})
}

// verdictsOfTopics lets explain's gate take the words of review's.
var verdictsOfTopics = map[query.Topic]query.Verdict{
	query.AboutReplacement: query.VerdictDestructive, query.AboutDeletion: query.VerdictDestructive,
	query.AboutOldCopies: query.VerdictDestructive, query.AboutDrift: query.VerdictReverts,
}

var explainKinds = []string{
	"broken", "refusal", "old-copies", "pending", "failure", "replacement", "deletion", "drift", "creation", "flap", "change", "noise",
	"destructive", "reverts",
}

// enforceExplained fails on the causes that the gate names, and on a text that it cannot vouch for.
func (a *app) enforceExplained(g *failOn, x *query.Explained) error {
	failing := lists.Where(x.Explanations, func(e *query.Explanation) bool {
		return e.Open && g.stops(e.Severity, e.Severity != query.Info, string(e.Topic), string(verdictsOfTopics[e.Topic]))
	})
	switch {
	case len(failing) > 0:
		a.foundOpen = true
		a.say("the text fails on " + words.Count(len(failing), "cause") + ":\n" +
			strings.Join(lists.Map(failing, func(e *query.Explanation) string { return words.FirstLine(e.Summary) }), "\n"))
	case g.isSet() && !x.Complete:
		return errors.New("--fail-on cannot pass a text that the history does not account for\n" + strings.Join(x.Unmatched, "\n"))
	}
	return nil
}
