// Package store reads the files of a folder, a bucket or a database table, named by a URL as for
// `pulumi login`. It knows nothing of how a history is laid out in them.
package store

import (
	"bytes"
	"context"
	"time"
)

// Store is read-only storage. Keys use slashes and are relative to the root that the URL names.
type Store interface {
	// List returns what lies directly in dir and has a name that starts with prefix, in any
	// order. dir is empty or ends in a slash. A missing dir is an empty one.
	List(ctx context.Context, dir, prefix string) ([]Object, error)
	// Read appends an object to buf. Its error wraps source.ErrGone if there is none.
	Read(ctx context.Context, key string, buf *bytes.Buffer) error
	// Describe says where a key is, for messages.
	Describe(key string) string
	// Location is the same for every spelling of the URL, and holds no credential.
	Location() string
	// Parallelism is how many reads are worth running at once.
	Parallelism() int
	Close() error
}

// Object is a file or folder in a listing.
type Object struct {
	Name  string
	IsDir bool
	// Revision is a function because it costs a local folder a system call. A folder has none.
	Revision func() (Revision, error)
}

// Revision tells one write of an object from the next.
type Revision struct {
	Modified time.Time
	Tag      string
}
