package toy

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"

	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/structpb"
)

// provider does not accept secrets, so the engine unwraps them and marks the outputs again.
type provider struct {
	rpc.UnimplementedResourceProviderServer
	cloud Cloud
}

func (*provider) GetPluginInfo(context.Context, *emptypb.Empty) (*rpc.PluginInfo, error) {
	return &rpc.PluginInfo{Version: "1.0.0"}, nil
}

func (*provider) Configure(context.Context, *rpc.ConfigureRequest) (*rpc.ConfigureResponse, error) {
	return &rpc.ConfigureResponse{}, nil
}

func (*provider) DiffConfig(_ context.Context, req *rpc.DiffRequest) (*rpc.DiffResponse, error) {
	if proto.Equal(req.GetOlds().GetFields()[RegionInput], req.GetNews().GetFields()[RegionInput]) {
		return &rpc.DiffResponse{}, nil
	}
	keys := []string{RegionInput}
	return &rpc.DiffResponse{Changes: rpc.DiffResponse_DIFF_SOME, Diffs: keys, Replaces: keys}, nil
}

func (*provider) Check(_ context.Context, req *rpc.CheckRequest) (*rpc.CheckResponse, error) {
	return &rpc.CheckResponse{Inputs: req.GetNews()}, nil
}

// Diff leaves the comparison of inputs to the engine, except for CoarseType and BridgedType.
func (*provider) Diff(_ context.Context, req *rpc.DiffRequest) (*rpc.DiffResponse, error) {
	if req.GetType() != CoarseType && req.GetType() != BridgedType {
		return &rpc.DiffResponse{}, nil
	}
	found := changedProperties(req.GetOlds().GetFields(), req.GetNews().GetFields())
	if path := req.GetNews().GetFields()[RestlessInput].GetStringValue(); path != "" {
		found[path] = &rpc.PropertyDiff{Kind: rpc.PropertyDiff_UPDATE}
	}
	if len(found) == 0 {
		return &rpc.DiffResponse{Changes: rpc.DiffResponse_DIFF_NONE}, nil
	}
	response := &rpc.DiffResponse{Changes: rpc.DiffResponse_DIFF_SOME, Diffs: slices.Sorted(maps.Keys(found))}
	if rack := found[RackInput]; rack != nil {
		rack.Kind, response.Replaces = rpc.PropertyDiff_UPDATE_REPLACE, []string{RackInput}
	}
	if req.GetType() == BridgedType {
		response.DetailedDiff, response.HasDetailedDiff = found, true
	}
	return response, nil
}

func changedProperties(olds, news map[string]*structpb.Value) map[string]*rpc.PropertyDiff {
	found := map[string]*rpc.PropertyDiff{}
	for key := range olds {
		if news[key] == nil {
			found[key] = &rpc.PropertyDiff{Kind: rpc.PropertyDiff_DELETE}
		}
	}
	for key, value := range news {
		if olds[key] == nil {
			found[key] = &rpc.PropertyDiff{Kind: rpc.PropertyDiff_ADD}
		} else if !proto.Equal(olds[key], value) {
			found[key] = &rpc.PropertyDiff{Kind: rpc.PropertyDiff_UPDATE}
		}
	}
	return found
}

func (p *provider) Create(_ context.Context, req *rpc.CreateRequest) (*rpc.CreateResponse, error) {
	id := newID(req.GetName())
	return &rpc.CreateResponse{Id: id, Properties: req.GetProperties()}, p.save(id, req.GetProperties())
}

func (p *provider) Update(_ context.Context, req *rpc.UpdateRequest) (*rpc.UpdateResponse, error) {
	return &rpc.UpdateResponse{Properties: req.GetNews()}, p.save(req.GetId(), req.GetNews())
}

func (p *provider) save(id string, props *structpb.Struct) error {
	if message := props.GetFields()[FailInput].GetStringValue(); message != "" {
		return errors.New(message)
	}
	return p.cloud.write(id, props.AsMap())
}

func (p *provider) Read(_ context.Context, req *rpc.ReadRequest) (*rpc.ReadResponse, error) {
	props, err := p.cloud.read(req.GetId())
	if errors.Is(err, fs.ErrNotExist) {
		return &rpc.ReadResponse{}, nil
	}
	if err != nil {
		return nil, err
	}
	found, err := structpb.NewStruct(props)
	return &rpc.ReadResponse{Id: req.GetId(), Properties: found, Inputs: found}, err
}

func (p *provider) Delete(_ context.Context, req *rpc.DeleteRequest) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, os.RemoveAll(p.cloud.file(req.GetId()))
}
