package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stackhist/hist/internal/testing/testbackend"
)

// dataKeys hold a state's own values, or maps whose keys are not hist's.
var dataKeys = []string{"old", "new", "value", "inner_value", "values", "counts", "config"}

func collectKeys(value any, keys map[string]bool) {
	switch value := value.(type) {
	case []any:
		for _, member := range value {
			collectKeys(member, keys)
		}
	case map[string]any:
		for key, member := range value {
			keys[key] = true
			if !slices.Contains(dataKeys, key) {
				collectKeys(member, keys)
			}
		}
	}
}

func TestTheManualHasEveryKeyOfTheJSON(t *testing.T) {
	manual, err := os.ReadFile(filepath.Join(testbackend.Root(), "docs", "json.md"))
	if err != nil {
		t.Fatal(err)
	}
	ingestAll(t, []string{"aws-web", "k8s-drift", "two-stacks", "aws-batch", "with-runs"})
	questions := []string{"stacks", "deps", "check --all-stacks", "doctor --all-stacks --offline --all"}
	for _, command := range []string{"refs", "flapping", "drift", "providers", "search a"} {
		questions = append(questions, command+" --all-stacks")
	}
	for _, stack := range []string{"storefront/dev", "payments/prod", "shop/dev"} {
		for _, command := range []string{"log", "diff 1 latest", "drift --all", "why"} {
			questions = append(questions, command+" -s "+stack)
		}
	}
	questions = append(questions, "blame Deployment::api -s payments/prod --all", "blame assets-policy policy -s storefront/dev")

	told := map[string]bool{}
	for _, question := range questions {
		keys := map[string]bool{}
		collectKeys(ask[any](t, strings.Fields(question)...), keys)
		for key := range keys {
			if !told[key] && !strings.Contains(string(manual), "`"+key+"`") {
				t.Errorf("docs/json.md lacks the key %q of hist %s", key, question)
			}
			told[key] = true
		}
	}
}
