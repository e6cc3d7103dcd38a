package match

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/query/internal/history"
)

// namesOf returns a stack's name, and the others that its URNs have had.
func namesOf(h *history.History) []state.StackName {
	names := []state.StackName{h.Stack().Name}
	for _, id := range h.AllIdentities() {
		for _, urn := range id.URNs {
			name := urn.Value.Stack()
			name.Org = names[0].Org
			if name.Stack != "" && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// Owns reports whether a name, of which any part may be missing, can be this stack's.
func (m *Matcher) Owns(name state.StackName) bool { return slices.ContainsFunc(m.names, name.Agrees) }

// Identify returns the one resource that the text means, or nil. A table gives no URN, so it
// cannot tell apart resources that differ only in their parents.
func (m *Matcher) Identify(r transcript.Resource) *index.Identity {
	var candidates []*index.Identity
	switch {
	case r.Shortened():
		candidates = m.AllIdentities()
	case r.URN != "":
		return m.Holder(state.URN(r.URN), m.Latest())
	case r.Name != "":
		candidates = m.Named(r.Name)
	}
	fits := lists.Where(candidates, func(id *index.Identity) bool {
		return history.HadURN(id, func(urn state.URN) bool { return r.Matches(string(urn)) })
	})
	if len(fits) == 0 && r.URN != "" { // more of it was left out than the dots show
		return m.Identify(transcript.Resource{Type: r.Type, Name: r.Name})
	}
	fits = lists.Prefer(fits, func(id *index.Identity) bool { return id.Gone == index.Never })
	if len(fits) > 1 {
		m.Namesakes[fits[0].URN().Short()] = true
	}
	return only(fits)
}

func only(ids []*index.Identity) *index.Identity {
	if len(ids) != 1 {
		return nil
	}
	return ids[0]
}

// identifyStep is identify, and goes by the cloud id where an alias gives a resource a new URN.
func (m *Matcher) identifyStep(s transcript.Step) *index.Identity {
	id := m.Identify(s.Resource)
	// A preview that creates a resource under its former name makes another one.
	if id != nil && s.Op == state.OpCreate && id.Gone == index.Never && !s.Matches(string(id.URN())) && m.isPreview() {
		return nil
	}
	if id != nil || s.ID == "" || s.Op != state.OpUpdate && s.Op != state.OpReplace {
		return id
	}
	// A bucket and its policy have the same id.
	return only(lists.Where(m.WithID(s.ID), func(id *index.Identity) bool {
		return id.URN().Type() == state.URN(s.URN).Type() && m.RecordAt(id, m.Latest()).ID == s.ID
	}))
}

// Culprit returns the resource that an error is about, or nil if that is unknown or the program.
// Where Pulumi does not say, it goes by a URN, a cloud id or a physical name in the error's text.
func (m *Matcher) Culprit(d transcript.Diagnostic) *index.Identity {
	if d.Name != "" && d.Type != state.RootType {
		return m.Identify(d.Resource)
	}
	for _, urn := range d.URNs() {
		if id := m.Identify(transcript.Resource{URN: urn}); id != nil && id.URN().Type() != state.RootType && !id.URN().IsProvider() {
			return id
		}
	}
	return m.Mentioned(d.Message)
}

// setOff matches a word in brackets or quotes, which is how errors give a name.
var setOff = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[("'](\w+)[)"']`) })

// TermsOf returns the words of an error that could be an id or a name.
func TermsOf(message string) map[string]bool {
	terms := map[string]bool{}
	for _, word := range strings.FieldsFunc(message, func(c rune) bool { return unicode.IsSpace(c) || strings.ContainsRune("\"'`()[]{}<>,;=\\", c) }) {
		// A plain word is too often in an error by chance.
		if word = strings.Trim(word, ".:"); len(word) >= history.ShortestTelling && strings.ContainsAny(word, "0123456789-_./:") {
			terms[word], terms[word[strings.LastIndexAny(word, "/:")+1:]] = true, true
		}
	}
	for _, enclosed := range setOff().FindAllStringSubmatch(message, -1) {
		terms[enclosed[1]] = true
	}
	delete(terms, "")
	return terms
}

// Mentioned returns the resource that an error names by its cloud id or its physical name, or nil.
func (m *Matcher) Mentioned(message string) *index.Identity {
	if found, known := m.mentions[message]; known {
		return found
	}
	terms := TermsOf(message)
	var byID, byName, byStem []*index.Identity
	for _, term := range slices.Sorted(maps.Keys(terms)) {
		byID = append(byID, m.WithID(term)...)
		byStem = append(byStem, m.Named(providers.NameStem(term))...)
	}
	hasName := func(id *index.Identity) bool { return terms[m.physicalName(id)] }
	if len(byID) == 0 && len(terms) > 0 {
		byName = lists.Where(m.AllIdentities(), hasName)
	}
	for _, found := range [][]*index.Identity{byID, byName, byStem} {
		// A bucket and its policy have the same id, and a Service and a Deployment the same name.
		found = lists.Prefer(lists.Distinct(found), func(id *index.Identity) bool { return m.actsOn(id) })
		found = lists.Prefer(found, func(id *index.Identity) bool {
			return strings.Contains(strings.ToLower(message), strings.ToLower(id.URN().TypeName()))
		})
		if m.mentions[message] = only(lists.Prefer(found, hasName)); len(found) > 0 {
			break
		}
	}
	return m.mentions[message]
}

func (m *Matcher) physicalName(id *index.Identity) string {
	if _, known := m.physicalNames[id.Number]; !known {
		m.physicalNames[id.Number] = providers.PhysicalName(m.RecordUpTo(id, m.Latest()).Side(diff.Inputs))
	}
	return m.physicalNames[id.Number]
}

// actsOn reports whether a step of the text changes a resource.
func (m *Matcher) actsOn(id *index.Identity) bool {
	return slices.ContainsFunc(m.Said.Runs, func(r transcript.Run) bool {
		return slices.ContainsFunc(r.Steps, func(s transcript.Step) bool { return Writes(s) && s.Matches(string(id.URN())) })
	})
}

func (m *Matcher) isPreview() bool {
	return !slices.ContainsFunc(m.Said.Runs, func(r transcript.Run) bool { return !r.Preview })
}
