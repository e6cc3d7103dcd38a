package simulation

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/stackhist/hist/integration/internal/harness/toy"
)

// truth is what has really happened up to the end of one outcome. It comes from the calls that the
// cloud received, and says of each thing whether hist's inputs could show it.
type truth struct {
	story *Story
	// The last run, its outcome, the states around it, and the version that it left as the latest.
	run           Run
	outcome       Outcome
	before, after State
	version       int

	edits []*handEdit
	// habits are the times that a value came back in another spelling.
	habits []habitSighting
	// ownDoing are the times that a refresh found what the stack itself had done to a shared object.
	ownDoing []sighting
	// lives counts the objects that have had each id.
	lives map[string]int
	// touched has the ids that Pulumi has written or deleted while several entries stood for them.
	touched map[string]bool

	// What the last run did to the cloud, and what stood before it.
	deleted     []toy.Call
	undone      []undoing
	changed     map[string]string // by resource, one change of meaning that its preview could show
	stoodBefore []*handEdit
	habitsKnown int // how many of habits came before it
}

// sighting is a difference between the state and the cloud that came to Pulumi's notice.
type sighting struct {
	// resource is a first name. property is empty if the object is gone.
	resource, property string
	version            int
	// isProvable is set if the history shows that a refresh found it.
	isProvable bool
	inPreview  bool
}

type habitSighting struct {
	sighting
	// movedOutput is false if the refresh only copied into the inputs again what the outputs already had.
	movedOutput bool
	habit       toy.Habit
	// about names the object, the property and its meaning, which is as far as evidence reaches.
	about string
	flip  string
}

type fate int

const (
	standing    fate = iota
	overwritten      // by an update or, for a deletion, by a new object
	ended            // by another hand edit, or with its object
)

type handEdit struct {
	MadeEdit
	run  int
	use  Use
	fate fate
	// isAccepted is set once a program has asked for the value, or has ignored the property.
	isAccepted bool
	// wasUnset is set if no read had returned the property before the one that found the edit.
	wasUnset  bool
	sightings []sighting
	// refreshedIn is the last run whose refresh found it.
	refreshedIn int
}

// undoing is a hand edit that the last run undid.
type undoing struct {
	*handEdit
	resource string
	// inHistory is set if an earlier run has shown the edit, and inPreview if this one's refresh does.
	inHistory, inPreview bool
}

func (e *handEdit) isProvable() bool {
	return slices.ContainsFunc(e.sightings, func(s sighting) bool { return s.isProvable })
}

// isInState reports whether a checkpoint, and not just a recorded preview, shows that a refresh found it.
func (e *handEdit) isInState() bool {
	return slices.ContainsFunc(e.sightings, func(s sighting) bool { return s.isProvable && !s.inPreview })
}

// mayBeUnexplained holds for a property that the program does not set, and that looks like bookkeeping
// or like a default. Nothing tells an edit there from a provider's note, so it is to be shown, but need not fail a gate.
func (e *handEdit) mayBeUnexplained() bool {
	return e.use == unmanaged && (slices.Contains(bookkeepingNames, e.Property) || e.wasUnset)
}

// truthAfter replays a recording up to an outcome of a run. Runs count from 0 here.
func truthAfter(r *Recording, last, outcome int) (*truth, error) {
	t := &truth{story: &r.Story, lives: map[string]int{}, touched: map[string]bool{}}
	for i := range last + 1 {
		which := 0
		if i == last {
			which = outcome
		}
		files := r.after(i, which)
		t.run, t.outcome, t.version = r.Story.Runs[i].variant(which), r.Runs[i].Outcomes[which], files.versions()
		t.before, t.after = t.after, files.state(mainProject)
		if err := t.advance(i+1, r.Runs[i].Edits); err != nil {
			return nil, fmt.Errorf("run %d: %w", i+1, err)
		}
	}
	return t, nil
}

func (t *truth) advance(run int, edits []MadeEdit) error {
	for _, edit := range edits {
		for _, earlier := range t.standingOn(edit.ID) {
			if edit.Property == "" || earlier.Property == edit.Property {
				earlier.fate = ended
			}
		}
		t.edits = append(t.edits, &handEdit{MadeEdit: edit, run: run, use: t.story.typeOf(edit.Type).Uses[edit.Property]})
	}
	t.deleted, t.undone, t.changed, t.stoodBefore, t.habitsKnown = nil, nil, map[string]string{}, nil, len(t.habits)
	for _, edit := range t.edits {
		if edit.fate == standing {
			edit.isAccepted = edit.isAccepted || t.accepts(edit)
			t.stoodBefore = append(t.stoodBefore, edit)
		}
	}
	known := map[*handEdit]bool{}
	for _, edit := range t.stoodBefore {
		known[edit] = edit.isProvable()
	}
	undo := func(edit *handEdit, call toy.Call) {
		t.undone = append(t.undone, undoing{edit, call.Name, known[edit], edit.refreshedIn == run})
	}

	for _, call := range t.outcome.Calls {
		if call.Op != toy.Read && call.Before != nil && (call.Op == toy.Create || len(t.before.Holders(call.ID)) > 1) {
			t.touched[call.ID] = true
		}
		switch call.Op {
		case toy.Read:
			if err := t.notice(call, run); err != nil {
				return err
			}
		case toy.Update:
			t.update(call, undo)
		case toy.Create:
			t.create(call, undo)
		case toy.Delete:
			if call.Before != nil {
				t.deleted = append(t.deleted, call)
				t.end(call.ID)
			}
		}
	}
	return nil
}

func (t *truth) accepts(edit *handEdit) bool {
	property := t.story.typeOf(edit.Type).Kind.Properties[edit.Property]
	return edit.Property != "" && slices.ContainsFunc(t.run.Program.Resources, func(res toy.Resource) bool {
		return t.story.firstName(res.Name) == t.story.firstName(edit.Resource) &&
			(slices.Contains(res.IgnoreChanges, edit.Property) || property.Same(res.Inputs[edit.Property], edit.Value))
	})
}

func (t *truth) standingOn(id string) []*handEdit {
	return slices.DeleteFunc(slices.Clone(t.edits), func(e *handEdit) bool { return e.ID != id || e.fate != standing })
}

func (t *truth) standingAt(id, property string) *handEdit {
	for _, edit := range t.standingOn(id) {
		if edit.Property == property {
			return edit
		}
	}
	return nil
}

func (t *truth) end(id string) {
	for _, edit := range t.standingOn(id) {
		edit.fate = ended
	}
}

func (t *truth) create(call toy.Call, undo func(*handEdit, toy.Call)) {
	replaced, kind := t.before.live(t.story, call.Name), t.story.typeOf(call.Type).Kind
	for _, edit := range t.stoodBefore {
		switch {
		case edit.Property == "" && t.story.firstName(edit.Resource) == t.story.firstName(call.Name):
			edit.fate = overwritten
			undo(edit, call)
		case edit.Property != "" && edit.ID == replaced.ID && !kind.Properties[edit.Property].Same(call.After[edit.Property], edit.Value):
			undo(edit, call) // it stays on the old object, for as long as that does
		}
	}
	t.end(call.ID)
	t.lives[call.ID]++
	t.changed[call.Name] = "it was created"
}

func (t *truth) update(call toy.Call, undo func(*handEdit, toy.Call)) {
	typ := t.story.typeOf(call.Type)
	for _, name := range slices.Sorted(maps.Keys(typ.Uses)) {
		property, use, edit := typ.Kind.Properties[name], typ.Uses[name], t.standingAt(call.ID, name)
		if property.Same(call.Before[name], call.After[name]) {
			// An update answers with what the cloud holds, so it brings into the state what it has left alone.
			seen := sighting{resource: t.story.firstName(call.Name), property: name, version: t.version}
			switch {
			case reflect.DeepEqual(call.OldOutputs[name], call.Outputs[name]):
			case edit != nil:
				edit.sightings = append(edit.sightings, seen)
			case property.Habit != "":
				t.addHabit(seen, call, property)
			}
			continue
		}
		if edit != nil {
			edit.fate = overwritten
			undo(edit, call)
		}
		// The preview shows what the provider compares. If that agrees with the program, the update has only
		// undone an edit, and whether that could be known is a question about the edit.
		compared := call.OldInputs[name]
		if typ.Kind.ComparesOutputs {
			compared = call.OldOutputs[name]
		}
		if use.isInProgram() && use != stamp && !property.Same(compared, call.Inputs[name]) {
			t.changed[call.Name] = name + " changed"
		}
	}
}

// notice sorts what a refresh has found of one object.
func (t *truth) notice(call toy.Call, run int) error {
	typ := t.story.typeOf(call.Type)
	names := slices.Sorted(maps.Keys(typ.Uses))
	if call.After == nil {
		names = []string{""}
	}
	for _, name := range names {
		property := typ.Kind.Properties[name]
		seen := sighting{t.story.firstName(call.Name), name, t.version, t.isProvable(call, name), t.run.Command == DriftCheck}
		outputChanged := name == "" || !property.Same(call.OldOutputs[name], call.Outputs[name])
		switch edit := t.standingAt(call.ID, name); {
		case edit != nil && outputChanged:
			edit.wasUnset = edit.wasUnset || call.OldOutputs[name] == nil && call.Inputs[name] == nil
			edit.sightings, edit.refreshedIn = append(edit.sightings, seen), run
		case !outputChanged && property.Same(call.OldInputs[name], call.Inputs[name]):
			if !reflect.DeepEqual(call.OldOutputs[name], call.Outputs[name]) || !reflect.DeepEqual(call.OldInputs[name], call.Inputs[name]) {
				t.addHabit(seen, call, property)
			}
		case edit != nil:
			// Only the inputs catch up with an edit that an update has brought into the outputs.
			seen.isProvable = false
			edit.sightings = append(edit.sightings, seen)
		case t.touched[call.ID]:
			t.ownDoing = append(t.ownDoing, seen)
		default:
			return fmt.Errorf("the simulation cannot account for what a refresh found at %s.%s", call.Name, name)
		}
	}
	return nil
}

func (t *truth) addHabit(seen sighting, call toy.Call, property toy.Property) {
	name := seen.property
	t.habits = append(t.habits, habitSighting{
		sighting: seen, habit: property.Habit, movedOutput: !reflect.DeepEqual(call.OldOutputs[name], call.Outputs[name]),
		about: compact([]any{call.ID, t.lives[call.ID], name, property.Meaning(call.Outputs[name])}),
		flip:  compact([]any{call.OldInputs[name], call.OldOutputs[name], call.Inputs[name], call.Outputs[name]}),
	})
}

// isProvable reports whether hist's inputs show that a refresh found a difference at a property.
func (t *truth) isProvable(call toy.Call, name string) bool {
	before, isAlone := t.before.only(call.ID)
	switch {
	case !isAlone:
		// An old copy is about to go, and of two entries for one object either may be blamed for the other's work.
		return false
	case t.run.Command == Refresh:
		return true
	case t.story.typeOf(call.Type).Uses[name] == secret:
		// An event hides a secret whole, and an update's checkpoint cannot show that its input held still.
		return false
	case t.run.Recorded:
		return true
	}
	// Of an `up --refresh` that nobody recorded, only the end is known. A new value there is the
	// refresh's if the run has not written the object, and if it cannot have come from the program.
	after, isAlone := t.after.only(call.ID)
	wasWritten := slices.ContainsFunc(t.outcome.Calls, func(c toy.Call) bool { return c.ID == call.ID && c.Op != toy.Read })
	isIgnored := slices.Contains(before.IgnoreChanges, name) && slices.Contains(after.IgnoreChanges, name)
	return isAlone && name != "" && !wasWritten && (isIgnored || reflect.DeepEqual(before.Inputs[name], after.Inputs[name]))
}

// isShown reports whether some sightings of habits are evidence of one. JSON that is equal shows it by
// itself. Otherwise the same values must have flipped twice, or the property have moved at three refreshes.
// A recorded preview does not count, as it shows again what the one before has shown.
func isShown(h habitSighting, among []habitSighting) bool {
	flips := map[string]int{}
	moves := 0
	for _, other := range among {
		if other.about == h.about && other.isProvable && !other.inPreview {
			if flips[other.flip]++; flips[other.flip] == 2 {
				return true
			}
			moves++
		}
	}
	return h.habit == toy.Reformats || moves >= 3
}

// hasUnknownHabit reports whether a habit of a resource had no evidence yet when the last run was previewed.
func (t *truth) hasUnknownHabit(name string) bool {
	return slices.ContainsFunc(t.habits, func(h habitSighting) bool {
		return h.resource == t.story.firstName(name) && !isShown(h, t.habits[:t.habitsKnown])
	})
}

// wasEdited reports whether a hand edit of a resource stood before the last run.
func (t *truth) wasEdited(name string) bool {
	return slices.ContainsFunc(t.stoodBefore, func(e *handEdit) bool { return t.story.firstName(e.Resource) == t.story.firstName(name) })
}

// wasHarmed reports whether a refresh has found that the stack itself changed or deleted a resource's object.
func (t *truth) wasHarmed(name string) bool {
	return slices.ContainsFunc(t.ownDoing, func(s sighting) bool { return s.resource == t.story.firstName(name) })
}
