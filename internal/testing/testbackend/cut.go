package testbackend

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Cut leaves a stack of a backend folder as it stood after a number of runs. It is named as its folder is below history.
func Cut(dir, stack string, runs int) error {
	history := filepath.Join(dir, ".pulumi", "history", stack)
	checkpoints, _ := filepath.Glob(filepath.Join(history, "*.checkpoint.json"))
	if runs < 1 || runs > len(checkpoints) {
		return fmt.Errorf("%s has %d plain checkpoints, and cannot end at %d", history, len(checkpoints), runs)
	}
	live := filepath.Join(dir, ".pulumi", "stacks", stack+".json")
	later := []string{live + ".*"}
	for _, path := range checkpoints[runs:] {
		later = append(later, strings.TrimSuffix(path, "checkpoint.json")+"*")
	}
	for _, pattern := range later {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			if err := os.Remove(path); err != nil {
				return err
			}
		}
	}
	state, err := os.ReadFile(checkpoints[runs-1])
	if err != nil {
		return err
	}
	return writeFile(live, state)
}
