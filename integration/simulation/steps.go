package simulation

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/stackhist/hist/integration/internal/harness/toy"
)

// engineStep is a step as an event log has it.
type engineStep struct {
	Op, URN, Type string
	Old, New      *struct {
		ID              string
		RetainOnDelete  bool
		Inputs, Outputs toy.Props
	}
	// Keys force a replacement, and Diffs differ.
	Keys, Diffs []string
}

// steps are what the engine planned or began, by the name of the resource. They come from its event log.
type steps map[string][]engineStep

func stepsIn(log string) steps {
	found := steps{}
	for line := range strings.Lines(log) {
		var event struct{ ResourcePreEvent struct{ Metadata engineStep } }
		if !strings.Contains(line, `"resourcePreEvent"`) || json.Unmarshal([]byte(line), &event) != nil {
			continue
		}
		step := event.ResourcePreEvent.Metadata
		if strings.HasPrefix(step.Type, "toy:") && step.Op != "same" && step.Op != "refresh" {
			found[nameIn(step.URN)] = append(found[nameIn(step.URN)], step)
		}
	}
	return found
}

func (s steps) find(name string, ops ...string) (engineStep, bool) {
	for _, step := range s[name] {
		if slices.Contains(ops, step.Op) {
			return step, true
		}
	}
	return engineStep{}, false
}

func (s steps) has(name string, ops ...string) bool {
	_, found := s.find(name, ops...)
	return found
}

var (
	replacing = []string{"replace", "create-replacement"}
	deleting  = []string{"delete", "delete-replaced"}
)

// deletes reports whether a step takes the object with an id out of the cloud.
func (s steps) deletes(id string) (name string, ok bool) {
	for _, name := range slices.Sorted(maps.Keys(s)) {
		for _, step := range s[name] {
			if slices.Contains(deleting, step.Op) && step.Old.ID == id && !step.Old.RetainOnDelete {
				return name, true
			}
		}
	}
	return "", false
}

// causes are where a replacement can have begun: by first name, the properties that changed there.
type causes map[string][]string

const anyProperty = "*"

func (c causes) admit(name, path string) bool {
	return slices.Contains(c[name], anyProperty) || slices.Contains(c[name], propertyOf(path))
}

func (c causes) add(name string, properties ...string) {
	c[name] = slices.Compact(slices.Sorted(slices.Values(slices.Concat(c[name], properties))))
}

func (c causes) String() string { return strings.TrimPrefix(fmt.Sprint(map[string][]string(c)), "map") }

// causesOf follows a replacement back along the ids that resources hold. An input that forces it is a
// cause. To one who has to guess, because the engine's reasons are missing, so is any that changed.
func (t *truth) causesOf(s steps, name string, mustGuess func(name string) bool) causes {
	found := causes{}
	step, isReplaced := s.find(name, "create-replacement")
	if !isReplaced || len(step.Keys) == 0 || step.Old == nil || step.New == nil {
		// It completes what an earlier run began, and may be put down to that run's cause.
		t.addAncestors(found, name)
		return found
	}
	res := t.run.resource(name)
	kind := t.story.typeOf(step.Type).Kind
	changed := slices.Concat(step.Keys, step.Diffs, differences(step.Old.Inputs, step.New.Inputs))
	if kind.Coarse && mustGuess(name) {
		// Where the provider names no paths, --diff compares the new inputs with the old outputs.
		changed = append(changed, differences(step.Old.Outputs, step.New.Inputs)...)
	}
	for _, path := range changed {
		property := propertyOf(path)
		if !kind.Properties[property].Replaces && !mustGuess(name) {
			continue
		}
		target := refersTo(res.Inputs[property])
		if s.has(target, replacing...) {
			for root, properties := range t.causesOf(s, target, mustGuess) {
				found.add(root, properties...)
			}
			continue
		}
		found.add(t.story.firstName(name), property)
		if target != "" {
			// The id is that of a new resource, or changed in an earlier run. What changed it is a cause too.
			t.addAncestors(found, target)
		}
	}
	return found
}

func (t *truth) addAncestors(found causes, name string) {
	found.add(t.story.firstName(name), anyProperty)
	res := t.run.resource(name)
	for _, value := range res.Inputs {
		if target := refersTo(value); target != "" {
			t.addAncestors(found, target)
		}
	}
}

// differences returns the properties that have another value now.
func differences(old, now toy.Props) []string {
	names := slices.Concat(slices.Sorted(maps.Keys(old)), slices.Sorted(maps.Keys(now)))
	return slices.DeleteFunc(names, func(name string) bool { return reflect.DeepEqual(old[name], now[name]) })
}
