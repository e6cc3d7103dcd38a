//go:build !linux

package store

func (*File) releaseMap() {}
