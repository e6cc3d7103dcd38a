package checkpoint

import (
	"bytes"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/stackhist/hist/internal/rawjson"
	"github.com/stackhist/hist/internal/state"
)

type span struct{ from, to int }

type holeKind uint8

const (
	secretHole holeKind = iota
	linkHole
	stampHole
)

// churningMembers are the members of a resource that are kept apart from its body.
var churningMembers = map[string]holeKind{
	"provider": linkHole, "dependencies": linkHole, "propertyDependencies": linkHole,
	"modified": stampHole, "sourcePosition": stampHole, "stackTrace": stampHole,
}

// hole is a value in a resource's bytes that may change while its body stays the same.
type hole struct {
	span
	kind   holeKind
	key    []byte // in quotes; of a link or stamp
	secret int    // the position among the resource's secrets
}

// template is how a resource was last written.
type template struct {
	// sum is that of raw as an outline's piece, or zero. It comes first with all else that a match by it reads.
	sum      xxh3.Uint128
	resource *state.Resource
	round    int32 // when it was last used
	// reencrypted is set if resource has newer ciphertexts than raw.
	reencrypted bool
	// next is an older template with the same key. Old copies awaiting deletion need it.
	next  *template
	key   uint64
	raw   []byte
	holes []hole // in order, relative to raw
}

// hasSecretsAt reports whether some places are none, or just those of the secrets in their order.
func (t *template) hasSecretsAt(places []span) bool {
	matched := 0
	for _, h := range t.holes {
		if h.kind == secretHole && h.secret == matched && matched < len(places) && h.span == places[matched] {
			matched++
		}
	}
	return len(places) == 0 || matched == len(places) && matched == len(t.resource.Secrets)
}

// templates finds templates by a hash of their URN. That is only a guess at which to try: two
// URNs with one hash would cost time and nothing else.
type templates struct {
	byKey map[uint64]*template
	all   []*template
}

const maxTemplatesPerKey = 8

func (ts *templates) add(fresh *template, round int32) {
	if ts.byKey == nil {
		ts.byKey = map[uint64]*template{}
	}
	fresh.key = xxh3.HashString(string(fresh.resource.URN))
	fresh.round, fresh.next = round, ts.byKey[fresh.key]
	ts.byKey[fresh.key], ts.all = fresh, append(ts.all, fresh)
	for t, n := fresh, 1; t != nil; t, n = t.next, n+1 {
		if n == maxTemplatesPerKey {
			t.next = nil
		}
	}
}

// forgetUnused keeps memory at the size of one checkpoint.
func (ts *templates) forgetUnused(round int32) {
	ts.all = slices.DeleteFunc(ts.all, func(old *template) bool {
		if old.round != round {
			ts.unlink(old)
		}
		return old.round != round
	})
}

func (ts *templates) unlink(old *template) {
	switch first := ts.byKey[old.key]; {
	case first == old && old.next == nil:
		delete(ts.byKey, old.key)
	case first == old:
		ts.byKey[old.key] = old.next
	default:
		for t := first; t != nil; t = t.next {
			if t.next == old {
				t.next = old.next
			}
		}
	}
}

// scratch holds the parts of the resource being read.
type scratch struct {
	body, links, stamps []byte
	secrets             []state.Secret
	holes               []hole
}

// resource reads the resource at the parser's position, and returns the template that now describes it.
func (s *Scanner) resource(p *parser) (*template, error) {
	first, rest := s.templates.byKey[xxh3.Hash(leadingURN(*p))], p.data[p.pos:]
	for t := first; t != nil; t = t.next {
		if t.raw != nil && !t.reencrypted && bytes.HasPrefix(rest, t.raw) {
			t.round = s.round
			p.pos += len(t.raw)
			return t, nil
		}
	}
	for t := first; t != nil; t = t.next {
		if t.raw != nil && s.refill(t, p) {
			return t, nil
		}
	}
	return s.split(p)
}

// leadingURN returns the URN if it is the first member, as Pulumi writes it. It is only a guess
// at which template to try, so it validates nothing.
func leadingURN(p parser) []byte {
	if !p.accept("{") || p.peek() != '"' || !p.accept(urnKey) || p.peek() != '"' {
		return nil
	}
	token := p.data[p.pos:rawjson.StringEnd(p.data, p.pos)]
	if len(token) < 2 || bytes.IndexByte(token, '\\') >= 0 {
		return rawjson.Unquote(token)
	}
	return token[1 : len(token)-1]
}

// refill reads a resource that differs from t in its holes alone, and makes t describe it.
func (s *Scanner) refill(t *template, p *parser) bool {
	q := parser{data: p.data[p.pos:], depth: p.depth + 1}
	s.scratch.holes = append(s.scratch.holes[:0], t.holes...)
	holes, done := s.scratch.holes, 0
	s.scratch.reset(len(t.resource.Secrets))
	for i, h := range holes {
		if !bytes.HasPrefix(q.data[q.pos:], t.raw[done:h.from]) {
			return false
		}
		q.pos += h.from - done
		from := q.pos
		if s.scratch.fill(&q, h) != nil {
			return false
		}
		holes[i].span, done = span{from, q.pos}, h.to
	}
	if !bytes.HasPrefix(q.data[q.pos:], t.raw[done:]) {
		return false
	}
	size := q.pos + len(t.raw) - done
	r, err := s.scratch.assemble(t.resource.Body, t.resource)
	if err != nil {
		return false
	}
	t.raw, t.resource, t.round, t.reencrypted = append(t.raw[:0], q.data[:size]...), r, s.round, false
	copy(t.holes, holes)
	p.pos += size
	s.fresh += size - len(r.Text)
	return true
}

// split parses a resource whole, and makes a template of it.
func (s *Scanner) split(p *parser) (*template, error) {
	start, c := p.pos, &s.scratch
	c.reset(0)
	c.body, c.holes, p.secrets = append(c.body[:0], '{'), c.holes[:0], 0
	err := p.each('{', func() error {
		key, err := p.key()
		if err != nil {
			return err
		}
		if kind, churns := churningMembers[string(rawjson.Unquote(key))]; churns {
			h := hole{span: span{from: p.pos}, kind: kind, key: bytes.Clone(key)}
			err = c.fill(p, h)
			h.to = p.pos
			c.holes = append(c.holes, h)
			return err
		}
		p.holes = &c.holes
		c.body, err = p.copyValue(appendKey(c.body, key))
		p.holes = nil
		return err
	})
	if err != nil {
		return nil, err
	}
	body, err := state.ParseBody(bytes.Clone(append(c.body, '}')))
	if err != nil {
		return nil, err
	}

	t := &template{raw: bytes.Clone(p.data[start:p.pos]), holes: slices.Clone(c.holes)}
	slices.SortFunc(t.holes, func(a, b hole) int { return a.from - b.from })
	c.secrets = append(c.secrets, make([]state.Secret, p.secrets)...)
	for i, h := range t.holes {
		t.holes[i].span = span{h.from - start, h.to - start}
		if h.kind == secretHole {
			c.secrets[h.secret].Ciphertext = rawjson.String(p.data[h.from:h.to])
		}
	}
	var like *state.Resource
	for old := s.templates.byKey[xxh3.HashString(string(body.URN))]; old != nil; old = old.next {
		if like = old.resource; bytes.Equal(like.Text, body.Text) {
			body = like.Body
			break
		}
	}
	if t.resource, err = c.assemble(body, like); err != nil {
		return nil, err
	}
	s.templates.add(t, s.round)
	s.fresh += len(t.raw)
	return t, nil
}

func (c *scratch) reset(secrets int) {
	c.links, c.stamps = append(c.links[:0], '{'), append(c.stamps[:0], '{')
	c.secrets = append(c.secrets[:0], make([]state.Secret, secrets)...)
}

// fill reads the value of a hole into the part that it belongs to.
func (c *scratch) fill(p *parser, h hole) (err error) {
	switch h.kind {
	case linkHole:
		c.links, err = p.copyValue(appendKey(c.links, h.key))
	case stampHole:
		c.stamps, err = p.copyValue(appendKey(c.stamps, h.key))
	case secretHole:
		var token []byte
		token, err = p.string()
		c.secrets[h.secret].Ciphertext = rawjson.String(token)
	}
	return err
}

// stampsLike returns the stamps, which are those of like if they are equal.
func (c *scratch) stampsLike(like *state.Resource) state.Stamps {
	if like != nil && like.Stamps.Len() == len(c.stamps) {
		if at := len(like.Stamps.Start); like.Stamps.Start == string(c.stamps[:at]) && like.Stamps.Trace == string(c.stamps[at:]) {
			return like.Stamps
		}
	}
	return state.NewStamps(string(c.stamps))
}

// assemble makes a resource of the parts, sharing with like, which may be nil, all that is equal.
func (c *scratch) assemble(body *state.Body, like *state.Resource) (*state.Resource, error) {
	c.links, c.stamps = append(c.links, '}'), append(c.stamps, '}')
	r := &state.Resource{Body: body, Stamps: c.stampsLike(like)}
	if like != nil && bytes.Equal(like.LinksText, c.links) {
		r.Links = like.Links
		sameText := func(a, b state.Secret) bool { return a.Ciphertext == b.Ciphertext }
		if body == like.Body && like.Stamps == r.Stamps && slices.EqualFunc(like.Secrets, c.secrets, sameText) {
			return like, nil
		}
	}
	if len(c.secrets) > 0 {
		r.Secrets = slices.Clone(c.secrets)
	}
	var err error
	if r.Links == nil {
		r.Links, err = state.ParseLinks(bytes.Clone(c.links))
	}
	return r, err
}
