package simulation

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stackhist/hist/integration/internal/harness"
)

// runForm is the form in which hist runs the preview itself.
const runForm = "run"

// standIn takes Pulumi's place in that form. It writes the recorded event log where the real one
// would, which does so only if it is told to allow its debugging flags.
const standIn = `#!/bin/sh
case $1 in
version) echo v3.277.0 && exit ;;
preview) ;;
*) echo "the stand-in for pulumi cannot do: $*" >&2 && exit 255 ;;
esac
log=$PULUMI_OPTION_EVENT_LOG previews=../previews/plain
while [ $# -gt 0 ]; do
	case $1 in
	--event-log) log=$2 ;;
	--event-log=*) log=${1#*=} ;;
	--refresh) previews=../previews/refresh ;;
	esac
	shift
done
case $PULUMI_DEBUG_COMMANDS in true | 1) [ -z "$log" ] || cat "$previews.events" >"$log" ;; esac
cat "$previews.table"
[ ! -e "$previews.failed" ] || exit 255
`

// asker puts the questions of some checks to one binary.
type asker struct {
	t         testing.TB
	binary    string
	recording *Recording
	checks    []Check
	dir       string
	vault     []string
	// knowsRisk and runsPreviews say what its review can do.
	knowsRisk, runsPreviews bool
}

// Ask collects what a hist binary says about a recording, as far as the checks need it. Below dir, it
// leaves a folder for the time before and after each run, with all that hist read and wrote there.
func Ask(t testing.TB, binary string, recording *Recording, checks []Check, dir string) *Answers {
	t.Helper()
	a := &asker{t: t, binary: binary, recording: recording, checks: checks, dir: dir, vault: harness.Vault(t)}
	help := harness.Run(t, exec.CommandContext(t.Context(), binary, "review", "--help")).Stdout
	a.knowsRisk = strings.Contains(help, "risk")
	a.runsPreviews = a.knowsRisk || strings.Contains(help, "-- pulumi")

	answers := &Answers{KnowsRisk: a.knowsRisk}
	for i, run := range recording.Runs {
		var outcomes []*Answer
		for range run.Outcomes {
			outcomes = append(outcomes, &Answer{Files: Files{}})
		}
		if run.Outcomes[0].Previews != nil && a.wants(CheckDeletions, CheckReverts, CheckCauses, CheckSecrets, CheckDataLoss) {
			a.askBefore(i, outcomes)
		}
		for which, answer := range outcomes {
			if run.Outcomes[which].Ran && a.wants(CheckDrift, CheckCauses, CheckSecrets) {
				a.askAfter(i, which, answer)
			}
		}
		answers.Runs = append(answers.Runs, outcomes)
	}
	return answers
}

func (a *asker) wants(checks ...Check) bool {
	return slices.ContainsFunc(checks, func(c Check) bool { return slices.Contains(a.checks, c) })
}

// askBefore has every preview of a run reviewed.
func (a *asker) askBefore(run int, answers []*Answer) {
	files := a.recording.before(run).with(Files{"bin/pulumi": text(standIn)})
	for which, outcome := range a.recording.Runs[run].Outcomes {
		for form, preview := range outcome.Previews {
			files[a.previewFile(run, which, form)] = text(preview)
		}
		if !outcome.Ran {
			files[a.previewFile(run, which, "failed")] = text("")
		}
	}
	b := a.newBench(fmt.Sprintf("run-%d/before", run+1), files, a.logs(run-1, 0), answers[0])
	// A hist that has the gate on risk must find the readers of an output by itself.
	if ingest := a.withKey("ingest"); !a.knowsRisk {
		b.hist(nil, append(ingest, "--all-stacks")...)
	} else if a.recording.Story.Decrypt {
		b.hist(nil, ingest...)
	}

	forms := []string{tableForm, diffForm, jsonForm, eventsForm}
	if a.runsPreviews {
		forms = append(forms, runForm) // last, since hist may keep what it has run
	}
	for n, form := range forms {
		for which, answer := range answers {
			input := []string{"../" + a.previewFile(run, which, form)}
			if form == runForm {
				input = append([]string{"--", "pulumi"}, a.recording.Story.Runs[run].variant(which).arguments("preview")...)
			}
			b.answer = answer
			review := &Review{Form: form}
			review.Gate = b.hist(review, slices.Concat([]string{"review", "--json", "--fail-on", "destructive,reverts"}, input)...)
			// The second gate also shows another format, to be searched for secrets.
			printed := []string{"review", "--all", "--reveal", "--format", []string{"plain", "markdown"}[(run+which)%2]}
			if a.knowsRisk {
				review.RiskGate = b.hist(nil, slices.Concat(printed, []string{"--fail-on", "risk"}, input)...)
			} else if a.wants(CheckSecrets) && (form == diffForm || n == run%len(forms)) {
				b.hist(nil, slices.Concat(printed, input)...)
			}
			answer.Reviews = append(answer.Reviews, review)
		}
	}
	if a.wants(CheckSecrets) {
		b.hist(nil, "explain", "--all", "--reveal", "../"+a.previewFile(run, 0, diffForm))
	}
	b.close()
}

func (a *asker) previewFile(run, outcome int, form string) string {
	if a.recording.Story.Runs[run].variant(outcome).Refresh {
		return "previews/refresh." + form
	}
	return "previews/plain." + form
}

// askAfter asks about the history up to an outcome.
func (a *asker) askAfter(run, which int, answer *Answer) {
	outcome := a.recording.Runs[run].Outcomes[which]
	files := a.recording.after(run, which).with(Files{"printed.txt": text(outcome.Printed), "printed.events": text(outcome.Events)})
	b := a.newBench(fmt.Sprintf("run-%d/%s", run+1, []string{"after", "after-other"}[which]), files, a.logs(run, which), answer)
	b.hist(nil, a.withKey("ingest", "--all-stacks")...)
	if a.wants(CheckDrift) {
		b.hist(&answer.Drift, "drift", "--json")
	}
	if a.wants(CheckCauses) {
		b.hist(&answer.Doctor, "doctor", "--json")
		if outcome.Previews != nil && strings.Contains(outcome.Events, `"create-replacement"`) {
			b.hist(&answer.Why, "why", "--json")
		}
	}
	isLast := run == len(a.recording.Runs)-1
	if a.wants(CheckDrift) && which == 0 && isLast {
		b.hist(&answer.ReaderDrift, "drift", "--json", "--stack", readerProject+"/"+stackName)
	}
	if a.wants(CheckSecrets) && which == 0 {
		b.hist(nil, "doctor", "--all", "--reveal")
		b.hist(nil, "explain", "--all", "--reveal", []string{"../printed.txt", "../printed.events"}[run%2])
		for n, command := range otherCommands(files) {
			if isLast || (n+a.recording.Story.Seed)%len(a.recording.Runs) == run {
				b.hist(nil, command...)
			}
		}
	}
	b.close()
}

// otherCommands are run for check 5 alone: all at the end of a story, and each once on the way.
func otherCommands(files Files) [][]string {
	var commands [][]string
	for line := range strings.SplitSeq("log; refs --all; flapping --all --reveal; drift --all --reveal; why --all --reveal; providers; deps; check;"+
		"doctor --all-stacks --format markdown; report --reveal -o ../report.html; repair -o ../repaired.json; dump --reveal; search amber --reveal", ";") {
		commands = append(commands, strings.Fields(line))
	}
	state, latest := files.state(mainProject), fmt.Sprint(files.versions())
	return append(commands, []string{"export", latest}, []string{"diff", latest, "--reveal"}, []string{"blame", state[len(state)-1].URN, "--all", "--reveal"})
}

func (a *asker) withKey(args ...string) []string {
	if a.recording.Story.Decrypt {
		return append(args, "--decrypt")
	}
	return args
}

// logs returns the event logs of the recorded runs, up to an outcome.
func (a *asker) logs(last, outcome int) Files {
	files := Files{}
	for i := range last + 1 {
		played := a.recording.Runs[i].Outcomes[0]
		if i == last {
			played = a.recording.Runs[i].Outcomes[outcome]
		}
		if a.recording.Story.Runs[i].Recorded && played.Ran {
			files[fmt.Sprintf("events/run-%d.jsonl", i+1)] = text(played.Events)
		}
	}
	return files
}

func text(content string) File { return File{[]byte(content), time.Now()} }

// bench is a folder with the story as it stood at one time. Each has an index of its own, so that what
// hist says there follows from its files alone.
type bench struct {
	*asker
	dir    string
	env    []string
	given  Files
	answer *Answer
	script strings.Builder
}

func (a *asker) newBench(name string, files, logs Files, answer *Answer) *bench {
	b := &bench{asker: a, dir: filepath.Join(a.dir, name), given: files.with(logs), answer: answer}
	b.given.write(a.t, b.dir)
	must(a.t, os.Mkdir(filepath.Join(b.dir, "tmp"), 0o700))
	own := []string{
		"PULUMI_BACKEND_URL=file://" + filepath.Join(b.dir, backendFolder), "PULUMI_STACK=" + stackName, "HIST_INDEX=" + filepath.Join(b.dir, "index"),
	}
	path := "PATH=" + filepath.Join(b.dir, "bin") + string(os.PathListSeparator)
	b.env = slices.Concat(harness.CleanEnv(filepath.Join(b.dir, "home")), a.vault, own, []string{path + os.Getenv("PATH"), "TMPDIR=" + filepath.Join(b.dir, "tmp")})
	fmt.Fprintf(&b.script, "cd %s\nexport %s %s$PATH\n", filepath.Join(b.dir, mainProject), strings.Join(own, " "), path)
	if len(logs) > 0 {
		b.hist(nil, "record", "--events", "../events")
	}
	return b
}

// hist runs a command, reads its JSON into a value unless that is nil, and returns its exit status.
func (b *bench) hist(into any, args ...string) int {
	cmd := exec.CommandContext(b.t.Context(), b.binary, args...)
	cmd.Dir, cmd.Env = filepath.Join(b.dir, mainProject), b.env
	said := Said{Args: args, Result: harness.Run(b.t, cmd)}
	// A review or an explanation may refuse its text, and a repair may have nothing that it can mend.
	mayRefuse := slices.Contains([]string{"review", "explain", "repair"}, args[0])
	if said.Code != 0 && (!mayRefuse || said.Code < 0 || said.Code > 2) {
		said.Problem = fmt.Sprint("exit status ", said.Code)
	} else if into != nil {
		if err := json.Unmarshal([]byte(said.Stdout), into); err != nil {
			said.Problem = "its JSON cannot be read: " + err.Error()
		}
	}
	b.answer.Commands = append(b.answer.Commands, said)
	fmt.Fprintf(&b.script, "hist %s # exit status %d\n", strings.Join(args, " "), said.Code)
	return said.Code
}

// close collects what hist has written.
func (b *bench) close() {
	if b.wants(CheckSecrets) {
		maps.Copy(b.answer.Files, readFiles(b.t, b.dir, "").since(b.given))
	}
	Files{"commands.sh": text(b.script.String())}.write(b.t, b.dir)
}
