package flap

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stackhist/hist/query/internal/history"
	. "github.com/stackhist/hist/query/internal/testhistory"
)

// play returns a history of the input p. Each step is RUN=JSON. RUN is r for a refresh, u for an update from an
// unknown commit, or else a clean commit and perhaps /BRANCH. The JSON is - for no value. After it, ! keeps the
// output as it was, ^ replaces the resource, and ~ puts p under ignoreChanges from then on.
func play(steps string) []Run {
	var runs []Run
	id, output, options := "first", `"p":null`, ``
	for i, step := range strings.Fields(steps) {
		how, text, _ := strings.Cut(step, "=")
		value := strings.TrimRight(text, "!^~")
		input := `"p":` + value
		if value == "-" {
			input = ""
		}
		if !strings.Contains(text, "!") {
			output = input
		}
		if strings.Contains(text, "^") {
			id = fmt.Sprint("id-", i)
		}
		if strings.Contains(text, "~") {
			options = `"ignoreChanges":["p"]`
		}
		x := Thing("x", input).As(id).With(options)
		x.Outputs = Props(output)
		switch commit, branch, _ := strings.Cut(how, "/"); how {
		case "r":
			runs = append(runs, Refresh(x))
		case "u":
			runs = append(runs, Up(x))
		default:
			runs = append(runs, Up(x).On(commit).Env(string(Branch), branch))
		}
	}
	return runs
}

func plays(name, want, steps string) Case { return Says(name, want, play(steps)...) }

// each words the flaps of a history.
func each(word func(*Verdict) string) func(*history.History) []string {
	return func(h *history.History) (said []string) {
		for _, v := range NewFinder(h).Find(h.Everything()) {
			said = append(said, word(v))
		}
		return said
	}
}

func TestCauses(t *testing.T) {
	const inDocument = `c1="{\"a\":1}" r="{\"a\":1,\"b\":1}"! c1="{\"a\":1}"! r="{\"a\":1,\"b\":1}"!`
	const first, second = `"{\"a\":1,\"b\":2}"`, `"{\"b\":2,\"a\":1}"`
	// A run ends on the hour, and the first at one o'clock.
	const clocks = `u="2025-01-01T00:59:30Z" u="2025-01-01T01:59:30Z" u="2025-01-01T02:59:30Z" u="2025-01-01T03:59:30Z"`
	cases := []Case{
		plays("reorderings", "reorder", `c1=[1,2] r=[2,1] c1=[1,2] r=[2,1]`),
		plays("too few", "", `c1=[1,2] r=[2,1] c1=[1,2]`),
		plays("orders that commits chose", "", `c1=[1,2,3] c2=[2,1,3] c3=[3,2,1] c4=[1,3,2]`),
		plays("reformattings", "json-format", "c1="+first+" r="+second+" c1="+first+" r="+second),
		plays("injections", "default-injection", `c1=- r=5 c1=- r=5`),
		plays("injections in a document", "default-injection", inDocument),
		plays("another value each time", "", `c1=- r=5 c1=- r=6`),
		plays("a refresh that found none", "", `c1=- r=5 c1=- r=- r=5`),
		plays("fresh on reruns", "volatile", `c1=1 c1=2 c1=3 c1=4`),
		plays("fresh on new commits", "", `c1=1 c2=2 c3=3 c4=4`),
		plays("the time of the run", "volatile", clocks),
		plays("a time that other updates leave alone", "", `u="2025-01-01T00:59:30Z" u="2025-01-01T01:59:30Z" u="2025-01-01T01:59:30Z" `+
			`u="2025-01-01T03:59:30Z" u="2025-01-01T03:59:30Z" u="2025-01-01T05:59:30Z"`),
		plays("another time", "", strings.ReplaceAll(clocks, "2025", "2024")),
		plays("respelled unasked", "oscillation", `c1="A" r="a" c1="A" r="a"`),
		plays("the cloud keeps setting it", "oscillation", `c1=2 r=5 c2=2 r=7 c3=2 r=4`),
		plays("drift, twice", "", `c1=2 r=5 c2=2 r=7 c3=2`),
		plays("decided by the branch", "oscillation", `c1/a=1 c2/b=2 c3/a=1 c4/b=2`),
		plays("decided by each commit", "", `c1/a=1 c2/a=2 c3/a=1 c4/a=2`),
		plays("redeployments", "oscillation", `c1=1 c2=2 c1=1 c2=2 c1=1`),
		plays("a rollback, and forward", "", `c1=1 c2=2 c1=1 c2=2`),
		plays("restless", "oscillation", `u=1 u=2 u=1 u=2 u=1`),
		plays("trying out", "", `u=1 u=2 u=1 u=2`),
		plays("parts of a reordered list", "reorder", `c1=[{"a":1},{"a":2}] r=[{"a":2,"d":9},{"a":1,"d":9}] c1=[{"a":1},{"a":2}] r=[{"a":2,"d":9},{"a":1,"d":9}]`),
	}
	Check(t, cases, each(func(v *Verdict) string { return string(v.Cause) }))
	for _, r := range rules {
		if !slices.ContainsFunc(cases, func(c Case) bool { return c.Want == string(r.cause) }) {
			t.Errorf("%s has no case", r.cause)
		}
	}
}

func TestEffects(t *testing.T) {
	beside := func(commits ...string) (runs []Run) {
		for i, commit := range commits {
			runs = append(runs, Up(Thing("x", fmt.Sprintf(`"p":%s,"image":%d`, []string{"[1,2]", "[2,1]"}[i%2], i)).Written()).On(commit))
		}
		return runs
	}
	Check(t, []Case{
		plays("the provider acts", "p update warning", `c1=[1,2] r=[2,1] c1=[1,2] r=[2,1]`),
		plays("it replaces", "p replace critical", `c1=[1,2] r=[2,1] c1=[1,2]^ r=[2,1]`),
		plays("releases replace it", "p none info", `c1=1 r=5! c2=2^ r=6! c3=2! r=6! c4=3^ r=7! c5=3! r=7!`),
		plays("it does nothing", "p none info", `c1=[1,2] r=[2,1] c1=[1,2]! r=[2,1]`),
		Says("only beside releases", "p none info", beside("c1", "c2", "c3", "c4")...),
		Says("only beside another flap", "image update warning; p unknown warning", beside("c1", "c1", "c1", "c1")...),
	}, each(func(v *Verdict) string { return fmt.Sprint(v.Path, " ", v.Effect, " ", v.Severity) }))
}

func TestWhetherItGoesOn(t *testing.T) {
	const flapping, scaled = `c1=[1,2] r=[2,1] c1=[1,2] r=[2,1] c1=[1,2] `, `c1=2 r=5 c1=2 r=7 c1=2 r=4 `
	Check(t, []Case{
		plays("one chance has passed", "true", flapping+`r=[1,2]`),
		plays("two have", "false", flapping+`r=[1,2] r=[1,2]`),
		plays("updates give no chance to a refresh's flap", "true", flapping+`c1=[1,2] c1=[1,2]`),
		plays("refreshes go on under ignoreChanges", "false", scaled+`c2=4~ r=6 r=3`),
		plays("updates act in spite of it", "true", scaled+`c2=2~ r=6 c2=2`),
	}, each(func(v *Verdict) string { return fmt.Sprint(v.Open) }))
}

func TestAShuffledList(t *testing.T) {
	Check(t, []Case{
		plays("sorted", "false", `c1=[2,1,3] r=[1,2,3] c1=[2,1,3] r=[1,2,3]`),
		plays("sorted, with a new item", "false", `c1=[2,1] r=[1,2] c1=[2,1] r=[1,2] c2=[2,1,3] r=[1,2,3] c2=[2,1,3] r=[1,2,3]`),
		plays("by the program", "false", `u=[1,2] u=[2,1] u=[1,2] u=[2,1]`),
		plays("another order in each read", "true", `c1=[2,1,3] r=[1,2,3] c1=[2,1,3] r=[3,2,1]`),
		plays("from read to read", "true", `c1=[1,2] r=[2,1] r=[1,2] r=[2,1]`),
		plays("now and then the program's", "true", `c1=[1,2] r=[2,1] c1=[1,2] r=[1,2] r=[2,1]`),
	}, each(func(v *Verdict) string { return fmt.Sprint(v.Shuffled) }))
}

// reruns returns four updates of one commit.
func reruns(resources func(i int) []Resource) (runs []Run) {
	for i := range 4 {
		runs = append(runs, Up(resources(i)...).On("c1"))
	}
	return runs
}

func TestFlapsThatNoInputShows(t *testing.T) {
	written := func(inputs, outputs string) []Run {
		return reruns(func(i int) []Resource {
			return []Resource{Thing("x", inputs).Out(strings.ReplaceAll(outputs, "#", fmt.Sprint(i))).Written()}
		})
	}
	secret := func(i int) Resource { return Thing("x", `"key":`+Secret(fmt.Sprint("AAA", i))) }
	uncounted, onNewCommits := written(`"p":1`, ``), reruns(func(i int) []Resource { return []Resource{secret(i).Written()} })
	for i := range uncounted {
		uncounted[i], onNewCommits[i] = uncounted[i].Counting("same", 1), onNewCommits[i].On(fmt.Sprint("c", i))
	}
	Check(t, []Case{
		Says("another spelling", "p oscillation", written(`"p":"A"`, `"p":"a"`)...),
		Says("while a counter moves", "p oscillation", written(`"p":"A"`, `"p":"a","revision":#`)...),
		Says("spelling before value", "p reorder", written(`"p":[1,2],"q":1`, `"p":[2,1],"q":2`)...),
		Says("value before a label", "q oscillation", written(`"q":1,"labels":{"a":1}`, `"q":2,"labels":{"a":1,"b":1}`)...),
		Says("label before a default", "labels.b default-injection", written(`"s":{"a":1},"labels":{"a":1}`, `"s":{"a":1,"b":1},"labels":{"a":1,"b":1}`)...),
		Says("a default in a document", "p default-injection", written(`"p":"{\"a\":1}"`, `"p":"{\"a\":1,\"b\":1}"`)...),
		Says("an output of its own", " unseen", written(`"p":1`, `"arn":"a"`)...),
		Says("a hash in an input's place", " unseen", written(`"userData":"run"`, `"userData":"`+strings.Repeat("0f", 20)+`"`)...),
		Says("a difference that does not last", " unseen", written(`"p":9`, `"p":#`)...),
		Says("too many suspects", " unseen", written(`"a":1,"b":1,"c":1,"d":1`, `"a":2,"b":2,"c":2,"d":2`)...),
		Says("a tag that moves", "", written(`"p":1`, `"tags":{"a":#}`)...),
		Says("no update is counted", "", uncounted...),
		Says("a secret that is rotated", "", onNewCommits...),
		Says("a secret that replaces on reruns", "key volatile", reruns(func(i int) []Resource { return []Resource{secret(i).As(fmt.Sprint(i))} })...),
		Says("new ciphertext alone", "", reruns(func(i int) []Resource { return []Resource{secret(i)} })...),
	}, each(func(v *Verdict) string { return v.Path + " " + string(v.Cause) }))
}

func TestWhatAFlapFollows(t *testing.T) {
	fed := func(source func(digest string) Resource) []Run {
		return reruns(func(i int) []Resource {
			digest := fmt.Sprintf(`"digest":"sha-000%d"`, i)
			return []Resource{source(digest), Thing("app", digest).From("digest", "image")}
		})
	}
	Check(t, []Case{
		Says("another flap", "image false; app true", fed(func(digest string) Resource { return Thing("image", digest) })...),
		Says("a release", "", fed(func(digest string) Resource { return Thing("image", digest).With(`"external":true`) })...),
	}, each(func(v *Verdict) string { return fmt.Sprint(v.Identity.URN().Name(), " ", v.Origin != nil) }))
}
