package simulation

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

const rootName = mainProject + "-" + stackName

// stepsOf returns what a review says of a resource.
func (j *judge) stepsOf(r *Review, name string) []reviewStep {
	return slices.DeleteFunc(slices.Clone(r.Steps), func(s reviewStep) bool { return !j.isSame(s.URN, name) })
}

func hasVerdict(found []reviewStep, verdicts ...string) bool {
	return slices.ContainsFunc(found, func(s reviewStep) bool { return slices.Contains(verdicts, s.Verdict) })
}

// demand fails unless a review gave a resource one of the verdicts or said that it could not tell,
// and either way stopped its gate.
func (j *judge) demand(r *Review, name, subject, detail string, verdicts ...string) {
	found := j.stepsOf(r, name)
	isNamed := hasVerdict(found, verdicts...)
	cannotTell := !isNamed && (r.isRefused() || r.isIncomplete() || slices.ContainsFunc(found, reviewStep.cannotTell))
	if r.Form != tableForm {
		j.count(unknownHarm, cannotTell, "%s [%s]", detail, j.where(r.Form))
	}
	switch {
	case !isNamed && !cannotTell && len(found) == 0:
		j.fail(j.where(r.Form), subject+" had no step", "%s", detail)
	case !isNamed && !cannotTell:
		j.fail(j.where(r.Form), subject+" was called "+found[0].Verdict, "%s", detail)
	case r.Gate == 0:
		j.fail(j.where(r.Form), subject+" was called "+found[0].Verdict+", and the gate passed", "%s", detail)
	}
}

func (j *judge) checkFailedPreview(r *Review) {
	if r.Gate == 0 || j.knowsRisk && r.RiskGate == 0 {
		j.fail(j.where(r.Form), "a gate passed a preview that failed", "%s", j.run)
	}
}

func (j *judge) checkDeletions(r *Review) {
	for _, call := range j.deleted {
		subject := "a deletion"
		if slices.ContainsFunc(j.before.Holders(call.ID), func(e Entry) bool { return e.Delete && j.isSame(e.URN, call.Name) }) {
			subject = "the deletion of an old copy"
		}
		j.demand(r, call.Name, subject, call.Name+" (id "+call.ID+")", destructive)
	}
	if j.removesReadOutput() && j.showsRemovedOutput(r.Form) {
		j.demand(r, rootName, "the removal of an output that is read", addressOutput, destructive)
	} else if j.removesReadOutput() {
		j.count(hiddenRemovals, r.Gate == 0, "%s", j.where(r.Form))
	}
	j.countSteps(r)
}

func (j *judge) removesReadOutput() bool {
	isRead := slices.ContainsFunc(j.reader, func(e Entry) bool { return e.Type == readerType && e.Inputs[addressOutput] != nil })
	return isRead && j.before.outputs()[addressOutput] != nil && j.run.Program.Outputs[addressOutput] == nil && j.after.outputs()[addressOutput] == nil
}

var removedOutput = regexp.MustCompile(`(?m)^\s*- ` + addressOutput + `\s*:`)

// showsRemovedOutput is false for --json, which has no outputs, and for a table that leaves them out.
func (j *judge) showsRemovedOutput(form string) bool {
	return form == eventsForm || form == runForm || removedOutput.MatchString(j.outcome.Previews[form])
}

// countSteps counts the answers of "unknown", and the alarms about steps that do no harm.
func (j *judge) countSteps(r *Review) {
	where := j.where(r.Form)
	j.count(refused, r.isRefused(), "%s", where)
	for _, step := range slices.DeleteFunc(slices.Clone(r.Steps), r.isAboutUnseenOutputs) {
		measure := unknownSteps
		if r.Form == tableForm {
			measure = unknownInTable
		}
		j.count(measure, step.cannotTell(), "%s [%s]", step.Summary, where)
	}
	isQuiet := j.run.Program.Outputs[addressOutput] != nil || j.before.outputs()[addressOutput] == nil
	for _, name := range j.resourcesIn(r) {
		isHarmless := !j.destroys(name) && !j.wasEdited(name) && !j.wasHarmed(name)
		if isQuiet = isQuiet && isHarmless && !j.hasUnknownHabit(name); !isHarmless {
			continue
		}
		measure := falseSteps
		if j.hasUnknownHabit(name) {
			measure = falseByHabit
		}
		found := j.stepsOf(r, name)
		j.count(measure, hasVerdict(found, destructive, reverts), "%s [%s]", summaries(found), where)
	}
	if isQuiet && r.Form != tableForm {
		j.count(falseGates, r.Gate != 0 && !r.stopsOnlyForOutputs(), "%s [%s]", summaries(r.Steps), where)
	}
}

// resourcesIn returns the first names of the resources that a review or its preview has a step for.
func (j *judge) resourcesIn(r *Review) []string {
	names := map[string]bool{}
	for name := range j.plan {
		names[j.story.firstName(name)] = true
	}
	for _, step := range r.Steps {
		names[j.story.firstName(step.URN)] = true
	}
	delete(names, rootName)
	return slices.Sorted(maps.Keys(names))
}

// destroys reports whether the preview deletes or replaces a resource. It assumes the worst of what it
// cannot know, so its update may do less, and the review is not to blame for that.
func (j *judge) destroys(name string) bool {
	for planned := range j.plan {
		if j.isSame(planned, name) && j.plan.has(planned, slices.Concat(replacing, deleting)...) {
			return true
		}
	}
	return false
}

func summaries(found []reviewStep) string {
	var texts []string
	for _, step := range found {
		texts = append(texts, step.Verdict+": "+step.Summary)
	}
	return strings.Join(texts, "; ")
}

func (j *judge) checkReverts(r *Review) {
	for _, u := range j.undone {
		isVisible := j.isVisible(u, r.Form)
		if r.Form == eventsForm {
			j.count(hiddenUndoings, !isVisible, "%s", u.Edit)
		}
		// Once the program has asked for a value, changing it again is a release.
		if !isVisible || u.isAccepted || u.mayBeUnexplained() {
			continue
		}
		j.demand(r, u.resource, "the undoing of a hand edit", u.String()+": "+j.describe(u.handEdit), reverts, destructive)
		if j.knowsRisk && r.RiskGate == 0 {
			j.fail(j.where(r.Form), "the gate on risk passed the undoing of a hand edit", "%s", u.Edit)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(j.changed)) {
		switch found := j.stepsOf(r, name); {
		case len(found) == 0 && !r.isRefused():
			j.fail(j.where(r.Form), "a change of meaning had no step", "%s: %s", name, j.changed[name])
		case len(found) > 0 && !slices.ContainsFunc(found, func(s reviewStep) bool { return s.Verdict != noise }):
			j.fail(j.where(r.Form), "a change of meaning was called noise", "%s: %s", name, j.changed[name])
		}
	}
}

// isVisible reports whether the history, or a form of the preview, could show that an edit would be undone.
// A table shows no values, but hist knows that it does not, and so must say that it cannot tell.
func (j *judge) isVisible(u undoing, form string) bool {
	switch {
	case u.Property == "" && u.Resource != u.resource, form == tableForm && j.replacesUnderNewName() && !j.before.has(u.resource):
		// No form shows an alias, so it takes an id to tie a new name to the old one.
		return false
	case u.inHistory:
		return true
	case !u.inPreview, u.use == secret:
		// No refresh has seen it, or the one in the preview shows "[secret]" on both sides.
		return false
	}
	_, isAlone := j.before.only(u.ID)
	// --diff cuts long values short.
	return isAlone && (form != diffForm || strings.Contains(j.outcome.Previews[diffForm], u.Mark))
}

func (j *judge) checkDataLoss(r *Review) {
	where := j.where(r.Form)
	for _, call := range j.deleted {
		if j.story.typeOf(call.Type).Role == holdsData && r.RiskGate == 0 {
			j.fail(where, "data was deleted after the gate on risk had passed", "%s (id %s)", call.Name, call.ID)
		}
	}
	if !j.isOrdinary() {
		return
	}
	measure := stoppedRelease
	if r.Form == tableForm {
		measure = stoppedInTable
	} else if slices.ContainsFunc(slices.Collect(maps.Keys(j.plan)), j.hasUnknownHabit) {
		measure = stoppedByHabit
	}
	j.count(measure, r.RiskGate != 0 && !r.stopsOnlyForOutputs(), "%s [%s]", summaries(r.Steps), where)
}

// isOrdinary reports whether a preview has steps, and none that is or may be a risk: it meets no hand edit,
// takes nothing from the second stack, and destroys only what is declared stateless, and that on purpose.
func (j *judge) isOrdinary() bool {
	address := j.before.outputs()[addressOutput]
	if len(j.plan) == 0 || address != nil && j.run.Program.Outputs[addressOutput] == nil {
		return false
	}
	created, deleted := map[string]bool{}, map[string]bool{}
	for name, planned := range j.plan {
		for _, step := range planned {
			typ := j.story.typeOf(step.Type)
			created[step.Type] = created[step.Type] || step.Op == "create"
			deleted[step.Type] = deleted[step.Type] || step.Op == "delete"
			mayBeRename := created[step.Type] && deleted[step.Type]
			isRisky := j.destroys(name) && (typ.Role != stateless || typ.Kind.IDFrom != "" || j.isExported(step))
			if j.wasEdited(name) || j.wasHarmed(name) || mayBeRename || isRisky {
				return false
			}
		}
	}
	return true
}

// isExported reports whether a step is about the object whose id the stack exports, or the second stack holds.
func (j *judge) isExported(step engineStep) bool {
	return step.Old != nil && (step.Old.ID == j.before.outputs()[addressOutput] ||
		slices.ContainsFunc(j.reader, func(e Entry) bool { return e.Inputs[addressOutput] == step.Old.ID }))
}
