package describe

import (
	"fmt"
	"strings"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/integrity"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/refs"
	"github.com/stackhist/hist/query/internal/timeline"
)

// fieldNames are the fields that hold each kind of reference.
var fieldNames = map[string]string{
	integrity.Provider: "provider", integrity.Parent: "parent", integrity.Dependency: "dependency",
	integrity.PropertyDependency: "property dependency", integrity.DeletedWith: "deletedWith", integrity.ReplaceWith: "replaceWith",
	integrity.ExtensionRef: "extensionRef",
}

func (w *Writer) ref(v *refs.Verdict) Text {
	var t Text
	if valid := w.Previous(v.From); valid != index.Never {
		t.cite("last valid", w.version(valid))
	}
	t.cite("broken in", w.origin(v.From))
	if v.Upstream != nil {
		w.stackRef(&t, v)
		return t
	}
	t.Summary = summarizeFault(v)
	w.citeCauseOfFault(&t, v)
	if fieldNames[v.Kind] != "" {
		t.cite("named by", shortNames(v.Referrers, 3)+inProperties(v))
	}
	if by := v.Fault.RewrittenBy; by != index.Never {
		t.cite("rewritten", fmt.Sprintf("by %s: that is the command in Pulumi's error, but it only saved the fault again", w.Label(by)))
	}
	if !v.Open {
		t.cite("healed in", words.Join("; ", w.origin(v.Until), howHealed(v.Fault)))
	}
	for _, echo := range v.Echoes {
		t.cite("also", fmt.Sprintf("as the %s of %s", fieldNames[echo.Kind], shortNames(echo.Referrers, 3))+inProperties(echo))
	}
	w.adviseOnFault(&t, v)
	if v.Fault.SavedBy == "" {
		w.adviseWrites(&t, v.From)
	}
	return t
}

func inProperties(v *refs.Verdict) string {
	return words.After(", for ", words.List(KeyPaths(v.Fault.Properties), 3))
}

func summarizeFault(v *refs.Verdict) string {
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
		name = extensionName(now.Target)
	}
	switch {
	case v.Kind == integrity.Duplicate:
		return fmt.Sprintf("%s %s in the state more than once", name, is)
	case v.Kind == integrity.Malformed:
		return fmt.Sprintf("the state %s malformed: %s %s", is, name, now.Problem)
	case now.Problem == integrity.OutOfOrder:
		return fmt.Sprintf("%s %s listed after %s that %s it as %s", name, is, referrers, have, fieldNames[v.Kind])
	case v.Kind == integrity.Provider:
		return fmt.Sprintf("%s %s gone, but %s still %s it", name, is, referrers, use)
	}
	return fmt.Sprintf("%s %s gone, but %s still %s it as %s", name, is, referrers, have, fieldNames[v.Kind])
}

func extensionName(ref string) string { return "the extension " + words.ShortID(ref) }

func (w *Writer) citeCauseOfFault(t *Text, v *refs.Verdict) {
	for _, c := range v.Fault.Copies {
		t.cite("copy", words.Join(": ", words.After("id ", c.ID), w.originOfCopy(c, v.From)))
	}
	switch {
	case v.Fault.Loss != nil:
		w.citeLoss(t, v)
	case v.Fault.SavedBy != "":
		t.cite("cause", savedByEngine(v))
	case v.Kind == integrity.ExtensionRef && w.Previous(v.From) != index.Never:
		t.cite("cause", "the reference was "+w.whoEdited("left without its entry in extensions", v.From, timeline.NoSign))
	case v.Problem == integrity.Missing && v.From == 0:
		t.cite("cause", "unknown: the history begins with this fault")
	case v.Problem == integrity.Missing:
		t.cite("cause", "unknown: the index has no state from before this fault")
		if w.Versions[0].Gap == index.NotFetched {
			t.advise("Fetch the versions that --last left out.", w.hist("ingest"))
		}
	case w.Previous(v.From) == index.Never:
	case v.Kind == integrity.Duplicate:
		t.cite("cause", "the second copy was "+w.whoEdited("added", v.From, timeline.NoSign))
	case v.Problem == integrity.OutOfOrder:
		t.cite("cause", w.whoEdited("put out of order", v.From, timeline.EngineOrders))
	}
}

// savedByEngine names the command without its arguments' values, which may be secrets.
func savedByEngine(v *refs.Verdict) string {
	named := []string{"pulumi"}
	for i, word := range strings.Fields(v.Fault.SavedBy) {
		if flag, _, _ := strings.Cut(word, "="); strings.HasPrefix(flag, "--") || i == 1 && !strings.HasPrefix(flag, "-") {
			named = append(named, flag)
		}
	}
	return "Pulumi's own engine: the state's integrity_error says that " + strings.Join(lists.Distinct(named), " ") + " saved it so"
}

func (w *Writer) originOfCopy(c refs.Copy, fault int) string {
	if c.Since == index.Never {
		return "first seen in " + w.Label(fault)
	}
	text := "in the state since " + w.Label(c.Since) + words.After(" as ", c.HeldAs.Short())
	if c.Replaced != index.Never {
		text += ", and replaced in " + w.Label(c.Replaced)
	}
	return text
}

func (w *Writer) citeLoss(t *Text, v *refs.Verdict) {
	loss := v.Fault.Loss
	if loss.OldCopy != nil {
		t.cite("before", fmt.Sprintf("an unfinished replacement, first seen in %s, had left it awaiting deletion", w.Label(loss.OldCopy.From)))
	}
	switch {
	case v.Fault.SavedBy != "":
		t.cite("cause", savedByEngine(v))
	case loss.Fate == refs.NeverThere:
		t.cite("cause", "it was not in "+w.Label(w.Previous(v.From))+" either; the reference was "+w.whoEdited("written", v.From, loss.Sign))
	case loss.Fate == refs.RenamedAlone:
		t.cite("cause", w.whoEdited("renamed without its referrers", v.From, loss.Sign))
	default:
		t.cite("cause", w.whoEdited("removed", v.From, loss.Sign))
	}
	t.cite("new URN", string(loss.NewURN))
	for _, s := range lists.Head(loss.Successors, 3) {
		label := "candidate"
		if s.TookOver {
			label = "successor"
		}
		t.cite(label, words.Join("; ", s.Provider.Ref().Short()+", in the state since "+w.Label(s.From), howSuccessorDiffers(s)))
	}
	if v.Kind == integrity.Provider && len(loss.Successors) == 0 {
		t.cite("successor", "none: the state has no other provider of this package")
	}
}

func howSuccessorDiffers(s refs.Successor) string {
	known := lists.Where(s.Differences, func(c diff.Change) bool { return !c.Unknown })
	switch {
	case !s.Compared:
		return ""
	case len(known) > 0:
		return "it differs in " + words.List(timeline.Paths(known), 3)
	case len(s.Differences) > 0:
		return "its " + words.List(timeline.Paths(s.Differences), 3) + " is secret and may differ"
	}
	return "it has the same configuration"
}

func howHealed(f *refs.Fault) string {
	switch {
	case f.Last.Problem != integrity.Missing:
		return ""
	case f.TargetIsBack:
		return "it is back"
	}
	return "the references were changed or their holders deleted"
}

func (w *Writer) adviseOnFault(t *Text, v *refs.Verdict) {
	if !v.Open {
		t.advise(nothingLeft, w.diff(v.From))
		return
	}
	w.adviseRepair(t, "Write a mended state; nothing changes until you import it.")
	switch {
	case isMissingProvider(v) && w.isSST():
		t.advise("sst state repair cannot mend this.", "")
	case isMissingProvider(v):
		t.advise("pulumi state repair cannot mend this, and an import with --force only saves it again.", "")
	case v.Kind == integrity.ExtensionRef:
		t.advise("Pulumi's integrity check lets this pass, but its engine stops at it, or crashes: \"snapshot references unknown extensions\".", "")
	case v.Problem == integrity.Missing && v.Kind == integrity.Parent:
		t.advise("Do not run "+w.tool()+" state repair: it changes the children's URNs, so the next update deletes and creates them.", "")
	}
}

func isMissingProvider(v *refs.Verdict) bool {
	return v.Problem == integrity.Missing && v.Kind == integrity.Provider
}

func (w *Writer) stackRef(t *Text, v *refs.Verdict) {
	up := v.Upstream
	t.Summary = fmt.Sprintf("stack %s dropped its output %s, which fed %s", up.Stack, up.Output, shortNames(v.Referrers, 2))
	for _, r := range up.Readers {
		fate := "still holds it, and may lose it in the next update"
		if r.Lost != index.Never {
			fate = "lost it in " + w.Label(r.Lost)
		}
		t.cite("input", fmt.Sprintf("%s of %s %s", r.Path, r.Identity.URNAt(v.From).Short(), fate))
	}
	t.cite("last value", brief(w.Mask.Property(w.Record(up.Row), diff.Outputs, state.Path{"outputs", up.Output})))
	for _, other := range up.RenamedTo {
		t.cite("renamed?", fmt.Sprintf("the output %s came at the same time, with what looks like the same value", other))
	}
	advice := "Export it again upstream, or read another output. requireOutput fails where getOutput gives nothing."
	if !v.Open {
		t.cite("healed in", w.origin(v.Until))
		advice = nothingLeft
	}
	t.advise(advice, w.blame(up.Readers[0].Identity, up.Readers[0].Path.String()))
	if up.DroppedIn != nil {
		t.cite("dropped in", up.Stack.String()+" "+w.originRun(*up.DroppedIn))
	} else {
		t.advise("An index of the upstream stack adds the update, commit and author that dropped the output.", w.Commands.IngestOther(up.Stack))
	}
}
