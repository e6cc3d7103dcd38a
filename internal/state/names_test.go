package state

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestURNParts(t *testing.T) {
	for urn, want := range map[URN][3]string{
		"urn:pulumi:dev::shop::my:Site$aws:s3/bucket:Bucket::a::b": {"aws:s3/bucket:Bucket", "Bucket a::b", "shop/dev"},
		"urn:pulumi:dev::shop::pulumi:providers:aws::default_6":    {"pulumi:providers:aws", "provider default_6", "shop/dev"},
		"urn:pulumi:dev::shop": {"", "urn:pulumi:dev::shop", ""},
		"":                     {},
	} {
		if got := [3]string{urn.Type(), urn.Short(), urn.Stack().String()}; got != want {
			t.Errorf("%s: got %q, want %q", urn, got, want)
		}
	}
	root := URN("urn:pulumi:dev::shop::pulumi:pulumi:Stack::shop-dev")
	if got := root.InStack(StackName{Project: "store", Stack: "prod"}); got != "urn:pulumi:prod::store::pulumi:pulumi:Stack::store-prod" {
		t.Errorf("got %s", got)
	}
}

func FuzzURN(f *testing.F) {
	for _, seed := range []string{"urn:pulumi:dev::shop::a:b:C$d:e:F::x::y", "urn:pulumi:::::::", "urn:pulumi:a:::b::c::d", "::", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		urn, elsewhere := URN(text), StackName{Project: "p", Stack: "s"}
		urn.Short()
		urn.IsDefaultProvider()
		if provider, id := NewProviderRef(urn, "id").Split(); provider != urn || id != "id" {
			t.Fatalf("split into %q and %q", provider, id)
		}
		moved := urn.InStack(elsewhere)
		switch {
		case !urn.Valid():
			if moved != urn || urn.Name() != text {
				t.Fatalf("moved to %q, named %q", moved, urn.Name())
			}
		case moved.Stack() != elsewhere || moved.Type() != urn.Type():
			t.Fatalf("moved to %q", moved)
		case urn.Type() != RootType && moved.InStack(urn.Stack()) != urn:
			t.Fatalf("moved back to %q", moved.InStack(urn.Stack()))
		}
	})
}

func FuzzStackName(f *testing.F) {
	f.Add("acme", "shop", "dev", "shop/dev")
	f.Add("", "shop", "dev", "organization/shop/dev")
	f.Add("", "", "dev", "/dev")
	f.Fuzz(func(t *testing.T, org, project, stack, text string) {
		if strings.Contains(org+project+stack, "/") {
			return // no backend allows it
		}
		name := StackName{org, project, stack}
		if !name.Matches(stack) || !name.Matches(name.String()) || !name.Matches(name.Qualified()) {
			t.Fatalf("%+v does not match its own spellings", name)
		}
		if name.Matches(text) && text[strings.LastIndex(text, "/")+1:] != stack {
			t.Fatalf("%+v matches %q", name, text)
		}
	})
}

// unspellable is true of keys that decoded JSON cannot hold, or Pulumi's syntax cannot express.
func unspellable(step any) bool {
	key, _ := step.(string)
	return !utf8.ValidString(key) || strings.HasSuffix(key, `\`) && strings.ContainsAny(key, ".[")
}

// FuzzPath requires that a printed path leads back to the same place, whatever its keys.
func FuzzPath(f *testing.F) {
	for _, seed := range []string{"tags", "a.b", `say "hi"`, "*", "0", "a[0]", `C:\dir`, `C:\`, `\"`, `["`, "é\n", ""} {
		f.Add(seed, "key")
		f.Add("key", seed)
	}
	f.Fuzz(func(t *testing.T, first, second string) {
		Property(first)
		Overlap(first, second)
		if parsed, err := ParsePath(first); err == nil && !slices.ContainsFunc(parsed, unspellable) {
			if again, err := ParsePath(parsed.String()); err != nil || !slices.Equal(again, parsed) {
				t.Fatalf("%q became %q: %v", parsed, again, err)
			}
		}
		if unspellable(first) || unspellable(second) {
			return
		}
		path := Path{first, 3, second}
		text := path.String()
		if parsed, err := ParsePath(text); err != nil || !slices.Equal(parsed, path) {
			t.Fatalf("%s became %#v: %v", text, parsed, err)
		}
		if Property(text) != first || !Within(text, path[:1].String()) || !Overlap(text, Path{first, 7}.String()) {
			t.Fatalf("%s is not below its own property", text)
		}
		if first != second && Within(text, Path{second}.String()) {
			t.Fatalf("%s is within %s", text, Path{second})
		}
	})
}
