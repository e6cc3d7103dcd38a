package harness

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stackhist/hist/integration/internal/harness/toy"
)

// Passphrase is the secrets passphrase that a new Project has in its environment.
const Passphrase = "correct horse"

// Project is a Pulumi project folder with a home folder and a toy cloud of its own. Commands
// run in Dir with Env alone; of two settings of one variable, the later wins.
type Project struct {
	Dir   string
	Home  string
	Env   []string
	Cloud toy.Cloud
	t     testing.TB
}

// NewProject makes a project that uses the backend. It has no stack until `stack init`.
func NewProject(t testing.TB, backend *Backend, name string) *Project {
	t.Helper()
	p := &Project{Dir: t.TempDir(), Home: t.TempDir(), Cloud: toy.Cloud(t.TempDir()), t: t}
	p.Env = append(CleanEnv(p.Home),
		"PULUMI_BACKEND_URL="+backend.URL,
		"PULUMI_CONFIG_PASSPHRASE="+Passphrase,
		cloudVariable+"="+string(p.Cloud),
	)
	p.Env = append(p.Env, backend.Env...)
	p.WriteFile("Pulumi.yaml", []byte("name: "+name+"\nruntime: toy\n"))
	p.SetProgram(toy.Program{})
	return p
}

// WriteFile writes a file into the project folder.
func (p *Project) WriteFile(name string, data []byte) {
	p.t.Helper()
	check(p.t, os.WriteFile(filepath.Join(p.Dir, name), data, 0o600))
}

// SetProgram sets what the next preview or update runs.
func (p *Project) SetProgram(program toy.Program) {
	p.t.Helper()
	data, err := json.Marshal(program)
	check(p.t, err)
	p.WriteFile(toy.ProgramFile, data)
}

// Up deploys the program, with no preview.
func (p *Project) Up(program toy.Program, flags ...string) Result {
	p.t.Helper()
	p.SetProgram(program)
	return p.Pulumi(append([]string{"up", "--yes", "--skip-preview"}, flags...)...)
}

// Refresh refreshes the stack, with no preview.
func (p *Project) Refresh(flags ...string) Result {
	p.t.Helper()
	return p.Pulumi(append([]string{"refresh", "--yes", "--skip-preview"}, flags...)...)
}

// Pulumi runs the Pulumi CLI and fails the test unless it succeeds.
func (p *Project) Pulumi(args ...string) Result {
	p.t.Helper()
	return mustRun(p.t, p.Command(Tool(p.t, "pulumi"), args...))
}

// TryPulumi runs the Pulumi CLI, whatever its exit status.
func (p *Project) TryPulumi(args ...string) Result {
	p.t.Helper()
	return Run(p.t, p.Command(Tool(p.t, "pulumi"), args...))
}

// Hist runs hist and fails the test unless it succeeds. Its index is below Home.
func (p *Project) Hist(args ...string) Result {
	p.t.Helper()
	return mustRun(p.t, p.Command(HistBinary(p.t), args...))
}

// TryHist runs hist, whatever its exit status.
func (p *Project) TryHist(args ...string) Result {
	p.t.Helper()
	return Run(p.t, p.Command(HistBinary(p.t), args...))
}

// Command prepares any program to run in the project.
func (p *Project) Command(path string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(p.t.Context(), path, args...)
	cmd.Dir, cmd.Env = p.Dir, p.Env
	return cmd
}
