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
// "[refresh] op Type name [FAILED] changes [options]".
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
				line = append(line, sign+c.Path)
			}
			lines = append(lines, words(append(line, when(s.Options != nil, fmt.Sprint(s.Options)))...))
		}
	}
	return lines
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
}

func TestRefreshFlapMessages(t *testing.T) {
	const (
		warmer  = "update Function warmer ~environment ~memorySize"
		api     = "update Group api ~launchTemplate ~vpcZoneIdentifiers"
		reports = "update Group reports ~launchTemplate ~vpcZoneIdentifiers"
		counts  = "web-tier/dev [same:16 update:3]"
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

	printed := parse(t, readMessage(t, "refresh-flap.diff-color.txt"))
	hasOutline(t, printed, 8, "PREVIEW update "+counts, warmer, api,
		"refresh update Queue jobs ~approximateNumberOfMessages", "refresh update Function warmer ~memorySize")
	whole := parse(t, readMessage(t, "refresh-flap.preview.json.gz"))
	hasOutline(t, whole, 7, "PREVIEW "+counts, warmer, api,
		"refresh update Function warmer ~memorySize", "refresh update Group api ~launchTemplate.name ~vpcZoneIdentifiers")
	for _, got := range []*Transcript{printed, whole} {
		equal(t, "values", values(got, "warmer", "memorySize"), [2]any{512.0, 128.0})
	}
}

// values returns the old and the new value of an input, in the last step on a resource.
func values(tr *Transcript, name, path string) (found [2]any) {
	for _, s := range tr.Steps() {
		if s.Name == name && s.Inputs != nil {
			before, after := s.Inputs.Complete(nil)
			found = [2]any{state.PathOf(path).Get(before), state.PathOf(path).Get(after)}
		}
	}
	return found
}

func TestProviderCascadeMessages(t *testing.T) {
	hasOutline(t, parse(t, readMessage(t, "provider-cascade.table.txt")), 15,
		"PREVIEW update platform/prod [replace:12 same:3 update:2]",
		"update KubernetesCluster aks ~agentPoolProfiles",
		"replace kubernetes aks-provider ~kubeconfig",
		"replace Namespace shop [provider]",
		"replace Deployment search ~metadata [provider]")

	shared := []string{"update Record api-dns ~content", "replace Namespace shop [provider]", "replace kubernetes aks-provider ~kubeconfig"}
	printed, logged := parse(t, readMessage(t, "provider-cascade.diff.txt")), parse(t, readMessage(t, "provider-cascade.events.jsonl.gz"))
	hasOutline(t, printed, 15, append(shared, "PREVIEW update platform/prod [replace:13 same:3 update:1]",
		"replace KubernetesCluster aks ~agentPoolProfiles -fqdn -id -kubeConfigRaw ~name")...)
	hasOutline(t, logged, 15, append(shared, "PREVIEW platform/prod [replace:13 same:3 update:1]",
		"replace KubernetesCluster aks ~agentPoolProfiles")...)
	for _, got := range []*Transcript{printed, logged} {
		equal(t, "size", values(got, "aks", "agentPoolProfiles[0].vmSize"), [2]any{"Standard_D2s_v3", "Standard_D4s_v3"})
		equal(t, "content", values(got, "api-dns", "content"), [2]any{"898be4dd.aks.example.com", unknown})
		equal(t, "secret", values(got, "aks-provider", "kubeconfig"), [2]any{oldSide.secret(), unknown})
	}
}

// describe gives all of a transcript, in a form that is easy to compare by eye.
func describe(tr *Transcript) string {
	rest := *tr
	rest.Runs = nil
	return fmt.Sprintf("%s\n%+v", strings.Join(outline(tr), "\n"), rest)
}
