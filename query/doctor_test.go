package query_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stackhist/hist/internal/testing/testbackend"
	"github.com/stackhist/hist/query"
)

func describeRef(r *query.Ref) string {
	healed := "open"
	if r.HealedAt != nil {
		healed = *r.HealedAt
	}
	return fmt.Sprintf("%s %s %s %d", r.Kind, r.BrokeAt, healed, len(r.Referrers))
}

func TestRefKeepsItsIDWhenTheLiveStateIsGone(t *testing.T) {
	orphan := resource{Name: "app", Dependencies: []string{"db"}}
	s := newStack(t)
	s.Up(resource{Name: "db"}, orphan)
	s.Edit(orphan)
	live := diagnose(t, s.Dir)
	s.Run(run{Failed: true}, orphan)
	later := diagnose(t, s.Dir)
	expect(t, live.Refs, describeRef, "dependency 1+1 open 1")
	expect(t, later.Refs, describeRef, "dependency 2 open 1")
	if live.Refs[0].ID != later.Refs[0].ID || live.Dropped[0].EchoOf != live.Refs[0].ID || later.Failures[0].EchoOf != live.Refs[0].ID {
		t.Errorf("ids %s and %s, with echoes of %s and %s", live.Refs[0].ID, later.Refs[0].ID, live.Dropped[0].EchoOf, later.Failures[0].EchoOf)
	}
	cites(t, later.Refs[0].Finding, "in version 2, or in a state edit after version 1")
}

func TestRefAcrossAGapSaysSo(t *testing.T) {
	orphan := resource{Name: "app", Parent: "db"}
	s := newStack(t)
	s.Up(resource{Name: "db"}, orphan)
	check(t, os.Remove(s.Up(orphan).Checkpoint))
	s.Up(orphan)
	d := diagnose(t, s.Dir)
	cites(t, d.Refs[0].Finding, "in v3 or in v2, whose state is missing")
	if len(d.Notes) != 1 || len(d.Dropped) != 0 {
		t.Errorf("notes %q, %d dropped", d.Notes, len(d.Dropped))
	}
}

func TestDuplicateSaysWhereEachCopyCameFrom(t *testing.T) {
	s := newStack(t)
	s.Up(made("db", 1, nil))
	s.Up(made("db", 2, nil))
	s.Edit(made("db", 2, nil), made("db", 1, nil), made("db", 3, nil))
	d := diagnose(t, s.Dir)
	expect(t, d.Refs, describeRef, "duplicate 2+1 open 1")
	cites(t, d.Refs[0].Finding, "id-db-1: in the state since version 1, and replaced in version 2", "id-db-2: in the state since version 2", "id-db-3: first seen in version 2+1")
}

func TestOldCopyWithALiveIDComesFirst(t *testing.T) {
	old := func(name, id string) resource { return resource{Name: name, ID: id, Delete: true} }
	s := newStack(t)
	s.Up(resource{Name: "a"}, resource{Name: "b"})
	s.Run(run{Failed: true}, resource{Name: "a", ID: "new"}, resource{Name: "b"}, old("a", "id-a"), old("b", "id-b"))
	d := diagnose(t, s.Dir)
	if first := d.Entries()[0]; first.URN.Name() != "b" || first.Severity != query.Critical || !d.Unfinished[0].SameID || d.Unfinished[1].SameID {
		t.Errorf("the first finding is: %s", first.Summary)
	}
	cites(t, d.Failures[0].Finding, "2 old copies awaiting deletion")
}

func TestFailuresEndAtASuccessAsWide(t *testing.T) {
	s := newStack(t)
	for _, r := range []run{
		{},
		{Failed: true},
		refresh,
		{Environment: map[string]string{"pulumi.flag.target": "set"}},
		{Failed: true},
		{},
		{Kind: "refresh", Failed: true},
		refresh,
		{Kind: "destroy", Failed: true},
	} {
		s.Run(r, sized(1))
	}
	expect(t, diagnose(t, s.Dir).Failures, func(f *query.Failure) string { return fmt.Sprint(f.Versions, " ", *f.LastClean, " ", f.Open) },
		"[2 5] 1 false", "[7] 6 false", "[9] 6 true")
}

func TestLostOutputs(t *testing.T) {
	s := newStack(t)
	s.Up(resource{Name: "x", Inputs: props{"set": 1}, Outputs: props{"set": 1, "url": props{"host": "a"}, "empty": "", "kept": props{"a": 1, "b": 1}}})
	s.Up(resource{Name: "x", Inputs: props{}, Outputs: props{"kept": props{"a": 1}}})
	lost := diagnose(t, s.Dir).LostOutputs
	expect(t, lost, func(l *query.LostOutputs) string { return fmt.Sprint(l.Values, l.Open) }, `map[url:{"host":"a"}] true`)
}

func TestReferencesBetweenStacks(t *testing.T) {
	type step struct {
		run     run
		outputs props
		input   any
	}
	had := step{outputs: props{"host": "db.internal", "unused": "other"}, input: "tcp://db.internal:5432"}
	for _, c := range []struct {
		name  string
		steps []step
		want  []string
	}{
		{"an unused output goes", []step{{outputs: props{"host": "db.internal"}, input: had.input}}, nil},
		{"the reader moves to the new name", []step{{outputs: props{"address": "db.internal"}, input: had.input}}, nil},
		{"the reader moves to another value", []step{{outputs: props{"address": "new.internal"}, input: "tcp://new.internal:5432"}}, nil},
		{"the input is lost", []step{{outputs: props{}, input: "tcp://undefined:5432"}}, []string{"stackReference 2 open 1"}},
		{"a refresh sees it first", []step{{refresh, props{}, had.input}}, []string{"stackReference 2 open 1"}},
		{"it comes back", []step{{outputs: props{}}, had}, []string{"stackReference 2 3 1"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newStack(t)
			for _, step := range append([]step{had}, c.steps...) {
				s.Run(step.run, resource{
					Name: "acme/network/prod", Type: "pulumi:pulumi:StackReference", Fields: props{"external": true},
					Inputs: props{"name": "acme/network/prod"}, Outputs: props{"outputs": step.outputs},
				}, resource{Name: "app", Inputs: props{"db": step.input}, PropertyDependencies: map[string][]string{"db": {"acme/network/prod"}}})
			}
			refs := diagnose(t, s.Dir).Refs
			expect(t, refs, describeRef, c.want...)
			for _, ref := range refs {
				cites(t, ref.Finding, "hist ingest network/prod")
			}
		})
	}
}

func TestFindingIDsAreUniqueAndEveryFindingSaysWhatToDo(t *testing.T) {
	for _, name := range testbackend.RecordedNames() {
		seen := map[string]bool{}
		for _, e := range diagnose(t, testbackend.Recorded(t, name)).Entries() {
			if seen[e.ID] || e.Summary == "" || len(e.Evidence) == 0 || len(e.Next) == 0 {
				t.Errorf("%s: %+v", name, *e.Finding)
			}
			seen[e.ID] = true
		}
	}
}

func TestStackReferenceLosesASwitch(t *testing.T) {
	s := newStack(t)
	for _, outputs := range []props{{"public": true}, {}} {
		s.Up(resource{
			Name: "net", Type: "pulumi:pulumi:StackReference", Inputs: props{"name": "org/net/dev"},
			Outputs: props{"outputs": outputs}, Fields: props{"external": true},
		}, resource{Name: "vm", Inputs: outputs, PropertyDependencies: map[string][]string{"public": {"net"}}})
	}
	expect(t, diagnose(t, s.Dir).Refs, func(r *query.Ref) string { return r.Output + " " + r.BrokeAt }, "public 2")
}

func TestAnInputThatFindsAnotherSourceIsNotBroken(t *testing.T) {
	reference := func(outputs props) resource {
		return resource{
			Name: "net", Type: "pulumi:pulumi:StackReference", Inputs: props{"name": "org/net/dev"},
			Outputs: props{"outputs": outputs}, Fields: props{"external": true},
		}
	}
	s := newStack(t)
	s.Up(reference(props{"queue": "shared-queue"}), made("app", 1, props{"url": "shared-queue"}, from("url", "net")))
	s.Up(reference(props{}), made("app", 1, props{"url": "own-queue"}))
	expect(t, diagnose(t, s.Dir).Refs, describeRef)
}

func TestOnlyOutputsThatAreStillGoneHaveReaders(t *testing.T) {
	s, reader := newStack(t), made("app", 1, props{"url": "https://hook"}, from("url", "hook"))
	for _, outputs := range []props{{"url": "https://hook", "note": "text"}, {}, {"url": "https://hook"}} {
		s.Up(resource{Name: "hook", Outputs: outputs}, reader)
	}
	lost := diagnose(t, s.Dir).LostOutputs[0]
	cites(t, lost.Finding, "note; the rest came back")
	if slices.ContainsFunc(lost.Evidence, func(e query.Evidence) bool { return e.Label == "read by" }) {
		t.Errorf("evidence: %v", lost.Evidence)
	}
}

func TestNewestStateIsMissing(t *testing.T) {
	s := newStack(t)
	s.Up(resource{Name: "vm"})
	check(t, os.Remove(s.Run(run{Failed: true}, resource{Name: "vm"}).Checkpoint))
	check(t, os.WriteFile(s.LivePath(), []byte("{"), 0o600))
	check(t, os.RemoveAll(s.Path("backups")))
	d := diagnose(t, s.Dir)
	if !d.NewestMissing || len(d.Notes) != 2 || !strings.HasPrefix(d.Notes[1], "The live checkpoint was damaged") ||
		d.Notes[0] != "The index has no state for version 2. The newest state is missing, so hist cannot tell how the stack stands now." {
		t.Errorf("newest missing: %v, notes: %q", d.NewestMissing, d.Notes)
	}
}
