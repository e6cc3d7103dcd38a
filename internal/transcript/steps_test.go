package transcript

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stackhist/hist/internal/state"
)

// marks gives each step that does something as "op name" and its flags.
func marks(tr *Transcript) (lines []string) {
	for _, s := range tr.Steps() {
		if s.Op != state.OpSame {
			lines = append(lines, words(string(s.Op), s.Name, when(s.Retained, "retained"), when(s.Order == state.DeletesFirst, "deletes-first"),
				when(s.Unfinished, "unfinished"), when(s.Failed, "failed"), strings.Join(s.ReplaceKeys, ",")))
		}
	}
	return lines
}

func TestSteps(t *testing.T) {
	for name, c := range map[string]struct {
		text string
		want []string
	}{
		"retained": {`Updating (dev):
 -  a:b:C kept deleted (0.1s)[retain]
 +- a:b:C swapped replaced[retain]   [diff: ~zone]
 ~  a:b:C other updated (1s) warning: [retain]
`, []string{"delete kept retained", "replace swapped retained", "update other"}},
		"awaiting": {`Updating (dev):
 +  a:b:C slow creating (0s)
 +  a:b:C slow **create awaiting (30s)** 1 warning
Resources:
    1 awaiting
`, []string{"create slow"}},
		"awaiting in events": {
			`{"resourcePreEvent":{"metadata":{"op":"create","urn":"urn:pulumi:dev::app::a:b:C::slow"}}}` + "\n" +
				`{"resOpFailedEvent":{"metadata":{"op":"create","urn":"urn:pulumi:dev::app::a:b:C::slow"},"awaited":true}}`,
			[]string{"create slow"},
		},
		"killed": {`Updating (dev):
 +  pulumi:pulumi:Stack app-dev creating (0s)
 +  a:b:C done creating (0s)
 -- a:b:C first deleting original (0s)
 -- a:b:C first deleted original (1s)
 +- a:b:C first replacing (0s)
 ++ a:b:C first creating replacement (0s)
 +  a:b:C done created (2s)
@ updating....`, []string{"create app-dev", "create done", "replace first deletes-first unfinished"}},
		"killed events": {`{"resourcePreEvent":{"metadata":{"op":"create","urn":"urn:pulumi:dev::app::a:b:C::done","new":{"custom":true}}}}
{"resourcePreEvent":{"metadata":{"op":"create","urn":"urn:pulumi:dev::app::a:b:Component::group","new":{}}}}
{"resourcePreEvent":{"metadata":{"op":"delete","urn":"urn:pulumi:dev::app::a:b:C::open","old":{"custom":true}}}}
{"resOutputsEvent":{"metadata":{"op":"create","urn":"urn:pulumi:dev::app::a:b:C::done","new":{"custom":true}}}}
`, []string{"create done", "create group", "delete open unfinished"}},
		"interrupted": {"Updating (dev):\n +  a:b:C open creating (interrupted)\nResources:\n    1 unchanged\n", []string{"create open unfinished"}},
		"moved to another parent": {
			"Previewing update (dev):\n +  a:b:C logs create\n -  a:b:C logs delete\n", []string{"create logs", "delete logs"},
		},
		"an old copy": {`- a:b:C: (delete)
    [id=1]
    [urn=urn:pulumi:dev::app::a:b:C::db]
- a:b:C: (delete)
    [id=2]
    [urn=urn:pulumi:dev::app::a:b:C::db]
`, []string{"delete db", "delete db"}},
		"replace keys": {
			`{"op":"replace","urn":"urn:pulumi:dev::app::a:b:C::db","replaceReasons":["spec","provider"],` +
				`"detailedDiff":{"spec.zone":{"kind":"update-replace"},"spec.size":{"kind":"update"}}}`,
			[]string{"replace db spec.zone,provider"},
		},
		"a row without its sign":   {"aws:s3:Bucket  logs  update  [diff: ~tags]", []string{"update logs"}},
		"a row without its status": {"Previewing update (dev):\n -   └─ aws:s3:Bucket  logs\n", []string{"delete logs"}},
		"a component":              {"Previewing update (dev):\n +  Website site create\n", []string{"create site"}},
		"in a box":                 {"│ Updating (dev):            │\n│  +  a:b:C db created (1s)  │\n", []string{"create db"}},
	} {
		got := parse(t, c.text)
		equal(t, name, marks(got), c.want)
		equal(t, name+", unread", got.UnreadCount, 0)
	}
}

func TestRecordedLogsAreReadWhole(t *testing.T) {
	files, _ := filepath.Glob("../../testdata/real/*.logs/*")
	if len(files) < 100 {
		t.Fatalf("found %d logs", len(files))
	}
	for _, file := range files {
		got := readLog(t, file)
		equal(t, file, got.UnreadCount, 0)
		for _, r := range got.Runs {
			if r.Missing > 0 || !r.Failed && r.Ended == strings.Contains(file, "killed") {
				t.Errorf("%s: ended %v, with %d missing", file, r.Ended, r.Missing)
			}
		}
	}
}

// No preview that lacks a step passes for whole, wherever its end or its middle was cut.
func TestCutPreviewsAreNotWhole(t *testing.T) {
	texts := messages(t)
	texts["on one line"] = strings.Join(strings.Fields(texts["refresh-flap.preview.json.gz"]), "")
	for _, file := range []string{
		"provider-cascade.diff.txt", "provider-cascade.table.txt", "provider-cascade.events.jsonl.gz", "refresh-flap.preview.json.gz", "on one line",
	} {
		text := texts[file]
		planned := func(tr *Transcript) (n int) {
			for _, s := range tr.Steps() {
				if !s.Refresh && s.Op != state.OpSame {
					n++
				}
			}
			return n
		}
		want, salvaged := planned(parse(t, text)), 0
		for cut := 0; cut < len(text); cut += len(text) / 40 {
			for _, resume := range []int{len(text), min(cut+len(text)/4, len(text))} {
				got := parse(t, text[:cut]+"\n"+text[resume:])
				whole := len(got.Runs) == 1 && got.Runs[0].Ended && got.Runs[0].Missing == 0
				if whole && planned(got) < want {
					t.Errorf("%s without %d to %d is whole: %q", file, cut, resume, marks(got))
				}
				salvaged += planned(got)
			}
		}
		if salvaged == 0 && file != "on one line" {
			t.Errorf("%s lost all its steps", file)
		}
	}
}

func TestMissingSteps(t *testing.T) {
	const head = "Previewing update (dev):\n ~  a:b:C db update\nResources:\n"
	for summary, want := range map[string]int{
		"    ~ 1 to update\n    9 unchanged":                   0,
		"    ~ 3 to update\n    - 1 to delete\n    4 changes":  3,
		"    ~ 1 to update\n    5 changes. 2 unchanged":        4,
		"    ~ 1 to update\n    ? 2 to unheard-of\n 3 changes": 2,
	} {
		equal(t, summary, parse(t, head+summary).Runs[0].Missing, want)
	}
	equal(t, "steps after the summary", parse(t, head+"    ~ 1 to update\n -  a:b:C e delete\n").Runs[0].Ended, false)
}

func TestUnread(t *testing.T) {
	for text, want := range map[string][]string{
		update("~ a: 1 => 2\n  what is this\n~ b: one => two"):        {"what is this", "~ b: one => two"},
		update("~ a: 1 => 2") + "? a:b:C: (transmute)\n  ~ b: 1 => 2": {"? a:b:C: (transmute)"},
		`      ~ tags: "a" => "b"`:                                    {`~ tags: "a" => "b"`},
		"Previewing update (dev):\n +  odd:type thing":                {"+  odd:type thing"},
		`{"op":"transmute","urn":"urn:pulumi:dev::app::a:b:C::d"}`:    {"transmute urn:pulumi:dev::app::a:b:C::d"},
		`{"sequence":4,"resourcePreEvent":{"meta`:                     {`{"sequence":4,"resourcePreEvent":{"meta`},

		update("~ a: 1 => 2") + "error: boom\n    at main (index.js:1)\nwarning: hm\n      - see the docs": {"- see the docs"},
		update("~ a: 1 => 2") + "    pack@v1 [remediate]  tags  (a:b:C: e)\n      ~ b: 1 => 2":             nil,
	} {
		got := parse(t, text)
		equal(t, text, got.UnreadCount, len(want))
		for _, s := range got.Steps() {
			if before, _ := s.Inputs.Complete(nil); before["b"] == 1.0 {
				t.Errorf("%s: the step took another's property", text)
			}
		}
	}
}

func TestShortenedURNs(t *testing.T) {
	const urn = "urn:pulumi:dev::app::acme:index:Site$aws:s3/bucket:Bucket::logs"
	for printed, want := range map[string]bool{
		"urn:...::aws:s3/bucket:Bucket::logs": true, "urn:pulumi:***::app::…::logs": true, "urn:pulumi:dev::app::acme:....": true,
		"urn:pulumi:[REDACTED]::[REDACTED]::acme:index:Site$aws:s3/bucket:Bucket::logs": true, "***": true,
		"urn:...::aws:s3/bucket:Bucket::log": false, "urn:...::Bucket::logs": false, "urn:pulumi:prod::...::logs": false,
	} {
		got := parse(t, "~ aws:s3/bucket:Bucket: (update)\n    [urn="+printed+"]\n")
		equal(t, printed, got.Steps()[0].Matches(urn), want)
		equal(t, printed+", shortened", got.Steps()[0].Shortened(), true)
		equal(t, printed+", another type", got.Steps()[0].Matches("urn:pulumi:dev::app::acme:index:Site$a:b:C::logs"), false)
	}
	cut := parse(t, "~ aws:s3/bucket:Bucket: (update)\n    [urn="+urn[:40]+"\n  ~ l: [\n      + [0]: 1\n    ]\n").Steps()[0]
	equal(t, "a line cut short", cut.Matches(urn) && len(cut.Changes) == 1, true)
	row := parse(t, "Updating (***/dev):\n    pulumi:pulumi:Stack ***-dev running\n ~  aws:s3:Bucket l*** updated\n")
	equal(t, "row", row.Steps()[1].Matches(urn), true)
	equal(t, "names", fmt.Sprint(row.Stacks, row.RootNames), "[dev] []")
}

func TestShortenedFaults(t *testing.T) {
	const (
		router   = "urn:pulumi:dev::app::demo:index:Router::router"
		edge     = "urn:pulumi:dev::app::k8s:yaml:File$k8s:core/v1:Namespace::edge"
		provider = "urn:pulumi:dev::app::pulumi:providers:aws::east::09fe6cf7-4214-4650-8a1e-33c281e92e42"
	)
	for text, target := range map[string]string{
		"resource urn:...::demo:index:Router::router's dependency urn:...::k8s:core/v1:Namespace::edge comes after it": edge,
		"child resource ...::router refers to missing parent urn:pulumi:***::***::...::edge":                           edge,
		"resource " + router + " refers to unknown provider urn:pulumi:dev::app::pulumi:prov":                          provider,
		"resource " + router + " refers to unknown provider " + provider[:len(provider)-8]:                             provider,
		"resource urn:…::router refers to unknown provider urn:…::east":                                                provider,
	} {
		faults := parse(t, "error: "+text).Faults
		if len(faults) != 1 || !faults[0].Matches(router) || !faults[0].MatchesTarget(target) || faults[0].Matches(edge) || faults[0].MatchesTarget(router) {
			t.Errorf("%s gave %+v", text, faults)
		}
	}
}
