// Command tidemark turns contracts into dbt models, and proves them exact.
package main

import (
	"context"
	"os"

	"github.com/tidemark-dev/tidemark/generator/internal/cli"
)

func main() {
	os.Exit(cli.Run(context.Background(), os.Args[1:], os.Stdout, os.Stderr))
}
