package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/ingest"
	"github.com/stackhist/hist/internal/input"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/internal/work"
	"github.com/stackhist/hist/query"
)

func (a *app) readMessage(ctx context.Context, path, command string) (*query.Message, error) {
	if path == "" || path == "-" {
		message, err := a.readStdin(ctx, command)
		if err != nil {
			return nil, fmt.Errorf("cannot read stdin: %w", err)
		}
		return message, nil
	}
	file, err := os.Open(path)
	var message *query.Message
	if err == nil {
		defer file.Close()
		message, err = query.ReadMessage(file)
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, errs.Errorf("cannot read %s: %w", words.Shorten(words.FirstLine(path), 200), cause.Err).
			Hint("give a file with Pulumi's output, or pipe that in: pulumi preview 2>&1 | hist %s", command)
	} else if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, err)
	}
	return message, nil
}

func (a *app) readStdin(ctx context.Context, command string) (*query.Message, error) {
	if _, isTerminal := terminal(a.stdin); !isTerminal {
		a.readingPipe.Lock()
		defer a.readingPipe.Unlock()
		defer drain(a.stdin)
		return query.ReadMessage(a.stdin)
	}
	a.say("paste Pulumi's error, log or preview, then press Ctrl-D (on Windows Ctrl-Z and Enter)\n" +
		"or pipe it in: pulumi preview 2>&1 | hist " + command)
	return work.UnlessCancelled(ctx, func() (*query.Message, error) { return query.ReadMessage(a.stdin) })
}

// drain reads a pipe to its end even after an error or Ctrl-C: closing it could kill Pulumi in
// mid-update. What goes on for longer than any run of Pulumi does is given up.
func drain(r io.Reader) {
	const longestRun = 2 << 30
	if _, isFile := input.FileSize(r); !isFile {
		_, _ = io.CopyN(io.Discard, r, longestRun) // nothing of it is needed
	}
}

// stackOfMessage returns the stack that a text is to be explained by, freshly ingested if that can be done.
func (a *app) stackOfMessage(ctx context.Context, m *query.Message, o judgeOptions) (index.Stack, error) {
	var stack index.Stack
	var failure error
	if !o.offline {
		stack, failure = a.ingestFor(ctx, m, o.ingest)
	}
	c, err := a.catalog(ctx)
	if err != nil || !o.offline && failure == nil {
		return stack, err
	}
	if ctx.Err() != nil {
		return stack, ctx.Err()
	}
	stack, err = a.indexedFor(c, m)
	switch {
	case failure == nil, err == nil && m.Empty():
	case err != nil || o.gate.isSet() || a.stack == "" && m.NamesStack() && !m.IsAbout(stack.Name):
		err = failure
	default:
		a.warn("answering from the index, which may lack the latest runs: " + failure.Error())
	}
	return stack, err
}

// ingestFor ingests the stack of -s, else the one that the text names, else Pulumi's selection.
func (a *app) ingestFor(ctx context.Context, m *query.Message, options ingest.Options) (index.Stack, error) {
	backend, err := a.connect(ctx)
	if err != nil {
		return index.Stack{}, err
	}
	defer backend.Close()
	name, _, err := backend.Choose(ctx, a.stack)
	if a.stack == "" && m.NamesStack() && (err != nil || !m.IsAbout(name)) {
		named, missing := findNamed(ctx, backend, m)
		// The selected stack may have had the text's name before it was renamed.
		if c, _ := a.catalog(ctx); missing == nil || err != nil || c != nil && len(c.about(m)) > 0 {
			name, err = named, missing
		}
	}
	if err != nil {
		return index.Stack{}, err
	}
	result, err := a.catchUpOn(ctx, backend, name, options)
	if err != nil {
		return index.Stack{}, err
	}
	return result.Stack, nil
}

// findNamed returns the backend's stack that a text is about.
func findNamed(ctx context.Context, backend *ingest.Backend, m *query.Message) (ingest.StackName, error) {
	if names := m.Stacks(); len(names) > 0 {
		name, _, err := backend.Choose(ctx, names[0])
		if err != nil {
			err = errs.Errorf("%w", err).Hint("the stack's name is from the text; -s and --backend select another")
		}
		return name, err
	}
	names, err := backend.Stacks(ctx)
	if err != nil {
		return ingest.StackName{}, err
	}
	names = lists.Where(names, m.IsAbout)
	if len(names) != 1 {
		return ingest.StackName{}, errs.Errorf("the text does not tell which stack of %s it is about", backend.Location()).
			Hint("name it with -s")
	}
	return names[0], nil
}

// about returns the indexed stacks that a text may be about.
func (c *catalog) about(m *query.Message) []index.Stack {
	return lists.Where(c.current(), func(s index.Stack) bool { return m.IsAbout(s.Name) })
}

// indexedFor is ingestFor among the stacks of the index.
func (a *app) indexedFor(c *catalog, m *query.Message) (index.Stack, error) {
	named := c.about(m)
	if a.stack != "" || len(named) == 0 {
		return c.find(a.stack)
	}
	narrowed := *c
	narrowed.stacks = named
	if here := c.here(); len(named) > 1 && here.Stack != "" {
		narrowed.stacks = lists.Prefer(named, func(s index.Stack) bool { return s.Name.Project == here.Project && s.Matches(here.Stack) })
	}
	if names := m.Stacks(); len(names) > 0 {
		narrowed.stacks = lists.Prefer(narrowed.stacks, func(s index.Stack) bool { return s.Matches(names[0]) })
	}
	return narrowed.find(narrowed.stacks[0].Name.Stack)
}
