// Package simulation checks hist against stories whose truth is known, because they happen in a toy
// cloud. It knows hist only by its command line and its JSON.
//
// Each stage is a function of those before it:
//
//	Generate  a seed's Story: programs, hand edits and runs, as plain data
//	Record    plays it in a World, with the real Pulumi CLI, and keeps what happened as a Recording
//	Ask       lays out the backend as it was at each run, and collects the Answers of a hist binary
//	Judge     works out the truth from the Recording, and holds the Answers to it
//
// A Recording holds observations and no conclusions, so it outlasts changes to hist and to the checks.
// A test that needs Pulumi after a story, such as one of a repair, plays it in a World and goes on there.
package simulation

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/stackhist/hist/integration/internal/harness/toy"
)

// The projects of a story. The second reads the outputs of the first, and each has one stack.
const (
	mainProject   = "shop"
	readerProject = "reader"
	stackName     = "dev"
)

// The stack outputs. The reader uses the first two.
const (
	addressOutput = "address"
	secretOutput  = "grant"
	unreadOutput  = "remark"
)

// Story is all that people do to a stack.
type Story struct {
	Seed  int
	Types []Type
	Runs  []Run
	// Aliases leads from each name that came with an alias to the resource's first name.
	Aliases map[string]string
	// Secrets are all the values that the story marks as secret.
	Secrets []string
	// Decrypt is set if hist is given the key.
	Decrypt bool
}

// The roles that .hist.yaml gives to types.
const (
	holdsData = "holds-data"
	stateless = "stateless"
)

// Type is a resource type that is made up for one story.
type Type struct {
	Token string
	// Role is what the team declares of it, if anything.
	Role string
	Kind toy.Kind
	Uses map[string]Use
}

// Use is what a property is for.
type Use string

// The program sets a property of any use but the last two.
const (
	setting   Use = "setting"   // a string or a number
	key       Use = "key"       // a setting that replaces its resource
	link      Use = "link"      // the id of another resource
	list      Use = "list"      // its order matters unless the cloud has a habit there
	labels    Use = "labels"    // a map
	document  Use = "document"  // JSON in a string
	secret    Use = "secret"    // a secret string
	stamp     Use = "stamp"     // the time at which the program ran, which means nothing
	unmanaged Use = "unmanaged" // a setting that the program leaves to the cloud
	gauge     Use = "gauge"     // read-only
)

func (u Use) isInProgram() bool { return u != unmanaged && u != gauge }

// Command is the Pulumi command of a run.
type Command string

// The commands.
const (
	Up      Command = "up"
	Refresh Command = "refresh"
	// DriftCheck is a recorded preview with a refresh, which leaves the state alone.
	DriftCheck Command = "preview"
)

// Run is one Pulumi command, and what leads up to it.
type Run struct {
	// Edits are made by hand in the cloud, before it.
	Edits []Edit
	// Release says in words how Program differs from that of the run before.
	Release []string
	Program toy.Program

	Command Command
	// Refresh adds --refresh, and each of Targets a --target.
	Refresh bool
	Targets []string
	Fault   toy.Fault
	// Recorded is set if hist is given the run's events.
	Recorded bool
	// ShowSecrets adds --show-secrets to the --diff preview, where the state tells hist what is secret.
	ShowSecrets bool
	// ReaderFollows is set if the second stack is updated afterwards.
	ReaderFollows bool
}

// Edit sets one top-level property of a resource's object, or deletes the object if it names none.
type Edit struct {
	Resource, Property string
	Value              any
	// Mark is a text that only the new value has. A new order and a secret have none to show.
	Mark string
}

func (e Edit) String() string {
	if e.Property == "" {
		return "delete " + e.Resource
	}
	return fmt.Sprintf("%s.%s = %s", e.Resource, e.Property, compact(e.Value))
}

func (r Run) String() string {
	text := string(r.Command)
	if r.Refresh {
		text += " --refresh"
	}
	for _, name := range r.Targets {
		text += " --target " + name
	}
	if r.Recorded {
		text += ", recorded"
	}
	if r.Fault.Op != "" {
		text += fmt.Sprintf(", while the cloud refuses to %s %s", r.Fault.Op, r.Fault.Name)
	}
	return text
}

// arguments returns what Pulumi is given for a run, or for its preview.
func (r Run) arguments(command string) []string {
	// One step at a time, so that a failure always leaves the same work undone.
	args := []string{command, "--parallel=1"}
	if r.Refresh {
		args = append(args, "--refresh")
	}
	for _, name := range r.Targets {
		res := r.resource(name)
		args = append(args, "--target", fmt.Sprintf("urn:pulumi:%s::%s::%s::%s", stackName, mainProject, res.Type, name))
	}
	return args
}

func (r Run) resource(name string) toy.Resource {
	at := slices.IndexFunc(r.Program.Resources, func(res toy.Resource) bool { return res.Name == name })
	if at < 0 {
		return toy.Resource{}
	}
	return r.Program.Resources[at]
}

func (s *Story) typeOf(token string) Type {
	if at := slices.IndexFunc(s.Types, func(t Type) bool { return t.Token == token }); at >= 0 {
		return s.Types[at]
	}
	return Type{}
}

// firstName returns one name for all that a resource has had through aliases. It takes a name or a URN.
func (s *Story) firstName(name string) string {
	if first, ok := s.Aliases[nameIn(name)]; ok {
		return first
	}
	return nameIn(name)
}

// facts returns the team's .hist.yaml. It is silent on habits, which hist must learn from the history.
func (s *Story) facts() []byte {
	text := "facts:\n"
	for _, t := range s.Types {
		if t.Role != "" {
			text += fmt.Sprintf("  - type: %q\n    role: %s\n", t.Token, t.Role)
		}
	}
	return []byte(text)
}

// nameIn returns the last part of a URN or of a type's token.
func nameIn(urn string) string { return urn[strings.LastIndex(urn, ":")+1:] }

// propertyOf returns the top-level property that a path lies in.
func propertyOf(path string) string {
	if end := strings.IndexAny(path, ".["); end >= 0 {
		return path[:end]
	}
	return path
}

func compact(value any) string {
	text, _ := json.Marshal(value) // property values come from JSON
	return string(text)
}

// clone copies plain data through JSON, which also makes every number a float64, as the engine does.
func clone[T any](value T) (copied T) {
	if err := json.Unmarshal([]byte(compact(value)), &copied); err != nil {
		panic(err)
	}
	return copied
}
