package team

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/input"
)

const byteOrderMark = "\uFEFF"

// Append adds an entry to the end of the file's list, and creates the file if there is none. It changes
// no other line, so comments and layout stay. On success, f is the file as it now is.
func (f *File) Append(e Entry) error {
	data, err := read(f.Path)
	if err != nil {
		return err
	}
	old, top, err := parse(f.Path, data)
	if err != nil {
		return err
	}
	entry := e.lines()
	if _, _, err := parse("the new entry", []byte("accept:\n"+strings.Join(entry, "\n"))); err != nil {
		return errors.Unwrap(err) // without a line that the user cannot see
	}
	text := insert(string(input.Text(data)), top, entry)
	if bytes.HasPrefix(data, []byte(byteOrderMark)) {
		text = byteOrderMark + text
	}
	grown, _, err := parse(f.Path, []byte(text))
	if err != nil || len(grown.Accept) != len(old.Accept)+1 || len(grown.Facts) != len(old.Facts) {
		return errs.Errorf("cannot add to %s without changing how it is laid out", f.Path).
			Hint("Add this under accept yourself:\n%s", strings.Join(entry, "\n"))
	}
	if err := replace(f.Path, text); err != nil {
		return fmt.Errorf("cannot write %s: %w", f.Path, err)
	}
	f.Facts, f.Accept = grown.Facts, grown.Accept
	return nil
}

// lines spells the entry as a member of a list, with each value on one line.
func (e Entry) lines() (lines []string) {
	lead := "- "
	for i, value := range []string{e.ID, e.Type, e.Resource, e.Path, e.Stack, e.Summary, e.Reason} {
		if strings.TrimSpace(value) == "" {
			continue
		}
		value = strings.ToValidUTF8(value, "\uFFFD")
		spelled, _ := yaml.Marshal(value) // a string always encodes
		text := strings.TrimSuffix(string(spelled), "\n")
		if strings.ContainsAny(text, "\n\u0085\u2028\u2029") {
			text = strconv.Quote(value) // YAML has all of Go's escapes
		}
		lines, lead = append(lines, lead+entryKeys[i]+": "+text), "  "
	}
	if !e.Until.IsZero() {
		lines = append(lines, lead+"until: "+e.Until.Format(time.DateOnly))
	}
	return lines
}

// insert puts an entry's lines at the end of the accept list, in the file's own indentation and line endings.
func insert(text string, top *yaml.Node, entry []string) string {
	newline := "\n"
	if strings.Contains(text, "\r\n") {
		newline = "\r\n"
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += newline
	}
	lines := slices.Collect(strings.Lines(text))
	key, list, next := acceptList(top)
	end, margin, added := len(lines), "", ""
	if top != nil {
		margin = strings.Repeat(" ", top.Column-1)
	}
	indent := margin + "  "
	if key == nil {
		added = margin + "accept:" + newline
	} else {
		if next != nil {
			end = min(end, next.Line-1)
		}
		// Blank lines and comments at the margin belong to what follows.
		for end > key.Line && (strings.TrimSpace(lines[end-1]) == "" || strings.HasPrefix(lines[end-1], margin+"#")) {
			end--
		}
		if len(list.Content) > 0 {
			indent = strings.Repeat(" ", list.Column-1)
		} else if list.Line <= len(lines) {
			lines[list.Line-1] = withoutEmptyList(lines[list.Line-1], list)
		}
	}
	for _, line := range entry {
		added += indent + line + newline
	}
	return strings.Join(slices.Insert(lines, end, added), "")
}

// withoutEmptyList takes the [], ~ or null out of a line.
func withoutEmptyList(line string, list *yaml.Node) string {
	if list.Kind == yaml.SequenceNode {
		return strings.Replace(line, " []", "", 1)
	} else if list.Value != "" {
		return strings.Replace(line, " "+list.Value, "", 1)
	}
	return line
}

// acceptList returns the key accept, its value and the key after it. Each may be nil.
func acceptList(top *yaml.Node) (key, list, next *yaml.Node) {
	for i := 0; top != nil && i < len(top.Content); i += 2 {
		if key != nil {
			return key, list, top.Content[i]
		}
		if top.Content[i].Value == "accept" {
			key, list = top.Content[i], top.Content[i+1]
		}
	}
	return key, list, nil
}

// replace writes beside the file and then renames, so that a full disk loses nothing.
func replace(path, text string) error {
	mode := os.FileMode(0o644)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	temporary := fmt.Sprintf("%s.%d.tmp", path, os.Getpid())
	defer os.Remove(temporary)
	if err := os.WriteFile(temporary, []byte(text), mode); err != nil {
		return err
	}
	return os.Rename(temporary, path)
}
