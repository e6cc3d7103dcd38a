package main

import (
	"bytes"
	"os/exec"
	"testing"
)

// The first build is the first thing that a user waits for. One import of a cloud SDK's
// convenience layer can add hundreds of packages to it.
func TestBuildStaysSmall(t *testing.T) {
	const mostPackages = 950
	packages, err := exec.Command("go", "list", "-deps", ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	if n := bytes.Count(packages, []byte("\n")); n > mostPackages {
		t.Errorf("hist is built from %d packages, and the limit is %d; `go mod why` shows what brings one in", n, mostPackages)
	}
}
