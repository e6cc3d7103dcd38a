package query

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/rawjson"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
)

// relic is an entry as the last version to hold it had it.
type relic struct {
	*state.Resource
	ordinal int
}

// spelled returns a URN of the history as the state to mend would spell it.
func (m *mender) spelled(urn URN) URN {
	if to, renamed := m.renamed[urn]; renamed {
		return to
	}
	if urn.Stack() == m.stack || m.stack.Stack == "" {
		return urn
	}
	return urn.InStack(m.stack)
}

// identify returns the resource that a URN last meant, or nil. A stack rename rewrites references
// to a resource that has already left, so the history may know it only under an earlier stack name.
func (m *mender) identify(urn URN) *index.Identity {
	if id := m.holder(urn, m.latest()); id != nil {
		return id
	}
	for _, id := range slices.Backward(m.reader.Identities()) {
		if byURN(func(had URN) bool { return m.spelled(had) == urn })(id) {
			return id
		}
	}
	return nil
}

// relicOf returns a resource as it was when it was last live, or nil.
func (m *mender) relicOf(id *index.Identity) *relic {
	if id == nil {
		return nil
	}
	return m.relicAt(m.lastBefore(id.Gone), func(r *state.Resource) bool { return r.URN == id.URN() && !r.Delete })
}

func (m *mender) relicAt(ordinal int, is func(*state.Resource) bool) *relic {
	if ordinal == index.Never {
		return nil
	}
	if r := lists.Find(m.stateAt(ordinal).Resources, is); r != nil {
		return &relic{r, ordinal}
	}
	return nil
}

// isCloudResource reports whether an entry stands for something outside the state.
func isCloudResource(r *state.Resource) bool { return r.Custom && !state.IsProviderType(r.Type) }

// hindrance says why an entry cannot be put back, or returns "".
func (m *mender) hindrance(old *relic) string {
	if lacksSecrets(old.AppendJSON(nil)) {
		return fmt.Sprintf("version %s was read with its secrets in plain text, which hist does not keep", m.label(old.ordinal))
	}
	if len(old.Secrets) > 0 && !sameSecretsKey(m.stateAt(old.ordinal).SecretsProvider(), m.original.SecretsProvider()) {
		return fmt.Sprintf("the stack's secrets provider or passphrase has changed since %s, so Pulumi could not decrypt its secrets",
			m.label(old.ordinal))
	}
	if isCloudResource(old.Resource) && !old.External && old.ID != "" {
		if twin := m.liveWithID(old.Resource); twin != nil {
			return fmt.Sprintf("%s now has its cloud id, and would be deleted along with it", twin.URN.Short())
		}
	}
	return ""
}

// liveWithID returns the live entry that manages an object of the same type and id, or nil.
func (m *mender) liveWithID(r *state.Resource) *draftEntry {
	return preferLive(lists.Where(m.entries, func(e *draftEntry) bool {
		return e.ID == r.ID && e.Type == r.Type && !e.Delete && !e.External && !e.PendingReplacement
	}))
}

// sameSecretsKey reports whether ciphertext from under one secrets provider opens under another.
func sameSecretsKey(a, b []byte) bool {
	kind := func(provider []byte) string { return rawjson.String(rawjson.Member(provider, "type")) }
	key := func(provider []byte) any {
		settings := rawjson.Member(provider, "state")
		if kind(provider) == "service" { // its other settings name the stack, which keeps its key when renamed
			settings = rawjson.Member(settings, "url")
		}
		return state.Decode(settings, nil)
	}
	return kind(a) == kind(b) && reflect.DeepEqual(key(a), key(b))
}

// restore puts an entry back under a URN. It is marked delete if a live entry has that URN.
func (m *mender) restore(old *relic, urn URN) (*draftEntry, *Edit) {
	e := &draftEntry{Resource: old.Resource, text: old.AppendJSON(nil), restored: true}
	if urn != e.URN {
		m.set(e, "urn", jsonText(urn))
	}
	if taken := m.withURN(urn); taken != nil && !taken.Delete && !e.Delete {
		m.set(e, "delete", []byte("true"))
	}
	m.insert(e)
	name := urn.Short()
	if urn.IsProvider() {
		name = providerName(e.Ref())
	}
	summary := fmt.Sprintf("put %s back as it was in %s%s", name, m.label(old.ordinal), when(e.Delete, ", marked delete"))
	edit := m.edit(Restored, []URN{urn}, summary, e.ID)
	edit.Version, edit.CloudID = m.label(old.ordinal), e.ID
	edit.cite("last held", m.describe(old.ordinal))
	edit.cite("cause", m.howItLeft(old))
	edit.cite("secrets", when(len(e.Secrets) > 0, "copied as ciphertext; the stack still has the same key"))
	return e, edit
}

// leftAt returns the first version without an entry, or index.Never if the last still has it.
func (m *mender) leftAt(old *relic) int {
	for ordinal := old.ordinal + 1; ordinal < len(m.versions); ordinal++ {
		if m.versions[ordinal].Gap == "" {
			return ordinal
		}
	}
	return index.Never
}

// leftByRun reports whether the version that lacks an entry is a run that could have deleted it.
func (m *mender) leftByRun(old *relic) bool {
	left := m.leftAt(old)
	if left == index.Never {
		return false
	}
	kind := m.versions[left].Kind
	couldDelete := kind == state.KindUpdate || kind == state.KindDestroy || kind == state.KindRefresh && isCloudResource(old.Resource)
	return couldDelete && !m.uncounted(left, "delete", "discard")
}

func (m *mender) howItLeft(old *relic) string {
	left := m.leftAt(old)
	switch {
	case left == index.Never:
		return "removed since then, by a change that the index has not seen"
	case m.isRefresh(left) && !isCloudResource(old.Resource):
		return m.whoEdited("removed", left, "a refresh removes only cloud resources")
	case m.uncounted(left, "delete", "discard", "replace") && !old.URN.IsDefaultProvider():
		return m.whoEdited("removed", left, m.label(left)+" counts no deletion")
	}
	return m.whoEdited("removed", left, "")
}

// restoreAsked puts back the resources that the user named.
func (m *mender) restoreAsked() error {
	for _, text := range m.request.Restore {
		id, err := m.resource(text, m.latest())
		if err != nil {
			return fmt.Errorf("--restore: %w", err)
		}
		urn, old := m.spelled(id.URN()), m.relicOf(id)
		if !byURN(func(had URN) bool { return namesURN(text, had) })(id) && !namesURN(text, urn) {
			return fmt.Errorf("--restore: %q is not a resource's whole name\nif you mean %s, give %s",
				text, urn.Short(), words.Command(m.argument(id)))
		}
		if there := m.withURN(urn); there != nil && there.restored {
			continue
		} else if there != nil || old == nil {
			return fmt.Errorf("--restore: %s is in the state\nonly a resource that has left it can be put back", urn.Short())
		}
		if why := m.hindrance(old); why != "" {
			return fmt.Errorf("--restore: %s cannot be put back: %s\nleave the flag out to see the choices", urn.Short(), why)
		}
		_, edit := m.restore(old, urn)
		edit.cite("why", "you asked for it")
		if edit.Unverified = isCloudResource(old.Resource); edit.Unverified {
			edit.Severity = Warning
			edit.cite("id", old.ID)
			edit.cite("risk", "hist cannot see whether it still exists; if the program no longer declares it, the next update deletes it in the cloud")
		}
	}
	return nil
}
