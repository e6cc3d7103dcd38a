package flap

import (
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/history"
)

// Chances counts the full runs in which a resource could have flapped.
type Chances struct{ Refreshes, Updates int }

// ChancesIn counts those of a span of versions. An update that refreshes is both.
func ChancesIn(h *history.History, from, until int) Chances {
	var c Chances
	for ordinal := from; ordinal < until; ordinal++ {
		if h.Reads(ordinal) {
			c.Refreshes++
		}
		if h.IsFull(ordinal, state.KindUpdate) {
			c.Updates++
		}
	}
	return c
}

// Enough reports whether a flap would have shown. One refresh is enough for a value that each one flips.
func (c Chances) Enough(needsRefresh bool) bool {
	if needsRefresh {
		return c.Refreshes > 0
	}
	return c.Updates >= repeated
}

// NeedsRefresh reports whether the flap shows only where refreshes run.
func NeedsRefresh(h *history.History, v *Verdict) bool {
	if v.Named != nil {
		return v.Named.NeedsRefresh
	}
	if v.Hidden() {
		return !slices.ContainsFunc(v.Flips, func(x Flip) bool { return !h.Versions[x.Ordinal].Refreshing })
	}
	return len(v.Flips.ByRefresh()) > 0
}

// Upgrade is a step of a resource's plugin from one version to another.
type Upgrade struct {
	From, To string
	Ordinal  int
}

// BeganWith returns the upgrade with which a flap began, or nil. The input must have held still under
// the old plugin, flipped at its first chance under the new one, and not been set anew in between.
func BeganWith(h *history.History, v *Verdict) *Upgrade {
	first := v.Flips[0].Ordinal
	spans := h.PluginSpans(v.Identity)
	at := slices.IndexFunc(spans, func(s history.PluginSpan) bool { return first < s.Until })
	if at < 1 || spans[at-1].Version == "" || spans[at].Version == "" || v.Origin != nil || !v.Hidden() && v.Flips.Clocks() > 0 {
		return nil
	}
	old, upgraded, needsRefresh := spans[at-1], spans[at].From, NeedsRefresh(h, v)
	since := old.From
	if set := lastEdit(h, v, first); set != nil {
		since = max(since, set.Ordinal)
	}
	missed := ChancesIn(h, upgraded+1, first)
	atFirstChance := needsRefresh && missed.Refreshes == 0 || !needsRefresh && missed.Updates == 0
	if !atFirstChance || !ChancesIn(h, since+1, upgraded).Enough(needsRefresh) || isNewWish(h, v, upgraded) {
		return nil
	}
	return &Upgrade{old.Version, spans[at].Version, upgraded}
}

// lastEdit returns the event before a flap in which the program last set the flapping property.
func lastEdit(h *history.History, v *Verdict, first int) *index.Event {
	return h.LastSet(v.Identity, diff.Inputs, state.Property(v.Path), first-1)
}

// isNewWish reports whether the first flip is that of the upgrade's own update. Its commit may as
// well have changed how the program computes the value.
func isNewWish(h *history.History, v *Verdict, upgraded int) bool {
	return v.Flips[0].Ordinal == upgraded && !v.Hidden() && v.Flips[0].Cosmetic == 0 && h.IsNewCode(upgraded)
}
