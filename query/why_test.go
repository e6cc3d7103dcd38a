package query_test

import (
	"fmt"
	"testing"

	"github.com/stackhist/hist/internal/testing/testbackend"
	"github.com/stackhist/hist/query"
)

func describeReplacement(r *query.Replacement) string {
	return fmt.Sprintf("%s from %s %v %s", r.URN.Name(), r.RootURN.Name(), r.RootPaths, r.Cause)
}

// made returns an incarnation of a resource. A new number makes a replacement.
func made(name string, incarnation int, inputs props, edits ...func(*resource)) resource {
	r := resource{
		Name: name, ID: fmt.Sprintf("id-%s-%d", name, incarnation), Inputs: inputs,
		Created: fmt.Sprintf("2024-01-0%dT00:00:00.%dZ", incarnation, int(name[0])+len(name)),
	}
	for _, edit := range edits {
		edit(&r)
	}
	return r
}

func from(property, dependency string) func(*resource) {
	return func(r *resource) { r.PropertyDependencies = map[string][]string{property: {dependency}} }
}

func after(dependency string) func(*resource) {
	return func(r *resource) { r.Dependencies = []string{dependency} }
}

func with(key string, value any) func(*resource) {
	return func(r *resource) { r.Fields = props{key: value} }
}

func under(provider string) func(*resource) { return func(r *resource) { r.Provider = provider } }

func provider(name string, incarnation int, inputs props) resource {
	return made(name, incarnation, inputs, func(r *resource) { r.Type = "pulumi:providers:test" })
}

func TestRootCauses(t *testing.T) {
	type state = []resource
	secret := func(nonce string) props { return testbackend.Secret("v1:" + nonce + ":AAAA") }
	flagged := run{Environment: map[string]string{"pulumi.flag.replace": "set"}}
	for _, c := range []struct {
		name          string
		before, after state
		run           run
		want          []string
	}{
		{
			name:   "an input, with tags last and the auto-name left out",
			before: state{made("db", 1, props{"name": "db-1a2b3c4", "tags": props{"a": 1}, "zone": "a"})},
			after:  state{made("db", 2, props{"name": "db-9f8e7d6", "tags": props{"a": 2}, "zone": "b"})},
			want:   []string{"db from db [zone tags.a] input"},
		},
		{
			name:   "an edit before the defaults that a provider's upgrade adds",
			before: state{made("db", 1, props{"zone": "a"})},
			after:  state{made("db", 2, props{"zone": "b", "addons": "all", "ipv6": false, "__defaults": []string{"addons"}})},
			want:   []string{"db from db [zone addons ipv6] input"},
		},
		{
			name:   "a replacement that an earlier run began",
			before: state{made("db", 1, props{"zone": "a"}, with("pendingReplacement", true))},
			after:  state{made("db", 2, props{"zone": "a"})},
			want:   []string{"db from db [] resumed"},
		},
		{
			name:   "replaceOnChanges first",
			before: state{made("db", 1, props{"a": 1, "b": 1})},
			after:  state{made("db", 2, props{"a": 2, "b": 2}, with("replaceOnChanges", []string{"b"}))},
			want:   []string{"db from db [b a] input"},
		},
		{
			name:   "a chain of dependencies",
			before: state{made("net", 1, props{"cidr": "a"}), made("subnet", 1, props{"net": "id-net-1"}, from("net", "net")), made("vm", 1, props{"nic": props{"subnet": "id-subnet-1"}}, from("nic", "subnet"))},
			after:  state{made("net", 2, props{"cidr": "b"}), made("subnet", 2, props{"net": "id-net-2"}, from("net", "net")), made("vm", 2, props{"nic": props{"subnet": "id-subnet-2"}}, from("nic", "subnet"))},
			want:   []string{"net from net [cidr] input", "subnet from net [cidr] input", "vm from net [cidr] input"},
		},
		{
			name:   "a dependency that changed, but not what was taken from it",
			before: state{made("map", 1, props{"data": "one"}), made("app", 1, props{"spec": props{"selector": "a"}}, from("spec", "map"))},
			after:  state{made("map", 2, props{"data": "two"}), made("app", 2, props{"spec": props{"selector": "b"}}, from("spec", "map"))},
			want:   []string{"map from map [data] input", "app from app [spec.selector] input"},
		},
		{
			name:   "another dependency",
			before: state{made("a", 1, nil), made("b", 1, nil), made("vm", 1, props{"net": "id-a-1"}, from("net", "a"))},
			after:  state{made("a", 1, nil), made("b", 1, nil), made("vm", 2, props{"net": "id-b-1"}, from("net", "b"))},
			want:   []string{"vm from b [] new-dependency"},
		},
		{
			name:   "another provider",
			before: state{provider("east", 1, props{"region": "e"}), provider("west", 1, props{"region": "w"}), made("vm", 1, nil, under("east"))},
			after:  state{provider("east", 1, props{"region": "e"}), provider("west", 1, props{"region": "w"}), made("vm", 2, nil, under("west"))},
			want:   []string{"vm from west [region] new-dependency"},
		},
		{
			name:   "the default provider's configuration",
			before: state{provider("default", 1, props{"region": "e"}), made("vm", 1, nil, under("default"))},
			after:  state{provider("default", 2, props{"region": "w"}), made("vm", 2, nil, under("default"))},
			want:   []string{"vm from default [region] input"},
		},
		{
			name:   "a provider upgrade beside the cause",
			before: state{provider("default_1", 1, props{"version": "1"}), made("vm", 1, props{"image": "a"}, under("default_1"))},
			after:  state{provider("default_2", 2, props{"version": "2"}), made("vm", 2, props{"image": "b"}, under("default_2"))},
			want:   []string{"vm from vm [image] input"},
		},
		{
			name:   "a spelling",
			before: state{made("vm", 1, props{"zone": "West"})}, after: state{made("vm", 2, props{"zone": "west"})},
			want: []string{"vm from vm [zone] spelling"},
		},
		{
			name:   "a secret",
			before: state{made("vm", 1, props{"key": secret("AAAA")})}, after: state{made("vm", 2, props{"key": secret("BBBB")})},
			want: []string{"vm from vm [key] secret"},
		},
		{
			name:   "the replace flag before a secret",
			before: state{made("vm", 1, props{"key": secret("AAAA")})}, after: state{made("vm", 2, props{"key": secret("BBBB")})}, run: flagged,
			want: []string{"vm from vm [] forced"},
		},
		{
			name:   "a forced replacement takes its dependents along",
			before: state{made("disk", 1, nil), made("vm", 1, props{"disk": "id-disk-1"}, from("disk", "disk")), made("link", 1, props{"to": "same"}, from("to", "vm"))},
			after:  state{made("disk", 2, nil), made("vm", 2, props{"disk": "id-disk-2"}, from("disk", "disk")), made("link", 2, props{"to": "same"}, from("to", "vm"))},
			run:    flagged,
			want:   []string{"disk from disk [] forced", "vm from disk [] forced", "link from disk [] forced"},
		},
		{
			name:   "its own change, beside a tag that follows a replacement",
			before: state{made("net", 1, props{"cidr": "a"}), made("vm", 1, props{"image": "a", "tags": props{"net": "id-net-1"}}, from("tags", "net"))},
			after:  state{made("net", 2, props{"cidr": "b"}), made("vm", 2, props{"image": "b", "tags": props{"net": "id-net-2"}}, from("tags", "net"))},
			want:   []string{"net from net [cidr] input", "vm from vm [image tags.net] input"},
		},
		{
			name:   "an updated dependency, with the input that it handed on first",
			before: state{made("db", 1, props{"a": 1, "zone": "east"}), made("vm", 1, props{"zone": "east", "tags": props{"v": 1}}, from("zone", "db"))},
			after:  state{made("db", 1, props{"a": 2, "zone": "west"}), made("vm", 2, props{"zone": "west", "tags": props{"v": 2}}, from("zone", "db"))},
			want:   []string{"vm from db [zone a] input"},
		},
		{
			name:   "a secret from a replaced dependency, beside a new tag",
			before: state{made("cluster", 1, props{"zone": "a"}), made("vm", 1, props{"key": secret("AAAA"), "tags": props{"v": 1}}, from("key", "cluster"))},
			after:  state{made("cluster", 2, props{"zone": "b"}), made("vm", 2, props{"key": secret("BBBB"), "tags": props{"v": 2}}, from("key", "cluster"))},
			want:   []string{"cluster from cluster [zone] input", "vm from cluster [zone] input"},
		},
		{
			name:   "a secret stays a candidate beside a new tag",
			before: state{made("vm", 1, props{"key": secret("AAAA"), "tags": props{"v": 1}})},
			after:  state{made("vm", 2, props{"key": secret("BBBB"), "tags": props{"v": 2}})},
			want:   []string{"vm from vm [tags.v key] input"},
		},
		{
			name:   "dependsOn hands on no value",
			before: state{made("a", 1, props{"size": "small"}), made("b", 1, props{"size": "small"}, after("a"))},
			after:  state{made("a", 2, props{"size": "large"}), made("b", 2, props{"size": "large"}, after("a"))},
			want:   []string{"a from a [size] input", "b from b [size] input"},
		},
		{
			name:   "auto-names with a prefix, or without punctuation",
			before: state{made("my-store", 1, props{"accountName": "mystore1a2b3c4d", "name": "acme-my-store-1a2b3c4", "zone": "a"})},
			after:  state{made("my-store", 2, props{"accountName": "mystore9f8e7d6c", "name": "acme-my-store-9f8e7d6", "zone": "b"})},
			want:   []string{"my-store from my-store [zone] input"},
		},
		{
			name:   "a name that ends in a word",
			before: state{made("db", 1, props{"name": "db-primary"})}, after: state{made("db", 2, props{"name": "db-standby"})},
			want: []string{"db from db [name] input"},
		},
		{
			name:   "the auto-name of a dependency with the same logical name",
			before: state{made("Logs", 1, props{"bucket": "logs-1a2b3c4", "zone": "a"}), made("logs", 1, props{"bucket": "logs-1a2b3c4", "rule": "a"}, from("bucket", "Logs"))},
			after:  state{made("Logs", 2, props{"bucket": "logs-9f8e7d6", "zone": "b"}), made("logs", 2, props{"bucket": "logs-9f8e7d6", "rule": "b"}, from("bucket", "Logs"))},
			want:   []string{"Logs from Logs [zone] input", "logs from Logs [zone] input"},
		},
		{
			name:   "an alias and a replacement at once",
			before: state{made("old", 1, props{"zone": "a"})}, after: state{made("new", 2, props{"zone": "b"})},
			want: []string{"new from new [zone] input"},
		},
		{
			name:   "a resource that had only been read",
			before: state{made("vm", 1, nil, with("external", true))}, after: state{made("vm", 2, props{"zone": "a"})},
			want: []string{"vm from vm [] unknown"},
		},
		{
			name:   "a taint",
			before: state{made("vm", 1, nil, with("taint", true))}, after: state{made("vm", 2, nil)},
			want: []string{"vm from vm [] taint"},
		},
		{
			name:   "a trigger",
			before: state{made("vm", 1, nil, with("replacementTrigger", 1))}, after: state{made("vm", 2, nil, with("replacementTrigger", 2))},
			want: []string{"vm from vm [] trigger"},
		},
		{
			name:   "nothing that shows",
			before: state{made("vm", 1, nil)}, after: state{made("vm", 2, nil)},
			want: []string{"vm from vm [] unknown"},
		},
		{
			name:   "created again by up --refresh",
			before: state{made("vm", 1, nil)}, after: state{made("vm", 2, nil)}, run: run{Counts: map[string]int{"create": 1}},
		},
		{
			name:   "a state reset",
			before: state{provider("default", 1, nil), made("vm", 1, nil, under("default"))},
			after:  state{provider("default", 2, nil), made("vm", 2, nil, under("default"))}, run: run{Counts: map[string]int{"create": 2}},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			s := newStack(t)
			s.Up(c.before...)
			if c.run.Counts == nil {
				c.run.Counts = map[string]int{"replace": len(c.want)}
			}
			s.Run(c.run, c.after...)
			d := diagnose(t, s.Dir)
			expect(t, d.Replacements.Replacements, describeReplacement, c.want...)
			if (len(d.Resets) == 1) != (c.want == nil) {
				t.Errorf("%d resets", len(d.Resets))
			}
		})
	}
}

func TestCascadeAcrossAFailedRun(t *testing.T) {
	replacing := map[string]int{"replace": 1}
	s := newStack(t)
	s.Up(made("net", 1, props{"cidr": "a"}), made("vm", 1, props{"net": "id-net-1"}, from("net", "net")))
	s.Run(run{Failed: true, Counts: replacing}, made("net", 2, props{"cidr": "b"}), made("vm", 1, props{"net": "id-net-1"}, from("net", "net")))
	s.Run(run{Counts: replacing}, made("net", 2, props{"cidr": "b"}), made("vm", 2, props{"net": "id-net-2"}, from("net", "net")))
	d := diagnose(t, s.Dir)
	expect(t, d.Replacements.Replacements, describeReplacement, "net from net [cidr] input", "vm from net [cidr] input")
	if root := d.Cascades[0].Root; root.Version != "2" || len(root.Children) != 1 {
		t.Errorf("the root of the last cascade is of version %q, with %d children", root.Version, len(root.Children))
	}
}

func TestCascadeNamesAnUpgrade(t *testing.T) {
	s := newStack(t)
	s.Up(provider("default_1", 1, props{"version": "1.0"}), made("vm", 1, nil, under("default_1")))
	s.Run(run{Counts: map[string]int{"replace": 1}}, provider("default_2", 2, props{"version": "2.0"}), made("vm", 2, nil, under("default_2")))
	cites(t, diagnose(t, s.Dir).Cascades[0].Finding, "provider test 1.0 → 2.0", "a guess")
}

func TestRecreationBesideAReplacement(t *testing.T) {
	s := newStack(t)
	s.Up(made("net", 1, nil), made("vm", 1, props{"net": "id-net-1"}, from("net", "net")))
	s.Run(run{Counts: map[string]int{"create": 1, "replace": 1}}, made("net", 2, nil), made("vm", 2, props{"net": "id-net-2"}, from("net", "net")))
	d := diagnose(t, s.Dir)
	expect(t, d.Replacements.Replacements, describeReplacement, "vm from net [] recreated")
	expect(t, d.Resets, func(r *query.Reset) string { return r.Summary }, "Thing net was created again in version 2, not replaced")
}

func TestAnInputSeenUpdatedInPlaceIsNotFollowed(t *testing.T) {
	s := newStack(t)
	for i, vm := range []int{1, 1, 2} {
		s.Run(run{Counts: map[string]int{"replace": vm}}, made("group", i+1, props{"rules": i}),
			made("vm", vm, props{"image": vm, "group": fmt.Sprint("id-group-", i+1)}, from("group", "group")))
	}
	expect(t, diagnose(t, s.Dir).Replacements.Replacements, describeReplacement,
		"group from group [rules] input", "group from group [rules] input", "vm from vm [image group] input")
}

func TestANewNameWithoutAnAliasIsAnotherResource(t *testing.T) {
	s := newStack(t)
	s.Up(made("old", 1, nil), made("db", 1, props{"zone": "a"}))
	s.Run(run{Counts: map[string]int{"create": 1, "delete": 1, "replace": 1}}, made("new", 2, nil), made("db", 2, props{"zone": "b"}))
	expect(t, diagnose(t, s.Dir).Replacements.Replacements, describeReplacement, "db from db [zone] input")
}

func TestImportedAgain(t *testing.T) {
	s := newStack(t)
	s.Up(made("vm", 1, nil))
	s.Run(run{Counts: map[string]int{"import": 1}}, made("vm", 2, nil, func(r *resource) { r.ID = "id-vm-1" }))
	expect(t, diagnose(t, s.Dir).Resets, func(r *query.Reset) string { return r.Summary }, "Thing vm was imported again in version 2, not replaced")
}

func TestReplacementAndRecreationUnderRefresh(t *testing.T) {
	respelled := func(r *resource) { r.Outputs = props{"zones": []int{2, 1}} }
	s := newStack(t)
	s.Up(made("vm", 1, props{"zones": []int{1, 2}}, respelled), made("queue", 1, nil))
	s.Run(run{Counts: map[string]int{"create": 1, "replace": 1}, Environment: withRefresh("c1")},
		made("vm", 2, props{"zones": []int{1, 2}}, respelled), made("queue", 2, nil))
	d := diagnose(t, s.Dir)
	expect(t, d.Replacements.Replacements, describeReplacement, "vm from vm [] unknown")
	cites(t, d.Cascades[0].Finding, "the input and output zones differ in order")
}

func TestUndoneDriftComesAfterAnEdit(t *testing.T) {
	s := newStack(t)
	s.Up(made("vm", 1, props{"size": 1, "zone": "a"}))
	s.Run(refresh, made("vm", 1, props{"size": 2, "zone": "a"}))
	s.Run(run{Counts: map[string]int{"replace": 1}}, made("vm", 2, props{"size": 1, "zone": "b"}))
	expect(t, diagnose(t, s.Dir).Replacements.Replacements, describeReplacement, "vm from vm [zone size] input")
}
