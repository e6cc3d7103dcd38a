package query

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stackhist/hist/index"
)

var errNoVersions = errors.New("the stack has no versions yet\ndeploy it, then run hist ingest again")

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

func parseMoment(text string, now time.Time) (moment, bool) {
	number := func(digits string) (int, bool) {
		n, err := strconv.ParseUint(digits, 10, 31)
		return int(n), err == nil
	}
	if text == "latest" {
		return moment{}, true
	}
	if rest, found := strings.CutPrefix(text, "latest~"); found {
		back, ok := number(rest)
		return moment{back: back}, ok
	}
	entry, live, isLive := strings.Cut(strings.TrimPrefix(text, "v"), "+")
	if n, ok := number(entry); ok && !isLive {
		return moment{label: strconv.Itoa(n)}, true
	} else if k, liveOK := number(live); ok && liveOK {
		return moment{label: fmt.Sprintf("%d+%d", n, k)}, true
	}
	for _, form := range timeLayouts {
		if at, err := time.Parse(form.layout, text); err == nil {
			return moment{from: at, to: at.Add(form.span)}, true
		}
	}
	if last := len(text) - 1; last > 0 && last <= 4 && ageUnits[text[last]] != 0 {
		n, ok := number(text[:last])
		at := now.Add(-time.Duration(n) * ageUnits[text[last]])
		return moment{from: at, to: at.Add(time.Second)}, ok
	}
	return moment{}, false
}

// bounds returns the first and last version that text covers. They are the same unless text is a
// time; then first may be one past the end, and last index.Never.
func (h *History) bounds(text string) (first, last int, err error) {
	m, ok := parseMoment(text, time.Now())
	switch {
	case !ok:
		return 0, 0, fmt.Errorf("%q is not a version\ngive a number from hist log, latest, latest~2, a date such as 2025-03-31, or an age such as 7d", text)
	case len(h.versions) == 0:
		return 0, 0, errNoVersions
	case !m.to.IsZero():
		first, last = len(h.versions), index.Never
		for i, v := range h.versions {
			if v.End >= m.from.Unix() {
				first = min(first, i)
			}
			if v.End < m.to.Unix() {
				last = i
			}
		}
		return first, last, nil
	case m.label == "":
		first = h.latest() - m.back
	default:
		first = slices.IndexFunc(h.versions, func(v index.Version) bool { return v.Label == m.label })
	}
	if first < 0 {
		return 0, 0, fmt.Errorf("%s has no version %s\nit has %s%s: see %s", h.Stack(), text,
			either(h.latest() == 0, "only ", h.label(0)+" to "), h.label(h.latest()), h.command("log"))
	}
	return first, first, nil
}

// version returns the version that text names. Of a time, that is the last one up to then.
func (h *History) version(text string) (int, error) {
	_, last, err := h.bounds(text)
	if err == nil && last == index.Never {
		err = fmt.Errorf("%s has no version as old as %s\nits first is from %s", h.Stack(), text, h.timeOf(0))
	}
	return last, err
}

// stateVersion is like version, for a question that needs the state.
func (h *History) stateVersion(text string) (int, error) {
	ordinal, err := h.version(text)
	if err != nil || h.versions[ordinal].Gap == "" {
		return ordinal, err
	}
	remedy := "once its checkpoint is back in the backend, hist ingest picks it up"
	if h.versions[ordinal].Gap == index.NotFetched {
		remedy = "run hist ingest without --last"
	}
	if before := h.previous(ordinal); before != index.Never {
		remedy += "; the nearest earlier state is " + h.label(before)
	}
	return 0, fmt.Errorf("the state of version %s is not in the index: it was %s\n%s", h.label(ordinal), h.versions[ordinal].Gap, remedy)
}

// IsVersion reports whether text has the form of a version: a label such as 7, v7 or 6+1, latest,
// latest~2, a date or time in UTC, or an age such as 7d.
func IsVersion(text string) bool {
	_, ok := parseMoment(text, time.Time{})
	return ok
}

// Version returns the label of the version that text names. Of a time, that is the last one up to then.
func (h *History) Version(text string) (string, error) {
	ordinal, err := h.version(text)
	if err != nil {
		return "", err
	}
	return h.label(ordinal), nil
}
