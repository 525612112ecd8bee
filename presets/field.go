package presets

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/ptyctl/ptyctl/internal/lazy"
)

// A field ties a key to the variable that holds its value.
type field struct {
	name string
	kind unstable.Kind // how its value is written
	set  func(value) error
	get  func() value
}

func text(s string) value { return value{kind: unstable.String, text: s} }

// textField holds one line of text, which check may refuse.
func textField(name string, p *string, check func(string) error) field {
	return field{name, unstable.String, func(v value) error {
		if v.kind != unstable.String {
			return fmt.Errorf("want text in quotes, not %s", v)
		}
		if strings.ContainsFunc(v.text, unicode.IsControl) {
			return errors.New("the value has a control character; " + windowsPathHint)
		}
		if check != nil {
			if err := check(v.text); err != nil {
				return err
			}
		}
		*p = v.text
		return nil
	}, func() value { return text(*p) }}
}

// linesField holds text that may have several lines.
func linesField(name string, p *string) field {
	return field{name, unstable.String, func(v value) error {
		s, err := scalarText(v)
		if err == nil && v.kind != unstable.String {
			err = fmt.Errorf("want text in quotes, not %s", v)
		}
		if err == nil {
			*p = s
		}
		return err
	}, func() value { return text(*p) }}
}

// choiceField holds one of a few words, in whichever case it is written.
func choiceField(name string, p *string, choices func() []string) field {
	return field{name, unstable.String, func(v value) error {
		all := choices()
		i := slices.IndexFunc(all, func(choice string) bool { return strings.EqualFold(choice, v.text) })
		if i < 0 {
			return fmt.Errorf("want one of %s, not %s", strings.Join(all, ", "), v)
		}
		*p = all[i]
		return nil
	}, func() value { return text(*p) }}
}

func intField(name string, p *int, most int) field {
	return field{name, unstable.Integer, func(v value) error {
		n, err := strconv.ParseInt(v.text, 10, 0) // first, or 010 would be eight
		if err != nil {
			n, err = strconv.ParseInt(v.text, 0, 0)
		}
		if err != nil || n < 1 || n > int64(most) {
			return fmt.Errorf("want a whole number from 1 to %d, not %s", most, v)
		}
		if v.kind != unstable.Integer {
			return fmt.Errorf("want a number: write %d without quotes", n)
		}
		*p = int(n)
		return nil
	}, func() value { return value{kind: unstable.Integer, text: strconv.Itoa(*p)} }}
}

func boolField(name string, p *bool) field {
	return field{name, unstable.Bool, func(v value) error {
		if v.kind != unstable.Bool {
			return fmt.Errorf("want true or false without quotes, not %s", v)
		}
		*p = v.text == "true"
		return nil
	}, func() value { return value{kind: unstable.Bool, text: strconv.FormatBool(*p)} }}
}

func durationField(name string, p *time.Duration) field {
	return field{name, unstable.String, func(v value) error {
		d, err := time.ParseDuration(v.text)
		if err != nil || d <= 0 {
			return fmt.Errorf(`want a duration above zero with its unit, such as "500ms", "30s" or "2m", not %s`, v)
		}
		*p = d
		return nil
	}, func() value {
		if *p >= 24*time.Hour && *p%time.Hour == 0 {
			return text(fmt.Sprintf("%dh", *p/time.Hour))
		}
		if *p%time.Minute == 0 {
			return text(fmt.Sprintf("%dm", *p/time.Minute))
		}
		return text(p.String())
	}}
}

// optionalDurationField holds a duration for which zero, like nothing, means off.
func optionalDurationField(name string, p *time.Duration) field {
	required := durationField(name, p)
	return field{name, unstable.String, func(v value) error {
		if d, err := time.ParseDuration(v.text); v.text == "" || v.text == "off" || err == nil && d == 0 {
			*p = 0
			return nil
		}
		if required.set(v) != nil {
			return fmt.Errorf(`want a duration in hours or less, such as "168h" for a week, or "off", not %s`, v)
		}
		return nil
	}, func() value {
		switch {
		case *p == 0:
			return text("")
		case *p%time.Hour == 0:
			return text(fmt.Sprintf("%dh", *p/time.Hour))
		}
		return required.get()
	}}
}

// pathsField holds a list of paths, or one path in place of a list.
func pathsField(name string, p *[]string) field {
	return field{name, unstable.Array, func(v value) error {
		if v.kind != unstable.Array {
			v.items = []value{v}
		}
		paths := make([]string, len(v.items))
		for i, item := range v.items {
			if err := textField(name, &paths[i], checkPlace).set(item); err != nil {
				return err
			}
		}
		*p = paths
		return nil
	}, func() value { return list(*p) }}
}

func argsField(name string, p *[]string) field {
	return field{name, unstable.Array, func(v value) error {
		if v.kind != unstable.Array {
			return fmt.Errorf(`want a list with one item for each argument, such as ["-l", "-i"], not %s`, v)
		}
		args := make([]string, len(v.items))
		for i, item := range v.items {
			var err error
			if args[i], err = scalarText(item); err != nil {
				return err
			}
		}
		*p = args
		return nil
	}, func() value { return list(*p) }}
}

// memberField holds one key of a table whose keys are the user's own.
func memberField(name string, p *map[string]string) field {
	return field{name, unstable.String, func(v value) error {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			return errors.New("a name cannot be empty or contain =")
		}
		s, err := scalarText(v)
		if err != nil {
			return err
		}
		if *p == nil {
			*p = map[string]string{}
		}
		(*p)[name] = s
		return nil
	}, func() value { return text((*p)[name]) }}
}

// escapedDrivePath finds what TOML makes of "C:\tools" or "--in=D:\new".
var escapedDrivePath = lazy.Regexp(`(^|[=;"'])[A-Za-z]:\p{Cc}`)

// scalarText reads an argument or a variable's value: any scalar, as written.
func scalarText(v value) (string, error) {
	switch {
	case v.kind == unstable.Array || v.kind == unstable.InlineTable || v.kind == unstable.Table || v.kind == unstable.ArrayTable:
		return "", fmt.Errorf("want text in quotes, not %s", v)
	case strings.ContainsRune(v.text, 0):
		return "", errors.New("the value has a NUL character; remove it")
	case escapedDrivePath().MatchString(v.text):
		return "", errors.New("the value has a control character; " + windowsPathHint)
	}
	return v.text, nil
}

func list(items []string) value {
	v := value{kind: unstable.Array}
	for _, item := range items {
		v.items = append(v.items, text(item))
	}
	return v
}

// checkPlace refuses a shell's way to name a variable, which would be taken for
// a relative path.
func checkPlace(path string) error {
	first, _, _ := strings.Cut(strings.ReplaceAll(path, `\`, "/"), "/")
	if strings.IndexAny(first, "$%") == 0 && !strings.HasPrefix(first, "${") {
		name := strings.TrimPrefix(strings.Trim(first, "$%"), "env:")
		return fmt.Errorf("%s is not expanded here; write ${%s}", first, name)
	}
	return notEmpty(path)
}

func notEmpty(s string) error {
	if s == "" {
		return errors.New("the value is empty; give one, or remove the key")
	}
	return nil
}
