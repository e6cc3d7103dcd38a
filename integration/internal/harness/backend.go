package harness

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Backend is an empty self-managed Pulumi backend. For one that the harness does not start,
// such as a mock of Pulumi Cloud, URL and Env are enough to make a Project.
type Backend struct {
	URL string
	Env []string // credentials and endpoints, as NAME=value

	prefix string // of the backend's keys within the store
	store  store
	// keepVersions is nil where the server has none.
	keepVersions func(context.Context) error
}

// store is direct access to a whole bucket, table or folder.
type store interface {
	readAll(ctx context.Context) (map[string][]byte, error)
	write(ctx context.Context, key string, data []byte) error
	remove(ctx context.Context, key string) error
}

// EachBackend runs test in parallel subtests, on a folder and on each of the four servers.
func EachBackend(t *testing.T, test func(*testing.T, *Backend)) {
	for name, start := range map[string]func(testing.TB) *Backend{
		"Folder": Folder, "S3": S3, "GCS": GCS, "Azure": Azure, "Postgres": Postgres,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, start(t))
		})
	}
}

// Snapshot returns every object in the store. Keys are relative to the backend's root, as in
// ".pulumi/meta.yaml"; one that lies outside that root starts with "/".
func (b *Backend) Snapshot(t testing.TB) map[string][]byte {
	t.Helper()
	objects, err := b.store.readAll(t.Context())
	check(t, err)
	snapshot := make(map[string][]byte, len(objects))
	for key, data := range objects {
		key, inside := strings.CutPrefix(key, b.prefix)
		if !inside {
			key = "/" + key
		}
		snapshot[key] = data
	}
	return snapshot
}

// KeepVersions turns the bucket's versioning on.
func (b *Backend) KeepVersions(t testing.TB) {
	t.Helper()
	check(t, b.keepVersions(t.Context()))
}

// Put writes one object, under a key as Snapshot gives it.
func (b *Backend) Put(t testing.TB, key string, data []byte) {
	t.Helper()
	check(t, b.store.write(t.Context(), b.prefix+key, data))
}

// Delete removes one object, under a key as Snapshot gives it.
func (b *Backend) Delete(t testing.TB, key string) {
	t.Helper()
	check(t, b.store.remove(t.Context(), b.prefix+key))
}

// Upload copies a local backend, the folder that holds .pulumi, into this one.
func (b *Backend) Upload(t testing.TB, dir string) {
	t.Helper()
	files, err := folder(dir).readAll(t.Context())
	check(t, err)
	for key, data := range files {
		// An .attrs file stands in for the metadata that a real store keeps beside an object.
		if !strings.HasSuffix(key, ".attrs") {
			b.Put(t, key, data)
		}
	}
}

// Folder returns a file:// backend.
func Folder(t testing.TB) *Backend {
	dir := t.TempDir()
	return &Backend{URL: "file://" + filepath.ToSlash(dir), store: folder(dir)}
}

type folder string

func (f folder) readAll(context.Context) (map[string][]byte, error) {
	files, root := map[string][]byte{}, os.DirFS(string(f))
	err := fs.WalkDir(root, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path], err = fs.ReadFile(root, path)
		}
		return err
	})
	return files, err
}

func (f folder) write(_ context.Context, key string, data []byte) error {
	path := filepath.Join(string(f), key)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}

func (f folder) remove(_ context.Context, key string) error {
	return os.Remove(filepath.Join(string(f), key))
}
