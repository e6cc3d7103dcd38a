package redact

import (
	"encoding/base64"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/stackhist/hist/internal/words"
)

// Member reports whether a member of an object is a credential. inherited says that the object
// itself lies under a credential's name.
func Member(object map[string]any, key string, inherited bool) bool {
	if NamesScheme(key, object[key]) || isReference(object[key]) || key == "secret" && selectsVersion(object) {
		return false
	}
	if Sensitive(key) || isRegistryLogin(key, object[key]) {
		return true
	}
	if IsValueKey(key) {
		// Every API spells the other half of the pair in its own way, so any sibling may be the name.
		for sibling, member := range object {
			if name, _ := member.(string); sibling != key && !IsValueKey(sibling) && isIdentifier(name) && Sensitive(name) {
				return true
			}
		}
	}
	return inherited && !onlyNames(key)
}

// reference is the address of a secret or a role: an ARN, a Google resource name, an Azure resource id or a link to Key Vault.
var reference = pattern(`^(?:arn:[\w-]+:[\w-]+:[\w-]*:\w*:[\w+=,.@:/!*-]+|projects/[\w.:-]+(?:/[a-zA-Z]+/[\w.@-]+)+|` +
	`/subscriptions/[\w-]+/[\w./()-]+|@Microsoft\.KeyVault\([^()\s]+(?: [^()\s]+)*\))$`)

func isReference(value any) bool {
	text, _ := value.(string)
	return strings.ContainsAny(text, ":/(") && reference().MatchString(text)
}

// selectsVersion reports whether an object only picks a version of a stored secret, as Cloud Run's secretKeyRef does.
func selectsVersion(object map[string]any) bool {
	for key := range object {
		if !slices.Contains([]string{"secret", "version", "key", "projectId"}, key) {
			return false
		}
	}
	version, isText := object["version"].(string)
	return isText && (version == "latest" || strings.Trim(version, "0123456789") == "")
}

// valueWords end the key of the value in a pair of name and value, as in a list of environment variables.
var valueWords = []string{"value", "values", "val", "v", "content", "contents", "data", "text", "string", "default"}

// IsValueKey reports whether a key may hold the value in such a pair.
func IsValueKey(key string) bool {
	parts := words.Split(key)
	return len(parts) > 0 && (slices.Contains(valueWords, parts[len(parts)-1]) || strings.HasSuffix(parts[len(parts)-1], "value"))
}

// isIdentifier is false for a sentence, which may end in "password" without naming one.
func isIdentifier(text string) bool {
	const longest, mostWords = 256, 3
	return len(text) <= longest && strings.Count(text, " ") < mostWords
}

var constant = pattern(`^(?:[A-Z]+(?:_[A-Z]+)*|[Nn]one)$`)

// authModes are what a variable such as SMTP_AUTH holds when it is a switch.
var authModes = strings.Fields("true false yes no on off 0 1 enabled disabled none required basic plain login password ldap oidc oauth iam")

// NamesScheme reports whether a value under "authorization" or in such a variable only says how callers are
// authorized, as AWS_IAM does. In a header, the same key holds the credential itself.
func NamesScheme(key string, value any) bool {
	text, _ := value.(string)
	if strings.HasSuffix(key, "_AUTH") {
		return slices.Contains(authModes, strings.ToLower(text))
	}
	const longestWord = 12 // a longer run of capitals may be a key
	const ending = "authorization"
	return strings.EqualFold(key[max(len(key)-len(ending), 0):], ending) && constant().MatchString(text) &&
		!slices.ContainsFunc(strings.Split(text, "_"), func(word string) bool { return len(word) > longestWord })
}

// isRegistryLogin goes by Docker's "auth", which is a user and a password in base64.
func isRegistryLogin(key string, value any) bool {
	text, _ := value.(string)
	return strings.EqualFold(strings.TrimPrefix(key, "_"), "auth") && strings.Contains(fromBase64(text), ":")
}

// fromBase64 takes either alphabet, with or without padding. It returns "" unless the result is text.
func fromBase64(text string) string {
	decoded, err := base64.RawStdEncoding.DecodeString(strings.NewReplacer("-", "+", "_", "/", "=", "").Replace(text))
	if err != nil || !utf8.Valid(decoded) {
		return ""
	}
	return string(decoded)
}

// onlyNames reports whether a key under a credential says which one it is or how it is kept, and not what it holds.
func onlyNames(key string) bool {
	endings := []string{"Name", "Id", "Arn", "Type", "Ref", "Refs", "Namespace", "Version", "Interval", "Duration", "Days", "Policy"}
	return key == "name" || key == "valueFrom" || slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(key, ending) })
}

// Element reports whether an element of a list is a credential: in a command line, the argument
// after a flag that is named like one, or any that Text would mask for the words before it.
func Element(list []any, index int, inherited bool) bool {
	if index < 0 || index >= len(list) {
		return inherited
	}
	argument, _ := list[index].(string)
	if inherited || index == 0 {
		return inherited && !isReference(argument)
	}
	previous, _ := list[index-1].(string)
	afterFlag := strings.HasPrefix(previous, "-") && !strings.Contains(previous, "=")
	if afterFlag && Sensitive(previous) {
		return !strings.HasPrefix(argument, "-") && !isPlaceholder(argument)
	}
	isShortFlag := strings.HasPrefix(argument, "-") && !strings.HasPrefix(argument, "--")
	if !afterFlag && !isShortFlag && !Sensitive(previous) {
		return false
	}
	const mostWords = 32
	var line strings.Builder
	for _, element := range list[max(index-mostWords, 0):index] {
		word, _ := element.(string)
		if strings.ContainsAny(word, " \n=:") { // the mask of a value within it must not run on
			word = "_"
		}
		line.WriteString(word + " ")
	}
	return !strings.HasSuffix(Text(line.String()+argument), " "+Text(argument))
}
