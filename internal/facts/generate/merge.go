package main

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// resourceType is what the table keeps of a type.
type resourceType struct {
	// keys find it, and spare keys do where no other type has them. Rows match it by its names.
	keys, spareKeys, names []string
	object                 *object
}

// object has fields by their names in lower case. It may lead back to itself.
type object struct{ fields map[string]*field }

type field struct {
	setting, computed, userMap, set, secret, name, replaces bool
	inner                                                   *object
}

// merger lays an SDK's inputs, its outputs and Terraform's schema over one another.
type merger struct {
	source
	sdk  *sdk
	done map[string]*object
}

func merge(s source, sdk *sdk, terraform map[string]*block) []*resourceType {
	m := merger{s, sdk, map[string]*object{}}
	paired := pair(sdk.resources, terraform)
	var types []*resourceType
	for _, versions := range m.kinds() {
		t := m.resourceType(versions, paired[versions[0]], terraform)
		if types = append(types, t); m.name == "kubernetes" { // a patch has the fields of its object
			types = append(types, &resourceType{keys: []string{t.keys[0] + "patch"}, names: []string{t.names[0] + "patch", t.names[0]}, object: t.object})
		}
	}
	known := slices.Collect(maps.Values(paired))
	for _, name := range slices.Sorted(maps.Keys(terraform)) {
		if !slices.Contains(known, name) {
			t := &resourceType{object: m.object(nil, nil, terraform[name].Inner, true)}
			t.object.fields["id"] = &field{}
			t.addTerraformName(name)
			types = append(types, t)
		}
	}
	return types
}

func keyOf(token string) string {
	module, name := moduleAndName(token)
	return strings.ToLower(module + ":" + name)
}

// kinds groups the API versions of each type.
func (m merger) kinds() [][]*resource {
	byKey := map[string][]*resource{}
	for _, r := range m.sdk.resources {
		if m.name != "kubernetes" || !strings.HasSuffix(r.token, "Patch") && !strings.HasSuffix(r.token, "List") {
			byKey[keyOf(r.token)] = append(byKey[keyOf(r.token)], r)
		}
	}
	var kinds [][]*resource
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		kinds = append(kinds, byKey[key])
	}
	return kinds
}

var wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])`)

func (m merger) resourceType(versions []*resource, terraformName string, terraform map[string]*block) *resourceType {
	r := versions[0]
	t := &resourceType{keys: []string{keyOf(r.token)}, names: []string{m.name + ":" + keyOf(r.token)}}
	var inputs, outputs []declaration
	for _, version := range versions {
		inputs, outputs = append(inputs, version.inputs), append(outputs, version.outputs)
		for _, alias := range version.aliases {
			if strings.Count(alias, ":") == 2 {
				t.spareKeys = append(t.spareKeys, keyOf(alias))
			}
		}
	}
	var schema *block
	if terraformName != "" {
		schema = terraform[terraformName].Inner
	} else if module, name := moduleAndName(r.token); m.bridged { // Terraform's name is then a guess
		terraformName = strings.ToLower(m.terraform + "_" + wordStart.ReplaceAllString(strings.TrimPrefix(module, "index")+name, "${1}_$2"))
	}
	t.object = m.object(inputs, outputs, schema, true)
	if m.name == "azure-native" {
		m.unwrapProperties(t.object, inputs, outputs)
		r.markAzureID(t.object)
	}
	if r.mark(t.object); m.bridged {
		t.names = append(t.names, strings.ToLower(r.token))
		t.addTerraformName(terraformName)
	}
	return t
}

func (t *resourceType) addTerraformName(name string) {
	t.spareKeys = append(t.spareKeys, "index:"+flat(withoutProvider(name)))
	// AWS has each type of load balancing under two names, and rows should need only one.
	t.names = append(t.names, strings.Replace(name, "aws_alb", "aws_lb", 1))

	// The dynamic bridge renames the properties whose names Pulumi keeps for itself.
	fields, ownID := t.object.fields, flat(withoutProvider(name))+"id"
	if fields[ownID] != nil {
		ownID = flat(name) + "id"
	}
	fields[ownID] = &field{}
	if provider, _, _ := strings.Cut(name, "_"); fields["urn"] != nil {
		fields[provider+"urn"] = fields["urn"]
	}
}

// unwrapProperties is for the Azure types that take as inputs what they give back within "properties".
func (m merger) unwrapProperties(root *object, inputs, outputs []declaration) {
	if wrapper := root.fields["properties"]; wrapper != nil && !wrapper.setting {
		wrapper.setting = true
		wrapper.inner = m.object(inputs, m.declared(references(members(outputs, "properties"))), nil, false)
	}
}

// markAzureID finds the inputs that make up an Azure id: they are names, and do not come back as
// outputs. The resource's own is the one that is optional, since Pulumi can make it up.
func (r *resource) markAzureID(root *object) {
	var own []*field
	for name, input := range r.inputs {
		if _, comesBack := r.outputs[name]; strings.HasSuffix(name, "Name") && !comesBack {
			f := root.fields[strings.ToLower(name)]
			if f.replaces = !input.optional; input.optional {
				own = append(own, f)
			}
		}
	}
	if name := root.fields["name"]; len(own) == 0 && name != nil && name.setting {
		own = append(own, name)
	}
	if len(own) == 1 {
		own[0].name, own[0].replaces = true, true
	}
}

// mark adds what the resource's code says of its top-level properties.
func (r *resource) mark(root *object) {
	each := func(names []string, change func(*field)) {
		for _, name := range names {
			if f := root.fields[strings.ToLower(strings.TrimSuffix(strings.TrimSuffix(name, "[*]"), ".*"))]; f != nil {
				change(f)
			}
		}
	}
	each(r.secret, func(f *field) { f.secret = true })
	each(r.replacing, func(f *field) { f.replaces = f.setting })
	if _, isInput := r.inputs["id"]; !isInput {
		root.fields["id"] = &field{}
	}
}

func (m merger) object(inputs, outputs []declaration, schema *block, top bool) *object {
	o := &object{}
	m.fill(o, inputs, outputs, schema, top)
	return o
}

func (m merger) fill(o *object, inputs, outputs []declaration, schema *block, top bool) {
	o.fields = map[string]*field{}
	names := set{}
	for _, d := range slices.Concat(inputs, outputs) {
		for name := range d {
			names[strings.ToLower(name)] = true
		}
	}
	fromTerraform := map[string]*terraformField{}
	fields := schema.fields()
	own := set{}
	for name := range fields {
		own[flat(name)] = true
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		key, f := flat(name), fields[name]
		for _, plural := range []string{key + "s", key + "es", strings.TrimSuffix(key, "y") + "ies", strings.TrimSuffix(key, "s")} {
			if !names[key] && names[plural] && !own[plural] {
				key = plural
			}
		}
		fromTerraform[key] = &f
	}
	for name := range fromTerraform {
		names[name] = true
	}
	for name := range names {
		o.fields[name] = m.field(members(inputs, name), members(outputs, name), fromTerraform[name], top)
	}
}

var (
	saysReadOnly = regexp.MustCompile(`^ ?(\(Output\)|Output only\.)`)
	saysReplaces = regexp.MustCompile(`Forces new resource|^ ?(\w+\. )?Immutable\.|Changing this( \w+)? (forces|will force) (a )?new [^.]*created\.`)
	holdsAny     = regexp.MustCompile(`\bany\b|\[key: string\]`)
)

func (m merger) field(inputs, outputs []member, terraform *terraformField, top bool) *field {
	f := &field{setting: len(inputs) > 0}
	for _, input := range inputs {
		f.replaces = f.replaces || m.bridged && saysReplaces.MatchString(input.doc)
		// Below the top level, a bridged package lists read-only outputs among its inputs.
		f.setting = f.setting && (top || !m.bridged || !saysReadOnly.MatchString(input.doc))
		// Kubernetes declares every output as always there.
		f.computed = input.optional && len(outputs) > 0 && !outputs[0].optional && m.name != "kubernetes"
	}
	for _, each := range slices.Concat(inputs, outputs) {
		f.userMap = f.userMap || holdsAny.MatchString(each.typ)
	}
	var schema *block
	if terraform != nil {
		f.setting = terraform.settable || top && f.setting
		f.computed = terraform.computed || f.computed && terraform.inner != nil // Terraform does not say it of a block
		f.secret, f.set = terraform.sensitive, terraform.nesting == "set"
		f.userMap, schema = f.userMap || terraform.nesting == "map", terraform.inner
	}
	f.computed, f.replaces = f.computed && f.setting, f.replaces && f.setting

	ins, outs := references(inputs), references(outputs)
	if len(ins)+len(outs) == 0 && schema == nil {
		return f
	}
	key := fmt.Sprintf("%v %v %p", ins, outs, schema)
	if schema != nil { // these never lead back to themselves
		f.inner = m.object(m.declared(ins), m.declared(outs), schema, false)
	} else if f.inner = m.done[key]; f.inner == nil {
		f.inner = &object{}
		m.done[key] = f.inner
		m.fill(f.inner, m.declared(ins), m.declared(outs), nil, false)
	}
	return f
}

func members(declarations []declaration, lowerName string) (found []member) {
	for _, d := range declarations {
		for name, m := range d {
			if strings.EqualFold(name, lowerName) {
				found = append(found, m)
			}
		}
	}
	slices.SortStableFunc(found, func(a, b member) int { return cmp.Compare(a.typ, b.typ) })
	return found
}

func references(members []member) (names []string) {
	for _, m := range members {
		names = append(names, objectTypes.FindAllString(m.typ, -1)...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (m merger) declared(names []string) (found []declaration) {
	for _, name := range names {
		found = append(found, m.sdk.objects[name])
	}
	return found
}
