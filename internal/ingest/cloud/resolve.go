package cloud

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/ingest/source"
	"github.com/stackhist/hist/internal/ingest/workspace"
	"github.com/stackhist/hist/internal/state"
)

// Resolve completes a name by Pulumi's rules, and checks that the token can read such a stack.
func (s *Source) Resolve(ctx context.Context, asked source.Request) (name state.StackName, err error) {
	switch parts := strings.Split(asked.Text, "/"); {
	case slices.Contains(parts, "") || len(parts) > 3 || len(parts) < 3 && asked.Project == "":
		return name, source.ErrNoStack
	case len(parts) == 3:
		name = state.StackName{Org: parts[0], Project: parts[1], Stack: parts[2]}
	case len(parts) == 2:
		name = state.StackName{Org: parts[0], Project: asked.Project, Stack: parts[1]}
	default:
		name = state.StackName{Org: workspace.DefaultOrg(s.options.URL).Value, Project: asked.Project, Stack: parts[0]}
	}
	switch {
	case name.Org != "":
	case asked.Selected: // Pulumi stores a bare name only for the user's own stack
		name.Org, err = s.User(ctx)
	default:
		name.Org, err = s.DefaultOrg(ctx)
	}
	if err != nil {
		return name, err
	}
	_, err = s.stackInfo(ctx, name)
	return name, err
}

// User returns the login of the token's owner.
func (s *Source) User(ctx context.Context) (string, error) {
	var user struct{ GitHubLogin string }
	if err := s.get(ctx, "/api/user", &user); err != nil {
		return "", err
	}
	if user.GitHubLogin == "" {
		return "", s.notTheAPI("an answer without a user")
	}
	return user.GitHubLogin, nil
}

// DefaultOrg returns the organisation that the server gives to a bare stack name, else the user's login.
func (s *Source) DefaultOrg(ctx context.Context) (string, error) {
	var org struct{ GitHubLogin string }
	err := s.get(ctx, "/api/user/organizations/default", &org)
	if err != nil && !hasStatus(err, http.StatusNotFound, http.StatusForbidden) {
		return "", err
	}
	if org.GitHubLogin != "" {
		return org.GitHubLogin, nil
	}
	return s.User(ctx)
}
