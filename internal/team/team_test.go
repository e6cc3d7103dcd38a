package team

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/state"
)

// tree writes files, given as a name and then a text, and returns their folder.
func tree(t *testing.T, files ...string) string {
	dir := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(dir, files[i])
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(files[i+1]), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func load(t *testing.T, dir string) *File {
	t.Helper()
	file, err := Load(dir)
	if err != nil {
		t.Fatal(errs.Text(err))
	}
	return file
}

func TestWhereTheFileIs(t *testing.T) {
	for want, files := range map[string][]string{
		"repo/a/b":  {"repo/.git", "", "repo/a/b/" + FileName, "", "repo/" + FileName, ""},
		"repo/a":    {"repo/.git/HEAD", "", "repo/a/b/x", "", "repo/a/" + FileName, ""},
		"repo":      {"repo/.git", "", "repo/a/b/x", "", FileName, "not yaml: ["},
		"repo/a/b/": {"repo/a/b/x", "", "repo/" + FileName, ""}, // outside a repository
	} {
		dir := tree(t, files...)
		if got := load(t, filepath.Join(dir, "repo/a/b")).Path; got != filepath.Join(dir, want, FileName) {
			t.Errorf("found %s, want it in %s", got, want)
		}
	}
	for _, name := range []string{".hist.yml", FileName + "/x"} {
		if _, err := Load(tree(t, name, "")); err == nil || !strings.Contains(errs.Text(err), "\n") {
			t.Errorf("with %s: %v", name, err)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const text = "# ours\nfacts:\n  - {type: acme:index:Db, role: holds-data}\naccept:\n  - id: drift-1\n    reason: ok\n    until: 2030-01-31\n"
	utf16 := "\xff\xfe" + strings.Join(strings.Split(text, ""), "\x00") + "\x00"
	for _, saved := range []string{text, byteOrderMark + text, strings.ReplaceAll(text, "\n", "\r\n"), utf16, strings.TrimSpace(text), text + "---\n"} {
		file := load(t, tree(t, FileName, saved))
		if len(file.Accept) != 1 || file.Accept[0].Line != 5 || file.Accept[0].Reason != "ok" || !file.Table().Type("acme:index:Db").HoldsData() || file.Facts[0].Line != 3 {
			t.Errorf("%q gave %+v", saved, file)
		}
	}
	for _, saved := range []string{"", "\n", byteOrderMark, "# nothing yet\n", "---\n", "facts:\naccept: []\n"} {
		if file := load(t, tree(t, FileName, saved)); len(file.Accept)+len(file.Facts) > 0 {
			t.Errorf("%q gave %+v", saved, file)
		}
	}
}

func TestMistakesNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"\nacept: []":                                        `2: unknown key "acept"`,
		"- id: a":                                            "1: expected keys",
		"accept:\n  id: a":                                   "2: expected a list",
		"accept:\n- drift-1":                                 "2: expected keys",
		"accept: []\naccept: []":                             "2: the key accept comes twice",
		"accept: []\n---\nfacts: []":                         "2: a second YAML document",
		"accept:\n\t- id: a":                                 "2: this is not YAML",
		"accept:\n- reason: a\n  type: *Bucket":              "3: this is not YAML",
		"accept:\n- id: a":                                   "2: the entry has no reason",
		"accept:\n- reason: a":                               "2: the entry does not say what it accepts",
		"accept:\n- id: a\n  why: b":                         `3: unknown key "why"`,
		"accept:\n- {id: a, path: b, reason: c}":             "2: the entry has both",
		"accept:\n- resource: a\n  path: #b\n  reason: c":    "3: path is empty",
		"accept:\n- resource: a\n  path: [b, c]":             "3: path is empty, or is not a text",
		"accept:\n- id: a\n  reason: b\n  until: 2030-02-30": `4: "2030-02-30" is not a date`,
		"accept:\n- reason: a\n  type: Bucket":               `3: "Bucket" is not a type pattern`,
		"accept:\n- reason: a\n  resource: b\n  path: c[0]":  `4: "c[0]" is not a path pattern`,
		"facts:\n- type: a:b:C":                              "2: a fact needs a type and a role",
		"facts:\n- {type: a:b:C, role: data}":                `2: "data" is not a role`,
		"facts:\n- {type: a:b:C, role: set}":                 "2: the role set needs a path",
		"facts:\n- {type: a:b:C, path: d, role: stateless}":  "2: the role stateless is for a whole type",
		"facts:\n- {type: a:b:C, path: d, role: list-key}":   "2: the role list-key cannot have the value",
		"facts:\n- {type: a:b:C, path: d..e, role: set}":     `2: "d..e" is not a path pattern`,
		"facts:\n- {type: 'a:{b', role: stateless}":          `2: "a:{b" is not a type pattern`,
	} {
		_, err := Load(tree(t, FileName, text))
		if err == nil || !strings.Contains(err.Error(), FileName+":"+want) || errs.Text(err) == err.Error() {
			t.Errorf("%q: %v, want %s and a hint", text, err, want)
		}
	}
}

func TestWhatAnEntryMatches(t *testing.T) {
	const token = "aws:index/securityGroup:SecurityGroup"
	step := Subject{"shop/prod", "step-1", token, "urn:pulumi:prod::shop::" + token + "::web-sg", "", []state.Path{{"ingresses", 2, "toPort"}, {"ingresses"}}}
	deletion := step
	deletion.Paths = nil
	for entry, want := range map[string][2]bool{
		"id: step-1":                             {true, true},
		"id: step-":                              {},
		"id: step-1, stack: prod":                {true, true},
		"id: step-1, stack: 'shop/*'":            {true, true},
		"id: step-1, stack: rod":                 {},
		"type: 'aws:ec2/*'":                      {true, true},
		"type: aws_security_group":               {true, true},
		"type: 'aws:s3/*'":                       {},
		"resource: 'web-*'":                      {true, true},
		"resource: '*shop*'":                     {},
		"resource: 'urn:pulumi:prod::*::web-sg'": {true, true},
		"resource: web-sg, type: 'gcp:*'":        {},
		"resource: web-sg, path: ingress":        {true, false},
		"resource: web-sg, path: ingress.toPort": {},
	} {
		e := load(t, tree(t, FileName, "accept: [{reason: r, "+entry+"}]")).Accept[0]
		if got := [2]bool{e.Matches(step), e.Matches(deletion)}; got != want {
			t.Errorf("%s matches the step and the deletion: %v, want %v", entry, got, want)
		}
	}
}

func TestAnEntryHoldsThroughItsLastDay(t *testing.T) {
	day := time.Date(2030, 1, 31, 0, 0, 0, 0, time.UTC)
	e, forever := Entry{Until: day}, Entry{}
	if e.Expired(day.Add(24*time.Hour-time.Second)) || !e.Expired(day.Add(24*time.Hour)) || forever.Expired(day) {
		t.Error("it expires on the wrong day")
	}
}

func TestAppendKeepsTheRest(t *testing.T) {
	// + stands for the new entry at the indentation before it.
	for before, after := range map[string]string{
		"":                         "accept:\n  +",
		"# notes":                  "# notes\naccept:\n  +",
		"facts: [] # none\n":       "facts: [] # none\naccept:\n  +",
		"accept: [] # none\n":      "accept: # none\n  +",
		"accept: ~\nfacts:\n":      "accept:\n  +facts:\n",
		"accept:\n\n# f\nfacts:\n": "accept:\n  +\n# f\nfacts:\n",
		"accept:\n- id: a   # why\n  reason: |\n    b\n    # c\n\n# f\nfacts:\n": "accept:\n- id: a   # why\n  reason: |\n    b\n    # c\n+\n# f\nfacts:\n",
		"accept:\n    -   {id: a, reason: b}":                                    "accept:\n    -   {id: a, reason: b}\n    +",
		byteOrderMark + "# a\r\n":                                                byteOrderMark + "# a\r\naccept:\r\n  +",
	} {
		file := load(t, tree(t, FileName, before))
		if err := file.Append(Entry{ID: "new", Reason: "yes"}); err != nil {
			t.Errorf("%q: %v", before, err)
		}
		head, tail, _ := strings.Cut(after, "+")
		added := "- id: new\n" + head[strings.LastIndex(head, "\n")+1:] + "  reason: \"yes\"\n"
		if strings.Contains(before, "\r") {
			added = strings.ReplaceAll(added, "\n", "\r\n")
		}
		if got, _ := os.ReadFile(file.Path); string(got) != head+added+tail {
			t.Errorf("%q became %q, want %q", before, got, head+added+tail)
		}
	}
}

func TestARefusedEntryChangesNothing(t *testing.T) {
	for before, e := range map[string]Entry{"accept: [{id: a, reason: b}]\n": {ID: "c", Reason: "d"}, "# a\n": {ID: "c", Reason: " "}} {
		file := load(t, tree(t, FileName, before))
		err := file.Append(e)
		if got, _ := os.ReadFile(file.Path); err == nil || errs.Text(err) == err.Error() || string(got) != before {
			t.Errorf("%q became %q: %v", before, got, err)
		}
	}
}

func TestAppendedTextsComeBack(t *testing.T) {
	dir := tree(t, ".git", "", "infra/x", "")
	rapid.Check(t, func(rt *rapid.T) {
		os.Remove(filepath.Join(dir, FileName))
		file := load(t, filepath.Join(dir, "infra"))
		for i := range 2 {
			text := "a" + rapid.String().Draw(rt, "text") + strings.Repeat(" b", 60*i)
			e := Entry{ID: "drift-1", Summary: text, Reason: text, Until: time.Date(2030, 1, 31, 0, 0, 0, 0, time.UTC)}
			if err := file.Append(e); err != nil {
				rt.Fatal(err)
			}
			if got := load(t, dir).Accept[i]; got.Reason != strings.TrimSpace(text) || got.Summary != got.Reason || got.Until != e.Until {
				rt.Fatalf("%q came back as %+v", text, got)
			}
		}
	})
}

func FuzzParseAndInsert(f *testing.F) {
	f.Add("accept:\r- {id: a, reason: b}\rfacts:\r- {type: 'a:*', path: '**.b[\"c\"]', role: opens, value: d e}")
	f.Fuzz(func(t *testing.T, text string) {
		if file, top, err := parse("f", []byte(text)); err == nil {
			file.Table().Type("a:b:C").Property(state.Path{"b", 0, "c"})
			if grown := insert(text, top, []string{"- id: new"}); !strings.Contains(grown, "- id: new") {
				t.Errorf("%q became %q", text, grown)
			}
		}
	})
}

func TestGitsCeilingEndsTheSearch(t *testing.T) {
	dir := tree(t, ".git", "", FileName, "not yaml: [", "a/b/x", "")
	t.Setenv("GIT_CEILING_DIRECTORIES", dir)
	if got := load(t, filepath.Join(dir, "a/b")).Path; got != filepath.Join(dir, "a/b", FileName) {
		t.Errorf("found %s", got)
	}
}

func TestAPatternMustCoverEveryPart(t *testing.T) {
	file := load(t, tree(t, FileName, "accept:\n- {resource: tmp-*, stack: acme/prod, reason: ok}\n- {id: flap-1, reason: ok}\n"))
	part := func(name string) Subject {
		return Subject{Stack: "acme/shop/prod", ID: "cascade-1", URN: state.URN("urn:pulumi:prod::shop::a:b:C::" + name)}
	}
	echo, now := part("db"), time.Now()
	echo.EchoOf = "flap-1"
	if file.Accepting(now, part("tmp-a"), part("db")) != nil || file.Accepting(now, part("tmp-a"), part("tmp-b")) == nil || file.Accepting(now, echo) == nil {
		t.Error("only what is wholly covered, or follows from an accepted id, is accepted")
	}
}
