package cli

import (
	"context"
	"errors"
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

// queryFlags adds the flags of a command that answers from the index.
func (a *app) queryFlags(cmd *cobra.Command) {
	a.stackFlags(cmd)
	a.outputFlags(cmd)
}

// versionFlags adds --since and --until.
func (a *app) versionFlags(cmd *cobra.Command, f *query.Filter) {
	cmd.Flags().StringVar(&f.Since, "since", "", "from this `version`, commit, date or age on, such as 12, 2025-03-31 or 7d")
	cmd.Flags().StringVar(&f.Until, "until", "", "up to this `version`, commit, date or age")
	completeFlag(cmd, "since", a.completeVersions)
	completeFlag(cmd, "until", a.completeVersions)
}

// resourceFlags adds --type and --provider.
func (a *app) resourceFlags(cmd *cobra.Command, f *query.Filter) {
	cmd.Flags().StringVar(&f.Type, "type", "", "only resources whose type holds this `text`")
	cmd.Flags().StringVar(&f.Provider, "provider", "", "only resources of the provider with this `name`, id or package")
}

// filterFlags adds every flag of a filter. all says what --all adds.
func (a *app) filterFlags(cmd *cobra.Command, f *query.Filter, all string) {
	a.versionFlags(cmd, f)
	a.resourceFlags(cmd, f)
	cmd.Flags().BoolVar(&f.All, "all", false, all)
}

// subject is an open history, and what is needed to word an answer about it.
type subject struct {
	*query.History
	catalog *catalog
	options query.Options
}

// read opens the history of the stack that the flags select.
func (a *app) read(ctx context.Context, ask func(subject) error) error {
	c, stack, err := a.indexed(ctx)
	if err != nil {
		return err
	}
	err = a.readStack(ctx, c, stack, withNeighbours, ask)
	if unknown, is := errors.AsType[*query.UnknownError](err); is {
		return errs.Errorf("%w", err).Hint("%s", a.elsewhere(ctx, c, stack, unknown.Text))
	}
	return err
}

// elsewhere says which other stacks of the index have a resource or a finding, or returns "".
func (a *app) elsewhere(ctx context.Context, c *catalog, asked index.Stack, text string) string {
	others := lists.Where(c.current(), func(s index.Stack) bool { return s.Path != asked.Path })
	replies, _ := askEach(ctx, a, c, others, isolated, func(s subject) (bool, error) { return s.Knows(text), nil }) // it fails only if interrupted
	having := lists.Where(replies, func(r reply[bool]) bool { return r.answer })
	if len(having) == 0 {
		return ""
	}
	names := lists.Map(having, func(r reply[bool]) string { return r.stack.String() })
	return words.List(names, mostStacksOffered) + words.Choose(len(names), " has", " have") + " it: add " + words.Command(c.name(having[0].stack)...)
}

// Whether a history may look into the other stacks of the index.
const withNeighbours, isolated = false, true

func (a *app) readStack(ctx context.Context, c *catalog, stack index.Stack, alone bool, ask func(subject) error) error {
	file, err := a.team()
	if err != nil {
		return err
	}
	options := a.wording(c, stack)
	options.Isolated, options.Indexed, options.Team = alone, c.stacks, file
	if a.around.checkout != nil {
		options.Checkout, options.Shared, options.NeighboursUnknown = a.around.checkout, a.around.shared, a.around.neighboursUnknown
	}
	return query.Read(ctx, c.Dir, stack, options, func(h *query.History) error { return ask(subject{h, c, options}) })
}

// lapsed returns a sentence for each entry of the team's file that has expired, or no longer matches.
func (a *app) lapsed(s team.Survey) []string {
	file, err := a.team()
	if err != nil { // every question has failed on it
		return nil
	}
	return file.Lapsed(time.Now(), s)
}

// prepare readies a printer for an answer about the subject.
func (s subject) prepare(p *render.Printer, f query.Filter) {
	p.All, p.Filter, p.Command, p.Behind = f.All, f.String(), s.options.Command, s.NewestMissing()
}

func (s subject) about() render.About {
	about := render.AboutStack(s.Stack())
	about.Incomplete = s.NewestMissing()
	return about
}

// answer asks one question of the selected stack, and prints the result under the stack's title.
func answer[T any](a *app, cmd *cobra.Command, f query.Filter, ask func(subject) (T, error), draw func(*render.Printer, T)) error {
	return a.read(cmd.Context(), func(s subject) error {
		result, err := ask(s)
		if err != nil {
			return err
		}
		for _, gap := range s.Gaps() {
			a.warn(gap)
		}
		return show(a, s.about(), result, func(p *render.Printer) {
			s.prepare(p, f)
			p.Title(s.Stack())
			draw(p, result)
		})
	})
}
