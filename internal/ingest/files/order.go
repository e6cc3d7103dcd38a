package files

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stackhist/hist/internal/ingest/source"
)

// fileName is what a base name says about a file's place in the history.
type fileName struct {
	stamp    int64
	numbered bool
	number   int
	date     time.Time
	// rank is 0 for a name such as "before", 2 for one such as "after", and otherwise 1.
	rank int
	// natural compares as people read names.
	natural string
	isJSON  bool
}

var (
	stampedName = regexp.MustCompile(`[-.](\d{19})(?:\.checkpoint|\.history)?$`)
	extension   = regexp.MustCompile(`\.(?:json|txt|gz|zst)\b`)
	dateInName  = regexp.MustCompile(`(?:^|\D)(20\d\d)[-_.]?(\d\d)[-_.]?(\d\d)(?:[-_.t ]?(\d\d)[-_.:]?(\d\d)(?:[-_.:]?(\d\d))?)?(?:\D|$)`)
	// A run of numbers is a release or a date, and a plain trailing one may be a region or a ticket.
	versionInName = []*regexp.Regexp{
		regexp.MustCompile(`(?:^|[^a-z0-9])(?:v|ver|version|rev|update|export|checkpoint)[-_ .=]?(\d{1,7})(?:$|[-_ .]\D)`),
		regexp.MustCompile(`^(\d{1,7})(?:$|[-_ .]\D)`),
		regexp.MustCompile(`[a-z][-_ .]?(0\d{1,6})$`),
	}
	earlyWord = regexp.MustCompile(`(?:^|[^a-z])(?:before|pre|old|orig|original|backup|bak|broken)(?:$|[^a-z])`)
	lateWord  = regexp.MustCompile(`(?:^|[^a-z])(?:after|post|new|edited|fixed|repaired)(?:$|[^a-z])`)
	nameToken = regexp.MustCompile(`[a-z]+|\d+`)
)

func parseName(base string) fileName {
	base = strings.ToLower(base)
	stem := extension.ReplaceAllString(base, "")
	name := fileName{rank: 1, natural: naturalOrder(stem), isJSON: strings.Contains(base, ".json")}
	if match := stampedName.FindStringSubmatch(stem); match != nil {
		if stamp, err := strconv.ParseInt(match[1], 10, 64); err == nil {
			name.stamp = stamp
			return name
		}
	}
	if m := dateInName.FindStringSubmatch(stem); m != nil {
		digits := strings.Join(m[1:], "")
		name.date, _ = time.Parse("20060102150405"[:len(digits)], digits)
		stem = strings.Replace(stem, m[0], " date ", 1)
	}
	for _, pattern := range versionInName {
		// The last one counts: in "api-v2-v17" the first is part of the stack's name.
		for rest := stem; ; {
			at := pattern.FindStringSubmatchIndex(rest)
			if at == nil {
				break
			}
			name.number, _ = strconv.Atoi(rest[at[2]:at[3]])
			name.numbered, rest = true, rest[at[3]:]
		}
		if name.numbered {
			break
		}
	}
	if earlyWord.MatchString(stem) {
		name.rank = 0
	} else if lateWord.MatchString(stem) {
		name.rank = 2
	}
	return name
}

// naturalOrder puts its length before each number.
func naturalOrder(stem string) string {
	tokens := nameToken.FindAllString(stem, -1)
	for i, token := range tokens {
		if token[0] <= '9' {
			token = strings.TrimLeft(token, "0")
			tokens[i] = fmt.Sprintf("%02d%s", len(token), token)
		}
	}
	return strings.Join(tokens, "-")
}

// key builds [number,]time,rank+name,generation,digest. The comma sorts before all that a field
// can hold, and a number's leading zeros put it ahead of every time.
func (n fileName) key(written time.Time, digest string) string {
	if n.stamp != 0 {
		return fmt.Sprintf("%020d", n.stamp)
	}
	if n.date.After(written) {
		written = n.date
	}
	// A file with no usable time counts as the oldest of those that go by time.
	nanos := int64(1e18)
	if year := written.Year(); year > 2001 && year < 2262 { // those whose nanoseconds have 19 digits and fit an int64
		nanos = written.UnixNano()
	}
	place := fmt.Sprintf("%020d,%d%s", nanos, n.rank, n.natural)
	if n.numbered {
		place = fmt.Sprintf("%020d,%s", n.number, place)
	}
	return joinKey(place, 0, digest)
}

func joinKey(place string, generation int, digest string) string {
	return fmt.Sprintf("%s,%06d,%s", place, generation, digest)
}

func splitKey(key string) (place string, generation int, digest string) {
	fields := strings.Split(key, ",")
	if len(fields) < 3 {
		return key, 0, ""
	}
	generation, _ = strconv.Atoi(fields[len(fields)-2])
	return strings.Join(fields[:len(fields)-2], ","), generation, fields[len(fields)-1]
}

// settleKeys adjusts a listing to the keys that the index already holds. A file that
// was saved again after a state edit has its old name and manifest time; it goes after its
// earlier contents, which would otherwise be ordered by their digests.
func settleKeys(listing *source.Listing, known []string) {
	type content struct{ place, digest string }
	keys, next := map[content]string{}, map[string]int{}
	for _, key := range known {
		place, generation, digest := splitKey(key)
		keys[content{place, digest}] = key
		next[place] = max(next[place], generation+1)
	}
	for i := range listing.Entries {
		entry := &listing.Entries[i]
		place, _, digest := splitKey(entry.Key)
		if key, isKnown := keys[content{place, digest}]; isKnown {
			entry.Key = key
		} else if digest != "" {
			entry.Key = joinKey(place, next[place], digest)
		}
	}
	slices.SortFunc(listing.Entries, func(a, b source.Entry) int { return strings.Compare(a.Key, b.Key) })
}

// findMended pairs the files of a settled listing with the damaged ones of their name that the
// index holds. That is needed because mending a file changes its key.
func findMended(listing *source.Listing, known, damagedKeys []string) {
	damaged := map[string]string{}
	for _, key := range damagedKeys {
		if place, _, digest := splitKey(key); digest != "" &&
			!slices.ContainsFunc(listing.Entries, func(entry source.Entry) bool { return entry.Key == key }) {
			damaged[withoutTime(place)] = key
		}
	}
	// Of several files with one name, a new one is the likelier.
	for _, wantKnown := range []bool{false, true} {
		for i, entry := range listing.Entries {
			place, _, _ := splitKey(entry.Key)
			if name := withoutTime(place); damaged[name] != "" && slices.Contains(known, entry.Key) == wantKnown {
				listing.Entries[i].Mends = damaged[name]
				delete(damaged, name)
			}
		}
	}
}

func withoutTime(place string) string { return place[strings.LastIndexByte(place, ',')+1:] }
