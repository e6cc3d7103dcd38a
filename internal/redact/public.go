package redact

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

func pattern(text string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(text) })
}

var (
	alphanumeric = pattern(`[\pL\pN]+`)
	plainWord    = pattern(`^\pL+$`)
	// hump is one word of an identifier, with any capitals before it: DBSubnet, Group, NOT, found.
	hump    = pattern(`[A-Z]*[a-z]+|[A-Z]+`)
	acronym = pattern(`^([A-Z]{2,})([A-Z][a-z]{2,})$`)
)

// longestPublic is the length of the longest value that an error is likely to quote whole.
const longestPublic = 512

// Public holds the texts that a stack has in the clear. The zero value is ready, and nil holds none.
type Public struct {
	texts map[string]bool
	// pieces are the runs of letters and digits in texts, and typeWords the words of resources' types.
	pieces, typeWords map[string]bool
}

func (p *Public) add(text string) {
	if p.texts == nil {
		p.texts, p.pieces, p.typeWords = map[string]bool{}, map[string]bool{}, map[string]bool{}
	}
	if len(text) <= longestPublic && !p.texts[text] {
		p.texts[text] = true
		for _, piece := range alphanumeric().FindAllString(text, -1) {
			p.pieces[piece] = true
		}
	}
}

// AddName takes the name, URN or id of a resource.
func (p *Public) AddName(text string) {
	if english().roles[strings.ToLower(text)]&credential == 0 {
		p.add(text)
	}
}

// AddValue takes a plain value. A single word does not count: a database's engine, its user and its
// password may all be "postgres".
func (p *Public) AddValue(text string) {
	if !plainWord().MatchString(text) {
		p.add(text)
	}
}

// AddKey takes the name of a property, also as Terraform spells it.
func (p *Public) AddKey(key string) {
	if words := humps(key); len(words) > 1 {
		p.add(key)
		p.add(strings.Join(words, "_"))
	}
}

// AddType takes a resource's type.
func (p *Public) AddType(resourceType string) {
	if p.has(resourceType) {
		return
	}
	p.add(resourceType)
	p.AddKey(resourceType[strings.LastIndexByte(resourceType, ':')+1:])
	for _, word := range humps(resourceType) {
		p.typeWords[word] = true
	}
}

func (p *Public) has(text string) bool { return p != nil && p.texts[text] }

func (p *Public) hasPiece(piece string) bool { return p != nil && p.pieces[piece] }

// rolesOf returns those of a word in lower case.
func (p *Public) rolesOf(word string) role {
	roles := english().roles[word]
	if roles == 0 && p != nil && p.typeWords[word] {
		return noun
	}
	return roles
}

// humps returns the words of an identifier in lower case. Unlike words.Split, it parts DBSubnet.
func humps(identifier string) (words []string) {
	for _, word := range hump().FindAllString(identifier, -1) {
		if parts := acronym().FindStringSubmatch(word); parts != nil {
			words, word = append(words, strings.ToLower(parts[1])), parts[2]
		}
		words = append(words, strings.ToLower(word))
	}
	return words
}

var (
	// codeShape fits AccessDenied, InvalidGroup.NotFound, rateLimitExceeded and PERMISSION_DENIED.
	codeShape      = pattern(`^[A-Za-z]+(?:\d[A-Za-z]+)?(?:[._][A-Za-z]+)*$`)
	exceptionShape = pattern(`^(?:[A-Z]{1,5}[a-z]{1,15})+(?:Exception|Error|Fault|BackOff)$`)
	actionShape    = pattern(`^([a-z][a-z\d-]*:)?((?:[A-Z]+[a-z]+)+)$`)
	// permissionShape is Google's, as in storage.buckets.create, and pathShape a field of Kubernetes.
	permissionShape = pattern(`^[a-z]+\.[a-zA-Z]+\.([a-z]+)[a-zA-Z]*$`)
	pathShape       = pattern(`^(?:\.[a-z]+|spec|metadata|status)(?:\.[a-z][a-zA-Z]*)+$`)
	positionShape   = pattern(`^[\w./-]+\.(?:[cm]?[jt]sx?|go|py|cs|java|ya?ml):\d+(?::\d+)?$`)
	countShape      = pattern(`^\d\d?$`)
	statusShape     = pattern(`^[2-5][0-3]\d$`)
)

// rolesByShape returns the roles of a token that is no single word. afterCode says that the text
// has introduced it as an error's code.
func (p *Public) rolesByShape(token string, afterCode bool) role {
	switch {
	case countShape().MatchString(token):
		return count
	case statusShape().MatchString(token):
		return httpStatus
	case len(token) > longestPublic:
		return 0
	case exceptionShape().MatchString(token) || positionShape().MatchString(token):
		return name
	}
	service, isAction := "", actionShape().FindStringSubmatch(token)
	if isAction != nil {
		service, token = isAction[1], isAction[2]
	}
	words := humps(token)
	if len(words) < 2 {
		return 0
	}
	plays := func(r role) func(string) bool { return func(word string) bool { return p.rolesOf(word)&r != 0 } }
	allKnown := !slices.ContainsFunc(words, func(word string) bool { return p.rolesOf(word) == 0 })
	has := func(r role) bool { return slices.ContainsFunc(words, plays(r)) }
	// InvalidPassword is a code, and NotThePassword is none.
	tellsOfFault := has(fault) || has(sign) && !has(credential)
	if tellsOfFault && service == "" && (allKnown || afterCode) && codeShape().MatchString(token) {
		return name
	}
	if !allKnown {
		return 0
	}
	if parts := permissionShape().FindStringSubmatch(token); parts != nil && plays(verb)(parts[1]) || pathShape().MatchString(token) {
		return name
	}
	switch {
	case isAction == nil || !plays(verb)(words[0]):
		return 0
	case service != "":
		return name
	}
	return action
}
