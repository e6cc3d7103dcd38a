package repair

import (
	"slices"
	"strconv"
	"strings"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/integrity"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
)

// Duplicate is a URN with several live entries. Name is how --keep takes it.
type Duplicate struct {
	Name   string
	Copies []Copy
	// Distinct is set if they stand for different things in the cloud.
	Distinct bool
}

// Copy is one of those entries.
type Copy struct {
	ID, Created string
	EqualsFirst bool
	// Traced is set if the history has a version from before the fault. The copy was then the live one
	// from From until before Until. From is index.Never if it came with the fault, and Until if it lasted.
	Traced      bool
	From, Until int
}

// Discarded is a copy that the user did not choose.
type Discarded struct {
	Number int
	KeptID string
	// Unmanaged is set if it may stand for something else in the cloud than the one that stays.
	Unmanaged bool
}

func (Duplicate) grounds() {}
func (Discarded) grounds() {}

// settleDuplicates leaves one live entry for each URN where the user has said which.
func (m *mender) settleDuplicates() error {
	var duplicates []state.URN
	for _, fault := range integrity.Check(m.asSnapshot()) {
		if fault.Kind == integrity.Duplicate {
			duplicates = append(duplicates, state.URN(fault.Target))
		}
	}
	for _, urn := range duplicates {
		copies := lists.Where(m.entries, func(e *draftEntry) bool { return e.URN == urn && !e.Delete })
		name := nameAmong(urn, duplicates)
		kept, err := m.chosenCopy(copies, name)
		if err != nil {
			return err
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

// chosenCopy returns the copy that --keep names, or nil.
func (m *mender) chosenCopy(copies []*draftEntry, name string) (kept *draftEntry, err error) {
	urn := copies[0].URN
	for _, value := range m.request.Keep {
		at := strings.LastIndexByte(value, ':')
		n, _ := strconv.Atoi(value[at+1:]) // 0 is no copy's number
		if text := value[:max(at, 0)]; !namesURN(text, urn) || len(text) < len(name) || n < 1 || n > len(copies) {
			continue
		}
		if kept != nil && kept != copies[n-1] {
			return nil, errs.Errorf("--keep names two copies of %s", urn.Short()).Hint("only one can stay")
		}
		kept, m.heeded[flagValue{"--keep", value}] = copies[n-1], true
	}
	return kept, nil
}

func (m *mender) askForCopy(copies []*draftEntry, name string) {
	first, duplicate := copies[0], Duplicate{Name: name}
	for _, e := range copies {
		c := m.trace(e)
		c.EqualsFirst = e != first && sameEntry(e.Resource, first.Resource)
		duplicate.Copies = append(duplicate.Copies, c)
		duplicate.Distinct = duplicate.Distinct || isCloudResource(first.Resource) && e.ID != first.ID
	}
	m.block(integrity.Duplicate, []state.URN{first.URN}, duplicate)
}

// trace finds when the history has a copy of a duplicate as the live one.
func (m *mender) trace(e *draftEntry) Copy {
	faultFrom := len(m.Versions)
	for _, fault := range m.Reader.Faults() {
		if fault.Kind == integrity.Duplicate && fault.Until == index.Never && state.URN(fault.Last.Target) == e.URN {
			faultFrom = fault.From
		}
	}
	c := Copy{ID: e.ID, Created: e.Created, Traced: faultFrom > 0, From: index.Never, Until: index.Never}
	for past := range m.pastOf(e, nil) {
		if past.from >= faultFrom {
			continue
		}
		if c.From == index.Never && past.until < faultFrom {
			c.Until = past.until
		}
		c.From = past.from
	}
	return c
}

// discard takes a copy out. A provider that is still used stays as an old copy, which deletes nothing.
func (m *mender) discard(e, kept *draftEntry, number int) {
	urns := []state.URN{e.URN}
	grounds := Discarded{Number: number, KeptID: kept.ID, Unmanaged: isCloudResource(e.Resource) && e.ID != kept.ID}
	if e.ID != kept.ID && slices.ContainsFunc(m.entries, func(user *draftEntry) bool { return user.Provider == e.Ref() }) {
		m.set(e, "delete", []byte("true"))
		m.edit(MarkedDelete, urns, grounds, e.ID).CloudID = e.ID
		return
	}
	m.remove(e)
	m.edit(Removed, urns, grounds, strconv.Itoa(number)).CloudID = e.ID
}
