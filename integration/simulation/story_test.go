package simulation

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stackhist/hist/integration/internal/harness/toy"
)

func TestStoriesHaveEveryIngredient(t *testing.T) {
	const seeds, atLeast = 200, 8
	stories := map[string]int{}
	for seed := range seeds {
		story := Generate(seed)
		if seed < 20 && compact(story) != compact(Generate(seed)) {
			t.Fatalf("seed %d gives two stories", seed)
		}
		if n := len(story.Runs); n < 6 || n > 9 {
			t.Errorf("seed %d has %d runs", seed, n)
		}
		for _, run := range story.Runs {
			if n := len(run.Program.Resources); n < minResources || n > maxResources {
				t.Errorf("seed %d has %d resources", seed, n)
			}
		}
		for name, isThere := range ingredients(&story) {
			stories[name] += map[bool]int{true: 1}[isThere]
		}
	}
	for _, name := range slices.Sorted(maps.Keys(stories)) {
		if stories[name] < atLeast {
			t.Errorf("only %d of %d stories have this: %s", stories[name], seeds, name)
		}
	}
}

func ingredients(story *Story) map[string]bool {
	found := map[string]bool{}
	note := func(name string, isThere bool) { found[name] = found[name] || isThere }
	note("no hand edit", !slices.ContainsFunc(story.Runs, func(r Run) bool { return len(r.Edits) > 0 }))
	for _, run := range story.Runs[1:] {
		for _, command := range []Command{Up, Refresh} {
			note(fmt.Sprint(command, ", recorded"), run.Command == command && run.Recorded)
			note(fmt.Sprint(command, ", not recorded"), run.Command == command && !run.Recorded)
			note(fmt.Sprint(command, " --target"), run.Command == command && len(run.Targets) > 0)
		}
		note("up --refresh", run.Command == Up && run.Refresh)
		note("a drift check", run.Command == DriftCheck)
		for _, op := range []toy.Op{toy.Create, toy.Update, toy.Delete} {
			note("a failed "+string(op), run.Fault.Op == op)
		}
		note("an error with a secret", slices.ContainsFunc(story.Secrets, func(s string) bool { return strings.Contains(run.Fault.Message, s) }))
		for _, words := range []string{"with an alias", "with no alias", "as by hand", "as it was before", "ignore changes", "drop the output", "a new secret"} {
			note(words, strings.Contains(strings.Join(run.Release, "\n"), words))
		}
		for _, res := range run.Program.Resources {
			typ := story.typeOf(res.Type)
			isReplaced := slices.ContainsFunc(run.Release, func(change string) bool {
				name, _, _ := strings.Cut(strings.TrimPrefix(change, res.Name+"."), " ")
				return typ.Uses[name] == key
			})
			note("a replacement that deletes first", isReplaced && res.DeleteBeforeReplace)
			note("a replacement that creates first", isReplaced && !res.DeleteBeforeReplace)
			note("a replacement that retains", isReplaced && res.RetainOnDelete)
			note("a replacement of data", isReplaced && typ.Role == holdsData)
			for _, edit := range run.Edits {
				if edit.Resource == res.Name {
					note("a deletion by hand", edit.Property == "")
					note("an edit under a misleading name", slices.Contains(bookkeepingNames, edit.Property))
					note("an edit of a secret", typ.Uses[edit.Property] == secret)
					for _, habit := range []toy.Habit{toy.Sorts, toy.Shuffles, toy.Lowers, toy.Reformats, toy.Fills, toy.Injects} {
						note("an edit where the cloud "+string(habit), typ.Kind.Properties[edit.Property].Habit == habit)
					}
				}
			}
		}
	}
	return found
}

// testReplay plays a story with no previews and no other outcomes, which must have left no trace in its recording.
func testReplay(t *testing.T, recording *Recording) {
	done := func(o Outcome) (calls []string) {
		for _, call := range o.Calls {
			calls = append(calls, fmt.Sprint(call.Op, " ", call.Name, " ", call.ID))
		}
		return calls
	}
	w := NewWorld(t, &recording.Story)
	for i, run := range recording.Runs {
		if got, want := done(w.Play()), done(run.Outcomes[0]); !slices.Equal(got, want) {
			t.Fatalf("run %d made the calls %q, and in the recording %q", i+1, got, want)
		}
	}
}
