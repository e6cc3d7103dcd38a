package diy

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/stackhist/hist/internal/ingest/source"
	"github.com/stackhist/hist/internal/ingest/store"
	"github.com/stackhist/hist/internal/state"
)

// sampleBackend mixes both layouts with everything that Pulumi and its users leave in a store.
func sampleBackend() map[string]string {
	const history = ".pulumi/history/shop/eu-1.prod/eu-1.prod-"
	return map[string]string{
		".pulumi/meta.yaml":                                "version: 1",
		".pulumi/stacks/shop/eu-1.prod.json":               "live",
		".pulumi/stacks/shop/eu-1.prod.json.bak":           "ignored",
		".pulumi/stacks/shop/eu-1.prod.json.attrs":         "ignored",
		".pulumi/stacks/shop/eu-1.prod.json.17":            "ignored",
		".pulumi/stacks/shop/eu-1.prod.pulumi-tags":        "ignored",
		".pulumi/locks/organization/shop/eu-1.prod/a.json": "{}",
		".pulumi/backups/shop/eu-1.prod/eu-1.prod.9.json":  "ignored",
		history + "9.history.json":                         `{"kind":"update"}`,
		history + "9.checkpoint.json":                      "first",
		history + "10.history.json.gz":                     gzipped(`{"kind":"refresh"}`),
		history + "10.checkpoint.json.zst":                 "second",
		history + "11.history.json":                        `{"kind":"destroy"}`,
		history + "12.checkpoint.json":                     "fourth",
		history + "13.history.json":                        "<html>",
		history + "14.checkpoint.json.1f.tmp":              "ignored",
		".pulumi/stacks/shop.json.gz":                      "legacy live",
		".pulumi/history/shop/shop-5.checkpoint.json":      "legacy",
		".pulumi/history/my_app/lost/lost-6.history.json":  `{"kind":"update"}`,
		".pulumi/history/my-app/lost/lost-7.history.json":  `{"kind":"update"}`,
		".pulumi/stacks/shop/removed.json.bak":             "ignored",
		".pulumi/backups/shop/removed/removed.8.json.gz":   "backup",
	}
}

// checkSampleBackend holds every store to the same answers.
func checkSampleBackend(t *testing.T, url string) {
	t.Helper()
	src := open(t, url)
	stacks, err := src.Stacks(t.Context())
	check(t, err)
	if got := fmt.Sprint(stacks); got != "[my-app/lost my_app/lost shop shop/eu-1.prod]" {
		t.Errorf("stacks %s", got)
	}
	for name, want := range map[state.StackName][]string{
		{Project: "shop", Stack: "eu-1.prod"}: {"9 update first", "10 refresh second", "11 destroy -", "12 - fourth", "13 damaged -", "live", "locked"},
		{Stack: "shop"}:                       {"5 - legacy", "legacy live"},
		{Project: "my_app", Stack: "lost"}:    {"6 update -"},
		{Project: "shop", Stack: "removed"}:   {"8 - backup", "backups"},
	} {
		if got := summarise(t, list(t, src, name.Project, name.Stack)); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
	for _, name := range []state.StackName{{Stack: "absent"}, {}, {Stack: "shop/eu-1.prod"}, {Project: "../stacks", Stack: "shop"}, {Project: ".", Stack: "shop"}} {
		if _, err := src.List(t.Context(), name); !errors.Is(err, source.ErrNoStack) {
			t.Errorf("%s: got %v, want ErrNoStack", name, err)
		}
	}
	if err := src.(*backend).store.Read(t.Context(), "absent", new(bytes.Buffer)); !errors.Is(err, source.ErrGone) {
		t.Errorf("absent key: got %v, want ErrGone", err)
	}
}

func summarise(t *testing.T, listing *source.Listing) (lines []string) {
	t.Helper()
	for _, entry := range listing.Entries {
		if entry.Key != fmt.Sprintf("%020d", entry.Time.UnixNano()) {
			t.Errorf("key %s at time %s", entry.Key, entry.Time)
		}
		kind, content := "-", "-"
		if entry.Update != nil {
			update, err := entry.Update(t.Context())
			if _, damaged := errors.AsType[*source.DamageError](err); damaged {
				kind = "damaged"
			} else {
				check(t, err)
				kind = update.Kind
			}
		}
		if entry.State != nil {
			content = stateOf(t, entry)
		}
		lines = append(lines, fmt.Sprint(entry.Time.UnixNano(), " ", kind, " ", content))
	}
	if listing.Live != nil && listing.Live.Tag != "" {
		lines = append(lines, stateOf(t, *listing.Live))
	}
	if listing.Locked {
		lines = append(lines, "locked")
	}
	if listing.Backups {
		lines = append(lines, "backups")
	}
	return lines
}

func open(t *testing.T, url string) source.Source {
	t.Helper()
	opened, err := store.Open(t.Context(), url)
	check(t, err)
	src, err := Open(t.Context(), opened)
	check(t, err)
	t.Cleanup(func() { check(t, src.Close()) })
	return src
}

func list(t *testing.T, src source.Source, project, stack string) *source.Listing {
	t.Helper()
	listing, err := src.List(t.Context(), state.StackName{Project: project, Stack: stack})
	check(t, err)
	return listing
}

func stateOf(t *testing.T, entry source.Entry) string {
	t.Helper()
	var buf bytes.Buffer
	check(t, entry.State(t.Context(), &buf))
	return buf.String()
}

func gzipped(text string) string {
	var buf bytes.Buffer
	w := gzip.NewWriter(&buf)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return buf.String()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantGone(t *testing.T, entry source.Entry) {
	t.Helper()
	if err := entry.State(t.Context(), new(bytes.Buffer)); !errors.Is(err, source.ErrGone) {
		t.Errorf("%s: got %v, want ErrGone", entry.Name, err)
	}
}
