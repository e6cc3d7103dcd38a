package index

import (
	"strings"
	"unicode"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/state"
)

// regenerated reports whether an input is an auto-name, which every replacement makes up anew.
func regenerated(after *state.Resource, c diff.Change) bool {
	was, _ := c.Old.(string)
	is, _ := c.New.(string)
	if was == "" || len(was) != len(is) {
		return false
	}
	key, _ := c.Path[len(c.Path)-1].(string)
	isName := strings.HasSuffix(strings.ToLower(key), "name") || key == "bucket" || key == "identifier"
	random := hasRandomSuffix(was, is, after.URN.Name())
	if state.IsDefault(after.Inputs(), c.Path) {
		return isName || random
	}
	// A dependency often has the same logical name, and its auto-name then looks like this one's.
	property, _ := c.Path[0].(string)
	if len(after.DependenciesOf(property)) > 0 && c.Path.String() != "metadata.name" && c.Path.String() != "name" {
		return false
	}
	return random && (isName || strings.Contains(after.ID, is))
}

// hasRandomSuffix reports whether two names hold the logical one, whatever its punctuation, and
// differ only in a short random ending after it.
func hasRandomSuffix(was, is, logical string) bool {
	was, is, logical = lettersAndDigits(was), lettersAndDigits(is), lettersAndDigits(logical)
	if len(was) != len(is) || logical == "" {
		return false
	}
	for _, length := range []int{7, 8} {
		stem := len(is) - length
		if stem > 0 && was[:stem] == is[:stem] && strings.HasSuffix(is[:stem], logical) {
			return strings.ContainsAny(was[stem:]+is[stem:], "0123456789") // or they are words
		}
	}
	return false
}

func lettersAndDigits(name string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsLetter(c) || unicode.IsDigit(c) {
			return unicode.ToLower(c)
		}
		return -1
	}, name)
}
