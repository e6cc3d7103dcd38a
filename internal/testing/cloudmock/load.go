package cloudmock

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Load adds every stack of a self-managed backend folder, with plain or gzipped files, to an
// organisation. Each history entry becomes a version. A live checkpoint that is ahead of the
// history does not; see Stack.Import. In the legacy layout the project is that of the newest URNs.
func (s *Server) Load(org, dir string) error {
	root := filepath.Join(dir, ".pulumi", "history")
	byFolder := map[string][]Update{}
	projects := map[string]string{}
	err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		stem, suffix, isHistory := strings.Cut(path, ".history.json")
		if err != nil || !isHistory || suffix != "" && suffix != ".gz" {
			return err
		}
		var update Update
		if err := readJSON(path, &update); err != nil {
			return err
		}
		if update.Kind == "resource-import" {
			update.Kind = "update"
		}
		project, err := update.readCheckpoint(stem + ".checkpoint.json" + suffix)
		if err != nil && !os.IsNotExist(err) {
			return err
		}
		folder := filepath.Dir(path)
		byFolder[folder] = append(byFolder[folder], update)
		projects[folder] = cmp.Or(project, projects[folder])
		return nil
	})
	if err != nil {
		return err
	}
	for folder, updates := range byFolder {
		project := projects[folder]
		if parent := filepath.Dir(folder); parent != root {
			project = filepath.Base(parent)
		}
		stack := s.Create(org + "/" + project + "/" + filepath.Base(folder))
		for _, update := range updates {
			stack.Add(update)
		}
	}
	return nil
}

// Import adds a checkpoint file as a version of kind "import", as a state edit does, at a Unix time.
func (s *Stack) Import(checkpoint string, at int64) error {
	update := Update{Kind: "import", Start: at, End: at}
	if _, err := update.readCheckpoint(checkpoint); err != nil {
		return err
	}
	s.Add(update)
	return nil
}

// readCheckpoint sets the update's export, and returns the project of its first resource.
func (u *Update) readCheckpoint(path string) (project string, err error) {
	var file struct {
		Version    int
		Features   json.RawMessage
		Checkpoint struct{ Latest json.RawMessage }
	}
	if err := readJSON(path, &file); err != nil {
		return "", err
	}
	latest := file.Checkpoint.Latest
	if latest == nil {
		latest = json.RawMessage("null")
	}
	var deployment struct{ Resources []struct{ URN string } }
	if err := json.Unmarshal(latest, &deployment); err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	features := ""
	if file.Features != nil {
		features = fmt.Sprintf(`"features":%s,`, file.Features)
	}
	u.Export = fmt.Appendf(nil, `{"version":%d,%s"deployment":%s}`, file.Version, features, latest)
	if u.ResourceCount = len(deployment.Resources); u.ResourceCount > 0 {
		_, rest, _ := strings.Cut(deployment.Resources[0].URN, "::")
		project, _, _ = strings.Cut(rest, "::")
	}
	return project, nil
}

func readJSON(path string, value any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var reader io.Reader = bytes.NewReader(data)
	if unzipped, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
		reader = unzipped
	}
	if err := json.NewDecoder(reader).Decode(value); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
