package explain

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/analysis/drift"
	"github.com/stackhist/hist/query/internal/analysis/lost"
	"github.com/stackhist/hist/query/internal/analysis/runs"
	"github.com/stackhist/hist/query/internal/describe"
	"github.com/stackhist/hist/query/internal/history"
	"github.com/stackhist/hist/query/internal/remedy"
)

func (w Writer) taken(s Taken) describe.Text {
	t := describe.Text{Summary: cmp.Or(s.Subject, "a resource") + " cannot be created, since the cloud has the object already"}
	switch {
	case s.Op == state.OpUpdate || s.Op == state.OpDelete || s.Op == state.OpDeleteReplaced:
		t.Summary = fmt.Sprintf("the %s of %s failed on something that exists already, or is in use", s.Op, cmp.Or(s.Subject, "a resource"))
		t.Advise("Find out which object the error means, and whose it is.", "")
	case s.Pending != nil:
		t.Summary += ": an interrupted run was creating it"
		t.Cite("pending", "since "+w.OriginLine(s.Pending.From))
		t.Cite("look for", words.After("the name ", w.Mask.Text(s.Pending.Name)))
		if s.Pending.Open {
			w.AdviseRepair(&t, "Repair drops the pending operation, and shows how to adopt what it made.")
			break
		}
		w.adviseImport(&t, &state.Resource{Body: &state.Body{URN: s.Pending.URN}, Links: &state.Links{}}, "ID", "with its id for ID")
	case s.Left != nil:
		last := w.Record(s.Left.Before)
		t.Summary += fmt.Sprintf(": %s left the state in %s", w.holder(s), w.VersionName(s.Left.Ordinal))
		t.Cite("left in", w.OriginLine(s.Left.Ordinal))
		t.Cite("last id", last.ID)
		if !s.Itself {
			t.Advise("The object was "+last.URN.Short()+". Import it under the new name and with that id.", w.LogCommand(s.Holder))
			break
		}
		if lost.WasDeleted(w.History, s.Holder) {
			t.Advise("That update deleted it, but some clouds keep a deleted object and its name for a while. "+
				"Choose another name, or first recover the object in the cloud.", "")
		}
		lost.AdviseRestore(w.Writer, &t, s.Holder, "If the object is still this stack's")
		w.adviseImport(&t, last.Resource, last.ID, "by its last id")
	case s.Holder != nil && !s.Itself:
		if s.Former != "" && s.Former.Short() == s.Subject {
			t.Summary += ": the state has it under another parent"
		} else {
			t.Summary += ": " + w.holder(s) + " has it"
		}
		t.Prescribe(remedy.AddAlias, "", s.Subject, cmp.Or(s.Former, s.Holder.URN()))
	case s.Holder != nil && s.Op == state.OpReplace:
		t.Summary += ": it is the original, which a replacement deletes only afterwards"
		w.AdviseDeletingFirst(&t, s.Holder.URN())
	case s.Holder != nil:
		t.Summary += ", and the state has it too"
		t.Cite(describe.Guess, "the text is older than the state, or the run replaces the resource under the same name and creates before it deletes")
		w.adviseLog(&t, s.Holder)
	default:
		t.Cite("history", "the error names no object that this stack has had")
		runs.AdviseOnName(w.Writer, &t)
	}
	return t
}

func (w Writer) adviseImport(t *describe.Text, r *state.Resource, id, how string) {
	if w.IsSST() {
		t.Advise("If the object is this stack's, give the resource the option import, with its id, for one deploy.", "")
		return
	}
	t.Prescribe(remedy.ImportTaken, w.ImportCommand(r, id), how)
}

func (w Writer) holder(s Taken) string {
	if s.Itself {
		return "it"
	}
	return s.Holder.URN().Short()
}

func (w Writer) refusal(r Refusal) describe.Text {
	id := r.Provider.Identity
	name := id.URN().Short()
	t := describe.Text{Summary: "the credentials of " + name + " were refused"}
	if r.Unreachable {
		t.Summary = name + " cannot reach its cluster"
	}
	kept := words.List(r.Credentials, 3)
	switch {
	case r.Host != nil:
		t.Summary += fmt.Sprintf(": %s left the state in %s", r.Host.URN().Short(), w.VersionName(r.Host.Gone))
		t.Cite("gone in", w.OriginLine(r.Host.Gone))
		t.Prescribe(remedy.DropCluster, "PULUMI_K8S_DELETE_UNREACHABLE=true "+w.Pulumi("refresh"))
		return t
	case kept == "":
		t.Cite("history", "the state keeps no credentials for it, so they come from the environment of the run")
		t.Advise("Renew the credentials where the run takes place.", "")
		return t
	case !r.FromState || w.IsSST(): // whose refresh runs the program
		t.Cite("history", "this run takes "+kept+" from the program; the state has its own since "+w.OriginLine(r.Since.Ordinal))
		t.Advise("Check the value that the program or its config gives.", w.BlameIfKnown(id, r.Credentials[0]))
		return t
	}
	t.Summary += fmt.Sprintf(": a refresh or a destroy uses the %s that the state has kept since %s, not the program's", kept, w.Label(r.Since.Ordinal))
	t.Cite("kept since", w.OriginLine(r.Since.Ordinal))
	arguments := []string{"refresh", "--run-program"}
	switch r.Kind {
	case state.KindDestroy:
		arguments[0] = "destroy"
	case state.KindUpdate:
		arguments = []string{"up", "--refresh", "--run-program"}
	}
	t.Prescribe(remedy.RunProgram, w.Pulumi(arguments...))
	return t
}

func (w Writer) missingPlugin(m MissingPlugin) describe.Text {
	plugin := words.Join(" ", m.Package, m.Version)
	t := describe.Text{Summary: "the plugin " + plugin + " is missing"}
	install := words.Command(strings.Fields("pulumi plugin install resource " + plugin)...)
	if w.IsSST() {
		install = ""
	}
	if len(m.Providers) == 0 {
		t.Summary += "; the state does not pin it, so the program asks for it"
		t.Advise("Install it.", install)
		return t
	}
	first := m.Providers[0].Identity
	t.Summary += ", and the state still pins it" + words.After(" for ", describe.Names(m.Users, 3))
	t.Cite("pinned by", describe.Names(lists.Map(m.Providers, func(p *history.Provider) state.URN { return p.Identity.URN() }), 3))
	t.Cite("since", w.OriginLine(w.Born(first, w.Latest())))
	if len(m.Users) > 3 {
		t.Cite("resources", describe.Names(m.Users, 12))
	}
	t.Prescribe(remedy.AddPlugin, install)
	return t
}

func (w Writer) lostKey(k LostKey) describe.Text {
	t := describe.Text{Summary: "the secrets cannot be decrypted"}
	if k.Changed == index.Never {
		t.Summary += ", and the state's key is the same in every indexed version"
		t.Advise("Check the passphrase, or the right to use the key, and that the stack's settings file has not changed in git.", "")
		return t
	}
	change, _ := w.KeyChangeBetween(w.Previous(k.Changed), k.Changed)
	t.Summary += ": " + describe.KeyChange(change) + " in " + w.VersionName(k.Changed)
	t.Cite("changed in", w.OriginLine(k.Changed))
	t.Cite("old key", "last used in "+w.VersionLine(w.Previous(k.Changed)))
	t.Prescribe(remedy.UseKey, w.DiffCommand(k.Changed), w.Label(k.Changed))
	return t
}

func (w Writer) conflict(c Conflict) describe.Text {
	name := "a resource"
	if c.Identity != nil {
		name = c.Identity.URN().Short()
	}
	var fields, managers []string
	for _, f := range c.Fields {
		managers = append(managers, f.Manager)
		if f.Field != "" {
			fields = append(fields, w.Mask.Text(f.Field))
		}
	}
	owner := cmp.Or(words.List(lists.Distinct(managers), 2), "another manager")
	t := describe.Text{Summary: fmt.Sprintf("%s cannot be applied for a conflict: %s owns %s", name, owner, cmp.Or(words.List(fields, 3), "some of its fields"))}
	for _, v := range lists.Head(c.Drift, 3) {
		if v.Edit != nil {
			t.Cite("drift", drift.Phrase(w.Writer, v.Edit))
		}
		drift.CiteWriter(w.Writer, &t, v)
	}
	t.Prescribe(remedy.TakeField, "", owner)
	t.Advise("Or leave the field to its new owner, by taking it out of the program.", "")
	return t
}
