package explain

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
	for _, id := range h.Reader.Identities() {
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

// owns reports whether a name, of which any part may be missing, can be this stack's.
func (x *explainer) owns(name state.StackName) bool { return slices.ContainsFunc(x.names, name.Agrees) }

// identify returns the one resource that the text means, or nil. A table gives no URN, so it
// cannot tell apart resources that differ only in their parents.
func (x *explainer) identify(r transcript.Resource) *index.Identity {
	var candidates []*index.Identity
	switch {
	case r.Shortened():
		candidates = x.Reader.Identities()
	case r.URN != "":
		return x.Holder(state.URN(r.URN), x.Latest())
	case r.Name != "":
		candidates = x.Named(r.Name)
	}
	fits := lists.Where(candidates, func(id *index.Identity) bool {
		return history.HadURN(id, func(urn state.URN) bool { return r.Matches(string(urn)) })
	})
	if len(fits) == 0 && r.URN != "" { // more of it was left out than the dots show
		return x.identify(transcript.Resource{Type: r.Type, Name: r.Name})
	}
	fits = lists.Prefer(fits, func(id *index.Identity) bool { return id.Gone == index.Never })
	if len(fits) > 1 {
		x.twins[fits[0].URN().Short()] = true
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
func (x *explainer) identifyStep(s transcript.Step) *index.Identity {
	if id := x.identify(s.Resource); id != nil || s.ID == "" || s.Op != transcript.OpUpdate && s.Op != transcript.OpReplace {
		return id
	}
	// A bucket and its policy have the same id.
	return only(lists.Where(x.WithID(s.ID), func(id *index.Identity) bool {
		return id.URN().Type() == state.URN(s.URN).Type() && x.RecordAt(id, x.Latest()).ID == s.ID
	}))
}

// culprit returns the resource that an error is about, or nil if that is unknown or the program.
// Where Pulumi does not say, it goes by a URN, a cloud id or a physical name in the error's text.
func (x *explainer) culprit(d transcript.Diagnostic) *index.Identity {
	if d.Name != "" && d.Type != state.RootType {
		return x.identify(d.Resource)
	}
	for _, urn := range d.URNs() {
		if id := x.identify(transcript.Resource{URN: urn}); id != nil && id.URN().Type() != state.RootType && !id.URN().IsProvider() {
			return id
		}
	}
	return x.mentioned(d.Message)
}

// setOff matches a word in brackets or quotes, which is how errors give a name.
var setOff = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[("'](\w+)[)"']`) })

// termsOf returns the words of an error that could be an id or a name.
func termsOf(message string) map[string]bool {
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

// mentioned returns the resource that an error names by its cloud id or its physical name, or nil.
func (x *explainer) mentioned(message string) *index.Identity {
	if found, known := x.mentions[message]; known {
		return found
	}
	terms := termsOf(message)
	var byID, byName, byStem []*index.Identity
	for _, term := range slices.Sorted(maps.Keys(terms)) {
		byID = append(byID, x.WithID(term)...)
		byStem = append(byStem, x.Named(providers.NameStem(term))...)
	}
	hasName := func(id *index.Identity) bool { return terms[x.physicalName(id)] }
	if len(byID) == 0 && len(terms) > 0 {
		byName = lists.Where(x.Reader.Identities(), hasName)
	}
	for _, found := range [][]*index.Identity{byID, byName, byStem} {
		// A bucket and its policy have the same id, and a Service and a Deployment the same name.
		found = lists.Prefer(lists.Distinct(found), func(id *index.Identity) bool { return x.actsOn(id) })
		found = lists.Prefer(found, func(id *index.Identity) bool {
			return strings.Contains(strings.ToLower(message), strings.ToLower(id.URN().TypeName()))
		})
		if x.mentions[message] = only(lists.Prefer(found, hasName)); len(found) > 0 {
			break
		}
	}
	return x.mentions[message]
}

func (x *explainer) physicalName(id *index.Identity) string {
	if _, known := x.physicalNames[id.Number]; !known {
		x.physicalNames[id.Number] = providers.PhysicalName(x.RecordUpTo(id, x.Latest()).Side(diff.Inputs))
	}
	return x.physicalNames[id.Number]
}

// actsOn reports whether a step of the text changes a resource.
func (x *explainer) actsOn(id *index.Identity) bool {
	return slices.ContainsFunc(x.said.Runs, func(r transcript.Run) bool {
		return slices.ContainsFunc(r.Steps, func(s transcript.Step) bool { return writes(s) && s.Matches(string(id.URN())) })
	})
}
