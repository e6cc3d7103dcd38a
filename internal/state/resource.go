package state

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"

	"github.com/stackhist/hist/internal/rawjson"
)

// Resource is one entry of a snapshot's resource list.
type Resource struct {
	*Body
	*Links
	Stamps Stamps
	// Secrets are the ciphertexts that were cut out of the body.
	Secrets []Secret

	// Row is the resource's reference in the index, once it is stored.
	Row uint64
}

// Body is a resource without what churns. It changes when the resource does.
type Body struct {
	// Text is a compact JSON object, with a SecretHole for each ciphertext.
	Text []byte

	URN                URN
	Type               string
	ID                 string
	Parent             URN
	DeletedWith        URN
	ReplaceWith        []URN
	Created            string
	InitErrors         []string
	Custom             bool
	Delete             bool
	External           bool
	PendingReplacement bool
	// InputsText and OutputsText are parts of Text.
	InputsText, OutputsText []byte
	// Others are the members of Text but urn, type, parent, created, inputs and outputs.
	Others []rawjson.Pair

	// BodyPart is the body's number in the index, once it is stored.
	BodyPart uint64
	// Stored is a resource with this body that the index has. Another that differs only in its
	// ciphertexts is stored as those alone.
	Stored *Resource
}

// Links are the references that the engine rewrites or reorders without a change to the resource.
type Links struct {
	// LinksText is a compact JSON object of the members below.
	LinksText []byte

	Provider             ProviderRef
	Dependencies         []URN
	PropertyDependencies []PropertyDependency

	// LinksPart is the links' number in the index, once they are stored.
	LinksPart uint64
}

// PropertyDependency says that a top-level input was computed from another resource.
type PropertyDependency struct {
	Property string
	On       URN
}

// MaxNameBytes bounds a URN, a type and a provider reference.
const MaxNameBytes = 16 << 10

// ParseBody reads the fields of a body. It keeps text.
func ParseBody(text []byte) (*Body, error) {
	b := &Body{Text: text, Others: make([]rawjson.Pair, 0, 2)} // most have "custom" and "id"
	var f fields
	for key, value := range rawjson.Members(text) {
		f.key, f.value = key, value
		switch string(key) {
		case "urn", "type", "parent", "created", "inputs", "outputs":
		default:
			b.Others = append(b.Others, rawjson.Pair{Key: key, Value: value})
		}
		switch string(key) {
		case "urn":
			b.URN = URN(f.name())
		case "type":
			b.Type = f.name()
		case "id":
			b.ID = f.text()
		case "parent":
			b.Parent = URN(f.name())
		case "deletedWith":
			b.DeletedWith = URN(f.name())
		case "replaceWith":
			b.ReplaceWith = stringList[URN](&f)
		case "created":
			b.Created = f.text()
		case "initErrors":
			b.InitErrors = stringList[string](&f)
		case "custom":
			b.Custom = f.flag()
		case "delete":
			b.Delete = f.flag()
		case "external":
			b.External = f.flag()
		case "pendingReplacement":
			b.PendingReplacement = f.flag()
		case "inputs":
			b.InputsText = f.expect("{", "an object")
		case "outputs":
			b.OutputsText = f.expect("{", "an object")
		}
	}
	return b, f.err
}

// ParseLinks reads the fields of a resource's links. It keeps text.
func ParseLinks(text []byte) (*Links, error) {
	l := &Links{LinksText: text}
	var f fields
	for key, value := range rawjson.Members(text) {
		f.key, f.value = key, value
		switch string(key) {
		case "provider":
			l.Provider = ProviderRef(f.name())
		case "dependencies":
			l.Dependencies = stringList[URN](&f)
		case "propertyDependencies":
			l.PropertyDependencies = nil
			for property, list := range rawjson.Members(f.expect("{", "an object")) {
				f.value = list
				for _, on := range stringList[URN](&f) {
					l.PropertyDependencies = append(l.PropertyDependencies, PropertyDependency{string(property), on})
				}
			}
		}
	}
	return l, f.err
}

// fields reads one member at a time, and keeps the first that has the wrong type.
type fields struct {
	key, value []byte
	err        error
}

func (f *fields) expect(firstBytes, what string) []byte {
	if rawjson.IsNull(f.value) {
		return nil
	}
	if bytes.ContainsAny(f.value[:1], firstBytes) {
		return f.value
	}
	if f.err == nil {
		f.err = fmt.Errorf("%q is not %s", f.key, what)
	}
	return nil
}

func (f *fields) text() string { return rawjson.String(f.expect(`"`, "a string")) }

func (f *fields) flag() bool { return string(f.expect("tf", "true or false")) == "true" }

func (f *fields) name() string {
	name := f.text()
	if len(name) > MaxNameBytes && f.err == nil {
		f.err = fmt.Errorf("%q is longer than the limit of %d bytes", f.key, MaxNameBytes)
	}
	return name
}

func stringList[T ~string](f *fields) []T {
	var list []T
	for element := range rawjson.Elements(f.expect("[", "a list")) {
		f.value = element
		list = append(list, T(f.text()))
	}
	return list
}

// Inputs decodes the resource's inputs. The map is never nil.
func (r *Resource) Inputs() map[string]any { return r.properties(r.InputsText) }

// Outputs decodes the resource's outputs. The map is never nil.
func (r *Resource) Outputs() map[string]any { return r.properties(r.OutputsText) }

// HasSecret reports whether the resource has a secret, with or without its ciphertext.
func (b *Body) HasSecret() bool { return bytes.Contains(b.Text, []byte(sig.Secret)) }

func (r *Resource) properties(text []byte) map[string]any {
	properties := map[string]any{}
	for key, value := range rawjson.Members(text) {
		properties[string(key)] = Decode(value, r.Secrets)
	}
	return properties
}

// Option decodes a member of the body that has no field of its own, such as "taint".
func (r *Resource) Option(key string) any {
	for _, member := range slices.Backward(r.Others) { // of equal keys the last counts
		if string(member.Key) == key {
			return Decode(member.Value, r.Secrets)
		}
	}
	return Absent
}

// ExtensionRef returns the key of the extension with which the resource's provider must be set up, or "".
func (b *Body) ExtensionRef() string {
	for _, member := range b.Others {
		if string(member.Key) == "extensionRef" {
			return rawjson.String(member.Value)
		}
	}
	return ""
}

// Ref returns the reference by which resources name r as their provider.
func (r *Resource) Ref() ProviderRef { return NewProviderRef(r.URN, r.ID) }

// DependenciesOf returns the resources that a top-level input was computed from.
func (l *Links) DependenciesOf(property string) []URN {
	var list []URN
	for _, dependency := range l.PropertyDependencies {
		if dependency.Property == property && !slices.Contains(list, dependency.On) {
			list = append(list, dependency.On)
		}
	}
	return list
}

// AppendJSON appends the whole resource, equal as parsed JSON to the one that was read.
func (r *Resource) AppendJSON(out []byte) []byte {
	text := r.Text[:len(r.Text)-1]
	for {
		before, after, found := bytes.Cut(text, []byte{SecretHole})
		out = append(out, before...)
		if !found {
			break
		}
		text = bytes.TrimLeft(after, "0123456789")
		var secret Secret
		if at, err := strconv.Atoi(string(after[:len(after)-len(text)])); err == nil && at < len(r.Secrets) {
			secret = r.Secrets[at]
		}
		quoted, _ := json.Marshal(secret.Ciphertext) // a string always encodes
		out = append(out, quoted...)
	}
	for _, part := range [][]byte{r.LinksText, r.Stamps.Text()} {
		if len(part) <= len("{}") {
			continue
		}
		if out[len(out)-1] != '{' {
			out = append(out, ',')
		}
		out = append(out, part[1:len(part)-1]...)
	}
	return append(out, '}')
}
