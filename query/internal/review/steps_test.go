package review

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/query/internal/analysis"
	"github.com/stackhist/hist/query/internal/describe"
	"github.com/stackhist/hist/query/internal/history"
	"github.com/stackhist/hist/query/internal/match"
	. "github.com/stackhist/hist/query/internal/testhistory"
)

// block is one step of a --diff preview. Its properties are separated by |.
func block(op, resourceType, name, properties string) string {
	signs := map[string]string{"update": "~ ", "replace": "+-", "delete": "- ", "create": "+ "}
	text := fmt.Sprintf("    %s%s: (%s)\n        [urn=urn:pulumi:dev::shop::%s::%s]\n", signs[op], resourceType, op, resourceType, name)
	for line := range strings.SplitSeq(properties, "|") {
		text += "      " + line + "\n"
	}
	return text
}

// risksAndAdvice reviews a preview, and returns the risks of its steps and what it advises.
func risksAndAdvice(t *testing.T, state []Resource, blocks ...string) (said string) {
	t.Helper()
	Read(t, []Run{Up(state...)}, func(h *history.History) {
		text, err := transcript.Parse([]byte("Previewing update (dev):\n" + strings.Join(blocks, "")))
		if err != nil {
			t.Fatal(err)
		}
		m, words := match.New(analysis.NewPass(h, h.Everything()), text), &describe.Writer{History: h}
		w := Writer{words, Judge(m, m.Resolve(text.Runs[0], transcript.Run{}), words, Options{})}
		for _, s := range w.Steps {
			for _, f := range s.Risks {
				said += fmt.Sprintf("%s: %s\n", s.Subject.Name(), f.Risk)
			}
			next := w.Step(s).Next
			for _, v := range s.Hazards {
				next = append(next, v.Describe(w.later()).Next...)
			}
			for _, advice := range next {
				said += advice.Text + "\n"
			}
		}
	})
	return said
}

func TestStepsThatBearOnEachOther(t *testing.T) {
	const (
		member, attachment = "gcp:projects/iAMMember:IAMMember", "aws:iam/rolePolicyAttachment:RolePolicyAttachment"
		bucket, policy     = "gcp:storage/bucket:Bucket", "aws:s3/bucketPolicy:BucketPolicy"
		rule, listener     = "aws:vpc/securityGroupIngressRule:SecurityGroupIngressRule", "aws:lb/listener:Listener"
		account, database  = "kubernetes:core/v1:ServiceAccount", "aws:rds/instance:Instance"
	)
	viewer := func(name, user string) Resource {
		return Thing(member+"::"+name, `"role":"viewer","member":"`+user+`"`).As("viewer/" + user)
	}
	buckets := []Resource{Thing(bucket+"::logs", `"name":"logs-1a2b3c4","location":"EU"`), Thing(bucket+"::tmp", `"name":"tmp-4c3b2a1","location":"EU"`)}
	renamed := func(first, second string) []string {
		return []string{
			block("create", bucket, first, `  location: "EU"`), block("create", bucket, second, `  location: "EU"`),
			block("delete", bucket, "logs", ""), block("delete", bucket, "tmp", ""),
		}
	}
	open := []Resource{Thing(rule+"::web", `"cidrIpv4":"0.0.0.0/0","ipProtocol":"tcp","fromPort":80,"toPort":80`), Thing(listener+"::http", `"port":80`)}
	const networkPolicy, inShop = "kubernetes:networking.k8s.io/v1:NetworkPolicy", `"metadata":{"namespace":"shop"}`
	isolated := []Resource{Thing(networkPolicy+"::a", inShop), Thing(networkPolicy+"::b", inShop), Thing("kubernetes:apps/v1:Deployment::db", inShop+`,"spec":{"template":{"a":1}}`)}
	moved := block("update", listener, "http", "~ port: 80 => 8000")
	for _, c := range []struct {
		name       string
		state      []Resource
		blocks     []string
		has, lacks string
	}{
		{
			"an item leaves a list",
			[]Resource{viewer("m0", "ann"), viewer("m1", "bob")},
			[]string{block("replace", member, "m0", `~ member: "ann" => "bob"`), block("delete", member, "m1", "")},
			"m1: unintended", "m0: unintended",
		},
		{
			"the last item leaves it",
			[]Resource{viewer("m0", "ann"), viewer("m1", "bob")},
			[]string{block("delete", member, "m1", "")},
			"", "unintended",
		},
		{
			"an item comes first in a list of grants with made-up ids",
			[]Resource{Thing(attachment+"::a0", `"role":"app","policyArn":"s3"`)},
			[]string{block("replace", attachment, "a0", `~ policyArn: "s3" => "sqs"`), block("create", attachment, "a1", `  policyArn: "s3"|  role     : "app"`)},
			"a0: unintended", "a1: unintended",
		},
		{
			"a bucket's one policy is renamed and edited",
			[]Resource{Thing(policy+"::old", `"bucket":"b","policy":"{\"a\":1}"`).As("b")},
			[]string{block("create", policy, "new", `  bucket: "b"|  policy: "{\"a\":2}"`), block("delete", policy, "old", "")},
			"give new the option aliases", "cannot tell",
		},
		{"like buckets get a prefix", buckets, renamed("prod-tmp", "prod-logs"), `give prod-tmp the option aliases: ["urn:pulumi:dev::shop::` + bucket + `::tmp"]`, "cannot tell"},
		{"like buckets get other names", buckets, renamed("one", "two"), "cannot tell which became which", "option aliases"},
		{"an open rule follows its listener", open, []string{moved, block("update", rule, "web", "~ fromPort: 80 => 8000|~ toPort  : 80 => 8000")}, "", "opens-access"},
		{"it moves alone", open, []string{block("update", rule, "web", "~ fromPort: 80 => 8000|~ toPort  : 80 => 8000")}, "web: opens-access", "unverified"},
		{"it becomes a range", open, []string{moved, block("update", rule, "web", "~ toPort: 80 => 8000")}, "web: opens-access", "unverified"},
		{
			"a move to a namespace whose name is in the id twice",
			[]Resource{Thing(account+"::sa", `"metadata":{"name":"sa","namespace":"a"}`).As("a/sa")},
			[]string{block("replace", account, "sa", `~ metadata: {|    ~ namespace: "a" => "b"|  }`)},
			"", "sa: ",
		},
		{
			"a database is replaced under its name",
			[]Resource{Thing(database+"::db", `"identifier":"shop","engine":"a"`).As("shop")},
			[]string{
				strings.Replace(block("replace", database, "db", `~ engine: "a" => "b"`), "+-"+database+": (replace)", "++"+database+": (create-replacement)", 1),
				block("replace", database, "db", `~ engine: "a" => "b"`),
			},
			"do not set deleteBeforeReplace", "gone for a moment",
		},
		{
			"a Job is replaced under its name",
			[]Resource{Thing("kubernetes:batch/v1:Job::job", `"metadata":{"name":"migrate"},"spec":{"template":{"a":1}}`).As("migrate")},
			[]string{block("replace", "kubernetes:batch/v1:Job", "job", `~ spec: {|    ~ template: {|        ~ a: 1 => 2|      }|  }`)},
			"", "job: ",
		},
		{
			"a secret differs after a refresh that prints none",
			[]Resource{Thing(database+"::db", `"password":`+Secret("AAAA"))},
			[]string{
				"~ pulumi:pulumi:Stack: (refresh)\n    [urn=urn:pulumi:dev::shop::pulumi:pulumi:Stack::shop-dev]\n",
				block("update", database, "db", "~ password: [secret] => [secret]"),
			},
			"db: unverified", "data-loss",
		},
		{
			"an object is imported under another name",
			[]Resource{Thing(rule+"::old", `"toPort":80`).As("sgr-1")},
			[]string{"    = " + rule + ": (import)\n        [id=sgr-1]\n        [urn=urn:pulumi:dev::shop::" + rule + "::new]\n", block("delete", rule, "old", "")},
			"old: unintended", "data-loss",
		},
		{
			"or read",
			[]Resource{Thing(rule+"::old", `"toPort":80`).As("sgr-1")},
			[]string{"    > " + rule + ": (read)\n        [id=sgr-1]\n        [urn=urn:pulumi:dev::shop::" + rule + "::new]\n", block("delete", rule, "old", "")},
			"old: unintended", "data-loss",
		},
		{
			"an import is followed by an update",
			open,
			[]string{"    = " + database + ": (import)\n        [id=db-1]\n        [urn=urn:pulumi:dev::shop::" + database + "::db]\n", block("update", database, "db", "~ backupRetentionPeriod: 35 => 1")},
			"db: data-loss", "unverified",
		},
		{"a namespace loses its last network policy", isolated, []string{block("delete", networkPolicy, "a", ""), block("delete", networkPolicy, "b", "")}, "a: unverified", "opens-access"},
		{"or one of two", isolated, []string{block("delete", networkPolicy, "a", "")}, "", "unverified"},
		{"a creation has lost lines", open, []string{block("create", rule, "ssh", `  toPort: 22|      }|  ]`)}, "ssh: unverified", "opens-access"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			if got := risksAndAdvice(t, c.state, c.blocks...); !strings.Contains(got, c.has) || strings.Contains(got, c.lacks) {
				t.Errorf("want %q and not %q in:\n%s", c.has, c.lacks, got)
			}
		})
	}
}
