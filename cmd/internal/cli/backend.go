package cli

import (
	"context"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/ingest"
)

// connect opens the backend of --backend, or else the one that Pulumi would use here.
func (a *app) connect(ctx context.Context) (*ingest.Backend, error) {
	backend, err := ingest.Discover(ctx, ".", a.backend)
	if err != nil {
		return nil, err
	}
	backend.Warn = a.warn
	return backend, nil
}

// catchUp ingests the selected stack from a backend, and tells of warnings and damage.
func (a *app) catchUp(ctx context.Context, backend *ingest.Backend, options ingest.Options) (*ingest.Result, error) {
	dir, err := a.dir()
	if err != nil {
		return nil, err
	}
	name, _, err := backend.Choose(ctx, a.stack)
	if err != nil {
		return nil, err
	}
	result, err := backend.Ingest(ctx, dir, name, options)
	if err != nil {
		return nil, err
	}
	a.tell(result)
	return result, nil
}

// catchUpAll ingests every stack of a backend.
func (a *app) catchUpAll(ctx context.Context, backend *ingest.Backend, options ingest.Options) ([]ingest.Outcome, error) {
	dir, err := a.dir()
	if err != nil {
		return nil, err
	}
	names, err := backend.Stacks(ctx)
	if err != nil {
		return nil, err
	}
	outcomes := backend.IngestAll(ctx, dir, names, options)
	for _, outcome := range outcomes {
		if outcome.Err == nil {
			a.tell(outcome.Result)
		}
	}
	return outcomes, ctx.Err()
}

func (a *app) tell(result *ingest.Result) {
	for _, damage := range result.Damage {
		a.foundDamage = true
		a.warn("skipped version " + damage.Version + ": " + damage.Problem)
	}
	for _, warning := range result.Warnings {
		a.warn(warning)
	}
	for _, note := range result.Notes {
		a.say(note)
	}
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
