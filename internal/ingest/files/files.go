// Package files reads a history from saved `pulumi stack export` output and checkpoints.
//
// An export holds no version number, and a state edit or an import keeps the old manifest time.
// So a file's name counts where it is explicit. A key depends on that file's base name and content
// alone, never on the other files, its folder or its modification time, and so it lasts when
// files are added, copied or left out. In order of precedence:
//
//  1. A name with Pulumi's nanosecond stamp goes by the stamp. That is the whole key, since Pulumi
//     never rewrites such a file.
//  2. A name with a version number (v7, version-7, export-7, 7, 7-fix, state-007) goes by the
//     number, ahead of all files without one.
//  3. Any other file goes by its manifest time, or by a date in its name if that is later.
//
// Ties in 2 and 3 go by manifest time, by words such as "before" and "after", and then by name,
// with 2 ahead of 10. These keys end in a digest of the state, which leaves out plaintext secrets,
// so new content under an old name is a new entry. Nothing in the files orders two states with one
// name and one manifest time: see settleKeys.
package files

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/ingest/source"
	"github.com/stackhist/hist/internal/state"
)

// Location is the same for all files, so that later exports join the stack of earlier ones.
const Location = "files"

const (
	parallelism = 2
	howToExport = "save a state with `pulumi stack export --file FILE`"
)

type fileSource struct {
	stacks map[state.StackName][]*file
	// skipped describes the files that belong to no stack.
	skipped []string
	strays  []*source.DamageError
}

var _ source.Settler = (*fileSource)(nil)

// Open reads each file once, and keeps only what it needs to group and order them. Folders are
// searched at any depth. With oneStack, all files are versions of the stack of that name.
func Open(paths []string, oneStack string) (source.Source, error) {
	all, err := find(paths)
	if err != nil {
		return nil, err
	}
	if err := inspectAll(all); err != nil {
		return nil, err
	}
	slices.SortStableFunc(all, func(a, b *file) int { return strings.Compare(a.key, b.key) })
	src, err := group(all, oneStack)
	if err != nil {
		return nil, err
	}
	if len(src.stacks) == 0 {
		lines := slices.Clone(src.skipped)
		groups, others := source.GroupForeign(src.strays)
		for _, stray := range others {
			lines = append(lines, "skipped "+stray.Error())
		}
		for _, group := range groups {
			lines = append(lines, group.String())
		}
		if len(groups) == 0 {
			lines = append(lines, howToExport)
		}
		return nil, errs.Errorf("found no Pulumi state in %s", strings.Join(paths, ", ")).Hint("%s", strings.Join(lines, "\n"))
	}
	return src, nil
}

func (*fileSource) Location() string { return Location }

func (*fileSource) Abilities() source.Abilities { return source.Abilities{NoBackend: true} }

func (*fileSource) Settle(listing *source.Listing, known, damaged []string) {
	settleKeys(listing, known)
	findMended(listing, known, damaged)
}

func (*fileSource) Parallelism() int { return parallelism }

func (*fileSource) Close() error { return nil }

func (s *fileSource) Stacks(context.Context) ([]state.StackName, error) {
	return slices.SortedFunc(maps.Keys(s.stacks), func(a, b state.StackName) int {
		return strings.Compare(a.String(), b.String())
	}), nil
}

func (s *fileSource) List(_ context.Context, stack state.StackName) (*source.Listing, error) {
	members := s.stacks[stack]
	if members == nil {
		return nil, fmt.Errorf("%w: %q in the given files", source.ErrNoStack, stack)
	}
	listing := &source.Listing{Strays: s.strays}
	var kept []*file
	var copies []string
	for _, f := range members {
		if len(kept) > 0 && kept[len(kept)-1].key == f.key {
			copies = append(copies, fmt.Sprintf("skipped %s: it is the same version as %s", f.path, kept[len(kept)-1].path))
			continue
		}
		kept = append(kept, f)
		listing.Entries = append(listing.Entries, f.entry())
	}
	if len(kept) > 1 {
		listing.Notes = []string{orderNote(kept)}
	}
	listing.Notes = append(listing.Notes, copies...)
	listing.Warnings = slices.Concat(doubtsAbout(kept), s.skipped)
	return listing, nil
}
