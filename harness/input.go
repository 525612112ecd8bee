package harness

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"
)

// decode reads an input strictly: a field that is misspelt and ignored would
// make the call do something that was not asked for.
func decode[In any](input json.RawMessage) (in In, err error) {
	if len(input) == 0 {
		return in, nil
	}
	if !json.Valid(input) {
		return in, invalid("the input is not valid JSON")
	}
	decoder := json.NewDecoder(bytes.NewReader(input))
	decoder.DisallowUnknownFields()
	if err = decoder.Decode(&in); err == nil {
		return in, nil
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		field := wrong.Field[strings.LastIndex(wrong.Field, ".")+1:]
		if isElement(reflect.TypeFor[In](), field, wrong.Type) {
			field = "each value in " + field
		}
		return in, invalid("%s must be %s, not %s", cmp.Or(field, "the input"), jsonKind(wrong.Type), wrong.Value)
	}
	return in, invalid("%s; the fields are: %s", strings.TrimPrefix(err.Error(), "json: "), fieldNames(reflect.TypeFor[In]()))
}

// isElement reports whether an input's field is an array or object of values of type t.
func isElement(input reflect.Type, name string, t reflect.Type) bool {
	return slices.ContainsFunc(reflect.VisibleFields(input), func(field reflect.StructField) bool {
		kind := field.Type.Kind()
		return jsonName(field) == name && (kind == reflect.Slice || kind == reflect.Map) && t.Kind() != kind
	})
}

func jsonName(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return name
}

func jsonKind(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "an array"
	case reflect.Struct, reflect.Map:
		return "an object"
	default:
		return "a whole number"
	}
}

func fieldNames(t reflect.Type) string {
	var names []string
	for _, field := range reflect.VisibleFields(t) {
		if name := jsonName(field); name != "" {
			names = append(names, name)
		}
	}
	return cmp.Or(strings.Join(names, ", "), "none")
}

// blankToEmpty returns "" for a string of white space. Models fill optional fields
// with spaces.
func blankToEmpty[S ~string](s S) S {
	if strings.TrimSpace(string(s)) == "" {
		return ""
	}
	return s
}

// pattern compiles a regex in which ^ and $ match at each line. Empty gives nil.
func pattern(field, expr string) (re *regexp.Regexp, err error) {
	if expr == "" {
		return nil, nil
	}
	if _, err := regexp.Compile(expr); err != nil { // so that the error quotes what was given
		return nil, invalid(`%s: %v; the syntax is RE2, and \ makes a symbol literal`, field, err)
	}
	return regexp.Compile("(?m)" + expr)
}

func duration(field string, ms int64) (time.Duration, error) {
	if ms < 0 {
		return 0, invalid("%s is %d, and cannot be negative", field, ms)
	}
	return time.Duration(min(ms, math.MaxInt64/int64(time.Millisecond))) * time.Millisecond, nil
}

func notNegative(field string, n int) error {
	if n < 0 {
		return invalid("%s is %d, and cannot be negative", field, n)
	}
	return nil
}
