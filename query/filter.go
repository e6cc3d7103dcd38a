package query

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/suggest"
	"github.com/stackhist/hist/internal/words"
)

// Filter narrows an answer. The zero value takes all that is normally shown.
type Filter struct {
	// Resource is a URN, an earlier URN, a name, a cloud id, or a unique part of one.
	Resource string
	// Since and Until are versions, and are included.
	Since, Until string
	// Type is any part of a resource type.
	Type string
	// Provider is the name, id or package of a provider.
	Provider string
	// All adds what is normally left out as harmless or over.
	All bool
}

// String spells what a filter leaves out as a command line does. It is empty if that is nothing.
func (f Filter) String() string {
	var arguments []string
	if f.Resource != "" {
		arguments = []string{f.Resource}
	}
	for _, flag := range [][2]string{{"--since", f.Since}, {"--until", f.Until}, {"--type", f.Type}, {"--provider", f.Provider}} {
		if flag[1] != "" {
			arguments = append(arguments, flag[:]...)
		}
	}
	return words.Command(arguments...)
}

// NoMatchError says that no resource of a stack has ever had a Filter's Type or Provider.
type NoMatchError struct{ message string }

func (e *NoMatchError) Error() string { return e.message }

// scope is a Filter with its names looked up.
type scope struct {
	from, to int
	resource *index.Identity
	kind     string
	// users holds the resources that pass the provider filter; it is nil if there is none.
	users map[int]bool
	all   bool
}

func (h *History) scope(f Filter) (*scope, error) {
	s := &scope{to: h.latest(), kind: strings.ToLower(f.Type), all: f.All}
	var err error
	if f.Since != "" {
		if s.from, _, err = h.bounds(f.Since); err != nil {
			return nil, fmt.Errorf("--since: %w", err)
		}
	}
	if f.Until != "" {
		if _, s.to, err = h.bounds(f.Until); err != nil {
			return nil, fmt.Errorf("--until: %w", err)
		}
	}
	if f.Since != "" && f.Until != "" && s.from > s.to+1 {
		return nil, fmt.Errorf("--since %s is later than --until %s\nswap them", f.Since, f.Until)
	}
	if f.Type != "" && !slices.ContainsFunc(h.reader.Identities(), s.admits) {
		types := lists.Map(h.reader.Identities(), func(id *index.Identity) string { return id.URN().Type() })
		return nil, &NoMatchError{fmt.Sprintf("--type: %s has no type like %q\n%s", h.Stack(), f.Type, suggest.Hint(f.Type, types))}
	}
	if f.Resource != "" {
		if s.resource, err = h.resource(f.Resource, s.to); err != nil {
			return nil, err
		}
	}
	if f.Provider != "" {
		s.users, err = h.usersOf(f.Provider)
	}
	return s, err
}

func (h *History) usersOf(provider string) (map[int]bool, error) {
	users := map[int]bool{}
	var names []string
	for _, p := range h.providerInstances() {
		urn := p.identity.URN()
		names = append(names, urn.Name())
		if slices.Contains([]string{urn.Name(), string(urn), packageOf(urn), p.id, words.ShortID(p.id), string(state.NewProviderRef(urn, p.id))}, provider) {
			users[p.identity.Number] = true
			for _, use := range h.reader.Users(p.id) {
				users[use.Identity] = true
			}
		}
	}
	if len(users) == 0 {
		return nil, &NoMatchError{fmt.Sprintf("--provider: %s has no provider %q\n%s", h.Stack(), provider, suggest.Hint(provider, names))}
	}
	return users, nil
}

// narrowed reports whether the scope leaves out any resource.
func (s *scope) narrowed() bool { return s.resource != nil || s.kind != "" || s.users != nil }

func (s *scope) admits(id *index.Identity) bool {
	if id == nil {
		return !s.narrowed()
	}
	return (s.resource == nil || s.resource.Number == id.Number) &&
		(s.kind == "" || strings.Contains(strings.ToLower(id.URN().Type()), s.kind)) &&
		(s.users == nil || s.users[id.Number])
}

func (s *scope) covers(ordinal int) bool { return s.from <= ordinal && ordinal <= s.to }

// meets reports whether the scope overlaps a span of versions, whose end may be index.Never.
// A scope of time in which nothing ran has no version, and meets the spans that last through it.
func (s *scope) meets(from, to int) bool {
	return from <= s.to && (to == index.Never || to >= s.from)
}

// admitsURN is admits for the resource that had a URN at a version.
func (h *History) admitsURN(s *scope, urn URN, ordinal int) bool {
	return !s.narrowed() || s.admits(h.holder(urn, ordinal))
}

// identities returns the resources in a scope.
func (h *History) identities(s *scope) []*index.Identity {
	if s.resource != nil {
		return lists.Where([]*index.Identity{s.resource}, s.admits)
	}
	return lists.Where(h.reader.Identities(), s.admits)
}

// events returns what a version did to the resources in a scope.
func (h *History) events(s *scope, ordinal int) []index.Event {
	if s.resource != nil {
		if e := h.eventAt(s.resource, ordinal); e != nil && s.admits(s.resource) {
			return []index.Event{*e}
		}
		return nil
	}
	events := h.reader.Events(ordinal)
	if !s.narrowed() {
		return events
	}
	return lists.Where(events, func(e index.Event) bool { return s.admits(h.reader.Identities()[e.Identity]) })
}
