package main

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
)

// An archive has an index and numbered blocks, all of them text, so that `unzip -p` shows them.
//
// A line of the index is " KEY KEY = BLOCK LINE". It leads to a line "LINE NAME NAME", which names a type
// and leads to its object. An object is a line of fields, each "name:flags" or "name:flags:LINE". The
// flags are s for a setting, r for read-only, c for computed, m for a map, u for a set, x for a secret,
// n for the name, and f if it forces a replacement. Lines count from 0.

// blockBytes is about how much is unpacked in order to read one type.
const blockBytes = 48 << 10

func writeArchive(path string, types []*resourceType) (size int) {
	taken := set{}
	for _, t := range types {
		for _, key := range t.keys {
			taken[key] = true
		}
	}
	var index strings.Builder
	blocks := []*textBlock{newTextBlock()}
	for _, t := range types {
		for _, key := range t.spareKeys {
			if !taken[key] {
				t.keys, taken[key] = append(t.keys, key), true
			}
		}
		if blocks[len(blocks)-1].size > blockBytes {
			blocks = append(blocks, newTextBlock())
		}
		b := blocks[len(blocks)-1]
		head := strconv.Itoa(b.add(t.object)) + " " + strings.Join(t.names, " ")
		fmt.Fprintf(&index, " %s = %d %d\n", strings.Join(t.keys, " "), len(blocks)-1, len(b.lines))
		b.lines, b.size = append(b.lines, head), b.size+len(head)
	}

	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.BestCompression) })
	must(io.WriteString(must(archive.Create("index")), index.String()))
	for i, b := range blocks {
		must(io.WriteString(must(archive.Create(strconv.Itoa(i))), strings.Join(b.lines, "\n")))
	}
	check(archive.Close())
	check(os.WriteFile(path, out.Bytes(), 0o644))
	return out.Len()
}

// textBlock has each distinct object once.
type textBlock struct {
	lines    []string
	size     int
	byText   map[string]int
	byObject map[*object]int
}

func newTextBlock() *textBlock {
	return &textBlock{byText: map[string]int{}, byObject: map[*object]int{}}
}

// add returns the line of an object.
func (b *textBlock) add(o *object) int {
	const underWay = -1
	if line, seen := b.byObject[o]; seen {
		if line == underWay { // it leads back to itself, so it needs its line before its text
			b.byObject[o], b.lines = len(b.lines), append(b.lines, "")
		}
		return b.byObject[o]
	}
	b.byObject[o] = underWay
	var entries []string
	for _, name := range slices.Sorted(maps.Keys(o.fields)) {
		f := o.fields[name]
		entry := name + ":" + f.flags()
		if f.inner != nil {
			entry += ":" + strconv.Itoa(b.add(f.inner))
		}
		entries = append(entries, entry)
	}
	text := strings.Join(entries, " ")
	line, repeats := b.byText[text]
	switch {
	case b.byObject[o] != underWay:
		line = b.byObject[o]
	case repeats:
		b.byObject[o] = line
		return line
	default:
		line, b.lines = len(b.lines), append(b.lines, "")
	}
	b.lines[line], b.byText[text], b.byObject[o], b.size = text, line, line, b.size+len(text)
	return line
}

func (f *field) flags() string {
	var letters []byte
	for i, holds := range []bool{f.setting, !f.setting, f.computed, f.userMap, f.set, f.secret, f.name, f.replaces} {
		if holds {
			letters = append(letters, "srcmuxnf"[i])
		}
	}
	return string(letters)
}
