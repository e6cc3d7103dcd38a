package query_test

import (
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/stackhist/hist/internal/checkpoint"
	"github.com/stackhist/hist/internal/integrity"
	tb "github.com/stackhist/hist/internal/testing/testbackend"
	"github.com/stackhist/hist/internal/testing/testseed"
	"github.com/stackhist/hist/query"
)

// drawValidStack draws resources that refer only to earlier ones. Each provider has its own region.
func drawValidStack(t *rapid.T) []tb.Resource {
	var resources []tb.Resource
	var all, providers []string
	one := func(names []string) string {
		return rapid.SampledFrom(append([]string{""}, names...)).Draw(t, "target")
	}
	for i := range rapid.IntRange(3, 12).Draw(t, "size") {
		r := tb.Resource{Name: fmt.Sprint("r", i), Parent: one(all), Created: fmt.Sprintf("2025-01-01T00:00:%02dZ", i), Fields: tb.Props{"future": i}}
		r.Inputs = tb.Props{"region": r.Name, "key": tb.Secret("v1:AAAA:" + r.Name)}
		switch kind := rapid.IntRange(0, 3).Draw(t, "kind"); {
		case kind == 0 || i == 0:
			r.Type, providers = "pulumi:providers:test", append(providers, r.Name)
		case kind == 1:
			r.Component = true
		default:
			r.Provider = rapid.SampledFrom(providers).Draw(t, "provider")
		}
		if a, b := one(all), one(all); a != "" && b != "" && a != b {
			r.Dependencies, r.PropertyDependencies = []string{a, b}, map[string][]string{"region": {a}, "key": {a, b}}
		}
		resources, all = append(resources, r), append(all, r.Name)
	}
	return resources
}

func entriesIn(t *rapid.T, text []byte) []tb.Props {
	snapshot, err := checkpoint.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	var file struct {
		Deployment struct{ Resources []tb.Props }
	}
	if err := json.Unmarshal(snapshot.Export(), &file); err != nil {
		t.Fatal(err)
	}
	return file.Deployment.Resources
}

func urnOfEntry(entry tb.Props) query.URN { return query.URN(fmt.Sprint(entry["urn"])) }

// withTarget is the model of an edit: a reference, or each in a list or map, names to in place of from.
func withTarget(value any, from, to string) any {
	switch value := value.(type) {
	case tb.Props:
		for key := range value {
			value[key] = withTarget(value[key], from, to)
		}
	case []any:
		for i := range value {
			value[i] = withTarget(value[i], from, to)
		}
		return slices.DeleteFunc(value, func(member any) bool { return member == "" })
	case string:
		if value == from {
			return to
		}
	}
	return value
}

func applyToModel(entry tb.Props, edit *query.Edit) {
	for _, field := range edit.Fields {
		if key := strings.Replace(field, "ependency", "ependencies", 1); entry[key] != nil {
			if entry[key] = withTarget(entry[key], edit.From, edit.To); entry[key] == "" || reflect.DeepEqual(entry[key], []any{}) {
				delete(entry, key)
			}
		}
	}
}

func TestRepairMakesOnlyTheListedEdits(t *testing.T) {
	testseed.Check(t, func(rt *rapid.T) {
		stack, valid := tb.New(rt, t.TempDir()), drawValidStack(rt)
		stack.Up(valid...)
		for i := 1; i < len(valid); i++ {
			switch earlier := stack.URN(valid[rapid.IntRange(0, i-1).Draw(rt, "earlier")].Name); rapid.IntRange(0, 3).Draw(rt, "option") {
			case 0:
				valid[i].Fields["deletedWith"] = earlier
			case 1:
				valid[i].Fields["replaceWith"] = []string{earlier}
			}
		}
		text, _ := os.ReadFile(stack.Up(valid...).Checkpoint)
		history, broken := entriesIn(rt, text), entriesIn(rt, text)

		var request query.RepairRequest
		for range rapid.IntRange(1, 4).Draw(rt, "breaks") {
			at := rapid.IntRange(0, len(broken)-1).Draw(rt, "at")
			switch entry, how := broken[at], rapid.IntRange(0, 3).Draw(rt, "how"); {
			case how == 0 && len(broken) > 2:
				broken = slices.Delete(broken, at, at+1)
			case how == 1:
				broken = slices.Insert(slices.Delete(broken, at, at+1), rapid.IntRange(0, len(broken)-1).Draw(rt, "to"), entry)
			case how == 2 && entry["created"] != nil:
				entry["urn"] = string(urnOfEntry(entry)) + "-renamed"
			case entry["provider"] != nil:
				entry["provider"] = fmt.Sprint(entry["provider"], "-typo")
			}
		}
		text, _ = json.Marshal(tb.Props{"version": 3, "checkpoint": tb.Props{"latest": tb.Props{"resources": broken}}})
		if err := os.WriteFile(stack.LivePath(), text, 0o600); err != nil {
			rt.Fatal(err)
		}

		// The only choice that these breaks leave is about a parent in the cloud.
		repair, err := repairLive(rt, stack, request)
		for ; err == nil && repair.Blocked(); repair, err = repairLive(rt, stack, request) {
			choice := repair.Choices[0]
			if choice.Kind != "parent" || len(choice.Next) != 2 || repair.State != nil {
				rt.Fatalf("blocked by %+v", choice)
			}
			option := strings.Fields(rapid.SampledFrom(choice.Next).Draw(rt, "option").Command)
			if option[0] == "--restore" {
				request.Restore = append(request.Restore, option[1])
			} else {
				request.Detach = append(request.Detach, option[1])
			}
		}
		if err != nil {
			rt.Fatal(err)
		}
		faults := func(text []byte) []integrity.Fault {
			snapshot, err := checkpoint.Parse(text)
			if err != nil {
				rt.Fatal(err)
			}
			return integrity.Check(snapshot)
		}
		if healthy := len(faults(text)) == 0; healthy != (repair.State == nil) {
			rt.Fatalf("healthy is %v, yet the edits are %+v", healthy, repair.Edits)
		} else if healthy {
			return
		}
		if left := faults(repair.State); len(left) > 0 {
			rt.Fatalf("faults are left: %+v", left)
		}
		checkAgainstModel(rt, history, broken, entriesIn(rt, repair.State), repair.Edits, request)
	})
}

func checkAgainstModel(t *rapid.T, history, broken, mended []tb.Props, edits []*query.Edit, request query.RepairRequest) {
	model, placed, past := map[query.URN]tb.Props{}, map[query.URN]bool{}, map[query.URN]tb.Props{}
	providers := map[any]string{} // by a resource's id
	providerID := func(entry tb.Props) string {
		ref := fmt.Sprint(entry["provider"])
		return ref[strings.LastIndexByte(ref, ':')+1:]
	}
	for _, entry := range history {
		past[urnOfEntry(entry)], providers[entry["id"]] = entry, providerID(entry)
	}
	for _, entry := range broken {
		model[urnOfEntry(entry)] = entry
	}
	for _, edit := range edits {
		for _, urn := range edit.URNs {
			switch edit.Action {
			case query.Restored:
				if model[urn], placed[urn] = past[urn], true; past[urn]["provider"] != nil && !slices.Contains(request.Restore, urn.Name()) {
					t.Fatalf("the cloud resource %s was restored unasked", urn)
				}
			case query.Moved:
				placed[urn] = true
			default:
				applyToModel(model[urn], edit)
			}
		}
	}
	if len(mended) != len(model) {
		t.Fatalf("%d entries, want %d", len(mended), len(model))
	}
	for _, entry := range mended {
		if want := model[urnOfEntry(entry)]; !reflect.DeepEqual(entry, want) {
			t.Fatalf("got  %v\nwant %v", entry, want)
		}
		if providerID(entry) != providers[entry["id"]] {
			t.Fatalf("%s has another provider than it had: %s", entry["urn"], entry["provider"])
		}
	}
	unmoved := func(entries []tb.Props) (urns []query.URN) {
		for _, entry := range entries {
			if !placed[urnOfEntry(entry)] {
				urns = append(urns, urnOfEntry(entry))
			}
		}
		return urns
	}
	if !slices.Equal(unmoved(mended), unmoved(broken)) {
		t.Fatalf("unlisted moves: %v became %v", unmoved(broken), unmoved(mended))
	}
}
