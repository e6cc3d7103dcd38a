package describe

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/explain"
	"github.com/stackhist/hist/query/internal/timeline"
)

func (w *Writer) taken(s explain.Taken) Text {
	t := Text{Summary: cmp.Or(s.Subject, "a resource") + " cannot be created, since the cloud has the object already"}
	switch {
	case s.Pending != nil:
		t.Summary += ": an interrupted run was creating it"
		t.cite("pending", "since "+w.origin(s.Pending.From))
		t.cite("look for", words.After("the name ", w.Mask.Text(s.Pending.Name)))
		if s.Pending.Open {
			w.adviseRepair(&t, "Repair drops the pending operation, and shows how to adopt what it made.")
			break
		}
		w.adviseImport(&t, &state.Resource{Body: &state.Body{URN: s.Pending.URN}, Links: &state.Links{}}, "ID", "with its id for ID")
	case s.Left != nil:
		last := w.Record(s.Left.Before)
		t.Summary += fmt.Sprintf(": %s left the state in %s", w.holder(s), w.Label(s.Left.Ordinal))
		t.cite("left in", w.origin(s.Left.Ordinal))
		t.cite("last id", last.ID)
		if !s.Itself {
			t.advise("The object was "+last.URN.Short()+". Import it under the new name and with that id.", w.log(s.Holder))
			break
		}
		w.adviseImport(&t, last.Resource, last.ID, "by its last id")
	case s.Holder != nil && !s.Itself:
		t.Summary += ": " + w.holder(s) + " has it"
		t.prescribe(addAlias, "", s.Holder.URN())
	case s.Holder != nil:
		t.Summary += ", and the state has it too"
		t.cite(Guess, "the text is older than the state, or the run replaces the resource under the same name and creates before it deletes")
		w.adviseLog(&t, s.Holder)
	default:
		t.cite("history", "this stack has never had an object of that name or id")
		t.advise("Find out whose it is. Then give the resource another physical name, or import the object.", "")
	}
	return t
}

func (w *Writer) adviseImport(t *Text, r *state.Resource, id, how string) {
	if w.isSST() {
		t.advise("If the object is this stack's, give the resource the option import, with its id, for one deploy.", "")
		return
	}
	t.prescribe(importTaken, w.adopt(r, id), how)
}

func (w *Writer) holder(s explain.Taken) string {
	if s.Itself {
		return "it"
	}
	return s.Holder.URN().Short()
}

func (w *Writer) refusal(r explain.Refusal) Text {
	id := r.Provider.Identity
	name := id.URN().Short()
	t := Text{Summary: "the credentials of " + name + " were refused"}
	if r.Unreachable {
		t.Summary = name + " cannot reach its cluster"
	}
	kept := words.List(r.Credentials, 3)
	switch {
	case r.Host != nil:
		t.Summary += fmt.Sprintf(": %s left the state in %s", r.Host.URN().Short(), w.Label(r.Host.Gone))
		t.cite("gone in", w.origin(r.Host.Gone))
		t.prescribe(dropCluster, "PULUMI_K8S_DELETE_UNREACHABLE=true "+w.pulumi("refresh"))
		return t
	case kept == "":
		t.cite("history", "the state keeps no credentials for it, so they come from the environment of the run")
		t.advise("Renew the credentials where the run takes place.", "")
		return t
	case !r.FromState || w.isSST(): // whose refresh runs the program
		t.cite("history", "this run takes "+kept+" from the program; the state has its own since "+w.origin(r.Since.Ordinal))
		t.advise("Check the value that the program or its config gives.", w.blameIfKnown(id, r.Credentials[0]))
		return t
	}
	t.Summary += fmt.Sprintf(": a refresh or a destroy uses the %s that the state has kept since %s, not the program's", kept, w.Label(r.Since.Ordinal))
	t.cite("kept since", w.origin(r.Since.Ordinal))
	arguments := []string{"refresh", "--run-program"}
	switch r.Kind {
	case state.KindDestroy:
		arguments[0] = "destroy"
	case state.KindUpdate:
		arguments = []string{"up", "--refresh", "--run-program"}
	}
	t.prescribe(runProgram, w.pulumi(arguments...))
	return t
}

func (w *Writer) missingPlugin(m explain.MissingPlugin) Text {
	plugin := words.Join(" ", m.Package, m.Version)
	t := Text{Summary: "the plugin " + plugin + " is missing"}
	install := words.Command(strings.Fields("pulumi plugin install resource " + plugin)...)
	if w.isSST() {
		install = ""
	}
	if len(m.Providers) == 0 {
		t.Summary += "; the state does not pin it, so the program asks for it"
		t.advise("Install it.", install)
		return t
	}
	first := m.Providers[0].Identity
	t.Summary += ", and the state still pins it" + words.After(" for ", shortNames(m.Users, 3))
	t.cite("pinned by", shortNames(lists.Map(m.Providers, func(p *timeline.Provider) state.URN { return p.Identity.URN() }), 3))
	t.cite("since", w.origin(w.Born(first, w.Latest())))
	if len(m.Users) > 3 {
		t.cite("resources", shortNames(m.Users, 12))
	}
	t.prescribe(addPlugin, install)
	return t
}

// KeyChange says how the key of a state's secrets changed.
func KeyChange(c timeline.KeyChange) string {
	switch {
	case c.From != c.To:
		return "the secrets provider changed from " + c.From + " to " + c.To
	case c.To == "passphrase":
		return "the passphrase's salt changed"
	}
	return "the secrets provider's key changed"
}

func (w *Writer) lostKey(k explain.LostKey) Text {
	t := Text{Summary: "the secrets cannot be decrypted"}
	if k.Changed == index.Never {
		t.Summary += ", and the state's key is the same in every indexed version"
		t.advise("Check the passphrase, or the right to use the key, and that the stack's settings file has not changed in git.", "")
		return t
	}
	change, _ := w.KeyChangeBetween(w.Previous(k.Changed), k.Changed)
	t.Summary += ": " + KeyChange(change) + " in " + w.Label(k.Changed)
	t.cite("changed in", w.origin(k.Changed))
	t.cite("old key", "last used in "+w.version(w.Previous(k.Changed)))
	t.prescribe(useKey, w.diff(k.Changed), w.Label(k.Changed))
	return t
}

func (w *Writer) conflict(c explain.Conflict) Text {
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
	t := Text{Summary: fmt.Sprintf("%s cannot be applied for a conflict: %s owns %s", name, owner, cmp.Or(words.List(fields, 3), "some of its fields"))}
	for _, v := range lists.Head(c.Drift, 3) {
		if v.Edit != nil {
			t.cite("drift", w.Edit(v.Edit))
		}
		w.citeWriter(&t, v)
	}
	t.prescribe(takeField, "", owner)
	t.advise("Or leave the field to its new owner, by taking it out of the program.", "")
	return t
}
