package review

import "github.com/stackhist/hist/internal/transcript"

// Flaw is why a text is no whole preview.
type Flaw int

// The flaws.
const (
	Whole Flaw = iota
	NoPreview
	// TookPlace means that the text is of a run that was carried out.
	TookPlace
	Failed
	CutShort
	StepsMissing
	StepUnread
)

// FlawOf says what keeps a text with at most one run from being a whole preview.
func FlawOf(said *transcript.Transcript) Flaw {
	hasError := len(said.Diagnostics)+len(said.Faults)+len(said.Problems) > 0
	if len(said.Runs) == 0 {
		if hasError {
			return Failed
		}
		return NoPreview
	}
	switch run := said.Runs[0]; {
	case !run.Preview:
		return TookPlace
	case run.Failed || hasError:
		return Failed
	case said.UnreadStep != "":
		return StepUnread
	case !run.Ended, len(run.Counts) == 0:
		return CutShort
	case run.Missing > 0:
		return StepsMissing
	case run.Kind == "" && len(run.Steps) == 0 && !run.IsJSON:
		return NoPreview
	}
	return Whole
}
