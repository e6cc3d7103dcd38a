package render

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/stackhist/hist/cmd/internal/layout"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query"
)

const (
	// screenful is the height of doctor's answer. With the line on stderr and the prompt, it makes 50.
	screenful = 48
	// mostListed is how many findings get a line, and mostQuiet how many that need no attention.
	mostListed, mostQuiet = 20, 8
)

// Doctor prints a line for each finding, and the worst one in full, on one screen.
func (p *Printer) Doctor(stack index.Stack, d *query.Diagnosis) {
	o := layout.Of(d)
	p.verdict(stack, d, o)
	listed, more := p.listed(o)
	p.Break()
	p.headlines(lists.Map(listed, layout.Item.Headline))
	if len(more) > 0 {
		p.Line(Bold, "and "+strconv.Itoa(len(more))+" more: "+layout.Severities(more))
	}
	end := p.apart(func(p *Printer) { p.leftOut(d, o, listed) })
	for i, item := range listed {
		switch {
		case p.All, p.Markdown && i < len(o.Urgent): // the reader of Markdown has no hist show at hand
			p.item(item)
		case i == 0 && len(o.Urgent) > 0:
			p.itemWithin(item, screenful-p.height(p.String())-p.height(end)-2)
		}
	}
	p.Break()
	p.out.WriteString(end)
}

// apart returns what draw prints, without printing it.
func (p *Printer) apart(draw func(*Printer)) string {
	other := *p
	other.out = strings.Builder{}
	draw(&other)
	return other.String()
}

// height counts lines as a terminal shows them. It wraps what hist does not, such as a URN.
func (p *Printer) height(text string) (lines int) {
	for line := range strings.Lines(styleCode.ReplaceAllString(text, "")) {
		lines += max(width(strings.TrimSuffix(line, "\n"))-1, 0)/p.Width + 1
	}
	return lines
}

var styleCode = regexp.MustCompile(`\x1b\[[0-9;]*m`)

func (p *Printer) verdict(stack index.Stack, d *query.Diagnosis, o layout.Outline) {
	style, verdict := Green, "nothing needs attention"
	switch {
	case len(o.Urgent) > 0:
		style, verdict = styleOf(o.Urgent[0].Finding), layout.Severities(o.Urgent)
	case d.NewestMissing:
		style, verdict = Yellow, "unknown"
	case len(o.All())+len(d.Unexplained) == 0 && !p.Markdown:
		p.Line(Plain, title(stack)+". "+p.within("No fault found"))
		return
	}
	verdict += words.After(" within the filter: ", p.Filter)
	if p.Markdown {
		p.Title(stack)
	} else if verdict = stack.String() + ", " + words.Count(stack.Versions, "version") + ": " + verdict; age(stack.IngestedAt) != justNow {
		verdict += " (indexed " + age(stack.IngestedAt) + ")"
	}
	p.Line(style, verdict)
	if d.NewestMissing {
		p.Line(Yellow, layout.NewestMissing)
	}
}

// listed returns the findings that get a line, and those that need attention but find no room.
func (p *Printer) listed(o layout.Outline) (listed, more []layout.Item) {
	if p.All {
		return o.All(), nil
	}
	listed, more = layout.Fold(o.Urgent, mostListed)
	// A replacement that was meant is no fault, but nothing shows that it did no harm. A harmless flap did none.
	quiet := lists.Where(o.Harmless, func(item layout.Item) bool { return item.Kind != "flapping" })
	if len(o.Urgent) == 0 {
		quiet = append(quiet, o.Resolved...)
	}
	return append(listed, lists.Head(quiet, min(mostQuiet, mostListed-len(listed)))...), more
}

// leftOut ends doctor's answer with what it does not show, and how to see that.
func (p *Printer) leftOut(d *query.Diagnosis, o layout.Outline, listed []layout.Item) {
	p.accepted(acceptedFindings("", d, o))
	if len(d.Unexplained) > 0 {
		p.Line(Plain, layout.Unexplained(d)+" See them with: "+p.Command("drift"))
	}
	if !p.All {
		isListed := func(item layout.Item) bool {
			return slices.ContainsFunc(listed, func(other layout.Item) bool { return other.ID == item.ID })
		}
		harmless := slices.DeleteFunc(slices.Clone(o.Harmless), isListed)
		flaps := lists.Count(harmless, func(item layout.Item) bool { return item.Kind == "flapping" })
		counts := slices.DeleteFunc([]string{
			layout.Some(flaps, "harmless flap"), layout.Some(len(harmless)-flaps, "finding for information", "findings for information"),
			layout.Some(len(o.Resolved)-lists.Count(o.Resolved, isListed), "resolved finding"), layout.Some(d.Untraced, "older replacement"),
		}, func(count string) bool { return count == "" })
		if len(counts) > 0 {
			p.Line(Plain, "Not shown: "+words.List(counts, len(counts))+".")
		}
		if next := min(1, len(o.Urgent)); len(listed) > next && !p.Markdown {
			p.Fields(Field{Label: "open one", Command: p.Command("show", listed[next].ID)})
		}
		if len(counts) > 0 || len(o.Urgent) > mostListed {
			p.Fields(Field{Label: "see all", Command: p.Command("doctor", "--offline", "--all")})
		}
	}
	p.Notes(d.Notes)
}

var statusStyles = map[string]Style{string(query.Critical): Red, string(query.Warning): Yellow, string(query.Info): Green, layout.Resolved: Faint}

// cutTitle first takes the middle out of a resource's long name. Such names often differ only at their end,
// and what happened comes after them.
func cutTitle(title string, room int) string {
	const kept = 10
	parts := strings.SplitN(title, " ", 3)
	if over := width(title) - room; over > 0 && len(parts) == 3 {
		if name := []rune(parts[1]); len(name) > 3*kept {
			end := max(kept, (len(name)-over-1)/2)
			title = parts[0] + " " + string(name[:end]) + "…" + string(name[len(name)-end:]) + " " + parts[2]
		}
	}
	return cut(title, room)
}

// headlines prints one line for each finding. Only the title is ever cut.
func (p *Printer) headlines(lines []layout.Headline) {
	if p.Markdown {
		p.Table([]Column{{Title: "SEVERITY"}, {Title: "ID"}, {Title: "FINDING"}, {Title: "SINCE"}},
			lists.Map(lines, func(h layout.Headline) []string { return []string{h.Status, h.ID, h.Title, h.Version} }))
		return
	}
	var status, id, title, version int
	for _, h := range lines {
		status, id, title, version = max(status, len(h.Status)), max(id, len(h.ID)), max(title, width(p.clean(h.Title))), max(version, len(h.Version))
	}
	const leastTitle = 30
	room := p.Width - status - id - version - 3*gutter
	for _, h := range lines {
		lead := p.styled(statusStyles[h.Status], pad(h.Status, status)) + "  " + p.styled(Cyan, pad(h.ID, id)) + "  "
		if room < leastTitle {
			p.write(lead + p.styled(Faint, p.clean(h.Version)))
			p.write("  " + cutTitle(p.clean(h.Title), p.Width-gutter))
			continue
		}
		p.write(lead + pad(cutTitle(p.clean(h.Title), room), min(title, room)) + "  " + p.styled(Faint, p.clean(h.Version)))
	}
}
