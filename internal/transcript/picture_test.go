package transcript

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/state"
)

// update puts property lines, whose top-level keys start in the third column, below a header.
func update(printed string) string {
	return "~ a:b:C: (update)\n    [urn=urn:pulumi:dev::app::a:b:C::d]\n" + prefixed("  ")(strings.TrimPrefix(printed, "\n"))
}

var standIns = map[string]any{
	"UNKNOWN": unknown, "OLD?": oldSide.hidden(), "NEW?": newSide.hidden(),
	"OLD=": state.Special{Kind: "hidden", Identity: "old" + alike}, "NEW=": state.Special{Kind: "hidden", Identity: "new" + alike},
	"OLD#": oldSide.secret(), "NEW#": newSide.secret(), "#": printedSecret, "STORED#": state.Secret{Ciphertext: "v1:a:b"},
	"ASSET1": state.Special{Kind: "archive", Identity: "1111111ffff"}, "ASSET2": state.Special{Kind: "archive", Identity: "2222222"},
	"REFERENCE": state.Special{Kind: "resource", Identity: "urn:pulumi:dev::app::a:b:C::e::7"},
}

// tree reads JSON with single quotes, in which some strings are standIns.
func tree(t *testing.T, text string) map[string]any {
	t.Helper()
	if text == "" {
		return nil
	}
	var value any
	if err := json.Unmarshal([]byte(strings.ReplaceAll(text, "'", `"`)), &value); err != nil {
		t.Fatal(text, err)
	}
	return mapLeaves(value, func(leaf any) any {
		if name, _ := leaf.(string); standIns[name] != nil {
			return standIns[name]
		}
		return leaf
	}).(map[string]any)
}

var wide = strings.Repeat("x", 150)

const swappedNames = `
~ rules: [
    ~ [0]: {
            ~ name: "a" => "b"
          }
    ~ [1]: {
            ~ name: "b" => "a"
          }
  ]`

const scriptDiff = `
~ s: 
      ...
      three
      four
    - five
    + 5
      six
      seven
      ...`

var pictureCases = map[string]struct{ printed, base, before, after string }{
	"scalars": {
		"~ a: \"x => y\" => 1.5\n~ b: true => [unknown]\n+ c: <null>\n- d: {}\n~ k: v: 1 => 2", `{'a':'stale','e':1}`,
		`{'a':'x => y','b':true,'d':{},'e':1,'k: v':1}`, `{'a':1.5,'b':'UNKNOWN','c':null,'e':1,'k: v':2}`,
	},
	"another type": {"- a: \"80\"\n+ a: [\n+     [0]: 80\n  ]", ``, `{'a':'80'}`, `{'a':[80]}`},
	"from blank":   {`+ a: "x"`, `{'a':''}`, `{'a':''}`, `{'a':'x'}`},
	"siblings":     {"~ o: {\n    ~ a: 1 => 2\n  }", `{'o':{'a':1,'b':2}}`, `{'o':{'a':1,'b':2}}`, `{'o':{'a':2,'b':2}}`},
	"a listed object lacks only blanks": {
		"~ o: {\n    ~ a: 1 => 2\n      b: 2\n  }", `{'o':{'gone':1,'c':'','__defaults':['c']}}`,
		`{'o':{'a':1,'b':2,'c':'','__defaults':['c']}}`, `{'o':{'a':2,'b':2,'c':'','__defaults':['c']}}`,
	},

	"holes":              {"~ l: [\n    ~ [1]: 2 => 5\n  ]", `{'l':[1,2,3]}`, `{'l':[1,2,3]}`, `{'l':[1,5,3]}`},
	"holes with no base": {"~ l: [\n    ~ [1]: 2 => 5\n  ]", ``, `{'l':[null,2]}`, `{'l':[null,5]}`},
	"a set":              {"~ l: [\n    + [0]: 9\n    - [1]: 2\n  ]", `{'l':[1,2,3]}`, `{'l':[1,2,3]}`, `{'l':[9,1,3]}`},
	"already added":      {"~ l: [\n    + [1]: 2\n  ]", `{'l':[1,2]}`, `{'l':[1]}`, `{'l':[1,2]}`},
	"a blanked member":   {"~ l: [\n    - [0]: \"a\"\n      [1]: \"b\"\n  ]", ``, `{'l':['a','b']}`, `{'l':['','b']}`},
	"another order":      {"~ l: [\n    ~ [0]: 3 => 1\n    ~ [2]: 1 => 3\n  ]", `{'l':[1,2,3]}`, `{'l':[3,2,1]}`, `{'l':[1,2,3]}`},
	"swapped in part": {
		swappedNames, `{'rules':[{'name':'a','port':22},{'name':'b','port':80}]}`,
		`{'rules':[{'name':'a','port':22},{'name':'b','port':80}]}`, `{'rules':[{'name':'b','port':22},{'name':'a','port':80}]}`,
	},
	"swapped, with the rest unknown": {swappedNames, ``, `{'rules':['OLD?','OLD?']}`, `{'rules':['NEW?','NEW?']}`},

	"JSON": {
		"~ p: (json) {\n    ~ a: \"<\" => \">\"\n      b: 1\n  }", `{'p':'{\'a\': \'<\', \'b\': 1, \'c\': []}'}`,
		`{'p':'{\'a\':\'<\',\'b\':1,\'c\':[]}'}`, `{'p':'{\'a\':\'>\',\'b\':1,\'c\':[]}'}`,
	},
	"JSON to YAML":    {"~ p: (json => yaml) {\n    ~ a: 1 => 2\n  }", ``, `{'p':'{\'a\':1}'}`, `{'p':'a: 2\n'}`},
	"JSON to unknown": {"~ p: (json) {\n    - a: 1\n  }\n => [unknown]\n+ q: 1", ``, `{'p':'{\'a\':1}'}`, `{'p':'UNKNOWN','q':1}`},
	"secret to JSON":  {"~ p: [secret] => (json) {\n    + a: 1\n  }\n", ``, `{'p':'OLD#'}`, `{'p':'{\'a\':1}'}`},
	"unchanged JSON":  {"  p: (json) {\n      a: 1\n  }\n", `{'p':'{ \'a\': 1 }'}`, `{'p':'{ \'a\': 1 }'}`, `{'p':'{ \'a\': 1 }'}`},
	"respelled JSON":  {`~ p: "\"[1, 2]\"" => "\"[1,2]\""`, ``, `{'p':'[1, 2]'}`, `{'p':'[1,2]'}`},
	"JSON with no mark": {
		"~ p: (json) {\n      a: 1\n  }", `{'p':'{ \'a\': 1, \'b\': null }'}`, `{'p':'OLD?'}`, `{'p':'NEW?'}`,
	},
	"empty JSON":       {"~ p: (json)   + q: 1", ``, `{'p':'OLD?'}`, `{'p':'NEW?','q':1}`},
	"JSON cut short":   {"~ p: (json) [\n    ~ [0]: 1 => 2\n    ~ [1]: 2 => 1", ``, `{'p':'OLD?'}`, `{'p':'NEW?'}`},
	"a mask in JSON":   {"~ p: (json) {\n    ~ a: \"x\" => \"***\"\n  }", ``, `{'p':'OLD?'}`, `{'p':'NEW?'}`},
	"a list cut short": {"~ l: [\n    ~ [0]: 1 => 2\n    ~ [1]: 2 => 1\n+ b: 1", ``, `{'l':[1,2,'OLD?']}`, `{'l':[2,1,'NEW?'],'b':1}`},
	"lines left out":   {"~ o: {\n    ~ a: 1 => 2\n...\n  }", ``, `{'o':{'a':1,'…':'OLD?'}}`, `{'o':{'a':2,'…':'NEW?'}}`},

	"lines": {
		scriptDiff, `{'s':'one\ntwo\n\nthree\nfour  \nfive\nsix\nseven\neight\nnine\n'}`,
		`{'s':'one\ntwo\n\nthree\nfour  \nfive\nsix\nseven\neight\nnine\n'}`, `{'s':'one\ntwo\n\nthree\nfour  \n5\nsix\nseven\neight\nnine\n'}`,
	},
	"lines that do not fit": {
		scriptDiff, `{'s':'other\ntext'}`, `{'s':'...\nthree\nfour\nfive\nsix\nseven\n...'}`, `{'s':'...\nthree\nfour\n5\nsix\nseven\n...'}`,
	},
	"lines that fit twice": {"~ s: \n      ...\n    - a\n    + b\n      ...", `{'s':'x\na\na\nx'}`, `{'s':'...\na\n...'}`, `{'s':'...\nb\n...'}`},
	"only a blank line":    {"~ s: \n      a\n      b", `{'s':'a\nb'}`, `{'s':'OLD?'}`, `{'s':'NEW?'}`},
	"a truncated line": {
		"~ s: \n      a\n    - " + wide + "...\n    + " + wide + "y...", `{'s':'a\n` + wide + `1'}`, `{'s':'a\n` + wide + `1'}`, `{'s':'NEW?'}`,
	},

	"secrets": {
		"~ a: [secret] => [secret]\n  b: [secret]\n  c: [secret]\n+ d: [secret]", `{'a':'STORED#','b':'STORED#'}`,
		`{'a':'OLD#','b':'STORED#','c':'#'}`, `{'a':'NEW#','b':'STORED#','c':'#','d':'NEW#'}`,
	},
	"shown secrets": {
		"~ a: \"hunter1\" => \"hunter2\"\n  b: \"hunter3\"", `{'a':'STORED#','b':'STORED#'}`, `{'a':'OLD#','b':'STORED#'}`, `{'a':'NEW#','b':'STORED#'}`,
	},
	"masks": {
		"~ a: \"***\" => \"***\"\n~ b: [REDACTED] => 1\n  c: \"arn:***:role\"\n~ d: \"pw=[secret]\" => \"pw=[secret] \"", `{'c':'arn:123:role'}`,
		`{'a':'OLD?','b':'OLD?','c':'arn:123:role','d':'OLD?'}`, `{'a':'NEW?','b':1,'c':'arn:123:role','d':'NEW?'}`,
	},
	"masked keys": {"~ ***: 1 => 2\n  ***: 3", ``, `{'***':1,'*** (2)':3}`, `{'***':2,'*** (2)':3}`},
	"truncated": {
		"+ a: \"1\\n2\\n3\\n...\"\n  b: \"" + wide + "...\"", `{'b':'` + wide + `yz'}`, `{'b':'` + wide + `yz'}`, `{'a':'NEW?','b':'` + wide + `yz'}`,
	},
	"printed alike": {`~ a: "x" => "x"`, `{'a':'x'}`, `{'a':'OLD='}`, `{'a':'NEW='}`},
	"wrapped":       {`~ a: "the start of a str`, ``, `{'a':'OLD?'}`, `{'a':'NEW?'}`},
	"hidden":        {"~ o.a (hidden)\n~ l[*].x (hidden)", `{'o':{'a':1,'b':2},'l':[1]}`, `{'o':{'a':'OLD?','b':2},'l':'OLD?'}`, `{'o':{'a':'NEW?','b':2},'l':'NEW?'}`},

	"an archive": {
		"~ code: archive(assets:1111111->2222222) {\n    ~ \"a.js\": asset(text:1->2) {\n        }\n      }\n  }\n+ z: 1", `{'code':'ASSET1'}`,
		`{'code':'ASSET1'}`, `{'code':'ASSET2','z':1}`,
	},
	"a reference": {
		"+ r: {\n    + URN: \"urn:pulumi:dev::app::a:b:C::e\"\n    + ID : \"7\"\n    + PackageVersion: \"\"\n  }", ``, `{}`, `{'r':'REFERENCE'}`,
	},
}

func TestComplete(t *testing.T) {
	for name, c := range pictureCases {
		t.Run(name, func(t *testing.T) {
			base := tree(t, c.base)
			before, after := parse(t, update(c.printed)).Steps()[0].Inputs.Complete(base)
			equal(t, "before", before, tree(t, c.before))
			equal(t, "after", after, tree(t, c.after))
			equal(t, "base", base, tree(t, c.base))
		})
	}
}

// However a text is cut, flattened or completed, what it marks as changed does not come out equal.
func TestDamagedDiffsKeepTheirChanges(t *testing.T) {
	for name, c := range pictureCases {
		if !strings.ContainsAny(strings.TrimPrefix(c.printed, "\n")[:1], "+-~") {
			continue
		}
		whole := update(c.printed)
		texts := []string{manglings["collapsed"](whole), eachLine(strings.TrimSpace)(whole), wrapHard(50)(whole)}
		for end := len(update("~ a")); end < len(whole); end++ {
			texts = append(texts, whole[:end])
		}
		for _, text := range texts {
			got := parse(t, text)
			for _, base := range []string{"", c.base, c.before, c.after} {
				if before, after := got.Steps()[0].Inputs.Complete(tree(t, base)); reflect.DeepEqual(before, after) {
					t.Errorf("%s with the base %s is no change:\n%s", name, base, text)
				}
			}
		}
	}
}

func TestCreationsAndDeletions(t *testing.T) {
	steps := parse(t, `+ a:b:C: (create)
    [urn=urn:pulumi:dev::app::a:b:C::new]
    key: [secret]
- a:b:C: (delete)
    [urn=urn:pulumi:dev::app::a:b:C::old]
    key: [secret]
- a:b:C: (delete)
    [urn=urn:pulumi:dev::app::a:b:C::bare]
`).Steps()
	base := tree(t, `{'key':'STORED#'}`)
	before, after := steps[0].Inputs.Complete(base)
	equal(t, "creation", [2]map[string]any{before, after}, [2]map[string]any{nil, tree(t, `{'key':'NEW#'}`)})
	before, after = steps[1].Inputs.Complete(base)
	equal(t, "deletion", [2]map[string]any{before, after}, [2]map[string]any{base, nil})
	equal(t, "no properties", steps[2].Inputs, nil)
}

func TestMayHideChanges(t *testing.T) {
	for printed, want := range map[string]bool{"~ a: 1 => 2": false, "  a: 1": true, "~ a: 1 => 2\n  b: [secret]": true} {
		equal(t, printed, parse(t, update(printed)).Steps()[0].Inputs.MayHideChanges, want)
	}
}

func TestMisfitsTellOutputsFromInputs(t *testing.T) {
	picture := parse(t, update("~ arn: \"a\" => [unknown]\n~ size: 1 => 2")).Steps()[0].Inputs
	equal(t, "inputs", picture.Misfits(tree(t, `{'size':1}`)), 1)
	equal(t, "outputs", picture.Misfits(tree(t, `{'arn':'a','size':1}`)), 0)
}

func TestAnyIndexTakesLittleMemory(t *testing.T) {
	before, _ := parse(t, update("~ l: [\n    ~ [2000000000]: 1 => 2\n  ]")).Steps()[0].Inputs.Complete(nil)
	equal(t, "members", len(before["l"].([]any)), maxHoles+1)
}

func TestWholePictures(t *testing.T) {
	for name, c := range map[string]struct{ marks, inputs, outputs, next, before, after string }{
		"secrets": {
			`'detailedDiff':{'a.inner':{'kind':'update','inputDiff':true}}`, `{'a':'[secret]','b':'[secret]'}`, `{}`, `{'a':'[secret]','b':'[secret]'}`,
			`{'a':'OLD#','b':'#'}`, `{'a':'NEW#','b':'#'}`,
		},
		"a named property": {
			`'diffReasons':['a','provider']`, `{'a':{'k':'[secret]'}}`, `{}`, `{'a':{'k':'[secret]'}}`, `{'a':{'k':'OLD#'}}`, `{'a':{'k':'NEW#'}}`,
		},
		"drift in the outputs": {
			`'detailedDiff':{'a':{'kind':'update'},'l[1]':{'kind':'add'}}`, `{'a':1,'l':[1,2]}`, `{'a':5,'l':[1],'id':'x'}`, `{'a':1,'l':[1,2]}`,
			`{'a':5,'l':[1]}`, `{'a':1,'l':[1,2]}`,
		},
		"marked and equal": {`'detailedDiff':{'a':{'kind':'update'}}`, `{'a':1}`, `{'a':1}`, `{'a':1}`, `{'a':'OLD='}`, `{'a':'NEW='}`},
		"masked":           {`'diffReasons':['a']`, `{'a':'x ***'}`, `{}`, `{'a':'X ***'}`, `{'a':'OLD?'}`, `{'a':'NEW?'}`},
		"swapped beside secrets": {
			`'detailedDiff':{'l[0].n':{'kind':'update','inputDiff':true},'l[1].n':{'kind':'update','inputDiff':true}}`,
			`{'l':[{'n':1,'k':'[secret]'},{'n':2,'k':'[secret]'}]}`, `{}`, `{'l':[{'n':2,'k':'[secret]'},{'n':1,'k':'[secret]'}]}`,
			`{'l':'OLD?'}`, `{'l':'NEW?'}`,
		},
		"signed values": {
			`'diffReasons':['a']`, `{'a':{'4dabf18193072939515e22adb298388d':'0def7320c3a5731c473e5ecbe6d01bc7','hash':'2222222','path':'x'}}`, `{}`,
			`{'a':'` + state.UnknownMarker + `'}`, `{'a':'ASSET2'}`, `{'a':'UNKNOWN'}`,
		},
	} {
		text := fmt.Sprintf(`{'op':'update','urn':'urn:pulumi:dev::app::a:b:C::d',%s,'oldState':{'inputs':%s,'outputs':%s},'newState':{'inputs':%s}}`,
			c.marks, c.inputs, c.outputs, c.next)
		before, after := parse(t, strings.ReplaceAll(text, "'", `"`)).Steps()[0].Inputs.Complete(tree(t, `{'ignored':1}`))
		equal(t, name+", before", before, tree(t, c.before))
		equal(t, name+", after", after, tree(t, c.after))
	}
}

func readLog(t *testing.T, file string) *Transcript {
	t.Helper()
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return parse(t, data)
}

// These previews of real providers were recorded both with --diff and with --json.
func TestRecordedDiffsChangeWhatTheirJSONDoes(t *testing.T) {
	files, _ := filepath.Glob("../../testdata/real/*.logs/*.preview.json")
	compared := 0
	for _, file := range files {
		textFile := strings.TrimSuffix(file, ".json") + "-diff.txt"
		if _, err := os.Stat(textFile); err != nil {
			continue
		}
		whole := map[string]Step{}
		for _, s := range readLog(t, file).Steps() {
			whole[s.URN] = s
		}
		for _, s := range readLog(t, textFile).Steps() {
			if s.Op != state.OpUpdate || s.Refresh {
				continue
			}
			old, next := whole[s.URN].Inputs.Complete(nil)
			before, after := s.Inputs.Complete(old)
			equal(t, textFile+": "+s.Name, changedPaths(before, after), changedPaths(old, next))
			compared++
		}
	}
	if compared < 10 {
		t.Errorf("compared only %d updates", compared)
	}
}

func changedPaths(before, after map[string]any) (paths []string) {
	for _, c := range diff.Properties(diff.Inputs, before, after) {
		paths = append(paths, c.Path.String())
	}
	return paths
}

// BenchmarkLargeDiff has one long list in two sizes, so that equal rates show linear time.
func BenchmarkLargeDiff(b *testing.B) {
	for _, megabytes := range []int{1, 10} {
		var text strings.Builder
		text.WriteString(update("~ ids: ["))
		for i := 0; text.Len() < megabytes*1e6; i++ {
			fmt.Fprintf(&text, "      ~ [%d]: \"sg-%016x\" => \"sg-%016x\"\n", i, i, i+7)
		}
		data := []byte(text.String() + "    ]\n")
		b.Run(fmt.Sprintf("parse/%dMB", megabytes), func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := Parse(data); err != nil {
					b.Fatal(err)
				}
			}
		})
		b.Run(fmt.Sprintf("complete/%dMB", megabytes), func(b *testing.B) {
			picture := parse(b, data).Steps()[0].Inputs
			b.SetBytes(int64(len(data)))
			b.ReportAllocs()
			for b.Loop() {
				picture.Complete(nil)
			}
		})
	}
}
