package synthetic

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/testing/testbackend"
)

// Two sets of histories in testdata/real, which share no program.
var (
	// RealBodies have policies in strings, and managedFields.
	RealBodies = []string{"aws-web", "aws-batch", "k8s-drift"}
	// OtherRealBodies show whether hist is tuned to the first set.
	OtherRealBodies = []string{"aws-calm", "aws-always", "k8s-cascade", "node-alerts", "node-calm"}
)

// Bytes that JSON cannot hold mark where a copy's number goes, and each digit of a fresh ciphertext.
const copyMark, cipherMark = "\x01", '\x02'

const realRoot = "urn:pulumi:prod::bench::pulumi:pulumi:Stack::bench-prod"

// realRun is one run of a real history, with its resources ready to be copied.
type realRun struct {
	kind      string
	counts    map[string]int
	resources int
	text      string
}

// replay is one copy of a real history, part of the way through it.
type replay struct {
	runs       []realRun
	number, at int
}

// WriteReal writes a stack that holds many copies of the stacks that real providers made, until a
// checkpoint has a number of bytes. In each version one copy takes its next run. After the last it starts again.
func WriteReal(dir string, names []string, checkpointBytes, versions int) (*Backend, error) {
	var histories [][]realRun
	for _, name := range names {
		runs, err := readRealRuns(name)
		if err != nil {
			return nil, fmt.Errorf("testdata/real/%s: %w", name, err)
		}
		histories = append(histories, runs)
	}
	h := &History{Shape: Shape{Project: "bench", Versions: versions}, random: rand.New(rand.NewPCG(1, 1))}
	var copies []*replay
	for size := 0; size < checkpointBytes; {
		runs := histories[len(copies)%len(histories)]
		c := &replay{runs, len(copies), h.random.IntN(len(runs))}
		copies, size, h.Resources = append(copies, c), size+len(runs[c.at].text), h.Resources+runs[c.at].resources
	}
	b := &Backend{History: h, Dir: dir}
	for h.version = 1; h.version <= versions; h.version++ {
		kind := state.KindUpdate
		h.counts = map[string]int{"create": h.Resources}
		if h.version > 1 {
			c := copies[h.random.IntN(len(copies))]
			c.at = (c.at + 1) % len(c.runs)
			kind, h.counts = c.runs[c.at].kind, c.runs[c.at].counts
		}
		b.text = h.appendCopies(b.text[:0], copies)
		if err := b.writeVersion(h.record(kind)); err != nil {
			return nil, err
		}
	}
	return b, errors.Join(b.writeMeta(), b.writeLive())
}

func (h *History) appendCopies(out []byte, copies []*replay) []byte {
	const base64Digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	out = h.appendStart(out)
	for _, i := range h.random.Perm(len(copies)) {
		c := copies[i]
		out = append(out, strings.ReplaceAll(c.runs[c.at].text, copyMark, strconv.Itoa(c.number))...)
	}
	for i, c := range out {
		if c == cipherMark {
			out[i] = base64Digits[h.random.IntN(len(base64Digits))]
		}
	}
	return append(out, "]}"+checkpointEnd...)
}

// readRealRuns returns the updates and refreshes that succeeded.
func readRealRuns(name string) ([]realRun, error) {
	dir, err := os.MkdirTemp("", "hist-real-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := testbackend.Unpack(testbackend.RecordedArchive(name), dir); err != nil {
		return nil, err
	}
	records, _ := filepath.Glob(filepath.Join(dir, ".pulumi", "history", "*", "*", "*.history.json")) // the pattern is valid
	var runs []realRun
	var ids []string
	for _, path := range records {
		var update state.Update
		var file struct {
			Checkpoint struct {
				Latest struct{ Resources []json.RawMessage }
			}
		}
		if err := errors.Join(readJSON(path, &update), readJSON(strings.TrimSuffix(path, "history.json")+"checkpoint.json", &file)); err != nil {
			return nil, err
		}
		if update.Result != state.Succeeded || update.Kind != state.KindUpdate && update.Kind != state.KindRefresh {
			continue
		}
		var text bytes.Buffer
		run := realRun{kind: update.Kind, counts: update.Counts}
		for _, raw := range file.Checkpoint.Latest.Resources {
			var r struct{ Type, ID string }
			if err := json.Unmarshal(raw, &r); err != nil {
				return nil, err
			}
			if r.Type != state.RootType {
				text.WriteByte(',')
				_ = json.Compact(&text, raw) // it has been parsed
				run.resources, ids = run.resources+1, append(ids, r.ID)
			}
		}
		run.text = text.String()
		runs = append(runs, run)
	}
	if len(runs) == 0 {
		return nil, errors.New("it has no run that succeeded")
	}
	markCopies(runs, ids)
	return runs, nil
}

func readJSON[T any](path string, into *T) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}

var (
	rootURN     = regexp.MustCompile(`urn:pulumi:[^:"]+::[^:"]+::pulumi:pulumi:Stack::[^"]+`)
	urnStart    = regexp.MustCompile(`urn:pulumi:[^:"]+::[^:"]+::([^"]+?)::`)
	ciphertext  = regexp.MustCompile(`"ciphertext":"v1:[^"]+`)
	base64Digit = regexp.MustCompile(`[^:=]`)
)

// An id shorter than shortestID is a mere word, and occurs in other values by chance.
const shortestID = 12

// markCopies puts the resources into one stack, and marks the names and ids that must differ between copies.
func markCopies(runs []realRun, ids []string) {
	slices.SortFunc(ids, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	var pairs []string
	for _, id := range slices.Compact(ids) {
		if len(id) >= shortestID {
			pairs = append(pairs, id, id+"-"+copyMark)
		} else if id != "" {
			pairs = append(pairs, `"id":"`+id+`"`, `"id":"`+id+"-"+copyMark+`"`)
		}
	}
	ownIDs := strings.NewReplacer(pairs...)
	for i, run := range runs {
		text := urnStart.ReplaceAllString(ownIDs.Replace(run.text), "urn:pulumi:prod::bench::${1}::c"+copyMark+"-")
		runs[i].text = ciphertext.ReplaceAllStringFunc(rootURN.ReplaceAllString(text, realRoot), func(member string) string {
			key, sealed, _ := strings.Cut(member, "v1:")
			return key + "v1:" + base64Digit.ReplaceAllString(sealed, string(cipherMark))
		})
	}
}
