package query_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/testing/testbackend"
	"github.com/stackhist/hist/query"
)

// label is one entry of a truth file, or of an answer's JSON: both use the same keys.
type label struct {
	URN, Path, Cause, Kind, Target, Outcome string
	Version                                 any
	BrokeAt                                 any      `json:"broke_at"`
	HealedAt                                any      `json:"healed_at"`
	DetectedAt                              any      `json:"detected_at"`
	RootURN                                 string   `json:"root_urn"`
	RootPath                                string   `json:"root_path"`
	RootPaths                               []string `json:"root_paths"`
	// Either marks a matter of judgement, which may be reported or not.
	Either           bool
	Referrers, Paths []string
}

type labels struct {
	Stack                               string
	Versions                            int
	Refs, Flapping, Drift, Replacements []label
	LostOutputs                         []label `json:"lost_outputs"`
	Hazards                             []label
}

func TestRecordedHistoriesAgreeWithTheirTruth(t *testing.T) {
	for _, name := range slices.Concat(testbackend.RecordedNames(), testbackend.RealNames()) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir, stacks := ingested(t, testbackend.Recorded(t, name), t.TempDir())
			files, _ := filepath.Glob(strings.TrimSuffix(testbackend.RecordedArchive(name), "tar.gz") + "*truth.json")
			if len(files) != len(stacks) {
				t.Fatalf("%d truth files for %d stacks", len(files), len(stacks))
			}
			for _, file := range files {
				var truth, got labels
				text, err := os.ReadFile(file)
				check(t, err)
				check(t, json.Unmarshal(text, &truth))
				read(t, dir, stacks[slices.IndexFunc(stacks, func(s index.Stack) bool { return s.Matches(truth.Stack) })], func(h *query.History) {
					d, err := h.Doctor(query.Filter{All: true})
					check(t, err)
					text, err = json.Marshal(d)
					check(t, err)
				})
				check(t, json.Unmarshal(text, &got))
				compareLabels(t, truth, got)
			}
		})
	}
}

func compareLabels(t *testing.T, truth, got labels) {
	same := func(want, got []label, describe func(label) string) {
		t.Helper()
		var wanted []string
		for _, l := range want {
			if l.Either {
				got = slices.DeleteFunc(got, func(found label) bool { return describe(found) == describe(l) })
				continue
			}
			wanted = append(wanted, strings.ReplaceAll(describe(l), " current ", fmt.Sprintf(" %d+1 ", truth.Versions)))
		}
		expect(t, got, describe, wanted...)
	}
	sorted := func(list []string) []string { return slices.Sorted(slices.Values(list)) }
	same(truth.Refs, got.Refs, func(l label) string {
		return fmt.Sprintln(l.Kind, l.Target, l.BrokeAt, l.HealedAt, sorted(l.Referrers))
	})
	same(truth.Flapping, got.Flapping, func(l label) string { return fmt.Sprintln(l.URN, l.Path, l.Cause) })
	// The truth may name a list or a map, where hist names the member.
	for i, found := range got.Drift {
		for _, want := range truth.Drift {
			if want.URN == found.URN && want.Path != "" && state.Within(found.Path, want.Path) {
				got.Drift[i].Path = want.Path
			}
		}
	}
	same(truth.Drift, got.Drift, func(l label) string { return fmt.Sprintln(l.URN, l.Path, l.Kind, l.DetectedAt, l.Outcome) })
	if truth.Hazards != nil {
		same(truth.Hazards, got.Hazards, func(l label) string { return fmt.Sprintln(l.Kind, l.Version) })
	}
	same(truth.LostOutputs, got.LostOutputs, func(l label) string { return fmt.Sprintln(l.URN, l.Version, sorted(l.Paths)) })
	// Checkpoints do not say which changed input it was, so hist may name the truth's among its first three.
	for i, found := range got.Replacements {
		for _, want := range truth.Replacements {
			names := func(path string) bool { return state.Within(path, want.RootPath) }
			if want.URN == found.URN && want.RootPath != "" && slices.ContainsFunc(lists.Head(found.RootPaths, 3), names) && fmt.Sprint(want.Version) == found.Version {
				got.Replacements[i].RootPaths = []string{want.RootPath}
			}
		}
	}
	same(truth.Replacements, got.Replacements, func(l label) string {
		return fmt.Sprintln(l.URN, l.Version, l.RootURN, state.Property(append(l.RootPaths, l.RootPath)[0]))
	})
}

func TestPublicHistoriesRaiseNoFalseAlarm(t *testing.T) {
	for name, want := range map[string]struct{ flaps, drift, cascades, resets []string }{
		"aws-s3-v1.13":  {},
		"gcp-gke-v2.21": {drift: []string{"my-bucket  deleted 15 adopted"}},
		"azure-rabbitmq-v3.12": {
			cascades: []string{"2 ResourceGroup rg-rmq 9", "2 ResourceGroup rg-vm 6", "3 ResourceGroup rg-dns 3"},
			resets:   []string{"6 true"},
		},
		"k8s-minikube-v0.17": {
			flaps:    []string{"my-app-image imageName volatile false", "my-app-deployment spec.template.spec.containers[0].image volatile true"},
			cascades: []string{"32 Namespace monitoring 13"},
		},
		"openstack-project-scoped-v3.140": {},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := diagnose(t, testbackend.Public(t, name))
			expect(t, d.Refs, describeRef)
			expect(t, d.Drift, describeDrift, want.drift...)
			expect(t, d.Flapping, func(f *query.Flap) string { return fmt.Sprint(describeFlap(f), " ", f.EchoOf != "") }, want.flaps...)
			expect(t, d.Cascades, func(c *query.Cascade) string { return fmt.Sprint(c.Version, " ", c.Root.URN.Short(), " ", c.Replaced) }, want.cascades...)
			expect(t, d.Resets, func(r *query.Reset) string { return fmt.Sprint(r.Version, " ", r.Whole) }, want.resets...)
			expect(t, slices.DeleteFunc(d.Entries(), func(e query.Entry) bool { return !e.Open }), func(e query.Entry) string { return e.Summary })
		})
	}
}

func TestOldCopiesWithLiveIDsInAPublicHistory(t *testing.T) {
	d := diagnose(t, testbackend.Public(t, "k8s-minikube-v0.17"))
	expect(t, slices.DeleteFunc(d.Unfinished, func(u *query.Unfinished) bool { return !u.SameID }),
		func(u *query.Unfinished) string { return u.Since + " " + u.URN.Short() },
		"32 ClusterRole prometheus-cluster-role", "32 ClusterRole promtail-cluster-role")
}

// Whichever checkpoint is lost, no kind of finding comes about a resource that had none of that kind.
func TestAGapMakesNoFinding(t *testing.T) {
	try := func(name string, unpack func(testing.TB, string) string) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := unpack(t, name)
			found := func() map[string]bool {
				d, keys := diagnose(t, dir), map[string]bool{}
				for _, f := range d.Flapping {
					keys[describeFlap(f)] = true
				}
				for _, f := range d.Drift {
					keys[describeDrift(f)[:strings.LastIndexByte(describeDrift(f), ' ')]] = true
				}
				for _, f := range d.Refs {
					keys[f.Kind+" "+f.Target] = true
				}
				return keys
			}
			whole := found()
			check(t, filepath.WalkDir(dir, func(path string, _ os.DirEntry, err error) error {
				if !strings.HasSuffix(path, ".checkpoint.json") {
					return err
				}
				check(t, os.Rename(path, path+".tmp"))
				for key := range found() {
					if !whole[key] {
						t.Errorf("without %s: %s", filepath.Base(path), key)
					}
				}
				return os.Rename(path+".tmp", path)
			}))
		})
	}
	try("refresh-flap", testbackend.Recorded)
	try("quiet", testbackend.Recorded)
	try("azure-rabbitmq-v3.12", testbackend.Public)
}
