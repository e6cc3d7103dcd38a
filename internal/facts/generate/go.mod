module github.com/stackhist/hist/internal/facts/generate

go 1.26.6
