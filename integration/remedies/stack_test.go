// Package remedies brings faults about with Pulumi's engine, and applies what hist prescribes for them.
package remedies

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stackhist/hist/integration/internal/harness"
	"github.com/stackhist/hist/integration/internal/harness/toy"
)

func TestMain(m *testing.M) { harness.Main(m) }

// stack is a deployed project, and the program that its next update runs.
type stack struct {
	*harness.Project
	t         *testing.T
	resources []toy.Resource
}

func deploy(t *testing.T, resources ...toy.Resource) *stack {
	t.Helper()
	s := &stack{harness.NewProject(t, harness.Folder(t), "shop"), t, resources}
	// A printed command has no --yes, since a person should see its preview.
	s.Env = append(s.Env, "PULUMI_SKIP_CONFIRMATIONS=true")
	s.Pulumi("stack", "init", "dev")
	s.up()
	return s
}

func (s *stack) program() toy.Program { return toy.Program{Resources: s.resources} }

func (s *stack) up(flags ...string) {
	s.t.Helper()
	s.Up(s.program(), flags...)
}

// resource returns a resource of the program, to be edited.
func (s *stack) resource(name string) *toy.Resource {
	return &s.resources[slices.IndexFunc(s.resources, func(r toy.Resource) bool { return r.Name == name })]
}

func (s *stack) remove(name string) {
	s.resources = slices.DeleteFunc(s.resources, func(r toy.Resource) bool { return r.Name == name })
}

// inCloud returns what the cloud holds of the resource that was created under a name.
func (s *stack) inCloud(name string) toy.Props {
	s.t.Helper()
	id, err := s.Cloud.ID(name)
	must(s.t, err)
	props, err := s.Cloud.Get(id)
	must(s.t, err)
	return props
}

type step struct{ Text, Command, Remedy string }

type finding struct {
	Open    bool
	Summary string
	Next    []step
}

type findings []finding

// open returns the open findings of every kind.
func (s *stack) open() findings {
	s.t.Helper()
	var kinds map[string]json.RawMessage
	must(s.t, json.Unmarshal([]byte(s.Hist("doctor", "--json").Stdout), &kinds))
	var open findings
	for _, text := range kinds {
		var listed findings
		if json.Unmarshal(text, &listed) == nil { // other keys hold names and notes
			open = append(open, slices.DeleteFunc(listed, func(f finding) bool { return !f.Open })...)
		}
	}
	return open
}

// prescribed returns the step that gives a remedy, of the finding whose summary has a word.
func (found findings) prescribed(t *testing.T, remedy, word string) step {
	t.Helper()
	return found.withRemedy(t, remedy, word)[0]
}

// withRemedy returns that step and those after it.
func (found findings) withRemedy(t *testing.T, remedy, word string) []step {
	t.Helper()
	for _, f := range found {
		at := slices.IndexFunc(f.Next, func(next step) bool { return next.Remedy == remedy })
		if at >= 0 && slices.Contains(strings.Fields(f.Summary), word) {
			return f.Next[at:]
		}
	}
	t.Fatalf("no open finding about %s has the remedy %s: %+v", word, remedy, found)
	return nil
}

// run runs a step's command as it is printed, in a shell.
func (s *stack) run(next step) string {
	s.t.Helper()
	s.SetProgram(s.program())
	cmd := s.Command("sh", "-c", `PATH="$0:$PATH"; `+next.Command, filepath.Dir(harness.HistBinary(s.t)))
	out, err := cmd.CombinedOutput()
	if err != nil || next.Command == "" {
		s.t.Fatalf("%q: %v\n%s", next.Command, err, out)
	}
	return string(out)
}

// mustBeWell fails unless a preview against the cloud has nothing to do, and hist nothing open.
func (s *stack) mustBeWell() {
	s.t.Helper()
	s.SetProgram(s.program())
	s.Pulumi("preview", "--refresh", "--diff", "--expect-no-changes")
	if open := s.open(); len(open) > 0 {
		s.t.Errorf("still open: %+v", open)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
