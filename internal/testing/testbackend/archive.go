// Package testbackend gives tests a backend folder: a recorded history, a public one, or one
// written from a few lines of Go.
package testbackend

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// URL returns the backend URL of a folder.
func URL(dir string) string { return "file://" + filepath.ToSlash(dir) }

// Root returns the root of the repository.
func Root() string {
	if _, file, _, _ := runtime.Caller(0); filepath.IsAbs(file) {
		return filepath.Join(file, "..", "..", "..", "..")
	}
	dir, _ := os.Getwd() // under -trimpath; tests start in their package
	for dir != filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
		dir = filepath.Dir(dir)
	}
	return dir
}

// RecordedArchive returns the path of an archive in testdata/real, stories, events or cases, or else in testdata/recorded.
func RecordedArchive(name string) string {
	for _, folder := range []string{"real", "stories", "events", "cases"} {
		if slices.Contains(namesIn(folder), name) {
			return archiveIn(folder, name)
		}
	}
	return archiveIn("recorded", name)
}

func archiveIn(folder, name string) string {
	return filepath.Join(Root(), "testdata", folder, name+".tar.gz")
}

// PublicArchive returns the path of a public history, which may not exist: those are kept beside
// the repository, not in it.
func PublicArchive(name string) string {
	return filepath.Join(Root(), "..", "shared", "corpus", "public", name+".tar.gz")
}

// RecordedNames lists the histories that simulated providers made.
func RecordedNames() []string { return namesIn("recorded") }

// RealNames lists the histories that real providers made.
func RealNames() []string { return slices.Concat(namesIn("real"), namesIn("stories")) }

func namesIn(folder string) []string {
	names, _ := filepath.Glob(archiveIn(folder, "*"))
	for i, path := range names {
		names[i] = strings.TrimSuffix(filepath.Base(path), ".tar.gz")
	}
	return names
}

// Recorded unpacks a recorded history into a temporary folder, which the test may change.
func Recorded(tb testing.TB, name string) string {
	tb.Helper()
	dir := tb.TempDir()
	if err := Unpack(RecordedArchive(name), dir); err != nil {
		tb.Fatal(err)
	}
	return dir
}

// Public is like Recorded for a public history. It skips the test where those are absent.
func Public(tb testing.TB, name string) string {
	tb.Helper()
	if _, err := os.Stat(filepath.Dir(PublicArchive(name))); err != nil {
		tb.Skip("the public histories are not in ../shared")
	}
	dir := tb.TempDir()
	if err := Unpack(PublicArchive(name), dir); err != nil {
		tb.Fatal(err)
	}
	return dir
}

// Unpack writes an archive's files into dir. A top folder named like the archive is left out.
func Unpack(archive, dir string) error {
	file, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return fmt.Errorf("%s: %w", archive, err)
	}
	top := strings.TrimSuffix(filepath.Base(archive), ".tar.gz") + "/"
	for files := tar.NewReader(unzipped); ; {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("%s: %w", archive, err)
		}
		name := strings.TrimPrefix(header.Name, top)
		if header.Typeflag != tar.TypeReg || !filepath.IsLocal(name) {
			continue
		}
		data, err := io.ReadAll(files)
		if err == nil {
			err = writeFile(filepath.Join(dir, name), data)
		}
		if err == nil {
			err = os.Chtimes(filepath.Join(dir, name), header.ModTime, header.ModTime)
		}
		if err != nil {
			return err
		}
	}
}

func writeFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o644)
}
