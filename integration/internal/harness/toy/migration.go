package toy

import (
	"context"
	"encoding/json"
	"net"
	"slices"
	"strings"

	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
)

// Migration gives the entry of a resource another name and type, and no creation time. If the state
// has an entry by that name, this one is folded into it.
type Migration struct{ From, To, Type string }

type migrator struct {
	rpc.UnimplementedCallbacksServer
	migrations []Migration
}

// serveMigrations returns the callback that applies them. It is served until the context ends.
func serveMigrations(ctx context.Context, migrations []Migration) (*rpc.Callback, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	server := grpc.NewServer()
	rpc.RegisterCallbacksServer(server, &migrator{migrations: migrations})
	context.AfterFunc(ctx, server.Stop)
	go func() { _ = server.Serve(listener) }() // the engine reports a callback that it cannot reach
	return &rpc.Callback{Target: listener.Addr().String(), Token: "migrate"}, nil
}

func (m *migrator) Invoke(_ context.Context, call *rpc.CallbackInvokeRequest) (*rpc.CallbackInvokeResponse, error) {
	var request rpc.StateMigrationRequest
	if err := proto.Unmarshal(call.GetRequest(), &request); err != nil {
		return nil, err
	}
	var entries []Props
	if err := json.Unmarshal(request.GetOldState(), &entries); err != nil {
		return nil, err
	}
	named := func(name string) int {
		return slices.IndexFunc(entries, func(e Props) bool { return strings.HasSuffix(e["urn"].(string), "::"+name) })
	}
	response := &rpc.StateMigrationResponse{Successors: map[string]string{}}
	for _, migration := range m.migrations {
		from, to := named(migration.From), named(migration.To)
		if from < 0 {
			continue
		}
		entry := entries[from]
		old := entry["urn"].(string)
		if to >= 0 {
			response.Successors[old] = entries[to]["urn"].(string)
			entries = slices.Delete(entries, from, from+1)
			continue
		}
		response.Successors[old] = old[:strings.LastIndex(old, "$")+1] + migration.Type + "::" + migration.To
		entry["urn"], entry["type"] = response.Successors[old], migration.Type
		delete(entry, "created")
	}
	var err error
	if len(response.Successors) > 0 {
		if response.NewState, err = json.Marshal(entries); err != nil {
			return nil, err
		}
	}
	encoded, err := proto.Marshal(response)
	return &rpc.CallbackInvokeResponse{Response: encoded}, err
}
