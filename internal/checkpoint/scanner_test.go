package checkpoint

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/state"
)

func export(resources ...string) []byte {
	return fmt.Appendf(nil, `{"version":3,"deployment":{"resources":[%s]}}`, strings.Join(resources, ","))
}

func secret(members string) string {
	return fmt.Sprintf(`{%q:%q,%s}`, sig.Key, sig.Secret, members)
}

func nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func TestRefusals(t *testing.T) {
	for want, text := range map[string][]byte{
		"the file is empty":          []byte(" \n"),
		"HTML or XML":                []byte("<Error>AccessDenied</Error>"),
		"not a JSON object":          []byte("[]"),
		"truncated":                  export(`{"urn":"a"}`)[:45],
		"after the JSON":             append(export(), "{}"...),
		"schema 5":                   []byte(`{"version":5,"deployment":{}}`),
		"no schema number":           []byte(`{"version":"1.0.0","deployment":{}}`),
		`no "checkpoint"`:            []byte(`{"name":"package.json"}`),
		"more than one deployment":   []byte(`{"deployment":{},"checkpoint":{}}`),
		`"resources" appears twice`:  []byte(`{"deployment":{"resources":[],"resources":[]}}`),
		`"inputs" is not an object`:  export(`{"urn":"a","inputs":[]}`),
		`"dependencies" is not a li`: export(`{"urn":"a","dependencies":"b"}`),
		"limit of 500 levels":        export(`{"urn":"a","inputs":{"deep":` + nested(200_000) + `}}`),
		"more resources than":        export(strings.Repeat(`{"urn":"a"},`, MaxResources) + "{}"),
		// Each invalid byte is read as three.
		`"urn" is longer than`: export(`{"urn":"` + strings.Repeat("\xff", state.MaxNameBytes/2) + `"}`),
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(errs.Text(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestDepthLimitIsTheSameInEveryEnvelope(t *testing.T) {
	for depth := MaxDepth - 8; depth <= MaxDepth; depth++ {
		var scanner Scanner
		resource := `{"urn":"a","future":` + nested(depth) + `}`
		_, _ = scanLikeNew(t, &scanner, export(resource))
		_, _ = scanLikeNew(t, &scanner, []byte(`{"checkpoint":{"latest":{"resources":[`+resource+`]}}}`))
	}
}

func TestUnchangedPartsAreShared(t *testing.T) {
	version := func(ciphertext, modified string) []byte {
		return export(`{"urn":"a"}`, `{"urn":"b","inputs":{"p":`+secret(`"ciphertext":"`+ciphertext+`"`)+`},"provider":"x","modified":"`+modified+`"}`)
	}
	var scanner Scanner
	first, _ := scanLikeNew(t, &scanner, version("one", "then"))
	second, _ := scanLikeNew(t, &scanner, version("other", "now"))
	was, is := first.Resources[1], second.Resources[1]
	if first.Resources[0] != second.Resources[0] || was.Body != is.Body || was.Links != is.Links {
		t.Error("equal parts were read twice")
	}
	if was.Secrets[0].Ciphertext != "one" || is.Secrets[0].Ciphertext != "other" || is.Modified() != "now" {
		t.Errorf("got %v and %v, modified %s", was.Secrets, is.Secrets, is.Modified())
	}
}

func TestPlaintextIsRemovedEverywhere(t *testing.T) {
	plain := secret(`"plaintext":"\"hunter2\""`)
	for _, text := range [][]byte{
		export(`{"urn":"a","inputs":{"p":[` + plain + `]}}`),
		export(`{"urn":"a","stackTrace":` + plain + `}`),
		export(`{"urn":"a","outputs":{"p":` + secret(`"value":{"inner":"hunter2"}`) + `}}`),
		export(`{"urn":"a","outputs":{"p":` + secret(`"ciphertext":"c","pl\u0061intext":"hunter2"`) + `}}`),
		export(`{"urn":"a","outputs":{"p":{"plaintext":"hunter2","` + sig.Key + `":"` + sig.Secret + `"}}}`),
		[]byte(`{"deployment":{"pending_operations":[{"resource":{"inputs":{"p":` + plain + `}}}]}}`),
		[]byte(`{"deployment":{"metadata":{"integrity_error":{"command":"pulumi up --config db:password=hunter2"}}}}`),
		[]byte(`{"deployment":{"metadata":{"integrity_error":{"env_vars":{"PULUMI_CONFIG_PASSPHRASE":"hunter2"}}}}}`),
	} {
		snapshot, err := Parse(text)
		if err != nil || bytes.Contains(whole(snapshot), []byte("hunter2")) {
			t.Errorf("%s: error %v, or the plaintext is kept", text, err)
		}
	}
}

// FuzzScan requires that a scanner's past never shows, and that nothing but secrets is lost.
func FuzzScan(f *testing.F) {
	resource := `{"urn":"a","inputs":{"p":` + secret(`"ciphertext":"c"`) + `},"dependencies":["x"],"modified":"m"}`
	f.Add(export(resource), export(strings.Replace(resource, `"c"`, `"d"`, 1), resource))
	f.Add(export(resource), []byte(`{"version":3,"checkpoint":{"stack":"s","latest":{"resources":[`+resource+`],"metadata":{}}}}`))
	f.Add([]byte(`{"stack":"s","config":{}}`), export(`{"urn":"a","outputs":{"p":`+secret(`"plaintext":"1"`)+`}}`))
	f.Add(export(), export(`{"inputs":{"p":`+secret(`"ciphertext":1,"ciphertext":"c"`)+`},"provider":"a","provider":null}`))
	f.Fuzz(func(t *testing.T, first, second []byte) {
		var scanner Scanner
		for _, text := range [][]byte{first, second, first} {
			snapshot, err := scanLikeNew(t, &scanner, text)
			if err != nil {
				continue
			}
			if !json.Valid(snapshot.Export()) {
				t.Fatalf("invalid export %s", snapshot.Export())
			}
			for _, r := range snapshot.Resources {
				r.Inputs()
				r.Outputs()
			}
			// Where a secret's signature is repeated, the scanner removes more than the model.
			scrubbed := bytes.Contains(text, []byte("integrity_error")) || bytes.Count(text, []byte(sig.Key)) > bytes.Count(text, []byte(sig.Secret))
			if !scrubbed && !reflect.DeepEqual(fullDecode(t, whole(snapshot)), fullDecode(t, text)) {
				t.Fatalf("got %s from %s", whole(snapshot), text)
			}
		}
	})
}

// FuzzValue requires that the parser accepts exactly what encoding/json does.
func FuzzValue(f *testing.F) {
	for _, seed := range []string{
		`{"a":[1,-0.5e+3,true,false,null,"\u00e9\n"]}`, "01", "1.", "-", "1e", ".5", "+1", "[1,]", `{"a":1,}`, `{"a"}`, `{1:1}`, "tru", "nulll",
		`"\x"`, `"\u12"`, `"\u12g4"`, "\"\t\"", "\"\xff\"", `"\ud800"`, "[\x00]", "[1 2]", "[}", " [ ] ", "\v1", "",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		p := parser{data: text}
		_, err := p.copyValue(nil)
		p.peek()
		if accepted := err == nil && p.pos == len(text); accepted != json.Valid(text) && p.depth <= MaxDepth {
			t.Fatalf("accepted is %v for %q: %v", accepted, text, err)
		}
	})
}
