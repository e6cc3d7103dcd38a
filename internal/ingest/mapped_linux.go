package ingest

import (
	"os"
	"syscall"
)

// mapFile returns the content of a regular file without copying it, or nil if that is not possible.
func mapFile(path string, size int64) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	data, _ := syscall.Mmap(int(file.Fd()), 0, int(size), syscall.PROT_READ, syscall.MAP_SHARED|syscall.MAP_POPULATE)
	return data
}

func unmapFile(data []byte) { _ = syscall.Munmap(data) } // it fails only for what is not mapped
