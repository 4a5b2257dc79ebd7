// Package templates holds the text of every generated file.
//
// The folders contract, models and tests hold a contract's own files. They are pongo2
// templates with the delimiters << >>, <% %> and <# #>, so that dbt's Jinja stands as it
// is typed. The folder macros holds what all contracts share, in plain Jinja.
package templates

import "embed"

// FS holds the templates, by their paths below this folder.
//
//go:embed contract macros models tests
var FS embed.FS
