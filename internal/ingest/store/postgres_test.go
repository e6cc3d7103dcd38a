package store

import (
	"net"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"
)

// refusingPostgres has no TLS, and answers each login with an error of the given code.
func refusingPostgres(t *testing.T, code string) string {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			server := pgproto3.NewBackend(conn, conn)
			first, _ := server.ReceiveStartupMessage()
			if _, wantsTLS := first.(*pgproto3.SSLRequest); wantsTLS {
				_, _ = conn.Write([]byte("N"))
			} else {
				server.Send(&pgproto3.ErrorResponse{Severity: "FATAL", Code: code, Message: "refused"})
				_ = server.Flush()
			}
			_ = conn.Close()
		}
	}()
	return listener.Addr().String()
}

func TestPostgresRefusals(t *testing.T) {
	t.Setenv("PGSSLMODE", "")
	login := "postgres://u:" + plantedSecret + "@"
	server := refusingPostgres(t, "28P01")
	for url, want := range map[string]string{
		login + server + "/db?sslmode=disable":                       "check the user and password",
		login + server + "/db":                                       "add sslmode=disable",
		login + refusingPostgres(t, "3D000") + "/db?sslmode=disable": "check the database's name",
		login + server + "/db?sslmode=x&password=" + plantedSecret:   "sslmode is invalid",
		"postgres://u:" + plantedSecret + "/%@" + server + "/db":     "percent-encode",
		"postgres://u:1/" + plantedSecret + "@" + server + "/db":     "percent-encode",
	} {
		err := firstUse(t, url)
		wantSafeError(t, err, want)
	}
	_, err := Location(login + server + "/db?table=t%20WHERE%20true")
	wantError(t, err, "not the name of a table")
}
