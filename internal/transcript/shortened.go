package transcript

import (
	"slices"
	"strings"
)

// masks are what CI systems, Pulumi and people put in the place of a secret.
var masks = []string{"***", secretMask, "[REDACTED]", "[redacted]", "<REDACTED>", "<redacted>", "REDACTED", "[MASKED]"}

// dots are what people put in the place of text that seems not to matter.
var dots = []string{"<...>", "[...]", "...", "…"}

// omissions stand for any text in a name or a value.
var omissions = slices.Concat(dots, masks)

func hasMask(text string) bool { return containsAny(text, masks...) }

func isShortened(text string) bool { return containsAny(text, omissions...) }

// matchesShortened reports whether printed is whole, or whole with parts left out.
func matchesShortened(printed, whole string) bool {
	if printed == whole || !isShortened(printed) {
		return printed == whole
	}
	const wildcard = "\x00"
	for _, omission := range omissions {
		printed = strings.ReplaceAll(printed, omission, wildcard)
	}
	parts := strings.Split(printed, wildcard)
	for i := 1; i < len(parts); i++ {
		parts[i] = strings.TrimLeft(parts[i], ".*") // of a longer row of dots or stars
	}
	rest, fits := strings.CutPrefix(whole, parts[0])
	for _, part := range parts[1 : len(parts)-1] {
		if !fits {
			return false
		}
		_, rest, fits = strings.Cut(rest, part)
	}
	return fits && strings.HasSuffix(rest, parts[len(parts)-1])
}

// MatchesURN reports whether a URN or a provider reference from a text can be this one. People
// leave parts out, as in "urn:...::aws:s3/bucket:Bucket::logs", and CI systems mask them.
func MatchesURN(printed, urn string) bool {
	if printed == urn || !isShortened(printed) {
		return printed == urn
	}
	// What is left out before a type may end with the types of its parents.
	return matchesShortened(strings.ReplaceAll(printed, "$", "::"), strings.ReplaceAll(urn, "$", "::"))
}

// Matches reports whether the resource at fault can be the one with this URN.
func (f Fault) Matches(urn string) bool { return MatchesURN(f.URN, urn) }

// MatchesTarget reports whether the fault's target can be this URN or, for FaultProvider, this
// reference. People often leave out the provider's id.
func (f Fault) MatchesTarget(target string) bool {
	if id := strings.LastIndex(target, "::"); f.Kind == FaultProvider && id >= 0 && MatchesURN(f.Target, target[:id]) {
		return true
	}
	return MatchesURN(f.Target, target)
}
