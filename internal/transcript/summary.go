package transcript

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/stackhist/hist/internal/state"
)

var (
	countLine = lazy(`^[^\w]*(?:\d+ changes?\. +)?(\d+) (?:resources? )?(to )?([a-z-]+)$`)
	totalLine = lazy(`^(\d+) changes?\b`)
)

// readCount reads a line of the summary, such as "+-2 to replace" or "4 changes. 9 unchanged".
func (p *parser) readCount(text string) bool {
	if p.section != inSummary || len(text) > 80 {
		return false
	}
	m := countLine().FindStringSubmatch(text)
	if m == nil {
		return false
	}
	count, err := strconv.ParseInt(m[1], 10, 32)
	word, known := statusWords[m[3]]
	if err != nil || len(p.runs) == 0 && !known && m[3] != "unchanged" && m[3] != "errored" {
		return false
	}
	r := p.runIn(unsure)
	r.Ended = true
	if total := totalLine().FindStringSubmatch(text); total != nil {
		r.total, _ = strconv.Atoi(total[1])
	}
	if m[2] != "" {
		word.tense = predicted
	}
	switch _, isPart := engineStatus(m[3]); {
	case m[3] == "unchanged":
		r.count(state.OpSame, int(count))
	case m[3] == "errored":
		r.Failed = true
	case m[3] == "awaiting", strings.HasPrefix(m[3], "change"):
	case known:
		r.tense = cmp.Or(r.tense, word.tense)
		r.count(word.op, int(count))
	case !isPart:
		p.unreadStep(text)
	}
	return true
}

func (r *run) count(op state.Op, n int) {
	if r.Counts == nil {
		r.Counts = map[state.Op]int{}
	}
	r.Counts[op] = n
}

func (r *run) countAll(counts map[string]int) {
	r.Ended = true
	for name, n := range counts {
		// The other steps of a replacement are already counted in "replace".
		if s, known := engineStatus(name); known && s.op == state.Op(name) {
			r.count(s.op, n)
		} else if !known {
			r.total += n
		}
	}
	for _, op := range countedOps {
		r.total += counts[string(op)]
	}
}

// countedOps are those that every form both counts and shows.
var countedOps = []state.Op{state.OpCreate, state.OpUpdate, state.OpDelete, state.OpReplace, state.OpImport}

// missing returns how many of the steps that the summary counts were not read.
func (r *run) missing() int {
	// A refresh is counted only if it is the whole run.
	onlyRefresh := r.countsRefresh || !slices.ContainsFunc(r.steps, func(s *step) bool { return !s.Refresh })
	read := map[state.Op]int{}
	for _, s := range r.steps {
		if s.Refresh == onlyRefresh && !state.URN(s.URN).IsDefaultProvider() {
			read[s.Op]++
		}
	}
	missing, counted, seen := 0, 0, 0
	for _, op := range countedOps {
		missing += max(r.Counts[op]-read[op], 0)
		counted, seen = counted+r.Counts[op], seen+read[op]
	}
	if r.total > counted {
		return max(missing, r.total-seen)
	}
	return missing
}
