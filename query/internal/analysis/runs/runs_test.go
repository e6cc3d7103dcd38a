package runs

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/analysis"
	"github.com/stackhist/hist/query/internal/describe"
	"github.com/stackhist/hist/query/internal/history"
	. "github.com/stackhist/hist/query/internal/testhistory"
)

var keep, db = Thing("keep", ``), Thing("db", `"size":1`)

func names(urns []state.URN) []string { return lists.Map(urns, state.URN.Name) }

func TestDropped(t *testing.T) {
	without := Up(keep).Counting("same", 1)
	Check(t, []Case{
		Says("no deletion is counted", "[db] warning", Up(keep, db), without),
		Says("a clean run has followed", "[db] info", Up(keep, db), without, without),
		Says("it is back", "[db] info", Up(keep, db), without, Up(keep, db).Failing()),
		Says("one is counted", "", Up(keep, db), without.Counting("delete", 1)),
		Says("a failed run counted some", "", Up(keep, db, Thing("app", ``)), without.Counting("delete", 1).Failing()),
		Says("nothing is counted", "", Up(keep, db), Up(keep)),
		Says("after a gap", "", Up(keep, db), without.Lost(), without),
		Says("a provider", "", Up(keep, Provider("p", ``)), without),
		Says("one that is only read", "", Up(keep, db.With(`"external":true`)), without),
		Says("another entry has its object", "", Up(keep.Made(), db.As("id-keep").Made()), without),
	}, func(h *history.History) []string {
		return lists.Map(FindDropped(h, h.Everything()), func(d *Dropped) string { return fmt.Sprint(names(d.URNs), " ", d.Severity) })
	})
}

func failures(word func(*Failure) string) func(*history.History) []string {
	return func(h *history.History) []string {
		return lists.Map(FindFailures(h, h.Everything(), FindUnfinished(h, h.Everything())), word)
	}
}

func TestWhatEndsASeriesOfFailures(t *testing.T) {
	up, failed := Up(db), Up(db).Failing()
	Check(t, []Case{
		Says("an update", "[1 2] until 3", up, failed, failed, up),
		Says("no refresh", "[1 3] until -1", up, failed, Refresh(db), failed),
		Says("but one of refreshes", "[1] until 2", up, Refresh(db).Failing(), Refresh(db)),
		Says("no targeted update", "[1] until -1", up, failed, up.Flag("target")),
		Says("but one of targeted updates", "[1] until 2", up, failed.Flag("target"), up.Flag("target")),
	}, failures(func(f *Failure) string { return fmt.Sprint(f.Ordinals, " until ", f.Until) }))
}

func TestAdviceOnAFailure(t *testing.T) {
	data, queue := Thing("aws:rds/instance:Instance::db", ``), Thing("queue", ``).As("orders")
	failing := func(name, message string) Run {
		return Up(queue).Failing().Logged(Erred("urn:pulumi:dev::shop::test:index:Thing::"+name, message))
	}
	for want, runs := range map[string][]Run{
		"Instance db held data":                 {Up(data), Up(data.With(`"pendingReplacement":true`)).Failing()},
		"give jobs the option aliases":          {Up(queue), failing("jobs", "an object called orders already exists")},
		"give the run's output to hist explain": {Up(queue), failing("queue", "ExpiredToken: the security token is expired")},
		"The cause is not known":                {Up(queue), failing("queue", "no room")},
	} {
		Read(t, runs, func(h *history.History) {
			text := FailureAnalyzer.On(analysis.NewPass(h, h.Everything()))[0].Describe(&describe.Writer{History: h})
			if !strings.Contains(text.Next[0].Text, want) {
				t.Errorf("want %q in %q", want, text.Next[0].Text)
			}
		})
	}
}

func TestWhatFailed(t *testing.T) {
	twin, grown := Thing("twin", `"size":1`), Thing("db", `"size":2`)
	Check(t, []Case{
		Says("an init error", "true []", Up(db, twin), Up(grown.With(`"initErrors":["no room"]`), twin).Failing()),
		Says("a like resource has the old value", "false [twin]", Up(db, twin), Up(grown, twin).Failing()),
		Says("it never had that value", "false []", Up(db, keep), Up(grown, keep).Failing()),
	}, failures(func(f *Failure) string {
		return fmt.Sprint(f.IsTroubled(f.Changes[0].After.URN), " ", names(f.Unreached))
	}))
}

func TestUnfinished(t *testing.T) {
	old := func(id string) Resource { return db.As(id).With(`"delete":true`) }
	pending := Up(keep)
	pending.Deployment = Props(`"pending_operations":[{"type":"creating","resource":{
		"urn":"urn:pulumi:dev::shop::test:index:Thing::db","type":"test:index:Thing","inputs":{"name":"db-1a2b3c4"}}}]`)
	Check(t, []Case{
		Says("an old copy", "warning ", Up(db), Up(db.As("new"), old("id-db"))),
		Says("one with the live id", "critical ", Up(db), Up(db, old("id-db"))),
		Says("one that has gone", "info ", Up(db), Up(db, old("id-db")), Up(db)),
		Says("a pending creation", "warning db-1a2b3c4", Up(keep), pending),
	}, func(h *history.History) []string {
		return lists.Map(FindUnfinished(h, h.Everything()), func(u *Unfinished) string { return string(u.Severity) + " " + u.Name })
	})
}
