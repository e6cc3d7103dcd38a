package shipping

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/stackhist/hist/integration/internal/harness"
	"github.com/stackhist/hist/integration/internal/harness/toy"
)

// forge is the part of GitHub's and GitLab's API that keeps comments.
type forge struct {
	sync.Mutex
	comments []comment
	readOnly bool
}

type comment struct {
	ID     int               `json:"id"`
	Body   string            `json:"body"`
	User   map[string]string `json:"user,omitempty"`
	Author map[string]string `json:"author,omitempty"`
}

const (
	token  = "job-token"
	bot    = "github-actions[bot]"
	marker = "<!-- hist-review -->"
)

func (f *forge) add(isGitLab bool, login, body string) {
	c := comment{ID: len(f.comments) + 1, Body: body, User: map[string]string{"login": login}}
	if isGitLab {
		c.User, c.Author = nil, map[string]string{"username": login}
	}
	f.comments = append(f.comments, c)
}

func (f *forge) serve(t *testing.T) string {
	list := func(w http.ResponseWriter, r *http.Request) {
		page, _ := strconv.Atoi(r.FormValue("page"))
		size, _ := strconv.Atoi(r.FormValue("per_page"))
		shown := f.comments[min((page-1)*size, len(f.comments)):min(page*size, len(f.comments))]
		if isLast := page*size >= len(f.comments); !isLast && strings.HasSuffix(r.URL.Path, "notes") {
			w.Header().Set("X-Next-Page", strconv.Itoa(page+1))
			shown = shown[1:] // GitLab removes the notes that a reader may not see after paging
		} else if !isLast {
			w.Header().Set("Link", `<next>; rel="next"`)
		}
		_ = json.NewEncoder(w).Encode(append([]comment{}, shown...))
	}
	write := func(w http.ResponseWriter, r *http.Request) {
		var c comment
		switch err := json.NewDecoder(r.Body).Decode(&c); {
		case f.readOnly:
			w.WriteHeader(http.StatusForbidden)
		case err != nil || len(c.Body) > 65536:
			w.WriteHeader(http.StatusUnprocessableEntity)
		case r.Method == http.MethodPost:
			f.add(strings.HasSuffix(r.URL.Path, "notes"), bot, c.Body)
		default:
			id, _ := strconv.Atoi(r.PathValue("id"))
			f.comments[id-1].Body = c.Body
		}
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /repos/acme/shop/issues/7/comments", list)
	mux.HandleFunc("POST /repos/acme/shop/issues/7/comments", write)
	mux.HandleFunc("PATCH /repos/acme/shop/issues/comments/{id}", write)
	mux.HandleFunc("GET /projects/3/merge_requests/7/notes", list)
	mux.HandleFunc("POST /projects/3/merge_requests/7/notes", write)
	mux.HandleFunc("PUT /projects/3/merge_requests/7/notes/{id}", write)
	mux.HandleFunc("GET /user", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, `{"username":%q}`, bot) })
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.Lock()
		defer f.Unlock()
		if r.Header.Get("Authorization") != "Bearer "+token {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func readYAML[T any](t *testing.T, name string) T {
	t.Helper()
	var value T
	text, err := os.ReadFile(filepath.Join(harness.Root(t), name))
	must(t, err)
	must(t, yaml.Unmarshal(text, &value))
	return value
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type action struct {
	Inputs map[string]struct{ Default string }
	Runs   struct {
		Steps []struct {
			Run string
			Env map[string]string
		}
	}
}

type gitLabJobs map[string]struct{ Script []string }

// job is a CI job in a project with two saved previews: one that deletes, as its program would, and one that changes nothing.
type job struct {
	*harness.Project
	t *testing.T
}

func newJob(t *testing.T) job {
	p := harness.NewProject(t, harness.Folder(t), "shop")
	p.Pulumi("stack", "init", "dev")
	p.Up(toy.Program{Resources: []toy.Resource{{Name: "orders"}}})
	p.WriteFile("calm preview.txt", []byte(p.Print(harness.Diff, "preview").Text))
	p.SetProgram(toy.Program{})
	deleting := []byte(p.Print(harness.Diff, "preview").Text)
	must(t, os.MkdirAll(filepath.Join(p.Dir, "saved", "eu", "prod"), 0o700))
	p.WriteFile("deleting.txt", deleting)
	p.WriteFile("saved/eu/prod/deep.log", deleting)
	p.WriteFile("saved/.gitkeep", nil)

	// The real build is tested from a clone. Here go only hands over its result.
	tools := t.TempDir()
	standIn := fmt.Sprintf("#!/bin/sh\n[ \"$1\" = build ] || exit\nmkdir -p \"$5\" && cp %q \"$5\"\n", harness.HistBinary(t))
	must(t, os.WriteFile(filepath.Join(tools, "go"), []byte(standIn), 0o700))
	// Pulumi's plugins lie beside hist, which the job must put on its PATH by itself.
	for _, plugin := range []string{"pulumi-language-toy", "pulumi-resource-toy"} {
		must(t, os.Symlink(filepath.Join(filepath.Dir(harness.HistBinary(t)), plugin), filepath.Join(tools, plugin)))
	}
	p.Env = append(p.Env, "PATH="+tools+":"+filepath.Dir(harness.Tool(t, "jq"))+":"+os.Getenv("PATH"))
	return job{p, t}
}

func (j job) shell(script string, env ...string) int {
	cmd := j.Command("bash", "-eo", "pipefail", "-c", script)
	cmd.Env = slices.Concat(cmd.Env, env)
	out, _ := cmd.CombinedOutput()
	if len(out) > 0 {
		j.t.Logf("%s", out)
	}
	return cmd.ProcessState.ExitCode()
}

// runAction runs the action's shell steps as a runner would, and returns the status of the last.
func (j job) runAction(url string, inputs map[string]string) int {
	t, temp := j.t, j.t.TempDir()
	event := filepath.Join(temp, "event.json")
	must(t, os.WriteFile(event, []byte(`{"pull_request":{"number":7}}`), 0o600))
	runner := []string{
		"GITHUB_API_URL=" + url, "GITHUB_REPOSITORY=acme/shop", "GITHUB_EVENT_PATH=" + event, "GITHUB_ACTION_PATH=" + harness.Root(t),
		"RUNNER_TEMP=" + temp, "GITHUB_OUTPUT=" + temp + "/output", "GITHUB_PATH=" + temp + "/path", "GITHUB_STEP_SUMMARY=" + temp + "/summary",
	}
	must(t, os.WriteFile(temp+"/path", nil, 0o600))
	definition := readYAML[action](t, "action.yml")
	for _, step := range definition.Runs.Steps {
		env := slices.Clone(runner)
		for name, expression := range step.Env {
			input := strings.TrimSuffix(strings.TrimPrefix(expression, "${{ inputs."), " }}")
			value := cmp.Or(inputs[input], definition.Inputs[input].Default)
			env = append(env, name+"="+strings.ReplaceAll(value, "${{ github.token }}", token))
		}
		if status := j.shell(`PATH=$PATH:$(cat "$GITHUB_PATH")`+"\n"+step.Run, env...); status != 0 {
			return status
		}
	}
	return 0
}

// runGitLab takes the action's inputs as the variables of their names.
func (j job) runGitLab(url string, inputs map[string]string) int {
	t, source := j.t, j.t.TempDir()
	must(t, os.CopyFS(filepath.Join(source, "pipelines"), os.DirFS(filepath.Join(harness.Root(t), "pipelines"))))
	run(t, source, nil, "sh", "-c", "git init -qb main && git add . && git -c user.name=ci -c user.email=ci@example.com commit -qm copy")
	env := []string{
		"CI_API_V4_URL=" + url, "CI_MERGE_REQUEST_PROJECT_ID=3", "CI_MERGE_REQUEST_IID=7", "CI_PROJECT_DIR=" + j.Dir,
		"HIST_REPOSITORY=file://" + source, "HIST_REF=main", "HIST_TOKEN=" + token,
	}
	for name, value := range inputs {
		env = append(env, "HIST_"+strings.ToUpper(strings.ReplaceAll(name, "-", "_"))+"="+value)
	}
	return j.shell(strings.Join(readYAML[gitLabJobs](t, "pipelines/gitlab.yml")[".hist-review"].Script, "\n"), env...)
}

func TestAJobKeepsOneComment(t *testing.T) {
	for name, runJob := range map[string]func(job, string, map[string]string) int{"github": job.runAction, "gitlab": job.runGitLab} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const others = 120 // more than a page
			j, f := newJob(t), &forge{}
			for range others {
				f.add(name == "gitlab", "ana", marker+" quoted by a person")
			}
			url := f.serve(t)
			expect := func(inputs map[string]string, status, comments int, text string) {
				t.Helper()
				if got := runJob(j, url, inputs); got != status {
					t.Errorf("%v: status %d, not %d", inputs, got, status)
				}
				f.Lock()
				defer f.Unlock()
				last := f.comments[len(f.comments)-1].Body
				if len(f.comments) != others+comments || !strings.HasPrefix(last, marker) || !strings.Contains(last, text) {
					t.Fatalf("%v: %d comments of its own, and the last is:\n%s", inputs, len(f.comments)-others, last)
				}
			}
			expect(map[string]string{"previews": "*.txt", "fail-on": "destructive", "all-stacks": "true"}, 2, 1, "Thing orders would be deleted")
			expect(map[string]string{"previews": "calm preview.txt\n", "fail-on": "any"}, 0, 1, "shop/dev: no changes")
			expect(map[string]string{"previews": "calm*\nabsent/*.txt"}, 1, 1, "1 not reviewed")
			expect(map[string]string{"previews": "deleting.txt", "fail-on": "typo"}, 1, 1, "Not reviewed")
			expect(map[string]string{"previews": "saved/**/*.log\nsaved/**", "fail-on": "destructive"}, 2, 1, "1 destructive")
			expect(map[string]string{"previews": "calm*\nsaved/**.log"}, 1, 1, "Not reviewed")
			expect(map[string]string{"stack": "dev"}, 2, 1, "hist accept step-")
			expect(map[string]string{"fail-on": "none", "preview-args": "--refresh\n--diff"}, 0, 1, "Thing orders would be deleted")
			expect(map[string]string{"stack": "absent", "fail-on": "none"}, 1, 1, "the preview failed")
			expect(map[string]string{"previews": "deleting.txt", "comment-key": "other", "fail-on": "any", "min-severity": "critical"}, 0, 2, "1 destructive")

			f.Lock()
			f.readOnly = true
			f.Unlock()
			expect(map[string]string{"previews": "calm*", "comment-key": "other"}, 0, 2, "1 destructive")
			expect(map[string]string{"previews": "deleting.txt", "fail-on": "any"}, 2, 2, "1 destructive")
		})
	}
}

func TestShellStepsAreLinted(t *testing.T) {
	scripts := readYAML[gitLabJobs](t, "pipelines/gitlab.yml")[".hist-review"].Script
	for _, step := range readYAML[action](t, "action.yml").Runs.Steps {
		scripts = append(scripts, step.Run)
	}
	files := []string{"--shell=bash", filepath.Join(harness.Root(t), "pipelines", "review")}
	for _, script := range scripts {
		files = append(files, filepath.Join(t.TempDir(), "step.sh"))
		must(t, os.WriteFile(files[len(files)-1], []byte("set -e\n"+script), 0o600))
	}
	run(t, harness.Root(t), nil, harness.Tool(t, "shellcheck"), files...)
}

// manualsWorkflow returns the workflow of docs/ci.md, with the action taken from the checkout.
func manualsWorkflow(t *testing.T) []byte {
	page, err := os.ReadFile(filepath.Join(harness.Root(t), "docs", "ci.md"))
	must(t, err)
	workflow := regexp.MustCompile("(?s)```yaml\n(name: .*?)```").FindSubmatch(page)
	if workflow == nil || !bytes.Contains(workflow[1], []byte("acme/hist@main")) {
		t.Fatal("docs/ci.md has no workflow that uses the action")
	}
	return bytes.ReplaceAll(workflow[1], []byte("acme/hist@main"), []byte("./"))
}

// actionlint checks a local action's metadata, and the inputs that a workflow gives it.
func TestWorkflowOfTheManualIsLinted(t *testing.T) {
	work := t.TempDir()
	run(t, work, nil, "sh", "-c", `git init -q && mkdir -p .github/workflows && cp "$0/action.yml" .`, harness.Root(t))
	must(t, os.WriteFile(filepath.Join(work, ".github", "workflows", "hist.yml"), manualsWorkflow(t), 0o600))
	run(t, work, nil, harness.Tool(t, "actionlint"))
}

func TestTheScheduledStepFindsDrift(t *testing.T) {
	t.Parallel()
	var workflow struct {
		Jobs map[string]struct{ Steps []struct{ Run string } }
	}
	must(t, yaml.Unmarshal(manualsWorkflow(t), &workflow))
	steps := workflow.Jobs["hist"].Steps
	script := strings.ReplaceAll(steps[len(steps)-1].Run, "acme/prod", "dev")

	j := job{harness.NewProject(t, harness.Folder(t), "shop"), t}
	j.Pulumi("stack", "init", "dev")
	j.Up(toy.Program{Resources: []toy.Resource{{Name: "api", Inputs: toy.Props{"memory": 128}}}})
	summary := filepath.Join(t.TempDir(), "summary")
	onNewRunner := func() int {
		return j.shell(script, "HIST_INDEX="+t.TempDir(), "GITHUB_STEP_SUMMARY="+summary)
	}
	harness.HistBinary(t) // on the project's PATH
	if status := onNewRunner(); status != 0 {
		t.Errorf("status %d with no drift", status)
	}
	must(t, j.Cloud.Set("api", "memory", 512))
	status := onNewRunner()
	if text, _ := os.ReadFile(summary); status != 2 || !bytes.Contains(text, []byte("512")) {
		t.Errorf("status %d after a change by hand, and the summary is:\n%s", status, text)
	}
}
