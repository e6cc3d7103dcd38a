package synthetic

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
)

// Backend is a history in a self-managed backend's folder.
type Backend struct {
	*History
	Dir string
	// Bytes counts the checkpoints as they are before compression.
	Bytes int64

	text, packed []byte
	packer       *gzip.Writer
}

// Write writes all versions of a shape into a folder, which may hold other stacks.
func Write(dir string, shape Shape) (*Backend, error) {
	b := &Backend{History: New(shape), Dir: dir}
	if err := b.writeMeta(); err != nil {
		return nil, err
	}
	return b, b.Add(shape.Versions)
}

// Add writes further versions, and makes the last the live checkpoint.
func (b *Backend) Add(versions int) error {
	for range versions {
		b.Next()
		b.text = b.AppendCheckpoint(b.text[:0])
		if err := b.writeVersion(b.Record()); err != nil {
			return err
		}
	}
	return b.writeLive()
}

func (b *Backend) writeMeta() error {
	return b.writeFile(filepath.Join(b.Dir, ".pulumi", "meta.yaml"), []byte("version: 1\n"))
}

func (b *Backend) writeVersion(record []byte) error {
	b.Bytes += int64(len(b.text))
	checkpointPath, recordPath := b.Files(b.version)
	return errors.Join(b.writeFile(checkpointPath, b.text), b.writeFile(recordPath, record))
}

func (b *Backend) writeLive() error {
	return b.writeFile(filepath.Join(b.Dir, ".pulumi", "stacks", b.Project, "prod"+b.suffix()), b.text)
}

// Export writes a version as Pulumi Cloud serves it. The files must be neither indented nor compressed.
func (b *Backend) Export(w io.Writer, version int) error {
	path, _ := b.Files(version)
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	deployment := io.NewSectionReader(file, int64(len(checkpointStart)), info.Size()-int64(len(checkpointStart+checkpointEnd)))
	// Large writes keep the server's share of the cores small.
	buffered := bufio.NewWriterSize(struct{ io.Writer }{w}, 256<<10)
	_, err = buffered.ReadFrom(io.MultiReader(strings.NewReader(`{"version":3,"deployment":`), deployment, strings.NewReader("}")))
	return errors.Join(err, buffered.Flush())
}

// Files returns the paths of a version's checkpoint and history file.
func (b *Backend) Files(version int) (checkpoint, record string) {
	// Stamps tell the stacks of a backend apart, as a real clock's would.
	nanoseconds := ended(version).UnixNano() + int64(crc32.ChecksumIEEE([]byte(b.Project))%1e9)
	stem := filepath.Join(b.Dir, ".pulumi", "history", b.Project, "prod", fmt.Sprint("prod-", nanoseconds))
	return stem + ".checkpoint" + b.suffix(), stem + ".history" + b.suffix()
}

func (b *Backend) suffix() string {
	if b.Gzip {
		return ".json.gz"
	}
	return ".json"
}

func (b *Backend) writeFile(path string, content []byte) error {
	if filepath.Ext(path) == ".gz" {
		packed := bytes.NewBuffer(b.packed[:0])
		if b.packer == nil {
			b.packer = gzip.NewWriter(nil)
		}
		b.packer.Reset(packed)
		_, _ = b.packer.Write(content) // a buffer takes everything
		_ = b.packer.Close()
		content, b.packed = packed.Bytes(), packed.Bytes()
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o644)
}
