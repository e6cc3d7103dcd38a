package engine

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/state"
)

const (
	urn       = "urn:pulumi:prod::shop::a:b:C::"
	root      = "urn:pulumi:prod::shop::pulumi:pulumi:Stack::shop-prod"
	signature = `"4dabf18193072939515e22adb298388d":"1b47061264138c4ac30d75fd1eb44270"`
	blind     = `{` + signature + `,"ciphertext":"[secret]"}`
	succeeded = `{"summaryEvent":{"result":"succeeded"}}`
	failed    = `{"summaryEvent":{"result":"failed"}}`
)

func shown(text string) string { return fmt.Sprintf(`{%s,"plaintext":%q}`, signature, `"`+text+`"`) }

func both(properties string) string {
	return `{"id":"i-1","inputs":` + properties + `,"outputs":` + properties + `}`
}

// event words a step's event. more are further members of its metadata.
func event(kind, op, name, before, after string, more ...string) string {
	members := append([]string{fmt.Sprintf(`"op":%q,"urn":%q,"old":%s,"new":%s`, op, urn+name, before, after)}, more...)
	return fmt.Sprintf(`{%q:{"metadata":{%s}}}`, kind, strings.Join(members, ","))
}

func pre(op, name, before, after string, more ...string) string {
	return event("resourcePreEvent", op, name, before, after, more...)
}

func read(name, before, after string) string {
	return event("resOutputsEvent", "refresh", name, before, after)
}

func says(about, severity, message string) string {
	return string(encode(map[string]any{"diagnosticEvent": Diagnostic{URN: state.URN(about), Severity: severity, Message: message}}))
}

// digest also requires that nothing planted is kept.
func digest(t *testing.T, events ...string) state.Run {
	t.Helper()
	digests, err := ReadLog([]byte(strings.Join(events, "\n")))
	if err != nil || len(digests) != 1 {
		t.Fatalf("%d runs, %v", len(digests), err)
	}
	run := digests[0].Run()
	if text := string(encode(run)); strings.Contains(text, "planted") {
		t.Errorf("a secret was kept: %s", text)
	}
	return run
}

func wantEqual[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("\n got %s\nwant %s", encode(got), encode(want))
	}
}

func TestSteps(t *testing.T) {
	kinds := func(paths ...string) string {
		changes := map[string]any{}
		for _, path := range paths {
			changes[path] = map[string]string{"diffKind": "update"}
		}
		return `"detailedDiff":` + string(encode(changes))
	}
	one, two := both(`{"zone":"a","size":1}`), both(`{"zone":"b","size":2}`)
	got := digest(t,
		pre("same", "calm", one, one),
		pre("read", "external", one, two),
		pre("create", "new", "null", one),
		pre("update", "flaps", both(`{"n":1,"policy":"{\"a\": 1}"}`), both(`{"n":2,"policy":"{\"a\":1}"}`), kinds("n", "policy", "rules[0].port")),
		pre("update", "old provider", one, two, `"diffs":["size"]`),
		pre("update", "secret", both(`{"data":`+blind+`}`), both(`{"data":`+blind+`}`), kinds("data.planted", "data.other")),
		pre("delete-replaced", "first deleted", one, "null"),
		pre("replace", "first deleted", one, two),
		pre("create-replacement", "first deleted", one, two, `"keys":["zone"]`, kinds("zone", "size")),
		event("resOpFailedEvent", "create-replacement", "first deleted", one, two),
		pre("create-replacement", "no keys", one, two, `"detailedDiff":{"zone":{"diffKind":"update-replace"},"[\"a.b\"].c":{"diffKind":"add-replace"}}`),
		pre("delete-replaced", "no keys", one, "null"),
		pre("delete-replaced", "old copy", one, "null"),
	).Events
	wantEqual(t, got.Steps, []state.StepEvent{
		{URN: urn + "new", Op: "create"},
		{URN: urn + "flaps", Op: "update", Paths: []string{"n", "policy", "rules[0].port"}, Asked: []string{"n"}},
		{URN: urn + "old provider", Op: "update", Paths: []string{"size"}, Asked: []string{"size"}},
		{URN: urn + "secret", Op: "update", Paths: []string{"data"}, Asked: []string{"data"}, Unsure: []string{"data"}},
		{URN: urn + "first deleted", Op: "replace", Paths: []string{"size", "zone"}, Asked: []string{"size", "zone"}, Failed: true},
		{URN: urn + "no keys", Op: "replace", Paths: []string{`["a.b"].c`, "zone"}, Asked: []string{"zone"}},
		{URN: urn + "old copy", Op: "delete-replaced"},
	})
	wantEqual(t, got.Replacements, []state.ReplaceEvent{
		{URN: urn + "first deleted", Keys: []string{"zone"}, Order: state.DeletesFirst}, {URN: urn + "no keys", Keys: []string{`["a.b"]`, "zone"}, Order: state.CreatesFirst},
	})
	wantEqual(t, []bool{got.Whole, got.Read}, []bool{false, false})
}

func TestRefreshPhase(t *testing.T) {
	got := digest(t,
		read("drifted", both(`{"size":"a","tags":{"x":"<y>"}}`), both(`{"size":"b","tags":{"x":"<y>"}}`)),
		read("gone", both(`{"size":1}`), "null"),
		read("reordered", both(`{"ids":["a","b"]}`), both(`{"ids":["b","a"]}`)),
		read("ungoverned", `{"outputs":{"etag":"x"}}`, `{"outputs":{"etag":"y"}}`),
		read("same", both(`{"a":1}`), both(`{ "a": 1 }`)),
		read("secret", both(`{"pw":`+shown("planted-1")+`}`), both(`{"pw":`+shown("planted-2")+`}`)),
		read("external", `{"external":true}`, "null"),
		read("old copy", `{"delete":true}`, "null"),
		read("bare", both(`{"a":1}`), `{}`),
		pre("same", "drifted", both(`{}`), both(`{}`)),
		succeeded,
	).Events
	stored := func(inputs, outputs string) json.RawMessage {
		return []byte(`{"inputs":` + inputs + `,"outputs":` + outputs + `}`)
	}
	twice := func(properties string) json.RawMessage { return stored(properties, properties) }
	wantEqual(t, got, state.Events{Whole: true, Read: true, Refreshed: []state.RefreshEvent{
		{URN: urn + "drifted", Paths: []string{"size"}, Before: twice(`{"size":"a","tags":{"x":"<y>"}}`), After: twice(`{"size":"b","tags":{"x":"<y>"}}`)},
		{URN: urn + "gone", Gone: true, Before: twice(`{"size":1}`)},
		{URN: urn + "reordered", Before: twice(`{"ids":["a","b"]}`), After: twice(`{"ids":["b","a"]}`)},
		{URN: urn + "ungoverned", Before: stored(`{}`, `{"etag":"x"}`), After: stored(`{}`, `{"etag":"y"}`)},
	}})
}

func TestValuesHoldNoSecret(t *testing.T) {
	properties := func(size int, password string) string {
		return fmt.Sprintf(`{"size":%d,"blind":%s,"shown":%s,"sealed":{%s,"ciphertext":"v1:planted%[1]d"},"within":"a [secret] b",`+
			`"copy":"holds planted-shown","adminPassword":%[5]q,"url":"postgres://u:planted@db/x","env":[{"name":"API_TOKEN","value":"planted"}],`+
			`"task":"[{\"name\":\"API_TOKEN\",\"value\":\"planted\"}]"}`,
			size, blind, shown("planted-shown"), signature, password)
	}
	got := digest(t,
		read("db", both(properties(1, "planted-a")), both(properties(2, "planted-b"))),
		read("echo", `{"inputs":{"pin":`+blind+`},"outputs":{"pin":"planted","n":1}}`, `{"inputs":{},"outputs":{"pin":"planted","n":2}}`),
	).Events.Refreshed
	wantEqual(t, got[0].Masked, []string{"adminPassword"})
	wantEqual(t, got[0].Paths, []string{"adminPassword", "size"})

	outputs := func(text []byte) map[string]any {
		return state.Step(state.Decode(text, nil), "outputs").(map[string]any)
	}
	for _, path := range []string{"blind", "shown", "sealed", "within", "copy", "adminPassword", "url", "env[0].value", "task"} {
		wantEqual(t, state.PathOf(path).Get(outputs(got[0].After)), any(state.Secret{}))
	}
	// Hiding must not make a value differ from the checkpoint's copy of it.
	checkpoint := state.Decode([]byte(properties(2, "planted-b")), nil).(map[string]any)
	for _, c := range diff.Properties(diff.Outputs, checkpoint, outputs(got[0].After)) {
		if c.Real() {
			t.Errorf("%s seems changed", c.Path)
		}
	}
}

func TestKind(t *testing.T) {
	one, two := both(`{"a":1}`), both(`{"a":2}`)
	planned := `{"summaryEvent":{"isPreview":true}}`
	found := pre("refresh", "x", one, one) + "\n" + event("resOutputsEvent", "update", "x", one, two)
	for want, events := range map[string][]string{
		"refresh true 0 1":  {found, pre("same", "component", "{}", "{}"), planned},
		"refresh false 0 0": {found, succeeded},
		"update false 0 1":  {read("x", one, two), pre("same", "x", two, two), succeeded},
		"update true 1 0":   {pre("delete", "x", one, "null"), planned},
		"destroy false 1 0": {fmt.Sprintf(`{"resourcePreEvent":{"metadata":{"op":"delete","urn":%q}}}`, root), succeeded},
	} {
		run := digest(t, events...)
		wantEqual(t, fmt.Sprint(run.Kind, " ", run.Preview, " ", len(run.Events.Steps), " ", len(run.Events.Refreshed)), want)
	}
}

const (
	exempted = `{"policyEvent":{"resourceUrn":"` + urn + `x","enforcementLevel":"mandatory","exceptions":[{"id":"E-1","reason":"logs"}]}}`
	awaited  = `{"resOpFailedEvent":{"metadata":{"op":"create","urn":"` + urn + `x"},"awaited":true}}`
)

func TestWhatIsNoFailure(t *testing.T) {
	// Older releases of Pulumi put no result in the summary.
	run := digest(t, exempted, `{"summaryEvent":{}}`)
	wantEqual(t, fmt.Sprint(run.Result, run.Events.Errors), "[]")
	run = digest(t, pre("create", "x", "null", "{}"), awaited, failed)
	wantEqual(t, run.Events.Steps, []state.StepEvent{{URN: urn + "x", Op: "create", Awaited: true}})
}

func TestErrors(t *testing.T) {
	const denied = "creating S3 Bucket (logs-4f2a91c): StatusCode: 403, api error AccessDenied: " +
		"User: arn:aws:iam::123456789012:user/ci is not authorized to perform: s3:CreateBucket in 'eu-west-1'"
	plain := pre("create", "x", "null", both(`{"bucket":"logs-4f2a91c","region":"eu-west-1"}`))
	guarded := pre("create", "x", "null", both(`{"bucket":"logs-4f2a91c","region":"eu-west-1","key":`+blind+`}`))
	fails := func(message string) string { return says(urn+"x", "error", message) }
	onX := func(message string) []state.ErrorEvent { return []state.ErrorEvent{{URN: urn + "x", Message: message}} }
	generic := says("", "error", "update failed\n")
	for name, test := range map[string]struct {
		events []string
		want   []state.ErrorEvent
	}{
		"its own text":               {[]string{plain, fails("<{%reset%}>" + denied + "<{%reset%}>\n"), generic, failed}, onX(denied)},
		"also beside a secret":       {[]string{guarded, fails(denied)}, onX(strings.Replace(denied, "arn:aws:iam::123456789012:user/ci", "[masked]", 1))},
		"a credential":               {[]string{plain, fails("bad password=planted")}, onX("bad password=[masked]")},
		"a secret that was shown":    {[]string{pre("same", "y", both(`{"k":`+shown("planted")+`}`), "null"), fails("no planted, no cGxhbnRlZA==")}, onX("no [secret], no [secret]==")},
		"one in the config":          {[]string{`{"preludeEvent":{"config":{"shop:db":"{\"password\":\"plantedplanted\"}"}}}`, fails("no plantedplanted")}, onX("no [secret]")},
		"one in a debug message":     {[]string{says("", "debug", `{"k":{`+signature+`,"value":"planted"}}`), fails("no planted")}, onX("no [secret]")},
		"one in Node's":              {[]string{says("", "debug", "resp: pw,,,,,4dabf18193072939515e22adb298388d,,,1b47061264138c4ac30d75fd1eb44270,value,,,planted,size"), fails("no planted")}, onX("no [secret]")},
		"one that is quoted":         {[]string{guarded, fails(`key "planted horse" isn't valid`)}, onX(`key "[masked]" isn't valid`)},
		"one that is no prose":       {[]string{guarded, fails("key planted-horse: too short.")}, onX("key [masked]: too short.")},
		"another resource's":         {[]string{pre("same", "y", both(`{"k":`+blind+`}`), "null"), fails("access denied to planted")}, onX("access denied to [masked]")},
		"a step that gives no cause": {[]string{plain, event("resOpFailedEvent", "create", "x", "null", "null"), generic}, onX("the step failed, and the log does not say why")},
		"only that it failed":        {[]string{generic, failed}, []state.ErrorEvent{{Message: "update failed"}}},
		"a program's own": {
			[]string{
				says("", "info#err", "2026/01/01 [DEBUG] planted\n"), says("", "info", "planted"), says("", "info#err", "TypeError: no such key\n"),
				says("", "info#err", "    at main (index.ts:3:1)\n    at run (loader.js:1:1)\n"),
				says(root, "error", "an unhandled error occurred: Program exited with non-zero exit code: 1"), failed,
			},
			[]state.ErrorEvent{{Message: "TypeError: no such key\n    at main (index.ts:3:1)"}},
		},
		"noise beside a cause": {[]string{says("", "info#err", "planted"), says("planted", "error", "second"), fails("first")}, append(onX("first"), state.ErrorEvent{Message: "second"})},
		"a policy":             {[]string{`{"policyEvent":{"resourceUrn":"` + urn + `x","policyName":"private","enforcementLevel":"mandatory","message":"is public"}}`}, onX("policy private: is public")},
		"an exempted policy":   {[]string{exempted, fails("first")}, onX("first")},
		"an awaited step": {
			[]string{plain, says(urn+"x", "warning", "resource is awaiting"), awaited, failed}, onX(stillAwaited),
		},
		"a run that succeeded": {
			[]string{says("", "info#err", "planted"), `{"errorEvent":{"error":"snapshot integrity error (auto-repaired)"}}`, succeeded},
			[]state.ErrorEvent{{Message: "snapshot integrity error (auto-repaired)"}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := digest(t, test.events...).Events.Errors
			for i := range got {
				got[i].Checked = false
			}
			wantEqual(t, got, test.want)
		})
	}

	long := digest(t, fails("creating x: "+strings.Repeat("é ", 50_000)+"quota exceeded")).Events.Errors[0].Message
	if len(long) > 2000 || !strings.HasPrefix(long, "creating x: ") || !strings.HasSuffix(long, "quota exceeded") {
		t.Errorf("a long error became %q", long)
	}
}

func TestLogs(t *testing.T) {
	run := func(preview bool) string {
		return fmt.Sprintf("{\"preludeEvent\":{}}\r\n%s\r\n{\"summaryEvent\":{\"isPreview\":%t}}\r\n{\"cancelEvent\":{}}\r\n", pre("same", "x", "{}", "{}"), preview)
	}
	numbered := func(text string) []string {
		lines := strings.SplitAfter(strings.TrimSpace(text), "\n")
		for i := range lines {
			lines[i] = fmt.Sprintf(`{"sequence":%d,%s`, i, strings.TrimSpace(lines[i][1:])) + "\n"
		}
		return lines
	}
	lines := numbered(run(false))
	refreshing := strings.Replace(run(true), `"same"`, `"refresh"`, 1)
	other := func(text string) string { return strings.ReplaceAll(text, ":prod:", ":dev:") }
	page := func(events ...string) string { return "{\n\"events\": [\n" + strings.Join(events, ",") + "]\n}\n" }
	for text, want := range map[string]string{
		refreshing + run(false): "whole preview, whole",
		run(true) + other(run(true)) + run(false) + other(run(false)): "whole, whole",
		strings.Join(lines, ""):                           "whole",
		strings.Join(lines[1:], ""):                       "part",
		page(lines...):                                    "whole",
		page(lines[:2]...):                                "part",
		page(lines[:2]...) + page(lines[2:]...):           "whole",
		page():                                            "",
		"Updating (prod):\n" + run(false) + "done\n":      "whole",
		run(true) + run(false):                            "whole",
		run(true) + run(true):                             "whole preview, whole preview",
		run(false)[:60]:                                   "part",
		"{\"preludeEvent\":{}}\n" + run(false):            "part, whole",
		strings.Replace(run(false), `"same"`, `"sa`, 1):   "part",
		`{"version":3,"deployment":{}}` + "\n" + "text\n": "",
	} {
		digests, err := ReadLog([]byte(text))
		var got []string
		for _, d := range digests {
			run := d.Run()
			got = append(got, map[bool]string{true: "whole", false: "part"}[run.Events.Whole]+map[bool]string{true: " preview"}[run.Preview])
		}
		if strings.Join(got, ", ") != want || (err != nil) != (want == "") {
			t.Errorf("%s\ngives %q, %v", text, got, err)
		}
	}
}

func TestRunsThatSharedALogAreLeftOut(t *testing.T) {
	run := []string{`{"sequence":0,"preludeEvent":{}}`, `{"sequence":1,"summaryEvent":{}}`, `{"sequence":2,"cancelEvent":{}}`}
	digests, err := ReadLog([]byte(strings.Join(append(run, run[0], run[1], run[1], run[2]), "\n")))
	if len(digests) != 1 || !errors.Is(err, ErrMixed) {
		t.Errorf("%d runs, %v", len(digests), err)
	}
}

// Whatever shape its properties have, a plaintext that is marked anywhere is kept nowhere.
func TestNoShapeLetsASecretThrough(t *testing.T) {
	var value func(depth int) *rapid.Generator[string]
	value = func(depth int) *rapid.Generator[string] {
		leaves := rapid.SampledFrom([]string{"1", "null", `"x"`, `"a planted b"`, `{"planted":1}`, blind, shown("planted"), "[]"})
		if depth == 0 {
			return leaves
		}
		return rapid.Custom(func(t *rapid.T) string {
			form := rapid.SampledFrom([]string{`%s%.0s`, `[%s,%s]`, `{"a":%s,"b":%s}`}).Draw(t, "form")
			return fmt.Sprintf(form, value(depth-1).Draw(t, "first"), value(depth-1).Draw(t, "second"))
		})
	}
	rapid.Check(t, func(t *rapid.T) {
		side := func() string {
			return fmt.Sprintf(`{"inputs":%s,"outputs":{"a":%s}}`, value(2).Draw(t, "inputs"), value(2).Draw(t, "outputs"))
		}
		digests, _ := ReadLog([]byte(strings.Join([]string{
			read("x", side(), side()), pre("update", "x", side(), side(), `"diffs":["a","a.b[0]"]`),
			pre("same", "y", both(`{"k":`+shown("planted")+`}`), "null"), says(urn+"x", "error", "planted"),
		}, "\n")))
		if text := string(encode(digests[0].Run())); strings.Contains(text, "planted") {
			t.Fatal(text)
		}
	})
}
