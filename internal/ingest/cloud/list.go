package cloud

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/ingest/source"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/work"
)

const (
	pageSize   = 100
	maxVersion = 1_000_000
)

// stackInfo is a stack as it stands now.
type stackInfo struct {
	ID               string
	Version          int
	CurrentOperation *struct {
		Kind, Author string
		Started      int64
	}
}

// isUpdating reports whether an operation may be changing the state. A preview does not: its kind
// is "preview", or another's with a P before it.
func (s stackInfo) isUpdating() bool {
	running := s.CurrentOperation
	return running != nil && running.Kind != "preview" && !strings.HasPrefix(running.Kind, "P")
}

// history gathers the updates of one stack, up to the newest that its first page showed.
type history struct {
	source *Source
	stack  state.StackName
	newest int
	// held is the version up to which nothing need be listed.
	held int
	// probe finds out once whether exports work at all.
	probe       sync.Once
	exportsWork bool

	mu       sync.Mutex
	versions map[int]*version
	// sample is one record. The others repeat most of its config and environment, and shrink against it.
	sample []byte
	packer *zstd.Encoder
}

// List returns the finished updates of a stack.
func (s *Source) List(ctx context.Context, stack state.StackName) (*source.Listing, error) {
	return s.ListBeyond(ctx, stack, func(string) (source.Held, error) { return source.Held{}, nil })
}

// ListBeyond is like List, but may leave out what the caller holds of the stack with a given id.
// Missing exports are offered again only when the stack has moved on.
func (s *Source) ListBeyond(ctx context.Context, stack state.StackName, heldOf func(id string) (source.Held, error)) (*source.Listing, error) {
	before, err := s.stackInfo(ctx, stack)
	if err != nil {
		return nil, err
	}
	var held source.Held
	if before.ID != "" {
		if held, err = heldOf(before.ID); err != nil {
			return nil, err
		}
	}
	if held.Tried > 0 && held.Tried == before.Version && !before.isUpdating() {
		return &source.Listing{ID: before.ID}, nil
	}
	h := &history{source: s, stack: stack, held: held.Whole, versions: map[int]*version{}}
	missing, err := h.gather(ctx)
	if err != nil {
		return nil, err
	}
	after, err := s.stackInfo(ctx, stack)
	if err != nil {
		return nil, err
	}
	if after.ID != before.ID {
		return nil, errs.Errorf("stack %s was removed and created again while it was being read", stack).Hint("try again")
	}

	listing := &source.Listing{ID: after.ID, Locked: after.isUpdating()}
	if listing.Locked {
		listing.Holder = func(context.Context) (string, int64) {
			return after.CurrentOperation.Author, after.CurrentOperation.Started
		}
	}
	if first := h.versions[1]; listing.ID == "" && first != nil {
		listing.ID = first.id // version numbers alone cannot tell a namesake apart
	}
	for _, number := range slices.Sorted(maps.Keys(h.versions)) {
		v := h.versions[number]
		if v.unfinished(before) || v.unfinished(after) {
			listing.Notes = append(listing.Notes,
				fmt.Sprintf("update %d has not finished and is left out; an ingest after its end will add it", number))
			continue
		}
		listing.Entries = append(listing.Entries, source.Entry{
			Key:    fmt.Sprintf("%020d", number),
			Label:  strconv.Itoa(number),
			Name:   s.Location() + v.exportPath(),
			Time:   v.ended,
			Update: v.update,
			State:  v.export,
		})
	}
	if missing > 0 {
		listing.Warnings = append(listing.Warnings, fmt.Sprintf("the backend does not show %d of the updates that it counts", missing))
	}
	return listing, nil
}

// Export returns a stack's present state, and whether an update ran while it was read.
func (s *Source) Export(ctx context.Context, stack state.StackName) (export []byte, running bool, err error) {
	before, err := s.stackInfo(ctx, stack)
	if err != nil {
		return nil, false, err
	}
	var buf bytes.Buffer
	if err := s.fetch(ctx, stackPath(stack)+"/export", nil, &buf); hasStatus(err, http.StatusNotFound, http.StatusGone) {
		return nil, false, fmt.Errorf("the live state of %s is %w", stack, source.ErrGone)
	} else if err != nil {
		return nil, false, err
	}
	after, err := s.stackInfo(ctx, stack)
	return buf.Bytes(), before.isUpdating() || after.isUpdating() || after.Version != before.Version, err
}

func (s *Source) stackInfo(ctx context.Context, stack state.StackName) (stackInfo, error) {
	var info stackInfo
	if stack.Org == "" || stack.Project == "" || stack.Stack == "" {
		return info, errs.Errorf("stack %q needs an organisation and a project on Pulumi Cloud", stack).
			Hint("name it as org/project/stack")
	}
	err := s.get(ctx, stackPath(stack), &info)
	if refusal, ok := errors.AsType[*statusError](err); ok && refusal.status == http.StatusNotFound && refusal.fromAPI {
		err = errs.Errorf("%w: %s in %s", source.ErrNoStack, stack, s.Location()).
			Hint("check the name with `pulumi stack ls --all`; a stack that the token cannot read looks the same")
	}
	return info, err
}

// gather reads the pages side by side. A new update shifts every page, so some versions may come
// twice and others not at all; those are then asked for by number. It returns how many stay missing.
func (h *history) gather(ctx context.Context) (missing int, err error) {
	size, total, err := h.readPage(ctx, 1, pageSize)
	if err != nil || size == 0 {
		return 0, err
	}
	h.newest = slices.Max(slices.Collect(maps.Keys(h.versions)))
	if total <= 0 || total > h.newest {
		total = h.newest
	}
	total = min(total, h.newest-h.held)

	// The server may have a smaller limit than was asked for: its first page shows which.
	var pages []int
	for page := 2; (page-1)*size < total; page++ {
		pages = append(pages, page)
	}
	err = forEach(ctx, pages, func(ctx context.Context, page int) error {
		_, _, err := h.readPage(ctx, page, size)
		return err
	})
	if err != nil || h.wanted() >= total {
		return 0, err
	}

	var skipped []int
	for number := h.newest; number > h.held; number-- {
		if h.versions[number] == nil {
			skipped = append(skipped, number)
		}
	}
	err = forEach(ctx, skipped, h.readOne)
	return max(0, total-h.wanted()), err
}

// wanted counts the versions found that the caller does not hold.
func (h *history) wanted() (n int) {
	for number := range h.versions {
		if number > h.held {
			n++
		}
	}
	return n
}

func forEach(ctx context.Context, numbers []int, do func(context.Context, int) error) error {
	group, ctx := work.NewGroup(ctx, parallelism/2)
	for _, number := range numbers {
		group.Go(func() error { return do(ctx, number) })
	}
	return group.Wait()
}

func (h *history) readPage(ctx context.Context, number, size int) (count, total int, err error) {
	var page struct {
		Updates []json.RawMessage
		Total   int
	}
	path := fmt.Sprintf("%s/updates?output-type=service&pageSize=%d&page=%d", stackPath(h.stack), size, number)
	if err := h.source.get(ctx, path, &page); err != nil {
		return 0, 0, err
	}
	for _, raw := range page.Updates {
		if err := h.add(raw); err != nil {
			return 0, 0, err
		}
	}
	return len(page.Updates), page.Total, nil
}

func (h *history) readOne(ctx context.Context, number int) error {
	var buf bytes.Buffer
	err := h.source.fetch(ctx, fmt.Sprintf("%s/updates/%d", stackPath(h.stack), number), nil, &buf)
	if hasStatus(err, http.StatusNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	return h.add(buf.Bytes())
}

func (h *history) add(raw []byte) error {
	r, err := parseRecord(raw)
	if err != nil || r.Version < 1 || r.Version > maxVersion {
		return h.source.notTheAPI("an update that has no usable version number or shape")
	}
	v := &version{
		history:   h,
		number:    r.Version,
		id:        r.UpdateID,
		result:    r.Info.Result,
		resources: r.Info.ResourceCount,
		destroyed: r.Info.Kind == state.KindDestroy && r.Info.Result == state.Succeeded,
		deleted:   r.Info.ResourceChanges["delete"] > 0,
	}
	if r.Info.EndTime > 0 {
		v.ended = time.Unix(r.Info.EndTime, 0)
	}

	h.mu.Lock()
	defer h.mu.Unlock()
	if h.newest > 0 && v.number > h.newest {
		return nil
	}
	if h.packer == nil {
		h.sample = bytes.Clone(raw)
		h.packer, err = zstd.NewWriter(nil, zstd.WithEncoderDictRaw(1, h.sample), zstd.WithEncoderLevel(zstd.SpeedFastest),
			zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20))
		if err != nil {
			return err
		}
	}
	v.packed = bytes.Clone(h.packer.EncodeAll(raw, nil))
	h.versions[v.number] = v
	return nil
}
