package ingest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/ingest/source"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/suggest"
)

// Choose returns the stack that text names. For an empty text that is the one which Pulumi has
// selected in the folder given to [Discover], or else the only one that fits; from then says
// what selected it, as a phrase to follow "from".
func (b *Backend) Choose(ctx context.Context, text string) (name StackName, from string, err error) {
	if b.here == nil {
		name, err = b.Find(ctx, text, "")
		return name, "", err
	}
	project := b.here.Project.Value
	if selected := b.here.Stack(b.url); text == "" && selected.Value != "" {
		name, err = b.find(ctx, source.Request{Text: selected.Value, Project: project, Selected: true})
		if err == nil {
			return name, selected.From, nil
		}
		// What was selected in another backend says nothing about one that is given by name.
		if !errors.Is(err, ErrNoStack) || b.From != "" {
			return name, "", errs.Errorf("%w", err).Hint("the stack's name is from %s", selected.From)
		}
	}
	name, err = b.Find(ctx, text, project)
	return name, "", err
}

// Find returns the one stack that text names: as stack, project/stack, org/stack or
// org/project/stack, or as "" if there is only one. Of several, one in project is preferred.
func (b *Backend) Find(ctx context.Context, text, project string) (StackName, error) {
	return b.find(ctx, source.Request{Text: text, Project: project})
}

func (b *Backend) find(ctx context.Context, asked source.Request) (StackName, error) {
	if resolver, ok := b.source.(source.Resolver); ok {
		// An organisation can have thousands of stacks, so they are listed only if this fails.
		if name, err := resolver.Resolve(ctx, asked); !errors.Is(err, ErrNoStack) {
			return name, err
		}
	}
	all, err := b.Stacks(ctx)
	if errors.Is(err, fs.ErrPermission) {
		if name, failed := b.findUnlisted(ctx, asked); failed == nil {
			return name, nil
		}
		return StackName{}, errs.Errorf("%w", err).Hint("with rights to one project only, name an existing stack as PROJECT/STACK")
	}
	if err != nil {
		return StackName{}, err
	}
	switch fits := narrow(all, asked); {
	case len(fits) == 1:
		return fits[0], nil
	case len(fits) > 1:
		return StackName{}, errs.Errorf("%d stacks in %s fit: %s", len(fits), b.Location(), someOf(lists.Map(fits, StackName.String))).
			Hint("name one, or take them all with `hist ingest --all-stacks`")
	case asked.Text == "":
		return StackName{}, errs.Errorf("%s holds no stack", b.Location()).
			Hint("check the backend with `pulumi whoami --verbose`")
	}
	if name, err := b.findUnlisted(ctx, asked); !errors.Is(err, ErrNoStack) {
		return name, err
	}
	if len(all) == 0 {
		return StackName{}, errs.Errorf("%w: %q in %s, which holds none", ErrNoStack, asked.Text, b.Location()).
			Hint("check the backend with `pulumi whoami --verbose`")
	}
	return StackName{}, errs.Errorf("%w: %q in %s", ErrNoStack, asked.Text, b.Location()).
		Hint("%s", suggest.Hint(asked.Text, lists.Map(all, StackName.String)))
}

// narrow returns the stacks that the request may mean.
func narrow(all []StackName, asked source.Request) []StackName {
	parts := strings.Split(asked.Text, "/")
	fits := lists.Where(all, func(name StackName) bool { return asked.Text == "" || name.Matches(asked.Text) })
	if asked.Project != "" {
		local := lists.Where(fits, func(name StackName) bool { return name.Project == asked.Project })
		if len(local) > 0 || asked.Selected && len(parts) < 3 {
			fits = local
		}
	}
	if len(fits) == 0 { // the legacy layout does not show the project
		fits = lists.Where(all, func(name StackName) bool { return name == StackName{Stack: parts[len(parts)-1]} })
	}
	return fits
}

// findUnlisted looks a stack up by its name. That finds what a removed one has left, and needs no
// right to list the others.
func (b *Backend) findUnlisted(ctx context.Context, asked source.Request) (StackName, error) {
	if !b.source.Abilities().ListsRemoved {
		return StackName{}, ErrNoStack
	}
	parts := strings.Split(asked.Text, "/")
	projects := []string{asked.Project, ""}
	if len(parts) > 1 {
		projects = slices.Insert(projects, 0, parts[len(parts)-2])
	}
	for _, project := range slices.Compact(projects) {
		name := StackName{Project: project, Stack: parts[len(parts)-1]}
		if project != "" && !name.Matches(asked.Text) {
			continue
		}
		if _, err := b.source.List(ctx, name); !errors.Is(err, ErrNoStack) {
			return name, err
		}
	}
	return StackName{}, ErrNoStack
}

func someOf(list []string) string {
	const most = 10
	if len(list) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(list[:most], ", "), len(list)-most)
	}
	return strings.Join(list, ", ")
}
