package toy

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"reflect"
	"slices"
	"strings"
)

// Kind describes a type of a Lab: how the cloud treats its properties, and how its provider behaves.
type Kind struct {
	Properties map[string]Property
	// IDFrom names the input that is the id, so that creating an object that exists overwrites it.
	// If it is empty, each object gets an id of its own.
	IDFrom string `json:",omitempty"`

	// ComparesOutputs makes a diff compare the new inputs with the old outputs, and not the old inputs.
	ComparesOutputs bool
	// Fussy makes a diff take another spelling of a value for a change.
	Fussy bool
	// Coarse makes a diff name top-level properties, and no paths.
	Coarse bool
	// ReadsInputs makes a refresh bring the inputs in line with the cloud, as well as the outputs.
	ReadsInputs bool
	// Eager makes a create or update answer in the cloud's spelling. Otherwise that shows at the next refresh.
	Eager bool
	// Resets makes an update wipe the properties that the program does not set.
	Resets bool
}

// Property is one top-level property of a Kind.
type Property struct {
	Habit Habit `json:",omitempty"`
	// Default is what the cloud holds while nobody has set a value.
	Default any `json:",omitempty"`
	// Replaces is set if a new value needs a new object.
	Replaces bool `json:",omitempty"`
}

// Habit is something that the cloud does to a value, and that changes nothing in meaning.
type Habit string

// The habits.
const (
	Sorts     Habit = "sorts"     // a list is a set, and comes back sorted
	Shuffles  Habit = "shuffles"  // a list is a set, and comes back in another order at each tick
	Lowers    Habit = "lowers"    // a string comes back in lower case
	Reformats Habit = "reformats" // a string of JSON comes back indented
	Fills     Habit = "fills"     // an update forgets the value, and a refresh finds the default
	Injects   Habit = "injects"   // as Fills, and a refresh that reads inputs adds it to them
	Moves     Habit = "moves"     // a read-only number differs at each tick
)

// Meaning returns one form for all spellings of a value.
func (p Property) Meaning(value any) any {
	if value == nil {
		return p.Default
	}
	switch p.Habit {
	case Sorts, Shuffles:
		list, _ := value.([]any)
		return slices.SortedFunc(slices.Values(list), func(a, b any) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	case Lowers:
		return strings.ToLower(fmt.Sprint(value))
	case Reformats:
		var document any
		if json.Unmarshal([]byte(fmt.Sprint(value)), &document) == nil {
			indented, _ := json.MarshalIndent(document, "", "  ") // it has just been read from JSON
			return string(indented)
		}
	case Moves:
		return nil
	}
	return value
}

// Same reports whether two values mean the same.
func (p Property) Same(a, b any) bool { return reflect.DeepEqual(p.Meaning(a), p.Meaning(b)) }

// spell returns a value as the cloud gives it at a tick.
func (p Property) spell(value any, id string, tick int) any {
	value = p.Meaning(value)
	switch list, _ := value.([]any); {
	case p.Habit == Moves:
		return float64(10_000 + int(crc32.ChecksumIEEE(fmt.Append(nil, id, tick))%900)*100 + tick)
	case p.Habit == Shuffles && len(list) > 0:
		return slices.Concat(list[tick%len(list):], list[:tick%len(list)])
	}
	return value
}

func (p Property) isFilledIn() bool { return p.Habit == Fills || p.Habit == Injects }

// read returns the outputs that a refresh finds.
func (k Kind) read(object Props, id string, tick int) Props {
	outputs := Props{}
	for name, p := range k.Properties {
		if value := p.spell(object[name], id, tick); value != nil {
			outputs[name] = value
		}
	}
	return outputs
}

// written returns the outputs of a create or update.
func (k Kind) written(object Props, id string, tick int) Props {
	outputs := k.read(object, id, tick)
	if k.Eager {
		return outputs
	}
	for name, p := range k.Properties {
		if object[name] != nil {
			outputs[name] = object[name]
		} else if p.isFilledIn() {
			delete(outputs, name)
		}
	}
	return outputs
}

// readInputs returns the inputs after a refresh that found these outputs.
func (k Kind) readInputs(old, outputs Props) Props {
	if !k.ReadsInputs {
		return old
	}
	inputs := Props{}
	for name, value := range outputs {
		if old[name] != nil || k.Properties[name].Habit == Injects {
			inputs[name] = value
		}
	}
	return inputs
}

// updated returns an object after an update. Like most real ones, an update writes every input, and
// not only those that its diff showed.
func (k Kind) updated(object, inputs Props, ignored []string) Props {
	after := Props{}
	for name, p := range k.Properties {
		value := inputs[name]
		if isLeftAlone := value == nil && !k.Resets && !p.isFilledIn(); isLeftAlone || slices.Contains(ignored, name) {
			value = object[name]
		}
		if value != nil {
			after[name] = value
		}
	}
	return after
}
