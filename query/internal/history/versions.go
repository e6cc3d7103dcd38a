package history

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/words"
)

var errNoVersions = errs.Errorf("the stack has no versions yet").Hint("deploy it, then run hist ingest again")

// moment is a version as an argument names it: by label, by distance from the latest, or by time.
type moment struct {
	label string
	back  int
	// from and to bound the time that was named: a day, a minute or a second.
	from, to time.Time
}

var timeLayouts = []struct {
	layout string
	span   time.Duration
}{
	{time.DateOnly, 24 * time.Hour},
	{"2006-01-02 15:04", time.Minute},
	{"2006-01-02T15:04", time.Minute},
	{time.DateTime, time.Second},
	{"2006-01-02T15:04:05", time.Second},
	{time.RFC3339, time.Second},
}

var ageUnits = map[byte]time.Duration{'m': time.Minute, 'h': time.Hour, 'd': 24 * time.Hour, 'w': 7 * 24 * time.Hour}

// mostAgeDigits keeps an age in weeks from overflowing a time.Duration.
const mostAgeDigits = 4

func parseNumber(digits string) (int, bool) {
	n, err := strconv.ParseUint(digits, 10, 31)
	return int(n), err == nil
}

func parseMoment(text string, now time.Time) (moment, bool) {
	if text == "latest" {
		return moment{}, true
	}
	if rest, found := strings.CutPrefix(text, "latest~"); found {
		back, ok := parseNumber(rest)
		return moment{back: back}, ok
	}
	if label, ok := parseLabel(text); ok {
		return moment{label: label}, true
	}
	for _, form := range timeLayouts {
		if at, err := time.Parse(form.layout, strings.TrimSuffix(text, " UTC")); err == nil {
			return moment{from: at, to: at.Add(form.span)}, true
		}
	}
	if last := len(text) - 1; last > 0 && last <= mostAgeDigits && ageUnits[text[last]] != 0 {
		n, ok := parseNumber(text[:last])
		at := now.Add(-time.Duration(n) * ageUnits[text[last]])
		return moment{from: at, to: at.Add(time.Second)}, ok
	}
	return moment{}, false
}

// parseLabel reads 7, v7 or 6+1.
func parseLabel(text string) (string, bool) {
	entry, write, between := strings.Cut(strings.TrimPrefix(text, "v"), "+")
	n, ok := parseNumber(entry)
	if !between {
		return strconv.Itoa(n), ok
	}
	k, writeOK := parseNumber(write)
	return fmt.Sprintf("%d+%d", n, k), ok && writeOK
}

func isEarlier(a, b string) bool {
	numbers := func(label string) []int {
		return lists.Map(strings.Split(label, "+"), func(digits string) int { n, _ := parseNumber(digits); return n })
	}
	return slices.Compare(numbers(a), numbers(b)) < 0
}

// IsVersion reports whether text has the form of a version.
func IsVersion(text string) bool {
	_, ok := parseMoment(text, time.Time{})
	return ok
}

// Labelled returns the version that has a label, or index.Never.
func (h *History) Labelled(label string) int {
	return slices.IndexFunc(h.Versions, func(v index.Version) bool { return v.Label == label })
}

// bounds returns the first and last version that text covers. They are the same unless text is a commit or
// a time. Of a time, first may be one past the end, and last index.Never. If loose is set, a number that
// the stack lacks is like a time at which nothing ran.
func (h *History) bounds(text string, loose bool) (first, last int, err error) {
	m, ok := parseMoment(text, time.Now())
	switch {
	case h.meansCommit(text):
		deployments, err := h.deploymentsOf(text)
		if err != nil {
			return 0, 0, err
		}
		return deployments[0], deployments[len(deployments)-1], nil
	case !ok:
		return 0, 0, errs.Errorf("%q is not a version", text).
			Hint("give a number or commit from hist log, latest, latest~2, a date such as 2025-03-31, or an age such as 7d")
	case len(h.Versions) == 0 && !loose:
		return 0, 0, errNoVersions
	case !m.to.IsZero():
		first, last = h.between(m.from, m.to)
		return first, last, nil
	case m.label == "":
		first = h.Latest() - m.back
	default:
		first = h.Labelled(m.label)
	}
	if first >= 0 {
		return first, first, nil
	}
	if loose {
		first = lists.Count(h.Versions, func(v index.Version) bool { return m.label != "" && isEarlier(v.Label, m.label) })
		return first, first - 1, nil
	}
	has := h.Label(0) + " to " + h.Label(h.Latest())
	if h.Latest() == 0 {
		has = "only " + h.Label(0)
	}
	return 0, 0, errs.Errorf("%s has no version %s", h.Stack(), text).
		Hint("it has %s: see %s", has, h.Commands.Hist("log"))
}

func (h *History) between(from, to time.Time) (first, last int) {
	first, last = len(h.Versions), index.Never
	for i, v := range h.Versions {
		if v.End >= from.Unix() {
			first = min(first, i)
		}
		if v.End < to.Unix() {
			last = i
		}
	}
	return first, last
}

// Version returns the version that text names. Of a time, that is the last one up to then.
func (h *History) Version(text string) (int, error) {
	_, last, err := h.bounds(text, false)
	if err == nil && last == index.Never {
		err = errs.Errorf("%s has no version as old as %s", h.Stack(), text).
			Hint("its first is from %s", words.Time(h.Versions[0].End))
	}
	return last, err
}

// StateVersion is Version, for a question that needs the state.
func (h *History) StateVersion(text string) (int, error) {
	ordinal, err := h.Version(text)
	if err != nil || h.Versions[ordinal].Gap == "" {
		return ordinal, err
	}
	remedy := "once its checkpoint is back in the backend, hist ingest picks it up"
	if h.Versions[ordinal].Gap == index.NotFetched {
		remedy = "run hist ingest without --last"
	}
	if before := h.Previous(ordinal); before != index.Never {
		remedy += "; the nearest earlier state is " + h.Label(before)
	}
	return 0, errs.Errorf("the state of version %s is not in the index: it was %s", h.Label(ordinal), h.Versions[ordinal].Gap).
		Hint("%s", remedy)
}
