package toy

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

// Cloud is a folder with one JSON file for each live resource, named by the resource's id.
// What a test changes here, a refresh sees as drift.
type Cloud string

const idSuffixLength = 7

// Set changes one top-level property of the resource that was created under name; nil removes it.
func (c Cloud) Set(name, key string, value any) error {
	id, err := c.ID(name)
	if err != nil {
		return err
	}
	props, err := c.read(id)
	if err != nil {
		return err
	}
	props[key] = value
	if value == nil {
		delete(props, key)
	}
	return c.write(id, props)
}

// Delete removes the resource that was created under name.
func (c Cloud) Delete(name string) error {
	id, err := c.ID(name)
	if err != nil {
		return err
	}
	return os.Remove(c.file(id))
}

// ID returns the id of the one live resource that was created under name.
func (c Cloud) ID(name string) (string, error) {
	files, err := filepath.Glob(c.file(name+"-") + strings.Repeat("?", idSuffixLength))
	if err != nil {
		return "", err
	}
	if len(files) != 1 {
		return "", fmt.Errorf("the cloud has %d resources named %q", len(files), name)
	}
	return url.PathUnescape(filepath.Base(files[0]))
}

func newID(name string) string {
	return name + "-" + strings.ToLower(rand.Text()[:idSuffixLength])
}

func (c Cloud) file(id string) string { return filepath.Join(string(c), url.PathEscape(id)) }

func (c Cloud) read(id string) (Props, error) {
	data, err := os.ReadFile(c.file(id))
	if err != nil {
		return nil, err
	}
	var props Props
	err = json.Unmarshal(data, &props)
	return props, err
}

func (c Cloud) write(id string, props Props) error {
	data, err := json.Marshal(props)
	if err != nil {
		return err
	}
	return os.WriteFile(c.file(id), data, 0o600)
}
