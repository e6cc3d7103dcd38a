package transcript

import (
	"bytes"
	"compress/gzip"
	"errors"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/input"
)

func eachLine(change func(string) string) func(string) string {
	return func(text string) string {
		var out strings.Builder
		for line := range strings.Lines(text) {
			out.WriteString(change(strings.TrimSuffix(line, "\n")) + "\n")
		}
		return out.String()
	}
}

func prefixed(prefix string) func(string) string {
	return eachLine(func(line string) string { return prefix + line })
}

func asUTF16(bigEndian bool) func(string) string {
	return func(text string) string {
		var out []byte
		for _, unit := range utf16.Encode([]rune("\uFEFF" + text)) {
			if bigEndian {
				unit = unit<<8 | unit>>8
			}
			out = append(out, byte(unit), byte(unit>>8))
		}
		return string(out)
	}
}

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return out.String()
}

var (
	spaces = regexp.MustCompile(` +`)
	quoted = regexp.MustCompile(`"([^"\n]*)"`)
)

var manglings = map[string]func(string) string{
	"GitHub Actions":  prefixed("2025-03-04T05:06:07.1234567Z "),
	"gh run view":     prefixed("deploy\tRun pulumi up\t2025-03-04T05:06:07.1234567Z "),
	"GitLab":          prefixed("2025-03-04T05:06:07.123456Z 01O \x1b[0K"),
	"Azure Pipelines": prefixed("2025-03-04T05:06:07.1234567Z ##[debug]"),
	"Jenkins":         prefixed("\x1b[8mha:////4Nx+/A==\x1b[0m[2025-03-04T05:06:07.123Z] [deploy] "),
	"clock":           prefixed("05:06:07  "),
	"docker compose":  prefixed("\x1b[36minfra-1  |\x1b[0m "),
	"quoted twice":    prefixed("> > "),
	"colour tags":     eachLine(func(line string) string { return "<{%fg 3%}>" + line + "<{%reset%}>" }),
	"lost escapes":    func(text string) string { return strings.ReplaceAll(text, "\x1b", "") },
	"redraws":         eachLine(func(line string) string { return "\r\x1b[2K" + line }),
	"CRLF and BOM":    func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") },
	"UTF-16LE":        asUTF16(false),
	"UTF-16BE":        asUTF16(true),
	"gzip":            gzipped,
	"collapsed":       func(text string) string { return spaces.ReplaceAllString(text, " ") },
	"chat": func(text string) string {
		text = strings.ReplaceAll(spaces.ReplaceAllString(text, " "), " ", "\u00a0")
		text = prefixed("> ")(quoted.ReplaceAllString(strings.ReplaceAll(text, `\"`, ""), "“$1”"))
		return "has anyone seen this?\n```" + strings.TrimSpace(text[2:]) + "```\n\nthanks"
	},
}

func TestMangledCopiesSayTheSame(t *testing.T) {
	for file, text := range messages(t) {
		want := parse(t, text)
		for name, mangle := range manglings {
			if got := parse(t, mangle(text)); !reflect.DeepEqual(got, want) {
				t.Errorf("%s as %s:\n got %.1500v\nwant %.1500v", file, name, describe(got), describe(want))
			}
		}
	}
}

func TestPrefixIsLearntFromTheHeader(t *testing.T) {
	for _, file := range []string{"failed-update.up.txt", "provider-cascade.diff.txt"} {
		text := string(readMessage(t, file))
		equal(t, file, parse(t, prefixed("@acme/infra:deploy: ")(text)), parse(t, text))
	}
}

func TestAutomationAPIDumps(t *testing.T) {
	text := string(readMessage(t, "failed-update.up.txt"))
	for name, dump := range map[string]string{
		"plain": "CommandError: code: 255\n stdout: " + text + "\n stderr: \n err?: \n",
		"twice": text + "failed to run update: exit status 255\ncode: 255\nstdout: " + text + "stderr: \n",
	} {
		equal(t, name, describe(parse(t, dump)), describe(parse(t, text)))
	}
}

func wrapHard(width int) func(string) string {
	return eachLine(func(line string) string {
		var parts []string
		for part := range slices.Chunk([]rune(line), width) {
			parts = append(parts, string(part))
		}
		return strings.Join(parts, "\n")
	})
}

func wrapWords(width int) func(string) string {
	return eachLine(func(line string) string {
		out, used := "", 0
		for word := range strings.SplitSeq(line, " ") {
			if used > 0 && used+len(word) > width {
				out, used = out+"\n", 0
			}
			out, used = out+word+" ", used+len(word)+1
		}
		return out
	})
}

func TestWrappedErrors(t *testing.T) {
	for _, file := range []string{"surgery.up.txt", "unknown-provider-broken.up.txt", "unknown-provider-broken.import.txt", "unknown-provider.pending.txt"} {
		text := string(readMessage(t, file))
		want := parse(t, text)
		for width := 60; width <= 200; width++ {
			for name, wrap := range map[string]func(string) string{"anywhere": wrapHard(width), "between words": wrapWords(width)} {
				got := parse(t, wrap(text))
				if !slices.Equal(got.Faults, want.Faults) || !slices.Equal(got.Pending, want.Pending) {
					t.Errorf("%s wrapped %s at %d: %+v %+v", file, name, width, got.Faults, got.Pending)
				}
			}
		}
	}
}

func TestWrappedDiff(t *testing.T) {
	text := string(readMessage(t, "provider-cascade.diff.txt"))
	resources := func(tr *Transcript) (all []Resource) {
		for _, s := range tr.Steps() {
			all = append(all, s.Resource)
		}
		return all
	}
	equal(t, "resources", resources(parse(t, wrapHard(80)(text))), resources(parse(t, text)))
}

func TestCutOffPreviewKeepsItsWholeSteps(t *testing.T) {
	text := messages(t)["refresh-flap.preview.json.gz"]
	got := parse(t, text[:strings.LastIndex(text, `"op"`)])
	equal(t, "steps", len(got.Steps()), len(parse(t, text).Steps())-1)
}

func TestDamagedGzipIsAnError(t *testing.T) {
	data := readMessage(t, "refresh-flap.preview.json.gz")
	if _, err := Parse(data[:len(data)/2]); err == nil || !strings.Contains(errs.Text(err), "gzip") {
		t.Errorf("error = %v", err)
	}
}

// FuzzParse checks that any text gives well-formed, distinct facts, and the same ones when it
// comes gzipped.
func FuzzParse(f *testing.F) {
	for _, text := range messages(f) {
		f.Add(text[:min(len(text), 3000)])
	}
	for _, sample := range samples {
		f.Add(sample.text)
	}
	for _, c := range pictureCases {
		f.Add(update(c.printed))
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := Parse([]byte(text)); strings.HasPrefix(text, "\x1f\x8b") || errors.Is(err, input.ErrNotText) {
			return
		}
		got := parse(t, text)
		equal(t, "gzipped", parse(t, gzipped(text)), got)
		for _, run := range got.Runs {
			var steps []stepKey
			for _, s := range run.Steps {
				if s.Name == "" || s.Op == "" || s.URN != "" && !s.Matches(s.URN) {
					t.Errorf("malformed step %+v", s)
				}
				if s.Name != gap {
					steps = append(steps, stepKey{s.URN + " " + s.label() + " " + s.ID + " " + string(s.Op), s.Refresh})
				}
				for _, picture := range []*Picture{s.Inputs, s.Outputs} {
					if picture != nil {
						before, _ := picture.Complete(nil)
						picture.Complete(before)
					}
				}
			}
			distinct(t, steps)
		}
		distinct(t, got.Stacks)
		distinct(t, got.Faults)
		distinct(t, got.Pending)
		distinct(t, got.Diagnostics)
	})
}

func distinct[T comparable](t *testing.T, items []T) {
	t.Helper()
	var s set[T]
	for _, item := range items {
		s.add(item)
	}
	if len(s.items) != len(items) {
		t.Errorf("repeats in %+v", items)
	}
}

// BenchmarkParse reads logs of two sizes, so that equal rates show linear time.
func BenchmarkParse(b *testing.B) {
	texts := messages(b)
	for name, unit := range map[string]string{
		"creations": "    + a:b:C: (create)\n        [urn=urn:pulumi:s::p::a:b:C::d]\n        key: \"value\"\n",
		"progress":  manglings["GitHub Actions"](texts["refresh-flap.ci.txt"]),
		"diff":      texts["refresh-flap.diff-color.txt"],
		"events":    texts["provider-cascade.events.jsonl.gz"],
		"errors":    texts["unknown-provider-broken.import.txt"],
		"one line":  "urn:pulumi:a::b::c:d:e::f , [0 \x1b[ output ",
		"open JSON": "{\"a\":\n",
	} {
		for size, length := range map[string]int{"5MB": 5 << 20, "50MB": 50 << 20} {
			b.Run(name+"/"+size, func(b *testing.B) {
				data := bytes.Repeat([]byte(unit), length/len(unit))
				b.SetBytes(int64(len(data)))
				for b.Loop() {
					parse(b, data)
				}
			})
		}
	}
}

func TestUTF16WithoutAMarkIsNamed(t *testing.T) {
	data := asUTF16(false)("\x1b[1mUpdating (dev):\x1b[0m\n")[2:]
	if _, err := Parse([]byte(data)); !errors.Is(err, input.ErrNotText) {
		t.Errorf("got %v", err)
	}
}
