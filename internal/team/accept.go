package team

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/words"
)

// StepPrefix starts the id of a step. All other ids are those of findings.
const StepPrefix = "step-"

// AddBaseline accepts the findings with some ids, which are from another file.
func (f *File) AddBaseline(path string, ids []string) {
	f.baseline = make(map[string]*Entry, len(ids))
	for _, id := range ids {
		f.baseline[id] = &Entry{ID: id, Reason: "it is in the baseline", Source: path}
	}
}

// Accepting returns the first entry that has not expired and matches all the parts of a finding or
// step, or nil. It is safe for concurrent use.
func (f *File) Accepting(now time.Time, parts ...Subject) *Entry {
	var first *Entry
	for i := range f.Accept {
		e := &f.Accept[i]
		if !e.Expired(now) && !slices.ContainsFunc(parts, func(s Subject) bool { return !e.Matches(s) }) {
			f.matched.Store(e, true)
			first = cmp.Or(first, e)
		}
	}
	return cmp.Or(first, f.baseline[parts[0].ID], f.baseline[parts[0].EchoOf])
}

// Survey is what one command has looked at.
type Survey struct {
	// Steps is set if it judged steps, and not findings.
	Steps bool
	// Stacks are the stacks, and Whole those of which it saw every step or finding.
	Stacks, Whole []string
}

// Lapsed returns a sentence for each entry that has expired, or that [File.Accepting] should have
// been asked about and was not.
func (f *File) Lapsed(now time.Time, s Survey) []string {
	var sentences []string
	for i := range f.Accept {
		e := &f.Accept[i]
		if isOfOtherKind := e.ID != "" && strings.HasPrefix(e.ID, StepPrefix) != s.Steps; isOfOtherKind || !slices.ContainsFunc(s.Stacks, e.IsFor) {
			continue
		}
		name := fmt.Sprintf("%s: the entry for %s", e.Source, words.Join(" ", e.ID, e.Type, e.Resource, e.Path))
		_, matched := f.matched.Load(e)
		switch seen := lists.Where(s.Whole, e.IsFor); {
		case e.Expired(now):
			sentences = append(sentences, name+" expired after "+e.Until.Format(time.DateOnly)+", and accepts nothing. Remove it, or give it a later date.")
		case matched || len(seen) == 0:
		case e.ID == "": // a pattern is a standing rule, for changes that may be yet to come
		case e.Stack == "":
			sentences = append(sentences, name+" matches nothing in "+words.List(seen, 3)+". Remove it or, if it is for another stack, name that.")
		default:
			sentences = append(sentences, name+" no longer matches anything in "+words.List(seen, 3)+", and can be removed.")
		}
	}
	return sentences
}
