package history

import (
	"regexp"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
)

// commitForm is what git takes for a commit, and the star with which hist marks local edits.
var commitForm = regexp.MustCompile(`^[0-9a-fA-F]{4,64}\*?$`)

// abbreviated is the length at which hist prints a commit.
const abbreviated = 7

// meansCommit reports whether a text is taken for a commit. One that is all digits is a version if
// the stack has that number, unless it is as long as a printed commit.
func (h *History) meansCommit(text string) bool {
	if !commitForm.MatchString(text) {
		return false
	}
	if !IsVersion(text) {
		return true
	}
	label, isNumber := parseLabel(text)
	mayBeCommit := isNumber && (len(text) >= abbreviated || h.Labelled(label) < 0)
	return mayBeCommit && len(h.runsOf(text)) > 0
}

func (h *History) commitOf(ordinal int) string {
	return strings.ToLower(h.Reader.Update(ordinal).Environment["git.head"])
}

func (h *History) runsOf(commit string) (ordinals []int) {
	start := strings.ToLower(strings.TrimSuffix(commit, "*"))
	for ordinal := range h.Reader.Versions() {
		if strings.HasPrefix(h.commitOf(ordinal), start) {
			ordinals = append(ordinals, ordinal)
		}
	}
	return ordinals
}

// deploymentsOf returns the versions that ran a commit, oldest first. A refresh only had it checked out,
// so it counts only if nothing else ran it.
func (h *History) deploymentsOf(text string) ([]int, error) {
	runs := h.runsOf(text)
	switch commits := lists.Distinct(lists.Map(runs, h.commitOf)); {
	case len(commits) == 0:
		return nil, errs.Errorf("%w", &NoMatchError{h.Stack().String() + " has no update of a commit " + text}).
			Hint("%s lists the commits that were deployed", h.Commands.Hist("log"))
	case len(commits) > 1:
		return nil, errs.Errorf("%s is the start of %d commits", text, len(commits)).Hint("give more of one: %s", words.List(commits, 3))
	}
	return lists.Prefer(runs, func(ordinal int) bool { return h.Versions[ordinal].Kind != state.KindRefresh }), nil
}

// Span returns the first and last version that text stands for. They differ only for a commit that was
// deployed several times in a row. If it came back after other commits, the newest such run is meant.
func (h *History) Span(text string) (first, last int, err error) {
	if last, err = h.Version(text); err != nil || !h.meansCommit(text) {
		return last, last, err
	}
	deployments, err := h.deploymentsOf(text)
	first = last
	for at := last - 1; at >= 0; at-- {
		if slices.Contains(deployments, at) {
			first = at
		} else if h.Versions[at].Kind != state.KindRefresh && h.commitOf(at) != "" {
			break
		}
	}
	return first, last, err
}

// Deployments returns the versions that ran the commit which text names, or nil if it names none.
func (h *History) Deployments(text string) ([]int, error) {
	if !h.meansCommit(text) {
		return nil, nil
	}
	return h.deploymentsOf(text)
}
