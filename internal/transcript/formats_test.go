package transcript

import (
	"os"
	"testing"
)

// The files in testdata are output of Pulumi v3.277.0 for a toy provider, with plugin paths
// shortened. One resource was deleted and one changed in the cloud, and the program changes a
// provider and properties of every shape. up-terminal is the raw stream, with all its redraws.
func TestRecordedFormats(t *testing.T) {
	const counts = "my-demo/dev [create:1 replace:2 same:1 update:2]"
	for file, want := range map[string]struct {
		length int
		lines  []string
	}{
		"preview-diff": {8, []string{
			"PREVIEW update " + counts, "refresh delete Thing gone -a", "replace Thing my db [provider]",
			`update Thing cfg ~db ~js ~l ~pw ~tags ~text`,
		}},
		"preview-json": {8, []string{
			"PREVIEW " + counts, "refresh delete Thing gone", "refresh update Thing drift ~a", "replace toy reg ~region",
			`update Thing cfg ~db ~js ~l[0] ~l[1].q ~pw -tags.k1 +tags.k2 ~tags["a.b/c"] ~tags["aws:x"] ~text`,
		}},
		"up-events": {8, []string{"RAN " + counts, "refresh delete Thing gone", "create Thing gone", "update Thing drift ~a"}},
		"refresh": {6, []string{
			"PREVIEW refresh my-demo/dev [delete:1 same:4 update:1]", "RAN refresh my-demo/dev [delete:1 same:4 update:1]",
			"refresh delete Thing gone", "refresh update Thing drift ~a",
		}},
		"up-terminal": {11, []string{
			"PREVIEW update my-demo/dev [create:1 replace:2 same:3 update:1]", "create Thing bad",
			"RAN update my-demo/dev FAILED [replace:2 same:3 update:1]", "create Thing bad FAILED", "replace Thing my db [provider]",
		}},
	} {
		t.Run(file, func(t *testing.T) {
			data, err := os.ReadFile("testdata/" + file + ".gz")
			if err != nil {
				t.Fatal(err)
			}
			hasOutline(t, parse(t, data), want.length, want.lines...)
		})
	}
}
