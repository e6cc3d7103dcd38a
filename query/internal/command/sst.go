package command

import (
	"slices"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
)

// IsSST reports whether a stack's users run SST, and have no pulumi command.
func IsSST(stack index.Stack) bool { return stack.Tool == index.SST }

// sst returns SST's command for one of Pulumi's, or "" if it has none that does no more.
func sst(stack index.Stack, arguments []string) string {
	command := func(verbs ...string) string {
		return words.Command(slices.Concat([]string{"sst"}, verbs, []string{"--stage", stack.Name.Stack})...)
	}
	begins := func(verbs ...string) bool {
		return len(arguments) >= len(verbs) && slices.Equal(arguments[:len(verbs)], verbs)
	}
	last := arguments[len(arguments)-1]
	switch {
	case begins("preview"):
		return command("diff")
	case begins("refresh") && len(arguments) == 1:
		return command("refresh")
	case begins("cancel"):
		return command("unlock")
	case begins("state", "delete"):
		return command("state", "remove", state.URN(last).Name())
	case begins("stack", "export", "--file"):
		return command("state", "export") + " > " + words.Command(last)
	case begins("stack", "import", "--file"):
		// SST has no import. It splits EDITOR at spaces, adds the path of the state, and stores what is then there.
		return "EDITOR=" + words.Command("cp "+last) + " " + command("state", "edit")
	}
	return ""
}
