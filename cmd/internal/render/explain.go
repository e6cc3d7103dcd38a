package render

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query"
)

// topicTags holds the word that heads an explanation of what happened, and of what is predicted.
var topicTags = map[query.Topic][2]string{
	query.AboutBrokenState: {"BROKEN"}, query.AboutRefusal: {"REFUSED"}, query.AboutPending: {"PENDING"}, query.AboutFailure: {"FAILED"},
	query.AboutOldCopies: {"DELETED", "TO DELETE"}, query.AboutDeletion: {"DELETED", "TO DELETE"}, query.AboutCreation: {"CREATED", "TO CREATE"},
	query.AboutReplacement: {"REPLACED", "TO REPLACE"}, query.AboutDrift: {"DRIFT"}, query.AboutFlap: {"FLAPPING"},
	query.AboutChange: {"UPDATED", "TO UPDATE"}, query.AboutNoise: {"NOISE"},
}

func topicTag(e *query.Explanation) string {
	switch {
	case e.Topic == query.AboutBrokenState && !e.Open:
		return "HEALED"
	case e.Predicted:
		return cmp.Or(topicTags[e.Topic][1], topicTags[e.Topic][0])
	}
	return topicTags[e.Topic][0]
}

const (
	// mostTreeRows keeps one large cascade from pushing its own evidence off the screen.
	mostTreeRows = 20
	mostRows     = 10
)

// Explained prints the weighty explanations whole, and those about single properties as tables.
func (p *Printer) Explained(x *query.Explained) {
	if len(x.Explanations) == 0 {
		p.Heading(Yellow, "NO MATCH", "the history has nothing on this text")
		var fields []Field
		for _, reason := range x.Unmatched {
			fields = append(fields, Field{Label: "why", Text: reason})
		}
		p.Fields(append(fields, Field{"next", "See everything that is wrong with the stack.", p.Command("doctor")})...)
		p.Notes(x.Notes)
		return
	}
	var weighty, flaps, changes, noise []*query.Explanation
	for _, e := range x.Explanations {
		switch {
		case p.All || len(x.Explanations) == 1:
			weighty = append(weighty, e)
		case e.Topic == query.AboutChange:
			changes = append(changes, e)
		case e.Topic != query.AboutFlap && e.Topic != query.AboutNoise:
			weighty = append(weighty, e)
		case e.Effect == query.Harmless:
			noise = append(noise, e)
		default:
			flaps = append(flaps, e)
		}
	}
	if len(weighty) > mostInFull+1 && !p.All {
		p.overview(weighty)
		weighty = weighty[:mostInFull]
	}
	for _, e := range weighty {
		p.explanation(e)
	}
	if len(flaps) > 0 {
		p.properties(Yellow, topicTag(flaps[0]), "that nobody meant to change "+map[bool]string{true: "would cause", false: "caused"}[flaps[0].Predicted]+" an update", flaps)
	}
	if len(changes) > 0 {
		p.properties(Plain, topicTag(changes[0]), "with no flap or drift behind the change", changes)
	}
	p.properties(Green, "HARMLESS", "that only the refresh sees, causing no update", noise)
	if len(x.Unmatched) > 0 {
		p.Heading(Plain, "", "Not matched")
		for _, reason := range x.Unmatched {
			p.Fields(Field{Label: "in the text", Text: reason})
		}
	}
	p.Notes(x.Notes)
}

// overview gives a line to each of many causes.
func (p *Printer) overview(list []*query.Explanation) {
	p.Heading(Plain, "", words.Count(len(list), "cause")+", worst first; --all shows each whole")
	var rows [][]string
	for _, e := range list[:min(len(list), mostRows)] {
		rows = append(rows, []string{topicTag(e), e.Summary})
	}
	p.Table([]Column{{Title: "KIND", Style: Bold}, {Title: "WHAT", Fit: Wrap, Least: 30}}, rows)
	p.folded(len(list) - len(rows))
}

func (p *Printer) folded(n int) {
	if n > 0 {
		p.Line(Faint, "and "+strconv.Itoa(n)+" more; --all lists them")
	}
}

func (p *Printer) explanation(e *query.Explanation) {
	p.Heading(styleOf(&e.Finding), topicTag(e), e.Summary)
	if e.Tree != nil && len(e.Tree.Changes)+len(e.Tree.Children) > 0 {
		rows := p.tree(e.Tree, "  ", "  ")
		if len(rows) > mostTreeRows+1 && !p.All {
			rows = append(rows[:mostTreeRows], Row{Lead: "  ", Text: "and more; --all lists them", Style: Faint})
		}
		p.Block(rows)
	}
	var more []Field
	if e.URN != "" && (e.Topic == query.AboutBrokenState || p.All) {
		more = append(more, Field{Label: "urn", Text: string(e.URN)})
	}
	p.evidence(&e.Finding, more...)
}

// properties prints a row for each property. Resources that have the same story share one.
func (p *Printer) properties(style Style, tag, title string, list []*query.Explanation) {
	if len(list) == 0 {
		return
	}
	p.Heading(style, tag, words.Count(len(list), "property", "properties")+" "+title)
	var rows [][]string
	var names [][]string
	var remedies []Field
	places := map[[2]string]int{}
	guess := false
	for _, e := range list {
		story := [2]string{e.Path, e.Reason}
		if _, known := places[story]; !known {
			places[story], rows, names = len(rows), append(rows, []string{"", e.Path, flips(e), e.Reason}), append(names, nil)
		}
		names[places[story]] = append(names[places[story]], e.URN.Short())
		if step := e.Next[0]; len(remedies) < mostInFull && !slices.ContainsFunc(remedies, func(f Field) bool { return strings.HasSuffix(f.Text, step.Text) }) {
			remedies = append(remedies, Field{"next", e.Path + ": " + step.Text, step.Command})
		}
		guess = guess || slices.ContainsFunc(e.Evidence, func(e query.Evidence) bool { return e.Label == "a guess" })
	}
	for i := range rows {
		rows[i][0] = words.List(names[i], 2)
	}
	p.Table([]Column{
		{Title: "RESOURCE", Fit: Wrap, Least: 18}, {Title: "PROPERTY", Least: 20}, {Title: "FLIPS", Right: true, Optional: true}, {Title: "WHAT THE HISTORY SAYS", Fit: Wrap, Least: 23},
	}, rows[:min(len(rows), mostRows)])
	p.folded(len(rows) - mostRows)
	switch {
	case list[0].Effect == query.Harmless:
		remedies = []Field{{Label: "next", Text: "Nothing needs doing."}}
	case list[0].Topic == query.AboutChange:
		remedies = []Field{{"next", "These probably come from the program or its config. See every value that one has had.", list[0].Next[len(list[0].Next)-1].Command}}
	case guess:
		remedies = slices.Insert(remedies, 0, Field{Label: "a guess", Text: "the text shows no values, so a real change could hide behind a flap; --diff shows them"})
	}
	p.Fields(remedies...)
}

// flips says how often the flap behind an explanation has flipped, if there is one.
func flips(e *query.Explanation) string {
	for _, f := range e.Findings {
		if flap, ok := f.(*query.Flap); ok {
			return strconv.Itoa(flap.Flips)
		}
	}
	return ""
}
