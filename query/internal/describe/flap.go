package describe

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/flap"
	"github.com/stackhist/hist/query/internal/safe"
	"github.com/stackhist/hist/query/internal/timeline"
)

var flapReasons = map[flap.Cause]string{
	flap.Reorder:          "same items, other order",
	flap.JSONFormat:       "same JSON, other format",
	flap.DefaultInjection: "default added by refresh",
	flap.Volatile:         "new value on every update",
	flap.Oscillation:      "returns to earlier values",
	flap.Unseen:           "rewritten on every run",
	flap.ProviderDiff:     "the provider always sees a change",
	flap.Unapplied:        "in every preview, never applied",
}

var flapEffects = map[flap.Effect]string{
	flap.Replaces:      "the resource is replaced when it changes",
	flap.Updates:       "the resource is updated when it changes",
	flap.UnknownEffect: "cannot tell: something else may be what wrote the resource in those runs",
	flap.Harmless:      "harmless: by itself it does not usually cause an update",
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
	if v.Lasting != nil && v.Lasting.Real() {
		if v.Cause == flap.DefaultInjection {
			return "the cloud adds a value"
		}
		return "the cloud keeps another value"
	}
	if v.Lasting != nil && v.Cause == flap.Oscillation {
		return "same value, other " + strings.Join(v.Lasting.Cosmetic.Names(), " and ")
	}
	if last := v.Flips.Last(); v.Cause == flap.JSONFormat && !v.Hidden() && last.Cosmetic&diff.YAMLFormat != 0 {
		return "same YAML, other format"
	}
	if last := v.Flips.Last(); v.Cause == flap.Oscillation && !v.Hidden() && last.Cosmetic != 0 {
		return "same value, other " + strings.Join(last.Cosmetic.Names(), " and ")
	}
	if v.Cause == flap.Oscillation && v.Flips.AreRestatements() {
		return "the cloud has its own form of it"
	}
	return flapReasons[v.Cause]
}

func (w *Writer) flap(v *flap.Verdict) Text {
	if v.Named != nil {
		return w.namedFlap(v)
	}
	if v.Hidden() {
		return w.hiddenFlap(v)
	}
	flips, last := v.Flips, v.Flips.Last()
	t := Text{Summary: fmt.Sprintf("%s of %s has changed %d times: %s", v.Path, v.Identity.URN().Short(), len(flips), FlapReason(v))}
	if v.Unreadable() {
		t.Summary = fmt.Sprintf("%s was replaced %d times with nothing readable changed: its secret %s is probably new on every update",
			v.Identity.URN().Short(), len(flips), v.Path)
	}
	t.cite("at", w.Mask.Text(v.Inner))
	byRefresh := len(flips.ByRefresh())
	if byRefresh > 0 {
		t.cite("flips", fmt.Sprintf("%d by a refresh and %d by an update, %s", byRefresh, len(flips)-byRefresh, w.span(flips)))
	} else {
		t.cite("flips", fmt.Sprintf("%d, each by an update, %s", len(flips), w.span(flips)))
	}
	// Members that change as they move would read as gained and lost.
	if compared := w.CompareInput(last.Event, v.Path); len(compared.Changes) > 0 && len(v.Parts) == 0 && !v.Unreadable() {
		t.cite("last", fmt.Sprintf("%s in %s (%s)", w.flipped(compared.With(compared.Changes[0]), v.Inner), w.Label(last.Ordinal), w.Versions[last.Ordinal].Kind))
	}
	if rival, found := w.rivalOf(v); found {
		t.cite("written by", Manager(rival))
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
	t.cite("began", w.onset(v))
	if v.Unreadable() {
		t.cite(Guess, "the values cannot be compared without the key")
	}
	w.adviseOnFlap(&t, v)
	return t
}

// flipped shows the two values of a flip, at a place within them if one is named.
func (w *Writer) flipped(c timeline.Change, inner string) string {
	whole := w.Mask.Change(c)
	if inner != "" && !safe.HoldsCredential(c.After, c.Side, c.Path) {
		atInner := func(part diff.Change) bool { return part.Path.String() == inner }
		if inside := w.Mask.Inside(c.Old, c.New, atInner); len(inside) > 0 {
			whole.Old, whole.New = inside[0].Old, inside[0].New
		}
	}
	return Contrast(whole.Old, whole.New, evidenceWidth)
}

func (w *Writer) span(flips flap.Flips) string {
	return "from " + w.Label(flips[0].Ordinal) + " to " + w.Label(flips.Last().Ordinal)
}

func (w *Writer) hiddenFlap(v *flap.Verdict) Text {
	last := v.Flips.Last()
	t := Text{Summary: fmt.Sprintf("%s was written in %d runs, and ended each as it began", v.Identity.URN().Short(), len(v.Flips))}
	t.cite("sign", fmt.Sprintf("its modification time moved in %d updates %s, and none of its inputs changed", len(v.Flips), w.span(v.Flips)))
	if w.Versions[last.Ordinal].Refreshing {
		t.cite("hidden", "these runs had --refresh, so a value can flip and flip back between two checkpoints")
	}
	if v.Cause == flap.Unseen {
		if w.isSST() {
			t.advise("A preview may show which property the provider takes for changed.", w.pulumi("preview"))
		} else {
			t.advise("A preview may show which property the provider takes for changed. Record it, and hist names it too.",
				w.record("preview", "--refresh", "--diff"))
		}
		if last.HasUnreadableInput() {
			t.advise("One of its secret inputs may be what changes; with the key, hist can tell.", w.hist("ingest", "--decrypt"))
		}
		return t
	}
	t.Summary += ": probably " + v.Path + ", " + FlapReason(v)
	t.cite("at", w.Mask.Text(v.Inner))
	t.cite("input, output", w.flipped(*v.Lasting, v.Inner))
	t.cite("effect", flapEffects[v.Effect])
	t.cite("began", w.onset(v))
	w.adviseOnFlap(&t, v)
	if v.Open && v.Effect != flap.Harmless && !w.isSST() {
		t.advise("To be sure of the path, record a preview.", w.record("preview", "--refresh", "--diff"))
	}
	return t
}

func (w *Writer) onset(v *flap.Verdict) string {
	upgrade := flap.BeganWith(w.History, v)
	if upgrade == nil {
		return ""
	}
	return fmt.Sprintf("at its first chance after the provider went from %s to %s in %s", upgrade.From, upgrade.To, w.Label(upgrade.Ordinal))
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
		slots = append(slots, make([]*flap.Flip, min(max(next-v.Flips[i].Ordinal-1, 0), longestRest))...)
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
	if len(slots) < patternLength && !v.Hidden() && !v.Unreadable() {
		pattern.WriteRune(letter(v.Flips[0].Old))
	}
	for _, x := range slices.Backward(slots) {
		switch {
		case x == nil:
			pattern.WriteRune('·')
		case v.Hidden() || v.Unreadable():
			pattern.WriteRune('~')
		default:
			pattern.WriteRune(letter(x.New))
		}
	}
	return pattern.String()
}
