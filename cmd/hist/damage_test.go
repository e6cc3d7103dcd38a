package main

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/stackhist/hist/internal/testing/testindex"
)

func onlyMatch(ts *testscript.TestScript, pattern string) string {
	paths, err := filepath.Glob(ts.MkAbs(pattern))
	if err != nil || len(paths) != 1 {
		ts.Fatalf("%s matches %v, error %v", pattern, paths, err)
	}
	return paths[0]
}

// flip is the command `flip PATTERN TEXT`. It flips one bit of TEXT wherever the matching file holds it.
func flip(ts *testscript.TestScript, _ bool, args []string) {
	path, flipped := onlyMatch(ts, args[0]), []byte(args[1])
	flipped[len(flipped)-1] ^= 1
	ts.Check(os.WriteFile(path, []byte(strings.ReplaceAll(ts.ReadFile(path), args[1], string(flipped))), 0o600))
}

// destroy is the command `destroy PATTERN BUCKET TEXT`, which [testindex.Destroy] describes.
func destroy(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(testindex.Destroy(onlyMatch(ts, args[0]), args[1], args[2]))
}
