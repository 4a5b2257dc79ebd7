// The path is inside generator/ so that these tests may import its internal packages.
module github.com/tidemark-dev/tidemark/generator/warehouses

go 1.26.0

require (
	github.com/google/go-cmp v0.7.0
	github.com/shopspring/decimal v1.6.0
	github.com/tidemark-dev/tidemark v0.0.0
	github.com/tidwall/gjson v1.21.3
)

require (
	github.com/goccy/go-googlesql v0.4.0 // indirect
	github.com/goccy/googlesqlwasm2go v0.2.0 // indirect
	github.com/tidwall/match v1.2.0 // indirect
	github.com/tidwall/pretty v1.3.1 // indirect
	golang.org/x/text v0.45.0 // indirect
	gopkg.in/yaml.v3 v3.0.1 // indirect
)

replace github.com/tidemark-dev/tidemark => ../
