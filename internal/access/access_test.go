package access

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/facts"
	"github.com/stackhist/hist/internal/state"
)

// props decodes the members of an object. A document inside a string has ' for its quotes.
func props(members string) map[string]any {
	var object map[string]any
	if err := json.Unmarshal([]byte("{"+strings.ReplaceAll(members, "'", `\"`)+"}"), &object); err != nil {
		panic(members + ": " + err.Error())
	}
	return object
}

// worst returns the gravest verdict on the changes between two sets of properties.
func worst(token string, before, after map[string]any) (v Verdict) {
	rank := map[Effect]int{Touches: 1, Closes: 2, Opens: 3}
	for _, c := range diff.Properties(diff.Outputs, before, after) {
		if own := OfChange(facts.Builtin().Type(token), propertiesOf(before), propertiesOf(after), c); rank[own.Effect] > rank[v.Effect] {
			v = own
		}
	}
	return v
}

func policy(statements ...string) string {
	return `"policy":"{'Statement':[` + strings.Join(statements, ",") + `]}"`
}

func ingress(port int, source string) string {
	return fmt.Sprintf(`{"protocol":"tcp","fromPort":%d,"toPort":%d,"cidrBlocks":[%q]}`, port, port, source)
}

const (
	unknown       = "acme:index:Thing"
	group         = "aws:ec2/securityGroup:SecurityGroup"
	bucketPolicy  = "aws:s3/bucketPolicy:BucketPolicy"
	rolePolicy    = "aws:iam/rolePolicy:RolePolicy"
	networkPolicy = "kubernetes:networking.k8s.io/v1:NetworkPolicy"
	own           = `{'Effect':'Allow','Principal':{'AWS':'me'},'Action':'s3:Get'}`
	fence         = `{'Effect':'Deny','Principal':'*','Action':'s3:*','Resource':'*','Condition':{'NotIpAddress':{'aws:SourceIp':'10.0.0.0/8'}}}`
	everyone      = `{'Effect':'Allow','Principal':'*','Action':'s3:Get'}`
)

func TestOpeningAndClosingAgain(t *testing.T) {
	for _, c := range []struct{ token, shut, open, opens, closes string }{
		{group, `"ingress":[]`, `"ingress":[` + ingress(5432, "0.0.0.0/0") + `]`, "now allows tcp/5432 from 0.0.0.0/0", "no longer allows tcp/5432 from 0.0.0.0/0"},
		{"aws:index/securityGroup:SecurityGroup", `"ingresses":[` + ingress(22, "10.0.0.0/8") + `]`, `"ingresses":[` + ingress(22, "::/0") + `]`, "now allows tcp/22 from ::/0", ""},
		{group, `"ingress":[` + ingress(443, "0.0.0.0/0") + `]`, `"ingress":[{"protocol":"-1","fromPort":0,"toPort":0,"cidrBlocks":["0.0.0.0/0"]}]`, "now allows all traffic from 0.0.0.0/0", ""},
		{"aws:vpc/securityGroupIngressRule:SecurityGroupIngressRule", `"cidrIpv4":"0.0.0.0/0","ipProtocol":"tcp","fromPort":80,"toPort":80`, `"cidrIpv4":"0.0.0.0/0","ipProtocol":"tcp","fromPort":80,"toPort":9000`, "now allows tcp/80-9000 from 0.0.0.0/0", ""},
		{"gcp:compute/firewall:Firewall", `"sourceRanges":["10.0.0.0/8"],"allows":[{"protocol":"tcp","ports":["22"]}]`, `"sourceRanges":["0.0.0.0/0"],"allows":[{"protocol":"tcp","ports":["22"]}]`, "now allows tcp/22 from 0.0.0.0/0", ""},
		{"google:index/computeFirewall:ComputeFirewall", `"sourceRanges":["0.0.0.0/0"],"allows":[{"protocol":"tcp","ports":["443"]}]`, `"sourceRanges":["0.0.0.0/0"],"allows":[{"protocol":"tcp","ports":["443","22"]}]`, "now allows tcp/22 from 0.0.0.0/0", ""},
		{"azure-native:network:NetworkSecurityGroup", `"securityRules":[{"access":"Deny","protocol":"Tcp","sourceAddressPrefix":"*","sourcePortRange":"*","destinationPortRange":"3389"}]`, `"securityRules":[{"access":"Allow","protocol":"Tcp","sourceAddressPrefix":"*","sourcePortRange":"*","destinationPortRange":"3389"}]`, "now allows tcp/3389 from *", ""},
		{"gcp:sql/databaseInstance:DatabaseInstance", `"settings":{"ipConfiguration":{"authorizedNetworks":[]}}`, `"settings":{"ipConfiguration":{"authorizedNetworks":[{"value":"0.0.0.0/0"}]}}`, "now allows all traffic from 0.0.0.0/0", ""},
		{unknown, `"ingress":[]`, `"ingress":[{"cidrBlocks":["::/0"]}]`, "now allows all traffic from ::/0", ""},
		{unknown, `"firewall":{"from":[]}`, `"firewall":{"from":["0.0.0.0/0"]}`, "now allows all traffic from 0.0.0.0/0", ""},

		{bucketPolicy, policy(own), policy(own, everyone), `now allows everyone (Principal "*")`, `no longer allows everyone (Principal "*")`},
		{bucketPolicy, policy(everyone), policy(`{'Effect':'Allow','Principal':'*','Action':['s3:Get','s3:Put']}`), `now allows everyone (Principal "*")`, ""},
		{unknown, policy(`{'Effect':'Deny','Principal':'*','Action':'s3:Get'}`), policy(everyone), `now allows everyone (Principal "*")`, ""},
		{bucketPolicy, policy(`{'Effect':'Allow','Principal':'*','Action':'s3:Get','Condition':{'StringEquals':{'aws:SourceVpce':'v'}}}`), policy(`{'Effect':'Allow','Principal':'*','Action':'s3:Get','Condition':{'Bool':{'aws:SecureTransport':'true'}}}`), `now allows everyone (Principal "*")`, ""},
		{rolePolicy, policy(`{'Effect':'Allow','Action':'s3:Get','Resource':'a'}`), policy(`{'Effect':'Allow','Action':'s3:*','Resource':'a'}`), "now allows every action of a service (s3:*)", ""},
		{rolePolicy, policy(`{'Effect':'Allow','Action':'s3:Get','Resource':'a'}`), policy(`{'Effect':'Allow','Action':'s3:Get','Resource':'*'}`), `now allows s3:Get on every resource (Resource "*")`, ""},
		{"aws-native:iam:RolePolicy", `"policyDocument":{"Statement":[{"Effect":"Allow","Action":"a:b"}]}`, `"policyDocument":{"Statement":[{"Effect":"Allow","Action":"*"}]}`, `now allows every action (Action "*")`, ""},
		{"aws:iam/role:Role", `"managedPolicyArns":[]`, `"managedPolicyArns":["arn:aws:iam::aws:policy/AdministratorAccess"]`, "was given AdministratorAccess", "no longer has AdministratorAccess"},
		{"vault:index/policy:Policy", `"policy":"path 'secret/data/app/*' {\n capabilities = ['read']\n}"`, `"policy":"path 'secret/*' {\n capabilities = ['read']\n}"`, `now allows read on "secret/*"`, ""},
		{"consul:index/aclPolicy:AclPolicy", `"rules":"key_prefix 'app/' { policy = 'write' }"`, `"rules":"key_prefix '' { policy = 'write' }"`, `now allows write on "*"`, ""},

		{"kubernetes:rbac.authorization.k8s.io/v1:Role", `"rules":[{"verbs":["*"],"resources":["pods"]}]`, `"rules":[{"verbs":["*"],"resources":["pods"]},{"verbs":["*"],"resources":["secrets"]}]`, "now allows every verb", ""},
		{"kubernetes:rbac.authorization.k8s.io/v1:ClusterRoleBinding", `"roleRef":{"name":"cluster-admin"},"subjects":[{"name":"a"}]`, `"roleRef":{"name":"cluster-admin"},"subjects":[{"name":"a"},{"name":"b"}]`, "now gives cluster-admin to b", ""},
		{networkPolicy, `"spec":{"ingress":[{"from":[{"podSelector":{"matchLabels":{"a":"b"}}}],"ports":[{"port":80}]}]}`, `"spec":{"ingress":[{"ports":[{"port":80}]}]}`, "now allows traffic from every source", ""},
		{networkPolicy, `"spec":{"ingress":[{"from":[{"namespaceSelector":{"matchLabels":{"a":"b"}}}]}]}`, `"spec":{"ingress":[{"from":[{"namespaceSelector":{}}]}]}`, "now allows traffic from every namespace", ""},
		{"kubernetes:core/v1:Service", `"spec":{"type":"ClusterIP"}`, `"spec":{"type":"LoadBalancer"}`, "is now reachable from outside the cluster", ""},
		{"kubernetes:networking.k8s.io/v1:Ingress", `"metadata":{"annotations":{}}`, `"metadata":{"annotations":{"example.com/whitelist-source-range":"10.0.0.0/8, 0.0.0.0/0"}}`, "now allows all traffic from 0.0.0.0/0", ""},
		{"kubernetes:apps/v1:Deployment", `"spec":{"template":{"spec":{"containers":[{"name":"a"}]}}}`, `"spec":{"template":{"spec":{"containers":[{"name":"a","securityContext":{"privileged":true}}]}}}`, "now runs a privileged container", ""},

		{"aws:apigatewayv2/route:Route", `"authorizationType":"JWT"`, `"authorizationType":"NONE"`, "no longer needs an authorizer", "now needs an authorizer"},
		{"aws:apigatewayv2/route:Route", `"authorizationType":"JWT"`, ``, "no longer needs an authorizer", ""},
		{"aws:apigatewayv2/api:Api", `"corsConfiguration":{"allowOrigins":["https://a"]}`, `"corsConfiguration":{"allowOrigins":["*"]}`, "now allows CORS from every origin", ""},
		{"aws:s3/bucketPublicAccessBlock:BucketPublicAccessBlock", `"blockPublicAcls":true`, `"blockPublicAcls":false`, "no longer blocks public access", ""},
		{"aws:rds/instance:Instance", `"publiclyAccessible":false`, `"publiclyAccessible":true`, "is now public", "is no longer public"},
		{"azure-native:storage:BlobContainer", `"publicAccess":"None"`, `"publicAccess":"Blob"`, "is now public", ""},
		{"azure-native:storage:StorageAccount", `"networkRuleSet":{"defaultAction":"Deny"}`, `"networkRuleSet":{"defaultAction":"Allow"}`, "now allows every network", ""},
		{"azure:storage/account:Account", `"networkRules":{"defaultAction":"Deny"}`, ``, "now allows every network", ""},
		{"gcp:storage/bucketIAMBinding:BucketIAMBinding", `"role":"r","members":["user:a"]`, `"role":"r","members":["user:a","allUsers"]`, "now allows everyone (allUsers)", ""},
		{"gcp:projects/iAMBinding:IAMBinding", `"role":"roles/owner","members":["user:a"]`, `"role":"roles/owner","members":["user:a","user:b"]`, "now gives roles/owner to user:b", ""},
		{"gitlab:index/project:Project", `"visibilityLevel":"private"`, `"visibilityLevel":"public"`, "is now public", ""},
		{"github:index/repository:Repository", `"visibility":"private"`, `"visibility":"public"`, "is now public", ""},
		{"gcp:storage/bucketIAMPolicy:BucketIAMPolicy", `"policyData":"{'bindings':[{'role':'roles/viewer','members':['user:a']}]}"`, `"policyData":"{'bindings':[{'role':'roles/viewer','members':['user:a','allUsers']}]}"`, "now gives roles/viewer to allUsers", ""},
		{unknown, `"filter":{"from":["10.0.0.0/8"]}`, `"filter":{"from":["0.0.0.0/0"]}`, "now lists 0.0.0.0/0 in filter.from", ""},

		// A restriction goes.
		{bucketPolicy, policy(`{'Effect':'Allow','Principal':'*','Action':'s3:Get','Resource':'a'}`, fence), policy(`{'Effect':'Allow','Principal':'*','Action':'s3:Get','Resource':'a'}`), `now allows everyone (Principal "*")`, ""},
		{"kubernetes:core/v1:Service", `"spec":{"type":"LoadBalancer","loadBalancerSourceRanges":["10.0.0.0/8"]}`, `"spec":{"type":"LoadBalancer"}`, "no longer limits its source ranges", ""},
		{"aws:cognito/userPool:UserPool", `"adminCreateUserConfig":{"allowAdminCreateUserOnly":true,"a":1}`, `"adminCreateUserConfig":{"a":1}`, "now lets anyone sign up", ""},
		{"aws:eks/cluster:Cluster", `"vpcConfig":{"a":1,"publicAccessCidrs":["10.0.0.0/8"]}`, `"vpcConfig":{"a":1}`, "no longer limits the addresses that can reach it", "now limits the addresses that can reach it"},
		{unknown, `"authorizedIpRanges":["10.0.0.0/8"]`, `"authorizedIpRanges":[]`, "no longer limits the addresses that can reach it", ""},
		{"aws:lb/listener:Listener", `"defaultActions":[{"type":"authenticate-oidc"},{"type":"forward"}]`, `"defaultActions":[{"type":"forward"}]`, "no longer needs a sign-in", ""},
		{"aws:wafv2/webAcl:WebAcl", `"defaultAction":{"block":{}}`, `"defaultAction":{"allow":{}}`, "no longer blocks requests by default", ""},
		{"gcp:compute/firewall:Firewall", `"targetTags":["bastion"]`, ``, "no longer applies only to some instances", ""},

		{"postgresql:index/role:Role", `"superuser":false`, `"superuser":true`, "is now a superuser", ""},
	} {
		if got := worst(c.token, props(c.shut), props(c.open)); got != (Verdict{Opens, c.opens}) {
			t.Errorf("%s, to %s: %v, want %q", c.token, c.open, got, c.opens)
		}
		if got := worst(c.token, props(c.open), props(c.shut)); got.Effect != Closes || c.closes != "" && got.Sentence != c.closes {
			t.Errorf("%s, back to %s: %v, want it to close", c.token, c.shut, got)
		}
	}
}

func TestWhatNeitherOpensNorCloses(t *testing.T) {
	const touches = "changes who can reach or do what"
	for _, c := range []struct{ token, before, after, want string }{
		{unknown, `"size":1`, `"size":2`, ""},
		{unknown, `"publicDescription":false`, `"publicDescription":true`, ""},
		{unknown, `"tags":{"role":"a","public":"false"}`, `"tags":{"role":"*","public":"true"}`, ""},
		{unknown, `"imagePullPolicy":"a","retentionPolicy":"a"`, `"imagePullPolicy":"b","retentionPolicy":"b"`, ""},
		{"aws:ecr/lifecyclePolicy:LifecyclePolicy", `"policy":"{'rules':[{'count':1}]}"`, `"policy":"{'rules':[{'count':2}]}"`, ""},
		{"aws:s3/bucketLifecycleConfigurationV2:BucketLifecycleConfigurationV2", `"rules":[]`, `"rules":[{"expiration":{"days":1}}]`, ""},
		{"aws:ec2/route:Route", `"destinationCidrBlock":"10.0.0.0/8"`, `"destinationCidrBlock":"0.0.0.0/0"`, ""},
		{"aws:iam/role:Role", `"description":"a","uniqueId":"a","tags":{}`, `"description":"b","uniqueId":"b","tags":{"a":"*"}`, ""},
		{"aws:lambda/function:Function", `"environment":{"variables":{"public":"false"}}`, `"environment":{"variables":{"public":"true"}}`, ""},
		{"kubernetes:rbac.authorization.k8s.io/v1:Role", `"metadata":{"resourceVersion":"1","labels":{}}`, `"metadata":{"resourceVersion":"2","labels":{"a":"b"}}`, ""},
		{group, `"ingress":[{"description":"a","cidrBlocks":["0.0.0.0/0"]}]`, `"ingress":[{"description":"b","cidrBlocks":["0.0.0.0/0"]}]`, ""},

		{group, `"ingress":[]`, `"ingress":[` + ingress(22, "10.0.0.0/8") + `]`, "now allows tcp/22 from 10.0.0.0/8"},
		{group, `"egress":[]`, `"egress":[` + ingress(22, "0.0.0.0/0") + `]`, touches},
		{"aws:ec2/securityGroupRule:SecurityGroupRule", `"type":"egress","cidrBlocks":[]`, `"type":"egress","cidrBlocks":["0.0.0.0/0"]`, touches},
		{unknown, `"from":["10.0.0.0/8"]`, `"from":["10.0.0.0/8","10.1.0.0/16"]`, "now lists 10.1.0.0/16 in from"},
		{unknown, `"ingress":[]`, `"ingress":[{"action":"deny","cidrBlock":"0.0.0.0/0"}]`, touches},
		{"azure:network/networkSecurityRule:NetworkSecurityRule", `"direction":"Outbound","sourceAddressPrefix":"a"`, `"direction":"Outbound","sourceAddressPrefix":"*"`, touches},
		{"aws:apigatewayv2/route:Route", ``, `"authorizationType":"NONE"`, touches},
		{rolePolicy, policy(), policy(`{'Effect':'Allow','Action':'ec2:Describe','Resource':'*'}`), `now allows ec2:Describe on every resource (Resource "*")`},
		{bucketPolicy, policy(own), policy(own, `{'Effect':'Deny','Principal':'*','Action':'s3:*'}`), touches},
		{bucketPolicy, policy(), policy(`{'Effect':'Allow','Principal':'*','Action':'s3:Get','Condition':{'ArnLike':{'aws:SourceArn':'a'}}}`), "now allows s3:Get to a caller that meets its condition"},
		{"aws:kms/key:Key", ``, policy(`{'Effect':'Allow','Principal':{'AWS':'arn:aws:iam::1:root'},'Action':'kms:*'}`), "now allows kms:* to arn:aws:iam::1:root"},
		{"vault:index/policy:Policy", `"policy":""`, `"policy":"# path '*' { capabilities = ['sudo'] }\npath 'secret/data/app/*' { capabilities = ['read'] }"`, `now allows read on "secret/data/app/*"`},
		{"forge:index:Grant", `"level":"read"`, `"level":"write"`, touches},
	} {
		want := Verdict{Touches, c.want}
		if c.want == "" {
			want = Verdict{}
		}
		if got := worst(c.token, props(c.before), props(c.after)); got != want {
			t.Errorf("%s, to %s: %v, want %v", c.token, c.after, got, want)
		}
	}
}

func TestAnOpenGrantThatGetsAnotherTarget(t *testing.T) {
	const member, rule = "gcp:storage/bucketIAMMember:BucketIAMMember", "aws:ec2/securityGroupRule:SecurityGroupRule"
	for _, c := range []struct {
		token, rest, key string
		to               any
		want             Effect
	}{
		{member, `"member":"allUsers"`, "role", "b", Opens},
		{member, `"member":"allUsers"`, "bucket", "b", Opens},
		{member, `"member":"user:a"`, "bucket", "b", Touches},
		{rule, `"cidrBlocks":["0.0.0.0/0"]`, "securityGroupId", "b", Opens},
		{rule, `"cidrBlocks":["0.0.0.0/0"]`, "securityGroupId", state.UnknownMarker, Touches},
		{rule, `"cidrBlocks":["0.0.0.0/0"]`, "description", "b", None},
		{group, `"ingress":[` + ingress(443, "0.0.0.0/0") + `]`, "name", "b", None},
	} {
		before, after := props(c.rest), props(c.rest)
		before[c.key], after[c.key] = "a", c.to
		change := diff.Change{Side: diff.Inputs, Path: state.Path{c.key}, Old: "a", New: c.to}
		if got := OfChange(facts.Builtin().Type(c.token), propertiesOf(before), propertiesOf(after), change); got.Effect != c.want {
			t.Errorf("%s with %s, another %s: %v, want %v", c.token, c.rest, c.key, got, c.want)
		}
	}
}

func TestWholeResources(t *testing.T) {
	for _, c := range []struct {
		token, inputs    string
		created, deleted Effect
	}{
		{"aws:sqs/queue:Queue", `"name":"a"`, None, None},
		{"aws:lambda/function:Function", `"role":"a"`, None, None},
		{"azure:storage/account:Account", `"name":"a"`, None, None},
		{"aws:apigatewayv2/route:Route", `"authorizationType":"NONE"`, Touches, Touches},
		{"aws:iam/role:Role", `"name":"a"`, Touches, Touches},
		{rolePolicy, policy(`{'Effect':'Allow','Action':'ec2:Describe','Resource':'*'}`), Touches, Touches},
		{"aws:iam/rolePolicyAttachment:RolePolicyAttachment", `"policyArn":"arn:aws:iam::aws:policy/AdministratorAccess"`, Opens, Closes},
		{bucketPolicy, policy(everyone), Opens, Closes},
		{networkPolicy, `"spec":{"podSelector":{}}`, Touches, Opens},
		{networkPolicy, `"spec":{"podSelector":{"matchLabels":{"a":"b"}}}`, Touches, Touches},
		{"kubernetes:security.istio.io/v1:AuthorizationPolicy", `"spec":{}`, Touches, Opens},
		{"kubernetes:core/v1:Service", `"metadata":{"annotations":{"networking.gke.io/load-balancer-type":"Internal"}}`, None, None},
		{"aws:eks/cluster:Cluster", `"vpcConfig":{"endpointPublicAccess":false,"publicAccessCidrs":["10.0.0.0/8"]}`, Touches, Touches},
		{networkPolicy, `"spec":{"podSelector":{},"ingress":[{}]}`, Opens, Closes},
		{"aws:s3/bucketPublicAccessBlock:BucketPublicAccessBlock", `"blockPublicAcls":true`, Closes, Opens},
	} {
		typ := facts.Builtin().Type(c.token)
		if created, deleted := OfCreation(typ, props(c.inputs)), OfDeletion(typ, props(c.inputs)); created.Effect != c.created || deleted.Effect != c.deleted {
			t.Errorf("%s with %s: created %v, deleted %v", c.token, c.inputs, created, deleted)
		}
	}
}

func TestHiddenValuesAndMissingRecords(t *testing.T) {
	typ, open := facts.Builtin().Type(bucketPolicy), props(policy(everyone))["policy"]
	for _, hidden := range []any{state.Secret{}, state.Special{Kind: state.UnknownKind}, state.UnknownMarker} {
		if got := OfChange(typ, propertiesOf(nil), propertiesOf(nil), diff.Change{Path: state.Path{"policy"}, Old: open, New: hidden}); got.Effect != Touches {
			t.Errorf("to %v: %v", hidden, got)
		}
	}
	c := diff.Change{Path: state.Path{"ingress", 3, "cidrBlocks"}, Old: state.Absent, New: []any{"0.0.0.0/0"}}
	if got := OfChange(facts.Builtin().Type(group), propertiesOf(nil), propertiesOf(nil), c); got.Effect != Opens {
		t.Errorf("with no records: %v", got)
	}
}

// The model is the set of ports that anybody can reach.
func TestSecurityGroupsAgainstAModel(t *testing.T) {
	draw := func(t *rapid.T) (properties map[string]any, open map[int]bool) {
		var rules []string
		open = map[int]bool{}
		for range rapid.IntRange(0, 4).Draw(t, "rules") {
			port, source := rapid.IntRange(1, 4).Draw(t, "port"), rapid.SampledFrom([]string{"0.0.0.0/0", "10.0.0.0/8"}).Draw(t, "source")
			rules, open[port] = append(rules, ingress(port, source)), open[port] || source == "0.0.0.0/0"
		}
		return props(`"ingress":[` + strings.Join(rules, ",") + `]`), open
	}
	rapid.Check(t, func(t *rapid.T) {
		before, was := draw(t)
		after, is := draw(t)
		opens := false
		for port := range is {
			opens = opens || is[port] && !was[port]
		}
		if got := worst(group, before, after); (got.Effect == Opens) != opens {
			t.Fatalf("from %v to %v: %v", before, after, got)
		}
	})
}

func propertiesOf(values map[string]any) *Properties {
	return &Properties{Load: func() map[string]any { return values }}
}
