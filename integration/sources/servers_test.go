package sources_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/url"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/stackhist/hist/integration/internal/harness"
	"github.com/stackhist/hist/integration/internal/harness/toy"
	"github.com/stackhist/hist/internal/testing/testbackend"
)

func TestMain(m *testing.M) { harness.Main(m) }

// questions are the commands whose answers must not depend on the source, each with the JSON
// key of its answer and the fields that the command line promises.
var questions = map[string][]string{
	"log":      {"versions", "version", "kind", "result", "renames"},
	"refs":     {"refs", "kind", "target", "broke_at", "healed_at", "referrers"},
	"flapping": {"flapping", "urn", "path", "cause"},
	"drift":    {"drift", "urn", "path", "kind", "detected_at", "outcome"},
}

// answerSet holds the rows that each question gave, and under "export" every version.
type answerSet map[string][]map[string]any

func ask(t *testing.T, p *harness.Project) answerSet {
	t.Helper()
	answers := answerSet{}
	for command, keys := range questions {
		answer := decoded[map[string]json.RawMessage](t, p.Hist(command, "--json").Stdout)
		for _, row := range decoded[[]map[string]any](t, string(answer[keys[0]])) {
			promised := map[string]any{}
			for _, key := range keys[1:] {
				promised[key] = row[key]
			}
			answers[command] = append(answers[command], promised)
		}
	}
	for _, version := range answers["log"] {
		answers["export"] = append(answers["export"], decoded[map[string]any](t, p.Hist("export", version["version"].(string)).Stdout))
	}
	return answers
}

func decoded[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %.500s", err, text)
	}
	return value
}

func (want answerSet) mustEqual(t *testing.T, got answerSet) {
	t.Helper()
	for _, command := range []string{"log", "refs", "flapping", "drift", "export"} {
		if !reflect.DeepEqual(got[command], want[command]) {
			t.Errorf("%s = %.1500v\nwant %.1500v", command, got[command], want[command])
		}
	}
}

func TestRecordedHistoryGivesTheSameAnswersEverywhere(t *testing.T) {
	for history, finding := range map[string]string{"unknown-provider": "refs", "refresh-flap": "flapping"} {
		t.Run(history, func(t *testing.T) {
			dir := testbackend.Recorded(t, history)
			ingested := func(t *testing.T, backend *harness.Backend, flags ...string) answerSet {
				p := harness.NewProject(t, backend, "elsewhere")
				p.Hist(append([]string{"ingest"}, flags...)...)
				return ask(t, p)
			}
			local := &harness.Backend{URL: testbackend.URL(dir)}
			want := ingested(t, local)
			if len(want[finding]) == 0 {
				t.Fatalf("%s finds nothing", finding)
			}
			t.Run("Files", func(t *testing.T) {
				want.mustEqual(t, ingested(t, local, "--from", filepath.Join(dir, ".pulumi", "history")))
			})
			t.Run("Cloud", func(t *testing.T) {
				mock, backend := serveCloudMock(t)
				if err := mock.Load("acme", dir); err != nil {
					t.Fatal(err)
				}
				want.mustEqual(t, ingested(t, backend))
			})
			harness.EachBackend(t, func(t *testing.T, backend *harness.Backend) {
				backend.Upload(t, dir)
				want.mustEqual(t, ingested(t, backend))
			})
		})
	}
}

func TestHistoryThatPulumiWroteOnEachServer(t *testing.T) {
	const secret = "planted-secret-"
	program := func(size int, password string) toy.Program {
		return toy.Program{Resources: []toy.Resource{{Name: "disk", Inputs: toy.Props{"size": size, "password": toy.Secret(secret + password)}}}}
	}
	harness.EachBackend(t, func(t *testing.T, backend *harness.Backend) {
		p := harness.NewProject(t, backend, "shop")
		p.Pulumi("stack", "init", "other")
		p.Pulumi("stack", "init", "dev")
		p.Up(program(1, "a"))
		p.Env = append(p.Env, "PULUMI_DIY_BACKEND_GZIP=true")
		p.Up(program(2, "b"))
		if err := p.Cloud.Set("disk", "size", 3); err != nil {
			t.Fatal(err)
		}
		p.Refresh()
		p.Pulumi("state", "protect", "--all", "--yes")
		stored := backend.Snapshot(t)

		output := p.Hist("doctor").Output() + p.Hist("ingest", "--decrypt").Output()
		got := ask(t, p)
		if len(got["log"]) != 4 || got["log"][0]["version"] != "3+1" || len(got["drift"]) != 1 || got["drift"][0]["path"] != "size" {
			t.Errorf("want three updates, an edit and a drift of size, got %v and %v", got["log"], got["drift"])
		}
		if live := decoded[map[string]any](t, p.Pulumi("stack", "export").Stdout); !reflect.DeepEqual(got["export"][0], live) {
			t.Errorf("the last export = %v\nPulumi's = %v", got["export"][0], live)
		}
		blame := p.Hist("blame", "disk", "--json").Stdout
		wantBlamed(t, blame, "password", 2)
		if output += blame; strings.Contains(output, secret) {
			t.Errorf("a secret is in the output:\n%s", output)
		}
		if !maps.EqualFunc(backend.Snapshot(t), stored, bytes.Equal) {
			t.Error("the store changed")
		}

		copied := harness.Folder(t)
		for key, data := range stored {
			if !strings.HasSuffix(key, ".attrs") && !strings.HasSuffix(key, "/dev.json") { // the gzipped live file is the newer
				copied.Put(t, key, data)
			}
		}
		local := harness.NewProject(t, copied, "shop")
		local.Hist("ingest", "dev", "--decrypt")
		ask(t, local).mustEqual(t, got)
	})
}

// The parameter goes before the URL's path, and Pulumi adds no slash to it.
func TestPrefixParameterMeansWhatItDoesToPulumi(t *testing.T) {
	program := func(size int) toy.Program {
		return toy.Program{Resources: []toy.Resource{{Name: "disk", Inputs: toy.Props{"size": size}}}}
	}
	harness.EachBackend(t, func(t *testing.T, backend *harness.Backend) {
		separator := "?"
		if strings.Contains(backend.URL, "?") {
			separator = "&"
		}
		// Each place has a stack of the same name, so that reading another one shows.
		var projects []*harness.Project
		for size, parameter := range []string{"", separator + "prefix=one/", separator + "prefix=two/x-"} {
			p := harness.NewProject(t, &harness.Backend{URL: backend.URL + parameter, Env: backend.Env}, "shop")
			p.Pulumi("stack", "init", "dev")
			p.Up(program(size))
			projects = append(projects, p)
		}
		for i, p := range projects {
			p.Hist("ingest")
			got, want := p.Hist("export", "1").Stdout, p.Pulumi("stack", "export").Stdout
			if !reflect.DeepEqual(decoded[map[string]any](t, got), decoded[map[string]any](t, want)) {
				t.Errorf("place %d: hist read %s\nPulumi has %s", i, got, want)
			}
		}
	})
}

func wantBlamed(t *testing.T, blame, input string, version int) {
	t.Helper()
	type property struct{ Side, Path, Version string }
	for _, got := range decoded[struct{ Properties []property }](t, blame).Properties {
		if got == (property{"inputs", input, strconv.Itoa(version)}) {
			return
		}
	}
	t.Errorf("want %s blamed on %d:\n%s", input, version, blame)
}

func TestServersRefuseWithCauseAndRemedy(t *testing.T) {
	const wrong = "d3Jvbmctc2VjcmV0"
	type refusal struct{ old, new, env, want string }
	for name, server := range map[string]struct {
		start    func(testing.TB) *harness.Backend
		refusals []refusal
	}{
		"S3": {harness.S3, []refusal{
			{env: "AWS_SECRET_ACCESS_KEY=" + wrong, want: "wrong or have expired"},
			{old: "s3://", new: "s3://absent-", want: "no bucket"},
			{old: "?", new: "-absent?", want: "not a Pulumi backend"},
		}},
		"GCS": {harness.GCS, []refusal{{old: "gs://", new: "gs://absent-", want: "no bucket"}}},
		"Azure": {harness.Azure, []refusal{
			{env: "AZURE_STORAGE_KEY=" + wrong, want: "HTTP 403"},
			{old: "azblob://", new: "azblob://absent-", want: "no bucket or container"},
		}},
		"Postgres": {harness.Postgres, []refusal{
			{old: "@", new: wrong + "@", want: "password"},
			{old: "?", new: "?table=absent&", want: "absent"},
			{old: "?", new: "_absent?", want: "_absent"},
			{old: "sslmode=disable", want: "sslmode"},
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			backend := server.start(t)
			backend.Upload(t, testbackend.Recorded(t, "quiet"))
			for _, test := range server.refusals {
				p := harness.NewProject(t, backend, "shop")
				if test.env != "" {
					p.Env = append(p.Env, test.env)
				}
				result := p.TryHist("ingest", "--backend", strings.Replace(backend.URL, test.old, test.new, 1))
				if result.Code != 1 || !strings.Contains(result.Stderr, test.want) || strings.Count(result.Stderr, "\n") < 2 || strings.Contains(result.Output(), wrong) {
					t.Errorf("exit status %d; want 1, %q, a remedy and no credential:\n%s", result.Code, test.want, result.Stderr)
				}
			}
		})
	}
}

func TestPostgresNeedsOnlySelect(t *testing.T) {
	t.Parallel()
	const password = "planted-password"
	backend := harness.Postgres(t)
	backend.Upload(t, testbackend.Recorded(t, "quiet"))
	owner, err := pgx.Connect(t.Context(), backend.URL)
	if err != nil {
		t.Fatal(err)
	}
	defer owner.Close(t.Context())
	execute := func(sql string) {
		if _, err := owner.Exec(t.Context(), sql); err != nil {
			t.Fatal(err)
		}
	}
	execute("CREATE ROLE reader LOGIN PASSWORD '" + password + "'")
	asReader, err := url.Parse(backend.URL)
	if err != nil {
		t.Fatal(err)
	}
	asReader.User = url.UserPassword("reader", password)
	p := harness.NewProject(t, &harness.Backend{URL: asReader.String()}, "shop")
	refused := p.TryHist("ingest")
	if refused.Code != 1 || !strings.Contains(refused.Stderr, "SELECT") {
		t.Errorf("without the right, exit status %d:\n%s", refused.Code, refused.Stderr)
	}
	execute("GRANT SELECT ON pulumi_state TO reader")
	if output := refused.Output() + p.Hist("ingest").Output() + p.Hist("stacks", "--json", "--reveal").Output(); strings.Contains(output, password) {
		t.Errorf("the password is in the output:\n%s", output)
	}
}
