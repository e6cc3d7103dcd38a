package history_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/query/internal/history"
	. "github.com/stackhist/hist/query/internal/testhistory"
)

func namesOf(ids []*index.Identity) []string {
	return lists.Map(ids, func(id *index.Identity) string { return id.URN().Name() })
}

func TestResourcesAreFoundByInputsThatTheyEverHad(t *testing.T) {
	const wanted = `"role":"role-0123456789"`
	steady := []Resource{Thing("role", `"role":"none"`).As("role-0123456789"), Thing("always", wanted), Thing("without", `"size":"large"`)}
	for i := range 10 {
		steady = append(steady, Thing(fmt.Sprint("other", i), fmt.Sprintf(`"role":"other-%d"`, i)))
	}
	with := func(more ...Resource) Run { return Up(slices.Concat(steady, more)...) }
	runs := []Run{
		with(Thing("edited", `"role":"old"`), Thing("again", `"role":"old"`), Thing("once", wanted)),
		with(Thing("edited", wanted)),
		with(Thing("edited", `"role":"new"`), Thing("again", wanted)),
	}
	Read(t, runs, func(h *history.History) {
		agreeing := namesOf(h.MayAgree(Named(h, "role").URN().Type(), Props(wanted)))
		if want := []string{"always", "without", "edited", "again", "once"}; !slices.Equal(agreeing, want) {
			t.Errorf("%v may agree, want %v", agreeing, want)
		}
		naming := namesOf(h.EverNaming("role-0123456789"))
		if want := []string{"always", "edited", "again", "once"}; !slices.Equal(naming, want) {
			t.Errorf("%v name the role, want %v", naming, want)
		}
	})
}
