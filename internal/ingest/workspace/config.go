package workspace

import (
	"encoding/json"
	"os"
	"path/filepath"

	"go.yaml.in/yaml/v3"
)

// Config returns the values in a stack's config file beside the project file, or nil if that cannot be read.
func (w *Workspace) Config(stack string) map[string]json.RawMessage {
	if w.projectFile == "" {
		return nil
	}
	var file struct{ Config map[string]any }
	data, err := os.ReadFile(filepath.Join(filepath.Dir(w.projectFile), "Pulumi."+stack+filepath.Ext(w.projectFile)))
	if err != nil || yaml.Unmarshal(data, &file) != nil {
		return nil
	}
	config := map[string]json.RawMessage{}
	for key, value := range file.Config {
		if text, err := json.Marshal(value); err == nil {
			config[key] = text
		}
	}
	return config
}
