package replace

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/history"
	. "github.com/stackhist/hist/query/internal/testhistory"
)

// vm is the resource that the rules are asked about, and next its replacement.
func vm(inputs string) Resource   { return Thing("vm", inputs).As("vm-old") }
func next(inputs string) Resource { return Thing("vm", inputs).As("vm-new") }

var (
	oldNet, newNet = Thing("net", `"cidr":"a"`).As("net-old"), Thing("net", `"cidr":"b"`).As("net-new")
	oldKey, newKey = `"key":` + Secret("AAAA"), `"key":` + Secret("BBBB")
	east, west     = Provider("east", `"region":"e"`), Provider("west", `"region":"w"`)
)

// alone is the replacement of vm, and withNet that of vm and of net.
func alone(before, after Resource) []Run { return []Run{Up(before), Up(after)} }

func withNet(before, after Resource) []Run { return []Run{Up(oldNet, before), Up(newNet, after)} }

// fedByNet is withNet for a property that depends on net.
func fedByNet(property, before, after string) []Run {
	return withNet(vm(before).From(property, "net"), next(after).From(property, "net"))
}

const netURN = `"urn:pulumi:dev::shop::test:index:Thing::net"`

// answers has, for each rule, a history that it accounts for and one that it must not.
var answers = []struct {
	rule          func(*inquiry) *answer
	want          string
	applies, miss []Run
	// keys are those that the engine names where it applies.
	keys []string
}{
	{rule: (*inquiry).tainted, want: "taint", applies: alone(vm(``).With(`"taint":true`), next(``)), miss: alone(vm(``).With(`"taint":true`), vm(`"a":1`))},
	{
		rule: (*inquiry).triggered, want: "trigger",
		applies: alone(vm(``).With(`"replacementTrigger":1`), next(``).With(`"replacementTrigger":2`)),
		miss:    alone(vm(``), next(``).With(`"replacementTrigger":2`)),
	},
	{rule: (*inquiry).forcedSaysEngine, want: "forced", keys: []string{"id"}, applies: alone(vm(``), next(``)), miss: alone(vm(``), next(``))},
	{
		rule: (*inquiry).tiedByOption, want: "net through replaceWith",
		applies: withNet(vm(`"a":1`), next(`"a":2`).With(`"replaceWith":[`+netURN+`]`)),
		miss:    []Run{Up(oldNet, vm(``)), Up(newNet.As("net-old"), next(``).With(`"replaceWith":[`+netURN+`]`))},
	},
	{rule: (*inquiry).tiedByOption, want: "net through deletedWith", applies: withNet(vm(``), next(``).With(`"deletedWith":`+netURN)), miss: withNet(vm(``), next(``))},
	{
		rule: (*inquiry).followsProvider, want: "west through provider",
		applies: []Run{Up(east, west, vm(`"a":1`).Under("east")), Up(east, west, next(`"a":2`).Under("west"))},
		miss: []Run{
			Up(Provider("default_1", `"version":"1"`), vm(``).Under("default_1")), Up(Provider("default_2", `"version":"2"`), next(``).Under("default_2")),
		},
	},
	{
		rule: (*inquiry).differsSaysEngine, want: "provider-diff", keys: []string{"a"},
		applies: alone(vm(`"a":1`), next(`"a":1`)), miss: alone(vm(`"a":1`), next(`"a":1`)),
	},
	{
		rule: (*inquiry).followsSuspect, want: "net through net",
		applies: fedByNet("net", `"net":"net-old"`, `"net":"net-new"`), miss: fedByNet("spec", `"spec":{"size":1}`, `"spec":{"size":2}`),
	},
	{
		rule: (*inquiry).followsSuspect, want: "net through spec", // the old id holds the new
		applies: []Run{Up(oldNet, vm(`"spec":{"in":"/net-old"}`).From("spec", "net")), Up(newNet.As("net-o"), next(`"spec":{"in":"/net-o"}`).From("spec", "net"))},
		miss:    []Run{Up(oldNet, vm(`"spec":{"in":"/net-old"}`).From("spec", "net")), Up(newNet.As("net-o"), next(`"spec":{"in":"/net-old/a"}`).From("spec", "net"))},
	},
	{rule: (*inquiry).ownSuspect, want: "input", applies: alone(vm(`"a":1`), next(`"a":2`)), miss: alone(vm(`"tags":{"a":1}`), next(`"tags":{"a":2},"ipv6":false`))},
	{rule: (*inquiry).followsSecret, want: "net through key", applies: fedByNet("key", oldKey, newKey), miss: withNet(vm(oldKey), next(newKey))},
	{
		rule: (*inquiry).followsEdit, want: "net through tags",
		applies: fedByNet("tags", `"tags":{"a":"net-old"}`, `"tags":{"a":"net-new"}`), miss: fedByNet("tags", `"tags":{"a":1}`, `"tags":{"a":2}`),
	},
	{rule: (*inquiry).secretSaysEngine, want: "input", keys: []string{"key"}, applies: alone(vm(oldKey), next(newKey)), miss: alone(vm(oldKey), next(newKey))},
	{
		rule: (*inquiry).takenAlong, want: "net through net", applies: fedByNet("net", `"net":"main"`, `"net":"main"`),
		miss: []Run{Up(oldNet, vm(`"net":"main"`).From("net", "net")), Up(oldNet, next(`"net":"main"`).From("net", "net"))},
	},
	{rule: (*inquiry).ownEdit, want: "input", applies: alone(vm(`"tags":{"a":1}`), next(`"tags":{"a":2}`)), miss: alone(vm(`"name":"vm-1a2b3c4"`), next(`"name":"vm-9f8e7d6"`))},
	{rule: (*inquiry).forced, want: "forced", applies: []Run{Up(vm(``)), Up(next(``)).Flag("replace")}, miss: []Run{Up(vm(``)), Up(next(``)).Flag("target")}},
	{
		rule: (*inquiry).undoesDrift, want: "drift",
		applies: []Run{Up(vm(`"a":1`)), Refresh(vm(`"a":1`).Out(`"a":2`)), Up(next(`"a":1`))},
		miss:    []Run{Up(vm(`"a":1`).Out(`"a":2`)), Up(next(`"a":1`))},
	},
	{rule: (*inquiry).respelling, want: "spelling", applies: alone(vm(`"a":"A"`), next(`"a":"a"`)), miss: alone(vm(`"a":"A"`), next(`"a":"b"`))},
	{rule: (*inquiry).possibleSecret, want: "secret", applies: alone(vm(oldKey), next(newKey)), miss: alone(vm(oldKey), next(oldKey))},
	{rule: (*inquiry).resumed, want: "resumed", applies: alone(vm(``).With(`"pendingReplacement":true`), next(``)), miss: alone(vm(``), next(``))},
}

func (a *answer) String() string {
	switch {
	case a == nil:
		return ""
	case a.upstream != nil:
		return a.upstream.URN.Name() + " through " + a.through
	}
	return string(a.cause)
}

func inquireAfterVM(h *history.History, keys []string) *inquiry {
	t := newTracer(h)
	l := t.newLink(h.EventAt(Named(h, "vm"), h.Latest()))
	if keys != nil {
		h.Versions[h.Latest()].Logged = true
		h.Recorded(h.Latest()).Events = &state.Events{Replacements: []state.ReplaceEvent{{URN: string(l.URN), Keys: keys}}}
	}
	return t.inquire(l)
}

func TestRules(t *testing.T) {
	tested := map[uintptr]bool{}
	for _, c := range answers {
		tested[reflect.ValueOf(c.rule).Pointer()] = true
		Check(t, []Case{Says(c.want, c.want, c.applies...)}, func(h *history.History) []string { return []string{c.rule(inquireAfterVM(h, c.keys)).String()} })
		Check(t, []Case{Says("not "+c.want, "", c.miss...)}, func(h *history.History) []string { return []string{c.rule(inquireAfterVM(h, nil)).String()} })
	}
	for i, rule := range rules {
		if !tested[reflect.ValueOf(rule).Pointer()] {
			t.Errorf("rule %d has no case", i)
		}
	}
}

func TestSuspicions(t *testing.T) {
	const before = `"plain":1,"gone":1,"name":"a","undone":1,"tags":{"a":1},"listed":1,`
	runs := []Run{
		Up(vm(before + `"inPlace":1`)), Up(vm(before + `"inPlace":2`)), Refresh(vm(before + `"inPlace":2,"undone":2`)),
		Up(next(`"plain":2,"name":"b","undone":1,"tags":{"a":2},"listed":2,"inPlace":3,"added":false`).With(`"replaceOnChanges":["listed"]`)),
	}
	Check(t, []Case{Says("likeliest first", "listed; plain; gone; name; added; undone; inPlace; tags.a", runs...)},
		func(h *history.History) []string { return history.Paths(inquireAfterVM(h, nil).edited) })
}

// cascades words each as its root, the cause, and the tree below it.
func cascades(h *history.History) (said []string) {
	var below func(*Node) string
	below = func(n *Node) (text string) {
		for _, child := range n.Children {
			text += " > " + child.URN.Name() + below(child)
		}
		return text
	}
	for _, c := range Find(h, h.Everything()).Cascades {
		text := fmt.Sprint(c.Root.URN.Name(), " ", c.Root.Cause, below(c.Root), " ", c.Severity)
		if c.Fed != nil {
			text += fmt.Sprint(" from ", c.Fed.Output, " of ", c.Fed.Stack)
		}
		if c.Lack != nil {
			text += fmt.Sprint(" lacked ", c.Lack.Keys, " since ", c.Lack.LostIn)
		}
		said = append(said, text)
	}
	return said
}

func TestCascades(t *testing.T) {
	app := func(inputs string) Resource { return Thing("app", inputs).From("net", "net") }
	reference := func(id string) Resource {
		return Thing("pulumi:pulumi:StackReference::ref", `"name":"org/base/prod"`).With(`"external":true`).Out(`"outputs":{"client":"` + id + `"}`)
	}
	dynamic := func(r func(string) Resource, code, outputs string) Resource {
		return r(`"__provider":"` + code + `","email":"a"`).Out(outputs)
	}
	oldCopy := func(r Resource) Resource { return r.With(`"delete":true`) }
	Check(t, []Case{
		Says("a chain", "net input > vm warning", fedByNet("net", `"net":"net-old"`, `"net":"net-new"`)...),
		Says("an update that only follows", "net input > app info", Up(oldNet, app(`"net":"net-old"`)), Up(newNet, app(`"net":"net-new"`))),
		Says("one with a change of its own", "net input info", Up(oldNet, app(`"net":"net-old","n":1`)), Up(newNet, app(`"net":"net-new","n":2`))),
		Says("from another stack", "vm input info from client of base/prod",
			Up(reference("client-1"), vm(`"id":"client-1"`).From("id", "ref")), Up(reference("client-2"), next(`"id":"client-2"`).From("id", "ref"))),
		Says("beside another stack", "vm input info",
			Up(reference("client-1"), vm(`"id":"a"`).From("id", "ref")), Up(reference("client-2"), next(`"id":"b"`).From("id", "ref"))),
		Says("after its outputs were wiped", "vm input warning lacked [email] since 1",
			Up(dynamic(vm, "a", ``)), Up(dynamic(vm, "b", `"email":null`)), Up(dynamic(next, "c", ``))),
		Says("with its outputs whole", "vm input warning", Up(dynamic(vm, "a", ``)), Up(dynamic(next, "c", ``))),
		Says("old copies in a lone state", "net input > vm warning",
			Up(newNet, next(`"net":"net-new"`).From("net", "net"), oldCopy(oldNet), oldCopy(vm(`"net":"net-old"`)))),
		Says("new ids after a gap", "", Up(vm(``)), Up().Lost(), Up(next(``))),
		Says("a counted replacement in a gap", "vm unknown warning", Up(vm(``)), Up(next(``)).Counting("replace", 1).Lost(), Up(next(``))),
		Says("restored by an edit, and replaced", "vm input info", Up(oldNet, vm(`"a":1`)), Refresh(oldNet), Up(oldNet, next(`"a":2`)).Counting("replace", 1)),
		Says("created again", "", Up(oldNet, vm(`"a":1`)), Refresh(oldNet), Up(oldNet, next(`"a":2`)).Counting("create", 1)),
	}, cascades)
}

func TestResets(t *testing.T) {
	under := func(id string, r Resource) Run { return Up(Provider("default", ``).As(id), r.Under("default")) }
	Check(t, []Case{
		Says("created again", "vm", Up(vm(``)), Up(next(``)).Counting("create", 1)),
		Says("counted as replaced", "", Up(vm(``)), Up(next(``)).Counting("replace", 1)),
		Says("beside a replacement", "vm", Up(oldNet, vm(``)), Up(newNet, next(``)).Counting("create", 1).Counting("replace", 1)),
		Says("imported again", "vm imported", Up(vm(``).Made()), Up(vm(``).Made()).Counting("import", 1)),
		Says("a new state", "vm whole", under("one", vm(``)), under("two", next(``)).Counting("create", 2)),
	}, func(h *history.History) (said []string) {
		for _, r := range Find(h, h.Everything()).Resets {
			said = append(said, r.URNs[0].Name()+map[bool]string{true: " whole"}[r.Whole]+map[bool]string{true: " imported"}[r.Imported])
		}
		return said
	})
}
