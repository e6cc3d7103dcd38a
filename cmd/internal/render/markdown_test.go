package render

import "testing"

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
