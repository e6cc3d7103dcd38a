package outputs

import (
	"fmt"
	"testing"

	"github.com/stackhist/hist/query/internal/history"
	. "github.com/stackhist/hist/query/internal/testhistory"
)

func TestLosses(t *testing.T) {
	bare := Thing("db", `"size":1,"zone":"a"`)
	whole := bare.Out(`"host":"db.internal"`)
	reader := Thing("app", `"url":"//db.internal"`).From("url", "db")
	dynamic := func(code string) Resource { return Thing("db", `"size":1,"__provider":"`+code+`"`) }
	with := func(version string, r Resource) Run {
		return Up(Provider("p", `"version":"`+version+`"`), r.Under("p"))
	}
	Check(t, []Case{
		Says("nothing reads it", "[host] info open", Up(whole), Up(bare)),
		Says("an input had it", "[host] warning open", Up(whole, reader), Up(bare, reader)),
		Says("a dynamic provider's", "[host] warning open by its code", Up(dynamic("a").Out(`"host":"a"`)), Up(dynamic("b"))),
		Says("it is back", "[host] info", Up(whole), Up(bare), Up(whole)),
		Says("the resource has gone", "[host] info", Up(whole, reader), Up(bare, reader), Up(reader)),
		Says("an upgrade retired it", "[host] info by 2", with("1", whole), with("2", bare)),
		Says("its input went too", "", Up(bare), Up(Thing("db", `"size":1`))),
		Says("it was empty", "", Up(bare.Out(`"hosts":[]`)), Up(bare)),
		Says("only a read returns it", "", Up(bare), Refresh(whole), Up(bare)),
		Says("a read no longer does", "[host] info open", Up(bare), Refresh(whole), Refresh(bare)),
		Says("the resource is only read", "", Up(whole.With(`"external":true`)), Up(bare.With(`"external":true`))),
	}, func(h *history.History) (said []string) {
		for _, l := range Find(h, h.Everything()) {
			text := fmt.Sprint(l.Keys, " ", l.Severity)
			if l.Open {
				text += " open"
			}
			if l.CodeChanged {
				text += " by its code"
			}
			if l.UpgradedTo != "" {
				text += " by " + l.UpgradedTo
			}
			said = append(said, text)
		}
		return said
	})
}
