package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The sample tests the table, so it uses none of the pairing and merging, nor Terraform's schemas.
// Pulumi's spellings come from the packages alone, and the bridge's from asking the real bridge.
// A nested property whose label these cannot tell is left out.

// quotas are how many settings and read-only outputs are drawn from a provider, in each spelling.
var quotas = map[string][2]int{
	"aws": {250, 200}, "gcp": {200, 160}, "azure": {170, 120}, "azure-native": {300, 280}, "cloudflare": {200, 150},
	"kubernetes": {150, 60}, "github": {30, 15}, "postgresql": {15, 0}, "docker": {10, 10}, "vault": {100, 30}, "consul": {40, 10},
}

const deepest = 3

type leaf struct{ path, kind, label string }

func writeSample(path, cache, bridge string) {
	text := "# Written by ../generate from providers' schemas. Columns: type, path, kind of value, label, and whether the provider is in the table.\n"
	for _, s := range sources() {
		quota, drawn := quotas[s.name]
		if !drawn {
			continue
		}
		spellings := []map[string][]leaf{sdkLeaves(s, readSDK(s.download(cache)))}
		if s.pinned != "" {
			spellings = append(spellings, bridgeLeaves(s, cache, bridge))
		}
		random := rand.New(rand.NewPCG(1, 2))
		for _, leaves := range spellings {
			text += draw(random, leaves, "setting", quota[0], !s.heldOut) + draw(random, leaves, "read-only", quota[1], !s.heldOut)
		}
	}
	check(os.WriteFile(path, []byte(text), 0o644))
}

// draw picks a type and then one of its leaves, so that a few vast types do not fill the sample.
func draw(random *rand.Rand, leaves map[string][]leaf, label string, count int, inTable bool) string {
	tokens, lines := slices.Sorted(maps.Keys(leaves)), set{}
	for tries := 0; len(lines) < count && tries < 100*count; tries++ {
		token := tokens[random.IntN(len(tokens))]
		if own := slices.DeleteFunc(slices.Clone(leaves[token]), func(l leaf) bool { return l.label != label }); len(own) > 0 {
			l := own[random.IntN(len(own))]
			lines[fmt.Sprintf("%s\t%s\t%s\t%s\t%t\n", token, l.path, l.kind, label, inTable)] = true
		}
	}
	return strings.Join(slices.Sorted(maps.Keys(lines)), "")
}

func sdkLeaves(s source, sdk *sdk) map[string][]leaf {
	leaves := map[string][]leaf{}
	var walk func(token, prefix string, inputs, outputs declaration, depth int)
	walk = func(token, prefix string, inputs, outputs declaration, depth int) {
		for _, name := range slices.Sorted(maps.Keys(outputs)) {
			output := outputs[name]
			input, isInput := inputs[name]
			mayBeOutput := isInput && depth > 1 && (s.bridged && input.optional && !output.optional || s.name == "kubernetes" && isServers(name, input.doc))
			label := map[bool]string{true: "setting", false: "read-only"}[isInput]
			inner, kind := objectTypes.FindAllString(output.typ, -1), kindIn(output.typ)
			switch {
			case mayBeOutput:
			case len(inner) == 0 && kind != "":
				leaves[token] = append(leaves[token], leaf{prefix + name, kind, label})
			case len(inner) == 1 && depth < deepest && kind != "map":
				index := map[bool]string{true: "[0]"}[kind == "list"]
				walk(token, prefix+name+index+".", sdk.objects[objectTypes.FindString(input.typ)], sdk.objects[inner[0]], depth+1)
			}
		}
	}
	for _, r := range sdk.resources {
		if s.name != "kubernetes" || !strings.HasSuffix(r.token, "List") {
			walk(r.token, "", r.inputs, r.outputs, 1)
		}
	}
	return leaves
}

// isServers reports whether Kubernetes takes a field as an input only because it has one type for both.
func isServers(name, doc string) bool {
	return name == "managedFields" || name == "selfLink" || strings.Contains(doc, "Read-only")
}

func kindIn(typescript string) string {
	for _, kind := range [][2]string{{"[key:", "map"}, {"[]", "list"}, {"boolean", "boolean"}, {"number", "number"}, {"string", "string"}} {
		if strings.Contains(typescript, kind[0]) {
			return kind[1]
		}
	}
	return ""
}

// spec is a resource, an object or a property in a Pulumi schema.
type spec struct {
	Type       string           `json:"type"`
	Ref        string           `json:"$ref"`
	Items      *spec            `json:"items"`
	Properties map[string]*spec `json:"properties"`
	Inputs     map[string]*spec `json:"inputProperties"`
	Required   []string         `json:"required"`
	Language   struct {
		Node struct {
			RequiredOutputs []string `json:"requiredOutputs"`
		} `json:"nodejs"`
	} `json:"language"`
}

var schemaKinds = map[string]string{"string": "string", "number": "number", "integer": "number", "boolean": "boolean", "array": "list", "object": "map"}

func bridgeLeaves(s source, cache, bridge string) map[string][]leaf {
	// The bridge takes the provider's name from the end of the path.
	dir := must(os.MkdirTemp("", "facts"))
	defer os.RemoveAll(dir)
	link := filepath.Join(dir, "terraform-provider-"+s.terraform)
	check(os.Symlink(must(filepath.Glob(filepath.Join(cache, "env", "plugins", "*", "*", s.terraform, "*", "*", "terraform-provider-*")))[0], link))
	var schema struct{ Resources, Types map[string]*spec }
	check(json.Unmarshal(run(dir, "pulumi", "package", "get-schema", bridge, link), &schema))

	leaves := map[string][]leaf{}
	var walk func(token, prefix string, object *spec, label string, depth int)
	walk = func(token, prefix string, object *spec, outer string, depth int) {
		for _, name := range slices.Sorted(maps.Keys(object.Properties)) {
			property, label, index := object.Properties[name], outer, ""
			if depth == 1 && object.Inputs[name] == nil {
				label = "read-only"
			}
			isFilledIn := slices.Contains(object.Language.Node.RequiredOutputs, name) && !slices.Contains(object.Required, name)
			ref := property.Ref
			if property.Items != nil {
				ref, index = property.Items.Ref, "[0]"
			}
			inner := schema.Types[strings.TrimPrefix(strings.ReplaceAll(ref, "%2F", "/"), "#/types/")]
			// The bridge takes Terraform's own id as an input, under the type's name.
			isID := depth == 1 && strings.HasSuffix(strings.ToLower(name), strings.ToLower(token[strings.LastIndex(token, ":")+1:])+"id")
			switch {
			case name == "timeouts", isID, label == "setting" && isFilledIn:
			case ref == "":
				leaves[token] = append(leaves[token], leaf{prefix + name, schemaKinds[property.Type], label})
			case inner != nil && depth < deepest:
				walk(token, prefix+name+index+".", inner, label, depth+1)
			}
		}
	}
	for token, resource := range schema.Resources {
		walk(token, "", resource, "setting", 1)
	}
	return leaves
}
