// Package runs reads and writes recorded runs: the digests of event logs, one small file for each
// run, in a folder or a bucket of hist's own.
package runs

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/zeebo/xxh3"

	"github.com/stackhist/hist/internal/engine"
	"github.com/stackhist/hist/internal/ingest/source"
	"github.com/stackhist/hist/internal/input"
	"github.com/stackhist/hist/internal/redact"
	"github.com/stackhist/hist/internal/state"
)

const (
	format = 1
	// idTime starts an id, so that ids sort by time.
	idTime = "20060102T150405.000Z"
)

var validID = regexp.MustCompile(`^\d{8}T\d{6}\.\d{3}Z-[a-z0-9]{8,16}$`)

// File is a recorded run.
type File struct {
	Format int    `json:"histRun"`
	ID     string `json:"id"`
	state.Run

	// Name says where it was read, for messages, and Tag tells that copy from a later one.
	Name, Tag string `json:"-"`
}

// NewID returns an id that no run beside this one has.
func NewID(at time.Time) string {
	return at.UTC().Format(idTime) + "-" + strings.ToLower(rand.Text()[:10])
}

// Encode returns the file's content.
func (f File) Encode() ([]byte, error) {
	f.Format = format
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	err := errors.Join(json.NewEncoder(packer).Encode(f), packer.Close())
	return packed.Bytes(), err
}

// Parse reads a recorded run or an event log, compressed or not. A log may hold several runs.
func Parse(name string, data []byte) ([]File, error) {
	text, err := source.Unpack(data, new(bytes.Buffer))
	var files []File
	switch start := text[:min(len(text), 64)]; {
	case err != nil:
	case bytes.Contains(start, []byte(`"histRun"`)):
		files, err = parseRecorded(text)
	default:
		files, err = parseLog(text)
	}
	if err != nil {
		return nil, &source.DamageError{Name: name, Cause: err}
	}
	for i := range files {
		files[i].Name = name
	}
	return files, nil
}

func parseRecorded(text []byte) ([]File, error) {
	var f File
	err := json.Unmarshal(text, &f)
	switch {
	case f.Format > format:
		return nil, fmt.Errorf("a newer hist recorded it, in format %d; upgrade hist", f.Format)
	case err != nil || !validID.MatchString(f.ID):
		return nil, errors.New("the recorded run is cut short or altered")
	}
	return []File{f}, nil
}

func parseLog(text []byte) ([]File, error) {
	files, err := OfLog(text)
	if errors.Is(err, engine.ErrNoEvents) {
		if foreign := input.Recognise(text); foreign != nil {
			return nil, foreign
		}
	}
	return files, err
}

// OfLog returns the runs of an event log. Like [engine.ReadLog], it may return some with an error.
func OfLog(text []byte) ([]File, error) {
	digests, unread := engine.ReadLog(text)
	var files []File
	for _, digest := range digests {
		digest.Secrets = credentialsInEnvironment()
		f := File{Run: digest.Run()}
		// Every copy of a log gets one id. It is a hash of the digest, which holds no secret.
		content, err := json.Marshal(f.Run)
		if err != nil {
			return nil, err
		}
		f.ID = fmt.Sprintf("%s-%016x", time.Unix(f.Start, 0).UTC().Format(idTime), xxh3.Hash(content))
		files = append(files, f)
	}
	return files, unread
}

// credentialsInEnvironment are likely to be those that the run had.
func credentialsInEnvironment() []string {
	const shortest = 8
	var found []string
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		if len(value) >= shortest && (redact.Sensitive(name) || strings.HasPrefix(name, "SST_SECRET_")) {
			found = append(found, value)
		}
	}
	return found
}
