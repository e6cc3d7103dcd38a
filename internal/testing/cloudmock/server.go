// Package cloudmock serves given histories as Pulumi Cloud's REST API would. It is for tests.
//
// It shares no type with the client that it tests, so that a mistake in one does not hide in both.
package cloudmock

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// The one account that a Server knows.
const (
	Token = "mock-access-token"
	User  = "ana"
)

// Server is an http.Handler. Its methods, and those of its stacks, are safe to call while it serves.
type Server struct {
	mux *http.ServeMux

	mu         sync.Mutex
	settings   Settings
	stacks     map[string]*Stack
	created    int
	faults     []*Fault
	requests   []string
	open, peak int
}

// Settings change how a Server behaves.
type Settings struct {
	DefaultOrg string
	// PageLimit caps the length of every page, of stacks, updates or events.
	PageLimit int
	// OldestFirst turns the list of drift runs round, since the API does not state its order.
	OldestFirst bool
	// Latency is added to each request.
	Latency time.Duration
	// BatchLimit makes a longer batch of ciphertexts fail with 413.
	BatchLimit int
	// Before runs ahead of each request, and may change the server.
	Before func(*http.Request)
}

// Fault makes requests fail.
type Fault struct {
	// Match is a part of the request's path and query. Empty matches all.
	Match string
	// Times is how many requests fail. Zero means all.
	Times      int
	Status     int
	RetryAfter string
	// Handler, if set, answers instead.
	Handler http.HandlerFunc
}

// New returns a server with no stacks.
func New() *Server {
	s := &Server{mux: http.NewServeMux(), stacks: map[string]*Stack{}}
	s.routes()
	return s
}

// Configure replaces the settings.
func (s *Server) Configure(settings Settings) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.settings = settings
}

// Fail adds a fault.
func (s *Server) Fail(fault Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = append(s.faults, &fault)
}

// Heal removes all faults.
func (s *Server) Heal() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = nil
}

// Requests returns the requests so far that contain match, each as "GET /path?query".
func (s *Server) Requests(match string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.requests), func(r string) bool { return !strings.Contains(r, match) })
}

// Peak returns the most requests that were waiting out the latency at once.
func (s *Server) Peak() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.peak
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	settings, fault := s.admit(r)
	if settings.Before != nil {
		settings.Before(r)
	}
	select {
	case <-time.After(settings.Latency):
	case <-r.Context().Done():
	}
	s.mu.Lock()
	s.open--
	s.mu.Unlock()

	switch {
	case fault != nil && fault.Handler != nil:
		fault.Handler(w, r)
	case fault != nil:
		if fault.RetryAfter != "" {
			w.Header().Set("Retry-After", fault.RetryAfter)
		}
		refusal(fault.Status).send(w)
	case r.Header.Get("Authorization") != "token "+Token:
		refusal(http.StatusUnauthorized).send(w)
	default:
		s.mux.ServeHTTP(w, r)
	}
}

func (s *Server) admit(r *http.Request) (Settings, *Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, r.Method+" "+r.URL.RequestURI())
	s.open++
	s.peak = max(s.peak, s.open)
	for i, fault := range s.faults {
		if strings.Contains(r.URL.RequestURI(), fault.Match) {
			if fault.Times--; fault.Times == 0 {
				s.faults = slices.Delete(s.faults, i, i+1)
			}
			return s.settings, fault
		}
	}
	return s.settings, nil
}
