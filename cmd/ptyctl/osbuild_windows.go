package main

import (
	"fmt"

	"golang.org/x/sys/windows"

	"github.com/ptyctl/ptyctl/internal/wine"
)

// osBuild gives Windows's version, whose build tells which console it has.
func osBuild() string {
	v := windows.RtlGetVersion()
	build := fmt.Sprintf("Windows %d.%d.%d", v.MajorVersion, v.MinorVersion, v.BuildNumber)
	if wine.Running() {
		build += " (Wine)"
	}
	return build
}
