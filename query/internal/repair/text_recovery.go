package repair

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/rawjson"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/analysis/lost"
	"github.com/stackhist/hist/query/internal/describe"
)

// mostListed is how many resources get a line each.
const mostListed = 10

// cause says how an entry left the state.
func (w Writer) cause(old *Relic) string {
	if old.By == index.Never {
		return "lost since then, by a change that the index has not seen"
	}
	by := w.Versions[old.By].Kind + " " + w.Label(old.By)
	switch {
	case old.Cause == lost.NotFound:
		return "not found by " + by + ", as happens with the wrong credentials, account or region"
	case old.Cause == lost.Retained:
		return "taken out of the state by " + by + ", and left in the cloud because of retainOnDelete"
	case old.Cause == lost.FoundGone:
		return "found gone by " + by + ", which could read other resources of the same provider"
	case old.Cause == lost.Deleted && old.InCloud():
		return "deleted in the cloud by " + by
	case old.Cause == lost.Uncertain && !w.Versions[old.By].AfterGap:
		return by + " counts fewer deletions than there were, and nothing says which a state edit removed"
	case old.Cause == lost.Edited && w.Versions[old.By].Refreshing && !w.Versions[old.By].Logged && old.InCloud():
		return "not found by the refresh of " + by + ", or removed by a state edit before it"
	}
	return w.WhoEdited("removed", old.Left, old.Sign)
}

func (w Writer) citeRelics(t *describe.Text, relics []*Relic, remark func(*Relic) string) {
	relics = lists.Prefer(relics, (*Relic).InCloud)
	for _, old := range lists.Head(relics, mostListed) {
		label := "resource"
		if old.Delete {
			label = "old copy"
		}
		t.Cite(label, words.Join(", ", old.URN.Short(), words.After("id ", old.ID), remark(old)))
	}
	if more := len(relics) - mostListed; more > 0 {
		t.Cite("resource", fmt.Sprintf("and %d more, which --all lists", more))
	}
}

func (w Writer) recovery(t *describe.Text, r Recovery) {
	first, n := r.Entries[0], len(r.Entries)
	t.Summary = fmt.Sprintf("put %s back as %s in %s", describe.OneOrCount(first.URN, n), words.Choose(n, "it was", "they were"), w.VersionName(first.Held))
	t.Cite("last seen", w.VersionLine(first.Held))
	if first.Left != index.Never {
		t.Cite("cause", w.cause(first))
	}
	w.citeRelics(t, r.Entries, func(old *Relic) string {
		if old.InTheWay == nil || old.Hindrance == lost.IsBack {
			return ""
		}
		return "in place of the earlier " + old.InTheWay.ID
	})
	if inCloud := lists.Count(r.Entries, (*Relic).InCloud); inCloud > 0 {
		if inCloud < n {
			t.Cite("also", words.Count(n-inCloud, "provider or component", "providers and components"))
		}
		t.Cite("risk", "hist cannot see the cloud, and so cannot tell what still exists there; the next update deletes any restored resource that your program no longer declares")
	}
}

func (w Writer) leftOut(t *describe.Text, out LeftOut) {
	first, n := out[0], len(out)
	name, it := describe.OneOrCount(first.URN, n), words.Choose(n, "it", "them")
	again := func(flag string, value func(*Relic) string) string {
		var flags []string
		for _, old := range out {
			flags = append(flags, flag, value(old))
		}
		return w.again(flags...)
	}
	canRestore := !slices.ContainsFunc(out, func(old *Relic) bool { return old.Delete })
	remark := func(*Relic) string { return "" }
	switch {
	case first.Cause == lost.Deleted:
		t.Summary = name + ", which the stack really deleted"
	case first.Hindrance == lost.MadeAgain:
		t.Summary = name + ", which a later run made again"
		remark = func(old *Relic) string { return "now " + old.InTheWay.ID }
		t.Advise("If the earlier "+words.Choose(n, "one still exists, it is", "ones still exist, they are")+" unmanaged. To use "+it+" in place of the new:",
			again("--revive", func(old *Relic) string { return old.ID }))
	case first.Hindrance == lost.IDTaken:
		t.Summary = name + ", since the state has " + it + " under another entry"
		remark = func(old *Relic) string { return "held by " + old.InTheWay.URN.Short() }
	case first.Hindrance == lost.InOtherStack:
		t.Summary = name + ", since another stack now has " + it
		remark = func(old *Relic) string { return "held by " + old.Elsewhere.URN.Short() + " of " + old.Elsewhere.Stack }
	case first.isHindered():
		t.Summary = name + ", whose secrets cannot be copied"
		t.Cite("why not", w.hindrance(first))
		for _, old := range lists.Head(lists.Where(out, func(old *Relic) bool { return !old.Delete }), mostListed) {
			t.Advise("If "+old.URN.Short()+" still exists, adopt it by its id.", w.ImportCommand(old.Resource, old.ID))
		}
	default:
		doubts := map[lost.Cause]string{lost.FoundGone: "a refresh found gone", lost.Uncertain: "may have been deleted"}
		t.Summary = name + ", which " + cmp.Or(doubts[first.Cause], "later updates did not declare")
		if canRestore {
			t.Advise("If a resource is still in the cloud and your program declares it, restore it by name:", again("--restore", func(old *Relic) string { return old.Argument }))
		}
	}
	t.Cite("cause", w.cause(first))
	w.citeRelics(t, out, remark)
}

func (w Writer) revival(t *describe.Text, e *Edit, r Revival) {
	t.Summary = fmt.Sprintf("make the old copy of %s the live one again", e.URNs[0].Short())
	t.Cite("id", e.CloudID)
	if r.Written != index.Never {
		t.Cite("last written", w.VersionLine(r.Written))
	}
	if r.With != "" {
		t.Cite("why", "it was replaced along with "+r.With.Short())
	}
	if r.Newer == nil {
		return
	}
	if isCloudResource(r.Newer) && !r.Newer.PendingReplacement {
		t.Cite("newer copy", r.Newer.ID+" leaves the state and stays in the cloud. Delete it yourself, once you have saved what was written to it")
	}
	for _, c := range r.Inputs {
		change := w.Mask.Change(c)
		if change.New.IsZero() {
			t.Advise("In the program, leave out "+change.Path+" again, or the next update may replace it once more.", "")
		} else {
			t.Advise("In the program, change back "+describe.Phrase(change)+", or the next update may replace it once more.", "")
		}
	}
	switch {
	case len(r.Inputs) > 0:
	case r.Newer.Provider != "" && r.With == "" && r.Provider != r.Newer.Provider:
		t.Advise("In the program, give it the provider "+r.Provider.URN().Short()+" again, as that was configured then.", "")
	case r.With == "":
		t.Cite("program", "its last update asked for no other readable inputs than this copy has")
	}
}

// Steps returns how to put a mended state to use.
func (w Writer) Steps(r *Result) []describe.Advice {
	if r.State == nil {
		return nil
	}
	var t describe.Text
	switch backup := w.Commands.Export(w.Stack(), w.Backup); {
	case r.Missing && w.IsSST():
		name := w.Stack().Name
		t.Advise(fmt.Sprintf("Copy %s to app/%s/%s.json in SST's state store, since sst state edit needs a state to open.", w.Output, name.Project, name.Stack), "")
	case w.IsSST(): // it cannot take back what its own export prints
		t.Advise("Back up the state.", w.Hist("export", "latest", "--checkpoint")+" > "+words.Command(w.Backup))
	case r.Missing:
		t.Advise("Create the stack again. Keep its settings file, which has its key.", w.initCommand(r.Key))
	case r.Unchecked && w.Given == nil:
		t.Advise("If the backend no longer has the stack, create it again. Keep its settings file, which has its key.", w.initCommand(r.Key))
		fallthrough
	default:
		t.Advise("Back up the state.", backup)
	}
	if !r.Missing || !w.IsSST() {
		t.Advise("Import the mended one.", w.Pulumi("stack", "import", "--file", w.Output))
	}
	if r.Unseen {
		w.AdviseLooking(&t, "With the right credentials, check that the restored resources exist in the cloud. A refresh would drop any that do not.")
	}
	if len(r.Expect) > 0 {
		t.Advise("Read the preview before any update. It may show the changes that are listed below.", w.Pulumi("preview", "--diff"))
	} else {
		t.Advise("Check that Pulumi plans no change.", w.Pulumi("preview", "--expect-no-changes"))
	}
	return t.Next
}

// initCommand names a secrets provider that has a URL. Without it, Pulumi takes the key out of the stack's settings.
func (w Writer) initCommand(key []byte) string {
	if rawjson.String(rawjson.Member(key, "type")) != "cloud" {
		return w.Pulumi("stack", "init")
	}
	return w.Pulumi("stack", "init", "--secrets-provider", rawjson.String(rawjson.Member(rawjson.Member(key, "state"), "url")))
}
