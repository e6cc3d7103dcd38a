package toy

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"reflect"
	"slices"
	"sync"

	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/structpb"
)

// Lab is a cloud in memory whose types are data, together with its provider. It notes all that
// Pulumi does to it, and does the same each time that it is given the same calls.
type Lab struct {
	kinds map[string]Kind

	mu      sync.Mutex
	objects Objects
	tick    int
	fault   Fault
	calls   []Call
}

// Objects are what a cloud holds, by id. The Props of one are replaced whole, and never edited.
type Objects = map[string]Props

// Op is something that Pulumi asks of a provider.
type Op string

// The calls that a Lab notes.
const (
	Create Op = "create"
	Read   Op = "read"
	Update Op = "update"
	Delete Op = "delete"
)

// Fault makes the cloud refuse one kind of call for the resource with a name.
type Fault struct {
	Op            Op
	Name, Message string
}

// Call is a call that succeeded. Secrets are in the clear.
type Call struct {
	Op             Op
	Name, Type, ID string
	// Before and After are the object in the cloud, or nil where there is none.
	Before, After Props
	// OldInputs and OldOutputs are what the state held, and Inputs and Outputs what it is to hold.
	OldInputs, OldOutputs, Inputs, Outputs Props
}

// NewLab returns an empty cloud with these types.
func NewLab(kinds map[string]Kind) *Lab { return &Lab{kinds: kinds, objects: Objects{}} }

// Objects returns what the cloud holds.
func (l *Lab) Objects() Objects {
	l.mu.Lock()
	defer l.mu.Unlock()
	return maps.Clone(l.objects)
}

// SetObjects changes the cloud behind Pulumi's back. With none, it is what the wrong credentials would see.
func (l *Lab) SetObjects(objects Objects) {
	l.mu.Lock()
	defer l.mu.Unlock()
	clear(l.objects)
	maps.Copy(l.objects, objects)
}

// Prepare sets the clock that habits and new ids go by, and what the cloud refuses. Within one tick,
// a preview and its update find the same values.
func (l *Lab) Prepare(tick int, fault Fault) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.tick, l.fault = tick, fault
}

// TakeCalls returns the calls since it was last asked.
func (l *Lab) TakeCalls() []Call {
	l.mu.Lock()
	defer l.mu.Unlock()
	calls := l.calls
	l.calls = nil
	return calls
}

// serve has a call filled in by act, and then makes it so.
func (l *Lab) serve(call Call, act func(Kind, *Call) error) (Call, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.fault.Op == call.Op && l.fault.Name == call.Name {
		return call, errors.New(l.fault.Message)
	}
	call.Before = l.objects[call.ID]
	if err := act(l.kinds[call.Type], &call); err != nil {
		return call, err
	}
	if l.objects[call.ID] = call.After; call.After == nil {
		delete(l.objects, call.ID)
	}
	l.calls = append(l.calls, call)
	return call, nil
}

// labProvider leaves to the plain provider all that needs no cloud.
type labProvider struct {
	provider
	lab *Lab
}

func (*labProvider) Attach(context.Context, *rpc.PluginAttach) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, nil
}

func (p *labProvider) Create(_ context.Context, req *rpc.CreateRequest) (*rpc.CreateResponse, error) {
	call := Call{Op: Create, Name: req.GetName(), Type: req.GetType(), Inputs: req.GetProperties().AsMap()}
	call, err := p.lab.serve(call, func(kind Kind, c *Call) error {
		c.ID = fmt.Sprintf("%s-%07x", c.Name, crc32.ChecksumIEEE(fmt.Append(nil, c.Name, p.lab.tick))>>4)
		if kind.IDFrom != "" {
			c.ID = fmt.Sprint(c.Inputs[kind.IDFrom])
		}
		c.Before, c.After, c.Outputs = p.lab.objects[c.ID], c.Inputs, kind.written(c.Inputs, c.ID, p.lab.tick)
		return nil
	})
	if err != nil {
		return nil, err
	}
	outputs, err := structpb.NewStruct(call.Outputs)
	return &rpc.CreateResponse{Id: call.ID, Properties: outputs}, err
}

func (p *labProvider) Update(_ context.Context, req *rpc.UpdateRequest) (*rpc.UpdateResponse, error) {
	call := Call{
		Op: Update, Name: req.GetName(), Type: req.GetType(), ID: req.GetId(),
		OldInputs: req.GetOldInputs().AsMap(), OldOutputs: req.GetOlds().AsMap(), Inputs: req.GetNews().AsMap(),
	}
	call, err := p.lab.serve(call, func(kind Kind, c *Call) error {
		if c.Before == nil {
			return fmt.Errorf("updating %s: NotFound: there is no such object", c.ID)
		}
		c.After = kind.updated(c.Before, c.Inputs, req.GetIgnoreChanges())
		c.Outputs = kind.written(c.After, c.ID, p.lab.tick)
		return nil
	})
	if err != nil {
		return nil, err
	}
	outputs, err := structpb.NewStruct(call.Outputs)
	return &rpc.UpdateResponse{Properties: outputs}, err
}

func (p *labProvider) Read(_ context.Context, req *rpc.ReadRequest) (*rpc.ReadResponse, error) {
	call := Call{
		Op: Read, Name: req.GetName(), Type: req.GetType(), ID: req.GetId(),
		OldInputs: req.GetInputs().AsMap(), OldOutputs: req.GetProperties().AsMap(),
	}
	call, err := p.lab.serve(call, func(kind Kind, c *Call) error {
		if c.After = c.Before; c.After != nil {
			c.Outputs = kind.read(c.After, c.ID, p.lab.tick)
			c.Inputs = kind.readInputs(c.OldInputs, c.Outputs)
		}
		return nil
	})
	if err != nil || call.After == nil {
		return &rpc.ReadResponse{}, err
	}
	inputs, inputsErr := structpb.NewStruct(call.Inputs)
	outputs, outputsErr := structpb.NewStruct(call.Outputs)
	return &rpc.ReadResponse{Id: call.ID, Inputs: inputs, Properties: outputs}, errors.Join(inputsErr, outputsErr)
}

func (p *labProvider) Delete(_ context.Context, req *rpc.DeleteRequest) (*emptypb.Empty, error) {
	call := Call{Op: Delete, Name: req.GetName(), Type: req.GetType(), ID: req.GetId()}
	_, err := p.lab.serve(call, func(Kind, *Call) error { return nil })
	return &emptypb.Empty{}, err
}

func (p *labProvider) Diff(_ context.Context, req *rpc.DiffRequest) (*rpc.DiffResponse, error) {
	kind := p.lab.kinds[req.GetType()]
	oldInputs, olds, news := req.GetOldInputs().AsMap(), req.GetOldInputs().AsMap(), req.GetNews().AsMap()
	if kind.ComparesOutputs {
		olds = req.GetOlds().AsMap()
	}
	response := &rpc.DiffResponse{Changes: rpc.DiffResponse_DIFF_NONE}
	paths := map[string]*rpc.PropertyDiff{}
	for _, name := range slices.Sorted(maps.Keys(kind.Properties)) {
		property, was, is := kind.Properties[name], olds[name], news[name]
		isInput := is != nil || oldInputs[name] != nil
		isSame := reflect.DeepEqual(was, is) || !kind.Fussy && property.Same(was, is)
		if !isInput || isSame || slices.Contains(req.GetIgnoreChanges(), name) {
			continue
		}
		response.Changes, response.Diffs = rpc.DiffResponse_DIFF_SOME, append(response.Diffs, name)
		if property.Replaces {
			response.Replaces = append(response.Replaces, name)
		}
		for path, change := range changedPaths(name, was, is) {
			if property.Replaces {
				change = rpc.PropertyDiff_Kind(rpc.PropertyDiff_Kind_value[change.String()+"_REPLACE"])
			}
			paths[path] = &rpc.PropertyDiff{Kind: change, InputDiff: !kind.ComparesOutputs}
		}
	}
	if !kind.Coarse {
		response.DetailedDiff, response.HasDetailedDiff = paths, true
	}
	return response, nil
}

// changedPaths goes into maps, and takes a list for one value.
func changedPaths(path string, was, is any) map[string]rpc.PropertyDiff_Kind {
	paths := map[string]rpc.PropertyDiff_Kind{}
	oldMap, wasMap := was.(Props)
	newMap, isMap := is.(Props)
	switch {
	case reflect.DeepEqual(was, is):
	case wasMap && isMap:
		for _, key := range slices.Concat(slices.Collect(maps.Keys(oldMap)), slices.Collect(maps.Keys(newMap))) {
			maps.Copy(paths, changedPaths(path+"."+key, oldMap[key], newMap[key]))
		}
	case was == nil:
		paths[path] = rpc.PropertyDiff_ADD
	case is == nil:
		paths[path] = rpc.PropertyDiff_DELETE
	default:
		paths[path] = rpc.PropertyDiff_UPDATE
	}
	return paths
}
