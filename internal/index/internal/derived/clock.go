package derived

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// maxClockText is how much of a long value is searched for a time.
const maxClockText = 64 << 10

var (
	// Unix time in seconds, or with three, six or nine more digits.
	unixTime = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:^|\D)(\d{10})(?:\d{3}){0,3}(?:\D|$)`)
	})
	// A date and a time down to the second, with any or no separators, and perhaps an offset.
	calendarTime = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(20\d\d)[-/.]?(\d\d)[-/.]?(\d\d)[-T_ .]?(\d\d)[-:.]?(\d\d)[-:.]?(\d\d)(?:\.\d+)? ?([+-]\d\d:?\d\d\b)?`)
	})
	httpTime = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\d\d [A-Z][a-z]{2} 20\d\d \d\d:\d\d:\d\d`)
	})
)

// holdsTime reports whether a value holds a time from start to end, which are Unix seconds.
// A time without an offset counts as UTC.
func holdsTime(value any, start, end int64) bool {
	if start == 0 {
		return false
	}
	switch value := value.(type) {
	case float64:
		return holdsTime(strconv.FormatFloat(value, 'f', 0, 64), start, end)
	case []any:
		return slices.ContainsFunc(value, func(member any) bool { return holdsTime(member, start, end) })
	case string:
		return slices.ContainsFunc(timesIn(value[:min(len(value), maxClockText)]), func(at int64) bool {
			return start <= at && at <= end+1
		})
	}
	return false
}

// digitsOfATime is the fewest that a moment has, in seconds or as a date with its time.
const digitsOfATime = 10

func timesIn(text string) []int64 {
	digits := 0
	for i := range len(text) {
		if '0' <= text[i] && text[i] <= '9' {
			digits++
		}
	}
	if digits < digitsOfATime {
		return nil
	}
	var times []int64
	for _, match := range unixTime().FindAllStringSubmatch(text, -1) {
		seconds, _ := strconv.ParseInt(match[1], 10, 64) // ten digits
		times = append(times, seconds)
	}
	add := func(layout, text string) {
		if at, err := time.Parse(layout, text); err == nil {
			times = append(times, at.Unix())
		}
	}
	for _, match := range calendarTime().FindAllStringSubmatch(text, -1) {
		clock := strings.Join(match[1:7], "")
		add("20060102150405", clock)
		add("20060102150405-0700", clock+strings.ReplaceAll(match[7], ":", ""))
	}
	for _, match := range httpTime().FindAllString(text, -1) {
		add("02 Jan 2006 15:04:05", match)
	}
	return times
}
