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
