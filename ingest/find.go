package ingest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stackhist/hist/ingest/internal/workspace"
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
		name, err = b.find(ctx, request{selected.Value, project, true})
		if err == nil {
			return name, selected.From, nil
		}
		// What was selected in another backend says nothing about one that is given by name.
		if !errors.Is(err, ErrNoStack) || b.From != "" {
			return name, "", fmt.Errorf("%w\nthe stack's name is from %s", err, selected.From)
		}
	}
	name, err = b.Find(ctx, text, project)
	return name, "", err
}

// Find returns the one stack that text names: as stack, project/stack, org/stack or
// org/project/stack, or as "" if there is only one. Of several, one in project is preferred.
func (b *Backend) Find(ctx context.Context, text, project string) (StackName, error) {
	return b.find(ctx, request{text: text, project: project})
}

// request is a stack's name, and the project of the folder in which it was given.
type request struct {
	text, project string
	// selected is set for Pulumi's selection, which never means another project's stack.
	selected bool
}

func (b *Backend) find(ctx context.Context, asked request) (StackName, error) {
	if b.cloud != nil {
		// An organisation can have thousands of stacks, so they are listed only if this fails.
		if name, err := b.resolveInCloud(ctx, asked); !errors.Is(err, ErrNoStack) {
			return name, err
		}
	}
	all, err := b.Stacks(ctx)
	if err != nil {
		return StackName{}, err
	}
	switch fits := asked.narrow(all); {
	case len(fits) == 1:
		return fits[0], nil
	case len(fits) > 1:
		return StackName{}, fmt.Errorf("%d stacks in %s fit: %s\nname one, or take them all with `hist ingest --all-stacks`",
			len(fits), b.Location(), someOf(names(fits)))
	case asked.text == "":
		return StackName{}, fmt.Errorf("%s holds no stack\ncheck the backend with `pulumi whoami --verbose`", b.Location())
	}
	if name, err := b.findRemoved(ctx, asked); !errors.Is(err, ErrNoStack) {
		return name, err
	}
	if len(all) == 0 {
		return StackName{}, fmt.Errorf("%w: %q in %s, which holds none\ncheck the backend with `pulumi whoami --verbose`", ErrNoStack, asked.text, b.Location())
	}
	return StackName{}, fmt.Errorf("%w: %q in %s\n%s", ErrNoStack, asked.text, b.Location(), suggest.Hint(asked.text, names(all)))
}

// narrow returns the stacks that the request may mean.
func (r request) narrow(all []StackName) []StackName {
	where := func(names []StackName, keep func(StackName) bool) []StackName {
		return slices.DeleteFunc(slices.Clone(names), func(name StackName) bool { return !keep(name) })
	}
	parts := strings.Split(r.text, "/")
	fits := where(all, func(name StackName) bool { return r.text == "" || name.Matches(r.text) })
	if r.project != "" {
		local := where(fits, func(name StackName) bool { return name.Project == r.project })
		if len(local) > 0 || r.selected && len(parts) < 3 {
			fits = local
		}
	}
	if len(fits) == 0 { // the legacy layout does not show the project
		fits = where(all, func(name StackName) bool { return name == StackName{Stack: parts[len(parts)-1]} })
	}
	return fits
}

// findRemoved looks for the backups that a removed stack leaves in a self-managed backend.
func (b *Backend) findRemoved(ctx context.Context, asked request) (StackName, error) {
	if b.cloud != nil {
		return StackName{}, ErrNoStack
	}
	parts := strings.Split(asked.text, "/")
	projects := []string{asked.project, ""}
	if len(parts) > 1 {
		projects = slices.Insert(projects, 0, parts[len(parts)-2])
	}
	for _, project := range slices.Compact(projects) {
		name := StackName{Project: project, Stack: parts[len(parts)-1]}
		if project != "" && !name.Matches(asked.text) {
			continue
		}
		if _, err := b.source.List(ctx, name); !errors.Is(err, ErrNoStack) {
			return name, err
		}
	}
	return StackName{}, ErrNoStack
}

// resolveInCloud completes a name by Pulumi's rules, and checks that there is such a stack.
func (b *Backend) resolveInCloud(ctx context.Context, asked request) (name StackName, err error) {
	switch parts := strings.Split(asked.text, "/"); {
	case slices.Contains(parts, "") || len(parts) > 3 || len(parts) < 3 && asked.project == "":
		return name, ErrNoStack
	case len(parts) == 3:
		name = StackName{Org: parts[0], Project: parts[1], Stack: parts[2]}
	case len(parts) == 2:
		name = StackName{Org: parts[0], Project: asked.project, Stack: parts[1]}
	default:
		name = StackName{Org: workspace.DefaultOrg(b.url).Value, Project: asked.project, Stack: parts[0]}
	}
	switch {
	case name.Org != "":
	case asked.selected: // Pulumi stores a bare name only for the user's own stack
		name.Org, err = b.cloud.User(ctx)
	default:
		name.Org, err = b.cloud.DefaultOrg(ctx)
	}
	if err != nil {
		return name, err
	}
	return name, b.cloud.Check(ctx, name)
}

func names(stacks []StackName) []string {
	list := make([]string, len(stacks))
	for i, name := range stacks {
		list[i] = name.String()
	}
	return list
}

func someOf(list []string) string {
	const most = 10
	if len(list) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(list[:most], ", "), len(list)-most)
	}
	return strings.Join(list, ", ")
}
