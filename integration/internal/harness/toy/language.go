package toy

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/structpb"
)

type language struct {
	rpc.UnimplementedLanguageRuntimeServer
}

// Handshake lets Pulumi attach to a language host that is already running.
func (*language) Handshake(context.Context, *rpc.LanguageHandshakeRequest) (*rpc.LanguageHandshakeResponse, error) {
	return &rpc.LanguageHandshakeResponse{}, nil
}

func (*language) GetPluginInfo(context.Context, *emptypb.Empty) (*rpc.PluginInfo, error) {
	return &rpc.PluginInfo{Version: "1.0.0"}, nil
}

func (*language) GetRequiredPackages(context.Context, *rpc.GetRequiredPackagesRequest) (*rpc.GetRequiredPackagesResponse, error) {
	return &rpc.GetRequiredPackagesResponse{}, nil
}

func (*language) Run(ctx context.Context, req *rpc.RunRequest) (*rpc.RunResponse, error) {
	data, err := os.ReadFile(filepath.Join(req.GetInfo().GetProgramDirectory(), ProgramFile))
	if err != nil {
		return nil, err
	}
	var program Program
	if err := json.Unmarshal(data, &program); err != nil {
		return nil, err
	}
	conn, err := grpc.NewClient(req.GetMonitorAddress(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return nil, err
	}
	defer conn.Close()

	r := run{monitor: rpc.NewResourceMonitorClient(conn), preview: req.GetDryRun(), done: map[string]registered{}}
	if err := r.program(ctx, req.GetProject()+"-"+req.GetStack(), program); err != nil {
		return &rpc.RunResponse{Error: err.Error()}, nil
	}
	return &rpc.RunResponse{}, nil
}

type registered struct {
	urn, id string
	outputs Props
}

// run is one execution of a Program.
type run struct {
	monitor rpc.ResourceMonitorClient
	preview bool
	root    string
	done    map[string]registered
	err     error // the first reference to a name that was not registered
}

func (r *run) program(ctx context.Context, rootName string, program Program) error {
	root, err := r.monitor.RegisterResource(ctx, &rpc.RegisterResourceRequest{Type: "pulumi:pulumi:Stack", Name: rootName})
	if err != nil {
		return err
	}
	r.root = root.GetUrn()
	for _, res := range program.Resources {
		if r.done[res.Name], err = r.register(ctx, res); err != nil {
			return fmt.Errorf("resource %s: %w", res.Name, err)
		}
	}
	outputs, _, err := r.resolve(program.Outputs)
	if err != nil {
		return err
	}
	_, err = r.monitor.RegisterResourceOutputs(ctx, &rpc.RegisterResourceOutputsRequest{Urn: r.root, Outputs: outputs})
	return err
}

func (r *run) register(ctx context.Context, res Resource) (registered, error) {
	req, err := r.request(res)
	if err != nil {
		return registered{}, err
	}
	if res.Type == StackReferenceType || res.ReadID != "" {
		id := cmp.Or(res.ReadID, fmt.Sprint(res.Inputs["name"]))
		read, err := r.monitor.ReadResource(ctx, &rpc.ReadResourceRequest{
			Id: id, Type: req.GetType(), Name: res.Name, Parent: req.GetParent(), Properties: req.GetObject(), AcceptSecrets: true,
		})
		return registered{read.GetUrn(), id, read.GetProperties().AsMap()}, err
	}
	if len(res.Migrations) > 0 {
		callback, err := serveMigrations(ctx, res.Migrations)
		if err != nil {
			return registered{}, err
		}
		req.StateMigrations = []*rpc.Callback{callback}
	}
	made, err := r.monitor.RegisterResource(ctx, req)
	return registered{made.GetUrn(), cmp.Or(made.GetId(), unknownValue), made.GetObject().AsMap()}, err
}

func (r *run) request(res Resource) (*rpc.RegisterResourceRequest, error) {
	inputs, sources, err := r.resolve(res.Inputs)
	if err != nil {
		return nil, err
	}
	req := &rpc.RegisterResourceRequest{
		Type:                 cmp.Or(res.Type, ThingType),
		Name:                 res.Name,
		Custom:               !res.Component,
		Object:               inputs,
		Parent:               cmp.Or(r.named(res.Parent).urn, r.root),
		DeletedWith:          r.named(res.DeletedWith).urn,
		PropertyDependencies: map[string]*rpc.RegisterResourceRequest_PropertyDependencies{},
		ReplaceOnChanges:     res.ReplaceOnChanges,
		IgnoreChanges:        res.IgnoreChanges,
		DeleteBeforeReplace:  res.DeleteBeforeReplace,
		Protect:              &res.Protect,
		RetainOnDelete:       &res.RetainOnDelete,
		HideDiffs:            res.HideDiffs,
		ImportId:             res.ImportID,
		AcceptSecrets:        true,
		AliasSpecs:           true,
	}
	if res.Provider != "" {
		provider := r.named(res.Provider)
		req.Provider = provider.urn + "::" + provider.id
	}
	for _, name := range res.DependsOn {
		req.Dependencies = append(req.Dependencies, r.named(name).urn)
	}
	for key, urns := range sources {
		req.PropertyDependencies[key] = &rpc.RegisterResourceRequest_PropertyDependencies{Urns: urns}
		req.Dependencies = append(req.Dependencies, urns...)
	}
	for _, name := range res.Aliases {
		if strings.HasPrefix(name, "urn:") {
			req.Aliases = append(req.Aliases, &rpc.Alias{Alias: &rpc.Alias_Urn{Urn: name}})
			continue
		}
		req.Aliases = append(req.Aliases, &rpc.Alias{Alias: &rpc.Alias_Spec_{Spec: &rpc.Alias_Spec{Name: name}}})
	}
	return req, r.err
}

func (r *run) named(name string) registered {
	res, ok := r.done[name]
	if !ok && name != "" && r.err == nil {
		r.err = fmt.Errorf("no earlier resource is named %q", name)
	}
	return res
}

// resolve replaces each Ref, and returns the URNs that each top-level property came from.
func (r *run) resolve(props Props) (*structpb.Struct, map[string][]string, error) {
	values, sources := Props{}, map[string][]string{}
	for key, value := range props {
		var urns []string
		values[key] = r.value(value, &urns)
		sources[key] = urns
	}
	resolved, err := structpb.NewStruct(values)
	return resolved, sources, cmp.Or(r.err, err)
}

func (r *run) value(value any, urns *[]string) any {
	switch v := value.(type) {
	case string:
		if v == Now {
			return time.Now().UTC().Format(time.RFC3339Nano)
		}
	case []any:
		for i := range v {
			v[i] = r.value(v[i], urns)
		}
	case Props:
		if name, ok := v[refKey].(string); ok {
			source := r.named(name)
			*urns = append(*urns, source.urn)
			return r.output(source, fmt.Sprint(v[refPathKey]))
		}
		for key := range v {
			v[key] = r.value(v[key], urns)
		}
	}
	return value
}

func (r *run) output(source registered, path string) any {
	if path == "id" {
		return source.id
	}
	if r.preview && len(source.outputs) == 0 {
		return unknownValue
	}
	var value any = source.outputs
	for key := range strings.SplitSeq(path, ".") {
		object, _ := value.(Props)
		value = object[key]
	}
	return value
}
