package workspace

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"github.com/stackhist/hist/internal/errs"
)

const (
	helperName     = "pulumi-credential-helper"
	helperProtocol = 1
	helperLimit    = time.Minute
	helperRemedy   = "check that `pulumi whoami` works; PULUMI_CREDENTIAL_HELPER=none turns the helper off"
)

// helperCommand is Pulumi's credential helper. The JSON keys are those of credentials.json.
type helperCommand struct {
	Path string   `json:"path"`
	Args []string `json:"args"`
}

// Grant is a credential helper's answer.
type Grant struct {
	Version     int
	BackendURL  string
	AccessToken string
	Headers     http.Header
	ExpiresAt   time.Time
	Env         map[string]string
}

// Helper is Pulumi's credential helper, once it has answered for a backend. It is safe for concurrent use.
type Helper struct {
	// BackendURL is the one that it was asked about, or else the one that it chose, if any.
	BackendURL string

	command helperCommand
	mu      sync.Mutex
	grant   *Grant
}

// AskHelper runs the credential helper for a backend, or for none yet, and sets those of its variables
// that are not set. It returns nil if the user has no helper.
func AskHelper(ctx context.Context, backendURL string) (*Helper, error) {
	command, err := findHelper()
	if command.Path == "" || err != nil {
		return nil, err
	}
	h := &Helper{BackendURL: backendURL, command: command}
	if h.grant, err = h.ask(ctx, "initial"); err != nil {
		return nil, err
	}
	if backendURL == "" {
		h.BackendURL = h.grant.BackendURL
	}
	for name, value := range h.grant.Env {
		if _, isSet := os.LookupEnv(name); !isSet && os.Setenv(name, value) != nil {
			return nil, errs.Errorf("the credential helper %s gave a variable that cannot be set", command.Path).Hint(helperRemedy)
		}
	}
	return h, nil
}

// findHelper looks where Pulumi does. A project's files cannot name one.
func findHelper() (helperCommand, error) {
	switch command := (helperCommand{Path: os.Getenv("PULUMI_CREDENTIAL_HELPER")}); {
	case command.Path == "none":
		return helperCommand{}, nil
	case command.Path != "":
		if args, isSet := os.LookupEnv("PULUMI_CREDENTIAL_HELPER_ARGS"); isSet && json.Unmarshal([]byte(args), &command.Args) != nil {
			return command, errs.Errorf("PULUMI_CREDENTIAL_HELPER_ARGS is not a JSON array of strings").Hint(`write it as ["--profile", "ci"]`)
		}
		return command, nil
	}
	// An unreadable file is reported where a login is needed from it.
	if stored, _ := readCredentials(os.Getenv("PULUMI_ACCESS_TOKEN") == ""); stored.Helper.Path != "" {
		return stored.Helper, nil
	}
	places := []string{helperName}
	if cli, err := exec.LookPath("pulumi"); err == nil {
		if cli, err = filepath.EvalSymlinks(cli); err == nil {
			places = []string{filepath.Join(filepath.Dir(cli), helperName), helperName}
		}
	}
	for _, place := range places {
		if path, err := exec.LookPath(place); err == nil {
			return helperCommand{Path: path}, nil
		}
	}
	return helperCommand{}, nil
}

func (h *Helper) ask(ctx context.Context, reason string) (*Grant, error) {
	request, _ := json.Marshal(struct { // numbers and strings always encode
		Version int    `json:"version"`
		Reason  string `json:"reason"`
		URL     string `json:"selectedBackendUrl,omitempty"`
	}{helperProtocol, reason, h.BackendURL})
	ctx, cancel := context.WithTimeout(ctx, helperLimit)
	defer cancel()
	cmd := exec.CommandContext(ctx, h.command.Path, h.command.Args...)
	// Standard error is how a helper prompts the user.
	cmd.Stdin, cmd.Stderr, cmd.WaitDelay = bytes.NewReader(request), os.Stderr, time.Second
	answer, err := cmd.Output()
	if err != nil {
		return nil, errs.Errorf("the credential helper %s failed: %w", h.command.Path, err).Hint(helperRemedy)
	}
	grant := new(Grant)
	// The parser's error could quote a token.
	if json.Unmarshal(answer, grant) != nil || grant.Version > helperProtocol {
		return nil, errs.Errorf("the answer of the credential helper %s is not in version %d of its protocol", h.command.Path, helperProtocol).
			Hint(helperRemedy)
	}
	return grant, nil
}

// SignsRequests reports whether the helper takes the place of a Pulumi Cloud login. It may be nil.
func (h *Helper) SignsRequests() bool {
	if h == nil {
		return false
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.grant.AccessToken != "" || len(h.grant.Headers) > 0
}

// Grant returns the helper's credentials. It asks for new ones if they have expired, or are those
// that the backend has rejected.
func (h *Helper) Grant(ctx context.Context, rejected *Grant) (*Grant, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	reason := "rejected"
	if h.grant != rejected {
		if h.grant.ExpiresAt.IsZero() || h.grant.ExpiresAt.After(time.Now()) {
			return h.grant, nil
		}
		reason = "expired"
	}
	renewed, err := h.ask(ctx, reason)
	if err == nil {
		h.grant = renewed
	}
	return renewed, err
}
