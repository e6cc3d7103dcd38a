package flap

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/describe"
	"github.com/stackhist/hist/query/internal/history"
	"github.com/stackhist/hist/query/internal/safe"
)

var flapReasons = map[Cause]string{
	Reorder:          "same items, other order",
	JSONFormat:       "same JSON, other format",
	DefaultInjection: "default added by refresh",
	Volatile:         "new value on every update",
	Oscillation:      "returns to earlier values",
	Unseen:           "rewritten on every run",
	ProviderDiff:     "the provider always sees a change",
	Unapplied:        "in every preview, never applied",
	Lost:             "gone at every refresh",
}

var flapEffects = map[Effect]string{
	Replaces:      "the resource is replaced when it changes",
	Updates:       "the resource is updated when it changes",
	UnknownEffect: "unknown: something else may have caused the updates in those runs",
	Harmless:      "harmless: by itself it does not usually cause an update",
}

var circumstances = map[Circumstance]string{
	Branch:          "the branch that was deployed",
	InCI:            "whether it ran in CI",
	OperatingSystem: "the operating system that it ran on",
}

// Reason is a flap's cause in a few words.
func (v *Verdict) Reason() string {
	if v.Origin != nil {
		return "follows another flap"
	}
	if v.Lasting != nil && v.Lasting.Real() {
		if v.Cause == DefaultInjection {
			return "the cloud adds a value"
		}
		return "the cloud keeps another value"
	}
	if v.Lasting != nil && v.Cause == Oscillation {
		return "same value, other " + strings.Join(v.Lasting.Cosmetic.Names(), " and ")
	}
	if last := v.Flips.Last(); v.Cause == JSONFormat && !v.Hidden() && last.Cosmetic&diff.YAMLFormat != 0 {
		return "same YAML, other format"
	}
	if last := v.Flips.Last(); v.Cause == Oscillation && !v.Hidden() && last.Cosmetic != 0 {
		return "same value, other " + strings.Join(last.Cosmetic.Names(), " and ")
	}
	if v.Cause == Oscillation && v.Flips.AreRestatements() {
		return "the cloud has its own form of it"
	}
	return flapReasons[v.Cause]
}

func (v *Verdict) Describe(w *describe.Writer) describe.Text {
	t := v.text(w)
	switch name, path := v.Identity.URN().Short(), describe.ShortPath(v.Path); {
	case path == "":
	case v.Unreadable() && v.Open:
		t.Title = fmt.Sprintf("%s keeps being replaced, probably by its secret %s", name, path)
	case !v.Open:
		t.Title = fmt.Sprintf("%s: %s used to flap (%s)", name, path, v.Reason())
	case v.Reason() == flapReasons[Volatile]:
		t.Title = fmt.Sprintf("%s: %s is new on every update", name, path)
	default:
		t.Title = fmt.Sprintf("%s: %s flaps (%s)", name, path, v.Reason())
	}
	return t
}

func (v *Verdict) text(w *describe.Writer) describe.Text {
	if v.Cause == Lost {
		return lostFlap(w, v)
	}
	if v.Named != nil {
		return namedFlap(w, v)
	}
	if v.Hidden() {
		return hiddenFlap(w, v)
	}
	flips, last := v.Flips, v.Flips.Last()
	t := describe.Text{Summary: fmt.Sprintf("%s of %s has changed %d times: %s", v.Path, v.Identity.URN().Short(), len(flips), v.Reason())}
	if v.Unreadable() {
		t.Summary = fmt.Sprintf("%s was replaced %d times with nothing readable changed: its secret %s is probably new on every update",
			v.Identity.URN().Short(), len(flips), v.Path)
	}
	t.Cite("at", w.Mask.Text(v.Inner))
	byRefresh := len(flips.ByRefresh())
	if byRefresh > 0 {
		t.Cite("flips", fmt.Sprintf("%d by a refresh and %d by an update, %s", byRefresh, len(flips)-byRefresh, Span(w, flips)))
	} else {
		t.Cite("flips", fmt.Sprintf("%d, each by an update, %s", len(flips), Span(w, flips)))
	}
	// Members that change as they move would read as gained and lost.
	if compared := w.CompareInput(last.Event, v.Path); len(compared.Changes) > 0 && len(v.Parts) == 0 && !v.Unreadable() {
		t.Cite("last", fmt.Sprintf("%s in %s (%s)", flipped(w, compared.With(compared.Changes[0]), v.Inner), w.VersionName(last.Ordinal), w.Versions[last.Ordinal].Kind))
	}
	if rival, found := rivalOf(w, v); found {
		t.Cite("written by", describe.Manager(rival))
	}
	t.Cite("within it", words.List(lists.Map(v.Parts, func(part *Verdict) string { return part.Path + " (" + part.Reason() + ")" }), 3))
	if reruns := flips.Reruns(w.History); reruns > 0 && byRefresh == 0 {
		t.Cite("same code", words.Count(reruns, "change")+" happened with the same commit and config as the update before")
	}
	if clocks := flips.Clocks(); clocks > 0 {
		t.Cite("clock", fmt.Sprintf("%d of the values %s a time from within the run", clocks, words.Choose(clocks, "holds", "hold")))
	}
	if v.Cause == Oscillation {
		t.Cite("follows", words.After("the value goes with ", circumstances[DecidedBy(w.History, flips)]))
	}
	t.Cite("effect", flapEffects[v.Effect])
	t.Cite("began", onset(w, v))
	if v.Unreadable() {
		t.Cite(describe.Guess, "the values cannot be compared without the key")
	}
	adviseOnFlap(w, &t, v)
	return t
}

// flipped shows the two values of a flip, at a place within them if one is named.
func flipped(w *describe.Writer, c history.Change, inner string) string {
	whole := w.Mask.Change(c)
	if inner != "" && !w.Mask.HoldsCredential(c.After, c.Side, c.Path) {
		atInner := func(part diff.Change) bool { return part.Path.String() == inner }
		if inside := w.Mask.Inside(c.Old, c.New, atInner); len(inside) > 0 {
			whole.Old, whole.New = inside[0].Old, inside[0].New
		}
	}
	return safe.Change{Old: whole.Old, New: whole.New}.Gist(describe.EvidenceWidth)
}

func Span(w *describe.Writer, flips Flips) string {
	return "from v" + w.Label(flips[0].Ordinal) + " to v" + w.Label(flips.Last().Ordinal)
}

func hiddenFlap(w *describe.Writer, v *Verdict) describe.Text {
	last := v.Flips.Last()
	t := describe.Text{Summary: fmt.Sprintf("%s was updated in %d runs, though its inputs did not change", v.Identity.URN().Short(), len(v.Flips))}
	sign := "its modification time changed"
	if v.Effect == Replaces {
		t.Summary, sign = fmt.Sprintf("%s was replaced in %d runs with the same inputs", v.Identity.URN().Short(), len(v.Flips)), "it was replaced"
	}
	t.Cite("sign", fmt.Sprintf("%s in %d updates %s, and none of its inputs changed", sign, len(v.Flips), Span(w, v.Flips)))
	if w.Versions[last.Ordinal].Refreshing {
		t.Cite("hidden", "these runs had --refresh, so a value can flip and flip back between two checkpoints")
	}
	if v.Cause == Unseen && v.Inner != "" {
		t.Summary = fmt.Sprintf("%s was updated in %d runs of the same code, and its output %s changed", v.Identity.URN().Short(), len(v.Flips), v.Inner)
		t.Advise("Something that it is built from differs on every run, such as a generated file. Leave that out of its source.", w.BlameCommand(v.Identity, v.Inner))
		return t
	}
	if v.Cause == Unseen {
		if w.IsSST() {
			t.Advise("A preview may show which property the provider takes for changed.", w.Pulumi("preview"))
		} else {
			t.Advise("A preview may show which property the provider takes for changed. Record it, and hist names it too.",
				w.RecordCommand("preview", "--refresh", "--diff"))
		}
		if last.HasUnreadableInput() {
			t.Advise("One of its secret inputs may be what changes; with the key, hist can tell.", w.Hist("ingest", "--decrypt"))
		}
		return t
	}
	t.Summary += ": probably " + v.Path + ", " + v.Reason()
	t.Cite("at", w.Mask.Text(v.Inner))
	t.Cite("input, output", flipped(w, *v.Lasting, v.Inner))
	t.Cite("effect", flapEffects[v.Effect])
	t.Cite("began", onset(w, v))
	adviseOnFlap(w, &t, v)
	if v.Open && v.Effect != Harmless && !w.IsSST() {
		t.Advise("To be sure of the path, record a preview.", w.RecordCommand("preview", "--refresh", "--diff"))
	}
	return t
}

func onset(w *describe.Writer, v *Verdict) string {
	upgrade := BeganWith(w.History, v)
	if upgrade == nil {
		return ""
	}
	return fmt.Sprintf("right after the provider was upgraded from %s to %s, in %s", upgrade.From, upgrade.To, w.VersionName(upgrade.Ordinal))
}

const (
	// patternLength is how many runs a pattern shows, and longestRest how many dots in a row.
	patternLength = 16
	longestRest   = 2
)

// Pattern draws the latest flips: a letter for each value, and a dot for a run without a change.
func Pattern(w *describe.Writer, v *Verdict) string {
	var slots []*Flip // newest first; nil is a run without a change
	next := len(w.Versions)
	for i := len(v.Flips) - 1; i >= 0 && len(slots) < patternLength; i-- {
		slots = append(slots, make([]*Flip, min(max(next-v.Flips[i].Ordinal-1, 0), longestRest))...)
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

func lostFlap(w *describe.Writer, v *Verdict) describe.Text {
	t := describe.Text{Summary: fmt.Sprintf("%s is gone at every refresh, %d times so far, and updates create it again", v.Identity.URN().Short(), len(v.Flips))}
	t.Cite("refreshes", Span(w, v.Flips))
	t.Cite(describe.Guess, "the refresh may be unable to read it, as when a credential in its inputs has expired; or something removes it each time")
	t.Advise("Check whether it exists before the next refresh. If it does, the provider cannot see it with the inputs that the state keeps.", w.LogCommand(v.Identity))
	return t
}
