//go:build !linux

package index

func (*store) releaseMap() {}
