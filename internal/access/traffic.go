package access

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/stackhist/hist/internal/facts"
)

// IsRange reports whether a text is a range of IP addresses.
func IsRange(text string) bool {
	_, err := netip.ParsePrefix(text)
	return err == nil
}

// IsEveryone reports whether a source or a principal stands for anybody. Half of the internet counts,
// since two halves are a known way around a check for 0.0.0.0/0.
func IsEveryone(text string) bool {
	if prefix, err := netip.ParsePrefix(text); err == nil {
		return prefix.Bits() <= 1
	}
	return slices.Contains([]string{"*", "any", "internet"}, strings.ToLower(text))
}

var allPorts = [2]int{0, 65535}

// service is a protocol, or "*" for any, and a range of its ports.
type service struct {
	protocol string
	ports    [2]int
}

// traffic returns what a firewall's rule grants to one of its sources.
func (at place) traffic(sources string) (grants []grant) {
	scope, services := at.path, []service{{"*", allPorts}}
	// The rule is the nearest object that says what traffic it is about.
	for _, o := range slices.Backward(at.around) {
		if found := o.services(true); len(found) > 0 && isRule(o) {
			scope, services = o.path, found
			break
		}
		if o.canDeny() {
			scope = o.path
		}
	}
	for source := range strings.SplitSeq(sources, ",") {
		source = strings.TrimSpace(source)
		for _, s := range services {
			g := grant{phrase: "allows " + s.String() + " from " + quote(source), wide: IsEveryone(source), scope: scope}
			g.kind, g.action, g.ports = "from "+source, s.protocol, s.ports
			grants = append(grants, g)
		}
	}
	return grants
}

// isRule tells a rule from a resource that has both a list of sources and a port of its own.
func isRule(o object) bool { return len(o.path) > 0 || o.facts.Has(facts.Access) }

func (o object) canDeny() bool {
	for key := range o.members {
		if o.facts.Child(key).Has(facts.Denies) {
			return true
		}
	}
	return false
}

// services reads the protocol and ports of an object. They may also be in a list of objects within it.
func (o object) services(orWithin bool) (services []service) {
	protocol, ranges := "", map[string][2]int{}
	for _, key := range slices.Sorted(maps.Keys(o.members)) {
		p := o.facts.Child(key)
		for i, member := range asList(o.members[key]) {
			text, isPlain := facts.Plain(member)
			inner, isObject := member.(map[string]any)
			switch {
			case isObject && orWithin && (p.Has(facts.Port) || p.Has(facts.Protocol)):
				services = append(services, object{p, nil, inner}.services(false)...)
			case isPlain && p.Has(facts.Protocol):
				protocol = text
			case isPlain && p.Has(facts.Port):
				ranges[fmt.Sprint(key, i)] = portsIn(text)
			}
		}
	}
	if protocol == "" && len(ranges) == 0 {
		return services
	}
	protocol = cmp.Or(protocolNames[strings.ToLower(protocol)], strings.ToLower(protocol))
	from, hasFrom := ranges["fromPort0"]
	if to, hasTo := ranges["toPort0"]; hasFrom && hasTo && protocol != "*" {
		return append(services, service{protocol, [2]int{from[0], to[1]}})
	}
	if hasFrom || len(ranges) == 0 { // AWS ignores the ports of a rule for every protocol
		return append(services, service{protocol, allPorts})
	}
	for _, key := range slices.Sorted(maps.Keys(ranges)) {
		services = append(services, service{protocol, ranges[key]})
	}
	return services
}

// protocolNames are for the numbers and words that a cloud may give in their place.
var protocolNames = map[string]string{"": "*", "-1": "*", "all": "*", "any": "*", "1": "icmp", "6": "tcp", "17": "udp", "58": "icmpv6"}

// portsIn reads "80" or "8000-8080". Any other text may stand for all ports.
func portsIn(text string) [2]int {
	first, last, isRange := strings.Cut(text, "-")
	from, err := strconv.Atoi(first)
	to := from
	if isRange && err == nil {
		to, err = strconv.Atoi(last)
	}
	if err != nil {
		return allPorts
	}
	return [2]int{from, to}
}

func (s service) String() string {
	protocol := quote(s.protocol) + "/"
	switch {
	case s.ports == allPorts && s.protocol == "*":
		return "all traffic"
	case s.ports == allPorts:
		return "all " + quote(s.protocol) + " traffic"
	case s.protocol == "*":
		protocol = "port "
	}
	if s.ports[0] == s.ports[1] {
		return protocol + strconv.Itoa(s.ports[0])
	}
	return fmt.Sprintf("%s%d-%d", protocol, s.ports[0], s.ports[1])
}
