package transcript

import "strings"

const urnPrefix = "urn:pulumi:"

// Resource is a resource as the text names it. Tables and progress lines give no URN and
// shorten the type.
type Resource struct {
	URN, Type, Name string
}

// Matches reports whether r could be the resource with this URN.
func (r Resource) Matches(urn string) bool {
	if r.URN != "" {
		return r.URN == urn
	}
	other := resourceOf(urn)
	return r.Name == other.Name && (r.Type == other.Type || r.Type == shortType(other.Type))
}

func resourceOf(urn string) Resource {
	parts := strings.SplitN(urn, "::", 4)
	if len(parts) < 4 {
		return Resource{URN: urn}
	}
	return Resource{URN: urn, Type: parts[2][strings.LastIndexByte(parts[2], '$')+1:], Name: parts[3]}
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
		if !isAlphanumeric(c) && strings.IndexByte(":/.-_", c) < 0 {
			return false
		}
	}
	return true
}

func isLetter(c byte) bool       { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isDigit(c byte) bool        { return '0' <= c && c <= '9' }
func isAlphanumeric(c byte) bool { return isLetter(c) || isDigit(c) }
