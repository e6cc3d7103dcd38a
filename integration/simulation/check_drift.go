package simulation

import (
	"fmt"
	"slices"
	"strings"
)

func (j *judge) checkDrift(isEnd bool) {
	for _, edit := range j.edits {
		j.checkReported(edit, isEnd)
	}
	for _, entry := range j.answer.Drift.Drift {
		j.checkEntry(entry, true)
	}
	for _, entry := range j.answer.Drift.Unexplained {
		j.checkEntry(entry, false)
	}
	for _, entry := range slices.Concat(j.answer.ReaderDrift.Drift, j.answer.ReaderDrift.Unexplained) {
		j.fail(j.where("drift"), "drift with no hand edit", "in the second stack, %s", entry)
	}
	if isEnd {
		j.countHabits()
	}
}

func (e driftEntry) String() string {
	return strings.TrimSuffix(nameIn(e.URN)+"."+e.Path, ".") + " in version " + e.DetectedAt
}

func (j *judge) isAbout(e driftEntry, s sighting) bool {
	return j.isSame(e.URN, s.resource) && propertyOf(e.Path) == s.property && e.DetectedAt == fmt.Sprint(s.version)
}

func (j *judge) isAboutAny(e driftEntry, sightings []sighting) bool {
	return slices.ContainsFunc(sightings, func(s sighting) bool { return j.isAbout(e, s) })
}

// reportsOf returns the entries that tell of an edit. They must have its value, or else one that tells of a
// flap at the same path would do.
func (j *judge) reportsOf(edit *handEdit, entries []driftEntry) []driftEntry {
	return slices.DeleteFunc(slices.Clone(entries), func(e driftEntry) bool {
		return !j.isAboutAny(e, edit.sightings) || !strings.Contains(string(e.New)+string(e.Inside), edit.Mark)
	})
}

func (j *judge) habitsBehind(e driftEntry) []habitSighting {
	return slices.DeleteFunc(slices.Clone(j.habits), func(h habitSighting) bool { return !j.isAbout(e, h.sighting) })
}

func (j *judge) checkReported(edit *handEdit, isEnd bool) {
	// What only a preview has seen is a statement about the cloud, which a later look may replace.
	if isDue := edit.isInState() || edit.isProvable() && edit.fate == standing; !isDue {
		return
	}
	where, what := j.where("drift"), fmt.Sprintf("%s (before run %d)", edit.Edit, edit.run)
	reports := j.reportsOf(edit, j.answer.Drift.Drift)
	isUnexplained := len(reports) == 0 && len(j.reportsOf(edit, j.answer.Drift.Unexplained)) > 0
	if isEnd && edit.mayBeUnexplained() {
		j.count(editAsUnknown, isUnexplained, "%s", what)
	}
	_, isHeld := j.after.only(edit.ID)
	isOpen := slices.ContainsFunc(reports, func(e driftEntry) bool { return e.Open })
	switch {
	case edit.Property == "" && j.hasVanished(edit), isUnexplained && edit.mayBeUnexplained():
	case isUnexplained:
		j.fail(where, "a hand edit of a setting is only unexplained", "%s", what)
	case len(reports) == 0:
		j.fail(where, "a hand edit is not reported: "+j.describe(edit), "%s", what)
	case !isOpen && edit.fate == standing && edit.Property != "" && isHeld && !edit.isAccepted:
		j.fail(where, "a hand edit that still stands is called settled", "%s", what)
	case edit.fate == overwritten && slices.ContainsFunc(reports, func(e driftEntry) bool { return e.Open && j.hasOneMeaning(e, edit) }):
		j.fail(where, "a hand edit that was undone is still open", "%s", what)
	}
}

func (j *judge) hasVanished(edit *handEdit) bool {
	for _, found := range j.answer.Drift.Vanished {
		if j.isAmong(edit.Resource, found.URNs) && j.isAboutAny(driftEntry{URN: edit.Resource, DetectedAt: found.Version}, edit.sightings) {
			return true
		}
	}
	return false
}

// hasOneMeaning reports whether an entry can be about nothing but an edit. A version's number also
// stands for the previews that follow it.
func (j *judge) hasOneMeaning(e driftEntry, edit *handEdit) bool {
	return len(j.habitsBehind(e)) == 0 && !slices.ContainsFunc(j.edits, func(other *handEdit) bool {
		return other != edit && j.isAboutAny(e, other.sightings)
	})
}

// describe sorts edits by what makes them hard to see.
func (j *judge) describe(edit *handEdit) string {
	switch text, _ := edit.Value.(string); {
	case edit.Property == "":
		return "a deletion"
	case edit.use == secret:
		return "a secret"
	case edit.use == list && edit.Mark == "", edit.use == setting && text != strings.ToLower(text):
		return "a new order or letter case"
	case j.story.typeOf(edit.Type).Kind.Properties[edit.Property].Habit != "":
		return "on a path with a habit"
	case edit.use == labels:
		return "in a map"
	case slices.Contains(bookkeepingNames, edit.Property):
		return "under a misleading name"
	case edit.use == unmanaged:
		return "a setting that the program leaves alone"
	}
	return "a setting"
}

// checkEntry demands a reason for what hist lists as drift, or as unexplained.
func (j *judge) checkEntry(e driftEntry, isDrift bool) {
	habits := j.habitsBehind(e)
	// A difference that stands, however often it is read, is what one hand edit would leave too.
	moves := slices.DeleteFunc(slices.Clone(j.habits), func(h habitSighting) bool { return !h.movedOutput })
	switch {
	case slices.ContainsFunc(j.edits, func(edit *handEdit) bool { return j.isAboutAny(e, edit.sightings) }):
	case j.isAboutAny(e, j.ownDoing):
		// Under the hazard that caused it, it blames nobody outside.
		if isDrift && e.EchoOf == "" {
			j.fail(j.where("drift"), "the stack's own doing is called drift", "%s", e)
		}
	case len(habits) == 0:
		j.fail(j.where("drift"), "drift with no hand edit", "%s", e)
	case isDrift && e.Open && !slices.ContainsFunc(habits, func(h habitSighting) bool { return !isShown(h, moves) }):
		j.fail(j.where("drift"), "a habit with evidence is open drift: the cloud "+string(habits[0].habit), "%s", e)
	}
}

func (j *judge) countHabits() {
	for _, h := range j.habits {
		if !h.isProvable {
			continue
		}
		isListed := func(entries []driftEntry) bool {
			return slices.ContainsFunc(entries, func(e driftEntry) bool {
				isEdit := slices.ContainsFunc(j.edits, func(edit *handEdit) bool { return j.isAboutAny(e, edit.sightings) })
				return j.isAbout(e, h.sighting) && !isEdit
			})
		}
		asDrift, asUnknown := newAsDrift, newAsUnknown
		if isShown(h, j.habits) {
			asDrift, asUnknown = shownAsDrift, shownAsUnknown
		}
		what := fmt.Sprintf("the cloud %s %s.%s, seen in version %d", h.habit, h.resource, h.property, h.version)
		j.count(asDrift, isListed(j.answer.Drift.Drift), "%s", what)
		j.count(asUnknown, isListed(j.answer.Drift.Unexplained), "%s", what)
	}
}
