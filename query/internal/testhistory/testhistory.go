// Package testhistory gives the tests of the analyses small histories, written in a line or two.
package testhistory

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/ingest"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/testing/testbackend"
	"github.com/stackhist/hist/query/internal/history"
)

// Resource is a testbackend.Resource whose methods return changed copies. Properties are given as JSON.
type Resource testbackend.Resource

// Thing returns a resource whose outputs are its inputs. Its name may follow a type and "::".
func Thing(name, inputs string) Resource {
	r := Resource{Name: name, Inputs: Props(inputs)}
	if resourceType, own, typed := strings.Cut(name, "::"); typed {
		r.Type, r.Name = resourceType, own
	}
	if r.Type != "" && !strings.Contains(r.Type, ":") {
		r.Type = "test:index:" + r.Type
	}
	return r
}

// Provider returns a provider of the package "test".
func Provider(name, inputs string) Resource { return Thing("pulumi:providers:test::"+name, inputs) }

// Props decodes the members of a JSON object, which come without its braces.
func Props(members string) map[string]any {
	var props map[string]any
	if err := json.Unmarshal([]byte("{"+members+"}"), &props); err != nil {
		panic(members + ": " + err.Error())
	}
	return props
}

// Secret returns the JSON of a secret. All have one size, and each nonce gives other ciphertext.
func Secret(nonce string) string {
	text, _ := json.Marshal(testbackend.Secret("v1:" + nonce + ":AAAA")) // strings always encode
	return string(text)
}

// Out adds outputs, or gives others in the place of inputs.
func (r Resource) Out(outputs string) Resource {
	if r.Outputs == nil {
		r.Outputs = r.Inputs
	}
	r.Outputs = merged(r.Outputs, outputs)
	return r
}

// With adds members to the resource's own JSON, such as options.
func (r Resource) With(fields string) Resource {
	r.Fields = merged(r.Fields, fields)
	return r
}

func merged(props map[string]any, members string) map[string]any {
	all := Props("")
	maps.Copy(all, props)
	maps.Copy(all, Props(members))
	return all
}

// As gives the resource a cloud id.
func (r Resource) As(id string) Resource {
	r.ID = id
	return r
}

// Under gives the resource a provider.
func (r Resource) Under(provider string) Resource {
	r.Provider = provider
	return r
}

// From makes one input depend on another resource.
func (r Resource) From(property, dependency string) Resource {
	r.Dependencies, r.PropertyDependencies = []string{dependency}, map[string][]string{property: {dependency}}
	return r
}

// thisRun stands for a time within the run.
const thisRun = "this run"

// Written moves the resource's modification time into the run, and Made its creation time.
func (r Resource) Written() Resource {
	r.Modified = thisRun
	return r
}

func (r Resource) Made() Resource {
	r.Created = thisRun
	return r
}

// Run is one operation, and the state that it leaves.
type Run struct {
	testbackend.Update
	resources []Resource
	lost      bool
	events    *state.Events
	preview   bool
}

// Up returns a successful update, and Refresh a successful refresh.
func Up(resources ...Resource) Run { return Run{resources: resources} }

func Refresh(resources ...Resource) Run {
	return Run{Update: testbackend.Update{Kind: "refresh"}, resources: resources}
}

// Env adds a fact to the run's record.
func (r Run) Env(key, value string) Run {
	r.Environment = maps.Collect(maps.All(r.Environment))
	r.Environment[key] = value
	return r
}

// On gives the run a clean commit.
func (r Run) On(commit string) Run { return r.Env("git.head", commit).Env("git.dirty", "false") }

// Flag gives the run one of Pulumi's flags.
func (r Run) Flag(name string) Run { return r.Env("pulumi.flag."+name, "true") }

// Counting gives the run a count for one kind of step.
func (r Run) Counting(step string, count int) Run {
	r.Counts = maps.Collect(maps.All(r.Counts))
	r.Counts[step] = count
	return r
}

// Failing makes the run a failed one.
func (r Run) Failing() Run {
	r.Failed = true
	return r
}

// Lost takes the run's checkpoint from the history.
func (r Run) Lost() Run {
	r.lost = true
	return r
}

// Read writes and ingests a history, and calls ask with it.
func Read(t testing.TB, runs []Run, ask func(*history.History)) {
	t.Helper()
	dir := index.Dir{Path: t.TempDir()}
	backend, err := ingest.Open(t.Context(), write(t, dir, runs))
	must(t, err)
	defer backend.Close()
	names, err := backend.Stacks(t.Context())
	must(t, err)
	must(t, backend.IngestAll(t.Context(), dir, names, ingest.Options{})[0].Err)
	stacks, err := dir.Stacks(t.Context())
	must(t, err)
	must(t, history.Read(t.Context(), dir, stacks[0], history.Options{}, func(h *history.History) error {
		ask(h)
		return nil
	}))
}

// write returns the URL of a backend that has the runs. A resource keeps its times until it is given others.
func write(t testing.TB, dir index.Dir, runs []Run) string {
	stack, last := testbackend.New(t, t.TempDir()), map[string]Resource{}
	for n, run := range runs {
		if run.preview {
			record(t, dir, run, stack.Clock.Add(time.Duration(n)*time.Minute))
			continue
		}
		record(t, dir, run, stack.Clock.Add(time.Hour-time.Second))
		var resources []testbackend.Resource
		for i, r := range run.resources {
			now := stack.Clock.Add(time.Hour - time.Second + time.Duration(i)).Format(time.RFC3339Nano)
			r.Created, r.Modified = stamp(r.Created, last[r.Name].Created, now), stamp(r.Modified, last[r.Name].Modified, now)
			last[r.Name], resources = r, append(resources, testbackend.Resource(r))
		}
		if entry := stack.Run(run.Update, resources...); run.lost {
			must(t, os.Remove(entry.Checkpoint))
			must(t, os.Remove(entry.Backup))
		}
	}
	return stack.URL()
}

func stamp(given, last, now string) string {
	switch given {
	case thisRun:
		return now
	case "":
		return last
	}
	return given
}

// Named returns the resource that has a name.
func Named(h *history.History, name string) *index.Identity {
	all := h.AllIdentities()
	return all[slices.IndexFunc(all, func(id *index.Identity) bool { return id.URN().Name() == name })]
}

// Case is a history, and what an analysis must say of it.
type Case struct {
	Name string
	Runs []Run
	Want string
}

// Check runs cases side by side. say returns a line for each verdict; those of Want are joined by "; ".
func Check(t *testing.T, cases []Case, say func(*history.History) []string) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			Read(t, c.Runs, func(h *history.History) {
				if got := strings.Join(say(h), "; "); got != c.Want {
					t.Errorf("got %q, want %q", got, c.Want)
				}
			})
		})
	}
}

// Says returns a Case.
func Says(name, want string, runs ...Run) Case { return Case{name, runs, want} }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
