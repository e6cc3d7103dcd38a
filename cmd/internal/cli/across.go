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
		f := query.Filter{Since: flag("since"), Until: flag("until"), Type: flag("type"), Provider: flag("provider"), All: flag("all") == "true"}
		return across(cmd.Context(), fleetQuestion{argument(args, 0), f})
	}
	return cmd
}

// ofResources returns the filter of a command whose argument would be a resource.
func (q fleetQuestion) ofResources() (query.Filter, error) {
	if q.text != "" {
		return q.filter, errs.Errorf("%q names something in one stack, and --all-stacks asks of many", q.text).
			Hint("narrow the answer with --type or --provider")
	}
	return q.filter, nil
}

// reply is one stack's answer.
type reply[T any] struct {
	stack  string
	answer T
}

// askAll asks every current stack, side by side. It leaves out those in which nothing fits the
// filter, and goes on past one that fails.
func askAll[T any](ctx context.Context, a *app, ask func(subject) (T, error)) ([]reply[T], render.Coverage, error) {
	var coverage render.Coverage
	c, err := a.catalog(ctx)
	if err != nil {
		return nil, coverage, err
	}
	stacks := c.current()
	if len(stacks) == 0 {
		return nil, coverage, c.errEmpty()
	}
	answers, failures, behind := make([]T, len(stacks)), make([]error, len(stacks)), make([]bool, len(stacks))
	group, _ := work.NewGroup(ctx, runtime.GOMAXPROCS(0))
	for i, stack := range stacks {
		group.Go(func() error {
			failures[i] = a.readStack(ctx, c, stack, withNeighbours, func(s subject) (err error) {
				behind[i] = s.NewestMissing()
				answers[i], err = ask(s)
				return err
			})
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, coverage, err
	}
	var replies []reply[T]
	coverage = render.Coverage{Errors: []render.StackError{}, Behind: []string{}}
	for i, stack := range stacks {
		if _, noMatch := errors.AsType[*query.NoMatchError](failures[i]); failures[i] != nil && !noMatch {
			coverage.Errors = append(coverage.Errors, render.StackError{Stack: stack.String(), Error: failures[i].Error()})
			continue
		} else if !noMatch {
			replies = append(replies, reply[T]{stack.String(), answers[i]})
		}
		coverage.Answered++
		if behind[i] {
			coverage.Behind = append(coverage.Behind, stack.String())
		}
	}
	if len(replies) == 0 {
		return nil, coverage, failures[0]
	}
	return replies, coverage, nil
}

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
