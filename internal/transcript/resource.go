package transcript

import "strings"

const urnPrefix = "urn:pulumi:"

// Resource is a resource as the text names it. Tables and progress lines give no URN and
// shorten the type. Where a step's URN was removed from the text, its Name is "...".
type Resource struct {
	URN, Type, Name string
}

// Shortened reports whether parts of the URN or the name were left out or masked, so that only
// Matches can find the resource.
func (r Resource) Shortened() bool { return isShortened(r.URN) || isShortened(r.Name) }

// Matches reports whether r could be the resource with this URN.
func (r Resource) Matches(urn string) bool {
	if r.URN != "" && (r.URN == urn || !isShortened(r.URN)) {
		return r.URN == urn
	}
	other := resourceOf(urn)
	sameType := r.Type == "" || matchesShortened(r.Type, other.Type) || matchesShortened(r.Type, shortType(other.Type))
	if r.URN != "" {
		return sameType && MatchesURN(r.URN, urn)
	}
	return sameType && matchesShortened(r.Name, other.Name)
}

func resourceOf(urn string) Resource {
	parts := strings.SplitN(urn, "::", 4)
	if len(parts) < 4 && !isShortened(urn) {
		return Resource{URN: urn}
	}
	if len(parts) == 1 {
		return Resource{URN: urn, Name: gap}
	}
	// Of a shortened URN, the type is the first part that looks like one.
	for i := 1; i < len(parts)-1; i++ {
		typ := parts[i][strings.LastIndexByte(parts[i], '$')+1:]
		if i == 2 || isType(typ) && isShortened(parts[0]) {
			return Resource{URN: urn, Type: typ, Name: strings.Join(parts[i+1:], "::")}
		}
	}
	return Resource{URN: urn, Name: parts[len(parts)-1]}
}

// shortType drops the last part of a type's module, as tables do: aws:ec2/vpc:Vpc is shown as
// aws:ec2:Vpc, and by old CLIs kubernetes:core/v1:Pod as kubernetes:core:Pod.
func shortType(typ string) string {
	slash, colon := strings.LastIndexByte(typ, '/'), strings.LastIndexByte(typ, ':')
	if slash < 0 || colon < slash {
		return typ
	}
	return typ[:slash] + typ[colon:]
}

// label is equal for all spellings of one resource.
func (r Resource) label() string {
	typ := r.Type
	if slash, colon := strings.IndexByte(typ, '/'), strings.LastIndexByte(typ, ':'); 0 <= slash && slash < colon {
		typ = typ[:slash] + typ[colon:]
	}
	return typ + " " + r.Name
}

// isType reports whether word looks like package:module:Name. Components may have more parts,
// and dynamic resources of some languages no module.
func isType(word string) bool {
	if strings.Count(word, ":") < 2 || !isLetter(word[0]) || word[len(word)-1] == ':' ||
		strings.Contains(word, "://") || strings.HasPrefix(word, "urn:") || strings.HasPrefix(word, "arn:") {
		return false
	}
	if !isLetter(word[strings.LastIndexByte(word, ':')+1]) {
		return false
	}
	for _, c := range []byte(word) {
		if !isAlphanumeric(c) && strings.IndexByte(":/.-_*", c) < 0 {
			return false
		}
	}
	return true
}

func isLetter(c byte) bool       { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isDigit(c byte) bool        { return '0' <= c && c <= '9' }
func isAlphanumeric(c byte) bool { return isLetter(c) || isDigit(c) }
