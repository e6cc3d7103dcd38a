package cli

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/stackhist/hist/cmd/internal/render"
	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/ingest"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/redact"
	"github.com/stackhist/hist/internal/suggest"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query"
)

// stackFlags adds the flags that say which stack is meant.
func (a *app) stackFlags(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&a.stack, "stack", "s", "", "`stack`, project/stack or org/project/stack (default: Pulumi's selection)")
	cmd.Flags().StringVar(&a.backend, "backend", "", "backend `URL`, as for pulumi login (default: Pulumi's)")
	completeFlag(cmd, "stack", a.completeStacks)
}

var errAllAndOne = errs.Errorf("--all-stacks and a stack's name ask for different things").Hint("give one of them")

// catalog is the index folder and the stacks in it.
type catalog struct {
	index.Dir
	stacks []index.Stack
	// location is that of --backend, or empty.
	location string
	// flags are those that a suggested command needs to find the same index.
	flags []string
	// here returns what Pulumi has selected in the working folder.
	here func() ingest.Selection
}

func (a *app) catalog(ctx context.Context) (*catalog, error) {
	dir, err := a.dir()
	if err != nil {
		return nil, err
	}
	c := &catalog{Dir: dir, location: a.backend, here: sync.OnceValue(func() ingest.Selection { return ingest.Here(a.projectFolder()) })}
	if a.indexPath != "" && !a.forOthers {
		c.flags = []string{"--index", a.indexPath}
	}
	if c.stacks, err = dir.Stacks(ctx); err != nil {
		return nil, err
	}
	if a.backend != "" && !slices.ContainsFunc(c.stacks, func(s index.Stack) bool { return s.Backend == a.backend }) {
		c.location, err = ingest.Location(a.backend)
	}
	return c, err
}

// inBackend returns the stacks of --backend, or all.
func (c *catalog) inBackend() []index.Stack {
	return lists.Where(c.stacks, func(s index.Stack) bool { return c.location == "" || s.Backend == c.location })
}

// current is inBackend without the stacks that a namesake has superseded.
func (c *catalog) current() []index.Stack {
	return lists.Where(c.inBackend(), func(s index.Stack) bool { return !s.Superseded })
}

// unlisted has an error for each file of the index whose stack cannot be told. Any answer about all
// stacks lacks those, whatever backend they are of.
func (c *catalog) unlisted() []render.StackError {
	return lists.Map(index.Unlisted(c.Dir, c.stacks), func(file index.Stack) render.StackError {
		return render.StackError{Stack: file.String(), Error: "this file of the index cannot be read: see hist check"}
	})
}

func (c *catalog) errEmpty() error {
	if n := len(c.unlisted()); n > 0 {
		return errs.Errorf("the index in %s has no readable %s, and %s that cannot be read", c.Path, words.Join(" of ", "stack", c.location), words.Count(n, "file")).
			Hint("see hist check")
	}
	return errs.Errorf("the index in %s has no %s yet", c.Path, words.Join(" of ", "stack", c.location)).
		Hint("run hist ingest in a Pulumi project, or hist ingest STACK --backend URL")
}

// mostStacksOffered is how many choices an error lists, so that it stays on one screen.
const mostStacksOffered = 15

// find returns the indexed stack that text names. For an empty text that is the one which Pulumi
// has selected here, else the one last ingested.
func (c *catalog) find(text string) (index.Stack, error) {
	candidates := c.inBackend()
	if len(candidates) == 0 {
		return index.Stack{}, c.errEmpty()
	}
	fits := lists.Where(candidates, func(s index.Stack) bool { return s.Matches(text) || text == "" && !s.Superseded })
	if len(fits) > 1 {
		here := c.here()
		fits = lists.Prefer(fits, func(s index.Stack) bool { return here.Project != "" && s.Name.Project == here.Project })
		if text == "" {
			fits = lists.Prefer(fits, func(s index.Stack) bool { return s.Matches(here.Stack) })
		}
		// Pulumi's backend counts for a stack that was named, and not against the last ingest.
		if text != "" || here.Project != "" {
			fits = lists.Prefer(fits, func(s index.Stack) bool { return s.Backend == here.Backend })
		}
	}
	switch {
	case len(fits) == 0:
		return index.Stack{}, errs.Errorf("no stack %q is indexed", text).
			Hint("%s\nto add it: %s", suggest.Hint(text, lists.Map(candidates, index.Stack.String)), words.Command("hist", "ingest", text))
	case len(fits) == 1 || text == "":
		return slices.MaxFunc(fits, func(a, b index.Stack) int { return a.IngestedAt.Compare(b.IngestedAt) }), nil
	}
	var lines []string
	for _, s := range lists.Head(fits, mostStacksOffered) {
		lines = append(lines, words.Command(c.name(s)...))
	}
	return index.Stack{}, errs.Errorf("%q fits %d stacks; name one of them:", text, len(fits)).Hint("%s", strings.Join(lines, "\n"))
}

// lacks reports whether the index has no stack that text names or, for an empty text, not the one that
// Pulumi has selected here. While a file of the index cannot be read, that cannot be told.
func (c *catalog) lacks(text string) bool {
	isMeant := func(s index.Stack) bool {
		if text != "" {
			return s.Matches(text)
		}
		here := c.here()
		isOfProject := here.Project == "" || s.Legacy || s.Name.Project == here.Project
		return here.Stack == "" || s.Matches(here.Stack) && isOfProject
	}
	return !slices.ContainsFunc(c.inBackend(), isMeant) && len(c.unlisted()) == 0
}

// name returns the flags that name just this stack.
func (c *catalog) name(stack index.Stack) []string {
	flags := []string{"-s", stack.String()}
	if lists.Count(c.stacks, func(s index.Stack) bool { return s.Matches(stack.String()) }) > 1 {
		flags = append(flags, "--backend", stack.Backend)
	}
	return flags
}

// selector returns the flags that a suggested command needs to be about this stack.
func (c *catalog) selector(stack index.Stack) []string {
	if len(c.stacks) == 1 && !c.lacks("") {
		return c.flags
	}
	return append(c.name(stack), c.flags...)
}

// wording returns the options that make suggested commands be about this stack. Those that read a
// backend go by Pulumi's selection, not by the index, so they may need more flags.
func (a *app) wording(c *catalog, stack index.Stack) query.Options {
	o := query.Options{Reveal: a.reveal, Comment: a.format == markdownFormat, Selector: c.selector(stack), FromFiles: stack.NoBackend}
	if a.forOthers {
		o.Selector = c.name(stack)
	}
	if a.forOthers || a.stack != "" || len(c.stacks) > 1 || c.here().Stack != "" && !stack.Matches(c.here().Stack) {
		o.BackendSelector = []string{"-s", stack.Name.String()}
	}
	if stack.Backend != c.here().Backend && !o.FromFiles {
		// As it was typed, since its parameters may say how to connect.
		o.OtherBackend = stack.Backend
		if c.location == stack.Backend {
			o.OtherBackend = redact.URL(a.backend)
		}
		o.BackendSelector = append(o.BackendSelector, "--backend", o.OtherBackend)
	}
	o.BackendSelector = append(o.BackendSelector, c.flags...)
	return o
}
