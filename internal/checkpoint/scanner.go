// Package checkpoint turns the bytes of a checkpoint or export into a snapshot, at a cost that
// follows what changed since the last one.
//
// Neighbouring checkpoints are mostly the same bytes in another order. So a Scanner remembers how
// each resource was last written, and tries three things in turn:
//
//  1. The same bytes again: one comparison, and the same *state.Resource. With an [Outline], it is
//     their 128-bit hashes that are compared, and new ciphertexts of the same length are only copied.
//  2. The same bytes around the places that churn, such as ciphertexts and times: only those are parsed.
//  3. Anything else: the resource is parsed, and still shares the parts that came out equal.
//
// Bytes that are skipped equal bytes that were validated, so the result is always that of a new
// Scanner. Plaintext secrets are removed here, before any other code can see them.
package checkpoint

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"

	"github.com/zeebo/xxh3"

	"github.com/stackhist/hist/internal/input"
	"github.com/stackhist/hist/internal/rawjson"
	"github.com/stackhist/hist/internal/state"
)

// Limits on one checkpoint, far above real use.
const (
	MaxDepth     = 500
	MaxResources = 500_000
	newestSchema = 4
)

// ErrTooDeep means that JSON is nested beyond MaxDepth.
var ErrTooDeep = fmt.Errorf("nested deeper than the limit of %d levels", MaxDepth)

// Scanner reads the checkpoints of one stack. The zero value is ready to use.
type Scanner struct {
	templates templates
	round     int32
	size      int // of the last resource list
	fresh     int
	scratch   scratch
	// pieces are those of the outline that the parser has not passed.
	pieces      []piece
	ciphertexts []byte
}

// Parse reads a single checkpoint or export.
func Parse(data []byte) (*state.Snapshot, error) { return new(Scanner).Scan(input.Text(data)) }

// Seed makes the next snapshot share what it has in common with one that was read elsewhere.
func (s *Scanner) Seed(snapshot *state.Snapshot) {
	for _, r := range snapshot.Resources {
		s.templates.add(&template{resource: r}, s.round)
	}
}

// Scan reads a checkpoint or export in UTF-8. The snapshot does not refer to data.
func (s *Scanner) Scan(data []byte) (*state.Snapshot, error) { return s.ScanOutlined(data, &Outline{}) }

// ScanOutlined is like Scan, and quicker. The outline must be that of data, or empty.
func (s *Scanner) ScanOutlined(data []byte, outline *Outline) (*state.Snapshot, error) {
	s.pieces, s.ciphertexts = outline.pieces, outline.ciphertexts
	snapshot, err := s.scan(data)
	if err != nil {
		return nil, cmp.Or(input.Recognise(data), err)
	}
	return snapshot, nil
}

func (s *Scanner) scan(data []byte) (*state.Snapshot, error) {
	p := &parser{data: data}
	switch first := p.peek(); {
	case p.pos == len(p.data):
		return nil, errors.New("the file is empty")
	case first != '{':
		return nil, errors.New("it is not a JSON object")
	}
	s.round++
	s.fresh = 0
	snapshot := &state.Snapshot{}
	if err := s.envelope(p, snapshot, "checkpoint", "deployment", "latest"); err != nil {
		return nil, err
	}
	if p.peek(); p.pos < len(p.data) {
		return nil, fmt.Errorf("unexpected text after the JSON, at byte %d", p.pos)
	}
	if err := checkEnvelope(snapshot); err != nil {
		return nil, err
	}
	s.size = len(snapshot.Resources)
	s.fresh += len(snapshot.Frame) + 8*s.size
	s.templates.forgetUnused(s.round)
	return snapshot, nil
}

// Fresh returns about how many bytes the last snapshot does not share with the one before.
func (s *Scanner) Fresh() int { return s.fresh }

// deepestEnvelope is how many objects can lie around the resources.
const deepestEnvelope = 3

// nestedUnder says where the resources may be, below each key that can lead to them.
var nestedUnder = map[string][]string{
	"checkpoint": {"latest"},
	"deployment": {"resources", "metadata"},
	"latest":     {"resources", "metadata"},
}

// envelope copies an object to the frame, and descends into the members named by special.
func (s *Scanner) envelope(p *parser, snapshot *state.Snapshot, special ...string) error {
	seen := map[string]bool{}
	for _, name := range special {
		seen[name] = false
	}
	snapshot.Frame = append(snapshot.Frame, '{')
	err := p.each('{', func() error {
		key, err := p.key()
		if err != nil {
			return err
		}
		snapshot.Frame = appendKey(snapshot.Frame, key)
		name := rawjson.String(key)
		repeated, isSpecial := seen[name]
		if isSpecial {
			seen[name] = true
		}
		switch {
		case repeated:
			return fmt.Errorf("%q appears twice", name)
		case !isSpecial || p.peek() == 'n':
			snapshot.Frame, err = p.copyValue(snapshot.Frame)
		case name == "metadata":
			var metadata []byte
			if metadata, err = p.copyValue(nil); err == nil {
				snapshot.Frame = append(snapshot.Frame, scrubMetadata(metadata)...)
			}
		case name == "resources":
			snapshot.Frame = append(snapshot.Frame, state.ResourcesHole)
			err = s.resources(p, snapshot)
		default:
			err = s.envelope(p, snapshot, nestedUnder[name]...)
		}
		return err
	})
	snapshot.Frame = append(snapshot.Frame, '}')
	return err
}

func (s *Scanner) resources(p *parser, snapshot *state.Snapshot) error {
	// A resource is judged alike in every envelope, since its template may come from another.
	defer func(depth int) { p.depth = depth }(p.depth)
	p.depth = deepestEnvelope
	snapshot.Resources = make([]*state.Resource, 0, s.size)
	return p.each('[', func() error {
		s.skipKnown(p, snapshot)
		if len(snapshot.Resources) >= MaxResources {
			return fmt.Errorf("more resources than the limit of %d", MaxResources)
		}
		from := p.pos
		t, err := s.resource(p)
		if err != nil {
			return fmt.Errorf("resource %d: %w", len(snapshot.Resources)+1, err)
		}
		s.noteSum(t, span{from, p.pos})
		snapshot.Resources = append(snapshot.Resources, t.resource)
		return nil
	})
}

// skipKnown passes the resources from the parser's position on that hash as their templates do. A
// piece is always followed by a comma and another, so one resource is left to be read.
func (s *Scanner) skipKnown(p *parser, snapshot *state.Snapshot) {
	for len(s.pieces) > 0 && s.pieces[0].from < p.pos {
		s.pieces = s.pieces[1:]
	}
	for len(s.pieces) > 1 && s.pieces[0].from == p.pos {
		t := s.templates.byKey[s.pieces[0].key]
		for t != nil && t.sum != s.pieces[0].sum {
			t = t.next
		}
		if t == nil {
			return
		}
		if len(s.pieces[0].holes) > 0 {
			s.reencrypt(t, &s.pieces[0])
		}
		t.round, snapshot.Resources = s.round, append(snapshot.Resources, t.resource)
		s.pieces = s.pieces[1:]
		p.pos = s.pieces[0].from
	}
}

// noteSum gives a template the hash of the bytes that it was just read from, if the outline has it.
func (s *Scanner) noteSum(t *template, read span) {
	t.sum = xxh3.Uint128{}
	if len(s.pieces) > 0 && s.pieces[0].span == read && t.hasSecretsAt(s.pieces[0].holes) {
		t.sum = s.pieces[0].sum
	}
}

// reencrypt gives a template the ciphertexts of a piece that is otherwise the same.
func (s *Scanner) reencrypt(t *template, p *piece) {
	size := 0
	for _, h := range p.holes {
		size += h.to - h.from - len(`""`)
	}
	fresh := s.ciphertexts[p.ciphertexts:][:size]
	if holdsJust(t.resource.Secrets, fresh) {
		return
	}
	r, rest := &state.Resource{Body: t.resource.Body, Links: t.resource.Links, Stamps: t.resource.Stamps}, string(fresh)
	r.Secrets = make([]state.Secret, len(p.holes))
	for i, h := range p.holes {
		length := h.to - h.from - len(`""`)
		r.Secrets[i].Ciphertext, rest = rest[:length], rest[length:]
	}
	t.resource, t.reencrypted = r, true
	s.fresh += 2 * size
}

// holdsJust reports whether some secrets, one after another, are a text.
func holdsJust(secrets []state.Secret, text []byte) bool {
	for _, secret := range secrets {
		length := len(secret.Ciphertext)
		if length > len(text) || string(text[:length]) != secret.Ciphertext {
			return false
		}
		text = text[length:]
	}
	return true
}

func checkEnvelope(snapshot *state.Snapshot) error {
	member := func(key string) []byte { return rawjson.Member(snapshot.Frame, key) }
	if version := member("version"); version != nil {
		schema, err := strconv.Atoi(string(version))
		if err != nil || schema < 0 {
			return errors.New(`it is not a Pulumi state: "version" is no schema number`)
		}
		if schema > newestSchema {
			return fmt.Errorf("it has checkpoint schema %d, and this hist reads up to %d", schema, newestSchema)
		}
	}
	holders := 0
	for key := range nestedUnder {
		if member(key) != nil {
			holders++
		}
	}
	emptyAndUnversioned := member("version") == nil && member("stack") != nil && member("config") != nil
	switch {
	case holders > 1:
		return errors.New("it holds more than one deployment")
	case holders == 0 && !emptyAndUnversioned, string(member("checkpoint")) == "null":
		return errors.New(`it is not a Pulumi state: it has no "checkpoint" or "deployment"`)
	}
	return nil
}
