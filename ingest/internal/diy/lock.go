package diy

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stackhist/hist/ingest/internal/source"
	"github.com/stackhist/hist/ingest/internal/store"
	"github.com/stackhist/hist/internal/state"
)

// readLock notes in a listing whether a stack is locked, and by whom.
func (b *backend) readLock(ctx context.Context, name state.StackName, listing *source.Listing) error {
	dir := locksDir
	if name.Project != "" {
		dir += "organization/"
	}
	dir += stackDir(name)
	objects, err := b.store.List(ctx, dir, "")
	at := slices.IndexFunc(objects, func(o store.Object) bool { return !o.IsDir && strings.HasSuffix(o.Name, stateSuffix) })
	if err != nil || at < 0 {
		return err
	}
	listing.Locked = true
	var text bytes.Buffer
	var lock struct {
		Username, Hostname string
		PID                int
		Timestamp          time.Time
	}
	// A lock that cannot be read, or was just dropped, only has no holder.
	if b.store.Read(ctx, dir+objects[at].Name, &text) == nil && json.Unmarshal(text.Bytes(), &lock) == nil && lock.Hostname != "" {
		listing.LockedBy, listing.LockedAt = fmt.Sprintf("%s@%s (pid %d)", lock.Username, lock.Hostname, lock.PID), lock.Timestamp.Unix()
	}
	return ctx.Err()
}
