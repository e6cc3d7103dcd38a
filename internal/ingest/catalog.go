package ingest

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/ingest/source"
)

// catalog knows the lineages of an index folder. It lists the folder once, and again only where
// another process has been at work, so that each of many stacks costs the same.
type catalog struct {
	dir index.Dir

	mu     sync.Mutex
	byPath map[string]index.Stack // nil before the first listing
	// The other maps hold paths. byLastKey has only the lineages that may have moved.
	byName    map[place][]string
	byID      map[sourceID]string
	byLastKey map[string]map[string]bool
}

type place struct {
	backend string
	name    StackName
}

type sourceID struct{ backend, id string }

// named returns the lineages of a name, which the caller must have claimed.
func (c *catalog) named(ctx context.Context, backend string, name StackName) ([]index.Stack, error) {
	c.mu.Lock()
	listed, stacks := c.byPath != nil, c.at(place{backend, name})
	c.mu.Unlock()
	if listed && !index.Outdated(c.dir, backend, name, stacks) {
		return stacks, nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	err := c.list(ctx)
	return c.at(place{backend, name}), err
}

func (c *catalog) list(ctx context.Context) error {
	stacks, err := index.StacksGiven(ctx, c.dir, c.byPath)
	if err != nil {
		return err
	}
	c.byPath, c.byName = make(map[string]index.Stack, len(stacks)), map[place][]string{}
	c.byID, c.byLastKey = map[sourceID]string{}, map[string]map[string]bool{}
	for _, stack := range stacks {
		c.add(stack)
		if stack.SourceID != "" {
			continue
		}
		if c.byLastKey[stack.LastKey] == nil {
			c.byLastKey[stack.LastKey] = map[string]bool{}
		}
		c.byLastKey[stack.LastKey][stack.Path] = true
	}
	return nil
}

func (c *catalog) add(stack index.Stack) {
	at := place{stack.Backend, stack.SourceName()}
	c.byPath[stack.Path], c.byName[at] = stack, append(c.byName[at], stack.Path)
	if stack.SourceID != "" {
		c.byID[sourceID{stack.Backend, stack.SourceID}] = stack.Path
	}
}

func (c *catalog) at(where place) []index.Stack {
	var stacks []index.Stack
	newest := 0
	for _, path := range c.byName[where] {
		stacks, newest = append(stacks, c.byPath[path]), max(newest, c.byPath[path].Generation)
	}
	for i := range stacks {
		stacks[i].Superseded = stacks[i].Generation < newest
	}
	return stacks
}

// withProject completes the name of an empty export, which has no URN to tell its project, if just
// one indexed stack fits.
func (c *catalog) withProject(ctx context.Context, backend string, name StackName) (StackName, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.list(ctx); err != nil {
		return name, err
	}
	var fitting []StackName
	for at := range c.byName {
		if at.backend == backend && at.name.Stack == name.Stack && at.name.Project != "" {
			fitting = append(fitting, at.name)
		}
	}
	if len(fitting) != 1 {
		return name, nil
	}
	return fitting[0], nil
}

// withoutProject returns the lineages of a stack's name that have had only empty exports.
func (c *catalog) withoutProject(backend string, name StackName) []index.Stack {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(c.at(place{backend, StackName{Stack: name.Stack}}), func(s index.Stack) bool { return s.Name.Project != "" })
}

// withID returns the lineage that a backend knows by an id.
func (c *catalog) withID(backend, id string) (index.Stack, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	stack, found := c.byPath[c.byID[sourceID{backend, id}]]
	return stack, found
}

// endingIn returns the lineages whose last history entry is among entries, and that may have moved.
func (c *catalog) endingIn(entries []source.Entry) []index.Stack {
	c.mu.Lock()
	defer c.mu.Unlock()
	var stacks []index.Stack
	for _, entry := range slices.Backward(entries) {
		for _, path := range slices.Sorted(maps.Keys(c.byLastKey[entry.Key])) {
			stacks = append(stacks, c.byPath[path])
		}
	}
	return stacks
}

// stays notes that a lineage has not moved.
func (c *catalog) stays(stack index.Stack) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.byLastKey[stack.LastKey], stack.Path)
}

// ingested takes the label that an ingest has left.
func (c *catalog) ingested(stack index.Stack) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if old, known := c.byPath[stack.Path]; known {
		at := place{old.Backend, old.SourceName()}
		c.byName[at] = slices.DeleteFunc(c.byName[at], func(path string) bool { return path == stack.Path })
		delete(c.byLastKey[old.LastKey], old.Path)
	}
	c.add(stack)
}
