package history

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/suggest"
	"github.com/stackhist/hist/internal/words"
)

// Filter narrows an answer, in a user's words.
type Filter struct {
	Resource       string
	Since, Until   string
	Type, Provider string
	All, Brief     bool
	Loose          bool
}

// NoMatchError says that no resource has ever had a Filter's Type or Provider, or that no update had its commit.
type NoMatchError struct{ message string }

func (e *NoMatchError) Error() string { return e.message }

// Scope is a Filter with its names looked up.
type Scope struct {
	// From and To are included.
	From, To int
	Resource *index.Identity
	// All adds what is normally left out. Brief lets what is long over be counted and not looked into.
	All, Brief bool

	kind string
	// users holds the resources that pass the provider filter; it is nil if there is none.
	users map[int]bool
}

// Everything is the scope of the whole history, with what is normally left out.
func (h *History) Everything() Scope { return Scope{To: h.Latest(), All: true} }

// Scope looks up the names in a filter.
func (h *History) Scope(f Filter) (Scope, error) {
	s := Scope{To: h.Latest(), kind: strings.ToLower(f.Type), All: f.All, Brief: f.Brief}
	var err error
	if f.Since != "" {
		if s.From, _, err = h.bounds(f.Since, f.Loose); err != nil {
			return s, fmt.Errorf("--since: %w", err)
		}
	}
	if f.Until != "" {
		if _, s.To, err = h.bounds(f.Until, f.Loose); err != nil {
			return s, fmt.Errorf("--until: %w", err)
		}
	}
	if f.Since != "" && f.Until != "" && s.From > s.To+1 {
		return s, errs.Errorf("--since %s is later than --until %s", f.Since, f.Until).Hint("swap them")
	}
	if f.Type != "" && !slices.ContainsFunc(h.AllIdentities(), s.Admits) {
		types := lists.Map(h.AllIdentities(), func(id *index.Identity) string { return id.URN().Type() })
		return s, &NoMatchError{fmt.Sprintf("--type: %s has no type like %q\n%s", h.Stack(), f.Type, suggest.Hint(f.Type, types))}
	}
	if f.Resource != "" {
		if s.Resource, err = h.Resource(f.Resource, s.To); err != nil {
			return s, err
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
	for _, p := range h.Providers() {
		urn := p.Identity.URN()
		names = append(names, urn.Name())
		spellings := []string{urn.Name(), string(urn), urn.TypeName(), p.ID, words.ShortID(p.ID), string(state.NewProviderRef(urn, p.ID))}
		if !slices.Contains(spellings, provider) {
			continue
		}
		users[p.Identity.Number] = true
		for _, use := range h.Reader.Users(p.ID) {
			users[use.Identity] = true
		}
	}
	if len(users) == 0 {
		return nil, &NoMatchError{fmt.Sprintf("--provider: %s has no provider %q\n%s", h.Stack(), provider, suggest.Hint(provider, names))}
	}
	return users, nil
}

// Narrowed reports whether the scope leaves out any resource.
func (s Scope) Narrowed() bool { return s.Resource != nil || s.kind != "" || s.users != nil }

// Admits reports whether a resource is in the scope. One that is nil is, unless the scope is narrowed.
func (s Scope) Admits(id *index.Identity) bool {
	switch {
	case id == nil:
		return !s.Narrowed()
	case s.Resource != nil && s.Resource.Number != id.Number:
		return false
	case s.kind != "" && !strings.Contains(strings.ToLower(id.URN().Type()), s.kind):
		return false
	}
	return s.users == nil || s.users[id.Number]
}

// Covers reports whether a version is in the scope.
func (s Scope) Covers(ordinal int) bool { return s.From <= ordinal && ordinal <= s.To }

// Meets reports whether the scope overlaps a span of versions, whose end may be index.Never.
// A scope of time in which nothing ran has no version, and meets the spans that last through it.
func (s Scope) Meets(from, to int) bool {
	return from <= s.To && (to == index.Never || to >= s.From)
}

// AdmitsAny reports whether a scope has a resource that had one of some URNs at a version.
func (h *History) AdmitsAny(s Scope, ordinal int, urns ...URN) bool {
	for _, urn := range urns {
		if !s.Narrowed() || s.Admits(h.Holder(urn, ordinal)) {
			return true
		}
	}
	return false
}

// Identities returns the resources in a scope.
func (h *History) Identities(s Scope) []*index.Identity {
	if s.Resource != nil {
		return lists.Where([]*index.Identity{s.Resource}, s.Admits)
	}
	return lists.Where(h.AllIdentities(), s.Admits)
}

// Events returns what a version did to the resources in a scope.
func (h *History) Events(s Scope, ordinal int) []index.Event {
	if s.Resource != nil {
		if e := h.EventAt(s.Resource, ordinal); e != nil && s.Admits(s.Resource) {
			return []index.Event{*e}
		}
		return nil
	}
	events := h.AllEvents(ordinal)
	if !s.Narrowed() {
		return events
	}
	return lists.Where(events, func(e index.Event) bool { return s.Admits(h.Numbered(e.Identity)) })
}
