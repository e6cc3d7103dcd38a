package transcript

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stackhist/hist/internal/state"
)

const messageDir = "../../testdata/messages"

func readMessage(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(messageDir, name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// messages returns the text of every recorded message, by file name.
func messages(t testing.TB) map[string]string {
	t.Helper()
	files, err := filepath.Glob(messageDir + "/*.*.*")
	if err != nil || len(files) < 13 {
		t.Fatalf("found %d messages: %v", len(files), err)
	}
	texts := map[string]string{}
	for _, file := range files {
		data := readMessage(t, filepath.Base(file))
		if reader, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
			data, _ = io.ReadAll(reader)
		}
		texts[filepath.Base(file)] = string(data)
	}
	return texts
}

func parse[T string | []byte](t testing.TB, text T) *Transcript {
	t.Helper()
	got, err := Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return got
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

// outline gives a line for each run and for each step that does something. A step reads
// "[refresh] op Type name [FAILED] changes", where ! marks a replacing change and ^ an output.
func outline(tr *Transcript) []string {
	var lines []string
	for _, run := range tr.Runs {
		lines = append(lines, words(when(run.Preview, "PREVIEW"), when(!run.Preview, "RAN"), run.Kind, run.Stack.String(),
			run.Version, when(run.Failed, "FAILED"), when(run.Counts != nil, strings.TrimPrefix(fmt.Sprint(run.Counts), "map"))))
		for _, s := range run.Steps {
			if s.Op == state.OpSame && !s.Failed {
				continue
			}
			line := []string{when(s.Refresh, "refresh"), string(s.Op), s.Type[strings.LastIndex(s.Type, ":")+1:], s.Name, when(s.Failed, "FAILED")}
			for _, c := range s.Changes {
				sign := map[ChangeKind]string{Added: "+", Deleted: "-", Updated: "~"}[c.Kind]
				line = append(line, when(c.Replace, "!")+when(c.Output, "^")+sign+c.Path+when(c.Old != Value{} || c.New != Value{}, "("+show(c.Old)+">"+show(c.New)+")"))
			}
			lines = append(lines, words(append(line, when(s.Options != nil, fmt.Sprint(s.Options)))...))
		}
	}
	return lines
}

func show(v Value) string {
	return map[ValueKind]string{Unknown: "UNKNOWN", Secret: "SECRET"}[v.Kind] + v.Text
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func words(all ...string) string {
	return strings.Join(slices.DeleteFunc(all, func(s string) bool { return s == "" }), " ")
}

// hasOutline checks that the outline has so many lines, and these among them.
func hasOutline(t *testing.T, tr *Transcript, length int, want ...string) {
	t.Helper()
	got := outline(tr)
	missing := slices.DeleteFunc(want, func(line string) bool { return slices.Contains(got, line) })
	if len(got) != length || len(missing) > 0 {
		t.Errorf("outline of %d lines, want %d:\n%s\nlacks:\n%s", len(got), length, strings.Join(got, "\n"), strings.Join(missing, "\n"))
	}
}

func TestUnknownProviderMessages(t *testing.T) {
	const prefix = "urn:pulumi:ssa-us-west-2::infra-regions::"
	for _, file := range []string{"unknown-provider-broken.up.txt", "unknown-provider-broken.import.txt", "unknown-provider-current.refresh.txt"} {
		got := parse(t, readMessage(t, file))
		equal(t, file, got.Faults, []Fault{{
			Kind:   FaultProvider,
			URN:    prefix + "kubernetes:yaml:ConfigFile$kubernetes:core/v1:Namespace::ssa-apps",
			Target: prefix + "pulumi:providers:kubernetes::k8s-ssa-provider::bf933a4e-6e38-46c1-a9b8-d44aa697291e",
		}})
		equal(t, file, got.Stacks, []state.StackName{{Project: "infra-regions", Stack: "ssa-us-west-2"}})
		equal(t, file, got.Steps(), nil)
	}
}

func TestMissingParentMessage(t *testing.T) {
	got := parse(t, readMessage(t, "surgery.up.txt"))
	equal(t, "faults", got.Faults, []Fault{{
		Kind:   FaultParent,
		URN:    "urn:pulumi:preprod::etl::acme:etl:Pipeline$aws:lambda/function:Function::load",
		Target: "urn:pulumi:preprod::etl::acme:etl:Pipeline::nightly",
	}})
	equal(t, "stacks", got.Stacks, []state.StackName{{Project: "etl", Stack: "preprod"}})
}

func TestPendingMessage(t *testing.T) {
	got := parse(t, readMessage(t, "unknown-provider.pending.txt"))
	equal(t, "pending", got.Pending, []Pending{{
		URN:       "urn:pulumi:ssa-us-west-2::infra-regions::kubernetes:yaml:ConfigFile$kubernetes:apps/v1:Deployment::cert-manager/cert-manager",
		Operation: "creating",
	}})
	hasOutline(t, got, 10,
		"PREVIEW update infra-regions/ssa-us-west-2 [same:48]",
		"RAN update infra-regions/ssa-us-west-2 [same:48]",
		"delete-replaced ServiceAccount cert-manager/cert-manager",
		"delete-replaced ClusterRole cert-manager",
		"delete-replaced Namespace cert-manager",
		"delete-replaced kubernetes k8s-ssa-provider")
	equal(t, "diagnostics", got.Diagnostics, nil)
}

func TestFailedUpdateMessage(t *testing.T) {
	got := parse(t, readMessage(t, "failed-update.up.txt"))
	equal(t, "outline", outline(got), []string{
		"PREVIEW update render-farm/dev [replace:2 same:9 update:2]",
		"replace ComputeEnvironment cpu-worker-computeEnvironment-us-west-2 ~computeResources",
		"update JobQueue cpu-queue-us-west-2 ~computeEnvironments",
		"replace ComputeEnvironment cpu-worker-computeEnvironment-us-east-2 ~computeResources",
		"update JobQueue cpu-queue-us-east-2 ~computeEnvironments",
		"RAN update render-farm/dev FAILED [replace:1 same:5 update:1]",
		"replace ComputeEnvironment cpu-worker-computeEnvironment-us-west-2 ~computeResources",
		"update JobQueue cpu-queue-us-west-2 ~computeEnvironments",
		"replace ComputeEnvironment cpu-worker-computeEnvironment-us-east-2 FAILED ~computeResources",
		"same Stack render-farm-dev FAILED",
	})
	equal(t, "diagnostics", got.Diagnostics, []Diagnostic{
		{
			Resource: Resource{Type: "aws:batch:ComputeEnvironment", Name: "cpu-worker-computeEnvironment-us-east-2"},
			Message:  "1 error occurred:\n* compute environment is INVALID: instance type c3 is not available in us-east-2",
		},
		{Resource: Resource{Type: "pulumi:pulumi:Stack", Name: "render-farm-dev"}, Message: "update failed"},
	})
	equal(t, "predicted", []bool{got.Runs[0].Steps[0].Predicted, got.Runs[1].Steps[0].Predicted}, []bool{true, false})
}

func TestRefreshFlapMessages(t *testing.T) {
	const (
		a, c    = "subnet-07ec3024a250b6c0e", "subnet-0b19dd958bd905452"
		warmer  = "update Function warmer ~environment ~memorySize"
		api     = "update Group api ~launchTemplate ~vpcZoneIdentifiers"
		reports = "update Group reports ~launchTemplate ~vpcZoneIdentifiers"
		counts  = "web-tier/dev [same:16 update:3]"
		reorder = "update Group api -launchTemplate.name(api>) ~vpcZoneIdentifiers[0](" + c + ">" + a + ") ~vpcZoneIdentifiers[2](" + a + ">" + c + ")"
	)
	table := parse(t, readMessage(t, "refresh-flap.table.txt"))
	hasOutline(t, table, 4, "PREVIEW update "+counts, warmer, api, reports)
	equal(t, "rows", len(table.Steps()), 19)
	matching := slices.DeleteFunc(table.Steps(), func(s Step) bool {
		return !s.Matches("urn:pulumi:dev::web-tier::aws:autoscaling/group:Group::api")
	})
	equal(t, "steps that match Group api", len(matching), 1)

	ci := parse(t, readMessage(t, "refresh-flap.ci.txt"))
	hasOutline(t, ci, 12, "PREVIEW update "+counts, warmer, api, reports, "refresh "+api,
		"refresh update Policy read-assets ~policy",
		"refresh update TargetGroup api +deregistrationDelay ~healthCheck",
		"refresh update LaunchTemplate reports ~vpcSecurityGroupIds",
		"refresh update Function warmer ~memorySize")
	equal(t, "rows", len(ci.Steps()), 2*19)

	hasOutline(t, parse(t, readMessage(t, "refresh-flap.diff-color.txt")), 8, "PREVIEW update "+counts, reorder,
		"refresh update Queue jobs ^~approximateNumberOfMessages(8>11)",
		"refresh update Function warmer ^~memorySize(128>512)",
		"update Function warmer ~environment.variables.DEPLOYED_AT(2026-12-25T10:58:39.504Z>2026-12-25T11:11:32.974Z) ~memorySize(512>128)")

	hasOutline(t, parse(t, readMessage(t, "refresh-flap.preview.json.gz")), 7, "PREVIEW "+counts, reorder,
		"refresh update Function warmer ~memorySize(128>512)",
		"update Function warmer ~environment.variables.DEPLOYED_AT(2026-12-25T10:58:39.504Z>2026-12-25T11:11:33.461Z) ~memorySize(512>128)")
}

func TestProviderCascadeMessages(t *testing.T) {
	hasOutline(t, parse(t, readMessage(t, "provider-cascade.table.txt")), 15,
		"PREVIEW update platform/prod [replace:12 same:3 update:2]",
		"update KubernetesCluster aks ~agentPoolProfiles",
		"replace kubernetes aks-provider ~kubeconfig",
		"replace Namespace shop [provider]",
		"replace Deployment search ~metadata [provider]")

	const vmSize = "~agentPoolProfiles[0].vmSize(Standard_D2s_v3>Standard_D4s_v3)"
	shared := []string{
		"update Record api-dns ~content(898be4dd.aks.example.com>UNKNOWN)",
		"replace Namespace shop [provider]",
		"replace Deployment search ~metadata.namespace(shop>UNKNOWN) [provider]",
	}
	hasOutline(t, parse(t, readMessage(t, "provider-cascade.diff.txt")), 15, append(shared,
		"PREVIEW update platform/prod [replace:13 same:3 update:1]",
		"replace KubernetesCluster aks "+vmSize+" -fqdn(898be4dd.aks.example.com>)"+
			" -id(/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/platform-rg-5180aa3/managedClusters/aks-4c0fb9e>)"+
			" -kubeConfigRaw(SECRET>) ~name(aks-4c0fb9e>aks-123bd86)",
		"replace kubernetes aks-provider ~kubeconfig(SECRET>UNKNOWN)")...)
	hasOutline(t, parse(t, readMessage(t, "provider-cascade.events.jsonl.gz")), 15, append(shared,
		"PREVIEW platform/prod [replace:13 same:3 update:1]",
		"replace KubernetesCluster aks !"+vmSize,
		"replace kubernetes aks-provider !~kubeconfig(SECRET>UNKNOWN)")...)
}

// describe gives all of a transcript, in a form that is easy to compare by eye.
func describe(tr *Transcript) string {
	rest := *tr
	rest.Runs = nil
	return fmt.Sprintf("%s\n%+v", strings.Join(outline(tr), "\n"), rest)
}
