package diy

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/stackhist/hist/internal/ingest/source"
	"github.com/stackhist/hist/internal/ingest/store"
	"github.com/stackhist/hist/internal/state"
)

// noteLock notes in a listing whether a stack is locked.
func (b *backend) noteLock(ctx context.Context, name state.StackName, listing *source.Listing) error {
	dir := locksDir
	if name.Project != "" {
		dir += "organization/"
	}
	dir += stackDir(name)
	objects, err := b.store.List(ctx, dir, "")
	if errors.Is(err, fs.ErrPermission) { // Pulumi reads a history without that right
		listing.Warnings = append(listing.Warnings,
			"no right to list "+b.store.Describe(dir)+", so the state of a running update would be taken for that of a killed one")
		return nil
	}
	at := slices.IndexFunc(objects, func(o store.Object) bool { return !o.IsDir && strings.HasSuffix(o.Name, stateSuffix) })
	if err != nil || at < 0 {
		return err
	}
	listing.Locked = true
	listing.Holder = func(ctx context.Context) (string, int64) { return b.holderOf(ctx, dir+objects[at].Name) }
	return nil
}

func (b *backend) holderOf(ctx context.Context, key string) (who string, since int64) {
	var text bytes.Buffer
	var lock struct {
		Username, Hostname string
		PID                int
		Timestamp          time.Time
	}
	// A lock that cannot be read, or was just dropped, only has no holder.
	if b.store.Read(ctx, key, &text) != nil || json.Unmarshal(text.Bytes(), &lock) != nil || lock.Hostname == "" {
		return "", 0
	}
	return fmt.Sprintf("%s@%s (pid %d)", lock.Username, lock.Hostname, lock.PID), lock.Timestamp.Unix()
}
