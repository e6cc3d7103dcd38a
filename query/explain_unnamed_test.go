package query_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stackhist/hist/internal/testing/testbackend"
	"github.com/stackhist/hist/query"
)

// diffOf returns the block that --diff prints for a step on a Thing.
func diffOf(op, urn, id string, lines ...string) string {
	return fmt.Sprintf("    ~ test:index:Thing: (%s)\n        [id=%s]\n        [urn=%s]\n      %s\n", op, id, urn, strings.Join(lines, "\n      "))
}

func TestExplainFindsTheStepThatADiffDoesNotMarkAsFailed(t *testing.T) {
	sized := func(name string, size int, fields props) resource {
		return resource{Name: name, Inputs: props{"size": size}, Fields: fields}
	}
	const grows = "~ size: 1 => 2"
	for name, c := range map[string]struct {
		ops      [2]string // on a and b
		counted  string
		after    []resource
		want     []string
		evidence string
	}{
		"the only update": {
			[2]string{"", "update"},
			"",
			[]resource{sized("a", 1, nil), sized("b", 1, nil)},
			[]string{"failure b size"},
			"{it tried size 1 → 2}",
		},
		"one of two updates": {
			[2]string{"update", "update"},
			"~ 1 updated",
			[]resource{sized("a", 2, nil), sized("b", 1, nil)},
			[]string{"failure b size"},
			"{got done updated Thing a}",
		},
		"an update that leaves it unhealthy": {
			[2]string{"update", "update"},
			"~ 1 updated",
			[]resource{sized("a", 2, nil), sized("b", 1, props{"initErrors": []string{"down"}})},
			[]string{"failure b size"},
			"{got done updated Thing a}",
		},
		"a deletion": {
			[2]string{"delete", "delete"},
			"- 1 deleted",
			[]resource{sized("b", 1, nil)},
			[]string{"failure b", "deletion a"},
			"{got done deleted Thing a}",
		},
		"the second half of a replacement": {
			[2]string{"", "replace"},
			"+-1 replaced",
			[]resource{sized("a", 1, nil), sized("b", 1, props{"pendingReplacement": true})},
			[]string{"failure b size"},
			"{it tried size 1 → 2}",
		},
		"none, since the program failed": {
			[2]string{"update", "update"},
			"~ 2 updated",
			[]resource{sized("a", 2, nil), sized("b", 2, nil)},
			[]string{"failure"},
			"{got done updated Thing a, and 1 more}",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStack(t)
			s.Up(sized("a", 1, nil), sized("b", 1, nil))
			s.Run(testbackend.Update{Failed: true}, c.after...)
			text := "Updating (dev):\n"
			for i, name := range []string{"a", "b"} {
				if c.ops[i] != "" {
					text += diffOf(c.ops[i], s.URN(name), "id-"+name, grows, "  --outputs:--", "- size: 1")
				}
			}
			x := explained(t, s.Dir, text+"error: denied\nerror: update failed\nResources:\n    "+c.counted+"\n    1 unchanged\n")
			expect(t, x.Explanations, gist, c.want...)
			cites(t, x.Explanations[0].Finding, "update 2", c.evidence)
		})
	}
}

func TestExplainTakesAnInputBeforeItsOutput(t *testing.T) {
	s := newStack(t)
	s.Up(resource{Name: "db", Inputs: props{"size": 1}})
	x := explained(t, s.Dir, "Updating (dev):\n"+diffOf("replace", s.URN("db"), "id-db", "~ size: 1 => 2", "  --outputs:--", "- size: 1"))
	expect(t, x.Explanations[0].Tree.Changes, func(c query.Change) string { return fmt.Sprint(c.Path, " ", c.New) }, "size 2")
}

func TestExplainFollowsAnAliasThatIsNotYetApplied(t *testing.T) {
	s := newStack(t)
	s.Up(resource{Name: "db", Inputs: props{"size": 1}}, resource{Name: "policy", Type: "test:index:Policy", ID: "id-db"})
	renamed := s.URN("db") + "-main"
	for _, text := range []string{
		"Previewing update (dev):\n" + diffOf("replace", renamed, "id-db", "~ size: 1 => 2"),
		fmt.Sprintf(`{"steps":[{"op":"replace","urn":%q,"diffReasons":["size"],`+
			`"oldState":{"id":"id-db","inputs":{"size":1}},"newState":{"inputs":{"size":2}}}]}`, renamed),
	} {
		x := explained(t, s.Dir, text)
		expect(t, x.Explanations, gist, "replacement db-main size")
		cites(t, x.Explanations[0].Finding, "hist blame db size")
	}
}

func TestAnInputOfItsOwnOutweighsADependencyThatIsOnlyUpdated(t *testing.T) {
	s := newStack(t)
	s.Up(
		resource{Name: "net", Inputs: props{"range": "a"}},
		resource{Name: "host", Inputs: props{"net": "a", "zone": 1}, PropertyDependencies: map[string][]string{"net": {"net"}}},
	)
	x := explained(t, s.Dir, "Previewing update (dev):\n ~  test:index:Thing net update [diff: ~range]\n"+
		" +- test:index:Thing host replace [diff: ~net,zone]\n")
	expect(t, x.Explanations, gist, "replacement host net", "change net range")
	cites(t, x.Explanations[0].Finding, "its net and zone would change")
}
