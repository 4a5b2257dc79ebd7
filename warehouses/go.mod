// The path is inside generator/ so that these tests may import its internal packages.
module github.com/tidemark-dev/tidemark/generator/warehouses

go 1.26.0

require github.com/tidemark-dev/tidemark v0.0.0

replace github.com/tidemark-dev/tidemark => ../
