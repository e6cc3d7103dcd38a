package files

import (
	"bytes"
	"context"
	"errors"
	"hash/maphash"
	"path/filepath"
	"regexp"
	"time"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/ingest/source"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/work"
)

// file is what is remembered of one file between Open and its fetch.
type file struct {
	path        string
	historyPath string
	// stateMissing marks a history file without its checkpoint.
	stateMissing bool
	// piped is the content of a pipe.
	piped *bytes.Buffer

	name fileName
	key  string
	// damage says why the file is unusable.
	damage error

	stack        state.StackName // from the URNs
	claimedStack string
	written      time.Time // the manifest's time
	ids          identifiers
	json         span
	textHash     uint64
}

func inspectAll(all []*file) error {
	group, _ := work.NewGroup(context.Background(), parallelism)
	for _, f := range all {
		group.Go(f.inspect)
	}
	return group.Wait()
}

func (f *file) inspect() error {
	f.name = parseName(filepath.Base(f.path))
	if f.piped != nil {
		f.name = parseName(pipeName)
	}
	if f.stateMissing {
		f.key = f.name.key(time.Time{}, "absent")
		return nil
	}
	text, err := f.text()
	var d *deployment
	switch damage, damaged := errors.AsType[*source.DamageError](err); {
	case damaged:
		f.damage = damage.Cause
	case errors.Is(err, source.ErrGone):
		f.damage = errors.New("it is a broken link, or has just been removed")
	case err != nil:
		return err
	default:
		d, f.json, f.damage = findState(text)
	}
	if f.damage != nil {
		f.salvage(text)
		f.key = f.name.key(f.written, "damaged")
		return nil
	}
	f.stack, f.claimedStack, f.written, f.ids = d.stack(), d.claimedStack, d.time(), d.identifiers()
	f.textHash = maphash.Bytes(seed, text)
	f.key = f.name.key(f.written, digest(text[f.json.start:f.json.end]))
	return nil
}

var manifestTime = regexp.MustCompile(`"manifest"\s*:\s*\{\s*"time"\s*:\s*"([^"]*)"`)

// salvage reads stack and time from a damaged state. A log that mentions a URN is not one.
func (f *file) salvage(text []byte) {
	if match := manifestTime.FindSubmatchIndex(text); match != nil && !errors.Is(f.damage, errNotState) {
		f.written, _ = time.Parse(time.RFC3339, string(text[match[2]:match[3]]))
		f.stack = stackInText(text[match[1]:])
	}
}

// isVersion reports whether the file is meant to be a state, usable or not.
func (f *file) isVersion() bool {
	switch {
	case f.damage == nil, f.stack.Stack != "", !f.written.IsZero(), f.name.stamp != 0:
		return true
	case errors.Is(f.damage, errNotState):
		return f.name.isJSON && f.name.numbered
	}
	return f.name.isJSON
}

func (f *file) entry() source.Entry {
	entry := source.Entry{Key: f.key, Name: f.path, Time: f.written}
	if f.name.stamp != 0 {
		entry.Time = time.Unix(0, f.name.stamp).UTC()
	}
	if !f.stateMissing {
		entry.State = f.readState
	}
	if f.historyPath != "" {
		entry.Update = f.readUpdate
	}
	return entry
}

func (f *file) readState(ctx context.Context, buf *bytes.Buffer) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if f.damage != nil {
		return &source.DamageError{Name: f.path, Cause: f.damage}
	}
	text, err := f.text()
	if err != nil {
		return err
	}
	if maphash.Bytes(seed, text) != f.textHash {
		return errs.Errorf("%s changed while hist was reading it", f.path).Hint("run the command again")
	}
	buf.Write(text[f.json.start:f.json.end])
	return nil
}

func (f *file) readUpdate(context.Context) (*state.Update, error) {
	text, err := readText(f.historyPath)
	if err != nil {
		return nil, err
	}
	return source.DecodeHistory(f.historyPath, text)
}
