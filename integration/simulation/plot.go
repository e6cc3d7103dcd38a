package simulation

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stackhist/hist/integration/internal/harness/toy"
)

// editByHand adds one edit to the run.
//
// It makes none that a history could not tell from a habit. So a value is never used twice, since
// values that flip back and forth are evidence of a flap. And a property that the program does not set
// is edited once for each type, since one that moves at most refreshes is a gauge.
func (a *author) editByHand() {
	res := a.subject()
	t := a.story.typeOf(res.Type)
	edit := Edit{Resource: res.Name}
	if isDeletion := a.chance(8) && a.once("deleted by hand"); !isDeletion {
		names := a.properties(res, setting, key, list, labels, document, secret, unmanaged)
		names = slices.DeleteFunc(names, func(name string) bool { return name == t.Kind.IDFrom })
		edit.Property = names[0]
		if at := slices.IndexFunc(names, func(name string) bool { return t.Kind.Properties[name].Habit != "" }); at >= 0 && a.chance(35) {
			edit.Property = names[at]
		}
		isRepeat := slices.ContainsFunc(a.run.Edits, func(e Edit) bool { return e.Resource == res.Name && e.Property == edit.Property })
		if isRepeat || t.Uses[edit.Property] == unmanaged && !a.once("edited", t.Token, edit.Property) {
			return
		}
		edit.Value, edit.Mark = a.otherValue(res, edit.Property)
		if t.Uses[edit.Property] == secret {
			// Without the key, only a new length shows that a secret has changed.
			edit.Value = a.secret(1 + len(a.edits))
		}
	}
	a.run.Edits, a.edits = append(a.run.Edits, edit), append(a.edits, edit)
}

// otherValue returns a value with another meaning than the program's, and the text that marks it.
// Some only look like another spelling: a new order or letter case, where the cloud has no such habit.
func (a *author) otherValue(res *toy.Resource, name string) (value any, mark string) {
	t := a.story.typeOf(res.Type)
	old, property := res.Inputs[name], t.Kind.Properties[name]
	looksAlike := func() bool { return property.Habit == "" && a.chance(35) && a.once("looks alike", res.Type, name) }
	mark = a.word()
	switch t.Uses[name] {
	case list:
		members := slices.Clone(old.([]any))
		if looksAlike() {
			slices.Reverse(members)
			return members, ""
		}
		return append(members, mark), mark
	case labels:
		entries := maps.Clone(old.(toy.Props))
		entries[pick(a, slices.Concat([]string{"team", "owner"}, bookkeepingNames[:3]))] = mark
		return entries, mark
	case document:
		return documentWith(mark), mark
	case secret:
		return toy.Secret(a.secret(0)), ""
	case unmanaged:
		old = property.Default
	}
	if text, ok := old.(string); ok && t.Uses[name] == setting && text != strings.ToUpper(text) && looksAlike() {
		return strings.ToUpper(text), strings.ToUpper(text)
	}
	value = a.scalar(old)
	return value, fmt.Sprint(value)
}

// release makes one change to the program.
func (a *author) release() {
	type plot = func(*toy.Resource) bool
	weighted := func(weight int, plots ...plot) []plot { return slices.Repeat(plots, weight) }
	plots := slices.Concat(weighted(8, a.changeSetting), weighted(5, a.changeKey), weighted(3, a.rename),
		weighted(2, a.drop, a.adopt, a.ignore, a.rollBack), weighted(1, a.add, a.dropOutput))
	for {
		if pick(a, plots)(a.subject()) {
			return
		}
	}
}

// Each plot reports whether it could be applied to the resource.

func (a *author) changeSetting(res *toy.Resource) bool {
	a.change(res, a.properties(res, setting, list, labels, document, secret)[0])
	a.maybeFail(10, toy.Update, res)
	return true
}

func (a *author) changeKey(res *toy.Resource) bool {
	a.change(res, a.properties(res, key)[0])
	a.maybeFail(35, pick(a, []toy.Op{toy.Delete, toy.Delete, toy.Delete, toy.Create}), res)
	return true
}

func (a *author) change(res *toy.Resource, name string) {
	if a.story.typeOf(res.Type).Uses[name] == setting {
		a.earlier = append(a.earlier, Edit{Resource: res.Name, Property: name, Value: res.Inputs[name]})
	}
	value, _ := a.otherValue(res, name)
	if a.story.typeOf(res.Type).Kind.Properties[name].Habit == toy.Lowers {
		value = strings.ToUpper(fmt.Sprint(value))
	}
	a.set(res, name, value, "")
}

func (a *author) set(res *toy.Resource, name string, value any, remark string) {
	res.Inputs[name] = value
	if a.story.typeOf(res.Type).Uses[name] == secret {
		value = "a new secret"
	}
	a.tell("%s%s", Edit{Resource: res.Name, Property: name, Value: value}, remark)
}

func (a *author) rollBack(*toy.Resource) bool {
	if len(a.earlier) == 0 || len(a.run.Release) > 0 {
		return false
	}
	old := pick(a, a.earlier)
	res := a.named(old.Resource)
	if res == nil || !a.once("rolled back") {
		return false
	}
	a.set(res, old.Property, old.Value, ", as it was before")
	return true
}

// adopt puts a hand edit into the program.
func (a *author) adopt(*toy.Resource) bool {
	res, edit := a.edited(setting, key, list, labels, document)
	if res == nil || !a.once("adopted", edit.String()) {
		return false
	}
	a.set(res, edit.Property, edit.Value, ", as by hand")
	return true
}

func (a *author) ignore(*toy.Resource) bool {
	res, edit := a.edited(setting, list, labels)
	if res == nil || slices.Contains(res.IgnoreChanges, edit.Property) {
		return false
	}
	res.IgnoreChanges = append(res.IgnoreChanges, edit.Property)
	a.tell("ignore changes of %s.%s", res.Name, edit.Property)
	return true
}

// edited picks an earlier hand edit, and returns its resource if the property has one of these uses.
func (a *author) edited(uses ...Use) (*toy.Resource, Edit) {
	if len(a.edits) == 0 {
		return nil, Edit{}
	}
	edit := pick(a, a.edits)
	res := a.named(edit.Resource)
	if res == nil || !slices.Contains(uses, a.story.typeOf(res.Type).Uses[edit.Property]) {
		return nil, Edit{}
	}
	return res, edit
}

func (a *author) add(*toy.Resource) bool {
	if len(a.program.Resources) == maxResources {
		return false
	}
	res := a.addResource(pick(a, a.story.Types))
	a.tell("add %s", res.Name)
	a.maybeFail(15, toy.Create, res)
	return true
}

func (a *author) drop(res *toy.Resource) bool {
	isUsed := false
	a.eachRef(res.Name, func(toy.Props, string) { isUsed = true })
	if isUsed || len(a.program.Resources) == minResources {
		return false
	}
	name := res.Name
	a.tell("drop %s", name)
	a.maybeFail(20, toy.Delete, res)
	a.program.Resources = slices.DeleteFunc(a.program.Resources, func(r toy.Resource) bool { return r.Name == name })
	return true
}

func (a *author) rename(res *toy.Resource) bool {
	old, name := res.Name, a.newName()
	if a.chance(45) {
		res.Aliases, a.story.Aliases[name] = append(res.Aliases, old), a.story.firstName(old)
		a.tell("rename %s to %s, with an alias", old, name)
	} else {
		res.Aliases = nil
		a.tell("rename %s to %s, with no alias", old, name)
		a.maybeFail(20, toy.Delete, res)
	}
	a.eachRef(old, func(props toy.Props, key string) { props[key] = toy.Ref(name, "id") })
	res.Name = name
	return true
}

func (a *author) dropOutput(*toy.Resource) bool {
	name := pick(a, []string{addressOutput, addressOutput, unreadOutput})
	if a.program.Outputs[name] == nil {
		return false
	}
	delete(a.program.Outputs, name)
	a.tell("drop the output %s", name)
	return true
}

// eachRef visits the inputs and stack outputs that hold a resource's id.
func (a *author) eachRef(name string, visit func(props toy.Props, key string)) {
	all := []toy.Props{a.program.Outputs}
	for _, res := range a.program.Resources {
		all = append(all, res.Inputs)
	}
	for _, props := range all {
		for key, value := range props {
			if refersTo(value) == name {
				visit(props, key)
			}
		}
	}
}

// maybeFail may have the cloud refuse a call. As real ones do, its error may quote a secret.
func (a *author) maybeFail(percent int, op toy.Op, res *toy.Resource) {
	if !a.chance(percent) {
		return
	}
	a.run.Fault = toy.Fault{Op: op, Name: res.Name, Message: "RequestRefused: the service cannot " + string(op) + " this object now"}
	for _, name := range a.properties(res, secret) {
		a.run.Fault.Message += fmt.Sprintf(" (request had %s %v)", name, res.Inputs[name].(toy.Props)["value"])
	}
}

func (a *author) tell(format string, args ...any) {
	a.run.Release = append(a.run.Release, fmt.Sprintf(format, args...))
}

// refersTo returns the name of the resource that a value is a toy.Ref to, or "".
func refersTo(value any) string {
	ref, _ := value.(toy.Props)
	name, _ := ref["$ref"].(string)
	return name
}
