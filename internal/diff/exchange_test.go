package diff

import (
	"fmt"
	"testing"
)

func TestMembersPairByKey(t *testing.T) {
	for _, c := range []struct{ before, after, want string }{
		{`[{"name":"a","v":1},{"name":"b","v":2}]`, `[{"name":"a","v":2},{"name":"b","v":1}]`, "l[0].v l[1].v"},
		{`[{"Sid":"a","v":1}]`, `[{"Sid":"b","v":1},{"Sid":"a","v":2}]`, "l[0] l[1].v"},
		{`[{"name":"a","v":1}]`, `[{"name":"b","v":2}]`, "l[0] l[0]"},
		{`[{"name":"a","v":1}]`, `[{"name":"b","v":1}]`, "l[0].name"},
		{`[{"name":"a"}]`, `[{"name":"b"}]`, "l[0].name"},
		{`[{"host":"a"}]`, `[{"port":1}]`, "l[0] l[0]"},
		{`[{"port":22,"from":"vpn"},{"port":443,"from":"all"}]`, `[{"port":22,"from":"all"},{"port":22,"from":"vpn"},{"port":443,"from":"all"}]`, "l[0]"},
	} {
		if got := summary(Properties(Inputs, properties(t, `{"l":`+c.before+`}`), properties(t, `{"l":`+c.after+`}`))); got != c.want {
			t.Errorf("%s to %s: got %q, want %q", c.before, c.after, got, c.want)
		}
	}
}

func TestExchange(t *testing.T) {
	for _, c := range []struct{ before, after, want string }{
		{`["a","b"]`, `["B","c","d"]`, "{l [c d] [a]} true"},
		{`["a"]`, `["a","a"]`, "{l [a] []} true"},
		{`null`, `["a"]`, "{l [a] []} true"},
		{`[{"p":1}]`, `[{"p":2},{"p":1}]`, "{l [map[p:2]] []} true"},
		{`[{"p":2},{"p":1}]`, `[{"p":1}]`, "{l [] [map[p:2]]} true"},
		{`["a"]`, `["b"]`, "{ [] []} false"},
		{`"a"`, `["a","b"]`, "{ [] []} false"},
	} {
		changes := Properties(Inputs, properties(t, `{"l":`+c.before+`}`), properties(t, `{"l":`+c.after+`}`))
		if got := fmt.Sprint(changes[0].Exchange()); len(changes) != 1 || got != c.want {
			t.Errorf("%s to %s: got %s of %d changes, want %s", c.before, c.after, got, len(changes), c.want)
		}
	}
}

func TestCovers(t *testing.T) {
	const asked = `{"port":22,"from":["vpn"],"targets":[{"host":"a"}]}`
	for value, want := range map[string]bool{
		`{"port":"22","from":["vpn"],"targets":[{"host":"a","weight":1}],"protocol":"tcp"}`: true,
		`{"port":23,"from":["vpn"],"targets":[{"host":"a"}]}`:                               false,
		`{"port":22,"from":["vpn","all"],"targets":[{"host":"a"}]}`:                         false,
		`{"port":22,"from":["vpn"],"targets":[{"host":"a"},{"host":"b"}]}`:                  false,
		`{"port":22,"from":["vpn"]}`:                                                        false,
	} {
		if Covers(properties(t, value), properties(t, asked)) != want {
			t.Errorf("Covers is %t of %s", !want, value)
		}
	}
}
