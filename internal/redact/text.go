package redact

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// shape is a credential that can be told by its looks. What its pattern captures is kept.
type shape struct {
	hints   []string // the pattern cannot match without one of these
	pattern func() *regexp.Regexp
}

func newShape(form string, hints ...string) shape { return shape{hints, pattern(form)} }

// passwordFlag is the argument of a one-letter flag, which means a password only to some programs.
func passwordFlag(programs, flag string) shape {
	return newShape(`(\b(?:`+programs+`)\b[^\n|;&]*?`+flag+` ?["']?)[^\s"'$\\-][^\s"'\\]*`, flag)
}

var shapes = sync.OnceValue(func() []shape {
	return []shape{
		// A key that was cut short is masked to the end of the text.
		newShape(`(?s)-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----(?:.*?-----END [A-Z0-9 ]*-----|.*)`, "PRIVATE KEY"),
		// The same in base64: "-----BEGIN " and then "PRIV", "RSA P", "EC PR", "OPENSS" or "ENCRYP".
		newShape(`LS0tLS1CRUdJTiB(?:QUklW|SU0EgUFJ|FQyBQUk|PUEVOU1|FTkNSWV)[A-Za-z0-9+/=]*`, "LS0tLS1CRUdJTiB"),
		// A user with an empty or a dummy password is a token, and Redis takes a lone user for the password.
		newShape(`(https?://)[\w.~%+=-]+(:(?:x-oauth-basic|[xX])?@)`, ":@", ":x@", ":X@", ":x-oauth-basic@"),
		newShape(`(rediss?://)[^\s/:"'@${][^\s/:"'@]*(@)`, "redis://", "rediss://"),
		newShape(`(://[^\s/:"'?#]*:)(?:[^\s/"]+|[^\s"@/0-9][^\s"@]*)(@)`, "://"),
		// A long user with no password is a token, as in a git remote or a Sentry DSN.
		newShape(`(https?://)[\w-]{20,}(@)`, "://"),
		newShape(`(https?://[^\s"']*[?&](?:key|code|auth)=)[\w.~%+/=-]{16,}`, "://"),
		newShape(`((?:discord(?:app)?\.com/api/webhooks|webhook\.office\.com/webhookb2)/)[\w@/-]+`, "/webhook"),
		passwordFlag(`login|sshpass|mongo(?:sh|dump|restore|import|export| [^\n|;&]*?-u)`, " -p"),
		passwordFlag(`redis-cli|valkey-cli`, " -a"),
		passwordFlag(`sqlcmd|bcp`, " -P"),
		newShape(`(\bmysql\w*\b[^\n|;&]*? -p["']?)[^\s"'$\\][^\s"'\\]*`, " -p"),
		newShape(`(\bcurl\b[^\n|;&]*? (?:-u|--user) ?["']?[^\s:"']+:)[^\s"'$\\][^\s"'\\]*`, "curl "),
		// In SQL and in .netrc, only a space follows the word.
		newShape(`(\b(?:PASSWORD|IDENTIFIED(?: WITH \w+)? BY|with password|identified by) ')[^'$%{][^']*(')`,
			"PASSWORD '", " BY '", "password '", " by '"),
		newShape(`(\bmachine \S+\s+login \S+\s+password )[^\s"'$\\][^\s"'\\]*`, "machine "),
		newShape(`((?:["']auth\\*["'] ?: *\\*["']|\b_auth ?= ?))[\w+/-]{12,}=*`, `"auth`, "'auth", "_auth"),
		newShape(`(^|[\s"'=])([\w.-]+:)[^\s"]+(@(?:tcp|unix)\()`, "@tcp(", "@unix("),
		newShape(`(?i)((?:[?&;]|\\u0026)(?:sig|signature|x-amz-signature|x-goog-signature)=)[^\s&"'\\;]+`,
			"sig=", "ignature="),
		newShape(`(\b[Bb]earer )(?:[\w.~+/=-]{20,}|[\w.~+/-]{3,}[0-9][\w.~+/=-]{3,})`, "earer "),
		newShape(`\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*`, "eyJ"),
		newShape(`\b(?:gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,}|glpat-[\w-]{20,})`,
			"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-"),
		newShape(`\bx(?:ox[abeprs]|app)-[0-9][A-Za-z0-9-]{10,}`, "xox", "xapp-"),
		newShape(`(hooks\.slack\.com/services/)[\w/]+`, "hooks.slack.com"),
		newShape(`\bpul-[0-9a-f]{40}\b`, "pul-"),
		newShape(`\b(?:AKIA|ASIA)[A-Z0-9]{16}\b`, "AKIA", "ASIA"),
		newShape(`\b(?:AIza[\w-]{35}|ya29\.[\w.-]{20,}|GOCSPX-[\w-]{20,})`, "AIza", "ya29.", "GOCSPX-"),
		newShape(`\b(?:[sr]k_(?:live|test)_\w{16,}|sk-(?:ant|proj)-[\w-]{40,}|npm_[A-Za-z0-9]{36}|do[opr]_v1_[0-9a-f]{64})`,
			"k_live_", "k_test_", "sk-ant-", "sk-proj-", "npm_", "_v1_"),
		newShape(`\b(?:hv[sb]\.[\w-]{24,}|SG\.[\w-]{22}\.[\w-]{43}|k8s-aws-v1\.[\w-]{20,}|AGE-SECRET-KEY-1\w+)`,
			"hvs.", "hvb.", "SG.", "k8s-aws-v1.", "AGE-SECRET-KEY-"),
	}
})

// shortestCredential is the length of the shortest text that any rule matches: "pw=x".
const shortestCredential = 4

// Text masks the likely credentials in s and leaves the rest as it is.
func Text(s string) string {
	if len(s) < shortestCredential {
		return s
	}
	for _, shape := range shapes() {
		if slices.ContainsFunc(shape.hints, func(hint string) bool { return strings.Contains(s, hint) }) {
			s = shape.mask(s)
		}
	}
	for _, form := range labelledForms {
		s = form.mask(s)
	}
	return maskPairs(maskSettings(maskEncoded(maskLogins(s))))
}

// mask replaces each match. Of several captures the last follows the mask, and the others lead it.
func (h shape) mask(s string) string {
	pattern := h.pattern()
	templates := [...]string{Mask, "${1}" + Mask, "${1}" + Mask + "${2}", "${1}${2}" + Mask + "${3}"}
	return pattern.ReplaceAllString(s, templates[pattern.NumSubexp()])
}
