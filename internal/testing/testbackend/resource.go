package testbackend

import (
	"cmp"
	"maps"
	"strings"
)

// Props are property values, as encoding/json takes them.
type Props = map[string]any

const secretSignature = "1b47061264138c4ac30d75fd1eb44270"

// Secret returns an encrypted secret.
func Secret(ciphertext string) Props {
	return Props{"4dabf18193072939515e22adb298388d": secretSignature, "ciphertext": ciphertext}
}

// PlainSecret returns a secret as `pulumi stack export --show-secrets` writes it. The text is JSON.
func PlainSecret(text string) Props {
	return Props{"4dabf18193072939515e22adb298388d": secretSignature, "plaintext": text}
}

// Resource describes one resource of a state. Only Name is needed.
//
// Parent, Provider and the dependencies hold the Name of a resource in this state or an earlier
// one, or else text that is written as it is.
type Resource struct {
	Name string
	// Type defaults to test:index:Thing.
	Type string
	// ID defaults to "id-" and the name. A component has none.
	ID        string
	Component bool
	// Outputs default to the inputs.
	Inputs, Outputs      Props
	Parent, Provider     string
	Dependencies         []string
	PropertyDependencies map[string][]string
	Delete               bool
	// Created and Modified are left out when empty, as by CLIs before 3.60.
	Created, Modified string
	// Fields are further members of the resource's JSON. They override the others.
	Fields Props
}

// Provider describes a provider of the package "test".
func Provider(name string, inputs Props) Resource {
	return Resource{Name: name, Type: "pulumi:providers:test", Inputs: inputs}
}

// URN returns the URN of the resource last written under a name. Other text comes back as it is.
func (s *Stack) URN(name string) string { return cmp.Or(s.urns[name], name) }

func (s *Stack) providerReference(name string) string {
	if urn, known := s.urns[name]; known {
		return urn + "::" + s.ids[name]
	}
	return name
}

func (s *Stack) urnsOf(names []string) []string {
	urns := make([]string, len(names))
	for i, name := range names {
		urns[i] = s.URN(name)
	}
	return urns
}

// encodeAll writes the root resource first, as Pulumi does, unless there is no other.
func (s *Stack) encodeAll(resources []Resource) []Props {
	if len(resources) == 0 {
		return nil
	}
	prefix := "urn:pulumi:" + s.Name + "::" + s.Project + "::"
	root := prefix + "pulumi:pulumi:Stack::" + s.Project + "-" + s.Name
	encoded := []Props{{"urn": root, "type": "pulumi:pulumi:Stack", "custom": false}}
	if s.Outputs != nil {
		encoded[0]["outputs"] = s.Outputs
	}
	for _, r := range resources {
		chain := cmp.Or(r.Type, "test:index:Thing")
		fields := Props{"type": chain, "custom": !r.Component, "parent": cmp.Or(s.URN(r.Parent), root)}
		if parts := strings.SplitN(s.URN(r.Parent), "::", 4); len(parts) == 4 && s.URN(r.Parent) != root {
			chain = parts[2] + "$" + chain
		}
		fields["urn"] = prefix + chain + "::" + r.Name
		s.urns[r.Name] = prefix + chain + "::" + r.Name
		if !r.Component {
			fields["id"] = cmp.Or(r.ID, "id-"+r.Name)
			if !r.Delete || s.ids[r.Name] == "" {
				s.ids[r.Name] = cmp.Or(r.ID, "id-"+r.Name)
			}
		}
		encoded = append(encoded, fields)
	}
	for i, r := range resources { // a second pass, so that a reference may point forwards
		s.encode(r, encoded[i+1])
	}
	return encoded
}

func (s *Stack) encode(r Resource, fields Props) {
	for key, text := range map[string]string{"provider": s.providerReference(r.Provider), "created": r.Created, "modified": r.Modified} {
		if text != "" {
			fields[key] = text
		}
	}
	if r.Inputs != nil {
		fields["inputs"], fields["outputs"] = r.Inputs, r.Inputs
	}
	if r.Outputs != nil {
		fields["outputs"] = r.Outputs
	}
	if r.Dependencies != nil {
		fields["dependencies"] = s.urnsOf(r.Dependencies)
	}
	if r.PropertyDependencies != nil {
		byProperty := Props{}
		for property, names := range r.PropertyDependencies {
			byProperty[property] = s.urnsOf(names)
		}
		fields["propertyDependencies"] = byProperty
	}
	if r.Delete {
		fields["delete"] = true
	}
	maps.Copy(fields, r.Fields)
}
