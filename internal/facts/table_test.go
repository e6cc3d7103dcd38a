package facts

import (
	"io/fs"
	"strings"
	"testing"

	"github.com/stackhist/hist/internal/state"
)

func TestEveryFileOfRowsParses(t *testing.T) {
	for _, file := range must(fs.Glob(rowFiles, "rows/*")) {
		if rows, err := parseRows(file, string(must(rowFiles.ReadFile(file)))); err != nil || len(rows) == 0 {
			t.Errorf("%s has %d rows: %v", file, len(rows), err)
		}
	}
}

func teamRows(t *testing.T, lines ...string) (rows []Row) {
	parsed, err := parseRows("team", strings.Join(lines, "\n"))
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range parsed {
		rows = append(rows, *row)
	}
	return rows
}

func TestTeamRowsWinAndAreTraced(t *testing.T) {
	table := Builtin().With(teamRows(t,
		"aws:sqs/queue:Queue - stateless",
		"aws:s3/* - holds-data", // as the table says already
		"kubernetes:* status.phase watched",
		"acme:* etag bookkeeping", // never asked for
	))
	queue, bucket := table.Type("aws:sqs/queue:Queue"), table.Type("aws:s3/bucket:Bucket")
	if queue.HoldsData() || !queue.Stateless() || queue.DecidedBy().Line != 1 || !bucket.HoldsData() || bucket.DecidedBy() != nil {
		t.Errorf("the queue was decided by %v, and the bucket by %v", queue.DecidedBy(), bucket.DecidedBy())
	}
	phase := table.Type("kubernetes:core/v1:Pod").Property(state.Path{"status", "phase"})
	if phase.Has(Bookkeeping) || phase.DecidedBy(Bookkeeping).Line != 3 {
		t.Errorf("the phase was decided by %v", phase.DecidedBy(Bookkeeping))
	}
	if used := table.Used(); len(used) != 2 || used[0].Line != 1 || used[1].Line != 3 {
		t.Errorf("used %v", used)
	}
	if !Builtin().Type("aws:sqs/queue:Queue").HoldsData() {
		t.Error("a team's row reached the built-in table")
	}
}
