package store

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/ingest/remote"
	"github.com/stackhist/hist/internal/ingest/source"
)

const (
	defaultTable = "pulumi_state"
	// Connections are scarce on a database that others use.
	postgresParallelism = 8
	// A row arrives whole, so its limit is on the total time and not on a pause.
	rowLimit = 2 * time.Minute
)

// tableName admits only identifiers. Pulumi puts the name into SQL unquoted, so it must be here too.
var tableName = regexp.MustCompile(`^(?:(?:[\pL_][\pL\d_$]*|"[^"\x00]+")\.)?(?:[\pL_][\pL\d_$]*|"[^"\x00]+")$`)

// postgres is a backend in a table of keys and base64 values.
type postgres struct {
	address
	table  string
	config *pgxpool.Config
	pool   *pgxpool.Pool
}

func locatePostgres(u *url.URL) (place, error) {
	p, query := &postgres{address: newAddress(u)}, u.Query()
	p.scheme, p.table = "postgres", cmp.Or(query.Get("table"), defaultTable)
	if !tableName.MatchString(p.table) {
		return nil, errors.New("table= in the backend URL is not the name of a table")
	}
	// Pulumi's driver has a few parameters of its own, and insists on TLS unless told otherwise.
	for _, name := range []string{"table", prefixParameter, "binary_parameters", "disable_prepared_binary_result", "fallback_application_name"} {
		query.Del(name)
	}
	if query.Get("sslmode") == "" && os.Getenv("PGSSLMODE") == "" {
		query.Set("sslmode", "require")
	}
	connection := *u
	connection.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20")
	var err error
	if p.config, err = pgxpool.ParseConfig(connection.String()); err != nil {
		return nil, errs.Errorf("the postgres:// backend URL is not valid: %s", configFault(err)).
			Hint("check its parameters and the PG* variables")
	}
	p.identify(&p.config.ConnConfig.Config)
	return p, nil
}

// configFault leaves out the URL, which pgx quotes and only partly redacts.
func configFault(err error) string {
	text := err.Error()
	if at := strings.LastIndex(text, "`: "); at >= 0 {
		text = text[at+len("`: "):]
	}
	return scrub(errors.New(text))
}

// identify goes by the settings in effect, some of which may come from the environment.
func (p *postgres) identify(config *pgconn.Config) {
	p.host = net.JoinHostPort(strings.ToLower(config.Host), strconv.Itoa(int(config.Port)))
	if strings.HasPrefix(config.Host, "/") {
		p.host = ":" + strconv.Itoa(int(config.Port))
		p.identity.Set("host", config.Host)
	}
	if database := cmp.Or(config.Database, config.User); database+"/" != p.prefix {
		p.identity.Set("dbname", database)
	}
	if p.table != defaultTable {
		p.identity.Set("table", p.table)
	}
	if schemas := config.RuntimeParams["search_path"]; schemas != "" {
		p.identity.Set("search_path", schemas)
	}
}

func (p *postgres) open(ctx context.Context) (Store, error) {
	p.config.MaxConns = postgresParallelism
	p.config.ConnConfig.ConnectTimeout = cmp.Or(p.config.ConnConfig.ConnectTimeout, 2*remote.ConnectLimit)
	// Named prepared statements do not survive a connection pooler.
	p.config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeExec
	var err error
	if p.pool, err = pgxpool.NewWithConfig(ctx, p.config); err != nil {
		return nil, p.explain(ctx, err)
	}
	return p, nil
}

func (*postgres) Parallelism() int { return postgresParallelism }

func (p *postgres) Close() error {
	p.pool.Close()
	return nil
}

var likeEscaper = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`)

func (p *postgres) List(ctx context.Context, dir, prefix string) ([]Object, error) {
	limited, cancel := context.WithTimeout(ctx, remote.SilenceLimit)
	defer cancel()
	dir = p.prefix + dir
	rows, err := p.pool.Query(limited, `
		SELECT split_part(rest, '/', 1), strpos(rest, '/') > 0, max(updated_at)
		FROM (SELECT substr(key, $2::int) AS rest, updated_at FROM `+p.table+` WHERE key LIKE $1) AS below
		GROUP BY 1, 2`,
		likeEscaper.Replace(dir+prefix)+"%", utf8.RuneCountInString(dir)+1)
	if err != nil {
		return nil, p.explain(ctx, err)
	}
	objects, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (o Object, err error) {
		var updated *time.Time
		err = row.Scan(&o.Name, &o.IsDir, &updated)
		o.Revision = func() (Revision, error) {
			if updated == nil {
				return Revision{}, nil
			}
			return Revision{*updated, strconv.FormatInt(updated.UnixMicro(), 10)}, nil
		}
		return o, err
	})
	if err != nil {
		return nil, p.explain(ctx, err)
	}
	return objects, nil
}

func (p *postgres) Read(ctx context.Context, key string, buf *bytes.Buffer) error {
	limited, cancel := context.WithTimeout(ctx, rowLimit)
	defer cancel()
	// PostgreSQL's own limit on a value is below source.MaxBytes.
	var encoded []byte
	err := p.pool.QueryRow(limited, `SELECT data->>'data' FROM `+p.table+` WHERE key = $1`, p.prefix+key).Scan(&encoded)
	if errors.Is(err, pgx.ErrNoRows) {
		return fmt.Errorf("%s: %w", p.Describe(key), source.ErrGone)
	} else if err != nil {
		return p.explain(ctx, err)
	}
	buf.Grow(base64.StdEncoding.DecodedLen(len(encoded)))
	content, err := base64.StdEncoding.AppendDecode(buf.AvailableBuffer(), encoded)
	if err != nil || encoded == nil {
		return &source.DamageError{Name: p.Describe(key), Cause: errors.New("the row holds no base64 data")}
	}
	buf.Write(content)
	return nil
}

func (p *postgres) explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	cause, remedy := scrub(err), "check the host and port, and that the server accepts connections from here"
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		cause = scrub(errors.New(refusal.Message))
		remedy = cmp.Or(map[string]string{
			"28P01": "check the user and password in the URL, PGPASSWORD or ~/.pgpass",
			"28000": "check the user and sslmode against the server's pg_hba.conf",
			"3D000": "check the database's name in the URL",
			"42P01": "check the database, and table= in the URL; hist never creates the table",
			"42703": "this is not a table of Pulumi's; check table= in the URL",
			"42501": "the user needs SELECT on " + p.table,
		}[refusal.Code], "run the command again later; what was fetched is kept")
	} else if strings.Contains(cause, "server refused TLS") {
		cause, remedy = "the server does not offer TLS", "if that is intended, add sslmode=disable to the URL"
	} else if errors.Is(err, context.DeadlineExceeded) {
		cause = "the server did not answer in time"
	}
	return errs.Errorf("cannot read %s: %s", p.Location(), cause).Hint("%s", remedy)
}
