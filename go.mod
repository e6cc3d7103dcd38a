module github.com/stackhist/hist

go 1.26.6

require (
	github.com/klauspost/compress v1.21.0
	golang.org/x/sync v0.25.0
	golang.org/x/text v0.44.0
)
