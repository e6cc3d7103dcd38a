package query

import (
	"fmt"
	"strings"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
)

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
		fits := lists.Where(urnsOfEntries(copies), func(urn URN) bool { return namesURN(value, urn) })
		if len(fits) > 1 && value != everyCopy {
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
			m.heeded[flagValue{"--drop-copy", value}] = true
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
	c := m.offer(index.PendingDelete, Critical, urns, fmt.Sprintf(
		"the next update may delete %s, since an old copy that awaits deletion has %s cloud id",
		words.Count(len(urns), "live resource"), words.Choose(len(urns), "its", "each one's")))
	groups := lists.Group(copies, m.whereaboutsOf)
	for _, group := range groups {
		c.cite("old copy", shortNames(urnsOfEntries(group), 5)+"; "+m.whereaboutsOf(group[0]))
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
	if len(groups) > 1 || !strings.HasSuffix(m.whereaboutsOf(copies[0]), sameObject) {
		c.advise("Where they are two, leave it: the next update deletes the old one.", "")
	}
	return nil
}
