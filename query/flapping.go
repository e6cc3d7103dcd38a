package query

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/words"
)

// FlapCause is why an input keeps changing.
type FlapCause string

// The causes of flapping.
const (
	Reorder          FlapCause = "reorder"
	JSONFormat       FlapCause = "json-format"
	DefaultInjection FlapCause = "default-injection"
	Volatile         FlapCause = "volatile"
	Oscillation      FlapCause = "oscillation"
	Unseen           FlapCause = "unseen"
)

// Effect is what Pulumi did to a resource because of a flap.
type Effect string

// The effects, worst first.
const (
	Replaces Effect = "replace"
	Updates  Effect = "update"
	// UnknownEffect is for a hidden flap, where the run's refresh alone may have written the resource.
	UnknownEffect Effect = "unknown"
	Harmless      Effect = "none"
)

// Flap is an input that keeps changing with nobody meaning it to.
type Flap struct {
	URN URN `json:"urn"`
	// Path is empty if the cause is unseen.
	Path   string    `json:"path"`
	Cause  FlapCause `json:"cause"`
	Effect Effect    `json:"effect"`
	Flips  int       `json:"flips"`
	First  string    `json:"first"`
	Last   string    `json:"last"`
	// Pattern draws the latest flips: a letter for each value, and a dot for a run without a change.
	Pattern string `json:"pattern"`
	// Hidden is set where the flips happen inside each run, so that no checkpoint shows them.
	Hidden bool `json:"hidden"`
	// Reason is the cause in a few words.
	Reason string `json:"reason"`
	Finding

	identity *index.Identity
	flips    []flip
	// origin is the flap that EchoOf names.
	origin *Flap
}

// Flapping lists the inputs that flap, worst first.
func (h *History) Flapping(f Filter) ([]*Flap, error) {
	s, err := h.scope(f)
	if err != nil {
		return nil, err
	}
	return h.flapping(s), nil
}

func (h *History) flapping(s *scope) []*Flap {
	flaps := []*Flap{}
	for _, id := range h.identities(s) {
		all := h.flapsOf(id)
		for _, f := range all {
			if slices.ContainsFunc(f.flips, func(f flip) bool { return s.covers(f.Ordinal) }) && !slices.ContainsFunc(all, f.isPartOf) {
				flaps = append(flaps, h.explainFlap(f))
			}
		}
	}
	effects := []Effect{Replaces, Updates, UnknownEffect, Harmless}
	slices.SortStableFunc(flaps, func(a, b *Flap) int {
		return cmp.Or(worseFirst(&a.Finding, &b.Finding), slices.Index(effects, a.Effect)-slices.Index(effects, b.Effect),
			min(len(a.EchoOf), 1)-min(len(b.EchoOf), 1), b.Flips-a.Flips)
	})
	return flaps
}

// flapsOf returns the verdicts on one resource's inputs, without their wording.
func (h *History) flapsOf(id *index.Identity) []*Flap {
	if flaps, known := h.flaps[id.Number]; known || id.Events <= minFlips {
		return flaps
	}
	h.flaps[id.Number] = nil // dependencies are judged on the way, and over time they can form a cycle
	events := h.timeline(id)
	byPath := map[string][]flip{}
	for i := range events {
		if h.versions[events[i].Ordinal].AfterGap { // who changed it, and how often, is not known
			continue
		}
		for j := range events[i].Changes {
			if c := &events[i].Changes[j]; c.Side == diff.Inputs && !c.Unknown && !c.Generated {
				byPath[c.Path] = append(byPath[c.Path], flip{&events[i], c})
			}
		}
	}
	var flaps []*Flap
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		if cause, flips := h.judge(byPath[path]); cause != "" && h.isProgramsInput(path, cause, flips) {
			if f := h.newFlap(id, path, cause, flips); h.ownsOrEchoes(f) {
				flaps = append(flaps, f)
			}
		}
	}
	h.flaps[id.Number] = append(flaps, h.hiddenFlaps(id, flaps)...)
	return h.flaps[id.Number]
}

func (h *History) newFlap(id *index.Identity, path string, cause FlapCause, flips []flip) *Flap {
	f := &Flap{
		URN: id.URN(), Path: path, Cause: cause, Effect: Harmless, Flips: len(flips), Hidden: flips[0].Change == nil,
		First: h.label(flips[0].Ordinal), Last: h.label(flips[len(flips)-1].Ordinal), identity: id, flips: flips,
	}
	// Once is not enough: an update for another reason writes every input.
	byUpdate := lists.Where(flips, func(x flip) bool { return !h.isRefresh(x.Ordinal) })
	acted := lists.Where(byUpdate, func(x flip) bool {
		return h.actedOn(x.Event, path) || cause == Volatile && wrote(x.Event)
	})
	switch {
	case f.Hidden:
		f.Effect = h.hiddenEffect(flips[len(flips)-1].Ordinal, cause)
	case 2*len(acted) <= len(byUpdate):
	case 2*lists.Count(acted, func(x flip) bool { return x.Replaced }) > len(acted):
		f.Effect = Replaces
	default:
		f.Effect = Updates
	}
	severity := map[Effect]Severity{Replaces: Critical, Updates: Warning, UnknownEffect: Warning, Harmless: Info}[f.Effect]
	f.Finding = newFinding("flap", id.Gone == index.Never && !h.hasStopped(flips), severity, mark(id), path)
	return f
}

// ownsOrEchoes looks at what a changed value was computed from. If it followed a dependency that
// flaps, it is that flap's echo. If it followed one that does not, it was meant, and is no flap.
func (h *History) ownsOrEchoes(f *Flap) bool {
	if f.Cause != Volatile && f.Cause != Oscillation {
		return true
	}
	// The latest flips decide, so that a long history costs no more than a short one.
	sample := lists.Where(f.flips, func(x flip) bool { return !h.isRefresh(x.Ordinal) })
	sample = sample[max(len(sample)-8, 0):]
	echoes, meant := 0, 0
	for _, x := range sample {
		source := h.sourceOfFlip(x)
		if source == nil {
			continue
		}
		flaps := h.flapsOf(source)
		if at := slices.IndexFunc(flaps, func(other *Flap) bool { return other.flippedAt(x.Ordinal) }); at >= 0 {
			echoes++
			f.origin = cmp.Or(flaps[at].origin, flaps[at])
		} else if !x.Clock {
			meant++
		}
	}
	if 2*echoes <= len(sample) {
		f.origin = nil
		return 2*meant <= len(sample)
	}
	f.EchoOf = f.origin.ID
	return true
}

func (h *History) sourceOfFlip(x flip) *index.Identity {
	before, after, changes := h.inputChanges(x.Event, x.Path)
	for _, c := range changes {
		if source := h.feeder(before, after, c, x.Event); source != nil {
			return h.reader.Identity(source.Identity)
		}
	}
	return nil
}

func (f *Flap) flippedAt(ordinal int) bool {
	return slices.ContainsFunc(f.flips, func(x flip) bool { return x.Ordinal == ordinal })
}

// patternLength is how many runs a pattern shows.
const patternLength = 16

func (h *History) pattern(f *Flap) string {
	last := f.flips[len(f.flips)-1].Ordinal
	var marks []*flip // newest first; nil is a run without a change
	for range min(h.latest()-last, 2) {
		marks = append(marks, nil)
	}
	for i := len(f.flips) - 1; i >= 0 && len(marks) < patternLength; i-- {
		for range min(last-f.flips[i].Ordinal-1, 2) {
			marks = append(marks, nil)
		}
		marks, last = append(marks, &f.flips[i]), f.flips[i].Ordinal
	}
	marks = lists.Head(marks, patternLength)
	letters := map[uint64]rune{}
	letter := func(value uint64) rune {
		if letters[value] == 0 {
			letters[value] = rune('A' + len(letters))
		}
		return letters[value]
	}
	var pattern strings.Builder
	if oldest := marks[len(marks)-1]; oldest == &f.flips[0] && !f.Hidden && len(marks) < patternLength {
		pattern.WriteRune(letter(oldest.Old))
	}
	for _, x := range slices.Backward(marks) {
		switch {
		case x == nil:
			pattern.WriteRune('·')
		case f.Hidden:
			pattern.WriteRune('~')
		default:
			pattern.WriteRune(letter(x.New))
		}
	}
	return pattern.String()
}

// explainFlap returns a copy of a verdict with its evidence and remedy.
func (h *History) explainFlap(verdict *Flap) *Flap {
	f := *verdict
	f.Pattern, f.Reason = h.pattern(&f), h.reasonFor(&f)
	if f.Hidden {
		h.explainHiddenFlap(&f)
		return &f
	}
	f.Summary = fmt.Sprintf("%s of %s has changed %d times: %s", f.Path, f.URN.Short(), f.Flips, f.Reason)
	byRefresh := lists.Count(f.flips, func(x flip) bool { return h.isRefresh(x.Ordinal) })
	if byRefresh > 0 {
		f.cite("flips", fmt.Sprintf("%d by a refresh and %d by an update, from %s to %s", byRefresh, f.Flips-byRefresh, f.First, f.Last))
	} else {
		f.cite("flips", fmt.Sprintf("%d, each by an update, from %s to %s", f.Flips, f.First, f.Last))
	}
	last := f.flips[len(f.flips)-1]
	parts := lists.Where(h.flapsOf(f.identity), func(other *Flap) bool { return other.isPartOf(verdict) })
	// Members that change as they move would read as gained and lost.
	if before, after, changes := h.inputChanges(last.Event, f.Path); len(changes) > 0 && len(parts) == 0 {
		c := h.change(before, after, changes[0])
		f.cite("last", fmt.Sprintf("%s in %s (%s)", Contrast(c.Old, c.New, evidenceWidth), f.Last, h.versions[last.Ordinal].Kind))
	}
	f.cite("within it", words.List(lists.Map(parts, func(part *Flap) string { return part.Path + " (" + h.reasonFor(part) + ")" }), 3))
	if reruns := lists.Count(f.flips, h.onRerun); reruns > 0 && byRefresh == 0 {
		f.cite("same code", fmt.Sprintf("%s came with the same clean commit and config as the update before", words.Count(reruns, "change")))
	}
	if clocks := lists.Count(f.flips, func(x flip) bool { return x.Clock }); clocks > 0 {
		f.cite("clock", fmt.Sprintf("%d of the values %s a time from within the run", clocks, words.Choose(clocks, "holds", "hold")))
	}
	if key := h.decidedBy(f.flips); key != "" && f.Cause == Oscillation {
		f.cite("follows", "the value goes with "+environmentKeys[key])
	}
	f.cite("effect", map[Effect]string{
		Replaces: "the resource is replaced when it changes",
		Updates:  "the resource is updated when it changes",
		Harmless: "harmless: the provider does not usually act on it",
	}[f.Effect])
	h.adviseOnFlap(&f, byRefresh > 0)
	return &f
}

func (h *History) reasonFor(f *Flap) string {
	if f.EchoOf != "" {
		return "follows another flap"
	}
	if last := f.flips[len(f.flips)-1]; f.Cause == Oscillation && !f.Hidden && last.Cosmetic != 0 {
		return "same value, other " + strings.Join(last.Cosmetic.Names(), " and ")
	}
	return map[FlapCause]string{
		Reorder:          "same items, other order",
		JSONFormat:       "same JSON, other format",
		DefaultInjection: "default added by refresh",
		Volatile:         "new value on every update",
		Oscillation:      "returns to earlier values",
		Unseen:           "rewritten on every run",
	}[f.Cause]
}

func (h *History) adviseOnFlap(f *Flap, byRefresh bool) {
	remedy := map[FlapCause]string{
		Reorder:          "Give the list in one fixed order, the one that the cloud returns",
		JSONFormat:       "Write the JSON as the cloud returns it",
		DefaultInjection: "Each refresh adds the value and each update takes it out: set it in the program, as the refresh reads it",
		Volatile:         "Derive the value from something that holds still, such as a content hash or the commit",
		Oscillation:      "Make every machine and branch that deploys this stack compute the same value",
	}[f.Cause]
	switch {
	case f.EchoOf != "":
		remedy = "Mend the flap of " + words.Join(" of ", f.origin.Path, f.origin.URN.Short()) + ", which this follows"
	case f.Cause == Oscillation && f.flips[0].Change != nil && f.flips[0].Cosmetic != 0:
		remedy = "Spell the value as the cloud returns it"
	case f.Cause == Oscillation && byRefresh && !f.Hidden && len(returning(f.flips)) == f.Flips-1:
		remedy = "Each refresh reads the same other value. If that is the cloud's form of yours, write it so; if something else sets it, decide which of the two owns it"
	case f.Cause == Oscillation && byRefresh:
		remedy = "Something outside Pulumi also sets this value: decide which of the two owns it"
	case f.Cause == Reorder && !byRefresh && !f.Hidden:
		remedy = "Sort the list in the program"
	}
	f.advise(remedy+".", h.blameCommand(f.identity, f.Path, "--all"))
	if f.EchoOf == "" {
		f.advise(fmt.Sprintf("Or set ignoreChanges: [%q], which also hides real drift and your own edits there.", f.Path), "")
	}
}
