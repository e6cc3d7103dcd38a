package checkpoint

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"

	"github.com/stackhist/hist/internal/rawjson"
	"github.com/stackhist/hist/internal/state"
)

// parser validates JSON and copies it without white space and without plaintext secrets.
type parser struct {
	data  []byte
	pos   int
	depth int
	// holes is non-nil while a resource's body is copied, and then collects its ciphertexts.
	holes   *[]hole
	secrets int
}

var errTruncated = errors.New("the JSON ends too early, as in a truncated file")

func (p *parser) unexpected() error {
	if p.pos >= len(p.data) {
		return errTruncated
	}
	return fmt.Errorf("invalid JSON at byte %d", p.pos)
}

// peek skips white space and returns the next byte, or 0 at the end.
func (p *parser) peek() byte {
	for ; p.pos < len(p.data); p.pos++ {
		if c := p.data[p.pos]; c > ' ' || (c != ' ' && c != '\n' && c != '\r' && c != '\t') {
			return c
		}
	}
	return 0
}

// each calls item with the parser at each member or element, between open and its closing byte.
func (p *parser) each(open byte, item func() error) error {
	closing := open + 2 // true of both [] and {}
	if p.peek() != open {
		return p.unexpected()
	}
	if p.depth++; p.depth > MaxDepth {
		return ErrTooDeep
	}
	p.pos++
	for more := p.peek() != closing; more; {
		if err := item(); err != nil {
			return err
		}
		switch p.peek() {
		case ',':
			p.pos++
			p.peek()
		case closing:
			more = false
		default:
			return p.unexpected()
		}
	}
	p.pos++
	p.depth--
	return nil
}

// key reads a member's key, in quotes, and leaves the parser at its value.
func (p *parser) key() ([]byte, error) {
	key, err := p.string()
	if err != nil {
		return nil, err
	}
	if p.peek() != ':' {
		return nil, p.unexpected()
	}
	p.pos++
	p.peek()
	return key, nil
}

// string reads a string, in quotes.
func (p *parser) string() ([]byte, error) {
	if p.peek() != '"' {
		return nil, p.unexpected()
	}
	data, start := p.data, p.pos
	for i := rawjson.NextSpecial(data, start+1); i < len(data); i = rawjson.NextSpecial(data, i) {
		if data[i] == '"' {
			p.pos = i + 1
			return data[start:p.pos], nil
		}
		n := escapeLength(data[i:])
		if n == 0 {
			p.pos = i
			return nil, p.unexpected()
		}
		i += n
	}
	return nil, errTruncated
}

func escapeLength(text []byte) int {
	if len(text) < 2 || text[0] != '\\' {
		return 0
	}
	switch text[1] {
	case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
		return 2
	case 'u':
		if len(text) >= 6 && len(bytes.TrimLeft(text[2:6], "0123456789abcdefABCDEF")) == 0 {
			return 6
		}
	}
	return 0
}

// copyValue appends the next value to out.
func (p *parser) copyValue(out []byte) ([]byte, error) {
	switch p.peek() {
	case '"':
		text, err := p.string()
		return append(out, text...), err
	case '{':
		return p.copyObject(out)
	case '[':
		out = append(out, '[')
		err := p.each('[', func() (err error) {
			out, err = p.copyValue(separate(out))
			return err
		})
		return append(out, ']'), err
	}
	start := p.pos
	if !p.accept("true") && !p.accept("false") && !p.accept("null") && !p.number() {
		return out, p.unexpected()
	}
	return append(out, p.data[start:p.pos]...), nil
}

// separate appends the comma that a further member or element needs.
func separate(out []byte) []byte {
	if last := out[len(out)-1]; last != '{' && last != '[' {
		return append(out, ',')
	}
	return out
}

func appendKey(out, quoted []byte) []byte { return append(append(separate(out), quoted...), ':') }

func (p *parser) accept(text string) bool {
	if len(p.data)-p.pos < len(text) || string(p.data[p.pos:p.pos+len(text)]) != text {
		return false
	}
	p.pos += len(text)
	return true
}

func (p *parser) digits() bool {
	start := p.pos
	for p.pos < len(p.data) && p.data[p.pos]-'0' < 10 {
		p.pos++
	}
	return p.pos > start
}

func (p *parser) number() bool {
	p.accept("-")
	if !p.accept("0") && !p.digits() {
		return false
	}
	if p.accept(".") && !p.digits() {
		return false
	}
	if p.accept("e") || p.accept("E") {
		_ = p.accept("+") || p.accept("-")
		return p.digits()
	}
	return true
}

func (p *parser) copyObject(out []byte) ([]byte, error) {
	start, secret := len(out), false
	var ciphertext span
	out = append(out, '{')
	err := p.each('{', func() error {
		key, err := p.key()
		if err != nil {
			return err
		}
		from := p.pos
		if out, err = p.copyValue(appendKey(out, key)); err != nil {
			return err
		}
		if len(key) >= len(`"ciphertext"`) {
			switch string(rawjson.Unquote(key)) {
			case sig.Key:
				secret = secret || rawjson.String(p.data[from:p.pos]) == sig.Secret
			case "ciphertext":
				ciphertext = span{from, p.pos}
			}
		}
		return nil
	})
	out = append(out, '}')
	if secret && err == nil {
		out = append(out[:start], p.rewriteSecret(out[start:], ciphertext)...)
	}
	return out, err
}

// rewriteSecret removes a secret's plaintext and, in a body, leaves a hole for its ciphertext.
func (p *parser) rewriteSecret(object []byte, ciphertext span) []byte {
	var rewritten rawjson.Object
	for key, value := range rawjson.Members(object) {
		switch string(key) {
		case "plaintext", "value": // "value" is the plaintext in the form that plugins exchange
			if !rawjson.IsNull(value) {
				key, value = []byte(state.RedactedKey), []byte("true")
			}
		case "ciphertext":
			if p.holes != nil && p.data[ciphertext.from] == '"' {
				value = strconv.AppendInt([]byte{state.SecretHole}, int64(p.secrets), 10)
			}
		}
		rewritten.Add(string(key), value)
	}
	if p.holes != nil && ciphertext.to > 0 && p.data[ciphertext.from] == '"' {
		*p.holes = append(*p.holes, hole{span: ciphertext, kind: secretHole, secret: p.secrets})
		p.secrets++
	}
	return rewritten.Bytes()
}
