package flap

import (
	"fmt"

	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/describe"
	"github.com/stackhist/hist/query/internal/remedy"
)

func namedFlap(w *describe.Writer, v *Verdict) describe.Text {
	n, name := v.Named, v.Identity.URN().Short()
	var updates, previews string
	if count := len(v.Flips) - len(n.Previews); count > 0 {
		updates = words.Count(count, "update")
	}
	if len(n.Previews) > 0 {
		previews = words.Count(len(n.Previews), "preview")
	}
	t := describe.Text{Summary: fmt.Sprintf("%s of %s showed as a diff in %s: %s", v.Path, name, words.Join(" and ", updates, previews), v.Reason())}
	where := words.After("in ", w.VersionNames(n.Updates, 6))
	if len(n.Previews) > 0 {
		where = words.Join(", and ", where, "last in "+describe.PreviewAt(n.Previews[len(n.Previews)-1]))
	}
	t.Cite("certain", "the engine's events name this path as the provider's diff, "+where)
	if inferred := len(v.Flips) - len(n.Updates) - len(n.Previews); inferred > 0 {
		t.Cite("inferred", fmt.Sprintf("%d of the updates %s not recorded, and wrote the resource with no change of its inputs",
			inferred, words.Choose(inferred, "was", "were")))
	}
	t.Cite("at", w.Mask.Text(v.Inner))
	if v.Lasting != nil {
		t.Cite("input, output", flipped(w, *v.Lasting, v.Inner))
	}
	if updates == "" {
		t.Cite("effect", "each preview plans to "+string(v.Effect)+" the resource; no update is known to have done so")
	} else {
		t.Cite("effect", flapEffects[v.Effect])
	}
	t.Cite("began", onset(w, v))
	adviseOnNamedFlap(w, &t, v)
	return t
}

func adviseOnNamedFlap(w *describe.Writer, t *describe.Text, v *Verdict) {
	preview := []string{"preview", "--diff"}
	if v.Named.NeedsRefresh {
		preview = []string{"preview", "--refresh", "--diff"}
	}
	switch {
	case v.Lasting != nil:
		adviseOnFlap(w, t, v)
		return
	case !v.Open:
		t.Advise(describe.NothingLeft, w.LogCommand(v.Identity))
		return
	case v.Cause == Unapplied:
		t.Advise("The program gives a preview another value than an update: one that is unknown until then, "+
			"or that depends on where or when it runs. See which:", w.Pulumi(preview...))
	default:
		t.Advise("The state does not show why. See the two values that the provider compares:", w.Pulumi(preview...))
	}
	switch {
	case v.Ignored:
	case v.Cause == Unapplied:
		t.Prescribe(remedy.IgnorePath, "", v.Path)
	default:
		t.Prescribe(remedy.IgnoreDiff, "", v.Path)
	}
}
