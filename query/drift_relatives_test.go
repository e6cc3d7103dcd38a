package query_test

import (
	"testing"

	"github.com/stackhist/hist/query"
)

func TestAnotherResourceSeenFromHereIsNoDrift(t *testing.T) {
	rule := func(port int, from ...string) props { return props{"protocol": "tcp", "port": port, "from": from} }
	const world, office = "0.0.0.0/0", "10.0.0.0/8"
	for _, c := range []struct {
		name, owner, relative string // two types
		declared              props  // the relative's inputs
		before, after         props  // the owner's
		want                  []string
	}{
		{"an id", "Network", "Subnet", nil, nil, props{"members": []string{"id-relative"}}, nil},
		{"an id beside one made by hand", "Network", "Subnet", nil, nil, props{"members": []string{"id-relative", "other"}}, []string{"members"}},
		{"a rule", "Group", "GroupRule", rule(443, world), nil, props{"ingress": []props{rule(443, world)}}, nil},
		{"a rule for another port", "Group", "GroupRule", rule(443, world), nil, props{"ingress": []props{rule(22, world)}}, []string{"ingress"}},
		{
			"a rule that the cloud merges into an inline one", "Group", "GroupRule", rule(443, world),
			props{"ingress": []props{rule(443, office)}},
			props{"ingress": []props{rule(443, office, world)}},
			nil,
		},
		{"an inline rule that goes", "Group", "GroupRule", rule(443, world), props{"ingress": []props{rule(443, world)}}, nil, []string{"ingress"}},
		{"an attachment", "Role", "PolicyAttachment", props{"policy": "arn:read"}, nil, props{"managed": []string{"arn:read"}}, nil},
		{"another attachment", "Role", "PolicyAttachment", props{"policy": "arn:read"}, nil, props{"managed": []string{"arn:admin"}}, []string{"managed"}},
		{"a value that a mere user has too", "Role", "Function", props{"note": "legacy"}, nil, props{"path": "legacy"}, []string{"path"}},
		{"a policy in another format", "Bucket", "BucketPolicy", props{"policy": `{"a":1,"b":2}`}, nil, props{"policy": `{"b":2, "a":1}`}, nil},
		{"another policy", "Bucket", "BucketPolicy", props{"policy": `{"a":1}`}, nil, props{"policy": `{"a":2}`}, []string{"policy"}},
		{"a switch", "Bucket", "BucketVersioningV2", props{"status": "Enabled"}, nil, props{"versioning": props{"enabled": true}}, nil},
		{"a tag", "Bucket", "BucketPolicy", props{"stage": "staging"}, nil, props{"tags": props{"env": "staging"}}, []string{"tags.env"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newStack(t)
			relative := resource{Name: "relative", Type: "test:index:" + c.relative, Inputs: c.declared, Dependencies: []string{"owner"}}
			s.Up(resource{Name: "owner", Type: "test:index:" + c.owner, Inputs: c.before}, relative)
			s.Run(refresh, resource{Name: "owner", Type: "test:index:" + c.owner, Inputs: c.after}, relative)
			expect(t, diagnose(t, s.Dir).Drift, func(d *query.Drift) string { return d.Path }, c.want...)
		})
	}
}

func TestARelativeThatChangesOrGoesIsNoDrift(t *testing.T) {
	network := func(prefixes ...string) resource {
		subnets := []props{}
		for i, prefix := range prefixes {
			subnets = append(subnets, props{"id": "id-" + string(rune('a'+i)), "kind": "private", "prefix": prefix})
		}
		return resource{Name: "net", Inputs: props{"zone": "a"}, Outputs: props{"zone": "a", "subnets": subnets}}
	}
	subnet := func(name, prefix string) resource {
		return resource{Name: name, Type: "test:index:Subnet", Inputs: props{"prefix": prefix}, Dependencies: []string{"net"}}
	}
	s := newStack(t)
	s.Up(network(), subnet("a", "10.1/16"), subnet("b", "10.2/16"), subnet("c", "10.3/16"))
	s.Run(refresh, network("10.1/16", "10.2/16", "10.3/16"), subnet("a", "10.1/16"), subnet("b", "10.2/16"), subnet("c", "10.3/16"))
	s.Up(network("10.1/16", "10.2/16", "10.3/16"), subnet("a", "10.9/16"), subnet("b", "10.2/16"))
	s.Run(refresh, network("10.9/16", "10.2/16"), subnet("a", "10.9/16"), subnet("b", "10.2/16"))
	expect(t, diagnose(t, s.Dir).Drift, describeDrift)

	s.Run(refresh, network("10.8/16", "10.2/16"), subnet("a", "10.9/16"), subnet("b", "10.2/16"))
	expect(t, diagnose(t, s.Dir).Drift, describeDrift, "net subnets[0].prefix changed 5 open")
}

func TestRelativesAreThoseOfTheRefreshsOwnTime(t *testing.T) {
	owner := func(name string, members ...string) resource {
		return resource{Name: name, ID: "id-owner", Inputs: props{"members": append([]string{}, members...)}}
	}
	member := func(name string, on ...string) resource { return resource{Name: name, Dependencies: on} }
	s := newStack(t)
	s.Up(owner("net"), member("joins"), member("leaves", "net"), member("stays", "net"))
	s.Up(owner("net"), member("joins", "net"), member("leaves"), member("stays", "net"))
	s.Up(owner("vpc"), member("joins", "vpc"), member("leaves"), member("stays", "vpc"))
	s.Run(refresh, owner("vpc", "id-joins", "id-stays"), member("joins", "vpc"), member("leaves"), member("stays", "vpc"))
	expect(t, diagnose(t, s.Dir).Drift, describeDrift)

	s.Run(refresh, owner("vpc", "id-joins", "id-stays", "id-leaves"), member("joins", "vpc"), member("leaves"), member("stays", "vpc"))
	expect(t, diagnose(t, s.Dir).Drift, describeDrift, "vpc members changed 5 open")
}
