package repair

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	"github.com/stackhist/hist/internal/identity"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/integrity"
	"github.com/stackhist/hist/internal/rawjson"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/describe"
)

// OtherStack is a state whose URNs name another stack.
type OtherStack struct {
	Name string
	// Overwritten is the last version with the stack's own resources, if the state has none of them.
	Overwritten int
}

func (OtherStack) grounds() {}

// claimOtherStacks gives the stack's own name to the URNs of a state that was copied in, as `pulumi
// stack rename` would. A copy that has overwritten other resources is more likely a mistake.
func (m *mender) claimOtherStacks() error {
	own := m.Stack().Name
	faults := integrity.OfOtherStacks(own.Stack, urnsOf(m.entries))
	if len(faults) == 0 || m.Stack().NoBackend {
		return nil
	}
	if overwritten := m.overwrittenVersion(); overwritten != index.Never {
		m.block(integrity.OtherStack, faults[0].Referrers, OtherStack{faults[0].Target, overwritten})
		return nil
	}
	own = state.StackName{Project: cmp.Or(own.Project, m.stack.Project), Stack: own.Stack}
	for _, fault := range faults {
		for _, e := range m.entries {
			e.text = inStack(e.text, fault.Referrers[0].Stack(), own)
		}
		edit := m.edit(StackRenamed, fault.Referrers, OtherStack{fault.Target, index.Never})
		edit.From, edit.To = fault.Target, own.String()
		edit.doubt()
	}
	text, err := m.export(m.Stack())
	if err == nil {
		m.draft, err = newDraft(text)
	}
	if err == nil {
		m.stack, m.renamed = own, renamesBetween(m.lastState(), m.original)
	}
	return err
}

func (m *mender) overwrittenVersion() int {
	for ordinal := m.LastBefore(index.Never); ordinal != index.Never; ordinal = m.Previous(ordinal) {
		earlier := m.Snapshot(ordinal)
		switch {
		case len(earlier.Resources) == 0:
			return index.Never
		case earlier.Stack().Stack != m.Stack().Name.Stack:
		case identity.Continues(earlier, m.original):
			return index.Never
		default:
			return ordinal
		}
	}
	return index.Never
}

var (
	// Within properties, a URN counts only as a resource reference. Any other is a value that the cloud has.
	urnInLinks      = regexp.MustCompile(`()("urn:pulumi:(?:[^"\\]|\\.)*")`)
	urnInProperties = regexp.MustCompile(`("urn":)("urn:pulumi:(?:[^"\\]|\\.)*")`)
	propertyFields  = []string{"inputs", "outputs", "replacementTrigger"}
)

// inStack moves the URNs in an entry's compact JSON from one stack to another.
func inStack(entry []byte, from, to state.StackName) []byte {
	var out rawjson.Object
	for field, value := range rawjson.Members(entry) {
		pattern := urnInLinks
		if slices.Contains(propertyFields, string(field)) {
			pattern = urnInProperties
		} else if string(field) == "id" {
			out.Add("id", value)
			continue
		}
		out.Add(string(field), pattern.ReplaceAllFunc(value, func(match []byte) []byte {
			parts := pattern.FindSubmatch(match)
			var urn state.URN
			if json.Unmarshal(parts[2], &urn) != nil || urn.Stack() != from {
				return match
			}
			return slices.Concat(parts[1], jsonText(urn.InStack(to)))
		}))
	}
	return out.Bytes()
}

func (w Writer) otherStack(t *describe.Text, urns []state.URN, other OtherStack) {
	count := words.Count(len(urns), "resource")
	if other.Overwritten == index.Never {
		t.Summary = fmt.Sprintf("move the URNs of %s from the stack %s to this one", count, other.Name)
		t.Cite("why", "the next update would delete them, and create them again under this stack's name")
		t.Cite("caution", "if "+other.Name+" still has them too, an update or destroy of either stack changes the same cloud resources")
		return
	}
	t.Summary = fmt.Sprintf("the state is that of the stack %s, and has taken the place of this stack's own", other.Name)
	t.Cite("last own", w.VersionLine(other.Overwritten))
	t.Advise("If that was a mistake, save the last own state.", w.ExportCommand(other.Overwritten)+" > own.json")
	t.Advise("Then import it.", w.Pulumi("stack", "import", "--file", "own.json"))
	t.Advise("If it was meant, put this stack's name into the URNs of an export, and import that.", w.Commands.Export(w.Stack(), "edited.json"))
}
