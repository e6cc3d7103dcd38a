package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// block is an object in the output of `tofu providers schema -json`.
type block struct {
	Attributes map[string]*attribute `json:"attributes"`
	Blocks     map[string]*block     `json:"block_types"`
	// Nesting is "single", "list", "set" or "map", and Inner the object that is nested so.
	Nesting string `json:"nesting_mode"`
	Inner   *block `json:"block"`
}

type attribute struct {
	// Type is "string" or the like, or a pair such as ["set", "string"].
	Type      any    `json:"type"`
	Nested    *block `json:"nested_type"`
	Required  bool   `json:"required"`
	Optional  bool   `json:"optional"`
	Computed  bool   `json:"computed"`
	Sensitive bool   `json:"sensitive"`
}

func installTerraform(cache string) {
	install := []string{"create", "--quiet", "--yes", "--prefix", filepath.Join(cache, "env"), "--override-channels", "--channel", "conda-forge", openTofu}
	for _, s := range sources() {
		if s.pinned != "" {
			install = append(install, s.pinned)
		}
	}
	run(cache, "micromamba", install...)
}

// terraformSchemas returns the resources of each provider, by their names.
func terraformSchemas(cache string) map[string]map[string]*block {
	plugins, dir := filepath.Join(cache, "env", "plugins"), must(os.MkdirTemp("", "facts"))
	defer os.RemoveAll(dir)
	var required strings.Builder
	for _, plugin := range must(filepath.Glob(filepath.Join(plugins, "*", "*", "*"))) {
		fmt.Fprintf(&required, "%s = { source = %q }\n", filepath.Base(plugin), must(filepath.Rel(plugins, plugin)))
	}
	check(os.WriteFile(filepath.Join(dir, "main.tf"), []byte("terraform {\nrequired_providers {\n"+required.String()+"}\n}\n"), 0o644))
	tofu := filepath.Join(cache, "env", "bin", "tofu")
	run(dir, tofu, "init", "-plugin-dir="+plugins)

	var output struct {
		Providers map[string]struct {
			Resources map[string]*block `json:"resource_schemas"`
		} `json:"provider_schemas"`
	}
	check(json.Unmarshal(run(dir, tofu, "providers", "schema", "-json"), &output))
	schemas := map[string]map[string]*block{}
	for address, provider := range output.Providers {
		schemas[path.Base(address)] = provider.Resources
	}
	return schemas
}

// terraformField is an attribute or a nested block.
type terraformField struct {
	settable, computed, sensitive bool
	nesting                       string
	inner                         *block
}

func (b *block) fields() map[string]terraformField {
	fields := map[string]terraformField{}
	if b == nil {
		return fields
	}
	for name, nested := range b.Blocks {
		fields[name] = terraformField{settable: true, nesting: nested.Nesting, inner: nested.Inner}
	}
	for name, a := range b.Attributes {
		f := terraformField{settable: a.Required || a.Optional, computed: a.Optional && a.Computed, sensitive: a.Sensitive}
		if f.nesting, f.inner = unfold(a.Type); a.Nested != nil {
			f.nesting, f.inner = a.Nested.Nesting, a.Nested
		}
		fields[name] = f
	}
	return fields
}

// unfold reads an attribute's type. The members of an object type have no flags of their own.
func unfold(typ any) (nesting string, inner *block) {
	pair, isPair := typ.([]any)
	if typ == "dynamic" {
		return "map", nil
	} else if !isPair {
		return "", nil
	}
	if members, isObject := pair[1].(map[string]any); isObject {
		inner = &block{Attributes: map[string]*attribute{}}
		for name, member := range members {
			inner.Attributes[name] = &attribute{Type: member, Optional: true}
		}
		return "single", inner
	}
	below, inner := unfold(pair[1])
	if below == "map" {
		return below, inner
	}
	return pair[0].(string), inner
}
