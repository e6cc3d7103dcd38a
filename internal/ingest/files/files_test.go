package files

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/ingest/source"
)

// export is a state of shop/<stack>, written on a day of January, whose ids all end in id.
func export(stack string, day int, id string) string {
	return fmt.Sprintf(`{"version": 3, "deployment": {
  "manifest": {"time": "2025-01-%02dT10:00:00Z"},
  "resources": [
    {"urn": "urn:pulumi:%[2]s::shop::pulumi:providers:aws::default", "type": "pulumi:providers:aws", "id": "p%[3]s"},
    {"urn": "urn:pulumi:%[2]s::shop::aws:s3:Bucket::café", "type": "aws:s3:Bucket", "id": "b%[3]s"}
  ]}}`, day, stack, id)
}

func write(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return dir
}

func listings(t *testing.T, oneStack string, paths ...string) map[string]*source.Listing {
	t.Helper()
	src, err := Open(paths, oneStack)
	check(t, err)
	stacks, err := src.Stacks(t.Context())
	check(t, err)
	all := map[string]*source.Listing{}
	for _, stack := range stacks {
		all[stack.String()], err = src.List(t.Context(), stack)
		check(t, err)
	}
	return all
}

func dev(t *testing.T, files map[string]string) *source.Listing {
	t.Helper()
	listing := listings(t, "", write(t, files))["shop/dev"]
	if listing == nil {
		t.Fatal("no stack shop/dev")
	}
	return listing
}

func wantNames(t *testing.T, listing *source.Listing, want ...string) {
	t.Helper()
	var got []string
	for _, entry := range listing.Entries {
		got = append(got, filepath.Base(entry.Name))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func hasNote(listing *source.Listing, text string) bool {
	return strings.Contains(strings.Join(slices.Concat(listing.Notes, listing.Warnings), "\n"), text)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestWaysOfSaving(t *testing.T) {
	plain := export("dev", 1, "")
	encode := func(e encoding.Encoding, text string) string {
		encoded, err := e.NewEncoder().String(text)
		check(t, err)
		return encoded
	}
	powerShell := encode(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), strings.ReplaceAll("warning: x\n"+plain+"\n", "\n", "\r\n"))
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, _ = w.Write([]byte(powerShell))
	check(t, w.Close())

	key := dev(t, map[string]string{"s.json": plain}).Entries[0].Key
	for way, content := range map[string]string{
		"PowerShell": powerShell,
		"gzip":       zipped.String(),
		"BOM":        "\ufeff" + plain,
		"UTF-16 BE":  encode(unicode.UTF16(unicode.BigEndian, unicode.UseBOM), plain),
		"warnings":   "warning: {a} b\n{oops}\n{\"level\":\"warn\"}\n  " + plain + "\nwarning: a new version {3}\n",
	} {
		entry := dev(t, map[string]string{"s.json": content}).Entries[0]
		var buf bytes.Buffer
		check(t, entry.State(t.Context(), &buf))
		if got := strings.ReplaceAll(buf.String(), "\r", ""); got != plain || entry.Key != key {
			t.Errorf("%s: key %s, state %s", way, entry.Key, got)
		}
	}
}

func TestOrderAndLastingKeys(t *testing.T) {
	for _, test := range []struct {
		names []string
		days  []int
		note  string
	}{
		{[]string{"v2.json", "v9.json", "v10.json", "current.json"}, []int{1, 5, 1, 6}, "as when an old state is imported"},
		{[]string{"api-v2-v3.json", "api-v2-v11.json.gz"}, []int{2, 1}, "by the version number"},
		{[]string{"2-broke.json", "10-ok.json", "state-011.json"}, []int{3, 2, 1}, "by the version number"},
		{[]string{"us-west-2.json", "us-east-1.json", "cli-v3.1.0.json"}, []int{1, 2, 3}, "by manifest time"},
		{[]string{"before.json", "s.json", "s (2).json", "s (10).json", "after.json"}, []int{1, 1, 1, 1, 1}, "same manifest time"},
		{[]string{"export-2025-01-05.json", "x.json", "export-20250107T0900.json"}, []int{4, 6, 1}, "the date in their names"},
		{[]string{"export-30-01-2025.json", "export-02-02-2025.json"}, []int{1, 2}, "by manifest time"},
		{[]string{"api-v2-before.json", "api-v2-after.json"}, []int{1, 1}, "same manifest time"},
		{[]string{"z.json", "a.json"}, []int{99, 1}, "no usable manifest time"},
		{[]string{"dev-3.json", "dev-2.json"}, []int{1, 2}, "by manifest time but not by name"},
		{[]string{"dev.1700000000000000001.json", "dev-1700000000000000002.checkpoint.json"}, []int{2, 1}, "by the time stamp"},
	} {
		files := map[string]string{}
		for i, name := range test.names {
			files[name] = export("dev", test.days[i], "")
		}
		listing := dev(t, files)
		wantNames(t, listing, test.names...)
		if !hasNote(listing, test.note) || hasNote(listing, "separate deployments") {
			t.Errorf("%q: notes %q, want %q", test.names, listing.Notes, test.note)
		}
		for _, entry := range listing.Entries {
			name := filepath.Base(entry.Name)
			if alone := dev(t, map[string]string{name: files[name]}).Entries[0].Key; alone != entry.Key {
				t.Errorf("%s has key %s alone and %s among others", name, alone, entry.Key)
			}
		}
	}
}

func TestOverwrittenFileComesLast(t *testing.T) {
	var known []string
	for i := range 10 {
		files := map[string]string{"state.json": export("dev", 1, fmt.Sprint(i))}
		listing, again := dev(t, files), dev(t, files)
		settleKeys(listing, known)
		known = append(known, listing.Entries[0].Key)
		if settleKeys(again, known); again.Entries[0].Key != known[i] {
			t.Errorf("key %s became %s", known[i], again.Entries[0].Key)
		}
	}
	if !slices.IsSorted(known) || len(slices.Compact(known)) != 10 {
		t.Errorf("keys %q", known)
	}
}

func TestDigestLeavesOutSecrets(t *testing.T) {
	const form = `{"a": {"plaintext" : "\"%s\""}, "integrity_error": {"env_vars": {"A": "}%[1]s"}, "command": "up %[1]s"}, "b": %d}`
	of := func(secret string, b int) string { return digest(fmt.Appendf(nil, form, secret, b)) }
	if of("one", 1) != of("other", 1) || of("one", 1) == of("one", 2) {
		t.Error("the digest must follow everything but secrets")
	}
}

func TestGrouping(t *testing.T) {
	dir := write(t, map[string]string{
		"a/v1.json": export("dev", 1, "x"),
		"a/v2.json": export("dev", 2, "y"),
		"a/v3.json": `{"version":3,"deployment":null}`,
		"b/v4.json": export("prod", 3, "z"),
		"v5.json":   `{"version":3,"checkpoint":{"stack":"organization/shop/prod"}}`,
		"v6.json":   `{"version":3,"deployment":{}}`,
	})
	all := listings(t, "", dir)
	wantNames(t, all["shop/dev"], "v1.json", "v2.json", "v3.json")
	wantNames(t, all["shop/prod"], "v4.json", "v5.json")
	if !hasNote(all["shop/dev"], "separate deployments") || !hasNote(all["shop/dev"], "v6.json: it has no resources") {
		t.Errorf("notes %q", all["shop/dev"].Notes)
	}
	wantNames(t, listings(t, "one", dir, dir)["shop/one"], "v1.json", "v2.json", "v3.json", "v4.json", "v5.json", "v6.json")
}

func TestDamagedAndForeignFiles(t *testing.T) {
	good := export("dev", 1, "")
	listing := dev(t, map[string]string{
		"v1.json": good, "v2.json": good[:len(good)-20], "v3.json": "", "v4.json": good + good,
		"v5.json": strings.Replace(good, `"resources"`, `resources`, 1), "v6.json": strings.Repeat(`{"a":`, 200_000),
		"v7.json": strings.Replace(good, "é", "\xe9", 1), "package.json": `{"version":"1"}`, "up.log": "error: urn:pulumi:dev::shop::a::b failed",
	})
	wantNames(t, listing, "v1.json", "v2.json", "v3.json", "v4.json", "v5.json", "v6.json", "v7.json")
	for i, want := range []error{nil, errCutShort, errEmpty, errSeveral, errBadJSON, errBadJSON, errEncoding} {
		err := listing.Entries[i].State(t.Context(), new(bytes.Buffer))
		if _, damaged := errors.AsType[*source.DamageError](err); !errors.Is(err, want) || damaged != (want != nil) {
			t.Errorf("v%d: got %v, want %v", i+1, err, want)
		}
	}
	if !hasNote(listing, "package.json: it is JSON, but no Pulumi") || !hasNote(listing, "up.log: it holds no JSON") {
		t.Errorf("notes %q", listing.Notes)
	}
}

func TestHistoryPairs(t *testing.T) {
	entries := dev(t, map[string]string{
		"dev-1700000000000000001.checkpoint.json":       export("dev", 1, ""),
		"dev-1700000000000000001.checkpoint.json.attrs": "{}",
		"dev-1700000000000000001.history.json":          `{"kind":"refresh"}`,
		"dev-1700000000000000002.history.json":          `{"kind":"update"}`,
	}).Entries
	if len(entries) != 2 || entries[0].State == nil || entries[1].State != nil {
		t.Fatalf("entries %+v", entries)
	}
	if update, err := entries[0].Update(t.Context()); err != nil || update.Kind != "refresh" {
		t.Errorf("update %+v, %v", update, err)
	}
}

func TestCheckpointsWithoutEnvelopeOrManifest(t *testing.T) {
	const form = `{"target":"dev","latest":{"time":"2017-11-0%dT10:00:00-08:00","resources":[{"urn":"urn:pulumi:dev::shop::a:b:C::d"}]}}`
	wantNames(t, dev(t, map[string]string{"b.json": fmt.Sprintf(form, 1), "a.json": fmt.Sprintf(form, 2)}), "b.json", "a.json")
}

func TestRefusals(t *testing.T) {
	dir := write(t, map[string]string{"backend/.pulumi/stacks/dev.json": "{}", "page.json": "<html>"})
	for path, want := range map[string]string{
		"absent": "no such file", "backend": "use --backend", "backend/.pulumi": "use --backend", "page.json": "page.json: it is an HTML",
	} {
		if _, err := Open([]string{filepath.Join(dir, path)}, ""); err == nil || !strings.Contains(errs.Text(err), want) {
			t.Errorf("%s: got %v, want %q", path, err, want)
		}
	}
}
