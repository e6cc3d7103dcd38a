package drift

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/analysis/flap"
	"github.com/stackhist/hist/query/internal/history"
	. "github.com/stackhist/hist/query/internal/testhistory"
)

var small, large, huge = db(`"size":1`), db(`"size":2`), db(`"size":3`)

// ledgerLines words each drift as its path, its values, when it was seen, and its resolution.
func ledgerLines(h *history.History) []string {
	s := h.Everything()
	s.All = false
	l := Find(flap.NewFinder(h), s)
	lines := lists.Map(l.Drift, func(v *Verdict) string {
		line := "gone"
		if v.Edit != nil {
			line = fmt.Sprintf("%s %v>%v", v.Path, v.Edit.Old, v.Edit.New)
		}
		if line += " at " + h.Label(v.Ordinal); v.Previewed != nil {
			line += fmt.Sprintf(" in %d previews", v.Previewed.Count)
		}
		if line += " " + string(v.Resolution.Outcome()); v.Resolution.Ordinal != index.Never {
			line += " " + h.Label(v.Resolution.Ordinal)
		}
		if v.Unmanaged() {
			line += " unmanaged"
		}
		return line
	})
	if len(l.Hiding) > 0 {
		lines = append(lines, fmt.Sprint("hiding ", h.Labels(l.Hiding)))
	}
	return lines
}

func TestDriftInARecordedUpdate(t *testing.T) {
	putBack, withAdmin := Up(small.Written()), small.Out(admin)
	reverting := func(found Resource) Run { return putBack.Logged(Saw(small, found), Wants("db", "size")) }
	token := func(value string) Resource { return db(`"token":` + value) }
	Check(t, []Case{
		Says("put back", "size 1>2 at 2 reverted 2", Up(small), reverting(large)),
		Says("a setting that comes after every write", "",
			Up(small), Refresh(db(`"size":1,"tier":"a"`)), putBack, putBack.Logged(Saw(small, db(`"size":1,"tier":"a"`)))),
		Says("taken in", "size 1>2 at 2 adopted 2", Up(small), Up(large).Logged(Saw(small, large))),
		Says("set to a third value", "size 1>2 at 2 reverted 2", Up(small), Up(huge).Logged(Saw(small, large))),
		Says("the run failed", "size 1>2 at 2 open", Up(small), Up(large).Failing().Logged(Saw(small, large))),
		Says("left in place", "policies []>[arn:aws:iam::aws:policy/AdministratorAccess] at 2 open unmanaged",
			Up(small.Out(`"policies":[]`)), Up(withAdmin).Logged(Saw(small.Out(`"policies":[]`), withAdmin))),
		Says("a status", "", Up(small.Out(`"status":"a"`)), Up(small.Out(`"status":"b"`)).Logged(Saw(small.Out(`"status":"a"`), small.Out(`"status":"b"`)))),
		Says("another case, with no evidence that it means nothing", "size S>s at 2 reverted 2", Up(db(`"size":"S"`)), Up(db(`"size":"S"`)).Logged(Saw(db(`"size":"S"`), db(`"size":"s"`)))),
		Says("made again", "gone at 2 reverted 2", Up(small), Up(small.As("other")).Logged(Missed(small))),
		Says("left gone", "gone at 2 adopted 2", Up(small), Up().Logged(Missed(small))),
		Says("a masked credential", "token a>{hidden } at 2 reverted 2",
			Up(token(`"a"`)), Up(token(`"a"`).Written()).Logged(Saw(token(Secret("x")), token(Secret("y")), "token"))),
		Says("a secret", "", Up(token(Secret("x"))), Up(token(Secret("y"))).Logged(Saw(token(Secret("x")), token(Secret("y"))))),
		Says("the state before is missing", "size 1>2 at 2 reverted 2", Up(small).Lost(), reverting(large)),
		Says("edited anew each time", "size 1>2 at 4 reverted 4; size 1>3 at 3 reverted 3; size 1>2 at 2 reverted 2",
			Up(small), reverting(large), reverting(huge), reverting(large)),
		Says("the same value each time is a flap", "", Up(small), reverting(large), reverting(large), reverting(large)),

		Says("no events", "hiding [2]", Up(small), Up(small).Flag("refresh")),
		Says("a clean refresh phase", "", Up(small), Up(small).Flag("refresh").Logged(Refreshed)),
		Says("--refresh=false", "", Up(small), Up(small).Flag("refresh").Logged()),
		Says("a log that is cut short", "hiding [2]", Up(small), Up(small).Flag("refresh").Logged(Refreshed).CutShort()),
		Says("a plain update reads back what was added", "policies []>[arn:aws:iam::aws:policy/AdministratorAccess] at 2 open unmanaged",
			Up(small.Out(`"policies":[]`)), Up(large.Out(admin).Written()).Logged(Wants("db", "size"))),
	}, ledgerLines)
}

func TestDriftInPreviews(t *testing.T) {
	first, seen, clean := Up(small), Preview(Saw(small, large)), Preview(Refreshed)
	gauge := func(value int) Run {
		return Preview(Saw(small.Out(`"load":0`), small.Out(fmt.Sprint(`"load":`, value))))
	}
	filled := Preview(Saw(small, small.Out(`"mode":"x"`)))
	ignoring := small.With(`"ignoreChanges":["size"]`)
	Check(t, []Case{
		Says("once for all that show it", "size 1>2 at 1 in 3 previews open", first, seen, seen, seen),
		Says("with its latest value", "size 1>3 at 1 in 2 previews open", first, seen, Preview(Saw(small, huge))),
		Says("put back by hand", "size 1>2 at 1 in 1 previews reverted 1", first, seen, clean),
		Says("and edited again", "size 1>2 at 1 in 1 previews open; size 1>2 at 1 in 1 previews reverted 1", first, seen, clean, seen),
		Says("a preview without a refresh", "size 1>2 at 1 in 1 previews open", first, seen, Preview()),
		Says("a targeted one", "size 1>2 at 1 in 1 previews open", first, seen, clean.Flag("target")),
		Says("one that failed", "size 1>2 at 1 in 1 previews open", first, seen, Preview(Refreshed, Erred("", "no credentials"))),
		Says("a plain update does not see it", "size 1>2 at 1 in 2 previews open", first, seen, Up(small), seen),
		Says("--refresh may have been false", "size 1>2 at 1 in 1 previews open; hiding [2]", first, seen, Up(small).Flag("refresh")),
		Says("up --refresh wrote it", "size 1>2 at 1 in 1 previews reverted 2; hiding [2]", first, seen, Up(small.Written()).Flag("refresh")),
		Says("a recorded one did", "size 1>2 at 1 in 1 previews reverted 2", first, seen, Up(small.Written()).Logged(Saw(small, large))),
		Says("a refresh finds it too", "size 1>2 at 1 in 1 previews open", first, seen, Refresh(large), clean),
		Says("and an update reverts it", "size 1>2 at 1 in 1 previews reverted 3", first, seen, Refresh(large), Up(small)),
		Says("a refresh does not find it", "size 1>2 at 1 in 1 previews reverted 2", first, seen, Refresh(small)),
		Says("the program takes it in", "size 1>2 at 1 in 1 previews adopted 2", first, seen, Up(large)),
		Says("under ignoreChanges", "size 1>2 at 1 in 1 previews adopted 1", Up(ignoring), seen),
		Says("gone", "gone at 1 in 1 previews open", first, Preview(Missed(small)), Up(small)),
		Says("gone, and made again", "gone at 1 in 1 previews reverted 3", first, Preview(Missed(small)), Refresh(), Up(small.As("other"))),
		Says("a default that the first read shows", "", first, filled, filled, filled),
		Says("a gauge", "", Up(small.Out(`"load":0`)), gauge(1), gauge(2), gauge(3)),
	}, ledgerLines)
}

func TestRefreshPhasesAreCounted(t *testing.T) {
	runs := []Run{Up(small), Up(small).Logged(Refreshed), Up(small).Logged(), Preview(Refreshed), Preview(), Refresh(small)}
	Read(t, runs, func(h *history.History) {
		if l := Find(flap.NewFinder(h), h.Everything()); l.Refreshes != 3 {
			t.Errorf("%d refreshes, want 3", l.Refreshes)
		}
	})
}

func TestEventsOfTheFirstReleaseHaveOnlyPaths(t *testing.T) {
	pathOnly := func(e *state.Events) {
		e.Refreshed = []state.RefreshEvent{{URN: "urn:pulumi:dev::shop::test:index:Thing::db", Paths: []string{"size"}}}
	}
	Read(t, []Run{Up(small), Up(small).Flag("refresh").Logged(pathOnly).CutShort()}, func(h *history.History) {
		l := Find(flap.NewFinder(h), h.Everything())
		got := lists.Map(l.Drift, func(v *Verdict) string { return v.Path + " " + string(v.Resolution.Outcome()) })
		if !slices.Equal(got, []string{"size reverted"}) || len(l.Hiding) > 0 {
			t.Errorf("drift %q, hiding %v", got, l.Hiding)
		}
	})
}
