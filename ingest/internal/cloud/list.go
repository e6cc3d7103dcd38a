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
	"sync"
	"time"

	"github.com/klauspost/compress/s2"
	"golang.org/x/sync/errgroup"

	"github.com/stackhist/hist/ingest/internal/source"
	"github.com/stackhist/hist/internal/state"
)

const (
	pageSize   = 100
	maxVersion = 1_000_000
)

// stackInfo is a stack as it stands now.
type stackInfo struct {
	ID               string
	Version          int
	ActiveUpdate     string
	CurrentOperation *struct{}
}

// history gathers the updates of one stack, up to the newest that its first page showed.
type history struct {
	source *Source
	stack  state.StackName
	newest int

	mu       sync.Mutex
	versions map[int]*version
	// dict is one record. The others repeat most of its config and environment, and shrink against it.
	dict *s2.Dict
}

// List returns the finished updates of a stack.
func (s *Source) List(ctx context.Context, stack state.StackName) (*source.Listing, error) {
	if stack.Org == "" || stack.Project == "" || stack.Stack == "" {
		return nil, fmt.Errorf("stack %q needs an organisation and a project on Pulumi Cloud\nname it as org/project/stack", stack)
	}
	before, err := s.stackInfo(ctx, stack)
	if err != nil {
		return nil, err
	}
	h := &history{source: s, stack: stack, versions: map[int]*version{}}
	missing, err := h.gather(ctx)
	if err != nil {
		return nil, err
	}
	after, err := s.stackInfo(ctx, stack)
	if err != nil {
		return nil, err
	}
	if after.ID != before.ID {
		return nil, fmt.Errorf("stack %s was removed and created again while it was being read\ntry again", stack)
	}

	listing := &source.Listing{ID: after.ID, Locked: after.CurrentOperation != nil}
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
		listing.Notes = append(listing.Notes, fmt.Sprintf("the backend does not show %d of the updates that it counts", missing))
	}
	return listing, nil
}

func (s *Source) stackInfo(ctx context.Context, stack state.StackName) (stackInfo, error) {
	var info stackInfo
	err := s.get(ctx, stackPath(stack), &info)
	if refusal, ok := errors.AsType[*statusError](err); ok && refusal.status == http.StatusNotFound && refusal.fromAPI {
		err = fmt.Errorf("%w: %s in %s\ncheck the name with `pulumi stack ls --all`; a stack that the token cannot read looks the same",
			source.ErrNoStack, stack, s.Location())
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

	// The server may have a smaller limit than was asked for: its first page shows which.
	var pages []int
	for page := 2; (page-1)*size < total; page++ {
		pages = append(pages, page)
	}
	err = forEach(ctx, pages, func(ctx context.Context, page int) error {
		_, _, err := h.readPage(ctx, page, size)
		return err
	})
	if err != nil || len(h.versions) >= total {
		return 0, err
	}

	var skipped []int
	for number := h.newest; number > 0; number-- {
		if h.versions[number] == nil {
			skipped = append(skipped, number)
		}
	}
	err = forEach(ctx, skipped, h.readOne)
	return max(0, total-len(h.versions)), err
}

func forEach(ctx context.Context, numbers []int, do func(context.Context, int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelism / 2)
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
	if h.dict == nil {
		h.dict = s2.MakeDict(append(make([]byte, s2.MinDictSize), raw...), nil)
	}
	v.packed = bytes.Clone(h.dict.Encode(nil, raw))
	h.versions[v.number] = v
	return nil
}
