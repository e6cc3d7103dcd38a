package query_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/ingest"
	tb "github.com/stackhist/hist/internal/testing/testbackend"
	"github.com/stackhist/hist/query"
)

// repairLive ingests a stack and repairs its live state.
func repairLive(t tb.T, stack *tb.Stack, request query.RepairRequest) (repair *query.Repair, err error) {
	t.Helper()
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx, dir := context.Background(), index.Dir{Path: filepath.Join(stack.Dir, "index")}
	backend, err := ingest.Open(ctx, stack.URL())
	must(err)
	defer backend.Close()
	result, err := backend.Ingest(ctx, dir, ingest.StackName{Project: stack.Project, Stack: stack.Name}, ingest.Options{})
	must(err)
	live, err := os.ReadFile(stack.LivePath())
	must(err)
	request.Live = &query.StateFile{Name: "live", JSON: live}
	err = query.Read(ctx, dir, result.Stack, query.Options{}, func(h *query.History) (err error) {
		repair, err = h.Repair(request)
		return err
	})
	return repair, err
}

// outline words a repair in one line: each entry as name<parent@provider id+dependency, with ! if
// it is marked delete. Without a state, it gives the choices.
func outline(t *testing.T, repair *query.Repair) string {
	t.Helper()
	var parts []string
	if repair.State == nil {
		for _, choice := range repair.Choices {
			parts = append(parts, "choose "+choice.Kind)
		}
		return strings.Join(parts, " ")
	}
	var file struct {
		Deployment struct {
			Resources []struct {
				URN, Parent, Provider query.URN
				Dependencies          []query.URN
				Delete                bool
			}
		}
	}
	if err := json.Unmarshal(repair.State, &file); err != nil {
		t.Fatal(err)
	}
	for _, r := range file.Deployment.Resources[1:] {
		text := r.URN.Name()
		if r.Parent != file.Deployment.Resources[0].URN {
			text += "<" + r.Parent.Name()
		}
		if r.Provider != "" {
			text += "@" + string(r.Provider[strings.LastIndexByte(string(r.Provider), ':')+1:])
		}
		for _, on := range r.Dependencies {
			text += "+" + on.Name()
		}
		if r.Delete {
			text += "!"
		}
		parts = append(parts, text)
	}
	if slices.ContainsFunc(repair.Edits, func(e *query.Edit) bool { return e.Unverified }) {
		parts = append(parts, "(unverified)")
	}
	return strings.Join(parts, " ")
}

func TestRepairRules(t *testing.T) {
	type (
		res     = tb.Resource
		request = query.RepairRequest
	)
	provider := func(name, id string, config tb.Props) res {
		p := tb.Provider(name, config)
		p.ID = id
		return p
	}
	ref := func(name, id string) string {
		return "urn:pulumi:dev::shop::pulumi:providers:test::" + name + "::" + id
	}
	east, west := tb.Props{"region": "east"}, tb.Props{"region": "west"}
	token := func(ciphertext string) tb.Props { return tb.Props{"token": tb.Secret("v1:AAAA:" + ciphertext)} }
	salted := func(salt string) tb.Update {
		return tb.Update{Deployment: tb.Props{"secrets_providers": tb.Props{"type": "passphrase", "state": tb.Props{"salt": salt}}}}
	}
	db := res{Name: "db", Provider: ref("p", "1"), Created: "2025-01-01T00:00:00Z"}
	// swapped is a history in which others take the place of db's provider.
	swapped := func(config tb.Props, others ...res) func(*tb.Stack) {
		return func(s *tb.Stack) {
			s.Up(provider("p", "1", config), db)
			s.Edit(append(others, db)...)
		}
	}
	rekeyed := func(s *tb.Stack) {
		s.Run(salted("a"), provider("p", "1", token("AAAA")), db)
		s.Run(salted("b"), provider("p", "2", token("BBBB")), db)
	}
	outer, inner := res{Name: "outer", Component: true}, res{Name: "inner", Component: true, Parent: "outer"}
	leaf := res{Name: "leaf", Parent: "inner"}
	cloudParent := func(s *tb.Stack) {
		s.Up(outer, res{Name: "inner", Parent: "outer"}, leaf)
		s.Edit(outer, leaf)
	}
	app := res{Name: "app", Dependencies: []string{"role"}}
	lostRole := func(s *tb.Stack) {
		s.Up(res{Name: "role"}, app)
		s.Edit(app)
	}
	on := func(name string, dependencies ...string) res { return res{Name: name, Dependencies: dependencies} }
	edited := func(resources ...res) func(*tb.Stack) { return func(s *tb.Stack) { s.Edit(resources...) } }
	twoSuccessors := swapped(east, provider("a", "2", east), provider("b", "3", east))

	for name, c := range map[string]struct {
		history func(*tb.Stack)
		request request
		want    string
	}{
		"the provider of the last valid version beats a lookalike": {history: func(s *tb.Stack) {
			s.Up(provider("q", "2", east), provider("p", "1", east), db)
			s.Edit(provider("q", "2", east), provider("p", "1", east), res{Name: "db", Provider: ref("q", "typo"), Created: db.Created})
		}, want: "q p db@1"},
		"each referrer gets its own provider back": {history: func(s *tb.Stack) {
			p, q := provider("p", "1", east), provider("q", "2", west)
			s.Up(p, q, res{Name: "a", Provider: "p"}, res{Name: "b", Provider: "q"})
			s.Edit(p, q, res{Name: "a", Provider: "garbage"}, res{Name: "b", Provider: "garbage"})
		}, want: "p q a@1 b@2"},
		"a replaced resource does not get the provider of its predecessor": {history: func(s *tb.Stack) {
			s.Up(provider("p", "1", east), db)
			s.Edit(provider("p", "1", east), res{Name: "db", Provider: ref("q", "2"), Created: "2025-02-02T00:00:00Z"})
		}, want: "choose provider"},
		"a renamed provider":             {history: swapped(east, provider("q", "1", west)), want: "q db@1"},
		"a matching successor":           {history: swapped(east, provider("a", "2", west), provider("b", "3", tb.Props{"region": "east", "version": "2"})), want: "a b db@3"},
		"two successors":                 {history: twoSuccessors, want: "choose provider"},
		"two successors and --repoint":   {twoSuccessors, request{Repoint: true}, "choose provider"},
		"one of two successors":          {twoSuccessors, request{UseProviders: []string{"1=b"}}, "a b db@3"},
		"a namesake in another region":   {history: swapped(east, provider("p", "2", west)), want: "p p! db@1"},
		"--repoint to another region":    {swapped(east, provider("p", "2", west)), request{Repoint: true}, "choose provider"},
		"another region, by name":        {swapped(east, provider("p", "2", west)), request{UseProviders: []string{"p"}}, "p db@2 (unverified)"},
		"letter case is a difference":    {history: swapped(tb.Props{"profile": "prod"}, provider("p", "2", tb.Props{"profile": "Prod"})), want: "p p! db@1"},
		"engine settings are compared":   {history: swapped(nil, provider("p", "2", tb.Props{"__internal": tb.Props{"parameterization": "x"}})), want: "p p! db@1"},
		"another package":                {swapped(east, res{Name: "p", Type: "pulumi:providers:other", Inputs: east}), request{UseProviders: []string{"p"}}, "error: names no provider"},
		"a provider with no namesake":    {history: swapped(east), want: "p db@1"},
		"an unread secret is no match":   {history: swapped(token("AAAA"), provider("p", "2", token("BBBB"))), want: "p p! db@1"},
		"an unread secret and --repoint": {swapped(token("AAAA"), provider("p", "2", token("BBBB"))), request{Repoint: true}, "p db@2 (unverified)"},
		"a setting that became secret":   {history: swapped(tb.Props{"token": "x"}, provider("p", "2", token("AAAA"))), want: "p p! db@1"},
		"equal ciphertext":               {history: swapped(token("AAAA"), provider("p", "2", token("AAAA"))), want: "p db@2"},
		"a new key":                      {history: rekeyed, want: "choose provider"},
		"a new key and --repoint":        {rekeyed, request{Repoint: true}, "p db@2 (unverified)"},
		"a secret that was not kept":     {history: swapped(tb.Props{"token": tb.PlainSecret(`"x"`)}), want: "choose provider"},
		"a history that begins broken":   {history: edited(provider("p", "2", east), db), want: "choose provider"},

		"ancestors": {history: func(s *tb.Stack) {
			s.Up(outer, inner, leaf)
			s.Edit(leaf)
		}, want: "outer inner<outer leaf<inner"},
		"a parent that left before a stack rename": {history: func(s *tb.Stack) {
			child := res{Name: "inner", Parent: "outer", Created: db.Created}
			s.Up(outer, child)
			child.Parent = strings.Replace(s.URN("outer"), ":dev:", ":prod:", 1)
			s.Rename("prod", child)
		}, want: "outer inner<outer"},
		"a mistyped parent": {history: func(s *tb.Stack) {
			s.Up(outer, inner)
			s.Edit(outer, res{Name: "inner", Component: true, Parent: s.URN("outer") + "x"})
		}, want: "outer inner<outer"},
		"a parent in the cloud":           {history: cloudParent, want: "choose parent"},
		"a parent in the cloud, restored": {cloudParent, request{Restore: []string{"inner"}}, "outer inner<outer leaf<inner (unverified)"},
		"a parent in the cloud, detached": {cloudParent, request{Detach: []string{"inner"}}, "outer leaf<outer"},
		"a parent under an old key": {history: func(s *tb.Stack) {
			s.Run(salted("a"), res{Name: "outer", Component: true, Outputs: token("AAAA")}, inner)
			s.Run(salted("b"), inner)
		}, want: "choose parent"},

		"a dependency in the cloud":           {history: lostRole, want: "app"},
		"a dependency in the cloud, restored": {lostRole, request{Restore: []string{"role"}}, "role app+role (unverified)"},
		"a part of a name restores nothing":   {lostRole, request{Restore: []string{"rol"}}, "error: whole name"},
		"a cloud id is not managed twice": {func(s *tb.Stack) {
			s.Up(res{Name: "role", Created: db.Created}, app)
			s.Edit(res{Name: "imported", ID: "id-role", Created: "2025-02-02T00:00:00Z"}, app)
		}, request{Restore: []string{"role"}}, "error: now has its cloud id"},
		"a renamed dependency": {history: func(s *tb.Stack) {
			s.Up(res{Name: "role", Created: db.Created}, app)
			s.Edit(res{Name: "admin", ID: "id-role", Created: db.Created}, app)
		}, want: "admin app+admin"},
		"a component that an edit removed": {history: func(s *tb.Stack) {
			s.Up(res{Name: "role", Component: true}, app)
			s.Edit(app)
		}, want: "role app+role"},
		"a component that an update deleted": {history: func(s *tb.Stack) {
			s.Up(res{Name: "role", Component: true}, app)
			s.Run(tb.Update{Counts: map[string]int{"delete": 1}}, app)
		}, want: "app"},

		"one too early and one too late": {
			history: edited(on("c", "a", "b"), on("a"), on("b"), on("y", "x"), on("z", "x"), on("x")),
			want:    "a b c+a+b x y+x z+x",
		},
		"a cycle":                  {history: edited(on("a", "b"), on("b", "a"), on("c", "a")), want: "choose cycle"},
		"an old copy ends a cycle": {history: edited(on("a", "b"), on("b", "a"), res{Name: "a", ID: "old", Delete: true}), want: "a! b+a a+b"},
		"a malformed entry":        {history: edited(res{Name: "a", Component: true, Fields: tb.Props{"id": "x"}}), want: "choose malformed"},
		"a duplicate provider that is in use": {
			edited(provider("p", "1", east), provider("p", "2", west), db), request{Keep: []string{"p:2"}}, "p! p db@1",
		},
		"an old copy with a live id":          {history: edited(on("a"), res{Name: "a", Delete: true}), want: "choose pendingDelete"},
		"an old copy with a live id, dropped": {edited(res{Name: "a", Delete: true}, on("b", "a"), on("a")), request{DropCopies: []string{"all"}}, "a b+a"},
		"an old copy with its own id stays":   {edited(on("a"), res{Name: "a", ID: "old", Delete: true}), request{DropCopies: []string{"a"}}, "error: names no old copy"},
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
			} else if got := outline(t, repair); got != c.want {
				t.Errorf("got %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestRepairOfAGivenState(t *testing.T) {
	stack := tb.New(t, t.TempDir())
	role, app := tb.Resource{Name: "role", Created: "2025-01-01T00:00:00Z"}, tb.Resource{Name: "app", Dependencies: []string{"role"}}
	// renamed is a checkpoint in which role was renamed by hand, but not in its references.
	renamed := func(entry tb.Entry) *query.StateFile {
		text, err := os.ReadFile(entry.Checkpoint)
		if err != nil {
			t.Fatal(err)
		}
		edited := strings.Replace(string(text), `"urn": "`+stack.URN("role"), `"urn": "`+stack.URN("role")+"2", 1)
		return &query.StateFile{Name: "edited.json", JSON: []byte(edited)}
	}
	earlier, current := renamed(stack.Up(role, app)), renamed(stack.Up(role, app, tb.Resource{Name: "new"}))

	repair, err := repairLive(t, stack, query.RepairRequest{Given: current})
	if err != nil || outline(t, repair) != "role2 app+role2 new" || !strings.Contains(fmt.Sprint(repair.Warnings), "it lacks Thing role; it adds Thing role2") {
		t.Errorf("an edit of the live state gave %+v, %v", repair, err)
	}
	if _, err := repairLive(t, stack, query.RepairRequest{Given: earlier}); !strings.Contains(fmt.Sprint(err), "is stale") {
		t.Errorf("an edit of an earlier state gave %v", err)
	}
	repair, err = repairLive(t, stack, query.RepairRequest{Given: earlier, AllowStale: true})
	if err != nil || repair.State == nil || !strings.Contains(fmt.Sprint(repair.Warnings), "Thing new") {
		t.Errorf("with AllowStale it gave %+v, %v", repair, err)
	}
}

func TestRepairSaysWhatTheNextPreviewMayShow(t *testing.T) {
	reader := resource{Name: "fn", Dependencies: []string{"role"}, PropertyDependencies: map[string][]string{"role": {"role"}}}
	waiter := resource{Name: "job", Dependencies: []string{"role"}}
	s := newStack(t)
	s.Up(resource{Name: "role"}, reader, waiter)
	pending := props{"type": "creating", "resource": props{"urn": s.URN("fn") + "2", "type": "test:index:Thing"}}
	s.Run(tb.Update{Failed: true, Deployment: props{"pending_operations": []props{pending}}}, reader, waiter)
	repair, err := repairLive(t, s, query.RepairRequest{DropPending: true})
	check(t, err)
	expect(t, repair.Expect, func(text string) string { return text },
		"What the interrupted run did not record for Thing fn2 is planned again.",
		"If the program still declares Thing role, it is created.",
		"The new outputs may then update or replace Thing fn.")
}
