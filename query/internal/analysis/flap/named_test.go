package flap

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/history"
	. "github.com/stackhist/hist/query/internal/testhistory"
)

func TestFlapsThatTheEngineNames(t *testing.T) {
	x := Thing("x", `"p":1,"q":1`)
	with := func(p int) Resource { return Thing("x", fmt.Sprintf(`"p":%d,"q":1`, p)) }
	first, written, quiet := []Run{Up(x.Written())}, Up(x.Written()), Up(x)
	differs, shown, asked := written.Logged(Differs("x", "p")), Preview(Differs("x", "p")), Preview(Wants("x", "p"))
	undoing := func(p int) Run { return written.Logged(Saw(x, with(p)), Wants("x", "p")) }
	says := func(name, want string, runs ...[]Run) Case {
		return Says(name, want, slices.Concat(first, slices.Concat(runs...))...)
	}
	once := func(runs ...Run) []Run { return runs }
	secret := Took("x", state.StepEvent{Op: "update", Paths: []string{"p"}, Asked: []string{"p"}, Unsure: []string{"p"}})
	replaced := func(id string) Run {
		return Up(x.As(id)).Logged(Took("x", state.StepEvent{Op: "replace", Paths: []string{"p"}}))
	}
	list := Thing("x", `"p":[1,2]`)
	reordered := Up(list.Written()).Logged(Saw(list, Thing("x", `"p":[2,1]`)), Differs("x", "p"))
	edited := func(p int) Run { return Up(with(p).Written()).Logged(Differs("x", "q")) }
	ignoring := Up(x.With(`"ignoreChanges":["p"]`))

	Check(t, []Case{
		says("no events", " unseen update 3 open", Times(3, written)),
		says("each update", "p provider-diff update 3 open", Times(3, differs)),
		says("two are too few", "", Times(2, differs)),
		says("one update names it", "p provider-diff update 4 open", Times(3, written), once(differs)),
		says("one preview names it", "p provider-diff update 4 open", Times(3, written), once(shown)),
		says("with no modification time", "p provider-diff update 3 open", Times(3, quiet.Logged(Differs("x", "p")))),
		says("a replacement each time", "p provider-diff replace 3 open", once(replaced("a"), replaced("b"), replaced("c"))),
		says("not in a row", "", once(differs, differs, quiet.Logged(), differs)),
		says("a quiet update ends it", "p provider-diff update 3 over", Times(3, differs), once(quiet.Logged())),
		says("a targeted one does not", "p provider-diff update 3 open", Times(3, differs), once(quiet.Flag("target").Logged())),
		says("nor a preview, which may be of other code", "p provider-diff update 3 open", Times(3, differs), once(Preview())),
		says("ignoreChanges ends it", "p provider-diff update 3 over", Times(3, differs), once(ignoring.Flag("target"))),
		says("steps that failed", "", Times(3, quiet.Failing().Logged(Took("x", state.StepEvent{Op: "update", Paths: []string{"p"}, Failed: true})))),
		says("edits of another input", "", once(edited(2), edited(3), edited(4))),
		says("a secret that may have been rotated", "", Times(3, written.Logged(secret))),
		says("a secret that is new on each rerun", "p provider-diff update 3 open", Times(3, written.On("c1").Logged(secret))),

		says("the cloud keeps another value", "p oscillation update 3 open", Times(3, undoing(2))),
		says("an update without a refresh cannot end that", "p oscillation update 3 open", Times(3, undoing(2)), Times(3, quiet.Logged())),
		says("edits that each update undoes", "", once(undoing(2), undoing(3), undoing(4))),
		Says("the cloud's own order", "p reorder update 3 open", Up(list), reordered, reordered, reordered),

		says("each preview", "p provider-diff update 3 open", Times(3, shown)),
		says("though no update applies it", "p provider-diff update 3 open", Times(3, shown, quiet.Logged())),
		says("not each", "", once(shown, shown, Preview(), shown)),
		says("a quiet preview ends it", "p provider-diff update 3 over", Times(3, shown), once(Preview())),
		says("applied once", "", Times(3, shown), once(differs)),
		says("applied once, unrecorded", "", Times(3, shown), once(written)),
		says("applied, and back", "p provider-diff update 3 open", once(shown, differs, shown)),
		says("an edit that awaits its update", "", Times(5, asked)),
		says("a branch that is not merged", "", Times(3, asked.On("branch"), quiet.On("main"))),
		says("a new value that the same commit never applies", "p unapplied update 3 open", Times(3, asked.On("c1"), quiet.On("c1"))),
		says("or with no commits", "p unapplied update 3 open", Times(3, asked, quiet)),
		says("drift that is still there", "", Times(3, Preview(Saw(x, with(2)), Wants("x", "p")))),
		Says("an order that was changed once", "", Up(list), Refresh(list.Out(`"p":[2,1]`)), shown, shown, shown),
		says("drift that a refresh has saved", "", once(Refresh(x.Out(`"p":2`))), Times(3, shown)),
	}, func(h *history.History) []string {
		return lists.Map(NewFinder(h).Find(h.Everything()), func(v *Verdict) string {
			return fmt.Sprint(v.Path, " ", v.Cause, " ", v.Effect, " ", len(v.Flips), " ", map[bool]string{true: "open", false: "over"}[v.Open])
		})
	})
}
