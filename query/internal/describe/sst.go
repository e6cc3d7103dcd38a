package describe

import (
	"cmp"

	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/command"
)

// This file has the advice that differs for SST by more than its command.

func (w *Writer) isSST() bool { return command.IsSST(w.Stack()) }

// tool names the command that the stack's users run.
func (w *Writer) tool() string { return cmp.Or(w.Stack().Tool, "pulumi") }

// ofPulumi returns a remark on one of Pulumi's commands, or "" where the stack's users have none.
func (w *Writer) ofPulumi(remark string) string {
	if w.isSST() {
		return ""
	}
	return remark
}

// adviseLooking gives the command that reads the cloud and leaves the state alone.
func (w *Writer) adviseLooking(t *Text, text string) {
	if w.isSST() {
		t.advise(text+" SST cannot preview a refresh, so look in the cloud before you run one.", "")
		return
	}
	t.advise(text+" This changes nothing:", w.pulumi("refresh", "--preview-only"))
}

// prescribeRemoval is for a remedy that ends in taking one entry out of the state.
func (w *Writer) prescribeRemoval(t *Text, r *remedy, urn state.URN, arguments ...any) {
	t.prescribe(r, w.pulumi("state", "delete", string(urn)), arguments...)
	if w.isSST() {
		t.advise("sst state remove also takes out every entry of that name, and all that depend on them. "+
			"It lists them first: go on only if this one is alone.", "")
	}
}
