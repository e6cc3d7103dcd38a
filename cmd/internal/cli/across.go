package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/stackhist/hist/cmd/internal/render"
	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/redact"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/internal/work"
	"github.com/stackhist/hist/query"
)

// fleetQuestion is a question to every stack. text is the command's argument, if it has one.
type fleetQuestion struct {
	text   string
	filter query.Filter
}

// alsoAcross gives a command --all-stacks, under which across runs in its place.
func (a *app) alsoAcross(across func(context.Context, fleetQuestion) error, cmd *cobra.Command) *cobra.Command {
	allStacks := cmd.Flags().Bool("all-stacks", false, "every stack of the index or, with --backend, of that backend")
	ofOne := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !*allStacks {
			return ofOne(cmd, args)
		}
		if a.stack != "" {
			return errAllAndOne
		}
		flag := func(name string) string { return cmd.Flag(name).Value.String() }
		f := query.Filter{Since: flag("since"), Until: flag("until"), Type: flag("type"), Provider: flag("provider"), All: flag("all") == "true", Loose: true}
		return across(cmd.Context(), fleetQuestion{argument(args, 0), f})
	}
	return cmd
}

// reply is one stack's answer, or why it has none.
type reply[T any] struct {
	stack  index.Stack
	answer T
	err    error
	// behind is set if the index lacks the stack's newest state.
	behind bool
}

// isBeside reports whether an error only says that nothing in a stack fits the filter.
func isBeside(err error) bool {
	_, noMatch := errors.AsType[*query.NoMatchError](err)
	return noMatch
}

// askEach asks stacks side by side, and goes on past one that fails.
func askEach[T any](ctx context.Context, a *app, c *catalog, stacks []index.Stack, alone bool, ask func(subject) (T, error)) ([]reply[T], error) {
	if _, err := a.team(); err != nil { // it is no one stack's fault
		return nil, err
	}
	replies := make([]reply[T], len(stacks))
	group, _ := work.NewGroup(ctx, runtime.GOMAXPROCS(0))
	for i, stack := range stacks {
		group.Go(func() error {
			r := &replies[i]
			r.stack, r.err = stack, a.readStack(ctx, c, stack, alone, func(s subject) (err error) {
				r.behind = s.NewestMissing()
				r.answer, err = ask(s)
				return err
			})
			return ctx.Err()
		})
	}
	return replies, group.Wait()
}

// askAll returns the answers of the current stacks, and says which stacks those cover.
func askAll[T any](ctx context.Context, a *app, ask func(subject) (T, error)) ([]reply[T], render.Coverage, error) {
	coverage := render.Coverage{Errors: []render.StackError{}, Behind: []string{}}
	c, err := a.catalog(ctx)
	if err != nil {
		return nil, coverage, err
	}
	stacks := c.current()
	if len(stacks) == 0 {
		return nil, coverage, c.errEmpty()
	}
	coverage.Errors = append(coverage.Errors, c.unlisted()...)
	replies, err := askEach(ctx, a, c, stacks, withNeighbours, ask)
	if err != nil {
		return nil, coverage, err
	}
	for _, r := range replies {
		if r.err != nil && !isBeside(r.err) {
			coverage.Errors = append(coverage.Errors, render.StackError{Stack: r.stack.String(), Error: errs.Text(r.err)})
			continue
		}
		coverage.Answered++
		if r.behind {
			coverage.Behind = append(coverage.Behind, r.stack.String())
		}
	}
	answered := lists.Where(replies, func(r reply[T]) bool { return r.err == nil })
	if len(answered) == 0 {
		return nil, coverage, replies[0].err
	}
	return answered, coverage, nil
}

// askAllOfResources is askAll for a command whose argument would be a resource.
func askAllOfResources[T any](ctx context.Context, a *app, q fleetQuestion, ask func(*query.History, query.Filter) (T, error)) ([]reply[T], render.Coverage, error) {
	if q.text != "" {
		return nil, render.Coverage{}, errs.Errorf("%q names something in one stack, and --all-stacks asks of many", q.text).
			Hint("narrow the answer with --type or --provider")
	}
	return askAll(ctx, a, func(s subject) (T, error) { return ask(s.History, q.filter) })
}

// rowsOf makes a row of each item of each answer. It is never nil, for the JSON.
func rowsOf[T, Item, Row any](replies []reply[T], items func(T) []Item, row func(stack string, item Item) Row) []Row {
	rows := []Row{}
	for _, r := range replies {
		for _, item := range items(r.answer) {
			rows = append(rows, row(r.stack.String(), item))
		}
	}
	return rows
}

// whole is for an answer that is its own list of items.
func whole[Item any](items []Item) []Item { return items }

// showAll prints an answer about many stacks, and then fails if it lacks any.
func showAll[T any](a *app, coverage render.Coverage, f query.Filter, result T, draw func(*render.Printer)) error {
	err := show(a, render.About{}, result, func(p *render.Printer) {
		p.All, p.Filter, p.CommandOn = f.All, f.String(), a.commandOn
		p.FleetTitle(coverage)
		draw(p)
	})
	return cmp.Or(err, a.tellUnanswered(coverage))
}

// commandOn returns a hist command about a stack of the same index and backend.
func (a *app) commandOn(stack, name string, arguments ...string) string {
	o := query.Options{Selector: []string{"-s", stack}}
	if a.backend != "" {
		o.Selector = append(o.Selector, "--backend", redact.URL(a.backend))
	}
	if a.indexPath != "" {
		o.Selector = append(o.Selector, "--index", a.indexPath)
	}
	return o.Command(name, arguments...)
}

func (a *app) tellUnanswered(coverage render.Coverage) error {
	if len(coverage.Behind) > 0 {
		a.warn("the index lacks the newest state of " + words.List(coverage.Behind, 5))
	}
	for _, failure := range coverage.Errors {
		a.warn(failure.Stack + ": " + failure.Error)
	}
	if len(coverage.Errors) > 0 {
		return fmt.Errorf("the answer lacks %s", words.Count(len(coverage.Errors), "stack"))
	}
	return nil
}
