package diy

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/ingest/store"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/work"
)

type stackSet map[state.StackName]bool

// Stacks lists the stacks that have a live checkpoint or a history. Backups alone do not count:
// they are what `pulumi stack rm` and `pulumi stack rename` leave behind.
func (b *backend) Stacks(ctx context.Context) ([]state.StackName, error) {
	stacks := stackSet{}
	projects, err := b.addLiveStacks(ctx, stacks)
	if err != nil {
		return nil, err
	}
	if err := b.addHistoryOnlyStacks(ctx, stacks, projects); err != nil {
		return nil, err
	}
	return slices.SortedFunc(maps.Keys(stacks), func(a, b state.StackName) int {
		return strings.Compare(a.String(), b.String())
	}), nil
}

func (b *backend) addLiveStacks(ctx context.Context, stacks stackSet) (projects []string, err error) {
	add := func(project string, objects []store.Object) {
		for _, o := range objects {
			if stack, ok := cutSuffix(o.Name, stateSuffix); ok && !o.IsDir && isSegment(stack) {
				stacks[state.StackName{Project: project, Stack: stack}] = true
			}
		}
	}
	top, err := b.store.List(ctx, stacksDir, "")
	if err != nil {
		return nil, err
	}
	add("", top)
	projects = dirNames(top)
	return projects, b.listEach(ctx, stacksDir, projects, add)
}

func (b *backend) addHistoryOnlyStacks(ctx context.Context, stacks stackSet, projects []string) error {
	top, err := b.store.List(ctx, historyDir, "")
	if err != nil {
		return err
	}
	// A folder here is a project's, a legacy stack's or both. That of a known stack is long and adds nothing.
	dirs := slices.DeleteFunc(dirNames(top), func(dir string) bool {
		return stacks[state.StackName{Stack: dir}] && !slices.Contains(projects, dir)
	})
	var unknown []string
	err = b.listEach(ctx, historyDir, dirs, func(dir string, objects []store.Object) {
		if slices.ContainsFunc(objects, isHistoryFile) {
			stacks[state.StackName{Stack: dir}] = true
		}
		for _, stack := range dirNames(objects) {
			if !stacks[state.StackName{Project: dir, Stack: stack}] {
				unknown = append(unknown, dir+"/"+stack)
			}
		}
	})
	if err != nil {
		return err
	}
	// On a disk, a removed stack leaves an empty folder.
	return b.listEach(ctx, historyDir, unknown, func(dir string, objects []store.Object) {
		if slices.ContainsFunc(objects, isHistoryFile) {
			project, stack, _ := strings.Cut(dir, "/")
			stacks[state.StackName{Project: project, Stack: stack}] = true
		}
	})
}

// listEach lists folders of parent side by side, then visits them one at a time.
func (b *backend) listEach(ctx context.Context, parent string, dirs []string, visit func(dir string, objects []store.Object)) error {
	listings := make([][]store.Object, len(dirs))
	group, ctx := work.NewGroup(ctx, b.store.Parallelism())
	for i, dir := range dirs {
		group.Go(func() (err error) {
			listings[i], err = b.store.List(ctx, parent+dir+"/", "")
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for i, dir := range dirs {
		visit(dir, listings[i])
	}
	return nil
}

func dirNames(objects []store.Object) []string {
	var names []string
	for _, o := range objects {
		if o.IsDir && isSegment(o.Name) {
			names = append(names, o.Name)
		}
	}
	return names
}

func isHistoryFile(o store.Object) bool {
	_, isUpdate := parseStamp(o.Name, '-', updateSuffix)
	_, isCheckpoint := parseStamp(o.Name, '-', checkpointSuffix)
	return !o.IsDir && (isUpdate || isCheckpoint)
}
