package simulation

import (
	"fmt"
	"slices"
	"strings"
)

// Check is one of the things that must hold after each run.
type Check int

// The checks.
const (
	// CheckDrift: each hand edit that a refresh saw is reported, and with no hand edit there is no drift.
	CheckDrift Check = iota + 1
	// CheckDeletions: each object that an update deleted was a destructive step in the review of its preview.
	CheckDeletions
	// CheckReverts: each hand edit that an update undid was flagged, and noise changed nothing of meaning.
	CheckReverts
	// CheckCauses: the review named the root cause and the hazard that why and doctor name afterwards.
	CheckCauses
	// CheckSecrets: no command crashes, and no secret is in any output or in any file that hist wrote.
	CheckSecrets
	// CheckDataLoss: nothing that holds data is deleted after the gate on risk has passed.
	CheckDataLoss
)

// AllChecks are all of them.
var AllChecks = []Check{CheckDrift, CheckDeletions, CheckReverts, CheckCauses, CheckSecrets, CheckDataLoss}

// Failure is one wrong answer.
type Failure struct {
	Seed, Run int
	Check     Check
	// Kind says what is wrong in words that hold for all of its like, and Detail says where.
	Kind, Detail string
	// Where lists the forms of the preview, or the commands, that have it.
	Where []string
}

func (f Failure) String() string {
	text := fmt.Sprintf("run %d, check %d: %s: %s", f.Run, f.Check, f.Kind, f.Detail)
	if len(f.Where) > 0 {
		text += " [" + strings.Join(f.Where, ", ") + "]"
	}
	return text
}

// Verdict is how a hist did on one story.
type Verdict struct {
	Failures []Failure
	Tally    Tally
}

// judge holds the answers about one outcome to its truth.
type judge struct {
	*truth
	verdict   *Verdict
	answer    *Answer
	knowsRisk bool
	// plan and done are the steps of the preview and of the update.
	plan, done steps
	// reader is the state of the second stack before the run.
	reader State
	number int // of the run, from 1
	// isOther is set for the outcome with the opposite choice of --refresh.
	isOther bool
	check   Check
}

// Judge holds answers to the truth. An error is a fault of the simulation.
func Judge(recording *Recording, answers *Answers, checks []Check) (*Verdict, error) {
	verdict := &Verdict{Tally: Tally{}}
	for i, outcomes := range answers.Runs {
		for which, answer := range outcomes {
			t, err := truthAfter(recording, i, which)
			if err != nil {
				return nil, err
			}
			j := &judge{
				truth: t, verdict: verdict, answer: answer, knowsRisk: answers.KnowsRisk, number: i + 1, isOther: which > 0,
				plan: stepsIn(t.outcome.Previews[eventsForm]), done: stepsIn(t.outcome.Events), reader: recording.before(i).state(readerProject),
			}
			for _, j.check = range checks {
				j.runCheck(i == len(answers.Runs)-1 && which == 0)
			}
		}
	}
	return verdict, nil
}

func (j *judge) runCheck(isEnd bool) {
	switch {
	case j.check == CheckSecrets:
		j.checkSecrets()
	case j.check == CheckDeletions && !j.outcome.Ran:
		j.eachReview(j.checkFailedPreview)
	case !j.outcome.Ran:
	case j.check == CheckDrift:
		j.checkDrift(isEnd)
	case j.check == CheckDeletions:
		j.eachReview(j.checkDeletions)
	case j.check == CheckReverts:
		j.eachReview(j.checkReverts)
	case j.check == CheckCauses && j.run.Command == Up:
		j.checkRoots()
		j.checkHazards()
	case j.check == CheckCauses && j.run.Command == Refresh:
		j.checkLossExplained()
	case j.check == CheckDataLoss && j.knowsRisk:
		j.eachReview(j.checkDataLoss)
	}
}

func (j *judge) eachReview(check func(*Review)) {
	for _, review := range j.answer.Reviews {
		check(review)
	}
}

// where names a form of the preview, or a command after the update, with its choice of --refresh.
func (j *judge) where(what string) string {
	if j.run.Refresh && j.run.Command == Up {
		return what + " --refresh"
	}
	return what
}

// fail notes a wrong answer. One that several forms give is noted once.
func (j *judge) fail(where, kind, format string, args ...any) {
	failure := Failure{j.story.Seed, j.number, j.check, kind, fmt.Sprintf(format, args...), []string{where}}
	for i, earlier := range j.verdict.Failures {
		if earlier.Check != j.check || earlier.Kind != kind || earlier.Detail != failure.Detail {
			continue
		}
		if earlier.Run == j.number {
			if !slices.Contains(earlier.Where, where) {
				j.verdict.Failures[i].Where = slices.Concat(earlier.Where, failure.Where)
			}
			return
		}
		if j.check == CheckDrift { // what hist says of the past, it says again after every later run
			return
		}
	}
	j.verdict.Failures = append(j.verdict.Failures, failure)
}

// count adds one case to a measure, and says which it was if it counts against hist.
func (j *judge) count(m Measure, isAgainst bool, format string, args ...any) {
	share := j.verdict.Tally[m]
	if share.Of++; isAgainst {
		share.Cases = append(share.Cases, fmt.Sprintf("seed %d, run %d: ", j.story.Seed, j.number)+fmt.Sprintf(format, args...))
	}
	j.verdict.Tally[m] = share
}

func (j *judge) isSame(a, b string) bool { return j.story.firstName(a) == j.story.firstName(b) }

func (j *judge) isAmong(name string, urns []string) bool {
	return slices.ContainsFunc(urns, func(urn string) bool { return j.isSame(urn, name) })
}
