package diy

import (
	"bytes"
	"context"
	"time"
)

// store is read-only storage. Keys use slashes and are relative to the backend's root.
type store interface {
	// list returns what lies directly in dir and has a name that starts with prefix, in any
	// order. dir is empty or ends in a slash. A missing dir is an empty one.
	list(ctx context.Context, dir, prefix string) ([]object, error)
	// read appends an object to buf. Its error wraps source.ErrGone if there is none.
	read(ctx context.Context, key string, buf *bytes.Buffer) error
	// describe says where a key is, for messages.
	describe(key string) string
	location() string
	parallelism() int
	close() error
}

// object is a file or folder in a listing.
type object struct {
	name  string
	isDir bool
	// revision is a function because it costs a local folder a system call.
	revision func() (revision, error)
}

// revision tells one write of an object from the next.
type revision struct {
	modified time.Time
	tag      string
}
