module github.com/stackhist/hist

go 1.26.6

require github.com/klauspost/compress v1.21.0
