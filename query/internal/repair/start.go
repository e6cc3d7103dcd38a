package repair

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/stackhist/hist/internal/checkpoint"
	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/identity"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/rawjson"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/analysis/lost"
)

// Staleness is a sign that a given state is older than the stack's.
type Staleness int

// The signs.
const (
	NotStale Staleness = iota
	RunSince
	ImportSince
	// EarlierVersion means that it is the state of Mismatch.Version.
	EarlierVersion
)

// Mismatch is how a given state differs from the newest that is known. As an error, it refuses a stale one.
type Mismatch struct {
	// Live is set if it was held against the live state, and not the last indexed version.
	Live                 bool
	Lacks, Adds, Changes []state.URN
	Staleness            Staleness
	Version              int
}

func (*Mismatch) Error() string { return "the given state is stale" }

func (d *Mismatch) empty() bool { return len(d.Lacks)+len(d.Adds)+len(d.Changes) == 0 }

// start reads the state to mend, and refuses one that it would do harm to import.
func (m *mender) start() (err error) {
	file := cmp.Or(m.request.Given, m.request.Live)
	m.result.Missing = m.request.Live == nil && (m.request.LiveGone || m.Stack().LiveGone)
	if file == nil {
		if file, err = m.stateFromIndex(); err != nil {
			return err
		}
	}
	if m.draft, err = newDraft(file.JSON); err != nil {
		return errs.Errorf("cannot read %s: %w", file.Name, err).
			Hint("give a whole export of the stack with --state, or take the last indexed version with --offline --restore '*'")
	}
	if lost.LacksSecrets(m.original.Export()) {
		return errs.Errorf("%s holds secrets in plain text or blanked out, and hist writes neither", file.Name).
			Hint("export it without --show-secrets: %s", m.Commands.Export(m.Stack(), "state.json"))
	}
	m.stack = cmp.Or(m.original.Stack(), m.lastState().Stack())
	m.renamed = renamesBetween(m.lastState(), m.original)
	if m.request.Given == nil {
		return nil
	}
	if m.request.Live != nil {
		if live, err := checkpoint.Parse(m.request.Live.JSON); err == nil {
			return m.checkGiven(live, true)
		}
	}
	m.result.Unchecked = !m.result.Missing
	return m.checkGiven(m.lastState(), false)
}

// stateFromIndex returns the state to start from where there is no live one: an empty one if that
// is gone, and the last indexed version if it was only not read.
func (m *mender) stateFromIndex() (*File, error) {
	last := m.LastBefore(index.Never)
	switch {
	case last == index.Never || !m.result.Missing && !m.request.Recovers():
		return nil, errs.Errorf("there is no state of %s to mend", m.Stack()).Hint("%s", m.howToExport())
	case !m.result.Missing:
		m.result.Unchecked = true
		return &File{"version " + m.Label(last), m.lastState().Export()}, nil
	case len(m.request.Restore) == 0:
		return nil, errs.Errorf("the backend has no live state of %s", m.Stack()).
			Hint("to put back all that it held: %s", m.request.again("--restore", "*"))
	}
	deployment := withMember(nil, "manifest", rawjson.Member(m.lastState().Deployment(), "manifest"))
	return &File{"an empty state", withMember([]byte(`{"version":3}`), "deployment", deployment)}, nil
}

func (m *mender) howToExport() string {
	return "save the current one, and give it with --state: " + m.Commands.Export(m.Stack(), "state.json")
}

// checkGiven compares a given state with the newest that is known. Pulumi imports a stale state,
// or one of an earlier stack of this name, without a word.
func (m *mender) checkGiven(newest *state.Snapshot, isLive bool) error {
	mismatch := mismatchOf(newest, m.original)
	if mismatch.empty() {
		return nil
	}
	if err := m.checkSameStack(newest, isLive); err != nil {
		return err
	}
	mismatch.Live, mismatch.Version = isLive, m.versionEqualToGiven()
	// A state edit keeps the manifest, so its time tells of runs alone.
	switch written, newestWritten := m.original.Written(), newest.Written(); {
	case mismatch.Version != index.Never:
		mismatch.Staleness = EarlierVersion
	case isLive && written.After(newestWritten):
		mismatch.Staleness = ImportSince
	case written.Before(newestWritten):
		mismatch.Staleness = RunSince
	}
	if mismatch.Staleness != NotStale && !m.request.AllowStale {
		return mismatch
	}
	m.result.Mismatch = mismatch
	return nil
}

func (m *mender) checkSameStack(newest *state.Snapshot, isLive bool) error {
	name, what := m.request.Given.Name, "the last indexed version"
	if isLive {
		what = "the live state"
	}
	switch {
	case len(newest.Resources) == 0 && m.stack.Stack == m.Stack().Name.Stack:
	case len(m.entries) == 0:
		return errs.Errorf("%s has no resources, unlike %s of %s", name, what, m.Stack()).Hint("%s", m.howToExport())
	case m.stack != newest.Stack():
		return errs.Errorf("%s is a state of %s, not of %s", name, m.stack, m.Stack()).Hint("%s", m.howToExport())
	case !identity.Continues(newest, m.original):
		return errs.Errorf("%s is a state of another stack that is also named %s: it shares no resource with %s", name, m.stack, what).
			Hint("%s", m.howToExport())
	}
	return nil
}

// versionEqualToGiven returns the last version that holds the given state, or index.Never.
func (m *mender) versionEqualToGiven() int {
	for ordinal := m.LastBefore(index.Never); ordinal != index.Never; ordinal = m.Previous(ordinal) {
		sameTime := m.Reader.Frame(ordinal).Written().Equal(m.original.Written())
		if sameTime && mismatchOf(m.Snapshot(ordinal), m.original).empty() {
			return ordinal
		}
	}
	return index.Never
}

// mismatchOf finds how the entries of a state differ from those of another.
func mismatchOf(base, other *state.Snapshot) *Mismatch {
	unmatched := map[state.URN][]*state.Resource{}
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
	d := &Mismatch{}
	for _, r := range extra {
		if len(unmatched[r.URN]) == 0 {
			d.Adds = append(d.Adds, r.URN)
		} else {
			d.Changes, unmatched[r.URN] = append(d.Changes, r.URN), unmatched[r.URN][1:]
		}
	}
	for _, r := range base.Resources {
		if slices.Contains(unmatched[r.URN], r) {
			d.Lacks = append(d.Lacks, r.URN)
		}
	}
	return d
}

func sameEntry(a, b *state.Resource) bool {
	return reflect.DeepEqual(state.Decode(a.AppendJSON(nil), nil), state.Decode(b.AppendJSON(nil), nil))
}

// renamesBetween finds the renames that the index has not seen, as in an export that was edited.
func renamesBetween(before, after *state.Snapshot) map[state.URN]state.URN {
	only := func(in, not *state.Snapshot) []*state.Resource {
		others := not.Live()
		return lists.Where(in.Resources, func(r *state.Resource) bool { return !r.Delete && others[r.URN] == nil })
	}
	return identity.Renames(identity.Step{Left: only(before, after), Arrived: only(after, before), From: before.Stack(), To: after.Stack()})
}
