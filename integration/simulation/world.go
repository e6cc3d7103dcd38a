package simulation

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stackhist/hist/integration/internal/harness"
	"github.com/stackhist/hist/integration/internal/harness/toy"
)

// World is a story as it happens: a project that Pulumi and hist can be run in, and its cloud.
type World struct {
	*harness.Project
	Lab *toy.Lab

	t       testing.TB
	story   *Story
	reader  *harness.Project
	backend string
	played  int
	// quietFrom is the first second in which no run has been going on.
	quietFrom time.Time
}

const readerType = "toy:index:Client"

// NewWorld makes both stacks of a story, with nothing deployed.
func NewWorld(t testing.TB, story *Story) *World {
	t.Helper()
	backend := harness.Folder(t)
	backend.Env = append(harness.Vault(t), "PULUMI_STACK="+stackName, "PULUMI_DIY_BACKEND_DISABLE_CHECKPOINT_BACKUPS=true",
		"GOGC=off") // a command is too short to need its memory back
	w := &World{t: t, story: story, backend: strings.TrimPrefix(backend.URL, "file://")}
	kinds := map[string]toy.Kind{}
	for _, each := range story.Types {
		kinds[each.Token] = each.Kind
	}
	w.Lab = toy.NewLab(kinds)
	w.Project = newProject(t, backend, mainProject, w.Lab)
	w.reader = newProject(t, backend, readerProject, toy.NewLab(map[string]toy.Kind{
		readerType: {Properties: map[string]toy.Property{addressOutput: {}, secretOutput: {}}},
	}))
	w.reader.SetProgram(toy.Program{Resources: []toy.Resource{
		{Name: "upstream", Type: toy.StackReferenceType, Inputs: toy.Props{"name": "organization/" + mainProject + "/" + stackName}},
		{Name: "client", Type: readerType, Inputs: toy.Props{
			addressOutput: toy.Ref("upstream", "outputs."+addressOutput),
			secretOutput:  toy.Ref("upstream", "outputs."+secretOutput),
		}},
	}})
	w.WriteFile(".hist.yaml", story.facts())
	w.git("init", "--template=", "--initial-branch=main")
	return w
}

func newProject(t testing.TB, backend *harness.Backend, name string, lab *toy.Lab) *harness.Project {
	t.Helper()
	env, stop, err := lab.Listen()
	must(t, err)
	t.Cleanup(stop)
	p := harness.NewProject(t, backend, name)
	p.Env = slices.Concat(p.Env, env, []string{"PATH=" + os.Getenv("PATH")}) // Pulumi warns of plugins on PATH
	p.Pulumi("stack", "init", stackName, "--secrets-provider", harness.VaultKey)
	return p
}

// Play plays the story's next run, with no preview. For a test that goes on from there, it is all that is needed.
func (w *World) Play() Outcome {
	w.t.Helper()
	run, _ := w.lead()
	return w.execute(run)
}

// lead does what comes before the next run, and returns the edits that could be made.
func (w *World) lead() (Run, []MadeEdit) {
	w.t.Helper()
	run := w.story.Runs[w.played]
	w.played++
	w.Lab.Prepare(w.played, run.Fault)
	if w.played == 1 || len(run.Release) > 0 {
		w.SetProgram(run.Program)
		w.git("add", "--all")
		w.git("commit", "--allow-empty", "--message", fmt.Sprint("Release ", w.played))
	}
	var made []MadeEdit
	for _, edit := range run.Edits {
		if done, ok := w.editByHand(edit); ok {
			made = append(made, done)
		}
	}
	return run, made
}

// editByHand does nothing where the story has gone another way than its author expected, as after a failed run.
func (w *World) editByHand(edit Edit) (MadeEdit, bool) {
	entry := w.State().live(w.story, edit.Resource)
	objects := w.Lab.Objects()
	object := clone(objects[entry.ID])
	switch {
	case object == nil:
		return MadeEdit{}, false
	case edit.Property == "":
		delete(objects, entry.ID)
	case w.story.typeOf(entry.Type).Kind.Properties[edit.Property].Same(object[edit.Property], edit.Value):
		return MadeEdit{}, false
	default:
		object[edit.Property] = edit.Value
		objects[entry.ID] = object
	}
	w.Lab.SetObjects(objects)
	edit.Resource = nameIn(entry.URN)
	return MadeEdit{Edit: edit, ID: entry.ID, Type: entry.Type}, true
}

// execute runs a run's command, and then the reader's update if that follows.
func (w *World) execute(run Run) Outcome {
	w.t.Helper()
	args := run.arguments(string(run.Command))
	if run.Command != DriftCheck {
		args = append(args, "--yes", "--skip-preview")
	}
	// Pulumi's times are in seconds, and no two real runs share one.
	time.Sleep(time.Until(w.quietFrom))
	w.Lab.TakeCalls()
	result, events := w.PrintAndLog(harness.Table, args...)
	w.quietFrom = time.Now().Truncate(time.Second).Add(time.Second)
	outcome := Outcome{Ran: true, Failed: result.Code != 0, Printed: result.Output(), Events: events, Calls: w.Lab.TakeCalls(), Cloud: w.Lab.Objects()}
	if run.ReaderFollows {
		w.reader.Pulumi("up", "--yes", "--skip-preview")
	}
	return outcome
}

// previews previews a run in every form.
func (w *World) previews(run Run) (texts map[string]string, failed bool) {
	w.t.Helper()
	args := run.arguments("preview")
	table, events := w.PrintAndLog(harness.Table, args...)
	texts = map[string]string{tableForm: table.Output(), eventsForm: events, jsonForm: w.Print(harness.JSON, args...).Text}
	// hist can hide only what the state marks as secret, and a new resource is not in the state.
	state := w.State()
	isNew := func(res toy.Resource) bool {
		entry := state.live(w.story, res.Name)
		return nameIn(entry.URN) != res.Name || w.Lab.Objects()[entry.ID] == nil
	}
	if run.ShowSecrets && state.outputs()[secretOutput] != nil && !slices.ContainsFunc(run.Program.Resources, isNew) {
		args = append(args, "--show-secrets")
	}
	texts[diffForm] = w.Print(harness.Diff, args...).Text
	return texts, table.Code != 0
}

// aside does something, and then puts the backend and the cloud back as they were.
func (w *World) aside(do func()) {
	w.t.Helper()
	files, objects, quietFrom := readFiles(w.t, w.backend, ""), w.Lab.Objects(), w.quietFrom
	do()
	must(w.t, os.RemoveAll(w.backend))
	files.write(w.t, w.backend)
	w.Lab.SetObjects(objects)
	w.quietFrom = quietFrom
}

// State returns the live state of the story's stack.
func (w *World) State() State { return w.files().state(mainProject) }

// files returns the backend and the checkout.
func (w *World) files() Files {
	return readFiles(w.t, w.backend, backendFolder).with(readFiles(w.t, w.Dir, mainProject))
}

func (w *World) git(args ...string) {
	w.t.Helper()
	cmd := w.Command("git", append([]string{"-c", "user.name=Sam Sample", "-c", "user.email=sam@example.com"}, args...)...)
	if result := harness.Run(w.t, cmd); result.Code != 0 {
		w.t.Fatalf("%s: %s", cmd, result.Output())
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
