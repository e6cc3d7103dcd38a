package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query"
)

const (
	// commentMarker starts a comment, so that a workflow can find its own.
	commentMarker = "<!-- hist-review -->"
	// longestComment is GitHub's limit. It counts characters, which are never more than bytes.
	longestComment = 65536
	// longestLine keeps one long name or value from crowding out all else.
	longestLine = 1000
	// leftOutRoom is kept free for the line that says what was left out.
	leftOutRoom = 200
)

// piece is a part of a comment that can be left out, along with those within it.
type piece struct {
	rank          rank
	before, after string
	within        []*piece
	kept          bool
}

func (outer *piece) add(r rank, before, after string) *piece {
	inner := &piece{rank: max(r, outer.rank), before: before, after: after}
	outer.within = append(outer.within, inner)
	return inner
}

// fold adds details that show on a click. summary is hist's own text.
func (outer *piece) fold(r rank, summary, content string) *piece {
	return outer.add(r, "<details><summary>"+summary+"</summary>\n\n"+content, "\n</details>\n\n")
}

func (outer *piece) all(list []*piece) []*piece {
	list = append(list, outer)
	for _, inner := range outer.within {
		list = inner.all(list)
	}
	return list
}

// fit keeps the pieces that matter most, and reports how many it left out.
func (outer *piece) fit(room int) int {
	pieces := outer.all(nil)
	slices.SortStableFunc(pieces, func(a, b *piece) int { return cmp.Compare(a.rank, b.rank) })
	for i, next := range pieces {
		if room -= len(next.before) + len(next.after); room < 0 {
			return len(pieces) - i
		}
		next.kept = true
	}
	return 0
}

func (outer *piece) writeTo(out *strings.Builder) {
	if !outer.kept {
		return
	}
	out.WriteString(outer.before)
	for _, inner := range outer.within {
		inner.writeTo(out)
	}
	out.WriteString(outer.after)
}

// inline makes raw text one bounded line of Markdown.
func (p *Printer) inline(text string) string {
	return markdownText(words.Shorten(p.clean(text), longestLine))
}

// comment prints reviews as one pull-request comment.
func (p *Printer) comment(r *Reviews) {
	whole := &piece{before: commentMarker + "\n"}
	if len(r.Previews) > 1 {
		whole.before += "## " + p.inline(r.headline()) + "\n\n"
	}
	for _, v := range r.Previews {
		p.commentOn(whole, v, len(r.Previews) > 1)
	}
	leftOut := whole.fit(longestComment - leftOutRoom)
	whole.writeTo(&p.out)
	if leftOut > 0 {
		p.Break()
		p.write(fmt.Sprintf("_%s left out to fit, the least important first. `hist review --all` prints everything._",
			words.Count(leftOut, "part was", "parts were")))
	}
}

func (p *Printer) commentOn(whole *piece, v *Preview, amongOthers bool) {
	noise := v.with(rankNoise)
	if amongOthers && v.rank() >= rankNoise {
		line := v.headline()
		if len(noise) > 0 {
			line = v.Stack + ": " + noiseLine(noise)
		}
		whole.add(v.rank(), "- "+p.inline(line)+"\n", "")
		return
	}
	section := whole.add(v.rank(), "### "+p.inline(v.headline())+"\n\n", "")
	if v.Error != "" {
		section.add(rankUnjudged, "**INCOMPLETE** "+p.inline(strings.ReplaceAll(v.Error, "\n", "; "))+"\n\n", "")
	}
	for _, hole := range v.Holes {
		section.add(rankUnjudged, "**INCOMPLETE** "+p.inline(hole)+"\n\n", "")
	}
	for _, c := range v.concerns(false) {
		head := section.add(c.rank, "**"+c.tag+"** "+p.inline(c.finding.Summary)+"\n\n", "")
		details := &Printer{Markdown: true, Reveal: p.Reveal, Width: p.Width}
		details.concernDetails(c)
		if text := details.String(); text != "\n" {
			head.fold(rankEvidence, "Details", text)
		}
	}
	for _, d := range decisionsIn(v.Review) {
		list := section.add(rankAccepted, "**"+d.tag+"** "+d.title+"\n\n", "\n")
		for _, line := range d.lines {
			list.add(rankAccepted, "- "+p.inline(line)+"\n", "")
		}
	}
	if len(v.ToAccept) > 0 {
		list := section.fold(rankEvidence, "To accept a step, run its command and commit .hist.yaml", "")
		for _, f := range v.ToAccept {
			list.add(rankEvidence, "- "+p.inline(f.Label)+": "+markdownCode(p.clean(f.Command))+"\n", "")
		}
	}
	for _, note := range v.Notes {
		section.add(rankNotes, "> "+p.inline(note)+"\n\n", "")
	}
	if routine := v.with(rankRoutine); len(routine) > 0 {
		section.add(rankRoutine, "**ROUTINE** "+p.inline(routineLine(routine))+"\n\n", "")
	}
	p.foldSteps(section, changesTitle, v.with(rankChange))
	p.foldSteps(section, unknownTitle, v.with(rankUnknown))
	p.foldSteps(section, noiseTitle, noise)
}

func (p *Printer) foldSteps(section *piece, title string, steps []*query.ReviewedStep) {
	if len(steps) == 0 {
		return
	}
	table := section.fold(rankOf(steps[0]), words.Count(len(steps), "step")+" "+title, "| Resource | Step | What |\n| --- | --- | --- |\n")
	for _, s := range steps {
		cells := lists.Map(stepRow(s), func(cell string) string { return strings.ReplaceAll(p.inline(cell), "|", `\|`) })
		table.add(rankOf(s), "| "+strings.Join(cells, " | ")+" |\n", "")
	}
}
