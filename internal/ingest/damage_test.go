package ingest_test

import (
	"bytes"
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/ingest"
	"github.com/stackhist/hist/internal/testing/testbackend"
)

// damages are the ways in which a file goes bad.
var damages = map[string]func(whole []byte) []byte{
	"truncated":  func(whole []byte) []byte { return whole[:len(whole)*2/3] },
	"empty":      func([]byte) []byte { return nil },
	"zeros":      func(whole []byte) []byte { return make([]byte, len(whole)) },
	"error page": func([]byte) []byte { return []byte("<html><body>503 Slow Down</body></html>") },
	"error JSON": func([]byte) []byte { return []byte(`{"code":500,"message":"try again"}`) },
	"bad gzip":   func(whole []byte) []byte { return gzipped(whole)[:60] },
	"bad zstd":   func(whole []byte) []byte { return zstded(whole)[:60] },
	"unknown schema": func(whole []byte) []byte {
		if newer := bytes.Replace(whole, []byte(`"version": 3`), []byte(`"version": 99`), 1); !bytes.Equal(newer, whole) {
			return newer
		}
		return []byte("[]")
	},
}

// spoil damages a file, and returns the function that mends it.
func spoil(t *testing.T, path string, damage func([]byte) []byte) (mend func()) {
	whole := must(os.ReadFile(path))
	writeFile(t, path, damage(whole))
	return func() { writeFile(t, path, whole) }
}

func wantDamage(t *testing.T, result *ingest.Result, version, path string) {
	t.Helper()
	if len(result.Damage) != 1 || result.Damage[0].Version != version || !strings.Contains(result.Damage[0].Problem, path) {
		t.Errorf("damage = %v, want version %s and %s", result.Damage, version, path)
	}
}

func TestDamagedFileIsSkippedUntilMended(t *testing.T) {
	for name, damage := range damages {
		for part, sizes := range map[string]string{"checkpoint": "1=10 2=damaged 3=30", "history": "1=10 2=20 3=30"} {
			t.Run(name+" "+part, func(t *testing.T) {
				t.Parallel()
				f, stack := newFixture(t), testbackend.New(t, t.TempDir())
				entry := grow(stack, 10, 20, 30)[1]
				path := map[string]string{"checkpoint": entry.Checkpoint, "history": entry.History}[part]
				mend := spoil(t, path, damage)

				result := f.ingest(stack)
				wantDamage(t, result, "2", path)
				f.wantSizes(result.Stack, sizes)

				result = f.ingest(stack)
				wantEqual(t, "damage that is known", result.Damage, nil)
				wantSaid(t, result, "version 2 is still damaged")

				mend()
				result = f.ingest(stack)
				wantSaid(t, result)
				whole := newFixture(t)
				wantSameContents(t, f.contents(result.Stack), whole.contents(whole.ingest(stack).Stack))
			})
		}
	}
}

func TestDamagedLiveCheckpoint(t *testing.T) {
	f, stack := newFixture(t), testbackend.New(t, t.TempDir())
	grow(stack, 10)
	stack.Edit(disk(11))
	mend := spoil(t, stack.LivePath(), damages["truncated"])
	wantDamage(t, f.ingest(stack), "live", stack.LivePath())
	result := f.ingest(stack)
	wantEqual(t, "damage that is known", result.Damage, nil)
	wantSaid(t, result, "still damaged")
	mend()
	f.wantSizes(f.ingest(stack).Stack, "1=10 1+1=11")
}

func TestLiveCheckpointCoversForADamagedLastEntry(t *testing.T) {
	f, stack := newFixture(t), testbackend.New(t, t.TempDir())
	mend := spoil(t, grow(stack, 10, 20)[1].Checkpoint, damages["empty"])
	f.wantSizes(f.ingest(stack).Stack, "1=10 2=damaged 2+1=20?")
	mend()
	f.wantSizes(f.ingest(stack).Stack, "1=10 2=20")
}

func TestHalfOfAPairOnlyWarns(t *testing.T) {
	f, stack := newFixture(t), testbackend.New(t, t.TempDir())
	entries := grow(stack, 10, 20, 30, 40)
	check(t, os.Remove(entries[0].Checkpoint))
	check(t, os.Remove(entries[2].History))
	result := f.ingest(stack)
	wantEqual(t, "damage", result.Damage, nil)
	wantSaid(t, result, "no checkpoint for version 1", "no history file for version 3")
	f.wantSizes(result.Stack, "1=pruned 2=20 3=30 4=40")
}

func TestGapChangesNothingByItself(t *testing.T) {
	f, stack := newFixture(t), testbackend.New(t, t.TempDir())
	var entries []testbackend.Entry
	for range 3 {
		entries = append(entries, stack.Up(testbackend.Provider("p", nil), testbackend.Resource{Name: "db", Provider: "p"}))
	}
	spoil(t, entries[1].Checkpoint, damages["truncated"])
	f.view(f.ingest(stack).Stack, func(r *index.Reader) {
		wantEqual(t, "events and episodes", len(r.Events(1))+len(r.Events(2))+len(r.Faults())+len(r.Unfinished()), 0)
		wantEqual(t, "version 3 is marked as after a gap", r.Versions()[2].AfterGap, true)
	})
}

func TestDamagedExportKeepsItsNumber(t *testing.T) {
	for name, damage := range damages {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f, paths := newFixture(t), exportsOf(t, 10, 20, 30)
			mend := spoil(t, paths[1], damage)
			result := f.ingestFiles(paths...)
			wantDamage(t, result, "2", paths[1])
			f.wantSizes(result.Stack, "1=10 2=damaged 3=30")
			wantEqual(t, "damage that is known", f.ingestFiles(paths...).Damage, nil)

			mend()
			f.wantSizes(f.ingestFiles(paths...).Stack, "1=10 2=20 3=30")
			wantEqual(t, "added", f.ingestFiles(paths...).Added, 0)

			spoil(t, paths[1], damage)
			f.ingestFiles(paths...)
			mend()
			f.wantSizes(f.ingestFiles(paths...).Stack, "1=10 2=20 3=30")
		})
	}
}

func TestBackendFilesSavedByAnEditorAreNoDamage(t *testing.T) {
	f, stack := newFixture(t), testbackend.New(t, t.TempDir())
	entry := grow(stack, 10)[0]
	stack.Edit(disk(11))
	for _, path := range []string{entry.Checkpoint, entry.History, stack.LivePath()} {
		spoil(t, path, func(whole []byte) []byte {
			return must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(whole))
		})
	}
	result := f.ingest(stack)
	wantEqual(t, "damage", result.Damage, nil)
	f.wantSizes(result.Stack, "1=10 1+1=11")
	live := must(opener(t, stack.URL())().Live(t.Context(), result.Stack.Name))
	wantEqual(t, "the live state is JSON", json.Valid(live.JSON), true)
}

func TestForeignFilesAreToldOnceWithTheirCause(t *testing.T) {
	starting := func(start string) func([]byte) []byte { return func([]byte) []byte { return []byte(start) } }
	for want, damage := range map[string]func([]byte) []byte{
		"git-crypt":      starting("\x00GITCRYPT\x00\x9c\x01"),
		"Git LFS":        starting("version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n"),
		"with age":       starting("age-encryption.org/v1\n-> X25519 abc\n"),
		"HTML":           starting("\n<!DOCTYPE html><title>Sign in</title>"),
		"merge conflict": func(whole []byte) []byte { return slices.Concat(whole[:1], []byte("\n<<<<<<< HEAD\n"), whole[1:]) },
		"SOPS": func(whole []byte) []byte {
			return regexp.MustCompile(`: ?("[^"]*"|\d+)`).ReplaceAll(whole, []byte(`: "ENC[AES256_GCM,data:AA==,type:str]"`))
		},
		"byte order mark": func(whole []byte) []byte {
			return must(unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().Bytes(whole))
		},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			f, stack := newFixture(t), testbackend.New(t, t.TempDir())
			mends := []func(){}
			for _, entry := range grow(stack, 10, 20, 30) {
				mends = append(mends, spoil(t, entry.Checkpoint, damage), spoil(t, entry.History, damage))
			}
			mends = append(mends, spoil(t, stack.LivePath(), damage))
			for _, newDamage := range []int{4, 0} {
				result := f.ingest(stack)
				wantEqual(t, "new damage", len(result.Damage), newDamage)
				wantEqual(t, "warnings", len(result.Warnings), 1)
				wantSaid(t, result, "7 files cannot be read", want)
			}
			for _, mend := range mends {
				mend()
			}
			f.wantSizes(f.ingest(stack).Stack, "1=10 2=20 3=30")

			paths := exportsOf(t, 10, 20)
			spoil(t, paths[0], damage)
			spoil(t, paths[1], damage)
			backend, err := ingest.OpenFiles(t.Context(), paths, "")
			if err == nil { // enough is left of the files to tell their stack
				wantSaid(t, must(f.try(backend, "")), "2 files cannot be read", want)
			} else {
				wantError(t, err, "2 files cannot be read", want)
			}
		})
	}
}
