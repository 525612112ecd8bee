package ptycore

import "golang.org/x/sys/windows"

// orderedBuild is Windows 11 24H2. The console of an earlier one may pass a mark
// on at once and paint the text before it later (microsoft/terminal#8698).
const orderedBuild = 26100

func (*conPTY) lags() bool { return windows.RtlGetVersion().BuildNumber < orderedBuild }
