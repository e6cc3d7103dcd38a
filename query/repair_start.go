package query

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/checkpoint"
	"github.com/stackhist/hist/internal/identity"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
)

// start reads the state to mend, and refuses one that it would do harm to import.
func (m *mender) start() (err error) {
	file := cmp.Or(m.request.Given, m.request.Live)
	if file == nil {
		return fmt.Errorf("there is no state of %s to mend\n%s", m.Stack(), m.howToExport())
	}
	if m.draft, err = newDraft(file.JSON); err != nil {
		return fmt.Errorf("cannot read %s: %w\ngive a whole export of the stack with --state", file.Name, err)
	}
	if lacksSecrets(m.original.Export()) {
		return fmt.Errorf("%s holds secrets in plain text or blanked out, and hist writes neither\nexport it without --show-secrets: %s",
			file.Name, m.exportTo("state.json"))
	}
	m.stack = m.original.Stack()
	last := m.lastState()
	m.renamed = renamesBetween(last, m.original)
	if m.request.Given == nil {
		return nil
	}
	if m.request.Live != nil {
		if live, err := checkpoint.Parse(m.request.Live.JSON); err == nil {
			return m.checkGiven(live, "the live state", true)
		}
	}
	m.warn("the live state was not read, so hist cannot tell whether %s is still current", file.Name)
	return m.checkGiven(last, "the last indexed version", false)
}

func (m *mender) howToExport() string {
	return "save the current one, and give it with --state: " + m.exportTo("state.json")
}

// stateAt returns a version's state.
func (m *mender) stateAt(ordinal int) *state.Snapshot {
	if m.loaded[ordinal] == nil {
		m.loaded[ordinal] = m.reader.Snapshot(ordinal)
	}
	return m.loaded[ordinal]
}

func (m *mender) lastState() *state.Snapshot {
	if last := m.previous(len(m.versions)); last != index.Never {
		return m.stateAt(last)
	}
	return &state.Snapshot{}
}

// checkGiven compares a given state with the newest that is known. Pulumi imports a stale state,
// or one of an earlier stack of this name, without a word.
func (m *mender) checkGiven(newest *state.Snapshot, what string, isLive bool) error {
	name, differences := m.request.Given.Name, differencesBetween(newest, m.original)
	if differences == "" {
		return nil
	}
	switch {
	case len(newest.Resources) == 0 && m.stack.Stack == m.Stack().Name.Stack:
	case len(m.entries) == 0:
		return fmt.Errorf("%s has no resources, unlike %s of %s\n%s", name, what, m.Stack(), m.howToExport())
	case m.stack != newest.Stack():
		return fmt.Errorf("%s is a state of %s, not of %s\n%s", name, m.stack, m.Stack(), m.howToExport())
	case !identity.Continues(newest, m.original):
		return fmt.Errorf("%s is a state of another stack that is also named %s: it shares no resource with %s\n%s",
			name, m.stack, what, m.howToExport())
	}
	// A state edit keeps the manifest, so its time tells of runs alone.
	written, newestWritten := manifestTime(m.original), manifestTime(newest)
	stale := when(written.Before(newestWritten), "a run has written the state since it was exported")
	if isLive && written.After(newestWritten) {
		stale = "another state has been imported since it was exported"
	}
	if ordinal := m.versionEqualToGiven(); ordinal != index.Never {
		stale = "it is version " + m.label(ordinal)
	}
	switch {
	case stale == "":
		m.warn("%s differs from %s, and an import applies that too: %s", name, what, differences)
	case m.request.AllowStale:
		m.warn("%s is stale (%s), and an import applies that too: %s", name, stale, differences)
	default:
		return fmt.Errorf("%s is stale: %s\nagainst %s, %s\n%s\n--allow-stale goes on regardless",
			name, stale, what, differences, m.howToExport())
	}
	return nil
}

func manifestTime(s *state.Snapshot) time.Time {
	written, _ := time.Parse(time.RFC3339Nano, s.Manifest("time")) // without one, it counts as oldest
	return written
}

// versionEqualToGiven returns the last version that holds the given state, or index.Never.
func (m *mender) versionEqualToGiven() int {
	for ordinal := m.previous(len(m.versions)); ordinal != index.Never; ordinal = m.previous(ordinal) {
		sameTime := manifestTime(m.reader.Frame(ordinal)).Equal(manifestTime(m.original))
		if sameTime && differencesBetween(m.snapshot(ordinal), m.original) == "" {
			return ordinal
		}
	}
	return index.Never
}

// differencesBetween words how the entries of a state differ from those of another, or returns "".
func differencesBetween(base, other *state.Snapshot) string {
	unmatched := map[URN][]*state.Resource{}
	for _, r := range base.Resources {
		unmatched[r.URN] = append(unmatched[r.URN], r)
	}
	var extra []*state.Resource
	for _, r := range other.Resources {
		if at := slices.IndexFunc(unmatched[r.URN], func(was *state.Resource) bool { return sameEntry(was, r) }); at >= 0 {
			unmatched[r.URN] = slices.Delete(unmatched[r.URN], at, at+1)
		} else {
			extra = append(extra, r)
		}
	}
	var lacks, adds, changes []URN
	for _, r := range extra {
		if len(unmatched[r.URN]) == 0 {
			adds = append(adds, r.URN)
		} else {
			changes, unmatched[r.URN] = append(changes, r.URN), unmatched[r.URN][1:]
		}
	}
	for _, r := range base.Resources {
		if slices.Contains(unmatched[r.URN], r) {
			lacks = append(lacks, r.URN)
		}
	}
	list := func(verb string, urns []URN) string { return when(len(urns) > 0, "it "+verb+" "+shortNames(urns, 3)) }
	return words.Join("; ", list("lacks", lacks), list("adds", adds), list("changes", changes))
}

func sameEntry(a, b *state.Resource) bool {
	return reflect.DeepEqual(state.Decode(a.AppendJSON(nil), nil), state.Decode(b.AppendJSON(nil), nil))
}

// renamesBetween finds the renames that the index has not seen, as in an export that was edited.
func renamesBetween(before, after *state.Snapshot) map[URN]URN {
	only := func(in, not *state.Snapshot) []*state.Resource {
		others := not.Live()
		return lists.Where(in.Resources, func(r *state.Resource) bool { return !r.Delete && others[r.URN] == nil })
	}
	return identity.Renames(identity.Step{Left: only(before, after), Arrived: only(after, before), From: before.Stack(), To: after.Stack()})
}
