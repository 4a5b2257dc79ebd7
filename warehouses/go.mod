// The path is inside generator/ so that these tests may import its internal packages.
module github.com/tidemark-dev/tidemark/generator/warehouses

go 1.26.0

require github.com/tidemark-dev/tidemark v0.0.0

require (
	github.com/goccy/go-googlesql v0.4.0 // indirect
	github.com/goccy/googlesqlwasm2go v0.2.0 // indirect
)

replace github.com/tidemark-dev/tidemark => ../
