package query_test

import (
	"testing"

	"github.com/stackhist/hist/internal/testing/testbackend"
	"github.com/stackhist/hist/query"
)

// A user who reads that a successor has the same configuration may point resources at it by hand.
func TestRefsAndRepairAgreeOnASuccessor(t *testing.T) {
	const old = "urn:pulumi:dev::shop::pulumi:providers:test::p::1"
	for name, c := range map[string]struct {
		was, is props
		same    bool
		says    string
	}{
		"another plugin version": {props{"version": "1"}, props{"version": "2"}, true, "it has the same configuration"},
		"other plugin checksums": {props{"pluginChecksums": "a"}, props{"pluginChecksums": "b"}, true, "it has the same configuration"},
		"another region":         {props{"region": "east"}, props{"region": "west"}, false, "it differs in region"},
		"letter case":            {props{"profile": "prod"}, props{"profile": "Prod"}, false, "it differs in profile"},
		"order":                  {props{"roles": []any{"a", "b"}}, props{"roles": []any{"b", "a"}}, false, "it differs in roles"},
		"an engine setting":      {props{"__internal": props{"name": "a"}}, props{"__internal": props{"name": "b"}}, false, "it differs in"},
	} {
		t.Run(name, func(t *testing.T) {
			was, is := testbackend.Provider("p", c.was), testbackend.Provider("p", c.is)
			was.ID, is.ID = "1", "2"
			s, db := newStack(t), resource{Name: "db", Provider: old}
			s.Up(was, db)
			s.Up(is, db)
			cites(t, diagnose(t, s.Dir).Refs[0].Finding, c.says)
			repair, err := repairLive(t, s, query.RepairRequest{})
			check(t, err)
			if repointed := repair.Edits[0].Action == query.Repointed; repointed != c.same {
				t.Errorf("repair does this: %s", repair.Edits[0].Summary)
			}
		})
	}
}
