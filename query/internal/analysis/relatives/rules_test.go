package relatives

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/history"
	. "github.com/stackhist/hist/query/internal/testhistory"
)

func TestWhatARelativeStandsFor(t *testing.T) {
	const web = `"protocol":"tcp","fromPort":443,"toPort":443,"cidrBlocks":["10.0.0.0/8"]`
	hidden := web + `,"cidrBlocks":[` + Secret("AAAA") + `]`
	for _, c := range []struct {
		name, relative, inputs, path, value string
		want                                bool
	}{
		{"a tag", "Tag", `"key":"a","value":"x"`, "tags.a", `"x"`, true},
		{"another tag", "Tag", `"key":"a","value":"x"`, "tags.b", `"x"`, false},
		{"its id", "Subnet", ``, "members", `"ID-OTHER"`, true},
		{"an object with its id", "Subnet", ``, "members", `{"id":"id-other","zone":"a"}`, true},
		{"another id", "Subnet", ``, "members", `"id-third"`, false},
		{"a switch", "GroupVersioning", `"status":"Enabled"`, "versioning", `{"enabled":true}`, true},
		{"another switch", "GroupVersioning", `"status":"Enabled"`, "logging", `{"enabled":true}`, false},
		{"a rule", "GroupRule", web, "ingress", `{` + web + `,"self":false}`, true},
		{"its protocol by number", "GroupRule", web, "ingress", `{` + web + `,"protocol":"6"}`, true},
		{"another protocol", "GroupRule", web, "ingress", `{` + web + `,"protocol":"udp"}`, false},
		{"another port", "GroupRule", web, "ingress", `{` + web + `,"fromPort":0}`, false},
		{"a further address", "GroupRule", web, "ingress", `{` + web + `,"ipv6CidrBlocks":["::/0"]}`, false},
		{"a secret address", "GroupRule", hidden, "ingress", `{` + web + `}`, true},
		{"every address beside a secret one", "GroupRule", hidden, "ingress", `{` + web + `,"cidrBlocks":["0.0.0.0/0"]}`, false},
		{"two addresses for one secret", "GroupRule", hidden, "ingress", `{` + web + `,"ipv6CidrBlocks":["fd00::/8"]}`, false},
		{"a secret alone", "GroupBlock", `"token":` + Secret("AAAA"), "policy", `"{\"a\":1}"`, false},
		{"the other direction", "GroupRule", web + `,"type":"egress"`, "ingress", `{` + web + `}`, false},
		{"a type that does not show there", "Function", web, "ingress", `{` + web + `}`, false},
		{"the owner's own type", "Group", `"peer":"arn:a"`, "peers", `"arn:a"`, false},
		{"an attachment with settings of its own", "DiskAttachment", `"disk":"vol-0123abcd"`, "devices", `{"disk":"vol-0123abcd","size":8,"kind":"ssd"}`, true},
		{"too little in common", "GroupDevice", `"kind":"ssd"`, "devices", `{"disk":"a","size":8,"kind":"ssd"}`, false},
	} {
		runs := []Run{Up(Thing("Group::owner", ``), Thing(c.relative+"::other", c.inputs).From("group", "owner"))}
		part := Part{Path: state.PathOf(c.path), Whole: true}
		if err := json.Unmarshal([]byte(c.value), &part.Value); err != nil {
			t.Fatal(err)
		}
		Check(t, []Case{Says(c.name, fmt.Sprint(c.want), runs...)}, func(h *history.History) []string {
			return []string{fmt.Sprint(Of(h, nextRead(h)).Brought(part) != nil)}
		})
	}
}

// nextRead is an observation of the owner that follows the last version.
func nextRead(h *history.History) history.Step {
	id := Named(h, "owner")
	return history.Step{Identity: id, Comparison: history.Comparison{Before: h.RecordAt(id, h.Latest())}, Base: h.Latest(), Ordinal: h.Latest()}
}

func TestWhoIsInTheFamily(t *testing.T) {
	owner, loose := Thing("owner", ``), Thing("other", `"group":"id-owner"`)
	other := loose.From("group", "owner")
	part := Part{Path: state.Path{"members"}, Value: "id-other", Whole: true}
	Check(t, []Case{
		Says("a dependent", "live; changed; named", Up(owner, other)),
		Says("one that the last read has seen", "live; named", Up(owner, other), Refresh(owner, other)),
		Says("one that only names it", "named", Up(owner, loose)),
		Says("one that has gone", "former", Up(owner, other), Up(owner)),
		Says("before the last read", "", Up(owner, other), Up(owner), Refresh(owner)),
	}, func(h *history.History) (said []string) {
		family := Of(h, nextRead(h))
		note := func(word string, found *index.Identity) {
			if found != nil {
				said = append(said, word)
			}
		}
		note("live", family.Brought(part))
		note("changed", family.Brought(Part{Path: part.Path, Value: part.Value}))
		note("former", family.Took(part))
		note("named", ByName(h, nextRead(h)).Brought(part))
		return said
	})
}
