package providers

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/state"
)

// IsNamePath reports whether an input is a resource's own physical name.
func IsNamePath(path string) bool { return strings.EqualFold(path, "name") || path == "metadata.name" }

// IsNameKey reports whether an input's path ends as those of physical names do.
func IsNameKey(path string) bool {
	key := path[strings.LastIndexByte(path, '.')+1:]
	return strings.HasSuffix(strings.ToLower(key), "name") || key == "bucket" || key == "identifier"
}

// Regenerated reports whether an input is an auto-name, which every replacement makes up anew.
func Regenerated(after *state.Resource, c diff.Change) bool {
	was, _ := c.Old.(string)
	is, _ := c.New.(string)
	if was == "" || len(was) != len(is) {
		return false
	}
	isName := IsNameKey(c.Path.String())
	random := hasRandomSuffix(was, is, after.URN.Name())
	if FilledIn(after.Inputs(), c.Path) {
		return isName || random
	}
	// A dependency often has the same logical name, and its auto-name then looks like this one's.
	property, _ := c.Path[0].(string)
	if len(after.DependenciesOf(property)) > 0 && !IsNamePath(c.Path.String()) {
		return false
	}
	return random && (isName || strings.Contains(after.ID, is))
}

// suffixLengths are those of the random endings of bridged providers and of Kubernetes.
var suffixLengths = []int{7, 8}

// hasRandomSuffix reports whether two names hold the logical one, whatever its punctuation, and
// differ only in a short random ending after it.
func hasRandomSuffix(was, is, logical string) bool {
	was, is, logical = lettersAndDigits(was), lettersAndDigits(is), lettersAndDigits(logical)
	if len(was) != len(is) || logical == "" {
		return false
	}
	for _, length := range suffixLengths {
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

var autoName = regexp.MustCompile(`^(.+?)-?[0-9a-f]{7,8}$`)

// NameStem returns a physical name without its random ending, or "" if it has none.
func NameStem(name string) string {
	if match := autoName.FindStringSubmatch(name); match != nil {
		return match[1]
	}
	return ""
}

// IsAutoName reports whether a value is a name that a provider made of a resource's logical name and a random ending.
func IsAutoName(urn state.URN, value any) bool {
	name, _ := value.(string)
	stem := NameStem(name)
	return stem != "" && lettersAndDigits(stem) == lettersAndDigits(urn.Name())
}

// FollowsName reports whether an input may change only because its resource is renamed: a name that a
// provider makes up, or a tag that repeats the logical name.
func FollowsName(urn state.URN, path state.Path, value any) bool {
	return IsAutoName(urn, value) || IsMetadata(path)
}
