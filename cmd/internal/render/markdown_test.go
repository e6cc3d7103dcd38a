package render

import (
	"regexp"
	"strings"
	"testing"
)

func TestMarkdownKeepsTextAsText(t *testing.T) {
	var p Printer
	p.Markdown = true
	p.Heading(Plain, "TAG", "<b>*x*</b>")
	p.Fields(Field{"next", "see [a](b), @all and https://example.com", "hist blame '`x`'"})
	p.Line(Plain, "- 1. not a list\n# nor a heading")
	p.Table([]Column{{Title: "A"}, {Title: "B"}}, [][]string{{"a|b", `c\|@d`}})
	p.Block([]Row{{Text: "``` escape"}})
	want := "#### TAG: \\<b\\>\\*x\\*\\</b\\>\n\n" +
		"- **next** see \\[a\\](b), `@all` and `https://example.com` `` hist blame '`x`' ``\n\n" +
		"\\- 1. not a `list\\n#` nor a heading\n\n" +
		"| A | B |\n| --- | --- |\n| a\\|b | `c\\\\|@d` |\n\n" +
		"``````text\n``` escape\n``````\n"
	if got := p.String(); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestReferencesLinkToNothing(t *testing.T) {
	if got, want := markdownText("see #1 GH-12 (gh-3) !34 %5, not 5% or this!"), "see `#1` `GH-12` `(gh-3)` `!34` `%5,` not 5% or this!"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestNoLineIsACommandToARunner(t *testing.T) {
	const value = "::error::a set by hand ::warning::b and ##[error]c or ##vso[task.complete]d"
	command := regexp.MustCompile(`(?m)^\s*::|##(vso)?\[`)
	for width := 20; width < 90; width++ {
		p := Printer{Width: width}
		p.Line(Plain, value)
		p.Fields(Field{Label: "value", Text: value})
		p.Block([]Row{{Text: value}})
		p.Table([]Column{{Title: "A"}, {Title: "B"}}, [][]string{{"::a", value}})
		if got := p.String(); command.MatchString(got) || !strings.Contains(got, "::warning::b") {
			t.Fatalf("at %d columns:\n%s", width, got)
		}
	}
}

func TestMarkdownHasNoCommandToARunner(t *testing.T) {
	var p Printer
	for text, want := range map[string]string{
		"echo ##vso[task.complete]": "echo `##vso`\\[`task.complete]`",
		"a##[error]b##[":            "`a##`\\[`error]b##`\\[",
	} {
		if got := p.inline(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
