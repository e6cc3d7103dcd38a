package transcript

import (
	"strconv"
	"strings"
)

// childPath appends a key in Pulumi's property-path syntax.
func childPath(path, key string) string {
	plain := key != "" && !isDigit(key[0])
	for _, c := range []byte(key) {
		plain = plain && (isAlphanumeric(c) || c == '_')
	}
	switch {
	case !plain:
		return path + `["` + strings.ReplaceAll(key, `"`, `\"`) + `"]`
	case path == "":
		return key
	}
	return path + "." + key
}

func indexPath(path string, i int) string { return path + "[" + strconv.Itoa(i) + "]" }

// topLevel returns the first element of a path.
func topLevel(path string) string {
	if strings.HasPrefix(path, `["`) {
		if end := strings.Index(path, `"]`); end >= 0 {
			return path[:end+2]
		}
	} else if end := strings.IndexAny(path, ".["); end >= 0 {
		return path[:end]
	}
	return path
}

// isBookkeeping reports whether a key is a provider's note to itself. __provider is not: it is
// the code of a dynamic provider.
func isBookkeeping(key string) bool { return strings.HasPrefix(key, "__") && key != "__provider" }
