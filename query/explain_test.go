package query_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/testing/testbackend"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/query"
)

func explained(t *testing.T, backendDir, text string) (x *query.Explained) {
	t.Helper()
	message, err := query.ReadMessage(strings.NewReader(text))
	check(t, err)
	ask(t, backendDir, func(h *query.History) {
		x, err = h.Explain(message)
		check(t, err)
	})
	return x
}

func gist(e *query.Explanation) string {
	return strings.TrimSpace(fmt.Sprint(e.Topic, " ", e.URN.Name(), " ", e.Path))
}

func TestExplainTellsDriftInTheTextFromDefaultsAndOutputs(t *testing.T) {
	s := newStack(t)
	s.Up(resource{Name: "db", Inputs: props{"size": 1}, Outputs: props{"size": 1, "port": 5432, "load": 3}})
	x := explained(t, s.Dir, "Previewing refresh (dev):\n ~  test:index:Thing db refresh [diff: +port,tags~load,size]\n")
	expect(t, x.Explanations, gist, "drift db size", "drift db tags", "noise db port", "noise db load")
}

func TestExplainEndsInACycleOfDependencies(t *testing.T) {
	s := newStack(t)
	s.Up(resource{Name: "a"}, resource{Name: "b"})
	s.Up(
		resource{Name: "a", Inputs: props{"peer": "b"}, PropertyDependencies: map[string][]string{"peer": {"b"}}},
		resource{Name: "b", Inputs: props{"peer": "a"}, PropertyDependencies: map[string][]string{"peer": {"a"}}},
	)
	x := explained(t, s.Dir, "Previewing update (dev):\n +- test:index:Thing a replace [diff: ~peer]\n +- test:index:Thing b replace [diff: ~peer]\n")
	expect(t, x.Explanations, gist, "replacement a peer")
}

func TestExplainFollowsDependsOnOnlyInStatesOfEarlyReleases(t *testing.T) {
	for created, want := range map[string][]string{
		"":                     {"replacement net range"},
		"2024-12-31T00:00:00Z": {"replacement net range", "replacement host size"},
	} {
		s := newStack(t)
		s.Up(
			resource{Name: "net", Inputs: props{"range": "a"}, Created: created},
			resource{Name: "host", Inputs: props{"size": 1}, Dependencies: []string{"net"}, Created: created},
		)
		x := explained(t, s.Dir, "Previewing update (dev):\n +- test:index:Thing net replace [diff: ~range]\n"+
			" +- test:index:Thing host replace [diff: ~size]\n")
		expect(t, x.Explanations, gist, want...)
	}
}

func TestExplainLeavesOutTheRunsOfOtherStacks(t *testing.T) {
	s := newStack(t)
	s.Up(resource{Name: "a", Inputs: props{"size": 1}}, resource{Name: "b"})
	x := explained(t, s.Dir, "Previewing update (prod):\n -  test:index:Thing b delete\nPreviewing update (dev):\n ~  test:index:Thing a update [diff: ~size]\n")
	expect(t, x.Explanations, gist, "change a size")
	if len(x.Unmatched) != 1 || !strings.Contains(x.Unmatched[0], "prod") {
		t.Errorf("unmatched: %q", x.Unmatched)
	}
}

func TestExplainGoesByValuesBetweenLikeVersions(t *testing.T) {
	s := newStack(t)
	for size := range 4 {
		s.Up(resource{Name: "db", Inputs: props{"size": size}})
	}
	x := explained(t, s.Dir, "Updating (dev):\n    ~ test:index:Thing: (update)\n        [urn="+s.URN("db")+"]\n      ~ size: 1 => 2\n")
	if version := x.Runs[0].Version; version == nil || *version != "3" {
		t.Errorf("runs: %+v", x.Runs)
	}
}

func TestExplainSuspectsALostOutputThatAnErrorNames(t *testing.T) {
	s := newStack(t)
	s.Up(resource{Name: "db", Inputs: props{"size": 1}, Outputs: props{"size": 1, "endpoint": "db.example.com"}})
	s.Up(resource{Name: "db", Inputs: props{"size": 2}, Outputs: props{"size": 2}})
	x := explained(t, s.Dir, "Previewing update (dev):\nDiagnostics:\n  pulumi:pulumi:Stack (shop-dev):\n    error: KeyError: 'endpoint'\n")
	expect(t, x.Explanations, gist, "failure")
	cites(t, x.Explanations[0].Finding, "perhaps", "endpoint")
}

func TestReadMessageRefusesACompressionBomb(t *testing.T) {
	var member bytes.Buffer
	writer := gzip.NewWriter(&member)
	_, err := writer.Write(make([]byte, 1<<20))
	check(t, err)
	check(t, writer.Close())
	var bomb io.Reader = bytes.NewReader(bytes.Repeat(member.Bytes(), 4*transcript.MaxBytes>>20))
	if _, err := query.ReadMessage(bomb); err == nil || !strings.Contains(errs.Text(err), "larger than") {
		t.Errorf("got %v", err)
	}
}

func TestExplainPutsTheLargestCascadeFirst(t *testing.T) {
	s := newStack(t)
	s.Up(
		resource{Name: "alone", Inputs: props{"size": 1}}, resource{Name: "net", Inputs: props{"range": "a"}},
		resource{Name: "host", Inputs: props{"net": "id-net"}, PropertyDependencies: map[string][]string{"net": {"net"}}},
	)
	x := explained(t, s.Dir, "Previewing update (dev):\n +- test:index:Thing alone replace [diff: ~size]\n"+
		" +- test:index:Thing host replace [diff: ~net]\n +- test:index:Thing net replace [diff: ~range]\n")
	if len(x.Explanations) != 2 || gist(x.Explanations[0]) != "replacement net range" {
		t.Errorf("got %d explanations, first %+v", len(x.Explanations), x.Explanations[0])
	}
}

func TestExplainPutsAnUpdateDownToWhatItReads(t *testing.T) {
	host := func(net string) resource {
		return resource{Name: "host", Inputs: props{"net": net}, PropertyDependencies: map[string][]string{"net": {"net"}}}
	}
	s := newStack(t)
	s.Up(resource{Name: "net", Inputs: props{"range": "a"}}, host("id-net"))
	s.Up(resource{Name: "net", ID: "id-next", Inputs: props{"range": "b"}}, host("id-next"))
	x := explained(t, s.Dir, "Updating (dev):\n +- test:index:Thing net replaced [diff: ~range]\n ~  test:index:Thing host updated [diff: ~net]\n")
	expect(t, x.Explanations, gist, "replacement net range", "change host net")
	cites(t, x.Explanations[1].Finding, "probably comes from Thing net")
}

func TestExplainKnowsTheRetryThatCuredAResource(t *testing.T) {
	s := newStack(t)
	s.Run(testbackend.Update{Failed: true}, resource{Name: "api", Fields: props{"initErrors": []string{"down"}}})
	s.Up(resource{Name: "api"})
	x := explained(t, s.Dir, "Updating (dev):\n ~  test:index:Thing api updated\n")
	cites(t, x.Explanations[0].Finding, "perhaps because")
}

func TestExplainTakesNoEarlyDeletionForAnOldCopy(t *testing.T) {
	s := newStack(t)
	s.Up(resource{Name: "vm"})
	s.Run(testbackend.Update{Failed: true}, resource{Name: "vm", Fields: props{"pendingReplacement": true}})
	x := explained(t, s.Dir, "Updating (dev):\n -- test:index:Thing vm deleted original\nerror: update failed\n")
	expect(t, x.Explanations, gist, "failure")
	expect(t, x.Unmatched, strings.TrimSpace)
}
