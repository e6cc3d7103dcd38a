package workspace

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestStartIsQuiet(t *testing.T) {
	if os.Getenv("GODEBUG") == "inittrace=1" {
		fmt.Printf("CI=%q\n", os.Getenv("CI"))
		return
	}
	child := exec.Command(os.Args[0], "-test.run=^TestStartIsQuiet$")
	child.Env = []string{"GODEBUG=inittrace=1"}
	out, err := child.CombinedOutput()
	if err != nil || !strings.Contains(string(out), `CI=""`) {
		t.Fatalf("CI was not restored: %v\n%s", err, out)
	}
	before, _, linked := strings.Cut(string(out), "/bubbletea @")
	if !linked {
		t.Fatal("Bubble Tea no longer runs at the start: remove package quietstart")
	}
	if !strings.Contains(before, "/quietstart @") {
		t.Error("Bubble Tea starts before quietstart")
	}
}
