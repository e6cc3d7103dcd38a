package facts

import (
	"archive/zip"
	"embed"
	"io"
	"io/fs"
	"strconv"
	"strings"
)

// Each provider's schema is a zip file, which the program in generate/ writes and describes.
//
//go:embed generated
var generated embed.FS

// flagLetters has the letter of each role from Setting to ForcesReplacement that a schema can give.
const flagLetters = "sr--cmu-xn-f"

// field is what a schema says of a property.
type field struct {
	known bool
	// name is the schema's own spelling, in lower case.
	name     string
	inSchema roles
	// shape has the keys of the object, or of the objects in the list or map.
	shape *shape
	// ofUserKeys is set where the next key is the user's own.
	ofUserKeys bool
}

// shape is one line of a block. Its fields name other lines.
type shape struct {
	block []string
	line  int
}

// below returns what the schema says of a key of this field.
func (f field) below(key string) field {
	child := field{inSchema: f.inSchema & passToKeys}
	if f.ofUserKeys {
		child.known, child.shape, child.ofUserKeys = true, f.shape, f.shape == nil
		return child
	}
	if f.shape == nil {
		return child
	}
	var found string
	for entry := range strings.FieldsSeq(f.shape.block[f.shape.line]) {
		if name, _, _ := strings.Cut(entry, ":"); name == key || found == "" && samePlural(name, key) {
			found = entry
		}
	}
	if found == "" {
		return child
	}
	parts := strings.Split(found, ":")
	child.known, child.name, child.ofUserKeys = true, parts[0], strings.Contains(parts[1], "m")
	child.inSchema &^= kindsOfProperty
	for _, letter := range parts[1] {
		child.inSchema |= 1 << strings.IndexRune(flagLetters, letter)
	}
	if f.inSchema.has(ReadOnly) { // a shape may also be in use as an input
		child.inSchema = child.inSchema&^(1<<Setting|1<<Computed) | 1<<ReadOnly
	}
	if len(parts) > 2 {
		child.shape = &shape{f.shape.block, must(strconv.Atoi(parts[2]))}
	}
	return child
}

var (
	archives cache[*zip.Reader]
	indexes  cache[string]
	blocks   cache[[]string]
)

// findSchema returns the shape of a type and its names, or nil.
func findSchema(provider, module, name string) (*shape, []string) {
	archive := archives.get(provider, func() *zip.Reader { return openArchive(provider) })
	if archive == nil {
		return nil, nil
	}
	index := indexes.get(provider, func() string { return unpack(archive, "index") })
	_, rest, found := strings.Cut(index, " "+strings.ToLower(module+":"+name)+" ")
	if !found {
		return nil, nil
	}
	line, _, _ := strings.Cut(rest, "\n")
	_, line, _ = strings.Cut(line, "=")
	columns := strings.Fields(line)
	block := blocks.get(provider+"/"+columns[0], func() []string { return strings.Split(unpack(archive, columns[0]), "\n") })
	head := strings.Fields(block[must(strconv.Atoi(columns[1]))])
	return &shape{block, must(strconv.Atoi(head[0]))}, head[1:]
}

func openArchive(provider string) *zip.Reader {
	file, err := generated.Open("generated/" + provider + ".zip")
	if err != nil {
		return nil
	}
	archive, err := zip.NewReader(file.(io.ReaderAt), must(file.Stat()).Size())
	return must(archive, err)
}

func unpack(archive *zip.Reader, name string) string { return string(must(fs.ReadFile(archive, name))) }

// must is for the embedded files, all of which a test reads.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
