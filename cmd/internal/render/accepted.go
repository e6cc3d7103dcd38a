package render

import (
	"github.com/stackhist/hist/cmd/internal/layout"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query"
)

// decisions is what a team's file did to an answer: a line for each thing, under a heading.
type decisions struct {
	tag, title string
	lines      []string
}

func acceptedLine(what string, a *query.Acceptance) string { return what + ". Accepted: " + a.String() }

// decisionsIn lists all that the team's file changed in a review, so that a pull request cannot quietly approve itself.
func decisionsIn(r *query.Review) []decisions {
	if r == nil {
		return nil
	}
	var steps []string
	for _, s := range r.Steps {
		if s.Accepted != nil {
			steps = append(steps, acceptedLine(s.Summary+words.After(words.Choose(len(s.Risks), "; risk: ", "; risks: "), words.List(s.Risks, len(s.Risks))), s.Accepted))
		}
	}
	return lists.Where([]decisions{
		{"ACCEPTED", words.Count(len(steps), "step") + " that the team lets pass", steps},
		{"TEAM FACTS", "the review relies on " + words.Count(len(r.TeamFacts), "fact") + " from the team", r.TeamFacts},
	}, func(d decisions) bool { return len(d.lines) > 0 })
}

// decisionsOnText is decisionsIn for an explained text. A cause that is accepted with its steps needs no line of its own.
func decisionsOnText(x *query.Explained) (all []decisions) {
	ofSteps := map[*query.Acceptance]bool{}
	for _, r := range x.Reviews {
		all = append(all, decisionsIn(r)...)
		for _, s := range r.Steps {
			ofSteps[s.Accepted] = true
		}
	}
	var causes []string
	for _, e := range x.Explanations {
		if e.Accepted != nil && !ofSteps[e.Accepted] {
			causes = append(causes, acceptedLine(e.Summary, e.Accepted))
		}
	}
	return append(all, decisions{"ACCEPTED", words.Count(len(causes), "cause") + " that the team lets pass", causes})
}

func (p *Printer) decisions(all ...decisions) {
	for _, d := range all {
		if len(d.lines) == 0 {
			continue
		}
		p.Heading(Yellow, d.tag, d.title)
		for _, line := range d.lines {
			if p.Markdown {
				p.write("- " + p.inline(line))
			} else {
				p.hang("  - ", 4, Plain, p.clean(line))
			}
		}
	}
}

// acceptedFindings has a line for each accepted finding and unexplained change. lead starts each.
func acceptedFindings(lead string, d *query.Diagnosis, o layout.Outline) []string {
	lines := lists.Map(o.Accepted, func(item layout.Item) string { return acceptedLine(lead+item.Title, item.Accepted) })
	for _, n := range d.Unexplained {
		if n.Accepted != nil {
			lines = append(lines, acceptedLine(lead+n.URN.Short()+": "+n.Path+" changed", n.Accepted))
		}
	}
	return lines
}

// mostAccepted keeps a long baseline from burying what is new.
const mostAccepted = 10

func (p *Printer) accepted(lines []string) {
	title := words.Count(len(lines), "finding") + " that the team lets pass"
	if !p.All && len(lines) > mostAccepted {
		lines = append(lines[:mostAccepted:mostAccepted], "and "+words.Count(len(lines)-mostAccepted, "other")+", which --all lists")
	}
	p.decisions(decisions{"ACCEPTED", title, lines})
	p.Break()
}
