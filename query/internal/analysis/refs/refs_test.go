package refs

import (
	"fmt"
	"testing"

	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/history"
	. "github.com/stackhist/hist/query/internal/testhistory"
)

// each words the broken references of a history, without their echoes.
func each(word func(*Verdict) string) func(*history.History) []string {
	return func(h *history.History) []string {
		return lists.Map(lists.Where(Find(h, h.Everything()), func(v *Verdict) bool { return v.EchoOf == "" }), word)
	}
}

var (
	key = Thing("key", ``)
	db  = Thing("db", `"kms":"id-key"`).From("kms", "key")
)

func TestHowATargetCameToBeMissing(t *testing.T) {
	says := func(fate Fate, sign history.EditSign) string { return fmt.Sprint(fate, " ", sign) }
	under := Thing("db", ``).Under("p")
	Check(t, []Case{
		Says("deleted", says(Removed, history.NoSign), Up(key, db), Up(db).Counting("delete", 1)),
		Says("with no deletion counted", says(Removed, history.NoDeletionCounted), Up(key, db), Up(db).Counting("same", 1)),
		Says("with the check off", says(Removed, history.IntegrityCheckOff), Up(key, db), Up(db).Flag("disable-integrity-checking")),
		Says("a provider, in a refresh", says(Removed, history.RefreshKeepsProviders), Up(Provider("p", ``), under), Refresh(under)),
		Says("renamed", says(RenamedAlone, history.NoSign), Up(key.Made(), db), Up(Thing("kek", ``).As("id-key").With(`"created":"2025-01-01T00:59:59Z"`), db)),
		Says("never there", says(NeverThere, history.NoSign), Up(key, db), Up(key, db.From("kms", "urn:pulumi:dev::shop::test:index:Thing::typo"))),
		Says("sound", "", Up(key, db), Up(key)),
	}, each(func(v *Verdict) string { return says(v.Fault.Loss.Fate, v.Fault.Loss.Sign) }))
}

func TestWhoSavedAFault(t *testing.T) {
	saved := func(command string) Run {
		run := Up(db, key)
		run.Deployment = Props(`"metadata":{"integrity_error":{"command":"` + command + `","error":"out of order"}}`)
		return run
	}
	Check(t, []Case{
		Says("the engine names the command", "pulumi up", Up(key, db), saved("pulumi up")),
		Says("which could start from a broken state", "", Up(key, db), saved("pulumi up --disable-integrity-checking")),
	}, each(func(v *Verdict) string { return v.Fault.SavedBy }))
}

func TestWhatEndsAFault(t *testing.T) {
	Check(t, []Case{
		Says("nothing yet", "-1 false [kms]", Up(key, db), Up(db)),
		Says("the target is back", "2 true [kms]", Up(key, db), Up(db), Up(key, db)),
		Says("the reference is gone", "2 false [kms]", Up(key, db), Up(db), Up(Thing("db", ``))),
	}, each(func(v *Verdict) string {
		return fmt.Sprint(v.Until, " ", v.Fault.TargetIsBack, " ", v.Echoes[0].Fault.Properties)
	}))
}

func TestCopiesOfADuplicate(t *testing.T) {
	Check(t, []Case{
		Says("a stray", "[{id-key 0  -1} {stray -1  -1}]", Up(key), Up(key, key.As("stray"))),
		Says("one that had been replaced", "[{new 1  -1} {id-key 0  1}]", Up(key), Up(key.As("new")), Up(key.As("new"), key)),
	}, each(func(v *Verdict) string { return fmt.Sprint(v.Fault.Copies) }))
}

func TestSuccessors(t *testing.T) {
	p, q, r := Provider("p", `"region":"a"`), Provider("q", `"region":"a"`), Provider("r", `"region":"b"`)
	under := Thing("db", ``).Under("urn:pulumi:dev::shop::pulumi:providers:test::p::id-p")
	Check(t, []Case{
		Says("a namesake", "[p true 0]", Up(p, q, under), Up(p.As("new"), q, under)),
		Says("a newcomer elsewhere", "[r true 1]", Up(p, under), Up(r, under)),
		Says("one that served beside it", "[q false 0]", Up(p, q, under), Up(q, under)),
	}, each(func(v *Verdict) string {
		return fmt.Sprint(lists.Map(v.Fault.Loss.Successors, func(s Successor) string {
			return fmt.Sprint(s.Identity.URN().Name(), " ", s.TookOver, " ", len(s.Differences))
		}))
	}))
}

func TestOutputsThatAStackReferenceLost(t *testing.T) {
	with := func(outputs, inputs string) Run {
		reference := Thing(state.StackReferenceType+"::ref", `"name":"base"`).With(`"external":true`).Out(`"outputs":{` + outputs + `}`)
		return Up(reference, Thing("db", inputs).From("vpc", "ref"))
	}
	const vpc, other = `"vpc":"vpc-one"`, `"net":"vpc-two"`
	Check(t, []Case{
		Says("an input loses its value", "vpc [] true", with(vpc, vpc), with(``, ``)),
		Says("it was renamed", "vpc [net] true", with(vpc, vpc), with(`"net":"vpc-one"`, ``)),
		Says("no update has reached the input", "vpc [] true", with(vpc, vpc), with(``, vpc).Failing()),
		Says("it is set again", "vpc [] false", with(vpc, vpc), with(``, ``), with(vpc, vpc)),
		Says("nothing read it", "", with(vpc+","+other, vpc), with(vpc, vpc)),
		Says("the input moved on to another", "", with(vpc, vpc), with(other, `"vpc":"vpc-two"`)),
		Says("the input keeps its value", "", with(vpc, vpc), with(``, vpc)),
	}, each(func(v *Verdict) string { return fmt.Sprint(v.Upstream.Output, " ", v.Upstream.RenamedTo, " ", v.Open) }))
}
