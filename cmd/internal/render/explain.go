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
	if len(x.Runs) > 0 && !slices.ContainsFunc(x.Runs, func(r query.RunInText) bool { return !r.Predicted || r.Failed }) {
		p.Line(Plain, "The text is a preview: it says what would happen, not what did.")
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
	groups := p.alike(weighty)
	if len(groups) > mostInFull+1 && !p.All {
		groups = eachTopicFirst(groups)
		p.overview(groups)
		groups = groups[:mostInFull]
	}
	for _, group := range groups {
		p.explanation(group[0], group[1:])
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
			p.Block([]Row{{Lead: "  ", Text: reason}})
		}
	}
	p.Notes(x.Notes)
}

// alike groups the replacements and drift that tell the same of several resources of one type.
func (p *Printer) alike(list []*query.Explanation) [][]*query.Explanation {
	var groups [][]*query.Explanation
	places := map[string]int{}
	for _, e := range list {
		story := e.ID
		if !p.All && (e.Topic == query.AboutDrift || e.Topic == query.AboutReplacement && strings.HasPrefix(e.Summary, e.URN.Short())) {
			story = e.URN.Type() + strings.ReplaceAll(e.Summary, e.URN.Short(), "")
		}
		if _, known := places[story]; !known {
			places[story], groups = len(groups), append(groups, nil)
		}
		groups[places[story]] = append(groups[places[story]], e)
	}
	return groups
}

// eachTopicFirst moves the worst of each topic ahead, so that many of one cannot bury another.
func eachTopicFirst(groups [][]*query.Explanation) [][]*query.Explanation {
	var first, rest [][]*query.Explanation
	seen := map[query.Topic]bool{}
	for _, group := range groups {
		if topic := group[0].Topic; seen[topic] {
			rest = append(rest, group)
		} else {
			seen[topic], first = true, append(first, group)
		}
	}
	return append(first, rest...)
}

// overview gives a line to each of many causes.
func (p *Printer) overview(list [][]*query.Explanation) {
	p.Heading(Plain, "", words.Count(len(list), "cause")+", worst first; --all shows each whole")
	var rows [][]string
	for _, group := range list[:min(len(list), mostRows)] {
		what := group[0].Summary
		if len(group) > 1 {
			what += "; likewise " + words.Count(len(group)-1, "other")
		}
		rows = append(rows, []string{topicTag(group[0]), what})
	}
	p.Table([]Column{{Title: "KIND", Style: Bold}, {Title: "WHAT", Fit: Wrap, Least: 30}}, rows)
	p.folded(len(list) - len(rows))
}

func (p *Printer) folded(n int) {
	if n > 0 {
		p.Line(Faint, "and "+strconv.Itoa(n)+" more; --all lists them")
	}
}

func (p *Printer) explanation(e *query.Explanation, likewise []*query.Explanation) {
	p.Heading(styleOf(&e.Finding), topicTag(e), e.Summary)
	if e.Tree != nil && len(e.Tree.Changes)+len(e.Tree.Children) > 0 {
		rows := p.tree(e.Tree, "  ", "  ")
		if len(rows) > mostTreeRows+1 && !p.All {
			rows = append(rows[:mostTreeRows], Row{Lead: "  ", Text: "and more; --all lists them", Style: Faint})
		}
		p.Block(rows)
	}
	var others []query.URN
	for _, other := range likewise {
		others = append(others, other.URN)
	}
	more := []Field{{Label: "likewise", Text: likeNames(others)}}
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
	var urns [][]query.URN
	var guesses, remedies []Field
	places := map[[3]string]int{}
	for _, e := range list {
		var change string
		if e.Change != nil {
			change = query.Contrast(e.Change.Old, e.Change.New, max(p.Width/4, 28))
		}
		story := [3]string{e.Path, change, e.Reason}
		if _, known := places[story]; !known {
			places[story], rows, urns = len(rows), append(rows, []string{"", e.Path, change, flips(e), e.Reason}), append(urns, nil)
		}
		urns[places[story]] = append(urns[places[story]], e.URN)
		if step := e.Next[0]; len(remedies) < mostInFull && !slices.ContainsFunc(remedies, func(f Field) bool { return strings.HasSuffix(f.Text, step.Text) }) {
			remedies = append(remedies, Field{Label: "next", Text: e.Path + ": " + step.Text})
		}
		for _, evidence := range e.Evidence {
			if guess := (Field{Label: evidence.Label, Text: evidence.Text}); guess.Label == "a guess" && len(guesses) < 2 && !slices.Contains(guesses, guess) {
				guesses = append(guesses, guess)
			}
		}
	}
	for i := range rows {
		rows[i][0] = likeNames(urns[i])
	}
	p.Table([]Column{
		{Title: "RESOURCE", Fit: Wrap, Least: 21}, {Title: "PROPERTY", Least: 20}, {Title: "CHANGE", Fit: Wrap, Least: 28, Optional: true}, {Title: "FLIPS", Right: true, Optional: true}, {Title: "HISTORY SAYS", Fit: Wrap, Least: 18},
	}, rows[:min(len(rows), mostRows)])
	p.folded(len(rows) - mostRows)
	switch {
	case list[0].Effect == query.Harmless:
		remedies = []Field{{Label: "next", Text: "Nothing needs doing."}}
	case list[0].Topic == query.AboutChange:
		remedies = []Field{{"next", "These probably come from the program or its config. See every value that one has had.", list[0].Next[len(list[0].Next)-1].Command}}
	default:
		remedies = append(append(guesses, remedies...), Field{"next", "See the evidence for each.", p.Command("flapping")})
	}
	p.Fields(remedies...)
}

// likeNames lists resources, and names a type only where it differs from the one before.
func likeNames(urns []query.URN) string {
	names := make([]string, len(urns))
	for i, urn := range urns {
		if names[i] = urn.Short(); i > 0 && urn.Type() == urns[i-1].Type() {
			names[i] = urn.Name()
		}
	}
	return words.List(names, 2)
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
