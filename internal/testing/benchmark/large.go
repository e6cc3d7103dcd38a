package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/stackhist/hist/internal/testing/synthetic"
)

var largeShape = synthetic.Shape{Resources: 1500, Versions: 1000}

func (b *bench) largeBackend() (_ *synthetic.Backend, err error) {
	if b.large == nil {
		b.large, err = b.generate("large", largeShape)
	}
	return b.large, err
}

// scanQuery counts the times that a resource's properties changed: the least that any question
// about a history needs.
const scanQuery = `
SELECT count(*) FILTER (fingerprint IS DISTINCT FROM earlier) FROM (
  SELECT fingerprint, lag(fingerprint) OVER (PARTITION BY urn ORDER BY filename) AS earlier FROM (
    SELECT filename, entry.urn AS urn, hash(entry.inputs, entry.outputs) AS fingerprint FROM (
      SELECT filename, unnest(checkpoint.latest.resources) AS entry
      FROM read_json('%s/.pulumi/history/*/*/*.checkpoint.json*', filename = true, format = 'unstructured', maximum_object_size = 100000000,
        columns = {checkpoint: 'STRUCT(latest STRUCT(resources STRUCT(urn VARCHAR, inputs JSON, outputs JSON)[]))'}))))`

// race times DuckDB's scan and a first ingest in turns. Without DuckDB the scan's cost is zero.
func (b *bench) race(backend *synthetic.Backend) (scan, ingest cost, err error) {
	t := folder(backend.Dir)
	scans, ingests := make([]cost, b.runs), make([]cost, b.runs)
	duckdb, absent := exec.LookPath("duckdb")
	for i := range b.runs {
		if absent == nil {
			scans[i], err = b.once(t, duckdb, "-c", fmt.Sprintf(scanQuery, strings.ReplaceAll(filepath.ToSlash(backend.Dir), "'", "''")))
		}
		if err = errors.Join(err, os.RemoveAll(t.index)); err == nil {
			ingests[i], err = b.once(t, b.hist, "ingest")
		}
		if err != nil {
			return scan, ingest, err
		}
	}
	return median(scans), median(ingests), nil
}

// Targets that are no ratio to the scan.
const underASecond, noTarget = 0, -1

// against prints how a command compares with the scan.
func (b *bench) against(scan cost, q question, c cost) {
	what, target := q.what, q.target
	ratio, goal, took := "", fmt.Sprintf("%g×", target), c.String()
	if scan.Time > 0 {
		ratio = b.judge(what, times(scan.over(c)), scan.over(c) >= target)
	}
	switch target {
	case underASecond:
		goal, took = "under 1 s", b.judge(what, took, c.Time < time.Second)
	case noTarget:
		goal = ""
	}
	if q.memory > 0 {
		goal += ", in " + size(q.memory)
	}
	b.row(what, took, b.memoryWithin(what, c, cmp.Or(q.memory, memoryLimit)), ratio, goal)
}

func (b *bench) scanRow(what string, scan cost) {
	if scan.Time > 0 {
		b.row(what, scan.String(), size(scan.Peak), "", "")
	}
}

type question struct {
	what   string
	target float64
	args   []string
	// memory is a limit below the usual one, or 0.
	memory int64
}

func ask(what string, target float64, args ...string) question {
	return question{what: what, target: target, args: args}
}

func everydayQuestions(flapper string) []question {
	return []question{
		ask("`ingest`, nothing new", 50, "ingest"),
		ask("`blame` of a resource that flaps", 100, "blame", flapper),
		ask("`flapping`", 60, "flapping"),
		ask("`refs`", 60, "refs"),
		ask("`drift`", 60, "drift"),
		ask("`diff 1 latest`", 25, "diff", "1", "latest"),
		ask("`doctor --offline`", 25, "doctor", "--offline"),
	}
}

func (b *bench) askAll(t target, scan cost, questions []question) error {
	if b.byCPU { // the scan would share its work among the cores, and a query mostly does not
		scan.Time /= time.Duration(runtime.NumCPU())
	}
	for _, q := range questions {
		c, err := b.time(t, q.args...)
		if err != nil {
			return err
		}
		b.against(scan, q, c)
	}
	return nil
}

// openHistory races a history against the scan, and begins its table. The targets are for the ingest's
// ratio, and for the index as a percentage of the checkpoints.
func (b *bench) openHistory(title string, backend *synthetic.Backend, target, indexTarget float64) (scan cost, err error) {
	scan, ingest, err := b.race(backend)
	if err != nil {
		return scan, err
	}
	indexBytes, err := folder(backend.Dir).indexBytes()
	if err != nil {
		return scan, err
	}
	share := 100 * float64(indexBytes) / float64(backend.Bytes)
	shown := fmt.Sprintf("%.2f%% of that", share)
	if indexTarget != noTarget {
		shown = fmt.Sprintf("%s (target: %g%%)", b.judge("index", shown, share <= indexTarget), indexTarget)
	}
	b.table(title, fmt.Sprintf("The history has %d resources and %d versions, in %s. The index takes %s, which is %s.",
		backend.Resources, backend.Versions, size(backend.Bytes), size(indexBytes), shown),
		"Command", "Time", "Peak memory", "Against the scan", "Target")
	b.scanRow("DuckDB scan", scan)
	b.against(scan, ask("first `ingest`", target), ingest)
	return scan, nil
}

func (b *bench) largeHistory() error {
	backend, err := b.largeBackend()
	if err != nil {
		return err
	}
	t, failure := folder(backend.Dir), filepath.Join(b.dir, "failure.txt")
	scan, err := b.openHistory("Made-up resources", backend, 7, 1)
	if err != nil {
		return err
	}
	if err = errors.Join(b.checkFindings(t, backend.Planted), os.WriteFile(failure, []byte(backend.Failure()), 0o644)); err != nil {
		return err
	}
	// The second has 10 MB.
	preview, longPreview := filepath.Join(b.dir, "preview.txt"), filepath.Join(b.dir, "long-preview.txt")
	err = errors.Join(os.WriteFile(preview, backend.Preview(15, 0), 0o644), os.WriteFile(longPreview, backend.Preview(1400, 102), 0o644))
	if err != nil {
		return err
	}
	return b.askAll(t, scan, append(everydayQuestions(backend.Busiest()), []question{
		ask("`review` of 15 updates", 20, "review", preview),
		ask("`review` of a 10 MB diff", noTarget, "review", longPreview),
		ask("`why`", underASecond, "why"),
		ask("`search`, a rare text", underASecond, "search", backend.RareText()),
		ask("`search`, a text in every resource", underASecond, "search", synthetic.CommonText),
		ask("`explain`", underASecond, "explain", failure),
		ask("`export latest`", underASecond, "export", "latest"),
	}...))
}

func (b *bench) gzipped() error {
	shape := largeShape
	shape.Gzip = true
	backend, err := b.generate("gzip", shape)
	if err != nil {
		return err
	}
	defer b.discard(backend.Dir)
	scan, ingest, err := b.race(backend)
	if err != nil {
		return err
	}
	b.table("Compressed checkpoints", "The made-up history in gzip.", "Command", "Time", "Peak memory", "Against the scan", "Target")
	b.scanRow("DuckDB scan", scan)
	b.against(scan, ask("first `ingest`", 2), ingest)
	return b.checkFindings(folder(backend.Dir), backend.Planted)
}

// checkFindings keeps a wrong answer from counting as a quick one.
func (b *bench) checkFindings(t target, want synthetic.Planted) error {
	var found struct{ Refs, Flapping, Drift, Replacements []json.RawMessage }
	for _, command := range []string{"refs", "flapping", "drift", "why"} {
		answer, err := b.output(t, b.hist, command, "--json")
		if err == nil {
			err = json.Unmarshal(answer, &found)
		}
		if err != nil {
			return err
		}
	}
	got := synthetic.Planted{Refs: len(found.Refs), Flapping: len(found.Flapping), Drift: len(found.Drift), Replacements: len(found.Replacements)}
	if got != want {
		return fmt.Errorf("hist found %+v, and the history holds %+v", got, want)
	}
	return nil
}
