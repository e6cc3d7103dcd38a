// Package workspace finds the backend, project, stack and login that Pulumi would use in a folder.
//
// It reads Pulumi's files itself. The SDK's workspace package creates folders as it reads, rejects
// a project file for faults that do not matter here, and compiles a JSON schema at every start.
package workspace

import (
	"crypto/sha1" //nolint:gosec // Pulumi's choice for a file name
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/stackhist/hist/internal/errs"
)

// Default is the backend that Pulumi falls back on.
var Default = Setting{"https://api.pulumi.com", "Pulumi's default"}

// Setting is a value, empty if unset, and where it came from: a phrase to follow "from".
type Setting struct{ Value, From string }

// Workspace is Pulumi's view from one folder.
type Workspace struct {
	// Project is empty outside a project, and where the project file is unusable.
	Project Setting

	projectFile string
	backendURL  string
	projectErr  error
}

// Find reads the nearest project file at or above dir. A fault in it is reported by Backend,
// and only if the answer depends on it.
func Find(dir string) *Workspace {
	w := &Workspace{projectFile: findProjectFile(dir)}
	if w.projectFile == "" {
		return w
	}
	var project struct {
		Name    string `yaml:"name"`
		Backend struct {
			URL string `yaml:"url"`
		} `yaml:"backend"`
	}
	data, err := os.ReadFile(w.projectFile)
	if err == nil && yaml.Unmarshal(data, &project) != nil {
		// The parser's message could quote a backend URL.
		err = fmt.Errorf("%s is not a valid project file", w.projectFile)
	}
	if err != nil {
		w.projectErr = errs.Errorf("cannot tell which backend to use: %w", err).Hint("mend the file, or give --backend")
	}
	if project.Name != "" {
		w.Project = Setting{project.Name, w.projectFile}
	}
	w.backendURL = project.Backend.URL
	return w
}

func findProjectFile(dir string) string {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return ""
	}
	for below := ""; dir != below; dir, below = filepath.Dir(dir), dir {
		for _, name := range []string{"Pulumi.json", "Pulumi.yaml", "Pulumi.yml"} {
			if info, err := os.Stat(filepath.Join(dir, name)); err == nil && !info.IsDir() {
				return filepath.Join(dir, name)
			}
		}
	}
	return ""
}

// Backend returns the backend's URL as the user wrote it, so it may hold a password.
// It may ask the operating system's keyring.
func (w *Workspace) Backend() (Setting, error) { return w.backend(true) }

// BackendWithoutKeyring is like Backend, but fails where that would ask the keyring.
func (w *Workspace) BackendWithoutKeyring() (Setting, error) { return w.backend(false) }

func (w *Workspace) backend(useKeyring bool) (Setting, error) {
	if url := fromEnv("PULUMI_BACKEND_URL"); url.Value != "" {
		return url, nil
	}
	if w.projectErr != nil {
		return Setting{}, w.projectErr
	}
	if w.backendURL != "" {
		return Setting{w.backendURL, w.projectFile}, nil
	}
	stored, err := readCredentials(useKeyring)
	if err != nil {
		return Setting{}, errs.Errorf("%w", err).Hint("or give --backend")
	}
	if stored.Current != "" {
		return Setting{stored.Current, "the last `pulumi login`"}, nil
	}
	if url := fromEnv("PULUMI_API"); url.Value != "" {
		return url, nil
	}
	return Default, nil
}

// Stack returns the stack selected for a backend, as stack, org/stack or org/project/stack.
// An empty backendURL means the current one; no keyring is asked for it. An unusable workspace
// file selects nothing.
func (w *Workspace) Stack(backendURL string) Setting {
	if _, isSet := os.LookupEnv("PULUMI_STACK"); isSet {
		return fromEnv("PULUMI_STACK")
	}
	selected := w.readSelection()
	if backendURL == "" && len(selected.ByBackend) > 0 {
		current, err := w.backend(false)
		backendURL = current.Value
		if err != nil && len(selected.ByBackend) == 1 {
			for only := range selected.ByBackend {
				backendURL = only
			}
		}
	}
	stack, found := forBackend(selected.ByBackend, backendURL)
	if !found {
		stack = selected.Stack
	}
	return setting(stack, "`pulumi stack select`")
}

type selection struct {
	Stack     string            `json:"stack"`
	ByBackend map[string]string `json:"stacks"`
}

func (w *Workspace) readSelection() selection {
	if w.Project.Value == "" || strings.ContainsAny(w.Project.Value, `/\`) {
		return selection{}
	}
	// Newer releases name the file after the resolved path, older ones after the path as given.
	resolved, _ := filepath.EvalSymlinks(w.projectFile)
	for _, path := range []string{resolved, w.projectFile} {
		var selected selection
		name := fmt.Sprintf("%s-%x-workspace.json", w.Project.Value, sha1.Sum([]byte(path))) //nolint:gosec // see the import
		data, err := readIn(home(), "workspaces", name)
		if err == nil && json.Unmarshal(data, &selected) == nil {
			return selected
		}
	}
	return selection{}
}

// home is empty for an account that has none.
func home() string {
	if dir := os.Getenv("PULUMI_HOME"); dir != "" {
		return dir
	}
	account, err := user.Current()
	if err != nil || account.HomeDir == "" {
		return ""
	}
	return filepath.Join(account.HomeDir, ".pulumi")
}

// readIn returns no data and no error for a file that is not there.
func readIn(dir string, path ...string) ([]byte, error) {
	if dir == "" {
		return nil, nil
	}
	data, err := os.ReadFile(filepath.Join(dir, filepath.Join(path...)))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// forBackend allows for the trailing slash that Pulumi drops from a Cloud URL.
func forBackend[T any](byURL map[string]T, url string) (T, bool) {
	value, found := byURL[url]
	if !found {
		value, found = byURL[strings.TrimSuffix(url, "/")]
	}
	return value, found
}

func fromEnv(name string) Setting { return setting(os.Getenv(name), name) }

func setting(value, from string) Setting {
	if value == "" {
		return Setting{}
	}
	return Setting{value, from}
}
