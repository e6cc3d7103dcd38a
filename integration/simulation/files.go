package simulation

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stackhist/hist/integration/internal/harness/toy"
)

const backendFolder = "backend"

// Files are files by their path.
type Files map[string]File

// File is a file's content, and when that was written.
type File struct {
	Data []byte
	Time time.Time
}

// readFiles reads a folder, and puts a prefix before each path.
func readFiles(t testing.TB, dir, prefix string) Files {
	t.Helper()
	files := Files{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasSuffix(name, ".attrs") { // a local backend works without those
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		files[path.Join(prefix, name)] = File{data, info.ModTime()}
		return err
	}))
	return files
}

func (f Files) write(t testing.TB, dir string) {
	t.Helper()
	for name, file := range f {
		name = filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(name), 0o700))
		mode := os.FileMode(0o600)
		if bytes.HasPrefix(file.Data, []byte("#!")) {
			mode = 0o700
		}
		must(t, os.WriteFile(name, file.Data, mode))
		must(t, os.Chtimes(name, file.Time, file.Time))
	}
}

// with returns these files, overlaid with others.
func (f Files) with(others Files) Files {
	all := Files{}
	maps.Copy(all, f)
	maps.Copy(all, others)
	return all
}

// since returns the files that are new or have changed. Neither Pulumi nor git removes one.
func (f Files) since(earlier Files) Files {
	changed := maps.Clone(f)
	maps.DeleteFunc(changed, func(name string, file File) bool {
		old, ok := earlier[name]
		return ok && bytes.Equal(old.Data, file.Data) && old.Time.Equal(file.Time)
	})
	return changed
}

// versions counts the history of the story's stack, which gives the number that hist has for the latest.
func (f Files) versions() (count int) {
	for name := range f {
		if strings.Contains(name, "/history/"+mainProject+"/") && strings.HasSuffix(name, ".history.json") {
			count++
		}
	}
	return count
}

// State is the entries of a checkpoint.
type State []Entry

// Entry is one resource of a State. Its secrets are encrypted.
type Entry struct {
	URN, Type, ID              string
	Delete, PendingReplacement bool
	Inputs, Outputs            toy.Props
	IgnoreChanges              []string
}

func (f Files) state(project string) State {
	var file struct {
		Checkpoint struct{ Latest struct{ Resources State } }
	}
	if err := json.Unmarshal(f[path.Join(backendFolder, ".pulumi/stacks", project, stackName+".json")].Data, &file); err != nil {
		panic("the state of " + project + " cannot be read: " + err.Error())
	}
	return file.Checkpoint.Latest.Resources
}

// isLive is false for an old copy, and for an entry whose object was deleted to make way for its replacement.
func (e Entry) isLive() bool { return !e.Delete && !e.PendingReplacement }

// live returns the live entry of a resource, under any of its names, or an empty one.
func (s State) live(story *Story, name string) Entry {
	for _, e := range s {
		if e.isLive() && story.firstName(e.URN) == story.firstName(name) {
			return e
		}
	}
	return Entry{}
}

func (s State) has(name string) bool {
	return slices.ContainsFunc(s, func(e Entry) bool { return nameIn(e.URN) == name })
}

// Holders returns the entries that stand for an object of the cloud.
func (s State) Holders(id string) State {
	return slices.DeleteFunc(slices.Clone(s), func(e Entry) bool { return e.ID != id || e.PendingReplacement })
}

// only returns the entry of an object, if it has just one and that is live.
func (s State) only(id string) (Entry, bool) {
	if holders := s.Holders(id); len(holders) == 1 && holders[0].isLive() {
		return holders[0], true
	}
	return Entry{}, false
}

func (s State) outputs() toy.Props {
	for _, e := range s {
		if e.Type == "pulumi:pulumi:Stack" {
			return e.Outputs
		}
	}
	return nil
}
