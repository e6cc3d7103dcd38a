package hazard

import (
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/query/internal/describe"
	"github.com/stackhist/hist/query/internal/remedy"
)

func adviseOnDeletion(w *describe.Writer, t *describe.Text, v *Verdict) {
	switch {
	case !v.Open:
		t.Advise("What the objects held is not restored by creating them again.", w.DiffCommand(v.Ordinal))
	case v.Deletion.FoundGone == index.Never:
		t.Prescribe(remedy.RefreshThenUpdate, w.Pulumi("refresh"))
	default:
		t.Prescribe(remedy.MakeAgain, w.Pulumi("preview"))
	}
	if v.Kind == SameIDReplaced {
		t.Prescribe(remedy.DeleteFirstNextTime, "")
	}
}
