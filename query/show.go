package query

import (
	"regexp"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/history"
)

// Shown is the thing that a text names. Just one of Versions, Resource and Finding is set.
type Shown struct {
	// Versions has one version, or those that deployed a commit, oldest first.
	Versions []ShownVersion `json:"versions,omitempty"`
	Resource *ShownResource `json:"resource,omitempty"`
	// Finding is as in a Diagnosis, under the key Kind.
	Finding AnyFinding `json:"finding,omitempty"`
	Kind    string     `json:"kind,omitempty"`
	// Findings are those that began in the versions, or are about the resource.
	Findings []Entry `json:"findings"`
	// Diagnosis is what they are taken from.
	Diagnosis *Diagnosis `json:"-"`
}

// ShownVersion is a run and what it changed. Diff is nil if the index lacks its state.
type ShownVersion struct {
	LogEntry
	Diff *Diff `json:"diff"`
}

// ShownResource is a resource as it is now, and its life, newest first.
type ShownResource struct {
	*Blame
	Versions []LogEntry `json:"versions"`
}

// UnknownError says that a text names nothing in a stack. Another stack may have it.
type UnknownError = history.UnknownError

// findingID matches the start of an id, or of the digits in one.
var findingID = regexp.MustCompile(`^([a-z]+-[0-9a-f]{0,10}|[0-9a-f]{4,10})$`)

// Show finds what a text names. In this order, that is a version, a resource with exactly that name, a
// commit or a finding whose id starts so, or a resource of whose name it is a part.
func (h *History) Show(text string, all bool) (*Shown, error) {
	deployments, noCommit := h.history.Deployments(text)
	isNamed := len(h.history.Named(text))+len(h.history.WithID(text)) > 0
	ordinal, noVersion := h.history.Version(text)
	switch {
	case IsVersion(text) && len(deployments) == 0 && noVersion == nil:
		return h.showVersions([]int{ordinal}, all)
	case isNamed:
		return h.showResource(text, all)
	case len(deployments) > 0:
		return h.showVersions(deployments, all)
	}
	if findingID.MatchString(text) {
		if shown, err := h.showFinding(text); shown != nil || err != nil {
			return shown, err
		}
	}
	if IsVersion(text) {
		return nil, noVersion
	}
	shown, err := h.showResource(text, all)
	if !history.IsUnknown(err) {
		return shown, err
	}
	if noCommit != nil && !history.IsNoMatch(noCommit) {
		return nil, noCommit
	}
	hint := "give a version or commit from " + h.history.Commands.Hist("log") + ", or an id from " + h.history.Commands.Hist("doctor", "--offline", "--all")
	return nil, errs.Errorf("%w", &UnknownError{Stack: h.Stack().String(), Noun: "version, commit, resource or finding", Text: text}).
		Hint("%s", words.Join("\n", h.history.NearestResource(text), hint))
}

// Knows reports whether a text names a resource, or is the id of a finding.
func (h *History) Knows(text string) bool {
	if _, err := h.history.Resource(text, h.history.Latest()); !history.IsUnknown(err) {
		return true
	}
	const shortestDigits = 7 // fewer would match by chance in some stack of many
	if _, digits, _ := strings.Cut(text, "-"); len(digits) < shortestDigits || !findingID.MatchString(text) {
		return false
	}
	shown, _ := h.showFinding(text)
	return shown != nil
}

// showFinding returns nil if no id starts so.
func (h *History) showFinding(start string) (*Shown, error) {
	// The first filter is doctor's own. It is much the quicker on a long history.
	for _, f := range []Filter{{Brief: true}, {All: true}} {
		d, err := h.Doctor(f)
		if err != nil {
			return nil, err
		}
		fits := lists.Where(d.Entries(), func(e Entry) bool { return strings.HasPrefix(e.ID, start) || strings.Contains(e.ID, "-"+start) })
		if len(fits) == 1 {
			return &Shown{Finding: fits[0].Result, Kind: fits[0].Kind, Findings: fits, Diagnosis: d}, nil
		}
		if len(fits) > 1 {
			const mostListed = 15
			lines := lists.Map(lists.Head(fits, mostListed), func(e Entry) string { return e.ID + "  " + e.Title })
			return nil, errs.Errorf("%q is the start of %d findings; name one of them:", start, len(fits)).Hint("%s", strings.Join(lines, "\n"))
		}
	}
	return nil, nil
}

func (h *History) showVersions(ordinals []int, all bool) (*Shown, error) {
	labels := lists.Map(ordinals, h.label)
	d, err := h.Doctor(Filter{Since: labels[0], Until: labels[len(labels)-1], All: all})
	if err != nil {
		return nil, err
	}
	shown := &Shown{Diagnosis: d, Findings: listOf(lists.Where(d.Entries(), func(e Entry) bool { return slices.Contains(labels, e.Version) }))}
	for _, label := range labels {
		log, err := h.Log(Filter{Since: label, Until: label, All: all}, 0)
		if err != nil {
			return nil, err
		}
		v := ShownVersion{LogEntry: log.Versions[0]}
		if v.Gap == "" {
			if v.Diff, err = h.Diff("", label, Filter{All: all}); err != nil {
				return nil, err
			}
		}
		shown.Versions = append(shown.Versions, v)
	}
	return shown, nil
}

func (h *History) showResource(text string, all bool) (*Shown, error) {
	f := Filter{Resource: text, All: all}
	blame, err := h.Blame(f, "")
	if err != nil {
		return nil, err
	}
	log, err := h.Log(f, 0)
	if err != nil {
		return nil, err
	}
	d, err := h.Doctor(f)
	if err != nil {
		return nil, err
	}
	return &Shown{Resource: &ShownResource{blame, log.Versions}, Diagnosis: d, Findings: listOf(d.Entries())}, nil
}

// Span returns the labels of the first and last version that text stands for. They differ only for a
// commit that was deployed several times in a row.
func (h *History) Span(text string) (first, last string, err error) {
	from, to, err := h.history.Span(text)
	if err != nil {
		return "", "", err
	}
	return h.label(from), h.label(to), nil
}
