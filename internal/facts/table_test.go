package facts

import (
	"archive/zip"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/stackhist/hist/internal/state"
)

func teamRows(t *testing.T, lines ...string) (rows []Row) {
	parsed, err := parseRows("team", strings.Join(lines, "\n"))
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range parsed {
		rows = append(rows, *row)
	}
	return rows
}

func TestTeamRowsWinAndAreTraced(t *testing.T) {
	table := Builtin().With(teamRows(t,
		"aws:sqs/queue:Queue - stateless",
		"aws:s3/* - holds-data", // as the table says already
		"kubernetes:* status.phase watched",
		"acme:* etag bookkeeping", // never asked for
	))
	queue, bucket := table.Type("aws:sqs/queue:Queue"), table.Type("aws:s3/bucket:Bucket")
	if queue.HoldsData() || !queue.Stateless() || !bucket.HoldsData() {
		t.Error("only the bucket should hold data")
	}
	phase := table.Type("kubernetes:core/v1:Pod").Property(state.Path{"status", "phase"})
	if phase.Has(Bookkeeping) || phase.decidedBy(Bookkeeping).Line != 3 {
		t.Errorf("the phase was decided by %v", phase.decidedBy(Bookkeeping))
	}
	if used := table.Used(); len(used) != 2 || used[0].Line != 1 || used[1].Line != 3 {
		t.Errorf("used %v", used)
	}
	if !Builtin().Type("aws:sqs/queue:Queue").HoldsData() {
		t.Error("a team's row reached the built-in table")
	}
}

func rolesOf(p *Property) string {
	var names []string
	for role := range Role(len(roleForms)) {
		if p.Has(role) {
			names = append(names, role.String())
		}
	}
	if !p.InSchema() {
		names = append(names, "?")
	}
	return strings.Join(names, " ")
}

func TestRolesOfProperties(t *testing.T) {
	for name, want := range map[string]string{
		"aws:ec2/securityGroup:SecurityGroup ingress":                 "setting computed set access",
		"aws:index/securityGroup:SecurityGroup ingresses":             "setting computed set access",
		"aws:index/securityGroup:SecurityGroup ingresses[1].toPort":   "setting access port",
		"aws:s3/bucketV2:BucketV2 bucket":                             "setting computed name forces-replacement",
		"aws:index/s3Bucket:S3Bucket tags.createdAt":                  "setting map",
		"aws:s3/bucket:Bucket madeUp":                                 "?",
		"aws:rds/instance:Instance password":                          "setting secret",
		"aws:index/lambdaFunction:LambdaFunction codeSha256":          "watched computed",
		"aws:lambda/function:Function lastModified":                   "bookkeeping",
		"aws:eks/cluster:Cluster version":                             "setting computed",
		"aws:s3/bucketObjectv2:BucketObjectv2 etag":                   "setting computed",
		"google-beta:index/storageBucket:StorageBucket project":       "setting computed place forces-replacement",
		"azurerm:index/storageAccount:StorageAccount name":            "setting name forces-replacement",
		"azure-native:storage/v20230101:BlobContainer containerName":  "setting name forces-replacement",
		"azure-native:network:VirtualNetwork subnets[0].etag":         "bookkeeping computed",
		"kubernetes:apps/v1:DeploymentPatch spec.replicas":            "setting computed",
		"kubernetes:apps/v1:Deployment status.conditions[0].reason":   "bookkeeping",
		"kubernetes:core/v1:ConfigMap data.status":                    "setting map forces-replacement",
		"kubernetes:example.com/v1:Schedule metadata.resourceVersion": "bookkeeping ?",
		"kubernetes:example.com/v1:Schedule spec.status":              "setting ?",
		"kubernetes:helm.sh/v3:Release values.metadata.uid":           "setting map",
		"acme:index:Thing etag":                                       "?",
		"acme:index:Thing tags.public":                                "map ?",
		"malformed etag":                                              "?",
	} {
		token, path, _ := strings.Cut(name, " ")
		if got := rolesOf(Builtin().Type(token).Property(state.PathOf(path))); got != want {
			t.Errorf("%s: %q, want %q", name, got, want)
		}
	}
}

func TestRolesOfTypes(t *testing.T) {
	for want, tokens := range map[[2]bool]string{
		{true, false}: `aws:s3/bucketV2:BucketV2 aws:index/dbInstance:DbInstance aws:rds/instance:Instance gcp:sql/databaseInstance:DatabaseInstance
			azure:storage/account:Account azure-native:documentdb/v20230415:DatabaseAccount azure-native:network:Zone aws-native:s3:Bucket
			cloudflare:index/r2Bucket:R2Bucket kubernetes:core/v1:Namespace vault:pkiSecret/secretBackendRootCert:SecretBackendRootCert
			vault:kv/secretV2:SecretV2 vault:index/kvSecretV2:KvSecretV2 docker:index/volume:Volume`,
		{false, true}: `aws:ecs/taskDefinition:TaskDefinition aws:alb/listener:Listener aws:index/s3BucketPolicy:S3BucketPolicy gcp:projects/iAMMember:IAMMember
			kubernetes:core/v1:NamespacePatch kubernetes:batch/v1beta1:CronJob random:index/randomId:RandomId vault:index/policy:Policy pulumi:providers:aws`,
		{false, false}: `aws:ec2/instance:Instance kubernetes:helm.sh/v3:Release kubernetes:example.com/v1:Schedule acme:index:Policy command:local:Command`,
	} {
		for token := range strings.FieldsSeq(tokens) {
			if typ := Builtin().Type(token); [2]bool{typ.HoldsData(), typ.Stateless()} != want {
				t.Errorf("%s holds data: %t, is stateless: %t", token, typ.HoldsData(), typ.Stateless())
			}
		}
	}
}

func TestShowsInListKeysAndFind(t *testing.T) {
	rule, group := Builtin().Type("aws:vpc/securityGroupIngressRule:SecurityGroupIngressRule"), Builtin().Type("aws:index/securityGroup:SecurityGroup")
	if !rule.ShowsIn(group, state.Path{"ingresses", 0, "toPort"}) {
		t.Error("the rule does not show among the ingresses")
	}
	if rule.ShowsIn(group, state.Path{"egresses"}) {
		t.Error("a rule for ingress shows in egress")
	}
	service := Builtin().Type("kubernetes:core/v1:Service")
	if key := service.Property(state.Path{"spec", "ports"}).ListKey(); strings.Join(key, " ") != "port protocol" {
		t.Errorf("the key is %v", key)
	}
	found := service.Find(Name, map[string]any{"metadata": map[string]any{"name": "web", "labels": map[string]any{"name": "x"}}})
	if len(found) != 1 || found[0] != "web" {
		t.Errorf("the name is %v", found)
	}
}

func TestGlobAgainstRegexp(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pattern, text := rapid.StringMatching(`[ab*]{0,6}`).Draw(t, "pattern"), rapid.StringMatching(`[ab]{0,6}`).Draw(t, "text")
		if want := regexp.MustCompile("^" + strings.ReplaceAll(pattern, "*", ".*") + "$").MatchString(text); Glob(pattern, text) != want {
			t.Fatalf("want %t", want)
		}
	})
}

func TestConcurrentLookupsShareOneAnswer(t *testing.T) {
	table, found := Builtin().With(teamRows(t, "gcp:* - stateless")), make([]*Property, 8)
	var group sync.WaitGroup
	for i := range found {
		group.Go(func() {
			found[i] = table.Type("gcp:compute/firewall:Firewall").Property(state.Path{"allows", i, "ports"})
		})
	}
	if group.Wait(); len(slices.Compact(found)) != 1 {
		t.Error("the answers differ")
	}
}

func BenchmarkFirstLookup(b *testing.B) {
	for b.Loop() {
		archives, indexes, blocks, rowsByFile = cache[*zip.Reader]{}, cache[string]{}, cache[[]string]{}, cache[[]*Row]{}
		new(Table).Type("aws:s3/bucket:Bucket").Property(state.Path{"tags", "a"})
	}
}

func BenchmarkFurtherType(b *testing.B) {
	for b.Loop() {
		new(Table).Type("aws:s3/bucket:Bucket").Property(state.Path{"tags", "a"})
	}
}

func BenchmarkCachedLookup(b *testing.B) {
	path := state.Path{"ingress", 0, "toPort"}
	for b.Loop() {
		Builtin().Type("aws:ec2/securityGroup:SecurityGroup").Property(path).Has(Setting)
	}
}
