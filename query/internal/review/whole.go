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
	case !run.Ended, len(run.Counts) == 0 && run.Form != transcript.StepList:
		return CutShort
	case run.Missing > 0:
		return StepsMissing
	case run.Kind == "" && len(run.Steps) == 0 && run.Form != transcript.Result && run.Form != transcript.StepList:
		return NoPreview
	}
	return Whole
}

var flaws = map[Flaw]string{
	NoPreview:    "it holds no Pulumi preview. Pulumi prints errors to stderr, so save both: pulumi preview --diff > preview.txt 2>&1",
	TookPlace:    "it is the log of a run that took place. hist explain reads those",
	Failed:       "the preview failed, so it may lack steps. hist explain gives the history behind its error",
	CutShort:     "it ends before Pulumi's summary, so it may lack steps",
	StepUnread:   "a step in it is cut short, or of a kind that hist does not know",
	StepsMissing: "it shows fewer steps than Pulumi's summary counts. It was cut, or is a table, which has one row for resources that differ only in their parents; --diff shows each",
}

// Text says why a text is no whole preview, or returns "".
func (f Flaw) Text() string { return flaws[f] }
