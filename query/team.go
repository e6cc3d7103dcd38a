package query

import (
	"fmt"
	"slices"
	"time"

	"github.com/stackhist/hist/internal/facts"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/team"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/review"
)

// Acceptance says why a team lets a finding or a step pass its gates.
type Acceptance struct {
	Reason string `json:"reason"`
	// Source is the file and line of the entry, or the name of a baseline.
	Source string `json:"source"`
	// Until is the last day on which it holds, if there is one.
	Until string `json:"until,omitempty"`
}

func (a *Acceptance) String() string {
	return a.Reason + " (" + a.Source + words.After(", until ", a.Until) + ")"
}

// acceptance looks for an entry about an id, or with patterns that cover all of some resources and paths.
func (h *History) acceptance(id, echoOf string, urns []URN, paths ...string) *Acceptance {
	if h.options.Team == nil {
		return nil
	}
	subject := team.Subject{Stack: h.Stack().String(), ID: id, EchoOf: echoOf}
	if !slices.Contains(paths, "") {
		subject.Paths = lists.Map(paths, state.PathOf)
	}
	parts := []team.Subject{subject}
	if len(urns) > 0 {
		parts = lists.Map(urns, func(urn URN) team.Subject {
			subject.URN, subject.Type = urn, urn.Type()
			return subject
		})
	}
	e := h.options.Team.Accepting(time.Now(), parts...)
	if e == nil {
		return nil
	}
	a := &Acceptance{Reason: e.Reason, Source: e.Source}
	if !e.Until.IsZero() {
		a.Until = e.Until.Format(time.DateOnly)
	}
	return a
}

func (h *History) acceptFindings(d *Diagnosis) {
	entries, byID := d.Entries(), map[string]Entry{}
	for _, e := range entries {
		byID[e.ID] = e
	}
	for _, e := range entries {
		// To accept a cause is to accept what follows from it, unless that is graver. A series of failures
		// keeps its id as it grows, so what its later runs leave behind is news too.
		cause, known := byID[e.EchoOf]
		_, isLeftBehind := e.Result.(*Unfinished)
		if known && (cause.Severity != Critical && e.Severity == Critical || isLeftBehind && e.Version != cause.Version) {
			h.acceptFinding(e.Result, "")
		} else {
			h.acceptFinding(e.Result, e.EchoOf)
		}
	}
	for i, n := range d.Unexplained {
		d.Unexplained[i].Accepted = h.acceptance("", "", []URN{n.URN}, n.Path)
	}
}

// acceptFinding marks an open finding that the team has accepted. A pattern must cover each of its resources.
func (h *History) acceptFinding(r AnyFinding, echoOf string) *Acceptance {
	var urns []URN
	var path string
	if r, hasSubject := r.(result); hasSubject {
		_, urn := r.subject()
		urns = []URN{urn}
	}
	switch r := r.(type) {
	case *Drift:
		path = r.Path
	case *Flap:
		path = r.Path
	case *Cascade:
		urns = r.Root.urns()
	case *Hazard:
		urns = r.URNs
	case *Vanished:
		urns = r.URNs
	case *Dropped:
		urns = r.URNs
	case *Reset:
		urns = r.URNs
	}
	if f := r.Common(); f.Open {
		f.accept(h.acceptance(f.ID, echoOf, urns, path))
	}
	return r.Common().Accepted
}

func (f *Finding) accept(a *Acceptance) {
	if f.Accepted = a; a != nil {
		f.Evidence = append(f.Evidence, Evidence{Label: "accepted", Text: a.String()})
	}
}

func (n *Node) urns() []URN {
	urns := []URN{n.URN}
	for _, child := range n.Children {
		urns = append(urns, child.urns()...)
	}
	return urns
}

// updatedPaths returns all that the steps of one resource change. It returns nothing if they do more
// than to update properties, so that to accept a path is never to accept a deletion or a replacement.
func updatedPaths(run *review.Review, steps []*review.Step) []string {
	s := steps[0]
	showsNoChange := len(s.Writes)+len(s.Undone) == 0
	if len(steps) > 1 || s.Op != state.OpUpdate || showsNoChange || slices.Contains(run.Unprotected, s.Before.URN) {
		return nil
	}
	paths := slices.Clone(s.Alike)
	for _, w := range s.Writes {
		if w.Meaning != review.Idle {
			paths = append(paths, w.Path.String())
		}
	}
	for _, v := range slices.Concat(s.Undone, s.MayUndo) {
		paths = append(paths, v.Place())
	}
	return paths
}

// explanationAccepted returns the acceptance of a cause: that of the planned steps which it tells of or,
// if there are none, of the findings that it rests on. Each of them must have one.
func (h *History) explanationAccepted(e *Explanation, reviews []*Review) *Acceptance {
	var needed []*Acceptance
	isOfSteps := !slices.Contains([]Topic{AboutBrokenState, AboutRefusal, AboutPending, AboutFailure}, e.Topic)
	for _, r := range reviews {
		for _, s := range r.Steps {
			if isOfSteps && (s.URN == e.URN || slices.Contains(s.Causes, e.ID)) {
				needed = append(needed, s.Accepted)
			}
		}
	}
	switch isOfProperty := e.Topic == AboutDrift || e.Topic == AboutFlap; {
	case len(needed) > 0:
	case len(e.Findings) == 0 && isOfProperty:
		return h.acceptance("", "", []URN{e.URN}, e.Path)
	case isOfProperty || !isOfSteps && e.Topic != AboutRefusal: // the finding behind a deletion is not the deletion
		needed = lists.Map(e.Findings, func(f AnyFinding) *Acceptance { return h.acceptFinding(f, "") })
	}
	if len(needed) == 0 || slices.Contains(needed, nil) {
		return nil
	}
	return needed[0]
}

// teamFacts spells the team's facts without which something so far would have been judged or shown otherwise.
func (h *History) teamFacts() []string {
	return listOf(lists.Map(h.history.Facts.Used(), func(row *facts.Row) string {
		role := row.Role.String()
		if row.Not {
			role = "not-" + role
		}
		return fmt.Sprintf("%s has the role %s (%s:%d)", words.Join(" ", row.Type, row.Path), words.Join(" ", role, row.Value), team.FileName, row.Line)
	}))
}
