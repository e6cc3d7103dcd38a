package simulation

import (
	"encoding/json"
	"slices"

	"github.com/stackhist/hist/integration/internal/harness"
)

// Answers are all that a hist binary says about a recording.
type Answers struct {
	// KnowsRisk is set if its review has the gate on risk.
	KnowsRisk bool
	// Runs has the answers for each outcome of each run.
	Runs [][]*Answer
}

// Answer is what hist says before and after one outcome.
type Answer struct {
	Reviews []*Review
	Drift   driftAnswer
	Doctor  doctorAnswer
	Why     whyAnswer
	// ReaderDrift is about the second stack.
	ReaderDrift driftAnswer

	// Commands are all that were run, and Files all that they wrote.
	Commands []Said
	Files    Files
}

// Said is one command of hist, and what came of it.
type Said struct {
	Args []string
	harness.Result
	// Problem is set if the exit status or the JSON is not one that the command may give.
	Problem string
}

// Review is the review of one form of a preview.
type Review struct {
	Form     string
	Steps    []reviewStep
	Previews []struct {
		Error  string
		Holes  []string
		Causes []reviewCause
	}
	// Gate is the exit status with --fail-on destructive,reverts, and RiskGate that with --fail-on risk.
	Gate, RiskGate int
}

type reviewStep struct {
	URN, Verdict, Severity, Summary string
	Risks, Causes                   []string
}

type reviewCause struct{ ID, Topic, URN, Path string }

type driftAnswer struct {
	Drift, Unexplained []driftEntry
	Vanished           []struct {
		Version string
		URNs    []string
	}
}

type driftEntry struct {
	URN, Path, Summary string
	DetectedAt         string `json:"detected_at"`
	New, Inside        json.RawMessage
	Open               bool
	EchoOf             string `json:"echo_of"`
}

type doctorAnswer struct {
	Hazards    []hazard
	Unfinished []struct {
		URN    string
		Open   bool
		SameID bool `json:"same_id"`
	}
}

type hazard struct {
	Kind, Version, Summary string
	URNs                   []string
	Open                   bool
}

type whyAnswer struct{ Replacements []replacement }

type replacement struct {
	URN, Version, Cause string
	RootURN             string   `json:"root_urn"`
	RootPaths           []string `json:"root_paths"`
}

// The verdicts and risks of a step.
const (
	destructive = "destructive"
	reverts     = "reverts"
	noise       = "noise"
	unknown     = "unknown"
	unverified  = "unverified"
	unintended  = "unintended"
)

// isIncomplete reports whether the review says that the preview may lack steps, and stops its gate.
func (r *Review) isIncomplete() bool {
	return len(r.Previews) > 0 && len(r.Previews[0].Holes) > 0 && r.Gate != 0
}

// isRefused reports whether the review says that it could not judge the preview as a whole.
func (r *Review) isRefused() bool { return r.Gate != 0 && r.Gate != 2 }

func (s reviewStep) cannotTell() bool {
	return s.Verdict == unknown || slices.Contains(s.Risks, unverified)
}

// isAboutUnseenOutputs reports whether a step says that --json does not show the stack's outputs. Since
// another stack reads them, that is right of every such preview, and does not count as an alarm.
func (r *Review) isAboutUnseenOutputs(s reviewStep) bool {
	return r.Form == jsonForm && nameIn(s.URN) == rootName && s.cannotTell()
}

func (r *Review) stopsOnlyForOutputs() bool {
	return slices.ContainsFunc(r.Steps, r.isAboutUnseenOutputs) && !slices.ContainsFunc(r.Steps, func(s reviewStep) bool {
		return !r.isAboutUnseenOutputs(s) && (s.Verdict == reverts || s.cannotTell() || len(s.Risks) > 0)
	})
}
