package integrity

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/stackhist/hist/internal/checkpoint"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/testing/testseed"
)

// plainCheck is the model: it searches the list for the target of each reference.
func plainCheck(resources []*state.Resource) []Fault {
	var faults []Fault
	add := func(kind, target, problem string, from state.URN) {
		at := slices.IndexFunc(faults, func(f Fault) bool { return f.Kind == kind && f.Target == target })
		if at < 0 {
			at, faults = len(faults), append(faults, Fault{Kind: kind, Target: target, Problem: problem})
		}
		if !slices.Contains(faults[at].Referrers, from) {
			faults[at].Referrers = append(faults[at].Referrers, from)
		}
	}
	for i, r := range resources {
		if r.PendingReplacement && r.Provider != "" && !r.Provider.URN().IsProvider() {
			add(Malformed, string(r.URN), "has a provider reference that names no provider", r.URN)
		}
		refer := func(kind string, targets ...state.URN) {
			for _, target := range targets {
				at := slices.IndexFunc(resources, func(other *state.Resource) bool {
					if kind == Provider {
						return other.URN.IsProvider() && string(other.Ref()) == string(target)
					}
					return other.URN == target
				})
				if target != "" && at < 0 {
					add(kind, string(target), Missing, r.URN)
				} else if at >= i {
					add(kind, string(target), OutOfOrder, r.URN)
				}
			}
		}
		if !r.PendingReplacement {
			refer(Provider, state.URN(r.Provider))
		}
		refer(Parent, r.Parent)
		refer(Dependency, r.Dependencies...)
		refer(PropertyDependency, r.DependenciesOf("p")...)
		refer(DeletedWith, r.DeletedWith)
		refer(ReplaceWith, r.ReplaceWith...)
		if !r.Delete && slices.ContainsFunc(resources[:i], func(other *state.Resource) bool { return other.URN == r.URN && !other.Delete }) {
			add(Duplicate, string(r.URN), "live more than once", r.URN)
		}
	}
	return faults
}

func drawResource(t *rapid.T) map[string]any {
	const prefix = "urn:pulumi:dev::shop::"
	urns := rapid.SampledFrom([]string{prefix + "pulumi:providers:x::p", prefix + "x:y:Z::a", prefix + "x:y:Z::b", prefix + "x:y:Z::c"})
	ids := rapid.SampledFrom([]string{"1", "2"})
	urn := state.URN(urns.Draw(t, "urn"))
	r := map[string]any{"urn": urn, "type": urn.Type(), "custom": true, "id": ids.Draw(t, "id")}
	keys := []string{"provider", "parent", "deletedWith", "dependencies", "replaceWith", "propertyDependencies", "delete", "pendingReplacement"}
	for _, key := range rapid.SliceOfN(rapid.SampledFrom(keys), 0, 4).Draw(t, "members") {
		switch target := urns.Draw(t, "target"); key {
		case "provider":
			r[key] = target + "::" + ids.Draw(t, "provider id")
		case "parent", "deletedWith":
			r[key] = target
		case "dependencies", "replaceWith":
			r[key] = []string{target, urns.Draw(t, "second")}
		case "propertyDependencies":
			r[key] = map[string][]string{"p": {target}}
		default:
			r[key] = true
		}
	}
	return r
}

func TestCheckerAgreesWithTheModel(t *testing.T) {
	testseed.Check(t, func(t *rapid.T) {
		pool := rapid.SliceOfN(rapid.Custom(drawResource), 1, 8).Draw(t, "pool")
		var scanner checkpoint.Scanner
		var checker Checker
		for range 6 {
			list, _ := json.Marshal(rapid.SliceOfN(rapid.SampledFrom(pool), 0, 6).Draw(t, "resources"))
			snapshot, err := scanner.Scan(fmt.Appendf(nil, `{"deployment":{"resources":%s}}`, list))
			if err != nil {
				t.Fatal(err)
			}
			if got, want := checker.Check(snapshot), plainCheck(snapshot.Resources); !reflect.DeepEqual(got, want) {
				t.Fatalf("%s\n got %v\nwant %v", list, got, want)
			}
		}
	})
}

func TestMalformedStates(t *testing.T) {
	for deployment, want := range map[string]string{
		`"resources":[{"type":"t"}]`:                                                    "resource 1 has no URN",
		`"resources":[{"urn":"a"}]`:                                                     "a has no type",
		`"resources":[{"urn":"a","type":"t","id":"1"}]`:                                 "a is a component, yet has an id",
		`"resources":[{"urn":"a","type":"pulumi:providers:x"}]`:                         "a is a provider, yet its URN is not that of one",
		`"resources":[{"urn":"a","type":"t","dependencies":[""]}]`:                      "a has an empty URN among its dependencies",
		`"resources":[{"urn":"a","type":"t","propertyDependencies":{"p":[""]}}]`:        "a has an empty URN among its dependencies",
		`"resources":[{"urn":"a","type":"t","pendingReplacement":true,"provider":"p"}]`: "a has a provider reference that names no provider",
		`"manifest":{"version":"v3.0.0","magic":"00"}`:                                  "manifest has a magic cookie that does not match its version",
		`"snippets":[{"uuid":"1"},{"uuid":"1"}]`:                                        "snippets has a missing or repeated uuid",
	} {
		snapshot, err := checkpoint.Parse([]byte(`{"deployment":{` + deployment + `}}`))
		if err != nil {
			t.Fatal(err)
		}
		if got := Check(snapshot); len(got) != 1 || got[0].Kind != Malformed || got[0].Target+" "+got[0].Problem != want {
			t.Errorf("%s: got %v, want %q", deployment, got, want)
		}
	}
}
