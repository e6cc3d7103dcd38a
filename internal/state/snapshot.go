package state

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strconv"
	"time"

	"github.com/stackhist/hist/internal/rawjson"
)

// ResourcesHole stands in a frame for the resource list. The byte cannot occur in JSON.
const ResourcesHole = 1

// Snapshot is a stack's state at one moment.
type Snapshot struct {
	// Frame is the checkpoint or export as compact JSON, with a ResourcesHole for its resources.
	Frame []byte
	// Resources are in the file's order. A URN can repeat.
	Resources []*Resource
}

// PendingOperation is a step that was begun and never seen to end.
type PendingOperation struct {
	Type string // creating, updating, deleting or reading
	URN  URN
	ID   string
	text []byte
}

// Resource returns the resource as the step meant to leave it. Fields that are malformed stay empty.
func (p PendingOperation) Resource() *Resource {
	body, _ := ParseBody(p.text)
	links, _ := ParseLinks(p.text)
	return &Resource{Body: body, Links: links}
}

// Deployment returns the text of the deployment in the frame, whichever envelope holds it.
func (s *Snapshot) Deployment() []byte {
	if checkpoint := rawjson.Member(s.Frame, "checkpoint"); checkpoint != nil {
		return rawjson.Member(checkpoint, "latest")
	}
	if deployment := rawjson.Member(s.Frame, "deployment"); deployment != nil {
		return deployment
	}
	return rawjson.Member(s.Frame, "latest")
}

// Schema returns the version of Pulumi's checkpoint schema.
func (s *Snapshot) Schema() int {
	if schema, _ := strconv.Atoi(string(rawjson.Member(s.Frame, "version"))); schema != 0 {
		return schema
	}
	if rawjson.Member(s.Frame, "checkpoint") != nil || rawjson.Member(s.Frame, "deployment") != nil {
		return 3 // `stack init` can leave a version of 0
	}
	return 1
}

// Features returns what a reader of the state must support. Only schema 4 has any.
func (s *Snapshot) Features() []string {
	var features []string
	for feature := range rawjson.Elements(rawjson.Member(s.Frame, "features")) {
		features = append(features, rawjson.String(feature))
	}
	return features
}

// Extension returns the JSON that an extensionRef stands for, or nil.
func (s *Snapshot) Extension(ref string) []byte {
	return rawjson.Member(rawjson.Member(s.Deployment(), "extensions"), ref)
}

// Manifest returns a field of the manifest: "time", "magic" or "version".
func (s *Snapshot) Manifest(field string) string {
	return rawjson.String(rawjson.Member(rawjson.Member(s.Deployment(), "manifest"), field))
}

// Written returns the time of the engine's last write, which state edits keep. It is zero if there is none.
func (s *Snapshot) Written() time.Time {
	written, _ := time.Parse(time.RFC3339Nano, s.Manifest("time"))
	return written
}

// SecretsProvider returns the JSON that says how the secrets were encrypted, or nil.
func (s *Snapshot) SecretsProvider() []byte {
	return rawjson.Member(s.Deployment(), "secrets_providers")
}

// SameKey reports whether ciphertext from under one secrets provider opens under another.
func SameKey(a, b []byte) bool {
	kind := func(provider []byte) string { return rawjson.String(rawjson.Member(provider, "type")) }
	key := func(provider []byte) any {
		settings := rawjson.Member(provider, "state")
		if kind(provider) == "service" { // its other settings name the stack, which keeps its key when renamed
			settings = rawjson.Member(settings, "url")
		}
		return Decode(settings, nil)
	}
	return kind(a) == kind(b) && reflect.DeepEqual(key(a), key(b))
}

// IntegrityError returns what the engine noted when it saved a state that it knew to be broken.
func (s *Snapshot) IntegrityError() (command, message string) {
	note := rawjson.Member(rawjson.Member(s.Deployment(), "metadata"), "integrity_error")
	return rawjson.String(rawjson.Member(note, "command")), rawjson.String(rawjson.Member(note, "error"))
}

// PendingOperations returns the steps that an interrupted run left open.
func (s *Snapshot) PendingOperations() []PendingOperation {
	var pending []PendingOperation
	for operation := range rawjson.Elements(rawjson.Member(s.Deployment(), "pending_operations")) {
		resource := rawjson.Member(operation, "resource")
		pending = append(pending, PendingOperation{
			Type: rawjson.String(rawjson.Member(operation, "type")),
			URN:  URN(rawjson.String(rawjson.Member(resource, "urn"))),
			ID:   rawjson.String(rawjson.Member(resource, "id")),
			text: resource,
		})
	}
	return pending
}

// Stack returns the project and stack that the URNs name, or the zero name if there are none.
func (s *Snapshot) Stack() StackName {
	for _, r := range s.Resources {
		if r.Type == RootType && !r.Delete {
			return r.URN.Stack()
		}
	}
	if len(s.Resources) > 0 {
		return s.Resources[0].URN.Stack()
	}
	return StackName{}
}

// Live returns the resources that are not old copies awaiting deletion. Of two with one URN,
// which is a fault, the first counts.
func (s *Snapshot) Live() map[URN]*Resource {
	live := make(map[URN]*Resource, len(s.Resources))
	for _, r := range s.Resources {
		if !r.Delete && live[r.URN] == nil {
			live[r.URN] = r
		}
	}
	return live
}

// AsCheckpoint turns the compact JSON of an export into that of a stack's checkpoint file.
func AsCheckpoint(export []byte, stack string) []byte {
	var envelope, checkpoint rawjson.Object
	name, _ := json.Marshal(stack) // a string always encodes
	checkpoint.Add("stack", name)
	checkpoint.Add("latest", rawjson.Member(export, "deployment"))
	// `sst state export` leaves out the envelope, and so passes for the first schema.
	envelope.Add("version", []byte(strconv.Itoa(max((&Snapshot{Frame: export}).Schema(), 3))))
	if features := rawjson.Member(export, "features"); features != nil {
		envelope.Add("features", features)
	}
	envelope.Add("checkpoint", checkpoint.Bytes())
	return envelope.Bytes()
}

// Export returns the snapshot as compact JSON, in the envelope of `pulumi stack export`.
func (s *Snapshot) Export() []byte {
	var envelope rawjson.Object
	envelope.Add("version", []byte(strconv.Itoa(s.Schema())))
	for key, value := range rawjson.Members(s.Frame) {
		switch string(key) {
		case "version", "checkpoint", "deployment", "latest", "stack", "target", "config":
		default:
			envelope.Add(string(key), value)
		}
	}
	deployment := s.Deployment()
	if deployment == nil {
		deployment = []byte("null")
	}
	envelope.Add("deployment", deployment)

	before, after, found := bytes.Cut(envelope.Bytes(), []byte{ResourcesHole})
	if !found {
		return before
	}
	out := append(bytes.Clone(before), '[')
	for i, r := range s.Resources {
		if i > 0 {
			out = append(out, ',')
		}
		out = r.AppendJSON(out)
	}
	return append(append(out, ']'), after...)
}
