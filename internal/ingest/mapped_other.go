//go:build !linux

package ingest

func mapFile(string, int64) []byte { return nil }

func unmapFile([]byte) {}
