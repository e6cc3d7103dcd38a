package query_test

import (
	"strings"
	"testing"

	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/query/internal/analysis"
	"github.com/stackhist/hist/query/internal/analysis/drift"
	"github.com/stackhist/hist/query/internal/analysis/flap"
	"github.com/stackhist/hist/query/internal/analysis/replace"
	"github.com/stackhist/hist/query/internal/analysis/runs"
	"github.com/stackhist/hist/query/internal/describe"
	"github.com/stackhist/hist/query/internal/history"
	th "github.com/stackhist/hist/query/internal/testhistory"
)

// firstAdvice gives the first step of each open verdict of an analyzer: its remedy, and its text or its command.
func firstAdvice[V analysis.Verdict](a *analysis.Analyzer[V], part func(describe.Advice) string) func(*history.History) []string {
	return func(h *history.History) []string {
		open := lists.Where(a.On(analysis.NewPass(h, h.Everything())), func(v V) bool { return v.Common().Open })
		return lists.Map(open, func(v V) string {
			first := v.Describe(&describe.Writer{History: h}).Next[0]
			return strings.TrimSpace(first.Remedy + " " + part(first))
		})
	}
}

func repairFlags(a describe.Advice) string {
	_, flags, _ := strings.Cut(a.Command, "fixed.json ")
	return flags
}

func TestAdviceOnAFailure(t *testing.T) {
	const thing = "urn:pulumi:dev::shop::test:index:Thing::"
	db, keep := th.Thing("db", `"size":1`), th.Thing("keep", "")
	old := func(id string) th.Resource { return db.As(id).With(`"delete":true`) }
	up := th.Up(keep, db)
	failsOn := func(urn, message string) th.Run { return up.Failing().Logged(th.Erred(urn, message)) }
	th.Check(t, []th.Case{
		th.Says("no known cause", "", up, th.Up(keep, th.Thing("db", `"size":2`)).Failing()),
		th.Says("the first of two old copies", "revive --revive id-db",
			up, th.Up(keep, db.As("b"), old("id-db")).Failing(), th.Up(keep, db.As("c"), old("b"), old("id-db")).Failing()),
		th.Says("it changed meanwhile", "refresh-first", up, failsOn(thing+"db", "api error WAFOptimisticLockException")),
		th.Says("and has been read since", "", up, failsOn(thing+"db", "api error WAFOptimisticLockException"), th.Refresh(keep, db)),
		th.Says("a move", "alias", up, failsOn("urn:pulumi:dev::shop::a:b:Group$test:index:Thing::db", "api error PriorityInUse")),
		th.Says("an object that was let go", "restore-resource --restore db",
			up, th.Up(keep), th.Up(keep).Failing().Logged(th.Erred(thing+"db", "api error EntityAlreadyExists"))),
	}, firstAdvice(runs.FailureAnalyzer, repairFlags))
}

func TestAdviceOnALoss(t *testing.T) {
	db, keep := th.Thing("db", "").Made(), th.Thing("keep", "")
	first, second := th.Thing("db", "").With(`"created":"2024-01-01T00:00:00Z"`), db.As("b").With(`"created":"2024-02-01T00:00:00Z"`)
	th.Check(t, []th.Case{
		th.Says("the only resource of its provider", "restore-state --undo 2", th.Up(db), th.Refresh(th.Provider("p", ""))),
		th.Says("one of several", "create-again", th.Up(db, keep), th.Refresh(keep)),
	}, firstAdvice(drift.Analyzer, repairFlags))
	th.Check(t, []th.Case{
		th.Says("a state edit", "restore-state --undo 2", th.Up(db, keep), th.Up(keep).Counting("same", 1)),
		th.Says("an edit beside a deletion", "restore-resource --restore db --restore more",
			th.Up(db, th.Thing("more", ""), keep), th.Up(keep).Counting("delete", 1)),
	}, firstAdvice(runs.DroppedAnalyzer, repairFlags))
	th.Check(t, []th.Case{
		th.Says("a revival is no replacement", "",
			th.Up(first), th.Up(second, first.With(`"delete":true`)).Counting("replace", 1), th.Up(first).Counting("same", 1)),
		th.Says("the import of an old state", "restore-state --undo 3",
			th.Up(first), th.Up(second).Counting("replace", 1), th.Up(first).Counting("same", 1)),
	}, firstAdvice(replace.CascadeAnalyzer, repairFlags))
}

func TestAFlappingListGetsThePresentItems(t *testing.T) {
	list := func(members string) th.Resource { return th.Thing("db", `"set":[`+members+`]`).Written() }
	const a, b, hotfix, later = `{"name":"a","v":1}`, `{"name":"b","v":1}`, `{"name":"b","v":9}`, `{"name":"b","v":5}`
	asked, read := th.Up(list(b+","+a)), th.Refresh(list(a+","+b))
	flapping := th.Times(2, asked, read)
	after := func(more ...th.Run) []th.Run { return append(flapping[:4:4], more...) }
	th.Check(t, []th.Case{
		th.Says("as they were read", "write-as-cloud set = ["+a+","+b+"]", after(asked)...),
		th.Says("not a hotfix", "write-as-cloud set = ["+a+","+later+"]", after(asked, th.Refresh(list(a+","+hotfix)), th.Up(list(later+","+a)))...),
		th.Says("no order for a new item", "write-as-cloud the program has changed it since the last refresh, so refresh first, and hist then shows the value.",
			after(th.Up(list(b+","+a+`,{"name":"c","v":2}`)))...),
	}, firstAdvice(flap.Analyzer, func(a describe.Advice) string { return a.Text[strings.Index(a.Text, ": ")+2:] }))
}
