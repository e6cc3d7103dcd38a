package toy

import (
	"fmt"
	"net"

	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
)

// Serve acts as a Pulumi plugin, of either kind, until the CLI ends the process.
func Serve(cloud Cloud) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	server := grpc.NewServer()
	rpc.RegisterLanguageRuntimeServer(server, &language{})
	rpc.RegisterResourceProviderServer(server, &strict{quirky: quirky{provider: provider{cloud: cloud}}})
	fmt.Println(listener.Addr().(*net.TCPAddr).Port)
	return server.Serve(listener)
}

// Listen serves the language and the lab's provider from this process, which spares Pulumi the start
// of two plugins. It returns the variables that make Pulumi attach to them.
func (l *Lab) Listen() (env []string, stop func(), err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, nil, err
	}
	server := grpc.NewServer()
	rpc.RegisterLanguageRuntimeServer(server, &language{})
	rpc.RegisterResourceProviderServer(server, &labProvider{lab: l})
	go func() { _ = server.Serve(listener) }() // Pulumi tells of a server that has ended
	plugin := fmt.Sprint("toy:", listener.Addr().(*net.TCPAddr).Port)
	return []string{"PULUMI_DEBUG_LANGUAGES=" + plugin, "PULUMI_DEBUG_PROVIDERS=" + plugin}, server.Stop, nil
}
