// Package templates holds the text of every generated file.
//
// The templates are pongo2 with other delimiters, << value >> and <% tag %>,
// so that dbt's own Jinja stands as it is typed.
package templates

import "embed"

// FS holds the templates, by their paths below this folder.
//
//go:embed macros models parts tests
var FS embed.FS
