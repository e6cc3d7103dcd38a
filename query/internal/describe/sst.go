package describe

import (
	"cmp"

	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/command"
	"github.com/stackhist/hist/query/internal/remedy"
)

// This file has the advice that differs for SST by more than its command.

func (w *Writer) IsSST() bool { return command.IsSST(w.Stack()) }

// Tool names the command that the stack's users run.
func (w *Writer) Tool() string { return cmp.Or(w.Stack().Tool, "pulumi") }

// OfPulumi returns a remark on one of Pulumi's commands, or "" where the stack's users have none.
func (w *Writer) OfPulumi(remark string) string {
	if w.IsSST() {
		return ""
	}
	return remark
}

// AdviseLooking gives the command that reads the cloud and leaves the state alone.
func (w *Writer) AdviseLooking(t *Text, text string) {
	if w.IsSST() {
		t.Advise(text+" SST cannot preview a refresh, so look in the cloud before you run one.", "")
		return
	}
	t.Advise(text+" This command changes nothing:", w.Pulumi("refresh", "--preview-only"))
}

// PrescribeRemoval is for a remedy that ends in taking one entry out of the state.
func (w *Writer) PrescribeRemoval(t *Text, r *remedy.Remedy, urn state.URN, arguments ...any) {
	t.Prescribe(r, w.Pulumi("state", "delete", string(urn)), arguments...)
	if w.IsSST() {
		t.Advise("sst state remove also takes out every entry of that name, and all that depend on them. "+
			"It lists them first: go on only if this one is alone.", "")
	}
}

// AdviseDeletingFirst is for a replacement whose new copy collides with the original. To delete that first
// would let the update go through, and so lose the data that the collision has saved.
func (w *Writer) AdviseDeletingFirst(t *Text, urn state.URN) {
	if w.Facts.Type(urn.Type()).HoldsData() {
		t.Advise("It holds data, so do not set deleteBeforeReplace, which would delete that data. "+
			"Keep it from being replaced, or make a second one under another name and move the data.", "")
		return
	}
	t.Prescribe(remedy.DeleteFirst, "")
}

// AdviseAlias gives the alias that makes a deletion and a creation one resource, unless it is unclear which belong together.
func AdviseAlias(t *Text, name string, former state.URN, isAmbiguous bool) {
	if isAmbiguous {
		t.Advise("Several resources have the same inputs, so hist cannot tell which became which. "+
			"Give each new one an alias to its own former name. A wrong alias would swap their objects.", "")
		return
	}
	t.Prescribe(remedy.AddAlias, "", name, former)
}
