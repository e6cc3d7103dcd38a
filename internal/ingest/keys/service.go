package keys

import (
	"context"
	"fmt"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/redact"
	"github.com/stackhist/hist/internal/state"
)

// decryptInService asks only the backend that the user is logged in to. The URL in a state is
// compared with it and never contacted.
func (r *Ring) decryptInService(ctx context.Context, provider providerState, ciphertexts []string) ([][]byte, error) {
	service, stack := r.options.Service, r.options.Stack
	// A state from before a rename has a name that is gone, or is now another stack's.
	fromService := stack != state.StackName{}
	if !fromService {
		stack = state.StackName{Org: provider.Owner, Project: provider.Project, Stack: provider.Stack}
	}
	key := fmt.Sprintf("the Pulumi Cloud key of %q", stack)
	if service == nil || !fromService && !service.Serves(provider.URL) {
		return nil, &KeyError{key, errs.Errorf("not logged in to %q, which holds it", redact.URL(provider.URL)).
			Hint("if you trust that address, `pulumi login` to it")}
	}
	plaintexts, err := service.Decrypt(ctx, stack, ciphertexts)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, &KeyError{key, err}
	}
	return plaintexts, nil
}
