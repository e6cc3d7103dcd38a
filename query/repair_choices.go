package query

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/integrity"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/rawjson"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
)

// settleDuplicates leaves one live entry for each URN where the user has said which.
func (m *mender) settleDuplicates() error {
	duplicates := lists.Map(lists.Where(integrity.Check(m.asSnapshot()), func(f integrity.Fault) bool { return f.Kind == integrity.Duplicate }),
		func(f integrity.Fault) URN { return URN(f.Target) })
	for _, urn := range duplicates {
		copies, name := lists.Where(m.entries, func(e *draftEntry) bool { return e.URN == urn && !e.Delete }), nameAmong(urn, duplicates)
		var kept *draftEntry
		for _, value := range m.request.Keep {
			at := strings.LastIndexByte(value, ':')
			n, _ := strconv.Atoi(value[at+1:]) // 0 is no copy's number
			if text := value[:max(at, 0)]; !namesURN(text, urn) || len(text) < len(name) || n < 1 || n > len(copies) {
				continue
			}
			if kept != nil && kept != copies[n-1] {
				return fmt.Errorf("--keep names two copies of %s\nonly one can stay", urn.Short())
			}
			kept, m.heeded[[2]string{"--keep", value}] = copies[n-1], true
		}
		if kept == nil {
			m.askForCopy(copies, name)
			continue
		}
		for i, e := range copies {
			if e != kept {
				m.discard(e, kept, i+1)
			}
		}
	}
	return nil
}

func (m *mender) askForCopy(copies []*draftEntry, name string) {
	urn := copies[0].URN
	c := m.block(integrity.Duplicate, []URN{urn}, fmt.Sprintf("%s is in the state %d times, and only one copy can stay", urn.Short(), len(copies)))
	for i, e := range copies {
		c.cite(fmt.Sprintf("copy %d", i+1), words.Join(", ", when(e.ID != "", "id "+e.ID), when(e.Created != "", "created "+e.Created), m.originOf(e),
			when(i > 0 && sameEntry(e.Resource, copies[0].Resource), "equal to copy 1")))
		c.advise(fmt.Sprintf("Keep copy %d:", i+1), m.again("--keep", fmt.Sprintf("%s:%d", name, i+1)))
	}
	if isCloudResource(copies[0].Resource) && slices.ContainsFunc(copies, func(e *draftEntry) bool { return e.ID != copies[0].ID }) {
		c.cite("note", "what another copy stands for stays in the cloud, unmanaged")
	}
}

// originOf says since when the history has a copy of a duplicate as the live one.
func (m *mender) originOf(e *draftEntry) string {
	faultFrom := len(m.versions)
	for _, fault := range m.reader.Faults() {
		if fault.Kind == integrity.Duplicate && fault.Until == index.Never && URN(fault.Last.Target) == e.URN {
			faultFrom = fault.From
		}
	}
	if faultFrom == 0 {
		return ""
	}
	past := lists.Where(slices.Collect(m.pastOf(e, nil)), func(r pastRecord) bool { return r.from < faultFrom })
	switch {
	case len(past) == 0:
		return "it came with the fault"
	case past[0].until < faultFrom:
		return fmt.Sprintf("the live one from %s, and replaced or deleted in %s", m.label(past[len(past)-1].from), m.label(past[0].until))
	}
	return "the live one since " + m.label(past[len(past)-1].from)
}

// discard takes a copy out. A provider that is still used stays as an old copy, which deletes nothing.
func (m *mender) discard(e, kept *draftEntry, number int) {
	var edit *Edit
	if e.ID != kept.ID && slices.ContainsFunc(m.entries, func(user *draftEntry) bool { return user.Provider == e.Ref() }) {
		m.set(e, "delete", []byte("true"))
		edit = m.edit(MarkedDelete, []URN{e.URN}, fmt.Sprintf("mark %s delete", providerName(e.Ref())), e.ID)
		edit.cite("why", "you chose another copy, and resources still use this one")
	} else {
		m.remove(e)
		edit = m.edit(Removed, []URN{e.URN}, fmt.Sprintf("take copy %d of %s out of the state", number, e.URN.Short()), strconv.Itoa(number))
		edit.cite("why", "you chose another copy"+when(kept.ID != "", ", with the id "+kept.ID))
		edit.cite("note", when(isCloudResource(e.Resource) && e.ID != kept.ID, "if "+e.ID+" exists in the cloud, it stays there, unmanaged"))
	}
	edit.CloudID = e.ID
}

// everyCopy is the value of --drop-copy that names them all.
const everyCopy = "all"

// sharedIDCopies returns the old copies whose deletion may hit a live resource.
func (m *mender) sharedIDCopies() []*draftEntry {
	return lists.Where(m.entries, func(e *draftEntry) bool {
		return e.Delete && !e.restored && e.ID != "" && m.liveWithID(e.Resource) != nil
	})
}

func (m *mender) dropOldCopies() error {
	copies := m.sharedIDCopies()
	for _, value := range m.request.DropCopies {
		if fits := lists.Where(urnsOfEntries(copies), func(urn URN) bool { return namesURN(value, urn) }); len(fits) > 1 && value != everyCopy {
			return fmt.Errorf("--drop-copy: %q fits %d resources\nname one of them: %s", value, len(fits),
				words.Command(lists.Map(fits, func(urn URN) string { return nameAmong(urn, fits) })...))
		}
	}
	for _, e := range copies {
		asked := lists.Where(m.request.DropCopies, func(value string) bool { return value == everyCopy || namesURN(value, e.URN) })
		if len(asked) == 0 {
			continue
		}
		for _, value := range asked {
			m.heeded[[2]string{"--drop-copy", value}] = true
		}
		m.remove(e)
		edit := m.edit(Removed, []URN{e.URN}, fmt.Sprintf("take the old copy of %s out of the state", e.URN.Short()), e.ID, e.Created)
		edit.CloudID = e.ID
		edit.cite("why", "you asked for it, so that no update deletes the live one along with it")
		edit.cite("id", e.ID+"; "+m.whereaboutsOf(e))
	}
	return nil
}

const sameObject = "so they are probably the same object"

// whereaboutsOf says what the providers of an old copy and its live twin tell about whether they are
// one object. Equal ids in two clusters or regions are two.
func (m *mender) whereaboutsOf(old *draftEntry) string {
	live := m.liveWithID(old.Resource)
	if live.Provider == old.Provider {
		return "one provider has both, " + sameObject
	}
	provider := func(ref state.ProviderRef) *draftEntry {
		return preferLive(lists.Where(m.entries, func(e *draftEntry) bool { return state.IsProviderType(e.Type) && e.Ref() == ref }))
	}
	was, is := provider(old.Provider), provider(live.Provider)
	if was == nil || is == nil {
		return "they have different providers, so they may be two objects"
	}
	c := m.compareWith(was.Resource, is)
	if c.likeness == sameConfig {
		return "their providers have the same configuration, " + sameObject
	}
	return "they may be two objects, as the live one has another provider: " + c.comparison
}

func (m *mender) offerOldCopies() error {
	copies := m.sharedIDCopies()
	if len(copies) == 0 {
		return nil
	}
	urns := urnsOfEntries(copies)
	c := m.offer(index.PendingDelete, Critical, urns, fmt.Sprintf("the next update may delete %s, since an old copy that awaits deletion has %s cloud id",
		words.Count(len(urns), "live resource"), words.Choose(len(urns), "its", "each one's")))
	var verdicts []string
	byVerdict := map[string][]*draftEntry{}
	for _, e := range copies {
		verdict := m.whereaboutsOf(e)
		if byVerdict[verdict] == nil {
			verdicts = append(verdicts, verdict)
		}
		byVerdict[verdict] = append(byVerdict[verdict], e)
	}
	for _, verdict := range verdicts {
		c.cite("old copy", shortNames(urnsOfEntries(byVerdict[verdict]), 5)+"; "+verdict)
	}
	c.cite("note", "pulumi preview --expect-no-changes lets this pass")
	var flags []string
	for _, urn := range urns {
		flags = append(flags, "--drop-copy", nameAmong(urn, urns))
	}
	if len(urns) > 5 {
		flags = []string{"--drop-copy", everyCopy}
	}
	c.advise("Where both are the same object, take the old copy out"+when(len(urns) > 5, " (all, or each by its name)")+
		". That deletes nothing in the cloud:", m.again(flags...))
	if len(verdicts) > 1 || !strings.HasSuffix(verdicts[0], sameObject) {
		c.advise("Where they are two, leave it: the next update deletes the old one.", "")
	}
	return nil
}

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
		c.advise("A refresh"+when(importing, " after the import")+" finds out what became of an update or a deletion:", m.request.Pulumi("refresh"))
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
			f.advise("The state has "+urn.Short()+" already. If its replacement was made, it is in the cloud unmanaged, and the next update makes another.", "")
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
			m.request.Pulumi(arguments...))
	}
}

// expectUnfinished tells of the work that is left for the next update.
func (m *mender) expectUnfinished() {
	if absent := slices.Compact(slices.Sorted(slices.Values(m.absent))); len(absent) > 0 {
		m.expect("If the program still declares %s, %s created.", shortNames(absent, 5), words.Choose(len(absent), "it is", "they are"))
	}
	those := func(test func(*draftEntry) bool) []URN { return urnsOfEntries(lists.Where(m.entries, test)) }
	if old := those(func(e *draftEntry) bool { return e.Delete }); len(old) > 0 {
		m.expect("The old %s deleted.", words.Choose(len(old), "copy of "+shortNames(old, 3)+" is", "copies of "+shortNames(old, 3)+" are"))
	}
	if redone := those(func(e *draftEntry) bool { return !e.Delete && (e.PendingReplacement || len(e.InitErrors) > 0) }); len(redone) > 0 {
		m.expect("The unfinished work on %s is taken up again.", shortNames(redone, 3))
	}
}
