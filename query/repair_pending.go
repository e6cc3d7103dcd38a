package query

import (
	"fmt"
	"slices"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/rawjson"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
)

// settlePending lays out the pending operations. They are no fault, but no import keeps them.
func (m *mender) settlePending() error {
	pending := m.original.PendingOperations()
	if len(pending) == 0 {
		return nil
	}
	urns := lists.Map(pending, func(p state.PendingOperation) URN { return p.URN })
	cite := func(f *Finding) {
		for _, p := range pending {
			f.cite("pending", p.Type+" "+p.URN.Short()+when(p.ID != "", " (id "+p.ID+")"))
		}
	}
	if m.request.DropPending {
		m.deployment = withMember(m.deployment, "pending_operations", nil)
		edit := m.edit(PendingDropped, urns, "drop "+words.Count(len(pending), "pending operation"))
		cite(&edit.Finding)
		edit.cite("why", "you asked for it; what an interrupted run did create stays in the cloud, unmanaged")
		m.adviseAdoption(&edit.Finding)
		m.expect("What the interrupted run did not record for %s is planned again.", shortNames(urns, 3))
		return nil
	}
	c := m.offer(index.PendingOperation, Warning, urns, fmt.Sprintf("an interrupted run left %s, which may or may not have taken effect",
		words.Count(len(pending), "operation")+" pending"))
	cite(&c.Finding)
	importing := len(m.result.Edits) > 0 || m.result.Blocked()
	c.cite("note", when(importing, "pulumi stack import drops every pending operation, so keep this list"))
	if !importing {
		c.advise("Once you know what became of "+words.Choose(len(pending), "it", "them")+", clear the list:", m.again("--drop-pending"))
	}
	m.adviseAdoption(&c.Finding)
	if slices.ContainsFunc(pending, func(p state.PendingOperation) bool { return p.Type != "creating" }) {
		c.advise("A refresh"+when(importing, " after the import")+" finds out what became of an update or a deletion:",
			m.pulumi("refresh"))
	}
	return nil
}

// adviseAdoption gives the command that takes in what a pending create made. Pulumi's own
// refresh --import-pending-creates does not put the resource into the state.
func (m *mender) adviseAdoption(f *Finding) {
	for operation := range rawjson.Elements(rawjson.Member(m.original.Deployment(), "pending_operations")) {
		field := func(key string) string {
			return rawjson.String(rawjson.Member(rawjson.Member(operation, "resource"), key))
		}
		urn, parent, provider := URN(field("urn")), URN(field("parent")), state.ProviderRef(field("provider")).URN()
		if rawjson.String(rawjson.Member(operation, "type")) != "creating" || urn.IsProvider() {
			continue
		}
		if live := m.withURN(urn); live != nil && !live.Delete {
			f.advise("The state has "+urn.Short()+" already. "+
				"If its replacement was made, it is in the cloud unmanaged, and the next update makes another.", "")
			continue
		}
		arguments := []string{"import", urn.Type(), urn.Name(), "ID", "--protect=false", "--generate-code=false"}
		if parent != "" && parent.Type() != state.RootType {
			arguments = append(arguments, "--parent", "parent="+string(parent))
		}
		if provider != "" && !provider.IsDefaultProvider() {
			arguments = append(arguments, "--provider", "provider="+string(provider))
		}
		f.advise("If "+urn.Short()+" exists in the cloud, adopt it after the import, with its id for ID. Otherwise the next update creates it.",
			m.pulumi(arguments...))
	}
}

// expectUnfinished tells of the work that is left for the next update.
func (m *mender) expectUnfinished() {
	if absent := slices.Compact(slices.Sorted(slices.Values(m.absent))); len(absent) > 0 {
		m.expect("If the program still declares %s, %s created.", shortNames(absent, 5), words.Choose(len(absent), "it is", "they are"))
	}
	if readers := lists.Distinct(m.readersOfAbsent); len(readers) > 0 {
		m.expect("The new outputs may then update or replace %s.", shortNames(readers, 3))
	}
	those := func(test func(*draftEntry) bool) []URN { return urnsOfEntries(lists.Where(m.entries, test)) }
	if old := those(func(e *draftEntry) bool { return e.Delete }); len(old) > 0 {
		m.expect("The old %s deleted.", words.Choose(len(old), "copy of "+shortNames(old, 3)+" is", "copies of "+shortNames(old, 3)+" are"))
	}
	redone := those(func(e *draftEntry) bool { return !e.Delete && (e.PendingReplacement || len(e.InitErrors) > 0) })
	if len(redone) > 0 {
		m.expect("The unfinished work on %s is taken up again.", shortNames(redone, 3))
	}
}
