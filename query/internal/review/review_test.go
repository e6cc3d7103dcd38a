package review

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/query/internal/analysis"
	"github.com/stackhist/hist/query/internal/describe"
	"github.com/stackhist/hist/query/internal/history"
	"github.com/stackhist/hist/query/internal/match"
	. "github.com/stackhist/hist/query/internal/testhistory"
)

// updates returns a history in which the program gives the input p of x each value in turn, from one commit.
func updates(values ...string) []Run {
	var runs []Run
	for _, value := range values {
		runs = append(runs, Up(Thing("x", `"p":`+value).Written()).On("abc"))
	}
	return runs
}

// turns returns a history in which each refresh reads another value than each update sets.
func turns(wished, read string) []Run {
	var runs []Run
	for range 4 {
		runs = append(runs, Up(Thing("x", `"p":`+wished).Written()), Refresh(Thing("x", `"p":`+read)))
	}
	return runs
}

// releases returns a history in which p is a new version on every update.
func releases(commit func(int) string) []Run {
	var runs []Run
	for i := range 7 {
		runs = append(runs, Up(Thing("x", fmt.Sprintf(`"p":"api:1.%d-alpine"`, i)).Written()).On(commit(i)))
	}
	return runs
}

// digests returns a history in which an input is a new random text on every update, from one commit.
func digests(input string) []Run {
	var runs []Run
	for _, pair := range []string{"a1", "b2", "c3", "d4", "e5"} {
		runs = append(runs, Up(Thing("x", fmt.Sprintf(`%q:%q`, input, strings.Repeat(pair, 6))).Written()).On("abc"))
	}
	return runs
}

// verdictOn reviews a --diff preview with one step on x, and returns its verdict and risks. The lines are its properties.
func verdictOn(t *testing.T, runs []Run, op string, lines ...string) (verdict string) {
	t.Helper()
	signs := map[string]string{"update": "~ ", "replace": "+-", "delete": "- ", "create": "+ "}
	Read(t, runs, func(h *history.History) {
		urn := Named(h, "x").URN()
		text := fmt.Sprintf("Previewing update (dev):\n    %s%s: (%s)\n        [urn=%s]\n", signs[op], urn.Type(), op, urn)
		for _, line := range lines {
			text += "      " + line + "\n"
		}
		said, err := transcript.Parse([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		m := match.New(analysis.NewPass(h, h.Everything()), said)
		steps := Judge(m, m.Resolve(said.Runs[0], transcript.Run{}), &describe.Writer{History: h}, Options{}).Steps
		if len(steps) != 1 {
			t.Fatalf("%d steps in:\n%s", len(steps), text)
		}
		found := lists.Map(steps[0].Risks, func(f Finding) string { return string(f.Risk) })
		verdict = strings.Join(lists.Distinct(append([]string{string(steps[0].Verdict)}, found...)), ", ")
	})
	return verdict
}

func TestVerdictOfAnUpdate(t *testing.T) {
	stamps := updates(`"v1 2026-01-01T10:00:00Z"`, `"v1 2026-01-02T11:00:00Z"`, `"v1 2026-01-03T12:00:00Z"`, `"v1 2026-01-04T13:00:00Z"`, `"v1 2026-01-05T14:00:00Z"`)
	edited := []Run{Up(Thing("x", `"p":1,"q":1`)), Refresh(Thing("x", `"p":1,"q":1`)), Refresh(Thing("x", `"p":2,"q":1`))}
	policy := turns(`"{\"Action\":[\"get\",\"put\"]}"`, `"{ \"Action\": [\"put\", \"get\"] }"`)
	for _, c := range []struct {
		name, want string
		runs       []Run
		lines      string
	}{
		{"a new wish", "change", updates(`1`), `~ p: 1 => 2`},
		{"a value that is not yet known", "change", updates(`"a"`), `~ p: "a" => [unknown]`},
		{"a new order that the program asks for", "change", updates(`["a","b"]`), `~ p: [|    ~ [0]: "a" => "b"|    ~ [1]: "b" => "a"|  ]`},
		{"another letter case that the program asks for", "change", updates(`"Admin"`), `~ p: "Admin" => "admin"`},
		{"a default that the program stops setting", "change", updates(`false`), `- p: false`},
		{"a number for a text in JSON", "change", updates(`"{\"code\":\"500\"}"`), `~ p: (json) {|    ~ code: "500" => 500|  }`},
		{"the same beside a flap of its format", "change", turns(`"{\"code\":\"500\"}"`, `"{ \"code\": \"500\" }"`), `~ p: (json) {|    ~ code: "500" => 500|  }`},
		{"another empty choice", "change", updates(`{"block":{}}`), `~ p: {|    + allow: {}|    - block: {}|  }`},
		{"an empty selector", "change", updates(`{"a":1}`), `~ p: {|    + namespaceSelector: {}|  }`},
		{"an empty list", "change", updates(`1`), `+ ingress: []`},
		{"a final newline", "change", updates(`"a\n"`), `~ p: "a\n" => "a"`},
		{"no value", "unknown", updates(`1`), `p: 1`},
		{"a secret", "change", updates(Secret("AAAA")), `~ p: [secret] => [secret]`},
		{"a secret that a refresh has written", "unknown, unverified", append(updates(Secret("AAAA")), Refresh(Thing("x", `"p":`+Secret("BBBB")).Written())), `~ p: [secret] => [secret]`},

		{"drift", "reverts", edited, `~ p: 2 => 1`},
		{"drift, and a third value", "reverts", edited, `~ p: 2 => 3`},
		{"drift beside a change", "reverts", edited, `~ p: 2 => 1|~ q: 1 => 2`},
		{"drift that no line shows, and that the program may have taken in", "reverts", edited, `~ q: 1 => 2`},
		{"drift, and no value", "reverts", edited, `q: 1`},
		{"drift that only the text shows", "reverts", updates(`1`), `~ p: 5 => 1`},
		{"an old text", "change", updates(`5`, `1`), `~ p: 5 => 1`},

		{"a time that always changes", "noise", stamps, `~ p: "v1 2026-01-05T14:00:00Z" => "v1 2026-01-06T15:00:00Z"`},
		{"a time long before", "change", stamps, `~ p: "v1 2026-01-05T14:00:00Z" => "v1 2020-01-06T15:00:00Z"`},
		{"a time far ahead", "change", stamps, `~ p: "v1 2026-01-05T14:00:00Z" => "v1 2199-01-06T15:00:00Z"`},
		{"a release beside that time", "change", stamps, `~ p: "v1 2026-01-05T14:00:00Z" => "v2 2026-01-06T15:00:00Z"`},
		{"that time, and another input", "change", stamps, `~ p: "v1 2026-01-05T14:00:00Z" => "v1 2026-01-06T15:00:00Z"|+ q: 1`},
		{"that time, and a secret that may change", "unknown", stamps, `~ p: "v1 2026-01-05T14:00:00Z" => "v1 2026-01-06T15:00:00Z"|  q: [secret]`},
		{"that time's removal", "change", stamps, `- p: "v1 2026-01-05T14:00:00Z"`},
		{"a release after many, from unknown commits", "change", releases(func(int) string { return "" }), `~ p: "api:1.6-alpine" => "api:1.7-alpine"`},
		{"a release after many, each from its commit", "change", releases(strconv.Itoa), `~ p: "api:1.6-alpine" => "api:1.7-alpine"`},
		{"a release after many, all from one commit", "change", releases(func(int) string { return "abc" }), `~ p: "api:1.6-alpine" => "api:1.7-alpine"`},
		{"a random text that always changes", "noise", digests("p"), `~ p: "e5e5e5e5e5e5" => "f6f6f6f6f6f6"`},
		{"one that names what is deployed", "change", digests("imageDigest"), `~ imageDigest: "e5e5e5e5e5e5" => "f6f6f6f6f6f6"`},
		{"a count that was raised again and again", "change", updates(`2`, `3`, `4`, `5`, `6`), `~ p: 6 => 0`},

		{"the cloud's order", "noise", turns(`["b","a"]`, `["a","b"]`), `~ p: [|    ~ [0]: "a" => "b"|    ~ [1]: "b" => "a"|  ]`},
		{"a new member beside that order", "change", turns(`["b","a"]`, `["a","b"]`), `~ p: [|    ~ [0]: "a" => "b"|    ~ [1]: "b" => "c"|  ]`},
		{"the cloud's JSON", "noise", policy, `~ p: (json) {|    ~ Action: [|        ~ [0]: "put" => "get"|        ~ [1]: "get" => "put"|      ]|  }`},
		{"a new action in that JSON", "change", policy, `~ p: (json) {|    ~ Action: [|          [0]: "put"|          [1]: "get"|        + [2]: "delete"|      ]|  }`},
		{"a value that an autoscaler keeps setting", "reverts", turns(`2`, `8`), `~ p: 8 => 2`},
		{"a value that two branches take turns at", "change", updates(`"a"`, `"b"`, `"a"`, `"b"`, `"a"`), `~ p: "a" => "b"`},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			if got := verdictOn(t, c.runs, "update", strings.Split(c.lines, "|")...); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestVerdictOfOtherSteps(t *testing.T) {
	x, other := Thing("x", `"p":1`), Thing("other", ``)
	retained := func(p string) Resource { return Thing("x", `"q":1,"p":`+p).With(`"retainOnDelete":true`) }
	database := func(p string) Resource { return Thing("aws:rds/instance:Instance::x", `"p":`+p) }
	replacements := func(with func(p string) Resource) []Run {
		return lists.Map([]string{"1", "2", "3"}, func(p string) Run { return Up(with(p).As("id-" + p).Made()) })
	}
	instance := func(is string) Resource {
		return Thing("aws:ec2/instance:Instance::x", `"p":1`).Out(`"instanceState":"` + is + `"`)
	}
	function := func(code string) Resource {
		return Thing("aws:lambda/function:Function::x", `"p":1`).Out(`"p":1,"codeSha256":"` + code + `"`)
	}
	bucket := func(name string) Resource { return Thing(name, `"name":"shop-orders"`).As("shop-orders") }
	for _, c := range []struct {
		name, want string
		runs       []Run
		op         string
		lines      []string
	}{
		{"a deletion of an unknown type", "destructive, unverified", updates(`1`), "delete", nil},
		{"of an object that another has too", "destructive, unintended, unverified", []Run{Up(bucket("x"), bucket("twin"))}, "delete", nil},
		{"that leaves it in the cloud", "change", []Run{Up(bucket("x").With(`"retainOnDelete":true`), bucket("twin"))}, "delete", nil},
		{"a retained replacement that loses drift", "reverts", []Run{Up(retained(`1`)), Refresh(retained(`1`)), Refresh(retained(`2`))}, "replace", []string{`~ q: 1 => 2`}},
		{"of what holds data", "destructive, data-loss", []Run{Up(database(`1`))}, "delete", nil},
		{"of what holds none", "destructive", []Run{Up(Thing("aws:ecs/taskDefinition:TaskDefinition::x", ``))}, "delete", nil},
		{"a replacement of an unknown type", "destructive, unverified", updates(`1`), "replace", []string{`~ p: 1 => 2`}},
		{"that the history shows to be routine", "destructive", replacements(func(p string) Resource { return Thing("x", `"p":`+p) }), "replace", []string{`~ p: 3 => 4`}},
		{"but not if its name suggests data", "destructive, unverified", replacements(func(p string) Resource { return Thing("acme:index:Volume::x", `"p":`+p) }), "replace", []string{`~ p: 3 => 4`}},
		{"a release of a stopped instance", "change", []Run{Up(instance("running")), Refresh(instance("stopped"))}, "update", []string{`~ p: 1 => 2`}},
		{"a provider for another server", "change, unverified", []Run{Up(Provider("x", `"host":"a"`), other.Under("x"))}, "update", []string{`~ host: "a" => "b"`}},
		{"that has no resources", "change", []Run{Up(Provider("x", `"host":"a"`), other)}, "update", []string{`~ host: "a" => "b"`}},
		{"but not for another input", "destructive, unverified", replacements(func(p string) Resource { return Thing("x", `"q":1,"p":`+p) }), "replace", []string{`~ q: 1 => 2`}},
		{"nor is its deletion", "destructive, unverified", replacements(func(p string) Resource { return Thing("x", `"p":`+p) }), "delete", nil},
		{"a deletion that the provider does not carry out", "change", []Run{Up(Thing("aws:cloudwatch/logGroup:LogGroup::x", `"skipDestroy":true`))}, "delete", nil},
		{"a command that has nothing to undo", "destructive", []Run{Up(Thing("command:local:Command::x", `"create":"a"`))}, "delete", nil},
		{"one that has", "destructive, unverified", []Run{Up(Thing("command:local:Command::x", `"delete":"dropdb app"`))}, "delete", nil},
		{"retention that is not yet known", "change, unverified", []Run{Up(database(`1,"backupRetentionPeriod":7`))}, "update", []string{`~ backupRetentionPeriod: 7 => [unknown]`}},
		{"a release over code that was edited by hand", "reverts", []Run{Up(function("a")), Refresh(function("a")), Refresh(function("b"))}, "update", []string{`~ p: 1 => 2`}},
		{"or edited before every refresh", "reverts", []Run{Up(function("a")), Refresh(function("b")), Refresh(function("c")), Refresh(function("d"))}, "update", []string{`~ p: 1 => 2`}},
		{"but what holds data never is", "destructive, data-loss", replacements(database), "replace", []string{`~ p: 3 => 4`}},
		{"one for drift", "destructive, unintended, reverts, unverified", []Run{Up(x), Refresh(x), Refresh(Thing("x", `"p":2`))}, "replace", []string{`~ p: 2 => 1`}},
		{"or for drift in the outputs alone", "destructive, unintended, reverts, unverified", []Run{Up(x), Refresh(x), Refresh(x.Out(`"p":2`))}, "replace", []string{`  p: 1`}},
		{"shorter retention", "change, data-loss", []Run{Up(database(`1,"backupRetentionPeriod":7`))}, "update", []string{`~ backupRetentionPeriod: 7 => 1`}},
		{"longer retention", "change", []Run{Up(database(`1,"backupRetentionPeriod":7`))}, "update", []string{`~ backupRetentionPeriod: 7 => 14`}},
		{"access for all", "change, opens-access", []Run{Up(database(`1,"publiclyAccessible":false`))}, "update", []string{`~ publiclyAccessible: false => true`}},
		{"a creation of what the cloud lost", "reverts", []Run{Up(x, other), Refresh(other).Counting("delete", 1)}, "create", nil},
		{"of what left the state with no deletion", "change, unverified", []Run{Up(x, other), Up(other).Counting("same", 1).Failing()}, "create", nil},
		{"the end of ignoreChanges", "reverts", []Run{Up(x), Refresh(x), Refresh(Thing("x", `"p":2`)), Up(Thing("x", `"p":2`).With(`"ignoreChanges":["p"]`))}, "update", []string{`~ p: 2 => 1`}},
		{"of what the program dropped", "change", []Run{Up(x, other), Up(other).Counting("delete", 1)}, "create", nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			if got := verdictOn(t, c.runs, c.op, c.lines...); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}
