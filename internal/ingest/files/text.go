package files

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/stackhist/hist/internal/ingest/source"
	"github.com/stackhist/hist/internal/input"
)

var (
	errEmpty    = errors.New("the file is empty")
	errEncoding = errors.New("it is not UTF-8, nor UTF-16 with a byte order mark; save it with `pulumi stack export --file`")
	errNoJSON   = errors.New("it holds no JSON object")
	errNotState = errors.New("it is JSON, but no Pulumi export or checkpoint")
	errCutShort = errors.New("the JSON is cut short")
	errBadJSON  = errors.New("the JSON is not valid")
	errSeveral  = errors.New("it holds several states; save each in a file of its own")
)

// readText returns a file's content, decoded as its byte order mark says. With damage, it returns
// what could be read.
func readText(path string) ([]byte, error) {
	var stored bytes.Buffer
	if err := source.ReadFile(path, &stored); err != nil {
		return nil, err
	}
	return decodeText(path, stored.Bytes())
}

func decodeText(path string, stored []byte) ([]byte, error) {
	text, err := source.Unpack(stored, new(bytes.Buffer))
	if err != nil {
		return text, &source.DamageError{Name: path, Cause: err}
	}
	return text, nil
}

// span is where the JSON lies in a file's text.
type span struct{ start, end int }

// maxFalseStarts bounds the work on a file with many lines that open an object.
const maxFalseStarts = 100

// findState returns the one state in text, skipping the lines that a shell captured around it.
func findState(text []byte) (*deployment, span, error) {
	found, where, err := findJSON(text)
	if err == nil {
		text = text[where.start:where.end] // SOPS leaves the shape of a state
	}
	if err = cmp.Or(input.Recognise(text), err); err != nil {
		return nil, span{}, err
	}
	return found, where, nil
}

func findJSON(text []byte) (found *deployment, where span, err error) {
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, span{}, errEmpty
	}
	err = errNoJSON
	for at, tries := 0, 0; tries < maxFalseStarts; tries++ {
		at = nextObject(text, at)
		if at < 0 {
			break
		}
		var doc document
		decoder := json.NewDecoder(bytes.NewReader(text[at:]))
		decodeErr := decoder.Decode(&doc)
		if errors.Is(decodeErr, io.ErrUnexpectedEOF) {
			if found != nil {
				return nil, span{}, errSeveral
			}
			return nil, span{}, errCutShort
		}
		// The decoder's own message is not passed on, since it quotes the file.
		if syntax, bad := errors.AsType[*json.SyntaxError](decodeErr); bad {
			at += max(1, int(syntax.Offset)-1)
			if !errors.Is(err, errBadJSON) {
				err = fmt.Errorf("%w at line %d", errBadJSON, 1+bytes.Count(text[:at], []byte("\n")))
			}
			at += len(firstLine(text[at:]))
			continue
		}
		end := at + int(decoder.InputOffset())
		switch d := doc.deployment(text[at:end]); {
		case d != nil && found != nil:
			return nil, span{}, errSeveral
		case d != nil && !utf8.Valid(text[at:end]):
			return nil, span{}, errEncoding
		case d != nil:
			found, where = d, span{at, end}
		case errors.Is(err, errNoJSON):
			err = errNotState
		}
		at = end
	}
	if found == nil {
		return nil, span{}, err
	}
	return found, where, nil
}

// nextObject finds the next line that starts with a brace, counting from as a line's start.
func nextObject(text []byte, from int) int {
	for from < len(text) {
		rest := bytes.TrimLeft(text[from:], " \t\r\n")
		from = len(text) - len(rest)
		if bytes.HasPrefix(rest, []byte("{")) {
			return from
		}
		from += len(firstLine(rest))
	}
	return -1
}

func firstLine(text []byte) []byte {
	if end := bytes.IndexAny(text, "\r\n"); end >= 0 {
		return text[:end]
	}
	return text
}
