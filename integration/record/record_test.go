// Package record tests `hist record` and `hist ingest --events` with the real Pulumi CLI.
package record

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stackhist/hist/integration/internal/harness"
	"github.com/stackhist/hist/integration/internal/harness/toy"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/testing/testbackend"
)

var keep = flag.String("keep", "", "copy the story's backend, runs and one raw log to this `folder`")

func TestMain(m *testing.M) { harness.Main(m) }

// planted is a secret of the program. Pulumi does not take it out of an error that quotes it.
const planted = "planted-7Qx2-secret"

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantEqual(t *testing.T, what string, got any, want string) {
	t.Helper()
	if text := fmt.Sprint(got); text != want {
		t.Errorf("%s:\n got %s\nwant %s", what, text, want)
	}
}

type project struct {
	*harness.Project
	t *testing.T
	// own holds all that hist may write: its index, its runs and its temporary files.
	own string
}

func newProject(t *testing.T, backend *harness.Backend) *project {
	p := &project{Project: harness.NewProject(t, backend, "shop"), t: t, own: t.TempDir()}
	check(t, os.Mkdir(filepath.Join(p.own, "tmp"), 0o700))
	p.Env = append(p.Env, "HIST_INDEX="+filepath.Join(p.own, "index"), "TMPDIR="+filepath.Join(p.own, "tmp"))
	p.Pulumi("stack", "init", "dev")
	return p
}

func (p *project) record(status int, args ...string) harness.Result {
	p.t.Helper()
	result := p.TryHist(append([]string{"record", "--", "pulumi"}, args...)...)
	if result.Code != status || strings.Contains(result.Stderr, "hist:") {
		p.t.Fatalf("pulumi %s: exit status %d\n%s", args, result.Code, result.Output())
	}
	return result
}

func (p *project) ask(answer any, args ...string) {
	p.t.Helper()
	check(p.t, json.Unmarshal([]byte(p.Hist(append(args, "--json")...).Stdout), answer))
}

// ingest returns how many runs it added, and its warnings.
func (p *project) ingest(args ...string) string {
	p.t.Helper()
	var summary struct {
		Stacks []struct {
			Runs     int
			Warnings []string
		}
	}
	p.ask(&summary, append([]string{"ingest"}, args...)...)
	return fmt.Sprint(summary.Stacks[0].Runs, summary.Stacks[0].Warnings)
}

func (p *project) indexed() (events []*state.Events, previews []state.Preview) {
	p.t.Helper()
	dir := index.Dir{Path: filepath.Join(p.own, "index")}
	stacks, err := dir.Stacks(p.t.Context())
	check(p.t, err)
	check(p.t, index.View(p.t.Context(), dir, stacks[0], func(r *index.Reader) error {
		for i := range r.Versions() {
			events = append(events, r.Update(i).Events)
		}
		previews = r.Previews()
		text, err := json.Marshal([]any{events, previews}) // the file itself is compressed
		if bytes.Contains(text, []byte(planted)) {
			p.t.Errorf("the index holds the secret: %s", text)
		}
		return err
	}))
	return events, previews
}

func (p *project) wantNoSecretOnDisk() {
	p.t.Helper()
	check(p.t, filepath.WalkDir(p.own, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := readUnzipped(path)
		if bytes.Contains(data, []byte(planted)) || bytes.Contains(data, []byte("preludeEvent")) {
			p.t.Errorf("%s holds the secret, or a raw log", path)
		}
		return err
	}))
}

func readUnzipped(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if unzipped, notZipped := gzip.NewReader(bytes.NewReader(data)); notZipped == nil {
		return io.ReadAll(unzipped)
	}
	return data, err
}

func steps(events *state.Events) (words []string) {
	if events == nil {
		return nil
	}
	for _, step := range events.Steps {
		words = append(words, fmt.Sprint(step.Op, " ", state.URN(step.URN).Name(), " ", step.Paths, step.Asked))
	}
	return words
}

func thing(name string, inputs toy.Props) toy.Resource {
	return toy.Resource{Name: name, Type: toy.BridgedType, Inputs: inputs}
}

func program(resources ...toy.Resource) toy.Program { return toy.Program{Resources: resources} }

func TestARecordedHistory(t *testing.T) {
	t.Parallel()
	backend := harness.Folder(t)
	p := newProject(t, backend)
	db := thing("db", toy.Props{"size": "small", "login": toy.Secret(planted)})
	web := thing("web", toy.Props{toy.RackInput: "a", "image": "v1"})
	queue := thing("queue", toy.Props{"depth": 5, "key": toy.Secret(planted)})
	policy := thing("policy", toy.Props{"rules": []any{toy.Props{"port": 443}}})
	up := func(status int, flags ...string) harness.Result {
		t.Helper()
		p.SetProgram(program(db, web, queue, policy))
		return p.record(status, append([]string{"up", "--yes"}, flags...)...)
	}

	up(0)
	check(t, p.Cloud.Set("db", "size", "large"))
	up(0, "--refresh", "--show-secrets")
	web.Inputs = toy.Props{toy.RackInput: "b", "image": "v2"}
	up(0)
	queue.Inputs[toy.FailInput] = toy.Secret("AccessDenied: the key " + planted + " is not authorized to perform sqs:SetQueueAttributes")
	if shown := up(1, "--event-log", "own.jsonl").Output(); !strings.Contains(shown, planted) {
		t.Errorf("Pulumi did not print the secret, so the test shows nothing:\n%s", shown)
	}
	delete(queue.Inputs, toy.FailInput)
	up(0)
	policy.Inputs[toy.RestlessInput] = "rules[0].port"
	for range 4 {
		up(0, "--skip-preview")
	}
	db.Inputs["size"] = "medium"
	p.SetProgram(program(db, web, queue, policy))
	for range 3 {
		p.record(0, "preview")
	}

	wantEqual(t, "the first ingest", p.ingest(), "12 []")
	wantEqual(t, "the second", p.ingest(), "0 []")
	wantEqual(t, "the command's own log", p.ingest("--events", "own.jsonl"), "0 []")
	events, previews := p.indexed()
	if len(events) != 9 || len(previews) != 3 {
		t.Fatalf("%d versions and %d previews", len(events), len(previews))
	}
	wantEqual(t, "read", []bool{events[0].Read, events[1].Read}, "[false true]")
	size := func(text []byte) any { return state.PathOf("outputs.size").Get(state.Decode(text, nil)) }
	wantEqual(t, "drift", []any{len(events[1].Refreshed), size(events[1].Refreshed[0].Before), size(events[1].Refreshed[0].After)}, "[1 small large]")
	wantEqual(t, "replacement", steps(events[2]), "[replace web [image rack] [image rack]]")
	wantEqual(t, "failure", []any{events[3].Steps[0].Failed, events[3].Errors[0].Message},
		"[true AccessDenied: the key [secret] is not authorized to perform sqs:SetQueueAttributes]")
	wantEqual(t, "perpetual diff", steps(events[8]), "[update policy [rules[0].port] []]")
	for _, preview := range previews {
		wantEqual(t, "preview", []any{preview.Kind, steps(&preview.Events)}, "[update [update db [size] [size] update policy [rules[0].port] []]]")
	}

	d := p.diagnose()
	wantEqual(t, "hist drift", d.Drift, "[{size small large events reverted false}]")
	wantEqual(t, "hist flapping", d.Flapping, "[{rules[0].port provider-diff events 6 3 true}]")
	wantEqual(t, "hist why", []any{d.Replacements, d.Cascades}, "[[{input [rack]}] [{true}]]")
	wantEqual(t, "failures and notes", []any{d.Failures, d.Notes}, "[[{[{urn:pulumi:dev::shop::toy:index:Bridged::queue "+
		"AccessDenied: the key [secret] is not authorized to perform sqs:SetQueueAttributes}]}] []]")
	p.Hist("check")
	p.wantNoSecretOnDisk()

	if *keep != "" {
		check(t, os.CopyFS(*keep, os.DirFS(strings.TrimPrefix(backend.URL, "file://"))))
		check(t, os.CopyFS(filepath.Join(*keep, "runs"), os.DirFS(filepath.Join(p.own, "index", "runs"))))
		log, err := os.ReadFile(filepath.Join(p.Dir, "own.jsonl"))
		check(t, err)
		check(t, os.WriteFile(filepath.Join(*keep, "4.events.jsonl"), log, 0o600))
	}
}

func TestTwoVariablesNeedNoWrapper(t *testing.T) {
	t.Parallel()
	p := newProject(t, harness.Folder(t))
	p.Env = append(p.Env, "PULUMI_DEBUG_COMMANDS=true", "PULUMI_OPTION_EVENT_LOG=events.jsonl")
	p.Up(program(thing("web", toy.Props{toy.RackInput: "a"})))
	p.Up(program(thing("web", toy.Props{toy.RackInput: "b"})))
	p.Pulumi("stack", "output")
	wantEqual(t, "ingest", p.ingest("--events", "events.jsonl"), "1 []")

	check(t, p.Cloud.Delete("web"))
	p.Pulumi("refresh", "--preview-only")
	p.Hist("record", "--events", "events.jsonl")
	p.Pulumi("destroy", "--preview-only")
	wantEqual(t, "the next", p.ingest("--events", "events.jsonl"), "2 []")
	events, previews := p.indexed()
	wantEqual(t, "events", []any{events[0], steps(events[1])}, "[<nil> [replace web [rack] [rack]]]")
	kinds := map[string]int{}
	for _, preview := range previews {
		kinds[preview.Kind] = len(preview.Events.Refreshed)
	}
	wantEqual(t, "what each preview found gone", kinds, "map[destroy:0 refresh:1]")
}

func TestRunsInABucket(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(testing.TB) *harness.Backend{"S3": harness.S3, "GCS": harness.GCS, "Azure": harness.Azure} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			bucket := start(t)
			p := newProject(t, harness.Folder(t))
			p.Env = append(append(p.Env, bucket.Env...), "HIST_RUNS="+bucket.URL)
			p.SetProgram(program(thing("db", toy.Props{"size": 1})))
			p.record(0, "up", "--yes", "--skip-preview")
			p.record(0, "preview")
			wantEqual(t, "objects", len(bucket.Snapshot(t)), "2")
			wantEqual(t, "ingest", p.ingest(), "2 []")
			wantEqual(t, "the next", p.ingest(), "0 []")
		})
	}
}

func TestAnSSTStoreInABucket(t *testing.T) {
	t.Parallel()
	bucket := harness.S3(t)
	bucket.Upload(t, filepath.Join(testbackend.Recorded(t, "sst"), "store"))
	shown := harness.NewProject(t, bucket, "shop").Hist("doctor", "--all").Stdout
	if !strings.Contains(shown, "the engine's events name this cause") {
		t.Errorf("hist doctor is not certain of the replacement:\n%s", shown)
	}
}

func TestAScriptThatRunsSeveralCommands(t *testing.T) {
	t.Parallel()
	p := newProject(t, harness.Folder(t))
	p.Pulumi("stack", "init", "prod")
	p.SetProgram(program(thing("db", toy.Props{"size": 1})))
	result := p.Hist("record", "--", "sh", "-c", "pulumi up -y -s dev && pulumi up -y -s prod && pulumi preview -s dev")
	wantEqual(t, "hist's warnings", strings.Contains(result.Stderr, "hist:"), "false")
	wantEqual(t, "dev", p.ingest("dev"), "2 []")
	wantEqual(t, "prod", p.ingest("prod"), "1 []")
}

// With the key, an error loses only its secrets, even a plain word that its run has just replaced.
func TestAnErrorIsMaskedByValue(t *testing.T) {
	t.Parallel()
	p := newProject(t, harness.Folder(t))
	web := thing("web", toy.Props{toy.FailInput: "the gatekeeper frowned at sunshine, also as c3Vuc2hpbmU="})
	web.DependsOn = []string{"db"}
	p.SetProgram(program(thing("db", toy.Props{"login": toy.Secret("sunshine")}), thing("web", toy.Props{"size": 1})))
	p.up(0)
	p.SetProgram(program(thing("db", toy.Props{"login": toy.Secret("moonlight")}), web))
	p.up(1)
	wantEqual(t, "the error", p.diagnose().Failures[0].Errors[0].Message, "the gatekeeper frowned at [secret], also as [secret]=")
}
