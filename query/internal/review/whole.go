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
	case said.UnreadStep != "", !run.Ended && said.UnreadCount > 0:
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

// FormsThatWork is the advice for a text that hist cannot read.
const FormsThatWork = "Let hist run the preview (hist review -- pulumi preview), or for SST give it the output of sst diff --json"

var flaws = map[Flaw]string{
	NoPreview:  "it holds no Pulumi preview that hist can read. " + FormsThatWork,
	TookPlace:  "it is the log of a run that took place. hist explain reads those",
	Failed:     "the preview failed, so it may lack steps. hist explain gives the history behind its error",
	CutShort:   "it ends before Pulumi's summary, so it may lack steps",
	StepUnread: "a part of it could not be read, so it may lack steps. " + FormsThatWork,
	StepsMissing: "it shows fewer steps than Pulumi's summary counts. It was cut or damaged, or is a table, " +
		"which has one row for resources that differ only in their parents. " + FormsThatWork,
}

// Text says why a text is no whole preview, or returns "".
func (f Flaw) Text() string { return flaws[f] }
