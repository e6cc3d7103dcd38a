package diy

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

const (
	rootDir    = ".pulumi/"
	stacksDir  = rootDir + "stacks/"
	historyDir = rootDir + "history/"
	backupsDir = rootDir + "backups/"
	locksDir   = rootDir + "locks/"

	metaFile     = "meta.yaml"
	newestLayout = 1

	stateSuffix      = ".json"
	bakSuffix        = ".bak"
	updateSuffix     = ".history.json"
	checkpointSuffix = ".checkpoint.json"
)

// stamp is the writer's clock in Unix nanoseconds, the only lasting identity of an entry.
type stamp int64

const endOfTime stamp = math.MaxInt64

// stampOf undoes key.
func stampOf(key string) stamp {
	n, _ := strconv.ParseInt(key, 10, 64) // this package made it
	return stamp(n)
}

func (s stamp) key() string { return fmt.Sprintf("%020d", int64(s)) }

func (s stamp) time() time.Time { return time.Unix(0, int64(s)).UTC() }

// cutSuffix removes suffix, and the mark of compression that may follow it.
func cutSuffix(name, suffix string) (string, bool) {
	for _, compression := range []string{"", ".gz", ".zst"} {
		if base, found := strings.CutSuffix(name, suffix+compression); found {
			return base, true
		}
	}
	return "", false
}

// parseStamp reads a name of the form <stack><separator><stamp><suffix>.
func parseStamp(name string, separator byte, suffix string) (stamp, bool) {
	base, found := cutSuffix(name, suffix)
	at := strings.LastIndexByte(base, separator)
	if !found || at < 0 {
		return 0, false
	}
	n, err := strconv.ParseUint(base[at+1:], 10, 63)
	return stamp(n), err == nil
}

// isSegment reports whether name stays one step of a path wherever it is joined.
func isSegment(name string) bool {
	return name != "" && name != "." && name != ".." && !strings.ContainsAny(name, "/\\\x00")
}
