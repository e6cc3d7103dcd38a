package replace

import (
	"fmt"
	"testing"

	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/history"
	. "github.com/stackhist/hist/query/internal/testhistory"
)

func TestKeysWhoseInputsDidNotChange(t *testing.T) {
	const old, edited = `"zone":"a","image":"a"`, `"zone":"a","image":"b"`
	forKey := func(name, key string) Said { return Took(name, state.StepEvent{Op: "replace", Paths: []string{key}}) }
	Check(t, []Case{
		Says("no events", "vm input [image] false", Up(vm(old)), Up(next(edited))),
		Says("the provider's own diff", "vm provider-diff [zone] true", Up(vm(old)), Up(next(edited)).Logged(forKey("vm", "zone"))),
		Says("drift", "vm drift [zone] true", Up(vm(old)), Up(next(edited)).Logged(Saw(vm(old), vm(`"zone":"z","image":"a"`)), forKey("vm", "zone"))),
		Says("beside one that was found gone", "vm provider-diff [zone] true", Up(oldNet, vm(old)),
			Up(oldNet.As("net-new"), next(old)).Counting("replace", 1).Counting("create", 1).Logged(Missed(oldNet), forKey("vm", "zone"))),
		Says("a key that is no property", "vm input [image] false", Up(vm(old)), Up(next(edited)).Logged(forKey("vm", "image_id"))),
		Says("a dependency that is deleted first", "net input [cidr] true", Up(oldNet, vm(old).From("zone", "net")),
			Up(newNet, next(edited).From("zone", "net")).Logged(forKey("net", "cidr"), forKey("vm", "zone"))),
	}, func(h *history.History) []string {
		return lists.Map(Find(h, h.Everything()).Cascades, func(c *Cascade) string {
			return fmt.Sprint(c.Root.URN.Name(), " ", c.Root.Cause, " ", c.Root.Paths(), " ", c.Certain())
		})
	})
}
