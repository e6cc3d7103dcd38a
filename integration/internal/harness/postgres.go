package harness

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
)

// The table as Pulumi creates it.
const createTable = `CREATE TABLE pulumi_state (
	key TEXT PRIMARY KEY,
	data JSON NOT NULL,
	updated_at TIMESTAMPTZ NOT NULL DEFAULT now()
)`

// nobody is the user that PostgreSQL runs as when the tests run as root, which it refuses.
const nobody = 65534

// Postgres starts PostgreSQL and returns a postgres:// backend in it.
func Postgres(t testing.TB) *Backend {
	t.Helper()
	// Not t.TempDir, whose parent is closed to other users.
	dir, err := os.MkdirTemp("", "hist-postgres-")
	check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	check(t, os.WriteFile(filepath.Join(dir, "password"), []byte(testPassword), 0o644))
	var owner *syscall.Credential
	if os.Geteuid() == 0 {
		owner = &syscall.Credential{Uid: nobody, Gid: nobody}
		check(t, os.Chown(dir, nobody, nobody))
	}
	command := func(name string, args ...string) *exec.Cmd {
		path, err := filepath.EvalSymlinks(Tool(t, name))
		check(t, err)
		cmd := serverCommand(t, path, args...)
		cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Credential: owner}
		return cmd
	}
	mustRun(t, command("initdb", "-D", "data", "-U", testUser, "--pwfile", "password", "-A", "scram-sha-256", "-E", "UTF8", "--no-sync"))

	port := freePort(t)
	database := func(name string) table {
		return table("postgres://" + testUser + ":" + testPassword + "@" + loopback + ":" + port + "/" + name + "?sslmode=disable")
	}
	serve(t, command("postgres", "-D", "data", "-h", loopback, "-p", port, "-k", "", "-F"), func(ctx context.Context) error {
		return database("postgres").exec(ctx, "CREATE DATABASE "+bucketName)
	})
	state := database(bucketName)
	check(t, state.exec(t.Context(), createTable))
	// Pulumi takes the URL's path as the prefix of its keys, though it names the database.
	return &Backend{URL: string(state), prefix: bucketName + "/", store: state}
}

// table is the URL of the database that holds it.
type table string

// row is a file as Pulumi stores it: base64 inside JSON.
type row struct {
	Data []byte `json:"data"`
}

func (tb table) readAll(ctx context.Context) (map[string][]byte, error) {
	conn, err := pgx.Connect(ctx, string(tb))
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx)
	rows, err := conn.Query(ctx, "SELECT key, data FROM pulumi_state")
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	objects := map[string][]byte{}
	for rows.Next() {
		var key string
		var file row
		if err := rows.Scan(&key, &file); err != nil {
			return nil, err
		}
		objects[key] = file.Data
	}
	return objects, rows.Err()
}

func (tb table) write(ctx context.Context, key string, data []byte) error {
	return tb.exec(ctx, `INSERT INTO pulumi_state (key, data) VALUES ($1, $2)
		ON CONFLICT (key) DO UPDATE SET data = $2, updated_at = now()`, key, row{data})
}

func (tb table) remove(ctx context.Context, key string) error {
	return tb.exec(ctx, "DELETE FROM pulumi_state WHERE key = $1", key)
}

func (tb table) exec(ctx context.Context, sql string, args ...any) error {
	conn, err := pgx.Connect(ctx, string(tb))
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, sql, args...)
	return err
}
