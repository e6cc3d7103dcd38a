package query

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/integrity"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/words"
)

// settleDuplicates leaves one live entry for each URN where the user has said which.
func (m *mender) settleDuplicates() error {
	var duplicates []URN
	for _, fault := range integrity.Check(m.asSnapshot()) {
		if fault.Kind == integrity.Duplicate {
			duplicates = append(duplicates, URN(fault.Target))
		}
	}
	for _, urn := range duplicates {
		copies := lists.Where(m.entries, func(e *draftEntry) bool { return e.URN == urn && !e.Delete })
		name := nameAmong(urn, duplicates)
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
			kept, m.heeded[flagValue{"--keep", value}] = copies[n-1], true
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
	c := m.block(integrity.Duplicate, []URN{urn},
		fmt.Sprintf("%s is in the state %d times, and only one copy can stay", urn.Short(), len(copies)))
	for i, e := range copies {
		c.cite(fmt.Sprintf("copy %d", i+1), words.Join(", ",
			when(e.ID != "", "id "+e.ID),
			when(e.Created != "", "created "+e.Created),
			m.originOf(e),
			when(i > 0 && sameEntry(e.Resource, copies[0].Resource), "equal to copy 1"),
		))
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
