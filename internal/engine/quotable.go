package engine

import (
	"cmp"
	"strings"

	"github.com/stackhist/hist/internal/redact"
	"github.com/stackhist/hist/internal/state"
)

// quotable gathers what some errors may quote because the stack has it in the clear: the names and ids of
// all resources, and the values of those that erred. Those of providers count too, for the region.
type quotable struct {
	redact.Public
	erring map[state.URN]bool
	// text has all the errors. Most of a large stack's names are not in it, and need not be kept.
	text string
}

func newQuotable(errors []Diagnostic) *quotable {
	q := &quotable{erring: map[state.URN]bool{}}
	var text strings.Builder
	for _, e := range errors {
		q.erring[e.URN] = true
		text.WriteString(e.Message + "\n")
	}
	q.text = text.String()
	for urn := range q.erring {
		q.addResource(urn, "")
	}
	return q
}

func (q *quotable) addStates(states []*state.Snapshot) {
	for _, snapshot := range states {
		for _, r := range snapshot.Resources {
			if q.addResource(r.URN, r.ID); q.quotesValues(r.URN) {
				q.addValues(r.URN, sides{r.Inputs(), r.Outputs()}, sides{})
			}
		}
	}
}

func (q *quotable) addEvents(d *Digest) {
	for _, r := range d.order {
		s := cmp.Or(r.action, r.last)
		if q.addResource(r.urn, cmp.Or(s.Old, new(State)).ID); q.quotesValues(r.urn) {
			before, after := s.Old.sides(), s.New.sides()
			q.addValues(r.urn, before, after)
			q.addValues(r.urn, after, before)
		}
	}
}

func (q *quotable) quotesValues(urn state.URN) bool { return urn.IsProvider() || q.erring[urn] }

func (q *quotable) addResource(urn state.URN, id string) {
	if !urn.Valid() {
		return
	}
	q.AddType(urn.Type())
	for _, name := range []string{string(urn), urn.Name(), id} {
		if strings.Contains(q.text, name) {
			q.AddName(name)
		}
	}
}

func (q *quotable) addValues(urn state.URN, own, other sides) {
	eachProperty(urn, own, other, func(value any, at place) any {
		q.AddKey(at.key)
		walk(value, at, func(any) {}, func(text string, at place) {
			switch q.AddKey(at.key); {
			case at.credential:
			case at.key == "name" || at.key == "manager":
				q.AddName(text)
			default:
				q.AddValue(text)
			}
		})
		return value
	})
}
