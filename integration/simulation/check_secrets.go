package simulation

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"io"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"
)

// crash is how hist or Go tells of one.
var crash = regexp.MustCompile(`internal error: .*|a bug in hist.*|panic: .*|fatal error: .*`)

func (j *judge) checkSecrets() {
	for _, said := range j.answer.Commands {
		command := j.where(said.Args[0])
		if words := crash.FindString(said.Stderr); words != "" {
			j.fail(command, "a command crashed", "%s", words)
		} else if said.Problem != "" {
			firstLine, _, _ := strings.Cut(said.Stderr[max(0, strings.Index(said.Stderr, "error")):], "\n")
			j.fail(command, "a command failed", "%s: %s", said.Problem, firstLine)
		}
		if found := j.secretIn([]byte(said.Output()), maxPacking); found != "" {
			j.fail(command, "a secret was printed", "%s", found)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(j.answer.Files)) {
		if found := j.secretIn(j.answer.Files[name].Data, maxPacking); found != "" {
			j.fail(path.Join(path.Dir(name), "*"+path.Ext(name)), "a secret was written to a file", "%s", found)
		}
	}
}

// maxPacking is how many layers are looked through. A report has JSON in gzip in base64.
const maxPacking = 2

var (
	gzipMagic = []byte{0x1f, 0x8b, 0x08}
	zstdMagic = []byte{0x28, 0xb5, 0x2f, 0xfd}
)

// secretIn returns a secret of the story that some bytes hold, plain or packed.
func (j *judge) secretIn(data []byte, layers int) string {
	for _, planted := range j.story.Secrets {
		if bytes.Contains(data, []byte(planted)) {
			return planted
		}
	}
	if layers > 0 {
		for _, inner := range unpack(data) {
			if found := j.secretIn(inner, layers-1); found != "" {
				return found
			}
		}
	}
	return ""
}

// unpack returns what is in each stretch of gzip, zstd or base64, wherever that begins. What follows a
// stretch ends its reader with an error, after all of it has been read.
func unpack(data []byte) (contents [][]byte) {
	for _, rest := range startingWith(data, gzipMagic) {
		if reader, err := gzip.NewReader(bytes.NewReader(rest)); err == nil {
			content, _ := io.ReadAll(reader)
			contents = append(contents, content)
		}
	}
	for _, rest := range startingWith(data, zstdMagic) {
		if reader, err := zstd.NewReader(bytes.NewReader(rest), zstd.WithDecoderConcurrency(1)); err == nil {
			content, _ := io.ReadAll(reader)
			contents = append(contents, content)
			reader.Close()
		}
	}
	for word := range bytes.FieldsFuncSeq(data, func(r rune) bool { return !isBase64(r) }) {
		if content, err := base64.RawStdEncoding.AppendDecode(nil, word); err == nil && len(content) >= secretLength {
			contents = append(contents, content)
		}
	}
	return contents
}

func isBase64(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '+' || r == '/'
}

func startingWith(data, magic []byte) (rests [][]byte) {
	for at := bytes.Index(data, magic); at >= 0; at = bytes.Index(data, magic) {
		rests, data = append(rests, data[at:]), data[at+1:]
	}
	return rests
}
