package toy

import (
	"fmt"
	"reflect"
	"slices"

	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
)

// A firewall's rules can be declared in two ways, as on AWS.
const (
	// GroupType has the list "ingress", which an update sets in full if the program gives it.
	GroupType = "toy:index:Group"
	// RuleType is one member of that list. Its input "group" is the group's id, and the rest are the member.
	RuleType = "toy:index:GroupRule"
)

const rulesKey = "ingress"

// groupOf returns a rule's group, the rules of that, and the rule's place among them or -1.
func (c Cloud) groupOf(rule Props) (group Props, rules []any, at int, err error) {
	group, err = c.read(fmt.Sprint(rule["group"]))
	rules, _ = group[rulesKey].([]any)
	return group, rules, slices.IndexFunc(rules, func(held any) bool { return reflect.DeepEqual(held, memberOf(rule)) }), err
}

func memberOf(rule Props) Props {
	member := Props{}
	for key, value := range rule {
		if key != "group" {
			member[key] = value
		}
	}
	return member
}

func (c Cloud) addRule(rule Props) error {
	group, rules, at, err := c.groupOf(rule)
	if err != nil {
		return err
	}
	if at >= 0 {
		return fmt.Errorf("the rule already exists in %s", rule["group"])
	}
	group[rulesKey] = append(rules, memberOf(rule))
	return c.write(fmt.Sprint(rule["group"]), group)
}

func (c Cloud) readRule(req *rpc.ReadRequest) (*rpc.ReadResponse, error) {
	if _, _, at, err := c.groupOf(req.GetProperties().AsMap()); err != nil || at < 0 {
		return &rpc.ReadResponse{}, err
	}
	return &rpc.ReadResponse{Id: req.GetId(), Properties: req.GetProperties(), Inputs: req.GetInputs()}, nil
}

func (c Cloud) removeRule(rule Props) error {
	group, rules, at, err := c.groupOf(rule)
	if err != nil || at < 0 {
		return err
	}
	group[rulesKey] = slices.Delete(rules, at, at+1)
	return c.write(fmt.Sprint(rule["group"]), group)
}
