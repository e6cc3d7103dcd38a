package render

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query"
)

// topicTags holds the word that heads an explanation of what happened, and of what is predicted.
var topicTags = map[query.Topic][2]string{
	query.AboutBrokenState: {"BROKEN"},
	query.AboutRefusal:     {"REFUSED"},
	query.AboutOldCopies:   {"DELETED", "TO DELETE"},
	query.AboutPending:     {"PENDING"},
	query.AboutFailure:     {"FAILED"},
	query.AboutReplacement: {"REPLACED", "TO REPLACE"},
	query.AboutDeletion:    {"DELETED", "TO DELETE"},
	query.AboutDrift:       {"DRIFT"},
	query.AboutCreation:    {"CREATED", "TO CREATE"},
	query.AboutFlap:        {"FLAPPING"},
	query.AboutChange:      {"UPDATED", "TO UPDATE"},
	query.AboutNoise:       {"NOISE"},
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
		case e.Accepted != nil && !p.All: // it gets a line below
		case p.All || len(x.Explanations) == 1 || e.Severity == query.Critical:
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
		title := "that nobody meant to change caused an update"
		if flaps[0].Predicted {
			title = "that nobody meant to change would cause an update"
		}
		p.properties(Yellow, topicTag(flaps[0]), title, flaps)
	}
	if len(changes) > 0 {
		p.properties(Plain, topicTag(changes[0]), "with no known flap or drift behind the change", changes)
	}
	p.properties(Green, "HARMLESS", "that only the refresh sees, causing no update", noise)
	p.decisions(decisionsOnText(x)...)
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
	return lists.Group(list, func(e *query.Explanation) string {
		ofOneResource := e.Topic == query.AboutDrift || e.Topic == query.AboutReplacement && strings.HasPrefix(e.Summary, e.URN.Short())
		if p.All || !ofOneResource {
			return e.ID
		}
		return e.URN.Type() + strings.ReplaceAll(e.Summary, e.URN.Short(), "")
	})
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
	for _, group := range lists.Head(list, mostRows) {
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
	p.plannedTree(e.Tree)
	more := []Field{{Label: "likewise", Text: likeNames(likewise)}}
	if e.URN != "" && (e.Topic == query.AboutBrokenState || p.All) {
		more = append(more, Field{Label: "urn", Text: string(e.URN)})
	}
	p.evidence(&e.Finding, more...)
}

// plannedTree prints a root cause with what follows from it, if there is any of either.
func (p *Printer) plannedTree(root *query.Node) {
	if root == nil || len(root.Changes)+len(root.Children) == 0 {
		return
	}
	rows := p.tree(root, "  ", "  ")
	if len(rows) > mostTreeRows+1 && !p.All {
		rows = append(rows[:mostTreeRows], Row{Lead: "  ", Text: "and more; --all lists them", Style: Faint})
	}
	p.Block(rows)
}

// properties prints a row for each property. Resources that have the same story share one.
func (p *Printer) properties(style Style, tag, title string, list []*query.Explanation) {
	if len(list) == 0 {
		return
	}
	p.Heading(style, tag, words.Count(len(list), "property", "properties")+" "+title)
	change := func(e *query.Explanation) string {
		if e.Change == nil {
			return ""
		}
		return query.Change{Old: e.Change.Old, New: e.Change.New}.Gist(max(p.Width/4, 28))
	}
	stories := lists.Group(list, func(e *query.Explanation) [3]string { return [3]string{e.Path, change(e), e.Reason} })
	rows := lists.Map(lists.Head(stories, mostRows), func(story []*query.Explanation) []string {
		e := story[0]
		return []string{likeNames(story), e.Path, change(e), flips(e), e.Reason}
	})
	p.Table([]Column{
		{Title: "RESOURCE", Fit: Wrap, Least: 21},
		{Title: "PROPERTY", Least: 20},
		{Title: "CHANGE", Fit: Wrap, Least: 28, Optional: true},
		{Title: "FLIPS", Right: true, Optional: true},
		{Title: "HISTORY SAYS", Fit: Wrap, Least: 18},
	}, rows)
	p.folded(len(stories) - mostRows)
	switch first := list[0]; {
	case first.Effect == query.Harmless:
		p.Fields(Field{Label: "next", Text: "Nothing needs doing."})
	case first.Topic == query.AboutChange:
		blame := first.Next[len(first.Next)-1].Command
		p.Fields(Field{"next", "See every value that one has had.", blame})
	default:
		p.Fields(append(guessesAndRemedies(list), Field{"next", "See the evidence for each.", p.Command("flapping")})...)
	}
}

// guessesAndRemedies returns the first few that differ.
func guessesAndRemedies(list []*query.Explanation) []Field {
	var guesses, remedies []Field
	for _, e := range list {
		remedy := e.Next[0].Text
		if len(remedies) < mostInFull && !slices.ContainsFunc(remedies, func(f Field) bool { return strings.HasSuffix(f.Text, remedy) }) {
			remedies = append(remedies, Field{Label: "next", Text: e.Path + ": " + remedy})
		}
		for _, evidence := range e.Evidence {
			if evidence.Label == query.GuessLabel {
				guesses = append(guesses, Field{Label: evidence.Label, Text: evidence.Text})
			}
		}
	}
	return slices.Concat(lists.Head(lists.Distinct(guesses), 2), remedies)
}

// likeNames lists the resources of explanations, and names a type only where it differs from the one before.
func likeNames(list []*query.Explanation) string {
	names := make([]string, len(list))
	for i, e := range list {
		if names[i] = e.URN.Short(); i > 0 && e.URN.Type() == list[i-1].URN.Type() {
			names[i] = e.URN.Name()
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
