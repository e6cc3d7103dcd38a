package providers

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/stackhist/hist/internal/access"
	"github.com/stackhist/hist/internal/document"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
)

// A companion is a resource that exists to set a part of another, in whose outputs it then shows.

// IsCompanion goes by the names of two types: BucketPolicy beside Bucket, or any attachment.
func IsCompanion(urn, owner state.URN) bool {
	return IsAttachment(urn) || urn.Type() != owner.Type() && strings.Contains(urn.TypeName(), strings.TrimRight(owner.TypeName(), "V0123456789"))
}

// IsAttachment reports whether a type only joins two other resources.
func IsAttachment(urn state.URN) bool {
	return slices.ContainsFunc(words.Split(urn.TypeName()), func(word string) bool {
		return word == "attachment" || word == "association" || word == "membership"
	})
}

// shownAs has the words of types that show under another in their owner's outputs.
var shownAs = map[string]string{"acl": "grant", "accelerate": "acceleration", "payment": "payer"}

// IsNamedAfter reports whether a type's name, other than by what it shares with its owner's, has a
// word of one of the owner's properties: BucketVersioning and versioning, or Route and routes.
func IsNamedAfter(urn, owner state.URN, property string) bool {
	own := words.Split(urn.TypeName())
	if IsCompanion(urn, owner) {
		shared := words.Split(owner.TypeName())
		own = slices.DeleteFunc(own, func(word string) bool { return slices.Contains(shared, word) })
	}
	for _, word := range words.Split(property) {
		names := func(other string) bool {
			return other != "configuration" && stem(word) != "" && (stem(word) == stem(other) || stem(word) == stem(shownAs[other]))
		}
		if slices.ContainsFunc(own, names) {
			return true
		}
	}
	return false
}

// stem is alike for the singular and the plural of a word.
func stem(word string) string { return strings.TrimRight(word, "iesy") }

// OppositeDirection reports whether a rule is for outgoing traffic and a property for incoming, or
// the other way round. They may be alike in all else.
func OppositeDirection(rule state.URN, inputs map[string]any, property string) bool {
	kind, _ := inputs["type"].(string)
	own := strings.ToLower(rule.TypeName() + " " + kind)
	if outgoing, says := inputs["egress"].(bool); says && outgoing {
		own = "egress"
	} else if says {
		own = "ingress"
	}
	property = strings.ToLower(property)
	return strings.Contains(own, "egress") && strings.Contains(property, "ingress") || strings.Contains(own, "ingress") && strings.Contains(property, "egress")
}

var identifier = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(arn:|/subscriptions/|projects/|https://www\.googleapis\.com/|[a-z]+(-[a-z]+)?-[0-9a-f]{8,}$)`)
})

// IsIdentifier reports whether a value has the form of a cloud's name for one object.
func IsIdentifier(value any) bool {
	text, _ := value.(string)
	return identifier().MatchString(text)
}

// Decides reports whether a leaf of a rule or policy says whom it lets in, or to what.
func Decides(path state.Path, leaf any) bool {
	key, _ := path[len(path)-1].(string)
	text, _ := leaf.(string)
	isGroup := strings.Contains(strings.ToLower(path.String()), "securitygroup")
	return strings.HasSuffix(strings.ToLower(key), "port") || access.IsRange(text) || isGroup || strings.HasPrefix(text, "arn:") || document.StartsAsJSON(text)
}

// Rule is a rule of a firewall or security group.
type Rule struct {
	Protocol string
	From, To int
	// Peers are the address ranges and groups that it is about.
	Peers []string
}

// RuleOf reads an object as a Rule, if it has the fields of one.
func RuleOf(object map[string]any) (Rule, bool) {
	protocol, hasProtocol := object["protocol"].(string)
	from, hasFrom := object["fromPort"].(float64)
	to, hasTo := object["toPort"].(float64)
	rule := Rule{Protocol: protocol, From: int(from), To: int(to)}
	for _, key := range []string{"cidrBlocks", "ipv6CidrBlocks", "securityGroups", "prefixListIds"} {
		peers, _ := object[key].([]any)
		for _, peer := range peers {
			rule.Peers = append(rule.Peers, fmt.Sprint(peer))
		}
	}
	if object["self"] == true {
		rule.Peers = append(rule.Peers, "its own group")
	}
	return rule, hasProtocol && hasFrom && hasTo && len(rule.Peers) > 0
}

// protocolNames are for the numbers that a cloud may give in their place.
var protocolNames = map[string]string{"-1": "all", "*": "all", "1": "icmp", "6": "tcp", "17": "udp", "58": "icmpv6"}

// OtherProtocol reports whether two rules name different protocols.
func OtherProtocol(a, b map[string]any) bool {
	first, second := protocolOf(a), protocolOf(b)
	return first != "" && second != "" && first != second
}

func protocolOf(rule map[string]any) string {
	name, _ := cmp.Or(rule["protocol"], rule["ipProtocol"]).(string)
	return cmp.Or(protocolNames[name], strings.ToLower(name))
}

// IgnoresCase reports whether a value is an id of Azure's, whose letter case means nothing.
func IgnoresCase(value any) bool {
	text, _ := value.(string)
	return strings.HasPrefix(strings.ToLower(text), "/subscriptions/")
}
