package ingest_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stackhist/hist/internal/testing/bucketmock"
	"github.com/stackhist/hist/internal/testing/testbackend"
)

// cli writes a stack of one disk as Pulumi does: every write of the live checkpoint, at its own time.
type cli struct {
	url    string
	bucket *bucketmock.Bucket // nil for a folder
	put    func(key, content string, at time.Time)
	// now is the store's clock, and skew how far the machine's is ahead of it.
	now  time.Time
	skew time.Duration
	// startUp passes before a run's first write, and pause before each command.
	startUp, pause time.Duration
	retain         bool

	live     string
	manifest time.Time
}

const liveKey = ".pulumi/stacks/shop/dev.json"

func newCLI(url string, put func(key, content string, at time.Time)) *cli {
	c := &cli{url: url, put: put, now: time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC), startUp: 5 * time.Second, pause: time.Hour}
	c.put(".pulumi/meta.yaml", "version: 1\n", c.now)
	return c
}

func cliOnBucket(t *testing.T, scheme string, versioned bool) *cli {
	bucket := &bucketmock.Bucket{T: t, Scheme: scheme, Versioned: versioned, PageSize: 7}
	url, _ := bucketmock.Serve(t, scheme, bucket)
	c := newCLI(url, bucket.Put)
	c.bucket = bucket
	return c
}

func cliOnFolder(t *testing.T) *cli {
	dir := t.TempDir()
	return newCLI(testbackend.URL(dir), func(key, content string, at time.Time) {
		check(t, os.Chtimes(writeFile(t, filepath.Join(dir, key), []byte(content)), at, at))
	})
}

func (c *cli) clock() time.Time { return c.now.Add(c.skew) }

func (c *cli) store(key, content string) {
	c.now = c.now.Add(60 * time.Millisecond)
	c.put(key, content, c.now)
}

func (c *cli) save(content string) {
	if c.live != "" {
		c.store(liveKey+".bak", c.live)
	}
	c.live = content
	c.store(liveKey, content)
	if c.retain {
		c.store(fmt.Sprintf("%s.%d", liveKey, c.clock().UnixNano()), content)
	}
}

func (c *cli) saveSize(size int) {
	c.save(fmt.Sprintf(`{"version":3,"checkpoint":{"latest":{"manifest":{"time":%q},"resources":[
		{"urn":"urn:pulumi:dev::shop::test:index:Thing::disk","type":"test:index:Thing","custom":true,"id":"d","inputs":{"size":%d}}]}}}`,
		c.manifest.Format("2006-01-02T15:04:05.000Z"), size))
}

// killed writes each size as the engine does, and returns when the run began.
func (c *cli) killed(sizes ...int) (start time.Time) {
	c.now = c.now.Add(c.pause)
	start = c.clock()
	c.now = c.now.Add(c.startUp)
	for _, size := range sizes {
		c.manifest = c.clock()
		c.saveSize(size)
	}
	return start
}

// up is a run that ends. With no sizes, it has failed before its first write.
func (c *cli) up(sizes ...int) {
	start := c.killed(sizes...)
	name := fmt.Sprintf(".pulumi/history/shop/dev/dev-%d", c.clock().UnixNano())
	c.store(name+".history.json", fmt.Sprintf(`{"kind":"update","result":"succeeded","startTime":%d,"endTime":%d,"resourceChanges":{"update":%d}}`,
		start.Unix(), c.clock().Unix(), max(len(sizes)-1, 0)))
	c.store(name+".checkpoint.json", c.live)
}

// edit makes one state edit for each size.
func (c *cli) edit(sizes ...int) {
	for _, size := range sizes {
		c.now = c.now.Add(c.pause)
		c.saveSize(size)
	}
}

// restore imports an earlier state, with the manifest that it had.
func (c *cli) restore(content string) {
	c.now = c.now.Add(c.pause)
	_, rest, _ := strings.Cut(content, `"time":"`)
	written, _, _ := strings.Cut(rest, `"`)
	c.manifest, _ = time.Parse(time.RFC3339, written)
	c.save(content)
}
