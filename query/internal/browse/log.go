// Package browse looks things up in a history, and judges nothing: log, blame, diff, search and providers.
package browse

import (
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/history"
)

// Entry is one version, as far as it concerns a scope.
type Entry struct {
	Ordinal int
	Tally   index.Tally
	// Events are kept only where the scope is narrowed, or something was renamed.
	Events []index.Event
	// CopiesGone had awaited deletion, and this version no longer has them.
	CopiesGone []*index.Episode
}

// Log gives the entries of a scope.
type Log struct {
	history    *history.History
	scope      history.Scope
	copiesGone map[int][]*index.Episode
}

// NewLog returns the log of a scope.
func NewLog(h *history.History, s history.Scope) *Log {
	l := &Log{h, s, map[int][]*index.Episode{}}
	for _, e := range h.UnfinishedWork() {
		if e.Kind == index.PendingDelete && h.AdmitsAny(s, e.From, state.URN(e.First.Target)) {
			l.copiesGone[e.Until] = append(l.copiesGone[e.Until], e)
		}
	}
	return l
}

// Entry returns one version.
func (l *Log) Entry(ordinal int) Entry {
	events := l.history.Events(l.scope, ordinal)
	entry := Entry{Ordinal: ordinal, Tally: l.history.Tally(events), CopiesGone: l.copiesGone[ordinal]}
	if l.scope.Narrowed() || entry.Tally.Renamed > 0 {
		entry.Events = events
	}
	return entry
}

// Newest returns the versions that concern the scope, newest first. A positive limit keeps only that
// many, and the rest are counted.
func (l *Log) Newest(limit int) (entries []Entry, omitted int) {
	for ordinal := l.scope.To; ordinal >= l.scope.From; ordinal-- {
		switch {
		case l.scope.Narrowed() && len(l.history.Events(l.scope, ordinal))+len(l.copiesGone[ordinal]) == 0:
		case limit > 0 && len(entries) == limit:
			omitted++
		default:
			entries = append(entries, l.Entry(ordinal))
		}
	}
	return entries, omitted
}
