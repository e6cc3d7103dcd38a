package transcript

import (
	"strings"
	"testing"

	"github.com/stackhist/hist/internal/lists"
)

func problem(t *testing.T, text string) Problem {
	t.Helper()
	got := parse(t, text).Diagnostics
	if len(got) != 1 {
		t.Fatalf("%s gave %+v", text, got)
	}
	if got[0].Problem == nil {
		return Problem{}
	}
	return *got[0].Problem
}

func TestProblemKinds(t *testing.T) {
	for kind, messages := range map[ProblemKind][]string{
		AlreadyExists: {
			"1 error occurred:\n\t* creating IAM Role (reader): api error EntityAlreadyExists: taken",
			"creating Security Group (web): InvalidGroup.Duplicate: the group is there",
			"googleapi: Error 409: The resource 'projects/p/global/networks/n' already exists, alreadyExists",
			"cannot create already existing resource '/subscriptions/0/resourceGroups/rg'",
			`resource "shop/api" was not successfully created by the Kubernetes API server: services "api" already exists`,
			"cannot re-use a name that is still in use",
			"creating ELBv2 Listener Rule: PriorityInUse: The specified priority is in use.",
		},
		ChangedMeanwhile: {
			"updating WAFv2 IPSet (1d1f): WAFOptimisticLockException: someone changed the resource",
			"Operation cannot be fulfilled on deployments.apps \"api\": the object has been modified; please apply your changes",
			"googleapi: Error 412: Labels fingerprint either invalid or resource labels have changed, conditionNotMet",
		},
		ReleaseBusy: {"another operation (install/upgrade/rollback) is in progress"},
		CredentialsRefused: {
			"Preview failed: 1 error occurred:\n\t* operation error STS: GetCallerIdentity, api error ExpiredToken: too old",
			"error sending request: oauth2: cannot fetch token: 400 Bad Request",
			"Preview failed: request failed\nPOST https://login.example.test/token\n\"error_description\": \"AADSTS700024: too old\"",
			"1 error occurred:\n\t* Authentication error (10000)",
			"configured Kubernetes cluster is unreachable: the server has asked for the client to provide credentials",
		},
		ClusterUnreachable: {
			"configured Kubernetes cluster is\nunreachable: dial tcp: i/o timeout",
			"failed to read resource state due to unreachable cluster. If the cluster was deleted",
		},
		CannotDecrypt: {
			"getting stack configuration: get stack secrets manager: incorrect passphrase",
			"error decrypting secret value: cipher: message authentication failed",
			"getting secrets manager: secrets (code=Unknown): oauth2: cannot fetch token",
		},
		StackLocked: {"the stack is currently locked by 1 lock(s).", "[409] Conflict: Another update is currently in progress."},
		"": {
			"update failed", "AccessDenied: not authorized to perform s3:PutObject", "stack 'dev' already exists",
			"resource 'urn:pulumi:dev::app::a:b:C::d' already exists", `read ".pulumi/meta.yaml": blob (code=Unknown): ExpiredToken`,
		},
	} {
		for _, message := range messages {
			equal(t, message, problem(t, "error: "+message).Kind, kind)
			got := problem(t, "Diagnostics:\n  a:b:C (d):\n"+prefixed("    ")("error: "+message))
			if kind != "" && (got.Kind != kind || got.Resource.Name != "d") {
				t.Errorf("%s gave %+v", message, got)
			}
		}
	}
}

func TestEachErrorOfSSTIsADiagnostic(t *testing.T) {
	got := lists.Map(parse(t, `|  Error       Uploads sst:aws:Bucket → UploadsBucket aws:s3:BucketV2
|  creating S3 Bucket (uploads): BucketAlreadyExists
|  Error       Assets aws:s3:BucketV2
|  creating S3 Bucket (assets): BucketAlreadyExists`).Diagnostics, func(d Diagnostic) string { return d.Name })
	if strings.Join(got, " ") != "UploadsBucket Assets" {
		t.Errorf("the errors are about %q", got)
	}
}

func TestMissingPlugins(t *testing.T) {
	const provider = "urn:pulumi:dev::app::pulumi:providers:aws::default_6_70_0"
	for message, want := range map[string]string{
		"could not load plugin for aws provider '" + provider + "': no resource plugin 'pulumi-resource-aws' found in the workspace at version v6.70.0 or on": "aws 6.70.0 " + provider,

		"could not load plugin for aws provider '" + provider + "': no reso":                                             "aws 6.70.0 " + provider,
		"no resource plugin 'azure-native-v1.2.3' found in the workspace":                                                "azure-native 1.2.3",
		"no resource plugin 'pulumi-resource-eks' found, install the plugin using `pulumi plugin install resource eks`":  "eks",
		"Could not automatically download and install resource plugin 'pulumi-resource-x'at version v0.1.0-rc.1, sorry.": "x 0.1.0-rc.1",
	} {
		got := problem(t, "error: "+message)
		equal(t, message, words(string(got.Kind), got.Package, got.Version, got.Provider), "missingPlugin "+want)
	}
}

func TestApplyConflicts(t *testing.T) {
	for message, want := range map[string][]Conflict{
		`Apply failed with 1 conflict: conflict with "kubectl" with subresource "scale" using apps/v1: .spec.replicas`: {{"kubectl", ".spec.replicas"}},
		`Apply failed with 1 conflict: conflict with "eks" using v1 at 2025-01-02T03:04:05Z: .metadata.labels.a.b/c`:   {{"eks", ".metadata.labels.a.b/c"}},
		`Apply failed with 3 conflicts: conflicts with "helm" using apps/v1:
- .spec.containers[name="a b"].image
- .spec.ports[port=80,protocol="TCP"].name
conflicts with "argo":
- .spec.replicas`: {{"helm", `.spec.containers[name="a b"].image`}, {"helm", `.spec.ports[port=80,protocol="TCP"].name`}, {"argo", ".spec.replicas"}},
		`Apply failed with 1 conflict: conflict with "kubectl" us`: {{Manager: "kubectl"}},
		"Server-Side Apply field conflict detected. See":           nil,
	} {
		got := problem(t, "Previewing update (dev):\nerror: Preview failed: 1 error occurred:\n\t* "+message)
		equal(t, message, got.Kind, ApplyConflict)
		equal(t, message, got.Conflicts, want)
	}
}

func TestAProblemFindsItsResourceInTheMessage(t *testing.T) {
	const urn = "urn:pulumi:dev::app::cloudflare:index/record:Record::www"
	equal(t, "resource", problem(t, "error: refreshing "+urn+": 1 error occurred:\n\t* Authentication error (10000)").Resource.URN, urn)
}

func TestEveryErrorIsADiagnostic(t *testing.T) {
	for text, want := range map[string][]string{
		"error: linker failed": {"linker failed"},
		"error: first\nits cause\nerror: second\n\nother output":                                       {"first\nits cause", "second"},
		"Diagnostics:\n  Site (my app):\n    error: first\n\n    its cause\n    warning: hm\n    more": {"my app: first\nits cause"},
		"  urn:pulumi:dev::app::a:b:C::d:\n    error: with URNs":                                       {"d: with URNs"},
		"Diagnostics: a:b:C (d): error: all on one line":                                               {"d: all on one line"},
		"> 2026-01-03T00:29:18.128Z cd pulumi  ** error: after a prompt":                               {"after a prompt"},
		"CommandError: code: 255\n stdout: \n stderr: error: wrapped\nits cause\n err?: Error":         {"wrapped\nits cause"},
		"* creating Role: EntityAlreadyExists":                                                         {"* creating Role: EntityAlreadyExists"},
		update("  error: \"a property\"") + "error: no property":                                       {"no property"},
	} {
		got := lists.Map(parse(t, text).Diagnostics, func(d Diagnostic) string { return when(d.Name != "", d.Name+": ") + d.Message })
		equal(t, text, got, want)
	}
}

func TestOnlyPulumisErrorsFailARun(t *testing.T) {
	const head, summary = "Previewing update (dev):\n", "Resources:\n    1 unchanged\n"
	for text, want := range map[string]bool{
		head + "Resources:\nerror: boom":          true,
		head + "error: boom\n" + summary:          true,
		head + summary + "error: preview failed":  true,
		head + summary + "error: the next tool's": false,
		head + "app: error: retrying\n" + summary: false,
	} {
		equal(t, text, parse(t, text).Runs[0].Failed, want)
	}
}
