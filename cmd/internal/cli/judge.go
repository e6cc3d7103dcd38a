package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/stackhist/hist/internal/ingest"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query"
)

// judgeOptions are those of the commands that judge what Pulumi printed.
type judgeOptions struct {
	ingest       ingest.Options
	gate         failOn
	offline, all bool
}

// surroundings are what a review looks at beyond its stack's history.
type surroundings struct {
	checkout *checkout
	shared   *query.Shared
	// neighboursUnknown says why the index may lack stacks of the backend.
	neighboursUnknown string
}

// judgeWithNeighbours calls judge. If the reviews depend on what other stacks read, it ingests those
// and calls it again.
func (a *app) judgeWithNeighbours(ctx context.Context, o judgeOptions, judge func(*catalog) ([]*query.Review, error)) error {
	once := func() ([]*query.Review, error) {
		c, err := a.catalog(ctx)
		if err != nil {
			return nil, err
		}
		a.around.checkout, a.around.shared = cmp.Or(a.around.checkout, newCheckout(ctx, a.folder)), new(query.Shared)
		return judge(c)
	}
	reviews, err := once()
	// Most tables hide the outputs, and only a gate is worth reading a whole backend for that.
	needsThem := func(r *query.Review) bool { return r.NeedsNeighbours || r.OutputsHidden && o.gate.isSet() }
	if err != nil || o.offline || !slices.ContainsFunc(reviews, needsThem) {
		return err
	}
	if err := a.ingestNeighbours(ctx, o.ingest); err != nil {
		a.around.neighboursUnknown = words.FirstLine(err.Error())
	}
	_, err = once()
	return cmp.Or(ctx.Err(), err)
}

// ingestNeighbours brings every stack of the backend up to date. It decrypts none, since
// their keys may be other than this stack's.
func (a *app) ingestNeighbours(ctx context.Context, options ingest.Options) error {
	backend, err := a.connect(ctx)
	if err != nil {
		return err
	}
	defer backend.Close()
	dir, err := a.dir()
	if err != nil {
		return err
	}
	stacks, err := backend.Stacks(ctx)
	if err != nil {
		return err
	}
	defer a.endProgress()
	for _, outcome := range backend.IngestAll(ctx, dir, stacks, ingest.Options{Last: options.Last, Progress: a.progress("stacks")}) {
		if outcome.Err != nil {
			return fmt.Errorf("%s could not be read: %w", outcome.Name, outcome.Err)
		}
	}
	return nil
}
