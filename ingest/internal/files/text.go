package files

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/stackhist/hist/ingest/internal/source"
)

var (
	errEmpty    = errors.New("the file is empty")
	errNoJSON   = errors.New("it holds no JSON object")
	errNotState = errors.New("it is JSON, but no Pulumi export or checkpoint")
	errCutShort = errors.New("the JSON is cut short")
	errBadJSON  = errors.New("the JSON is not valid")
	errSeveral  = errors.New("it holds several states; save each in a file of its own")
)

// readText returns a file's content as UTF-8, and whether its encoding was a guess.
// With damage, it returns what could be read.
func readText(path string) (text []byte, guessed bool, err error) {
	var stored bytes.Buffer
	if err := source.ReadFile(path, &stored); err != nil {
		return nil, false, err
	}
	text, err = source.Decompress(stored.Bytes(), new(bytes.Buffer))
	if err != nil {
		return text, false, &source.DamageError{Name: path, Cause: err}
	}
	if from := detectEncoding(text); from != nil {
		guessed = from == charmap.Windows1252
		if text, err = from.NewDecoder().Bytes(text); err != nil {
			return nil, false, &source.DamageError{Name: path, Cause: err}
		}
	}
	return bytes.TrimLeft(text, "\ufeff"), guessed, nil
}

// detectEncoding returns nil for UTF-8. Without a byte order mark it goes by the zero bytes of
// the first character, which is ASCII in JSON and in Pulumi's warnings.
func detectEncoding(data []byte) encoding.Encoding {
	switch {
	case len(data) < 4:
		return nil
	case data[0] != 0 && data[2] == 0 && data[3] == 0:
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)
	case data[0] == 0 && data[1] == 0:
		return utf32.UTF32(utf32.BigEndian, utf32.UseBOM)
	case data[1] == 0 || bytes.HasPrefix(data, []byte{0xff, 0xfe}):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case data[0] == 0 || bytes.HasPrefix(data, []byte{0xfe, 0xff}):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	case !utf8.Valid(data):
		return charmap.Windows1252
	}
	return nil
}

// span is where the JSON lies in a file's text.
type span struct{ start, end int }

// maxFalseStarts bounds the work on a file with many lines that open an object.
const maxFalseStarts = 100

// findState returns the one state in text, skipping the lines that a shell captured around it.
func findState(text []byte) (found *deployment, where span, err error) {
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, span{}, errEmpty
	}
	err = errNoJSON
	for at, tries := 0, 0; tries < maxFalseStarts; tries++ {
		if at = nextObject(text, at); at < 0 {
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
			err = errBadJSON
			at += max(1, int(syntax.Offset)-1)
			at += len(firstLine(text[at:]))
			continue
		}
		end := at + int(decoder.InputOffset())
		switch d := doc.deployment(text[at:end]); {
		case d != nil && found != nil:
			return nil, span{}, errSeveral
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
