package repair

import (
	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/analysis"
)

// EveryCopy is the value of --drop-copy that names them all.
const EveryCopy = "all"

// Twin is an old copy that has the cloud id of a live resource, and what their providers tell about
// whether they are one object. Equal ids in two clusters or regions are two.
type Twin struct {
	URN          state.URN
	SameProvider bool
	// Providers compares the two providers, if the state has both.
	Providers *Comparison
}

// SameObject reports whether deleting the copy would probably delete the live resource.
func (t Twin) SameObject() bool {
	return t.SameProvider || t.Providers != nil && t.Providers.Likeness == SameConfig
}

// Twins are the grounds for offering to drop old copies. Names are how --drop-copy takes them.
type Twins struct {
	Copies []Twin
	Names  []string
}

func (Twin) grounds()  {}
func (Twins) grounds() {}

// sharedIDCopies returns the old copies whose deletion may hit a live resource.
func (m *mender) sharedIDCopies() []*draftEntry {
	return lists.Where(m.entries, func(e *draftEntry) bool {
		return e.Delete && e.restored == nil && e.ID != "" && m.liveWithID(e.Resource) != nil
	})
}

func (m *mender) dropOldCopies() error {
	copies := m.sharedIDCopies()
	for _, value := range m.request.DropCopies {
		fits := lists.Where(urnsOf(copies), func(urn state.URN) bool { return namesURN(value, urn) })
		if len(fits) > 1 && value != EveryCopy {
			return errs.Errorf("--drop-copy: %q fits %d resources", value, len(fits)).
				Hint("name one of them: %s", words.Command(namesOf(fits)...))
		}
	}
	for _, e := range copies {
		asked := lists.Where(m.request.DropCopies, func(value string) bool { return value == EveryCopy || namesURN(value, e.URN) })
		if len(asked) == 0 {
			continue
		}
		for _, value := range asked {
			m.heeded[flagValue{"--drop-copy", value}] = true
		}
		m.remove(e)
		m.edit(Removed, []state.URN{e.URN}, m.twinOf(e), e.ID, e.Created).CloudID = e.ID
	}
	return nil
}

func (m *mender) twinOf(old *draftEntry) Twin {
	live := m.liveWithID(old.Resource)
	twin := Twin{URN: old.URN, SameProvider: live.Provider == old.Provider}
	provider := func(ref state.ProviderRef) *draftEntry {
		return preferLive(lists.Where(m.entries, func(e *draftEntry) bool { return state.IsProviderType(e.Type) && e.Ref() == ref }))
	}
	if was, is := provider(old.Provider), provider(live.Provider); !twin.SameProvider && was != nil && is != nil {
		twin.Providers = new(m.compare(was.Resource, is.Resource))
	}
	return twin
}

func (m *mender) offerOldCopies() error {
	if copies := m.sharedIDCopies(); len(copies) > 0 {
		m.offer(index.PendingDelete, analysis.Critical, urnsOf(copies), Twins{lists.Map(copies, m.twinOf), namesOf(urnsOf(copies))})
	}
	return nil
}
