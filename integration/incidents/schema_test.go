package incidents

import (
	"encoding/json"
	"strings"
	"testing"
)

// Pulumi reads a state with an empty dependency, and refuses it when a run next writes that entry.
func TestAnEmptyDependencyFailsBothChecks(t *testing.T) {
	t.Parallel()
	p, backend := deployed(t, shop("east"))
	editState(t, p, func(list entries) entries {
		list.named("app")["dependencies"] = append(list.named("app")["dependencies"].([]any), "")
		return list
	})
	if result := p.TryHist("doctor", "--fail-on", "refs"); result.Code != 2 {
		t.Errorf("doctor passed it:\n%s", result.Output())
	}
	if result := p.TryPulumi("up", "--yes", "--skip-preview", "--target", "**::policy"); !strings.Contains(result.Output(), "missing dependency") {
		t.Errorf("Pulumi passed it:\n%s", result.Output())
	}
	if got := repair(t, p, backend, 2).actions(); got != "unlink" {
		t.Errorf("edits = %s", got)
	}
	p.Pulumi("up", "--yes", "--skip-preview", "--target", "**::policy")
}

func TestAnExtensionIsPutBack(t *testing.T) {
	t.Parallel()
	const ref, dangling = "0123456789abcdef", "references unknown extensions"
	p, backend := deployed(t, shop("east"))
	importWith := func(extensions entry) {
		p.Pulumi("stack", "export", "--file", "state.json")
		state := readExport(t, p, "state.json")
		state.resources.named("role")["extensionRef"] = ref
		state.Deployment["resources"], state.Deployment["extensions"] = state.resources, extensions
		text, err := json.Marshal(entry{"version": 4, "features": []string{"extensionParameterization"}, "deployment": state.Deployment})
		must(t, err)
		p.WriteFile("state.json", text)
		p.Pulumi("stack", "import", "--file", "state.json")
		p.Hist("ingest")
	}
	importWith(entry{ref: entry{"name": "gateway", "version": "1.0.0", "value": "e30="}})
	importWith(nil)
	crash := p.TryPulumi("refresh", "--preview-only").Output()
	if !strings.Contains(crash, dangling) {
		t.Errorf("Pulumi does not miss it:\n%s", crash)
	}
	p.WriteFile("crash.txt", []byte(crash))
	if answer := p.TryHist("explain", "crash.txt").Output(); !strings.Contains(answer, "the extension 01234567 is gone") {
		t.Errorf("hist explain says:\n%s\nof:\n%s", answer, crash)
	}
	if got := repair(t, p, backend, 2).actions(); got != "restoreExtension" {
		t.Errorf("edits = %s", got)
	}
	// The toy provider takes no extension, so the engine gets no further than handing it over.
	if result := p.TryPulumi("refresh", "--preview-only"); !strings.Contains(strings.ToLower(result.Output()), "parameteriz") {
		t.Errorf("after the repair:\n%s", result.Output())
	}
}
