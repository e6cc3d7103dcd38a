package render

import (
	"regexp"
	"strings"
)

// linked finds what a host turns into a link or a mention, even in escaped text but not in code.
// GH-12 is an issue on GitHub, and !34 and %5 are a merge request and a milestone on GitLab.
var linked = regexp.MustCompile(`[@#]|://|www\.|(?i:gh-|[!%])\d`)

// markdownText keeps cleaned text from being read as markup, HTML, a link, a mention or a
// table's border.
func markdownText(text string) string {
	var out strings.Builder
	for i, word := range strings.Split(text, " ") {
		if i > 0 {
			out.WriteByte(' ')
		}
		if linked.MatchString(word) {
			out.WriteString(markdownCode(word))
			continue
		}
		for at, c := range word {
			startsBlock := i == 0 && (at == 0 && strings.ContainsRune("+-=", c) || at == len(word)-1 && strings.ContainsRune(".)", c))
			if startsBlock || strings.ContainsRune("\\`*_[]<>&~$", c) {
				out.WriteByte('\\')
			}
			out.WriteRune(c)
		}
	}
	return out.String()
}

// runnerCommand is one of runnerCommands.
var runnerCommand = regexp.MustCompile(`##(?:vso)?\[`)

func markdownCode(text string) string {
	// Code shows a backslash as it is, so the bracket is escaped between two spans.
	if at := runnerCommand.FindStringIndex(text); at != nil {
		return markdownCode(text[:at[1]-1]) + `\[` + markdownCode(text[at[1]:])
	}
	switch {
	case text == "":
		return ""
	case strings.Contains(text, "`"):
		return fence(text, 1) + " " + text + " " + fence(text, 1)
	}
	return "`" + text + "`"
}

// fence returns a run of backticks that text does not hold.
func fence(text string, least int) string {
	run := strings.Repeat("`", least)
	for strings.Contains(text, run) {
		run += run
	}
	return run
}

func (p *Printer) markdownTable(columns []Column, rows [][]string) {
	line := func(cell func(i int) string) {
		var cells []string
		for i := range columns {
			cells = append(cells, cell(i))
		}
		p.write("| " + strings.Join(cells, " | ") + " |")
	}
	p.Break()
	line(func(i int) string { return columns[i].Title })
	line(func(int) string { return "---" })
	for _, row := range rows {
		line(func(i int) string { return strings.ReplaceAll(markdownText(row[i]), "|", `\|`) })
	}
	p.Break()
}
