package diag

import (
	"fmt"
	"strconv"
	"strings"
)

const (
	longestQuote = 80 // characters
	mostListed   = 20
)

// Shorten cuts text after so many characters, and marks the cut.
func Shorten(text string, characters int) string {
	if short := fmt.Sprintf("%.*s", characters, text); short != text {
		return short + "…"
	}
	return text
}

// Quote returns text in quotes for a message, shortened if it is long.
func Quote(text string) string { return strconv.Quote(Shorten(text, longestQuote)) }

// Suggest returns a hint for a word that is none of the known ones: the
// nearest of them if one is near, and otherwise the list.
func Suggest(word string, known []string) string {
	typed := []rune(strings.ToLower(word))
	nearest, least := "", min(len(typed)/3+1, 4)+1
	for _, candidate := range known {
		other := []rune(strings.ToLower(candidate))
		if max(len(typed), len(other)) > longestQuote {
			continue
		}
		if distance := editDistance(typed, other); distance < least && distance < len(other) {
			nearest, least = candidate, distance
		}
	}
	switch {
	case nearest != "":
		return fmt.Sprintf("did you mean %q?", nearest)
	case len(known) == 0:
		return ""
	case len(known) > mostListed:
		return "use one of: " + strings.Join(known[:mostListed], ", ") + ", …"
	}
	return "use one of: " + strings.Join(known, ", ")
}

func editDistance(a, b []rune) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		diagonal := row[0]
		row[0] = i + 1
		for j := range b {
			replace := diagonal
			if a[i] != b[j] {
				replace++
			}
			diagonal = row[j+1]
			row[j+1] = min(replace, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}

// Count spells a number of things, such as "1 run" or "3 runs".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
