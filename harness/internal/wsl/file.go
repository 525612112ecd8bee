package wsl

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ptyctl/ptyctl/harness/internal/wslpath"
	"github.com/ptyctl/ptyctl/internal/fault"
	"github.com/ptyctl/ptyctl/spawn"
)

const (
	// entryBytes is what a listing takes for an entry, besides its name.
	entryBytes = 80

	// previewRunes is how much of a file a person sees before they approve it.
	previewRunes = 2000
)

// List returns a page of a folder's entries.
func (b Bridge) List(_ context.Context, in WinListInput) (WinListing, error) {
	p, info, err := b.stat(in.Path)
	if err := cmp.Or(err, checkOffset(in.Offset)); err != nil {
		return WinListing{}, err
	}
	if !info.IsDir() {
		return WinListing{}, invalid("%s is not a folder; win_read reads a file", DisplayPath(p))
	}
	entries, err := os.ReadDir(p.Linux)
	list, room := WinListing{Path: p, Entries: []WinEntry{}}, b.Config.MaxOutputBytes
	for i := in.Offset; i < len(entries); i++ {
		entry := WinEntry{Name: entries[i].Name(), Dir: entries[i].IsDir()}
		if room -= len(entry.Name) + entryBytes; room < 0 && i > in.Offset {
			list.Next = i
			break
		}
		if info, err := os.Stat(filepath.Join(p.Linux, entry.Name)); err == nil {
			entry.Dir, entry.Size, entry.Modified = info.IsDir(), info.Size(), info.ModTime().Truncate(time.Second)
		}
		list.Entries = append(list.Entries, entry)
	}
	return list, err
}

// ReadFile returns a page of a UTF-8 or UTF-16 file, as UTF-8.
func (b Bridge) ReadFile(_ context.Context, in WinReadInput) (WinText, error) {
	p, info, err := b.stat(in.Path)
	if err := cmp.Or(err, checkOffset(in.Offset)); err != nil {
		return WinText{}, err
	}
	if !info.Mode().IsRegular() {
		return WinText{}, invalid("%s is not a file; win_ls lists a folder", DisplayPath(p))
	}
	file, err := os.Open(p.Linux)
	if err != nil {
		return WinText{}, err
	}
	defer file.Close()

	text := transform.NewReader(file, unicode.BOMOverride(transform.Nop))
	if _, err := io.CopyN(io.Discard, text, int64(in.Offset)); err != nil && !errors.Is(err, io.EOF) {
		return WinText{}, err
	}
	limit := max(b.Config.MaxOutputBytes, utf8.UTFMax)
	content, err := io.ReadAll(io.LimitReader(text, int64(limit)+1))
	page := WinText{Path: p}
	if len(content) > limit {
		end := limit
		for end > limit-utf8.UTFMax+1 && !utf8.RuneStart(content[end]) {
			end--
		}
		content, page.Next = content[:end], in.Offset+end
	}
	if !utf8.Valid(content) || bytes.IndexByte(content, 0) >= 0 {
		return page, invalid("%s is not UTF-8 or UTF-16 text at offset %d; for the system's code page, such as GBK, "+
			"use Get-Content in win_run with shell=powershell", DisplayPath(p), in.Offset)
	}
	page.Content = string(content)
	return page, err
}

// WriteFile writes or appends to a file, and creates its folders.
func (b Bridge) WriteFile(ctx context.Context, in WinWriteInput) (WinWritten, error) {
	p, err := b.locate(in.Path)
	if err != nil {
		return WinWritten{}, err
	}
	if in.Content == nil {
		return WinWritten{}, invalid(`content is missing; to empty the file, give ""`)
	}
	if info, err := os.Stat(p.Linux); err == nil && !info.Mode().IsRegular() || strings.ContainsAny(in.Path[len(in.Path)-1:], `/\`) {
		return WinWritten{}, invalid("%s is not a file; add the file's name", DisplayPath(p))
	}
	if in.Append && isUTF16(p.Linux) {
		return WinWritten{}, invalid("%s is UTF-16, and appending UTF-8 would garble it; write it whole", DisplayPath(p))
	}
	policy, err := b.Policy(in.Sandbox)
	if err != nil {
		return WinWritten{}, err
	}
	flag, verb := os.O_TRUNC, "write"
	if in.Append {
		flag, verb = os.O_APPEND, "append"
	}
	create, err := b.opener(policy, p)
	if err == nil {
		command := fmt.Sprintf("%s %d bytes to %s, starting:\n%.*s", verb, len(*in.Content), DisplayPath(p), previewRunes, *in.Content)
		err = policy.Approve(ctx, string(WinWrite), b.Machine.Dir, command, in.Justification)
	}
	if err != nil {
		return WinWritten{}, err
	}

	file, err := create(os.O_WRONLY | os.O_CREATE | flag)
	if err != nil {
		return WinWritten{}, err
	}
	n, err := file.WriteString(*in.Content)
	return WinWritten{Path: p, Bytes: n}, errors.Join(err, file.Close())
}

// opener returns a function that opens a file and makes its folders, within the
// sandbox. This process does the writing, so no confiner is needed.
func (b Bridge) opener(policy Policy, p wslpath.Path) (func(flag int) (*os.File, error), error) {
	workspace := followLinks(b.Machine.Dir)
	name, err := filepath.Rel(workspace, followLinks(p.Linux))
	mode := policy.Mode()
	denial := fault.Errorf(ErrDenied, "%s was not written: the sandbox is %s, and the workspace %s; "+
		"to ask the user for more, give sandbox_permissions and a justification", DisplayPath(p), mode, workspace)
	switch {
	case mode == spawn.FullAccess:
		return func(flag int) (*os.File, error) { return createIn(os.MkdirAll, os.OpenFile, p.Linux, flag) }, nil
	case mode == spawn.ReadOnly || err != nil || !filepath.IsLocal(name):
		return nil, denial
	}
	return func(flag int) (*os.File, error) {
		root, err := os.OpenRoot(workspace) // it also stops a symlink that dangles, or was made since the check
		if err != nil {
			return nil, err
		}
		defer root.Close()
		file, err := createIn(root.MkdirAll, root.OpenFile, name, flag)
		if _, fromSystem := errors.AsType[syscall.Errno](err); err != nil && !fromSystem { // os exports no error for an escape
			return nil, denial
		}
		return file, err
	}, policy.CheckWorkspace()
}

// followLinks resolves as much of an absolute path as exists.
func followLinks(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(followLinks(parent), filepath.Base(path))
	}
	return path
}

func createIn(mkdirAll func(string, os.FileMode) error, open func(string, int, os.FileMode) (*os.File, error), name string, flag int) (*os.File, error) {
	if err := mkdirAll(filepath.Dir(name), 0o777); err != nil {
		return nil, err
	}
	return open(name, flag, 0o666)
}

func isUTF16(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	bom, _ := io.ReadAll(io.LimitReader(file, 2))
	return string(bom) == "\xff\xfe" || string(bom) == "\xfe\xff"
}

func checkOffset(offset int) error {
	if offset < 0 {
		return invalid("offset is %d, and cannot be negative", offset)
	}
	return nil
}
