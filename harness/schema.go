package harness

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// A schema describes an input in the plain part of JSON Schema that every
// model's API takes: one type for each value, and no references.
type schema struct {
	Type        string     `json:"type"`
	Description string     `json:"description,omitempty"`
	Enum        []string   `json:"enum,omitempty"`
	Items       *schema    `json:"items,omitempty"`
	Values      *schema    `json:"additionalProperties,omitempty"`
	Properties  properties `json:"properties,omitzero"`
	Required    []string   `json:"required,omitempty"`
}

// properties keep the order of their struct, in which a model writes them.
type properties []property

type property struct {
	name string
	*schema
}

func (ps properties) MarshalJSON() ([]byte, error) {
	members := make([]string, len(ps))
	for i, p := range ps {
		value, err := json.Marshal(p.schema)
		if err != nil {
			return nil, err
		}
		members[i] = fmt.Sprintf("%q:%s", p.name, value)
	}
	return []byte("{" + strings.Join(members, ",") + "}"), nil
}

// schemaOf describes a type by its json and jsonschema tags. A field is required
// unless its json tag has an option.
func schemaOf(t reflect.Type) *schema {
	switch t.Kind() {
	case reflect.Pointer:
		return schemaOf(t.Elem())
	case reflect.String:
		return &schema{Type: "string"}
	case reflect.Bool:
		return &schema{Type: "boolean"}
	case reflect.Slice:
		return &schema{Type: "array", Items: schemaOf(t.Elem())}
	case reflect.Map:
		return &schema{Type: "object", Values: schemaOf(t.Elem())}
	case reflect.Struct:
		s := &schema{Type: "object", Properties: properties{}}
		for _, field := range reflect.VisibleFields(t) {
			name, _, optional := strings.Cut(field.Tag.Get("json"), ",")
			if name == "" {
				continue
			}
			p := property{name, schemaOf(field.Type)}
			p.Description = field.Tag.Get("jsonschema")
			if s.Properties = append(s.Properties, p); !optional {
				s.Required = append(s.Required, name)
			}
		}
		return s
	default:
		return &schema{Type: "integer"}
	}
}

// field returns the schema of a property, which must exist.
func (s *schema) field(name string) *schema {
	return s.Properties[slices.IndexFunc(s.Properties, func(p property) bool { return p.name == name })].schema
}

// hide removes optional properties.
func (s *schema) hide(names ...string) {
	s.Properties = slices.DeleteFunc(s.Properties, func(p property) bool { return slices.Contains(names, p.name) })
}
