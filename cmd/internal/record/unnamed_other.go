//go:build !linux

package record

func newUnnamedFiles(string) logFiles { return nil }
