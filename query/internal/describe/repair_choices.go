package describe

import (
	"fmt"
	"slices"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/refs"
	"github.com/stackhist/hist/query/internal/repair"
)

// Choice words something that only the user can decide. Its next steps are the options.
func (w RepairWriter) Choice(c *repair.Choice) Text {
	var t Text
	switch grounds := c.Grounds.(type) {
	case repair.Malformed:
		t.Summary = fmt.Sprintf("the state is malformed: %s %s", state.URN(grounds.Target).Short(), grounds.Problem)
		w.adviseEditing(&t, "The history cannot say what was meant. Correct it in an export")
	case repair.Extension:
		t.Summary = extensionName(grounds.Ref) + " is gone, and no indexed version holds it"
		t.cite("needed by", shortNames(c.URNs, 3))
		w.adviseEditing(&t, "Copy its entry in extensions from a backup into an export")
	case repair.Cycle:
		t.Summary = "no order is valid, since " + shortNames(c.URNs, 3) + words.Choose(len(c.URNs), " needs itself", " need each other")
		for _, link := range grounds {
			t.cite("cycle", fmt.Sprintf("%s has %s as %s", link.From.Short(), refs.TargetURN(link.Kind, link.Target).Short(), fieldNames[link.Kind]))
		}
		w.adviseEditing(&t, "Only the program says which reference is wrong. Take it out of an export")
	case repair.Twins:
		w.twins(&t, grounds)
	case repair.Duplicate:
		w.duplicate(&t, c.URNs[0], grounds)
	case repair.MissingParent:
		w.missingParent(&t, c.URNs, grounds)
	case repair.MissingProvider:
		w.missingProvider(&t, c.URNs, grounds)
	case repair.Pending:
		w.pendingChoice(&t, grounds)
	}
	return t
}

func (w RepairWriter) adviseEditing(t *Text, edit string) {
	t.advise(edit+", and give that with --state.", w.Commands.Export(w.Stack(), "edited.json"))
}

// mostNamedCopies is how many old copies a suggested command names one by one.
const mostNamedCopies = 5

func (w RepairWriter) twins(t *Text, twins repair.Twins) {
	n := len(twins.Names)
	t.Summary = fmt.Sprintf("the next update may delete %s, since an old copy that awaits deletion has %s cloud id",
		words.Count(n, "live resource"), words.Choose(n, "its", "each one's"))
	groups := lists.Group(twins.Copies, whereabouts)
	for _, group := range groups {
		urns := lists.Distinct(lists.Map(group, func(twin repair.Twin) state.URN { return twin.URN }))
		t.cite("old copy", shortNames(urns, 5)+"; "+whereabouts(group[0]))
	}
	t.cite("note", w.ofPulumi("pulumi preview --expect-no-changes lets this pass"))
	advice, names := "Where both are the same object, take the old copy out", twins.Names
	if n > mostNamedCopies {
		advice, names = advice+" (all, or each by its name)", []string{repair.EveryCopy}
	}
	var flags []string
	for _, name := range names {
		flags = append(flags, "--drop-copy", name)
	}
	t.advise(advice+". That deletes nothing in the cloud:", w.again(flags...))
	if len(groups) > 1 || !twins.Copies[0].SameObject() {
		t.advise("Where they are two, leave it: the next update deletes the old one.", "")
	}
}

func (w RepairWriter) duplicate(t *Text, urn state.URN, d repair.Duplicate) {
	t.Summary = fmt.Sprintf("%s is in the state %d times, and only one copy can stay", urn.Short(), len(d.Copies))
	for i, c := range d.Copies {
		facts := []string{words.After("id ", c.ID), words.After("created ", c.Created), w.lifeOf(c)}
		if c.EqualsFirst {
			facts = append(facts, "equal to copy 1")
		}
		t.cite(fmt.Sprintf("copy %d", i+1), words.Join(", ", facts...))
		t.advise(fmt.Sprintf("Keep copy %d:", i+1), w.again("--keep", fmt.Sprintf("%s:%d", d.Name, i+1)))
	}
	if d.Distinct {
		t.cite("note", "what another copy stands for stays in the cloud, unmanaged")
	}
}

func (w RepairWriter) lifeOf(c repair.Copy) string {
	switch {
	case !c.Traced:
		return ""
	case c.From == index.Never:
		return "it came with the fault"
	case c.Until != index.Never:
		return fmt.Sprintf("the live one from %s, and replaced or deleted in %s", w.Label(c.From), w.Label(c.Until))
	}
	return "the live one since " + w.Label(c.From)
}

func (w RepairWriter) missingParent(t *Text, children []state.URN, p repair.MissingParent) {
	t.Summary = fmt.Sprintf("%s is gone, and is the parent of %s", p.URN.Short(), shortNames(children, 3))
	switch {
	case p.Old == nil:
		t.cite("why not", "no indexed version holds it, so there is nothing to put back")
	case p.Old.Hindrance != repair.NoHindrance:
		t.cite("why not", "it cannot be put back: "+w.hindrance(p.Old))
	default:
		w.citeLeaving(t, p.Old)
		t.cite("why not", mayBeOnPurpose(p.Old))
		t.advise("If it still exists and the program declares it, put it back. If the program does not, the next update would delete it.",
			w.again("--restore", p.Old.Argument))
	}
	t.advise("Do without it: its children keep their URNs and move under "+p.Ancestor.Short()+
		". If the program declares it, the next update creates it.", w.again("--detach", p.Name))
}

func (w RepairWriter) missingProvider(t *Text, users []state.URN, p repair.MissingProvider) {
	t.Summary = fmt.Sprintf("%s is gone, but %s still %s it", p.Ref.Short(), words.Count(len(users), "resource"), words.Choose(len(users), "uses", "use"))
	t.cite("used by", shortNames(users, 3))
	if p.Old != nil {
		t.cite("last held", w.version(p.Old.Ordinal))
	}
	t.cite("why not", w.obstacle(p))
	for _, option := range p.Options {
		use := "Use " + option.Ref().Short()
		if option.Likeness != repair.SameConfig {
			use += ", if you know that it reaches the same place"
		}
		t.advise(use+": "+comparison(option.Comparison)+".", w.again("--use-provider", words.ShortID(p.Ref.ID())+"="+words.ShortID(option.ID)))
	}
	if len(p.Options) == 0 {
		w.adviseEditing(t, "The state has no other provider of this package. Copy its entry from a backup into an export")
	}
}

func (w RepairWriter) obstacle(p repair.MissingProvider) string {
	switch p.Obstacle {
	case repair.SeveralMatch:
		return fmt.Sprintf("%d providers have its configuration, and only the program says which is meant", len(p.Options))
	case repair.KnownToDiffer:
		return "--repoint does not take a provider that is known to differ: Pulumi would not notice if the resources are not there"
	case repair.SeveralLikely:
		return "--repoint does not choose among several providers"
	case repair.NotInHistory:
		return "no indexed version holds it, so it can be neither put back nor compared"
	}
	return "it cannot be put back: " + w.hindrance(p.Old)
}

func (w RepairWriter) pendingChoice(t *Text, p repair.Pending) {
	n := len(p.Operations)
	t.Summary = "an interrupted run left " + words.Count(n, "operation") + " pending, which may or may not have taken effect"
	citePending(t, p)
	refresh := "A refresh"
	if p.Importing {
		t.cite("note", w.ofPulumi("pulumi stack import drops every pending operation, so keep this list"))
		refresh += " after the import"
	} else {
		t.advise("Once you know what became of "+words.Choose(n, "it", "them")+", clear the list:", w.again("--drop-pending"))
	}
	w.adviseAdoption(t, p)
	if slices.ContainsFunc(p.Operations, func(o state.PendingOperation) bool { return o.Type != "creating" }) {
		t.advise(refresh+" finds out what became of an update or a deletion:", w.pulumi("refresh"))
	}
}
