package runs

import (
	"fmt"
	"testing"

	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/history"
	. "github.com/stackhist/hist/query/internal/testhistory"
)

func TestErrorsInEvents(t *testing.T) {
	const dbURN, stackURN = "urn:pulumi:dev::shop::test:index:Thing::db", "urn:pulumi:dev::shop::pulumi:pulumi:Stack::shop-dev"
	failing := func(urn, message string) Run { return Up(db).Failing().Logged(Erred(urn, message)) }
	Check(t, []Case{
		Says("a resource's", `["db: denied, "]`, Up(db), failing(dbURN, "denied"), failing(dbURN, "denied")),
		Says("another in a later run", `["db: denied, timeout"]`, Up(db), failing(dbURN, "denied"), failing(dbURN, "timeout")),
		Says("the program's", `[": undefined, "]`, Up(db), failing(stackURN, "undefined")),
	}, failures(func(f *Failure) string {
		return fmt.Sprintf("%q", lists.Map(f.Troubles, func(t Trouble) string { return t.URN.Name() + ": " + t.Message + ", " + t.Later }))
	}))
}

func TestWhatARefreshPhaseFoundGoneWasNotDropped(t *testing.T) {
	Read(t, []Run{Up(keep, db), Up(keep).Counting("same", 1).Logged(Missed(db))}, func(h *history.History) {
		if found := FindDropped(h, h.Everything()); len(found) > 0 {
			t.Errorf("dropped: %v", found[0].URNs)
		}
	})
}

func TestAFailedResourceWaitsForAStepOfItsOwn(t *testing.T) {
	const prefix = "urn:pulumi:dev::shop::"
	failedOn := func(name string) Run { return Up(keep, db).Failing().Logged(Erred(prefix+name, "denied")) }
	up, failed, uncreated := Up(keep, db), failedOn("test:index:Thing::db"), failedOn("test:index:Thing::new")
	other, grown := Up(keep, db).Logged(Wants("keep", "size")), Up(keep, Thing("db", `"size":2`))
	skipping := Up(keep, db).Logged(func(e *state.Events) { e.SkippedCreate = true })
	Check(t, []Case{
		Says("a run that is known to be full", "2 []", up, failed, other.Env("pulumi.version", "v3.277.0")),
		Says("a run that may have been targeted", "-1 [db]", up, failed, other),
		Says("then its step in the log", "3 []", up, failed, other, up.Logged(Differs("db", "size"))),
		Says("then its step in the state", "3 []", up, failed, other, grown),
		Says("then a refresh that changes it", "-1 [db]", up, failed, other, Refresh(keep, Thing("db", `"size":2`))),
		Says("then its deletion", "3 []", up, failed, other, Up(keep)),
		Says("two runs with different targets", "-1 [db]", up, failed.Flag("target"), other.Flag("target")),
		Says("a later failure is another", "-1 []; -1 [db]", up, failed, other, up.Failing()),
		Says("the program's error", "2 []", up, failedOn("pulumi:pulumi:Stack::shop-dev"), other),
		Says("a provider's error", "2 []", up, failedOn("pulumi:providers:test::default"), other),
		Says("a creation that the program gave up", "2 []", up, uncreated, other),
		Says("a creation that was skipped", "-1 []", up, uncreated, skipping),
		Says("a creation, and no log", "-1 [new]", up, uncreated, up),
	}, failures(func(f *Failure) string { return fmt.Sprint(f.Until, " ", names(f.Unretried)) }))
}
