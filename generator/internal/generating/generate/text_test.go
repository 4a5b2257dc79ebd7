package generate

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"
)

func TestJinjaString(t *testing.T) {
	for text, want := range map[string]string{
		`plain 東京`:        `'plain 東京'`,
		`it's`:            `"it's"`,
		`it's "so"`:       `'it\u0027s "so"'`,
		`a\b`:             `'a\\b'`,
		"two\nlines":      `'two\u000alines'`,
		`{{ x }}`:         `'{\u007b x }\u007d'`,
		`{% y %} {# z #}`: `'{\u0025 y %\u007d {\u0023 z #\u007d'`,
		`[0-9]{4}`:        `'[0-9]{4}'`,
	} {
		if got := jinjaString(text); got != want {
			t.Errorf("jinjaString(%q) = %s, want %s", text, got, want)
		}
	}
}

func TestPortablePatternMatchesWhatGoMatches(t *testing.T) {
	alphabet := []rune("abkKK019_-. \n]^\\&é東")
	random := rand.New(rand.NewPCG(1, 2))
	for _, pattern := range []string{
		`^\d{1,3}$`, `\w+`, `\W`, `\s?\S*`, `.+`, `(?s).{2}`, `(?i)k|ab`, `a|b|`, `(a|b1)*?9`, `[^a-b\n]+`, `[\]\-^\\&]+`,
		`\p{Han}+`, `[[:upper:]]{2,}`, `(?:a\.)+`, `(?P<name>0)(1)?`, `a|a1|a19`, `(a*)+`, `\PL`,
	} {
		portable, err := portablePattern(pattern)
		if err != nil {
			t.Fatal(err)
		}
		if strings.Contains(portable, "(?") || regexp.MustCompile(`\\[A-Za-z]`).MatchString(strings.ReplaceAll(portable, `\\`, "")) {
			t.Errorf("%s became %q, which engines read differently", pattern, portable)
		}
		original, rewritten := regexp.MustCompile(`^(?:`+pattern+`)$`), regexp.MustCompile(`^(?:`+portable+`)$`)
		matched := 0
		for range 5000 {
			value := make([]rune, 1+random.IntN(3))
			for i := range value {
				value[i] = alphabet[random.IntN(len(alphabet))]
			}
			want := original.MatchString(string(value))
			if want {
				matched++
			}
			if rewritten.MatchString(string(value)) != want {
				t.Fatalf("%s became %q, which differs on %q", pattern, portable, string(value))
			}
		}
		if matched == 0 {
			t.Errorf("no sample matches %s", pattern)
		}
	}
}

func TestDatesSpanned(t *testing.T) {
	// After New York's 23-hour day, 24 hours reach into the date before it.
	for zone, want := range map[string]int{"Asia/Tokyo": 1, "America/New_York": 2} {
		location, err := time.LoadLocation(zone)
		if err != nil {
			t.Fatal(err)
		}
		if got := datesSpanned(day, location); got != want {
			t.Errorf("24 hours in %s span %d dates, want %d", zone, got, want)
		}
	}
}
