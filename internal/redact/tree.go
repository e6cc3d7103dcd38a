package redact

import (
	"bytes"
	"encoding/base64"
	"strings"
)

// Member reports whether a member of an object is a credential. inherited says that the object
// itself lies under a credential's name.
func Member(object map[string]any, key string, inherited bool) bool {
	if Sensitive(key) || isRegistryLogin(key, object[key]) {
		return true
	}
	if IsValueKey(key) {
		for _, sibling := range pairNames {
			if name, _ := object[sibling].(string); name != "" && Sensitive(name) {
				return true
			}
		}
	}
	return inherited && !onlyNames(key)
}

// pairNames hold the name in a pair of name and value, as in a list of environment variables.
var pairNames = []string{"name", "key", "Name", "Key", "ParameterKey", "parameterName", "OptionName"}

// IsValueKey reports whether a key holds the value in such a pair.
func IsValueKey(key string) bool {
	return strings.EqualFold(key, "value") || strings.EqualFold(key, "parameterValue")
}

// isRegistryLogin goes by Docker's "auth", which is a user and a password in base64.
func isRegistryLogin(key string, value any) bool {
	if key != "auth" && key != "_auth" {
		return false
	}
	text, _ := value.(string)
	login, err := base64.StdEncoding.DecodeString(text)
	return err == nil && bytes.Contains(login, []byte(":"))
}

// onlyNames reports whether a key under a credential says which one it is, and not what it holds.
func onlyNames(key string) bool {
	for _, ending := range []string{"Name", "Id", "Arn", "Type"} {
		if strings.HasSuffix(key, ending) {
			return true
		}
	}
	return key == "name" || key == "valueFrom"
}

// Element reports whether an element of a list is a credential: in a command line, the argument
// after a flag that is named like one.
func Element(list []any, index int, inherited bool) bool {
	if inherited || index < 1 || index >= len(list) {
		return inherited
	}
	flag, _ := list[index-1].(string)
	argument, _ := list[index].(string)
	return strings.HasPrefix(flag, "-") && !strings.Contains(flag, "=") && Sensitive(flag) && isArgument(argument)
}

func isArgument(word string) bool { return !strings.HasPrefix(word, "-") && !isPlaceholder(word) }
