package render

import (
	"cmp"
	"fmt"

	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query"
)

// mostNotes is how many config changes or renames fit under a version without hiding the next.
const mostNotes = 3

// Log prints a stack's updates, or one resource's life.
func (p *Printer) Log(log *query.Log) {
	switch {
	case len(log.Versions) == 0:
		p.Line(Plain, "No version fits.")
	case log.URN != "":
		p.life(log)
	default:
		p.updates(log)
	}
	if log.Omitted > 0 {
		p.Break()
		p.Line(Faint, fmt.Sprintf("%s not shown; -n 0 shows all.", words.Count(log.Omitted, "older version")))
	}
}

func (p *Printer) updates(log *query.Log) {
	var rows [][]string
	notes := map[int][]string{}
	for i, v := range log.Versions {
		u := v.Update
		u.Flags = nil
		if !u.RanProgram() {
			u.Commit, u.Author, u.Message = "", "", ""
		}
		rows = append(rows, []string{u.Version, moment(u.Time), u.Operation(), tally(v), u.ShortCommit(), who(u), words.FirstLine(u.Message)})
		if len(v.Flags) > 0 {
			notes[i] = append(notes[i], "ran with "+words.Join(" ", v.Flags...))
		}
		if u.PullRequest != "" && u.RanProgram() {
			notes[i] = append(notes[i], "pull request "+u.PullRequest)
		}
		for _, c := range lists.Head(v.Config, mostNotes) {
			notes[i] = append(notes[i], p.change(c, 13))
		}
		if len(v.Config) > mostNotes {
			notes[i] = append(notes[i], "and "+words.Count(len(v.Config)-mostNotes, "more config change"))
		}
		if len(v.Renames) <= mostNotes {
			for _, rename := range v.Renames {
				notes[i] = append(notes[i], "renamed "+renaming(rename.From, rename.To))
			}
		}
		if v.OldCopiesGone > 0 {
			notes[i] = append(notes[i], words.Count(v.OldCopiesGone, "old copy", "old copies")+" left the state")
		}
		if v.TimeOfFile {
			notes[i] = append(notes[i], "dated "+query.ByFileTime)
		}
		if v.Provisional {
			notes[i] = append(notes[i], "provisional: read while the stack was locked")
		}
	}
	p.AnnotatedTable([]Column{
		{Title: "VER", Style: Bold},
		{Title: "TIME (UTC)"},
		{Title: "RUN", Fit: Wrap, Least: 20},
		{Title: "CHANGES"},
		{Title: "COMMIT", Optional: true},
		{Title: "BY", Fit: Cut, Least: 12, Optional: true},
		{Title: "MESSAGE", Fit: Cut, Least: 24},
	}, rows, notes)
	p.Break()
	p.Line(Faint, "+ created  ~ changed  ± replaced  - deleted  ≈ format only  → renamed")
}

// when says so if a version's time is only that of its file.
func when(u query.Update) string {
	if u.TimeOfFile {
		return moment(u.Time) + " " + query.ByFileTime
	}
	return moment(u.Time)
}

func who(u query.Update) string { return cmp.Or(u.RequestedBy, u.Author) }

func tally(v query.LogEntry) string {
	if v.Gap != "" {
		return "(" + v.Gap + ")"
	}
	part := func(sign string, n int) string {
		if n == 0 {
			return ""
		}
		return fmt.Sprint(sign, n)
	}
	t := v.Tally
	if t == (query.Tally{}) && v.Counts["update"] > 0 { // a secret, or what a refresh within the run undid
		return part("~", v.Counts["update"]) + ", no diff"
	}
	return cmp.Or(words.Join(" ", part("+", t.Created), part("~", t.Changed), part("±", t.Replaced), part("-", t.Deleted),
		part("≈", t.Respelled), part("→", t.Renamed)), "none")
}

func renaming(from, to query.URN) string {
	switch {
	case from.Stack() != to.Stack():
		return to.Short() + ", from stack " + from.Stack().String()
	case from.Short() == to.Short():
		return to.Short() + ", now under another parent"
	}
	return from.Short() + " → " + to.Short()
}

// headline puts an update on one line. A refresh only saw what it shows, so it names no commit.
func headline(u query.Update) string {
	text := words.Join("  ", u.Operation(), when(u))
	if u.RanProgram() {
		text = words.Join("  ", text, u.ShortCommit(), who(u), words.Shorten(words.FirstLine(u.Message), 100))
	}
	return text
}

// version starts a paragraph about an update. A message that does not fit gets a line of its own.
func (p *Printer) version(u query.Update) {
	message := words.FirstLine(u.Message)
	if p.Markdown || width(u.Version+"  "+headline(u)) <= p.Width || !u.RanProgram() {
		p.Heading(Yellow, u.Version, headline(u))
		return
	}
	u.Message = ""
	p.Heading(Yellow, u.Version, headline(u))
	if lead := pad("", width(u.Version)+2); message != "" {
		p.write(lead + p.styled(Bold, cut(p.clean(message), p.Width-len(lead))))
	}
}

const orEarlier = "or an earlier version, whose state is not in the index"

// origin is version for the update in which a change first shows. It names nobody who may be innocent.
func (p *Printer) origin(u query.Update) {
	if u.AfterGap {
		p.Heading(Yellow, u.Version, orEarlier)
		return
	}
	p.version(u)
}

func (p *Printer) life(log *query.Log) {
	p.Line(Plain, string(log.URN))
	for _, v := range log.Versions {
		p.version(v.Update)
		p.Block(append(p.resourceRows(*v.Resource, false), p.configRows(v.Config, "  ")...))
	}
}
