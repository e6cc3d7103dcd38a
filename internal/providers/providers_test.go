package providers

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/state"
)

// props decodes the members of an object. A document inside a string has ' for its quotes.
func props(members string) map[string]any {
	var object map[string]any
	if err := json.Unmarshal([]byte("{"+strings.ReplaceAll(members, "'", `\"`)+"}"), &object); err != nil {
		panic(members + ": " + errs.Text(err))
	}
	return object
}

func change(before, after string) diff.Change {
	return diff.Properties(diff.Outputs, props(before), props(after))[0]
}

func urn(typeName string) state.URN {
	return state.URN("urn:pulumi:dev::shop::aws:a/b:" + typeName + "::x")
}

// divides fails unless a rule holds for each word of one text, and for none of another.
func divides(t *testing.T, rule func(string) bool, these, those string) {
	t.Helper()
	for text, want := range map[string]bool{these: true, those: false} {
		for word := range strings.FieldsSeq(text) {
			if rule(word) != want {
				t.Errorf("it is %t of %s", !want, word)
			}
		}
	}
}

func TestStatus(t *testing.T) {
	divides(t, IsStatusName,
		"provisioningState approximateNumberOfMessages etag updatedAt numberOfObjects disks[0].lastAttached cpuLoad desiredCapacity",
		"memorySize tags.lastDeploy environment.variables.RETRY_COUNT loadBalancers loadBalancingScheme timeout")
	for c, want := range map[[2]string]bool{
		{`"state":"pending"`, `"state":"ready"`}:                                       true,
		{`"state":"ENABLED"`, `"state":"DISABLED"`}:                                    false,
		{`"notAfter":"2025-01-01T00:00:00Z"`, `"notAfter":"2026-01-01T00:00:00Z"`}:     true,
		{`"tags":{"a":"2025-01-01T00:00:00Z"}`, `"tags":{"a":"2026-01-01T00:00:00Z"}`}: false,
	} {
		if IsStatus(change(c[0], c[1])) != want {
			t.Errorf("IsStatus is %t of %s", !want, c)
		}
	}
}

func TestKubernetes(t *testing.T) {
	divides(t, func(path string) bool { return IsBookkeeping("kubernetes:apps/v1:Deployment", path) },
		`status.replicas metadata.managedFields[0].time metadata.annotations["deployment.kubernetes.io/revision"]`, "statusCode spec.status metadata.labels.a")
	divides(t, func(resourceType string) bool { return IsBookkeeping(resourceType, "status") }, "kubernetes:core/v1:Pod", "aws:iam/a:AccessKey")
	divides(t, func(key string) bool { return IsKubernetesOwn(state.Path{"annotations", key}) },
		"kubectl.kubernetes.io/restartedAt kubernetes.io/change-cause", "app.kubernetes.io/name kubernetes.io/ingress.class owner")
	divides(t, func(name string) bool { return Manager{Name: name}.IsServer() },
		"kube-controller-manager kubelet", "kubectl-edit helm cert-manager-cainjector my-controller manager")
	divides(t, IsChart, "kubernetes:helm.sh/v4:Chart", "kubernetes:helm.sh/v3:Release")
	divides(t, func(resourceType string) bool { return HoldsCredentials(resourceType, "data") },
		"kubernetes:core/v1:Secret kubernetes:core/v1:SecretPatch", "kubernetes:core/v1:ConfigMap")
}

func TestManagerOf(t *testing.T) {
	outputs := props(`"spec":{"replicas":1,"paused":true,"rules":[{"a":1}],"env":[{"name":"A"},{"name":"B"}],"finalizers":["x","y"]},
		"metadata":{"managedFields":[
			{"manager":"pulumi-kubernetes-1","fieldsV1":{"f:spec":{"f:paused":{}}}},
			{"manager":"later","time":"2025-01-02T00:00:00Z","fieldsV1":{"f:spec":{"f:replicas":{},"f:rules":{}}}},
			{"manager":"earlier","time":"2025-01-01T00:00:00Z","fieldsV1":{"f:spec":{
				"f:replicas":{},"f:env":{"k:{'name':'B'}":{".":{},"f:name":{}}},"f:finalizers":{"v:'y'":{}}}}}]}`)
	for path, want := range map[string]string{
		"spec.replicas": "later", "spec.rules[0].a": "later", "spec.env[1].name": "earlier", "spec.finalizers[1]": "earlier",
		"spec.paused": "", "spec.env[0]": "", "spec.finalizers[0]": "",
	} {
		if m, found, tracked := ManagerOf(outputs, state.PathOf(path)); m.Name != want || found != (want != "") || !tracked {
			t.Errorf("%s: got %q, want %q", path, m.Name, want)
		}
	}
	if _, _, tracked := ManagerOf(props(`"spec":1`), state.Path{"spec"}); tracked {
		t.Error("an object without managedFields is tracked")
	}
}

func TestCompanions(t *testing.T) {
	divides(t, func(name string) bool { return IsCompanion(urn(name), urn("BucketV2")) }, "BucketPolicy RouteTableAssociation", "BucketV2 Function")
	divides(t, func(property string) bool { return IsNamedAfter(urn("BucketPolicy"), urn("Bucket"), property) },
		"policy inlinePolicies", "bucketDomainName isPublic s3Key")
	divides(t, func(property string) bool { return IsNamedAfter(urn("BucketAclV2"), urn("Bucket"), property) }, "grants", "logging")
	divides(t, func(text string) bool { return IsIdentifier(text) }, "arn:aws:s3:::a sg-0123abcd /subscriptions/a projects/a", "my-bucket 10.0.0.0/8")
	for rule, want := range map[[2]string]bool{
		{"SecurityGroupEgressRule", ``}: true, {"SecurityGroupRule", `"type":"egress"`}: true, {"NetworkAclRule", `"egress":true`}: true,
		{"SecurityGroupRule", `"type":"ingress"`}: false, {"NetworkAclRule", `"egress":false`}: false, {"Route", ``}: false,
	} {
		if OppositeDirection(urn(rule[0]), props(rule[1]), "ingress") != want {
			t.Errorf("OppositeDirection is %t of %s", !want, rule)
		}
	}
	divides(t, func(protocol string) bool {
		return OtherProtocol(props(`"ipProtocol":"tcp"`), map[string]any{"protocol": protocol})
	}, "udp 17 -1 all", "TCP 6")
	divides(t, func(own string) bool { return IsMergedCopy("tagsAll", own) }, "tags", "tagsAll labels")
}

func TestRuleOf(t *testing.T) {
	rule, isRule := RuleOf(props(`"protocol":"tcp","fromPort":80,"toPort":81,"cidrBlocks":["::/0"],"self":true`))
	if !isRule || rule.From != 80 || rule.To != 81 || strings.Join(rule.Peers, ", ") != "::/0, its own group" {
		t.Errorf("got %+v", rule)
	}
	if _, isRule := RuleOf(props(`"protocol":"tcp","fromPort":80,"toPort":81`)); isRule {
		t.Error("a range of ports with no peer is a rule")
	}
}

func TestObjects(t *testing.T) {
	for pair, want := range map[[2]string][2]bool{
		{`"arn":"a"`, `"arn":"a"`}:                               {true, true},
		{`"arn":"a","uniqueId":"1"`, `"arn":"a","uniqueId":"2"`}: {false, true},
		{`"arn":"a"`, `"name":"a"`}:                              {false, false},
	} {
		if same, known := SameObject(props(pair[0]), props(pair[1])); [2]bool{same, known} != want {
			t.Errorf("%s: same %t, known %t", pair, same, known)
		}
	}
	for pair, want := range map[[2]string]bool{
		{`"function":"a"`, `"function":"b"`}:           true,
		{`"projectId":1`, `"projectId":2`}:             true,
		{`"__provider":"a\nb"`, `"__provider":"a\nc"`}: true,
		{`"policy":"{'a':1}"`, `"policy":"{'a':2}"`}:   false,
		{`"description":"a"`, `"description":"b"`}:     false,
		{`"size":1`, `"size":2`}:                       false,
	} {
		if ScopesDiffer(props(pair[0]), props(pair[1])) != want {
			t.Errorf("ScopesDiffer is %t of %s", !want, pair)
		}
	}
	divides(t, func(resourceType string) bool { return IDNamesObject(resourceType, "a") },
		"aws:s3/a:Bucket kubernetes:core/v1:Secret", "random:index/a:RandomPet kubernetes:core/v1:SecretPatch")
	divides(t, func(region string) bool {
		_, _, moved := Moved(Realms, props(`"region":"west"`), props(`"region":`+region))
		return moved
	}, `"east"`, `"West" null`)
	divides(t, func(outputs string) bool { return IsIn(props(outputs), "region", "west") },
		`"region":"west" "arn":"arn:aws:sqs:west:1:a" "id":"regions/west/a"`, `"region":"east","id":"a/west/b" "arn":"arn:aws:iam::1:west"`)
}

func TestNames(t *testing.T) {
	db := &state.Resource{Body: &state.Body{URN: "urn:pulumi:dev::shop::a:b:C::db"}, Links: &state.Links{}}
	divides(t, func(name string) bool { return Regenerated(db, change(`"name":"db-1a2b3c4"`, `"name":"`+name+`"`)) }, "db-9f8e7d6", "db-9f8e7d6c dc-9f8e7d6")
	divides(t, func(name string) bool { return NameStem(name) == "db" }, "db-1a2b3c4 db1a2b3c4d", "db-primary db")
	divides(t, func(inputs string) bool { return PhysicalName(props(inputs)) == "a" }, `"metadata":{"name":"a"} "bucket":"a"`, `"role":"a"`)
	divides(t, func(path string) bool {
		return FilledIn(props(`"a":{"b":1,"c":1,"__defaults":["b"]}`), state.PathOf(path))
	}, "a.b", "a.c a")
	if got := InputsNotReturned(props(`"__provider":"x","a":1,"b":1,"c":null`), props(`"a":1`)); strings.Join(got, " ") != "b" {
		t.Errorf("not returned: %s", got)
	}
}
