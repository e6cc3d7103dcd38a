package cli

import (
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/stackhist/hist/cmd/internal/render"
	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/team"
	"github.com/stackhist/hist/query"
)

func (a *app) reviewCommand() *cobra.Command {
	var o judgeOptions
	cmd := &cobra.Command{
		Use:   "review [file... | -- pulumi preview [args]]",
		Short: "Ingest, then judge each step of a preview against the history",
		Long: `Judge each step of a preview against the history. A step has a verdict:
destructive, reverts, change, unknown or noise. It may also have risks:
data-loss, unintended, reverts, stale, opens-access or unverified.

Given a pulumi preview command, hist runs it and judges the engine's events,
which hold more than Pulumi prints. Pulumi's own output goes to stderr. With no
argument on a terminal, the command is pulumi preview --refresh.

Each file may be about another stack. A table has no values to judge, so
preview with --diff.

Input that is no whole preview exits with 1.`,
		Example: `  hist review -- pulumi preview --refresh --stack prod
  pulumi preview --refresh --diff 2>&1 | hist review
  hist review previews/*.txt --format markdown --fail-on risk`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := o.gate.check(cmd); err != nil {
				return err
			}
			previews, err := a.gatherPreviews(cmd.Context(), args, cmd.ArgsLenAtDash())
			if err != nil {
				return err
			}
			return a.review(cmd.Context(), previews, o)
		},
	}
	a.queryFlags(cmd)
	ingestFlags(cmd, &o.ingest)
	o.gate.flags(cmd, stepKinds(), "exit 2 on steps of these `kinds`: risk, a risk's name, a verdict, or any for all but noise")
	cmd.Flags().BoolVar(&o.offline, "offline", false, "answer from the index as it is")
	cmd.Flags().BoolVar(&o.all, "all", false, "list every step")
	excludeOffline(cmd)
	return cmd
}

// preview is one run of a file, on its way to a review.
type preview struct {
	render.Preview
	message *query.Message
	stack   index.Stack
}

func (a *app) review(ctx context.Context, previews []*preview, o judgeOptions) error {
	indexed := sync.OnceValues(func() (*catalog, error) { return a.catalog(ctx) })
	// All are ingested before any is judged, since one may read another's outputs.
	for _, p := range previews {
		if p.message != nil {
			p.note(a.findStack(ctx, p, o, indexed))
		}
	}
	err := a.judgeWithNeighbours(ctx, o, func(c *catalog) ([]*query.Review, error) {
		for _, p := range previews {
			if p.stack.ID != "" {
				p.note(a.readStack(ctx, c, p.stack, withNeighbours, p.judge))
			}
		}
		return judged(lists.Map(previews, func(p *preview) *render.Preview { return &p.Preview })), ctx.Err()
	})
	if err != nil {
		return err
	}
	a.addDecisions(&o.gate, previews)
	reviews := render.NewReviews(lists.Map(previews, func(p *preview) *render.Preview { return &p.Preview }))
	var about render.About
	if len(previews) == 1 && previews[0].Review != nil {
		about = render.AboutStack(previews[0].stack)
	}
	err = show(a, about, reviews, func(p *render.Printer) {
		p.All = o.all
		p.Reviews(reviews)
	})
	// A reader that stops early, as head does, must not open the gate.
	if err != nil && !isClosedPipe(err) {
		return err
	}
	return a.enforceReviews(&o.gate, reviews)
}

func (a *app) readPreviews(ctx context.Context, paths []string) []*preview {
	if len(paths) == 0 {
		paths = []string{"-"}
	}
	var previews []*preview
	for _, path := range lists.Distinct(paths) {
		message, err := a.readMessage(ctx, path, "review")
		if path == "-" {
			path = "stdin"
		}
		if err != nil {
			previews = append(previews, &preview{Preview: render.Preview{File: path, Error: errs.Text(err)}})
			continue
		}
		for _, run := range message.Runs() {
			p := &preview{Preview: render.Preview{File: path}}
			if p.note(run.WholePreview()); run.HasPreview() {
				p.message = run
			}
			previews = append(previews, p)
		}
	}
	return previews
}

// note keeps the first thing that went wrong.
func (p *preview) note(err error) {
	if err != nil && p.Error == "" {
		p.Error = errs.Text(err)
	}
}

// findStack never falls back on the index, as explain does: a stale history would pass a revert as a change.
func (a *app) findStack(ctx context.Context, p *preview, o judgeOptions, indexed func() (*catalog, error)) error {
	if !o.offline {
		stack, err := a.ingestFor(ctx, p.message, o.ingest)
		p.stack = stack
		return err
	}
	c, err := indexed()
	if err != nil {
		return err
	}
	p.stack, err = a.indexedFor(c, p.message)
	return err
}

func (p *preview) judge(s subject) (err error) {
	if p.Review, err = s.Review(p.message); err == nil {
		p.Stack, p.NewestMissing = s.Stack().String(), s.NewestMissing()
	}
	return err
}

// addDecisions tells how to accept each step that fails, and, once for all previews, which entries have lapsed.
func (a *app) addDecisions(g *failOn, previews []*preview) {
	previews = lists.Where(previews, func(p *preview) bool { return p.Review != nil })
	survey := team.Survey{Steps: true}
	for _, p := range previews {
		for _, s := range lists.Where(p.Review.Steps, g.stopsAtStep) {
			p.ToAccept = append(p.ToAccept, render.Field{Label: s.Resource, Command: a.acceptCommandFor(s.ID, s.Stack)})
		}
		survey.Stacks = append(survey.Stacks, p.Stack)
		if p.Error == "" && len(p.Review.Holes) == 0 {
			survey.Whole = lists.Distinct(append(survey.Whole, p.Stack))
		}
	}
	if len(previews) > 0 {
		previews[0].Review.Notes = append(previews[0].Review.Notes, a.lapsed(survey)...)
	}
}

func judged(previews []*render.Preview) (reviews []*query.Review) {
	for _, p := range previews {
		if p.Review != nil {
			reviews = append(reviews, p.Review)
		}
	}
	return reviews
}

func (a *app) enforceReviews(g *failOn, reviews *render.Reviews) error {
	hole := a.enforceSteps(g, judged(reviews.Previews))
	var flaws []string
	for _, p := range reviews.Previews {
		a.failClosed(g.isSet(), p.Stack, p.NewestMissing)
		if p.Error != "" {
			flaws = append(flaws, p.File+": "+p.Error)
		}
	}
	if len(flaws) > 0 {
		return errors.New(strings.Join(flaws, "\n"))
	}
	return hole
}
