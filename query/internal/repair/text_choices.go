package repair

import (
	"fmt"
	"slices"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/analysis/refs"
	"github.com/stackhist/hist/query/internal/describe"
)

// Choice words something that only the user can decide. Its next steps are the options.
func (w Writer) Choice(c *Choice) describe.Text {
	var t describe.Text
	switch grounds := c.Grounds.(type) {
	case Malformed:
		t.Summary = fmt.Sprintf("the state is malformed: %s %s", state.URN(grounds.Target).Short(), grounds.Problem)
		w.adviseEditing(&t, "The history cannot say what was meant. Correct it in an export")
	case Extension:
		t.Summary = refs.ExtensionName(grounds.Ref) + " is gone, and no indexed version holds it"
		t.Cite("needed by", describe.Names(c.URNs, 3))
		w.adviseEditing(&t, "Copy its entry in extensions from a backup into an export")
	case Cycle:
		t.Summary = "no order is valid, since " + describe.Names(c.URNs, 3) + words.Choose(len(c.URNs), " needs itself", " need each other")
		for _, link := range grounds {
			t.Cite("cycle", fmt.Sprintf("%s has %s as %s", link.From.Short(), refs.TargetURN(link.Kind, link.Target).Short(), refs.FieldNames[link.Kind]))
		}
		w.adviseEditing(&t, "Only the program says which reference is wrong. Take it out of an export")
	case OtherStack:
		w.otherStack(&t, c.URNs, grounds)
	case LeftOut:
		w.leftOut(&t, grounds)
	case Twins:
		w.twins(&t, grounds)
	case Duplicate:
		w.duplicate(&t, c.URNs[0], grounds)
	case MissingParent:
		w.missingParent(&t, c.URNs, grounds)
	case MissingProvider:
		w.missingProvider(&t, c.URNs, grounds)
	case Pending:
		w.pendingChoice(&t, grounds)
	}
	return t
}

func (w Writer) adviseEditing(t *describe.Text, edit string) {
	t.Advise(edit+", and give that with --state.", w.Commands.Export(w.Stack(), "edited.json"))
}

// mostNamedCopies is how many old copies a suggested command names one by one.
const mostNamedCopies = 5

func (w Writer) twins(t *describe.Text, twins Twins) {
	n := len(twins.Names)
	t.Summary = fmt.Sprintf("the next update may delete %s, since an old copy that awaits deletion has %s cloud id",
		words.Count(n, "live resource"), words.Choose(n, "its", "each one's"))
	groups := lists.Group(twins.Copies, whereabouts)
	for _, group := range groups {
		urns := lists.Distinct(lists.Map(group, func(twin Twin) state.URN { return twin.URN }))
		t.Cite("old copy", describe.Names(urns, 5)+"; "+whereabouts(group[0]))
	}
	t.Cite("note", w.OfPulumi("pulumi preview --expect-no-changes lets this pass"))
	advice, names := "Where both are the same object, take the old copy out", twins.Names
	if n > mostNamedCopies {
		advice, names = advice+" (all, or each by its name)", []string{EveryCopy}
	}
	var flags []string
	for _, name := range names {
		flags = append(flags, "--drop-copy", name)
	}
	t.Advise(advice+". That deletes nothing in the cloud:", w.again(flags...))
	if len(groups) > 1 || !twins.Copies[0].SameObject() {
		t.Advise("Where they are two, leave it: the next update deletes the old one.", "")
	}
}

func (w Writer) duplicate(t *describe.Text, urn state.URN, d Duplicate) {
	t.Summary = fmt.Sprintf("%s is in the state %d times, and only one copy can stay", urn.Short(), len(d.Copies))
	for i, c := range d.Copies {
		facts := []string{words.After("id ", c.ID), words.After("created ", c.Created), w.lifeOf(c)}
		if c.EqualsFirst {
			facts = append(facts, "equal to copy 1")
		}
		t.Cite(fmt.Sprintf("copy %d", i+1), words.Join(", ", facts...))
		t.Advise(fmt.Sprintf("Keep copy %d:", i+1), w.again("--keep", fmt.Sprintf("%s:%d", d.Name, i+1)))
	}
	if d.Distinct {
		t.Cite("note", "what another copy stands for stays in the cloud, unmanaged")
	}
}

func (w Writer) lifeOf(c Copy) string {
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

func (w Writer) missingParent(t *describe.Text, children []state.URN, p MissingParent) {
	t.Summary = fmt.Sprintf("%s is gone, and is the parent of %s", p.URN.Short(), describe.Names(children, 3))
	switch {
	case p.Old == nil:
		t.Cite("why not", "no indexed version holds it, so there is nothing to put back")
	case p.Old.isHindered():
		t.Cite("why not", "it cannot be put back: "+w.hindrance(p.Old))
	default:
		w.citeLeaving(t, p.Old)
		t.Cite("why not", mayBeOnPurpose(p.Old))
		t.Advise("If it still exists and the program declares it, put it back. If the program does not, the next update would delete it.",
			w.again("--restore", p.Old.Argument))
	}
	t.Advise("Do without it: its children keep their URNs and move under "+p.Ancestor.Short()+
		". If the program declares it, the next update creates it.", w.again("--detach", p.Name))
}

func (w Writer) missingProvider(t *describe.Text, users []state.URN, p MissingProvider) {
	t.Summary = fmt.Sprintf("%s is gone, but %s still %s it", p.Ref.Short(), words.Count(len(users), "resource"), words.Choose(len(users), "uses", "use"))
	t.Cite("used by", describe.Names(users, 3))
	if p.Old != nil {
		t.Cite("last seen", w.VersionLine(p.Old.Held))
	}
	t.Cite("why not", w.obstacle(p))
	for _, option := range p.Options {
		use := "Use " + option.Ref().Short()
		if option.Likeness != SameConfig {
			use += ", if you know that it reaches the same place"
		}
		t.Advise(use+": "+comparison(option.Comparison)+".", w.again("--use-provider", words.ShortID(p.Ref.ID())+"="+words.ShortID(option.ID)))
	}
	if len(p.Options) == 0 {
		w.adviseEditing(t, "The state has no other provider of this package. Copy its entry from a backup into an export")
	}
}

func (w Writer) obstacle(p MissingProvider) string {
	switch p.Obstacle {
	case SeveralMatch:
		return fmt.Sprintf("%d providers have its configuration, and only the program says which is meant", len(p.Options))
	case KnownToDiffer:
		return "--repoint does not take a provider that is known to differ: Pulumi would not notice if the resources are not there"
	case SeveralLikely:
		return "--repoint does not choose among several providers"
	case NotInHistory:
		return "no indexed version holds it, so it can be neither put back nor compared"
	}
	return "it cannot be put back: " + w.hindrance(p.Old)
}

func (w Writer) pendingChoice(t *describe.Text, p Pending) {
	n := len(p.Operations)
	t.Summary = "an interrupted run left " + words.Count(n, "operation") + " pending, which may or may not have taken effect"
	citePending(t, p)
	refresh := "A refresh"
	if p.Importing {
		t.Cite("note", w.OfPulumi("pulumi stack import drops every pending operation, so keep this list"))
		refresh += " after the import"
	} else {
		t.Advise("Once you know what became of "+words.Choose(n, "it", "them")+", clear the list:", w.again("--drop-pending"))
	}
	w.adviseAdoption(t, p)
	if slices.ContainsFunc(p.Operations, func(o state.PendingOperation) bool { return o.Type != "creating" }) {
		t.Advise(refresh+" finds out what became of an update or a deletion:", w.Pulumi("refresh"))
	}
}
