package pty

import (
	"bytes"
	"debug/pe"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/ptyctl/ptyctl/internal/wine"
)

func init() {
	children["console-trial"] = func() { fmt.Println(attributesQuery + trialWord) }
	children["console-old-trial"] = func() { fmt.Println(trialWord) }
}

var conptyExports = []string{"ConptyClosePseudoConsole", "ConptyCreatePseudoConsole", "ConptyResizePseudoConsole"}

func ownMachine() uint16 {
	if runtime.GOARCH == "arm64" {
		return pe.IMAGE_FILE_MACHINE_ARM64
	}
	return pe.IMAGE_FILE_MACHINE_AMD64
}

// forwardingDLL returns a DLL with no code, whose exports, given in order, stand for
// the functions of kernel32 that have the same names without "Conpty".
func forwardingDLL(machine uint16, exports []string) []byte {
	const page = 0x1000 // the headers have one, and the export table the next
	put := func(b *bytes.Buffer, values ...any) {
		for _, value := range values {
			_ = binary.Write(b, binary.LittleEndian, value)
		}
	}
	n := uint32(len(exports))
	const functionsAt = page + 40
	namesAt, ordinalsAt, textAt := functionsAt+4*n, functionsAt+8*n, functionsAt+10*n
	text := bundledDLL + "\x00"
	var functions, names []uint32
	var ordinals []uint16
	for i, name := range exports {
		names, ordinals = append(names, textAt+uint32(len(text))), append(ordinals, uint16(i))
		text += name + "\x00"
		functions = append(functions, textAt+uint32(len(text)))
		text += "kernel32." + strings.TrimPrefix(name, "Conpty") + "\x00"
	}
	var headers, table bytes.Buffer
	put(&table, []uint32{0, 0, 0, textAt, 1, n, n, functionsAt, namesAt, ordinalsAt}, functions, names, ordinals, []byte(text))

	optional := pe.OptionalHeader64{
		Magic: 0x20B, ImageBase: 0x180000000, SectionAlignment: page, FileAlignment: page, MajorSubsystemVersion: 6,
		SizeOfImage: 2 * page, SizeOfHeaders: page, Subsystem: pe.IMAGE_SUBSYSTEM_WINDOWS_CUI, NumberOfRvaAndSizes: 16,
		DllCharacteristics: pe.IMAGE_DLLCHARACTERISTICS_DYNAMIC_BASE | pe.IMAGE_DLLCHARACTERISTICS_NX_COMPAT,
		DataDirectory:      [16]pe.DataDirectory{{VirtualAddress: page, Size: uint32(table.Len())}},
	}
	put(&headers, [60]byte{'M', 'Z'}, uint32(64), []byte("PE\x00\x00"),
		pe.FileHeader{
			Machine: machine, NumberOfSections: 1, SizeOfOptionalHeader: uint16(unsafe.Sizeof(optional)),
			Characteristics: pe.IMAGE_FILE_EXECUTABLE_IMAGE | pe.IMAGE_FILE_DLL | pe.IMAGE_FILE_LARGE_ADDRESS_AWARE,
		},
		optional,
		pe.SectionHeader32{
			VirtualSize: page, VirtualAddress: page, SizeOfRawData: page, PointerToRawData: page,
			Characteristics: pe.IMAGE_SCN_CNT_INITIALIZED_DATA | pe.IMAGE_SCN_MEM_READ,
		})
	image := make([]byte, 2*page)
	copy(image, headers.Bytes())
	copy(image[page:], table.Bytes())
	return image
}

// newBundle returns a bundle whose DLL stands for the system's console.
func newBundle(t *testing.T) *bundle {
	t.Helper()
	if !wine.Running() {
		t.Skip("only Wine's console shows the query that the trial program prints in place of OpenConsole.exe")
	}
	b := &bundle{dir: filepath.Join(t.TempDir(), "程序 files"), trial: childSpec(t, "console-trial"), timeout: consolePatience}
	if err := os.Mkdir(b.dir, 0o700); err != nil {
		t.Fatal(err)
	}
	putFile(t, b, bundledDLL, forwardingDLL(ownMachine(), conptyExports))
	putFile(t, b, bundledHost, []byte("first"))
	t.Cleanup(func() { // or the folder could not be removed
		var module windows.Handle
		path := windows.StringToUTF16Ptr(filepath.Join(b.dir, bundledDLL))
		if windows.GetModuleHandleEx(windows.GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT, path, &module) == nil {
			_ = windows.FreeLibrary(module)
		}
	})
	return b
}

// putFile replaces a file of the bundle, or removes it if content is nil.
func putFile(t *testing.T, b *bundle, name string, content []byte) {
	t.Helper()
	path := filepath.Join(b.dir, name)
	err := os.RemoveAll(path)
	if content != nil {
		err = os.WriteFile(path, content, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// afterCreate has f applied to the process of each console that the bundle creates.
func afterCreate(b *bundle, f func(process windows.Handle)) {
	api := *systemAPI
	api.bundled = true
	api.create = func(size windows.Coord, in, out windows.Handle, flags uint32, console *windows.Handle) error {
		err := systemAPI.create(size, in, out, flags, console)
		if err == nil {
			f(consoleProcess(*console))
		}
		return err
	}
	b.api = &api
}

func killProcess(process windows.Handle) { _ = windows.TerminateProcess(process, 1) }

// converse runs a program on the console that the bundle gives, and returns that.
func converse(t *testing.T, b *bundle) *conPTY {
	t.Helper()
	terminal, err := b.open(consoleSize)
	if err == nil {
		err = terminal.start(childSpec(t, "console-lines"))
	}
	if err != nil {
		t.Fatal(err)
	}
	c := driveConsole(t, terminal)
	c.expect("ready")
	c.send("a\r")
	c.expect("line=61;size=" + consoleSize.String())
	c.close()
	return terminal
}

func TestABundleThatWorksIsUsedAndHasNoQuirks(t *testing.T) {
	b := newBundle(t)
	if terminal := converse(t, b); !terminal.api.bundled || terminal.Quirks() != (Quirks{}) {
		t.Errorf("bundled: %v (%v), quirks: %+v", terminal.api.bundled, b.problem, terminal.Quirks())
	}
	b.trial = childSpec(t, "console-old-trial")
	if !converse(t, b).api.bundled {
		t.Errorf("it was tried again: %v", b.problem)
	}
}

func TestABundlesFailureToResizeIsReported(t *testing.T) {
	terminal, err := newBundle(t).open(consoleSize)
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.discard()
	const notImplemented = "0x80004001" // as Wine answers
	if err := terminal.api.resize(terminal.console, coord(consoleSize)); !terminal.api.bundled || !strings.Contains(fmt.Sprint(err), notImplemented) {
		t.Errorf("bundled: %v, resize: %v", terminal.api.bundled, err)
	}
}

func TestTheTrialCommandPrintsItsWord(t *testing.T) {
	c := startConsole(t, ownBundle().trial)
	c.expect(trialWord)
	c.finish()
}

func TestABundleThatFailsGivesWayToTheSystemsConsole(t *testing.T) {
	var b *bundle
	put := func(name string, content []byte) func(*testing.T) {
		return func(t *testing.T) { t.Helper(); putFile(t, b, name, content) }
	}
	for _, tc := range []struct {
		name, reason string
		later        bool // it has worked before
		spoil        func(*testing.T)
	}{
		{"no DLL", "conpty.dll is missing", false, put(bundledDLL, nil)},
		{"no host", "OpenConsole.exe is missing", false, put(bundledHost, nil)},
		{"not a DLL", "conpty.dll cannot be loaded", false, put(bundledDLL, []byte("<html>"))},
		{
			"another processor", "another processor", false,
			put(bundledDLL, forwardingDLL(ownMachine()^pe.IMAGE_FILE_MACHINE_AMD64^pe.IMAGE_FILE_MACHINE_ARM64, conptyExports)),
		},
		{"another DLL", "no function ConptyResize", false, put(bundledDLL, forwardingDLL(ownMachine(), conptyExports[:2]))},
		{"too old", "older than version 1.22", false, func(t *testing.T) { t.Helper(); b.trial = childSpec(t, "console-old-trial") }},
		{"dies at once", "OpenConsole.exe cannot be used", false, func(*testing.T) { afterCreate(b, killProcess) }},
		{"hangs", "did not finish", false, func(*testing.T) {
			b.timeout = time.Second
			afterCreate(b, suspendProcess)
		}},
		{"host removed", "OpenConsole.exe is missing", true, put(bundledHost, nil)},
		{"host replaced", "OpenConsole.exe cannot be used", true, func(t *testing.T) {
			t.Helper()
			putFile(t, b, bundledHost, []byte("second"))
			afterCreate(b, killProcess)
		}},
		{"host blocked", "has stopped working", true, func(*testing.T) {
			b.api.create = func(windows.Coord, windows.Handle, windows.Handle, uint32, *windows.Handle) error {
				return windows.ERROR_ACCESS_DENIED
			}
		}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			if b = newBundle(t); tc.later && !converse(t, b).api.bundled {
				t.Fatal(b.problem)
			}
			tc.spoil(t)
			if terminal := converse(t, b); terminal.api != systemAPI {
				t.Error("the bundle was used")
			}
			if _, problem := b.choose(); !strings.Contains(fmt.Sprint(problem), tc.reason) {
				t.Errorf("the reason is %v, want %s", problem, tc.reason)
			}
		})
	}
}

func suspendProcess(process windows.Handle) {
	_, _, _ = windows.NewLazySystemDLL("ntdll.dll").NewProc("NtSuspendProcess").Call(uintptr(process))
}
