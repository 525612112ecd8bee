package main

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"os"
	"slices"
	"strings"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/packages"
)

// stubs holds the source of each public package's stub, by the package's folder.
type stubs map[string]string

// load returns packages by import path, as they are built for goos.
func load(moduleDir, goos string, paths []string) (map[string]*types.Package, error) {
	found := map[string]*types.Package{}
	if len(paths) == 0 {
		return found, nil // No pattern would mean ".".
	}
	loaded, err := packages.Load(&packages.Config{
		Mode: packages.NeedName | packages.NeedTypes,
		Dir:  moduleDir,
		Env:  append(os.Environ(), "GOOS="+goos, "GOARCH=amd64", "CGO_ENABLED=0"),
	}, paths...)
	if err != nil {
		return nil, err
	}
	for _, pkg := range loaded {
		if len(pkg.Errors) > 0 {
			return nil, fmt.Errorf("%s: %s: %w", goos, pkg.PkgPath, pkg.Errors[0])
		}
		found[pkg.PkgPath] = pkg.Types
	}
	for _, path := range paths {
		if found[path] == nil {
			return nil, fmt.Errorf("%s: there is no package %s", goos, path)
		}
	}
	return found, nil
}

// loadStubs makes the stubs of a module's public packages.
func loadStubs(moduleDir, goos string, public []string) (stubs, error) {
	var paths []string
	for _, name := range public {
		paths = append(paths, module+"/"+name)
	}
	loaded, err := load(moduleDir, goos, paths)
	if err != nil {
		return nil, err
	}
	made := stubs{}
	for i, name := range public {
		if made[name], err = stub(loaded[paths[i]], paths); err != nil {
			return nil, fmt.Errorf("%s: stub of %s: %w", goos, name, err)
		}
	}
	return made, nil
}

// typeCheck compiles the stubs against each other, and against the real packages
// of other modules.
func (s stubs) typeCheck(moduleDir, goos string) (*apidiff.Module, error) {
	imp := stubImporter{fset: token.NewFileSet(), files: map[string]*ast.File{}}
	var external []string
	for name, source := range s {
		file, err := parser.ParseFile(imp.fset, name+".txt", source, 0)
		if err != nil {
			return nil, err
		}
		if len(file.Decls) == 0 {
			return nil, errors.New(name + " declares nothing")
		}
		imp.files[module+"/"+name] = file
		for _, spec := range file.Imports {
			if path := strings.Trim(spec.Path.Value, `"`); !inModule(path) {
				external = append(external, path)
			}
		}
	}
	var err error
	if imp.checked, err = load(moduleDir, goos, external); err != nil {
		return nil, err
	}
	result := &apidiff.Module{Path: module}
	for _, path := range slices.Sorted(maps.Keys(imp.files)) {
		pkg, err := imp.Import(path)
		if err != nil {
			return nil, err
		}
		result.Packages = append(result.Packages, pkg)
	}
	return result, nil
}

func inModule(path string) bool { return strings.HasPrefix(path, module+"/") }

type stubImporter struct {
	fset    *token.FileSet
	files   map[string]*ast.File
	checked map[string]*types.Package
}

func (imp stubImporter) Import(path string) (*types.Package, error) {
	if pkg := imp.checked[path]; pkg != nil {
		return pkg, nil
	}
	file := imp.files[path]
	if file == nil {
		return nil, errors.New("there is no stub of " + path)
	}
	// Ignoring bodies lets functions lack them, and an import outlive its last use.
	config := types.Config{Importer: imp, IgnoreFuncBodies: true}
	pkg, err := config.Check(path, imp.fset, []*ast.File{file}, nil)
	imp.checked[path] = pkg
	return pkg, err
}
