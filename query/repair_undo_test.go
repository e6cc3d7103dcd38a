package query_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	tb "github.com/stackhist/hist/internal/testing/testbackend"
	"github.com/stackhist/hist/query"
)

// recovery words a repair in one line: the cloud ids in its state, with ! for an old copy, and then what it leaves out.
func recovery(repair *query.Repair) string {
	var parts []string
	for _, entry := range strings.Split(string(repair.State), "\n            },") {
		if id := regexp.MustCompile(`"id": "(?:id-)?(.*)"`).FindStringSubmatch(entry); id != nil {
			parts = append(parts, id[1]+map[bool]string{true: "!"}[strings.Contains(entry, `"delete": true`)])
		}
	}
	for _, choice := range repair.Choices {
		parts = append(parts, "["+choice.Summary+"]")
	}
	return strings.Join(parts, " ")
}

func TestRecoveryRules(t *testing.T) {
	type (
		res     = tb.Resource
		request = query.RepairRequest
	)
	made := func(name, id string, day int) res {
		return res{Name: name, ID: id, Created: fmt.Sprintf("2024-01-%02dT00:00:00Z", day)}
	}
	a, b, c, d := made("a", "", 1), made("b", "", 2), made("c", "", 3), made("d", "", 4)
	a2, a3 := made("a", "a2", 5), made("a", "a3", 6)
	edited := func(r res, edit func(*res)) res { edit(&r); return r }
	old := func(r res) res { return edited(r, func(r *res) { r.Delete = true }) }
	option := func(r res, key string, value any) res {
		return edited(r, func(r *res) { r.Fields = tb.Props{key: value} })
	}
	from := func(r res, source string) res {
		return edited(r, func(r *res) {
			r.Dependencies, r.PropertyDependencies = []string{source}, map[string][]string{"in": {source}}
		})
	}
	counting := func(op string, n int) tb.Update { return tb.Update{Counts: map[string]int{op: n}} }
	refresh := func(gone int) tb.Update { return tb.Update{Kind: "refresh", Counts: map[string]int{"delete": gone}} }
	salted := func(u tb.Update, salt string) tb.Update {
		u.Deployment = tb.Props{"secrets_providers": tb.Props{"type": "passphrase", "state": tb.Props{"salt": salt}}}
		return u
	}
	secret := edited(a, func(r *res) { r.Inputs = tb.Props{"password": tb.Secret("v1:AAAA:AAAA")} })
	undo := func(versions ...string) request { return request{Undo: versions} }
	restore := func(patterns ...string) request { return request{Restore: patterns} }
	revive := func(id string) request { return request{Revive: []string{id}} }
	halfReplaced := func(s *tb.Stack) { s.Up(a); s.Up(a2, old(a)); s.Up(a3, old(a2), old(a)) }

	for name, c := range map[string]struct {
		history func(*tb.Stack)
		request request
		want    string
	}{
		"a blind refresh, and later work": {func(s *tb.Stack) { s.Up(a, b); s.Run(refresh(2)); s.Up(c) }, undo("2"), "c a b"},
		"a refresh that missed most":      {func(s *tb.Stack) { s.Up(a, b, c, d); s.Run(refresh(3), d) }, undo("2"), "d a b c"},
		"a refresh that saw the others": {
			func(s *tb.Stack) { s.Up(a, b); s.Run(refresh(1), b) }, undo("2"), "[Thing a, which a refresh found gone]",
		},
		"a state edit":              {func(s *tb.Stack) { s.Up(a, b); s.Edit(b) }, undo("1+1"), "b a"},
		"an edit before an update":  {func(s *tb.Stack) { s.Up(a, b); s.Run(counting("same", 1), b) }, undo("2"), "b a"},
		"an edit before a refresh":  {func(s *tb.Stack) { s.Up(a, b); s.Run(refresh(0), b) }, undo("2"), "b a"},
		"a version that lost none":  {func(s *tb.Stack) { s.Up(a, b); s.Run(refresh(2)); s.Up(c) }, undo("3"), "error: dropped nothing"},
		"a version that is not":     {func(s *tb.Stack) { s.Up(a) }, undo("7"), "error: has no version 7"},
		"a loss that is undone":     {func(s *tb.Stack) { s.Up(a, b); s.Run(refresh(2)); s.Edit(a, b) }, undo("2"), ""},
		"an edit beside a deletion": {func(s *tb.Stack) { s.Up(a, b, c); s.Run(counting("delete", 1), c) }, undo("2"), "[2 resources, which may have been deleted]"},
		"a retained deletion": {
			func(s *tb.Stack) { s.Up(option(a, "retainOnDelete", true), b, c); s.Run(counting("delete", 2), c) },
			undo("2"), "c a [Thing b, which the stack really deleted]",
		},
		"a loss in a gap": {func(s *tb.Stack) {
			s.Up(a, b)
			entry := s.Run(counting("delete", 1), b)
			s.Run(counting("same", 1), b)
			check(t, os.Remove(entry.Checkpoint))
			check(t, os.Remove(entry.Backup))
		}, undo("3"), "[Thing a, which may have been deleted]"},
		"made again": {func(s *tb.Stack) { s.Up(a, b); s.Run(refresh(2)); s.Up(a2) }, undo("2"), "a2 b [Thing a, which a later run made again]"},
		"made again, and deleted": {
			func(s *tb.Stack) { s.Up(a, b); s.Run(refresh(2)); s.Up(a2, c); s.Run(counting("delete", 1), c) }, undo("2"), "c a b",
		},
		"named beside the undo": {
			func(s *tb.Stack) { s.Up(a, b); s.Run(refresh(1), b); s.Up(a2, b); s.Run(counting("delete", 1), b) },
			request{Undo: []string{"2"}, Restore: []string{"a"}},
			"b a",
		},
		"adopted under a later spelling of its type": {
			func(s *tb.Stack) {
				s.Up(res{Name: "a", Type: "aws:s3/bucketV2:BucketV2"}, b)
				s.Run(refresh(2))
				s.Up(res{Name: "x", ID: "id-a", Type: "aws:s3/bucket:Bucket"})
			},
			undo("2"), "a b [BucketV2 a, since the state has it under another entry]",
		},
		"adopted under another name": {
			func(s *tb.Stack) { s.Up(a, b); s.Run(refresh(2)); s.Up(made("x", "id-a", 9)) },
			undo("2"), "a b [Thing a, since the state has it under another entry]",
		},
		"adopted, and then deleted": {
			func(s *tb.Stack) {
				s.Up(a, b)
				s.Run(refresh(2))
				s.Up(made("x", "id-a", 9), c)
				s.Run(counting("delete", 1), c)
			},
			undo("2"), "c b [Thing x, which the stack really deleted]",
		},
		"deleted with its owner": {func(s *tb.Stack) {
			s.Up(a, option(b, "deletedWith", "urn:pulumi:dev::shop::test:index:Thing::a"), c)
			s.Run(counting("same", 1), a, c)
			s.Run(counting("delete", 1), c)
		}, undo("2"), "[Thing b, which the stack really deleted]"},
		"deleted for a replacement": {
			func(s *tb.Stack) { s.Up(option(a, "pendingReplacement", true), b); s.Edit(b) }, undo("1+1"), "[Thing a, which the stack really deleted]",
		},
		"one id in two regions": {func(s *tb.Stack) {
			in := func(name, arn string) res { return res{Name: name, ID: "logs", Outputs: tb.Props{"arn": arn}} }
			s.Up(in("east", "arn:east"), in("west", "arn:west"))
			s.Edit(in("east", "arn:east"))
		}, undo("1+1"), "logs logs"},
		"an old copy":                  {func(s *tb.Stack) { s.Up(a); s.Up(a2, old(a)); s.Run(refresh(2)) }, undo("3"), "a2 a!"},
		"an old copy of the same name": {func(s *tb.Stack) { s.Up(a); s.Up(made("a", "", 5), old(a)); s.Run(refresh(2)) }, undo("3"), "a [Thing a, since the state has it under another entry]"},
		"the import of an old state":   {func(s *tb.Stack) { s.Up(a); s.Run(counting("replace", 1), a2, b); s.Edit(a) }, undo("2+1"), "a2 b"},
		"the same, over an old copy":   {func(s *tb.Stack) { s.Up(a); s.Up(a2, old(a)); s.Edit(a) }, undo("2+1"), "a2 a!"},
		"a dependency that left later": {
			func(s *tb.Stack) { s.Up(a, from(b, "a"), c); s.Run(counting("same", 1), a, c); s.Edit(c) }, undo("2"), "c a b",
		},
		"a parent that was deleted since": {func(s *tb.Stack) {
			s.Up(a, edited(b, func(r *res) { r.Parent = "a" }), c)
			s.Run(counting("same", 1), a, c)
			s.Run(counting("delete", 1), c)
		}, undo("2"), "c b"},
		"an older key": {
			func(s *tb.Stack) {
				s.Run(salted(tb.Update{}, "x"), secret, b)
				s.Run(salted(refresh(2), "x"))
				s.Run(salted(tb.Update{}, "y"), c)
			},
			undo("2"), "c b [Thing a, whose secrets cannot be copied]",
		},

		"a pattern":                 {func(s *tb.Stack) { s.Up(made("db1", "", 1), made("db2", "", 2), a, c); s.Edit(c) }, restore("db*"), "c db1 db2"},
		"a pattern of types":        {func(s *tb.Stack) { s.Up(a, b); s.Edit() }, restore("Thing::*"), "a b"},
		"a pattern that fits none":  {func(s *tb.Stack) { s.Up(a, b); s.Edit() }, restore("z*"), "error: fits no resource"},
		"a name with a star":        {func(s *tb.Stack) { s.Up(made("*.a", "w", 1), made("x.a", "", 2), c); s.Edit(c) }, restore("*.a"), "c w"},
		"a pattern skips deletions": {func(s *tb.Stack) { s.Up(a, b); s.Run(counting("delete", 1), b); s.Edit() }, restore("*"), "b"},
		"a pattern skips what was given up": {
			func(s *tb.Stack) { s.Up(a, b); s.Run(counting("same", 1), b); s.Edit() }, restore("*"), "b [Thing a, which later updates did not declare]",
		},
		"an empty state with a new key": {
			func(s *tb.Stack) {
				s.Run(salted(tb.Update{}, "x"), secret)
				s.Run(salted(tb.Update{Kind: "import"}, "y"))
			}, restore("*"), "a",
		},

		"the first of two old copies": {halfReplaced, revive("id-a"), "a a2!"},
		"the live one":                {halfReplaced, revive("a3"), "error: is the id of the live"},
		"an id that is not":           {halfReplaced, revive("a4"), "error: no copy of a resource has"},
		"the same object":             {func(s *tb.Stack) { s.Up(made("a", "", 5), old(a)) }, revive("id-a"), "error: is the same object"},
		"a copy that was deleted":     {func(s *tb.Stack) { s.Up(a); s.Run(counting("replace", 1), a2) }, revive("id-a"), "error: deleted in the cloud by update 2"},
		"a copy that was retained":    {func(s *tb.Stack) { s.Up(option(a, "retainOnDelete", true)); s.Run(counting("replace", 1), a2) }, revive("id-a"), "a"},
		"a copy with its source, and no other": {func(s *tb.Stack) {
			s.Up(a, from(b, "a"), c)
			s.Up(a2, from(made("b", "b2", 7), "a"), made("c", "c2", 8), old(a), old(from(b, "a")), old(c))
		}, revive("id-b"), "a b c2 c!"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			stack := tb.New(t, t.TempDir())
			c.history(stack)
			repair, err := repairLive(t, stack, c.request)
			if text, fails := strings.CutPrefix(c.want, "error: "); fails || err != nil {
				if !fails || !strings.Contains(fmt.Sprint(err), text) {
					t.Fatalf("error = %v, want %s", err, c.want)
				}
			} else if got := recovery(repair); got != c.want {
				t.Errorf("got %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestUndoTellsOfWhatNoVersionHeld(t *testing.T) {
	s := tb.New(t, t.TempDir())
	s.Up(tb.Resource{Name: "a"}, tb.Resource{Name: "b"})
	s.Run(tb.Update{Kind: "refresh", Counts: map[string]int{"delete": 3}})
	repair, err := repairLive(t, s, query.RepairRequest{Undo: []string{"2"}})
	check(t, err)
	if !strings.Contains(fmt.Sprint(repair.Warnings), "also dropped 1 resource") {
		t.Errorf("the warnings are %q", repair.Warnings)
	}
}

func TestUndoGivesSurvivorsBackTheirReferences(t *testing.T) {
	s := tb.New(t, t.TempDir())
	s.Up(tb.Provider("p", nil), tb.Resource{Name: "role", Provider: "p"}, tb.Resource{Name: "app", Dependencies: []string{"role"}})
	s.Run(tb.Update{Kind: "refresh"}, tb.Provider("p", nil), tb.Resource{Name: "app"})
	repair, err := repairLive(t, s, query.RepairRequest{Undo: []string{"2"}})
	check(t, err)
	if got := outline(t, repair); got != "p role@id-p app+role (unverified)" {
		t.Errorf("got %s", got)
	}
}
