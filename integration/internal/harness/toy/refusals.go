package toy

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
)

// UniqueType has its input "name" as its id, and creating one that exists fails.
const UniqueType = "toy:index:Unique"

// GuardedType cannot be updated while the cloud holds something else than the state.
const GuardedType = "toy:index:Guarded"

// TokenInput is the provider's credential. It is checked once the cloud has been given one to accept.
const TokenInput = "apiToken"

// acceptedToken is the id under which the cloud keeps that.
const acceptedToken = "accepted-token"

// Accept makes the cloud refuse every other token.
func (c Cloud) Accept(token string) error { return c.write(acceptedToken, Props{TokenInput: token}) }

// strict is the provider with the errors that leave real stacks stuck.
type strict struct {
	quirky
	token string
}

func (s *strict) Configure(ctx context.Context, req *rpc.ConfigureRequest) (*rpc.ConfigureResponse, error) {
	s.token = req.GetArgs().GetFields()[TokenInput].GetStringValue()
	return s.quirky.Configure(ctx, req)
}

func (s *strict) Create(ctx context.Context, req *rpc.CreateRequest) (*rpc.CreateResponse, error) {
	if req.GetType() == UniqueType {
		name := req.GetProperties().GetFields()["name"].GetStringValue()
		if held, _ := s.cloud.Get(name); held != nil {
			return nil, fmt.Errorf("creating %s: EntityAlreadyExists: an object called %s already exists", name, name)
		}
		req.Type = NamedType
	}
	return s.quirky.Create(ctx, req)
}

func (s *strict) Update(ctx context.Context, req *rpc.UpdateRequest) (*rpc.UpdateResponse, error) {
	if held, _ := s.cloud.Get(req.GetId()); req.GetType() == GuardedType && !reflect.DeepEqual(held, req.GetOlds().AsMap()) {
		return nil, errors.New("OptimisticLockException: someone changed the object after you read it")
	}
	return s.quirky.Update(ctx, req)
}

func (s *strict) Read(ctx context.Context, req *rpc.ReadRequest) (*rpc.ReadResponse, error) {
	if accepted, _ := s.cloud.Get(acceptedToken); accepted != nil && accepted[TokenInput] != s.token {
		return nil, errors.New("ExpiredToken: the security token included in the request is expired")
	}
	return s.quirky.Read(ctx, req)
}
