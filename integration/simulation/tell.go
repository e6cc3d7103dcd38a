package simulation

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stackhist/hist/integration/internal/harness/toy"
)

// Tell returns the story as it went, up to a run.
func (r *Recording) Tell(last int) string {
	var text strings.Builder
	told := map[string]bool{}
	for _, t := range r.Story.Types {
		fmt.Fprintln(&text, t)
	}
	for i, run := range r.Story.Runs[:last] {
		outcome := r.Runs[i].Outcomes[0]
		for _, edit := range r.Runs[i].Edits {
			fmt.Fprintf(&text, "   by hand: %s\n", edit.Edit)
		}
		for _, res := range run.Program.Resources {
			if isNew := i == 0 || slices.Contains(run.Release, "add "+res.Name); isNew && !told[res.Name] {
				told[res.Name] = true
				fmt.Fprintf(&text, "   program: %s\n", describe(res))
			}
		}
		for _, change := range run.Release {
			fmt.Fprintf(&text, "   release: %s\n", change)
		}
		fmt.Fprintf(&text, "%d. %s: %s\n", i+1, run, outcome.summary(r.after(i, 0).versions()))
	}
	return text.String()
}

func (t Type) String() string {
	text := nameIn(t.Token)
	if t.Role != "" {
		text += " (" + t.Role + ")"
	}
	var properties []string
	for _, name := range slices.Sorted(maps.Keys(t.Uses)) {
		p := t.Kind.Properties[name]
		properties = append(properties, strings.Join(present(
			name, string(t.Uses[name]), string(p.Habit), when(p.Replaces && t.Uses[name] == link, "replaces"), when(name == t.Kind.IDFrom, "id"),
		), ":"))
	}
	k := t.Kind
	traits := present(when(k.ComparesOutputs, "compares outputs"), when(k.Fussy, "fussy"), when(k.Coarse, "coarse"),
		when(k.ReadsInputs, "reads inputs"), when(k.Eager, "eager"), when(k.Resets, "resets"))
	return text + "  " + strings.Join(properties, " ") + "  " + strings.Join(traits, ", ")
}

func describe(res toy.Resource) string {
	words := []string{nameIn(res.Type) + " " + res.Name}
	for _, value := range res.Inputs { // it has at most one link
		words = append(words, when(refersTo(value) != "", "holds the id of "+refersTo(value)))
	}
	return strings.Join(present(append(words, when(res.DeleteBeforeReplace, "deleteBeforeReplace"), when(res.RetainOnDelete, "retainOnDelete"),
		when(len(res.IgnoreChanges) > 0, "ignores "+strings.Join(res.IgnoreChanges, " ")))...), ", ")
}

func (o Outcome) summary(version int) string {
	if !o.Ran {
		return "its preview failed"
	}
	words := []string{fmt.Sprint("version ", version), when(o.Failed, "failed")}
	for _, call := range o.Calls {
		words = append(words, when(call.Op != toy.Read && version > 1, string(call.Op)+" "+call.Name))
	}
	return strings.Join(present(words...), ", ")
}

func when(holds bool, text string) string {
	if holds {
		return text
	}
	return ""
}

func present(texts ...string) []string {
	return slices.DeleteFunc(texts, func(text string) bool { return text == "" })
}
