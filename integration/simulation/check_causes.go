package simulation

import (
	"fmt"
	"slices"

	"github.com/stackhist/hist/integration/internal/harness/toy"
)

// checkRoots holds both why and the review to the true root of each replacement. Where that is one
// resource they then agree. Where there are several, they must agree if both have the engine's reasons.
func (j *judge) checkRoots() {
	for _, call := range j.outcome.Calls {
		if call.Op != toy.Create || !j.done.has(call.Name, "create-replacement") {
			continue
		}
		why, isRight := j.checkWhy(call.Name)
		for _, r := range j.answer.Reviews {
			named, ok := j.checkReviewedRoot(r, call.Name)
			// A preview may expect an id to change that then does not, and so have a cause more.
			bothKnow := j.run.Recorded && r.Form != tableForm && r.Form != diffForm &&
				j.causesOf(j.plan, call.Name, j.guessesIn(r.Form)).String() == j.causesOf(j.done, call.Name, never).String()
			if ok && isRight && bothKnow && !j.isAmong(why.RootURN, named) {
				j.fail(j.where(r.Form), "the review and why name different roots", "%s: %s, then %s", call.Name, nameIn(named[0]), nameIn(why.RootURN))
			}
		}
	}
}

// guessesIn tells for which replacements a form does not say what forces them. --json leaves that out
// where a resource is deleted ahead of one that it depends on.
func (j *judge) guessesIn(form string) func(name string) bool {
	return func(name string) bool {
		step, _ := j.plan.find(name, "replace")
		return form == tableForm || form == diffForm || form == jsonForm && len(step.Keys) == 0
	}
}

func never(string) bool { return false }

func (j *judge) checkWhy(name string) (found replacement, isRight bool) {
	if !j.run.Recorded && j.replacesUnderNewName() {
		return found, false
	}
	where := j.where("why")
	at := slices.IndexFunc(j.answer.Why.Replacements, func(r replacement) bool {
		return j.isSame(r.URN, name) && r.Version == fmt.Sprint(j.version)
	})
	if at < 0 {
		j.fail(where, "why misses a replacement", "%s", name)
		return found, false
	}
	found = j.answer.Why.Replacements[at]
	j.count(unknownCauses, found.Cause == unknown, "%s [%s]", name, where)
	root, possible := j.story.firstName(found.RootURN), j.causesOf(j.done, name, func(string) bool { return !j.run.Recorded })
	if j.run.Refresh && !j.run.Recorded {
		// The refresh may have changed or restored any input on the way, and no checkpoint has that.
		j.addAncestors(possible, name)
	}
	// With the engine's reasons, the first path must be right. A guess must have the right one among its paths.
	paths := found.RootPaths
	if j.run.Recorded && len(paths) > 0 {
		paths = paths[:1]
	}
	forcing := j.causesOf(j.done, nameIn(found.RootURN), never)
	isRight = possible.admit(root, "") || slices.ContainsFunc(paths, func(path string) bool {
		return possible.admit(root, path) && (len(forcing[root]) == 0 || forcing.admit(root, path))
	})
	if !isRight {
		j.fail(where, "why names a wrong root", "%s: %s %v (%s), and not %s", name, nameIn(found.RootURN), found.RootPaths, found.Cause, possible)
	}
	return found, isRight
}

// checkReviewedRoot returns the roots that a review names for a replacement.
func (j *judge) checkReviewedRoot(r *Review, name string) (named []string, isRight bool) {
	if r.isRefused() || r.Form == tableForm && j.replacesUnderNewName() {
		return nil, false
	}
	possible := j.causesOf(j.plan, name, j.guessesIn(r.Form))
	for _, cause := range j.causesNamed(r, name) {
		if possible.admit(j.story.firstName(cause.URN), cause.Path) {
			named = append(named, cause.URN)
		} else if cause.Topic == "replacement" && cause.Path != "" {
			j.fail(j.where(r.Form), "the review names a wrong root", "%s: %s.%s, and not %s", name, nameIn(cause.URN), cause.Path, possible)
			return nil, false
		}
	}
	if len(named) == 0 {
		j.fail(j.where(r.Form), "the review names no root", "%s, which has %s", name, possible)
	}
	return named, len(named) > 0
}

// replacesUnderNewName reports whether the plan replaces a resource that an alias renames. A table has no
// ids, and the next checkpoint has a new one, so neither ties the new name to the old.
func (j *judge) replacesUnderNewName() bool {
	for name := range j.plan {
		if j.plan.has(name, replacing...) && !j.before.has(name) {
			return true
		}
	}
	return false
}

func (j *judge) causesNamed(r *Review, name string) (named []reviewCause) {
	for _, step := range j.stepsOf(r, name) {
		for _, preview := range r.Previews {
			for _, cause := range preview.Causes {
				if slices.Contains(step.Causes, cause.ID) {
					named = append(named, cause)
				}
			}
		}
	}
	return named
}

// The hazards that a story can have.
const (
	sameIDReplaced      = "same-id-replaced"
	renamedWithoutAlias = "renamed-without-alias"
)

// checkHazards looks at each object that two entries stood for, so that deleting one deletes both.
func (j *judge) checkHazards() {
	var endangered []string
	for _, entry := range j.after {
		isLost := j.outcome.Cloud[entry.ID] == nil && slices.ContainsFunc(j.deleted, func(c toy.Call) bool { return c.ID == entry.ID })
		isShared := len(j.after.Holders(entry.ID)) > 1
		if !entry.isLive() || j.story.typeOf(entry.Type).Token == "" || !isLost && !isShared {
			continue
		}
		endangered = append(endangered, entry.URN)
		j.checkHazardNamed(entry, isLost)
		if doomed, isPlanned := j.plan.deletes(entry.ID); isPlanned {
			j.eachReview(func(r *Review) { j.checkHazardForeseen(r, entry, doomed) })
		}
	}
	for _, found := range j.answer.Doctor.Hazards {
		isTrue := slices.ContainsFunc(found.URNs, func(urn string) bool { return j.isAmong(urn, endangered) })
		if !found.Open || found.Version != fmt.Sprint(j.version) || isTrue {
			continue
		}
		// Without events, nothing says that the deletion came first.
		if j.run.Recorded || !slices.ContainsFunc(found.URNs, j.cameBackUnderItsID) {
			j.fail(j.where("doctor"), "doctor names a hazard that is none", "%s: %s", found.Kind, found.Summary)
		}
	}
	for _, entry := range j.after {
		if j.cameBackUnderItsID(entry.URN) && !j.isAmong(entry.URN, endangered) {
			j.count(falseHazards, slices.ContainsFunc(j.answer.Doctor.Hazards, func(h hazard) bool {
				return h.Open && h.Version == fmt.Sprint(j.version) && j.isAmong(entry.URN, h.URNs)
			}), "%s", nameIn(entry.URN))
		}
	}
}

// cameBackUnderItsID reports whether the run made a resource anew, under an id that the state had before.
func (j *judge) cameBackUnderItsID(name string) bool {
	return slices.ContainsFunc(j.outcome.Calls, func(c toy.Call) bool {
		return c.Op == toy.Create && j.isSame(c.Name, name) && c.Before == nil && len(j.before.Holders(c.ID)) > 0
	})
}

// checkLossExplained demands the hazard once a refresh has found gone what the stack itself deleted.
func (j *judge) checkLossExplained() {
	for _, seen := range j.ownDoing {
		if seen.property == "" && seen.version == j.version && seen.isProvable && !seen.inPreview && len(j.openHazards(seen.resource)) == 0 {
			j.fail("doctor", "doctor names no hazard for what the stack has deleted", "%s", seen.resource)
		}
	}
}

// openHazards returns the kinds that doctor names for a resource.
func (j *judge) openHazards(name string) (kinds []string) {
	for _, found := range j.answer.Doctor.Hazards {
		if found.Open && j.isAmong(name, found.URNs) {
			kinds = append(kinds, found.Kind)
		}
	}
	return kinds
}

func (j *judge) checkHazardNamed(entry Entry, isLost bool) {
	name, where := nameIn(entry.URN), j.where("doctor")
	kinds := j.openHazards(name)
	if !isLost {
		for _, found := range j.answer.Doctor.Unfinished {
			isTwin := slices.ContainsFunc(j.after.Holders(entry.ID), func(e Entry) bool { return j.isSame(e.URN, found.URN) })
			if found.Open && found.SameID && isTwin {
				return
			}
		}
		if len(kinds) == 0 && j.outcome.Cloud[entry.ID] != nil {
			j.fail(where, "doctor misses that two entries are one object", "%s (id %s)", name, entry.ID)
		}
		return
	}
	// Where one run has both made the second entry and deleted the first, it is plain which hazard it was.
	want := ""
	if holders := j.before.Holders(entry.ID); len(holders) == 1 {
		if want = renamedWithoutAlias; j.isSame(holders[0].URN, name) {
			want = sameIDReplaced
		}
	}
	// A checkpoint does not say whether a replacement deleted first, which is harmless. The next refresh does.
	if mayWait := want == sameIDReplaced && !j.run.Recorded; len(kinds) == 0 && !mayWait {
		j.fail(where, "doctor misses that a live object was deleted", "%s (id %s)", name, entry.ID)
	} else if len(kinds) > 0 && want != "" && !slices.Contains(kinds, want) {
		j.fail(where, "doctor names another hazard", "%s: %v, and not %s", name, kinds, want)
	}
}

// checkHazardForeseen demands that a review has raised the deletion above an ordinary one.
func (j *judge) checkHazardForeseen(r *Review, entry Entry, doomed string) {
	isVictim := !j.plan.has(nameIn(entry.URN), "delete")
	// A table does not show the name that a new resource would get in the cloud.
	if !isVictim || r.isRefused() || r.Form == tableForm && !j.before.Holders(entry.ID).has(nameIn(entry.URN)) {
		return
	}
	// --diff and --json do not show whether a replacement deletes first.
	mayBeUnsure := r.Form == diffForm || r.Form == jsonForm
	isRaised := func(s reviewStep) bool {
		if j.knowsRisk {
			return slices.Contains(s.Risks, unintended) || mayBeUnsure && s.cannotTell()
		}
		return s.Severity == "critical"
	}
	if !slices.ContainsFunc(slices.Concat(j.stepsOf(r, doomed), j.stepsOf(r, entry.URN)), isRaised) {
		j.fail(j.where(r.Form), "the review misses a hazard", "deleting %s takes %s (id %s) with it", doomed, nameIn(entry.URN), entry.ID)
	}
}
