package yamldoc

import "github.com/tidemark-dev/tidemark/generator/internal/diag"

// Decode returns the text of a file that is not YAML, read by the same rules.
func Decode(file string, data []byte) (string, diag.List) { return decode(file, data) }
