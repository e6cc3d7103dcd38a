package toy

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/structpb"
)

// Types for which the cloud has a habit of real ones.
const (
	// TidyType has its "zones" sorted and its "protocol" in lower case. It gets a "timeout" of 30, and
	// each of its "targets" a "weight" of 1, unless it has one.
	TidyType = "toy:index:Tidy"
	// FussyType is a TidyType whose provider compares the new inputs with the old outputs.
	FussyType = "toy:index:Fussy"
	// NamedType has its input "name" as its id, and creating one that exists succeeds.
	NamedType = "toy:index:Named"
	// RoleType has the output "policies", which no input shows and no update touches.
	RoleType = "toy:index:Role"
	// PlacedType lies in the "project" that its provider had when it was created, and is found only there.
	PlacedType = "toy:index:Placed"
)

// Now is a value that stands for the time at which the program runs.
const Now = "$now"

// quirky is the provider with those habits.
type quirky struct {
	provider
	project string
}

func (q *quirky) Configure(ctx context.Context, req *rpc.ConfigureRequest) (*rpc.ConfigureResponse, error) {
	q.project = req.GetArgs().GetFields()["project"].GetStringValue()
	return q.provider.Configure(ctx, req)
}

func (q *quirky) Diff(ctx context.Context, req *rpc.DiffRequest) (*rpc.DiffResponse, error) {
	if req.GetType() == FussyType {
		req.Type = BridgedType
	}
	return q.provider.Diff(ctx, req)
}

func (q *quirky) Create(ctx context.Context, req *rpc.CreateRequest) (*rpc.CreateResponse, error) {
	props := req.GetProperties().AsMap()
	switch req.GetType() {
	case TidyType, FussyType:
		tidy(props)
	case RoleType:
		props["policies"] = []any{}
	case PlacedType:
		props["project"] = q.project
	case NamedType:
		id := fmt.Sprint(props["name"])
		return &rpc.CreateResponse{Id: id, Properties: req.GetProperties()}, q.cloud.write(id, props)
	case RuleType:
		return &rpc.CreateResponse{Id: newID(req.GetName()), Properties: req.GetProperties()}, q.cloud.addRule(props)
	}
	var err error
	if req.Properties, err = structpb.NewStruct(props); err != nil {
		return nil, err
	}
	return q.provider.Create(ctx, req)
}

func (q *quirky) Update(ctx context.Context, req *rpc.UpdateRequest) (*rpc.UpdateResponse, error) {
	props := req.GetNews().AsMap()
	var err error
	switch req.GetType() {
	case TidyType, FussyType:
		tidy(props)
	case RoleType:
		err = q.cloud.keep(req.GetId(), props, "policies")
	case GroupType:
		err = q.cloud.keep(req.GetId(), props, rulesKey)
	}
	if err != nil {
		return nil, err
	}
	if req.News, err = structpb.NewStruct(props); err != nil {
		return nil, err
	}
	return q.provider.Update(ctx, req)
}

func (q *quirky) Read(ctx context.Context, req *rpc.ReadRequest) (*rpc.ReadResponse, error) {
	if req.GetType() == RuleType {
		return q.cloud.readRule(req)
	}
	found, err := q.provider.Read(ctx, req)
	if err != nil || found.GetId() == "" {
		return found, err
	}
	switch req.GetType() {
	case RoleType:
		found.Inputs = without(found.GetInputs(), "policies")
	case PlacedType:
		if found.GetProperties().GetFields()["project"].GetStringValue() != q.project {
			return &rpc.ReadResponse{}, nil
		}
		found.Inputs = without(found.GetInputs(), "project")
	case GroupType:
		if req.GetInputs().GetFields()[rulesKey] == nil {
			found.Inputs = without(found.GetInputs(), rulesKey)
		}
	}
	return found, nil
}

func (q *quirky) Delete(ctx context.Context, req *rpc.DeleteRequest) (*emptypb.Empty, error) {
	if req.GetType() == RuleType {
		return &emptypb.Empty{}, q.cloud.removeRule(req.GetProperties().AsMap())
	}
	return q.provider.Delete(ctx, req)
}

func tidy(props Props) {
	if zones, ok := props["zones"].([]any); ok {
		slices.SortFunc(zones, func(a, b any) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	}
	if protocol, ok := props["protocol"].(string); ok {
		props["protocol"] = strings.ToLower(protocol)
	}
	if props["timeout"] == nil {
		props["timeout"] = 30
	}
	targets, _ := props["targets"].([]any)
	for _, target := range targets {
		if fields, ok := target.(Props); ok && fields["weight"] == nil {
			fields["weight"] = 1
		}
	}
}

func without(props *structpb.Struct, key string) *structpb.Struct {
	fields := maps.Clone(props.GetFields())
	delete(fields, key)
	return &structpb.Struct{Fields: fields}
}

// keep gives new properties what the cloud holds under a key, unless they have their own.
func (c Cloud) keep(id string, props Props, key string) error {
	held, err := c.read(id)
	if props[key] == nil {
		props[key] = held[key]
	}
	return err
}

// Get returns the properties of the resource with an id, or nil if there is none.
func (c Cloud) Get(id string) (Props, error) {
	props, err := c.read(id)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return props, err
}
