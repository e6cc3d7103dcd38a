package index

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"strings"

	"github.com/stackhist/hist/internal/index/internal/disk"
)

// takeTime takes the time of an ingest that found nothing new, which only the label beside the file has.
func takeTime(s *Stack, label Stack) {
	if s.ID == label.ID && s.Versions == label.Versions && s.Latest == label.Latest && label.IngestedAt.After(s.IngestedAt) {
		s.IngestedAt = label.IngestedAt
	}
}

// Beside each index file lies a copy of its label, so that stacks can be listed and named while
// the file itself is locked or damaged.
func labelPath(path string) string { return strings.TrimSuffix(path, fileSuffix) + ".json" }

type label struct {
	Stack    json.RawMessage `json:"stack"`
	Checksum uint32          `json:"checksum"`
}

func encodeLabel(stack Stack) ([]byte, error) {
	text, err := json.Marshal(stack)
	if err != nil {
		return nil, err
	}
	return json.Marshal(label{text, crc32.Checksum(text, crc32.MakeTable(crc32.Castagnoli))})
}

// touchLabel writes a label over one that differs only in its time. That takes a fraction of the
// time of a rename, and whoever reads it half written turns to the file's own.
func touchLabel(path string, stack Stack) error {
	text, err := encodeLabel(stack)
	if err == nil {
		err = disk.BeforeWrite()
	}
	if err == nil {
		err = overwrite(labelPath(path), text)
	}
	if err != nil {
		return fmt.Errorf("cannot write to the index: %w", err)
	}
	return nil
}

// overwrite covers all that a file held, with spaces after a shorter text.
func overwrite(path string, text []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	info, err := file.Stat()
	if err == nil {
		_, err = file.Write(append(text, bytes.Repeat([]byte(" "), max(int(info.Size())-len(text), 0))...))
	}
	return errors.Join(err, file.Close())
}

func writeLabel(path string, stack Stack) error {
	text, err := encodeLabel(stack)
	if err == nil {
		err = disk.BeforeWrite()
	}
	temporary := labelPath(path) + temporarySuffix
	if err == nil {
		err = os.WriteFile(temporary, text, 0o600)
	}
	if err == nil {
		err = disk.Rename(context.Background(), temporary, labelPath(path), nil) // a listing holds it only for a moment
	}
	if err != nil {
		_ = os.Remove(temporary) // the earlier label stays
		return fmt.Errorf("cannot write to the index: %w", err)
	}
	return nil
}

func readLabel(path string) (stack Stack, ok bool) {
	var stored label
	text, err := os.ReadFile(labelPath(path))
	ok = err == nil && json.Unmarshal(text, &stored) == nil && stored.Checksum == crc32.Checksum(stored.Stack, crc32.MakeTable(crc32.Castagnoli)) &&
		json.Unmarshal(stored.Stack, &stack) == nil
	return stack, ok
}
