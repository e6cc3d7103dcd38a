package testbackend

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"time"
)

// T is the part of testing.T and rapid.T that a Stack needs.
type T interface {
	Helper()
	Fatal(args ...any)
}

// Stack writes one stack into a backend folder the way Pulumi does.
//
//	stack := testbackend.New(t, t.TempDir())
//	stack.Up(testbackend.Resource{Name: "db", Inputs: testbackend.Props{"size": 1}})
//	stack.Run(testbackend.Update{Kind: "refresh"}, testbackend.Resource{Name: "db"})
//	backend, err := ingest.Open(ctx, stack.URL())
type Stack struct {
	// Dir holds .pulumi. Project and Name start as "shop" and "dev".
	Dir, Project, Name string
	// Legacy leaves the project out of the paths.
	Legacy bool
	// Clock is when the last operation ended. Each moves it on by an hour.
	Clock time.Time
	// Outputs are the stack's outputs in the states written from now on.
	Outputs Props

	t         T
	urns, ids map[string]string
}

// Update describes an operation. The zero value is an `up` that succeeded.
type Update struct {
	Kind    string
	Failed  bool
	Message string
	// Environment holds keys such as git.head, git.author and pulumi.flag.refresh.
	Environment map[string]string
	Config      Props
	Counts      map[string]int
	// Deployment holds further members of the state, such as pending_operations.
	Deployment Props
}

// Entry holds the paths of the files that an operation left.
type Entry struct{ History, Checkpoint, Backup string }

// New starts a stack in dir. Nothing is written before its first operation.
func New(t T, dir string) *Stack {
	return &Stack{
		Dir: dir, Project: "shop", Name: "dev", Clock: time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC),
		t: t, urns: map[string]string{}, ids: map[string]string{},
	}
}

// URL returns the backend's URL.
func (s *Stack) URL() string { return URL(s.Dir) }

// Path returns the stack's place in "history", "backups" or "locks".
func (s *Stack) Path(area string) string {
	if s.Legacy {
		return filepath.Join(s.Dir, ".pulumi", area, s.Name)
	}
	if area == "locks" {
		area = "locks/organization"
	}
	return filepath.Join(s.Dir, ".pulumi", area, s.Project, s.Name)
}

// LivePath returns the path of the live checkpoint.
func (s *Stack) LivePath() string { return s.Path("stacks") + ".json" }

// Up records a successful update that ends with these resources.
func (s *Stack) Up(resources ...Resource) Entry {
	s.t.Helper()
	return s.Run(Update{}, resources...)
}

// Run records an operation: the live checkpoint, a history entry and a backup.
func (s *Stack) Run(u Update, resources ...Resource) Entry {
	s.t.Helper()
	checkpoint := s.writeLive(u, resources)
	record := Props{
		"kind": cmp.Or(u.Kind, "update"), "result": "succeeded", "message": u.Message, "version": 0,
		"startTime": s.Clock.Add(-time.Minute).Unix(), "endTime": s.Clock.Unix(),
		"environment": u.Environment, "config": u.Config,
	}
	if u.Failed {
		record["result"] = "failed"
	}
	if u.Counts != nil {
		record["resourceChanges"] = u.Counts
	}
	base := filepath.Join(s.Path("history"), fmt.Sprintf("%s-%d", s.Name, s.Clock.UnixNano()))
	entry := Entry{
		History: base + ".history.json", Checkpoint: base + ".checkpoint.json",
		Backup: filepath.Join(s.Path("backups"), fmt.Sprintf("%s.%d.json", s.Name, s.Clock.Add(time.Millisecond).UnixNano())),
	}
	s.write(entry.History, s.marshal(record))
	s.write(entry.Checkpoint, checkpoint)
	s.write(entry.Backup, checkpoint)
	return entry
}

// Edit rewrites the live checkpoint alone, as a state edit or a killed run does.
func (s *Stack) Edit(resources ...Resource) {
	s.t.Helper()
	s.writeLive(Update{}, resources)
}

// Lock takes the stack's lock, and returns the function that drops it.
func (s *Stack) Lock() (unlock func()) {
	s.t.Helper()
	path := filepath.Join(s.Path("locks"), "lock.json")
	s.write(path, []byte(`{"pid":1,"username":"dev","hostname":"laptop"}`))
	return func() { s.must(os.Remove(path)) }
}

// Remove does what `pulumi stack rm` does: only the backups stay.
func (s *Stack) Remove() {
	s.t.Helper()
	s.must(os.RemoveAll(s.Path("history")))
	s.must(os.Remove(s.LivePath()))
}

// Rename does what `pulumi stack rename` does, and ends with these resources in the live state.
func (s *Stack) Rename(name string, resources ...Resource) {
	s.t.Helper()
	old := *s
	s.Name = name
	files, err := os.ReadDir(old.Path("history"))
	s.must(err)
	s.must(os.MkdirAll(s.Path("history"), 0o755))
	for _, file := range files {
		s.must(os.Rename(filepath.Join(old.Path("history"), file.Name()), filepath.Join(s.Path("history"), name+file.Name()[len(old.Name):])))
	}
	old.Remove()
	s.Edit(resources...)
}

func (s *Stack) writeLive(u Update, resources []Resource) []byte {
	s.t.Helper()
	s.Clock = s.Clock.Add(time.Hour)
	deployment := Props{"manifest": Props{"time": s.Clock.Format(time.RFC3339), "magic": "", "version": ""}}
	if encoded := s.encodeAll(resources); encoded != nil {
		deployment["resources"] = encoded
	}
	maps.Copy(deployment, u.Deployment)
	name := s.Name
	if !s.Legacy {
		name = "organization/" + s.Project + "/" + name
		s.write(filepath.Join(s.Dir, ".pulumi", "meta.yaml"), []byte("version: 1\n"))
	}
	checkpoint := s.marshal(Props{"version": 3, "checkpoint": Props{"stack": name, "latest": deployment}})
	s.write(s.LivePath(), checkpoint)
	return checkpoint
}

func (s *Stack) marshal(value Props) []byte {
	s.t.Helper()
	text, err := json.MarshalIndent(value, "", "    ")
	s.must(err)
	return text
}

func (s *Stack) write(path string, data []byte) {
	s.t.Helper()
	s.must(writeFile(path, data))
	s.must(os.Chtimes(path, s.Clock, s.Clock))
}

func (s *Stack) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}
