package jinja

import (
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
)

var stringMethods = map[string]func(string, Call) any{
	"lower":      func(text string, call Call) any { return recased(text, call, strings.ToLower, cases.Lower) },
	"upper":      func(text string, call Call) any { return recased(text, call, strings.ToUpper, cases.Upper) },
	"strip":      stripper(strings.TrimFunc),
	"lstrip":     stripper(strings.TrimLeftFunc),
	"rstrip":     stripper(strings.TrimRightFunc),
	"startswith": affixTest(strings.HasPrefix),
	"endswith":   affixTest(strings.HasSuffix),
	"split":      split,
	"replace":    replace,
	"join": func(separator string, call Call) any {
		return call.run.joined(call.run.items(call.Bind("items").Any(0)), separator, func(item any) string {
			text, ok := item.(string)
			if !ok {
				fail("%s takes only strings, not %s", call.callee, kind(item))
			}
			return text
		})
	},
	"isdigit": func(text string, call Call) any {
		call.Bind()
		return text != "" && strings.Trim(call.Text(text), "0123456789") == ""
	},
	"zfill": func(text string, call Call) any {
		zeros := call.run.arithmetic("*", "0", Arg[int64](call.Bind("width"), 0)-int64(utf8.RuneCountInString(text)))
		call.run.reserve(len(text))
		if strings.HasPrefix(text, "-") || strings.HasPrefix(text, "+") {
			return text[:1] + zeros.(string) + text[1:]
		}
		return zeros.(string) + text
	},
}

// The format method reads attributes, so it cannot be in their table's initializer.
func init() { stringMethods["format"] = formatMethod }

func recased(text string, call Call, ascii func(string) string, full func(language.Tag, ...cases.Option) cases.Caser) string {
	call.Bind()
	call.run.reserve(len(text))
	if len(text) == utf8.RuneCountInString(text) {
		return ascii(text)
	}
	return full(language.Und).String(text)
}

func stripper(trim func(string, func(rune) bool) string) func(string, Call) any {
	return func(text string, call Call) any {
		call.run.scan(text)
		args := call.Bind("chars")
		if args.Or(0, nil) == nil {
			return trim(text, isSpace)
		}
		chars := Arg[string](args, 0)
		return trim(text, func(char rune) bool { return strings.ContainsRune(chars, char) })
	}
}

func affixTest(has func(text, affix string) bool) func(string, Call) any {
	return func(text string, call Call) any {
		args := call.Bind("affix")
		if options, ok := args.Any(0).(*List); ok && options.tuple {
			return slices.ContainsFunc(options.Items, func(affix any) bool { return has(text, call.Text(affix)) })
		}
		return has(text, Arg[string](args, 0))
	}
}

func split(text string, call Call) any {
	args := call.Bind("sep", "maxsplit")
	call.run.step(len(text) / 2)
	var parts []string
	switch limit := Arg[int64](args, 1, -1); {
	case args.Or(0, nil) == nil && limit < 0:
		parts = strings.FieldsFunc(text, isSpace)
	case Arg[string](args, 0) == "":
		fail("%s cannot take an empty separator", call.callee)
	case limit < 0:
		parts = strings.Split(text, Arg[string](args, 0))
	default:
		parts = strings.SplitN(text, Arg[string](args, 0), int(min(limit, maxTextBytes))+1)
	}
	list := &List{Items: make([]any, len(parts))}
	for i, part := range parts {
		list.Items[i] = part
	}
	return list
}

func replace(text string, call Call) any {
	args := call.Bind("old", "new", "count")
	old, with := Arg[string](args, 0), Arg[string](args, 1)
	call.run.reserve(len(text) + strings.Count(text, old)*len(with))
	return strings.Replace(text, old, with, int(Arg[int64](args, 2, -1)))
}

var listMethods = map[string]func(*List, Call) any{
	"append": changing(func(list *List, call Call) {
		list.Items = append(list.Items, call.Bind("item").Any(0))
	}),
	"extend": changing(func(list *List, call Call) {
		list.Items = append(list.Items, call.run.items(call.Bind("items").Any(0))...)
	}),
	"pop": func(list *List, call Call) any {
		call.Bind()
		if len(list.Items) == 0 {
			fail("%s: the list is empty", call.callee)
		}
		last := len(list.Items) - 1
		item := list.Items[last]
		list.Items = list.Items[:last]
		return item
	},
	"index": func(list *List, call Call) any {
		wanted := call.Bind("item").Any(0)
		at := slices.IndexFunc(call.run.items(list), func(item any) bool { return call.run.equal(item, wanted) })
		if at < 0 {
			fail("%s: %s is not in the list", call.callee, call.run.repr(wanted))
		}
		return int64(at)
	},
}

var dictMethods = map[string]func(*Dict, Call) any{
	"keys":   dictView(func(key, _ any) any { return key }),
	"values": dictView(func(_, value any) any { return value }),
	"items":  dictView(func(key, value any) any { return NewTuple(key, value) }),
	"get": func(dict *Dict, call Call) any {
		args := call.Bind("key", "default")
		if value, ok := dict.Get(args.Any(0)); ok {
			return value
		}
		return args.Or(1, nil)
	},
	"setdefault": func(dict *Dict, call Call) any {
		args := call.Bind("key", "default")
		if _, ok := dict.Get(args.Any(0)); !ok {
			dict.Set(args.Any(0), args.Or(1, nil))
		}
		return dict.at(args.Any(0))
	},
	"update": changing(update),
	"copy": func(dict *Dict, call Call) any {
		call.Bind()
		call.run.step(len(dict.keys))
		return dict.clone()
	},
}

// update takes what Python's dict() takes: a dictionary or a list of pairs, and keywords.
func update(dict *Dict, call Call) {
	if len(call.Positional()) > 1 {
		fail("%s takes at most 1 argument without a name", call.callee)
	}
	for _, source := range append(slices.Clip(call.Positional()), call.Keywords()) {
		other, isDict := source.(*Dict)
		for _, item := range call.run.items(source) {
			if isDict {
				dict.Set(item, other.at(item))
			} else if pair := call.run.items(item); len(pair) == 2 {
				dict.Set(pair[0], pair[1])
			} else {
				fail("%s takes pairs, not %d values", call.callee, len(pair))
			}
		}
	}
}

// changing is a method that changes its owner and gives none.
func changing[T any](change func(T, Call)) func(T, Call) any {
	return func(owner T, call Call) any {
		change(owner, call)
		return nil
	}
}

func dictView(view func(key, value any) any) func(*Dict, Call) any {
	return func(dict *Dict, call Call) any {
		call.Bind()
		list := &List{Items: make([]any, len(dict.keys))}
		for i, key := range call.run.items(dict) {
			list.Items[i] = view(key, dict.values[i])
		}
		return list
	}
}
