package flap

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/state"
)

// Repeats reports whether an update's change is one more flip of a flap, as its values show.
func (f *Finder) Repeats(v *Verdict, c diff.Change) bool {
	switch {
	case v.Cause == Unseen || v.Unreadable() || state.WithoutIndexes(v.Path) != state.WithoutIndexes(c.Path.String()):
		return false
	case v.Lasting != nil:
		return diff.Equivalent(c.Old, v.Lasting.New) && diff.Equivalent(c.New, v.Lasting.Old)
	case v.Cause == Reorder || v.Cause == JSONFormat:
		return c.Cosmetic != 0
	case v.Cause == Volatile:
		return f.variesAlike(v, c)
	}
	return v.Flips.Had(c.Old) && v.Flips.Had(c.New)
}

// Had reports whether the input has had a value in any of the flips. Hidden ones have no values.
func (flips Flips) Had(value any) bool {
	digest := diff.Digest(value)
	return slices.ContainsFunc(flips, func(x Flip) bool { return x.Change != nil && (x.Old == digest || x.New == digest) })
}

// IsIdle reports whether a flip changes nothing that anybody means. Where two parties take turns at
// a value, each flip undoes what the other wants. Only a text can be the cloud's form of another.
func (v *Verdict) IsIdle(c diff.Change) bool {
	switch {
	case c.Cosmetic != 0:
		return true
	case v.Cause == Volatile:
		return !providers.NamesRelease(c.Path) && (v.Flips.Clocks() > 0 || isNonce(c))
	case v.Cause != Oscillation:
		return true
	}
	was, _ := c.Old.(string)
	is, _ := c.New.(string)
	was, is = strings.ToLower(was), strings.ToLower(is)
	elaborates := is != "" && strings.Contains(was, is)
	return elaborates && (v.Hidden() || len(v.Flips.ByRefresh()) > 0)
}

// shortestNonce is the length from which a word that is new on every run is no count or version.
const shortestNonce = 8

// isNonce reports whether a new value is random text. A version that a pipeline passes in is also
// new on every run, with no new commit.
func isNonce(c diff.Change) bool {
	was, _ := c.Old.(string)
	is, _ := c.New.(string)
	positions, sameShape := differingTokens(was, is)
	tokens := token().FindAllString(is, -1)
	isLong := func(at int) bool { return len(tokens[at]) >= shortestNonce }
	return slices.ContainsFunc(positions, isLong) || !sameShape && len(is) >= 2*shortestNonce
}

// token is a time, a run of letters and digits, or any other character.
var token = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[.\d]*|[\pL\d]+|(?s:.)`)
})

// variesAlike reports whether a new value differs from the old only where the latest flips did. A
// release beside a timestamp in the same string is then not taken for the timestamp.
func (f *Finder) variesAlike(v *Verdict, c diff.Change) bool {
	was, _ := c.Old.(string)
	is, _ := c.New.(string)
	if was == "" || is == "" {
		return v.isLaterTime(c)
	}
	if !f.timesMoveOn(v, was, is) {
		return false
	}
	differing, sameShape := differingTokens(was, is)
	varied, samples, shapeless := map[int]int{}, 0, 0
	for _, x := range v.Flips[max(len(v.Flips)-sampledFlips, 0):] {
		for _, flip := range f.CompareInput(x.Event, v.Path).Changes {
			old, _ := flip.Old.(string)
			next, _ := flip.New.(string)
			positions, alike := differingTokens(old, next)
			samples++
			if !alike && len(old) == len(next) {
				shapeless++
			}
			for _, at := range positions {
				varied[at]++
			}
		}
	}
	if most(shapeless, samples) { // random text, such as base64
		return len(was) == len(is) && !strings.ContainsAny(is, " \n")
	}
	return sameShape && !slices.ContainsFunc(differing, func(at int) bool { return !most(varied[at], samples) })
}

// clockSlack allows for clocks that disagree, and for times that are rounded to a day or a week.
const clockSlack = 7 * 24 * time.Hour

// timesMoveOn reports whether each time that differs is later, by no more than has passed since the last flip.
func (f *Finder) timesMoveOn(v *Verdict, was, is string) bool {
	passed := max(time.Since(time.Unix(f.Versions[v.Flips.Last().Ordinal].Start, 0)), 0)
	positions, _ := differingTokens(was, is)
	before, after := token().FindAllString(was, -1), token().FindAllString(is, -1)
	return !slices.ContainsFunc(positions, func(at int) bool {
		from, wasTime := timeOf(before[at])
		to, isTime := timeOf(after[at])
		return wasTime && (!isTime || to.Before(from) || to.Sub(from) > passed+clockSlack)
	})
}

func timeOf(token string) (time.Time, bool) {
	t, err := time.Parse(time.DateTime, strings.Replace(token, "T", " ", 1))
	return t, err == nil
}

// isLaterTime reports whether a number is a later time in the place of one. Any other number, such as a
// count of replicas, means something however often it has changed.
func (v *Verdict) isLaterTime(c diff.Change) bool {
	was, _ := c.Old.(float64)
	is, _ := c.New.(float64)
	return v.Flips.Clocks() > 0 && was < is && is < 2*was
}

// differingTokens returns the positions at which two texts differ. They have the same shape if only
// words of about one length do.
func differingTokens(a, b string) (positions []int, sameShape bool) {
	was, is := token().FindAllString(a, -1), token().FindAllString(b, -1)
	if len(was) != len(is) {
		return nil, false
	}
	for i := range was {
		if was[i] == is[i] {
			continue
		}
		shorter, longer := min(len(was[i]), len(is[i])), max(len(was[i]), len(is[i]))
		if 2*shorter < longer || hasDigit(was[i]) != hasDigit(is[i]) && shorter != longer {
			return nil, false
		}
		positions = append(positions, i)
	}
	return positions, true
}

func hasDigit(text string) bool { return strings.ContainsAny(text, "0123456789") }
