package integration_test

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stackhist/hist/integration/internal/harness"
	"github.com/stackhist/hist/internal/testing/testbackend"
)

func TestMain(m *testing.M) { harness.Main(m) }

// indexed returns a project whose index holds every stack of some backend folders.
func indexed(t *testing.T, folders ...string) *harness.Project {
	t.Helper()
	p := harness.NewProject(t, harness.Folder(t), "reader")
	for _, folder := range folders {
		args := []string{"ingest", "--all-stacks", "--backend", testbackend.URL(folder)}
		if runs, _ := filepath.Glob(filepath.Join(folder, "runs")); runs != nil {
			args = append(args, "--events", runs[0])
		}
		p.Hist(args...)
	}
	return p
}

// sqlManual is docs/sql.md, as the text under each heading.
type sqlManual map[string]string

func readSQLManual(t *testing.T) sqlManual {
	text, err := os.ReadFile(filepath.Join(harness.Root(t), "docs", "sql.md"))
	if err != nil {
		t.Fatal(err)
	}
	manual := sqlManual{}
	for _, section := range regexp.MustCompile(`(?m)^#+ `).Split(string(text), -1) {
		heading, body, _ := strings.Cut(section, "\n")
		manual[heading] = body
	}
	return manual
}

func (m sqlManual) code(heading, language string) string {
	_, rest, _ := strings.Cut(m[heading], "```"+language+"\n")
	code, _, _ := strings.Cut(rest, "```")
	return code
}

// columns returns the types of a kind of row, by column.
func (m sqlManual) columns(kind string) map[string]string {
	columns := map[string]string{}
	for _, match := range regexp.MustCompile("(?m)^\\| `([^|]+)` \\| ([A-Z]+) \\|").FindAllStringSubmatch(m["Every row"]+m[kind], -1) {
		for name := range strings.SplitSeq(match[1], "`, `") {
			columns[name] = match[2]
		}
	}
	return columns
}

const loading = "Load it into DuckDB"

// warehouse is a folder of dumps, made and read as the manual says.
type warehouse struct {
	*harness.Project
	t      *testing.T
	manual sqlManual
}

func newWarehouse(t *testing.T, folders ...string) warehouse {
	w := warehouse{indexed(t, folders...), t, readSQLManual(t)}
	if out, err := w.Command("sh", "-ec", w.manual.code(loading, "sh")).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return w
}

func (w warehouse) ask(format, query string) string {
	w.t.Helper()
	views, err := os.ReadFile(filepath.Join(w.Dir, "views.sql"))
	if err != nil {
		w.t.Fatal(err)
	}
	statements := "SET autoinstall_known_extensions = false;\n" + string(views) + query
	out, err := w.Command(harness.Tool(w.t, "duckdb"), "-bail", "-noheader", format, "-c", statements).CombinedOutput()
	if err != nil {
		w.t.Fatalf("%s: %v\n%s", query, err, out)
	}
	return string(out)
}

func (w warehouse) checkTypes(kind, source string) {
	w.t.Helper()
	var described []struct {
		Name string `json:"column_name"`
		Type string `json:"column_type"`
	}
	answer := w.ask("-json", "FROM (DESCRIBE "+source+")")
	if err := json.Unmarshal([]byte(answer), &described); err != nil {
		w.t.Fatalf("%v: %q", err, answer)
	}
	types := map[string]string{}
	for _, column := range described {
		types[column.Name] = column.Type
	}
	if want := w.manual.columns(kind); !maps.Equal(types, want) {
		w.t.Errorf("DuckDB reads %s as\n%v\nand the manual says\n%v", source, types, want)
	}
}

func TestTheManualsQueriesAnswerInDuckDB(t *testing.T) {
	var folders []string
	for _, name := range []string{"refresh-flap", "provider-cascade", "unknown-provider-broken", "two-stacks", "surgery", "quiet", "with-runs"} {
		folders = append(folders, testbackend.Recorded(t, name))
	}
	w := newWarehouse(t, folders...)
	// Each query, and a row that the recorded histories must give it.
	answers := map[string]string{
		"Where does this flap, and under which provider release?":    `aws:ec2/launchTemplate:LaunchTemplate|vpcSecurityGroupIds|reorder|6.52.0|[web-tier/dev]`,
		"Who breaks if I remove this output?":                        `orders/prod|aws:ec2/securityGroup:SecurityGroup|orders-sg|false`,
		"Which errors stop our updates, and whose commits met them?": `toy:index:Bridged|AccessDenied|1|[shop/dev]`,
	}
	for heading := range w.manual {
		if query := w.manual.code(heading, "sql"); query != "" {
			if rows := w.ask("-list", query); answers[heading] == "" || !strings.Contains(rows, answers[heading]) {
				t.Errorf("%s\nwant a row %q in:\n%s", heading, answers[heading], rows)
			}
			delete(answers, heading)
		}
	}
	if len(answers) > 0 {
		t.Errorf("the manual lacks %v", answers)
	}
	for _, kind := range []string{"updates", "changes", "findings", "providers", "reads", "previews", "steps", "errors"} {
		w.checkTypes(kind, kind)
	}

	if err := os.WriteFile(filepath.Join(w.Dir, "all.ndjson"), []byte(w.Hist("dump", "--all-stacks").Stdout), 0o600); err != nil {
		t.Fatal(err)
	}
	for what, query := range map[string]string{
		"values that are not JSON":        `SELECT count(*) FROM changes WHERE new_value <> '' AND NOT json_valid(new_value)`,
		"findings without their version":  `SELECT count(*) FROM findings ANTI JOIN updates USING (backend, stack, version, seq)`,
		"steps without their preview":     `SELECT count(*) FROM steps ANTI JOIN previews USING (backend, stack, preview) WHERE preview > 0`,
		"providers without their version": `SELECT count(*) FROM providers ANTI JOIN updates USING (backend, stack, version, seq)`,
		"updates whose counts are not those of their changes": `SELECT count(*) FROM updates u WHERE created + changed + respelled + replaced + deleted <> (
			SELECT count(DISTINCT (urn, action)) FROM changes c WHERE (c.backend, c.stack, c.version) = (u.backend, u.stack, u.version)
			AND urn <> '' AND action NOT IN ('touched', 'renamed'))`,
		"changes that a mixed file lacks": `SELECT (SELECT count(*) FROM changes) - count(*) FROM read_json('all.ndjson', sample_size = -1) WHERE row_type = 'changes'`,
	} {
		if count := strings.TrimSpace(w.ask("-list", query)); count != "0" {
			t.Errorf("there are %s %s", count, what)
		}
	}
}

// A stack with nothing but creations gives an engine the least to guess from.
func TestColumnTypesDoNotDependOnTheHistory(t *testing.T) {
	s := testbackend.New(t, t.TempDir())
	s.Up(testbackend.Resource{Name: "2025-01-01", ID: "0b6c3f0e-7d1a-4c55-9a57-3f1f0c7e2b11"})
	w := newWarehouse(t, s.Dir, testbackend.Recorded(t, "dynamic-outputs"))
	for _, kind := range []string{"updates", "changes", "findings"} {
		name := kind + "-plain.ndjson"
		if err := os.WriteFile(filepath.Join(w.Dir, name), []byte(w.Hist("dump", "-s", "shop/dev", "--rows", kind).Stdout), 0o600); err != nil {
			t.Fatal(err)
		}
		w.checkTypes(kind, kind) // with an empty file among the findings
		if kind != "findings" {
			w.checkTypes(kind, "FROM '"+name+"'")
		}
	}
}
