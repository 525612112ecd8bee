package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"go/ast"
	"go/constant"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/harness"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
)

// addFromSource lists what no table holds at run time: the types of results, some
// of which have no name, and the error codes.
func (s surface) addFromSource(t *testing.T, tools []string) {
	t.Helper()
	results := map[string]types.Type{}
	for _, pkg := range typeCheckProgram(t) {
		s.addErrorCodes(pkg)
		s.addOperations(t, pkg, results)
		if pkg.Name() == "main" {
			s.addCommandResults(pkg)
		}
	}
	for _, name := range tools {
		// An ssh tool that has no operation of its own is a pty tool under another name.
		if original := strings.Replace(name, "ssh_", "pty_", 1); results[name] == nil && results[original] != nil {
			s.addJSONFields("operation "+name+" result ", results[original], true)
		} else if results[name] == nil {
			t.Errorf("found no api.Op for the tool %s", name)
		}
	}
}

type checkedPackage struct {
	*types.Package
	*types.Info
	files []*ast.File
}

// typeCheckProgram returns this module's packages that the program links.
func typeCheckProgram(t *testing.T) (checked []checkedPackage) {
	t.Helper()
	var stderr bytes.Buffer
	list := exec.Command(testenv.Need(t, "go"), "list", "-buildvcs=false", "-deps", "-export", "-json=ImportPath,Dir,GoFiles,Export,Module", ".")
	list.Stderr = &stderr
	output, err := list.Output()
	if err != nil {
		t.Fatalf("go list: %v\n%s", err, &stderr)
	}
	fset, exports := token.NewFileSet(), map[string]string{}
	config := types.Config{Importer: importer.ForCompiler(fset, "gc", func(path string) (io.ReadCloser, error) {
		return os.Open(exports[path])
	})}
	for decoder := json.NewDecoder(bytes.NewReader(output)); decoder.More(); { // Dependencies come first.
		var listed struct {
			ImportPath, Dir, Export string
			GoFiles                 []string
			Module                  struct{ Main bool }
		}
		if err := decoder.Decode(&listed); err != nil {
			t.Fatal(err)
		}
		if exports[listed.ImportPath] = listed.Export; !listed.Module.Main {
			continue
		}
		pkg := checkedPackage{Info: &types.Info{
			Types: map[ast.Expr]types.TypeAndValue{},
			Defs:  map[*ast.Ident]types.Object{},
			Uses:  map[*ast.Ident]types.Object{},
		}}
		for _, name := range listed.GoFiles {
			file, err := parser.ParseFile(fset, filepath.Join(listed.Dir, name), nil, parser.SkipObjectResolution)
			if err != nil {
				t.Fatal(err)
			}
			pkg.files = append(pkg.files, file)
		}
		if pkg.Package, err = config.Check(listed.ImportPath, fset, pkg.files, pkg.Info); err != nil {
			t.Fatal(err)
		}
		checked = append(checked, pkg)
	}
	return checked
}

// constantText returns a string constant's value, and "" for anything else.
func constantText(value constant.Value) string {
	if value == nil || value.Kind() != constant.String {
		return ""
	}
	return constant.StringVal(value)
}

// addErrorCodes finds the constants that are named as codes, and the pairs of a
// sentinel and its code.
func (s surface) addErrorCodes(pkg checkedPackage) {
	isCode := regexp.MustCompile(`^[A-Z][A-Z_]+$`).MatchString
	for _, object := range pkg.Uses {
		if c, ok := object.(*types.Const); ok && strings.Contains(strings.ToLower(c.Name()), "code") && isCode(constantText(c.Val())) {
			s.add("error", constantText(c.Val()))
		}
	}
	for expr := range pkg.Types {
		pair, ok := expr.(*ast.CompositeLit)
		if !ok || len(pair.Elts) != 2 || pkg.TypeOf(pair.Elts[0]) != types.Universe.Lookup("error").Type() {
			continue
		}
		if code := constantText(pkg.Types[pair.Elts[1]].Value); isCode(code) {
			sentinel := types.ExprString(pair.Elts[0])
			if strings.HasPrefix(sentinel, "api.") { // That package is not public.
				sentinel = ""
			}
			s.add("error", code, sentinel)
		}
	}
}

// addOperations lists each api.Op that a host carries out, and notes its result.
func (s surface) addOperations(t *testing.T, pkg checkedPackage, results map[string]types.Type) {
	t.Helper()
	var host harness.Host
	defer host.Close()
	for _, object := range pkg.Defs {
		c, ok := object.(*types.Const)
		if !ok {
			continue
		}
		op, ok := c.Type().(*types.Named)
		if !ok || op.TypeArgs().Len() != 2 {
			continue
		}
		// An operation that exists refuses this input before it does anything.
		name := constantText(c.Val())
		_, err := host.Call(t.Context(), harness.Request{Operation: name, Input: json.RawMessage("{")})
		if err == nil || !strings.Contains(err.Error(), "not valid JSON") {
			t.Logf("the operation %s is not served: %v", name, err)
			continue
		}
		results[name] = op.TypeArgs().At(1)
		s.add("operation", name)
		s.addJSONFields("operation "+name+" input ", op.TypeArgs().At(0), false)
		s.addJSONFields("operation "+name+" result ", results[name], true)
	}
}

// addCommandResults lists the fields of every value that a command can print as
// JSON. What is printed outside any command, such as an error, goes under "ptyctl".
func (s surface) addCommandResults(pkg checkedPackage) {
	bodies := map[types.Object]*ast.BlockStmt{}
	for _, file := range pkg.files {
		for _, decl := range file.Decls {
			if f, ok := decl.(*ast.FuncDecl); ok && f.Name.Name != "commands" { // Through it, help would reach them all.
				bodies[pkg.Defs[f.Name]] = f.Body
			}
		}
	}
	for function, body := range bodies {
		name := pkg.definedCommand(body)
		if function.Name() == "main" {
			name = "ptyctl"
		}
		if name != "" {
			for _, result := range pkg.printedTypes(function, bodies, map[types.Object]bool{}) {
				s.addJSONFields("command "+name+" result ", result, true)
			}
		}
	}
}

// definedCommand returns the name in the command literal that a function has.
func (pkg checkedPackage) definedCommand(body *ast.BlockStmt) string {
	for node := range ast.Preorder(body) {
		literal, ok := node.(*ast.CompositeLit)
		if !ok || pkg.TypeOf(literal) != pkg.Scope().Lookup(reflect.TypeFor[command]().Name()).Type() {
			continue
		}
		for _, element := range literal.Elts {
			if field, ok := element.(*ast.KeyValueExpr); ok && types.ExprString(field.Key) == "name" {
				return constantText(pkg.Types[field.Value].Value)
			}
		}
	}
	return ""
}

// printedTypes returns what a function, or any that it refers to, passes to the
// method that prints results. That is the one whose first parameter is any.
func (pkg checkedPackage) printedTypes(function types.Object, bodies map[types.Object]*ast.BlockStmt, seen map[types.Object]bool) (printed []types.Type) {
	if seen[function] || bodies[function] == nil {
		return nil
	}
	seen[function] = true
	for node := range ast.Preorder(bodies[function]) {
		switch node := node.(type) {
		case *ast.Ident:
			if f, ok := pkg.Uses[node].(*types.Func); ok {
				printed = append(printed, pkg.printedTypes(f.Origin(), bodies, seen)...)
			}
		case *ast.CallExpr:
			if method, ok := node.Fun.(*ast.SelectorExpr); ok && bodies[pkg.Uses[method.Sel]] != nil {
				params := pkg.Uses[method.Sel].(*types.Func).Signature().Params()
				if params.Len() > 0 && params.At(0).Type().String() == "any" {
					printed = append(printed, pkg.TypeOf(node.Args[0]))
				}
			}
		}
	}
	return printed
}

// addJSONFields lists what is inside a value as encoding/json writes it. In a
// result, a field that is never left out is marked "always", and one that cannot
// be null either, "always non-null".
func (s surface) addJSONFields(path string, t types.Type, result bool, outer ...types.Type) {
	if slices.Contains(outer, t) || marshalsItself(t) {
		return
	}
	outer = append(outer, t)
	switch t := t.Underlying().(type) {
	case *types.Pointer:
		s.addJSONFields(path, t.Elem(), result, outer...)
	case interface{ Elem() types.Type }: // a slice or a map
		if jsonTypeName(t.(types.Type)) != "string" {
			s.add(path+"[]", jsonTypeName(t.Elem()))
			s.addJSONFields(path+"[]", t.Elem(), result, outer...)
		}
	case *types.Struct:
		for i := range t.NumFields() {
			field := t.Field(i)
			name, options, _ := strings.Cut(reflect.StructTag(t.Tag(i)).Get("json"), ",")
			if field.Embedded() && name == "" {
				s.addJSONFields(path, field.Type(), result, outer...)
				continue
			}
			if name == "-" || !field.Exported() {
				continue
			}
			fieldPath, kind := path+"."+cmp.Or(name, field.Name()), jsonTypeName(field.Type())
			if strings.Contains(options, "string") {
				kind = "string"
			}
			if result && !strings.Contains(options, "omit") {
				kind += " always"
				switch field.Type().Underlying().(type) {
				case *types.Basic, *types.Struct:
					kind += " non-null"
				}
			}
			s.add(fieldPath, kind)
			s.addJSONFields(fieldPath, field.Type(), result, outer...)
		}
	}
}

func marshalsItself(t types.Type) bool {
	methods := types.NewMethodSet(t)
	return methods.Lookup(nil, "MarshalJSON") != nil || methods.Lookup(nil, "MarshalText") != nil
}

func jsonTypeName(t types.Type) string {
	switch underlying := t.Underlying().(type) {
	case *types.Pointer:
		return jsonTypeName(underlying.Elem())
	case *types.Basic:
		switch info := underlying.Info(); {
		case info&types.IsString != 0:
			return "string"
		case marshalsItself(t):
			return "custom"
		case info&types.IsBoolean != 0:
			return "boolean"
		case info&types.IsInteger != 0:
			return "integer"
		}
		return "number"
	case *types.Interface:
		return "any"
	}
	_, isSlice := t.Underlying().(*types.Slice)
	switch {
	case t.String() == "time.Time":
		return "time"
	case marshalsItself(t):
		return "custom"
	case t.Underlying().String() == "[]byte":
		return "string"
	case isSlice:
		return "array"
	}
	return "object"
}
