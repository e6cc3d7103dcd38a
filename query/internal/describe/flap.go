package describe

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/flap"
)

var flapReasons = map[flap.Cause]string{
	flap.Reorder:          "same items, other order",
	flap.JSONFormat:       "same JSON, other format",
	flap.DefaultInjection: "default added by refresh",
	flap.Volatile:         "new value on every update",
	flap.Oscillation:      "returns to earlier values",
	flap.Unseen:           "rewritten on every run",
}

var flapEffects = map[flap.Effect]string{
	flap.Replaces: "the resource is replaced when it changes",
	flap.Updates:  "the resource is updated when it changes",
	flap.Harmless: "harmless: the provider does not usually act on it",
}

var circumstances = map[flap.Circumstance]string{
	flap.Branch:          "the branch that was deployed",
	flap.InCI:            "whether it ran in CI",
	flap.OperatingSystem: "the operating system that it ran on",
}

// FlapReason is a flap's cause in a few words.
func FlapReason(v *flap.Verdict) string {
	if v.Origin != nil {
		return "follows another flap"
	}
	if last := v.Flips.Last(); v.Cause == flap.Oscillation && !v.Hidden() && last.Cosmetic != 0 {
		return "same value, other " + strings.Join(last.Cosmetic.Names(), " and ")
	}
	return flapReasons[v.Cause]
}

func (w *Writer) flap(v *flap.Verdict) Text {
	if v.Hidden() {
		return w.hiddenFlap(v)
	}
	flips, last := v.Flips, v.Flips.Last()
	t := Text{Summary: fmt.Sprintf("%s of %s has changed %d times: %s", v.Path, v.Identity.URN().Short(), len(flips), FlapReason(v))}
	byRefresh := len(flips.ByRefresh())
	if byRefresh > 0 {
		t.cite("flips", fmt.Sprintf("%d by a refresh and %d by an update, %s", byRefresh, len(flips)-byRefresh, w.span(flips)))
	} else {
		t.cite("flips", fmt.Sprintf("%d, each by an update, %s", len(flips), w.span(flips)))
	}
	// Members that change as they move would read as gained and lost.
	if compared := w.CompareInput(last.Event, v.Path); len(compared.Changes) > 0 && len(v.Parts) == 0 {
		c := w.Mask.Change(compared.With(compared.Changes[0]))
		t.cite("last", fmt.Sprintf("%s in %s (%s)", Contrast(c.Old, c.New, evidenceWidth), w.Label(last.Ordinal), w.Versions[last.Ordinal].Kind))
	}
	t.cite("within it", words.List(lists.Map(v.Parts, func(part *flap.Verdict) string { return part.Path + " (" + FlapReason(part) + ")" }), 3))
	if reruns := flips.Reruns(w.History); reruns > 0 && byRefresh == 0 {
		t.cite("same code", words.Count(reruns, "change")+" came with the same clean commit and config as the update before")
	}
	if clocks := flips.Clocks(); clocks > 0 {
		t.cite("clock", fmt.Sprintf("%d of the values %s a time from within the run", clocks, words.Choose(clocks, "holds", "hold")))
	}
	if v.Cause == flap.Oscillation {
		t.cite("follows", words.After("the value goes with ", circumstances[flap.DecidedBy(w.History, flips)]))
	}
	t.cite("effect", flapEffects[v.Effect])
	w.adviseOnFlap(&t, v)
	return t
}

func (w *Writer) span(flips flap.Flips) string {
	return "from " + w.Label(flips[0].Ordinal) + " to " + w.Label(flips.Last().Ordinal)
}

func (w *Writer) hiddenFlap(v *flap.Verdict) Text {
	last := v.Flips.Last()
	t := Text{Summary: fmt.Sprintf("%s was written in %d runs, and ended each as it began", v.Identity.URN().Short(), len(v.Flips))}
	t.cite("sign", fmt.Sprintf("its modification time moved in %d updates %s, and nothing else did", len(v.Flips), w.span(v.Flips)))
	if w.Versions[last.Ordinal].Refreshing {
		t.cite("hidden", "these runs had --refresh, so a value can flip and flip back between two checkpoints")
	}
	if v.Cause == flap.Unseen {
		t.advise("A refresh by itself shows which property comes back changed.", w.pulumi("refresh", "--preview-only", "--diff"))
		if last.HasUnreadableInput() {
			t.advise("One of its secret inputs may be what changes; with the key, hist can tell.", w.hist("ingest", "--decrypt"))
		}
		return t
	}
	r, path := w.Record(last.After), state.PathOf(v.Path)
	t.Summary += ": probably " + v.Path + ", " + FlapReason(v)
	t.cite("input, output", Contrast(w.Mask.Property(r, diff.Inputs, path), w.Mask.Property(r, diff.Outputs, path), evidenceWidth))
	w.adviseOnFlap(&t, v)
	return t
}

func (w *Writer) adviseOnFlap(t *Text, v *flap.Verdict) {
	t.advise(flapRemedy(v)+".", w.blame(v.Identity, v.Path, "--all"))
	if v.Origin == nil {
		t.advise(fmt.Sprintf("Or set ignoreChanges: [%q], which also hides real drift and your own edits there.", v.Path), "")
	}
}

func flapRemedy(v *flap.Verdict) string {
	byRefresh := v.Hidden() || len(v.Flips.ByRefresh()) > 0
	switch {
	case v.Origin != nil:
		return "Mend the flap of " + words.Join(" of ", v.Origin.Path, v.Origin.Identity.URN().Short()) + ", which this follows"
	case v.Cause == flap.Reorder && byRefresh:
		return "Give the list in one fixed order, the one that the cloud returns"
	case v.Cause == flap.Reorder:
		return "Sort the list in the program"
	case v.Cause == flap.JSONFormat:
		return "Write the JSON as the cloud returns it"
	case v.Cause == flap.DefaultInjection:
		return "Each refresh adds the value and each update takes it out: set it in the program, as the refresh reads it"
	case v.Cause == flap.Volatile:
		return "Derive the value from something that holds still, such as a content hash or the commit"
	case !v.Hidden() && v.Flips[0].Cosmetic != 0:
		return "Spell the value as the cloud returns it"
	case !v.Hidden() && byRefresh && v.Flips.Returns() == len(v.Flips)-1:
		return "Each refresh reads the same other value. If that is the cloud's form of yours, write it so; " +
			"if something else sets it, decide which of the two owns it"
	case byRefresh:
		return "Something outside Pulumi also sets this value: decide which of the two owns it"
	}
	return "Make every machine and branch that deploys this stack compute the same value"
}

const (
	// patternLength is how many runs a pattern shows, and longestRest how many dots in a row.
	patternLength = 16
	longestRest   = 2
)

// Pattern draws the latest flips: a letter for each value, and a dot for a run without a change.
func (w *Writer) Pattern(v *flap.Verdict) string {
	var slots []*flap.Flip // newest first; nil is a run without a change
	next := len(w.Versions)
	for i := len(v.Flips) - 1; i >= 0 && len(slots) < patternLength; i-- {
		slots = append(slots, make([]*flap.Flip, min(next-v.Flips[i].Ordinal-1, longestRest))...)
		slots, next = append(slots, &v.Flips[i]), v.Flips[i].Ordinal
	}
	slots = lists.Head(slots, patternLength)
	letters := map[uint64]rune{}
	letter := func(value uint64) rune {
		if letters[value] == 0 {
			letters[value] = rune('A' + len(letters))
		}
		return letters[value]
	}
	var pattern strings.Builder
	if len(slots) < patternLength && !v.Hidden() {
		pattern.WriteRune(letter(v.Flips[0].Old))
	}
	for _, x := range slices.Backward(slots) {
		switch {
		case x == nil:
			pattern.WriteRune('·')
		case v.Hidden():
			pattern.WriteRune('~')
		default:
			pattern.WriteRune(letter(x.New))
		}
	}
	return pattern.String()
}
