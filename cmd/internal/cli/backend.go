package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/ingest"
	"github.com/stackhist/hist/internal/words"
)

func (a *app) projectFolder() string { return cmp.Or(a.folder, ".") }

// connect opens the backend of --backend, or else the one that Pulumi would use here.
func (a *app) connect(ctx context.Context) (*ingest.Backend, error) {
	backend, err := ingest.Discover(ctx, a.projectFolder(), a.backend)
	if err != nil {
		return nil, err
	}
	backend.Warn = a.warn
	return backend, nil
}

// choose returns the stack that was named or else selected, and says what hist chose by itself.
func (a *app) choose(ctx context.Context, backend *ingest.Backend) (ingest.StackName, error) {
	name, from, err := backend.Choose(ctx, a.stack)
	if err != nil {
		return name, err
	}
	if a.stack == "" || backend.From != "" {
		a.say("reading " + withOrigin(name.String(), from) + " in " + withOrigin(backend.Location(), backend.From))
	}
	return name, nil
}

func withOrigin(choice, from string) string {
	if from == "" {
		return choice
	}
	return choice + " (from " + from + ")"
}

// catchUp ingests the selected stack from a backend, and tells of warnings and damage.
func (a *app) catchUp(ctx context.Context, backend *ingest.Backend, options ingest.Options) (*ingest.Result, error) {
	name, err := a.choose(ctx, backend)
	if err != nil {
		return nil, err
	}
	return a.catchUpOn(ctx, backend, name, options)
}

func (a *app) catchUpOn(ctx context.Context, backend *ingest.Backend, name ingest.StackName, options ingest.Options) (*ingest.Result, error) {
	dir, err := a.dir()
	if err != nil {
		return nil, err
	}
	options.Progress = a.progress("versions")
	result, err := backend.Ingest(ctx, dir, name, options)
	a.endProgress()
	a.tell("", result)
	a.tellForeign([]ingest.Outcome{{Result: result}})
	return result, err
}

// catchUpAll ingests every stack of a backend. It leaves telling of those that failed to its caller.
func (a *app) catchUpAll(ctx context.Context, backend *ingest.Backend, options ingest.Options) ([]ingest.Outcome, error) {
	dir, err := a.dir()
	if err != nil {
		return nil, err
	}
	names, err := backend.Stacks(ctx)
	switch {
	case err != nil:
		return nil, err
	case len(names) == 0:
		return nil, errs.Errorf("%s holds no stack", withOrigin(backend.Location(), backend.From)).
			Hint("check the backend with `pulumi whoami --verbose`")
	case backend.From != "":
		a.say("reading " + words.Count(len(names), "stack") + " in " + withOrigin(backend.Location(), backend.From))
	}
	options.Progress = a.progress("stacks")
	outcomes := backend.IngestAll(ctx, dir, names, options)
	a.endProgress()
	for _, outcome := range outcomes {
		a.tell(outcome.Name.String()+": ", outcome.Result)
	}
	a.tellForeign(outcomes)
	return outcomes, ctx.Err()
}

// fresh returns the selected stack: after an ingest, or as the index has it if offline is set.
func (a *app) fresh(ctx context.Context, offline bool, options ingest.Options) (*catalog, index.Stack, error) {
	if offline {
		c, err := a.catalog(ctx)
		if err != nil {
			return nil, index.Stack{}, err
		}
		stack, err := c.find(a.stack)
		return c, stack, err
	}
	c, stack, err := a.ingested(ctx, options)
	if err != nil {
		err = a.offerOffline(ctx, err)
	}
	return c, stack, err
}

// ingested returns the selected stack after an ingest.
func (a *app) ingested(ctx context.Context, options ingest.Options) (*catalog, index.Stack, error) {
	backend, err := a.connect(ctx)
	if err != nil {
		return nil, index.Stack{}, err
	}
	defer backend.Close()
	result, err := a.catchUp(ctx, backend, options)
	if err != nil {
		return nil, index.Stack{}, err
	}
	c, err := a.catalog(ctx)
	return c, result.Stack, err
}

// indexed returns the selected stack as the index has it. One that the index lacks is ingested first.
func (a *app) indexed(ctx context.Context) (*catalog, index.Stack, error) {
	c, err := a.catalog(ctx)
	if err != nil {
		return nil, index.Stack{}, err
	}
	stack, missing := c.find(a.stack)
	if !c.lacks(a.stack) {
		return c, stack, missing
	}
	fresh, ingested, err := a.ingested(ctx, ingest.Options{})
	switch {
	case err == nil, ctx.Err() != nil:
		return fresh, ingested, err
	case missing == nil:
		a.warn("the stack that Pulumi has selected here is not indexed, so this is about " + stack.String() +
			"\nit could not be ingested: " + err.Error())
		return c, stack, nil
	case len(c.inBackend()) == 0:
		return nil, stack, fmt.Errorf("the index has no stack yet, and none could be ingested: %w", err)
	}
	return nil, stack, errs.Errorf("%w", missing).Hint("it could not be ingested: %s", errs.Text(err))
}

// offerOffline adds to the error of an ingest that the index can answer without it, if it can.
func (a *app) offerOffline(ctx context.Context, cause error) error {
	c, err := a.catalog(ctx)
	if err != nil {
		return cause
	}
	stack, err := c.find(a.stack)
	if err != nil || stack.Versions == 0 {
		return cause
	}
	return errs.Errorf("%w", cause).
		Hint("--offline answers from the %s of %s that the index has", words.Count(stack.Versions, "version"), stack)
}
