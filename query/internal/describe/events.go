package describe

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/history"
)

// This file words what the engine's events show, and how to get the evidence that a history lacks.

// RecordCommand returns a Pulumi command under hist record, or "" for SST, which keeps its own logs.
func (w *Writer) RecordCommand(arguments ...string) string {
	return w.Commands.Record(w.Stack(), arguments...)
}

// AdviseRecording says how to have the events that a version lacks, next time. gain is what they would give.
func (w *Writer) AdviseRecording(t *Text, ordinal int, gain string) {
	if !w.Versions[ordinal].Logged && !w.IsPlanned(ordinal) && !w.IsSST() {
		// It gives no command to paste, since an update may be the last thing that this stack needs now.
		t.Advise("If you record your runs with hist record, next time hist "+gain+".", "")
	}
}

// AdviseWrites suggests reading the writes before a version, whose change may have been a state edit's.
func (w *Writer) AdviseWrites(t *Text, ordinal int) {
	if w.Reader.WritesMayTell(ordinal) {
		t.Advise("If the backend keeps old copies of the state file, hist can tell whether and when someone edited it.", w.Hist("ingest", "--writes"))
	}
}

// AdviseWritesOn is adviseWrites for an event, if that may not be its version's work.
func (w *Writer) AdviseWritesOn(t *Text, e *index.Event) {
	if w.History.Doubt(e) != history.NoDoubt {
		w.AdviseWrites(t, e.Ordinal)
	}
}

// EngineFaults returns a note on the last run that succeeded although the engine found a fault in itself.
func (w *Writer) EngineFaults(s history.Scope) []string {
	for ordinal := s.To; ordinal >= s.From && !s.Narrowed(); ordinal-- {
		if w.Versions[ordinal].Result != state.Succeeded {
			continue
		}
		if events := w.Logged(ordinal); events != nil && len(events.Errors) > 0 {
			return []string{fmt.Sprintf("In %s, which succeeded, Pulumi's engine reported a fault of its own: %s",
				w.VersionName(ordinal), w.ErrorLine(events.Errors[0].Message))}
		}
	}
	return nil
}

func PreviewAt(p *history.Preview) string { return "the preview of " + words.Time(p.Time) }

// How much of an error's start and end is shown. The cause is usually at the end.
const (
	errorStart = 200
	errorEnd   = 600
)

var urnInText = regexp.MustCompile(`urn:pulumi:\S+[^\s:]`)

// ErrorLine puts an error on one line.
func (w *Writer) ErrorLine(message string) string {
	prose, command, _ := strings.Cut(message, "`pulumi ") // a command needs the whole URN
	prose = urnInText.ReplaceAllStringFunc(prose, func(urn string) string { return state.URN(urn).Short() })
	message = prose + words.After("`pulumi ", command)
	text := []rune(strings.Join(strings.Fields(w.Mask.Text(message)), " "))
	if len(text) <= errorStart+errorEnd {
		return string(text)
	}
	return string(text[:errorStart]) + " … " + string(text[len(text)-errorEnd:])
}
