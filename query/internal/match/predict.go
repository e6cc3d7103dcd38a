package match

import (
	"cmp"
	"iter"
	"strings"
	"unicode"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/facts"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/query/internal/history"
)

// A preview has no ids for what it would create, and most forms have no references. The rules for
// replacements and hazards go by both, so this file works out what the update will most likely write.

// predictLinks gives the steps that create or replace their ids, and has the others refer to them.
func (m *Matcher) predictLinks(writes []*Step) {
	newProviders, renamed := map[state.URN]bool{}, diff.Renames{}
	for _, s := range writes {
		if s.Op == state.OpReplace && s.Subject.IsProvider() {
			newProviders[s.Before.URN] = true
		}
		if s.Rename != nil && s.Op == state.OpDelete {
			renamed[s.Subject] = s.Rename.To.Subject
		}
	}
	kept := map[string]bool{}
	for _, s := range writes {
		switch {
		case s.After.URN == "":
		case s.Op == state.OpCreate && s.Rename != nil:
			former := s.Rename.From.Before
			s.After.Type, s.After.Provider = former.Type, cmp.Or(s.Said.Provider, former.Provider)
			if s.HasValues() && keepsID(former, s.After, kept) {
				s.After.ID = former.ID
			}
		case s.Op == state.OpCreate || s.Op == state.OpImport:
			s.After.Provider = cmp.Or(s.Said.Provider, s.After.Provider)
			if s.Op == state.OpImport {
				s.After.ID = cmp.Or(s.Said.ID, s.After.ID)
			}
		default:
			s.predictProvider(newProviders)
			s.followRenames(renamed)
			if s.Op == state.OpReplace {
				m.predictReplacement(s, kept)
			}
		}
		kept[s.Before.ID] = s.After.ID == s.Before.ID
	}
	m.predictTakeovers(writes)
}

// predictTakeovers finds the new copies that ask for the very object which another step deletes, as
// when an item leaves a list whose resources are named by their positions.
func (m *Matcher) predictTakeovers(writes []*Step) {
	type request struct {
		resourceType string
		inputs       uint64
	}
	going := map[request]*Step{}
	for _, s := range writes {
		if s.Op.Destroys() && !s.IsStranger && s.Rename == nil && s.OldCopy == nil {
			going[request{s.Before.Type, diff.Digest(m.Desired(s.Identity, s.Base).Side(diff.Inputs))}] = s
		}
	}
	for _, s := range writes {
		if s.After.ID != state.UnknownMarker || s.Rename != nil || !s.HasValues() {
			continue
		}
		old := going[request{s.After.Type, diff.Digest(s.After.Side(diff.Inputs))}]
		if old == nil || old == s {
			continue
		}
		// A grant has no identity but what it says, whatever id its provider makes up.
		known := m.Facts.Type(s.After.Type)
		isGrant := known.Property(nil).Has(facts.Access) && len(known.Find(facts.Name, s.After.Side(diff.Inputs))) == 0
		if isGrant || keepsID(old.Before, s.After, nil) {
			s.After.ID, s.After.Provider = old.Before.ID, cmp.Or(s.After.Provider, old.Before.Provider)
		}
	}
}

func (s *Step) predictProvider(replaced map[state.URN]bool) {
	old := s.Before.Provider
	next := cmp.Or(s.Said.Provider, old)
	if replaced[old.URN()] && s.Op == state.OpReplace {
		next = state.NewProviderRef(old.URN(), state.UnknownMarker)
	}
	if next.ID() != old.ID() && old != "" {
		s.After.Provider = next
		s.changeOption(string(old), string(next), "provider")
	}
}

// followRenames has a resource depend on the new names of its dependencies.
func (s *Step) followRenames(renamed diff.Renames) {
	s.After.PropertyDependencies = lists.Map(s.After.PropertyDependencies, func(d state.PropertyDependency) state.PropertyDependency {
		next := renamed.Apply(d.On)
		if next != d.On {
			s.changeOption(string(d.On), string(next), "propertyDependencies", d.Property)
		}
		return state.PropertyDependency{Property: d.Property, On: next}
	})
}

func (m *Matcher) predictReplacement(s *Step, kept map[string]bool) {
	// Engine events have no replacementTrigger. Where one is set and nothing else changes, it is the cause.
	if len(s.Changes)+len(s.ReplaceKeys) == 0 && !state.IsEmpty(s.Before.Option(string(transcript.OptionTrigger))) {
		s.changeOption(notShown, notShown, string(transcript.OptionTrigger))
	}
	if !s.IsStranger && s.Before.Managed() && keepsID(m.RecordUpTo(s.Identity, s.Base), s.After, kept) {
		s.After.ID = s.Before.ID
	} else {
		s.changeOption(s.Before.ID, notComputed, "id")
	}
}

// keepsID reports whether a resource that is made from other inputs would get the id that another has.
// So it is where the id ends in one of the inputs, as a name does, and all the inputs in it stay the same.
// One that is not known does if it is an id that an earlier step has kept or, where the provider is
// what changes, unless it is one that an earlier step has not.
func keepsID(old, next *history.Record, kept map[string]bool) bool {
	endsInInput, address := false, providers.Address(old.Side(diff.Outputs))
	for path, value := range textsOf(old.Side(diff.Inputs)) {
		if providers.IsMetadata(path) || !hasPart(old.ID, value) {
			continue
		}
		// An auto-name is made up anew, whatever a text that leaves it out suggests.
		now := path.Get(next.Side(diff.Inputs))
		isUnknown := !history.IsKnown(now) || state.IsAbsent(now) && !history.IsKnown(next.Side(diff.Inputs)[path.Property()])
		wasKept, isID := kept[value]
		mayStay := isUnknown && (wasKept || !isID && next.Provider.ID() != old.Provider.ID())
		if now != value && !mayStay || providers.IsAutoName(old.URN, value) {
			return false
		}
		// An address that goes on after the name, as with a revision's number, is that of another object.
		endsInInput = endsInInput || strings.HasSuffix(old.ID, value) && (address == "" || strings.HasSuffix(address, value))
	}
	return endsInInput
}

// textsOf yields the strings of some properties that are in no list.
func textsOf(properties map[string]any) iter.Seq2[state.Path, string] {
	return func(yield func(state.Path, string) bool) {
		more := true
		state.Leaves(properties, nil, func(path state.Path, leaf any) {
			if text, _ := leaf.(string); more && text != "" && !path.InList() {
				more = yield(path, text)
			}
		})
	}
}

// hasPart reports whether an id has a text that is not in the middle of a word.
func hasPart(id, part string) bool {
	inWord := func(i int) bool {
		return 0 <= i && i < len(id) && (unicode.IsLetter(rune(id[i])) || unicode.IsDigit(rune(id[i])))
	}
	for at := 0; at < len(id); at++ {
		found := strings.Index(id[at:], part)
		if found < 0 {
			break
		}
		if at += found; !inWord(at-1) && !inWord(at+len(part)) {
			return true
		}
	}
	return false
}
