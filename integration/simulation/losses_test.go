package simulation

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stackhist/hist/integration/internal/harness/toy"
)

var lossSeedsFlag = flag.String("loss-seeds", "5,12", "the stories whose state is lost and put back, such as 1-20")

// accident is a story that is cut short by a loss of state.
type accident struct {
	*World
	*rand.Rand
	program toy.Program
}

// loss is one way to lose state. It is either a run or an edit, which leaves no entry in the history.
type loss struct {
	name   string
	happen func(*accident)
	isEdit bool
	// onlyDrops is set if the loss changes nothing but which entries the state has.
	onlyDrops bool
}

var losses = []loss{
	{name: "a refresh with the wrong credentials", onlyDrops: true, happen: func(a *accident) { a.refreshBlindly() }},
	{name: "a targeted refresh with the wrong credentials", onlyDrops: true, happen: func(a *accident) {
		a.refreshBlindly("--target", a.victim().URN, "--target", a.victim().URN)
	}},
	{name: "a state edit", isEdit: true, onlyDrops: true, happen: func(a *accident) {
		a.Pulumi("state", "delete", a.victim().URN, "--target-dependents", "--yes")
	}},
	{name: "the import of an old state", isEdit: true, happen: func(a *accident) {
		a.WriteFile("old.json", []byte(a.Hist("export", "1").Stdout))
		a.Pulumi("stack", "import", "--file", "old.json")
	}},
	{name: "the import of an empty state", isEdit: true, onlyDrops: true, happen: func(a *accident) {
		a.WriteFile("empty.json", []byte(`{"version":3,"deployment":{}}`))
		a.Pulumi("stack", "import", "--file", "empty.json")
	}},
	{name: "a removal that retains some resources", happen: func(a *accident) { a.SetProgram(toy.Program{}); a.up() }},
}

func (a *accident) up(flags ...string) {
	a.TryPulumi(append([]string{"up", "--yes", "--skip-preview"}, flags...)...)
}

func (a *accident) refreshBlindly(flags ...string) {
	objects := a.Lab.Objects()
	a.Lab.SetObjects(nil)
	a.Refresh(flags...)
	a.Lab.SetObjects(objects)
}

// victim picks a live cloud resource that has no old copy, which would make its URN ambiguous.
func (a *accident) victim() Entry {
	state := a.State()
	live := slices.DeleteFunc(slices.Clone(state), func(e Entry) bool {
		return a.Lab.Objects()[e.ID] == nil || slices.ContainsFunc(state, func(twin Entry) bool { return twin.URN == e.URN && !twin.isLive() })
	})
	return live[a.IntN(len(live))]
}

// plan returns the steps of a preview that change something.
func (a *accident) plan() []string {
	a.SetProgram(a.program)
	var preview struct{ Steps []struct{ Op, URN string } }
	must(a.t, json.Unmarshal([]byte(a.TryPulumi("preview", "--json").Stdout), &preview))
	var steps []string
	for _, step := range preview.Steps {
		if step.Op != "same" {
			steps = append(steps, step.Op+" "+nameIn(step.URN))
		}
	}
	slices.Sort(steps)
	return steps
}

// TestUndo loses state in some way, may go on working, and then undoes the loss.
func TestUndo(t *testing.T) {
	for _, seed := range numbers(t, *lossSeedsFlag) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			story, way := Generate(seed), losses[seed%len(losses)]
			a := &accident{World: NewWorld(t, &story), Rand: rand.New(rand.NewPCG(uint64(seed), 0x1055))}
			for _, run := range story.Runs[:3+a.IntN(4)] {
				a.Play()
				a.program = run.Program
			}
			a.Lab.Prepare(len(story.Runs)+1, toy.Fault{})
			if !way.isEdit && !way.onlyDrops {
				for i := range a.program.Resources {
					a.program.Resources[i].RetainOnDelete = i == 0 || a.IntN(2) == 0
				}
				a.SetProgram(a.program)
				a.up()
			}
			a.Hist("ingest")
			before, cloudBefore, plan := a.State(), a.Lab.Objects(), a.plan()

			version := fmt.Sprint(a.files().versions() + 1)
			way.happen(a)
			work := []string{"no later work", "a targeted update", "a targeted update", "a full update"}[a.IntN(4)]
			if way.isEdit && (work == "no later work" || a.IntN(2) == 0) { // hist sees the edit on its own
				a.Hist("ingest")
				version = fmt.Sprint(a.files().versions(), "+1")
			}
			a.goOn(work)
			t.Logf("%s in %s, then %s", way.name, version, work)

			lost := a.State()
			answer := a.undo(version)
			a.check(before, lost, cloudBefore, answer)
			if way.onlyDrops && work == "no later work" && !slices.Equal(a.plan(), plan) {
				t.Errorf("the preview has %q, and before the loss it had %q", a.plan(), plan)
			}
			if t.Failed() {
				t.Log(a.TryHist("log").Output(), answer)
			}
		})
	}
}

// goOn deploys a new resource, either alone or with all that the program declares.
func (a *accident) goOn(work string) {
	if work == "no later work" {
		return
	}
	added := clone(a.program.Resources[0])
	added.Name, added.Aliases = "newcomer", nil
	if property := a.story.typeOf(added.Type).Kind.IDFrom; property != "" {
		added.Inputs[property] = added.Name
	}
	a.program.Resources = append(a.program.Resources, added)
	a.SetProgram(a.program)
	a.Lab.Prepare(len(a.story.Runs)+2, toy.Fault{})
	if work == "a full update" {
		a.up()
	} else {
		a.up("--target", "**::"+added.Name, "--target", "**::"+mainProject+"-"+stackName)
	}
}

// undo imports what hist writes, if anything, and returns its answer.
func (a *accident) undo(version string) string {
	result := a.TryHist("repair", "-o", "fixed.json", "--undo", version, "--json")
	if _, err := os.Stat(filepath.Join(a.Dir, "fixed.json")); err == nil {
		a.Pulumi("stack", "import", "--file", "fixed.json")
	}
	return result.Output()
}

// check holds the mended state against the cloud, and against the states before and after the loss.
func (a *accident) check(before, lost State, cloudBefore toy.Objects, answer string) {
	mended, cloud, back := a.State(), a.Lab.Objects(), 0
	for _, id := range slices.Sorted(maps.Keys(cloud)) {
		had, has, gets := before.Holders(id), lost.Holders(id), len(mended.Holders(id))
		switch {
		case len(had)+len(has) == 0: // the story had left it unmanaged
		case gets == 0 && len(has) == 0 && a.wasMadeAgain(had, before, lost):
			if !strings.Contains(answer, "--revive "+id) {
				a.t.Errorf("%s was made again, and hist does not offer the earlier one", id)
			}
		// A story may give one object two entries, and the program then needs both.
		case gets < 1 || gets > max(len(had), len(has)):
			a.t.Errorf("%s is in the cloud, and in the state %d times", id, gets)
		case len(has) == 0:
			back++
		}
	}
	for _, e := range mended {
		if cloudBefore[e.ID] != nil && cloud[e.ID] == nil && len(lost.Holders(e.ID)) == 0 {
			a.t.Errorf("%s was deleted, and is put back", e.ID)
		}
	}
	for _, e := range lost {
		isKept := slices.ContainsFunc(mended, func(kept Entry) bool { return kept.URN == e.URN && kept.ID == e.ID })
		if cloudBefore[e.ID] == nil && cloud[e.ID] != nil && !isKept {
			a.t.Errorf("the later work on %s is lost", e.URN)
		}
	}
	a.t.Logf("%d of %d objects came back", back, len(cloud))
}

// wasMadeAgain reports whether an update after the loss has created another object for one of some entries.
func (a *accident) wasMadeAgain(entries, before, lost State) bool {
	return slices.ContainsFunc(entries, func(e Entry) bool {
		now := lost.live(a.story, e.URN)
		return e.isLive() && a.Lab.Objects()[now.ID] != nil && len(before.Holders(now.ID)) == 0
	})
}
