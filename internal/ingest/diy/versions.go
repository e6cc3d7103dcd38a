package diy

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/stackhist/hist/internal/ingest/source"
	"github.com/stackhist/hist/internal/ingest/store"
)

// versions are the writes that a bucket has kept. They are placed by the bucket's clock alone: each
// run ends by copying the live file to its history, and the bucket dates that copy too.
type versions struct {
	// writes are oldest first, and entries say how to read each.
	writes  []store.Version
	entries []source.Entry
	ends    map[string]runEnd // by the key of the history entry
}

// runEnd is the copy with which a run ended.
type runEnd struct {
	store.Version
	// rank is its place among the ends, by the bucket's clock.
	rank int
}

const (
	// startLag is how much later a run can have begun than it seems: its start and the bucket's times
	// are both cut to whole seconds.
	startLag = 2 * time.Second
	// startLead is how much earlier it usually can, since the copy takes time.
	startLead = 10 * time.Second
)

// listVersions returns nil if the bucket has only the present version.
func (w *writes) listVersions(ctx context.Context, bucket store.Versioned) (*versions, error) {
	listed, err := bucket.Versions(ctx, w.files.dir, w.name.Stack+stateSuffix)
	if err != nil {
		return nil, err
	}
	v := &versions{ends: map[string]runEnd{}}
	for _, write := range listed {
		if !isLiveFile(write.Name, w.name) {
			continue
		}
		key := w.files.dir + write.Name
		v.writes = append(v.writes, write)
		v.entries = append(v.entries, source.Entry{
			Name: w.store.Describe(key) + " (version " + write.ID + ")", Time: write.Written,
			State: func(ctx context.Context, buf *bytes.Buffer) error { return bucket.ReadVersion(ctx, key, write.ID, buf) },
		})
	}
	if len(v.writes) < 2 {
		return nil, nil
	}
	copies, err := bucket.Versions(ctx, historyDir+stackDir(w.name), "")
	if err != nil {
		return nil, err
	}
	// Of two runs that ended in one second, the stamps tell the order.
	slices.SortStableFunc(copies, func(a, b store.Version) int {
		return cmp.Or(a.Written.Compare(b.Written), strings.Compare(a.Name, b.Name))
	})
	for _, file := range copies {
		at, isCheckpoint := parseStamp(file.Name, '-', checkpointSuffix)
		if _, seen := v.ends[at.key()]; isCheckpoint && !seen {
			v.ends[at.key()] = runEnd{file, len(v.ends)}
		}
	}
	return v, nil
}

func (v *versions) between(from, to string, start time.Time) source.Stretch {
	if v == nil {
		return source.Stretch{}
	}
	earlier, hasEarlier := v.ends[from]
	later, hasLater := v.ends[to]
	if !hasEarlier || !hasLater || later.rank != earlier.rank+1 {
		return source.Stretch{}
	}
	// The run's length is from its own machine's clock, so it does not matter how wrong that is.
	began := later.Written.Add(-stampOf(to).time().Sub(start))
	last, sure := v.lastWriteOf(later)
	until := countBefore(v.entries, later.Written)
	if sure {
		until = last + 1
	}
	s := v.stretch(earlier, min(until, countBefore(v.entries, began.Add(startLag))))
	s.Early = countBefore(s.Writes, began.Add(-startLead))
	s.Whole = s.Whole && last >= 0 && !v.writes[last].Unprotected
	return s
}

func (v *versions) after(from string, live time.Time) source.Stretch {
	if v == nil {
		return source.Stretch{}
	}
	last, found := v.ends[from]
	if !found || last.rank != len(v.ends)-1 {
		return source.Stretch{}
	}
	return v.stretch(last, v.countUpTo(live))
}

// stretch returns the writes from the end of a run until before a position.
func (v *versions) stretch(end runEnd, until int) source.Stretch {
	last, sure := v.lastWriteOf(end)
	first, s := v.countUpTo(end.Written), source.Stretch{Whole: last >= 0}
	switch {
	case sure:
		first = last + 1
	case last >= 0:
		first, until, s.Unsure = last, max(until, first), first-last
	}
	if first < until {
		s.Writes = v.entries[first:until]
		s.Whole = s.Whole && !slices.ContainsFunc(v.writes[first:until], func(w store.Version) bool { return w.Unprotected })
	}
	return s
}

// lastWriteOf returns the position of the write that a run's end copied. Without a digest that
// proves it, that is the first which it may be, and -1 if the bucket no longer has it.
func (v *versions) lastWriteOf(end runEnd) (position int, sure bool) {
	position = -1
	// It is the last before the copy, or one of those that the bucket gives the same time.
	oldest := max(countBefore(v.entries, end.Written)-1, 0)
	for i := v.countUpTo(end.Written) - 1; i >= oldest; i-- {
		write := v.writes[i]
		if end.Digest != "" && write.Digest == end.Digest {
			return i, true
		}
		if write.Size == end.Size {
			position = i
		}
	}
	return position, false
}

func (v *versions) countUpTo(limit time.Time) int {
	return sort.Search(len(v.writes), func(i int) bool { return v.writes[i].Written.After(limit) })
}
