package runs

import (
	"fmt"
	"testing"

	"github.com/stackhist/hist/internal/lists"
	. "github.com/stackhist/hist/query/internal/testhistory"
	"github.com/stackhist/hist/query/internal/timeline"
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
	Read(t, []Run{Up(keep, db), Up(keep).Counting("same", 1).Logged(Missed(db))}, func(h *timeline.History) {
		if found := FindDropped(h, h.Everything()); len(found) > 0 {
			t.Errorf("dropped: %v", found[0].URNs)
		}
	})
}
