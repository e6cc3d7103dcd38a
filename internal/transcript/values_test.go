package transcript

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stackhist/hist/internal/state"
)

// lookalikes are texts that a value can hold, and that mean something elsewhere in a log.
var lookalikes = []string{
	"access: (read)", "cleanup: (delete)", "- a:b:C: (delete)", "+-a:b:C: (replace)", "a:b:C: (same)", "a:b:C: (transmute)",
	"~  a:b:C other update [diff: ~size]", "--outputs:--", "Outputs:", "Resources:", "- 1 to delete", "Diagnostics:",
	"error: preview failed", "Previewing update (prod):", "# Updating (prod):", "^C received", "pack@v1 [mandatory]  name",
	`{"op":"delete","urn":"urn:pulumi:dev::app::a:b:C::other"}`, `"op": "delete",`, "~ p: (json)   + q: 1", "}", "~ size: 7 => 8",
	"max_over_time(up[30m:1m])", "[0m", "^[[31mred", "<{%reset%}>", "```", "`code`", "“curly” ‘quotes’", "no\u00a0break", "zero\u200dwidth",
	"50%\r- a:b:C: (delete)", "> quoted", "12:30:45 started", `stderr: \nerror: boom`,
}

func lookalike(random *rand.Rand) string {
	return strings.Repeat("  ", random.IntN(4)) + lookalikes[random.IntN(len(lookalikes))]
}

// printedForms returns an update of size and of two strings, as --diff, --json and an event log have it.
func printedForms(random *rand.Rand) (forms map[string]string, before, after map[string]any) {
	const urn = "urn:pulumi:dev::app::a:b:C::d"
	var lines strings.Builder
	old, next := []string{"@start"}, []string{"@start"}
	for i := range 1 + random.IntN(6) {
		line, sign := lookalike(random), "+- "[random.IntN(3)]
		if i == 0 {
			line, sign = "added", '+'
		}
		if sign != '+' {
			old = append(old, line)
		}
		if sign != '-' {
			next = append(next, line)
		}
		fmt.Fprintf(&lines, "          %c %s\n", sign, line)
	}
	before = map[string]any{"body": strings.Join(old, "\n"), "line": "was " + lookalike(random), "size": 1.0}
	after = map[string]any{"body": strings.Join(next, "\n"), "line": "is " + lookalike(random), "size": 2.0}
	printed := fmt.Sprintf(`Previewing update (dev):
    ~ a:b:C: (update)
        [urn=%s]
      ~ body:
            @start
%s      + code: asset(text:1a2b3c4) {
            %s
        }
      ~ line: %q => %q
      ~ size: 1 => 2
Resources:
    ~ 1 to update
`, urn, &lines, lookalike(random), before["line"], after["line"])
	after["code"] = map[string]any{"4dabf18193072939515e22adb298388d": "c44067f5952c0a294b673a41bacd8c17", "hash": "1a2b3c4"}
	encode := func(indent string, value map[string]any) string {
		var text strings.Builder
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", indent)
		_ = encoder.Encode(value)
		return text.String()
	}
	type object = map[string]any
	step := object{"op": "update", "urn": urn, "old": object{"inputs": before}, "new": object{"inputs": after}}
	forms = map[string]string{
		"diff":           printed,
		"diff in colour": eachLine(func(line string) string { return "\x1b[38;5;3m" + line + "\x1b[0m" })(printed),
		"diff in a job":  manglings["GitHub Actions"](printed),
		"json":           encode("    ", object{"steps": []any{step}, "changeSummary": object{"update": 1}}),
		"events": encode("", object{"resourcePreEvent": object{"metadata": step, "planning": true}}) +
			`{"summaryEvent":{"resourceChanges":{"update":1}}}`,
	}
	after["code"] = state.Special{Kind: "asset", Identity: "1a2b3c4"}
	return forms, before, after
}

func TestAValueIsNeverReadAsAnythingElse(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 400 {
		forms, wantBefore, wantAfter := printedForms(random)
		for name, text := range forms {
			got := parse(t, text)
			if len(got.Runs) != 1 || len(got.Steps()) != 1 || got.Runs[0].Failed || !got.Runs[0].Ended || got.UnreadCount+len(got.Diagnostics) > 0 {
				t.Fatalf("%s:\n%s\nof\n%s", name, describe(got), text)
			}
			before, after := got.Steps()[0].Inputs.Complete(wantBefore)
			if equal(t, name, []any{before, after}, []any{wantBefore, wantAfter}); t.Failed() {
				t.Fatal(text)
			}
		}
	}
}

// A resource whose parents are not printed has its header where a value's next line would be.
func TestADeepHeaderEndsAValue(t *testing.T) {
	const text = `    ~ a:b:C: (update)
        [urn=urn:pulumi:dev::app::a:b:C::d]
      ~ body:
          - a
          + b
            - a:b:C: (delete)
                [id=1]
                [urn=urn:pulumi:dev::app::x:y:Z$x:y:Z$a:b:C::deep]
`
	equal(t, "steps", marks(parse(t, text)), []string{"update d", "delete deep"})
	// A value that quotes all that cannot be told from it, but what follows then belongs to no step.
	equal(t, "unread", parse(t, text+"      ~ size: 1 => 2\n").UnreadStep, "a change that belongs to no step")
	equal(t, "collapsed", parse(t, manglings["collapsed"](text)).UnreadStep, "a value of several lines that has lost its indentation")
}

func TestOnlyAMandatoryViolationFailsAPreview(t *testing.T) {
	for text, want := range map[string]bool{
		update("~ a: 1 => 2") + "    guard@v1.0.0 [mandatory] [severity: high]  no-acl  (a:b:C: d)it is open\n":      true,
		update("~ a: 1 => 2") + "    guard@v1.0.0 [advisory]  no-acl  (a:b:C: d)it is open\n":                        false,
		update("~ a: 1 => 2") + "    guard@v1.0.0 [exempted: e1] [mandatory]  no-acl  (a:b:C: d)it is open\n":        false,
		`{"policyEvent":{"enforcementLevel":"mandatory"}}` + "\n" + `{"summaryEvent":{}}`:                            true,
		`{"policyEvent":{"enforcementLevel":"mandatory","exceptions":[{"id":"e1"}]}}` + "\n" + `{"summaryEvent":{}}`: false,
	} {
		got := parse(t, text)
		equal(t, text, []any{got.Runs[0].Failed, got.UnreadCount}, []any{want, 0})
	}
}

func TestAListOfStepsIsWholeOnceItIsClosed(t *testing.T) {
	const step = `{"op":"delete","urn":"urn:pulumi:dev::app::a:b:C::d","old":{"id":"1"},"new":null}`
	for text, want := range map[string]bool{
		"[]\n": true, "[" + step + "]": true, "[\n  " + step + "\n]\n": true, "[\n  " + step + ",\n": false, step: false,
		"[" + strings.Replace(step, `"old"`, `"oldState"`, 1) + "]": false, // a part of what --json prints
	} {
		run := parse(t, text).Runs[0]
		equal(t, text, run.Preview && run.Ended && run.Form == StepList, want)
	}
}

func TestAnEventLogHasTheConfig(t *testing.T) {
	equal(t, "config", parse(t, `{"preludeEvent":{"config":{"aws:region":"eu-west-1"}}}`).Runs[0].Config, map[string]string{"aws:region": "eu-west-1"})
}
