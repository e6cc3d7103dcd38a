package facts

import (
	"io/fs"
	"path"
	"slices"
	"strings"
	"testing"
)

// schemaTypes returns each type of a provider's schema under each of its keys.
func schemaTypes(provider string) (spellings [][]*Type) {
	archive := openArchive(provider)
	if archive == nil {
		return nil
	}
	for line := range strings.Lines(unpack(archive, "index")) {
		keys, _, _ := strings.Cut(line, "=")
		var types []*Type
		for key := range strings.FieldsSeq(keys) {
			types = append(types, Builtin().Type(provider+":"+key))
		}
		spellings = append(spellings, types)
	}
	return spellings
}

// hasPath reports whether a shape has a path that fits some keys.
func hasPath(f field, keys []string, seen map[int]bool) bool {
	if len(keys) == 0 || f.ofUserKeys && keys[0] != anyDepth {
		return true
	}
	if f.shape == nil || keys[0] == anyDepth && seen[f.shape.line] {
		return false
	}
	if keys[0] == anyDepth {
		if seen[f.shape.line] = true; !f.ofUserKeys && hasPath(f, keys[1:], seen) {
			return true
		}
	}
	for entry := range strings.FieldsSeq(f.shape.block[f.shape.line]) {
		name, _, _ := strings.Cut(entry, ":")
		if keys[0] == anyDepth && hasPath(f.below(name), keys, seen) || keys[0] != anyDepth && Glob(keys[0], name) && hasPath(f.below(name), keys[1:], seen) {
			return true
		}
	}
	return false
}

// A row with a misspelt type or path would silently say nothing.
func TestRowsNameWhatTheSchemasHave(t *testing.T) {
	for _, file := range must(fs.Glob(rowFiles, "rows/*")) {
		rows, err := parseRows(file, string(must(rowFiles.ReadFile(file))))
		if err != nil {
			t.Fatal(err)
		}
		var all []*Type
		for _, spellings := range schemaTypes(strings.TrimSuffix(path.Base(file), ".txt")) {
			if len(spellings) > 0 {
				all = append(all, spellings[0])
			}
		}
		check := func(row *Row, types TypePattern, paths PathPattern) {
			var matched []*Type
			for _, pattern := range types {
				count := len(matched)
				for _, typ := range all {
					if (TypePattern{pattern}).Matches(typ) {
						matched = append(matched, typ)
					}
				}
				// Rows for custom resources and patches spell the provider out.
				if len(matched) == count && !strings.HasPrefix(pattern, "kubernetes:") {
					t.Errorf("%s:%d: no type is %s", file, row.Line, pattern)
				}
			}
			for _, keys := range paths {
				has := func(typ *Type) bool { return hasPath(typ.root.field, keys, map[int]bool{}) }
				if len(matched) > 0 && !slices.ContainsFunc(matched, has) {
					t.Errorf("%s:%d: none of the types has %s", file, row.Line, strings.Join(keys, "."))
				}
			}
		}
		for _, row := range rows {
			if len(all) > 0 {
				check(row, row.types, row.paths)
				check(row, row.owner, row.inside)
			}
		}
	}
}

func TestEverySpellingOfATypeHasTheSameRows(t *testing.T) {
	rowsOf := func(typ *Type) []*Row {
		rows := slices.Concat(typ.root.rows, typ.showsIn)
		for _, m := range typ.root.pending {
			rows = append(rows, m.row)
		}
		return rows
	}
	for _, file := range must(fs.Glob(generated, "generated/*.zip")) {
		for _, spellings := range schemaTypes(strings.TrimSuffix(path.Base(file), ".zip")) {
			for _, other := range spellings {
				if name := other.names[len(other.names)-1]; !slices.Equal(rowsOf(spellings[0]), rowsOf(other)) {
					t.Errorf("%s has other rows than %s", name, spellings[0].names[0])
				}
			}
		}
	}
}

func TestTableStaysSmall(t *testing.T) {
	size := 0
	for _, files := range []fs.FS{generated, rowFiles} {
		for _, file := range must(fs.Glob(files, "*/*")) {
			size += len(must(fs.ReadFile(files, file)))
		}
	}
	if size > 2<<20 {
		t.Errorf("the table has %d bytes", size)
	}
}
