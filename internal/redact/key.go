// Package redact is the one place that knows what a credential looks like.
//
// It deals with credentials that nobody marked as secret, so its rules are guesses: they favour
// shapes and names that are seldom anything else. Every printed string passes through it, so
// patterns are compiled on first use and each is guarded by a substring check.
package redact

import (
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/words"
)

// Mask stands where a credential was.
const Mask = "[masked]"

// credentialEndings end the name of a credential, once it is in lower case without separators.
var credentialEndings = []string{
	"password", "passwords", "passwd", "passphrase", "secret", "token", "credential", "credentials",
	"kubeconfig", "connectionstring", "connectionstrings", "connstring", "connstr", "authorization",
	"secretstring", "secretbinary", "dockerconfigjson", "dockercfg", "sharedaccesssignature",
	"privatekey", "secretkey", "accesskey", "apikey", "accountkey", "clientkey", "authkey", "masterkey",
	"sharedkey", "primarykey", "secondarykey", "signingkey", "licensekey", "adminkey", "readonlykey",
	"subscriptionkey", "instrumentationkey", "applicationkey", "appkey", "tlskey", "sslkey", "storagekey",
	"customerkey", "rawkey", "sessionkey", "integrationkey", "deploytokenkey", "secretkeybase",
	"encryptionkey", "hmackey", "accesskeysecret", "requirepass", "masterauth", "webhookurl",
	"secrets", "apikeys", "securevalue", "registryauth", "dockerauth", "dockerauthconfig",
}

// credentialWords are too short to be matched inside a word: "bypass" is no password.
var credentialWords = []string{"pass", "pwd", "pw", "psk", "sas", "creds", "auths"}

// formWords may follow a credential's name and say only how it is written: kubeConfigRaw.
var formWords = []string{
	"raw", "json", "yaml", "pem", "openssh", "pkcs", "base", "b", "data", "value", "text", "plaintext",
	"hash", "wo", "encoded", "content", "contents", "primary", "secondary",
}

// switchWords start the name of a setting about a credential: manageMasterUserPassword.
var switchWords = []string{
	"enable", "disable", "use", "has", "is", "skip", "require", "allow", "manage", "generate", "automount",
	"exclude", "include",
}

// harmlessEndings look like a credential's ending and are identifiers or cursors.
var harmlessEndings = []string{
	"kmsmasterkey", "clienttoken", "creationtoken", "idempotencytoken", "nexttoken", "pagetoken",
	"continuationtoken", "locktoken", "typetoken", "pullsecret", "pullsecrets", "existingsecret", "binaryauthorization",
	"insecurevalue", "externalsecret", "externalsecrets",
}

// Sensitive reports whether a property, config key or variable of this name holds a credential.
// It goes by how the name ends, so secretName and passwordLength are not sensitive.
func Sensitive(key string) bool {
	// Pulumi records only that one of its flags or variables was set.
	if strings.HasPrefix(key, "pulumi.env.") || strings.HasPrefix(key, "pulumi.flag.") {
		return false
	}
	parts := words.Split(key[strings.LastIndexAny(key, ":/")+1:])
	if len(parts) == 0 || len(parts) > 1 && slices.Contains(switchWords, parts[0]) {
		return false
	}
	for len(parts) > 1 && slices.Contains(formWords, parts[len(parts)-1]) && !endsInCredential(parts) {
		parts = parts[:len(parts)-1]
	}
	return endsInCredential(parts) || isKeyVariable(key, parts) || isCredentialVariable(key)
}

// plainKeys come before _KEY in the names of variables that only identify something.
var plainKeys = []string{
	"public", "pub", "publishable", "partition", "sort", "hash", "range", "foreign", "row", "shard", "object", "s", "bucket", "state",
	"cache", "kms", "tag", "label", "idempotency", "config", "project", "site", "topology",
}

// isKeyVariable reports whether a name is that of an environment variable such as STRIPE_KEY. In
// other spellings, "key" is far more often a map's key.
func isKeyVariable(name string, parts []string) bool {
	return strings.HasSuffix(name, "_KEY") && len(parts) > 1 && !slices.Contains(plainKeys, parts[len(parts)-2])
}

// qualifiedVariable has a word or two after the credential, as JWT_SECRET_PROD has.
var qualifiedVariable = pattern(`^((?:[A-Z\d_]*(?:PASSWORD|PASSWD|SECRET|TOKEN)|[A-Z\d_]+(?:KEY|_PASS)))((?:_[A-Z\d]+){1,2})$`)

// settingWords, after the credential in a variable's name, make it a setting about one: TOKEN_TTL.
var settingWords = strings.Fields(`name names id ids arn ref file path dir url uri endpoint host port region project namespace
	bucket table store backend provider manager source env var field header param cookie prefix suffix key type kind mode method
	format version alias algorithm alg encoding encryption length len size bits rounds count limit min max policy pattern regex
	ttl age timeout lifetime duration interval period expiry expires expiration validity rotation refresh reset cache
	ms seconds secs minutes hours days enabled disabled required auth issuer audience scope scopes user username vault`)

// isCredentialVariable knows the names that mean a credential only when written as an environment variable's.
func isCredentialVariable(name string) bool {
	if !strings.Contains(name, "_") || strings.ToUpper(name) != name {
		return false
	}
	match := qualifiedVariable().FindStringSubmatch(name)
	isSetting := func(word string) bool { return slices.Contains(settingWords, word) }
	return strings.HasSuffix(name, "_AUTH") || strings.HasSuffix(name, "_SALT") ||
		match != nil && !slices.ContainsFunc(words.Split(match[2]), isSetting) && Sensitive(match[1])
}

func endsInCredential(parts []string) bool {
	if last := parts[len(parts)-1]; slices.Contains(credentialWords, last) {
		return last != "pwd" || len(parts) > 1 // PWD alone is the working directory
	}
	name := strings.Join(parts, "")
	ends := func(ending string) bool { return strings.HasSuffix(name, ending) }
	return slices.ContainsFunc(credentialEndings, ends) && !slices.ContainsFunc(harmlessEndings, ends)
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

func isNameByte(c byte) bool {
	return isLetter(c) || '0' <= c && c <= '9' || c == '_' || c == '-' || c == '.'
}
