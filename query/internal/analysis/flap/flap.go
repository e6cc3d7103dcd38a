// Package flap finds the inputs that keep changing with nobody meaning them to.
package flap

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/analysis"
	"github.com/stackhist/hist/query/internal/history"
)

// Analyzer finds the inputs that flap.
var Analyzer = &analysis.Analyzer[*Verdict]{
	Kind: analysis.Kind{Key: "flapping", Open: "FLAPPING", Resolved: "STOPPED", One: "flapping input", Many: "flapping inputs"},
	Run:  func(p *analysis.Pass) []*Verdict { return FinderOf(p).Find(p.Scope) },
}

// FinderOf returns the Finder that a pass's analyzers share.
var FinderOf = analysis.Shared(func(p *analysis.Pass) *Finder { return NewFinder(p.History) })

// Cause is why an input keeps changing.
type Cause string

// The causes. Each but Unseen has its rule in rules.go, and named.go has two more.
const (
	Reorder          Cause = "reorder"
	JSONFormat       Cause = "json-format"
	DefaultInjection Cause = "default-injection"
	Volatile         Cause = "volatile"
	Oscillation      Cause = "oscillation"
	Unseen           Cause = "unseen"
	// Lost is a resource that every refresh finds gone, and every update makes again.
	Lost Cause = "lost"
)

// Effect is what Pulumi did to a resource because of a flap.
type Effect string

// The effects.
const (
	Replaces Effect = "replace"
	Updates  Effect = "update"
	// UnknownEffect means that another flap, or the run's own refresh, may be what wrote the resource.
	UnknownEffect Effect = "unknown"
	Harmless      Effect = "none"
)

// Rank is 0 for the worst effect.
func (e Effect) Rank() int {
	return slices.Index([]Effect{Replaces, Updates, UnknownEffect, Harmless}, e)
}

func (e Effect) severity() analysis.Severity {
	switch e {
	case Replaces:
		return analysis.Critical
	case Harmless:
		return analysis.Info
	}
	return analysis.Warning
}

// Verdict is an input that flaps.
type Verdict struct {
	analysis.Head
	Identity *index.Identity
	// Path is empty if the cause is Unseen.
	Path string
	// Inner is the place within the input's document, if one can be named.
	Inner  string
	Cause  Cause
	Effect Effect
	Flips  Flips
	// Lasting is, for a hidden flap with a path, how the output differs from the input.
	Lasting *history.Change
	// Named is set if the engine's events name the path.
	Named *Account
	// Origin is the flap that EchoOf names.
	Origin *Verdict
	// Parts are the respellings inside a reordered list, for which the list stands.
	Parts []*Verdict
	// Shuffled is set for a list to which the cloud gives no steady order.
	Shuffled bool
	// Ignored is set if the program now has the input under ignoreChanges.
	Ignored bool
	isPart  bool
}

// Hidden reports whether the flips happen inside each run, so that no checkpoint shows them.
func (v *Verdict) Hidden() bool { return v.Flips[0].Change == nil }

// Format returns the ways in which the flips change only the format of the value.
func (v *Verdict) Format() (how diff.Labels) {
	if v.Lasting != nil {
		return v.Lasting.Cosmetic
	}
	if v.Hidden() {
		return 0
	}
	for _, x := range v.Flips {
		how |= x.Cosmetic
	}
	return how
}

// Unreadable reports whether the input is a secret whose values cannot be compared.
func (v *Verdict) Unreadable() bool { return !v.Hidden() && v.Flips.Last().Unknown }

// Places has each flip.
func (v *Verdict) Places(*history.History) []analysis.Place {
	return lists.Map(v.Flips, func(f Flip) analysis.Place { return analysis.At(v.Identity, f.Ordinal) })
}

// Finder judges the resources of one history, each once.
type Finder struct {
	*history.History
	judged map[int][]*Verdict
	edited map[*index.Event][]string
	trials func() *trials
}

// NewFinder returns a Finder that has judged nothing yet.
func NewFinder(h *history.History) *Finder {
	return &Finder{h, map[int][]*Verdict{}, map[*index.Event][]string{}, sync.OnceValue(func() *trials { return findTrials(h) })}
}

// Find lists the flaps in a scope, worst first.
func (f *Finder) Find(s history.Scope) []*Verdict {
	var found []*Verdict
	for _, id := range f.Identities(s) {
		for _, v := range f.Of(id) {
			if !v.isPart && slices.ContainsFunc(v.Flips, func(x Flip) bool { return s.Covers(x.Ordinal) }) {
				found = append(found, v)
			}
		}
	}
	slices.SortStableFunc(found, func(a, b *Verdict) int {
		return cmp.Or(
			analysis.WorseFirst(&a.Head, &b.Head),
			a.Effect.Rank()-b.Effect.Rank(),
			lists.TrueFirst(a.Origin == nil, b.Origin == nil),
			len(b.Flips)-len(a.Flips),
		)
	})
	return found
}

// Of returns the flaps of one resource, with those that are parts of another.
func (f *Finder) Of(id *index.Identity) []*Verdict {
	if flaps, known := f.judged[id.Number]; known || id.Events <= minFlips && len(f.trials().naming) == 0 {
		return flaps
	}
	f.judged[id.Number] = nil // dependencies are judged on the way, and over time they can form a cycle
	flaps := f.recordedFlaps(id)
	if len(flaps) == 0 {
		flaps = f.hiddenFlaps(id)
	}
	flaps = append(f.namedFlaps(id, flaps), f.repeatedLoss(id)...)
	for _, list := range flaps {
		for _, part := range flaps {
			if isPartOf(part, list) {
				list.Parts, part.isPart = append(list.Parts, part), true
			}
		}
	}
	f.judged[id.Number] = flaps
	return flaps
}

func (f *Finder) recordedFlaps(id *index.Identity) []*Verdict {
	var flaps []*Verdict
	byPath := f.flipsByPath(id)
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		cause, flips := f.judge(byPath[path])
		if cause == "" || !f.isProgramsInput(path, cause, flips) {
			continue
		}
		origin, meant := f.upstreamOf(cause, flips)
		if meant {
			continue
		}
		v := f.newVerdict(id, path, cause, f.effectOf(path, cause, flips), flips)
		if compared := f.CompareInput(flips.Last().Event, path); len(compared.Changes) > 0 {
			v.Inner = innerPath(compared.Changes[0])
		}
		if origin != nil {
			v.Origin, v.EchoOf = origin, origin.ID
		}
		flaps = append(flaps, v)
	}
	return flaps
}

func (f *Finder) flipsByPath(id *index.Identity) map[string]Flips {
	byPath := map[string]Flips{}
	events := f.Timeline(id)
	for i := range events {
		e := &events[i]
		if f.Versions[e.Ordinal].AfterGap { // who changed it, and how often, is not known
			continue
		}
		for j := range e.Changes {
			if c := &e.Changes[j]; f.IsReadableInput(e, *c) {
				byPath[c.Path] = append(byPath[c.Path], Flip{e, c, f.IsRefresh(e.Ordinal)})
			}
		}
		if c := f.regeneratedSecret(e); c != nil {
			byPath[c.Path] = append(byPath[c.Path], Flip{e, c, false})
		}
	}
	return byPath
}

// regeneratedSecret returns the secret input that has to account for a replacement, or nil. Without
// the key, new ciphertext alone is no sign of a change. Of several secrets it takes the first.
func (f *Finder) regeneratedSecret(e *index.Event) *index.Change {
	if !e.Replaced || !f.HidesCause(e) || f.ToldToReplace(e.Ordinal) || history.Touches(e, diff.Options, "provider") {
		return nil
	}
	if at := slices.IndexFunc(e.Changes, func(c index.Change) bool { return c.Side == diff.Inputs && c.Unknown }); at >= 0 {
		return &e.Changes[at]
	}
	return nil
}

func (f *Finder) newVerdict(id *index.Identity, path string, cause Cause, effect Effect, flips Flips) *Verdict {
	ignores := func(r *history.Record) bool { return r.OptionCovers("ignoreChanges", state.PathOf(path)) }
	ignored := ignores(f.RecordAt(id, f.Latest()))
	// Refreshes go on changing an ignored input. That is a flap only while updates act on it.
	byUpdate := flips.ByUpdate()
	silenced := ignored && (len(byUpdate) == 0 || !ignores(f.Record(byUpdate.Last().After)))
	open := id.Gone == index.Never && !silenced && !f.hasStopped(flips)
	return &Verdict{
		Head:     analysis.New("flap", open, effect.severity(), history.FirstURN(id), path),
		Identity: id, Path: path, Cause: cause, Effect: effect, Flips: flips,
		Shuffled: cause == Reorder && f.isShuffled(flips), Ignored: ignored,
	}
}
