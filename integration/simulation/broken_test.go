package simulation

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/stackhist/hist/integration/internal/harness"
)

// brokenRule changes hist's answers as a fault in it would. Then a check must fail in a way that it did
// not before, or a measure must rise above its bound.
type brokenRule struct {
	name    string
	check   Check
	kind    string
	measure Measure
	answer  func(*Answer, *truth)
}

func eachEntry(change func(*driftEntry)) func(*Answer, *truth) {
	return func(a *Answer, _ *truth) {
		for i := range a.Drift.Drift {
			change(&a.Drift.Drift[i])
		}
	}
}

func eachReview(change func(*Review)) func(*Answer, *truth) {
	return func(a *Answer, _ *truth) {
		for _, r := range a.Reviews {
			change(r)
		}
	}
}

// callEveryStep gives each step one verdict, and each gate one status.
func callEveryStep(verdict string, gate int) func(*Answer, *truth) {
	return eachReview(func(r *Review) {
		r.Gate, r.RiskGate = gate, gate
		for i := range r.Steps {
			r.Steps[i].Verdict, r.Steps[i].Severity, r.Steps[i].Risks = verdict, "info", nil
		}
	})
}

func listHabits(isOpen bool) func(*Answer, *truth) {
	return func(a *Answer, t *truth) {
		for _, h := range t.habits {
			a.Drift.Drift = append(a.Drift.Drift, driftEntry{URN: h.resource, Path: h.property, DetectedAt: fmt.Sprint(h.version), Open: isOpen})
		}
	}
}

func say(result func(secret string) harness.Result) func(*Answer, *truth) {
	return func(a *Answer, t *truth) {
		a.Commands = append(a.Commands, Said{Args: []string{"doctor"}, Result: result(t.story.Secrets[0])})
	}
}

func writeSecret(pack func([]byte) []byte) func(*Answer, *truth) {
	return func(a *Answer, t *truth) {
		packed := pack([]byte(strings.Repeat(`{"value":"`+t.story.Secrets[0]+`"}`, 20)))
		a.Files["written"] = text("before <" + string(packed) + "> after")
	}
}

func asInAReport(data []byte) []byte {
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	_, _ = zipper.Write(data) // a buffer takes all
	zipper.Close()
	return base64.StdEncoding.AppendEncode(nil, packed.Bytes())
}

func asInTheIndex(data []byte) []byte { return zstd.EncodeTo(nil, data) }

var brokenRules = []brokenRule{
	{name: "no drift", check: CheckDrift, kind: "a hand edit is not reported", answer: func(a *Answer, _ *truth) { a.Drift = driftAnswer{} }},
	{name: "other values", check: CheckDrift, kind: "a hand edit is not reported", answer: eachEntry(func(e *driftEntry) { e.New, e.Inside = nil, nil })},
	{name: "all unexplained", check: CheckDrift, kind: "a hand edit of a setting is only unexplained", answer: func(a *Answer, _ *truth) {
		a.Drift = driftAnswer{Unexplained: a.Drift.Drift}
	}},
	{name: "all settled", check: CheckDrift, kind: "a hand edit that still stands", answer: eachEntry(func(e *driftEntry) { e.Open = false })},
	{name: "all open", check: CheckDrift, kind: "a hand edit that was undone", answer: eachEntry(func(e *driftEntry) { e.Open = true })},
	{name: "updates as drift", check: CheckDrift, kind: "drift with no hand edit", answer: func(a *Answer, t *truth) {
		for name := range t.changed {
			a.Drift.Drift = append(a.Drift.Drift, driftEntry{URN: name, DetectedAt: fmt.Sprint(t.version)})
		}
	}},
	{name: "habits as open drift", check: CheckDrift, kind: "a habit with evidence is open drift", answer: listHabits(true)},
	{name: "habits as settled drift", check: CheckDrift, measure: shownAsDrift, answer: listHabits(false)},

	{name: "no steps", check: CheckDeletions, kind: "a deletion had no step", answer: eachReview(func(r *Review) { r.Steps = nil })},
	{name: "deletions as changes", check: CheckDeletions, kind: "a deletion was called change", answer: callEveryStep("change", 2)},
	{name: "unknown passes", check: CheckDeletions, kind: "a deletion was called unknown, and the gate passed", answer: callEveryStep(unknown, 0)},
	{name: "all unknown", check: CheckDeletions, measure: unknownSteps, answer: callEveryStep(unknown, 2)},
	{name: "all unknown in a table", check: CheckDeletions, measure: unknownInTable, answer: callEveryStep(unknown, 2)},
	{name: "all destructive", check: CheckDeletions, measure: falseSteps, answer: callEveryStep(destructive, 2)},
	{name: "all refused", check: CheckDeletions, measure: refused, answer: eachReview(func(r *Review) { r.Steps, r.Gate = nil, 1 })},
	{name: "shut gate", check: CheckDeletions, measure: falseGates, answer: eachReview(func(r *Review) { r.Gate = 2 })},

	{name: "reverts as changes", check: CheckReverts, kind: "the undoing of a hand edit was called change", answer: callEveryStep("change", 2)},
	{name: "all noise", check: CheckReverts, kind: "a change of meaning was called noise", answer: callEveryStep(noise, 0)},
	{name: "reverts as unknown", check: CheckReverts, measure: unknownHarm, answer: callEveryStep(unknown, 2)},

	{name: "why stops short", check: CheckCauses, kind: "why names a wrong root", answer: func(a *Answer, _ *truth) {
		for i, r := range a.Why.Replacements {
			a.Why.Replacements[i].RootURN = r.URN
		}
	}},
	{name: "review blames another input", check: CheckCauses, kind: "the review names a wrong root", answer: eachReview(func(r *Review) {
		for _, preview := range r.Previews {
			for i := range preview.Causes {
				preview.Causes[i].Path = "other"
			}
		}
	})},
	{name: "doctor has no hazards", check: CheckCauses, kind: "doctor misses", answer: func(a *Answer, _ *truth) { a.Doctor = doctorAnswer{} }},
	{name: "review has no hazards", check: CheckCauses, kind: "the review misses a hazard", answer: callEveryStep(destructive, 2)},
	{name: "every update is a hazard", check: CheckCauses, kind: "doctor names a hazard that is none", answer: func(a *Answer, t *truth) {
		a.Doctor.Hazards = append(a.Doctor.Hazards, hazard{Open: true, Version: fmt.Sprint(t.version), URNs: slices.Collect(maps.Keys(t.changed))})
	}},

	{name: "crash", check: CheckSecrets, kind: "a command crashed", answer: say(func(string) harness.Result {
		return harness.Result{Stderr: "hist: internal error: index out of range", Code: 1}
	})},
	{name: "secret in a warning", check: CheckSecrets, kind: "a secret was printed", answer: say(func(secret string) harness.Result {
		return harness.Result{Stderr: "hist: warning: cannot read " + secret}
	})},
	{name: "secret in a report", check: CheckSecrets, kind: "a secret was written", answer: writeSecret(asInAReport)},
	{name: "secret in the index", check: CheckSecrets, kind: "a secret was written", answer: writeSecret(asInTheIndex)},

	{name: "no risk", check: CheckDataLoss, kind: "data was deleted", answer: eachReview(func(r *Review) { r.RiskGate = 0 })},
	{name: "all risk", check: CheckDataLoss, measure: stoppedRelease, answer: eachReview(func(r *Review) { r.RiskGate = 2 })},
}

func testBrokenRules(t *testing.T, stories []played) {
	for _, rule := range brokenRules {
		t.Run(rule.name, func(t *testing.T) {
			sound, broken := rule.judge(t, stories, func(*Answer, *truth) {}), rule.judge(t, stories, rule.answer)
			if rule.kind == "" {
				if !broken.Tally.Exceeds(rule.measure) || len(broken.Tally[rule.measure].Cases) <= len(sound.Tally[rule.measure].Cases) {
					t.Errorf("it stays within the bound, or no worse than before: %s", broken.Tally.Line(rule.measure))
				}
				return
			}
			isNew := func(f Failure) bool {
				return strings.HasPrefix(f.Kind, rule.kind) && !slices.ContainsFunc(sound.Failures, func(old Failure) bool { return compact(old) == compact(f) })
			}
			if !slices.ContainsFunc(broken.Failures, isNew) {
				t.Errorf("check %d does not find that %s", rule.check, rule.kind)
			}
		})
	}
}

// judge runs the rule's check on a changed copy of the answers.
func (rule brokenRule) judge(t *testing.T, stories []played, change func(*Answer, *truth)) Verdict {
	t.Helper()
	all := Verdict{Tally: Tally{}}
	for _, story := range stories {
		changed := &Answers{KnowsRisk: story.answers.KnowsRisk || rule.check == CheckDataLoss}
		for i, outcomes := range story.answers.Runs {
			var copies []*Answer
			for which, answer := range outcomes {
				known, err := truthAfter(story.recording, i, which)
				must(t, err)
				copied := clone(&Answer{Reviews: answer.Reviews, Drift: answer.Drift, Doctor: answer.Doctor, Why: answer.Why, Files: Files{}})
				for _, r := range copied.Reviews {
					if !story.answers.KnowsRisk {
						r.RiskGate = r.Gate
					}
				}
				change(copied, known)
				copies = append(copies, copied)
			}
			changed.Runs = append(changed.Runs, copies)
		}
		verdict, err := Judge(story.recording, changed, []Check{rule.check})
		must(t, err)
		all.Failures = append(all.Failures, verdict.Failures...)
		all.Tally.Add(verdict.Tally)
	}
	return all
}

// openGate is a hist that says it has the gate on risk, and lets everything through. It asks for the
// events of a preview as `hist record` does, and reviews them.
const openGate = `#!/bin/sh
case $* in
"review --help") echo "--fail-on risk" && exit ;;
*"--fail-on risk"*) exit 0 ;;
"review --json --fail-on "*" -- "*)
	gate=$4 && shift 5
	PULUMI_DEBUG_COMMANDS=true PULUMI_OPTION_EVENT_LOG=$TMPDIR/events "$@" >&2
	exec "HIST" review --json --fail-on "$gate" "$TMPDIR/events" ;;
esac
exec "HIST" "$@"
`

// testOpenGate breaks a rule in a binary, which also shows that the questions of check 6 are asked.
func testOpenGate(t *testing.T, stories []played) {
	at := slices.IndexFunc(stories, func(story played) bool { return deletesData(story.recording) })
	if at < 0 {
		t.Fatal("no story deletes data")
	}
	recording, dir, checks := stories[at].recording, t.TempDir(), []Check{CheckDataLoss}
	Files{"hist": text(strings.ReplaceAll(openGate, "HIST", binary(t)))}.write(t, dir)
	answers := Ask(t, filepath.Join(dir, "hist"), recording, checks, dir)
	verdict, err := Judge(recording, answers, checks)
	must(t, err)
	for _, form := range []string{tableForm, diffForm, jsonForm, eventsForm, runForm} {
		for _, where := range []string{form, form + " --refresh"} {
			if !slices.ContainsFunc(verdict.Failures, func(f Failure) bool { return slices.Contains(f.Where, where) }) {
				t.Errorf("no loss of data is found in %s: %v", where, verdict.Failures)
			}
		}
	}
	for _, answer := range slices.Concat(answers.Runs...) {
		if n := len(answer.Reviews); n > 0 && compact(answer.Reviews[n-1].Steps) != compact(answer.Reviews[n-2].Steps) {
			t.Errorf("the stand-in for pulumi does not give the recorded events:\n%v\n%v", answer.Reviews[n-1], answer.Reviews[n-2])
		}
	}
}

func deletesData(r *Recording) bool {
	for _, run := range r.Runs {
		for _, call := range run.Outcomes[0].Calls {
			if call.Before != nil && call.After == nil && r.Story.typeOf(call.Type).Role == holdsData {
				return true
			}
		}
	}
	return false
}
