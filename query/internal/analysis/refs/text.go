package refs

import (
	"fmt"
	"strings"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/integrity"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/describe"
	"github.com/stackhist/hist/query/internal/history"
)

// FieldNames are the fields that hold each kind of reference.
var FieldNames = map[string]string{
	integrity.Provider: "provider", integrity.Parent: "parent", integrity.Dependency: "dependency",
	integrity.PropertyDependency: "property dependency", integrity.DeletedWith: "deletedWith", integrity.ReplaceWith: "replaceWith",
	integrity.ExtensionRef: "extensionRef",
}

func (v *Verdict) Describe(w *describe.Writer) describe.Text {
	var t describe.Text
	if valid := w.Previous(v.From); valid != index.Never {
		t.Cite("last valid", w.VersionLine(valid))
	}
	t.Cite("broken in", w.OriginLine(v.From))
	if v.Upstream != nil {
		stackRef(w, &t, v)
		return t
	}
	if v.Kind == integrity.OtherStack {
		describeOtherStack(w, &t, v)
		return t
	}
	t.Summary = summarizeFault(v)
	if v.Kind == integrity.Provider { // without its id, which a list has no room for
		target := state.ProviderRef(v.Target)
		t.Title = strings.Replace(t.Summary, target.Short(), target.URN().Short(), 1)
	}
	citeCauseOfFault(w, &t, v)
	if FieldNames[v.Kind] != "" {
		t.Cite("used by", describe.Names(v.Referrers, 3)+inProperties(v))
	}
	if by := v.Fault.RewrittenBy; by != index.Never {
		t.Cite("rewritten", fmt.Sprintf("by %s. Pulumi's error names that run, but the state was already broken", w.VersionName(by)))
	}
	if !v.Open {
		t.Cite("healed in", words.Join("; ", w.OriginLine(v.Until), howHealed(v.Fault)))
	}
	for _, echo := range v.Echoes {
		t.Cite("also", fmt.Sprintf("as the %s of %s", FieldNames[echo.Kind], describe.Names(echo.Referrers, 3))+inProperties(echo))
	}
	adviseOnFault(w, &t, v)
	if v.Fault.SavedBy == "" {
		w.AdviseWrites(&t, v.From)
	}
	return t
}

func inProperties(v *Verdict) string {
	return words.After(", for ", words.List(describe.KeyPaths(v.Fault.Properties), 3))
}

func summarizeFault(v *Verdict) string {
	now, is, have, use := v.Fault.First, "was", "had", "used"
	if v.Open {
		now, is = v.Fault.Last, "is"
		have, use = words.Choose(len(now.Referrers), "has", "have"), words.Choose(len(now.Referrers), "uses", "use")
	}
	name, referrers := state.URN(now.Target).Short(), words.Count(len(now.Referrers), "resource")
	switch v.Kind {
	case integrity.Provider:
		name = state.ProviderRef(now.Target).Short()
	case integrity.ExtensionRef:
		name = ExtensionName(now.Target)
	}
	switch {
	case v.Kind == integrity.Duplicate:
		return fmt.Sprintf("%s %s in the state more than once", name, is)
	case v.Kind == integrity.Malformed:
		return fmt.Sprintf("the state %s malformed: %s %s", is, name, now.Problem)
	case now.Problem == integrity.OutOfOrder:
		return fmt.Sprintf("%s %s listed after %s that %s it as %s", name, is, referrers, have, FieldNames[v.Kind])
	case v.Kind == integrity.Provider:
		return fmt.Sprintf("%s %s gone, but %s still %s it", name, is, referrers, use)
	}
	return fmt.Sprintf("%s %s gone, but %s still %s it as %s", name, is, referrers, have, FieldNames[v.Kind])
}

func ExtensionName(ref string) string { return "the extension " + words.ShortID(ref) }

func citeCauseOfFault(w *describe.Writer, t *describe.Text, v *Verdict) {
	for _, c := range v.Fault.Copies {
		t.Cite("copy", words.Join(": ", words.After("id ", c.ID), originOfCopy(w, c, v.From)))
	}
	switch {
	case v.Fault.Loss != nil:
		citeLoss(w, t, v)
	case v.Fault.SavedBy != "":
		t.Cite("cause", savedByEngine(v))
	case v.Kind == integrity.ExtensionRef && w.Previous(v.From) != index.Never:
		t.Cite("cause", "the reference was "+w.WhoEdited("left without its entry in extensions", v.From, history.NoSign))
	case v.Problem == integrity.Missing && v.From == 0:
		t.Cite("cause", "unknown: the history begins with this fault")
	case v.Problem == integrity.Missing:
		t.Cite("cause", "unknown: the index has no state from before this fault")
		if w.Versions[0].Gap == index.NotFetched {
			t.Advise("Fetch the versions that --last left out.", w.Hist("ingest"))
		}
	case w.Previous(v.From) == index.Never:
	case v.Kind == integrity.Duplicate:
		t.Cite("cause", "the second copy was "+w.WhoEdited("added", v.From, history.NoSign))
	case v.Problem == integrity.OutOfOrder:
		t.Cite("cause", w.WhoEdited("put out of order", v.From, history.EngineOrders))
	}
}

// savedByEngine names the command without its arguments' values, which may be secrets.
func savedByEngine(v *Verdict) string {
	named := []string{"pulumi"}
	for i, word := range strings.Fields(v.Fault.SavedBy) {
		if flag, _, _ := strings.Cut(word, "="); strings.HasPrefix(flag, "--") || i == 1 && !strings.HasPrefix(flag, "-") {
			named = append(named, flag)
		}
	}
	return "Pulumi's own engine: the state's integrity_error says that " + strings.Join(lists.Distinct(named), " ") + " saved the broken state"
}

func originOfCopy(w *describe.Writer, c Copy, fault int) string {
	if c.Since == index.Never {
		return "first seen in " + w.VersionName(fault)
	}
	text := "in the state since " + w.VersionName(c.Since) + words.After(" as ", c.HeldAs.Short())
	if c.Replaced != index.Never {
		text += ", and replaced in " + w.VersionName(c.Replaced)
	}
	return text
}

func citeLoss(w *describe.Writer, t *describe.Text, v *Verdict) {
	loss := v.Fault.Loss
	if loss.OldCopy != nil {
		t.Cite("before", fmt.Sprintf("an unfinished replacement, first seen in %s, had left it awaiting deletion", w.VersionName(loss.OldCopy.From)))
	}
	switch {
	case v.Fault.SavedBy != "":
		t.Cite("cause", savedByEngine(v))
	case loss.Fate == NeverThere:
		t.Cite("cause", "it was not in "+w.VersionName(w.Previous(v.From))+" either; the reference was "+w.WhoEdited("written", v.From, loss.Sign))
	case loss.Fate == RenamedAlone:
		t.Cite("cause", w.WhoEdited("renamed, without the references to it,", v.From, loss.Sign))
	default:
		t.Cite("cause", w.WhoEdited("removed", v.From, loss.Sign))
	}
	t.Cite("new URN", string(loss.NewURN))
	for _, s := range lists.Head(loss.Successors, 3) {
		label := "candidate"
		if s.TookOver {
			label = "successor"
		}
		t.Cite(label, words.Join("; ", s.Provider.Ref().Short()+", in the state since "+w.VersionName(s.From), howSuccessorDiffers(s)))
	}
	if v.Kind == integrity.Provider && len(loss.Successors) == 0 {
		t.Cite("successor", "none: the state has no other provider of this package")
	}
}

func howSuccessorDiffers(s Successor) string {
	known := lists.Where(s.Differences, func(c diff.Change) bool { return !c.Unknown })
	switch {
	case !s.Compared:
		return ""
	case len(known) > 0:
		return "it differs in " + words.List(history.Paths(known), 3)
	case len(s.Differences) > 0:
		return "its " + words.List(history.Paths(s.Differences), 3) + " is secret and may differ"
	}
	return "it has the same configuration"
}

func howHealed(f *Fault) string {
	switch {
	case f.Last.Problem != integrity.Missing:
		return ""
	case f.TargetIsBack:
		return "it is back"
	}
	return "the resources that used it were changed or deleted"
}

func adviseOnFault(w *describe.Writer, t *describe.Text, v *Verdict) {
	if !v.Open {
		t.Advise(describe.NothingLeft, w.DiffCommand(v.From))
		return
	}
	w.AdviseRepair(t, "Write a mended state; nothing changes until you import it.")
	switch {
	case v.IsMissingProvider() && w.IsSST():
		t.Advise("sst state repair cannot mend this.", "")
	case v.IsMissingProvider():
		t.Advise("pulumi state repair cannot mend this, and pulumi stack import --force only saves the broken state again.", "")
	case v.Kind == integrity.ExtensionRef:
		t.Advise("Pulumi's integrity check lets this pass, but its engine stops at it, or crashes: \"snapshot references unknown extensions\".", "")
	case v.Problem == integrity.Missing && v.Kind == integrity.Parent:
		t.Advise("Do not run "+w.Tool()+" state repair: it changes the children's URNs, so the next update deletes and creates them.", "")
	}
}

func (v *Verdict) IsMissingProvider() bool {
	return v.Problem == integrity.Missing && v.Kind == integrity.Provider
}

func stackRef(w *describe.Writer, t *describe.Text, v *Verdict) {
	up := v.Upstream
	t.Summary = fmt.Sprintf("stack %s dropped its output %s, which fed %s", up.Stack, up.Output, describe.Names(v.Referrers, 2))
	for _, r := range up.Readers {
		fate := "still holds it, and may lose it in the next update"
		if r.Lost != index.Never {
			fate = "lost it in " + w.VersionName(r.Lost)
		}
		t.Cite("input", fmt.Sprintf("%s of %s %s", r.Path, r.Identity.URNAt(v.From).Short(), fate))
	}
	t.Cite("last value", describe.Brief(w.Mask.Property(w.Record(up.Row), diff.Outputs, state.Path{"outputs", up.Output})))
	for _, other := range up.RenamedTo {
		t.Cite("renamed?", fmt.Sprintf("the output %s came at the same time, with what looks like the same value", other))
	}
	advice := "Export it again upstream, or read another output. requireOutput fails where getOutput gives nothing."
	if !v.Open {
		t.Cite("healed in", w.OriginLine(v.Until))
		advice = describe.NothingLeft
	}
	t.Advise(advice, w.BlameCommand(up.Readers[0].Identity, up.Readers[0].Path.String()))
	if up.DroppedIn != nil {
		t.Cite("dropped in", up.Stack.String()+" "+w.OriginOf(*up.DroppedIn))
	} else {
		t.Advise("An index of the upstream stack adds the update, commit and author that dropped the output.", w.Commands.IngestOther(up.Stack))
	}
}
