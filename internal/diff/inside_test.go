package diff

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/stackhist/hist/internal/document"
	"github.com/stackhist/hist/internal/testing/testseed"
)

func TestInsideDocuments(t *testing.T) {
	for _, c := range []struct{ before, after, want string }{
		{`{"Action":["a","b"]}`, `{"Action":["b","a"]}`, "Action:order"},
		{`{"Action":["a"]}`, `{"Action":"a"}`, "Action:type"},
		{`{"Action":["a"]}`, `{"Action":"b"}`, "Action[0]"},
		{`{"Action":"a"}`, `{"Action":["a","b"]}`, "Action"},
		{`{"Resource":"logs"}`, `{"Resource":"Logs"}`, "Resource"},
		{`{"a":1}`, `{"a":1,"Sid":"","mounts":[]}`, "Sid:empty mounts:empty"},
		{`{"a":1}`, `{"a":1,"cpu":0,"privileged":false}`, "cpu:zero privileged:zero"},
		{`{"a":1}`, `{"a":1,"essential":false,"replicas":0}`, "essential replicas"},
		{`{"a":1}`, `{"a":1,"runAsUser":0,"tls":false}`, "runAsUser tls"},
		{`{"a":1}`, `{"a":1,"DEBUG":false,"aws:SecureTransport":false}`, `DEBUG ["aws:SecureTransport"]`},
		{`{"a":1}`, `{"a":1,"limits":{"cpu":0}}`, "limits.cpu"},
		{`{"__meta":1}`, `{"__meta":2}`, "__meta"},
		{"a: 1\nb: 2\n", `{"b":2,"a":3}`, "a"},
		{`{"a":1}`, "no document", ""},
	} {
		if changes, _ := Inside(c.before, c.after); summary(changes) != c.want {
			t.Errorf("%s to %s: got %q, want %q", c.before, c.after, summary(changes), c.want)
		}
	}
}

func TestStringsAsAWhole(t *testing.T) {
	for _, c := range []struct {
		before, after, want string
		likeness            Likeness
	}{
		{`{"a":1,"b":["x"]}`, `{"b":"x","a":1}`, ":json-format", Different},
		{`{"a":1,"b":"x"}`, `{ "b": "x", "a": 1 }`, ":json-format", Identical},
		{`{"a":"500"}`, `{"a":500}`, ":json-format", Different},
		{`{"a":1,"b":null}`, `{"a":1}`, ":json-format", Different},
		{`{"a":[1,2]}`, `{"a":[2,1]}`, ":json-format", Rearranged},
		{`{"a":1}`, `{"a":1,"cpu":0}`, ":json-format", Different},
		{"a: 1\nb: x\n", "b: 'x' # why\na: 1\n", ":yaml-format", Rearranged},
		{"a\r\nb", "a\nb\n", ":line-endings", Different},
		{"TCP", "tcp", ":case", Different},
		{`{"Resource":"logs"}`, `{"Resource":"Logs"}`, "", Different},
		{"ls -r\nexit", "ls -R\nexit", "", Different},
	} {
		changes := Values(c.before, c.after)
		if len(changes) != 1 || summary(changes) != c.want || LikenessOf(c.before, c.after) != c.likeness {
			t.Errorf("%s to %s: got %+v", c.before, c.after, changes)
		}
	}
}

func TestAnEmptyObjectThatSaysSomething(t *testing.T) {
	for _, c := range []struct{ before, after, want string }{
		{`{"action":{"allow":{}}}`, `{"action":{"block":{}}}`, "action"},
		{`{"action":{"allow":{},"block":null}}`, `{"action":{"allow":null,"block":{}}}`, "action"},
		{`{"action":{"allow":{}}}`, `{"action":{"allow":{},"block":null}}`, "action.block:empty"},
		{`{"a":{"n":1,"tags":{}}}`, `{"a":{"n":1,"labels":{}}}`, "a.labels:empty a.tags:empty"},
		{`{"from":{"n":1}}`, `{"from":{"n":1,"namespaceSelector":{}}}`, "from.namespaceSelector"},
		{`{"spec":{"n":1}}`, `{"spec":{"n":1,"nodeSelector":{}}}`, "spec.nodeSelector:empty"},
	} {
		if got := summary(Properties(Inputs, properties(t, c.before), properties(t, c.after))); got != c.want {
			t.Errorf("%s to %s: got %q, want %q", c.before, c.after, got, c.want)
		}
	}
}

// A policy is a list of statements, and a statement has a set of words under each key.
type policy []map[string][]string

var (
	policyKeys  = []string{"Action", "NotAction", "Resource", "Principal"}
	policyWords = rapid.SampledFrom([]string{"*", "s3:Get", "s3:get", "s3:Put", "logs", "Logs", "logs/*"})
	statements  = rapid.MapOfN(rapid.SampledFrom(policyKeys), rapid.SliceOfNDistinct(policyWords, 1, 3, rapid.ID), 1, 3)
)

// meaning is the model: a policy without its order.
func (p policy) meaning() string {
	var all []string
	for _, statement := range p {
		var parts []string
		for _, key := range slices.Sorted(maps.Keys(statement)) {
			parts = append(parts, key+"="+strings.Join(slices.Sorted(slices.Values(statement[key])), ","))
		}
		all = append(all, strings.Join(parts, " "))
	}
	slices.Sort(all)
	return strings.Join(all, "\n")
}

// spell writes a policy as it is or, if freely, in any of the ways that a cloud might.
func (p policy) spell(t *rapid.T, freely bool) string {
	chance := func() bool { return freely && rapid.Bool().Draw(t, "respell") }
	list := func(members []any) any {
		if chance() {
			members = rapid.Permutation(members).Draw(t, "order")
		}
		if len(members) == 1 && chance() {
			return members[0]
		}
		return members
	}
	var written []any
	for _, statement := range p {
		object := map[string]any{"Effect": "Allow"}
		for _, key := range slices.Sorted(maps.Keys(statement)) {
			var words []any
			for _, word := range statement[key] {
				words = append(words, word)
			}
			object[key] = list(words)
		}
		if chance() {
			object["Sid"], object["Condition"] = "", map[string]any{}
		}
		written = append(written, object)
	}
	format := document.JSON
	if chance() {
		format = document.YAML
	}
	return document.Close(map[string]any{"Version": "2012-10-17", "Statement": list(written)}, format)
}

func TestARespelledPolicyIsCosmeticAndAnEditedOneIsNot(t *testing.T) {
	testseed.Check(t, func(t *rapid.T) {
		before := policy(rapid.SliceOfN(statements, 1, 4).Draw(t, "policy"))
		if a, b := before.spell(t, true), before.spell(t, true); !Equivalent(a, b) {
			t.Fatalf("these differ:\n%s\n%s", a, b)
		}
		after, at := slices.Clone(before), rapid.IntRange(0, len(before)-1).Draw(t, "at")
		after[at] = maps.Clone(after[at])
		key := rapid.SampledFrom(slices.Sorted(maps.Keys(after[at]))).Draw(t, "key")
		switch rapid.IntRange(0, 3).Draw(t, "edit") {
		case 0:
			after = append(after, statements.Draw(t, "statement"))
		case 1:
			after[at][key] = append(slices.Clone(after[at][key]), "added")
		case 2:
			after[at][key] = append([]string{strings.ToUpper(after[at][key][0])}, after[at][key][1:]...)
		default:
			after[at][rapid.SampledFrom(policyKeys).Draw(t, "other key")] = []string{policyWords.Draw(t, "word")}
		}
		freely := rapid.Bool().Draw(t, "freely")
		if a, b := before.spell(t, freely), after.spell(t, freely); Equivalent(a, b) != (before.meaning() == after.meaning()) {
			t.Fatalf("Equivalent is %t of\n%s\n%s", Equivalent(a, b), a, b)
		}
	})
}
