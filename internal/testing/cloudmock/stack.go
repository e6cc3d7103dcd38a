package cloudmock

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
)

// Stack is one stack of a Server.
type Stack struct {
	server  *Server
	id      string
	name    string
	updates []Update
	secrets map[string][]byte
	drift   []DriftRun
	// previewing is the kind of the preview that is running, if one is.
	previewing string
}

// Update is one version of a stack. Its JSON keys are those of a self-managed history file.
type Update struct {
	Kind string `json:"kind"`
	// Result is "in-progress" for a running update.
	Result      string            `json:"result"`
	Start       int64             `json:"startTime"`
	End         int64             `json:"endTime"`
	Message     string            `json:"message"`
	Environment map[string]string `json:"environment"`
	// Config is in the self-managed shape, and is served in Pulumi Cloud's.
	Config map[string]json.RawMessage `json:"config"`
	Counts map[string]int             `json:"resourceChanges"`

	ResourceCount int `json:"-"`
	// Export is served as it is. Nil gives 404.
	Export []byte `json:"-"`
	// Events are engine events, as in the lines of `pulumi up --event-log`.
	Events []json.RawMessage `json:"-"`
	// PullRequest is the number of the one that was merged to make the update, in the repository acme/infra.
	PullRequest int `json:"-"`
}

// Create makes an empty stack named org/project/stack. One of that name is replaced, under a new id.
func (s *Server) Create(name string) *Stack {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.created++
	stack := &Stack{server: s, id: fmt.Sprintf("stack-%d", s.created), name: name, secrets: map[string][]byte{}}
	s.stacks[name] = stack
	return stack
}

// Stack returns the stack named org/project/stack, or nil.
func (s *Server) Stack(name string) *Stack {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stacks[name]
}

// Add appends an update and returns its version. Kind and Result default to a successful update.
func (s *Stack) Add(update Update) int {
	s.server.mu.Lock()
	defer s.server.mu.Unlock()
	if update.Kind == "" {
		update.Kind = "update"
	}
	if update.Result == "" {
		update.Result = "succeeded"
	}
	s.updates = append(s.updates, update)
	return len(s.updates)
}

// Edit changes a version in place, to finish it or to give it events.
func (s *Stack) Edit(version int, edit func(*Update)) {
	s.server.mu.Lock()
	defer s.server.mu.Unlock()
	edit(&s.updates[version-1])
}

// Updates returns the versions, oldest first.
func (s *Stack) Updates() []Update {
	s.server.mu.Lock()
	defer s.server.mu.Unlock()
	return append([]Update(nil), s.updates...)
}

// Rename moves the stack, which keeps its id, versions and key. It adds no version and changes no URN.
func (s *Stack) Rename(name string) {
	s.server.mu.Lock()
	defer s.server.mu.Unlock()
	delete(s.server.stacks, s.name)
	s.name = name
	s.server.stacks[name] = s
}

// Remove deletes the stack.
func (s *Stack) Remove() {
	s.server.mu.Lock()
	defer s.server.mu.Unlock()
	delete(s.server.stacks, s.name)
}

// Encrypt returns a ciphertext, new each time, that only this stack decrypts.
func (s *Stack) Encrypt(plaintext string) string {
	s.server.mu.Lock()
	defer s.server.mu.Unlock()
	ciphertext := base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%s secret %08d", s.id, len(s.secrets)))
	s.secrets[ciphertext] = []byte(plaintext)
	return ciphertext
}

func (s *Stack) summary() object {
	parts := strings.SplitN(s.name, "/", 3)
	return object{"id": s.id, "orgName": parts[0], "projectName": parts[1], "stackName": parts[2]}
}

// UpdateID returns the id under which a version's events are served.
func UpdateID(version int) string { return fmt.Sprintf("00000000-0000-4000-8000-%012d", version) }

func (s *Stack) info(version int) object {
	u := s.updates[version-1]
	config := object{}
	for key, raw := range u.Config {
		config[key] = cloudConfig(raw)
	}
	return object{
		"kind": u.Kind, "result": u.Result, "version": version, "startTime": u.Start, "endTime": u.End,
		"message": u.Message, "environment": u.Environment, "config": config,
		"resourceChanges": u.Counts, "resourceCount": u.ResourceCount,
	}
}

func (s *Stack) record(version int) object {
	return object{
		"info": s.info(version), "updateID": UpdateID(version), "version": version, "latestVersion": len(s.updates),
		"requestedBy": object{"name": "Ana", "githubLogin": User}, "requestedByToken": Token,
	}
}

func cloudConfig(raw json.RawMessage) object {
	var text string
	if json.Unmarshal(raw, &text) == nil {
		return object{"string": text, "secret": false, "object": false}
	}
	var fields map[string]string
	if json.Unmarshal(raw, &fields) == nil && len(fields) == 1 && fields["secure"] != "" {
		return object{"string": fields["secure"], "secret": true, "object": false}
	}
	return object{"string": string(raw), "secret": strings.Contains(string(raw), `"secure"`), "object": true}
}
