package ingest

import (
	"context"
	"errors"
	"strings"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/ingest/cloud"
	"github.com/stackhist/hist/internal/ingest/diy"
	"github.com/stackhist/hist/internal/ingest/files"
	"github.com/stackhist/hist/internal/ingest/source"
	"github.com/stackhist/hist/internal/ingest/sst"
	"github.com/stackhist/hist/internal/ingest/store"
	"github.com/stackhist/hist/internal/ingest/workspace"
	"github.com/stackhist/hist/internal/work"
)

// This is the one file that knows which sources there are.

// layouts are the ways in which histories can lie in a folder, a bucket or a database. The first
// that does not return a *source.NotHereError reads the store, and closes it in the end.
var layouts = []func(context.Context, store.Store) (source.Source, error){
	diy.Open,
	sst.Open,
}

// Open connects to a backend, given as in `pulumi login`. It uses the credentials that Pulumi would.
func Open(ctx context.Context, url string) (*Backend, error) {
	if strings.TrimSpace(url) == "" {
		return nil, errs.Errorf("the backend's URL is empty").
			Hint("give one as for `pulumi login`, such as %s", workspace.Default.Value)
	}
	if store.IsFolder(url) {
		return openWith(ctx, url, nil)
	}
	helper, err := workspace.AskHelper(ctx, url)
	if err != nil {
		return nil, err
	}
	return openWith(ctx, url, helper)
}

func openWith(ctx context.Context, url string, helper *workspace.Helper) (*Backend, error) {
	b := &Backend{url: url}
	var err error
	if cloud.Handles(url) {
		b.source, err = cloud.Connect(ctx, url, helper, b.warn)
	} else {
		b.source, err = openStore(ctx, url)
	}
	if err != nil {
		return nil, err
	}
	return b, nil
}

// OpenFiles reads files and folders of exports or checkpoints; "-" is standard input. They are
// grouped by the project and stack in their URNs, unless oneStack names the stack of them all.
func OpenFiles(ctx context.Context, paths []string, oneStack string) (*Backend, error) {
	src, err := work.UnlessCancelled(ctx, func() (source.Source, error) { return files.Open(paths, oneStack) })
	if err != nil {
		return nil, err
	}
	return &Backend{source: src}, nil
}

// Location returns a backend's URL as the index spells it, without contacting the backend.
func Location(url string) (string, error) {
	if cloud.Handles(url) {
		return cloud.Location(url)
	}
	return store.Location(url)
}

func openStore(ctx context.Context, url string) (source.Source, error) {
	opened, err := store.Open(ctx, url)
	if err != nil {
		return nil, err
	}
	src, err := findLayout(ctx, opened)
	if err != nil {
		_ = opened.Close() // nothing was written
	}
	return src, err
}

func findLayout(ctx context.Context, opened store.Store) (source.Source, error) {
	var sought []string
	for _, open := range layouts {
		src, err := open(ctx, opened)
		notHere, isOther := errors.AsType[*source.NotHereError](err)
		if !isOther {
			return src, err
		}
		sought = append(sought, notHere.Sought)
	}
	hint := "give the URL that `pulumi whoami --verbose` shows; for exported state files, use --from"
	root, _, _ := strings.Cut(opened.Location(), "?")
	if above, _, inside := strings.Cut(root+"/", "/.pulumi/"); inside {
		hint = "give the folder that holds .pulumi: " + above
	}
	return nil, errs.Errorf("%s is not a Pulumi backend: looked for %s", opened.Location(), strings.Join(sought, ", and for ")).
		Hint("%s", hint)
}
