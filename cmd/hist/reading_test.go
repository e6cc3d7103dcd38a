package main

import (
	"strings"
	"testing"

	"github.com/stackhist/hist/internal/testing/testbackend"
)

func TestAListsMembersGoByTheirNames(t *testing.T) {
	group := func(pairs ...string) testbackend.Resource {
		var members []testbackend.Props
		for _, pair := range pairs {
			name, value, _ := strings.Cut(pair, "=")
			members = append(members, testbackend.Props{"name": name, "value": value})
		}
		return testbackend.Resource{Name: "db", Inputs: testbackend.Props{"parameters": members}}
	}
	s := testbackend.New(t, t.TempDir())
	s.Up(group("work_mem=8192", "timeout=60000", "80=http"))
	s.Up(group("timeout=60000", "work_mem=8192", "80=http"))
	s.Run(testbackend.Update{Kind: "refresh"}, group("timeout=60000", "work_mem=65536", "80=https"))
	isolate(t, s.URL())

	for _, question := range [][]string{{"doctor"}, {"drift"}, {"diff", "3"}, {"blame", "db"}, {"search", "65536"}} {
		if answer := answerOf(t, question...); !strings.Contains(answer, "parameters[work_mem].value") || strings.Contains(answer, "[80]") {
			t.Errorf("hist %s:\n%s", question, answer)
		}
	}
	type property struct{ Side, Path, Value, Version string }
	var values []string
	for _, p := range ask[struct{ Properties []property }](t, "blame", "db", "parameters[work_mem].value").Properties {
		if p.Side == "inputs" {
			values = append(values, p.Version+" "+p.Path+" "+p.Value)
		}
	}
	if got := strings.Join(values, ", "); got != "3 parameters[1].value 65536, 1 parameters[0].value 8192" {
		t.Errorf("the values of work_mem are %s", got)
	}
}

func TestUnexplainedChangesShowWithoutAll(t *testing.T) {
	job := func(count int) testbackend.Resource {
		return testbackend.Resource{Name: "job", Inputs: testbackend.Props{"size": 1}, Outputs: testbackend.Props{"size": 1, "retryCount": count}}
	}
	s := testbackend.New(t, t.TempDir())
	s.Up(job(3))
	s.Run(testbackend.Update{Kind: "refresh"}, job(4))
	isolate(t, s.URL())
	says(t, []string{"doctor"}, "1 unexplained change")
	says(t, []string{"drift"}, "but 1 unexplained change", "retryCount", "3 → 4")
	says(t, []string{"drift", "--all-stacks"}, "1 unexplained change")
	says(t, []string{"report", "-o", "-"}, "1 unexplained change")
}
