package query_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/stackhist/hist/internal/testing/testbackend"
	"github.com/stackhist/hist/query"
)

func describeDrift(d *query.Drift) string {
	return fmt.Sprintf("%s %s %s %s %s", d.URN.Name(), d.Path, d.Kind, d.DetectedAt, d.Outcome)
}

func sized(size int) resource { return resource{Name: "db", Inputs: props{"size": size}} }

func TestDriftOfAnOutputThatAnInputGoverns(t *testing.T) {
	s := newStack(t)
	s.Up(resource{Name: "db", Inputs: props{"size": 1}, Outputs: props{"size": 1, "load": 10}})
	s.Run(refresh, resource{Name: "db", Inputs: props{"size": 1}, Outputs: props{"size": 4, "load": 70}})
	expect(t, diagnose(t, s.Dir).Drift, describeDrift, "db size changed 2 open")
	s.Up(resource{Name: "db", Inputs: props{"size": 1}, Outputs: props{"size": 1, "load": 70}})
	expect(t, diagnose(t, s.Dir).Drift, describeDrift, "db size changed 2 reverted")
}

func TestDriftStaysOpenThroughFailedAndTargetedUpdates(t *testing.T) {
	s := newStack(t)
	s.Up(sized(1))
	s.Run(refresh, sized(1))
	s.Run(refresh, sized(2))
	s.Run(run{Failed: true}, sized(2))
	s.Run(run{Environment: map[string]string{"pulumi.flag.target": "set"}}, sized(2))
	d := diagnose(t, s.Dir).Drift
	expect(t, d, describeDrift, "db size changed 3 open")
	if d[0].LastSeen != "2" || d[0].LastSet.Version != "1" || !d[0].Open {
		t.Errorf("last seen %s, last set %s, open %v", d[0].LastSeen, d[0].LastSet.Version, d[0].Open)
	}
}

func TestRulesInAReorderedListDriftApart(t *testing.T) {
	group := func(rules ...props) resource { return resource{Name: "group", Inputs: props{"rules": rules}} }
	rule := func(port int, from string) props {
		return props{"port": port, "from": from, "name": fmt.Sprint("rule-", port)}
	}
	s := newStack(t)
	s.Up(group(rule(22, "office"), rule(443, "office")))
	s.Run(refresh, group(rule(443, "world"), rule(22, "world")))
	s.Up(group(rule(22, "office"), rule(443, "world")))
	expect(t, diagnose(t, s.Dir).Drift, describeDrift, "group rules[0].from changed 2 adopted", "group rules[1].from changed 2 reverted")
}

func TestARetainedResourceKeepsItsDrift(t *testing.T) {
	for retained, outcome := range map[bool]string{true: "adopted", false: "reverted"} {
		s, keep, db := newStack(t), resource{Name: "keep"}, sized(2)
		db.Fields = props{"retainOnDelete": retained}
		s.Up(keep, sized(1))
		s.Run(refresh, keep, db)
		s.Up(keep)
		expect(t, diagnose(t, s.Dir).Drift, describeDrift, "db size changed 2 "+outcome)
	}
}

func TestAnInsertedMemberMakesNoDriftOfItsNeighboursDefaults(t *testing.T) {
	filled := func(port int) props { return props{"port": port, "protocol": "tcp"} }
	s := newStack(t)
	s.Up(resource{
		Name: "group", Inputs: props{"rules": []props{{"port": 80}, {"port": 443}}}, Outputs: props{"rules": []props{filled(80), filled(443)}},
	})
	s.Run(refresh, resource{Name: "group", Inputs: props{"rules": []props{filled(80), filled(22), filled(443)}}})
	expect(t, diagnose(t, s.Dir).Drift, describeDrift, "group rules[1] changed 2 open")
}

func TestWhatARefreshDidNotSeeIsNoDrift(t *testing.T) {
	keep := resource{Name: "keep"}
	for name, write := range map[string]func(*testbackend.Stack){
		"an update whose checkpoint is lost": func(s *testbackend.Stack) {
			check(t, os.Remove(s.Up(keep, sized(2)).Checkpoint))
			s.Run(refresh, keep, sized(2))
		},
		"a state edit": func(s *testbackend.Stack) { s.Run(run{Kind: "refresh", Counts: map[string]int{"same": 2}}, keep) },
		"a killed update": func(s *testbackend.Stack) {
			db := sized(2)
			db.Modified = s.Clock.Add(1e9).Format("2006-01-02T15:04:05Z")
			s.Run(refresh, keep, db)
		},
		"new ciphertext": func(s *testbackend.Stack) {
			s.Up(keep, resource{Name: "db", Inputs: props{"size": testbackend.Secret("v1:AAAA:AAAA")}})
			s.Run(refresh, keep, resource{Name: "db", Inputs: props{"size": testbackend.Secret("v1:BBBB:BBBB")}})
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStack(t)
			s.Up(keep, sized(1))
			write(s)
			expect(t, diagnose(t, s.Dir).Drift, describeDrift)
		})
	}
}

func TestVanishedTakesAllResourcesOfAProvider(t *testing.T) {
	under := func(provider, name string) resource { return resource{Name: name, Provider: provider} }
	east, west := testbackend.Provider("east", nil), testbackend.Provider("west", nil)
	s := newStack(t)
	s.Up(east, west, under("east", "a"), under("east", "b"), under("west", "c"), under("west", "d"), under("west", "e"))
	s.Run(run{Kind: "refresh", Counts: map[string]int{"delete": 4}}, east, west, under("west", "e"))
	d := diagnose(t, s.Dir)
	expect(t, d.Vanished, func(v *query.Vanished) string { return fmt.Sprint(v.Provider.Name(), len(v.URNs), " ", v.LastHeld) }, "east2 1")
	expect(t, d.Drift, func(f *query.Drift) string { return fmt.Sprint(f.URN.Name(), " ", f.EchoOf == d.Vanished[0].ID) },
		"a true", "b true", "c false", "d false")
	expect(t, d.Dropped, func(d *query.Dropped) string { return d.Summary })
}

func TestATagDriftsOnce(t *testing.T) {
	tagged := func(tags props) resource { return resource{Name: "db", Inputs: props{"tags": tags, "tagsAll": tags}} }
	s := newStack(t)
	s.Up(tagged(props{"env": "prod"}))
	s.Run(refresh, tagged(props{"env": "prod", "owner": "me"}))
	expect(t, diagnose(t, s.Dir).Drift, describeDrift, "db tags.owner changed 2 open")
}
